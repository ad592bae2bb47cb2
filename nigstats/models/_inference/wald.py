"""Wald tests of linear restrictions, and of each term of a model."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats.contrast import ContrastResults, WaldTestResults
from statsmodels.tools.sm_exceptions import ValueWarning

from nigstats._types import Floats
from nigstats.models._covariance.uncertainty import Uncertainty, independent_directions
from nigstats.models._design.dataset import Dataset
from nigstats.models._family.base import Family
from nigstats.models._family.reference import Reference

# A term's name, and the rows of R in its hypothesis R @ params = 0.
Term = tuple[Hashable, Any]
# A variance below this share of the largest is the rounding of a zero.
_NO_VARIANCE = 1e-13


@np.errstate(all="ignore")
def t_tests(
    effects: Floats, values: Floats, errors: Floats, reference: Reference
) -> ContrastResults:
    """Test whether each effect has its value."""
    statistics = (effects - values) / errors
    if np.isinf(reference.df):
        return ContrastResults(effect=effects, statistic=statistics, sd=errors, distribution="norm")
    test = ContrastResults(effect=effects, t=statistics, sd=errors, df_denom=reference.df)
    test.dist_args = reference.df, 0.0, reference.factor  # its intervals read these
    test.pvalue = np.squeeze(reference.pvalues(statistics))
    return test


def statistic(uncertainty: Uncertainty, jacobian: Floats, gaps: Floats) -> tuple[float, int]:
    """Return Wald's chi-square statistic for some quantities' gaps from their values, and its df.

    It is NaN if a quantity has no standard error.
    """
    if not (uncertainty.errors(jacobian) > 0).all():
        return np.nan, len(gaps)
    if uncertainty.kind == "jackknife" and len(gaps) > uncertainty.df:
        raise ValueError(
            f"The errors of {uncertainty.df + 1} blocks can test at most {uncertainty.df} "
            "restrictions. Fit with a larger n_blocks, or use compare_lr_test."
        )
    axes, to_axes = independent_directions(jacobian)
    variances, rotation = np.linalg.eigh(uncertainty.between(axes, axes))
    smallest = _NO_VARIANCE * variances[-1]
    if variances[0] < -smallest:
        return np.nan, len(gaps)
    kept = variances > smallest
    if kept.sum() < len(gaps):
        message = f"Only {kept.sum()} of the {len(gaps)} restrictions can be told apart and tested."
        warnings.warn(message, ValueWarning, stacklevel=4)
    distances = rotation.T[kept] @ to_axes @ gaps
    return float(np.sum(distances**2 / variances[kept])), int(kept.sum())


def joint_test(
    chi_square: Any, df: int, uncertainty: Uncertainty, jacobian: Floats, use_f: bool
) -> ContrastResults:
    """Refer Wald's statistic for the quantities with this Jacobian to chi-square, or to F."""
    if not use_f:
        return ContrastResults(statistic=chi_square, df_denom=df, distribution="chi2")
    # Hotelling's T²: inverting a covariance from few runs costs a degree of freedom for each
    # direction beyond the first.
    freedom = uncertainty.df_of(jacobian)
    from_runs = min(uncertainty.directions_from_runs(jacobian), freedom)
    df_denom = freedom - max(from_runs - 1, 0)
    ratio = chi_square / df / uncertainty.t_factor**2 * df_denom / freedom
    return ContrastResults(F=ratio, df_denom=df_denom, df_num=df)


def model_terms(dataset: Dataset, family: Family, each_parameter: list[Term]) -> list[Term]:
    """Return the terms of each design's formula, or else its columns.

    The law's parameters count as terms unless the model is from a formula, as in statsmodels.
    """
    identity = np.eye(family.n_params)
    terms = []
    slices = [group for group in family.design_slices if group.stop > group.start]
    for design, coefficients in zip(dataset.designs.values(), slices, strict=True):
        if design.keyword not in dataset.formulas:
            terms += each_parameter[coefficients]
            continue
        for name, rows in dataset.formulas[design.keyword].terms(len(design.labels)):
            terms.append((design.prefix + name, rows @ identity[coefficients]))
    if "exog" not in dataset.formulas:
        terms += each_parameter[family.law_slice]
    return terms


def chosen_terms(terms: list[Term], skip_single: bool, combine: Sequence[str]) -> list[Term]:
    """Apply `wald_test_terms`' options."""
    chosen = [(name, rows) for name, rows in terms if len(rows) > 1 or not skip_single]
    for part in combine:
        matching = [rows for name, rows in terms if part in str(name)]
        if not matching:
            raise ValueError(f"No term's name holds {part!r}; they are {[n for n, _ in terms]}.")
        chosen.append((part, np.vstack(matching)))
    return chosen


def table_of_terms(
    terms: list[Term], test: Callable[[Any], ContrastResults], use_f: bool
) -> WaldTestResults:
    """Tabulate a joint test of each term."""
    results = [test(rows) for _, rows in terms]
    columns = {
        "statistic": [result.statistic for result in results],
        "pvalue": [float(result.pvalue) for result in results],
    }
    if use_f:
        columns["df_constraint"] = [result.df_num for result in results]
        columns["df_denom"] = [result.df_denom for result in results]
    else:  # statsmodels keeps a chi-square's degrees of freedom under this name
        columns["df_constraint"] = [result.df_denom for result in results]
    frame = pd.DataFrame(columns, index=[name for name, _ in terms])
    return WaldTestResults(None, "F" if use_f else "chi2", None, table=frame)
