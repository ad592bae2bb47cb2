"""Four days of prices, and their returns."""

import io

import pandas as pd

DAYS = pd.to_datetime(["2024-01-10", "2024-01-11", "2024-01-12", "2024-02-01"])
PRICES = pd.Series([100.0, 110.0, 99.0, 198.0], DAYS, name="close")
SIMPLE = [0.1, -0.1, 1.0]


def from_csv(text, **options):
    return pd.read_csv(io.StringIO(text), **options)
