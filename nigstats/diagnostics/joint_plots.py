"""Pictures of a joint fit."""

from typing import TYPE_CHECKING

import numpy as np

from nigstats._core.joint import JointLaw, whiten
from nigstats._report import canvas
from nigstats._types import Floats
from nigstats.diagnostics import plots
from nigstats.diagnostics.ordered import Ordered
from nigstats.distributions.multivariate import FrozenMultivariateNIG

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRAWS = 400_000


class _Distance:
    """The law of a row's whitened distance from the mean, by simulation with a fixed seed."""

    def __init__(self, law: JointLaw) -> None:
        # The distance needs the direction of the skew, and of the others only their number.
        rng, along = np.random.default_rng(0), np.array([np.linalg.norm(law.slant)])
        variance, draws = JointLaw(np.zeros(1), np.eye(1), along, law.kappa).mixture((_DRAWS,), rng)
        others = rng.gamma((law.mean.size - 1) / 2, 2.0, _DRAWS)
        self._distances = np.sqrt(np.sort(draws[:, 0] ** 2 + variance[:, 0] * others))

    def ppf(self, q: Floats) -> Floats:
        return np.interp(q * _DRAWS - 0.5, np.arange(_DRAWS), self._distances)


def panels(values: Floats, law: JointLaw, fig: "Figure | None") -> "Figure":
    """Check the law in all directions at once, and in the one that most portfolios share."""
    fig, weights = canvas.figure(fig, size=(9, 4.2)), 1 / law.std / law.mean.size
    distances = np.linalg.norm(whiten(law.root, (values - law.mean).T), axis=0)
    cases = {
        "All directions": (distances, _Distance(law), "Mahalanobis distance"),
        "Equal-risk portfolio": (
            values @ weights,
            FrozenMultivariateNIG(law, None).portfolio(weights),
            "its return",
        ),
    }
    for ax, (title, (sample, fitted, name)) in zip(fig.subplots(1, 2), cases.items(), strict=True):
        plots.qq(plots.Subject(Ordered.of(sample), {"NIG": fitted}, name), ax)
        ax.set_title(title)
    return fig
