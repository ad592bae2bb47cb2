"""The contract with statsmodels, which every model and all results keep.

The univariate and the joint model both derive from `BaseModel`, and their results from
`BaseResults`. So a name that statsmodels defines is implemented once, for all of them.
"""
