"""A user's script, for mypy: each `type: ignore` marks a mistake that it must find."""

import numpy as np

import nigstats as ns
from nigstats.models.results import LawResults


def sound(values: list[float]) -> float:
    res = ns.NIGModel(values).fit()
    res.resid.plot()
    loss: float = res.dist.horizon(10).value_at_risk(0.99)
    first = ns.norminvgauss(1, 0).pdf(np.array(values))[0]
    return res.bse["alpha"] + res.aic + res.dist.classical.alpha + loss + first


def mistaken(values: list[float], results: LawResults) -> None:
    res = ns.NIGModel(values).fit()
    res.rsk()  # type: ignore[attr-defined]
    res.dist.value_at_rsk(0.99)  # type: ignore[attr-defined]
    res.dist.horizon(10).pff(0.01)  # type: ignore[attr-defined]
    res.dist.logpdf(0.0).upper()  # type: ignore[attr-defined]
    results.model.nonsense()  # type: ignore[attr-defined]
    ns.norminvgauss(1, 0).cfd(0.0)  # type: ignore[attr-defined]
    ns.norm.from_std(mean=0, std=1).entrpy()  # type: ignore[attr-defined]
    ns.ExponentialModel(values).fit().dist.horizon(2)  # type: ignore[attr-defined]
    ns.NIGModel.from_formula("y ~ 1", {"y": values}).fit().sumary()  # type: ignore[attr-defined]
    ns.forecast(values, tails="heavy")  # type: ignore[call-overload]
    ns.MultivariateNIGModel([values]).fit().dist.min_se()  # type: ignore[attr-defined]
