"""Large fits beside forks, late threads and changing limits."""

import os
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_limits

from mlebook.fitting.threads import map_reduce, own_threads

SETUP = """
import multiprocessing, threading, time
import numpy as np
import mlebook

x, y = np.tile([0.0, 0, 0, 0, 1, 1, 1, 1], 40_000), np.tile([0, 0, 0, 1, 0, 1, 1, 1], 40_000)

def check():
    fit = mlebook.fit(x, y, penalty=1e-9)
    assert np.allclose(fit.coef, np.log([1 / 3, 9])) and fit.deviance > 0

check()
"""
FORKS = """
from threadpoolctl import threadpool_info
limits, stop = threadpool_info(), threading.Event()

def keep_fitting():
    while not stop.is_set():
        check()

def in_child():
    check()
    assert threadpool_info() == limits

thread = threading.Thread(target=keep_fitting)
thread.start()
try:
    for _ in range(6):
        time.sleep(0.02)
        child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
        child.start()
        child.join(20)
        assert child.exitcode == 0
finally:
    stop.set()
print("fitted")
"""
LATE = """
def late():
    threading.main_thread().join()
    check()
    print("fitted")

threading.Thread(target=late).start()
"""
AT_EXIT = "import atexit; atexit.register(lambda: (check(), print('fitted')))"


@pytest.mark.parametrize("script", [FORKS, LATE, AT_EXIT], ids=["fork", "late thread", "at exit"])
def test_a_large_fit_finishes(script):
    if script is FORKS and not hasattr(os, "fork"):
        pytest.skip("needs fork")
    done = subprocess.run([sys.executable, "-c", SETUP + script], capture_output=True, text=True, timeout=150)
    assert done.stdout.strip() == "fitted", done.stderr


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="needs two cores")
def test_the_thread_limit_is_read_for_each_fit():
    for limit in (1, 2, 1):
        with threadpool_limits(limit), own_threads() as threads, own_threads() as nested:
            assert threads == nested == limit


def test_results_are_combined_in_order_and_errors_come_through():
    assert map_reduce(lambda k: [k], range(500), list.__add__) == list(range(500))
    with pytest.raises(ZeroDivisionError):
        map_reduce(lambda k: 1 // (k - 250), range(500), max)
