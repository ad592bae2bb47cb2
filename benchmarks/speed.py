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
AGAINST = HEADER.index("Times as fast as")
PEER_NAME = re.compile(r"(?<=×) .*?(?=, \d|$)")  # in a cell such as "3.0× scipy, 8.2× fBasics"
# A burst of other work on the machine slows array code more than it slows the peers. So a row with
# a goal is timed for longer, and always beside its peers.
ROUNDS_FOR_GOAL = 6
# The rows of the performance page. The appendix has all the others.
HEADLINES = [
    ("pdf", "1,000,000"),
    ("cdf", "1,000,000"),
    ("ppf", "1,000,000"),
    ("frozen pdf and logpdf", "1"),
    ("norminvgauss.fit of 20 samples", "60"),
    ("norminvgauss.fit", "5,030"),
    ("scale regression, with errors", "5,030"),
    ("NIG regression, 5% censored, with errors", "5,000"),
    ("RollingNIG, 250 days", "5,030"),
    ("forecast and risk", "5,000"),
    ("forecast of a panel of 5,000 days", "500"),
    ("default backtest", "5,000"),
    ("joint fit of 2 columns", "5,030"),
]


def duration(seconds):
    unit, name = next(
        pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")) if seconds >= pair[0]
    )
    return f"{float(f'{seconds / unit:.3g}'):g}\N{NO-BREAK SPACE}{name}"


def ratio(value):
    return f"{value:,.0f}×" if value >= 20 else f"{value:.{1 if value >= 2 else 2}f}×"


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
    found, known = {}, {}
    for case in group():
        seconds, ratios = measure(case, known)
        if (case.label, case.size) not in found:
            found[case.label, case.size] = {
                "seconds": 0,
                "ratios": {},
                "peak": peak_bytes(case.ours),
                "target": case.target,
            }
        row = found[case.label, case.size]
        row["seconds"] = max(row["seconds"], seconds)
        for name, value in ratios.items():
            row["ratios"][name] = min(value, row["ratios"].get(name, np.inf))
    for (label, size), row in found.items():
        against = ", ".join(f"{ratio(value)} {name}" for name, value in row["ratios"].items())
        goal = ""
        if row["target"]:
            met = next(iter(row["ratios"].values())) >= row["target"]
            goal = ratio(row["target"]) + ("" if met else " **missed**")
        peak = f"{row['peak'] / 1e6:.1f}"
        yield [label, f"{size:,}", duration(row["seconds"]), peak, against, goal]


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
    """Gather each call's sizes under its first row, which alone names the call and its peers."""
    rows_of_call = {}
    for row in rows:
        rows_of_call.setdefault(row[0], []).append(row)
    for first, *others in rows_of_call.values():
        yield first
        first_peers = PEER_NAME.findall(first[AGAINST])
        for _, *cells in others:
            row = ["", *cells]
            if PEER_NAME.findall(row[AGAINST]) == first_peers:
                row[AGAINST] = PEER_NAME.sub("", row[AGAINST])
            yield row


def publish_all(groups, floor):
    """Write the headlines to the performance page, and each group's other rows to the appendix."""
    leading = {tuple(row[:2]): row for rows in groups.values() for row in rows}
    headlines = markdown(HEADER, [leading[key] for key in HEADLINES])
    publish("performance.md", "headlines", f"{headlines}\n\n{machine()}")
    sections = []
    for title, rows in groups.items():
        others = [row for row in rows if tuple(row[:2]) not in HEADLINES]
        sections.append(f"## {title}\n\n{markdown(HEADER, by_call(others))}")
    publish("timings.md", "speed", "\n\n".join(sections))
    publish("timings.md", "floors", floor)


def main(names):
    warnings.simplefilter("ignore")  # the peers are noisy
    with np.errstate(all="ignore"):
        groups = {
            title: list(rows_of(group))
            for title, group in GROUPS.items()
            if not names or group.__name__ in names
        }
        floor = markdown(["Kernel", "A point", "Its bare NumPy calls", "Ratio"], floors())
    if names:
        print(*(markdown(HEADER, rows) for rows in groups.values()), floor, sep="\n\n")
    else:
        publish_all(groups, floor)


if __name__ == "__main__":
    main(sys.argv[1:])
