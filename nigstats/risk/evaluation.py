"""Tests and scores of anyone's forecasts of value at risk and expected shortfall."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from arch import univariate
from numpy.typing import ArrayLike
from scipy import special
from statsmodels.stats.sandwich_covariance import S_hac_simple

from nigstats import _batches, _dates, _inputs
from nigstats._types import Floats, Mask, Seed
from nigstats.risk.series import check_returns

# The Basel traffic light looks at a year.
_TRAFFIC_DAYS = 250
_DQ_LAGS = 4
# A mean of tied losses may fall this far short of them, in float32.
_ROUNDING = 1e-6
_SHORTFALL_COLUMNS = ("es_z", "es_p", "es_ratio", "severity_p", "fz0")


def _dynamic_quantile(breached: Mask, var: Floats, tail: float) -> float:
    """Return the p-value of Engle and Manganelli's test that nothing known predicts a breach."""
    surprise = breached - tail
    if surprise.size <= 3 * _DQ_LAGS:
        return np.nan
    lags = [surprise[_DQ_LAGS - k : -k] for k in range(1, _DQ_LAGS + 1)]
    design = np.column_stack([np.ones(lags[0].size), var[_DQ_LAGS:] / (abs(var).max() or 1), *lags])
    slopes, _, rank, _ = np.linalg.lstsq(design, surprise[_DQ_LAGS:])
    return special.chdtrc(rank, np.sum((design @ slopes) ** 2) / (tail * (1 - tail)))


def _traffic_lights(outcome: Floats, var: Floats, tail: float) -> list[str]:
    """Return the zone of the last year, and that of the worst."""
    days, counts = min(_TRAFFIC_DAYS, outcome.size), np.append(0, np.cumsum(outcome < -var))
    worst = days + np.argmax(counts[days:] - counts[:-days])
    return [
        univariate.traffic_light(outcome[:end], var[:end], tail, days).zone for end in (None, worst)
    ]


def _simulated_z(share: Floats, tail: float, count: int, rng: np.random.Generator) -> Floats:
    """Draw Acerbi and Szekely's statistic, given each day's value at risk over its shortfall.

    Only breaches enter it. Their excesses are drawn as exponential, with the forecast mean.
    """
    paths = np.arange(count).repeat(rng.binomial(share.size, tail, count))
    shares = share[rng.integers(share.size, size=paths.size)]
    ratios = shares + (1 - shares) * rng.standard_exponential(paths.size)
    return 1 - np.bincount(paths, ratios, count) / (tail * share.size)


def _shortfall_tests(
    loss: Floats, var: Floats, es: Floats, tail: float, count: int, seed: int
) -> list[float]:
    if not es.min() > 0:  # absent, or a gain, against which a loss has no ratio
        return [np.nan] * len(_SHORTFALL_COLUMNS)
    ratios = (loss / es)[loss > var]
    z = 1 - ratios.sum() / (tail * es.size)
    as_low = _batches.replicate(
        lambda paths, rng: np.sum(_simulated_z(var / es, tail, paths, rng) <= z),
        count,
        round(tail * es.size),
        rng=seed,
        workers=1,
        title="paths",
    )
    ratio, severity = ratios.mean() if ratios.size else np.nan, np.nan
    if ratios.size > 1 and (spread := ratios.std(ddof=1)):
        severity = special.stdtr(ratios.size - 1, (1 - ratio) / spread * np.sqrt(ratios.size))
    fz0 = np.mean((np.maximum(loss - var, 0.0) / tail + var) / es + np.log(es) - 1)
    return [z, (1 + sum(as_low)) / (1 + count), ratio, severity, float(fz0)]


def _diebold_mariano(difference: Floats) -> tuple[float, float]:
    """Test whether two series of losses have one mean, with Newey and West's variance."""
    if not np.ptp(difference):
        return np.nan, np.nan
    scaled, size = difference / abs(difference).max(), difference.size
    statistic = scaled.sum() / np.sqrt(
        S_hac_simple(scaled - scaled.mean(), int(size ** (1 / 3))).item()
    )
    return statistic, 2 * special.stdtr(size - 1, -abs(statistic))


