"""Short samples are restarted only if their first maximum gives reason."""

import numpy as np
import pytest
from helpers.fits import loglike, quiet_edge, simplex_best
from numpy.testing import assert_allclose
from scipy import stats

from nigstats import norminvgauss as nig
from nigstats._estimation import hindsight, mle, restarts
from nigstats._estimation.sample import Data

pytestmark = [quiet_edge, pytest.mark.filterwarnings("ignore::nigstats.TiesWarning")]

# The first run ends at a lower maximum of each, and the highest lies on the edge.
BEST_ON_EDGE = {
    "two modes": "-156 -153 -125 -113 -107 -105 -87 -85 -80 -80 -76 -70 -63 -55 -48 -26 66 70 74 "
    "88 92 95 99 103 105 106 123 127 129 150",
    "an outlier": "-62 -58 -57 -56 -54 -49 -48 -44 -39 -38 -32 -19 -17 -17 -14 -13 -13 -5 -5 -5 -3 "
    "-3 -1 0 9 11 14 17 22 52 527",
    "a cluster": "-173 -164 -124 -112 -90 -73 -73 -73 -73 -73 -73 -72 -72 -71 -51 -50 -19 -11 62 "
    "115 115 116 116 116 116 116 116 116 116 116 116",
}


def best_on_edge(values):
    """Scan the ends of shifted and mirrored inverse Gaussian laws, whose fits have closed forms."""
    best = -np.inf
    for side in (values, -values):
        gaps = side - side.min() + side.std() * np.geomspace(1e-4, 100, 2000)[:, None]
        mean = gaps.mean(axis=1, keepdims=True)
        shape = 1 / np.mean(1 / gaps - 1 / mean, axis=1, keepdims=True)
        best = max(best, stats.invgauss.logpdf(gaps, mean / shape, scale=shape).sum(axis=1).max())
    return best


def first_maximum(values):
    return mle.maximize(Data(values[None]), thorough=False).loglike[0]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", BEST_ON_EDGE)
def test_a_higher_maximum_on_the_edge_is_found(name, sign):
    values = sign * np.array(BEST_ON_EDGE[name].split(), float)
    reached = loglike(values, nig.fit(values))
    assert reached > first_maximum(values) + 0.05
    assert_allclose(reached, best_on_edge(values), atol=1e-3)


def test_a_peak_beats_a_first_maximum_on_the_edge():
    values = np.repeat(
        [-161.0, -160, 34, 35, 36, 37, 38, 39, 116, 125, 127, 128, 137],
        [4, 4, 4, 1, 5, 5, 2, 1, 1, 1, 1, 1, 1],
    )
    reached = loglike(values, nig.fit(values))
    assert reached > first_maximum(values) + 10
    assert reached > simplex_best(values, {}, [[-4, -3, 36, 1]]) - 1e-5


@pytest.mark.parametrize("form", ["plain", "weighted", "padded"])
def test_waiting_loses_no_maximum(returns, rng, monkeypatch, form):
    windows = np.lib.stride_tricks.sliding_window_view(returns.to_numpy(), 36)[::9]
    values = np.vstack([windows, abs(windows), rng.random(windows.shape)])
    if form == "weighted":
        data = Data(values, weights=rng.multinomial(40, np.full(36, 1 / 36), len(values)) * 1.0)
    elif form == "padded":
        data = Data(np.where(rng.random(values.shape) < 0.1, np.nan, values))
    else:
        data = Data(values)
    with_waiting = mle.maximize(data).loglike
    monkeypatch.setattr(hindsight, "_FEWEST_TO_WAIT", np.inf)
    assert_allclose(with_waiting, mle.maximize(data).loglike, rtol=0, atol=1e-5)


def test_most_windows_are_spared_their_restarts(returns, monkeypatch):
    restarted = []
    plain = restarts.plain

    def counted(residuals, is_wanted):
        restarted.append(is_wanted.sum())
        return plain(residuals, is_wanted)

    monkeypatch.setattr(restarts, "plain", counted)
    windows = returns.to_numpy()[:5004].reshape(-1, 36)
    in_batch = mle.maximize(Data(windows)).loglike
    assert 0 < sum(restarted) < len(windows) / 4
    alone = [mle.maximize(Data(window[None])).loglike[0] for window in windows]
    assert_allclose(in_batch, alone, rtol=0, atol=1e-8)
