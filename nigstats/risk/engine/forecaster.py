"""The choices that `forecast` and `backtest` share, and the one way both apply them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from nigstats._data import checks
from nigstats._types import Floats, Indices
from nigstats.risk.engine.shocks import MODELS, Shocks
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.base import Constant, Volatility
from nigstats.risk.volatility.blend import Blend
from nigstats.risk.volatility.ewma import EWMA
from nigstats.risk.volatility.gjr import GJR
from nigstats.risk.volatility.moves import Moves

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


class EstimationWindow(NamedTuple):
    """A stretch of a filter's columns: `size` of them to fit to, and later ones to forecast."""

    states: Floats
    size: int
    days: Indices  # the columns to forecast


class WindowForecasts(NamedTuple):
    """The fits to some windows, and the mean and the scale on each of their days, in turn."""

    shocks: Shocks
    reason: np.ndarray
    mean: Floats
    scale: Floats
    usual_ratio: Floats  # the geometric mean of the window's scales, over the day's own


@dataclass(frozen=True)
class Forecaster:
    """A volatility, the model of its shocks, and the most moves to fit to."""

    volatility: Volatility
    model: str
    window: int | None
    volatility_name: VolatilityName
    inputs: tuple[str, ...]

    @classmethod
    def from_options(
        cls,
        volatility: VolatilityName,
        tails: TailsName,
        window: int | None,
        decay: float | None,
        inputs: Collection[str] = (),
    ) -> Self:
        """Check the keywords that `forecast` and `backtest` share, with the dated `inputs`."""
        kind = VOLATILITIES[checks.option(volatility, "volatility", VOLATILITIES)]
        for name in inputs:
            if name not in kind.inputs:
                users = [repr(key) for key, other in VOLATILITIES.items() if name in other.inputs]
                raise ValueError(
                    f"{name} belongs to volatility={' or '.join(users)}. Pass that, or drop {name}."
                )
        if decay is not None:
            checks.require(
                0 < decay < 1, "decay must lie between 0 and 1, such as 0.94", decay=decay
            )
            if kind is not EWMA:
                raise ValueError(
                    "decay belongs to volatility='ewma'. Pass that too, or drop decay."
                )
        window = None if window is None else checks.count(window, "window", FEWEST_MOVES)
        return cls(
            kind() if decay is None else EWMA(decay),
            _TAILS[checks.option(tails, "tails", _TAILS)],
            window,
            volatility,
            tuple(inputs),
        )

    @property
    def description(self) -> str:
        """Its choices, as a summary notes them."""
        tails = "nig" if self.model == _TAILS["nig"] else "pareto"
        choices = f"volatility={self.volatility_name!r}, tails={tails!r}, window={self.window}"
        return f"{choices}{self._with_inputs}."

    @property
    def title(self) -> str:
        """Its model, as a picture names it."""
        return f"{self.model}, {self.volatility_name or 'constant'} volatility{self._with_inputs}"

    @property
    def _with_inputs(self) -> str:
        return f", with {' and '.join(self.inputs)}" if self.inputs else ""

    @property
    def models(self) -> list[str]:
        """Its own model, and then the baselines."""
        return list(MODELS)[list(MODELS).index(self.model) :]

    @property
    def warm_up(self) -> int:
        """The rows before a backtest's first forecast, by default."""
        return min(WARM_UP, self.window or WARM_UP)

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the volatility's columns for a series that has enough moves."""
        early = moves.known[: warm_up + 1][-1]
        return self.volatility.filter(moves, max(early, FEWEST_MOVES))

    def cut(self, states: Floats, end: int, days: Indices) -> EstimationWindow:
        """Return the window that ends before a column, with the columns that it forecasts."""
        start = max(end - (self.window or end), 0)
        stop = max(end, days.max() + 1)
        return EstimationWindow(states[:, start:stop], end - start, days - start)

    @np.errstate(all="ignore")
    def look_ahead(self, windows: Sequence[EstimationWindow]) -> WindowForecasts:
        """Fit the windows, of one series or of many, in one batch."""
        longest = max(window.size for window in windows)
        batch = np.full((len(windows[0].states), len(windows), longest), np.nan)
        for row, (states, size, _) in enumerate(windows):
            batch[:, row, -size:] = states[:, :size]
        fitted = self.volatility.fit(batch)
        mean, scale, usual_ratio = np.hstack(list(map(self._ahead, fitted.params, windows)))
        shocks = Shocks(fitted.shocks, fitted.law)
        reason = fitted.reason
        if self.model == _TAILS["pareto"]:
            tails = shocks.pareto_tailed
            sound = np.isfinite(tails.lower.scale + tails.upper.scale) & (
                tails.lower.start < tails.upper.start
            )
            reason[~sound & np.equal(reason, None)] = "the returns take too few values"  # type: ignore[call-overload]
        return WindowForecasts(shocks, reason, mean, scale, usual_ratio)

    def _ahead(self, params: Floats, window: EstimationWindow) -> Floats:
        """Return the rows of the mean, the scale and the usual ratio, on a window's days."""
        states, size, days = window
        mean, scale = self.volatility.ahead(params, states)
        usual = np.exp(np.log(scale[:size]).mean())
        return np.array([mean[days], scale[days], usual / scale[days]])
