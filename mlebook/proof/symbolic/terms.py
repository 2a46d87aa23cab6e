"""Scalar expressions: SymPy sums, products and powers of atoms that SymPy cannot see into.

SymPy does the arithmetic. Indices and their binding are ours, because its own sums capture them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sympy import Add, Expr, Integer, Mul, Rational, Symbol

from mlebook.notation.domains import Domain
from mlebook.notation.tree import Size

MAX_EXPONENT = 10_000
MAX_BITS = 100_000
MAX_NAME = 400_000
ZERO, ONE = Integer(0), Integer(1)


class GiveUp(Exception):
    """The prover cannot go on. That is never evidence about the claim."""


class Index(NamedTuple):
    """A free index, a bound one, or a fixed place, whose name starts with @."""

    name: str
    size: Size | None

    def __str__(self) -> str:
        return f"{self.name}:{self.size}"

    @property
    def is_fixed(self) -> bool:
        return self.name[0] == "@"

    @property
    def number(self) -> int | None:
        return int(self.name[1:]) if self.is_fixed and self.size is None else None

    def lies_in(self, size: Size | None) -> bool:
        if self.number is None or size is None:
            return self.size == size
        return self.number == 1 or (not size.name and self.number <= size.offset)


def place(number: int) -> Index:
    return Index(f"@{number}", None)


def last_place(size: Size) -> Index:
    return Index(f"@{size}", size) if size.name else place(size.offset)


class Atom(Symbol):
    """A variable's entry, a function's value, a sum, or anything else that is not arithmetic.

    Its name spells out its whole structure, so two atoms are equal exactly when they are built alike.
    """

    __slots__ = ("bound", "data", "head", "height", "indices", "loose", "operands", "symmetric")
    # Saying outright that these are unknown spares SymPy a search each time that it asks.
    is_zero = is_finite = is_infinite = is_integer = is_rational = is_real = is_extended_real = None
    is_positive = is_negative = is_extended_positive = is_extended_negative = is_complex = is_polar = None
    head: str
    operands: tuple[Expr, ...]
    data: Any
    indices: tuple[Index, ...]
    bound: tuple[Index, ...]  # bound in the operands
    symmetric: bool  # whether the last two indices commute
    loose: frozenset[Index]
    height: int  # how deeply binders nest in it

    def rebuilt(self, operands: Iterable[Expr], indices: Iterable[Index] | None = None) -> "Atom":
        indices = self.indices if indices is None else tuple(indices)
        return atom(
            self.head, *operands, data=self.data, indices=indices, bound=self.bound, symmetric=self.symmetric
        )


@lru_cache(maxsize=1 << 15)
def atom(
    head: str,
    *operands: Expr,
    data: Any = None,
    indices: tuple[Index, ...] = (),
    bound: tuple[Index, ...] = (),
    symmetric: bool = False,
) -> Atom:
    if symmetric:
        indices = (*indices[:-2], *sorted(indices[-2:], key=str))
    name = _spell(head, data, list(map(str, indices)), bound, map(key, operands), symmetric)
    if len(name) > MAX_NAME:
        raise GiveUp("the expression grew too large")
    new = Symbol.__xnew__(Atom, name)
    new.head, new.operands, new.data, new.indices, new.bound, new.symmetric = (
        head,
        operands,
        data,
        indices,
        bound,
        symmetric,
    )
    new.loose = frozenset(indices).union(*(free(operand) - set(bound) for operand in operands))
    new.height = bool(bound) + max(
        (inner.height for operand in operands for inner in atoms(operand)), default=0
    )
    return new


def _spell(
    head: str,
    data: Any,
    indices: list[str],
    bound: tuple[Index, ...],
    operands: Iterable[str],
    symmetric: bool,
) -> str:
    if symmetric:
        indices[-2:] = sorted(indices[-2:])
    label = head + ("" if data is None else repr(data)) + "~" * symmetric
    return f"{label}[{','.join(indices)}|{','.join(map(str, bound))}]({';'.join(operands)})"


def key(expr: Expr, names: Mapping[Index, str] | None = None) -> str:
    """The structure as text, with free indices shown under other names if asked."""
    if isinstance(expr, Atom):
        if not names or expr.loose.isdisjoint(names):
            return expr.name
        inner = {index: name for index, name in names.items() if index not in expr.bound}
        indices = [names.get(index) or str(index) for index in expr.indices]
        return _spell(
            expr.head,
            expr.data,
            indices,
            expr.bound,
            (key(each, inner) for each in expr.operands),
            expr.symmetric,
        )
    if expr.is_Rational:
        return f"{expr.p:x}/{expr.q:x}"
    parts = [key(arg, names) for arg in expr.args]
    return f"{type(expr).__name__}({' '.join(parts if expr.is_Pow else sorted(parts))})"


@lru_cache(maxsize=1 << 15)
def outline(expr: Expr) -> str:
    """The structure with free indices hidden. Choices made by it do not depend on their names."""
    return key(expr, dict.fromkeys(free(expr), "_"))


def ordered(exprs: Iterable[Expr]) -> list[Any]:
    return sorted(exprs, key=lambda expr: (outline(expr), key(expr)))


@lru_cache(maxsize=1 << 15)
def atoms(expr: Expr) -> frozenset[Atom]:
    """The outermost atoms."""
    return frozenset((expr,)) if isinstance(expr, Atom) else frozenset[Atom]().union(*map(atoms, expr.args))


@lru_cache(maxsize=1 << 15)
def all_atoms(expr: Expr) -> frozenset[Atom]:
    return atoms(expr).union(*(all_atoms(operand) for outer in atoms(expr) for operand in outer.operands))


def reachable(expr: Expr, *heads: str) -> list[Atom]:
    """The atoms of these kinds, at any depth, that no binder has a hold on."""
    return ordered(each for each in all_atoms(expr) if each.head in heads and each.loose <= free(expr))


@lru_cache(maxsize=1 << 15)
def free(expr: Expr) -> frozenset[Index]:
    return frozenset[Index]().union(*(each.loose for each in atoms(expr)))


def is_a(expr: Expr, *heads: str) -> bool:
    return isinstance(expr, Atom) and expr.head in heads


def is_general_entry(expr: Expr) -> bool:
    """Whether it is A_ij, with every index free to differ from the others."""
    indices = expr.indices if is_a(expr, "variable") else ()
    return len(set(indices)) == len(indices) > 1 and not any(index.is_fixed for index in indices)


def is_whole(expr: Expr, domains: Mapping[Any, Domain]) -> bool:
    """Whether its form shows it to be a whole number."""
    if isinstance(expr, Atom):
        if expr.head == "variable":
            return domains[expr.data].integer
        return expr.head in ("delta", "index", "next") or (
            expr.head == "sum" and is_whole(expr.operands[0], domains)
        )
    if expr.is_Rational or (expr.is_Pow and expr.exp < 0):
        return bool(expr.is_Integer)
    return all(is_whole(arg, domains) for arg in expr.args)


def raised(base: Expr, exponent: Rational | int) -> Expr:
    """A rational power, refused if it is undefined or would fill the memory."""
    exponent = Rational(exponent)
    coefficient = base.as_coeff_Mul()[0]
    if (
        abs(exponent.p) > MAX_EXPONENT
        or (coefficient.p * coefficient.q).bit_length() * abs(exponent.p) > MAX_BITS
    ):
        raise GiveUp("a power is too large to work with")
    if base.is_Rational and ((base == 0 and exponent < 0) or (base < 0 and exponent.q > 1)):
        raise GiveUp("a division by zero, or a root of a negative number")
    return base**exponent


def rewrite(expr: Expr, change: Callable[[Atom], Expr]) -> Expr:
    """Put `change(atom)` for each outermost atom."""
    if isinstance(expr, Atom):
        return change(expr)
    args = [rewrite(arg, change) for arg in expr.args]
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    return raised(*args) if expr.is_Pow else expr.func(*args)


def substitute(expr: Expr, values: Mapping[Atom, Expr]) -> Expr:
    """Replace atoms at every depth."""
    done = dict(values)

    def change(each: Atom) -> Expr:
        if each not in done:
            is_touched = not all_atoms(each).isdisjoint(values)
            done[each] = (
                each.rebuilt(rewrite(operand, change) for operand in each.operands) if is_touched else each
            )
        return done[each]

    return rewrite(expr, change)


def rename(expr: Expr, names: Mapping[Index, Index]) -> Expr:
    def change(each: Atom) -> Expr:
        relevant = tuple((old, new) for old, new in names.items() if old in each.loose)
        return _renamed(each, relevant) if relevant else each

    return rewrite(expr, change)


@lru_cache(maxsize=1 << 15)
def _renamed(each: Atom, pairs: tuple[tuple[Index, Index], ...]) -> Atom:
    names = dict(pairs)
    inner = {old: new for old, new in pairs if old not in each.bound}
    if any(
        new in each.bound and any(old in free(operand) for operand in each.operands)
        for old, new in inner.items()
    ):
        raise GiveUp("an index would be captured")
    return each.rebuilt(
        (rename(operand, inner) for operand in each.operands),
        (names.get(index, index) for index in each.indices),
    )


def bind(head: str, bound: Iterable[Index], *operands: Expr, **fields: Any) -> Atom:
    """Bind indices under names that depend only on their order and on how deep binders nest inside."""
    height = max((each.height for operand in operands for each in atoms(operand)), default=0)
    names = {index: Index(f"{height}.{number}", index.size) for number, index in enumerate(bound)}
    return atom(
        head, *(rename(operand, names) for operand in operands), bound=tuple(names.values()), **fields
    )


def is_past(fixed: Index, other: Index, by: int = 1) -> bool:
    """Whether a place such as n + 1 lies at least so far beyond every value of the other."""
    if not (fixed.is_fixed and fixed.size and fixed.size.name):
        return False
    if other.number:
        return fixed.size.offset + 1 - other.number >= by
    return bool(
        other.size and other.size.name == fixed.size.name and fixed.size.offset - other.size.offset >= by
    )


def delta(first: Index, second: Index) -> Expr:
    if first == second or (first.number and second.number):
        return Integer(first == second)
    if is_past(first, second) or is_past(second, first):
        return ZERO
    return atom("delta", indices=(first, second), symmetric=True)


def slack(role: str, of: Expr, signs: frozenset[int]) -> Atom:
    """A quantity known only by its sign. The role and the operand together must fix its value."""
    return atom("slack", of, data=(role, tuple(sorted(signs))))


def count(size: Size | None) -> Expr:
    assert size
    return (atom("variable", data=size.name) if size.name else ZERO) + size.offset


def factors_of(term: Expr) -> Iterator[Expr]:
    """A product's factors, with each small positive whole power written out."""
    for factor in Mul.make_args(term):
        base, exponent = factor.as_base_exp() if factor.is_Pow else (factor, ONE)
        yield from [base] * int(exponent) if exponent.is_Integer and 0 < exponent <= 16 else [factor]


def terms_of(expr: Expr) -> list[Expr]:
    return list(Add.make_args(expr)) if expr != 0 else []
