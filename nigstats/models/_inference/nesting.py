"""Whether one fit is a special case of another, and in which directions the two differ."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.base import mean_design
from nigstats.models._family.linearization import MOMENTS
from nigstats.models._fitting.estimator import Estimator
from nigstats.models._fitting.fit import Fit

# A column lies in a span if no more than this share of its length is outside.
_OUTSIDE = 1e-8
# A special case may come out this much above the full model, by the rounding of two searches.
_ROUNDING = 1e-4
_CONSTANTS = ("const", "Intercept")
# The moment that each parameter of a law has most to do with.
_NEAREST_MOMENT = {
    "mu": "mean",
    "sigma": "std",
    "delta": "std",
    "scale": "std",
    "rate": "std",
    "beta": "skew",
    "skew": "skew",
    "alpha": "excess_kurtosis",
    "kappa": "excess_kurtosis",
}
DIFFERENT_DATA = (
    "The two fits are to different data or weights, or differ in censoring. Fit both to the same "
    "rows."
)
_NOT_NESTED = (
    "The argument must be a special case of this model, with fewer free parameters: call "
    "full.compare_lr_test(restricted). Compare other models by their AIC."
)


def _held(estimator: Estimator) -> dict[str, float]:
    """Return the law's parameters that are fixed, with what that implies."""
    return estimator.family.with_implied(estimator.restrictions.fixed_law_params(estimator.family))


class _AffineSpace(NamedTuple):
    """What one part of the rows' laws can be: an offset plus any combination of some columns."""

    columns: Floats
    offset: Floats


def _spaces(estimator: Estimator, data: Data) -> list[_AffineSpace]:
    """Return those of the mean, the log std and the skewness."""
    # The reduction subtracts the mean's offset from the values. Zeros keep all of its digits.
    zeros = data._replace(values=np.zeros_like(data.values))
    reduced = estimator.restrictions.reduce(zeros, estimator.family)
    size = data.values.size
    scale = np.ones((size, 1)) if reduced.scale is None else reduced.scale
    if reduced.skew is not None:
        skew = reduced.skew
    elif "skew" in _held(estimator):
        skew = np.empty((size, 0))
    else:
        skew = np.ones((size, 1))
    return [
        _AffineSpace(mean_design(reduced), -reduced.values[0]),
        _AffineSpace(scale, np.broadcast_to(reduced.scale_offset, size)),
        _AffineSpace(skew, np.broadcast_to(reduced.skew_offset, size)),
    ]


def _within(inner: _AffineSpace, outer: _AffineSpace) -> bool:
    """Tell whether one space lies in another."""
    needed = inner.columns
    tolerance = _OUTSIDE * abs(outer.offset).max()
    if not np.allclose(inner.offset, outer.offset, rtol=_OUTSIDE, atol=tolerance):
        needed = np.column_stack([needed, inner.offset - outer.offset])
    needed = needed / abs(needed).max(axis=0, initial=np.finfo(float).tiny)
    basis = np.linalg.qr(outer.columns).Q
    outside = needed - basis @ (basis.T @ needed)
    return bool(np.linalg.norm(outside) <= _OUTSIDE * np.linalg.norm(needed))


def _observed(data: Data) -> Floats:
    """Stack all that was observed of each row, apart from its regressors."""
    extents = np.zeros(data.values.size) if data.censoring is None else data.censoring
    return np.array([extents, data.counts, data.values[0]])


def _regressors_by_content(data: Data) -> dict[bytes, Floats]:
    """Return each regressor under a key that does not depend on the order of the rows."""
    designs = [design for design in (data.mean, data.scale, data.skew) if design is not None]
    regressors = [column for design in designs for column in design.T]
    return {column[np.lexsort([column, data.values[0]])].tobytes(): column for column in regressors}


def _sorted(data: Data, tie_breakers: list[Floats]) -> Data:
    return data.take(np.lexsort([*tie_breakers, *_observed(data)]))


def _same_rows(full: Data, restricted: Data) -> tuple[Data, Data]:
    """Return both data with their rows in one order, or raise if they differ."""
    if not np.array_equal(full.values, restricted.values):
        # Rows with one value, as those at a limit have, are told apart by shared regressors.
        of_full = _regressors_by_content(full)
        of_restricted = _regressors_by_content(restricted)
        shared = [content for content in of_full if content in of_restricted]
        full = _sorted(full, [of_full[content] for content in shared])
        restricted = _sorted(restricted, [of_restricted[content] for content in shared])
    if not np.array_equal(_observed(full), _observed(restricted)):
        raise ValueError(DIFFERENT_DATA)
    return full, restricted


