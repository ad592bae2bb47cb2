"""How tables and pictures write a series' periods, and what it measures: returns or money."""

import numpy as np
lazy from matplotlib.axis import Axis

_TABLE_DIGITS = 4
_SUFFIXES = ((1e12, "tn"), (1e9, "bn"), (1e6, "m"), (1e3, "k"))


def span_of(period: str, horizon: int) -> str:
    """Write a horizon as "1 day" or "10 hours"."""
    return f"1 {period}" if horizon == 1 else f"{horizon} {period}s"


def periods_of(period: str, horizon: int) -> str:
    """Name the rows of a backtest, as "days" or "periods of 10 hours"."""
    if horizon == 1:
        return f"{period}s"
    if period == "period":  # "periods of 10 periods" would be a riddle
        return f"sums of {span_of(period, horizon)}"
    return f"periods of {span_of(period, horizon)}"


class Units:
    """Returns, in whatever units they came."""

    noun = "return"

    def short(self, value: float) -> str:
        """Write a value for a picture."""
        return f"{value:.3g}"

    def style(self, typical: float) -> str:
        """Return the format for a table's values, given the size of a typical one."""
        return f"#.{_TABLE_DIGITS}g"

    def label_ticks(self, axis: Axis) -> None:
        """Set the format of an axis; matplotlib's own suits returns."""


class Money(Units):
    """Profits, in any currency."""

    noun = "profit"

    def short(self, value: float, digits: int = 3) -> str:
        """Write 1,234,567 as 1.23m."""
        rounded = float(f"{value:.{digits}g}")
        for size, suffix in _SUFFIXES:
            if abs(rounded) >= size:
                return f"{rounded / size:g}{suffix}"
        return f"{rounded:zg}"

    def style(self, typical: float) -> str:
        """Separate the thousands, and show decimals only for a value with few whole digits."""
        whole_digits = 1 if typical == 0 else int(np.floor(np.log10(abs(typical)))) + 1
        decimals = max(_TABLE_DIGITS - whole_digits, 0)
        return f"z,.{decimals}f"

    def label_ticks(self, axis: Axis) -> None:
        """Write the ticks as 250k or 1.5m, where matplotlib would put 1e6 in a corner."""
        axis.set_major_formatter(lambda value, _: self.short(value, digits=6))


RETURNS = Units()
MONEY = Money()
