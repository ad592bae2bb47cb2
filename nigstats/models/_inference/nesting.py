"""Whether one fit is a special case of another, and in which directions the two differ."""

from collections.abc import Sequence
from typing import Any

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
    "beta": "skew",
    "skew": "skew",
    "alpha": "excess_kurtosis",
    "kappa": "excess_kurtosis",
}
_NOT_NESTED = (
    "The argument must be a special case of this model, with fewer free parameters: call "
    "full.compare_lr_test(restricted). Compare other models by their AIC."
)


def _held(estimator: Estimator) -> dict[str, float]:
    """Return the law's parameters that are fixed, with what that implies."""
    return estimator.family.with_implied(estimator.restrictions.fixed_law_params(estimator.family))


def _spans(estimator: Estimator, data: Data) -> list[tuple[Floats, Floats]]:
    """Return the columns and the offset that give the mean, the log std and the skewness."""
    # Of zeros, the reduction leaves minus the mean's offset, with all the digits of a tiny one.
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
        (mean_design(reduced), -reduced.values[0]),
        (scale, np.broadcast_to(reduced.scale_offset, size)),
        (skew, np.broadcast_to(reduced.skew_offset, size)),
    ]


def _within(inner: Floats, outer: Floats) -> bool:
    """Tell whether some columns lie in the span of others."""
    inner = inner / abs(inner).max(axis=0, initial=np.finfo(float).tiny)
    basis = np.linalg.qr(outer).Q
    left = inner - basis @ (basis.T @ inner)
    return bool(np.linalg.norm(left) <= _OUTSIDE * np.linalg.norm(inner))


def _same_rows(full: Data, restricted: Data) -> tuple[Data, Data]:
    """Return both data with their rows in one order, or raise if they differ."""
    if not np.array_equal(full.values, restricted.values):
        full = full.take(np.lexsort((full.counts, full.values[0])))
        restricted = restricted.take(np.lexsort((restricted.counts, restricted.values[0])))
    same_values = np.array_equal(full.values, restricted.values)
    if not (same_values and np.array_equal(full.counts, restricted.counts)):
        raise ValueError(
            "The two fits are to different data or weights. Fit both to the same rows."
        )
    return full, restricted


def coefficients_by_designs(full: Fit, restricted: Fit) -> Floats:
    """Return the combinations of the full fit's coefficients that the other holds.

    Raises unless both are to the same data, and the one's designs hold the other's.
    """
    mine, theirs = _same_rows(full.data, restricted.data)
    outer_spans = _spans(full.estimator, mine)
    inner_spans = _spans(restricted.estimator, theirs)
    free = full.estimator.restrictions.free
    tested = []
    for part, place in enumerate(full.estimator.family.design_slices):
        outer, outer_offset = outer_spans[part]
        inner, inner_offset = inner_spans[part]
        tolerance = _OUTSIDE * abs(outer_offset).max()
        needed = inner
        if not np.allclose(inner_offset, outer_offset, _OUTSIDE, tolerance):
            needed = np.column_stack([inner, inner_offset - outer_offset])
        if not _within(needed, outer):
            raise ValueError(f"The models are not nested. {_NOT_NESTED}")

        coefficients = free[(place.start <= free) & (free < place.stop)]
        if coefficients.size > inner.shape[1]:
            # The restricted model holds what the outer columns can do and the inner ones cannot.
            basis, triangle = np.linalg.qr(outer)
            beyond = np.linalg.qr(basis.T @ inner, mode="complete").Q[:, inner.shape[1] :]
            rows = np.zeros((beyond.shape[1], full.params.size))
            rows[:, coefficients] = beyond.T @ triangle
            tested.append(rows)
    return np.vstack([np.empty((0, full.params.size)), *tested])


def coefficients_by_names(
    full: Estimator, names: Sequence[Any], restricted: Estimator, their_names: Sequence[Any]
) -> Floats:
    """Return the same for fits whose data have been removed, as far as the names tell."""
    mine = list(names[: full.family.n_coefficients])
    theirs = list(their_names[: restricted.family.n_coefficients])
    if not set(theirs) <= set(mine):
        raise ValueError("The models are not nested: the argument has regressors of its own.")
    if not mine:
        return np.empty((0, len(names)))
    each = np.eye(len(mine))
    shared = each[:, [mine.index(name) for name in theirs]]
    movable = shared @ restricted.restrictions.basis[: len(theirs)]
    # A model that lacks a design still has that design's constant.
    constants = [
        prefix + name
        for prefix, width in zip(("", "scale_", "skew_"), restricted.family.widths, strict=True)
        for name in _CONSTANTS
        if not width
    ]
    movable = np.hstack([movable, each[:, [name in constants for name in mine]]])
    held = linalg.null_space(movable.T).T
    return np.pad(held, [(0, 0), (0, len(names) - len(mine))])


def degrees_of_freedom(full: Estimator, restricted: Estimator, gain: float) -> int:
    """Return the number of restrictions; raise unless the one's law can be the other's."""
    family, mine = full.family, _held(full)
    mine.pop("skew", None)  # that is a matter of the designs
    df = full.restrictions.free.size - restricted.restrictions.free.size
    related = restricted.family.distribution in (family.distribution, *family.limits)
    if not related or df <= 0 or not mine.items() <= _held(restricted).items() or gain < -_ROUNDING:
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
    rows = [*uncertainty.jacobian_of(coefficients)]
    held = _held(restricted).keys() - _held(full).keys()
    if "skew" in held and "beta" in family.law_names:
        held = held - {"skew"} | {"beta"}  # which is 0 without skew, whatever the tails are
    for name in sorted(held):
        if name in family.law_names:
            rows.append(uncertainty.params[family.n_coefficients + family.law_names.index(name)])
        else:  # the two models name their laws differently
            rows.append(uncertainty.moments[MOMENTS.index(_NEAREST_MOMENT[name])])
    return np.reshape(rows, (len(rows), uncertainty.params.shape[1]))