def rows(
    outcome: Floats, forecasts: Floats, level: float, count: int, seed: int
) -> list[dict[str, Any]]:
    """Test forecasts of shape (model, measure, day), on the days that all models have."""
    known = ~np.isnan(outcome + forecasts[:, 0].sum(axis=0))
    outcome, forecasts, tail = outcome[known], forecasts[..., known], 1 - level
    losses = (tail - (outcome < -forecasts[:, 0])) * (outcome + forecasts[:, 0])
    found = []
    for (var, es), loss in zip(forecasts, losses, strict=True):
        breached = outcome < -var
        row: dict[str, Any] = {
            "days": outcome.size,
            "breaches": int(breached.sum()),
            "expected": tail * outcome.size,
        }
        if outcome.size > 1:
            row["kupiec_p"] = univariate.kupiec_pof(outcome, var, tail).pval
            row["independence_p"] = univariate.christoffersen_independence(outcome, var).pval
            row["conditional_p"] = univariate.christoffersen_conditional_coverage(
                outcome, var, tail
            ).pval
            row["dq_p"] = _dynamic_quantile(breached, var, tail)
            row["traffic_light"], row["worst_traffic_light"] = _traffic_lights(outcome, var, tail)
            row |= zip(
                _SHORTFALL_COLUMNS,
                _shortfall_tests(-outcome, var, es, tail, count, seed),
                strict=True,
            )
            row["quantile_loss"] = loss.mean()
            row["dm_t"], row["dm_p"] = _diebold_mariano(loss - losses[0])
        found.append(row)
    return found


def _on_days(given: Any, name: Hashable, returns: ArrayLike, days: pd.Index) -> Floats:
    """Return one model's value at risk and shortfall on these days, with NaN where it has none."""
    given, what = _inputs.from_polars(given), f"The forecasts {name!r}"
    if isinstance(given, pd.DataFrame) and "var" not in given.columns:
        raise ValueError(
            f"{what} need a column 'var', and may have 'es'; they have {list(given.columns)}."
        )
    measures = (
        [given[key] for key in ("var", "es") if key in given]
        if isinstance(given, pd.DataFrame)
        else [given]
    )
    found = np.full((2, days.size), np.nan)
    for row, measure in zip(found, measures, strict=False):
        values = measure
        if not isinstance(values, pd.Series):
            if np.shape(values) != (days.size,):
                raise ValueError(
                    f"{what} have no dates, so need one value for each of the {days.size} returns."
                )
            values = pd.Series(
                _inputs.floats(values, what),
                returns.index if isinstance(returns, pd.Series | pd.DataFrame) else None,
            )
        row[:] = _dates.time_series(values, what).reindex(days)
    var, es = found
    if (es < var - _ROUNDING * abs(var)).any() or (var < 0).sum() > (var > 0).sum():
        raise ValueError(
            f"{what} must be positive losses, with es at or above var. Change their sign."
        )
    return found


def _check_origin(given: Any, name: Hashable, level: float, days: pd.Index) -> None:
    """Raise if a backtest made these forecasts for another level, or for longer periods."""
    origin = getattr(given, "attrs", {})
    if not np.isclose(origin.get("levels", level), level, rtol=1e-12).any():
        raise ValueError(f"The forecasts {name!r} are for the level {origin['levels']}. Pass that.")
    if (horizon := origin.get("horizon", 1)) > 1:
        gaps = np.diff(np.flatnonzero(days.isin(given.index)))
        if gaps.size and gaps.min() >= horizon:
            raise ValueError(
                f"The forecasts {name!r} are for {horizon} days, but the returns are for one. Pass "
                "that backtest's .returns."
            )


def evaluate(
    returns: ArrayLike,
    forecasts: Mapping[Any, Any],
    level: float = 0.99,
    *,
    n_mc_samples: int = 999,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Test and score forecasts of risk, on the days that all of them cover.

    Parameters
    ----------
    returns : array_like
        One series of what happened.
    forecasts : mapping
        By each model's name, a frame with `var` and, if it has one, `es`: positive losses,
        labelled by the day that they are for. A Series or an array is taken as `var`.
    level : float
        The confidence level of the forecasts.
    n_mc_samples, rng
        The number of paths behind `es_p`, and their seed.

    Returns
    -------
    DataFrame
        A row for each model. Small p-values reject.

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
          model's, positive if this one is worse, with its two-sided `dm_p`.
    """
    if not isinstance(forecasts, Mapping) or not forecasts:
        raise ValueError("forecasts must map names to frames, as in {'ours': backtest.forecasts}.")
    series = _dates.time_series(returns, "returns")
    check_returns(series.dropna().to_numpy(), "The returns")
    level = _inputs.confidence(level).item()
    for name, given in forecasts.items():
        _check_origin(given, name, level, series.index)
    table = np.array(
        [_on_days(given, name, returns, series.index) for name, given in forecasts.items()]
    )
    count, seed = _inputs.count(n_mc_samples, "n_mc_samples"), _batches.draw_seed(rng)
    found = rows(series.to_numpy(), table, level, count, seed)
    if found[0]["days"] < 2:
        raise ValueError(
            "The returns and the forecasts share fewer than two days. Check their indices."
        )
    return pd.DataFrame(found, pd.Index(list(forecasts), name="model", tupleize_cols=False))
