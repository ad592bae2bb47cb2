"""The model of the joint NIG law."""

import warnings
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.tools.sm_exceptions import ConvergenceWarning

from nigstats._data import alignment, arrays, checks, frames
from nigstats._estimation import joint
from nigstats._types import Floats
from nigstats.exceptions import BoundaryWarning
from nigstats.models._covariance.request import Request, checked_kind
from nigstats.models._covariance.widening import DEFAULT_BLOCKS
from nigstats.models._statsmodels.model import SelfFittingModel
from nigstats.models.joint import _errors as joint_errors
from nigstats.models.joint import _rows
from nigstats.models.joint._parameters import JointParameters
from nigstats.models.joint.results import MultivariateResults
from nigstats.models.wrapper import wrapped


class MultivariateNIGModel(SelfFittingModel):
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

    def __init__(self, endog: ArrayLike, *, missing: str = "none") -> None:
        endog = arrays.from_polars(endog)
        endog = endog.to_frame() if isinstance(endog, pd.Series) else endog
        labelled = isinstance(endog, pd.DataFrame)
        frame = frames.numbers(
            np.ma.asarray(endog)[:, None] if np.ndim(endog) == 1 else endog, "endog"
        )
        if frame.columns.has_duplicates:
            raise ValueError(
                f"Two columns are called {frame.columns[frame.columns.duplicated()][0]!r}. Rename "
                "one."
            )
        drop = checks.option(
            missing, "missing", ("none", "drop", "raise")
        ) == "drop" or arrays.is_masked(endog)
        kept = _rows.complete_rows(frame, "endog", drop=drop, stacklevel=2)
        values = frame.to_numpy()[kept]
        _rows.check(values, frame.columns)

        self.columns, self.days = frame.columns, frame.index[kept]
        self.labelled, self.rows_given, (self.nobs, self.dim) = labelled, len(frame), values.shape
        super().__init__(pd.DataFrame(values, self.days, copy=False) if labelled else values)
        self.endog = values  # statsmodels would squeeze a single column
        self.df_model, self.df_resid = 0.0, float(self.nobs * self.dim)
        self._set_extra_params_names(self.parameters.names(self.columns))

    @classmethod
    def from_formula(cls, *args: Any, **kwds: Any) -> NoReturn:
        """Refuse: the joint law has no regressors."""
        raise NotImplementedError(
            "MultivariateNIGModel takes no formula. Pass a frame of the columns."
        )

    @property
    def parameters(self) -> JointParameters:
        """The places of the parameters."""
        return JointParameters(self.dim)

    @property
    def values(self) -> Floats:
        """The rows in use."""
        if self.endog is None:
            raise ValueError(
                "This needs the data, which remove_data() dropped. Fit the model anew."
            )
        return self.endog

    def _vector(self, params: ArrayLike) -> Floats:
        return alignment.by_labels(params, self.exog_names, "params")

    @np.errstate(all="ignore")
    def loglikeobs(self, params: ArrayLike) -> Floats:
        """Return each row's log-likelihood; -inf for invalid parameters."""
        law = self.parameters.law(self._vector(params))
        return np.full(self.nobs, -np.inf) if law is None else law.logpdf(self.values)

    @np.errstate(all="ignore")
    def score_obs(self, params: ArrayLike) -> Floats:
        """Return each row's gradient, analytically."""
        return self.parameters.scores(self._vector(params), self.values)

    @np.errstate(all="ignore")
    def score(self, params: ArrayLike) -> Floats:
        """Return the gradient of the log-likelihood, analytically."""
        return self.parameters.score(self._vector(params), self.values)

    @np.errstate(all="ignore")
    def hessian(self, params: ArrayLike) -> Floats:
        """Return the Hessian, by differences of the score: two passes for each parameter."""
        return self.parameters.hessian(self._vector(params), self.values)

    def predict(self, params: ArrayLike, exog: None = None) -> Floats:
        """Return the mean, for each row."""
        if exog is not None:
            raise ValueError(
                "This model has no regressors. For the mean given some columns, use "
                "dist.conditional()."
            )
        return np.tile(self._vector(params)[self.parameters.mean], (self.nobs, 1))

    def fit(
        self,
        *,
        symmetric: bool = False,
        cov_type: str | None = None,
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
            The number of runs of consecutive rows. Few, long runs allow for volatility clustering.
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
        blocks = min(checks.count(n_blocks, "n_blocks", least=2), self.nobs)
        kind = checked_kind(cov_type, joint_errors.KINDS)
        if kind in joint_errors.HESSIAN_KINDS and self.dim > joint_errors.MOST_COLUMNS:
            raise ValueError(
                f"cov_type={kind!r} needs the Hessian, which is too large beyond "
                f"{joint_errors.MOST_COLUMNS} columns. Leave it out."
            )
        found = joint.maximize(self.values, symmetric=symmetric)
        request = Request(kind, {"n_blocks": blocks})
        results = MultivariateResults(self, found, symmetric, request, use_t)
        for note in results.notes:
            warnings.warn(
                note, BoundaryWarning if found.converged else ConvergenceWarning, stacklevel=2
            )
        if disp:
            print(
                f"Log-likelihood {found.loglike:.6f} after {found.passes} passes; converged: "
                f"{found.converged}"
            )
        return wrapped(results)
