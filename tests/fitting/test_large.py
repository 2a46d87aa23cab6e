"""Blocks, threads, warm starts and cheap Hessians must not change the answer."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import mlebook


@pytest.mark.parametrize(("columns", "copies"), [(3, 150), (60, 40)])
@pytest.mark.parametrize("penalty", [0, 50])
def test_many_copies_of_each_row_are_that_row_with_a_weight(family, columns, copies, penalty, simulate):
    X, y = simulate(family, 500, columns)
    X = (X + np.arange(columns) % 2 * 50) * np.logspace(-2, 2, columns)
    X[:, 0] = np.arange(500) < 12  # a rare category
    order = np.argsort(y).repeat(copies)
    large = mlebook.fit(X[order], y[order], family, penalty=penalty)
    small = mlebook.fit(X, y, family, weights=np.full(500, copies), penalty=penalty)
    assert (abs(large.coef - small.coef) < 1e-8 * small.stderr).all()
    np.testing.assert_allclose(large.stderr, small.stderr, rtol=1e-5)
    assert large.loglik == pytest.approx(small.loglik, rel=1e-10)


def test_extra_memory_is_under_a_quarter_of_the_data(family, simulate, monkeypatch):
    X, y = simulate(family, 600_000, 20)
    monkeypatch.setattr("mlebook.fitting.threads.MAX_THREADS", 2)  # each thread holds one block
    tracemalloc.start()
    mlebook.fit(X, y, family)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


def test_fits_in_several_threads_agree_and_leave_blas_as_it_was(simulate):
    X, y = simulate("logistic", 50_000, 8)
    before = threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        fits = list(pool.map(lambda _: mlebook.fit(X, y), range(3)))
    assert all((fit.coef == fits[0].coef).all() for fit in fits)
    assert threadpool_info() == before


def test_a_plain_fit_imports_only_numpy():
    code = "import sys, mlebook; mlebook.fit([1, 2, 3, 4], [0, 1, 0, 1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"scipy", "sympy", "pandas", "polars"} & set(loaded.split())


def test_a_heavy_tailed_column_needs_no_diagnosis(simulate, monkeypatch):
    X, y = simulate("logistic", 200_000, 4)
    monkeypatch.delattr("mlebook.fitting.maximise.check_separation")
    for power in (2, 3, 4):
        table = np.c_[X[:, :3], np.exp(power * X[:, 3])]
        fit = mlebook.fit(table, y)
        assert abs(fit.cov @ mlebook.objective(table, y)(fit.coef)[1] / fit.stderr).max() < 1e-8
