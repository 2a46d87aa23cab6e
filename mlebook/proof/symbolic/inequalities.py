"""The search for a sign: factor, then try a short list of classical arguments on each factor.

Each argument yields signs that the polynomial is certain to lie within, so their results intersect.
"""

from sympy import Expr, Mul

from mlebook.proof.symbolic import constants, scalar_arguments, sum_arguments
from mlebook.proof.symbolic.context import (
    ANY,
    NONZERO,
    Context,
    Signs,
)
from mlebook.proof.symbolic.rational import factorise, rational
from mlebook.proof.symbolic.signs import (
    by_form,
    is_settled,
    multiplied,
    powered,
)
from mlebook.proof.symbolic.terms import (
    Atom,
    GiveUp,
)


def signs(ctx: Context, expr: Expr, depth: int, strict: bool) -> Signs:
    found = by_form(ctx, expr)
    if is_settled(found, strict):
        return found
    question = ("signs", expr, depth, strict, len(ctx.facts))
    if question not in ctx.memo:
        ctx.memo[question] = found  # a question that leads back to itself learns nothing new
        try:
            ctx.memo[question] = found & _by_factors(ctx, ctx.normal(expr), depth, strict)
        except GiveUp:
            return found
    return ctx.memo[question]


def _by_factors(ctx: Context, expr: Expr, depth: int, strict: bool) -> Signs:
    constant, factors = factorise(ctx, expr)
    found, open_factors = by_form(ctx, constant), []
    for factor, power in factors:
        own = powered(by_form(ctx, factor), power)
        if not is_settled(own, strict):
            is_composite = not power.is_Integer and not isinstance(factor, Atom)
            own &= powered(
                signs(ctx, factor, depth, strict)
                if is_composite
                else _by_arguments(ctx, factor, depth, strict),
                power,
            )
        if own in (ANY, NONZERO) and power.is_odd:
            open_factors.append((factor, own))
        else:
            found = multiplied(found, own)
    together = multiplied(*(own for _, own in open_factors))
    if len(open_factors) > 1 and depth:  # ab > 0 may be known of neither factor
        together &= _by_arguments(
            ctx, rational(ctx, Mul(*(factor for factor, _ in open_factors))), depth - 1, strict
        )
    return multiplied(found, together)


def _by_arguments(ctx: Context, polynomial: Expr, depth: int, strict: bool) -> Signs:
    found = by_form(ctx, polynomial)
    for argument in (*_ARGUMENTS[:3], *ctx.theory.arguments, *_ARGUMENTS[3:]) if depth else _ARGUMENTS[:3]:
        ctx.spend(3)
        try:
            for result in argument(ctx, polynomial, depth - 1, strict):
                found &= result
                if is_settled(found, strict):
                    return found
        except GiveUp:
            continue
    return found


# The first three ask nothing harder than they were asked, so they are tried even at depth 0.
_ARGUMENTS = (
    scalar_arguments.as_a_fact,
    scalar_arguments.by_counting_roots,
    scalar_arguments.within_bounds,
    constants.by_intervals,
    scalar_arguments.inside_an_atom,
    scalar_arguments.case_by_case,
    scalar_arguments.by_squaring,
    sum_arguments.as_a_quadratic_form,
    sum_arguments.as_a_sum,
    sum_arguments.as_another_sum,
    scalar_arguments.from_a_fact,
    scalar_arguments.term_by_term,
    scalar_arguments.completing_the_square,
    scalar_arguments.by_monotony,
)
