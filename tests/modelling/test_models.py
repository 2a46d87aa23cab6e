"""Every model of the zoo is proved from its printed form, and agrees with SciPy's densities."""

import numpy as np
import pytest
from scipy.linalg import null_space

import mlebook
from tests.modelling.zoo import ZOO, built

SIMPLEX = {"many-bells": [0, 1], "blood-groups": [0, 1, 2]}
pytestmark = pytest.mark.filterwarnings("ignore:divide by zero")  # the optimiser silences it, but is not here


def slopes(function, theta, steps):
    """Richardson's central differences along the columns of `steps`."""

    def central(h):
        return np.array(
            [(function(theta + h * step) - function(theta - h * step)) / (2 * h) for step in steps.T]
        )

    return (4 * central(0.5) - central(1)) / 3


def drawn(name, seed=0, n=300):
    return ZOO[name].draw(np.random.default_rng(seed), n)


def functions(name, data):
    likelihood, columns, _ = built(name)._prepared(data, None)
    return likelihood, {key: np.asarray(column.values, float) for key, column in columns.items()}


@pytest.mark.parametrize("name", ZOO)
def test_every_line_is_proved(name):
    assert [step.claim for step in built(name).derivation.steps if step.verdict != "proved"] == []


@pytest.mark.parametrize("name", ["weibull", "tobit", "softmax", "inflated", "linkage"])
def test_the_printed_lines_are_proved_by_the_public_checker(name):
    derivation = built(name).derivation
    assert all(mlebook.check(step.claim, derivation.given) for step in derivation.steps)


@pytest.mark.parametrize("name", ZOO)
def test_the_code_agrees_with_finite_differences(name):
    case, data, rng = ZOO[name], drawn(name, n=60), np.random.default_rng(1)
    likelihood, block = functions(name, data)
    for _ in range(3):
        theta = case.truth * rng.uniform(0.97, 1, len(case.truth))
        steps = np.diag(1e-4 * theta)
        value, gradient, hessian = likelihood.derivatives(theta, block)
        assert value == pytest.approx(case.reference(theta, **data).sum(), rel=1e-11)
        assert likelihood.value(theta, block) == pytest.approx(value, rel=1e-13)
        expected = slopes(lambda each: case.reference(each, **data).sum(), theta, steps)
        np.testing.assert_allclose(gradient @ steps, expected, rtol=1e-6, atol=1e-10)
        expected = slopes(lambda each: likelihood.derivatives(each, block)[1], theta, steps)
        np.testing.assert_allclose(steps @ hessian @ steps, expected @ steps, rtol=1e-6, atol=1e-13)
        if likelihood.scores:
            expected = slopes(lambda each: case.reference(each, **data), theta, steps)
            np.testing.assert_allclose(
                likelihood.scores(theta, block) @ steps, expected.T, rtol=1e-6, atol=1e-11
            )


@pytest.mark.parametrize("name", ZOO)
def test_a_fit_with_no_start_is_the_maximum_with_its_curvature(name):
    case, data = ZOO[name], drawn(name)
    fit = built(name).fit(data)

    def loglik(theta):
        return case.reference(theta, **data).sum()

    free = np.eye(len(fit.coef))
    if name in SIMPLEX:
        free = null_space(free[SIMPLEX[name]].sum(axis=0, keepdims=True) * fit.stderr)
    steps = 0.002 * fit.stderr[:, None] * free
    curvature = slopes(lambda theta: slopes(loglik, theta, steps), fit.coef, steps)
    assert fit.loglik == pytest.approx(loglik(fit.coef), rel=1e-11)
    assert fit.loglik > loglik(np.array(case.truth, float))
    assert abs(slopes(loglik, fit.coef, steps)).max() < 1e-8
    np.testing.assert_allclose(fit.stderr**2, np.diag(steps @ np.linalg.inv(-curvature) @ steps.T), rtol=2e-3)


