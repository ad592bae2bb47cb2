"""The statsmodels adapter: models, their results and what is built on them."""
