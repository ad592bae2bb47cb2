"""The joint Normal Inverse Gaussian law, in the manner of scipy's `multivariate_t`."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from nigstats._core.joint import JointLaw
from nigstats._core.parameters import Law
from nigstats._core.sampling import Random
from nigstats._data import checks
from nigstats._types import Floats, Labelled, Rows, Seed, Size, Values
from nigstats.distributions import allocation, joint_arguments
from nigstats.distributions._scipy_private import check_random_state
from nigstats.distributions.allocation import Measure
from nigstats.distributions.joint_arguments import Bounds, Matrix, Vector
from nigstats.distributions.nig import FrozenNIG, norminvgauss

# rho may overshoot the edge of the family by this much rounding.
_OVERSHOOT = 1e-9


class Moments(NamedTuple):
    """A mean and a covariance."""

    mean: Labelled
    cov: Labelled


class _Seeded:
    """Holds the generator that `rvs` uses unless it is given one, as scipy's laws do."""

    # None stands for NumPy's global generator, which a pickle must not copy.
    _seed: Random | None = None

    @property
    def random_state(self) -> Random:
        """The generator of the draws; set it to a seed or to another generator."""
        return check_random_state(self._seed)

    @random_state.setter
    def random_state(self, seed: Seed) -> None:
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

    def __init__(self, law: JointLaw, labels: pd.Index | None, seed: Seed = None) -> None:
        self._law = law
        self.labels = labels
        self.dim = law.mean.size
        self.random_state = seed

    def __repr__(self) -> str:
        return f"<nigstats.multivariate_nig of {self.dim} variables, zeta={self.zeta:.4g}>"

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
        law = self._law
        margins = Law.from_shape(law.mean, law.std, law.zeta, law.skew / law.std)
        mean, std, skew, kurtosis = margins.moments()
        by_letter = {"m": mean, "v": std**2, "s": skew, "k": kurtosis}
        wanted = [self._labelled(value) for letter, value in by_letter.items() if letter in moments]
        return wanted[0] if len(wanted) == 1 else tuple(wanted)

    @np.errstate(all="ignore")
    def logpdf(self, x: Vector) -> Values:
        """Return the log of the density at points whose last axis holds the variables.

        As in scipy, axes of length 1 are dropped.
        """
        points = joint_arguments.points(x, self.labels, self.dim)
        values = self._law.logpdf(points.reshape(-1, self.dim))
        return _squeezed(values.reshape(points.shape[:-1]))

    def pdf(self, x: Vector) -> Values:
        """Return the density."""
        return np.exp(self.logpdf(x))

    def rvs(self, size: Size = 1, random_state: Seed = None) -> Values:
        """Return draws along the last axis; as in scipy, axes of length 1 are dropped."""
        rng = self.random_state if random_state is None else check_random_state(random_state)
        lengths = np.atleast_1d(1 if size is None else size).tolist()
        shape = tuple(checks.count(length, "size", least=0) for length in lengths)
        _, draws = self._law.mixture(shape, rng)
        return _squeezed(draws)

    def marginal(self, dimensions: Hashable | Iterable[Hashable]) -> FrozenMultivariateNIG:
        """Return the joint law of some variables, by label, number or mask."""
        keys = joint_arguments.selected(dimensions, self._names)
        positions = joint_arguments.positions(keys, self.labels, self.dim)
        labels = None if self.labels is None else self.labels[positions]
        return FrozenMultivariateNIG(self._law.margin(positions), labels, self._seed)

    def portfolio(self, weights: Vector) -> FrozenNIG:
        """Return the law of the weighted sum, as a frozen `norminvgauss`."""
        law = self._law
        vector = joint_arguments.weights(weights, self._names)
        exposure = vector @ law.root
        std = np.linalg.norm(exposure)
        # The skew along the portfolio stays skew. That in other directions becomes tail weight.
        along = exposure @ law.slant / std
        across = law.slant - along * exposure / std
        total = Law(vector @ law.mean, std, along, law.kappa + across @ across)
        return norminvgauss(*total.inside().scipy())

    def contributions(
        self, weights: Vector, level: float = 0.975, measure: Measure = "es"
    ) -> Labelled:
        """Return what each variable adds to a portfolio's risk: losses that sum to the total.

        Each is that position's mean loss when the portfolio's is beyond ("es") or at ("var") its
        value at risk. A hedge's is negative.
        """
        checks.option(measure, "measure", allocation.MEASURES)
        vector = joint_arguments.weights(weights, self._names)
        level = checks.confidence(level).item()
        return self._labelled(allocation.contributions(self._law, vector, level, measure))

    @np.errstate(all="ignore")
    def conditional(self, given: Mapping[Any, float] | pd.Series) -> Moments:
        """Return the mean and the covariance of the other variables, given the values of some."""
        if not isinstance(given, Mapping | pd.Series):
            raise ValueError("given must map variables to their values, as in {'XOM': -0.1}.")
        positions = joint_arguments.positions(list(given.keys()), self.labels, self.dim)
        values = checks.finite([value for _, value in given.items()], "given")
        others = np.delete(np.arange(self.dim), positions)
        mean, cov = self._law.conditional(positions, values, others)
        if not np.isfinite(mean).all():
            raise ValueError(
                "The given values lie outside the support of this law, which is on the edge."
            )
        return Moments(self._labelled(mean, others), self._labelled(cov, others))

    def min_es(self, level: float = 0.975, bounds: Bounds | None = None) -> Labelled:
        """Return the weights that sum to 1 and have the least expected shortfall.

        `bounds` is a tuple (lower, upper), each None, one number for all, or one for each variable;
        (0, 1) forbids short positions.
        """
        lower, upper = joint_arguments.bounds(bounds, self._names)
        level = checks.confidence(level).item()
        return self._labelled(allocation.least_shortfall(self._law, level, lower, upper))

    @property
    def _names(self) -> list[Hashable]:
        return list(range(self.dim) if self.labels is None else self.labels)

    def _labelled(self, values: Floats, positions: Rows = slice(None)) -> Labelled:
        """Return a vector or a matrix over some of the variables, with any labels."""
        if self.labels is None:
            return values.copy()
        labels = self.labels[positions]
        if values.ndim == 1:
            return pd.Series(values, index=labels, copy=True)
        return pd.DataFrame(values, index=labels, columns=labels)


