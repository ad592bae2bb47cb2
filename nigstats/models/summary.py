"""The summary of a fit."""

import html
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from statsmodels.iolib.summary import Summary
from statsmodels.iolib.table import SimpleTable

_WIDTH = 78
_RULES = {"table_dec_above": "=", "table_dec_below": "=", "header_dec_below": "-", "colsep": "  "}


class FitSummary(Summary):
    """statsmodels' summary, in which users' names stay text in every format."""

    def __init__(
        self, build: Callable[[Callable[[str], str]], list[SimpleTable]], notes: list[str]
    ):
        super().__init__()
        self.tables = build(str)
        self._html, self._csv = build(html.escape), build(_quoted)
        numbered = (f"[{i}] {note}" for i, note in enumerate(notes, 1))
        wrapped = (textwrap.fill(note, _WIDTH, subsequent_indent=" " * 4) for note in numbered)
        self.extra_txt = "\n".join(["Notes:", *wrapped])

    def as_text(self) -> str:
        """Return the tables as plain text."""
        return "\n".join([*(table.as_text() for table in self.tables), "", self.extra_txt])

    def as_html(self) -> str:
        """Return the tables as HTML."""
        notes = html.escape(self.extra_txt).replace("\n", "<br/>")
        return "\n".join([*(table.as_html() for table in self._html), f"<br/>{notes}"])

    def as_csv(self) -> str:
        """Return the tables as comma-separated values."""
        notes = map(_quoted, self.extra_txt.splitlines())
        lines = (line for table in self._csv for line in table.as_csv().splitlines())
        # A quote opens a field only if no padding comes before it.
        return "\n".join([*(re.sub(r'(^|,) +"', r'\1"', line) for line in lines), "", *notes])


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


def _number(value: float, style: str) -> str:
    return "-" if np.isnan(value) else format(value, style)


def summarize(
    results: Any, yname: str | None, xname: Sequence[str] | None, title: str | None, alpha: float
) -> FitSummary:
    """Build the summary, with significant digits so that no error prints as 0.000."""
    model = results.model
    names = model.exog_names if xname is None else list(xname)
    if len(names) != results.params.size:
        raise ValueError(f"xname must hold one name for each of {model.exog_names}.")
    facts = [
        ("Dep. Variable:", yname or model.endog_names, "No. Observations:", results.nobs),
        ("Model:", type(model).__name__, "Df Residuals:", int(results.df_resid)),
        ("Method:", results.mle_settings["optimizer"], "Log-Likelihood:", f"{results.llf:.3f}"),
        ("At the maximum:", results.mle_retvals["converged"], "AIC:", f"{results.aic:.3f}"),
        ("Covariance Type:", results.cov_type, "BIC:", f"{results.bic:.3f}"),
    ]
    if results.boundary:
        facts.append(("Boundary:", results.boundary, "", ""))

    letter = "t" if results.use_t else "z"
    headers = ["coef", "std err", letter, f"P>|{letter}|", f"[{alpha / 2:g}", f"{1 - alpha / 2:g}]"]
    columns = results.params, results.bse, results.tvalues, results.pvalues
    styles = "#.6g", "#.4g", ".3f", ".3f", "#.4g", "#.4g"
    rows = np.column_stack([*columns, results.conf_int(alpha)])
    estimates = [list(map(_number, row, styles)) for row in rows]
    moments = [[_number(v, "#.4g") for v in row] for row in results.moments.to_numpy().T]

    def build(escape: Callable[[str], str]) -> list[SimpleTable]:
        heading = escape(title or f"{type(model).__name__} Results")
        cells = [[escape(str(cell)) for cell in row] for row in facts]
        stubs = [escape(str(name)) for name in names]
        law = "errors" if model.k_exog else "fitted law"
        tables = [
            SimpleTable(cells, title=heading, txt_fmt=_RULES | {"data_aligns": "lrlr"}),
            SimpleTable(estimates, list(map(escape, headers)), stubs, txt_fmt=_RULES),
            SimpleTable(moments, list(results.moments.index), [law, "std err"], txt_fmt=_RULES),
        ]
        return _justified(tables)

    notes = [results.cov_kwds["description"]] if results.mle_retvals["converged"] else []
    if results.fixed_params:
        notes.append(f"Fixed, not estimated: {', '.join(map(str, results.fixed_params))}.")
    return FitSummary(build, notes + results._notes + model._summary_notes)


def _justified(tables: list[SimpleTable]) -> list[SimpleTable]:
    """Widen the columns until all tables are equally wide as text, and rule between them once."""
    natural = [table.get_colwidths("txt") for table in tables]
    spans = [sum(widths) + 2 * (len(widths) - 1) for widths in natural]
    for table, widths, span in zip(tables, natural, spans, strict=True):
        share, left = divmod(max(_WIDTH, *spans) - span, len(widths))
        style = table.output_formats["txt"]
        style["colwidths"] = [width + share + (i < left) for i, width in enumerate(widths)]
        if table is not tables[-1]:
            style["table_dec_below"] = None
        table._colwidths = {}  # drop the widths just measured
    return tables
