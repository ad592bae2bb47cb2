"""What `help` and tab completion show of the public objects."""

import inspect
import pydoc
import re
from collections import Counter
from pathlib import Path

import pytest
from scipy import stats
from statsmodels.base.model import GenericLikelihoodModel, GenericLikelihoodModelResults

import nigstats as ns

# The attributes that statsmodels' constructors set, and that its likelihood models usually have.
OF_MODELS = "data endog exog nobs df_model df_resid k_constant k_extra nparams"
OF_RESULTS = (
    "model params endog exog nobs scale df_model df_resid df_resid_inference k_constant cov_type "
    "cov_kwds mle_retvals"
)


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def names(*texts):
    return set(" ".join(texts).split())


@pytest.fixture(scope="module")
def joint(prices):
    return ns.MultivariateNIGModel(ns.returns(prices)[-300:]).fit()


def test_completion_on_a_model(fitted, joint):
    inherited = public(GenericLikelihoodModel) | names(OF_MODELS)
    assert public(fitted.model) - inherited == names(
        "censored exog_scale exog_skew freq_weights fit_constrained"
    )
    assert public(joint.model) - inherited == set()


def test_completion_on_results(fitted, joint):
    inherited = public(GenericLikelihoodModelResults) | names(OF_RESULTS)
    shared = "boundary compare_lr_test dist plot_diagnostics"
    assert public(fitted) - inherited - {"bootstrap_results"} == names(
        shared,
        "fittedvalues fixed_params get_distribution get_robustcov_results goodness_of_fit llnull",
        "mle_settings moments plot_density plot_pp plot_qq pseudo_rsquared resid resid_pearson",
        "resid_quantile risk score_test tied_share",
    )
    assert public(joint) - inherited == names(shared, "days notes symmetric")


def test_completion_on_forecasts_and_books_shows_only_what_help_explains(prices, returns):
    book = ns.Portfolio(prices[-400:], {"sp500": 1.0})
    for thing in (ns.forecast(returns), ns.backtest(returns[-400:]), book, book.forecast):
        kind = type(thing)
        for name in public(thing):
            own_text = inspect.getdoc(getattr(kind, name)) if hasattr(kind, name) else None
            assert own_text or re.search(rf"\b{name}\b", inspect.getdoc(kind)), (kind, name)


def test_completion_on_a_distribution_adds_only_the_documented_names():
    added = public(ns.norm) - public(stats.norm)
    assert added == names(
        "from_std from_variance horizon cf mgf",
        "value_at_risk expected_shortfall mean_above mean_below",
    )


def test_help_on_results_lists_their_methods(fitted, joint):
    assert "score_test(self)" in pydoc.plain(pydoc.render_doc(fitted))
    assert "score_test" not in pydoc.render_doc(joint)
    assert "plot_diagnostics(self, fig" in pydoc.plain(pydoc.render_doc(joint))


def test_signatures_name_their_keywords(fitted, joint):
    def keywords(function):
        return list(inspect.signature(function).parameters)

    for model in (ns.NIGModel, ns.NormalModel, ns.ExponentialModel, ns.NIGModel.from_formula):
        assert {"freq_weights", "missing"} <= set(keywords(model))
    assert keywords(fitted.conf_int) == ["alpha", "method"]
    assert keywords(joint.conf_int) == ["alpha"]
    assert keywords(fitted.cov_params) == ["r_matrix", "column", "scale", "cov_p", "other"]
    assert {"volatility", "tails", "window", "decay"} <= set(keywords(ns.Portfolio.backtest))


def test_the_signatures_of_classes_that_users_only_receive_can_be_read(fitted):
    for kind in (ns.LawResults, ns.MultivariateResults):
        assert "model" in inspect.signature(kind).parameters
    assert "dist" in inspect.signature(type(fitted.dist)).parameters


def test_no_two_classes_share_a_name():
    source = "".join(path.read_text("utf-8") for path in Path(ns.__file__).parent.rglob("*.py"))
    counts = Counter(re.findall(r"^class _?(\w+?)s?\b", source, re.MULTILINE))
    assert len(counts) > 50
    assert [name for name, count in counts.items() if count > 1] == []
