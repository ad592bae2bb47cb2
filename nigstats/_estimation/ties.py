"""Whether tied values, or a pile at a limit, distort a fit.

Stale prices put a lump of probability on a return of zero. The likelihood answers with a spike
there, and pays for it with tails that are not the data's. Rounding to a tick also ties values,
but spreads the ties as the law would, and does no such harm.
"""

from collections.abc import Mapping

import numpy as np

from nigstats._core import quantile, tails
from nigstats._core.blocks import blockwise
from nigstats._core.parameters import Law
from nigstats._core.shape import Shape
from nigstats._estimation import mle, starts
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data, weighted_mean
from nigstats._estimation.solution import Solution
from nigstats._types import Floats, Real

# Fewer ties than this share, or this number, were never seen to matter.
_LEAST_SHARE = 0.1
_LEAST_COUNT = 6
# Under rounding, the two ticks beside the commonest value hold at least this many times its count.
_NEIGHBOURS = 1.2
# Ties drive a fit if they change its std, or the distance between its 1% tail means, this much.
_DISTORTION = 1.15
_TAIL = 0.01
# Prices that stop at a limit are rounded to a tick, so a pile is sought in a band. Its width is
# this share of the way from the extreme value to the median.
_BAND = 0.02
# A pile holds at least this share of the values.
_LEAST_PILE = 0.002
# In a sample of fewer values, it could not be told from the law's peak.
_FEWEST_FOR_PILE = 50
# It holds more than this many times what the neighbouring bands hold together.
_PILE_OVER_NEIGHBOURS = 2.0
_NEIGHBOURING_BANDS = 4


def _tail_span(law: Law, tail: Floats) -> Floats:
    def tail_mean(q: Real, side: Real, *fields: Real) -> Real:
        shape = Shape(*fields).mirrored(side)
        return tails.conditional_mean(quantile.quantile(q, shape, 1.0), shape, 1.0)

    shape, _, scale = law.inside().standard()
    return scale * blockwise(tail_mean, tail, np.array([[-1.0], [1.0]]), *shape).sum(axis=0)


@np.errstate(all="ignore")
def driving(data: Data, found: Solution, fixed: Mapping[str, float] = {}) -> Floats:
    """Return the share of each sample that is tied on one value if that drives the fit, else 0."""
    sample, shares = found.chart.likelihood.sample, np.zeros(len(found.status))
    outline, run = starts.outline(data.values, sample.weights), int(_LEAST_SHARE * starts.STEPS) - 1
    repeated = outline[:, run:] == outline[:, :-run]
    if not repeated.any():
        return shares

    rows = np.flatnonzero(repeated.any(axis=1) & (found.status == Status.OK))
    outline, values, total = outline[rows], data.values[rows], sample.total[rows]
    weights = np.ones(values.shape) if sample.weights is None else sample.weights[rows]
    commonest = (outline[:, None] == outline[:, :, None]).sum(axis=2).argmax(axis=1)
    distance = abs(values - outline[np.arange(rows.size), commonest, None])
    others = weights * (distance > 0)
    count = total - others.sum(axis=1)
    tick = np.where(others > 0, distance, np.inf).min(axis=1, keepdims=True)
    beside = weighted_mean(1.0 * (distance < 1.5 * tick), others, 1.0)
    lump = (count >= np.maximum(_LEAST_SHARE * total, _LEAST_COUNT)) & (
        beside < _NEIGHBOURS * count
    )
    if not lump.any():
        return shares

    # Compare the fit with a lump beside a fit to the other values.
    rows, share = rows[lump], (count / total)[lump]
    rest = mle.maximize(
        data._replace(values=np.nan_to_num(values[lump]), weights=others[lump]), fixed
    )
    fitted = Law(*(np.broadcast_to(field, shares.shape)[rows] for field in found.error_law))
    spans = _tail_span(fitted, np.full(rows.size, _TAIL)) / _tail_span(
        rest.error_law, _TAIL / (1 - share)
    )
    stds = fitted.std / (rest.error_law.std * np.sqrt(1 - share))
    harmless = (abs(np.log([spans, stds])) < np.log(_DISTORTION)).all(axis=0)
    shares[rows] = np.where(harmless, 0.0, share)
    return shares


@np.errstate(all="ignore")
def piled(values: Floats, weights: Floats | None = None) -> Floats:
    """Return the share of each sample that is piled up at its least or greatest value, else 0.

    NaN marks an absent value.
    """
    shares = np.zeros(len(values))
    for signed in (values, -values):
        depth = np.fmax.reduce(signed, axis=1, keepdims=True) - signed
        # This band is wider than the true one, and already clears nearly every sample.
        near = depth <= _BAND * np.fmax.reduce(depth, axis=1, keepdims=True)
        crowd = near.sum(axis=1) if weights is None else np.vecdot(near, weights)
        for row in np.flatnonzero(crowd >= _LEAST_COUNT):
            present = ~np.isnan(depth[row])
            counts = np.broadcast_to(1.0 if weights is None else weights, values.shape)[row]
            shares[row] += _pile(depth[row, present], counts[present])
    return shares


def _pile(depth: Floats, counts: Floats) -> float:
    """Return the share that is piled at one end, given each value's distance from that end."""
    total = counts.sum()
    band = _BAND * np.quantile(depth, 0.5, weights=counts, method="inverted_cdf")
    inside = depth > band
    pile = counts[~inside].sum()
    is_too_small = pile < max(_LEAST_COUNT, _LEAST_PILE * total)
    if is_too_small or total < _FEWEST_FOR_PILE or not inside.any():
        return 0.0
    # Counting from the next value, and not from the band's end, lets coarse ticks pass.
    reach = depth[inside].min() + _NEIGHBOURING_BANDS * band
    neighbours = counts[inside & (depth <= reach)].sum()
    return pile / total if pile > _PILE_OVER_NEIGHBOURS * neighbours else 0.0


def notes(tied_share: float, piled_share: float) -> list[str]:
    """Return what a user should know of ties that drive a fit, or else of a pile at a limit."""
    if tied_share:
        return [note(tied_share)]
    if piled_share:
        return [
            f"{piled_share:.1%} of the values are piled at the sample's least or greatest, as "
            "returns are at a daily price limit. The fit takes them as exact, so its kurtosis and "
            "its tails are too low for the values without that limit. Pass them as censored to "
            "norminvgauss.fit, in a scipy.stats.CensoredData, or use longer periods."
        ]
    return []


def note(share: float) -> str:
    """Name the cause and the remedy."""
    return (
        f"{share:.0%} of the values are tied, as the zero returns of stale prices are, and they "
        "drive the fit: its maximum is a spike on them, and its tails are not the data's. Drop "
        "the days without trading, as with returns[returns != 0], or use longer periods."
    )
