"""Expressions as functions of one variable: its values, its derivatives, and guesses at their roots."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

from sympy import Add, Expr, Mul, Rational

from mlebook.notation.tree import Size
from mlebook.proof.symbolic import matrices
from mlebook.proof.symbolic.context import NONNEGATIVE, NONZERO, POSITIVE, Context
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.rational import factorise
from mlebook.proof.symbolic.suppositions import Prover
from mlebook.proof.symbolic.terms import (
    ZERO,
    Atom,
    Index,
    all_atoms,
    atom,
    atoms,
    delta,
    is_a,
    raised,
    rename,
    rewrite,
    substitute,
    terms_of,
)

SMOOTH = ("exp", "log", "erf", "gamma", "polygamma", "sin", "cos", "arctan", "sum")
CONTINUOUS = (*SMOOTH, "abs", "prod", "det", "inverse", "table")
_SHIFT = atom("shift")


@dataclass(frozen=True)
class Unknown:
    """A scalar, or an array with these sizes."""

    name: str
    sizes: tuple[Size | None, ...] = ()

    def at(self, *indices: Index) -> Atom:
        return atom("variable", data=self.name, indices=indices)

    def is_in(self, expr: Expr) -> bool:
        return any(each.head == "variable" and each.data == self.name for each in all_atoms(expr))

    def replaced(self, ctx: Context, expr: Expr, entry: Callable[..., Expr]) -> Expr:
        """With `entry(*indices)` for each of its entries. Binders get new names, so that none captures."""

        def change(each: Atom) -> Expr:
            if not self.is_in(each):
                return each
            if each.head == "variable":
                return entry(*each.indices)
            names = {index: ctx.fresh(index.size) for index in each.bound}
            ctx.spend(1)
            return atom(
                each.head,
                *(rewrite(rename(operand, names), change) for operand in each.operands),
                data=each.data,
                indices=each.indices,
                bound=tuple(names.values()),
                symmetric=each.symmetric,
            )

        return rewrite(expr, change)

    def put(self, ctx: Context, expr: Expr, value: Expr) -> Expr:
        return self.replaced(ctx, expr, lambda *at: ctx.opened(value, at)[1] if at else value)

    def along(self, ctx: Context, expr: Expr, direction: Callable[..., Expr], order: int = 1) -> Expr:
        """A derivative in a direction, which is given by its entries."""
        moved = self.replaced(ctx, expr, lambda *at: self.at(*at) + _SHIFT * direction(*at))
        slope = reduce(lambda each, _: derivative(ctx, each, _SHIFT), range(order), moved)
        return ctx.normal(substitute(slope, {_SHIFT: ZERO}))

    def slope(self, ctx: Context, expr: Expr, *by: Index) -> Expr:
        """The derivative by one entry."""
        return self.along(ctx, expr, lambda *at: Mul(*map(delta, at, by)))

    def is_linear(self, ctx: Context, expr: Expr) -> bool:
        expr = ctx.normal(expr)
        return self.is_smooth(ctx, expr) and not self.is_in(
            self.slope(ctx, expr, *map(ctx.fresh, self.sizes))
        )

    def is_smooth(self, ctx: Context, expr: Expr) -> bool:
        """Whether it has every derivative wherever it is defined."""
        if is_a(expr, "variable") or not self.is_in(expr):
            return True
        if isinstance(expr, Atom):
            return expr.head in SMOOTH and self.is_smooth(ctx, _inside(ctx, expr)[0])
        if expr.is_Pow and not expr.exp.is_Integer and ctx.signs(expr.base, 1) != POSITIVE:
            return False
        return all(self.is_smooth(ctx, arg) for arg in expr.args)

    def is_continuous(self, ctx: Context, expr: Expr) -> bool:
        """Wherever it is defined. A power of 0 jumps when its exponent reaches 0."""
        for each in (each for each in atoms(expr) if each.head != "variable" and self.is_in(each)):
            parts = _inside(ctx, each)
            is_steady = each.head == "power" and (not self.is_in(parts[1]) or ctx.signs(parts[0]) == POSITIVE)
            if not (
                (is_steady or each.head in CONTINUOUS) and all(self.is_continuous(ctx, x) for x in parts)
            ):
                return False
        return True


def _inside(ctx: Context, each: Atom) -> tuple[Expr, ...]:
    return (ctx.opened(each)[1],) if each.bound else each.operands


def is_defined(ctx: Prover, expr: Expr) -> bool:
    """For an expression that a search made up, and which so has no conditions of its own."""
    if expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0):
        allowed = NONZERO if expr.exp.is_Integer else NONNEGATIVE if expr.exp > 0 else POSITIVE
        return is_defined(ctx, expr.base) and ctx.has_sign(expr.base, allowed)
    if not isinstance(expr, Atom):
        return all(is_defined(ctx, arg) for arg in expr.args)
    parts = _inside(ctx, expr)
    if not all(is_defined(ctx, part) for part in parts):
        return False
    if expr.head in ("log", "gamma", "polygamma", "power"):
        return ctx.has_sign(parts[0], NONZERO if expr.head == "log" else POSITIVE)
    if expr.head == "inverse":
        return matrices.is_invertible(ctx, expr.operands[0])
    return expr.head in (*CONTINUOUS, "variable", "pi", "delta", "index", "unknown", "slot", "step")


def roots(ctx: Context, expr: Expr, x: Atom) -> Iterator[Expr]:
    """Guesses at where it vanishes. Nothing rests on them: they may be wrong, undefined or too few."""
    for factor, power in factorise(ctx, ctx.normal(expr))[1]:
        holders = [each for each in atoms(factor) if x in all_atoms(each)]
        if power < 0 or len(holders) != 1:
            continue
        (holder,) = holders
        for value in _polynomial_roots(factor, holder):
            if holder == x:
                yield value
            elif holder.head == "log" or (holder.head == "exp" and value != 0):
                undone = atom("log" if holder.head == "exp" else "exp", value)
                yield from roots(ctx, holder.operands[0] - undone, x)


def _polynomial_roots(polynomial: Expr, x: Atom) -> Iterator[Expr]:
    """Of one with two terms in x, or of a quadratic."""
    parts: dict[Rational, Expr] = {}
    for term in terms_of(polynomial):
        power = Rational(term.as_powers_dict().get(x, 0))
        parts[power] = Add(parts.get(power, ZERO), term / x**power)
    if len(parts) == 1:
        yield ZERO
    elif len(parts) == 2:
        low, high = sorted(parts)
        value = -parts[low] * raised(parts[high], -1)
        root = value if high - low == 1 else atom("power", value, 1 / (high - low))
        yield from (root, -root)[: 1 if high - low == 1 else 2]
    elif set(parts) == {0, 1, 2}:
        constant, linear, square = (parts[power] for power in sorted(parts))
        root = atom("power", linear**2 - 4 * constant * square, Rational(1, 2))
        yield from ((sign * root - linear) * raised(2 * square, -1) for sign in (1, -1))