def _squeezed(values: Floats) -> Values:
    """Drop the axes of length 1, and return a lone value as a scalar."""
    return cast(Values, values.squeeze()[()])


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
        cov: Matrix | None = 1.0,
        *,
        zeta: float,
        rho: Vector = 0.0,
        seed: Seed = None,
    ) -> FrozenMultivariateNIG:
        """Return the frozen law with this mean, covariance and shapes.

        It exists if rho @ inv(correlation) @ rho is at most 1; at 1 it is on the family's edge.
        `mean`, `cov` and `seed` are as for scipy's `multivariate_normal`.
        """
        mean = 0.0 if mean is None else mean
        cov = 1.0 if cov is None else cov
        labels, cov, (mean, rho) = joint_arguments.parameters("cov", cov, mean=mean, rho=rho)
        zeta = checks.positive(zeta, "zeta").item()
        law = JointLaw.from_shape(mean, joint_arguments.cholesky(cov, "cov"), zeta, rho)
        asymmetry = 1 - law.kappa * zeta
        rule = "rho @ inv(correlation) @ rho must be at most 1; shrink rho"
        checks.require(asymmetry <= 1 + _OVERSHOOT, rule, it=asymmetry)
        return FrozenMultivariateNIG(law._replace(kappa=max(law.kappa, 0.0)), labels, seed)

    def from_mixture(
        self, *, alpha_bar: float, mu: Vector, sigma: Matrix, gamma: Vector
    ) -> FrozenMultivariateNIG:
        """Return the law of mu + W gamma + sqrt(W) N(0, sigma), in the parameters of R's ghyp.

        W is inverse Gaussian with mean 1 and shape `alpha_bar`; `sigma` is a covariance matrix.
        """
        labels, sigma, (mu, gamma) = joint_arguments.parameters("sigma", sigma, mu=mu, gamma=gamma)
        zeta = checks.positive(alpha_bar, "alpha_bar").item()
        joint_arguments.cholesky(sigma, "sigma")  # raises unless it is positive definite
        cov = sigma + np.outer(gamma, gamma) / zeta
        rho = gamma / np.sqrt(zeta * cov.diagonal())
        law = JointLaw.from_shape(mu + gamma, joint_arguments.cholesky(cov, "sigma"), zeta, rho)
        return FrozenMultivariateNIG(law._replace(kappa=max(law.kappa, 0.0)), labels)

    def logpdf(
        self,
        x: Vector,
        mean: Vector | None = None,
        cov: Matrix | None = 1.0,
        *,
        zeta: float,
        rho: Vector = 0.0,
    ) -> Values:
        """Return the log of the density."""
        return self(mean, cov, zeta=zeta, rho=rho).logpdf(x)

    def pdf(
        self,
        x: Vector,
        mean: Vector | None = None,
        cov: Matrix | None = 1.0,
        *,
        zeta: float,
        rho: Vector = 0.0,
    ) -> Values:
        """Return the density."""
        return self(mean, cov, zeta=zeta, rho=rho).pdf(x)

    def rvs(
        self,
        mean: Vector | None = None,
        cov: Matrix | None = 1.0,
        *,
        zeta: float,
        rho: Vector = 0.0,
        size: Size = 1,
        random_state: Seed = None,
    ) -> Values:
        """Return random draws."""
        return self(mean, cov, zeta=zeta, rho=rho, seed=self._seed).rvs(size, random_state)


multivariate_nig: MultivariateNIG = MultivariateNIG()
