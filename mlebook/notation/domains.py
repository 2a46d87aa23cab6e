"""The set that a variable's entries range over."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple


class Bound(NamedTuple):
    value: Fraction
    strict: bool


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
        above = (
            not self.lower
            or value > self.lower.value
            or (value == self.lower.value and not self.lower.strict)
        )
        below = (
            not self.upper
            or value < self.upper.value
            or (value == self.upper.value and not self.upper.strict)
        )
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
        integer = self.integer or other.integer
        if integer and lower:
            lower = Bound(Fraction(floor(lower.value) + 1 if lower.strict else ceil(lower.value)), False)
        if integer and upper:
            upper = Bound(Fraction(ceil(upper.value) - 1 if upper.strict else floor(upper.value)), False)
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
