"""Runs of Newton's method that take few passes: good starts, and cheap Hessians until the last step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.basis import weighted
from mlebook.fitting.errors import ConvergenceError
from mlebook.fitting.families import GAUSSIAN
from mlebook.fitting.likelihood import Likelihood
from mlebook.fitting.optimisers import History, Iterate, newton, newton_step

TOLERANCE = 2e-7  # on the last step, which is then taken and leaves an error near its square
WIDE = 50  # with more coefficients than this, a Hessian costs several gradients


def cold_start(likelihood: Likelihood) -> Array:
    """Every row predicted by the mean of y, as nearly as the offset allows."""
    data, basis = likelihood.data, likelihood.basis
    theta = np.zeros(data.shape)
    if data.intercept:
        mean = data.total(lambda block: np.add.reduce(block.weigh(block.y))) / data.count
        theta[..., 0] = likelihood.family.link(mean)
    if data.arrays.offset is not None:
        block = data.sample(1024 + 8 * theta.size)
        design = weighted(basis.rows(block.X), np.ones(len(block.X)), data.intercept) / basis.scale
        if np.isfinite(design).all():
            theta -= np.linalg.lstsq(design, block.offset, rcond=1e-8)[0].T  # type: ignore[arg-type]
    return theta


def step_is_small(history: History, tolerance: float) -> bool:
    """In standardised coordinates a step has a size, which shows the end a pass sooner than has_arrived."""
    theta, _, _, _, step = history[-1]
    if abs(step.item(-1)) > tolerance * (1 + abs(theta.item(-1))):  # one entry usually settles it
        return False
    return tolerance == np.inf or bool((abs(step) <= tolerance * (1 + abs(theta))).all())


# The families' likelihoods are concave, so a Hessian that says otherwise calls for a diagnosis, not a repair.
concave_newton = partial(newton, propose=newton_step, arrived=step_is_small)


def attempt(objective: Callable, start: Array, tolerance: float, max_steps: int) -> tuple[History, bool]:
    """Newton's iterates, and whether they converged."""
    try:
        return concave_newton(objective, start, tolerance=tolerance, max_steps=max_steps), True
    except ConvergenceError as error:
        return error.history, False


def warm_start(likelihood: Likelihood, cold: Array) -> Array:
    """The answer for a sample, if the data are large. A slight ridge sees to it that there is one."""
    data, size, quadratic = likelihood.data, cold.size, likelihood.family is GAUSSIAN
    rows = max(0 if quadratic else data.size // 16, 40 * data.shape[-1], 1000)
    if data.size < 6 * rows:
        return cold
    sample = data.of(data.sample(rows))
    smaller = replace(likelihood, data=sample, penalty=likelihood.penalty * sample.count / data.count)
    ridge, rough = 0.3 * sample.count / rows, _rough(smaller) if size > WIDE else smaller

    def objective(theta: Array) -> tuple:
        (value, gradient, hessian), move = rough(theta), theta - cold
        return (
            value - ridge * np.vdot(move, move) / 2,
            gradient - ridge * move,
            hessian - ridge * np.eye(size),
        )

    history, converged = attempt(objective, warm_start(smaller, cold), np.inf if quadratic else 0.2, 10)
    return history[-1].theta + history[-1].step if converged else cold


def _rough(likelihood: Likelihood) -> Callable:
    """The same objective with cheap Hessians: one in single precision, then BFGS updates of it."""
    single, last = replace(likelihood, precision=np.float32), None

    def objective(theta: Array) -> tuple:
        nonlocal last
        if last is None or abs(move := (theta - last.theta).ravel()).max() > 1:
            value, gradient, hessian = single(theta)
        else:
            value, gradient, hessian = single(theta, last.hessian)
            change, expected = (gradient - last.gradient).ravel(), hessian @ move
            hessian = hessian + np.outer(change, change / (change @ move))
            hessian -= np.outer(expected, expected / (expected @ move))
        last = Iterate(theta, value, gradient, hessian)
        return value, gradient, hessian

    return objective


def climb(likelihood: Likelihood, start: Array, max_steps: int) -> tuple[History, bool]:
    """Like attempt. Whatever came before it, the last iterate has the exact Hessian."""
    if likelihood.family is GAUSSIAN:  # one step is exact
        return attempt(likelihood, start, np.inf, 0)
    if start.size <= WIDE or likelihood.data.size < 20 * start.size:
        return attempt(likelihood, start, TOLERANCE, max_steps)
    early, converged = attempt(_rough(likelihood), start, 10 * TOLERANCE, 12)
    start = early[-1].theta + early[-1].step if converged else early.pop().theta
    history, converged = attempt(likelihood, start, TOLERANCE, max_steps)
    return History(early + history), converged
