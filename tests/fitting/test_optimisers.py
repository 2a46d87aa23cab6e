import pickle

import numpy as np
import pytest

import mlebook


def opposite_labels(theta):
    return (
        -np.logaddexp(0, theta) - np.logaddexp(0, -theta),
        -np.tanh(theta / 2),
        -0.5 / np.cosh(theta / 2) ** 2,
    )


def test_newton_tops_a_quadratic_in_one_step():
    A, b = np.array([[2.0, 1], [1, 3]]), np.array([1.0, -2])
    history = mlebook.newton(lambda t: (b @ t - t @ A @ t / 2, b - A @ t, -A), [5, 5])
    np.testing.assert_allclose(history.thetas, [[5, 5], [1, -1]])


def test_undamped_newton_diverges_from_three_and_keeps_its_iterates():
    with pytest.raises(mlebook.ConvergenceError) as caught:
        mlebook.newton(opposite_labels, 3, damped=False)
    second = 3 - np.sinh(3)
    np.testing.assert_allclose(caught.value.history.thetas[:3], [3, second, second - np.sinh(second)])


@pytest.mark.parametrize("start", [3, -30, 300])
def test_damping_makes_every_step_rise(start):
    history = mlebook.newton(opposite_labels, start)
    assert abs(history[-1].theta) < 1e-10
    assert np.diff(history.values).min() > -1e-12


def test_damping_keeps_to_the_domain():
    history = mlebook.newton(lambda p: (np.log(p) - p, 1 / p - 1, -1 / p**2), 10)
    assert history[-1].theta == pytest.approx(1, abs=1e-9)


def test_under_separation_the_iterates_run_away():
    with pytest.raises(mlebook.ConvergenceError) as caught:
        mlebook.newton(mlebook.objective([-2, -1, 1, 2], [0, 0, 1, 1]), [0, 0])
    slopes = caught.value.history.thetas[:, 1]
    assert (np.diff(slopes) > 0).all() and slopes[-1] > 30


@pytest.mark.parametrize(
    ("start", "why"), [([1, 0], "concave"), ([0, 1], "not converged"), ([0, 0], "concave")]
)
def test_a_saddle_is_not_a_maximum(start, why):
    H = np.diag([-1.0, 1])
    with pytest.raises(mlebook.ConvergenceError, match=why):
        mlebook.newton(lambda t: (t @ H @ t / 2, H @ t, H), start)


@pytest.mark.parametrize("height", [1e-30, 1, 1e30])
@pytest.mark.parametrize("unit", [1e-40, 1e-12, 1, 1e15])
@pytest.mark.parametrize("start", [1e-6, 0.1, 10, 1e9])
def test_the_answer_does_not_depend_on_any_units(height, unit, start):
    def waiting(rate):
        return height * (np.log(rate) - rate / unit), height * (1 / rate - 1 / unit), -height / rate**2

    assert mlebook.newton(waiting, start * unit)[-1].theta == pytest.approx(unit, rel=1e-8, abs=0)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_a_regression_in_any_units(family, unit, simulate):
    X, y = simulate(family)
    X, y = X * [unit, 1], y * unit if family == "gaussian" else y
    fit = mlebook.fit(X, y, family)
    theta = mlebook.newton(mlebook.objective(X, y, family), np.zeros(fit.coef.shape))[-1].theta
    assert (abs(theta - fit.coef) < 1e-8 * fit.stderr).all()


@pytest.mark.parametrize(("centre", "constant"), [(0, 0), (1e12, 0), (3, 1e25)])
def test_neither_an_offset_nor_a_constant_ends_the_climb_early(centre, constant):
    def hill(t):
        return constant + 1 - np.cosh(t - centre), -np.sinh(t - centre), -np.cosh(t - centre)

    assert abs(mlebook.newton(hill, centre + 4)[-1].theta - centre) < 1e-6


@pytest.mark.parametrize("start", [[0, 0], [0, 60], [5, -3]])
@pytest.mark.parametrize("shift", [0, 1, 0.3])
def test_a_rise_that_levels_off_has_no_top(start, shift):
    quasi_separated = mlebook.objective(np.array([-2, -1, 0, 0, 0, 1, 2]) + shift, [0, 0, 0, 1, 1, 1, 1])
    with pytest.raises(mlebook.ConvergenceError):
        mlebook.newton(quasi_separated, [start[0] - shift * start[1], start[1]])


