"""Risk workflows: rolling and panel fits, backtests, and NIG innovations for arch."""