def coefficients_by_designs(full: Fit, restricted: Fit) -> Floats:
    """Return the combinations of the full fit's coefficients that the other holds.

    Raises unless both are to the same data, and the one's designs hold the other's.
    """
    full_data, restricted_data = _same_rows(full.data, restricted.data)
    outer_spaces = _spaces(full.estimator, full_data)
    inner_spaces = _spaces(restricted.estimator, restricted_data)
    tested = [np.empty((0, full.params.size))]
    for inner, outer, group in zip(
        inner_spaces, outer_spaces, full.family.design_slices, strict=True
    ):
        if not _within(inner, outer):
            raise ValueError(f"The models are not nested. {_NOT_NESTED}")
        coefficients = full.restrictions.free[full.restrictions.free_in(group)]
        inner_width = inner.columns.shape[1]
        if coefficients.size > inner_width:
            # The restricted model holds what the outer columns can do and the inner ones cannot.
            basis, triangle = np.linalg.qr(outer.columns)
            beyond_inner = np.linalg.qr(basis.T @ inner.columns, mode="complete").Q[:, inner_width:]
            rows = np.zeros((beyond_inner.shape[1], full.params.size))
            rows[:, coefficients] = beyond_inner.T @ triangle
            tested.append(rows)
    return np.vstack(tested)


def coefficients_by_names(
    full: Estimator,
    full_names: Sequence[Hashable],
    restricted: Estimator,
    restricted_names: Sequence[Hashable],
) -> Floats:
    """Return the same for fits whose data have been removed, as far as the names tell."""
    outer = list(full_names[: full.family.n_coefficients])
    inner = list(restricted_names[: restricted.family.n_coefficients])
    if not set(inner) <= set(outer):
        raise ValueError("The models are not nested: the argument has regressors of its own.")
    if not outer:
        return np.empty((0, len(full_names)))

    # The directions, among the full model's coefficients, in which the restricted one can move.
    identity = np.eye(len(outer))
    shared = identity[:, [outer.index(name) for name in inner]]
    by_coefficients = shared @ restricted.restrictions.basis[: len(inner)]
    implicit = _implicit_constants(restricted)
    by_constants = identity[:, [name in implicit for name in outer]]

    held = linalg.null_space(np.hstack([by_coefficients, by_constants]).T).T
    law_params = np.zeros((len(held), len(full_names) - len(outer)))
    return np.hstack([held, law_params])


def _implicit_constants(estimator: Estimator) -> list[str]:
    """Name the constants of the designs that a model lacks, which its law's parameters supply."""
    prefixes = zip(("", "scale_", "skew_"), estimator.family.widths, strict=True)
    return [prefix + name for prefix, width in prefixes if not width for name in _CONSTANTS]


def degrees_of_freedom(full: Estimator, restricted: Estimator, gain: float) -> int:
    """Return the number of restrictions; raise unless the one's law can be the other's."""
    df = full.restrictions.free.size - restricted.restrictions.free.size
    is_related = restricted.family.distribution in (full.family.distribution, *full.family.limits)
    held_by_full = _held(full)
    held_by_full.pop("skew", None)  # that is a matter of the designs
    holds_as_much = held_by_full.items() <= _held(restricted).items()
    if not (is_related and holds_as_much) or df <= 0 or gain < -_ROUNDING:
        raise ValueError(_NOT_NESTED)
    return df


def is_at_edge(full: Estimator, restricted: Estimator) -> bool:
    """Tell whether the restricted model lies on the edge of the full one's family."""
    holds_kappa_at_zero = _held(restricted).get("kappa") == 0
    return bool(full.family.limits) and holds_kappa_at_zero and "kappa" not in _held(full)


def tested_jacobian(
    full: Estimator, restricted: Estimator, coefficients: Floats, uncertainty: Uncertainty
) -> Floats:
    """Return the Jacobian of all that the restricted model holds, given the coefficients."""
    family = full.family
    rows = list(uncertainty.jacobian_of(coefficients))
    held = _held(restricted).keys() - _held(full).keys()
    if "skew" in held and "beta" in family.law_names:
        held = (held - {"skew"}) | {"beta"}  # which is 0 without skew, whatever the tails are
    for name in sorted(held):
        if name in family.law_names:
            rows.append(uncertainty.params[family.n_coefficients + family.law_names.index(name)])
        else:  # the two models name their laws differently
            rows.append(uncertainty.moments[MOMENTS.index(_NEAREST_MOMENT[name])])
    return np.reshape(rows, (len(rows), uncertainty.params.shape[1]))
