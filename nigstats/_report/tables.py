"""Summary tables in which users' names stay text, in every format."""

import csv
import html
import io
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from statsmodels.iolib.summary import Summary
from statsmodels.iolib.table import SimpleTable

_WIDTH = 78
_RULES = {"table_dec_above": "=", "table_dec_below": "=", "header_dec_below": "-", "colsep": "  "}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # after a line break these would be its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
# A spreadsheet runs a cell that starts like this as a formula, unless it is a number or a dash.
_FORMULA = re.compile(r"\s*(?!-(\d[\d.]*(e[-+]\d+)?|inf)?$)[-+=@]")


class Grid(NamedTuple):
    """One table, as text. Without `headers` it holds pairs of a fact's name and its value."""

    cells: Sequence[Sequence[object]]
    headers: Sequence[object] | None = None
    stubs: Sequence[object] | None = None

    def table(self, title: str, escape: Callable[[str], str]) -> SimpleTable:
        """Return it as statsmodels' table."""

        def texts(row: Iterable[object]) -> list[str]:
            return [escape(str(cell)) for cell in row]

        headers, stubs = (None if row is None else texts(row) for row in (self.headers, self.stubs))
        style = _RULES | ({} if headers else {"data_aligns": "lrlr"})
        cells = list(map(texts, self.cells))
        return SimpleTable(
            cells, headers, stubs, escape(title), txt_fmt=style, ltx_fmt={"replacements": {}}
        )

    def rows(self) -> list[list[object]]:
        """Return all its cells, with the headers and the stubs."""
        if self.headers is None or self.stubs is None:
            return [list(row) for row in self.cells]
        return [
            ["", *self.headers],
            *([stub, *row] for stub, row in zip(self.stubs, self.cells, strict=True)),
        ]


class TableSummary(Summary):
    """statsmodels' summary, of some tables and numbered notes."""

    def __init__(self, title: str, grids: Sequence[Grid], notes: Sequence[str]) -> None:
        super().__init__()
        self._title, self._grids = title, grids
        self._notes = [f"[{i}] {note}" for i, note in enumerate(notes, 1)]
        self.tables = _justified(self._tables(str))
        wrapped = (textwrap.fill(note, _WIDTH, subsequent_indent=" " * 4) for note in self._notes)
        self.extra_txt = "\n".join(["Notes:", *wrapped])

    def _tables(self, escape: Callable[[str], str]) -> list[SimpleTable]:
        return [grid.table("" if i else self._title, escape) for i, grid in enumerate(self._grids)]

    def as_text(self) -> str:
        """Return the tables as plain text."""
        return "\n".join([*(table.as_text() for table in self.tables), "", self.extra_txt])

    def as_html(self) -> str:
        """Return the tables as HTML."""
        notes = html.escape(self.extra_txt).replace("\n", "<br/>")
        return "\n".join(
            [*(table.as_html() for table in self._tables(html.escape)), f"<br/>{notes}"]
        )

    def as_latex(self) -> str:
        """Return the tables as LaTeX, which needs the booktabs package."""
        tables = (
            table.as_latex_tabular() for table in self._tables(lambda text: text.translate(_LATEX))
        )
        return "\n\n".join([*tables, self.extra_txt.translate(_LATEX).replace("\n{[}", "\n\n{[}")])

    def as_csv(self) -> str:
        """Return the tables as comma-separated values; an apostrophe keeps "=1+1" as text."""
        notes = re.split(r"\n(?! )", self.extra_txt)
        rows: list[Sequence[object]] = [
            [self._title],
            *(row for grid in self._grids for row in grid.rows()),
            [],
        ]
        rows += [[" ".join(note.split())] for note in notes]
        stream = io.StringIO()
        texts = (
            ["'" * bool(_FORMULA.match(str(cell))) + str(cell) for cell in row] for row in rows
        )
        csv.writer(stream, lineterminator="\n").writerows(texts)
        return stream.getvalue()


def number(value: float, style: str) -> str:
    """Format a number, with a dash for NaN."""
    return "-" if np.isnan(value) else format(value, style)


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
