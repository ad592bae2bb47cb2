"""One series or a panel of returns, as the forecasts take them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _dates, _inputs
from nigstats._types import Floats
from nigstats.risk.forecaster import check_returns


class Returns(NamedTuple):
    """A column for each series, oldest first, with NaN for gaps."""

    frame: pd.DataFrame
    is_panel: bool

    @classmethod
    def of(cls, returns: ArrayLike) -> "Returns":
        """Read and check returns; a table of one column is a series."""
        returns = _inputs.from_polars(returns)
        if np.ndim(returns) == 2 and np.shape(returns)[1] > 1:
            found = cls(_dates.panel(returns, "returns"), is_panel=True)
        else:
            series = _dates.time_series(returns, "returns")
            found = cls(series.to_frame().set_axis([series.name], axis=1), is_panel=False)
        for label, values in zip(found.frame.columns, found.columns(), strict=True):
            check_returns(
                values, f"The values of column {label!r}" if found.is_panel else "The returns"
            )
        return found

    def columns(self) -> list[Floats]:
        """Return each series without its gaps."""
        return [
            values[~np.isnan(values)] for values in np.ascontiguousarray(self.frame.to_numpy().T)
        ]
