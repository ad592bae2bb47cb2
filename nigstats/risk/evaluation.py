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
from nigstats.risk.backtesting import Backtest
from nigstats.risk.engine.series import check_returns
from nigstats.risk.scoring import origin
from nigstats.risk.scoring.hindsight import has_seen_own_day
from nigstats.risk.scoring.table import FEWEST_PERIODS, N_MC_SAMPLES, score_models

# A mean of tied losses may fall this far short of them, in float32.
_ROUNDING = 1e-6
# An error message lists at most so many columns.
_MOST_NAMES = 9
# Forecasts of gains may have the wrong sign if they are breached this many times too often, or on
# most days.
_FAR_TOO_OFTEN = 3


def evaluate(
    returns: ArrayLike,
    forecasts: Mapping[Any, Any],
    level: float = 0.99,
    *,
    n_mc_samples: int = N_MC_SAMPLES,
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
    series = frames.time_series(returns, "returns")
    check_returns(series.dropna().to_numpy(), "The returns")
    level = checks.confidence(level).item()
    n_paths = checks.count(n_mc_samples, "n_mc_samples")

    by_model = []
    for name, model_forecasts in forecasts.items():
        var, es = _beside_returns(model_forecasts, name, level, raw_returns=returns, returns=series)
        _warn_of_hindsight(name, var, series)
        by_model.append([var, es])
    seed = _batches.draw_seed(rng)
    rows = score_models(series.to_numpy(), np.array(by_model), level, n_paths, seed)
    scores = pd.DataFrame(rows, pd.Index(list(forecasts), name="model", tupleize_cols=False))
    if scores["days"].iloc[0] < FEWEST_PERIODS:
        raise ValueError(
            "The returns and the forecasts share fewer than two rows. Check that their indices "
            f"agree in kind, hour and time zone: {_first_labels(series, forecasts)}."
        )
    return scores


def _first_labels(returns: pd.Series, forecasts: Mapping[Any, Any]) -> str:
    """Show a label of the returns, and one of each model's forecasts that have any."""
    indices = {"the returns": returns.index}
    for name, table in forecasts.items():
        if alignment.has_labels(table) and len(table):
            indices[f"the forecasts {name!r}"] = table.index
    return ", and ".join(f"{owner} have {index.tolist()[0]!r}" for owner, index in indices.items())


def _beside_returns(
    forecasts: ArrayLike, name: Hashable, level: float, raw_returns: ArrayLike, returns: pd.Series
) -> tuple[Floats, Floats]:
    """Return one model's var and es on the rows of the returns, with NaN where it has none.

    `raw_returns` are as the user passed them, and `returns` as they were read.
    """
    subject = f"The forecasts {name!r}"
    if isinstance(forecasts, Backtest):
        raise ValueError(f"{subject} are a whole backtest. Pass its .forecasts.")
    forecasts = origin.select_level(forecasts, subject, level)
    aligned = alignment.on_dates(
        _var_and_es(forecasts, subject),
        index=forecasts.index if alignment.has_labels(forecasts) else None,
        name=f"the forecasts {name!r}",
        returns=origin.returns_to_match(forecasts, raw_returns, returns),
        rows=returns.index,
    )
    var = aligned.iloc[:, 0]
    es = aligned.iloc[:, 1]
    origin.check_horizon(forecasts, subject, var)
    es_is_below_var = np.any(es < var - _ROUNDING * abs(var))
    if es_is_below_var or _has_wrong_sign(var.to_numpy(), returns.to_numpy(), level):
        raise ValueError(
            f"{subject} must be positive losses, with es at or above var. Change their sign."
        )
    return var.to_numpy(), es.to_numpy()


def _var_and_es(forecasts: ArrayLike, subject: str) -> Floats:
    """Return a column of the value at risk, and one of the shortfall, which may be all NaN."""
    table = arrays.from_polars(forecasts)
    if not isinstance(table, pd.DataFrame):
        table = pd.DataFrame({"var": arrays.column(table, subject)})
    if "var" not in table.columns:
        columns = list(table.columns[:_MOST_NAMES])
        raise ValueError(f"{subject} need a column 'var', and may have 'es'; they have {columns}.")
    var = arrays.column(table["var"], subject)
    es = arrays.column(table["es"], subject) if "es" in table else np.full(var.size, np.nan)
    return np.column_stack([var, es])


def _has_wrong_sign(var: Floats, returns: Floats, level: float) -> bool:
    """Tell quantiles of the return from values at risk that are rightly gains, as of growth."""
    is_shared = ~np.isnan(var) & ~np.isnan(returns)
    var = var[is_shared]
    losses = -returns[is_shared]
    is_mostly_negative = np.count_nonzero(var < 0) > np.count_nonzero(var > 0)
    if not is_mostly_negative:
        return False
    expected = 1 - level
    rate = np.mean(losses > var)
    flipped_rate = np.mean(losses > -var)
    is_far_too_high = rate > min(_FAR_TOO_OFTEN * expected, 0.5)
    return bool(is_far_too_high and abs(flipped_rate - expected) < abs(rate - expected))


def _warn_of_hindsight(name: Hashable, var: Floats, returns: pd.Series) -> None:
    if has_seen_own_day(returns.to_numpy(), var):
        period = period_name(returns.index)
        warnings.warn(
            f"The forecasts {name!r} rise together with large moves, not after them, so they seem "
            f"to have seen their own {period}, and their scores are too good. Label each by the "
            f"{period} that it is for, as with .sort_index().shift(1), or with align='target' "
            "in arch.",
            InvalidTestWarning,
            stacklevel=3,
        )
