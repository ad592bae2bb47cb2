"""Whether tied values, or a pile at a limit, distort a fit.

Stale prices put a point mass on a return of zero. The likelihood answers with a spike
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
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import Solution
from nigstats._types import Floats, Mask, Real

# Fewer ties than this share, or this number, were never seen to matter.
_LEAST_SHARE = 0.1
_LEAST_COUNT = 6
# Under rounding, the two ticks beside the commonest value hold at least this many times its count.
_NEIGHBOURS = 1.2
# Values within this many ticks count as one tick away, whatever their rounding errors.
_ONE_TICK = 1.5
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


@np.errstate(all="ignore")
def driving(data: Data, solution: Solution, fixed: Mapping[str, float] = {}) -> Floats:
    """Return the share of each sample that is tied on one value if that drives the fit, else 0."""
    sample = solution.likelihood.sample
    shares = np.zeros(len(solution.status))

    # A tie of the least share spans this many slices, which clears nearly every sample at once.
    quantiles = starts.quantile_grid(data.values, sample.seen_weights)
    span = int(_LEAST_SHARE * starts.SLICES) - 1
    is_repeated = quantiles[:, span:] == quantiles[:, :-span]
    if not is_repeated.any():
        return shares

    which = np.flatnonzero(is_repeated.any(axis=1) & (solution.status == Status.OK))
    values = data.values[which]
    weights = np.ones(values.shape) if sample.weights is None else sample.weights[which]
    distance = abs(values - _commonest(quantiles[which]))
    if data.censoring is not None:
        distance[:, data.censoring != 0] = np.inf  # rows that share a limit are no tie
    untied_weights = np.where(distance > 0, weights, 0.0)
    total = sample.total[which]
    count = total - untied_weights.sum(axis=1)
    is_large = count >= np.maximum(_LEAST_SHARE * total, _LEAST_COUNT)
    is_mass = is_large & (_count_one_tick_away(distance, untied_weights) < _NEIGHBOURS * count)
    if not is_mass.any():
        return shares

    which = which[is_mass]
    share = (count / total)[is_mass]
    untied = data._replace(values=np.nan_to_num(values[is_mass]), weights=untied_weights[is_mass])
    fitted = Law(*(np.broadcast_to(field, shares.shape)[which] for field in solution.error_law))
    is_harmless = _agrees_with_mixture(fitted, mle.maximize(untied, fixed).error_law, share)
    shares[which] = np.where(is_harmless, 0.0, share)
    return shares


def _commonest(quantiles: Floats) -> Floats:
    """Return each row's most frequent value, as a column."""
    counts = (quantiles[:, None] == quantiles[:, :, None]).sum(axis=2)
    return np.take_along_axis(quantiles, counts.argmax(axis=1, keepdims=True), axis=1)


def _count_one_tick_away(distance: Floats, untied_weights: Floats) -> Floats:
    """Count the values next to a tie, taking the least distance from it as the tick."""
    tick = np.where(untied_weights > 0, distance, np.inf).min(axis=1, keepdims=True)
    return np.vecdot(distance < _ONE_TICK * tick, untied_weights)


def _agrees_with_mixture(fitted: Law, untied: Law, share: Floats) -> Mask:
    """Compare a fit with the mixture of a point mass, of this share, and the law of the rest."""
    fitted_span = _tail_span(fitted, np.full(share.size, _TAIL))
    mixture_span = _tail_span(untied, _TAIL / (1 - share))
    mixture_std = untied.std * np.sqrt(1 - share)
    ratios = [fitted_span / mixture_span, fitted.std / mixture_std]
    return (abs(np.log(ratios)) < np.log(_DISTORTION)).all(axis=0)


def _tail_span(law: Law, tail: Floats) -> Floats:
    """Return the distance between the means of the two tails that each hold this probability."""

    def tail_mean(q: Real, side: Real, *fields: Real) -> Real:
        shape = Shape(*fields).mirrored(side)
        return tails.conditional_mean(quantile.quantile(q, shape, 1.0), shape, 1.0)

    shape, _, scale = law.inside().standard()
    sides = np.array([[-1.0], [1.0]])
    return scale * blockwise(tail_mean, tail, sides, *shape).sum(axis=0)


@np.errstate(all="ignore")
def piled(values: Floats, weights: Floats | None = None) -> Floats:
    """Return the share of each sample that is piled up at its least or greatest value, else 0.

    NaN marks an absent value.
    """
    shares = np.zeros(len(values))
    for signed in (values, -values):
        depth = np.fmax.reduce(signed, axis=1, keepdims=True) - signed
        # This band is wider than the true one, and already clears nearly every sample.
        is_near = depth <= _BAND * np.fmax.reduce(depth, axis=1, keepdims=True)
        count_near = is_near.sum(axis=1) if weights is None else np.vecdot(is_near, weights)
        for row in np.flatnonzero(count_near >= _LEAST_COUNT):
            is_present = ~np.isnan(depth[row])
            counts = np.broadcast_to(1.0 if weights is None else weights, values.shape)[row]
            shares[row] += _pile(depth[row, is_present], counts[is_present])
    return shares


def _pile(depth: Floats, counts: Floats) -> float:
    """Return the share that is piled at one end, given each value's distance from that end."""
    total = float(counts.sum())
    band = _BAND * np.quantile(depth, 0.5, weights=counts, method="inverted_cdf")
    is_past_band = depth > band
    pile = float(counts[~is_past_band].sum())
    is_too_small = pile < max(_LEAST_COUNT, _LEAST_PILE * total)
    if is_too_small or total < _FEWEST_FOR_PILE or not is_past_band.any():
        return 0.0
    # Counting from the next value, and not from the band's end, lets coarse ticks pass.
    reach = np.min(depth[is_past_band]) + _NEIGHBOURING_BANDS * band
    neighbours = counts[is_past_band & (depth <= reach)].sum()
    return pile / total if pile > _PILE_OVER_NEIGHBOURS * neighbours else 0.0


def notes(tied_share: float, piled_share: float) -> list[str]:
    """Return what a user should know of ties that drive a fit, or else of a pile at a limit."""
    if tied_share:
        return [note(tied_share)]
    if piled_share:
        return [
            f"{piled_share:.1%} of the values are piled at the sample's least or greatest, as "
            "returns are at a daily price limit. The fit takes them as exact, so its kurtosis and "
            "its tails are too low for the values without that limit. Mark them with a model's "
            "censored= (-1 at a lower limit, 1 at an upper one), or pass a "
            "scipy.stats.CensoredData, or use longer periods."
        ]
    return []


def note(share: float) -> str:
    """Name the cause and the remedy, for ties of this share that drive a fit."""
    return (
        f"{share:.0%} of the values are tied, as the zero returns of stale prices are, and they "
        "drive the fit: its maximum is a spike on them, and its tails are not the data's. Drop "
        "the days without trading, as with returns[returns != 0], or use longer periods."
    )
