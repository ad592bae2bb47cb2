"""Censored samples, and their likelihood written from a law's logpdf, logcdf and logsf alone."""

import numpy as np
import pandas as pd
from scipy import stats

from helpers.fits import ERRORS

STRIDES = np.sqrt([2, 3, 5])


def latent(size=200):
    """Return uncensored responses of each law, regressors, groups and weights.

    The levels are evenly spread multiples of irrational numbers, so other software can have the
    same table without a file.
    """
    rows = np.arange(1, size + 1)
    x_level, z_level, level = np.outer(STRIDES, rows) % 1
    x = stats.norm.ppf(x_level)
    group = rows % 2
    columns = {
        "normal": 0.3 + 0.8 * x + np.exp(0.4 * group) * stats.norm.ppf(level),
        "nig": 0.3 + 0.8 * x + np.exp(0.4 * group) * ERRORS.ppf(level),
        "wait": -np.exp(0.2 + 0.5 * x) * np.log(level),
        "const": 1.0,
        "x": x,
        "z": z_level,
        "g": group,
        "w": rows % 3 + 1,
    }
    return pd.DataFrame(columns)


def clipped(values, low=-np.inf, high=np.inf):
    """Return the recorded values, and their marks."""
    marks = (values > high).astype(int) - (values < low).astype(int)
    return np.clip(values, low, high), marks


def limited(response, size=200):
    """Return `latent` with y, this response within limits, and its marks."""
    table = latent(size)
    limits = (0.2, 2.5) if response == "wait" else (-1.5, 2.0)
    table["y"], table["mark"] = clipped(table[response], *limits)
    return table


def bounds_of(values, marks):
    """Return the least and the greatest that each true value can be."""
    return np.where(marks < 0, -np.inf, values), np.where(marks > 0, np.inf, values)


def binned(values):
    """Return bounds that know two values in three only to within a bin."""
    width = 0.5
    is_seen = np.arange(len(values)) % 3 == 0
    lows = np.floor(values / width) * width
    return np.where(is_seen, values, lows), np.where(is_seen, values, lows + width)


def loglikes(law, lows, highs):
    """Return each row's log-likelihood under a frozen law."""
    logcdf = law.logcdf(highs)
    logsf = law.logsf(lows)
    with np.errstate(all="ignore"):
        between = np.log(np.exp(logcdf) + np.expm1(logsf))
        kinds = [lows == highs, np.isinf(lows), np.isinf(highs)]
        return np.select(kinds, [law.logpdf(lows), logcdf, logsf], between)
