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
_COLUMN_GAP = "  "
_TEXT_STYLE = {
    "table_dec_above": "=",
    "table_dec_below": "=",
    "header_dec_below": "-",
    "colsep": _COLUMN_GAP,
}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # after a line break these would be its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
# A spreadsheet runs a cell that starts like this as a formula, unless it is a number or a dash.
_FORMULA = re.compile(r"\s*(?!-(\d[\d.]*(e[-+]\d+)?|inf)?$)[-+=@]")


class Grid(NamedTuple):
    """One table's cells, with the `headers` of its columns and the `stubs` that name its rows.

    Without headers, it holds pairs of a fact's name and its value.
    """

    cells: Sequence[Sequence[object]]
    headers: Sequence[object] | None = None
    stubs: Sequence[object] | None = None

    def table(self, title: str, escape: Callable[[str], str]) -> SimpleTable:
        """Return it as statsmodels' table."""

        def texts(row: Iterable[object]) -> list[str]:
            return [escape(str(cell)) for cell in row]

        style = dict(_TEXT_STYLE)
        if self.headers is None:
            style["data_aligns"] = "lrlr"  # names to the left, and values to the right
        return SimpleTable(
            [texts(row) for row in self.cells],
            headers=None if self.headers is None else texts(self.headers),
            stubs=None if self.stubs is None else texts(self.stubs),
            title=escape(title),
            txt_fmt=style,
            ltx_fmt={"replacements": {}},  # the texts are escaped already
        )

    def rows(self) -> list[list[object]]:
        """Return all its cells, with the headers and the stubs."""
        if self.headers is None or self.stubs is None:
            return [list(row) for row in self.cells]
        body = [[stub, *row] for stub, row in zip(self.stubs, self.cells, strict=True)]
        return [["", *self.headers], *body]


class TableSummary(Summary):
    """statsmodels' summary, of some tables and numbered notes."""

    def __init__(self, title: str, grids: Sequence[Grid], notes: Sequence[str]) -> None:
        super().__init__()
        self._title = title
        self._grids = grids
        self.tables = self._tables(escape=str)
        _justify(self.tables)
        wrapped = [
            textwrap.fill(f"[{position}] {note}", _WIDTH, subsequent_indent="    ")
            for position, note in enumerate(notes, start=1)
        ]
        self.extra_txt = "\n".join(["Notes:", *wrapped])

    def as_text(self) -> str:
        """Return the tables as plain text."""
        tables = [table.as_text() for table in self.tables]
        return "\n".join([*tables, "", self.extra_txt])

    def as_html(self) -> str:
        """Return the tables as HTML."""
        tables = [table.as_html() for table in self._tables(html.escape)]
        notes = html.escape(self.extra_txt).replace("\n", "<br/>")
        return "\n".join([*tables, f"<br/>{notes}"])

    def as_latex(self) -> str:
        """Return the tables as LaTeX, which needs the booktabs package."""
        tables = [table.as_latex_tabular() for table in self._tables(_escape_latex)]
        notes = _escape_latex(self.extra_txt).replace("\n{[}", "\n\n{[}")  # a paragraph for each
        return "\n\n".join([*tables, notes])

    def as_csv(self) -> str:
        """Return the tables as comma-separated values; an apostrophe keeps "=1+1" as text."""
        rows: list[list[object]] = [[self._title]]
        for grid in self._grids:
            rows += grid.rows()
        rows.append([])
        # Each note starts on a line without indent, and is unwrapped into one cell.
        for note in re.split(r"\n(?! )", self.extra_txt):
            rows.append([" ".join(note.split())])

        stream = io.StringIO()
        writer = csv.writer(stream, lineterminator="\n")
        for row in rows:
            writer.writerow(_escape_formula(str(cell)) for cell in row)
        return stream.getvalue()

    def _tables(self, escape: Callable[[str], str]) -> list[SimpleTable]:
        first, *others = self._grids
        return [first.table(self._title, escape), *(grid.table("", escape) for grid in others)]


def number(value: float, style: str) -> str:
    """Format a number, with a dash for NaN."""
    return "-" if np.isnan(value) else format(value, style)


def _escape_latex(text: str) -> str:
    return text.translate(_LATEX)


def _escape_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _justify(tables: Sequence[SimpleTable]) -> None:
    """Widen the columns until all tables are equally wide as text, and rule between them once."""
    column_widths = [table.get_colwidths("txt") for table in tables]
    spans = [sum(widths) + len(_COLUMN_GAP) * (len(widths) - 1) for widths in column_widths]
    full_span = max(_WIDTH, *spans)
    for table, widths, span in zip(tables, column_widths, spans, strict=True):
        extra, remainder = divmod(full_span - span, len(widths))
        widened = [width + extra for width in widths]
        for column in range(remainder):
            widened[column] += 1
        table.output_formats["txt"]["colwidths"] = widened
        table._colwidths = {}  # drop the widths just measured
    for table in tables[:-1]:
        table.output_formats["txt"]["table_dec_below"] = None
