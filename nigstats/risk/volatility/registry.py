"""The volatilities by the names that users pass. A new one is named here, and nowhere else."""

from collections.abc import Iterable
from typing import Literal

from nigstats._data import checks
from nigstats.risk.volatility.base import Constant, Volatility
from nigstats.risk.volatility.blend import Blend
from nigstats.risk.volatility.ewma import EWMA
from nigstats.risk.volatility.gjr import GJR

type VolatilityName = Literal["blend", "ewma", "gjr"] | None
VOLATILITIES: dict[VolatilityName, type[Volatility]] = {
    "blend": Blend,
    "ewma": EWMA,
    "gjr": GJR,
    None: Constant,
}


def make_volatility(
    name: VolatilityName, decay: float | None, input_names: Iterable[str]
) -> Volatility:
    """Return the volatility of this name, or raise if it has no use for the decay or an input."""
    checks.option(name, "volatility", VOLATILITIES)
    kind = VOLATILITIES[name]
    for keyword in input_names:
        if keyword not in kind.inputs:
            users = [repr(key) for key, other in VOLATILITIES.items() if keyword in other.inputs]
            raise ValueError(
                f"{keyword} belongs to volatility={' or '.join(users)}. Pass that, or drop "
                f"{keyword}."
            )
    if decay is None:
        return kind()
    checks.require(0 < decay < 1, "decay must lie between 0 and 1, such as 0.94", decay=decay)
    if kind is not EWMA:
        raise ValueError("decay belongs to volatility='ewma'. Pass that too, or drop decay.")
    return EWMA(decay)
