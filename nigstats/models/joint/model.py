"""The model of the joint NIG law."""

from typing import Any, NoReturn, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.tools.sm_exceptions import ConvergenceWarning

from nigstats._data import arrays, checks, frames
from nigstats._data.alignment import has_labels
from nigstats._estimation import joint
from nigstats._types import Floats
from nigstats.models._covariance.request import Request, checked_kind
from nigstats.models._covariance.widening import DEFAULT_BLOCKS
from nigstats.models._design.columns import Missing, drops_missing
from nigstats.models._design.dataset import DATA_REMOVED
from nigstats.models._statsmodels.model import BaseModel
from nigstats.models._storage import migrations
from nigstats.models.joint import _errors, _rows
from nigstats.models.joint._errors import JointCovType
from nigstats.models.joint._parameters import JointParameters
from nigstats.models.joint.results import MultivariateResults
from nigstats.models.wrapper import wrapped


class MultivariateNIGModel(BaseModel):
    """The joint NIG law of several series, by maximum likelihood.

    The parameters are mean[name] and rho[name] for each column, zeta, and cov[name, name] for
    each pair; see `multivariate_nig`.

    Parameters
    ----------
    endog : DataFrame or 2-D array
        A column for each series, in any units, and a row for each day. Rows without dates
        must be in order of time.
    missing : {"none", "drop", "raise"}
        "drop" leaves out rows with NaN, and warns if they are most; otherwise they are an error.
        Masked rows are left out. The results' `days` are the rows that were used.

    Raises
    ------
    ValueError
        If the likelihood has no maximum: for too few rows, constant, collinear or mostly tied
        columns, or too many identical rows.

    Examples
    --------
    >>> import nigstats as ns
    >>> import pandas as pd
    >>> from arch.data import nasdaq, sp500
    >>> prices = pd.DataFrame({"a": sp500.load()["Adj Close"], "b": nasdaq.load()["Adj Close"]})
    >>> print(f"{ns.MultivariateNIGModel(ns.returns(prices)).fit().params['zeta']:.4f}")
    0.3249
    """

    def __init__(self, endog: ArrayLike, *, missing: Missing = "none") -> None:
        endog = arrays.from_polars(endog)
        frame = _as_frame(endog)
        drop = drops_missing(missing) or arrays.is_masked(endog)
        complete = _rows.complete_rows(frame, drop=drop)
        values = frame.to_numpy()[complete]
        _rows.check(values, frame.columns)

        self._columns = frame.columns
        self._days = frame.index[complete]
        self._labelled = has_labels(endog)
        self._rows_given = len(frame)
        super().__init__(pd.DataFrame(values, self._days, copy=False) if self._labelled else values)
        self.endog = values  # statsmodels would squeeze a single column
        self.nobs = len(values)
        self.df_model = 0.0
        self.df_resid = float(values.size)
        self._set_extra_params_names(self._parameters.names(self._columns))

    @classmethod
    def from_formula(cls, *args: object, **kwds: object) -> NoReturn:
        """Refuse: the joint law has no regressors."""
        raise NotImplementedError(
            "MultivariateNIGModel takes no formula. Pass a frame of the columns."
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"format": migrations.FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        migrations.upgrade_joint_model(state)
        vars(self).update(state)

    @property
    def _parameters(self) -> JointParameters:
        return JointParameters(len(self._columns))

    @property
    def _values(self) -> Floats:
        if self.endog is None:
            raise ValueError(DATA_REMOVED)
        return self.endog

    @np.errstate(all="ignore")
    def loglikeobs(self, params: ArrayLike) -> Floats:
        """Return each row's log-likelihood; -inf for invalid parameters."""
        law = self._parameters.law(self._vector(params))
        return np.full(self.nobs, -np.inf) if law is None else law.logpdf(self._values)

    @np.errstate(all="ignore")
    def score_obs(self, params: ArrayLike) -> Floats:
        """Return each row's gradient, analytically."""
        return self._parameters.scores(self._vector(params), self._values)

    @np.errstate(all="ignore")
    def score(self, params: ArrayLike) -> Floats:
        """Return the gradient of the log-likelihood, analytically."""
        return self._parameters.score(self._vector(params), self._values)

    @np.errstate(all="ignore")
    def hessian(self, params: ArrayLike) -> Floats:
        """Return the Hessian, by differences of the score: two passes for each parameter."""
        return self._parameters.hessian(self._vector(params), self._values)

    def predict(self, params: ArrayLike, exog: None = None) -> Floats:
        """Return the mean, for each row."""
        if exog is not None:
            raise ValueError(
                "This model has no regressors. For the mean given some columns, use "
                "dist.conditional()."
            )
        return np.tile(self._vector(params)[self._parameters.mean], (self.nobs, 1))

    def fit(
        self,
        *,
        symmetric: bool = False,
        cov_type: JointCovType | None = None,
        n_blocks: int = DEFAULT_BLOCKS,
        use_t: bool | None = None,
        disp: bool = False,
    ) -> MultivariateResults:
        """Reach the supremum of the likelihood; no start values are needed.

        Parameters
        ----------
        symmetric : bool
            Whether to hold every rho at 0.
        cov_type : {"nonrobust", "sandwich", "blocks", "jackknife"}, optional
            The kind of standard errors, which are computed when first used. By default the data
            choose among the first three, as for `NIGModel`. "jackknife" refits the law without
            each run of rows, and needs no Hessian. It is the default for dependent rows of more
            than six columns, and for d columns with fewer than 20 (d + 2) rows. On the edge and
            beyond 50 columns it is the default too, and takes the place of "blocks".
        n_blocks : int
            The number of blocks of consecutive rows. Few, long ones allow for clustering.
        use_t : bool, optional
            Whether tests and intervals use Student's t; by default, if the errors come from runs.
        disp : bool
            Whether to print a line on how the fit ended.

        Warns
        -----
        BoundaryWarning
            If the supremum lies on the edge of the family.
        statsmodels.tools.sm_exceptions.ConvergenceWarning
            If the search stops short of it.
        """
        n_blocks = min(checks.count(n_blocks, "n_blocks", least=2), self.nobs)
        kind = checked_kind(cov_type, get_args(JointCovType))
        _errors.check_feasible(kind, len(self._columns))
        request = Request(kind, {"n_blocks": n_blocks})

        solution = joint.maximize(self._values, symmetric=symmetric)
        results = MultivariateResults(self, solution, symmetric, request, use_t)
        results._verdict.warn(if_short=ConvergenceWarning, stacklevel=2)
        if disp:
            print(
                f"Log-likelihood {solution.loglike:.6f} after {solution.passes} passes; "
                f"converged: {solution.converged}"
            )
        return wrapped(results)


def _as_frame(endog: ArrayLike) -> pd.DataFrame:
    """Return a table of doubles whose columns each have a name of their own."""
    if isinstance(endog, pd.Series):
        endog = endog.to_frame()
    elif np.ndim(endog) == 1:
        endog = np.ma.asarray(endog)[:, None]
    frame = frames.numbers(endog, "endog")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"Two columns are called {repeated!r}. Rename one.")
    return frame
