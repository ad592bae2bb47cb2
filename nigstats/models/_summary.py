"""The summary of a univariate fit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nigstats._report.tables import Grid, TableSummary, number
from nigstats.models._covariance import few_rows, named
from nigstats.models.hypotheses import ChiSquareTest

if TYPE_CHECKING:
    from nigstats.models.results import LawResults

# Significant digits, so that no error prints as 0.000.
_STYLES = "#.6g", "#.4g", ".3f", ".3f", "#.4g", "#.4g"
_SIGNIFICANT = 0.05
# With fewer rows than this for each coefficient of the mean, the errors' kurtosis is overstated.
_ROWS_FOR_KURTOSIS = 15


def _estimates(results: "LawResults[Any]", names: Sequence[object], alpha: float) -> list[Grid]:
    """Tabulate the coefficients, and apart from them the law's own parameters."""
    family, letter = results.model.family, "t" if results.use_t else "z"
    headers = ["std err", letter, f"P>|{letter}|", f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]
    columns = results.params, results.bse, results.tvalues, results.pvalues
    rows = np.column_stack([*columns, results.conf_int(alpha)])
    rows[family.is_positive, 2:4] = np.nan
    cells = [list(map(number, row, _STYLES)) for row in rows]
    if not family.is_regression:
        return [Grid(cells, ["coef", *headers], names)]
    first = family.n_coefficients
    return [
        Grid(cells[:first], ["coef", *headers], names[:first]),
        Grid(cells[first:], ["error law", *headers], names[first:]),
    ]


def _spread_note(results: "LawResults[Any]", spread: ChiSquareTest) -> str:
    model = results.model
    test = f"chi2({spread.df}) = {spread.statistic:.1f}, p = {spread.pvalue:.3f}"
    has_scale = "exog_scale" in model.designs and model.designs["exog_scale"].varies
    subject = "Beyond what the scale's terms describe, the spread" if has_scale else "The spread"
    if spread.pvalue >= _SIGNIFICANT:
        return f"{subject} shows no dependence on the mean's regressors: {test}."
    if model.family.least_squares:
        return (
            f"{subject} depends on the regressors: {test}. To model it, use NIGModel's exog_scale."
        )
    return (
        f"{subject} depends on the regressors, or on their distance from usual: {test}. With "
        "skewed errors that biases the slopes. Model it with exog_scale, or with scale='~ x' in "
        "from_formula."
    )


def _regression_notes(results: "LawResults[Any]", spread: ChiSquareTest | None) -> list[str]:
    model, notes = results.model, []
    if results.cov_type in named.KINDS and few_rows.is_short(model.nobs, model.family):
        notes.append("In so short a sample, robust errors are too small; the default's are safer.")
    coefficients = np.count_nonzero(results.estimator.free_coefficients < model.k_exog)
    if not model.family.least_squares and model.nobs < _ROWS_FOR_KURTOSIS * coefficients:
        notes.append(
            f"The mean has a coefficient for every {model.nobs / coefficients:.1f} rows. Each can "
            "put one residual on the law's peak, so the errors' kurtosis is overstated, often many "
            "times, and their tails cannot be trusted. For those, fit fewer coefficients."
        )
    if (scale := model.designs.get("exog_scale")) and not scale.constant.any():
        notes.append("exog_scale has no constant column; without one the fit depends on the units.")
    if spread is not None:
        notes.append(_spread_note(results, spread))
    return notes


def summarize(
    results: "LawResults[Any]",
    notes: list[str],
    spread: ChiSquareTest | None,
    yname: str | None,
    xname: Sequence[str] | None,
    title: str | None,
    alpha: float,
) -> TableSummary:
    """Build the summary, given the notes on how the fit ended and any test of the spread."""
    model, converged = results.model, results.mle_retvals["converged"]
    names = model.exog_names if xname is None else list(xname)
    if len(names) != results.params.size:
        raise ValueError(f"xname must hold one name for each of {model.exog_names}.")
    response = model.endog_names if yname is None else yname
    facts = [
        ("Dep. Variable:", response, "No. Observations:", results.nobs),
        ("Model:", type(model).__name__, "Df Residuals:", int(results.df_resid)),
        ("Method:", results.mle_settings["optimizer"], "Log-Likelihood:", f"{results.llf:.3f}"),
        ("At the maximum:", converged, "AIC:", f"{results.aic:.3f}"),
        ("Covariance Type:", results.cov_type, "BIC:", f"{results.bic:.3f}"),
    ]
    if results.boundary:
        facts.append(("Boundary:", results.boundary, "", ""))
    moments = results.moments
    whose = "average row's errors" if len(model.designs) > 1 else "errors"
    stubs = [whose if model.has_regressors else "fitted law", "std err"]
    cells = [[number(value, "#.4g") for value in row] for row in moments.to_numpy().T]
    grids = [
        Grid(facts),
        *_estimates(results, names, alpha),
        Grid(cells, list(moments.index), stubs),
    ]

    first = [results.cov_kwds["description"]] if converged else []
    if results.fixed_params:
        first.append(f"Fixed, not estimated: {', '.join(map(str, results.fixed_params))}.")
    if related := len(results.estimator.restrictions) - len(results.fixed_params):
        first.append(f"Linear restrictions that relate coefficients: {related}.")
    last = _regression_notes(results, spread) if model.has_regressors else []
    heading = title or f"{type(model).__name__} Results"
    return TableSummary(heading, grids, first + notes + model.family.notes + last)
