"""A value for every size and variable, each drawn when it is first asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from random import Random
from typing import Any

from mpmath import mp

from mlebook.latex.names import Name
from mlebook.notation.distributions import Density
from mlebook.notation.domains import NONNEGATIVE, POSITIVE, REAL, Domain
from mlebook.notation.tree import Size, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number

Entry = tuple[Variable, tuple[int, ...]]
Term = tuple[Number, tuple[int, ...]]  # a coefficient, and the arguments that it multiplies
SIMPLE = tuple(map(Fraction, ("1", "0", "2", "-1", "1/2", "1/4", "3", "-2")))
GENERIC = tuple(Fraction(tenths, 10) for tenths in range(-19, 30) if tenths % 5) + tuple(
    map(Fraction, (2, 3, 4, -2))
)
SMALL = tuple(map(Fraction, ("1/10", "-1/10", "1/3", "-1/3", "0", "1", "-1")))
HALVES = tuple(Fraction(count, 2) for count in (-2, -1, 1, 1, 2, 3))
FLOORS = (Fraction(1, 4), Fraction(1, 4), Fraction(1, 10_000))
DEGREE = 3


class Coefficient(Variable):
    """A number in the formula that stands for an unspecified function. Its key is the function's name."""

    @cached_property
    def key(self) -> str:
        return self.name.letter


@dataclass(frozen=True)
class Outcome(Variable):
    """What a random variable is in one row of its table."""

    of: str = ""  # that variable's key


