"""Functions that keep order: other forms of a comparison, and of something that is maximised."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from sympy import Add, Expr, Mul

from mlebook.proof.symbolic.context import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, Context
from mlebook.proof.symbolic.rational import coefficients
from mlebook.proof.symbolic.suppositions import core, quick_signs
from mlebook.proof.symbolic.terms import Atom, GiveUp, atom, atoms, is_a, ordered, raised, terms_of

MAX_FORMS = 6


def same_sign(ctx: Context, expr: Expr) -> Iterator[Expr]:
    """Expressions that have its sign wherever it is defined, beginning with its own core."""
    forms = [core(ctx, expr)]
    for form in forms:
        yield form
        with suppress(GiveUp):
            for other in _unwrapped(ctx, form):
                if len(forms) < MAX_FORMS and (other := core(ctx, other)) not in forms:
                    forms.append(other)


def _unwrapped(ctx: Context, expr: Expr) -> Iterator[Expr]:
    """Take exp, log or the square of both sides, or undo erf."""
    terms = terms_of(expr)
    for each in (each for each in ordered(atoms(expr)) if each.head == "log"):
        parts = coefficients(expr, each)
        if parts and len(parts) == 2 and (known := ctx.signs(parts[1])) in (POSITIVE, NEGATIVE):
            yield atom("exp", min(known) * expr * raised(parts[1], -1)) - 1
    multiples = [term.as_coeff_Mul() for term in terms]
    if len(terms) <= 2 and all(
        is_a(rest, "erf") and abs(by) == abs(multiples[0][0]) for by, rest in multiples
    ):
        yield Add(*(by * rest.operands[0] for by, rest in multiples))
    yield from _by_both_sides(ctx, expr, terms)


def _by_both_sides(ctx: Context, expr: Expr, terms: list[Expr]) -> Iterator[Expr]:
    """Put a root or an exponential on one side, and the rest on the other."""
    for wrapped in ordered(
        {factor for term in terms for factor in Mul.make_args(term) if _is_wrapped(factor)}
    ):
        one = Add(*(term for term in terms if wrapped in Mul.make_args(term)))
        for larger, smaller, sign in ((one, one - expr, 1), (-one, expr - one, -1)):
            found = quick_signs(ctx, larger) | quick_signs(ctx, smaller)
            if found <= NONNEGATIVE and (is_a(wrapped, "abs") or (wrapped.is_Pow and wrapped.exp.q > 1)):
                power = wrapped.exp.q if wrapped.is_Pow else 2
                yield sign * (larger**power - smaller**power)
            if found == POSITIVE and not is_a(wrapped, "abs"):
                yield sign * (atom("log", larger) - atom("log", smaller))


def _is_wrapped(factor: Expr) -> bool:
    base, exponent = factor.as_base_exp()
    return is_a(base, "exp", "abs") or not exponent.is_Integer


def peeled(ctx: Context, expr: Expr, varies: Callable[[Expr], bool]) -> Expr:
    """What the expression is a strictly increasing function of, as far as its outer layers show."""
    sign = 1
    while layer := _layer(ctx, expr, varies):
        sign, expr = sign * layer[0], layer[1]
    return sign * expr


def _layer(ctx: Context, expr: Expr, varies: Callable[[Expr], bool]) -> tuple[int, Expr] | None:
    """The argument of the outermost function, and whether that rises or falls."""
    if expr.is_Add or expr.is_Mul:
        moving = expr.func(*filter(varies, expr.args))
        known = POSITIVE if expr.is_Add else ctx.signs(Mul(*(arg for arg in expr.args if not varies(arg))))
        return (min(known), moving) if moving != expr and known in (POSITIVE, NEGATIVE) else None
    if is_a(expr, "exp", "erf"):
        return 1, expr.operands[0]
    return _base(ctx, expr, varies) if expr.is_Pow or is_a(expr, "log", "power") else None


def _base(ctx: Context, expr: Expr, varies: Callable[[Expr], bool]) -> tuple[int, Expr] | None:
    """The same, for a power or a log."""
    base, exponent = (*expr.operands, Mul())[:2] if isinstance(expr, Atom) else expr.args
    if varies(exponent) or (known := ctx.signs(exponent)) not in (POSITIVE, NEGATIVE):
        return None
    if exponent.is_Integer and exponent.is_odd and exponent > 0 and not is_a(expr, "log"):
        return 1, base
    side = ctx.signs(base, strict=False)
    if is_a(expr, "log") and side <= NONPOSITIVE:
        return -1, base
    return (min(known), base) if side <= NONNEGATIVE else None
