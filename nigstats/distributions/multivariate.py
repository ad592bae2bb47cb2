"""The joint Normal Inverse Gaussian law, in the manner of scipy's `multivariate_t`."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from nigstats._core.joint import JointLaw
from nigstats._core.parameters import Law
from nigstats._data import alignment, arrays, checks
from nigstats._types import Floats, Indices, Labelled, Values
from nigstats.distributions import allocation
from nigstats.distributions._scipy_private import check_random_state
from nigstats.distributions.nig import FrozenNIG, norminvgauss

# One value for each variable: by position, or by label as a Series or a dict.
Vector = ArrayLike | Mapping[Any, float]
# rho may overshoot the edge, and a matrix be asymmetric, by this much rounding.
_ROUNDING = 1e-9


class Moments(NamedTuple):
    """A mean and a covariance."""

    mean: Labelled
    cov: Labelled


class _Seeded:
    """Holds the generator that `rvs` uses unless it is given one, as scipy's laws do."""

    _seed: Any = None  # None stands for NumPy's global generator, which a pickle must not copy

    @property
    def random_state(self) -> Any:
        """The generator of the draws; set it to a seed or to another generator."""
        return check_random_state(self._seed)

    @random_state.setter
    def random_state(self, seed: Any) -> None:
        self._seed = None if seed is None else check_random_state(seed)


