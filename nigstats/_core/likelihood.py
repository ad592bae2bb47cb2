"""The log-density and its derivatives, in coordinates that stay regular on the family's edge.

With d = value - mean, precision = 1 / std**2, P = 1 + slant d and R = sqrt(P**2 + heft d**2),

    log f = -E + log B(w) - 3/2 log R + 1/2 log(precision / (2 pi))

where E = precision d**2 / (P + R) is the exponent, and w = heft / (precision R).

At heft = 0 this is a shifted or mirrored inverse Gaussian law, and with slant = 0 too it is the
normal law. Derivatives are with respect to the natural coordinates: mean, log precision, slant and
heft.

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

# The rows that `terms` returns. GRADIENT and HESSIAN are indexed by the natural coordinates. The
# rows that involve the mean come last, since most fits know the mean and leave them out.
VALUE = 0
GRADIENT = np.array([10, 1, 2, 3])
HESSIAN = np.array([[11, 12, 13, 14], [12, 4, 5, 6], [13, 5, 7, 8], [14, 6, 8, 9]])
_ROWS_WITHOUT_MEAN = 10
ROWS = 15
# The first and second derivatives by the last two coordinates, which are the law's shapes.
SHAPE_ROWS = [2, 3, 7, 8, 9]

_LOG_2PI = np.log(2 * np.pi)


def radius(p: Floats, tail_term: Floats) -> tuple[Floats, Floats]:
    """Return 1 / R and P + R, given P and `tail_term` = heft d**2, which is overwritten."""
    r = p * p
    r += tail_term
    np.sqrt(r, out=r)
    inverse_r = np.reciprocal(r)
    # Where P is negative, P + R would cancel. tail_term / (R + |P|) + (|P| + P) does not.
    abs_p = np.abs(p)
    r += abs_p
    p_plus_r = np.divide(tail_term, r, out=tail_term)
    abs_p += p
    p_plus_r += abs_p
    return inverse_r, p_plus_r


def log_density(
    exponent: Real, log_b: Real, inverse_r: Real, log_precision: Real, dimension: int
) -> Real:
    """Assemble log f from its pieces."""
    log_f = np.log(inverse_r)
    log_f *= dimension / 2 + 1
    log_f += log_b
    log_f -= exponent
    log_f += dimension / 2 * (log_precision - _LOG_2PI)
    return log_f


def terms(
    d: Floats, log_precision: Real, slant: Real, heft: Real, *, with_mean: bool, dimension: int = 1
) -> Floats:
    """Return each observation's log-density, gradient and Hessian, stacked on a new first axis.

    A name such as `f_sh` is a derivative. Its first letter says of what: f is log f, r is log R,
    b is log B, and e is -log E. The others say by what: m is the mean, l the log precision, s the
    slant, h the heft, w is log w, and d is d.

    log f is -E, plus a function of log R, the log precision and the heft. So each derivative has a
    part from E, and one that comes through log R by the chain rule.
    """
    precision = np.exp(log_precision)
    p = slant * d
    p += 1.0
    square = d * d
    inverse_r, p_plus_r = radius(p, heft * square)
    square /= p_plus_r
    exponent = square * precision

    # The derivatives of E and of R.
    e_s = d * inverse_r
    cosine = np.multiply(p, inverse_r, out=p)  # P / R
    r_s = cosine * e_s
    r_h = e_s * e_s
    r_h *= 0.5
    e_h = np.multiply(square, inverse_r, out=square)
    e_h *= 0.5

    # Those of B, at a fixed R. They start as derivatives by w itself, and are never divided by the
    # heft, which may be 0.
    w_per_heft = inverse_r / precision
    w = w_per_heft * heft
    log_b, b_h, b_hh = bessel.log_derivatives(w, dimension)
    b_h *= w_per_heft
    b_hh *= w_per_heft
    b_hw = b_hh * w
    b_hw += b_h
    b_hh *= w_per_heft
    b_w = b_h * heft
    b_ww = b_hw * heft

    # Apart from E, f falls as R**-power. A second derivative of log R holds -2 times the product
    # of the first ones, so `bend` is the whole coefficient of that product.
    power = b_w + (dimension / 2 + 1)
    bend = power + power
    bend += b_ww

    out = np.empty((ROWS if with_mean else _ROWS_WITHOUT_MEAN, *d.shape))
    _, f_l, f_s, f_h, f_ll, f_ls, f_lh, f_ss, f_sh, f_hh = out[:_ROWS_WITHOUT_MEAN]
    out[VALUE] = log_density(exponent, log_b, inverse_r, log_precision, dimension)

    # The gradient.
    slant_via_e = exponent * e_s
    heft_via_e = exponent * e_h
    heft_via_r = power * r_h
    np.subtract(dimension / 2 - b_w, exponent, out=f_l)
    np.subtract(slant_via_e, power * r_s, out=f_s)
    np.subtract(heft_via_e + b_h, heft_via_r, out=f_h)

    # The Hessian's row for the log precision.
    np.subtract(b_ww, exponent, out=f_ll)
    np.add(slant_via_e, b_ww * r_s, out=f_ls)
    np.add(heft_via_e - b_hw, b_ww * r_h, out=f_lh)

    # Its block for the slant and the heft.
    bend_h = bend * r_h
    bend_h -= b_hw
    e_and_r_h = e_h + r_h
    np.subtract(bend * r_s * r_s, slant_via_e * (e_s + r_s) + (heft_via_r + heft_via_r), out=f_ss)
    np.subtract(bend_h * r_s, slant_via_e * e_and_r_h, out=f_sh)
    np.subtract((bend_h - b_hw) * r_h + b_hh, heft_via_e * (e_and_r_h + e_h), out=f_hh)
    if not with_mean:
        return out

    # The mean's rows. Raising the mean lowers d.
    f_m, f_mm, f_ml, f_ms, f_mh = out[_ROWS_WITHOUT_MEAN:]
    r_d = inverse_r * (cosine * slant + heft * e_s)
    ratio = precision * d / p_plus_r  # E / d, and then E / (d R)
    mean_via_e = ratio * (1.0 + inverse_r)
    ratio *= inverse_r
    np.add(mean_via_e, power * r_d, out=f_m)
    power_per_r = np.multiply(power, inverse_r, out=power)
    concave_part = power_per_r * (slant * slant + heft) + precision * inverse_r * inverse_r
    np.subtract(bend * r_d * r_d, concave_part * inverse_r, out=f_mm)
    np.subtract(mean_via_e, b_ww * r_d, out=f_ml)
    np.subtract(
        power_per_r * (cosine + slant * e_s),
        bend * r_d * r_s + mean_via_e * e_s + ratio * r_s,
        out=f_ms,
    )
    np.subtract(power_per_r * e_s, bend_h * r_d + mean_via_e * e_h + ratio * r_h, out=f_mh)
    return out


def add_scale(terms: Floats, z: Floats, log_scale: Real, per_scale: Real) -> None:
    """Turn, in place, the terms of z at a scale of 1 into those of z times the scale.

    The second coordinate then is the log scale (l), whatever it was. Those after it, s and k, are
    shapes that the scale does not change.
    """
    _, f_l, _, _, f_ll, f_ls, f_lk, _, _, _, f_m, f_mm, f_ml, f_ms, f_mk = terms
    # The log-density is that of z less the log scale, and raising that by h lowers z by z h.
    terms[VALUE] -= log_scale
    np.subtract(z * f_m, 1.0, out=f_l)
    np.subtract(z * f_mm, f_m, out=f_ml)
    np.multiply(z, f_ml, out=f_ll)
    np.multiply(z, f_ms, out=f_ls)
    np.multiply(z, f_mk, out=f_lk)
    rescale_mean_rows(terms, per_scale)


def rescale_mean_rows(terms: Floats, per_scale: Real) -> None:
    """Give each derivative by the mean its factor of 1 / scale, in place."""
    terms[_ROWS_WITHOUT_MEAN:] *= per_scale
    terms[HESSIAN[0, 0]] *= per_scale


def to_natural(terms: Floats, std: Real, s: Real, kappa: Real) -> None:
    """Turn, in place, terms by the mean, log std, s and kappa into those by natural coordinates."""

    def by_natural(derivatives: Floats) -> Floats:
        by_mean, by_log_std, by_s, by_kappa = derivatives
        # At a fixed slant and heft, s grows as the std does, and kappa as its square.
        by_log_precision = -(by_log_std + s * by_s + 2 * kappa * by_kappa) / 2
        return np.array([by_mean, by_log_precision, std * by_s, std * std * by_kappa])

    gradient = terms[GRADIENT]
    terms[HESSIAN] = by_natural(by_natural(terms[HESSIAN]).swapaxes(0, 1))
    terms[GRADIENT] = by_natural(gradient)
    # s and kappa are curved in the natural coordinates.
    _, _, by_s, by_kappa = gradient
    terms[HESSIAN[1, 1]] += s / 4 * by_s + kappa * by_kappa
    terms[HESSIAN[1, 2]] -= std / 2 * by_s
    terms[HESSIAN[1, 3]] -= std * std * by_kappa
