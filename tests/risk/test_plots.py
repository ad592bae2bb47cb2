"""Plots of forecasts and backtests."""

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
