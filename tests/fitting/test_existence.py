"""A fit is returned exactly when the likelihood has one maximum, whatever the units and the order."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import mlebook
from mlebook.fitting.families import FAMILIES


def small_problem(family, seed):
    random = np.random.default_rng(seed)
    shape = random.integers(4, 16), random.integers(1, 4)
    X = random.integers(*[(0, 2), (-2, 3), (-99, 100)][seed % 3], size=shape).astype(float)
    eta = (X / max(1, X.max())) @ random.normal(size=(shape[1], 3))
    if family == "softmax":
        return X, np.unique((eta + random.gumbel(size=eta.shape)).argmax(axis=1), return_inverse=True)[1]
    if family == "poisson":
        return X, random.poisson(np.exp(eta[:, 0] - 1))
    if family == "gaussian":
        return X, eta[:, 0] + random.normal(size=len(X))
    return X, (random.logistic(size=len(X)) < eta[:, 0]).astype(int)


def is_separated(family, Z, y):
    """By a linear programme: can some margins be positive, with none negative?"""
    if family == "poisson":
        A = np.vstack([-Z, Z[y > 0]])
    else:
        codes = np.eye(y.max() + 1)[:, 1:]
        A = np.array([np.kron(codes[c] - other, z) for z, c in zip(Z, y, strict=True) for other in codes])
    return -linprog(-A.sum(axis=0), A_ub=-A, b_ub=np.zeros(len(A)), bounds=(-1, 1)).fun > 1e-6


def outcome(*arguments, **options):
    try:
        return mlebook.fit(*arguments, **options)
    except mlebook.FitError as error:
        return error


@pytest.mark.parametrize("family", ["logistic", "probit", "poisson", "softmax"])
def test_separation_agrees_with_a_linear_programme(family):
    seen = Counter()
    for seed in range(600):
        X, y = small_problem(family, seed)
        intercept = seed % 5 > 0
        Z = np.column_stack([np.ones(len(X))] * intercept + [X])
        if len(set(y)) == 1:
            continue
        if np.linalg.matrix_rank(Z) < Z.shape[1]:
            expected = mlebook.CollinearityError
        else:
            expected = mlebook.SeparationError if is_separated(family, Z, y) else mlebook.Fit
        result = outcome(X, y, family, intercept)
        assert type(result) is expected, seed
        seen[expected] += 1
        if expected is mlebook.SeparationError and seed % 4 == 0:
            named = [0] * intercept + [int(name[1:]) - 1 + intercept for name in result.columns]
            assert is_separated(family, Z[:, named], y), seed
    assert min(seen[mlebook.Fit], seen[mlebook.SeparationError]) > 80 and seen[mlebook.CollinearityError]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(list(FAMILIES)),
    st.integers(0, 10**6),
    st.lists(st.sampled_from([1, -1, 0.1, 3e-9, 1e12, 1e-170, -1e170]), min_size=3, max_size=3),
    st.lists(st.sampled_from([0, 7, -2000, 1e6]), min_size=3, max_size=3),
)
def test_order_units_and_offsets_do_not_matter(family, seed, scales, shifts):
    X, y = small_problem(family, seed)
    scale, order = np.array(scales[: X.shape[1]]), np.random.default_rng(seed).permutation(len(y))
    moved = (X + shifts[: X.shape[1]]) * scale
    first, second = outcome(X, y, family), outcome(moved[order], y[order], family)
    assert type(first) is type(second)
    if isinstance(first, mlebook.Fit):
        errors = first.stderr[..., 1:]
        assert (abs(second.coef[..., 1:] * scale - first.coef[..., 1:]) < 1e-6 * errors).all()
        assert_allclose(second.stderr[..., 1:] * abs(scale), errors, rtol=1e-5)
        assert_allclose(second.predict(moved), first.predict(X), atol=1e-6)
        assert second.loglik == pytest.approx(first.loglik, abs=1e-6)


@pytest.mark.parametrize("rows", [200, 60_000])
def test_separation_names_the_columns_that_cause_it(rows, simulate):
    X, y = simulate("logistic", rows, 6)
    rare = np.isin(np.arange(rows), np.flatnonzero(y)[[3, 50]])
    cases = {("x2", "x5"): (X, X[:, 1] + X[:, 4] > 0.3), ("x7",): (np.c_[X, rare], y)}
    for columns, arguments in cases.items():
        with pytest.raises(mlebook.SeparationError, match="penalty") as caught:
            mlebook.fit(*arguments)
        assert caught.value.columns == columns
    assert "at least 2 of" in str(caught.value)
    assert mlebook.fit(*arguments, penalty=1).coef[-1] > 0


def test_separation_is_found_though_nnls_gives_up(simulate, monkeypatch):
    def give_up(*_, **__):
        raise RuntimeError("Maximum number of iterations reached.")

    monkeypatch.setattr("scipy.optimize.nnls", give_up)
    X, _ = simulate("logistic", 200, 6)
    assert outcome(X, X[:, 1] + X[:, 4] > 0.3).columns == ("x2", "x5")


def test_ties_in_decimals_are_still_ties():
    a, b = [0.1, 0.2, 0.3, 0.0, 0.5, 0.4, 0.0, 0.1], [0.2, 0.1, 0.0, 0.3, 0.4, 0.1, 0.1, 0.0]
    with pytest.raises(mlebook.SeparationError, match="'a' and 'b'"):
        mlebook.fit({"a": a, "b": b}, [1, 0, 1, 0, 1, 1, 0, 0])


@pytest.mark.parametrize("family", ["logistic", "probit", "softmax"])
@pytest.mark.parametrize("gap", [1e-3, 1e-7, 1e-11])
def test_the_least_overlap_gives_a_maximum_and_the_least_gap_none(family, gap):
    x, y = np.array([-3, -2, -1, gap, -gap, 1, 2, 3]), [0, 0, 0, 0, 1, 1, 1, 1]
    slope = mlebook.fit(x + 0.5, y, family).coef.ravel()[1]
    loglik = mlebook.objective(x, y, family)
    assert loglik([0, slope * 0.9999])[1][1] > 0 > loglik([0, slope * 1.0001])[1][1]
    with pytest.raises(mlebook.SeparationError):
        mlebook.fit(np.sort(x) + 0.5, y, family)


@pytest.mark.parametrize("family", ["logistic", "probit"])
@pytest.mark.parametrize("rows", [80, 20_000])
@pytest.mark.parametrize("far", [1e3, 1e9, 1e13])
def test_a_far_point_on_the_right_side_changes_nothing(family, rows, far, simulate):
    X, y = simulate(family, rows)
    clean = mlebook.fit(X, y, family)
    fit = mlebook.fit(np.vstack([X, [far, 0]]), [*y, clean.coef[1] > 0], family)
    assert_allclose([fit.coef, fit.stderr], [clean.coef, clean.stderr], rtol=1e-6)


def test_a_huge_offset_that_the_columns_can_absorb(family, simulate):
    X, y = simulate(family)
    offset = 5000 + 800 * X[:, 0]
    fit = mlebook.fit(X, y, family, offset=np.c_[offset, offset] if family == "softmax" else offset)
    assert_allclose(fit.coef + [5000, 800, 0], mlebook.fit(X, y, family).coef, atol=1e-9)


def test_an_exposure_without_its_logarithm_is_fitted_or_questioned(simulate):
    X, y = simulate("poisson")
    offset = np.linspace(0, 40, 80)
    fit = mlebook.fit(X, y, "poisson", offset=offset)
    assert abs(mlebook.objective(X, y, "poisson", offset=offset)(fit.coef)[1]).max() < 1e-9
    with pytest.raises(mlebook.ConvergenceError, match="offset is on the scale"):
        mlebook.fit(X, y, "poisson", offset=1000 * offset)


@pytest.mark.parametrize("rows", [80, 40_000])
@pytest.mark.parametrize(
    ("extra", "columns"),
    [
        (lambda X: X[:, 0] * 1.8 + 32, ("intercept", "x1", "x4")),
        (lambda X: 0.1 * X[:, 0] - 1e6 * X[:, 2], ("x1", "x3", "x4")),
        (lambda X: X[:, 1] + 1e9, ("intercept", "x2", "x4")),
        (lambda X: np.c_[X[:, 0] > 0, X[:, 0] <= 0], ("intercept", "x4", "x5")),
        (lambda X: np.full(len(X), 0.1), ("intercept", "x4")),
        (lambda X: np.where(X[:, 0] > 0, 0.3, 0.1 + 0.2), ("intercept", "x4")),
        (lambda X: np.zeros(len(X)), ("x4",)),
    ],
)
def test_dependent_columns_are_named(family, rows, extra, columns, simulate):
    X, y = simulate(family, rows, 3)
    with pytest.raises(mlebook.CollinearityError) as caught:
        mlebook.fit(np.c_[X, extra(X)], y, family)
    assert caught.value.columns == columns


def test_dependence_in_single_precision(family, simulate):
    X, y = simulate(family)
    X = X.astype(np.float32)
    with pytest.raises(mlebook.CollinearityError):
        mlebook.fit(np.c_[X, X[:, 0] + X[:, 1]], y, family)


def test_rows_of_weight_zero_do_not_rescue_a_fit():
    with pytest.raises(mlebook.SeparationError):
        mlebook.fit([1, 2, 3, 4, 0], [0, 0, 1, 1, 1], weights=[1, 1, 1, 1, 0])
    with pytest.raises(mlebook.CollinearityError):
        mlebook.fit([1, 1, 1, 2], [0, 1, 1, 0], weights=[1, 1, 1, 0])


def test_more_columns_than_rows(family, simulate):
    with pytest.raises(mlebook.CollinearityError, match="12 rows"):
        mlebook.fit(*simulate(family, 12, 30), family)


def test_nearly_dependent_columns_are_fitted(family, simulate):
    X, y = simulate(family)
    mix = np.array([[1, 1], [0, 1e-9]])
    fit, clean = mlebook.fit(X @ mix, y, family), mlebook.fit(X, y, family)
    assert_allclose(fit.coef[..., 1:] @ mix.T, clean.coef[..., 1:], atol=1e-5)
    assert_allclose(fit.stderr[..., 2] * 1e-9, clean.stderr[..., 2], rtol=1e-5)


def test_a_penalty_shares_out_a_repeated_column(family, simulate):
    X, y = simulate(family, columns=1)
    twice, once = mlebook.fit(np.c_[X, X], y, family, penalty=2e-6), mlebook.fit(X, y, family, penalty=1e-6)
    assert_allclose(2 * twice.coef[..., 1], once.coef[..., 1], rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-155, 1e-159, 1e-161, 1e153])
def test_units_whose_squares_are_at_the_edge_of_the_range(family, scale, simulate):
    X, y = simulate(family)
    fit, clean = mlebook.fit(X * scale, y, family), mlebook.fit(X, y, family)
    assert_allclose(fit.stderr * [1, scale, scale], clean.stderr, rtol=1e-6)
