"""The joint NIG model of several series."""