class FrozenMultivariateNIG(_Seeded):
    """A joint NIG law with its parameters bound.

    If it was built from pandas objects, its results have labels and labelled arguments go by
    theirs. Weights that a Series or a dict leaves out are zero.

    Attributes
    ----------
    dim : int
        The number of variables.
    labels : Index or None
        Their names.
    """

    def __init__(self, law: JointLaw, labels: pd.Index | None, seed: Any = None) -> None:
        self._law = law
        self.labels = labels
        self.dim = law.mean.size
        self.random_state = seed

    def __repr__(self) -> str:
        return f"<nigstats.multivariate_nig of {self.dim} variables, zeta={self.zeta:.4g}>"

    @property
    def _names(self) -> list[Any]:
        return list(range(self.dim) if self.labels is None else self.labels)

    def _labelled(self, values: Floats, places: Indices | slice = slice(None)) -> Labelled:
        if self.labels is None:
            return values.copy()
        labels = self.labels[places]
        return (
            pd.Series(values, labels, copy=True)
            if values.ndim == 1
            else pd.DataFrame(values, labels, labels)
        )

    def _places(self, keys: Sequence[Hashable]) -> Indices:
        """Return the places of some variables, given by label or else by number."""
        names = {name: place for place, name in enumerate(self._names)}
        numbered = self.labels is not None and names.keys() & range(self.dim)  # labels win
        numbers = {} if numbered else {i: i % self.dim for i in range(-self.dim, self.dim)}
        places = [(numbers | names).get(key, -1) for key in keys]
        # To Python, True and False are the numbers 1 and 0.
        is_mask = any(isinstance(key, bool | np.bool_) for key in keys)
        if not places or is_mask or -1 in places or len(set(places)) < len(places):
            raise ValueError(
                f"Name some of the variables {self._names[:20]}, once each; got {list(keys)[:20]}."
            )
        return np.array(places)

    def _weights(self, weights: Vector) -> Floats:
        vector = checks.finite(
            alignment.by_labels(weights, self._names, "weights", fill=0.0), "weights"
        )
        if not vector.any():
            raise ValueError("weights are all zero, so the portfolio has no law.")
        return vector

    @property
    def mean(self) -> Labelled:
        """The mean."""
        return self._labelled(self._law.mean)

    @property
    def cov(self) -> Labelled:
        """The covariance."""
        return self._labelled(self._law.root @ self._law.root.T)

    @property
    def zeta(self) -> float:
        """The shape that all margins share; the smaller, the heavier their tails."""
        return float(self._law.zeta)

    @property
    def rho(self) -> Labelled:
        """Each margin's asymmetry, beta / alpha."""
        return self._labelled(self._law.skew / self._law.std)

    def stats(self, moments: str = "mv") -> Any:
        """Return those of the margins' mean, variance, skew and excess kurtosis in "mvsk"."""
        law, rho = self._law, self._law.skew / self._law.std
        mean, std, *shapes = Law.from_shape(law.mean, law.std, law.zeta, rho).moments()
        found = [
            self._labelled(v)
            for c, v in zip("mvsk", (mean, std**2, *shapes), strict=True)
            if c in moments
        ]
        return found[0] if len(found) == 1 else tuple(found)

    @np.errstate(all="ignore")
    def logpdf(self, x: Vector) -> Values:
        """Return the log of the density at points whose last axis holds the variables.

        As in scipy, axes of length 1 are dropped.
        """
        x = arrays.from_polars(x)
        if isinstance(x, pd.DataFrame) and self.labels is not None:
            if lacking := [name for name in self._names if name not in x.columns]:
                raise ValueError(
                    f"x lacks the columns {lacking[:20]}. Pass an array to go by position."
                )
            x = x[self._names]
        elif isinstance(x, pd.Series | Mapping) and self.labels is not None and self.dim > 1:
            x = alignment.by_labels(x, self._names, "x")
        points = arrays.floats(x, "x")  # type: ignore[arg-type]
        if self.dim == 1 and (points.ndim < 2 or points.shape[-1] != 1):
            points = points[..., None]
        if points.shape[-1:] != (self.dim,):
            raise ValueError(
                f"The last axis of x must hold {self.dim} variables, but x has shape "
                f"{points.shape}."
            )
        found: Any = self._law.logpdf(points.reshape(-1, self.dim)).reshape(points.shape[:-1])
        return found.squeeze()[()]

    def pdf(self, x: Vector) -> Values:
        """Return the density."""
        found: Any = np.exp(self.logpdf(x))
        return found

    def rvs(self, size: int | tuple[int, ...] | None = 1, random_state: Any = None) -> Values:
        """Return draws along the last axis; as in scipy, axes of length 1 are dropped."""
        rng = self.random_state if random_state is None else check_random_state(random_state)
        lengths = np.atleast_1d(1 if size is None else size).tolist()
        shape = tuple(checks.count(length, "size", least=0) for length in lengths)
        found: Any = self._law.mixture(shape, rng)[1].squeeze()
        return found[()]

    def _chosen(self, dimensions: Any) -> list[Hashable]:
        """Return the keys of one variable, of several, or of those that a mask marks."""
        if not pd.api.types.is_list_like(dimensions) or (
            isinstance(dimensions, tuple) and dimensions in self._names
        ):
            return [dimensions]
        keys = list(dimensions)
        if not (keys and all(isinstance(key, bool | np.bool_) for key in keys)):
            return keys
        marked = alignment.by_labels(dimensions, self._names, "A mask of the variables")
        return [name for name, is_marked in zip(self._names, marked, strict=True) if is_marked]

    def marginal(self, dimensions: Hashable | ArrayLike) -> "FrozenMultivariateNIG":
        """Return the joint law of some variables, by label, number or mask."""
        places = self._places(self._chosen(dimensions))
        labels = None if self.labels is None else self.labels[places]
        return FrozenMultivariateNIG(self._law.margin(places), labels, self._seed)

    def portfolio(self, weights: Vector) -> FrozenNIG:
        """Return the law of the weighted sum, as a frozen `norminvgauss`."""
        law, vector = self._law, self._weights(weights)
        exposure = vector @ law.root
        std = np.linalg.norm(exposure)
        s = exposure @ law.slant / std
        across = law.slant - s * exposure / std  # skew in other directions becomes tail weight
        return norminvgauss(
            *Law(vector @ law.mean, std, s, law.kappa + across @ across).inside().scipy()
        )

    def contributions(
        self, weights: Vector, level: float = 0.975, measure: Literal["es", "var"] = "es"
    ) -> Labelled:
        """Return what each variable adds to a portfolio's risk: losses that sum to the total.

        Each is that position's mean loss when the portfolio's is beyond ("es") or at ("var") its
        value at risk. A hedge's is negative.
        """
        checks.option(measure, "measure", allocation.MEASURES)
        parts = allocation.contributions(
            self._law, self._weights(weights), checks.confidence(level).item(), measure
        )
        return self._labelled(parts)

    @np.errstate(all="ignore")
    def conditional(self, given: Mapping[Any, float] | pd.Series) -> Moments:
        """Return the mean and the covariance of the other variables, given the values of some."""
        if not isinstance(given, Mapping | pd.Series):
            raise ValueError("given must map variables to their values, as in {'XOM': -0.1}.")
        places = self._places(list(given.keys()))
        values = checks.finite([value for _, value in given.items()], "given")
        others = np.delete(np.arange(self.dim), places)
        mean, cov = self._law.conditional(places, values, others)
        if not np.isfinite(mean).all():
            raise ValueError(
                "The given values lie outside the support of this law, which is on the edge."
            )
        return Moments(self._labelled(mean, others), self._labelled(cov, others))

    def min_es(
        self, level: float = 0.975, bounds: tuple[Vector | None, Vector | None] | None = None
    ) -> Labelled:
        """Return the weights that sum to 1 and have the least expected shortfall.

        `bounds` is a tuple (lower, upper), each None, one number for all, or one for each variable;
        (0, 1) forbids short positions.
        """
        if bounds is None:
            bounds = (None, None)
        _check_bounds(bounds, self.dim)
        ends = []
        for end, limit in zip(bounds, (-np.inf, np.inf), strict=True):
            each = (
                np.full(self.dim, limit if end is None else end)
                if end is None or np.isscalar(end)
                else end
            )
            ends.append(alignment.by_labels(each, self._names, "bounds", fill=limit))
            arrays.refuse_missing(ends[-1], "bounds", "Use an infinity for no bound")
        return self._labelled(
            allocation.least_shortfall(self._law, checks.confidence(level).item(), *ends)
        )


