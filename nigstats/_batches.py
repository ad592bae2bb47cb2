"""Run a job in chunks: here, in worker processes or through any map-like callable.

How a job is cut, and each chunk's seed, depend on the job alone, and so do the results.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm
lazy import loky

from nigstats._data import checks
from nigstats._types import Seed

# A number of processes, -1 for one on each core, or a callable like `map`.
type Workers = int | Callable[..., Iterable[Any]]

# Values in a chunk: enough to hide the solver's overhead, few enough to stay in the cache.
_CHUNK_VALUES = 2**17
_SECONDS_BEFORE_BAR = 2
# A worker process ends after waiting this long for another job.
_IDLE_SECONDS = 300


class _Bar(tqdm):
    monitor_interval = 0  # no monitoring thread, which would outlive the job
    _lock = threading.RLock()  # tqdm's own would fix the process's start method


def _rows_per_chunk(length: int) -> int:
    """Return how many samples of this length make a chunk."""
    return max(_CHUNK_VALUES // max(length, 1), 1)


def chunked(samples: NDArray[Any], length: int) -> list[NDArray[Any]]:
    """Cut a vector that has an entry for each sample of this length into chunks."""
    size = _rows_per_chunk(length)
    return [samples[start : start + size] for start in range(0, samples.size, size)]


def draw_seed(rng: Seed) -> int:
    """Return a plain integer from a seed or a generator, to be stored or sent to a worker."""
    return int(np.random.default_rng(rng).integers(2**63))


def run[Chunk, Result](
    task: Callable[[Chunk], Result],
    chunks: Iterable[Chunk],
    total: int,
    workers: Workers,
    title: str,
) -> Iterator[Result]:
    """Yield task(chunk) for each of `total` chunks in order, with a progress bar if it is slow."""
    if callable(workers):
        results = workers(task, list(chunks))  # Dask maps over no iterator
    elif (processes := _processes(workers)) == 1:
        results = map(task, chunks)
    else:
        # A new process takes seconds to import the libraries, so the next job reuses these.
        pool = loky.get_reusable_executor(processes, timeout=_IDLE_SECONDS)
        results = pool.map(task, chunks)
    yield from _Bar(
        results,
        desc=title,
        total=total,
        delay=_SECONDS_BEFORE_BAR,
        disable=not _is_watched(),
        leave=False,
    )


def _processes(workers: int) -> int | None:
    """Return the number of processes, or None for one on each core."""
    if workers == -1:
        return None
    return checks.count(workers, "workers, unless -1 or a map,")


def _is_watched() -> bool:
    """Tell whether a bar would be seen: in a notebook, or on a terminal."""
    is_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    return "ipykernel" in sys.modules or is_terminal


def replicate[Result](
    task: Callable[[int, np.random.Generator], Result],
    count: int,
    length: int,
    *,
    rng: Seed,
    workers: Workers,
    title: str,
) -> Iterator[Result]:
    """Yield task(rows, generator) for chunks that add up to `count` samples of this length."""
    seeded = partial(_with_generator, task, draw_seed(rng))
    size = _rows_per_chunk(length)
    chunks = [range(start, min(start + size, count)) for start in range(0, count, size)]
    return run(seeded, chunks, len(chunks), workers, title)


def _with_generator[Result](
    task: Callable[[int, np.random.Generator], Result], seed: int, samples: range
) -> Result:
    """Run a task for one chunk, with a generator that depends on where the chunk starts."""
    return task(len(samples), np.random.default_rng([seed, samples.start]))
