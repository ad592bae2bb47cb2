"""Linear restrictions on a model's parameters."""

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import patsy
from numpy.typing import ArrayLike
from scipy import linalg

from nigstats._data import checks
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices, Mask
from nigstats.models._family.base import Family

# Text such as "a = b", values by name, a matrix R, or R and q of R @ params = q.
type Constraints = str | Mapping[Any, float] | ArrayLike | tuple[ArrayLike, ArrayLike]

# Below this, an entry of a matrix that was scaled to 1 is the rounding of a zero.
_ROUNDING = 1e-12


def parse(constraints: Constraints, names: Sequence[Hashable]) -> tuple[Floats, Floats]:
    """Return R and q of R @ params = q, from a mapping or from whatever `t_test` takes."""
    if isinstance(constraints, Mapping | pd.Series):
        return _fixing(constraints, list(names))
    try:
        parsed = patsy.DesignInfo([str(name) for name in names]).linear_constraint(constraints)
    except (patsy.PatsyError, ValueError) as error:
        raise ValueError(
            f"The restrictions must be linear in {list(names)}, as in 'beta = 0' or "
            f"{{'beta': 0}}: {error}"
        ) from None
    return parsed.coefs, checks.finite(parsed.constants.ravel(), "The restrictions' values")


def _fixing(by_name: Mapping[Any, Any] | pd.Series, names: list[Hashable]) -> tuple[Floats, Floats]:
    matrix = np.zeros((len(by_name), len(names)))
    values = np.zeros(len(by_name))
    for row, (name, value) in enumerate(by_name.items()):
        checks.option(name, "A fixed parameter", names)
        matrix[row, names.index(name)] = 1.0
        values[row] = checks.finite(value, str(name)).item()
    return matrix, values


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
    def none(cls, n_params: int) -> Self:
        """Leave all parameters free."""
        return cls(
            matrix=np.empty((0, n_params)),
            values=np.empty(0),
            origin=np.zeros(n_params),
            basis=np.eye(n_params),
            free=np.arange(n_params),
        )

    @classmethod
    def of(cls, matrix: Floats, values: Floats, family: Family) -> Self:
        """Solve restrictions that each stay within one design, or fix one parameter of the law."""
        count, n_params = matrix.shape
        if not count:
            return cls.none(n_params)
        _check_supported(matrix, family)
        bound, free = _bound_and_free(matrix)

        solved = np.linalg.solve(matrix[:, bound], np.column_stack([values, -matrix[:, free]]))
        origin = np.zeros(n_params)
        origin[bound] = solved[:, 0]
        basis = np.eye(n_params)[:, free]
        basis[bound] = solved[:, 1:]

        restrictions = cls(matrix, values, origin, basis, free)
        family.check(restrictions.fixed_law_params(family))
        return restrictions

    def __len__(self) -> int:
        return len(self.values)

    @functools.cached_property
    def fixed(self) -> Mask:
        """Marks the parameters that have a value of their own."""
        return abs(self.basis).max(axis=1, initial=0.0) <= _ROUNDING

    def settled(self, matrix: Floats) -> Mask:
        """Mark the combinations of the parameters whose values the restrictions settle."""
        moves = abs(matrix @ self.basis) > _ROUNDING * (abs(matrix) @ abs(self.basis))
        return ~np.logical_or.reduce(moves, axis=-1)

    def fixed_law_params(self, family: Family) -> dict[str, float]:
        """Return the values of those of the law's parameters that are fixed."""
        if not self:
            return {}
        positions = enumerate(family.law_names, start=family.n_coefficients)
        return {name: float(self.origin[i]) for i, name in positions if self.fixed[i]}

    def free_in(self, group: slice) -> Mask:
        """Mark, among the free parameters, those of one group."""
        return (self.free >= group.start) & (self.free < group.stop)

    def also_fixing(self, position: int, value: float, family: Family) -> Self:
        """Return the restrictions with one more parameter fixed."""
        matrix = np.vstack([self.matrix, np.eye(family.n_params)[position]])
        return self.of(matrix, np.append(self.values, value), family)

    def reduce(self, data: Data, family: Family) -> Data:
        """Return data whose designs have a column for each free coefficient, and offsets."""
        mean, mean_offset = self._reduce_design(data.mean, family.mean_slice)
        scale, scale_offset = self._reduce_design(data.scale, family.scale_slice)
        skew, skew_offset = self._reduce_design(data.skew, family.skew_slice)
        return data._replace(
            values=data.values - mean_offset,
            mean=mean,
            scale=scale,
            skew=skew,
            scale_offset=scale_offset,
            skew_offset=skew_offset,
        )

    def _reduce_design(
        self, design: Floats | None, group: slice
    ) -> tuple[Floats | None, Floats | float]:
        is_free = self.free_in(group)
        if design is None or is_free.sum() == design.shape[1]:
            return design, 0.0
        return design @ self.basis[group][:, is_free], design @ self.origin[group]


def _check_supported(matrix: Floats, family: Family) -> None:
    touches_group = np.array([matrix[:, group].any(axis=1) for group in family.slices])
    crosses_groups = touches_group.sum(axis=0) > 1
    relates_law_params = np.count_nonzero(matrix[:, family.law_slice], axis=1) > 1
    if (crosses_groups | relates_law_params).any():
        raise ValueError(
            "A restriction may relate the coefficients of one design, or fix one of "
            f"{', '.join(family.law_names)}. Test any other with wald_test."
        )


def _bound_and_free(matrix: Floats) -> tuple[Indices, Indices]:
    """Choose a parameter for each restriction to determine, by a pivoted QR decomposition."""
    count, n_params = matrix.shape
    lengths = abs(matrix).max(axis=1, keepdims=True)
    scaled = matrix / np.where(lengths > 0, lengths, 1.0)
    triangle, order = linalg.qr(scaled, mode="r", pivoting=True)
    if count > n_params or abs(triangle.diagonal()).min() < _ROUNDING:
        raise ValueError("The restrictions repeat or contradict one another. Drop one.")
    return order[:count].astype(np.intp), np.sort(order[count:]).astype(np.intp)
