"""The names of types that several layers share."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

# Always doubles, though NumPy's own types often cannot tell.
type Floats = NDArray[np.floating[Any]]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Rows = Indices | slice

# For kernels only: a float, an array or a Jet, whatever arithmetic and ufuncs accept.
type Real = Any
# A pandas object if the model's data had labels, else an array.
type Labelled = Any

type Seed = int | np.integer | np.random.Generator | np.random.RandomState | None
# How many values to draw, as a number or as the shape of an array.
type Size = int | tuple[int, ...] | None
# The limit of the NIG family in which a supremum lies, if it is not inside.
type Boundary = Literal["normal", "inverse_gaussian", "no_mean"] | None

if TYPE_CHECKING:

    class Values(np.ndarray[Any, np.dtype[np.float64]], float):  # type: ignore[misc]
        """A float if all arguments are scalars, else an array; a checker allows either use."""

else:
    Values = np.ndarray
