"""Time the public calls beside their peers, and rewrite the manual's tables.

    python benchmarks/speed.py [distribution] [simple_laws] [fitting] [workflows]
        [regression] [censoring] [inference] [forecasts] [joint] [books]

With names, only those groups run, and the manual is left alone. sq-nig, normix and R (with
fBasics, fGarch and gamlss) join in where they are installed.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg")

import platform
import re
import sys
import warnings
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import book_cases
import cases
import feature_cases
import numpy as np
from tables import markdown, publish
from timing import bare_seconds, best_times, peak_bytes, r_seconds

from nigstats._core import likelihood, tails
from nigstats._core.blocks import BLOCK
from nigstats._core.shape import Shape

GROUPS = {
    "The NIG distribution": cases.distribution,
    "The normal and exponential distributions": cases.simple_laws,
    "Fitting": cases.fitting,
    "Checks, rolling fits and backtests": cases.workflows,
    "Regression": feature_cases.regression,
    "Censored regression": feature_cases.censoring,
    "Standard errors, censored samples and scores": feature_cases.inference,
    "Forecasts": feature_cases.forecasts,
    "The joint distribution": feature_cases.joint,
    "Portfolios of 2 assets and 250 days, or more assets and 5,000 days": book_cases.books,
}
HEADER = ["Call", "Size", "Time", "Peak MB", "Times as fast as", "Goal"]
# A burst of other work on the machine slows array code more than it slows the peers. So a row with
# a goal is timed for longer, and always beside its peers.
ROUNDS_FOR_GOAL = 6
# The rows of the performance page. The appendix has all the others.
HEADLINES = [
    ("pdf, logpdf", 10**6),
    ("cdf, sf, logcdf, logsf", 10**6),
    ("ppf, isf", 10**6),
    ("frozen pdf and logpdf", 1),
    ("norminvgauss.fit of 20 samples", 60),
    ("norminvgauss.fit", 5030),
    ("scale regression, with errors", 5030),
    ("NIG regression, 5% censored, with errors", 5000),
    ("RollingNIG, 250 days", 5030),
    ("forecast and risk", 5000),
    ("forecast of a panel of 5,000 days", 500),
    ("default backtest", 5000),
    ("joint fit of 2 columns", 5030),
]


def duration(seconds):
    unit, name = next(
        pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")) if seconds >= pair[0]
    )
    return f"{float(f'{seconds / unit:.3g}'):g}\N{NO-BREAK SPACE}{name}"


def ratio(value):
    return f"{value:,.0f}×" if value >= 20 else f"{value:.{1 if value >= 2 else 2}f}×"


@dataclass
class Row:
    """The worst time, and the worst ratio to each peer, of the cases with one label and size."""

    label: str
    size: int
    target: float | None
    peak_bytes: int
    seconds: float = 0.0
    ratios: dict = field(default_factory=dict)

    def include(self, seconds, ratios):
        self.seconds = max(self.seconds, seconds)
        for peer, value in ratios.items():
            self.ratios[peer] = min(value, self.ratios.get(peer, np.inf))

    def goal(self):
        if self.target is None:
            return ""
        to_first_peer = next(iter(self.ratios.values()))
        if to_first_peer < self.target:
            return f"{ratio(self.target)} **missed**"
        return ratio(self.target)

    def cells(self, *, names_call=True, names_peers=True):
        against = [
            f"{ratio(value)} {peer}" if names_peers else ratio(value)
            for peer, value in self.ratios.items()
        ]
        return [
            self.label if names_call else "",
            f"{self.size:,}",
            duration(self.seconds),
            f"{self.peak_bytes / 1e6:.1f}",
            ", ".join(against),
            self.goal(),
        ]


def measure(case, known):
    """Return our time, and each peer's over it. `known` holds the last case's peer times."""
    calls = {name: call for name, (call, _) in case.peers.items()}
    if known.get("peers") is not case.peers:
        in_r = {name: r_seconds(*call) for name, call in calls.items() if not callable(call)}
        known.update(peers=case.peers, seconds=in_r)
    seconds = known["seconds"]
    here = {
        name: call
        for name, call in calls.items()
        if callable(call) and (case.target or name not in seconds)
    }
    rounds = ROUNDS_FOR_GOAL if case.target else 3
    ours, *theirs = best_times(case.ours, *here.values(), rounds=rounds)
    seconds.update(zip(here, theirs, strict=True))
    return ours, {
        name: seconds[name] * times / ours
        for name, (_, times) in case.peers.items()
        if seconds[name]
    }


def rows_of(group):
    """Time a group's cases, and return a row for each label and size."""
    rows = {}
    known = {}
    for case in group():
        seconds, ratios = measure(case, known)
        key = case.label, case.size
        if key not in rows:
            rows[key] = Row(case.label, case.size, case.target, peak_bytes(case.ours))
        rows[key].include(seconds, ratios)
    return list(rows.values())


def floors():
    x = np.random.default_rng(0).standard_t(4, BLOCK)
    shape = Shape.of(*np.array(cases.SHAPES[0][:2]))
    kernels = {
        "cdf, by the direct sum": lambda x: tails.probability(x, shape, -1.0, False),
        "likelihood, gradient and Hessian": lambda x: likelihood.terms(
            x, 0.0, -0.1, 2.0, with_mean=False
        ).sum(axis=1),
    }
    for name, kernel in kernels.items():
        (whole,), bare = best_times(lambda kernel=kernel: kernel(x)), bare_seconds(kernel, x)
        yield [name, duration(whole / BLOCK), duration(bare / BLOCK), f"{whole / bare:.2f}"]


def machine():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "scipy", "statsmodels", "arch")
    )
    processor = model[1] if model else platform.processor()
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {libraries}."


def by_call(rows):
    """Yield cells with each call's sizes together. Only the first names the call and its peers."""
    rows_of_call = {}
    for row in rows:
        rows_of_call.setdefault(row.label, []).append(row)
    for first, *others in rows_of_call.values():
        yield first.cells()
        for row in others:
            has_other_peers = list(row.ratios) != list(first.ratios)
            yield row.cells(names_call=False, names_peers=has_other_peers)


def publish_all(groups, floor):
    """Write the headlines to the performance page, and each group's other rows to the appendix."""
    every_row = {(row.label, row.size): row for rows in groups.values() for row in rows}
    headlines = markdown(HEADER, [every_row[key].cells() for key in HEADLINES])
    publish("performance.md", "headlines", f"{headlines}\n\n{machine()}")
    sections = []
    for title, rows in groups.items():
        others = [row for row in rows if (row.label, row.size) not in HEADLINES]
        sections.append(f"## {title}\n\n{markdown(HEADER, by_call(others))}")
    publish("timings.md", "speed", "\n\n".join(sections))
    publish("timings.md", "floors", floor)


def main(names):
    warnings.simplefilter("ignore")  # the peers are noisy
    with np.errstate(all="ignore"):
        groups = {
            title: rows_of(group)
            for title, group in GROUPS.items()
            if not names or group.__name__ in names
        }
        floor = markdown(["Kernel", "A point", "Its bare NumPy calls", "Ratio"], floors())
    if names:
        print(*(markdown(HEADER, by_call(rows)) for rows in groups.values()), floor, sep="\n\n")
    else:
        publish_all(groups, floor)


if __name__ == "__main__":
    main(sys.argv[1:])
