"""Expectations by quadrature that cannot miss the mass, however narrow or far out it is.

The range is cut at quantiles, and the integral is taken in the law's standard units.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.integrate import quad

from nigstats._types import Floats

if TYPE_CHECKING:
    from nigstats.distributions.base import DropIn

# The range is cut where these shares of its probability lie beyond, on either side. Two decades
# a piece suit a Cauchy tail; an exponential tail needs far fewer.
_SHARES = 10.0 ** -np.array([0.3, 2, 4, 6, 9, 16, 40, 120, 300])
_TOLERANCE = 1e-11
# How many subintervals `quad` may add to those between the cuts.
_SUBINTERVALS = 200
# The integrand has not died out if the last piece, at its end's height, is this share of the whole.
_UNFINISHED = 1e-7
_OUT_OF_REACH = (
    "func grows so fast that its product with the density has not died out where the density "
    "underflows, so the expectation is infinite or out of reach. Use mgf() or moment(), or give "
    "lb and ub."
)


@np.errstate(all="ignore")
def integrate(
    law: DropIn[Any],
    parameters: Sequence[float],
    func: Callable[[float], float] | None,
    *,
    lb: float | None,
    ub: float | None,
    conditional: bool,
    quad_options: Mapping[str, Any],
) -> float:
    """Integrate func against a law's density, as scipy's `expect` does."""
    *shapes, loc, scale = parameters
    low = law.a if lb is None else (lb - loc) / scale
    high = law.b if ub is None else (ub - loc) / scale
    sign = 1.0
    if not low <= high:
        low, high = high, low
        sign = -1.0

    mass, cuts = _mass_and_cuts(law, shapes, low, high)
    if not mass > 0:
        return np.float64(np.nan if conditional else mass)
    options = dict(quad_options)
    points = options.pop("points", None)
    if points is not None:
        cuts = np.append(cuts, (np.asarray(points) - loc) / scale)
    cuts = np.unique(np.clip(cuts, low, high))
    log_mass = np.log(mass)

    def integrand(z: float) -> float:
        x = loc + scale * z
        value = x if func is None else func(x)
        return value * np.exp(law._logpdf(np.float64(z), *shapes) - log_mass)

    # An integral that cancels to zero is judged against the size of what cancels.
    size = _absolute_integral(integrand, cuts)
    _refuse_unfinished(integrand, cuts, size, ends=(max(low, law.a), high))

    if "epsabs" not in options:
        options["epsabs"] = _TOLERANCE * size
    elif not conditional:
        options["epsabs"] = options["epsabs"] / mass  # as the integrand is divided
    options.setdefault("epsrel", _TOLERANCE)
    options["limit"] = options.get("limit", _SUBINTERVALS) + cuts.size

    weight = options.get("weight")
    if weight is None:
        mean = quad(integrand, cuts[0], cuts[-1], points=cuts[1:-1], **options)[0]
    else:
        # quad's weights are functions of x itself, and take no `points`. The algebraic ones are
        # defined by the ends of the range, which must therefore stay whole.
        def in_units_of_x(x: float) -> float:
            return integrand((x - loc) / scale) / scale

        ends = np.array([low, high]) if weight.startswith("alg") else cuts
        pieces = pairwise(loc + scale * ends)
        mean = sum(quad(in_units_of_x, start, stop, **options)[0] for start, stop in pieces)
    integral: Any = np.array(mean if conditional else sign * mean * mass)
    return integral[()]


def _mass_and_cuts(
    law: DropIn[Any], shapes: Sequence[float], low: float, high: float
) -> tuple[float, Floats]:
    """Return the probability of a range of the standard law, and where to cut it, in any order."""
    below_low, below_high = law.cdf([low, high], *shapes)
    above_low, above_high = law.sf([low, high], *shapes)
    # The difference of the smaller probabilities keeps more digits.
    mass = above_low - above_high if above_low < below_high else below_high - below_low
    if not mass > 0:
        return mass, np.empty(0)

    # A bound far out in a long tail has cuts before it, as an infinite one has. It is a cut itself
    # unless the probability beyond it is negligible.
    shares = np.maximum(mass * _SHARES, np.finfo(float).tiny)
    negligible = shares[-1]
    if np.isfinite(law.a):  # the density ends abruptly, and has no tail to cut
        cuts = [law.a]
    else:
        cuts = list(law.ppf(shares[shares > below_low], *shapes))
        if below_low >= negligible:
            cuts.append(low)
    cuts.extend(law.isf(shares[shares > above_high], *shapes))
    if above_high >= negligible:
        cuts.append(high)
    return mass, np.array(cuts)


def _absolute_integral(integrand: Callable[[float], float], cuts: Floats) -> float:
    """Return a rough integral of the absolute value, by the midpoint rule."""
    return sum(
        abs(integrand((start + stop) / 2)) * (stop - start) for start, stop in pairwise(cuts)
    )


def _refuse_unfinished(
    integrand: Callable[[float], float], cuts: Floats, size: float, ends: tuple[float, float]
) -> None:
    """Raise if the cuts stop short of an end of the range before the integrand has died out."""
    widths = np.diff(cuts)
    for side in (0, -1):
        if cuts[side] == ends[side]:
            continue
        left_out = abs(integrand(cuts[side])) * widths[side]
        if np.isinf(left_out) or left_out > _UNFINISHED * size > 0:
            raise ValueError(_OUT_OF_REACH)