@pytest.mark.parametrize("name", ["weibull", "ridge", "least-squares", "dirichlet", "softmax", "two-samples"])
def test_blocks_of_rows_add_up_to_the_whole(name):
    data = drawn(name, n=20_000)
    fit = built(name).fit(data)
    likelihood, block = functions(name, data)
    value, gradient, hessian = likelihood.derivatives(fit.coef, block)
    assert fit.loglik == pytest.approx(ZOO[name].reference(fit.coef, **data).sum(), rel=1e-11)
    assert abs(gradient * fit.stderr).max() < 1e-6
    np.testing.assert_allclose(fit.cov, np.linalg.inv(-hessian), rtol=1e-4, atol=1e-5 * fit.stderr.min() ** 2)
    assert fit.nobs == 20_000


@pytest.mark.parametrize(
    "name, key, powers",
    [
        ("weibull", "t", [0, 1]),
        ("variance", "x", [1, 2]),
        ("student", "x", [0, 1, 1]),
        ("gumbel", "x", [1, 1]),
        ("pareto-tail", "x", [0, 1]),
        ("tobit", "y", [1, 1, 1]),
    ],
)
def test_units_do_not_matter(name, key, powers):
    data = drawn(name)
    fit = built(name).fit(data)
    for unit in 10 ** np.random.default_rng(2).uniform(-12, 12, 5):
        other, factors = built(name).fit(data | {key: data[key] * unit}), unit ** np.array(powers)
        assert abs((other.coef / factors - fit.coef) / fit.stderr).max() < 1e-6
        np.testing.assert_allclose(other.stderr / factors, fit.stderr, rtol=1e-5)


@pytest.mark.parametrize(
    "name, theta, data, value",
    [
        ("logistic", [0, 900], {"x": [[1, 1], [1, -1], [1, 2]], "y": [0, 1, 1]}, -1800),
        ("ridge", [0, 900], {"x": [[1, 1], [1, -1], [1, 2]], "y": [0, 1, 1], "lambda": 0}, -1800),
        ("probit", [0, 60], {"x": [[1, 1], [1, -1]], "y": [0, 1]}, None),
        ("softmax", [0, 900, 0, -900], {"x": [[1, 1], [1, -1]], "y": [[0, 1], [0, 0]]}, -2700),
        ("negative-binomial", [7, 1, 500], {"x": [[1, 0], [1, 2]], "y": [1000, 9000]}, None),
        ("beta-binomial", [900, 800], {"m": [5000, 7000], "y": [2000, 4000]}, None),
        ("inflated", [0.3, 2], {"y": [0, 4000], "z": [1, 0]}, None),
        ("truncated-poisson", [5000], {"y": [4900, 5100]}, None),
        ("truncated-poisson", [1e-20], {"y": [1, 2]}, np.log(1e-20 / 2)),
        ("two-bells", [0.5, 0, 1, 0.01, 0.01], {"x": [-50, 50, 0.5]}, None),
        ("many-bells", [0.5, 0.5, 0, 1, 0.01, 0.01], {"x": [-50, 50, 0.5], "K": 2}, None),
        ("skew-normal", [100, 0, 1], {"x": [-3, 3]}, None),
        (
            "ordered",
            [-1, 1, 100],
            {"x": [-1, 1], "u": [0, 0], "v": [1, 1], "w": [0, 0]},
            2 * np.log(np.e - 1 / np.e) - 200,
        ),
    ],
)
def test_nothing_overflows_far_out(name, theta, data, value):
    data, theta = {key: np.array(each) for key, each in data.items()}, np.array(theta, float)
    if "K" in data:
        data["K"] = 2
    likelihood, block = functions(name, data)
    with np.errstate(all="ignore"):
        found, gradient, hessian = likelihood.derivatives(theta, block)
        assert found == pytest.approx(value or ZOO[name].reference(theta, **data).sum(), rel=1e-9)
    assert np.isfinite(gradient).all() and np.isfinite(hessian).all()
