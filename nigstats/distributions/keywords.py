"""The keywords of scipy's methods: their types, and the reading of those of `fit`."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict, get_args

from numpy.typing import ArrayLike

from nigstats._data import checks
from nigstats._types import Seed, Size

if TYPE_CHECKING:
    from nigstats.distributions.base import DropIn

FitMethod = Literal["mle", "mm"]
type ScipyOptimizer = Callable[..., object] | str

_METHODS = get_args(FitMethod)


class ParameterKwargs(TypedDict, total=False):
    """The parameters by name; only the NIG law has the shapes a and b."""

    a: ArrayLike
    b: ArrayLike
    loc: ArrayLike
    scale: ArrayLike


class RvsKwargs(ParameterKwargs, total=False):
    """The keywords of `rvs`."""

    size: Size
    random_state: Seed


class StatsKwargs(ParameterKwargs, total=False):
    """The keywords of `stats`."""

    moments: str


class QuadKwargs(TypedDict, total=False):
    """The keywords that `expect` hands to `scipy.integrate.quad`."""

    epsabs: float
    epsrel: float
    limit: int
    points: ArrayLike | None
    weight: Literal["cos", "sin", "alg", "alg-loga", "alg-logb", "alg-log", "cauchy"] | None
    wvar: float | tuple[float, float] | None
    wopts: tuple[int, ArrayLike] | None
    maxp1: int
    limlst: int
    complex_func: bool
    full_output: bool | int


class FitKwargs(TypedDict, total=False):
    """The keywords of every law's `fit`."""

    loc: float
    scale: float
    floc: float | None
    fscale: float | None
    method: FitMethod | Literal["MLE", "MM"]
    optimizer: ScipyOptimizer | None


class NIGFitKwargs(FitKwargs, total=False):
    """The keywords of `norminvgauss.fit`, with three ways to fix each shape."""

    fa: float | None
    f0: float | None
    fix_a: float | None
    fb: float | None
    f1: float | None
    fix_b: float | None


class FitKeywords(NamedTuple):
    """What a call of `fit` asks for; parameters go by name."""

    fixed: dict[str, float]
    guesses: dict[str, float]
    by_moments: bool
    optimizer: ScipyOptimizer | None


# A call with the data alone.
PLAIN = FitKeywords({}, {}, by_moments=False, optimizer=None)


def read(law: DropIn[Any], args: Sequence[float], kwds: Mapping[str, Any]) -> FitKeywords:
    """Sort and check the arguments that follow the data in a call of `fit`."""
    names = law._parameter_names
    unread = dict(kwds)

    if len(args) > law.numargs:
        raise TypeError("Too many input arguments: give guesses for loc and scale by keyword.")
    guesses = dict(zip(names, args, strict=False))
    guesses |= {name: unread.pop(name) for name in ("loc", "scale") if name in unread}

    fixed = _pop_fixed(unread, names, law.numargs)
    if len(fixed) == len(names):
        raise ValueError("All parameters fixed. There is nothing to optimize.")

    method = checks.option(unread.pop("method", "mle").lower(), "method", _METHODS)
    optimizer = unread.pop("optimizer", None)
    if unread:
        fixers = ", ".join(f"f{name}" for name in names)
        raise TypeError(f"Unknown arguments: {unread}. Fix a parameter with {fixers}.")
    return FitKeywords(fixed, guesses, by_moments=method == "mm", optimizer=optimizer)


def _pop_fixed(kwds: dict[str, Any], names: list[str], n_shapes: int) -> dict[str, float]:
    """Take out the keywords that fix parameters, and return their values by the parameter."""
    fixed = {}
    for position, name in enumerate(names):
        aliases = [f"f{name}"]
        if position < n_shapes:
            aliases += [f"f{position}", f"fix_{name}"]
        used = {}
        for alias in aliases:
            value = kwds.pop(alias, None)
            if value is not None:
                used[alias] = value
        if len(used) > 1:
            raise ValueError(f"{' and '.join(used)} fix the same parameter. Give one of them.")
        if used:
            alias, value = used.popitem()
            check = checks.positive if name in ("a", "scale") else checks.finite
            fixed[name] = check(value, alias).item()
    return fixed
