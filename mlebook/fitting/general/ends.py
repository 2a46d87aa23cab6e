"""Where a climb ended, and the yardsticks by which its path is judged."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.optimisers import (
    History,
    Iterate,
    resolution,
)

WINDOW = 6  # steps, which are enough to show a trend


class End(NamedTuple):
    """Where a climb ended. `root` is None unless that is a confirmed maximum."""

    z: Array
    value: float
    root: Array | None  # root @ root.T is the inverse of minus the Hessian
    history: History
    plain: bool  # whether it met no pass or shoulder, which hint at other hills


def unit_of(first: float, last: float) -> float:
    """A change of value that matters. It is 1 for a log-likelihood, but a sum of squares may be tiny."""
    return min(1.0, abs(last) + abs(last - first))


def negligible(unit: float, value: float) -> float:
    """A gain that no statistician would miss."""
    return 1e-3 * unit + 1e-9 * abs(value)


def is_too_fine(point: Iterate) -> bool:
    """Whether the peak is narrower than the rounding of the parameters, as it is in an exact fit."""
    return resolution(point.theta, point.hessian) > 1e-4 * max(10, abs(point.value))


def runs(path: Array, bounded: Array) -> Array:
    """The way (+1 or -1) that each entry goes, if it keeps going that way with steps that do not shrink."""
    steps, half = np.diff(path, axis=0), len(path) // 2
    way, early, late = np.sign(steps[-1]), path[half] - path[0], path[-1] - path[half]
    steady = (steps * way > 0).all(axis=0) & (abs(late) > 0.5 * abs(early))
    steady &= abs(late) > np.where(bounded, 0.5, 1e-4 * abs(path[-1]))
    return way * (steady & bounded if (steady & bounded).any() else steady)
