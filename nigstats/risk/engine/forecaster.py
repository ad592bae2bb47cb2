"""The choices that `forecast` and `backtest` share, and the one way in which both apply them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
import pandas as pd

from nigstats._data import checks
from nigstats._types import Floats
from nigstats.risk.engine.baselines import BASELINES, MODELS, ModelName
from nigstats.risk.engine.shocks import Shocks
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.base import Reasons, Volatility, VolatilityFit
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.registry import VolatilityName, make_volatility
from nigstats.risk.volatility.windows import Targets, Windows

TailsName = Literal["pareto", "nig"]

# The rows before a backtest's first forecast, by default.
WARM_UP = 250
TOO_FEW_MOVES = f"fewer than {FEWEST_MOVES} returns are not zero"


class WindowForecasts(NamedTuple):
    """The fits to some windows, and their forecasts. A forecast move is mean + scale * shock."""

    windows: Windows
    fit: VolatilityFit
    targets: Targets
    # For each target:
    mean: Floats
    scale: Floats

    @property
    @np.errstate(all="ignore")
    def usual_ratio(self) -> Floats:
        """The geometric mean of the scales in each target's window, over the target's own."""
        return self.fit.usual_scale[self.targets.windows] / self.scale

    @property
    def reason(self) -> Reasons:
        """None, or why a target has no forecast."""
        return self.fit.reason[self.targets.windows]

    @np.errstate(all="ignore")
    def risk(self, model: ModelName, shocks: Shocks, levels: Floats) -> Floats:
        """Return a model's risk by measure (var, es), level and target."""
        shock_risk = np.array(MODELS[model](shocks, levels[:, None]))
        shock_risk[..., pd.notna(self.fit.reason)] = np.nan
        return shock_risk[..., self.targets.windows] * self.scale - self.mean


@dataclass(frozen=True)
class Forecaster:
    """A volatility, the tails of its shocks' law, and the most moves to fit to."""

    volatility: Volatility
    volatility_name: VolatilityName
    tails: TailsName
    window: int | None
    input_names: tuple[str, ...]

    @classmethod
    def from_options(
        cls,
        volatility: VolatilityName,
        tails: TailsName,
        window: int | None,
        decay: float | None,
        input_names: tuple[str, ...] = (),
    ) -> Self:
        """Check the keywords of `forecast`, given the names of the dated inputs that it got."""
        chosen = make_volatility(volatility, decay, input_names)
        if window is not None:
            window = checks.count(window, "window", least=FEWEST_MOVES)
        checks.option(tails, "tails", get_args(TailsName))
        return cls(chosen, volatility, tails, window, input_names)

    @property
    def model(self) -> ModelName:
        """The name of its law of the shocks, in a backtest's tables."""
        return "nig-pareto" if self.tails == "pareto" else "nig"

    @property
    def models(self) -> list[ModelName]:
        """Its own model, and then the baselines that differ from it."""
        return [self.model, *(name for name in BASELINES if name != self.model)]

    @property
    def description(self) -> str:
        """Its choices, as a summary notes them."""
        choices = f"volatility={self.volatility_name!r}, tails={self.tails!r}, window={self.window}"
        return f"{choices}{self._with_inputs}."

    @property
    def title(self) -> str:
        """Its model, as a picture names it."""
        name = "constant" if self.volatility_name is None else self.volatility_name
        return f"{self.model}, {name} volatility{self._with_inputs}"

    @property
    def _with_inputs(self) -> str:
        return f", with {' and '.join(self.input_names)}" if self.input_names else ""

    @property
    def warm_up(self) -> int:
        """The rows before a backtest's first forecast, by default."""
        return self.window_length(WARM_UP)

    def window_length(self, available: int) -> int:
        """Return how many of the available moves a fit uses."""
        return available if self.window is None else min(available, self.window)

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the volatility's states, for a series with enough moves and a warm-up in rows."""
        warm_up_moves = moves.count_before[min(warm_up, moves.n_returns)]
        return self.volatility.filter(moves, max(warm_up_moves, FEWEST_MOVES))

    @np.errstate(all="ignore")
    def forecast_windows(
        self, windows: Windows, targets: Targets
    ) -> tuple[WindowForecasts, Shocks]:
        """Fit the windows, of one series or of many, in one batch, and forecast their targets."""
        fit = self.volatility.fit(windows)
        shocks = self.shocks(windows, fit)
        if self.tails == "pareto":
            lacks_tails = pd.isna(fit.reason) & ~shocks.has_pareto_tails()
            fit.reason[lacks_tails] = "the returns take too few values"
        mean, scale = self.volatility.mean_and_scale(fit.params, windows, targets)
        return WindowForecasts(windows, fit, targets, mean, scale), shocks

    @np.errstate(all="ignore")
    def shocks(self, windows: Windows, fit: VolatilityFit) -> Shocks:
        """Return the windows' shocks, which take too much memory to keep with their fit."""
        return Shocks(self.volatility.shocks(fit.params, windows), fit.law)
