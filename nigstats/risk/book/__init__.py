"""A book of positions in money, in the steps that `Portfolio` takes.

`amounts` and `market` read the holdings and the table of prices. `calendar` chooses the book's
days, `interest` tells deposits from risky assets, `gaps` estimates the returns that are missing,
and `history` holds the result.
`covariance` weighs those days, and `model` derives the total, the shares and the joint law from
it. `total` forecasts and backtests the profit, and `stress` answers scenarios.
"""
