"""Broadcast, cast to double and cut into cache-sized blocks: once, for every kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nigstats._core import allocator as allocator
from nigstats._types import Real

# Several temporaries of this length fit in a level-2 cache, and the cost of a NumPy call
# is spread over enough elements to vanish.
BLOCK = 16384
NAN = np.float64("nan")


def _is_one_block(first: Real, *others: Real) -> bool:
    """Tell whether the operands are already what a kernel expects."""
    if type(first) is np.ndarray:
        is_ready = first.ndim == 1 and 1 < first.size <= BLOCK and first.dtype == np.float64
    else:
        is_ready = type(first) is np.float64
    return is_ready and all(type(other) is np.float64 for other in others)


@np.errstate(all="ignore")
def blockwise(kernel: Callable[..., Real], *operands: Real, dtype: type | None = None) -> Real:
    """Apply an elementwise kernel to broadcast operands.

    The kernel gets NumPy scalars for operands of one element, whose arithmetic is ten times
    cheaper than an array's, and vectors of one length for the others. The first operand is
    a vector whenever any is, so what derives from it can be updated in place. It may be
    complex, and the result has its type unless `dtype` gives another.
    """
    if _is_one_block(*operands):
        return np.asarray(kernel(*operands))[()]

    first, *others = (np.asarray(operand) for operand in operands)
    first_type = np.complex128 if first.dtype.kind == "c" else np.float64
    output: Real = np.empty(np.broadcast(first, *others).shape, dtype or first_type)
    rest = [np.float64(other.flat[0]) if other.size == 1 else other for other in others]
    if output.size == 1:
        output[...] = kernel(first_type(first.flat[0]), *rest)
        return output[()]
    _fill_by_blocks(output, kernel, [first, *rest], first_type)
    return output


def _fill_by_blocks(
    output: Real, kernel: Callable[..., Real], arguments: list[Real], first_type: type
) -> None:
    """Cut the first argument and all other arrays into blocks; scalars pass as they are."""
    places = [place for place, value in enumerate(arguments) if place == 0 or value.ndim]
    arrays = [arguments[place] for place in places]
    types = [first_type if place == 0 else np.float64 for place in places]
    access: Any = [["readonly"] for _ in places]
    with np.nditer(
        [*arrays, output],
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=[*access, ["writeonly"]],
        op_dtypes=[*types, output.dtype],
        casting="same_kind",
        buffersize=BLOCK,
    ) as iterator:
        for *blocks, target in iterator:
            for place, block in zip(places, blocks, strict=True):
                arguments[place] = block
            target[...] = kernel(*arguments)


def select(condition: Real, if_true: Real, if_false: Real) -> Real:
    """`numpy.where` that keeps a scalar a scalar, at a tenth of the cost."""
    if condition.ndim:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def anywhere(condition: Real) -> bool:
    """`numpy.any`, without its microseconds of dispatch."""
    return bool(np.count_nonzero(condition) if condition.ndim else condition)