def _check_bounds(bounds: Any, size: int) -> None:
    """Raise unless bounds are (lower, upper), and cannot be scipy's pair for each variable."""
    remedy = (
        "bounds must be a pair (lower, upper), such as (0, 1), and not a pair for each variable. "
        "Turn those into (lower, upper) by np.transpose(pairs)"
    )
    if len(bounds) != 2:
        raise ValueError(f"{remedy}.")
    are_pairs = all(np.shape(end) == (2,) and not hasattr(end, "keys") for end in bounds)
    if size != 2 or not are_pairs:
        return
    # With two variables both readings have one shape. They agree if the table is symmetric.
    table = np.array(bounds, float)  # None becomes NaN
    lower, upper = np.where(np.isnan(table), [-np.inf, np.inf], table).T
    pairs_leave_a_choice = (lower < upper).all() and lower.sum() < 1 < upper.sum()
    if pairs_leave_a_choice and table[0, 1] != table[1, 0]:
        raise ValueError(
            "With two variables, these bounds could be (lower, upper) or a pair for each. Name the "
            "variables, as in bounds=({'a': 0, 'b': 0.3}, {'a': 0.2, 'b': 1}); without labels they "
            "are 0 and 1."
        )


def _parameters(
    name: str, matrix: Any, **vectors: Any
) -> tuple[pd.Index | None, Floats, list[Floats]]:
    """Return any labels, a checked symmetric matrix, and vectors in its order.

    As in scipy, a number stands for all variables alike, and a vector for a diagonal matrix.
    """
    if isinstance(matrix, stats.Covariance):
        matrix = matrix.covariance
    vectors = {key: pd.Series(v) if isinstance(v, Mapping) else v for key, v in vectors.items()}
    labels = next((v.index for v in (*vectors.values(), matrix) if hasattr(v, "iloc")), None)
    if labels is not None and hasattr(matrix, "iloc"):
        if not (labels.is_unique and all(set(axis) == set(labels) for axis in matrix.axes)):
            raise ValueError(
                f"The rows and columns of {name} must be labelled {list(labels)[:20]}."
            )
        matrix = matrix.loc[(labels,) * matrix.ndim]
    square = checks.finite(matrix, name)
    size = max(len(np.atleast_1d(values)) for values in (square, *vectors.values()))
    square = square * np.eye(size) if square.shape in ((), (size,)) else square
    if square.shape != (size, size):
        raise ValueError(f"{name} must have {size} rows and columns, but has shape {square.shape}.")
    scale = np.sqrt(abs(square.diagonal()))
    if (abs(square - square.T) > _ROUNDING * np.outer(scale, scale)).any():
        raise ValueError(f"{name} must be symmetric.")
    names, found = list(range(size) if labels is None else labels), []
    for key, values in vectors.items():
        each = values if np.ndim(values) else np.full(size, values)
        found.append(checks.finite(alignment.by_labels(each, names, key), key).copy())
    return labels, square, found


