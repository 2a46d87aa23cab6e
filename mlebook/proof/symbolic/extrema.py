"""Inequalities by calculus in one variable: a function that falls and then rises is least where it turns."""

from collections.abc import Iterator

from sympy import Expr, Rational

from mlebook.proof.symbolic.context import NIL, NONNEGATIVE, NONPOSITIVE, POSITIVE, Context, Signs
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.rational import coefficients, factorise, rational
from mlebook.proof.symbolic.signs import added
from mlebook.proof.symbolic.terms import ONE, ZERO, Atom, all_atoms, atom, raised, reachable, substitute
from mlebook.proof.symbolic.unknowns import Unknown


def by_extrema(ctx: Context, expr: Expr, depth: int) -> Iterator[Signs]:
    """The expression must be defined throughout the setting.

    A variable that no hypothesis mentions can then move over its whole interval with the others fixed.
    """
    expr = ctx.normal(expr)
    variables = [each for each in reachable(expr, "variable") if not each.indices]
    for x in variables:
        values = ctx.domains[x.data]
        if (
            values.integer
            or values.values
            or x.data in ctx.constrained
            or not Unknown(x.data).is_smooth(ctx, expr)
        ):
            continue
        slope = ctx.normal(derivative(ctx, expr, x))
        others = [each for each in variables if each != x]
        for turn in dict.fromkeys((*_linear_roots(ctx, slope, x), ZERO, ONE, *others)):
            if not _lies_in_range(ctx, turn, x) or not ctx.is_zero(substitute(slope, {x: turn})):
                continue
            for test in (slope * (x - turn), derivative(ctx, slope, x)):
                away = ctx.signs(test, depth)
                if away <= NONNEGATIVE or away <= NONPOSITIVE:
                    is_strict = 0 not in away and 0 not in ctx.signs(x - turn, depth)
                    yield added(
                        away if is_strict else away | NIL, ctx.signs(substitute(expr, {x: turn}), depth)
                    )


def _linear_roots(ctx: Context, slope: Expr, x: Atom) -> Iterator[Expr]:
    """Where a factor a x + b or a x² + b vanishes."""
    for factor, power in factorise(ctx, slope)[1]:
        parts = coefficients(factor, x) if power > 0 else None
        if (
            parts
            and len(parts) > 1
            and not any(parts[1:-1])
            and not any(x in all_atoms(part) for part in parts)
        ) and 0 not in ctx.signs(parts[-1], 1):
            value = rational(ctx, -parts[0] * raised(parts[-1], -1))
            if len(parts) == 2:
                yield value
            elif ctx.signs(value, 2) == POSITIVE:
                yield ctx.normal(atom("power", value, Rational(1, len(parts) - 1)))


def _lies_in_range(ctx: Context, value: Expr, x: Atom) -> bool:
    values = ctx.domains[x.data]
    for end, side in ((values.lower, 1), (values.upper, -1)):
        if end and not ctx.signs(side * (value - Rational(end.value)), 2) <= (
            POSITIVE if end.strict else NONNEGATIVE
        ):
            return False
    return True
