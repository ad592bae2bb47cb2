"""One series or a panel of returns, and any dated inputs, as the forecasts take them."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import alignment, arrays, frames, price_levels
from nigstats._types import Floats
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.base import InputChecks
from nigstats.risk.volatility.moves import Moves


class ReturnTable(NamedTuple):
    """The returns of one series or of several, and any dated inputs beside them."""

    frame: pd.DataFrame  # a column for each series, oldest first, with NaN for gaps
    is_panel: bool
    inputs: Mapping[str, Floats] = {}  # by their keywords; each has the frame's shape
    may_have_halts: bool = True

    @classmethod
    def read(
        cls, returns: ArrayLike, inputs: Mapping[str, ArrayLike], input_checks: InputChecks
    ) -> Self:
        """Read and check returns, and put the inputs on their rows. One column is a series."""
        returns = arrays.from_polars(returns)
        is_panel = np.ndim(returns) == 2 and np.shape(returns)[1] > 1
        if is_panel:
            frame = frames.panel(returns, "returns")
        else:
            series = frames.time_series(returns, "returns")
            frame = series.to_frame().set_axis([series.name], axis=1)  # even if that is None
        for label, values in zip(frame.columns, _columns(frame), strict=True):
            name = f"The values of column {label!r}" if is_panel else "The returns"
            check_returns(values[~np.isnan(values)], name)

        aligned_inputs = {}
        for keyword, dated_input in inputs.items():
            aligned = alignment.table_beside(dated_input, keyword, returns, frame)
            input_checks[keyword](aligned, frame)
            aligned_inputs[keyword] = aligned.to_numpy()
        return cls(frame, is_panel, aligned_inputs)

    def moves(self) -> list[Moves]:
        """Return the moves of each series, with their inputs."""
        pick = Moves.without_halts if self.may_have_halts else Moves.nonzero
        by_series = []
        for place, values in enumerate(_columns(self.frame)):
            present = ~np.isnan(values)
            inputs = {keyword: table[present, place] for keyword, table in self.inputs.items()}
            by_series.append(pick(values[present], inputs))
        return by_series


def passed_inputs(**inputs: ArrayLike | None) -> dict[str, ArrayLike]:
    """Return those of the dated inputs that the user passed, by their keywords."""
    return {keyword: values for keyword, values in inputs.items() if values is not None}


def check_returns(values: Floats, name: str) -> None:
    """Raise unless values without gaps can be returns."""
    arrays.refuse_infinite(values, name)
    # True returns of this length would include a loss. Without one, any order counts as prices.
    never_negative = values.size >= FEWEST_MOVES and values.min() >= 0
    price_levels.refuse_prices(values, name, is_series=not never_negative)


def _columns(frame: pd.DataFrame) -> Floats:
    """Return the columns as rows, each in one piece of memory."""
    return np.ascontiguousarray(frame.to_numpy().T)
