"""The set that a variable's entries range over."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple


class Bound(NamedTuple):
    value: Fraction
    strict: bool

    def rounded_up(self) -> "Bound":
        return Bound(Fraction(floor(self.value) + 1 if self.strict else ceil(self.value)), False)

    def rounded_down(self) -> "Bound":
        return Bound(Fraction(ceil(self.value) - 1 if self.strict else floor(self.value)), False)


@dataclass(frozen=True)
class Domain:
    lower: Bound | None = None
    upper: Bound | None = None
    integer: bool = False
    values: tuple[Fraction, ...] | None = None  # set when there are few enough to list

    @staticmethod
    def of(values: list[Fraction]) -> "Domain":
        whole = all(value.denominator == 1 for value in values)
        return Domain(Bound(min(values), False), Bound(max(values), False), whole, tuple(sorted(set(values))))

    def __contains__(self, value: Fraction) -> bool:
        lower, upper = self.lower, self.upper
        above = not lower or (value > lower.value if lower.strict else value >= lower.value)
        below = not upper or (value < upper.value if upper.strict else value <= upper.value)
        listed = self.values is None or value in self.values
        return above and below and listed and (not self.integer or value == int(value))

    def meet(self, other: "Domain") -> "Domain | None":
        """The values in both; None if there are none."""
        if listed := self.values or other.values:
            common = [value for value in listed if value in self and value in other]
            return Domain.of(common) if common else None
        lower = max(filter(None, (self.lower, other.lower)), default=None)
        upper = min(
            filter(None, (self.upper, other.upper)), key=lambda end: (end.value, not end.strict), default=None
        )
        if integer := self.integer or other.integer:
            lower, upper = lower and lower.rounded_up(), upper and upper.rounded_down()
        both = Domain(lower, upper, integer)
        if lower and upper and (lower.value >= upper.value or (integer and upper.value == lower.value + 1)):
            ends = [end.value for end in (lower, upper) if end.value in both]
            return Domain.of(ends) if ends else None
        return both


REAL = Domain()
POSITIVE = Domain(Bound(Fraction(0), True))
NONNEGATIVE = Domain(Bound(Fraction(0), False))
COUNTS = Domain(Bound(Fraction(0), False), integer=True)
SIZES = Domain(Bound(Fraction(1), False), integer=True)
BINARY = Domain.of([Fraction(0), Fraction(1)])
PROBABILITY = Domain(Bound(Fraction(0), False), Bound(Fraction(1), False))
