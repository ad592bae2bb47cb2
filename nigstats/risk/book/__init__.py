"""A book of positions in money. `portfolio` has the public class, which takes these steps.

1. `amounts` reads the holdings, and `market` the table of prices.
2. `history` makes a return for every holding on every day: `calendar` chooses the days,
   `stoppages` adds those that lack the main prices, `interest` tells deposits from risky assets,
   and `gaps` estimates the returns that are missing. `ticks` finds prices that seem wrong.
3. `covariance` weighs the past days, and `model` derives from it the contributions and the joint
   law. `total` forecasts and backtests the profit, and `stress` answers scenarios.
4. `summary` and `plots` show the results.

An asset's *path* is its log price, or the running sum of its changes. A *quote* is a known value
of the path, a *step* is a difference of it, and a *move* is a step that is not zero. A holding's
*weight* is its money times the usual size of its moves. That is also its *vote* on the calendar,
unless it is negligible and has none.
"""
