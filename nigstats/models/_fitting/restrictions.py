"""Linear restrictions on a model's parameters."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import patsy
from scipy import linalg

from nigstats._data import checks
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices, Mask
from nigstats.models._family.base import Family

_REDUNDANT = 1e-12


def parse(constraints: Any, names: Sequence[Any]) -> tuple[Floats, Floats]:
    """Return R and q of R @ params = q, from a mapping or from whatever `t_test` takes."""
    if isinstance(constraints, Mapping | pd.Series):
        matrix, values = np.zeros((len(constraints), len(names))), []
        for row, (name, value) in zip(matrix, constraints.items(), strict=True):
            row[list(names).index(checks.option(name, "A fixed parameter", names))] = 1.0
            values.append(checks.finite(value, str(name)).item())
        return matrix, np.array(values)
    try:
        parsed = patsy.DesignInfo([str(name) for name in names]).linear_constraint(constraints)
    except (patsy.PatsyError, ValueError) as error:
        raise ValueError(
            f"The restrictions must be linear in {list(names)}, as in 'beta = 0' or "
            f"{{'beta': 0}}: {error}"
        ) from None
    return parsed.coefs, checks.finite(parsed.constants.ravel(), "The restrictions' values")


@dataclass(frozen=True)
class Restrictions:
    """matrix @ params = values, solved as params = origin + basis @ params[free]."""

    matrix: Floats
    values: Floats
    origin: Floats
    basis: Floats
    free: Indices

    @classmethod
    @functools.lru_cache(maxsize=16)
    def none(cls, size: int) -> Self:
        """Leave all parameters free."""
        return cls(np.empty((0, size)), np.empty(0), np.zeros(size), np.eye(size), np.arange(size))

    @classmethod
    def of(cls, matrix: Floats, values: Floats, family: Family) -> Self:
        """Solve restrictions that each stay within one design, or fix one own parameter."""
        count, size = matrix.shape
        if not count:
            return cls.none(size)
        touched = np.array([(matrix[:, place] != 0).any(axis=1) for place in family.slices])
        if (touched.sum(axis=0) > 1).any() or (
            np.count_nonzero(matrix[:, family.own], axis=1) > 1
        ).any():
            raise ValueError(
                "A restriction may relate the coefficients of one design, or fix one of "
                f"{', '.join(family.names)}. Test any other with wald_test."
            )
        lengths = abs(matrix).max(axis=1, keepdims=True)
        scaled = matrix / np.where(lengths > 0, lengths, 1.0)
        triangle, order = linalg.qr(scaled, mode="r", pivoting=True)
        if count > size or abs(triangle.diagonal()).min() < _REDUNDANT:
            raise ValueError("The restrictions repeat or contradict one another. Drop one.")
        bound, free = order[:count], np.sort(order[count:])
        origin, basis = np.zeros(size), np.eye(size)[:, free]
        solved = np.linalg.solve(matrix[:, bound], np.column_stack([values, -matrix[:, free]]))
        origin[bound], basis[bound] = solved[:, 0], solved[:, 1:]
        found = cls(matrix, values, origin, basis, free)
        family.check(found.own(family))
        return found

    def __len__(self) -> int:
        return len(self.values)

    @functools.cached_property
    def fixed(self) -> Mask:
        """Marks the parameters that have a value of their own."""
        return abs(self.basis).max(axis=1, initial=0.0) <= _REDUNDANT

    def settled(self, matrix: Floats) -> Mask:
        """Mark the combinations of the parameters whose values the restrictions settle."""
        moved = abs(matrix @ self.basis) > _REDUNDANT * (abs(matrix) @ abs(self.basis))
        return ~np.logical_or.reduce(moved, axis=-1)

    def own(self, family: Family) -> dict[str, float]:
        """Return the family's own parameters that are fixed."""
        if not self:
            return {}
        held = zip(family.names, self.fixed[family.own], self.origin[family.own], strict=True)
        return {name: float(value) for name, fixed, value in held if fixed}

    def also(self, place: int, value: float, family: Family) -> Self:
        """Fix one more parameter."""
        matrix = np.vstack([self.matrix, np.eye(len(self.origin))[place]])
        return self.of(matrix, np.append(self.values, value), family)

    def reduce(self, data: Data, family: Family) -> Data:
        """Return data whose designs have a column for each free coefficient, and offsets."""
        designs, offsets = [data.mean, data.scale, data.skew], [0.0, 0.0, 0.0]
        for part, place in enumerate(family.slices[:3]):
            among = (self.free >= place.start) & (self.free < place.stop)
            if (design := designs[part]) is not None and among.sum() < design.shape[1]:
                offsets[part] = design @ self.origin[place]  # type: ignore[call-overload]
                designs[part] = design @ self.basis[place][:, among]
        mean, scale, skew = designs
        return Data(data.values - offsets[0], mean, data.weights, scale, skew, *offsets[1:])
