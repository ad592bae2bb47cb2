"""Time the public calls beside their peers, and rewrite the manual's table.

    python benchmarks/speed.py [distribution] [simple_laws] [fitting] [workflows]
        [regression] [censoring] [forecasts] [joint]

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

import cases
import feature_cases
import numpy as np
from tables import markdown, publish
from timing import bare_seconds, best_times, peak_bytes, r_seconds

from nigstats._core import likelihood, tails
from nigstats._core.blocks import BLOCK
from nigstats._core.shape import Shape

GROUPS = [cases.distribution, cases.simple_laws, cases.fitting, cases.workflows]
GROUPS += [feature_cases.regression, feature_cases.censoring]
GROUPS += [feature_cases.forecasts, feature_cases.joint]
# The rows that lead the page.
HEADLINES = [
    ("pdf", "1,000,000"),
    ("cdf", "1,000,000"),
    ("ppf", "1,000,000"),
    ("frozen pdf and logpdf", "1"),
    ("norminvgauss.fit", "60"),
    ("norminvgauss.fit", "5,030"),
    ("scale regression, with errors", "5,030"),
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
    return f"{float(f'{seconds / unit:.3g}'):g} {name}"


def ratio(value):
    return f"{value:,.0f}×" if value >= 20 else f"{value:.{1 if value >= 2 else 2}f}×"


def measure(case, known):
    """Return our time, and each peer's over it. `known` holds the last case's peer times."""
    fresh = {} if known.get("peers") is case.peers else case.peers
    here = {name: call for name, (call, _) in fresh.items() if callable(call)}
    ours, *theirs = best_times(case.ours, *here.values())
    if fresh or not case.peers:
        in_r = {name: r_seconds(*call) for name, (call, _) in fresh.items() if name not in here}
        known.update(peers=case.peers, seconds=dict(zip(here, theirs, strict=True)) | in_r)
    seconds = known["seconds"]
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


def main(names):
    warnings.simplefilter("ignore")  # the peers are noisy
    header = ["Call", "Size", "Time", "Peak MB", "Times as fast as", "Goal"]
    with np.errstate(all="ignore"):
        rows = [
            row
            for group in GROUPS
            if not names or group.__name__ in names
            for row in rows_of(group)
        ]
        floor = markdown(["Kernel", "A point", "Its bare NumPy calls", "Ratio"], floors())
    if names:
        print(markdown(header, rows), floor, sep="\n\n")
    else:
        leading = {key: row for row in rows if (key := tuple(row[:2])) in HEADLINES}
        first = markdown(header, [leading[key] for key in HEADLINES])
        publish("performance.md", "headlines", f"{first}\n\n{machine()}")
        publish(
            "performance.md",
            "speed",
            markdown(header, [v for v in rows if tuple(v[:2]) not in leading]),
        )
        publish("performance.md", "floors", floor)


if __name__ == "__main__":
    main(sys.argv[1:])
