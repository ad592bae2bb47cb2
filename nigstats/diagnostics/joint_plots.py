"""Pictures of a joint fit."""

import numpy as np
lazy from matplotlib.figure import Figure

from nigstats._core.joint import JointLaw, whiten
from nigstats._report import canvas
from nigstats._types import Floats
from nigstats.diagnostics import plots
from nigstats.diagnostics.ordered import Ordered
from nigstats.distributions.multivariate import FrozenMultivariateNIG

_DRAWS = 400_000


class _DistanceLaw:
    """The law of a row's whitened distance from the mean, by simulation with a fixed seed."""

    def __init__(self, law: JointLaw) -> None:
        # The distance needs the direction of the skew, and of the others only their number.
        rng = np.random.default_rng(0)
        slant = np.array([np.linalg.norm(law.slant)])
        along_skew = JointLaw(np.zeros(1), np.eye(1), slant, law.kappa)
        variance, draws = along_skew.mixture((_DRAWS,), rng)
        chi_square = rng.gamma((law.mean.size - 1) / 2, 2.0, _DRAWS)
        squares = draws[:, 0] ** 2 + variance[:, 0] * chi_square
        self._distances = np.sqrt(np.sort(squares))

    def ppf(self, q: Floats) -> Floats:
        return np.interp(q * _DRAWS - 0.5, np.arange(_DRAWS), self._distances)


def panels(values: Floats, law: JointLaw, fig: Figure | None) -> Figure:
    """Check the law in all directions at once, and in the one that most portfolios share."""
    fig = canvas.figure(fig, size=(9, 4.2))
    left, right = fig.subplots(1, 2)

    distances = np.linalg.norm(whiten(law.root, (values - law.mean).T), axis=0)
    subject = plots.Subject(
        Ordered.of(distances), {"NIG": _DistanceLaw(law)}, "Mahalanobis distance"
    )
    plots.qq(subject, left)
    left.set_title("All directions")

    weights = 1 / law.std / law.mean.size
    portfolio = FrozenMultivariateNIG(law, labels=None).portfolio(weights)
    subject = plots.Subject(Ordered.of(values @ weights), {"NIG": portfolio}, "its return")
    plots.qq(subject, right)
    right.set_title("Equal-risk portfolio")
    return fig
