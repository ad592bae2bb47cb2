"""Clocks, and the peers that run outside Python."""

import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

_BUDGET = 0.08  # seconds of calls in each round


def best_times(*calls, rounds=3):
    """Return each call's least time, over rounds that alternate so that drift hits all alike."""
    best = [np.inf] * len(calls)
    for _ in range(rounds):
        for i, call in enumerate(calls):
            deadline = time.perf_counter() + _BUDGET
            while (start := time.perf_counter()) < deadline and not 3 < best[i] < np.inf:
                call()
                best[i] = min(best[i], time.perf_counter() - start)
    return best


def peak_bytes(call):
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def in_new_python(code):
    return lambda: subprocess.run([sys.executable, "-c", code], check=True)


def r_seconds(expression, x):
    """Time an R expression of the vector `x`; None if R or the package that it needs is absent."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "x.txt", x)
        script = Path(__file__).with_name("peer.R")
        done = subprocess.run(
            ["Rscript", script, path, expression], capture_output=True, text=True, check=False
        )
    return float(done.stdout.split()[-1]) if done.returncode == 0 else None


def bare_seconds(kernel, block):
    """Return the time of the ufunc calls that kernel(block) makes, each alone on warm memory."""
    calls = []

    class Watched(np.ndarray):
        def __array_ufunc__(self, ufunc, method, *inputs, out=None, **options):
            inputs = [np.asarray(v) if isinstance(v, Watched) else v for v in inputs]
            calls.append((getattr(ufunc, method), [np.copy(v) for v in inputs], options))
            target = {} if out is None else {"out": np.asarray(out[0])}
            result = getattr(ufunc, method)(*inputs, **options, **target)
            return result.view(Watched) if np.ndim(result) else result

    kernel(block.view(Watched))
    total = 0.0
    for function, inputs, options in calls:
        out, least = np.asarray(function(*inputs, **options)), np.inf
        for _ in range(30):
            start = time.perf_counter()
            function(*inputs, out=out, **options)
            least = min(least, time.perf_counter() - start)
        total += least
    return total
