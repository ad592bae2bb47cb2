"""The mathematics of the NIG law, as plain NumPy functions that validate nothing.

`density`, `tails`, `quantile`, `moments` and `sampling` describe the *standard law*, whose loc is 0
and whose scale is 1, given its `shape`. `parameters` converts among the ways to name a law.
`censoring` composes a likelihood with any of the `error_laws`, for values that may be censored.
`likelihood` differentiates the log-density, and `joint` extends it to several variables. `crps`
scores a law against an outcome. The rest are tools: `bessel` and `piecewise` for tables, `jet` for
derivatives, `blocks` and `allocator` for memory.

Notation, used throughout the package:

======== ============================= ==================================================
symbol   definition                    meaning
======== ============================= ==================================================
x        (value - loc) / scale         the argument of the standard law
a, b     alpha * delta, beta * delta   scipy's shapes
gamma    sqrt(a**2 - b**2)             also called zeta; large is near the normal law
rho      b / a                         asymmetry, in (-1, 1)
m        b / gamma                     the mean of the standard law
r        sqrt(1 + x**2)
z        a * r                         the argument of the Bessel function K1
D        a*r - b*x - gamma             the density's exponent; zero at m, else positive
u        asinh(x)                      D = gamma * (cosh(u - asinh(m)) - 1)
B(w)     K1(z) exp(z) sqrt(2z / pi)    at w = 1 / z; B(0) = 1
s        rho / sqrt(gamma)             a third of the skewness
kappa    (1 - rho**2) / gamma          a third of the excess kurtosis that s does not force
slant    s / std                       skew per unit of the data
heft     kappa / std**2                tail weight per squared unit of the data
======== ============================= ==================================================

The *edge* of the family is kappa = 0. There the law is a shifted or mirrored inverse Gaussian one,
or without skew the normal one, and alpha and a are infinite.

The *natural coordinates* of a law are its mean, its log precision (-2 log std), its *slant* and its
*heft*. The literature has no names for those two. Searches use them because the log-density is
smooth in them on the edge, and because they stay finite as the law tends to Cauchy's.

A *kernel* is an elementwise function. Kernels let NaN and infinities flow through, so their callers
silence NumPy's warnings. They update arrays in place, since a temporary costs as much as a product.
"""
