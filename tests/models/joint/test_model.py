"""The joint model's likelihood, fit and input."""

import numpy as np
import pytest
from helpers.fits import quiet_edge, seeds
from helpers.joint import law_of
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools import numdiff
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns

pytestmark = quiet_edge


def test_recorded_values(pair, joint):
    law, equal = joint.dist, {"nasdaq": 0.5, "sp500": 0.5}
    assert_allclose(joint.llf, 34641.71353668, rtol=0, atol=1e-6)
    assert_allclose(
        joint.params[:5],
        [1.418605932e-4, 2.187457335e-4, -0.1223413015, -0.1463644293, 0.3248970944],
        rtol=1e-6,
    )
    std = np.array([0.01283323798, 0.01644219220])
    assert_allclose(law.cov, np.outer(std, std) * (0.9070575612 ** (1 - np.eye(2))), rtol=1e-6)
    assert_allclose(law.logpdf([[0, 0], [-0.05, -0.06]]), [8.869153086, 2.221759612], rtol=1e-6)
    assert_allclose(law.portfolio(equal).value_at_risk(0.99), 0.04555342551, rtol=1e-6)
    assert_allclose(law.contributions(equal), [0.02068999139, 0.02715555766], rtol=1e-6)
    assert_allclose(law.min_es(), [1.625938, -0.625938], rtol=1e-6)
    assert_allclose(law.portfolio(law.min_es()).expected_shortfall(0.975), 0.04002903128, rtol=1e-6)
    assert law.min_es(bounds=(0, 1)).to_dict() == {"sp500": 1, "nasdaq": 0}
    mean, cov = law.conditional({"sp500": -0.05})
    assert_allclose(
        [mean["nasdaq"], cov.loc["nasdaq", "nasdaq"]], [-0.05941455307, 2.81517013e-4], rtol=1e-6
    )
    assert_allclose(
        [law.logpdf(pair[["nasdaq", "sp500"]]).sum(), joint.aic], [joint.llf, 16 - 2 * joint.llf]
    )

    with pytest.warns(ns.BoundaryWarning):
        edge = ns.MultivariateNIGModel(pair["2003-04-24":"2004-04-20"]).fit()
    assert edge.boundary == "inverse_gaussian"
    assert_allclose([edge.llf, edge.model.loglike(edge.params)], 1807.362133, rtol=0, atol=1e-6)


@pytest.mark.parametrize("symmetric", [False, True])
def test_one_column_is_the_univariate_model(returns, symmetric):
    ours = ns.MultivariateNIGModel(returns).fit(symmetric=symmetric)
    theirs = ns.NIGModel(returns).fit_constrained({"beta": 0} if symmetric else {})
    assert_allclose([ours.llf, ours.aic], [theirs.llf, theirs.aic])
    assert_allclose(ours.dist.pdf(returns), theirs.dist.pdf(returns), rtol=1e-6)


@given(seeds, st.integers(2, 6), st.booleans(), st.floats(-100, 100))
def test_the_fit_is_a_maximum_and_affine_equivariant(seed, size, symmetric, exponent):
    rng, unit = np.random.default_rng(seed), 10**exponent
    values, change = (
        law_of(seed, size).rvs(300, rng),
        np.linalg.qr(rng.normal(size=(size, size))).Q * rng.uniform(0.1, 9, size),
    )
    first, second = (
        ns.MultivariateNIGModel(v).fit(symmetric=symmetric)
        for v in (values, unit * (values @ change + 5))
    )
    assert first.mle_retvals["converged"]
    log_det = np.linalg.slogdet(change)[1] + size * np.log(unit)
    assert_allclose(
        second.dist.logpdf(second.model.endog) + log_det, first.dist.logpdf(values), atol=1e-4
    )
    free = [not (symmetric and name.startswith("rho")) for name in first.model.exog_names]
    assert first.boundary or abs(first.model.score(first.params))[free].max() < 1e-3


