"""The tables and notes of a joint fit's summary."""

from typing import TYPE_CHECKING

import numpy as np

from nigstats._report.tables import Grid, TableSummary, number
from nigstats._types import Floats

if TYPE_CHECKING:
    from nigstats.models.joint.results import MultivariateResults

_MOST_ROWS = 20


def summarize(results: MultivariateResults, title: str, alpha: float) -> TableSummary:
    """Build the tables of the fit, of zeta and of the margins, and the notes below them."""
    std = np.sqrt(results.params[results.model._parameters.variances])
    grids = [_facts(results), _zeta(results, alpha), _margins(results, std)]
    return TableSummary(title, grids, _notes(results, std))


def _facts(results: MultivariateResults) -> Grid:
    ends = results.days[[0, -1]]
    if ends.nlevels == 1:
        ends = ends.astype(str)  # which leaves out a time of midnight
    return Grid(
        [
            ("Columns:", len(results.model._columns), "No. Observations:", results.nobs),
            ("First row:", ends[0], "Parameters:", results.df_modelwc),
            ("Last row:", ends[1], "Log-Likelihood:", f"{results.llf:.3f}"),
            ("At the maximum:", results.mle_retvals["converged"], "AIC:", f"{results.aic:.3f}"),
            ("Boundary:", results.boundary, "BIC:", f"{results.bic:.3f}"),
            ("Covariance Type:", results.cov_type, "", ""),
        ]
    )


def _zeta(results: MultivariateResults, alpha: float) -> Grid:
    position = results.model._parameters.zeta.start
    values = [results.params[position], results.bse[position], *results.conf_int(alpha)[position]]
    headers = ["coef", "std err", f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]
    return Grid([[number(value, "#.4g") for value in values]], headers, ["zeta"])


def _margins(results: MultivariateResults, std: Floats) -> Grid:
    parameters = results.model._parameters
    errors = results.bse
    columns = [
        results.params[parameters.mean],
        errors[parameters.mean],
        std,
        errors[parameters.variances] / (2 * std),  # by the delta method
        results.params[parameters.rho],
        errors[parameters.rho],
    ]
    rows = np.column_stack(columns)[:_MOST_ROWS]
    cells = [[number(value, "#.3g") for value in row] for row in rows]
    headers = ["mean", "std err", "std", "std err", "rho", "std err"]
    return Grid(cells, headers, list(results.model._columns[:_MOST_ROWS]))


def _notes(results: MultivariateResults, std: Floats) -> list[str]:
    width = std.size
    notes = [results.cov_kwds["description"]]
    if width > 1:
        correlation = np.asarray(results.dist.cov) / std / std[:, None]
        pairs = correlation[np.triu_indices(width, 1)]
        span = f" on average, from {pairs.min():.3f} to {pairs.max():.3f}" if width > 2 else ""
        notes.append(f"The correlation is {pairs.mean():.3f}{span}; see dist.cov.")
    if width > _MOST_ROWS:
        notes.append(f"The first {_MOST_ROWS} of {width} columns are shown; params has all.")
    given = results.model._rows_given
    if given > results.nobs:
        notes.append(f"{given - results.nobs} of {given} rows had gaps, and were left out.")
    if results.symmetric:
        notes.append("Every rho is fixed at 0.")
    return notes + results.notes
