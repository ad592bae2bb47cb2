"""Save results of every kind with the installed release, for the tests of later ones.

Run it once for each new format.
Each file holds the results and what that release said of them.
"""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from arch.data import nasdaq, sp500

import nigstats as ns

SAVED = Path(__file__).parent / "stored" / "saved"
NUMBERS = ("params", "bse", "pvalues", "llf", "aic", "bic", "nobs", "df_resid", "df_model")


def build_all():
    prices = pd.DataFrame({"y": nasdaq.load()["Adj Close"], "x": sp500.load()["Adj Close"]})
    everything = ns.returns(prices).reset_index(drop=True)
    days, calm = everything.iloc[-200:], everything.x.to_numpy()[1297:1547]
    y, design = days.y.to_numpy(), sm.add_constant(days[["x"]])
    clusters = {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(200) // 10}, "use_t": True}
    found = {
        "series": ns.NIGModel(days.y).fit(),
        "frame": ns.NIGModel(days.y, design).fit(**clusters),
        "formula": ns.NIGModel.from_formula("y ~ np.tanh(x)", days).fit(),
        "constant": ns.NIGModel.from_formula("y ~ 1", days).fit(),
        "fixed slope": ns.NIGModel(days.y, design).fit_constrained({"x": 1}),
        "edge": ns.NIGModel(calm).fit(),
        "em": ns.NIGModel(y).fit(method="em"),
        "moments": ns.NIGModel(y).fit(method="moments"),
        "random-search": ns.NIGModel(y).fit(method="random-search", maxiter=20, rng=0),
        "bfgs": ns.NIGModel(y).fit([60, 0, 0, 0.01], "bfgs", 3, gtol=1e-3),
        "normal": ns.NormalModel(days.y, design, freq_weights=np.arange(200) % 3).fit(),
        "exponential": ns.ExponentialModel(abs(days.y)).fit(),
        "removed": ns.NIGModel(days.y, design).fit(),
        "removed formula": ns.NIGModel.from_formula("y ~ x", days).fit(),
        "short": ns.NIGModel(days.y[-40:], design[-40:]).fit(),
        "restricted": ns.NIGModel(days.y, design).fit_constrained("x + const = 1"),
        "scale and skew": ns.NIGModel.from_formula(
            "y ~ x", everything[-600:], scale="~ abs(x)", skew="~ x"
        ).fit(),
        "removed scale": ns.NIGModel(days.y, exog_scale=design).fit(),
        "two ways": ns.NIGModel(days.y, design).fit(
            cov_type="cluster",
            cov_kwds={"groups": np.c_[np.arange(200) // 10, np.arange(200) % 25]},
        ),
        "censored": ns.NIGModel(days.y.clip(-0.02), design, censored=-1 * (days.y < -0.02)).fit(),
        "removed Tobit": ns.NormalModel(
            days.y.clip(upper=0.01), design, censored=days.y > 0.01
        ).fit(),
        "normal scale": ns.NormalModel(days.y, exog_scale=design).fit(),
        "waits": ns.ExponentialModel(
            abs(days.y), design, convention="rate", censored=days.x > 0.01
        ).fit(),
        "joint": ns.MultivariateNIGModel(days).fit(),
        "removed joint": ns.MultivariateNIGModel(days).fit(cov_type="jackknife"),
    }
    found["series"].bootstrap(3, rng=0)
    return found


def _joint_points(results):
    return np.zeros(2) if results.model.endog is None else results.model.endog


def said_of(results):
    said = {name: np.array(getattr(results, name), float) for name in NUMBERS}
    said["cov"] = np.array(results.cov_params())
    if isinstance(results.model, ns.MultivariateNIGModel):
        return said | {"density": results.dist.logpdf(_joint_points(results))}
    has_scale = any(name.startswith("scale_") for name in results.model.exog_names)
    if has_scale and results.model.endog is None:
        return said | {"quantile": results.dist.ppf(0.01)}
    if has_scale:
        return said | {"quantile": results.get_distribution().ppf(0.01)}
    said |= {"quantile": results.dist.ppf(0.01), "moments": results.moments.to_numpy()}
    if results.model.censored is not None:
        return said | {"resid": np.array(results.resid_quantile)}
    if results.model.endog is not None:
        said |= {"resid": np.array(results.resid), "fit": results.goodness_of_fit(1, 0).to_numpy()}
    return said


if __name__ == "__main__":
    from nigstats.models._storage.migrations import FORMAT

    warnings.simplefilter("ignore")
    kinds = build_all()
    for name, results in kinds.items():
        if name.startswith("removed"):
            results.remove_data()
    pairs = {name: (pickle.dumps(results), said_of(results)) for name, results in kinds.items()}
    with (SAVED / f"kinds-{FORMAT}.pickle").open("xb") as file:
        pickle.dump(pairs, file)
