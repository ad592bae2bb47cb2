"""Read anyone's forecasts of value at risk and expected shortfall, and test them."""

import warnings
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.tools.sm_exceptions import InvalidTestWarning

from nigstats import _batches
from nigstats._data import alignment, arrays, checks, frames
from nigstats._data.dates import period_name
from nigstats._types import Floats, Seed
from nigstats.risk.engine.series import check_returns
from nigstats.risk.scoring import origin, table
from nigstats.risk.scoring.hindsight import has_seen_own_day

# A mean of tied losses may fall this far short of them, in float32.
_ROUNDING = 1e-6


def _measures(given: Any, what: str) -> Floats:
    """Return a column of the value at risk, and one of the shortfall, which may be all NaN."""
    given = arrays.from_polars(given)
    if not isinstance(given, pd.DataFrame):
        given = pd.DataFrame({"var": arrays.column(given, what)})
    if "var" not in given.columns:
        raise ValueError(
            f"{what} need a column 'var', and may have 'es'; they have {list(given.columns)[:9]}."
        )
    var = arrays.column(given["var"], what)
    es = arrays.column(given["es"], what) if "es" in given else np.full(var.size, np.nan)
    if (es < var - _ROUNDING * abs(var)).any() or (var < 0).sum() > (var > 0).sum():
        raise ValueError(
            f"{what} must be positive losses, with es at or above var. Change their sign."
        )
    return np.column_stack([var, es])


def _read(given: Any, name: Hashable, level: float, returns: Any, outcome: pd.Series) -> Floats:
    """Return the rows of one model's var and es beside the outcome, with NaN where it has none."""
    what = f"The forecasts {name!r}"
    given = origin.select_level(given, what, level)
    returns = origin.returns_to_match(given, returns, outcome)
    labels = given.index if alignment.has_labels(given) else None
    measures = _measures(given, what)
    aligned = alignment.on_rows(measures, labels, f"the forecasts {name!r}", returns, outcome.index)
    var, es = aligned.to_numpy().T
    origin.check_horizon(given, what, aligned[0])
    if has_seen_own_day(outcome.to_numpy(), var):
        period = period_name(outcome.index)
        warnings.warn(
            f"{what} rise together with large moves, not after them, so they seem to have seen "
            f"their own {period}, and their scores are too good. Label each by the {period} that "
            "it is for, as with .shift(1), or with align='target' in arch.",
            InvalidTestWarning,
            stacklevel=3,
        )
    return np.array([var, es])


def evaluate(
    returns: ArrayLike,
    forecasts: Mapping[Any, Any],
    level: float = 0.99,
    *,
    n_mc_samples: int = table.N_MC_SAMPLES,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Test and score forecasts of risk, on the days that all of them cover.

    Parameters
    ----------
    returns : array_like
        One series of what happened.
    forecasts : mapping
        By each model's name, a frame with `var` and, if it has one, `es`: positive losses,
        labelled by the day that they are for. A Series or an array is taken as `var`. If either
        side has no labels, rows go by position. Of a backtest's several levels, `level` is taken.
    level : float
        The confidence level of the forecasts.
    n_mc_samples, rng
        The number of simulated paths behind `dq_p`, `es_p`, `severity_p` and `dm_p`, and their
        seed. None of those can be below 1 / (1 + n_mc_samples). The other p-values are exact.

    Returns
    -------
    DataFrame
        A row for each model. Small p-values reject, and NaN means that no test is possible.

        - `days`, `breaches` and the number `expected`.
        - `kupiec_p` tests that number, `independence_p` whether breaches follow one another,
          and `conditional_p` both. `dq_p` tests whether the last four days or the forecast
          itself predict a breach.
        - `traffic_light` is Basel's zone for the last 250 days, and `worst_traffic_light` that
          of the worst 250.
        - `es_ratio` is the mean of loss over shortfall on the days of a breach, which should be
          1, and `severity_p` McNeil and Frey's test of its being higher. `es_z` is Acerbi and
          Szekely's second statistic, negative if breaches are too many or too large, with its
          one-sided `es_p`. These and `fz0` are NaN unless every shortfall is a loss.
        - `quantile_loss` scores the value at risk, and `fz0` both measures; lower is better.
        - `dm_t` is Diebold and Mariano's statistic for the quantile loss against the first
          model's, positive if this one is worse, with its two-sided `dm_p`. With few breaches the
          statistic can be huge by chance, so go by the p-value.

    Warns
    -----
    InvalidTestWarning
        If forecasts seem to have seen the return that they are labelled for.
    """
    if not isinstance(forecasts, Mapping) or not forecasts:
        raise ValueError("forecasts must map names to frames, as in {'ours': backtest.forecasts}.")
    outcome = frames.time_series(returns, "returns")
    check_returns(outcome.dropna().to_numpy(), "The returns")
    level = checks.confidence(level).item()
    count = checks.count(n_mc_samples, "n_mc_samples")
    measures = []
    for name, given in forecasts.items():
        measures.append(_read(given, name, level, returns, outcome))
    rows = table.score_models(
        outcome.to_numpy(), np.array(measures), level, count, _batches.draw_seed(rng)
    )
    if rows[0]["days"] < 2:
        raise ValueError(
            "The returns and the forecasts share fewer than two rows. Check their indices."
        )
    return pd.DataFrame(rows, pd.Index(list(forecasts), name="model", tupleize_cols=False))
