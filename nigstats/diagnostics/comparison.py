"""The NIG beside its usual rivals."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from nigstats._data import arrays, checks
from nigstats._estimation import mle
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data, Design
from nigstats._types import Floats
from nigstats.diagnostics import rivals
from nigstats.distributions import nig_fit
from nigstats.distributions.nig import norminvgauss
from nigstats.distributions.normal import norm


def compare(data: ArrayLike, exog: ArrayLike | None = None) -> pd.DataFrame:
    """Fit the NIG, normal, Student t and Johnson SU laws by maximum likelihood.

    Parameters
    ----------
    data : array_like
        One sample, in any units.
    exog : array_like, optional
        Regressors. Each law then gets slopes of its own, which AIC and BIC count; its location
        is the constant, whether or not `exog` has one.

    Returns
    -------
    DataFrame
        A row for each law, lowest AIC first: `llf`, `aic`, `bic`, `n_params`, `delta_aic` (the
        distance from the best) and `args`, the estimates in the order that scipy takes them.
        With `exog` they are those of the data less the regressors times the `slopes`.
        Where a supremum lies at a limit of a family, `args` stand for that limit. A rival
        that only collapses on tied values has NaN.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch.data import sp500
    >>> list(ns.compare(ns.returns(sp500.load()["Adj Close"])).index)
    ['nig', 'johnsonsu', 't', 'normal']
    """
    values = arrays.observations(data)
    design = Design.constant(values.size) if exog is None else _design(data, exog, values.size)
    columns = design.columns[0, 1:]
    least_squares = columns @ (values - values.mean()) / values.size
    robust = least_squares
    if columns.size:
        found = mle.maximize(Data(values[None], design.columns[0].T))
        if found.status[0] not in (Status.OK, Status.NOT_CONVERGED):
            raise ValueError(Status(found.status[0]).explanation)
        robust = found.coefficients[0, 1:]
    errors = values - robust @ columns
    fits: dict[str, tuple[Any, tuple[float, ...], Floats]] = {
        "nig": (norminvgauss, nig_fit.maximum(errors), robust),
        "normal": (norm, norm.fit(values - least_squares @ columns), least_squares),
    }

    centre, spread = np.median(errors), stats.iqr(errors)
    searches = {"t": (stats.t, rivals.student_t), "johnsonsu": (stats.johnsonsu, rivals.johnson_su)}
    for name, (law, search) in searches.items():
        with np.errstate(all="ignore"):
            (*shapes, loc, scale), more = search((errors - centre) / spread, columns)
        fits[name] = law, (*shapes, centre + spread * loc, spread * scale), robust + spread * more

    llf = np.array([_loglike(law, args, values - v @ columns) for law, args, v in fits.values()])
    sizes = np.array([len(args) + len(columns) for _, args, _ in fits.values()])
    aic = 2 * sizes - 2 * llf
    # Back from orthonormal columns to the user's, whose means move the location.
    shifts, *slopes = design.basis[0, :, 1:] @ np.transpose([v for _, _, v in fits.values()])
    table = {
        "llf": llf,
        "aic": aic,
        "bic": np.log(values.size) * sizes - 2 * llf,
        "n_params": sizes,
        "delta_aic": aic - np.nanmin(aic),
        "args": [
            tuple(map(float, (*shapes, loc + shift, scale)))
            for (_, (*shapes, loc, scale), _), shift in zip(fits.values(), shifts, strict=True)
        ],
    }
    if exog is not None:
        table["slopes"] = list(map(tuple, np.reshape(slopes, (-1, len(fits))).T.tolist()))
    return pd.DataFrame(table, index=list(fits)).sort_values("aic")


def _design(data: ArrayLike, exog: ArrayLike, size: int) -> Design:
    """Return a constant, and the regressors that are not constant."""
    matrix = checks.finite(exog, "exog")
    tables = [v for v in (data, exog) if isinstance(v, pd.Series | pd.DataFrame)]
    if (
        matrix.ndim not in (1, 2)
        or len(matrix) != size
        or not all(v.index.equals(tables[0].index) for v in tables)
    ):
        raise ValueError("exog must have the same rows as data, with the same labels. Align them.")
    matrix = matrix.reshape(size, -1)
    matrix = np.column_stack([np.ones(size), matrix[:, np.ptp(matrix, axis=0) > 0]])
    if np.linalg.matrix_rank(matrix / abs(matrix).max(axis=0)) < matrix.shape[1]:
        raise ValueError(
            "The columns of exog are collinear, with each other or with a constant. Drop one."
        )
    return Design.of(matrix, None)


def _loglike(law: stats.rv_continuous, args: tuple[float, ...], values: np.ndarray) -> float:
    if law is not stats.johnsonsu:
        return law.logpdf(values, *args).sum()
    # scipy takes the log of this density after it has underflowed.
    a, b, loc, scale = args
    z = (values - loc) / scale
    return np.sum(norm.logpdf(a + b * np.arcsinh(z)) + np.log(b / scale / np.hypot(1, z)))
