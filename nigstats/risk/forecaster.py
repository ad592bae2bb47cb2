"""The choices that `forecast` and `backtest` share, and the one way both apply them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from nigstats import _inputs
from nigstats._types import Floats, Indices
from nigstats.risk.blend import Blend
from nigstats.risk.gjr import GJR
from nigstats.risk.shocks import MODELS, Shocks
from nigstats.risk.volatility import EWMA, FEWEST_MOVES, Constant, Volatility

VolatilityName: TypeAlias = Literal["blend", "ewma", "gjr"] | None
TailsName: TypeAlias = Literal["pareto", "nig"]

VOLATILITIES: dict[str | None, type[Volatility]] = {
    "blend": Blend,
    "ewma": EWMA,
    "gjr": GJR,
    None: Constant,
}
# The model that each choice of tails forecasts by.
_TAILS = {"pareto": "nig-pareto", "nig": "nig"}
# The rows before a backtest's first forecast, by default.
WARM_UP = 250
TOO_FEW = f"fewer than {FEWEST_MOVES} returns are not zero"


class Window(NamedTuple):
    """A stretch of a filter's columns: `size` of them to fit to, and later ones to forecast."""

    states: Floats
    size: int
    days: Indices  # the columns to forecast


class Outlook(NamedTuple):
    """The fits to some windows, and the mean and the scale on each of their days, in turn."""

    shocks: Shocks
    reason: np.ndarray
    mean: Floats
    scale: Floats


def check_returns(values: Floats, name: str) -> None:
    """Raise unless values without gaps can be returns."""
    _inputs.refuse_infinite(values, name)
    _inputs.refuse_prices(
        values, name, ordered=not (values.size >= FEWEST_MOVES and values.min() >= 0)
    )


@dataclass(frozen=True)
class Forecaster:
    """A volatility, the model of its shocks, and the most moves to fit to."""

    volatility: Volatility
    model: str
    window: int | None
    volatility_name: VolatilityName

    @classmethod
    def of(
        cls, volatility: VolatilityName, tails: TailsName, window: int | None, decay: float | None
    ) -> Self:
        """Check the keywords that `forecast` and `backtest` share."""
        kind = VOLATILITIES[_inputs.option(volatility, "volatility", VOLATILITIES)]
        if decay is not None:
            _inputs.require(
                0 < decay < 1, "decay must lie between 0 and 1, such as 0.94", decay=decay
            )
            if kind is not EWMA:
                raise ValueError(
                    "decay belongs to volatility='ewma'. Pass that too, or drop decay."
                )
        window = None if window is None else _inputs.count(window, "window", FEWEST_MOVES)
        return cls(
            kind() if decay is None else EWMA(decay),
            _TAILS[_inputs.option(tails, "tails", _TAILS)],
            window,
            volatility,
        )

    @property
    def settings(self) -> str:
        """Its choices, as a summary notes them."""
        tails = "nig" if self.model == _TAILS["nig"] else "pareto"
        return f"volatility={self.volatility_name!r}, tails={tails!r}, window={self.window}."

    @property
    def models(self) -> list[str]:
        """Its own model, and then the baselines."""
        return list(MODELS)[list(MODELS).index(self.model) :]

    @property
    def warm_up(self) -> int:
        """The rows before a backtest's first forecast, by default."""
        return min(WARM_UP, self.window or WARM_UP)

    def filter(self, returns: Floats, warm_up: int) -> Floats:
        """Return the volatility's columns for a series that has enough moves."""
        early = max(int(np.count_nonzero(returns[:warm_up])), FEWEST_MOVES)
        return self.volatility.filter(returns[returns != 0], early)

    def cut(self, states: Floats, end: int, days: Indices) -> Window:
        """Return the window that ends before a column, with the columns that it forecasts."""
        start = max(end - (self.window or end), 0)
        return Window(states[:, start : days[-1] + 1], end - start, days - start)

    @np.errstate(all="ignore")
    def look_ahead(self, windows: Sequence[Window]) -> Outlook:
        """Fit the windows, of one series or of many, in one batch."""
        longest = max(window.size for window in windows)
        batch = np.full((len(windows[0].states), len(windows), longest), np.nan)
        for row, (states, size, _) in enumerate(windows):
            batch[:, row, -size:] = states[:, :size]
        fitted = self.volatility.fit(batch)
        pairs = zip(fitted.params, windows, strict=True)
        mean, scale = np.hstack(
            [self.volatility.ahead(params, w.states, w.days) for params, w in pairs]
        )
        shocks, reason = Shocks(fitted.shocks, fitted.law), fitted.reason
        if self.model == _TAILS["pareto"]:
            tails = shocks.pareto_tailed
            sound = np.isfinite(tails.lower.scale + tails.upper.scale) & (
                tails.lower.start < tails.upper.start
            )
            reason[~sound & np.equal(reason, None)] = "the returns take too few values"  # type: ignore[call-overload]
        return Outlook(shocks, reason, mean, scale)
