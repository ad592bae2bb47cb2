"""The ridge of a censored likelihood: its maxima as one parameter of the law is moved.

A whole search for each value would take seconds in all, since censoring makes every restart
costly. But the maximum moves little from one value to the next, so one run from the last is enough.
"""

from collections.abc import Mapping

import numpy as np

from nigstats._estimation import heavy_tails, starts
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.heavy_tails import HeavyChart
from nigstats._estimation.solution import Solution
from nigstats._types import Floats

# A longer run is creeping towards a boundary, and has next to nothing left to gain.
_MOST_STEPS = 25
_ONLY_SAMPLE = np.zeros(1, np.intp)


class Ridge:
    """The maxima of one sample for fixed values of one parameter, around its estimate."""

    def __init__(
        self, solution: Solution, fixed: Mapping[str, float], name: str, estimate: float
    ) -> None:
        """Take the sample's maximum, the values that it had fixed, and the parameter to move."""
        self._solution = solution
        self._fixed = fixed
        self._name = name
        self._estimate = estimate
        self._is_near_boundary = solution.on_edge[0] or isinstance(solution.chart, HeavyChart)
        self._points = {estimate: solution.point}  # by the parameter's value

    def loglike(self, value: float) -> float:
        """Return the greatest log-likelihood that the parameter allows at this value."""
        likelihood = self._solution.likelihood
        kind = HeavyChart if heavy_tails.applies(likelihood) else FixedChart
        chart = kind(likelihood, {**self._fixed, self._name: value})
        first = chart.starts(self._start_for(value), _ONLY_SAMPLE, keep_peak=True)
        if self._is_near_boundary:
            # The likelihood is level near a boundary, so a run from there may never leave it.
            inside, _ = starts.first(likelihood)
            first = np.vstack([first, chart.starts(inside, _ONLY_SAMPLE)])
        runs = chart.maximize_from(first, _ONLY_SAMPLE.repeat(len(first)), _MOST_STEPS)

        best = runs.value.argmax()
        self._points[value] = runs.point[[best]]
        fall = self._solution.value[0] - runs.value[best]
        return float(self._solution.loglike[0] - fall)

    def _start_for(self, value: float) -> Floats:
        """Return the nearest maximum on the way from the estimate; one beyond may have strayed."""
        low, high = sorted((self._estimate, value))
        on_the_way = [known for known in self._points if low <= known <= high]
        return self._points[min(on_the_way, key=lambda known: abs(known - value))]