def test_the_score_matches_differences(rng):
    model = ns.MultivariateNIGModel(law_of(0, 3).rvs(50, rng))
    params = model._parameters.of(law_of(1, 3)._law)
    assert_allclose(
        model.score_obs(params),
        numdiff.approx_fprime(params, model.loglikeobs, centered=True),
        1e-5,
        1e-7,
    )
    assert_allclose(model.hessian(params), numdiff.approx_hess(params, model.loglike), 1e-3, 1e-3)
    assert model.loglike(-params) == -np.inf


def test_light_tails_end_at_the_normal_law(rng):
    values = rng.uniform(-1, 1, (200, 3))
    values = np.vstack([values, -values])
    results = ns.MultivariateNIGModel(values).fit()
    assert results.boundary == "normal"
    assert_allclose(
        results.llf, stats.multivariate_normal.logpdf(values, cov=np.cov(values.T, ddof=0)).sum()
    )


def test_real_panels(pair):
    late = pair.assign(late=pair.sp500.shift()[-900:])
    with pytest.raises(ValueError, match=r"900 of the 5030.*'late'.*missing='drop'"):
        ns.MultivariateNIGModel(late)
    with pytest.warns(EstimationWarning, match="900 of the 5030.*'late'") as caught:
        results = ns.MultivariateNIGModel(late, missing="drop").fit()
    assert [warning.filename for warning in caught] == [__file__]
    assert results.days.equals(pair.index[-900:])
    assert "4130 of 5030 rows had gaps" in str(results.summary())
    with pytest.warns(ns.TiesWarning, match="'nasdaq' are tied"):
        ns.MultivariateNIGModel(pair.assign(nasdaq=pair.nasdaq * (np.arange(5030) % 3 > 0)))
    with pytest.warns(ns.TiesWarning, match="identical"):
        ns.MultivariateNIGModel(pair.mul(np.arange(5030) % 7 > 0, axis=0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r, d: ns.MultivariateNIGModel(r[:4]), "4 rows are too few for 2 columns"),
        (lambda r, d: ns.MultivariateNIGModel(r.assign(cash=0.01)), "'cash' are constant"),
        (
            lambda r, d: ns.MultivariateNIGModel(r.assign(a=r.sp500**2, b=2 * r.nasdaq)),
            "'nasdaq', 'b' are collinear",
        ),
        (lambda r, d: ns.MultivariateNIGModel(r.mul(np.arange(5030) % 5 > 1, axis=0)), "identical"),
        (
            lambda r, d: ns.MultivariateNIGModel(r.assign(nasdaq=r.nasdaq * (r.nasdaq > 0.01))),
            "'nasdaq' are mostly tied",
        ),
        (
            lambda r, d: ns.MultivariateNIGModel(r.assign(none=np.nan), missing="drop"),
            "no values in the columns 'none'",
        ),
        (
            lambda r, d: ns.multivariate_nig([0, 0], [[1, 0.9], [0.9, 1]], zeta=1, rho=[0.5, -0.5]),
            "shrink rho",
        ),
        (lambda r, d: ns.multivariate_nig([0, 0], [[1, 2], [2, 1]], zeta=1), "positive definite"),
        (lambda r, d: ns.multivariate_nig([0, 0], [[1, 0], [0.5, 1]], zeta=1), "symmetric"),
        (lambda r, d: ns.multivariate_nig([9, 0], np.eye(2), zeta=1).min_es(), "no minimum"),
        (lambda r, d: d.portfolio({"dow": 1}), "labelled by"),
        (lambda r, d: d.conditional({"dow": 0.1}), "'sp500', 'nasdaq'"),
        (lambda r, d: d.logpdf([0, 0, 0]), "2 variables"),
        (lambda r, d: d.min_es(bounds=(0, 0.4)), "Widen"),
    ],
)
def test_errors_name_the_cause(pair, joint, call, message):
    with pytest.raises(ValueError, match=message):
        call(pair, joint.dist)
