"""The variable that an integral or a series runs over, and an expression as a function of it.

Every range is mapped onto one of a few standard ones, so the variable's domain tells all about its sign.
It carries an index, so it is bound, renamed and kept from capture just as a sum's index is.
"""

from fractions import Fraction

from sympy import Add, Expr, Mul, factorial

from mlebook.notation import domains
from mlebook.notation.domains import Bound, Domain
from mlebook.proof.symbolic.context import NEGATIVE, NONNEGATIVE, POSITIVE, Context
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.rational import factorise, partial_fractions, rational
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    Index,
    atom,
    free,
    is_a,
    is_whole,
    ordered,
    raised,
)

LINE, HALF, UNIT, CLOSED, INTEGERS, COUNT = RANGES = "(-∞,∞)", "(0,∞)", "(0,1)", "[0,1]", "…,0,1,…", "0,1,…"
_DOMAINS = {
    LINE: domains.REAL,
    HALF: domains.POSITIVE,
    UNIT: Domain(Bound(Fraction(0), True), Bound(Fraction(1), True)),
    CLOSED: domains.PROBABILITY,
    INTEGERS: Domain(integer=True),
    COUNT: domains.COUNTS,
}
INFINITY = atom("infinity")
ENTIRE = ("exp", "erf", "sin", "cos", "arctan", "unknown", "table")  # smooth wherever their operands are


def runner(ctx: Context, kind: str, index: Index | None = None) -> Atom:
    ctx.domains[kind] = _DOMAINS[kind]
    return atom("variable", data=kind, indices=(index or ctx.fresh(None),))


def opened(ctx: Context, binder: Atom) -> tuple[Expr, Atom]:
    """The body and the variable of an atom whose data is the range that it runs over."""
    (index,), body = ctx.opened(binder)
    return body, runner(ctx, binder.data, index)


def direction(end: Expr) -> int:
    """1 or -1 for an infinite limit, and 0 for any other."""
    return (end == INFINITY) - (end == -INFINITY)


def varies(expr: Expr, u: Atom) -> bool:
    return u.indices[0] in free(expr)


def at(ctx: Context, expr: Expr, u: Atom, value: Expr) -> Expr:
    def change(part: Expr) -> Expr:
        if part == u or not varies(part, u):
            return value if part == u else part
        if isinstance(part, Atom):
            return part.rebuilt(map(change, part.operands))
        args = map(change, part.args)
        return atom("power", *args) if part.is_Pow else part.func(*args)  # so that √(v²) becomes v

    return ctx.normal(change(expr))


def slope(ctx: Context, expr: Expr, u: Atom) -> Expr:
    return ctx.normal(derivative(ctx, expr, u))


def over(ctx: Context, top: Expr, bottom: Expr) -> Expr:
    return ctx.normal(top * raised(bottom, -1))


def sign(ctx: Context, expr: Expr) -> int:
    """1 or -1 if it always has that sign, and otherwise 0."""
    return {POSITIVE: 1, NEGATIVE: -1}.get(ctx.signs(expr), 0)


def is_nonzero(ctx: Context, expr: Expr) -> bool:
    return bool(found := ctx.signs(expr)) and 0 not in found


def is_nonnegative(ctx: Context, expr: Expr) -> bool:
    return bool(found := ctx.signs(expr, strict=False)) and found <= NONNEGATIVE


def linear(ctx: Context, expr: Expr, u: Atom) -> tuple[Expr, Expr] | None:
    """The a and b for which it is a + b u."""
    parts = grouped(ctx, ctx.normal(expr), u)
    return (parts.get(ONE, ZERO), parts[u]) if parts.keys() - {ONE} == {u} else None


def grouped(ctx: Context, expr: Expr, u: Atom) -> dict[Expr, Expr]:
    """A normal form as a sum of products that vary, each with its constant coefficient."""
    found: dict[Expr, list[Expr]] = {}
    for term in partial_fractions(ctx, expr, lambda _: False):
        factors = Mul.make_args(term)
        part = Mul(*(each for each in factors if varies(each, u)))
        found.setdefault(part, []).append(Mul(*(each for each in factors if not varies(each, u))))
    return {part: rational(ctx, Add(*found[part])) for part in ordered(found)}


def is_power_of(part: Expr, u: Atom) -> bool:
    base, exponent = part.as_base_exp()
    return part == ONE or (base == u and exponent.is_Integer and exponent > 0)


def polynomial(ctx: Context, expr: Expr, u: Atom) -> list[Expr] | None:
    """The coefficients of a normal form in powers of u, lowest first."""
    parts = grouped(ctx, expr, u)
    if not all(is_power_of(part, u) for part in parts):
        return None
    degree = max((int(part.as_base_exp()[1]) for part in parts if part != ONE), default=0)
    ctx.spend(degree)
    return [parts.get(u**power, ZERO) for power in range(degree + 1)]


def poles(ctx: Context, expr: Expr, u: Atom) -> tuple[list[tuple[Expr, Expr, int]], Expr]:
    """A rational function as terms c / (u + a)^m, each given as (c, a, m), and what they leave."""
    found = []
    for factor, power in factorise(ctx, expr)[1]:
        if power < 0 and power.is_Integer and (line := linear(ctx, factor, u)):
            shift, order = over(ctx, *line), -int(power)
            regular = ctx.normal(expr * (u + shift) ** order)
            for taken in range(order):
                found.append((at(ctx, regular, u, -shift) / factorial(taken), shift, order - taken))
                regular = slope(ctx, regular, u) if taken + 1 < order else regular
    return found, ctx.normal(expr - Add(*(c * raised(u + a, -m) for c, a, m in found)))


def is_smooth(ctx: Context, expr: Expr, u: Atom, may_kink: bool = False) -> bool:
    """Whether it is defined and differentiable throughout the range; if it may kink, continuous.

    A constant atom is taken to be defined, since it came from the claim; but a search may divide by
    one, or take its log.
    """

    def each_is(parts: tuple[Expr, ...]) -> bool:
        return all(is_smooth(ctx, part, u, may_kink) for part in parts)

    if expr.is_Pow:
        is_safe = expr.exp > 0 and (expr.exp.is_Integer or may_kink or not varies(expr, u))
        return each_is((expr.base,)) and (is_safe or is_nonzero(ctx, expr.base))
    if not isinstance(expr, Atom):
        return each_is(expr.args)
    if expr.head == "log":
        return each_is(expr.operands) and is_nonzero(ctx, expr.operands[0])
    if expr.head in ENTIRE:
        return each_is((ctx.opened(expr)[1],) if expr.bound else expr.operands)
    if expr == u or not varies(expr, u):
        return True
    if expr.head == "sum":
        return each_is((ctx.opened(expr)[1],))
    return _is_inside(ctx, expr, u, may_kink) and each_is(expr.operands)


def _is_inside(ctx: Context, each: Atom, u: Atom, may_kink: bool) -> bool:
    """Whether a function's argument keeps clear of where the function is not smooth."""
    if is_a(each, "abs"):
        return may_kink or is_nonzero(ctx, each.operands[0])
    if is_a(each, "power") and not varies(exponent := each.operands[1], u):
        if is_whole(exponent, ctx.domains) and is_nonnegative(ctx, exponent):
            return True
        if may_kink and sign(ctx, exponent) > 0 and is_nonnegative(ctx, each.operands[0]):
            return True
    return is_a(each, "power", "gamma", "polygamma") and sign(ctx, each.operands[0]) > 0
