"""One climb on a general surface, and the check that it ended at a real maximum."""

import math
from collections.abc import Sequence

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.errors import ConvergenceError
from mlebook.fitting.general.climber import Climber
from mlebook.fitting.general.ends import WINDOW, End, is_too_fine, negligible, runs, unit_of
from mlebook.fitting.general.surface import Surface
from mlebook.fitting.optimisers import (
    History,
    Iterate,
    newton,
    resolution,
)

TOLERANCE = 5e-8  # the last step is then taken, and leaves an error near its square
MAX_STEPS = 300
MAX_CONDITION = 1e11  # of the Hessian in its own units, so that standard errors keep five digits


def _is_real(surface: Surface, point: Iterate, root: Array) -> bool:
    """Whether the top is there when we look around it. Rounding can fake one, and so can a ridge."""
    z, value, gradient, hessian, _ = point
    blend = root.dot(np.cos(np.arange(1.0, len(z) + 1))) * math.sqrt(min(1, abs(value)) + 1e-9 * abs(value))

    def bends_alike(size: float) -> bool:
        height, _, nearby = surface(z + size * blend)
        return height > -math.inf and abs(root.T.dot(nearby - hessian).dot(root)).max() < 0.3

    def falls(trial: Array) -> bool:
        drop = -(trial - z).dot(hessian).dot(trial - z) / 2
        return drop > 0 and abs(value + gradient.dot(trial - z) - surface.value(trial) - drop) <= 0.4 * drop

    # The fall shows only over a short move on a curved ridge, and only over a long one if the value is rough.
    moves = (blend * size / max(1, 20 * size * surface.reach(blend)) for size in (1e-3, 0.03, 1, 2e-5))
    return any(map(bends_alike, (1e-3, 1e-6))) and any(falls(z + move) and falls(z - move) for move in moves)


def _root(surface: Surface, history: History, trusted: bool) -> Array | None:
    """A factor of the covariance, unless the top is an illusion."""
    point = history[-1]
    root = np.linalg.inv(np.linalg.cholesky(-point.hessian)).T
    if is_too_fine(point) or not -point.hessian.diagonal().dot(root * root).sum() < MAX_CONDITION:
        return None
    exact = abs(point.value) < 1e6 * resolution(point.theta, point.hessian) < 1e-6  # a sum of squares at 0
    return root if exact or (trusted and len(history) <= WINDOW) or _is_real(surface, point, root) else None


def _across_the_plain(surface: Surface, history: History) -> Array | None:
    """A higher point far ahead. One extreme row can hold the steps back long after they stop gaining."""
    z, value = history[-1][:2]
    if len(history) <= WINDOW:
        return None
    path = history.thetas[-WINDOW - 1 :]
    stride = np.where(surface.bounded | (runs(path, surface.bounded) == 0), 0, z - path[-3])
    best, unit = (value, z), unit_of(history[0].value, value)
    while stride.any() and (height := surface.value(z + (stride := 8 * stride))) > best[0]:
        best = height, z + stride
    return best[1] if best[0] > value + negligible(unit, value) / 100 else None


def climb(surface: Surface, start: Array, known: Sequence[End] = (), trusted: bool = False) -> End:
    """A climb that comes to a `known` maximum returns that. A `trusted` start is a sample's maximum."""
    history, climber = History(), Climber(surface, known)
    for _ in range(3):
        try:
            history += newton(
                climber.objective,
                start,
                tolerance=TOLERANCE,
                max_steps=MAX_STEPS,
                propose=climber.propose,
                arrived=climber.arrived,
            )
        except ConvergenceError as error:
            history, climber.converged = History(history + error.history), False
        if climber.converged or climber.joined or climber.beyond or history[-1].value == -math.inf:
            break
        if (further := _across_the_plain(surface, history)) is None or surface(further)[0] == -math.inf:
            break
        start = further
    if climber.joined:
        return climber.joined
    z, value, gradient, _, step = history[-1]
    root = _root(surface, history, trusted) if climber.converged else None
    if root is not None:
        z, value = z + step, value + gradient.dot(step) / 2
    return End(z, value + climber.beyond, root, history, climber.plain)
