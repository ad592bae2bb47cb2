"""Coordinates for the search, free or with some parameters fixed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from nigstats._core import jet, parameters
from nigstats._core.blocks import Floats, Indices, Real
from nigstats._core.parameters import Law
from nigstats._estimation import newton
from nigstats._estimation.sample import Sample

# A start on the edge is moved this far inside, for coordinates that put the edge at infinity.
_LEAST_START_KAPPA = 1e-2


def climb_free(sample: Sample, starts: Floats, rows: Indices, most_steps: int) -> newton.Maxima:
    """Search in the natural coordinates, but with log(1 + heft / unit) for the heft.

    That is linear near the edge, which so stays a plain bound, and logarithmic far from it,
    where the likelihood is more nearly quadratic in the log.
    """
    heft = starts[:, -1]
    # The bend between the two regimes is put somewhat below the start.
    unit = np.where(heft > 0, 0.25 * heft + np.minimum(heft, 0.02), 0.01)

    def objective(points: Floats, among: Indices) -> newton.Derivatives:
        natural, units = points.copy(), unit[among]
        natural[:, -1] = units * np.expm1(points[:, -1])
        value, gradient, hessian = sample.derivatives(natural, rows[among])
        stretch = (natural[:, -1] + units)[:, None]
        gradient[:, -1:] *= stretch
        hessian[:, -1] *= stretch
        hessian[:, :, -1] *= stretch
        hessian[:, -1, -1] += gradient[:, -1]
        return value, gradient, hessian

    starts = starts.copy()
    starts[:, -1] = np.log1p(heft / unit)
    found = newton.maximize(objective, starts, bounded=True, most_steps=most_steps)
    found.point[:, -1] = unit * np.expm1(found.point[:, -1])
    found.gradient[:, -1] /= found.point[:, -1] + unit
    return found


@dataclass(frozen=True)
class FixedChart:
    """Unbounded coordinates for the parameters that are left free.

    They are the mean's coefficients, then those of these that are free: one or two for the
    shape, and log std. A constant's coefficient is the law's pivot, which the data pin down
    even when heavy tails leave the mean vague. Any edge lies at infinity, and Newton's method
    closes a fixed share of the remaining gap to it with each step.
    """

    sample: Sample
    fixed: Mapping[str, Floats]  # a, b or alpha, beta; loc; scale: in each sample's own units

    @classmethod
    def of(cls, sample: Sample, fixed: Mapping[str, float]) -> "FixedChart":
        """Express the fixed values in standard units."""
        powers = {"a": 0, "b": 0, "alpha": 1, "beta": 1, "scale": -1}
        standard = {n: fixed[n] * sample.unit**power for n, power in powers.items() if n in fixed}
        if "loc" in fixed:
            standard["loc"] = (fixed["loc"] - sample.origin[:, 0]) / sample.unit
        return cls(sample, standard)

    @property
    def _classical(self) -> bool:
        return bool(self.fixed.keys() & {"alpha", "beta"})

    def _shapes(self, rows: Indices) -> tuple[Real, Real, Real, Real]:
        """Return the fixed a or alpha, b or beta, loc and scale; None for each that is free."""
        names = ("alpha", "beta") if self._classical else ("a", "b")
        a, b, loc, scale = (self.fixed.get(name) for name in (*names, "loc", "scale"))
        return tuple(None if v is None else v[rows] for v in (a, b, loc, scale))  # type: ignore[return-value]

    def point(self, coordinates: Iterable[Real], rows: Indices) -> list[Real]:
        """Map coordinates to a point; takes jets."""
        coefficients, *law = self.law(coordinates, rows)
        return [*coefficients, *parameters.natural(*law)]

    def law(
        self, coordinates: Iterable[Real], rows: Indices
    ) -> tuple[list[Real], Real, Real, Real]:
        """Map coordinates to the mean's coefficients, gamma, m and the scale; takes jets."""
        a, b, loc, scale = self._shapes(rows)
        rest = list(coordinates)
        zero = 0.0 * rest[0]  # carries the derivatives' shape into what is wholly fixed
        if a is None and b is None:
            variance, shift = np.exp(2.0 * rest.pop()), np.sinh(rest.pop())
            scale = np.exp(rest.pop()) if scale is None else scale
            gamma, m = (scale * scale + shift * shift) / variance, shift / scale
        else:
            std = np.exp(rest.pop()) if scale is None else None
            if b is None:
                m = np.sinh(rest.pop())
                root = a / np.sqrt(1.0 + m * m)
            else:
                root = np.exp(rest.pop()) if a is None else zero + np.sqrt((a - b) * (a + b))
                m = b / root
            if std is not None:
                ratio = root / (1.0 + m * m)
                scale = std * std * ratio if self._classical else std * np.sqrt(ratio)
            gamma = root * scale if self._classical else root
        if loc is not None:
            rest = [loc + scale * m]
        elif self.sample.has_constant:
            rest[0] = rest[0] + _mean_less_pivot(gamma, m, scale)
        return rest, gamma, m, scale

    def coordinates(self, points: Floats, rows: Indices) -> Floats:
        """Return coordinates whose laws resemble those of the points, as starts."""
        a, b, loc, fixed_scale = self._shapes(rows)
        law = Law.from_natural(0.0, *points[:, -3:].T)
        law = law._replace(kappa=np.where(law.kappa > 0, law.kappa, _LEAST_START_KAPPA * law.s**2))
        shape, _, scale = law.standard()
        rest = [] if loc is not None else list(points[:, :-3].T)
        if rest and self.sample.has_constant:
            rest[0] = rest[0] - _mean_less_pivot(shape.gamma, shape.mean, scale)
        if a is None and b is None:
            rest += [np.log(scale)] if fixed_scale is None else []
            shift = scale * shape.mean if loc is None else -loc
            return np.column_stack([*rest, np.arcsinh(shift), np.log(law.std)])
        if b is None:
            rest.append(np.arcsinh(shape.mean))
        elif a is None:
            # Large enough for the fixed b to give little skew.
            root = shape.gamma / scale if self._classical else shape.gamma
            rest.append(np.log(root + abs(b) ** (0.5 if self._classical else 2 / 3)))
        return np.column_stack(rest + ([np.log(law.std)] if fixed_scale is None else []))

    def derivatives(self, coordinates: Floats, rows: Indices) -> newton.Derivatives:
        """Return the log-likelihood with its derivatives by the coordinates."""
        point = self.point(jet.variables(coordinates, curvature=True), rows)
        value, gradient, hessian = self.sample.derivatives(jet.values(point), rows)
        return value, *jet.pull_back(point, gradient, hessian)

    def climb(self, starts: Floats, rows: Indices, most_steps: int) -> newton.Maxima:
        """Search from starts given as points; the maxima are in coordinates."""
        return newton.maximize(
            lambda coordinates, among: self.derivatives(coordinates, rows[among]),
            self.coordinates(starts, rows),
            bounded=False,
            most_steps=most_steps,
        )


def _mean_less_pivot(gamma: Real, m: Real, scale: Real) -> Real:
    return scale * m / (2.0 * gamma + 1.0)
