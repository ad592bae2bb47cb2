"""Random joint laws, and their definition as a normal mixture."""

import numpy as np
from scipy import stats

import nigstats as ns


def mixture(seed, size):
    """Return ghyp's parameters of a random law."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(size, 2))
    sigma = factors @ factors.T + np.diag(rng.uniform(0.3, 2, size))
    shapes = {
        "alpha_bar": 10 ** rng.uniform(-0.5, 1),
        "gamma": rng.normal(size=size) / size**0.5 / 2,
    }
    return {"mu": rng.normal(size=size) / 30, "sigma": sigma, **shapes}


def law_of(seed, size):
    return ns.multivariate_nig.from_mixture(**mixture(seed, size))


def mixing_grid(x, alpha_bar, mu, sigma, gamma):
    """Return values of W, and the log of their density with x, times the rule's weight."""
    w, deviation = np.exp(np.linspace(-9, 9, 6001)), x - mu
    square, cross, skew = (
        u @ np.linalg.solve(sigma, v)
        for u, v in ((deviation,) * 2, (deviation, gamma), (gamma,) * 2)
    )
    normal = (
        -(
            square / w
            - 2 * cross
            + skew * w
            + len(x) * np.log(2 * np.pi * w)
            + np.linalg.slogdet(sigma)[1]
        )
        / 2
    )
    return w, normal + stats.invgauss.logpdf(w, 1 / alpha_bar, scale=alpha_bar) + np.log(0.003 * w)
