"""Student's t for a batch of samples, as a baseline for backtests."""

import numpy as np
from scipy import special

from nigstats._estimation import newton
from nigstats._types import Floats, Indices

# The degrees of freedom stay between these, so that the shortfall is finite and the search ends.
_LEAST_DF, _MOST_DF = 2.0, 500.0


def _df(coordinate: Floats) -> Floats:
    return _LEAST_DF + (_MOST_DF - _LEAST_DF) * np.exp(-coordinate)


@np.errstate(all="ignore")
def fit(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the df, loc and scale of rows of about unit variance; NaN marks a gap."""
    present = 1.0 - np.isnan(values)
    values, sizes = np.nan_to_num(values), present.sum(axis=1)

    def objective(points: Floats, rows: Indices) -> newton.Derivatives:
        loc, log_scale, df = points[:, 0], points[:, 1], _df(points[:, 2])
        n, per_scale, half = sizes[rows], np.exp(-log_scale), df / 2
        z = (values[rows] - loc[:, None]) * present[rows] * per_scale[:, None]
        ratio = z * z / df[:, None]
        w = present[rows] / (1.0 + ratio)  # each value's weight, from which all else follows
        logs, w1, w2 = np.log1p(ratio).sum(axis=1), w.sum(axis=1), np.vecdot(w, w)
        z1, z2 = np.vecdot(z, w) * per_scale / df, np.vecdot(z, w * w) * per_scale / df

        value = (
            n * (np.log(special.poch(half, 0.5)) - np.log(df) / 2 - log_scale) - (half + 0.5) * logs
        )
        digammas = special.digamma(half + 0.5) - special.digamma(half)
        trigammas = special.zeta(2, half + 0.5) - special.zeta(2, half)
        by_df = (n * (digammas - 1 / df) - logs + (df + 1) / df * (n - w1)) / 2
        bend = n * (trigammas / 4 + 0.5 / df**2) + (n - w1) / df - (df + 1) / df**2 * (n - w2) / 2
        k = _LEAST_DF - df  # the derivative of df by its coordinate
        loc_scale, loc_df = -2 * (df + 1) * z2, k * (z1 - (df + 1) / df * z2)
        scale_df = k * (n - w1 - (df + 1) / df * (w1 - w2))
        hessian = [
            [(df + 1) / df * (w1 - 2 * w2) * per_scale**2, loc_scale, loc_df],
            [loc_scale, 2 * (df + 1) * (w2 - w1), scale_df],
            [loc_df, scale_df, k * k * bend - k * by_df],
        ]
        return (
            value,
            np.column_stack([(df + 1) * z1, (df + 1) * (n - w1) - n, k * by_df]),
            np.transpose(hessian),
        )

    start = np.tile([0.0, -0.2, 4.8], (len(values), 1))  # df = 6, with a variance of 1
    start[:, 0] = values.sum(axis=1) / sizes
    found = newton.maximize(
        objective, start, np.arange(len(values)), bounded=True, most_steps=30
    ).point
    return _df(found[:, 2]), found[:, 0], np.exp(found[:, 1])
