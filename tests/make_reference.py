"""Regenerate stored/reference.csv with mpmath.

    python tests/make_reference.py [ROWS SEED PATH]

The tails come from the law's definition as a normal mixture, so they share no formula with the
package: given an inverse Gaussian variance Z, X is normal with mean b Z.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mpmath as mp
import numpy as np

PATH = Path(__file__).parent / "stored" / "reference.csv"
COLUMNS = "x,a,b,logpdf,logcdf,logsf,mean_below,mean_above"
mp.mp.dps = 50


def upper_tail(x, a, b):
    """Return P(X > x) and E[X; X > x], by the trapezoid rule in log Z."""
    gamma = mp.sqrt(a * a - b * b)

    def terms(log_z):
        z = mp.exp(log_z)
        weight, y = mp.npdf((1 - gamma * z) / mp.sqrt(z)) / mp.sqrt(z), (b * z - x) / mp.sqrt(z)
        tail = weight * mp.ncdf(y)
        return tail, b * z * tail + weight * mp.sqrt(z) * mp.npdf(y)

    # The integrand peaks between the variance that is likeliest given x and the likeliest of all.
    ends = sorted([mp.log(mp.hypot(1, x) / a), -mp.log(gamma + 1)])
    step = min(mp.mpf(1) / 12, 1 / (2 * mp.sqrt(a * mp.hypot(1, x))))
    low, high = ends[0] - 1, ends[1] + 1
    while high - low > step:
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (left, high) if terms(left)[0] < terms(right)[0] else (low, right)

    totals = mp.matrix(terms(low))
    for direction in (-1, 1):
        for k in range(1, 10**7):
            part = mp.matrix(terms(low + direction * k * step))
            totals += part
            if mp.norm(part) < mp.norm(totals) * 1e-30 and part[0] < totals[0] * 1e-30:
                break
    return totals * step


def row(arguments):
    x, a, b = map(mp.mpf, arguments)
    gamma, r = mp.sqrt(a * a - b * b), mp.hypot(1, x)
    mean = b / gamma
    logpdf = mp.log(a * mp.besselk(1, a * r) / (mp.pi * r)) + gamma + b * x
    side = 1 if x > mean else -1
    tail, moment = upper_tail(side * x, a, side * b)
    logs = [mp.log1p(-tail), mp.log(tail)][::side]
    means = [(mean - side * moment) / (1 - tail), side * moment / tail][::side]
    return [*arguments, *map(float, [logpdf, *logs, *means])]


def arguments(count, seed):
    """Draw a from 1e-6 to 1e9, 1 - |b|/a down to 1e-10, and log-tails down to -10,000."""
    rng = np.random.default_rng(seed)
    a = 10 ** np.where(
        rng.random(count) < 0.4, rng.uniform(-2, 2, count), rng.uniform(-6, 9, count)
    )
    gap = np.where(rng.random(count) < 0.5, rng.random(count), 10 ** rng.uniform(-10, 0, count))
    b = a * (1 - gap) * rng.choice([-1, 0, 1], count, p=[0.45, 0.1, 0.45])
    gamma = np.sqrt((a - b) * (a + b))
    exponent = 10 ** rng.uniform(np.minimum(np.log10(gamma), 0) - 3, 4)
    offset = 2 * np.arcsinh(np.sqrt(exponent / (2 * gamma))) * rng.choice([-1, 1], count)
    return np.column_stack([np.sinh(np.arcsinh(b / gamma) + offset), a, b]).tolist()


def main(count=600, seed=0, path=PATH):
    with ProcessPoolExecutor() as pool:
        rows = pool.map(row, arguments(int(count), int(seed)))
        Path(path).write_text("\n".join([COLUMNS, *(",".join(map(repr, r)) for r in rows), ""]))


if __name__ == "__main__":
    main(*sys.argv[1:])
