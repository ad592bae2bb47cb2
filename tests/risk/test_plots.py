"""Plots of forecasts and backtests."""

from numpy.testing import assert_allclose

import nigstats as ns


def test_plots(returns):
    named = returns.rename(r"$\bad{ $")
    forecast, backtest = ns.forecast(named), ns.backtest(named, [0.975, 0.99])
    assert forecast.plot().axes[0].lines[0].get_ydata()[0] == -forecast.risk(0.99)["var"].item()
    figure = backtest.plot(level=0.99, baseline="normal")
    figure.canvas.draw()
    ax, counts = figure.axes[0], backtest.summary(9).breaches[0.99]
    assert ax.get_title("left") == r"$\bad{ $: nig-pareto, blend volatility"
    assert len(ax.lines[-1].get_xdata()) == counts.iloc[0]
    assert ax.lines[1].get_label() == f"normal: {counts['normal']} breaches"


def test_the_next_returns_law_is_drawn_on_the_returns_axis_without_ticks_of_its_own(returns):
    forecast = ns.forecast(returns)
    (ax,) = forecast.plot().axes
    (side,) = ax.child_axes
    assert side.get_ylim() == ax.get_ylim()
    density, grid = side.collections[0].get_paths()[0].vertices.T
    assert_allclose(density[density > 0], forecast.dist.pdf(grid[density > 0]))
    for tick in side.yaxis.get_major_ticks():
        assert not tick.tick1line.get_visible()
        assert not tick.label1.get_visible()


def test_the_latest_returns_are_drawn_as_bars_from_zero(returns):
    (ax,) = ns.forecast(returns).plot().axes
    bars = ax.collections[0].get_segments()
    assert_allclose([bar[:, 1] for bar in bars], [[0, value] for value in returns[-len(bars) :]])
