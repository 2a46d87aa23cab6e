"""Steps and a stopping rule for `newton` that suit a surface of unknown shape and units."""

import math
from collections.abc import Sequence

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.general.ends import WINDOW, End, negligible, unit_of
from mlebook.fitting.general.surface import Surface
from mlebook.fitting.optimisers import (
    History,
    Iterate,
    bent_down,
    has_arrived,
    has_settled,
    is_negative_definite,
    newton_step,
    own_units,
)

STRIDE, LEAP = 2.0, 12.0  # the most that a log or a logit moves in a step, and in one that keeps gaining


class Climber:
    """The objective, the steps and the stopping rule that `newton` is given."""

    def __init__(self, surface: Surface, known: Sequence[End]) -> None:
        self.surface, self.known = surface, [end for end in known if end.root is not None]
        self.bounded = np.flatnonzero(surface.bounded).tolist()
        self.plain, self.converged = True, False
        self.joined: End | None = None
        self.first: float | None = None
        self.beyond, self.steps = 0.0, 0

    def objective(self, z: Array) -> tuple[float, Array, Array]:
        self.z, (self.value, gradient, hessian) = z, self.surface(z)
        return self.value, gradient, hessian

    def propose(self, gradient: Array, hessian: Array) -> Array:
        self.full_step: Array | None = None  # Newton's own, if the surface bends down and nothing alters it
        if self.value == -math.inf:
            return gradient * math.nan
        self.first, self.steps = self.value if self.first is None else self.first, self.steps + 1
        self.unit, self.bends_down = unit_of(self.first, self.value), is_negative_definite(hessian)
        step, slope = self._within_a_stride(gradient, hessian)
        self.plain &= self.bends_down or slope > 0.2 * self.surface.rows.size
        if not self.bends_down and slope < 1e-3 * self.unit:
            return self._leave_saddle(gradient, hessian, step)
        if self.steps > 2 * WINDOW and slope > 1e-8 * self.unit:  # the climb is slow
            bent = self._along_a_ridge(gradient, step, slope)
            if bent is not None:
                return bent
        if self.bends_down and slope < 0.05 * max(1, self.surface.rows.size):
            return step
        length, value = self._length(self.z, self.value, step, slope)
        if length < 0.01 and 1 < len(step) <= 30:  # one coordinate's wild step may be holding back the rest
            other, separately = self._one_at_a_time(gradient, hessian)
            if other > value:
                return separately
        return step if length == 1 else length * step

    def _within_a_stride(self, gradient: Array, hessian: Array) -> tuple[Array, float]:
        """A step uphill and its slope. Bending the model in the bounded coordinates lets the rest move on."""
        model = hessian if self.bends_down else bent_down(hessian)
        step = newton_step(gradient, model)
        if not self.surface.reach(step) <= STRIDE:
            step = newton_step(gradient, model - np.diag(abs(gradient) * self.surface.bounded / STRIDE))
            step /= max(1, self.surface.reach(step) / STRIDE)
        elif self.bends_down:
            self.full_step = step
        if not 0 <= gradient.dot(step) < math.inf:  # the model is singular to rounding
            step = gradient / own_units(hessian) ** 2 / len(gradient)
            step /= max(1, self.surface.reach(step) / STRIDE)
        return step, float(gradient.dot(step))

    def _along_a_ridge(self, gradient: Array, step: Array, slope: float) -> Array | None:
        """A straight step soon falls off a ridge that curves. So take it, and then climb back on."""
        if not -math.inf < self.surface.value(self.z + step) < self.value + 0.3 * slope:
            return None
        best, found = self.value + 0.5 * slope, None
        for length in (1, 4, 16, 64, 256):
            z = self.z + length * step
            for _ in range(3):
                value, pull, hessian = self.surface(z)
                if value == -math.inf:
                    return found
                # Extra curvature holds the point still along the ridge, where there is little.
                z = z + newton_step(pull, bent_down(hessian) - 0.01 * np.diag(own_units(hessian) ** 2))
            move, value = z - self.z, self.surface.value(z)
            if not (value > self.value and self.surface.reach(move) <= STRIDE):
                break
            if value > best and 0 < gradient.dot(move) < 1e3 * (value - self.value):
                best, found = value, move
        return found

    def _one_at_a_time(self, gradient: Array, hessian: Array) -> tuple[float, Array]:
        moves, value, total = gradient / own_units(hessian) ** 2, self.value, np.zeros(len(gradient))
        for step in np.diag(np.where(self.surface.bounded, moves.clip(-STRIDE, STRIDE), moves)):
            if 0 < (slope := float(gradient.dot(step))) < math.inf:
                length, height = self._length(self.z + total, value, step, slope)
                if height > value:
                    total, value = total + length * step, height
        return value, total

    def _length(self, z: Array, value: float, step: Array, slope: float) -> tuple[float, float]:
        """Far from the top, Newton's step may be wrong by any factor. Values alone are cheap to try."""
        length, cut = 1.0, 4.0
        gain = self.surface.value(z + step) - value
        while not gain >= 0.1 * length * slope and length * slope > 1e-13 * abs(value):
            length, cut = length / cut, min(2 * cut, 1024)
            gain = self.surface.value(z + length * step) - value
        limit = LEAP / (self.surface.reach(step) or 1e-300)
        promising = gain > 0.55 * length * slope  # a quadratic gains half of what its slope promises
        while promising and 2 * length <= limit:
            further = self.surface.value(z + 2 * length * step) - value
            # A small gain is worth going further for only if it makes up for too deep a cut.
            if promising := further > gain + 0.05 * self.unit * (length >= 1):
                length, gain = 2 * length, further
        return length, value + gain

    def _leave_saddle(self, gradient: Array, hessian: Array, step: Array) -> Array:
        """On level ground, try the direction that bends up the most."""
        scale = own_units(hessian)
        bends, axes = np.linalg.eigh(hessian / scale / scale[:, None])
        if bends[-1] > 1e-9:
            away = axes[:, -1] / scale * math.sqrt(self.unit / bends[-1])
            away *= math.copysign(1 / max(1, self.surface.reach(away) / STRIDE), gradient.dot(away))
            for length in (1, 1 / 4, 1 / 16, 1 / 64):
                gain = self.surface.value(self.z + length * away) - self.value
                if gain > max(1e-6 * self.unit, gradient.dot(step)):
                    return length * away
        return step

    def arrived(self, history: History, tolerance: float) -> bool:
        if history[-1].step is self.full_step:  # a step that was cut short says nothing of what is left
            self.converged = has_arrived(history, tolerance) or self._is_only_noise(history)
            self.joined = next((end for end in self.known if self._is_near(end, history[-1])), None)
        if not self.converged:
            self.beyond = self._gain_to_a_boundary(history)
        return self.converged or bool(self.joined or self.beyond) or self._is_futile(history)

    def _gain_to_a_boundary(self, history: History) -> float:
        """If a bounded coordinate takes equal steps for gains that die away, what is left to gain.

        It pays to see that early: further out, the value of a shape parameter is mostly rounding.
        """
        if len(history) <= WINDOW or not self.bounded:
            return 0.0
        recent = history[-WINDOW - 1 :]
        slopes = np.array([point.gradient.dot(point.step) for point in recent])
        if slopes[-1] > negligible(self.unit, self.value) or not (slopes[1:] < 0.7 * slopes[:-1]).all():
            return 0.0
        steps = np.array([point.step[self.bounded] for point in recent])
        steady = (abs(steps[-1]) > 0.2) & (steps[-1] / steps > 0.93).all(axis=0)
        return slopes[-1] * steady.any()

    def _is_only_noise(self, history: History) -> bool:
        """Whether the steps are tiny, and have stopped shrinking because of rounding in the gradient."""
        if len(history) < 2 or (slope := history[-1].gradient.dot(history[-1].step)) > 1e-9 * self.unit:
            return False
        before = history[-2]
        return slope > before.gradient.dot(before.step) / 4 and has_settled(
            before.hessian, history[-1].hessian
        )

    def _is_near(self, end: End, point: Iterate) -> bool:
        """Whether the step lands within a fraction of a standard error of a maximum that is known."""
        miss = point.theta + point.step - end.z
        return (
            point.value <= end.value + 1e-9 and -miss.dot(end.history[-1].hessian).dot(miss) < 0.1 * self.unit
        )

    def _is_futile(self, history: History) -> bool:
        """Whether the gains have died away with no top in sight, or a parameter has run off."""
        if len(history) <= WINDOW:
            return False
        early, middle, late = (history[k].value for k in (-1 - WINDOW, -1 - WINDOW // 2, -1))
        # Whole steps on a dome may be the last of a long ridge, so they get more time.
        least = 1e-9 if self.full_step is not None and early < middle < late else 1e-5
        if late - early <= least * self.unit + 1e-13 * abs(late) and late - middle <= 2 * abs(middle - early):
            return True
        return self.surface.reach(history[-1].theta - history[0].theta) > 100
