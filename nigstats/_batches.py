"""Run a job in chunks: here, in worker processes or through any map-like callable.

How a job is cut, and each chunk's seed, depend on the job alone, and so do the results.
"""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from nigstats._data import checks
from nigstats._types import Seed

Workers: TypeAlias = int | Callable[..., Iterable[Any]]
Result = TypeVar("Result")

# Values in a chunk: enough to hide the solver's overhead, few enough to stay in the cache.
_CHUNK_VALUES = 2**17
_SECONDS_BEFORE_BAR = 2


class _Bar(tqdm):
    monitor_interval = 0  # no monitoring thread, which would make forking unsafe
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
    if isinstance(rng, np.random.RandomState):  # default_rng takes none before NumPy 2.2
        return int(rng.randint(2**63, dtype=np.int64))
    return int(np.random.default_rng(rng).integers(2**63))


def run(
    task: Callable[[Any], Result], chunks: Iterable[Any], total: int, workers: Workers, title: str
) -> Iterator[Result]:
    """Yield task(chunk) for each of `total` chunks in order, with a progress bar if it is slow."""
    with contextlib.ExitStack() as stack:
        if callable(workers):
            mapper, chunks = workers, list(chunks)  # Dask maps over no iterator
        elif workers != -1 and checks.count(workers, "workers, unless -1 or a map,") == 1:
            mapper = map
        else:
            pool = ProcessPoolExecutor(None if workers == -1 else workers)
            stack.callback(pool.shutdown, cancel_futures=True)
            mapper = pool.map
        watched = "ipykernel" in sys.modules or getattr(sys.stderr, "isatty", bool)()
        yield from _Bar(
            mapper(task, chunks),
            desc=title,
            total=total,
            delay=_SECONDS_BEFORE_BAR,
            disable=not watched,
            leave=False,
        )


def _seeded(task: Callable[..., Result], entropy: int, count: int, size: int, first: int) -> Result:
    return task(min(size, count - first), np.random.default_rng([entropy, first]))


def replicate(
    task: Callable[[int, np.random.Generator], Result],
    count: int,
    length: int,
    *,
    rng: Seed,
    workers: Workers,
    title: str,
) -> Iterator[Result]:
    """Yield task(rows, generator) for chunks that add up to `count` samples of this length."""
    entropy, size = draw_seed(rng), _rows_per_chunk(length)
    firsts = range(0, count, size)
    return run(partial(_seeded, task, entropy, count, size), firsts, len(firsts), workers, title)
