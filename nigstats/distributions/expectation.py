"""Expectations by quadrature that cannot miss the mass, however narrow or far out it is."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.integrate import quad

# The range is cut where these shares of its probability lie beyond, on either side. Two decades
# a piece suit a Cauchy tail; an exponential tail needs far fewer.
_SHARES = 10.0 ** -np.array([0.3, 2, 4, 6, 9, 16, 40, 120, 300])
_TOLERANCE = 1e-11
# The integrand has not died out if the last piece, at its end's height, is this share of the whole.
_UNFINISHED = 1e-7
_OUT_OF_REACH = (
    "func grows so fast that its product with the density has not died out where the density "
    "underflows, so the expectation is infinite or out of reach. Use mgf() or moment(), or give "
    "lb and ub."
)


@np.errstate(all="ignore")
def integrate(
    law: Any,
    shapes: Sequence[float],
    loc: float,
    scale: float,
    func: Callable[[float], float] | None,
    bounds: tuple[float | None, float | None],
    conditional: bool,
    options: dict[str, Any],
) -> Any:
    """Integrate func against a law's density, in the law's standard units."""
    function = (lambda x: x) if func is None else func
    low = law.a if bounds[0] is None else (bounds[0] - loc) / scale
    high = law.b if bounds[1] is None else (bounds[1] - loc) / scale
    sign, (low, high) = (1.0, (low, high)) if low <= high else (-1.0, (high, low))
    cdf, sf = law.cdf([low, high], *shapes), law.sf([low, high], *shapes)
    mass = sf[0] - sf[1] if sf[0] < cdf[1] else cdf[1] - cdf[0]
    if not mass > 0:
        return np.float64(np.nan if conditional else mass)

    # A bound far out in a long tail has cuts before it, as an infinite one has.
    shares = np.maximum(mass * _SHARES, np.finfo(float).tiny)
    left = [*law.ppf(shares[shares > cdf[0]], *shapes), *[low] * bool(cdf[0] >= shares[-1])]
    right = [*law.isf(shares[shares > sf[1]], *shapes), *[high] * bool(sf[1] >= shares[-1])]
    if np.isfinite(law.a):  # the density ends abruptly, and has no tail to cut
        left = [law.a]
    points = options.pop("points", None)
    extra = [] if points is None else (np.asarray(points) - loc) / scale
    cuts = np.unique(np.clip([*left, *right, *extra], low, high))
    log_mass = np.log(mass)

    def integrand(x: float) -> float:
        return function(loc + scale * x) * np.exp(law._logpdf(np.float64(x), *shapes) - log_mass)

    # An integral that cancels to zero is judged against the size of what cancels.
    middles, widths = (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts)
    size = sum(abs(integrand(x)) * width for x, width in zip(middles, widths, strict=True))
    for place, bound in ((0, max(low, law.a)), (-1, high)):
        if cuts[place] != bound:
            left_out = abs(integrand(cuts[place])) * widths[place]
            if np.isinf(left_out) or left_out > _UNFINISHED * size > 0:
                raise ValueError(_OUT_OF_REACH)

    share = 1.0 if conditional else mass
    options["epsabs"] = options["epsabs"] / share if "epsabs" in options else _TOLERANCE * size
    options = {"epsrel": _TOLERANCE, **options, "limit": options.get("limit", 200) + cuts.size}
    if options.get("weight") is None:
        mean = quad(integrand, cuts[0], cuts[-1], points=cuts[1:-1], **options)[0]
    else:  # quad's weights are functions of x itself, and take no `points`
        ends = np.array([low, high]) if options["weight"].startswith("alg") else cuts
        pieces = pairwise(loc + scale * ends)
        mean = sum(
            quad(lambda x: integrand((x - loc) / scale) / scale, *v, **options)[0] for v in pieces
        )
    return np.array(mean if conditional else sign * mean * mass)[()]
