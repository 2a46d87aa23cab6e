"""Formulas, data and starts as people give them, and what is said when they are wrong."""

import pickle
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import mlebook
from mlebook.modelling import kernels
from tests.modelling.zoo import REGRESSION, SUM, ZOO, built

SQUARES = SUM + "-(x_i - a)^2"


def drawn(name, n=80):
    return ZOO[name].draw(np.random.default_rng(0), n)


@pytest.mark.parametrize(
    "loglik, given, parameters, message",
    [
        (SQUARES, [], [], "1 to 24 parameters"),
        (SQUARES, [], ["b"], "does not depend on this parameter; it has x, a"),
        (SQUARES, [], ["a", "a"], "listed twice"),
        (SQUARES, [], ["n"], "is no size"),
        (SQUARES, ["a := b + 1"], ["a"], "has no definition"),
        (SQUARES, [r"a \in \mathbb{N}"], ["a"], "must range over an interval"),
        (SQUARES + " - b^2", [r"a, b \in \mathbb{R}", "a = 2 b"], ["a", "b"], "cannot keep a = 2 b"),
        (SQUARES + r" \le 0", [], ["a"], "expected one expression"),
        ("-(x_i - a)^2", [], ["a"], "nothing sums over i"),
        (r"\beta", [REGRESSION], [r"\beta"], "must be a scalar"),
        (SUM + r"-(\beta^\top x_i)^2", [], [r"\beta"], "is not declared"),
        (SUM + r"(\log r - r t_i)", [], ["r"], "it needs r > 0"),
        (SUM + "-|x_i - a|", [], ["a"], "a kink or a jump in a"),
        (SUM + "f(x_i - a)", [], ["a"], "has no formula"),
        (r"\sum_{i \in D} -(x_i - a)^2", [], ["a"], "cannot sum over a set"),
        (r"\prod_{i=1}^n r e^{-r t_i}", ["r, t_i > 0"], ["r"], "looks like a likelihood"),
        (SUM + r"\mathcal{N}(x_i \mid a, 1)", [], ["a"], "looks like a likelihood"),
        (r"p^k (1 - p)^m", [r"p \in (0, 1)"], ["p"], "looks like a likelihood"),
        (r"-(\|\mathbf{x}\|^2 - a - x)^2", [r"\mathbf{x} \in \mathbb{R}^d"], ["a"], "both have the key 'x'"),
    ],
)
def test_a_model_that_cannot_be_made_says_why(loglik, given, parameters, message):
    with pytest.raises(mlebook.NotationError, match=re.escape(message)):
        mlebook.model(loglik, given, parameters)


@pytest.mark.parametrize("arguments", [(None, [], ["a"]), ("-a^2", [1], ["a"]), ("-a^2", [], {"a"})])
def test_arguments_of_the_wrong_type(arguments):
    with pytest.raises(TypeError):
        mlebook.model(*arguments)


@pytest.mark.parametrize(
    "loglik, given, parameters, data, coef",
    [
        (rf"\ell(a) = {SQUARES} + \text{{const}}", [], "a", {"x": [1, 2, 6]}, [3]),
        (r"\ell(\theta)", [r"\ell(\theta) := -(\theta - x)^2"], "theta", {"x": 4}, [4]),
        (SUM + r"-(y_i - b(x_i - \bar{x}))^2", ["x_i > 0"], "b", {"x": [1, 2, 3], "y": [0, 5, 4]}, [2]),
        (
            SUM + r"-(y_i - b x_{i1})^2 - (c - x_{i2})^2",
            [],
            ["b", "c"],
            {"x": [[1, 7], [2, 9]], "y": [3, 6]},
            [3, 8],
        ),
        (r"k \log p + (n - k) \log(1 - p)", [r"p \in [0, 1]"], "p", {"k": 3, "n": 12}, [0.25]),
        (
            r"\sum_{j=1}^K \sum_{k=1}^K c_{jk} \log P_{jk}",
            [r"P \in \mathbb{R}^{K \times K}", "P_{jk} > 0", r"\sum_{k=1}^K P_{jk} = 1"],
            "P",
            {"c": [[1, 3], [6, 4]]},
            [0.25, 0.75, 0.6, 0.4],
        ),
        (
            SUM + r"\log \mathcal{N}(x_i \mid \mu, \sigma^2 I)",
            [r"x_i, \mu \in \mathbb{R}^d", r"\sigma^2 > 0"],
            [r"\mu", r"\sigma"],
            {"x": [[0, 10], [4, 14]]},
            [2, 12, 2],
        ),
        (
            SUM + r"\begin{cases} \log p & \text{if } y_i > 0 \\ \log(1 - p) & \text{otherwise} \end{cases}",
            ["0 < p < 1"],
            "p",
            {"y": [-1, 0, 0, 5]},
            [0.25],
        ),
    ],
)
def test_other_ways_to_write_a_model(loglik, given, parameters, data, coef):
    assert mlebook.model(loglik, given, parameters).fit(data).coef == pytest.approx(coef)


FRAME = pd.DataFrame({"t": [3.0, 5, 2, 8], "c": [1, 1, 1, 0]}, index=list("abcd"))


