"""Where to begin when nobody says: a start in the data's own units, and others scattered around it.

Nothing tells us which parameter is a location, a scale or a rate. So each tries the values that it would have
if it were, and the log-likelihood chooses.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.general.ends import End
from mlebook.fitting.general.surface import Surface, is_credible

MOST_MOVES, NARROW = 8, 4  # a matrix with more columns than NARROW is taken to hold predictors


def _measurements(surface: Surface) -> list[Array]:
    """A sorted sample of each column that is more than an indicator."""
    found = []
    for values in surface.rows.columns.values():
        if values.ndim == 1 or values.shape[1] <= NARROW:
            sample = values[:: 1 + len(values) // 512].astype(float)
            found += list(np.sort(sample.reshape(len(sample), -1).T))
    return [column for column in found if (abs(column) != (column != 0)).any()]


def _candidates(columns: list[Array]) -> tuple[list[float], list[float]]:
    """Values for a real parameter, and logs of values for a positive one."""
    places, logs = set(), set()
    for column in columns:
        sixth = len(column) // 6
        least, low, middle, high, most = column[[0, sixth, len(column) // 2, -1 - sixth, -1]].tolist()
        sizes = max(-low, high) or max(-least, most), (high - low or most - least) / 2
        places |= {low, middle, high}
        logs |= {round(math.log(size)) for size in sizes if size > 1e-300}
    rates = {sign * math.exp(-log) for log in logs for sign in (1, -1)}
    scales = {power * log for log in logs for power in (1, -1, 2, -2)}
    return sorted(places | logs | rates), sorted(scales - {-1, 1} | {0})


class Guesses:
    def __init__(self, surface: Surface) -> None:
        self.surface, self.columns, chart = surface, _measurements(surface), surface.chart
        self.reals, self.scales = _candidates(self.columns)
        owners = [parameter for parameter in surface.rows.model.parameters for _ in parameter.names]
        self.owners = [owners[j] for j in chart.entries]
        self.neutral = np.array([0.0] * len(self.owners))
        for stick in chart.sticks:  # equal shares
            self.neutral[[chart.entries.index(j) for j in stick[:-1]]] = -np.log(range(len(stick) - 1, 0, -1))
        # Newton's method finds the units of a vector of coefficients by itself.
        widths = {values.shape[1] for values in surface.rows.columns.values() if values.ndim == 2}
        ends = [sum(map(math.isfinite, owner.bounds)) for owner in self.owners]
        self.real = [k for k, owner in enumerate(self.owners) if not ends[k] and owner.size not in widths]
        self.positive = [k for k in range(len(ends)) if ends[k] == 1]

    def _groups(self, unknown: Array) -> list[list[int]]:
        """Coordinates that take one value together: a parameter's, or all of a kind, as in a mixture."""
        groups: list[list[int]] = []
        for kind in (self.real, self.positive):
            by_owner: dict[str, list[int]] = {}
            for k in kind:
                if unknown[k]:
                    by_owner.setdefault(self.owners[k].name, []).append(k)
            groups += by_owner.values()
            if len(by_owner) > 1:
                groups.append([k for group in by_owner.values() for k in group])
        return groups

    def _trials(self, z: Array, group: list[int]) -> list[tuple[float, Array]]:
        trials = []
        for option in self.scales if group[0] in self.positive else self.reals:
            trial = z.copy()
            trial[group] = option
            trials.append((self.surface.value(trial), trial))
        return trials

    def _best(self, z: Array, trials: list[tuple[float, Array]], floor: float) -> tuple[float, Array] | None:
        """Far from 1, a shape parameter puts the value on a plateau, or makes it all rounding."""
        for value, trial in sorted(trials, key=lambda pair: -pair[0]):
            if not value > floor:
                break
            far = [k for k in self.positive if abs(trial[k]) > 6 and trial[k] != z[k]]
            if all(self._is_felt(trial, k, value) for k in far) and (
                abs(trial[far]).max(initial=0) < 15 or is_credible(self.surface, trial)
            ):
                return value, trial
        return None

    def _is_felt(self, z: Array, k: int, value: float) -> bool:
        back = z.copy()
        back[k] -= np.sign(z[k])
        return abs(self.surface.value(back) - value) > 1e-3 * min(self.surface.rows.size, abs(value))

    def improve(self, z: Array, unknown: Array) -> Array:
        """Make the move that gains the most, while that is much."""
        groups, value = self._groups(unknown), self.surface.value(z)
        trials: dict[int, list] = {}
        moved = None
        for _ in range(MOST_MOVES):
            trials = {g: self._trials(z, group) for g, group in enumerate(groups) if g != moved}
            floor = value + 0.02 * min(self.surface.rows.size, abs(value)) if value > -math.inf else value
            best = self._best(z, [pair for pairs in trials.values() for pair in pairs], floor)
            if best is None:
                break
            value, z = best
            moved = next(g for g, pairs in trials.items() if any(trial is z for _, trial in pairs))
        for g, pairs in trials.items():
            if groups[g][0] in self.positive and best is None:
                z = self._off_the_plateau(z, groups[g], value, pairs)
        return z

    @staticmethod
    def _off_the_plateau(
        z: Array, group: list[int], value: float, trials: list[tuple[float, Array]]
    ) -> Array:
        """A positive parameter that can change e-fold to no effect gives no climb a slope to follow."""
        level = [abs(other - value) <= 1e-9 * abs(value) < math.inf for other, _ in trials]
        others = [pair for pair, same in zip(trials, level, strict=True) if not same and pair[0] > -math.inf]
        if sum(level) > 1 and others:
            z = z.copy()
            z[group] = max(others, key=lambda pair: pair[0])[1][group]
        return z

    def complete(self, start: Array) -> Array:
        """Fill in the coordinates that are NaN."""
        unknown = np.isnan(start)
        return self.improve(np.where(unknown, self.neutral, start), unknown) if unknown.any() else start

    def scattered(self, centre: Array, ends: list[End]) -> Iterator[Array]:
        """More starts, of three kinds in turn. `ends` may grow between draws."""
        random = np.random.default_rng(0)
        for turn in count():
            maxima = [end for end in ends if end.root is not None]
            if maxima and turn % 2:
                yield self._near(max(maxima, key=lambda end: end.value), random, (1, 2.5, 0.4)[turn // 2 % 3])
            elif not maxima and turn % 2:
                yield self._wild(random)
            else:
                yield self._redrawn(centre, random)

    def other_hills(self, z: Array) -> Iterator[Array]:
        """Starts on any other hills that a location parameter meets as it slides through the data."""
        for k in self.real[:MOST_MOVES]:
            for column in self._homes(z[k])[:1]:
                places = np.unique([z[k], *column[np.linspace(0, len(column) - 1, 12).astype(int)]])
                trials = np.where(np.arange(len(z)) == k, places[:, None], z)
                heights = np.array([-math.inf, *map(self.surface.value, trials), -math.inf])
                tops = heights[1:-1] > np.maximum(heights[:-2], heights[2:]) + 1e-6
                near = heights[1:-1] > heights.max() - self.surface.rows.size / 2
                yield from trials[tops & near & (places != z[k])]

    def _homes(self, value: float) -> list[Array]:
        return [column for column in self.columns if value and column[0] <= value <= column[-1]]

    def _finite(self, z: Array, move: Array) -> Array:
        for tries in range(1, 12):
            if self.surface.value(z + move) > -math.inf:
                break
            move = move / 2**tries
        return z + move

    def _reach(self, hessian: Array) -> Array:
        """How far each coordinate must move to change a typical row's log-likelihood by about 1."""
        reach = np.sqrt(max(1, self.surface.rows.size) / abs(hessian.diagonal()))
        return np.where(self.surface.bounded, np.fmin(reach, 1), np.where(reach < math.inf, reach, 1))

    def _near(self, end: End, random: np.random.Generator, size: float) -> Array:
        return self._finite(
            end.z, size * self._reach(end.history[-1].hessian) * random.normal(size=len(end.z))
        )

    def _redrawn(self, centre: Array, random: np.random.Generator) -> Array:
        """The first start, with a value from the data for each parameter that lies among them."""
        move = self._reach(self.surface(centre)[2]) * random.normal(size=len(centre))
        for k in self.real:
            if homes := self._homes(centre[k]):
                move[k] = random.choice(homes[random.integers(len(homes))]) - centre[k]
        return self._finite(centre, move)

    def _wild(self, random: np.random.Generator) -> Array:
        z = self.neutral + random.normal(size=len(self.neutral)) * self.surface.bounded
        z[self.real] = random.choice([*self.reals, 1, -1], len(self.real))
        z[self.positive] += random.choice(self.scales, len(self.positive))
        return self.improve(z, random.random(len(z)) < 0.6)
