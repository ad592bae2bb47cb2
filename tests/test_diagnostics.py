"""Tests of fit, the comparison of laws, and the plots."""

import tracemalloc

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import optimize, stats

import nigstats as ns

pytestmark = pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")


@pytest.mark.parametrize("model", [ns.NIGModel, ns.NormalModel, ns.ExponentialModel])
def test_statistics_are_scipys(rng, model):
    data = rng.gamma(3, size=200)
    results = model(data).fit()
    found, law = results.goodness_of_fit(9, 0, bins=8)["statistic"], results.dist
    known = dict(zip(law.dist.parameter_names, law.args, strict=True))
    anderson = stats.goodness_of_fit(law.dist, data, known_params=known, n_mc_samples=2)
    counts, _ = np.histogram(law.cdf(data), np.linspace(0, 1, 9))
    tests = [anderson, stats.cramervonmises(data, law.cdf), stats.kstest(data, law.cdf)]
    tests += [stats.chisquare(counts), *[stats.jarque_bera(data)] * (model is ns.NormalModel)]
    assert_allclose(found, [test.statistic for test in tests], rtol=1e-9)


def test_pvalues_allow_for_estimation(rng):
    data = rng.standard_t(9, 150)
    ours = ns.NormalModel(data).fit().goodness_of_fit(9999, 0)["pvalue"]
    theirs = stats.goodness_of_fit(stats.norm, data, statistic="ad", rng=0).pvalue
    assert_allclose(ours["anderson_darling"], theirs, atol=0.03)


@pytest.mark.filterwarnings("ignore:Large residuals follow")
def test_pvalues_are_uniform_under_the_law_and_small_under_another(rng):
    def pvalues(data):
        return ns.NIGModel(data).fit().goodness_of_fit(39, rng)["pvalue"]

    true = [pvalues(ns.norminvgauss.rvs(1, 0.3, size=150, random_state=rng)) for _ in range(80)]
    assert_allclose(np.mean(true, axis=0), 0.52, atol=0.1)
    assert pvalues(rng.laplace(size=3000)).iloc[:3].max() <= 0.05


def test_replicates_are_fitted_as_the_original_was(rng):
    # Under a law that is given, not fitted, the classical p-value is the right one.
    data = rng.normal(size=100)
    given = ns.NormalModel(data).fit_constrained({"mu": 0, "sigma": 1}).goodness_of_fit(4999, 0)
    classical = stats.kstest(data, "norm").pvalue
    assert_allclose(given.loc["kolmogorov_smirnov", "pvalue"], classical, atol=0.03)


@pytest.mark.filterwarnings("ignore:Large residuals follow")
def test_every_kind_of_fit_can_be_tested(capm):
    regression = ns.NIGModel.from_formula("asset ~ market", capm)
    for results in (
        regression.fit(),
        regression.fit_constrained({"market": 1, "beta": 0}),
        regression.fit(method="moments"),
        regression.fit(method="random-search", maxiter=5, rng=0),
    ):
        table = results.goodness_of_fit(19, 0)
        expected = stats.kstest(results.resid, results.dist.cdf).statistic
        assert_allclose(table.loc["kolmogorov_smirnov", "statistic"], expected)
        assert table.equals(results.goodness_of_fit(19, 0))


def test_a_wild_outlier_keeps_the_statistics_finite(rng):
    table = ns.NormalModel(np.append(rng.normal(size=3000), 1e9)).fit().goodness_of_fit(9, 0)
    assert np.isfinite(table["statistic"]).all()


@pytest.mark.filterwarnings("ignore:Large residuals follow")
def test_memory_does_not_grow_with_the_replicates(returns):
    results, peaks = ns.NormalModel(returns).fit(), []
    for count in (60, 600):
        tracemalloc.start()
        results.goodness_of_fit(count, 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_compare_in_any_units(returns, unit):
    table = ns.compare(returns * unit)
    assert list(table.index) == ["nig", "johnsonsu", "t", "normal"]
    for name, law in (("t", stats.t), ("johnsonsu", stats.johnsonsu)):
        by_scipy = law.logpdf(100 * returns, *law.fit(100 * returns)).sum() + 5030 * np.log(
            100 / unit
        )
        assert -1e-6 < table.llf[name] - by_scipy < 1e-3
        assert_allclose(law.logpdf(returns * unit, *table.args[name]).sum(), table.llf[name])
    assert_allclose(table.aic, 2 * np.array([4, 4, 3, 2]) - 2 * table.llf)


def test_a_rival_cannot_win_by_a_spike_on_ties(returns):
    with pytest.warns(ns.TiesWarning):
        table = ns.compare(np.round(100 * returns))
    assert table.llf.max() < table.llf["normal"] + 1000
    assert table.delta_aic.iloc[0] == 0


def test_rivals_reach_their_limits(rng):
    light = ns.compare(rng.uniform(size=300)).llf
    assert light.min() > light["normal"] - 1e-5
    skewed = rng.lognormal(size=300)
    lognormal = stats.lognorm.logpdf(skewed, *stats.lognorm.fit(skewed)).sum()
    assert ns.compare(skewed).llf["johnsonsu"] > lognormal - 1e-5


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


def test_compare_regressions(capm):
    table = ns.compare(capm.asset, capm[["market"]].assign(const=1.0))
    assert table.n_params.to_dict() == {"nig": 5, "johnsonsu": 5, "t": 4, "normal": 3}
    for name, model in (("nig", ns.NIGModel), ("normal", ns.NormalModel)):
        fit = model.from_formula("asset ~ market", capm).fit()
        assert_allclose([table.aic[name], *table.slopes[name]], [fit.aic, fit.params["market"]])
    for name in ("t", "johnsonsu"):
        law, best = getattr(stats, name), np.array([*table.slopes[name], *table.args[name]])

        def cost(relative, law=law, best=best):
            slope, *args = best * relative
            return -law.logpdf(capm.asset - slope * capm.market, *args).sum()

        assert_allclose(-cost(1), table.llf[name])
        assert (
            optimize.minimize(cost, np.ones(best.size), method="Nelder-Mead").fun > cost(1) - 1e-4
        )
