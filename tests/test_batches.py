"""Workers, seeds and progress bars."""

import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nigstats as ns
from nigstats import _batches


def test_a_serial_job_leaves_the_process_alone():
    script = (
        "import multiprocessing, sys, nigstats as ns;"
        "sys.stderr = type('Bare', (), {'write': len, 'flush': int})();"
        "ns.fit_columns(ns.norminvgauss.rvs(1, 0, size=(99, 2), random_state=0));"
        "sys.exit(multiprocessing.get_start_method(allow_none=True) is not None)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_random_state_is_a_seed(fitted):
    first, second = (fitted.bootstrap(3, rng=np.random.RandomState(0))[2] for _ in range(2))
    assert_allclose(first, second, rtol=0)


@pytest.mark.filterwarnings("ignore:Large residuals follow")
def test_results_do_not_depend_on_the_workers(returns, fitted):
    panel = ns.norminvgauss.rvs(1, 0, size=(2000, 150), random_state=0)

    def everything(workers):
        return [
            ns.RollingNIG(returns, 1000, step=10).fit(workers=workers).params,
            ns.fit_columns(panel, workers=workers),
            ns.backtest(returns, step=20, workers=workers).forecasts,
            ns.forecast(panel, workers=workers).risk(),
            fitted.goodness_of_fit(60, 0, workers=workers),
            pd.DataFrame(fitted.bootstrap(60, rng=0, workers=workers)[2]),
        ]

    alone, in_processes = everything(1), everything(2)
    with ThreadPoolExecutor(2) as pool:
        mapped = everything(pool.map)
    for first, second, third in zip(alone, in_processes, mapped, strict=True):
        assert first.equals(second)
        assert first.equals(third)


def test_a_second_job_reuses_the_processes():
    def process_ids():
        return set(_batches.run(lambda _: os.getpid(), range(8), 8, workers=2, title=""))

    seen = process_ids() | process_ids() | process_ids()
    assert len(seen) <= 2
    assert os.getpid() not in seen


@pytest.mark.parametrize("terminal", [True, False])
def test_a_slow_job_shows_a_bar_on_a_terminal_only(fitted, monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("nigstats._batches._SECONDS_BEFORE_BAR", 0)
    fitted.bootstrap(30, rng=0)
    assert ("bootstrap" in stream.getvalue()) == terminal
