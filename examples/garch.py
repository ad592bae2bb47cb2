"""GJR-GARCH with NIG innovations, and tomorrow's value at risk."""

from arch import arch_model
from arch.data import sp500

import nigstats as ns

returns = 100 * ns.returns(sp500.load()["Adj Close"])  # arch's optimiser likes percent
model = arch_model(returns, o=1)
model.distribution = ns.NIGInnovations()
fit = model.fit(disp="off")
print(fit.params.round(4).to_string())

skew_t = arch_model(returns, o=1, dist="skewt").fit(disp="off")
print(f"\nlog-likelihood: NIG {fit.loglikelihood:.1f}, skew t {skew_t.loglikelihood:.1f}")

forecast = fit.forecast(horizon=1)
tomorrow = ns.norminvgauss.from_shape(
    mean=forecast.mean.iloc[-1, 0],
    std=forecast.variance.iloc[-1, 0] ** 0.5,
    zeta=fit.params["zeta"],
    rho=fit.params["rho"],
)
print(f"next day: 99% value at risk {tomorrow.value_at_risk(0.99):.2f}%,", end=" ")
print(f"97.5% expected shortfall {tomorrow.expected_shortfall(0.975):.2f}%")
