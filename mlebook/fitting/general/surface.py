"""A general log-likelihood on some rows, as an objective in free coordinates."""

import math
from dataclasses import dataclass
from operator import add

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.general.chart import Chart
from mlebook.fitting.general.rows import Rows


@dataclass
class Surface:
    """Its value is -inf wherever anything is not finite, so that no step ends there."""

    rows: Rows
    chart: Chart

    @property
    def bounded(self) -> Array:
        return self.chart.bounded

    def reach(self, step: Array) -> float:
        """The furthest that a step moves any log or logit."""
        return max(map(abs, step[self.bounded].tolist()), default=0.0)

    def whole(self, z: Array) -> Array:
        """Every coordinate of the chart."""
        return z

    def value(self, z: Array) -> float:
        theta = self.chart.user(z)
        value = float(self.rows.total(self.rows.model.value, theta, add))
        return value if math.isfinite(value + sum(theta.tolist())) else -math.inf

    def in_user_terms(self, theta: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = self.rows.total(self.rows.model.derivatives, theta, _add_each)
        return float(value), np.asarray(gradient, float), np.asarray(hessian, float)

    def __call__(self, z: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = self.in_user_terms(theta := self.chart.user(z))
        gradient, hessian = self.chart.pull_back(z, gradient, hessian)
        finite = math.isfinite(
            value + sum(theta.tolist()) + sum(gradient.tolist()) + np.add.reduce(hessian, None)
        )
        return value if finite else -math.inf, gradient, hessian


def is_credible(surface: Surface, z: Array) -> bool:
    """Whether the value falls as its derivatives say over a short step back, as rounding error would not."""
    value, gradient, hessian = surface(z)
    change = 1e-6 * abs(value) + 1e-4
    size = np.minimum(change / abs(gradient), np.sqrt(change / abs(hessian.diagonal())))
    size = np.where(surface.bounded, np.minimum(size, 0.01), np.where(size < math.inf, size, 0))
    step = -np.copysign(size, gradient)
    slope, bend = gradient.dot(step), step.dot(hessian).dot(step) / 2
    miss = surface.value(z + step) - value - slope - bend
    return bool(abs(miss) < 0.3 * (abs(slope) + abs(bend)) + 1e-5 * change)


def rounding(surface: Surface, z: Array) -> float:
    """A generous bound on the error of the value, from how it jitters."""
    values = [surface.value(z + 1e-5 * k * surface.bounded) for k in range(6)]
    return 3 * abs(np.diff(values, 4)).max() if min(values) > -math.inf else 0.0


def _add_each(first: tuple, second: tuple) -> tuple:
    return first[0] + second[0], np.add(first[1], second[1]), np.add(first[2], second[2])


@dataclass
class Section(Surface):
    """The same surface as a function of the `moving` coordinates, with the others held as in `point`."""

    point: Array
    moving: Array

    @property
    def bounded(self) -> Array:
        return self.chart.bounded[self.moving]

    def whole(self, z: Array) -> Array:
        point = self.point.copy()
        point[self.moving] = z
        return point

    def value(self, z: Array) -> float:
        return super().value(self.whole(z))

    def __call__(self, z: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = super().__call__(self.whole(z))
        return value, gradient[self.moving], hessian[np.ix_(self.moving, self.moving)]
