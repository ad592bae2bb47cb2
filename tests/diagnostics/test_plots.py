"""Plots of data beside a law."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns

pytestmark = quiet_edge


@pytest.mark.parametrize("plot", ["plot_density", "plot_pp", "plot_qq"])
def test_plots_draw_where_they_are_told(fitted, plot):
    fig, (other, ax) = pyplot.subplots(2)
    assert getattr(fitted, plot)(ax=ax) is fig
    assert ax.lines
    assert not other.lines
    assert pyplot.get_fignums() == [fig.number]


def test_plots_show_the_data_and_the_law(returns, fitted):
    density, log_density, pp, qq = fitted.plot_diagnostics().axes
    heights, edges, _ = log_density.patches[0].get_data()
    assert_allclose(heights @ np.diff(edges), 1)
    assert heights.min() > 0
    x, y = density.lines[0].get_data()
    assert_allclose(y, fitted.dist.pdf(x))
    assert log_density.get_yscale() == "log"
    shares, deviations = pp.lines[1].get_data()
    assert_allclose(shares + deviations, fitted.dist.cdf(qq.lines[1].get_ydata()))
    assert np.ptp(pp.get_ylim()) < 0.1
    assert_allclose(qq.lines[1].get_ydata()[[0, -1]], [returns.min(), returns.max()])


def test_a_wild_outlier_is_pinned_and_leaves_the_picture_readable(returns):
    density, _, _, qq = ns.NIGModel(np.append(returns[:200], 25)).fit().plot_diagnostics().axes
    assert density.get_xlim()[1] < 0.1
    assert density.get_legend().get_title().get_text() == "1 value not shown"
    assert qq.get_legend().get_texts()[-1].get_text() == "off the scale: 25"
    pin = qq.lines[-1]
    place = (pin.get_transform() - qq.transAxes).transform(pin.get_xydata())
    assert_allclose(place[:, 1], [1])
    assert 0.5 < place[0, 0] < 1


def test_labels_stay_text(returns, fitted):
    name = r"_US$ \bad{ $"
    fig = ns.plot_fits(returns.rename(name), {name: fitted.dist, "t": stats.t(3, 0, 0.007)})
    fig.canvas.draw()
    assert [text.get_text() for text in fig.axes[0].get_legend().get_texts()] == ["data", name, "t"]


def test_two_periods_overlay(returns):
    calm, stormy = (ns.NIGModel(returns.loc[year]).fit() for year in ("2006", "2008"))
    fig = stormy.plot_diagnostics(label="$2008$", bins=20)
    wide = fig.axes[0].get_xlim()
    assert calm.plot_diagnostics(fig, label="_2006", color="green", bins=20) is fig
    density = fig.axes[0]
    assert (len(fig.axes), density.get_xlim()) == (4, wide)
    assert [line.get_color() for line in density.lines] == ["C0", "green"]
    assert [patch.get_data().values.size for patch in density.patches] == [20, 20]
    texts = [text.get_text() for text in density.get_legend().get_texts()]
    assert texts == ["$2008$: data", "$2008$: NIG", "_2006: data", "_2006: NIG"]
    fig.canvas.draw()


def test_plots_of_weights_are_those_of_repeated_rows(returns, rng):
    values, counts = returns.to_numpy()[:300], rng.integers(4, size=300)
    weighted = ns.NormalModel(values, freq_weights=counts).fit()
    repeated = ns.NormalModel(values.repeat(counts)).fit()
    for plot in ("plot_pp", "plot_qq"):
        assert_allclose(
            *(getattr(v, plot)().axes[0].lines[1].get_xydata() for v in (weighted, repeated)),
            atol=1e-12,
        )
    edges = np.linspace(-0.04, 0.04, 9)
    heights = weighted.plot_density(bins=edges).axes[0].patches[0].get_data().values
    assert_allclose(heights * 0.01 * counts.sum(), np.histogram(values, edges, weights=counts)[0])
