"""Attaches pandas labels to results."""

import functools
import pydoc
from collections.abc import Callable
from typing import Any, cast

from statsmodels.base.model import LikelihoodResultsWrapper

from nigstats._types import Labelled


class LawResultsWrapper(LikelihoodResultsWrapper):
    """statsmodels' wrapper, which here also passes settings on and labels only what has labels."""

    _wrap_attrs = LikelihoodResultsWrapper._wrap_attrs | {
        "resid_pearson": "rows",
        "resid_quantile": "rows",
    }

    def __init__(self, results: object) -> None:
        object.__setattr__(self, "_results", results)

    def __setattr__(self, name: str, value: object) -> None:
        # The base class would keep a setting such as use_t to itself, where nothing reads it.
        setattr(self._results, name, value)

    def __getstate__(self) -> dict[str, object]:
        return {"_results": self._results}

    @property
    def __doc__(self) -> str:  # type: ignore[override]
        # `help` shows only this of a wrapper, so it lists the results' methods too.
        return pydoc.plain(pydoc.render_doc(type(self._results), title="%s"))

    @property
    def cov_params(self) -> Callable[..., Labelled]:
        """The results' method, with labels on the covariance of all the parameters."""
        method = self._results.cov_params

        @functools.wraps(method)
        def labelled(r_matrix: Any = None, column: Any = None, *args: Any, **kwds: Any) -> Labelled:
            covariance = method(r_matrix, column, *args, **kwds)
            if r_matrix is None and column is None:
                return self.model.data.wrap_output(covariance, "cov")
            return covariance

        return labelled

    @property
    def conf_int(self) -> Callable[..., Labelled]:
        """The results' method, with labels on the intervals."""
        method = self._results.conf_int

        @functools.wraps(method)
        def labelled(*args: Any, **kwds: Any) -> Labelled:
            return self.model.data.wrap_output(method(*args, **kwds), "columns")

        return labelled


def wrapped[Results](results: Results) -> Results:
    """Return results that label their output; to a type checker they are the same."""
    return cast(Results, LawResultsWrapper(results))


def unwrapped[Results](results: Results) -> Results:
    """Return the results inside a wrapper, and anything else as it is."""
    return results._results if isinstance(results, LawResultsWrapper) else results
