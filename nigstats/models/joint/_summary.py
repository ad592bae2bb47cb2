"""The tables and notes of a joint fit's summary."""

from typing import TYPE_CHECKING

import numpy as np

from nigstats._report.tables import Grid, TableSummary, number
from nigstats._types import Floats

if TYPE_CHECKING:
    from nigstats.models.joint.results import MultivariateResults

_MOST_ROWS = 20


def _notes(results: "MultivariateResults", std: Floats) -> list[str]:
    model = results.model
    notes = [results.cov_kwds["description"]]
    if model.dim > 1:
        pairs = (np.asarray(results.dist.cov) / std / std[:, None])[np.triu_indices(model.dim, 1)]
        span = f" on average, from {pairs.min():.3f} to {pairs.max():.3f}" if model.dim > 2 else ""
        notes.append(f"The correlation is {pairs.mean():.3f}{span}; see dist.cov.")
    if model.dim > _MOST_ROWS:
        notes.append(f"The first {_MOST_ROWS} of {model.dim} columns are shown; params has all.")
    if left_out := model.rows_given - results.nobs:
        notes.append(f"{left_out} of {model.rows_given} rows had gaps, and were left out.")
    if results.symmetric:
        notes.append("Every rho is fixed at 0.")
    return notes + results.notes


def summarize(results: "MultivariateResults", title: str, alpha: float) -> TableSummary:
    """See `MultivariateResults.summary`."""
    model, places, errors = results.model, results.model.parameters, results.bse
    first, last = (
        results.days[[0, -1]].astype(str) if results.days.nlevels == 1 else results.days[[0, -1]]
    )
    facts = [
        ("Columns:", model.dim, "No. Observations:", results.nobs),
        ("First row:", first, "Parameters:", results.df_modelwc),
        ("Last row:", last, "Log-Likelihood:", f"{results.llf:.3f}"),
        ("At the maximum:", results.mle_retvals["converged"], "AIC:", f"{results.aic:.3f}"),
        ("Boundary:", results.boundary, "BIC:", f"{results.bic:.3f}"),
        ("Covariance Type:", results.cov_type, "", ""),
    ]
    zeta = np.hstack(
        [results.params[places.zeta], errors[places.zeta], *results.conf_int(alpha)[places.zeta]]
    )
    std = np.sqrt(results.params[places.variances])
    margins = np.column_stack(
        [
            results.params[places.mean],
            errors[places.mean],
            std,
            errors[places.variances] / (2 * std),
            results.params[places.rho],
            errors[places.rho],
        ]
    )
    grids = [
        Grid(facts),
        Grid(
            [[number(v, "#.4g") for v in zeta]],
            ["coef", "std err", f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"],
            ["zeta"],
        ),
        Grid(
            [[number(v, "#.3g") for v in row] for row in margins[:_MOST_ROWS]],
            ["mean", "std err", "std", "std err", "rho", "std err"],
            list(model.columns[:_MOST_ROWS]),
        ),
    ]
    return TableSummary(title, grids, _notes(results, std))
