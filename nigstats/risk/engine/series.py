"""One series or a panel of returns, and any dated inputs, as the forecasts take them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import alignment, arrays, frames, price_levels
from nigstats._types import Floats
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.ranges import check_ranges

# What each dated input must pass, by its keyword.
_CHECKS = {"ranges": check_ranges}


def given(**inputs: ArrayLike | None) -> dict[str, ArrayLike]:
    """Return those of the dated inputs that the user passed."""
    return {name: values for name, values in inputs.items() if values is not None}


def check_returns(values: Floats, name: str) -> None:
    """Raise unless values without gaps can be returns."""
    arrays.refuse_infinite(values, name)
    price_levels.refuse_prices(
        values, name, ordered=not (values.size >= FEWEST_MOVES and values.min() >= 0)
    )


class ReturnTable(NamedTuple):
    """A column for each series, oldest first, with NaN for gaps."""

    frame: pd.DataFrame
    is_panel: bool
    inputs: Mapping[str, Floats] = {}  # each has the frame's shape

    @classmethod
    def of(cls, returns: ArrayLike, inputs: Mapping[str, ArrayLike]) -> "ReturnTable":
        """Read and check returns, and put the inputs on their rows. One column is a series."""
        returns = arrays.from_polars(returns)
        if np.ndim(returns) == 2 and np.shape(returns)[1] > 1:
            found = cls(frames.panel(returns, "returns"), is_panel=True)
        else:
            series = frames.time_series(returns, "returns")
            found = cls(series.to_frame().set_axis([series.name], axis=1), is_panel=False)
        for label, values in zip(found.frame.columns, found.columns(), strict=True):
            check_returns(
                values, f"The values of column {label!r}" if found.is_panel else "The returns"
            )
        aligned = {}
        for name, column in inputs.items():
            table = alignment.table_beside(column, name, returns, found.frame)
            _CHECKS[name](table, found.frame)
            aligned[name] = table.to_numpy()
        return found._replace(inputs=aligned)

    def columns(self) -> Iterator[Floats]:
        """Yield each series without its gaps."""
        for values in np.ascontiguousarray(self.frame.to_numpy().T):
            yield values[~np.isnan(values)]

    def moves(self) -> Iterator[Moves]:
        """Yield each series' moves, with their inputs."""
        for place, values in enumerate(np.ascontiguousarray(self.frame.to_numpy().T)):
            present = ~np.isnan(values)
            inputs = {name: table[present, place] for name, table in self.inputs.items()}
            yield Moves.of(values[present], inputs)