def _root(matrix: Floats, name: str) -> Floats:
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"{name} must be positive definite. Drop any variable that others determine."
        ) from None


class MultivariateNIG(_Seeded):
    """The joint NIG law. Call it with the parameters to get a frozen law.

    Every margin and every weighted sum is an NIG law with the same zeta. Variable i has the law
    `norminvgauss.from_shape(mean=mean[i], std=cov[i, i]**0.5, zeta=zeta, rho=rho[i])`.

    Examples
    --------
    >>> import nigstats as ns
    >>> law = ns.multivariate_nig(mean=[0, 0], cov=[[1, 0.5], [0.5, 4]], zeta=1.2, rho=[-0.2, 0.1])
    >>> print(f"{law.portfolio([1, 1]).var():.1f}")
    6.0
    """

    def __call__(
        self,
        mean: Vector | None = None,
        cov: ArrayLike | stats.Covariance | None = 1.0,
        *,
        zeta: float,
        rho: Vector = 0.0,
        seed: Any = None,
    ) -> FrozenMultivariateNIG:
        """Return the frozen law with this mean, covariance and shapes.

        It exists if rho @ inv(correlation) @ rho is at most 1; at 1 it is on the family's edge.
        `mean`, `cov` and `seed` are as for scipy's `multivariate_normal`.
        """
        mean = 0.0 if mean is None else mean
        cov = 1.0 if cov is None else cov
        labels, square, (centre, skew) = _parameters("cov", cov, mean=mean, rho=rho)
        shape = checks.positive(zeta, "zeta").item()
        law = JointLaw.from_shape(centre, _root(square, "cov"), shape, skew)
        reach = 1 - law.kappa * shape
        checks.require(
            reach <= 1 + _ROUNDING,
            "rho @ inv(correlation) @ rho must be at most 1; shrink rho",
            it=reach,
        )
        return FrozenMultivariateNIG(law._replace(kappa=max(law.kappa, 0.0)), labels, seed)

    def from_mixture(
        self, *, alpha_bar: float, mu: Vector, sigma: ArrayLike, gamma: Vector
    ) -> FrozenMultivariateNIG:
        """Return the law of mu + W gamma + sqrt(W) N(0, sigma), in the parameters of R's ghyp.

        W is inverse Gaussian with mean 1 and shape `alpha_bar`; `sigma` is a covariance matrix.
        """
        labels, square, (centre, skew) = _parameters("sigma", sigma, mu=mu, gamma=gamma)
        zeta = checks.positive(alpha_bar, "alpha_bar").item()
        _root(square, "sigma")
        cov = square + np.outer(skew, skew) / zeta
        law = JointLaw.from_shape(
            centre + skew, _root(cov, "sigma"), zeta, skew / np.sqrt(zeta * cov.diagonal())
        )
        return FrozenMultivariateNIG(law._replace(kappa=max(law.kappa, 0.0)), labels)

    def logpdf(self, x: Vector, *args: Any, **kwds: Any) -> Values:
        """Return the log of the density, for the parameters that follow."""
        return self(*args, **kwds).logpdf(x)

    def pdf(self, x: Vector, *args: Any, **kwds: Any) -> Values:
        """Return the density, for the parameters that follow."""
        return self(*args, **kwds).pdf(x)

    def rvs(
        self,
        *args: Any,
        size: int | tuple[int, ...] | None = 1,
        random_state: Any = None,
        **kwds: Any,
    ) -> Values:
        """Return draws, for these parameters."""
        law = self(*args, **{"seed": self._seed} | kwds)
        return law.rvs(size, random_state)


multivariate_nig: MultivariateNIG = MultivariateNIG()
