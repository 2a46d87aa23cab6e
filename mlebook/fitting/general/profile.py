"""A general likelihood maximised again with some parameters held."""

import math
from collections.abc import Sequence

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.errors import ConvergenceError, FitError, listed
from mlebook.fitting.general.chart import Chart
from mlebook.fitting.general.climb import climb
from mlebook.fitting.general.climber import STRIDE
from mlebook.fitting.general.diagnosis import diagnose
from mlebook.fitting.general.rows import Rows
from mlebook.fitting.general.surface import Section, Surface
from mlebook.fitting.inference import crossing
from mlebook.fitting.optimisers import Iterate


class Holding:
    """The profile of the `chosen` entries of theta, around its maximum `theta`."""

    def __init__(self, rows: Rows, theta: Array, chosen: Sequence[int]) -> None:
        self.theta, self.chosen = theta, list(chosen)
        self.chart = Chart(rows.model.parameters, self.chosen)
        self.surface, self.top = Surface(rows, self.chart), self.chart.free(theta)
        self.held = [self.chart.entries.index(j) for j in self.chosen]
        self.moving = np.setdiff1d(np.arange(len(self.top)), self.held)
        self.height, _, hessian = self.surface(self.top)
        # How the others follow, near the top.
        rows_of_others = hessian[self.moving]
        self.follow = -np.linalg.solve(rows_of_others[:, self.moving], rows_of_others[:, self.held])
        self.last = self.top

    def _refit(self, held: Array) -> tuple[Array, float]:
        point = self.last.copy()
        point[self.held] = held
        if not self.moving.size:
            return point, self.surface.value(point)
        section = Section(self.surface.rows, self.chart, point, self.moving)
        ahead = self.follow @ (held - self.last[self.held])
        ahead = self.last[self.moving] + np.where(section.bounded, ahead.clip(-1, 1), ahead)
        end = climb(section, max(ahead, self.last[self.moving], key=section.value))
        if end.root is not None:
            self.last = section.whole(end.z)
            return self.last, end.value
        # The others may be best at a boundary. The value there is still the profile.
        end = max(end, climb(section, self.top[self.moving]), key=lambda each: each.value)
        if end.root is None and end.value > -math.inf:
            diagnosis = diagnose(section, end)
            if diagnosis.kind in ("unbounded", "stuck"):
                raise ConvergenceError(
                    f"With the {self._names()} held, the log-likelihood {diagnosis.finding}.",
                    columns=diagnosis.names,
                )
        return section.whole(end.z), end.value

    def _names(self) -> str:
        return listed("parameter", [self.chart.names[j] for j in self.chosen])

    def _at(self, held: Array) -> tuple[Array, float]:
        z, value = self._refit(held)
        if value > self.height + 1e-5 + 1e-10 * abs(self.height):
            place = self.chart.describe(z)
            raise FitError(f"The log-likelihood is higher at {place} than at this fit. Start from there.")
        return z, value - self.height

    def at(self, values: Array) -> Iterate:
        """The derivatives are those in the user's parameters, along directions within their domain."""
        theta = self.theta.copy()
        theta[self.chosen] = values
        for stick in self.chart.sticks:
            rest = [j for j in stick if j not in self.chosen]
            theta[rest] *= (1 - theta[stick].sum()) / theta[rest].sum() + 1
        z, value = self._at(self.chart.free(theta)[self.held])
        if value == -math.inf:
            raise FitError(f"The log-likelihood is not finite with the {self._names()} held there.")
        theta, jacobian = self.chart.user(z), self.chart.jacobian(z)
        _, gradient, hessian = self.surface.in_user_terms(theta)
        return Iterate(theta, value, gradient @ jacobian, jacobian.T @ hessian @ jacobian)

    def end(self, drop: float, guess: float) -> float:
        """Where one entry's profile has fallen by `drop`, about `guess` away; or else its bound."""
        (j,), (k,) = self.chosen, self.held
        guess /= self.chart.jacobian(self.top)[j, k]
        stride = 2 * STRIDE if self.chart.bounded[k] else math.inf
        self.last, point = self.top, self.top.copy()

        def height(move: float) -> tuple[float, float]:
            z, value = self._at(self.top[[k]] + move)
            return value, self.surface(z)[1][k]

        point[k] += crossing(height, drop, max(-stride, min(stride, guess)), stride)
        return self.chart.user(point)[j] if math.isfinite(point[k]) else self.chart.bounds[j][int(guess > 0)]
