"""The summary of a univariate fit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nigstats._report.tables import Grid, TableSummary, number
from nigstats.models._covariance import few_rows, named
from nigstats.models.hypotheses import ChiSquareTest

if TYPE_CHECKING:
    from nigstats.models.results import LawResults

# The formats of an estimate, its error, statistic, p-value and interval. Significant digits keep an
# error from printing as 0.000.
_FORMATS = "#.6g", "#.4g", ".3f", ".3f", "#.4g", "#.4g"
_SIGNIFICANT = 0.05
# With fewer rows than this for each coefficient of the mean, the errors' kurtosis is overstated.
_ROWS_FOR_KURTOSIS = 15


def summarize(
    results: LawResults[Any],
    yname: str | None,
    xname: Sequence[str] | None,
    title: str | None,
    alpha: float,
) -> TableSummary:
    """Build the tables of the fit, the estimates and the moments, and the notes below them."""
    model = results.model
    names = model.exog_names if xname is None else list(xname)
    if len(names) != results.params.size:
        raise ValueError(f"xname must hold one name for each of {model.exog_names}.")
    grids = [
        _facts(results, response=model.endog_names if yname is None else yname),
        *_estimates(results, names, alpha),
        _moments(results),
    ]
    return TableSummary(title or f"{type(model).__name__} Results", grids, _notes(results))


def _facts(results: LawResults[Any], response: object) -> Grid:
    facts = [
        ("Dep. Variable:", response, "No. Observations:", results.nobs),
        ("Model:", type(results.model).__name__, "Df Residuals:", int(results.df_resid)),
        ("Method:", results.mle_settings["optimizer"], "Log-Likelihood:", f"{results.llf:.3f}"),
        ("At the maximum:", results.mle_retvals["converged"], "AIC:", f"{results.aic:.3f}"),
        ("Covariance Type:", results.cov_type, "BIC:", f"{results.bic:.3f}"),
    ]
    censored = results._dataset.censored_counts
    if censored.left or censored.right:
        facts.append(("Left-censored:", censored.left, "Right-censored:", censored.right))
    if censored.interval:
        facts.append(("Interval-censored:", censored.interval, "", ""))
    if results.boundary:
        facts.append(("Boundary:", results.boundary, "", ""))
    return Grid(facts)


def _estimates(results: LawResults[Any], names: Sequence[object], alpha: float) -> list[Grid]:
    """Tabulate the coefficients, and apart from them the law's own parameters."""
    family = results._family
    letter = "t" if results.use_t else "z"
    headers = ["std err", letter, f"P>|{letter}|", f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]
    # Results of the first formats test a positive parameter against 0, which is not shown.
    tvalues = np.where(family.is_positive, np.nan, results.tvalues)
    pvalues = np.where(family.is_positive, np.nan, results.pvalues)
    rows = np.column_stack([results.params, results.bse, tvalues, pvalues, results.conf_int(alpha)])
    cells = [
        [number(value, style) for value, style in zip(row, _FORMATS, strict=True)] for row in rows
    ]
    if not (family.n_coefficients and family.law_names):
        return [Grid(cells, ["coef", *headers], names)]
    split = family.n_coefficients
    return [
        Grid(cells[:split], ["coef", *headers], names[:split]),
        Grid(cells[split:], ["error law", *headers], names[split:]),
    ]


def _moments(results: LawResults[Any]) -> Grid:
    dataset = results._dataset
    if not dataset.has_regressors:
        whose = "fitted law"
    elif not results._family.is_regression:
        whose = "average row's law"
    elif len(dataset.designs) > 1:
        whose = "average row's errors"
    else:
        whose = "errors"
    moments = results.moments
    cells = [[number(value, "#.4g") for value in moments[row]] for row in ("estimate", "std_err")]
    return Grid(cells, list(moments.index), [whose, "std err"])


def _notes(results: LawResults[Any]) -> list[str]:
    notes = []
    if results.mle_retvals["converged"]:
        notes.append(results.cov_kwds["description"])
    if results.fixed_params:
        notes.append(f"Fixed, not estimated: {', '.join(map(str, results.fixed_params))}.")
    relations = len(results._estimator.restrictions) - len(results.fixed_params)
    if relations:
        notes.append(f"Linear restrictions that relate coefficients: {relations}.")
    if results._dataset.is_censored:
        notes.append("The estimates describe the values as they would be without censoring.")
        if results._profiled.any() and results._family.profiles_censored_law:
            notes.append(
                "The intervals of the law's parameters come from the profile likelihood, since "
                "censoring makes their standard errors a poor guide. Test them by compare_lr_test."
            )
    notes += results._notes
    notes += results._family.notes
    if results._dataset.has_regressors:
        notes += _regression_notes(results)
    return notes


def _regression_notes(results: LawResults[Any]) -> list[str]:
    family = results._family
    nobs = results.nobs
    notes = []
    if results.cov_type in named.KINDS and few_rows.is_short(nobs, family):
        notes.append("In so short a sample, robust errors are too small; the default's are safer.")
    coefficients = results._estimator.restrictions.free_in(family.mean_slice).sum()
    has_kurtosis = bool(family.limits)  # the NIG's is estimated, and the others' is not
    if has_kurtosis and nobs < _ROWS_FOR_KURTOSIS * coefficients:
        notes.append(
            f"The mean has a coefficient for every {nobs / coefficients:.1f} rows. Each can "
            "put one residual on the law's peak, so the errors' kurtosis is overstated, often many "
            "times, and their tails cannot be trusted. For those, fit fewer coefficients."
        )
    scale = results._dataset.designs.get("exog_scale")
    if scale is not None and not scale.constant.any():
        notes.append("exog_scale has no constant column; without one the fit depends on the units.")
    if results._spread_test is not None:
        notes.append(_spread_note(results, results._spread_test))
    return notes


def _spread_note(results: LawResults[Any], spread: ChiSquareTest) -> str:
    test = f"chi2({spread.df}) = {spread.statistic:.1f}, p = {spread.pvalue:.3f}"
    has_scale = results._dataset.varies("exog_scale")
    subject = "Beyond what the scale's terms describe, the spread" if has_scale else "The spread"
    if spread.pvalue >= _SIGNIFICANT:
        return f"{subject} shows no dependence on the mean's regressors: {test}."
    if results._dataset.is_censored:
        return (
            f"{subject} depends on the regressors: {test}. Under censoring that biases the slopes. "
            "Model it with exog_scale, or with scale='~ x' in from_formula."
        )
    if not results._family.limits:  # the normal law
        return f"{subject} depends on the regressors: {test}. To model it, use exog_scale."
    return (
        f"{subject} depends on the regressors, or on their distance from usual: {test}. With "
        "skewed errors that biases the slopes. Model it with exog_scale, or with scale='~ x' in "
        "from_formula."
    )
