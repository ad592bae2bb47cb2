"""The NIG model."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from nigstats import _inputs
from nigstats._batches import Seed, draw_seed
from nigstats.models import nig_methods
from nigstats.models.base import LawModel
from nigstats.models.covariance import Covariance
from nigstats.models.nig_family import NIGFamily
from nigstats.models.results import LawResults


class NIGModel(LawModel):
    """The NIG law, or a linear regression with NIG errors of mean zero.

    The parameters are alpha, beta, mu and delta; or the coefficients, alpha, beta and delta.

    Parameters
    ----------
    endog : array_like
        The observations, in any units.
    exog : array_like, optional
        Regressors. No constant is added, as in OLS; `from_formula` adds one.
    freq_weights : array_like, optional
        How many times each row was observed.
    missing : {"none", "drop", "raise"}
        "drop" leaves out rows with NaN; otherwise they are an error. Masked rows are left out.
    hasconst : bool, optional
        Whether `exog` spans a constant, if it should not be detected.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch.data import sp500
    >>> results = ns.NIGModel(ns.returns(sp500.load()["Adj Close"])).fit()
    >>> print(f"{results.params['alpha']:.2f} +- {results.bse['alpha']:.2f}")
    53.73 +- 3.19
    """

    _default_method = "newton"

    @property
    def _family(self) -> NIGFamily:
        return NIGFamily(self.k_exog > 0)

    def fit(
        self,
        start_params: ArrayLike | None = None,
        method: str = "newton",
        maxiter: int | None = None,
        *,
        rng: Seed = None,
        cov_type: str = "nonrobust",
        cov_kwds: Mapping[str, Any] | None = None,
        use_t: bool = False,
        disp: bool = False,
        **optimizer_kwds: Any,
    ) -> LawResults:
        """Estimate the parameters; by default, reach the supremum of the likelihood.

        Parameters
        ----------
        start_params : array_like, optional
            Never needed. Any result's `params` will do; "newton" tries them beside its own.
        method : str
            "newton", "em", "moments", "random-search", or the name of one of statsmodels'
            optimisers, such as "bfgs" or "nm". An estimate that is not the maximum has NaN for
            its standard errors.
        maxiter : int, optional
            The most iterations; for "random-search", the number of proposals.
        rng : int or Generator, optional
            The seed of "random-search".
        cov_type : {"nonrobust", "HC0", "HC1", "HAC", "cluster"}
            The covariance of the estimates.
        cov_kwds : dict, optional
            For "HAC": `maxlags`, `kernel`, `use_correction`. For "cluster": `groups`,
            `use_correction`.
        use_t : bool
            Whether tests and intervals use Student's t in place of the normal law.
        disp : bool
            Whether to print a line on how the fit ended.
        **optimizer_kwds
            Options of one of statsmodels' optimisers, such as `gtol`.

        Raises
        ------
        ValueError
            If no estimate exists.

        Warns
        -----
        BoundaryWarning
            If the supremum lies on the edge of the family.
        statsmodels.tools.sm_exceptions.ConvergenceWarning
            If a method that seeks the maximum stops short of it.
        """
        _inputs.option(method, "method", ("newton", *nig_methods.METHODS))
        if unknown := optimizer_kwds.keys() - nig_methods.OPTIONS.get(method, set()):
            raise TypeError(f"fit(method={method!r}) got unknown keywords: {sorted(unknown)}.")
        options = optimizer_kwds if method == "newton" else {"method": method, **optimizer_kwds}
        if start_params is not None:
            start = _inputs.finite(self._vector(start_params, "start_params"), "start_params")
            self._family.check(dict(zip(self.exog_names, start, strict=True)))
            options["start"] = start.tolist()
        if maxiter is not None:
            options["maxiter"] = _inputs.count(maxiter, "maxiter")
        if method == "random-search":
            options["seed"] = draw_seed(rng)
        return self._fit({}, options, Covariance.of(cov_type, cov_kwds, self), use_t, disp)
