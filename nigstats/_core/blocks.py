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


def _one_block(first: Real, *others: Real) -> bool:
    """Tell whether the operands are already what a kernel expects."""
    vector = type(first) is np.ndarray and first.ndim == 1 and 1 < first.size <= BLOCK
    ready = first.dtype == np.float64 if vector else type(first) is np.float64
    return ready and all(type(other) is np.float64 for other in others)


@np.errstate(all="ignore")
def blockwise(kernel: Callable[..., Real], *operands: Real, dtype: type | None = None) -> Real:
    """Apply an elementwise kernel to broadcast operands.

    The kernel gets NumPy scalars for operands of one element, whose arithmetic is ten times
    cheaper than an array's, and vectors of one length for the others. The first operand is
    a vector whenever any is, so what derives from it can be updated in place. It may be
    complex, and the result has its type unless `dtype` gives another.
    """
    if _one_block(*operands):
        return np.asarray(kernel(*operands))[()]
    first, *others = (np.asarray(operand) for operand in operands)
    first_type = np.complex128 if first.dtype.kind == "c" else np.float64
    output: Real = np.empty(np.broadcast(first, *others).shape, dtype or first_type)
    values: list[Real] = [first, *(np.float64(v.flat[0]) if v.size == 1 else v for v in others)]
    if output.size == 1:
        output[...] = kernel(first_type(first.flat[0]), *values[1:])
        return output[()]

    varying = [0] + [i for i in range(1, len(values)) if values[i].ndim]
    access: Any = [["readonly"]] * len(varying) + [["writeonly"]]
    with np.nditer(
        [*(values[i] for i in varying), output],
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=access,
        op_dtypes=[first_type, *[np.float64] * (len(varying) - 1), output.dtype],
        casting="same_kind",
        buffersize=BLOCK,
    ) as blocks:
        for *inputs, target in blocks:
            for i, block in zip(varying, inputs, strict=True):
                values[i] = block
            target[...] = kernel(*values)
    return output


def select(condition: Real, if_true: Real, if_false: Real) -> Real:
    """`numpy.where` that keeps a scalar a scalar, at a tenth of the cost."""
    if condition.ndim:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def anywhere(condition: Real) -> bool:
    """`numpy.any`, without its microseconds of dispatch."""
    return bool(np.count_nonzero(condition) if condition.ndim else condition)