class Point:
    def __init__(
        self,
        sizes: dict[Any, int],
        pool: Sequence[Fraction],
        random: Random,
        symmetric: dict[Any, int] | None = None,
    ) -> None:
        self.sizes, self.pool, self.random = sizes, pool, random
        self.symmetric = symmetric or {}  # matrices to draw symmetric, and the sign for their diagonals
        self.entries: dict[Entry, Number] = {}
        self.coefficients: dict[Entry, Number] = {}
        self.functions: dict[tuple[Any, int], Domain] = {}  # by name and count of arguments, the range
        self.remarks: dict[str, str] = {}  # the distributions that stand in for general ones, to be shown
        self.read: dict[Entry, None] = {}
        self.held: frozenset[Variable] = frozenset()  # what a search for an example must now leave alone

    def copy(self) -> "Point":
        other = Point(self.sizes, self.pool, self.random, self.symmetric)
        other.entries, other.coefficients = dict(self.entries), dict(self.coefficients)
        other.functions = dict(self.functions)
        return other

    def become(self, other: "Point") -> None:
        self.entries, self.coefficients, self.functions = other.entries, other.coefficients, other.functions

    def include(self, other: "Point", names: set[Any]) -> None:
        """Take the other's values for these variables and functions."""
        for entry, value in (other.entries | other.coefficients).items():
            if (entry[0].of if isinstance(entry[0], Outcome) else entry[0].key) in names:
                self[entry] = value
        self.functions |= {each: values for each, values in other.functions.items() if each[0] in names}

    def _home(self, entry: Entry) -> dict[Entry, Number]:
        return self.coefficients if isinstance(entry[0], Coefficient) else self.entries

    def __getitem__(self, entry: Entry) -> Number:
        return self._home(entry)[entry]

    def __setitem__(self, entry: Entry, value: Number) -> None:
        self._home(entry)[self._stored(*entry)] = value

    def __delitem__(self, entry: Entry) -> None:
        del self._home(entry)[entry]

    def _stored(self, variable: Variable, place: tuple[int, ...]) -> Entry:
        is_symmetric = variable.key in self.symmetric and not isinstance(variable, Coefficient)
        return variable, (*place[:-2], *sorted(place[-2:])) if is_symmetric else place

    def make_bowls(self, sign: int) -> None:
        """Turn each unspecified function that has been met into plus or minus a sum of squares."""
        for entry in (each for each in self.coefficients if len(each[1]) > 1):
            self.coefficients[entry] = Fraction(sign * (entry[1][1] == -2))

    def movable(self) -> list[Entry]:
        """A hypothesis on a statistic in a regular model is easiest to meet by its linear coefficients."""
        entries = [entry for entry in self.read if entry[0] not in self.held]
        if self.has_density():
            linear = [entry for entry in entries if self._is_linear(entry)]
            return linear if linear and self.random.random() < 0.8 else entries
        return entries

    def has_density(self) -> bool:
        return any(isinstance(values, Density) for values in self.functions.values())

    def _is_linear(self, entry: Entry) -> bool:
        variable, place = entry
        is_coefficient = isinstance(variable, Coefficient) and len(place) == 3 and place[1] <= 0
        return is_coefficient and self.functions.get((variable.key, place[0])) == REAL

    def rounded(self) -> dict[Entry, Number]:
        """The values that are not exact, because they were solved for."""
        return {
            each: value for each, value in (self.entries | self.coefficients).items() if not a.is_exact(value)
        }

    def length(self, size: Size) -> int:
        return (self.sizes[size.name] if size.name else 0) + size.offset

    def entry(self, variable: Variable, place: tuple[int, ...]) -> Number:
        if variable.key in self.sizes:
            return Fraction(self.sizes[variable.key])
        entry = self._stored(variable, place) if self.symmetric else (variable, place)
        self.read[entry] = None
        if (value := self.entries.get(entry)) is None:
            value = self.draw(variable.domain)
            if (sign := self.symmetric.get(variable.key)) and place[-1] == place[-2]:
                size = variable.shape[0].size
                diagonal = sign * (
                    abs(value) + self.random.choice((0, 1, 2 * self.length(size) if size else 4))
                )
                value = diagonal if diagonal in variable.domain else value
            self.entries[entry] = value
        return value

    def draw(self, domain: Domain) -> Fraction:
        if domain.values:
            return self.random.choice(domain.values)
        for _ in range(12):
            if (value := self.random.choice(self.pool)) in domain:
                return value
        lower, upper = (end.value if end else None for end in (domain.lower, domain.upper))
        if lower is not None and upper is not None:
            value = lower + (upper - lower) * Fraction(self.random.randint(1, 9), 10)
            return Fraction(round(value)) if domain.integer else value
        steps = self.random.randint(not domain.integer, 4)
        return upper - steps if upper is not None else (lower or a.ZERO) + steps

    def coefficient(
        self, name: Any, place: tuple[int, ...], choices: Sequence[Fraction], domain: Domain = REAL
    ) -> Number:
        entry = (Coefficient(Name(name), domain=domain), place)
        self.read[entry] = None
        if entry not in self.coefficients:
            self.coefficients[entry] = self.random.choice(choices) if choices[1:] else choices[0]
        return self.coefficients[entry]

    def _formula(self, name: Any, count: int) -> tuple[list[list[Number]], list[Term], Number]:
        """Linear forms, the kth to be raised to the power k; other terms; and how near it comes to its bound.

        The terms are 0 until a hypothesis needs them. With them, many values and any Hessian are in reach.
        """
        forms = [
            [self.coefficient(name, (count, k, j), HALVES) for j in range(count + 1)] for k in range(DEGREE)
        ]
        extras = [
            (self.coefficient(name, (count, -power, j), (a.ZERO,)), (j,) * power)
            for j in range(count)
            for power in range(2, 7 if count == 1 else 3)
        ]
        if count == 2 and self.has_density():  # each component of a statistic can then differ from the others
            extras += [(self.coefficient(name, (2, 0, -k), (a.ZERO,)), (0, *(1,) * k)) for k in (1, 2)]
        end = self.functions[name, count].lower or self.functions[name, count].upper
        is_reached = end and not end.strict and not all(_ends(self.functions[name, count]))
        floor = end and self.coefficient(name, (count,), FLOORS, NONNEGATIVE if is_reached else POSITIVE)
        return forms, [each for each in extras if not a.is_nil(each[0])], floor

    def function(self, name: Any, values: Domain, arguments: list[Number]) -> Number:
        if isinstance(values, Density):
            raise a.TooHard  # only an evaluator knows the support to scale it over
        return self.polynomial(name, values, len(arguments))(arguments)

    def polynomial(self, name: Any, values: Domain, count: int) -> Callable[[list[Number]], Number]:
        """An unspecified function is a polynomial, squeezed into its range."""
        self.functions[name, count] = values
        (exact, extras, floor), (lower, upper) = self._formula(name, count), _ends(values)
        rounded = [list(map(a.real, form)) for form in exact]

        def at(arguments: list[Number]) -> Number:
            if all(map(a.is_exact, arguments)):
                linear = [a.plus(map(a.times, form, [a.ONE, *arguments])) for form in exact]
            else:
                inputs = [1, *map(a.real, arguments)]
                linear = [mp.fdot(form, inputs) for form in rounded]
            terms = [reduce(a.times, [each] * k) for k, each in enumerate(linear, 1)]
            value = a.plus(terms + [reduce(a.times, (arguments[j] for j in own), c) for c, own in extras])
            if not (lower or upper):
                return value
            positive = a.plus((floor, a.times(value, value)))
            if lower and upper:
                share = a.reciprocal(a.plus((a.ONE, positive)))
                return a.plus((lower.value, a.times(upper.value - lower.value, share)))
            return a.plus((lower.value, positive) if lower else (upper.value, -positive))

        return at

    def formula(self, name: Any, count: int) -> str:
        (forms, extras, floor), (lower, upper) = (
            self._formula(name, count),
            _ends(self.functions[name, count]),
        )
        inputs = ["", *(f" u{k}" if count > 1 else " u" for k in range(1, count + 1))]
        linear = (" + ".join(f"{float(c):g}{u}" for c, u in zip(form, inputs, strict=True)) for form in forms)
        terms = [f"({each})^{k}".removesuffix("^1") for k, each in enumerate(linear, 1)]
        for c, own in extras:
            powers = (f"{inputs[j + 1]}^{own.count(j)}".removesuffix("^1") for j in dict.fromkeys(own))
            terms.append(f"{float(c):g}{''.join(powers)}")
        text = " + ".join(terms).replace("+ -", "- ")
        if lower and upper:
            return f"{lower.value} + {upper.value - lower.value}/({1 + float(floor):g} + ({text})^2)"
        if lower:
            return f"{float(lower.value) + float(floor):g} + ({text})^2"
        return f"{float(upper.value) - float(floor):g} - ({text})^2" if upper else text


def _ends(values: Domain) -> tuple[Any, Any]:
    return values.lower, values.upper
