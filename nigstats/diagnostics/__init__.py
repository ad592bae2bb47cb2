"""Checks of a fit, given data and a distribution."""
