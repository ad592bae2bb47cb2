"""The log-density and its derivatives, in coordinates that stay regular on the family's edge.

With d = value - mean, precision = 1 / std**2, P = 1 + slant d and R = sqrt(P**2 + heft d**2),

    log f = -precision d**2 / (P + R) + log B(w) - 3/2 log R + 1/2 log(precision / (2 pi))

at w = heft / (precision R). At heft = 0 this is a shifted or mirrored inverse Gaussian law, and
with slant = 0 too it is the normal law. Derivatives are with respect to the *natural
coordinates* (mean, log precision, slant, heft).

The slant sets the skew: on the edge, the support ends at d = -1 / slant. The heft sets the weight
of the tails: without slant it is 1 / delta**2. Unlike the skewness and the kurtosis, both stay
finite as the law tends to Cauchy's, whose std is infinite.

The joint law of k variables has the same density, with d the length of the whitened deviation and
the slant taken along its direction. B is then of order (k + 1) / 2, 3/2 becomes k / 2 + 1, and the
last term counts k times.
"""

import numpy as np

from nigstats._core import bessel
from nigstats._types import Floats, Real

# The rows that `terms` returns. Those that involve the mean come last, since most fits know it.
VALUE = 0
GRADIENT = np.array([10, 1, 2, 3])
HESSIAN = np.array([[11, 12, 13, 14], [12, 4, 5, 6], [13, 5, 7, 8], [14, 6, 8, 9]])
_ROWS_WITHOUT_MEAN, _ROWS = 10, 15

_LOG_2PI = np.log(2 * np.pi)


def radius(p: Floats, bulge: Floats) -> tuple[Floats, Floats]:
    """Return 1 / R and P + R, for R = sqrt(P**2 + bulge); `bulge` is overwritten."""
    r = p * p
    r += bulge
    np.sqrt(r, out=r)
    inverse = np.reciprocal(r)
    # P + R, as (R - |P|) + (|P| + P), does not cancel where P is negative.
    size = np.abs(p)
    r += size
    total = np.divide(bulge, r, out=bulge)
    size += p
    total += size
    return inverse, total


def value(exponent: Real, log_b: Real, inverse: Real, log_precision: Real, dimension: int) -> Real:
    """Return the log-density from its pieces; `inverse` is 1 / R."""
    found = np.log(inverse)
    found *= dimension / 2 + 1
    found += log_b
    found -= exponent
    found += dimension / 2 * (log_precision - _LOG_2PI)
    return found


def terms(
    d: Floats, log_precision: Real, slant: Real, heft: Real, *, with_mean: bool, dimension: int = 1
) -> Floats:
    """Return each observation's log-density, gradient and Hessian, stacked on a new first axis."""
    precision = np.exp(log_precision)
    p = slant * d
    p += 1.0
    square = d * d
    inverse, total = radius(p, heft * square)
    square /= total
    exponent = square * precision

    # Log-derivatives: of R by slant (rs) and heft (rk); of 1 / (P + R) by slant (-u) and heft (-e).
    u = d * inverse
    cosine = np.multiply(p, inverse, out=p)
    rs = cosine * u
    rk = u * u
    rk *= 0.5
    e = np.multiply(square, inverse, out=square)
    e *= 0.5

    # Derivatives of log B: by heft (bk, bkk), by log w (bw, bww), and by both (bkw).
    w_per_heft = inverse / precision
    w = w_per_heft * heft
    log_b, bk, bkk = bessel.log_derivatives(w, dimension)
    bk *= w_per_heft
    bkk *= w_per_heft
    bkw = bkk * w
    bkw += bk
    bkk *= w_per_heft
    bw, bww = bk * heft, bkw * heft
    power = bw + (dimension / 2 + 1)  # minus the derivative of all but the exponent by log R
    bend = power + power
    bend += bww

    out = np.empty((_ROWS if with_mean else _ROWS_WITHOUT_MEAN, *d.shape))
    _, by_l, by_s, by_k, ll, ls, lk, ss, sk, kk = out[:_ROWS_WITHOUT_MEAN]
    out[VALUE] = value(exponent, log_b, inverse, log_precision, dimension)

    du, de, pull = exponent * u, exponent * e, power * rk
    np.subtract(dimension / 2 - bw, exponent, out=by_l)
    np.subtract(du, power * rs, out=by_s)
    np.subtract(de + bk, pull, out=by_k)
    np.subtract(bww, exponent, out=ll)
    np.add(du, bww * rs, out=ls)
    np.add(de - bkw, bww * rk, out=lk)
    cross = bend * rk
    cross -= bkw
    both = e + rk
    np.subtract(bend * rs * rs, du * (u + rs) + (pull + pull), out=ss)
    np.subtract(cross * rs, du * both, out=sk)
    np.subtract((cross - bkw) * rk + bkk, de * (both + e), out=kk)

    if with_mean:
        by_m, mm, ml, ms, mk = out[_ROWS_WITHOUT_MEAN:]
        rd = inverse * (cosine * slant + heft * u)  # the log-derivative of R by d
        ratio = precision * d / total
        slope = ratio * (1.0 + inverse)  # the exponent's derivative by d
        ratio *= inverse
        np.add(slope, power * rd, out=by_m)
        power *= inverse
        flat = power * (slant * slant + heft) + precision * inverse * inverse
        np.subtract(bend * rd * rd, flat * inverse, out=mm)
        np.subtract(slope, bww * rd, out=ml)
        np.subtract(power * (cosine + slant * u), bend * rd * rs + slope * u + ratio * rs, out=ms)
        np.subtract(power * u, cross * rd + slope * e + ratio * rk, out=mk)
    return out


def standardised_terms(d: Floats, log_std: Real, s: Real, kappa: Real) -> Floats:
    """Return `terms`, but with derivatives by the mean, log std, s and kappa."""
    per_std = np.exp(-log_std)
    z = d * per_std
    out = terms(z, 0.0, s, kappa, with_mean=True)
    _, by_v, _, _, vv, vs, vk, _, _, _, by_m, mm, mv, ms, mk = out
    # The log-density is that of z less log std, and raising log std by h lowers z by z h.
    out[VALUE] -= log_std
    np.subtract(z * by_m, 1.0, out=by_v)
    np.subtract(z * mm, by_m, out=mv)
    for by_mean, by_log_std in ((mv, vv), (ms, vs), (mk, vk)):
        np.multiply(z, by_mean, out=by_log_std)
    out[_ROWS_WITHOUT_MEAN:] *= per_std
    mm *= per_std
    return out
