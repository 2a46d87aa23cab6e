"""Scalar terms in index notation. Like terms and like factors collect, and otherwise stay in their order.

add, mul             `parts` gives each term's coefficient, or each factor's exponent
variable             data: a Symbol; its indices choose a member and then a component
sum, prod, greatest  the body; the one index is bound
named                the body of something that has a name; data: the name, with a gap for each index
when                 a "holds", the value if it does, and the value if not
holds                data: the relation; its two sides
power                a base and an exponent that is not a number
pi, index, delta, and the functions of one argument, such as log, gamma and Phi
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

from mlebook.notation.tree import Size, Variable

Number = Any  # a Fraction or an int
BINDERS = ("sum", "prod", "greatest")
FIXED = -1


class Ix(NamedTuple):
    """An index that runs to `size`; or, if its number is FIXED, the place `size` itself."""

    size: Size
    number: int
    skips: tuple[int, int] = (0, 0)  # how many values it leaves out at each end
    shift: int = 0

    @property
    def base(self) -> "Ix":
        return self._replace(shift=0) if self.shift else self


class Symbol(NamedTuple):
    """A variable. Where an index of it is always a numeral, as in x_{i1}, each numeral makes another."""

    variable: Variable
    places: tuple[int, ...] = ()  # for each index, that numeral or 0


class Term:
    __slots__ = ("_hash", "_key", "args", "data", "free", "indices", "op", "parts", "symbols", "weight")

    def __init__(
        self,
        op: str,
        *args: "Term",
        data: Any = None,
        indices: tuple[Ix, ...] = (),
        parts: Mapping["Term", Number] = {},
    ) -> None:
        self.op, self.data, self.indices, self.parts = op, data, indices, parts
        self.args: tuple[Term, ...] = args or tuple(parts)
        self._key = (op, args) if op == "named" else (op, args, data, indices, frozenset(parts.items()))
        self._hash = hash(self._key)
        own = {index.base for index in indices if index.number != FIXED}
        inner = frozenset[Ix]().union(*(arg.free for arg in self.args))
        self.free: frozenset[Ix] = inner - own if op in BINDERS else inner | own
        self.symbols: frozenset[Symbol] = frozenset([data] if op == "variable" else []).union(
            *(arg.symbols for arg in self.args)
        )
        # About how much ink it takes.
        self.weight: int = (op != "mul" or not parts) + sum(arg.weight for arg in self.args)
        if op == "named" or (op == "add" and (len(parts), self.weight) == (2, 3) and parts.get(ONE) == 1):
            self.weight = 1  # 1 - p reads as one quantity
        elif op == "add" and len(parts) == 1:
            self.weight -= 1

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Term) and self._hash == other._hash and self._key == other._key
        )

    def __add__(self, other: "Term | Number") -> "Term":
        return add(self, _term(other))

    def __sub__(self, other: "Term | Number") -> "Term":
        return add(self, -_term(other))

    def __neg__(self) -> "Term":
        return self * -1

    def __mul__(self, other: "Term | Number") -> "Term":
        return product([(self, 1), (_term(other), 1)])

    def __truediv__(self, other: "Term | Number") -> "Term":
        return product([(self, 1), (_term(other), -1)])

    def __pow__(self, exponent: Number) -> "Term":
        return product([(self, exponent)])

    @property
    def number(self) -> Fraction | None:
        if self.op == "add" and all(each == ONE for each in self.parts):
            return Fraction(self.parts.get(ONE, 0))
        return Fraction(1) if self == ONE else None

    @property
    def is_sum(self) -> bool:
        """Whether it is several terms added."""
        return self.op == "add" and len(self.parts) > 1

    @property
    def scaled(self) -> tuple[Number, "Term"]:
        """Its coefficient, and the rest."""
        if self.op == "add" and len(self.parts) == 1:
            return self.parts[self.args[0]], self.args[0]
        return 1, self

    @property
    def terms(self) -> list["Term"]:
        return [_times(c, each) for each, c in self.parts.items()] if self.op == "add" else [self]

    @property
    def factors(self) -> Mapping["Term", Number]:
        """Each with its exponent, and without the coefficient."""
        rest = self.scaled[1]
        return rest.parts if rest.op == "mul" else {rest: 1}

    @property
    def opened(self) -> "Term":
        """What it stands for, if it is a name."""
        return self.args[0].opened if self.op == "named" else self

    def walk(self) -> Iterator["Term"]:
        seen, pending = set(), [self]
        while pending:
            if (term := pending.pop()) not in seen:
                seen.add(term)
                yield term
                pending += reversed(term.args)

    def map(self, change: Callable[["Term"], "Term"]) -> "Term":
        """With each of its arguments changed."""
        args = [change(arg) for arg in self.args]
        if all(new is old for new, old in zip(args, self.args, strict=True)):
            return self
        if self.op == "add":
            return add(*(arg * c for arg, c in zip(args, self.parts.values(), strict=True)))
        if self.op == "mul":
            return product(zip(args, self.parts.values(), strict=True))
        if self.op in BINDERS:
            return bind(self.op, self.indices[0], args[0])
        rule = _RULES.get(self.op)
        return rule(*args) if rule else Term(self.op, *args, data=self.data, indices=self.indices)


ZERO, ONE, PI = Term("add"), Term("mul"), Term("pi")
HALF = Fraction(1, 2)


def _term(value: Term | Number) -> Term:
    return value if isinstance(value, Term) else _times(value, ONE)


def _times(coefficient: Number, rest: Term) -> Term:
    return ZERO if coefficient == 0 else rest if coefficient == 1 else Term("add", parts={rest: coefficient})


def add(*terms: Term) -> Term:
    given = [term for term in terms if term != ZERO]
    if len(given) == 1:
        return given[0]
    parts: dict[Term, Number] = {}
    for term in given:
        outer, rest = term.scaled
        for each, inner in rest.parts.items() if rest.op == "add" else [(rest, 1)]:
            parts[each] = parts.get(each, 0) + outer * inner
    parts = {each: c for each, c in parts.items() if c}
    return Term("add", parts=parts) if list(parts.values()) != [1] else next(iter(parts))


def product(factors: Iterable[tuple[Term, Number]], coefficient: Number = 1) -> Term:
    """A product is opened only under a whole exponent, since its factors may be negative."""
    parts: dict[Term, Number] = {}
    for factor, exponent in factors:
        if factor == ZERO and exponent > 0:
            return ZERO
        is_whole = exponent.denominator == 1 and factor != ZERO and abs(exponent) <= 64
        scale, rest = _content(factor) if is_whole else (1, factor)
        coefficient *= Fraction(scale) ** int(exponent) if scale != 1 else 1
        for base, power in rest.factors.items() if is_whole or rest == ONE else [(rest, 1)]:
            if base not in parts and (power * exponent).denominator == 1 and _opposite(base) in parts:
                base, coefficient = _opposite(base), coefficient * (-1) ** int(power * exponent % 2)
            parts[base] = parts.get(base, 0) + power * exponent
    return _collected(parts, coefficient)


def _collected(parts: dict[Term, Number], coefficient: Number) -> Term:
    parts = {base: 1 if base.op == "delta" else power for base, power in parts.items() if power}
    if any(_has_become_whole(base, power) for base, power in parts.items()):
        return product(parts.items(), coefficient)
    return _times(coefficient, next(iter(parts)) if list(parts.values()) == [1] else Term("mul", parts=parts))


def _opposite(term: Term) -> Term:
    """b - a for a - b. Anything else is left as it is."""
    return Term("add", parts={each: -c for each, c in term.parts.items()}) if term.is_sum else term


def _has_become_whole(base: Term, power: Number) -> bool:
    """As when two square roots of one product meet."""
    is_product = base.op == "mul" or (base.op == "add" and len(base.parts) == 1)
    return is_product and power.denominator == 1 and abs(power) <= 64


def _content(term: Term) -> tuple[Number, Term]:
    """2x - 2y is 2 times x - y, and -x - y is -1 times x + y."""
    outer, rest = term.scaled
    if not rest.is_sum:
        return outer, rest
    values = rest.parts.values()
    common: Number = abs(next(iter(values))) if len(set(map(abs, values))) == 1 else 1
    common *= -1 if max(values) < 0 else 1
    if common == 1:
        return outer, rest
    return outer * common, Term("add", parts={each: Fraction(c, common) for each, c in rest.parts.items()})


def multiply(*factors: Term) -> Term:
    return product((factor, 1) for factor in factors)


def power(base: Term, exponent: Term) -> Term:
    if base.op == "exp":
        return exp(base.args[0] * exponent)
    return Term("power", base, exponent) if exponent.number is None else base**exponent.number


def exp(argument: Term) -> Term:
    return ONE if argument == ZERO else Term("exp", argument)


def log(argument: Term) -> Term:
    return ZERO if argument == ONE else argument.args[0] if argument.op == "exp" else Term("log", argument)


def when(condition: Term, value: Term, otherwise: Term) -> Term:
    return value if value == otherwise else Term("when", condition, value, otherwise)


_RULES: dict[str, Callable[..., Term]] = {"power": power, "exp": exp, "log": log, "when": when}


def delta(first: Ix, second: Ix) -> Term:
    if first == second or (first.number == second.number == FIXED and first.size.name == second.size.name):
        return ONE if first == second else ZERO
    return Term(
        "delta", indices=tuple(sorted((first, second), key=lambda each: (each.number == FIXED, each)))
    )


def whole(size: Size) -> Term:
    """A size as a number."""
    return (Term("size", data=size.name) if size.name else ZERO) + size.offset


def length(index: Ix) -> Term:
    return whole(index.size) - sum(index.skips)


def fresh(like: Ix, taken: Iterable[Ix]) -> Ix:
    """The first index of this range that is not taken."""
    numbers = {each.number for each in taken if each.size == like.size}
    return Ix(like.size, next(number for number in count() if number not in numbers), like.skips)


def bind(op: str, index: Ix, body: Term) -> Term:
    """Sums that differ only in their letters are one term."""
    if op == "sum" and index not in body.free:
        return body * length(index)
    outside = ONE
    if op == "sum":  # what does not vary comes out
        fixed = (pair for pair in body.factors.items() if index not in pair[0].free)
        outside = product(fixed, body.scaled[0])
        body = product(pair for pair in body.factors.items() if index in pair[0].free)
        outside, body = outside * body.scaled[0], body.scaled[1]
    own = fresh(index, body.free - {index})
    return outside * Term(op, rename(body, {index: own}), indices=(own,))


def picked(term: Term, index: Ix) -> Ix | None:
    """The one value of the index at which the term is not 0, if a delta says so."""
    for base in term.factors:
        if base.op == "delta" and index in base.indices and index.skips == (0, 0):
            (other,) = set(base.indices) - {index}
            if other.base != index and not other.shift:
                return other
    return None


def rename(term: Term, changes: Mapping[Ix, Ix]) -> Term:
    changes = {old: new for old, new in changes.items() if old in term.free and old != new}
    if not changes:
        return term
    if term.op in BINDERS:
        spare = fresh(term.indices[0], [*term.args[0].free, *changes.values()])
        return bind(term.op, spare, rename(term.args[0], {**changes, term.indices[0]: spare}))
    if not term.indices:
        return term.map(lambda arg: rename(arg, changes))
    indices = tuple(moved(changes.get(each.base, each.base), each.shift) for each in term.indices)
    if term.op == "delta":
        return delta(*indices)
    return Term(term.op, *(rename(arg, changes) for arg in term.args), data=term.data, indices=indices)


def moved(index: Ix, shift: int) -> Ix:
    if index.number == FIXED:
        return Ix(Size(index.size.name, index.size.offset + shift), FIXED)
    return index._replace(shift=index.shift + shift)


def renumbered(term: Term) -> tuple[Term, dict[Ix, Ix]]:
    """With its free indices numbered from 0 in their order; and the way back."""
    back: dict[Ix, Ix] = {}
    for index in sorted(term.free):
        back[fresh(index, back)] = index
    return rename(term, {old: new for new, old in back.items()}), back


def without_names(term: Term) -> Term:
    return term.opened.map(without_names)


def as_float(value: Number) -> float:
    return float(value) if abs(value) < 1e308 else math.inf if value > 0 else -math.inf
