from .diagnostics.comparison import compare as compare
from .diagnostics.plots import plot_fits as plot_fits
from .distributions.exponential import expon as expon
from .distributions.multivariate import multivariate_nig as multivariate_nig
from .distributions.nig import norminvgauss as norminvgauss
from .distributions.normal import norm as norm
from .exceptions import BoundaryWarning as BoundaryWarning
from .exceptions import TiesWarning as TiesWarning
from .models.exponential import ExponentialModel as ExponentialModel
from .models.hypotheses import ChiSquareTest as ChiSquareTest
from .models.joint.model import MultivariateNIGModel as MultivariateNIGModel
from .models.joint.results import MultivariateResults as MultivariateResults
from .models.nig import NIGModel as NIGModel
from .models.normal import NormalModel as NormalModel
from .models.prediction import Prediction as Prediction
from .models.results import LawResults as LawResults
from .models.windows.panel import fit_columns as fit_columns
from .models.windows.rolling import RollingNIG as RollingNIG
from .prices import returns as returns
from .risk.backtesting import backtest as backtest
from .risk.book.portfolio import Portfolio as Portfolio
from .risk.evaluation import evaluate as evaluate
from .risk.forecasting import forecast as forecast
from .risk.innovations import NIGInnovations as NIGInnovations

__version__: str
