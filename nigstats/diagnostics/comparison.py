"""The NIG beside its usual rivals."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from nigstats import _inputs
from nigstats.diagnostics import rivals
from nigstats.distributions.nig import norminvgauss
from nigstats.distributions.normal import norm
from nigstats.exceptions import BoundaryWarning


def compare(data: ArrayLike) -> pd.DataFrame:
    """Fit the NIG, normal, Student t and Johnson SU laws by maximum likelihood.

    Parameters
    ----------
    data : array_like
        One sample, in any units.

    Returns
    -------
    DataFrame
        A row for each law, lowest AIC first: `llf`, `aic`, `bic`, `n_params`, `delta_aic` (the
        distance from the best) and `args`, the estimates in the order that scipy takes them.
        Where a supremum lies at a limit of a family, `args` stand for that limit. A rival
        that only collapses on tied values has NaN.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch.data import sp500
    >>> list(ns.compare(ns.returns(sp500.load()["Adj Close"])).index)
    ['nig', 'johnsonsu', 't', 'normal']
    """
    values = _inputs.observations(data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BoundaryWarning)  # the supremum is all that counts here
        fits = {"nig": (norminvgauss, norminvgauss.fit(values)), "normal": (norm, norm.fit(values))}

    centre, spread = np.median(values), stats.iqr(values)
    searches = {"t": (stats.t, rivals.student_t), "johnsonsu": (stats.johnsonsu, rivals.johnson_su)}
    for name, (law, search) in searches.items():
        with np.errstate(all="ignore"):
            *shapes, loc, scale = search((values - centre) / spread)
        fits[name] = law, (*shapes, centre + spread * loc, spread * scale)

    llf = np.array([_loglike(law, args, values) for law, args in fits.values()])
    sizes = np.array([len(args) for _, args in fits.values()])
    aic = 2 * sizes - 2 * llf
    columns = {
        "llf": llf,
        "aic": aic,
        "bic": np.log(values.size) * sizes - 2 * llf,
        "n_params": sizes,
        "delta_aic": aic - np.nanmin(aic),
        "args": [tuple(map(float, args)) for _, args in fits.values()],
    }
    return pd.DataFrame(columns, index=list(fits)).sort_values("aic")


def _loglike(law: stats.rv_continuous, args: tuple[float, ...], values: np.ndarray) -> float:
    if law is not stats.johnsonsu:
        return law.logpdf(values, *args).sum()
    # scipy takes the log of this density after it has underflowed.
    a, b, loc, scale = args
    z = (values - loc) / scale
    return np.sum(norm.logpdf(a + b * np.arcsinh(z)) + np.log(b / scale / np.hypot(1, z)))
