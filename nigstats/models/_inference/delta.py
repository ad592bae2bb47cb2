"""The delta method, for a user's function of labelled parameters."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats._delta_method import NonlinearDeltaCov

from nigstats._types import Floats
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.reference import Reference
from nigstats.models._inference import wald

# The step of a numerical derivative, in standard errors; statsmodels' own ignores the units.
_STEP = 1e-4


class DeltaMethod(NonlinearDeltaCov):
    """statsmodels' delta method, with the degrees of freedom of the fit's own errors.

    A value that depends on a parameter without a standard error has none either.
    """

    def __init__(
        self,
        function: Callable[[pd.Series], Any],
        names: Sequence[Any],
        params: Floats,
        uncertainty: Uncertainty,
        use_t: bool,
    ) -> None:
        self._function = function
        self._names = pd.Index(names, tupleize_cols=False)
        self._uncertainty = uncertainty
        self._use_t = use_t
        self.params = params

    def fun(self, params: Floats) -> Floats:
        """Return the function's values."""
        return np.asarray(self._function(pd.Series(params, self._names)), float)

    def grad(self, params: Floats | None = None) -> Floats:
        """Return the function's derivatives, by central differences."""
        params = self.params if params is None else params
        errors = self._uncertainty.errors(self._uncertainty.params)
        # A parameter without an error is stepped by its size, which may be 0.
        steps = _STEP * np.where(errors > 0, errors, abs(params) + _STEP)
        slopes = []
        for position, step in enumerate(steps):
            move = np.zeros(params.size)
            move[position] = step
            slopes.append((self.fun(params + move) - self.fun(params - move)) / (2 * step))
        return np.stack(slopes, axis=-1)

    @property
    def cov_params(self) -> Floats:
        """The covariance of the parameters."""
        return self._uncertainty.between(self._uncertainty.params, self._uncertainty.params)

    @cached_property
    def _jacobian(self) -> Floats:
        return self._uncertainty.jacobian_of(self.grad())

    def cov(self) -> Floats:
        """Return the covariance of the function's values."""
        return self._uncertainty.between(self._jacobian, self._jacobian)

    def var(self) -> Floats:
        """Return their variances."""
        return self.se_vectorized() ** 2

    def se_vectorized(self) -> Floats:
        """Return their standard errors."""
        return self._uncertainty.errors(self._jacobian)

    def _reference(self, use_t: bool | None, df: float | None) -> Reference:
        use_t = self._use_t if use_t is None else use_t
        if use_t and df is not None:
            return Reference(df)
        return self._uncertainty.reference(use_t)

    def conf_int(
        self,
        alpha: float = 0.05,
        use_t: bool | None = None,
        df: float | None = None,
        var_extra: Floats | None = None,
        predicted: Floats | None = None,
        se: Floats | None = None,
    ) -> Floats:
        """Return 1 - alpha intervals; `use_t` and `df` are the fit's, unless they are given."""
        centre = self.predicted() if predicted is None else predicted
        errors = self.se_vectorized() if se is None else se
        if var_extra is not None:
            errors = np.sqrt(errors**2 + var_extra)
        reach = self._reference(use_t, df).critical(alpha) * errors
        return np.column_stack([centre - reach, centre + reach])

    def wald_test(self, value: ArrayLike) -> tuple[float, float]:
        """Test jointly that the function has these values; return chi-square and its p-value.

        The p-value is that of the fit's own `wald_test`, which may come from the F law.
        """
        gaps = np.ravel(self.predicted() - np.asarray(value))
        jacobian = self._jacobian.reshape(gaps.size, -1)
        statistic, df = wald.statistic(self._uncertainty, jacobian, gaps)
        test = wald.joint_test(statistic, df, self._uncertainty, jacobian, self._use_t)
        return statistic, float(test.pvalue)

    def summary(
        self,
        xname: Sequence[str] | None = None,
        alpha: float = 0.05,
        title: str | None = None,
        use_t: bool | None = None,
        df: float | None = None,
    ) -> Any:
        """Return a table of the values, with a test that each is zero."""
        values = np.ravel(self.predicted())
        errors = np.ravel(self.se_vectorized())
        tests = wald.t_tests(values, np.zeros(values.size), errors, self._reference(use_t, df))
        return tests.summary(xname=xname, alpha=alpha, title=title)
