"""Attaches pandas labels to results."""

from typing import Any, TypeVar, cast

from statsmodels.base.model import LikelihoodResultsWrapper

from nigstats._types import Labelled


class LawResultsWrapper(LikelihoodResultsWrapper):
    """statsmodels' wrapper, which here also passes settings on and labels only what has labels."""

    _wrap_attrs = LikelihoodResultsWrapper._wrap_attrs | dict.fromkeys(
        ("resid_pearson", "resid_quantile"), "rows"
    )

    def __setattr__(self, name: str, value: Any) -> None:
        # The base class would keep a setting such as use_t to itself, where nothing reads it.
        own = name in ("_results", "__doc__")
        object.__setattr__(self if own else self._results, name, value)

    def cov_params(
        self, r_matrix: Any = None, column: Any = None, *args: Any, **kwds: Any
    ) -> Labelled:
        """Return the covariance, with labels if it is that of all the parameters."""
        found = self._results.cov_params(r_matrix, column, *args, **kwds)
        whole = r_matrix is None and column is None
        return self._results.model.data.wrap_output(found, "cov") if whole else found

    def conf_int(self, *args: Any, **kwds: Any) -> Labelled:
        """Return intervals for the parameters, with their labels."""
        return self._results.model.data.wrap_output(
            self._results.conf_int(*args, **kwds), "columns"
        )


Results = TypeVar("Results")


def wrapped(results: Results) -> Results:
    """Return results that label their output; to a type checker they are the same."""
    return cast(Results, LawResultsWrapper(results))
