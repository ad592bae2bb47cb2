"""The morning's page: a book's total risk, its largest contributions, and what was estimated."""

import pandas as pd

from nigstats._data.dates import period_name
from nigstats._report.tables import Grid, TableSummary
from nigstats.risk.book.amounts import listed
from nigstats.risk.book.plots import split_largest
from nigstats.risk.plots import percent
from nigstats.risk.units import MONEY, span_of

_MOST_ROWS = 10
_COVERAGE_HEADERS = {
    "last_date": "last seen",
    "last_price": "last price",
    "behind": "{period}s behind",
    "observed": "observed",
    "filled": "filled",
}


def page(
    holdings: pd.Series,
    *,
    risk: pd.DataFrame,
    contributions: pd.Series,
    level: float,
    returns: pd.DataFrame,
    coverage: pd.DataFrame,
    later_date: str | None,
    settings: str,
) -> TableSummary:
    """Lay out the risk by (level, horizon), and the contributions to one day's shortfall.

    `later_date` is that of the table's last move, if the book ends before it.
    """
    period = period_name(returns.index)
    grids = [
        _facts(holdings, returns.index, period),
        _risk(risk, period),
        _contributions(holdings, contributions, level),
    ]
    notes = ["Risk is a positive loss, in the holdings' money.", settings]
    if later_date is not None:
        notes.append(
            f"The data go on to {later_date}, but too little of the book has moved since its last "
            f"{period}. Unless its markets were shut, these figures are out of date."
        )
    is_held = holdings != 0
    estimated = coverage[(coverage["filled"] > 0) & is_held]
    if estimated.empty:
        notes.append("Every return was observed; none was filled.")
    else:
        grids.append(_filled(estimated, period))
        notes.append(
            "Filled returns are estimated from the other holdings. For a holding whose price is "
            f"behind, the risk is that of one ordinary {period}, not of the jump when it catches "
            "up."
        )
    if len(estimated) > _MOST_ROWS:
        notes.append(f"{len(estimated)} holdings have filled returns; coverage has them all.")
    cash = holdings.index[~returns.any() & is_held]
    if len(cash):
        notes.append(f"Taken as cash, for never moving: {listed(cash)}.")
    return TableSummary("Risk of the book", grids, notes)


def _facts(holdings: pd.Series, dates: pd.Index, period: str) -> Grid:
    first, last = dates[[0, -1]].astype(str)
    gross = holdings.abs().sum()
    style = MONEY.style(gross)
    return Grid(
        [
            ["As of:", last, "Holdings:", holdings.size],
            ["History from:", first, "Net:", format(holdings.sum(), style)],
            [f"{period.capitalize()}s:", len(dates), "Gross:", format(gross, style)],
        ]
    )


def _risk(risk: pd.DataFrame, period: str) -> Grid:
    style = MONEY.style(risk["es"].iloc[0])
    cells = [[format(loss, style) for loss in row] for row in risk.to_numpy()]
    stubs = [f"{percent(level)}, {span_of(period, horizon)}" for level, horizon in risk.index]
    return Grid(cells, ["value at risk", "expected shortfall"], stubs)


def _contributions(holdings: pd.Series, parts: pd.Series, level: float) -> Grid:
    shown, rest = split_largest(parts, _MOST_ROWS)
    total = parts.sum()
    holding_style = MONEY.style(holdings.abs().max())
    part_style = MONEY.style(parts.abs().max())

    def row(money: float, part: float) -> list[str]:
        share = f"{part / total:z.1%}" if total > 0 else "-"
        return [format(money, holding_style), format(part, part_style), share]

    stubs = list(shown.index)
    shown_money = holdings.loc[shown.index]
    cells = [row(money, part) for money, part in zip(shown_money, shown, strict=True)]
    if not rest.empty:
        stubs.append("1 other" if len(rest) == 1 else f"{len(rest)} others")
        cells.append(row(holdings.loc[rest.index].sum(), rest.sum()))
    return Grid(cells, ["holding", f"adds to {percent(level)} shortfall", "share"], stubs)


def _filled(coverage: pd.DataFrame, period: str) -> Grid:
    """Show the holdings whose prices are furthest behind, and then the most filled."""
    shown = coverage.sort_values(["behind", "filled"], ascending=False).head(_MOST_ROWS)
    table = shown.assign(last_date=shown["last_date"].astype(str), behind=shown["behind"].map(int))
    if "last_price" in table:
        table["last_price"] = table["last_price"].map("{:,.7g}".format)
    headers = [_COVERAGE_HEADERS[name].format(period=period) for name in table.columns]
    return Grid(table.to_numpy().tolist(), headers, list(table.index))