@pytest.mark.parametrize("log_scale", [-2, 0, 2, 3, 5, 9])
@pytest.mark.parametrize("log_shape", [-2, -1, 0, 1, 2])
def test_newton_climbs_where_the_objective_is_not_concave(log_scale, log_shape):
    log_time, seen = np.log([3.1, 5.4, 7.9, 9.0, 11.6, 14.2, 15, 15]), np.arange(8) < 6

    def weibull(theta):
        shape = np.exp(theta[1])
        z = shape * (log_time - theta[0])
        hazard = np.exp(z)
        left = seen - hazard
        cross = shape * (hazard @ z - left.sum())
        hessian = [[-(shape**2) * hazard.sum(), cross], [cross, left @ z - hazard @ z**2]]
        return seen @ (theta[1] + z) - hazard.sum(), [-shape * left.sum(), 6 + left @ z], hessian

    history = mlebook.newton(weibull, [log_scale, log_shape])
    assert history[-1].theta == pytest.approx([2.54192289, 0.69399460])


def test_an_objective_can_be_pickled(family, simulate):
    objective = mlebook.objective(*simulate(family), family, penalty=1)
    theta, rows = np.full(6 if family == "softmax" else 3, 0.1), np.arange(9)
    assert pickle.loads(pickle.dumps(objective))(theta, rows)[0] == objective(theta, rows)[0]


def test_newton_reaches_the_fit(family, simulate):
    X, y = simulate(family)
    fit = mlebook.fit(X, y, family, penalty=2)
    history = mlebook.newton(mlebook.objective(X, y, family, penalty=2), np.zeros(fit.coef.size))
    np.testing.assert_allclose(history[-1].theta, fit.coef.ravel(), atol=1e-9)


def test_a_fits_history_is_in_the_users_terms(family, simulate):
    X, y = simulate(family)
    X = 100 * X + 1000
    objective = mlebook.objective(X, y, family)
    for theta, value, gradient, *_ in mlebook.fit(X, y, family).history:
        assert value == pytest.approx(objective(theta)[0], rel=1e-12)
        np.testing.assert_allclose(gradient, objective(theta)[1], atol=1e-7)


def test_batches_add_up_to_the_whole(family, simulate):
    X, y = simulate(family)
    objective = mlebook.objective(X, y, family, penalty=3, weights=np.arange(80) % 3)
    theta = np.full(6 if family == "softmax" else 3, 0.2)
    parts = [objective(theta, rows) for rows in np.split(np.arange(80), [1, 30])]
    for whole, shares in zip(objective(theta), zip(*parts, strict=True), strict=True):
        np.testing.assert_allclose(sum(shares), whole)


def test_batch_ascent_follows_the_gradient():
    history = mlebook.gradient_ascent(lambda t: (-(t**2) / 2, -t), 8, 0.5, 3)
    assert history.thetas.tolist() == [8, 4, 2, 1]


def test_stochastic_ascent_visits_each_row_once_a_pass():
    seen = []

    def objective(theta, rows=None):
        seen.extend([] if rows is None else [rows])
        return 0.0, 1.0

    history = mlebook.gradient_ascent(
        objective, 0, lambda t: t, 2, samples=5, batch_size=2, every_update=True
    )
    assert [len(rows) for rows in seen] == [2, 2, 1] * 2
    assert sorted(np.concatenate(seen[:3])) == sorted(np.concatenate(seen[3:])) == [0, 1, 2, 3, 4]
    assert history.thetas.tolist() == [0, 0, 1, 3, 6, 10, 15]


def test_stochastic_ascent_approaches_the_maximum_repeatably(simulate):
    X, y = simulate("logistic")
    options = {"rate": lambda t: 0.1 / (1 + t / 20), "epochs": 40, "samples": 80, "batch_size": 8}
    first, second = (mlebook.gradient_ascent(mlebook.objective(X, y), np.zeros(3), **options) for _ in "ab")
    assert len(first) == 41 and (first.thetas == second.thetas).all()
    np.testing.assert_allclose(first[-1].theta, mlebook.fit(X, y).coef, atol=0.01)


def test_diverging_ascent_raises():
    with pytest.raises(mlebook.ConvergenceError, match="smaller rate"):
        mlebook.gradient_ascent(lambda t: (-(t**2) / 2, -t), 1, 100, 1000)