@pytest.mark.parametrize(
    "name, data, message",
    [
        (
            "weibull",
            FRAME.assign(t=[3, 0, 2, -1]),
            "in rows 'b' and 'd'. The setting allows only numbers above 0",
        ),
        (
            "weibull",
            FRAME.assign(c=[1, 0.5, 1, 0]),
            "such as 0.5, in row 'b'. The setting allows only 0 or 1",
        ),
        ("weibull", FRAME.assign(t=[3, 1, np.nan, 1]), "missing or infinite values in row 'c'"),
        ("weibull", FRAME[["t"]], "lack the key 'c'"),
        ("weibull", FRAME.to_numpy(), "Pass a dictionary or a frame"),
        ("weibull", {"t": FRAME.t, "c": FRAME.c[::-1]}, "indexes of 'c' and 't' differ"),
        ("weibull", {"t": [1, 2], "c": [1]}, "They must match"),
        ("weibull", {"t": [1, 2], "c": 1}, "'c' is a single number, but the formula needs n numbers"),
        ("weibull", {"t": [1, 2], "c": [1, 1], "n": 3}, "'n' is 3, but 'c' makes it 2"),
        ("truncated-poisson", {"y": [1, 2.5]}, "only whole numbers of at least 1"),
        ("beta-binomial", {"y": [1, 5, 2], "m": [3, 4, 5]}, r"in row 1. The setting says y_i \le m_i"),
        ("dirichlet", {"x": [[0.2, 0.8], [0.3, 0.6]]}, "in row 1. The setting says"),
        ("ridge", {"x": [[1.0], [2.0]], "y": [0, 1], "lambda": -1}, "'lambda' is -1"),
        ("linkage", {"y": [1, 2, 3, 4, 5]}, "'y' has shape (5,), but the formula reads it as 4"),
        ("many-bells", {"x": [1, 2, 3]}, "Nothing says how large K is"),
        ("many-bells", {"x": [1, 2, 3], "K": 10**9}, "the limit is 5,000"),
        ("variance", {"x": [3.5] * 6}, "'sigma^2'"),
        ("logistic", {"x": [[1, -1], [1, 1], [1, 2]], "y": [0, 1, 1]}, "'theta[2]'"),
    ],
)
def test_data_that_cannot_be_fitted_say_why(name, data, message):
    with pytest.raises(mlebook.FitError, match=re.escape(message)):
        built(name).fit(data)


def test_a_hypothesis_about_a_size_is_enforced():
    for given in (r"n \ge 3", "n^2 > 4"):
        with pytest.raises(mlebook.FitError, match="the setting"):
            mlebook.model(SQUARES, [given], ["a"]).fit({"x": [1, 2]})


def test_a_frame_a_mapping_and_small_types_agree():
    data = drawn("poisson-line")
    small = {"x": list(data["x"]), "y": data["y"].astype(np.uint8)}
    fits = [built("poisson-line").fit(each) for each in (data, small, pd.DataFrame(data).assign(note="a"))]
    assert fits[0].names == ["beta_0", "beta_1"]
    assert all(np.array_equal(each.coef, fits[0].coef) for each in fits)


@pytest.mark.parametrize(
    "name, start, first",
    [
        ("variance", {"sigma2": 7, r"\mu": 9}, [9, 7]),
        ("two-bells", {"p": 0.5, "mu": [50, 90], "sigma_1": 3, "sigma_2": 4}, [0.5, 50, 90, 3, 4]),
        ("softmax", {"beta": [[0.1, 0.2], [0.3, 0.4]]}, [0.1, 0.2, 0.3, 0.4]),
        ("blood-groups", {"p": 0.2, "q": 0.3, "r": 0.5}, [0.2, 0.3, 0.5]),
    ],
)
def test_starts_are_given_by_key(name, start, first):
    assert built(name).fit(drawn(name), start).history[0].theta == pytest.approx(first)


def test_a_size_may_come_from_the_start_or_a_constant_column():
    x = drawn("many-bells")["x"]
    fits = (
        built("many-bells").fit({"x": x}, {"mu": [50, 80]}),
        built("many-bells").fit(pd.DataFrame({"x": x, "K": 2})),
    )
    assert fits[0].loglik == pytest.approx(fits[1].loglik)


def test_inference_agrees_with_the_built_in_family():
    data, groups = drawn("logistic"), np.arange(80) // 4
    for options in ({}, {"errors": "sandwich"}, {"clusters": groups}):
        ours = built("logistic").fit(data, **options)
        theirs = mlebook.fit(data["x"][:, 1], data["y"], "logistic", **options)
        np.testing.assert_allclose(ours.interval(), theirs.interval(), rtol=1e-5)


def test_a_model_and_its_fit_can_be_pickled():
    model, data = built("weibull"), drawn("weibull")
    profile = model.fit(data).interval(method="profile")
    for fit in (pickle.loads(pickle.dumps(model)).fit(data), pickle.loads(pickle.dumps(model.fit(data)))):
        np.testing.assert_allclose(fit.interval(method="profile"), profile)


@pytest.mark.parametrize("name", ["weibull", "negative-binomial", "many-bells", "softmax", "beta-binomial"])
def test_extra_memory_is_below_twice_the_data(name):
    model, data = built(name), drawn(name, 60_000)
    tracemalloc.start()
    model.fit(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * sum(np.asarray(each).nbytes for each in data.values())


def test_the_trigamma_function_is_exact_to_rounding():
    x = stats.loguniform(1e-8, 1e8).rvs(1000, random_state=0)
    np.testing.assert_allclose(kernels.polygamma(1, x), special.polygamma(1, x), rtol=1e-14)


def test_the_manuals_examples_run(capsys):
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", page, re.S | re.M)), {})
    assert "Maximum likelihood on 10 observations" in capsys.readouterr().out
