"""Windows that follow one another closely get the modes that each would get alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nigstats as ns
from nigstats._core import likelihood

SIZE = 600


def _two_modes(rng):
    return rng.choice([-1, 1], SIZE) + 0.01 * rng.normal(size=SIZE)


def _rare_crashes(rng):
    gains = 1 + 0.1 * rng.normal(size=SIZE)
    return np.where(rng.random(SIZE) < 0.05, -rng.exponential(20, SIZE), gains)


def _bad_price_and_halt(rng):
    values = rng.standard_t(4, SIZE)
    values[300:340] = -0.01
    values[400:402] = 80, -80
    return values


def _assert_rows_are_forecasts(series, days, **options):
    forecasts = ns.backtest(series, step=1, **options).forecasts
    alone = [ns.forecast(series[:day], **options).risk(0.99).iloc[0] for day in days]
    assert_allclose(forecasts.loc[days], alone, rtol=3e-6)


@pytest.mark.parametrize("window", [120, 400, None])
def test_daily_refits_are_the_forecasts_of_each_history(returns, window):
    _assert_rows_are_forecasts(returns.to_numpy()[:900], range(250, 900, 23), window=window)


@pytest.mark.parametrize("draw", [_two_modes, _rare_crashes, _bad_price_and_halt])
def test_daily_refits_find_the_mode_that_a_forecast_finds(draw):
    series = draw(np.random.default_rng(0)) / 100
    _assert_rows_are_forecasts(series, range(250, SIZE, 7), window=250)


def test_daily_refits_do_not_start_from_later_days(returns):
    series = returns.to_numpy()[:700]
    changed = np.append(series[:503], -5 * series[503:])
    before, after = (ns.backtest(x, step=1).forecasts.loc[:503] for x in (series, changed))
    assert_allclose(after, before, rtol=1e-12)


def test_daily_refits_take_less_than_two_passes_over_each_window(returns, monkeypatch):
    sizes = []
    terms = likelihood.terms

    def counted(deviations, *args, **options):
        sizes.append(deviations.size)
        return terms(deviations, *args, **options)

    monkeypatch.setattr(likelihood, "terms", counted)
    ns.backtest(returns[:1500], step=1, min_nobs=1000)
    assert 1 < sum(sizes) / (500 * 1000) < 2
