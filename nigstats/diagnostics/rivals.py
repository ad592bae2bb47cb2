"""Maximum-likelihood fits of the NIG's rivals, to data with median 0 and quartile range 1.

Each takes orthonormal regressors (p, n) without a constant; p may be 0. It returns the law's
parameters in scipy's order, and the slopes. Both are NaN if every search collapses on a value.
"""

import numpy as np
from scipy import optimize

from nigstats._estimation import restarts, student
from nigstats._estimation.starts import quantile_grid
from nigstats._estimation.student import Student
from nigstats._types import Floats, Real

# Both families have limits at infinity: the normal law, and for Johnson's the lognormal too.
# Within these bounds they come within 1e-5 of those limits' likelihoods, and keep their digits.
_MOST_DF = 1e10
_LOG_SCALE_RANGE = (-18.0, 60.0)
_FARTHEST_LOC = 1e4  # in standard deviations
# Below this df, the likelihood of a short sample is unbounded at every point.
_LEAST_DF = 0.1
# Both likelihoods are unbounded at a spike on any value, to which ties can draw a search. A peak
# narrower than this is taken for one.
_SPIKE = 1e-5


def student_t(x: Floats, regressors: Floats) -> tuple[tuple[float, ...], Floats]:
    """Return df, loc and scale, and the slopes."""
    starts = [Student(df=3.3, loc=0.0, scale=0.6)]  # as for daily returns
    if restarts.may_have_several_maxima(quantile_grid(x[None], None), x.size).item():
        starts += [
            _normal_fit(x, regressors),
            # A narrow law with very heavy tails may fit one cluster, and take all else as outliers.
            Student(df=1.0, loc=_densest(x, 1 / 4), scale=0.135),
            Student(df=0.2, loc=_densest(x, 1 / 2), scale=0.08),
            Student(df=1.0, loc=0.0, scale=0.02),
            Student(df=0.4, loc=0.0, scale=0.005),
        ]
    df, loc, scale, slopes = student.fit(
        x[None], starts, (_LEAST_DF, _MOST_DF), regressors=regressors, least_scale=_SPIKE
    )
    return (df[0], loc[0], scale[0]), slopes[0]


def _normal_fit(x: Floats, regressors: Floats) -> Student:
    """Return the best normal law, by least squares, as a limit of Student's."""
    slopes = regressors @ x / x.size
    errors = x - slopes @ regressors
    return Student(_MOST_DF, errors.mean(), errors.std(), slopes)


def johnson_su(x: Floats, regressors: Floats) -> tuple[tuple[float, ...], Floats]:
    """Return a, b, loc and scale, and the slopes.

    a + b asinh((x - loc) / scale) is standard normal, so a and b follow from the others. The search
    is over points of asinh(loc), log(scale) and the slopes.
    """
    starts: list[tuple[Real, float]] = [
        (0.0, 0.0),
        (np.arcsinh(_densest(x, 1 / 4)), -2.0),  # a narrow peak on a cluster
        (np.arcsinh(np.min(x) - 0.5), -1.0),  # near a lognormal law
        (np.arcsinh(np.max(x) + 0.5), -1.0),  # near a mirrored one
    ]
    farthest = float(np.arcsinh(_FARTHEST_LOC * x.std()))
    no_bounds = [(-np.inf, np.inf) for _ in regressors]
    best = np.full(2 + len(regressors), np.nan)
    least_cost = np.inf
    for start in starts:
        result = optimize.minimize(
            _johnson_cost,
            np.append(start, np.zeros(len(regressors))),
            args=(x, regressors),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-farthest, farthest), _LOG_SCALE_RANGE, *no_bounds],
            options={"ftol": 1e-15, "gtol": 1e-10, "maxiter": 500},
        )
        deviations, scale = _johnson_deviations(result.x, x, regressors)
        # A tiny scale alone is the lognormal limit; a spike also has its loc on a value.
        is_spike = np.hypot(np.min(abs(deviations)), scale) < _SPIKE
        if result.fun < least_cost and not is_spike:
            best = result.x
            least_cost = result.fun

    deviations, scale = _johnson_deviations(best, x, regressors)
    u = np.arcsinh(deviations / scale)
    a = float(-u.mean() / u.std())
    b = float(1 / u.std())
    return (a, b, np.sinh(best[0]), scale), best[2:]


def _johnson_deviations(point: Floats, x: Floats, regressors: Floats) -> tuple[Floats, float]:
    """Return the values less their locs, and the scale."""
    errors = x - point[2:] @ regressors if regressors.size else x
    return errors - np.sinh(point[0]), np.exp(point[1])


def _johnson_cost(point: Floats, x: Floats, regressors: Floats) -> tuple[float, Floats]:
    """Return the mean of -log f at the best a and b, less a constant, and its gradient."""
    asinh_loc, log_scale = point[:2]
    deviations, scale = _johnson_deviations(point, x, regressors)
    z = deviations / scale
    u = np.arcsinh(z)
    u -= u.mean()
    u_by_z = 1 / np.sqrt(1 + z * z)
    variance = np.mean(u * u)
    cost = 0.5 * np.log(variance) + log_scale - np.log(u_by_z).mean()

    by_z = u_by_z * (u / variance + z * u_by_z)
    by_asinh_loc = -by_z.mean() * np.cosh(asinh_loc) / scale
    by_log_scale = 1 - np.mean(by_z * z)
    by_slopes = -regressors @ (by_z / (scale * x.size))
    return cost, np.append([by_asinh_loc, by_log_scale], by_slopes)


def _densest(x: Floats, share: float) -> float:
    """Return the middle of the shortest stretch that holds this share of the values."""
    ordered = np.sort(x)
    span = max(int(share * x.size), 1)
    left = int(np.argmin(ordered[span:] - ordered[:-span]))
    return float(ordered[left + span // 2])
