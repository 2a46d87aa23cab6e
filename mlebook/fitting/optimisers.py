"""Newton's method and gradient ascent. Both maximise, and both return every iterate."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlebook.fitting.errors import ConvergenceError, FitError

Objective = Callable[..., tuple]  # theta -> (value, gradient, hessian)
NO_STEP = "Newton's method reached a point where the objective is not finite, or offers no step uphill."
NO_TOP = "Newton's method reached a level point that is no maximum: it is not strictly concave there."


class Iterate(NamedTuple):
    """A point and the objective there. Newton's method adds its Hessian and its undamped step."""

    theta: Any
    value: float
    gradient: Any
    hessian: Any = None
    step: Any = None


class History(list[Iterate]):
    """The iterates in order, from the start to the answer."""

    @property
    def thetas(self) -> np.ndarray:
        return np.array([iterate.theta for iterate in self])

    @property
    def values(self) -> np.ndarray:
        return np.array([iterate.value for iterate in self])

    @property
    def gradients(self) -> np.ndarray:
        return np.array([iterate.gradient for iterate in self])


def newton_step(gradient: Any, hessian: Any) -> Any:
    """Solve hessian @ step = -gradient. It is NaN if the Hessian is singular."""
    gradient = np.asarray(gradient)
    hessian = np.asarray(hessian).reshape(gradient.size, -1)
    try:
        step = np.linalg.solve(hessian, -gradient.ravel())
    except np.linalg.LinAlgError:
        return gradient * np.nan
    return step.reshape(gradient.shape)[()]


def uphill_step(gradient: Any, hessian: Any) -> Any:
    """Newton's step, on a model that is first bent down wherever it bends up."""
    if not is_negative_definite(hessian):
        hessian = bent_down(hessian)
    return newton_step(gradient, hessian)


def is_negative_definite(hessian: Any) -> bool:
    try:
        return math.isfinite(np.linalg.cholesky(-np.array(hessian, ndmin=2, copy=None)).trace())
    except np.linalg.LinAlgError:
        return False


def own_units(hessian: np.ndarray) -> np.ndarray:
    """A scale for each parameter that takes its units out of the Hessian."""
    scale = np.sqrt(abs(hessian.diagonal()))
    if not scale.all():  # one with no curvature of its own borrows that of a partner
        borrowed = abs(hessian / np.where(scale > 0, scale, np.inf)).max(axis=1)
        scale = np.where(scale > 0, scale, np.where(borrowed > 0, borrowed, 1))
    return scale


def bent_down(hessian: Any) -> np.ndarray:
    """The Hessian with each eigenvalue made negative, and kept clear of 0."""
    hessian = np.atleast_2d(hessian)
    scale = own_units(hessian)[:, None]
    if not np.isfinite(scaled := hessian / scale / scale.T).all():
        return scaled
    bends, axes = np.linalg.eigh(scaled)
    sizes = abs(bends)
    axes *= scale
    return -(axes * np.maximum(sizes, 1e-12 * sizes.max() or 1)) @ axes.T


def has_arrived(history: History, tolerance: float) -> bool:
    """Whether nothing is left to gain, by two tests that are free of units.

    The step must promise a negligible share of the value, or be lost in the rounding of theta. That also
    happens far along a rise that never ends, so the curvature must have stopped changing too.
    """
    theta, value, gradient, hessian, step = history[-1]
    hessian = np.atleast_2d(hessian)
    if np.vdot(gradient, step) > tolerance**2 * abs(value) + resolution(theta, hessian):
        return False
    before = np.atleast_2d(history[-2].hessian) if len(history) > 1 else None
    if not is_negative_definite(hessian):  # stuck, unless the steps are leading off the level
        return not np.any(step) or bool((hessian == before).all())
    if not is_negative_definite(hessian - 1e-15 * len(hessian) * np.diag(hessian.diagonal())):
        return False  # in some direction the curvature is only rounding
    return not np.any(step) if before is None else has_settled(before, hessian)


