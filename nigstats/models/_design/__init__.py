"""A model's data: its response, weights and designs, from arrays, pandas or formulas."""
