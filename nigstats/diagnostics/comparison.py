"""The NIG beside its usual rivals."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from nigstats._data import arrays, checks
from nigstats._data.collinearity import collinear_columns
from nigstats._estimation import mle
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data, Design
from nigstats._types import Floats
from nigstats.diagnostics import rivals
from nigstats.distributions import nig_fit
from nigstats.distributions.nig import norminvgauss
from nigstats.distributions.normal import norm


class _Contender(NamedTuple):
    """One law's fit. Its slopes are those of the design's orthonormal columns."""

    args: tuple[float, ...]  # in scipy's order, so ending with loc and scale
    slopes: Floats
    llf: float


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
    contenders = _fit_each_law(values, design)

    llf = np.array([fit.llf for fit in contenders.values()])
    n_params = np.array([len(fit.args) + len(fit.slopes) for fit in contenders.values()])
    aic = 2 * n_params - 2 * llf
    args, slopes = zip(*(_in_users_terms(fit, design) for fit in contenders.values()), strict=True)
    columns = {
        "llf": llf,
        "aic": aic,
        "bic": np.log(values.size) * n_params - 2 * llf,
        "n_params": n_params,
        "delta_aic": aic - np.nanmin(aic),
        "args": args,
    }
    if exog is not None:
        columns["slopes"] = slopes
    return pd.DataFrame(columns, index=list(contenders)).sort_values("aic")


def _fit_each_law(values: Floats, design: Design) -> dict[str, _Contender]:
    regressors = design.columns[0, 1:]

    nig_slopes = _nig_slopes(values, design)
    nig_errors = values - nig_slopes @ regressors
    args = nig_fit.maximum(nig_errors)
    fits = {"nig": _Contender(args, nig_slopes, norminvgauss.logpdf(nig_errors, *args).sum())}

    slopes = regressors @ (values - values.mean()) / values.size  # by least squares
    errors = values - slopes @ regressors
    args = norm.fit(errors)
    fits["normal"] = _Contender(args, slopes, norm.logpdf(errors, *args).sum())

    # The other two start from the NIG's errors, on whose slopes outliers have little hold.
    centre = np.median(nig_errors)
    spread: float = stats.iqr(nig_errors)
    for name, search, logpdf in (
        ("t", rivals.student_t, stats.t.logpdf),
        ("johnsonsu", rivals.johnson_su, _johnson_logpdf),
    ):
        with np.errstate(all="ignore"):
            (*shapes, loc, scale), change = search((nig_errors - centre) / spread, regressors)
        args = (*shapes, centre + spread * loc, spread * scale)
        slopes = nig_slopes + spread * change
        fits[name] = _Contender(
            args, slopes, float(logpdf(values - slopes @ regressors, *args).sum())
        )
    return fits


def _nig_slopes(values: Floats, design: Design) -> Floats:
    """Return the NIG regression's coefficients of all columns but the constant."""
    if not design.has_slopes:
        return np.zeros(0)
    solution = mle.maximize(Data(values[None], design.columns[0].T))
    status = Status(solution.status[0])
    if status not in (Status.OK, Status.NOT_CONVERGED):
        raise ValueError(status.explanation)
    return solution.coefficients[0, 1:]


def _in_users_terms(fit: _Contender, design: Design) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return a fit's args and slopes for the user's regressors, whose means move the location."""
    shift, *slopes = (design.basis[0, :, 1:] @ fit.slopes).tolist()
    *shapes, loc, scale = (float(arg) for arg in fit.args)
    return (*shapes, loc + shift, scale), tuple(slopes)


def _design(data: ArrayLike, exog: ArrayLike, size: int) -> Design:
    """Return a constant, and the regressors that are not constant."""
    matrix = checks.finite(exog, "exog")
    indices = [table.index for table in (data, exog) if isinstance(table, pd.Series | pd.DataFrame)]
    has_same_rows = matrix.ndim in (1, 2) and len(matrix) == size
    has_same_labels = all(index.equals(indices[0]) for index in indices)
    if not (has_same_rows and has_same_labels):
        raise ValueError("exog must have the same rows as data, with the same labels. Align them.")
    matrix = matrix.reshape(size, -1)
    matrix = np.column_stack([np.ones(size), matrix[:, np.ptp(matrix, axis=0) > 0]])
    if size < matrix.shape[1] or collinear_columns(matrix).any():
        raise ValueError(
            "The columns of exog are collinear, with each other or with a constant. Drop one."
        )
    return Design.of(matrix, None)


def _johnson_logpdf(x: Floats, a: float, b: float, loc: float, scale: float) -> Floats:
    """Return the log-density, which scipy takes only after the density has underflowed."""
    z = (x - loc) / scale
    return norm.logpdf(a + b * np.arcsinh(z)) + np.log(b / scale / np.hypot(1, z))
