"""The Normal Inverse Gaussian law for scipy, statsmodels and arch.

Names load on first use, so that the distributions cost little more to import than scipy.stats.
"""

lazy from nigstats.diagnostics.comparison import compare
lazy from nigstats.diagnostics.plots import plot_fits
lazy from nigstats.distributions.exponential import expon
lazy from nigstats.distributions.multivariate import multivariate_nig
lazy from nigstats.distributions.nig import norminvgauss
lazy from nigstats.distributions.normal import norm
lazy from nigstats.exceptions import BoundaryWarning, TiesWarning
lazy from nigstats.models.exponential import ExponentialModel
lazy from nigstats.models.hypotheses import ChiSquareTest
lazy from nigstats.models.joint.model import MultivariateNIGModel
lazy from nigstats.models.joint.results import MultivariateResults
lazy from nigstats.models.nig import NIGModel
lazy from nigstats.models.normal import NormalModel
lazy from nigstats.models.prediction import Prediction
lazy from nigstats.models.results import LawResults
lazy from nigstats.models.windows.panel import fit_columns
lazy from nigstats.models.windows.rolling import RollingNIG, RollingNIGResults
lazy from nigstats.prices import returns
lazy from nigstats.risk.backtesting import Backtest, backtest
lazy from nigstats.risk.book.portfolio import Portfolio
lazy from nigstats.risk.evaluation import evaluate
lazy from nigstats.risk.forecasting import Forecast, forecast
lazy from nigstats.risk.innovations import NIGInnovations

__version__ = "0.3.0"

__all__ = [
    "Backtest",
    "BoundaryWarning",
    "ChiSquareTest",
    "ExponentialModel",
    "Forecast",
    "LawResults",
    "MultivariateNIGModel",
    "MultivariateResults",
    "NIGInnovations",
    "NIGModel",
    "NormalModel",
    "Portfolio",
    "Prediction",
    "RollingNIG",
    "RollingNIGResults",
    "TiesWarning",
    "backtest",
    "compare",
    "evaluate",
    "expon",
    "fit_columns",
    "forecast",
    "multivariate_nig",
    "norm",
    "norminvgauss",
    "plot_fits",
    "returns",
]
