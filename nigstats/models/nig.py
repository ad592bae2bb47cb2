"""The NIG model."""

from typing import Any

from numpy.typing import ArrayLike

from nigstats.distributions.nig import FrozenNIG
from nigstats.models._family.base import Family
from nigstats.models.base import UnivariateModel
from nigstats.models.nig_family import NIGFamily
from nigstats.models.scale_skew_family import ScaleSkewFamily


class NIGModel(UnivariateModel[FrozenNIG]):
    """The NIG law, or a regression with NIG errors of mean zero.

    The parameters are alpha, beta, mu and delta; or the coefficients, alpha, beta and delta. With
    `exog_scale` or `exog_skew` they are the coefficients of the mean, scale_<name>, skew_<name>
    and kappa, and a design that is left out is a constant.

    Parameters
    ----------
    endog : array_like
        The observations, in any units.
    exog : array_like, optional
        Regressors of the mean. No constant is added, as in OLS; `from_formula` adds one.
    exog_scale, exog_skew : array_like, optional
        Regressors of the log of the std, and of the skewness. No constant is added.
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
    53.73 +- 12.76
    """

    def __init__(
        self,
        endog: ArrayLike,
        exog: ArrayLike | None = None,
        *,
        exog_scale: ArrayLike | None = None,
        exog_skew: ArrayLike | None = None,
        **kwds: Any,
    ) -> None:
        self._set_up(
            endog, {"exog": exog, "exog_scale": exog_scale, "exog_skew": exog_skew}, **kwds
        )

    @property
    def family(self) -> Family:
        """The mathematics of the model."""
        if "exog_scale" not in self.designs:
            return NIGFamily((self.k_exog, 0, 0))
        mean, scale, skew = (len(design.labels) for design in self.designs.values())
        return ScaleSkewFamily((mean, scale, skew))