def resolution(theta: Any, hessian: np.ndarray) -> float:
    """The gain that a change in the last digits of theta could promise."""
    blur = 1e-15 * np.sqrt(abs(hessian.diagonal())) * np.ravel(theta)
    return float(blur.dot(blur))


def has_settled(before: np.ndarray, hessian: np.ndarray) -> bool:
    """Whether the curvature in every direction is what it was before, to within 0.1%."""
    inverse = np.linalg.inv(np.linalg.cholesky(-hessian))
    return bool(abs(inverse @ (before - hessian) @ inverse.T).max() <= 1e-3)


def is_progress(last: Iterate, step: Any, value: float, gradient: Any) -> bool:
    """Whether a step gained a share of what its slope promised."""
    slope, gain = float(np.vdot(last.gradient, step)), value - last.value
    if gain >= 1e-4 * slope - 1e-12 * abs(last.value) or not slope > 0:
        return True
    # Near the top, a gain is lost in the value's rounding. The slopes at both ends still show it.
    return bool(abs(gain) <= 1e-7 * abs(last.value) and abs(np.vdot(gradient, step)) <= slope / 2)


@np.errstate(all="ignore")  # a trial point may overflow; it is then turned down
def newton(
    objective: Objective,
    start: ArrayLike,
    *,
    damped: bool = True,
    tolerance: float = 1e-10,
    max_steps: int = 100,
    propose: Callable[[Any, Any], Any] | None = None,
    arrived: Callable[[History, float], bool] = has_arrived,
) -> History:
    """Maximise an objective: theta -> (value, gradient, hessian)."""
    propose = propose or (uphill_step if damped else newton_step)
    theta = np.array(start, dtype=float)[()]
    value, gradient, hessian = objective(theta)
    history = History()
    for _ in range(max_steps + 1):
        step = propose(gradient, hessian)
        history.append(here := Iterate(theta, value, gradient, hessian, step))
        if not (0 <= np.vdot(gradient, step) < math.inf and math.isfinite(value)):
            raise ConvergenceError(NO_STEP, history=history)
        if arrived(history, tolerance):
            if not is_negative_definite(hessian):  # a saddle is level too
                raise ConvergenceError(NO_TOP, history=history)
            return history

        value, gradient, hessian = objective(theta + step)
        while damped and not is_progress(here, step, value, gradient):
            step = step / 2
            value, gradient, hessian = objective(theta + step)
        theta = theta + step
    message = f"Newton's method had not converged after {max_steps} steps."
    raise ConvergenceError(message, history=history)


@np.errstate(all="ignore")  # divergence is reported once, as an error
def gradient_ascent(
    objective: Objective,
    start: ArrayLike,
    rate: float | Callable[[int], float],
    epochs: int = 100,
    *,
    samples: int | None = None,
    batch_size: int = 1,
    seed: int = 0,
    every_update: bool = False,
) -> History:
    """Climb for some passes through the data, with no claim to have converged.

    `objective(theta)` begins with (value, gradient). Given `samples`, the ascent
    is stochastic: each update follows `objective(theta, rows)`, for the next batch
    of a shuffled range(samples).
    """
    if samples is not None and min(samples, batch_size) < 1:
        raise FitError("samples and batch_size must be at least 1.")
    theta = np.array(start, dtype=float)[()]
    history, random, updates = History(), np.random.default_rng(seed), 0

    def record() -> None:
        history.append(Iterate(theta, *objective(theta)[:2]))
        if not np.isfinite(history[-1].value):
            message = "Gradient ascent diverged. Try a smaller rate."
            raise ConvergenceError(message, history=history)

    record()
    for _ in range(epochs):
        batches: list = [None]
        if samples is not None:
            cuts = range(batch_size, samples, batch_size)
            batches = np.split(random.permutation(samples), cuts)
        for rows in batches:
            gradient = history[-1].gradient
            if rows is not None:
                gradient = objective(theta, rows)[1]
            length = rate(updates) if callable(rate) else rate
            theta, updates = theta + length * np.asarray(gradient), updates + 1
            if every_update or rows is batches[-1]:
                record()
    return history
