"""The contract with statsmodels, which every model and all results keep."""
