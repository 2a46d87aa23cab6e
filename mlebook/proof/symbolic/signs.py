"""Which signs an expression can take: read off its form, or off its factors."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from sympy import Expr, Rational

from mlebook.notation.domains import REAL, SIZES, Bound, Domain
from mlebook.proof.symbolic.context import (
    ANY,
    NEGATIVE,
    NIL,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Context,
    Signs,
)
from mlebook.proof.symbolic.terms import Atom


def _between(lower: str | int, upper: str | int, strict: bool = True) -> Domain:
    return Domain(Bound(Fraction(lower), strict), Bound(Fraction(upper), strict))


RANGES = {
    "erf": _between(-1, 1),
    **dict.fromkeys(["delta", "step"], _between(0, 1, False)),
    "pi": _between("3.14159", "3.1416"),
    "index": SIZES,
    **dict.fromkeys(["sin", "cos"], _between(-1, 1, False)),
}
EULER = _between("2.71828", "2.71829")


def added(*parts: Signs) -> Signs:
    def two(first: Signs, second: Signs) -> Signs:
        return frozenset[int]().union(*(ANY if a * b < 0 else {a or b} for a in first for b in second))

    return reduce(two, parts, NIL)


def multiplied(*parts: Signs) -> Signs:
    return reduce(lambda first, second: frozenset(a * b for a in first for b in second), parts, POSITIVE)


def powered(base: Signs, exponent: Rational) -> Signs:
    if not exponent.is_Integer:
        base &= NONNEGATIVE
    signs = frozenset(map(abs, base)) if exponent.is_even else base
    return signs - NIL if exponent < 0 else signs


def summed(each: Signs) -> Signs:
    """Of a sum of one or more terms."""
    return added(each, each)


def is_settled(signs: Signs, strict: bool) -> bool:
    return len(signs) <= 1 or (not strict and signs in (NONNEGATIVE, NONPOSITIVE))


def domain(ctx: Context, each: Atom) -> Domain:
    if each.head == "variable":
        return ctx.domains[each.data]
    if each.head == "unknown" and each.operands[0] == 1:
        return ctx.domains[each.data[0]]
    return EULER if each.head == "exp" and each.operands[0] == 1 else RANGES.get(each.head, REAL)


def of_domain(values: Domain) -> Signs:
    possible = {
        -1: not values.lower or values.lower.value < 0,
        0: Fraction(0) in values,
        1: not values.upper or values.upper.value > 0,
    }
    return frozenset(sign for sign, can in possible.items() if can)


def by_form(ctx: Context, expr: Expr) -> Signs:
    """What the form alone shows, with no algebra: a sum of squares is not negative."""
    if expr.is_Rational:
        return frozenset({(expr.p > 0) - (expr.p < 0)})
    if ("form", expr) not in ctx.memo:
        ctx.spend(1)
        if isinstance(expr, Atom):
            signs = of_atom(ctx, expr, lambda operand: by_form(ctx, operand))
        elif expr.is_Pow:
            signs = powered(by_form(ctx, expr.base), expr.exp)
        else:
            signs = (added if expr.is_Add else multiplied)(*(by_form(ctx, arg) for arg in expr.args))
        ctx.memo["form", expr] = signs
    return ctx.memo["form", expr]


def of_atom(ctx: Context, each: Atom, of: Callable[[Expr], Signs]) -> Signs:
    operand = each.operands[0] if each.operands else each
    match each.head:
        case "exp" | "gamma":
            return POSITIVE
        case "slack":
            return frozenset(each.data[1])
        case "polygamma" if each.data:
            return POSITIVE if each.data % 2 else NEGATIVE
        case "erf":
            return of(operand)
        case "abs":
            return frozenset(map(abs, of(operand)))
        case "log":
            return of(operand - 1) if of(operand) <= NONNEGATIVE else of(operand**2 - 1)
        case "power":  # 0 to the power 0 is 1
            base, exponent = of(operand), each.operands[1]
            return powered(base, exponent) if exponent.is_Rational and exponent else base | POSITIVE
        case "sum":
            return summed(of(ctx.opened(each)[1]))
        case "prod":
            factor = of(ctx.opened(each)[1])
            return factor | NONZERO if -1 in factor else factor
    rule = ctx.theory.signs.get(each.head)
    return rule(ctx, each, of) if rule else of_domain(domain(ctx, each))
