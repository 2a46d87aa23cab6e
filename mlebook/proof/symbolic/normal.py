"""The normal form of any expression, and the test for zero."""

from collections.abc import Callable, Iterator

from sympy import Add, Expr, Rational

from mlebook.proof.symbolic import functions, matrices, reindexing, trigonometry
from mlebook.proof.symbolic.context import POSITIVE, Context
from mlebook.proof.symbolic.rational import factorise, numerator, rational, remainder
from mlebook.proof.symbolic.rules import instances, rewrites
from mlebook.proof.symbolic.sums import summand, summed_ranges, total
from mlebook.proof.symbolic.terms import (
    ZERO,
    Atom,
    GiveUp,
    atom,
    bind,
    count,
    delta,
    free,
    place,
    reachable,
    rename,
    rewrite,
    substitute,
    terms_of,
)

MAX_CASES = 12


def normal(ctx: Context, expr: Expr) -> Expr:
    if expr.is_Rational:
        return expr
    if expr not in ctx.memo:
        ctx.spend(3)
        if isinstance(expr, Atom):
            value = _normal_atom(ctx, expr)
            rewritten = (
                next(rewrites(ctx, [], [value]), None) if ctx.rules and isinstance(value, Atom) else None
            )
            ctx.memo[expr] = normal(ctx, rewritten[1]) if rewritten else value
        else:
            ctx.memo[expr] = rational(ctx, rewrite(expr, lambda each: normal(ctx, each)))
    return ctx.memo[expr]


def _normal_atom(ctx: Context, each: Atom) -> Expr:
    operands = each.operands
    match each.head:
        case "variable":
            values = ctx.domains[each.data].values or ()
            if len(values) == 1:
                return Rational(values[0])
            is_symmetric = any(ctx.is_instance(each, general) for general in ctx.symmetric)
            return atom("variable", data=each.data, indices=each.indices, symmetric=is_symmetric)
        case "index" if each.indices[0].is_fixed:
            return Rational(each.indices[0].number) if each.indices[0].number else count(each.indices[0].size)
        case "delta":
            return delta(*each.indices)
        case "next":
            return reindexing.neighbours(*each.indices)
        case "sum" | "prod" | "table":
            indices, body = ctx.opened(each)
            body = normal(ctx, body)
            if each.head == "table":
                return bind("table", indices, body)
            return (
                total(ctx, indices, body) if each.head == "sum" else functions.product(ctx, indices[0], body)
            )
        case "power":
            return functions.power(ctx, operands[0], normal(ctx, operands[1]))
        case "inverse":
            return matrices.inverse(ctx, operands[0], *each.indices)
        case "det":
            return matrices.determinant(ctx, operands[0])
        case "polygamma":
            return functions.polygamma(ctx, each.data, normal(ctx, operands[0]))
        case "log" | "exp" | "abs" | "erf" | "gamma":
            return _FUNCTIONS[each.head](ctx, normal(ctx, operands[0]))
    if rule := ctx.theory.normal_forms.get(each.head):
        return rule(ctx, each)
    return each.rebuilt(normal(ctx, operand) for operand in operands)


_FUNCTIONS: dict[str, Callable[[Context, Expr], Expr]] = {
    "log": functions.logarithm,
    "exp": functions.exponential,
    "abs": functions.absolute_power,
    "erf": functions.error_function,
    "gamma": functions.gamma,
}


def cases(ctx: Context, expr: Expr) -> list[Expr]:
    """Expressions, one of which equals `expr` at each point; none if there is nothing to split on."""
    for index in sorted(free(expr), key=str):
        if places := ctx.places(index.size):
            return [rename(expr, {index: place(number)}) for number in places]
    for each in reachable(expr, "delta"):
        kept, dropped = sorted(each.indices, key=lambda index: (not index.number, not index.is_fixed))
        return [rename(expr, {dropped: kept}), substitute(expr, {each: ZERO})]
    for each in (each for each in reachable(expr, "power") if each.operands[0] == -1):
        return [substitute(expr, {each: Rational(value)}) for value in (1, -1)]
    for each in reachable(expr, "variable"):
        if 0 < len(values := ctx.domains[each.data].values or ()) <= MAX_CASES:
            return [substitute(expr, {each: Rational(value)}) for value in values]
    return []


def is_zero(ctx: Context, expr: Expr, depth: int = 8) -> bool:
    """Whether it is zero wherever it is defined."""
    try:
        top = numerator(ctx, normal(ctx, expr))
        if top == 0 or not depth:
            return top == 0
        if ("zero", top, depth) not in ctx.memo:
            ctx.memo["zero", top, depth] = False
            ctx.memo["zero", top, depth] = any(
                all(is_zero(ctx, part, depth - 1) for part in parts) for parts in _reductions(ctx, top)
            )
        return ctx.memo["zero", top, depth]
    except GiveUp:
        return False


def _reductions(ctx: Context, polynomial: Expr) -> Iterator[list[Expr]]:
    """Lists of expressions such that the polynomial is zero if all of any one list are."""
    for equation in list(ctx.equations):
        for names in instances(equation, free(polynomial), {}):
            if (rest := remainder(ctx, polynomial, rename(equation, names))) != polynomial:
                yield [rest]
    if split := cases(ctx, polynomial):
        yield split
    else:
        for each in reachable(polynomial, "abs")[:1]:
            yield [substitute(polynomial, {each: sign * each.operands[0]}) for sign in (1, -1)]
    yield from trigonometry.expansions(ctx, polynomial)
    yield from reindexing.realigned(ctx, polynomial)
    for size in summed_ranges(polynomial):
        yield [summand(ctx, polynomial, ctx.fresh(size))]
    terms = terms_of(polynomial)
    if len(terms) == 2 and reachable(polynomial, "exp") and ctx.signs(-terms[0] * terms[1], 1) == POSITIVE:
        yield [atom("log", terms[0]) - atom("log", terms[1])]
    elif len(terms) > 1 and len(factors := factorise(ctx, polynomial)[1]) > 1 and summed_ranges(polynomial):
        yield from ([factor] for factor, _ in factors if isinstance(factor, Add))
