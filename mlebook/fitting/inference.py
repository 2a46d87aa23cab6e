"""Tests and profile intervals: the likelihood maximised again with some coefficients held fixed."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.climbing import concave_newton
from mlebook.fitting.errors import ConvergenceError, FitError
from mlebook.fitting.families import GAUSSIAN, special
from mlebook.fitting.maximise import Maximum
from mlebook.fitting.optimisers import Iterate


class Test(NamedTuple):
    statistic: float
    df: int
    pvalue: float


def chi_squared(statistic: float, df: int) -> Test:
    statistic = max(0.0, float(statistic))
    return Test(statistic, df, float(special().chdtrc(df, statistic)))


class Profile:
    """The log-likelihood as some coefficients move from their estimates and the rest are refitted.

    It works in coordinates u that put the maximum at 0 and make its Hessian minus the identity.
    The held coefficients move by `rows @ u`.
    """

    def __init__(self, maximum: Maximum, rows: Array) -> None:
        self.maximum = maximum
        scale = np.hypot.reduce(rows, axis=1)
        Q, R = np.linalg.qr(rows.T / scale, "complete")
        self.free = Q[:, len(rows) :]
        self.per_move = Q[:, : len(rows)] @ np.linalg.inv(R[: len(rows)].T) / scale
        self.move, self.u = np.zeros(len(rows)), np.zeros(len(Q))  # the last point solved

    def _solve(self, move: Array) -> Iterate:
        (likelihood, top, root, history), free = self.maximum, self.free
        start = self.u + self.per_move @ (move - self.move)
        last: list = []

        def objective(w: Array) -> tuple:
            u = start + free @ w
            value, gradient, hessian = likelihood(top + (root @ u).reshape(top.shape))
            last[:] = u, value, gradient.ravel() @ root, root.T @ hessian @ root
            return value, last[2] @ free, free.T @ last[3] @ free

        if free.size:
            step = (
                free
                @ concave_newton(objective, np.zeros(free.shape[1]), tolerance=1e-5, max_steps=30)[-1].step
            )
        else:
            step = 0 * start
            if not np.isfinite(objective(np.zeros(0))[0]):
                raise ConvergenceError("The likelihood is too small to compute at those values.")
        u, value, gradient, hessian = last
        self.move, self.u = move, u + step
        return Iterate(
            self.u, value + gradient @ step / 2 - history[-1].value, gradient + hessian @ step, hessian
        )

    def at(self, move: Array) -> Iterate:
        """The value there is relative to the maximum. A move too long for one run is made in stages."""
        goals = [move]
        for _ in range(200):
            try:
                point = self._solve(goals[-1])
            except ConvergenceError:
                goals.append((self.move + goals[-1]) / 2)
                continue
            goals.pop()
            if not goals:
                return point
        raise ConvergenceError("The model could not be refitted with those coefficients held so far out.")

    def height(self, move: float) -> tuple[float, float]:
        """One coefficient's profile, and its slope."""
        point = self.at(np.array([move]))
        return point.value, point.gradient @ self.per_move[:, 0]


def crossing(
    height: Callable[[float], tuple[float, float]], drop: float, move: float, stride: float | None = None
) -> float:
    """How far from the top a profile has fallen by `drop`, given a guess. Newton's method finds it.

    A profile that is not concave needs a `stride`, the most that a move may grow. If it levels off, the
    answer is infinite.
    """
    side, move = math.copysign(1, move), abs(move)
    inside, outside, before = 0.0, math.inf, drop
    for _ in range(200):
        value, slope = height(side * move)
        above, slope = value + drop, np.float64(side * slope)
        if stride and abs(slope * move) + abs(before - above) < 0.01 * above and outside == math.inf:
            return side * math.inf
        inside, outside, before = (move, outside, above) if above > 0 else (inside, move, before)
        better = move - above / slope
        if abs(better - move) <= 1e-5 * move:
            return side * better
        limit = min(outside, move + min(move, stride)) if stride else outside
        if outside - inside <= 1e-10 * move:
            return side * inside
        move = better if inside < better < limit else limit if limit < outside else (inside + outside) / 2
    raise ConvergenceError("The end of the profile interval was not found.")


def check_unchanged(maximum: Maximum) -> None:
    """A fit keeps the caller's arrays rather than a copy, so they may have been edited since."""
    likelihood, theta, root, history = maximum
    value, gradient, _ = likelihood(theta, root)
    if not abs(value - history[-1].value) + np.sum((gradient.ravel() @ root) ** 2) <= _rounding(maximum):
        raise FitError("The data have been changed since this model was fitted. Fit it again.")


def _rounding(maximum: Maximum) -> float:
    """How far a fresh value may be from the last. The Gaussian one has the units and the offset of y."""
    likelihood, theta, _, history = maximum
    value, reach = abs(history[-1].value), likelihood.data.count * float(np.vdot(theta, theta))
    if likelihood.family is GAUSSIAN:
        return 1e-10 * value + 1e-14 * (np.sqrt(value * reach) + abs(history[-2].value)) + 1e-28 * reach
    return 1e-10 * (1 + value)
