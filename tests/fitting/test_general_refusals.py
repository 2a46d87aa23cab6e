"""A general likelihood without a maximum is refused, with the cause and the parameters named."""

import numpy as np
import pandas as pd
import pytest

import mlebook
from mlebook.fitting import LogLikelihood, Parameter, fit_likelihood, read_columns
from tests.fitting import likelihoods as zoo

PRODUCT = "-(y - a * b * t)**2"


def hopeless(random, n, u):
    """name -> (model, data, what the message says, the parameters that it may name)."""
    t, noise = random.uniform(1, 5, n), random.normal(size=n)
    x, counts = np.c_[np.ones(n), u * (t - 3)], random.binomial(6, 0.5, n)
    rare = np.c_[np.ones(n), u * (np.arange(n) % (n // 3) == 1)]
    line = "-log(s) - (y - b)**2 / (2 * s**2)", "b:2 s+"
    return {
        "no spread": (zoo.NORMAL, {"x": np.full(n, 3.5 * u)}, "without limit as 's' goes to 0", "s"),
        "exact line": (line, {"x": x, "y": 0.1 + t / 3}, "without limit as 's' goes to 0", "s"),
        "equal gammas": (zoo.GAMMA, {"y": np.full(n, u)}, "rising|rises", "a b"),
        "equal lifetimes": (zoo.WEIBULL, {"t": np.full(n, u), "c": np.ones(n)}, "rising|rises", "k s"),
        "no failures": (zoo.WEIBULL, {"t": u * t, "c": np.zeros(n)}, "goes to infinity|flat", "k s"),
        "tied cauchy": (zoo.CAUCHY, {"x": u * np.where(t < 4.5, 2, t)}, "'s' goes to 0", "s"),
        "no extra spread": (zoo.NEGATIVE_BINOMIAL, {"x": x, "y": counts}, "'r' goes to infinity", "r"),
        "no extra zeros": (
            zoo.EXTRA_ZEROS,
            {"y": counts + 1, "z": 0 * t},
            "keeps rising as 'p' goes to 0",
            "p",
        ),
        "thin tails": (zoo.STUDENT, {"x": u * t}, "keeps rising as 'v' goes to infinity", "v"),
        "binomial": (zoo.BETA_BINOMIAL, {"n": 0 * t + 9, "y": 3 + (t > 3)}, "goes to infinity", "a b"),
        "all heads": (("y * log(p) + (1 - y) * log(1 - p)", "p%"), {"y": t > 0}, "'p' goes to 1", "p"),
        "no events": (("y * log(m) - m * t", "m+"), {"y": 0 * t, "t": u * t}, "'m' goes to 0", "m"),
        "separated": (zoo.LOGISTIC, {"x": x, "y": t > 3.3}, "'b.2.' goes to infinity", "b[1] b[2]"),
        "rare group": (zoo.LOGISTIC, {"x": rare, "y": (noise > 0) & (rare[:, 1] == 0)}, "-infinity", "b[2]"),
        "product": ((PRODUCT, "a b"), {"t": u * t, "y": t + noise}, "flat in a combination", "a b"),
        "positive product": ((PRODUCT, "a+ b+"), {"t": u * t, "y": t + noise}, "flat in a comb", "a b"),
        "sum": (("-(y - a - b - c * t)**2", "a b c"), {"t": t, "y": u * noise}, "flat in a comb", "a b"),
        "two variances": (
            ("-log(a + b) / 2 - (x - m)**2 / (a + b) / 2", "m a+ b+"),
            {"x": u * t},
            "flat",
            "a b",
        ),
        "unused": ((zoo.NORMAL[0], "m s+ k"), {"x": u * t}, "flat in the parameter 'k'", "k"),
        "cancels": (
            ("-(x - m)**2 + log(k * x) - log(k)", "m k+"),
            {"x": t},
            "flat in the parameter 'k'",
            "k",
        ),
        "same column": (zoo.LOGISTIC, {"x": np.c_[t, u * t], "y": noise > 0}, "flat", "b[1] b[2]"),
        "a line": (("a * t - (m - t)**2", "a m"), {"t": u * t}, "rising|rises", "a"),
        "a bowl": (("(a - t)**2", "a"), {"t": u * t}, "rising|rises", "a"),
        "threshold": (
            ("-log(s) - (t - m) / s + log(t - m) / 10**30", "m s+"),
            {"t": u * t},
            "rising|rises",
            "m s",
        ),
    }


@pytest.mark.parametrize(("rows", "unit"), [(40, 1), (200, 1e-9), (200, 1e11), (9000, 50)])
@pytest.mark.parametrize("name", list(hopeless(np.random.default_rng(), 9, 1)))
def test_no_maximum(name, rows, unit):
    model, data, finding, names = hopeless(np.random.default_rng(rows), rows, unit)[name]
    with pytest.raises(mlebook.FitError, match=finding) as caught:
        fit_likelihood(zoo.built(model), data)
    assert caught.value.columns and set(caught.value.columns) <= set(names.split())


def test_an_empty_category_is_a_boundary_of_the_simplex():
    with pytest.raises(mlebook.FitError, match=r"as 'p\[2\]' goes to 0,"):
        fit_likelihood(zoo.multinomial([5, 0, 9, 2]), {})


def test_a_start_that_leads_to_a_spike_is_not_swapped_for_another():
    x = np.r_[np.random.default_rng(0).normal(size=60) + np.arange(60) % 2 * 6, 15]
    start = {"w": [0.9, 0.1], "m": [3, 15], "s": [3, 0.01]}
    with pytest.raises(mlebook.FitError, match=r"'s\[2\]' goes to 0.*local maximum at"):
        fit_likelihood(zoo.mixture(2), {"x": x}, start)


def test_a_kink_is_not_passed_off_as_a_smooth_top():
    model = LogLikelihood(
        [Parameter("m")],
        lambda m, rows: -abs(rows["x"] - m).sum(),
        lambda m, rows: (-abs(rows["x"] - m).sum(), [np.sign(rows["x"] - m).sum()], [[0.0]]),
    )
    for x in ([1, 2, 7], [1, 2, 7, 9]):
        with pytest.raises(mlebook.FitError, match="'m'"):
            fit_likelihood(model, {"x": x})


def test_a_wrong_gradient_gives_no_fit():
    right = zoo.built(zoo.NORMAL)

    def derivatives(theta, rows):
        value, gradient, hessian = right.derivatives(theta, rows)
        return value, gradient + [30, 0], hessian

    with pytest.raises(mlebook.FitError):
        fit_likelihood(LogLikelihood(right.parameters, right.value, derivatives), {"x": np.arange(20.0)})


LIVES = {"t": [3.0, 5, 2, 8], "c": [1, 0, 1, 1]}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({**LIVES, "t": [3, np.nan, 2, 8]}, {}, "'t' has missing or infinite values in row 1"),
        ({**LIVES, "t": ["3", "5", "2", "8"]}, {}, "'t' has text"),
        ({**LIVES, "c": [1, 0]}, {}, "'t' has 4 rows but 'c' has 2"),
        ({"t": pd.Series(LIVES["t"]), "c": pd.Series(LIVES["c"])[::-1]}, {}, "indexes of 't' and 'c'"),
        ({"t": [], "c": []}, {}, "no rows"),
        ([3.0, 5], {}, "named columns"),
        ({**LIVES, "t": [3, -5, 2, 8]}, {}, "not finite at any start"),
        (LIVES, {"start": {"shape": 1}}, "parameters 'k' and 's'"),
        (LIVES, {"start": {"k": 0}}, "'k' is 0. It must be strictly between 0 and inf"),
        (LIVES, {"start": {"k": np.nan}}, "missing"),
        (LIVES, {"start": [1, 2, 3]}, "3 numbers, but needs 2"),
        (LIVES, {"starts": 0}, "1 or more"),
        (LIVES, {"errors": "dispersion"}, "'model' and 'sandwich'"),
        (LIVES, {"clusters": [1, 2]}, "clusters has 2"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(mlebook.FitError, match=message):
        fit_likelihood(zoo.built(zoo.WEIBULL), data, **options)


def test_only_the_columns_that_are_needed_are_read():
    frame = pd.DataFrame({**LIVES, "note": list("abcd")}, index=list("wxyz"))
    columns = read_columns(frame, ["t", "c"])
    assert fit_likelihood(zoo.built(zoo.WEIBULL), columns).nobs == 4
    with pytest.raises(mlebook.FitError, match="'t' has large values in rows 'x' and 'z'"):
        columns["t"].refuse(columns["t"].values > 4, "large values", "")
    with pytest.raises(mlebook.FitError, match="lack the column 'age'"):
        read_columns(frame, ["t", "age"])
    assert read_columns({"x": [[1], [2]]})["x"].values.shape == (2, 1)
