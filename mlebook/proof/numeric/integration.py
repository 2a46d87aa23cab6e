"""Double-exponential quadrature (Takahasi and Mori), which gives an accurate number or none.

The step is halved until two sums agree. A range that ends at a pole, or runs on for ever, is mapped so that
the terms die away quickly if the integral converges absolutely. If they do not, there is no value.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from mpmath import mp, mpf

from mlebook.proof.numeric.arithmetic import TooHard
from mlebook.proof.numeric.curves import FAILURES, Curve

FIRST_LEVEL, LAST_LEVEL = 2, 10  # the step is 2 to the minus this
WATCHED_LEVEL = 4
REACH = {"finite": 8.5, "slow": 11, "quick": 13}
FAR = 10**5  # no tail is taken to have died away before this


@lru_cache(maxsize=1 << 16)
def _node(shape: str, t: float, precision: int) -> tuple[Any, Any]:
    """The distance from the nearer finite end, and the weight. A precision of 0 is for floats."""
    with mp.workprec(precision or 53):
        return _mapped(shape, mpf(t), mp) if precision else _mapped(shape, t, math)


def _mapped(shape: str, t: Any, library: Any) -> tuple[Any, Any]:
    if shape == "quick":  # for a tail that decays exponentially
        distance = library.exp(t - library.exp(-t))
        return distance, distance * (1 + library.exp(-t))
    if shape == "slow":
        distance = library.exp(library.sinh(t))
        return distance, distance * library.cosh(t)
    small = library.exp(-3 * library.sinh(abs(t)))
    return small / (1 + small), 3 * library.cosh(t) * small / (1 + small) ** 2


class Piece:
    """From `start` to `end`, or if there is none, on for ever to the side that `sense` gives."""

    def __init__(self, curve: Curve, start: Any, end: Any, sense: int, bits: int) -> None:
        self.curve, self.start, self.end, self.sense = curve, start, end, sense
        self.precision = 0 if curve.in_floats else mp.prec
        self.tolerance = curve.number(mpf(2) ** -bits)
        self.shape = "finite" if end is not None else "quick" if self.dies_quickly() else "slow"

    def dies_quickly(self) -> bool:
        try:
            near, far = (abs(self.curve(self.start + self.sense * distance)) for distance in (0.7, FAR))
        except FAILURES:
            return True
        return bool(far <= near * 1e-150)

    def place(self, t: float) -> tuple[Any, Any]:
        distance, weight = _node(self.shape, t, self.precision)
        origin, scale = self.start, self.sense
        if self.end is not None:
            origin, scale = (
                (self.start, self.end - self.start) if t < 0 else (self.end, self.start - self.end)
            )
        x = mp.fadd(origin, scale * distance, exact=True) if self.precision else origin + scale * distance
        if x == origin and self.curve.may_jump:  # rounding must not carry it over into another case
            x = math.nextafter(origin, origin + scale)
        return x, weight * abs(scale)

    def term(self, t: float) -> Any:
        x, weight = self.place(t)
        return self.curve(x) * weight

    def extent(self) -> tuple[dict[float, Any], float, float]:
        """The terms at the first step, out to where two in a row are negligible, and those two places."""
        step, terms, ends = 2.0**-FIRST_LEVEL, {0.0: self.term(0.0)}, []
        largest = abs(terms[0.0])
        for side in (1, -1):
            t, quiet = 0.0, 0
            while quiet < 2 or abs(t) < 2:
                t += side * step
                if abs(t) > REACH[self.shape]:
                    raise TooHard
                terms[t] = self.term(t)
                largest = max(largest, abs(terms[t]))
                is_falling = abs(terms[t]) <= abs(terms[t - side * step]) and (largest or abs(t) > 3)
                quiet = quiet + 1 if is_falling and abs(terms[t]) <= self.tolerance * largest else 0
            ends.append(t - side * step)
        return terms, ends[1], ends[0]

    def integral(self) -> tuple[Any, Any]:
        """The integrals of the curve and of its absolute value."""
        terms, low, high = self.extent()
        add: Callable[..., Any] = mp.fsum if self.precision else math.fsum
        step, error = 2.0**-FIRST_LEVEL, None
        total, size = add(terms.values()) * step, add(map(abs, terms.values())) * step
        for level in range(FIRST_LEVEL + 1, LAST_LEVEL + 1 - 3 * (self.precision < 200)):
            new = [self.term(low + step * (count + 0.5)) for count in range(round((high - low) / step))]
            step /= 2
            before, earlier = (total, size), error
            total, size = total / 2 + add(new) * step, size / 2 + add(map(abs, new)) * step
            error = abs(total - before[0]) / (size or 1)
            # Each halving doubles the digits. If the last did, this one is taken to add half again.
            is_doubling = earlier is not None and error <= earlier**1.7 and error**1.5 <= self.tolerance
            is_steady = abs(size - before[1]) <= size / 50  # a pole inside may cancel, but not in size
            is_fine = self.curve.evaluator.rough or level >= WATCHED_LEVEL
            if is_steady and is_fine and (error <= self.tolerance or is_doubling):
                if not self.curve.evaluator.rough:
                    self.watch(low, high)
                return total, size
        raise TooHard

    def watch(self, low: float, high: float) -> None:
        """Refuse if an exponential has a peak so narrow, or so far out, that every node may miss it."""
        reach = {"finite": (-3, 3), "slow": (-4, 5), "quick": (-4, 40)}[self.shape]
        grid = [count / 2**WATCHED_LEVEL for count in range(*(end * 2**WATCHED_LEVEL for end in reach))]
        grid = [t for t in grid if t < 8 or t == int(t)]
        with mp.workprec(80):
            places = [self.place(t)[0] for t in grid]
            for exponent in self.curve.exponents:
                heights = [_or_nothing(exponent, x) for x in places]
                for t, before, here, after in zip(grid[1:], heights, heights[1:], heights[2:], strict=False):
                    is_peak = None not in (before, here, after) and before <= here > after
                    bend = 2 * here - before - after if is_peak else 0
                    if bend > 100 or (bend > 1e-6 and not low <= t <= high):
                        raise TooHard


def _or_nothing(function: Callable[[Any], Any], x: Any) -> Any:
    try:
        return function(x)
    except FAILURES:
        return None
