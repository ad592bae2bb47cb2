"""The mathematics of the NIG law, as plain NumPy functions that validate nothing.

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
kappa    (1 - rho**2) / gamma          zero on the edge of the family
slant    s / std                       skew per unit of the data; see `likelihood`
heft     kappa / std**2                tail weight per squared unit of the data
======== ============================= ==================================================

Kernels let NaN and infinities flow through, so their callers silence NumPy's warnings.
"""
