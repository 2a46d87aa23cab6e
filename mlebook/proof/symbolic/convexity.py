"""Jensen's inequality for weighted sums, and the tangents of log det.

Each gives an equal expression, with a sum or a log put as its bound and a gap of known sign.
"""

from collections.abc import Iterator
from itertools import combinations

from sympy import Add, Expr, Mul

from mlebook.proof.symbolic import matrices
from mlebook.proof.symbolic.context import NONNEGATIVE, POSITIVE, Context
from mlebook.proof.symbolic.rational import coefficients, rational
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    Index,
    all_atoms,
    atom,
    atoms,
    count,
    delta,
    free,
    is_a,
    ordered,
    raised,
    reachable,
    slack,
    substitute,
)


def convex_bounds(ctx: Context, expr: Expr) -> Iterator[Expr]:
    """The expression must be defined throughout the setting."""
    expr = ctx.normal(expr)
    yield from _by_log_determinants(ctx, expr)
    yield from _by_weighted_sums(ctx, expr)


def _bounded(expr: Expr, parts: dict[Atom, Expr], bound: Expr, side: int) -> Expr:
    """Given that Σ multiple × part lies above (1) or below (-1) the bound, replace the first part.

    Its multiple must be 1 or -1.
    """
    (first, multiple), total = next(iter(parts.items())), Add(*(each * by for each, by in parts.items()))
    gap = slack("gap", side * (total - bound), NONNEGATIVE)
    return substitute(expr, {first: multiple * (bound + side * gap - (total - multiple * first))})


def _slope(expr: Expr, each: Atom) -> Expr:
    """Its coefficient, if the expression is linear in it. This only guides a choice."""
    parts = coefficients(expr, each)
    return parts[1] if parts and len(parts) == 2 else ZERO


def _by_weighted_sums(ctx: Context, expr: Expr) -> Iterator[Expr]:
    """With weights w ≥ 0 of total W > 0: Σ w log u ≤ W log(Σ w u / W), and Σ w eᵘ ≥ W exp(Σ w u / W)."""
    sums = [each for each in reachable(expr, "sum") if len(each.bound) == 1]
    for size in dict.fromkeys(each.bound[0].size for each in sums):
        index = ctx.fresh(size)
        logs: dict[Expr, dict[Atom, Expr]] = {}  # by weight, each sum and the log in it
        for each in (each for each in sums if each.bound[0].size == size):
            factors = Mul.make_args(ctx.opened(each, [index])[1])
            for factor in (factor for factor in factors if is_a(factor, "log")):
                logs.setdefault(Mul(*(other for other in factors if other != factor)), {})[each] = factor
            powers = [factor for factor in factors if is_a(factor.as_base_exp()[0], "exp")]
            weight = Mul(*(factor for factor in factors if factor not in powers))
            if powers and (total := _total_weight(ctx, weight, index)):
                mean = atom("sum", weight * atom("log", Mul(*powers)), bound=(index,)) / total
                yield _bounded(expr, {each: ONE}, total * atom("exp", mean), 1)
        for weight, group in logs.items():
            if total := _total_weight(ctx, weight, index):
                for parts in _combinations(ctx, expr, list(group)):
                    inside = atom("exp", Add(*(by * group[each] for each, by in parts.items())))
                    mean = atom("sum", weight * inside, bound=(index,)) / total
                    yield _bounded(expr, parts, total * atom("log", mean), -1)


def _total_weight(ctx: Context, weight: Expr, index: Index) -> Expr | None:
    total = atom("sum", weight, bound=(index,))
    return total if ctx.signs(weight, 1, False) <= NONNEGATIVE and ctx.signs(total, 1) == POSITIVE else None


def _combinations(ctx: Context, expr: Expr, sums: list[Atom]) -> Iterator[dict[Atom, Expr]]:
    """The sums in the proportions that the expression has them in, and the negative of that."""
    parts = {sums[0]: ONE}
    if (unit := _slope(expr, sums[0])) != 0:
        ratios = {each: rational(ctx, _slope(expr, each) * raised(unit, -1)) for each in sums[1:]}
        parts |= {each: ratio for each, ratio in ratios.items() if ratio.is_Rational}
    yield parts
    yield {each: -by for each, by in parts.items()}


def _by_log_determinants(ctx: Context, expr: Expr) -> Iterator[Expr]:
    """If M is a product of two definite matrices, its eigenvalues are positive, and log λ ≤ λ - 1 for each.

    So log det M ≤ c tr M - d - d log c for any c > 0. Each matrix may be an inverse, and one may be I.
    """
    logs = (each for each in reachable(expr, "log") if is_a(each.operands[0], "det"))
    tables = {each: table for each in logs if (table := _definite(ctx, each.operands[0].operands[0]))}
    for chosen in (*combinations(tables, 2), *combinations(tables, 1)):
        size = tables[chosen[0]].bound[0].size
        if tables[chosen[-1]].bound[0].size != size:
            continue
        for parts in _combinations(ctx, expr, list(chosen)):
            if len(parts) == len(chosen) and all(abs(by) == 1 for by in parts.values()):
                row, column = ctx.fresh(size), ctx.fresh(size)
                entries = [
                    ctx.opened(tables[each], (row, column))[1]
                    if by == 1
                    else atom("inverse", tables[each], indices=(row, column))
                    for each, by in parts.items()
                ]
                body = Mul(*entries) * (delta(row, column) if len(parts) == 1 else ONE)
                trace = ctx.normal(atom("sum", body, bound=(row, column)))
                sums = {each for each in atoms(trace) if each.head == "sum"}
                if sums and sums.isdisjoint(all_atoms(expr)):
                    continue  # nothing could cancel this trace
                scale = _tangent_scale(ctx, expr, _slope(expr, chosen[0]) * parts[chosen[0]], trace)
                yield _bounded(expr, parts, scale * trace - count(size) * (1 + atom("log", scale)), -1)


def _definite(ctx: Context, table: Atom) -> Atom | None:
    """It or its negative, if that is positive definite. Semidefinite will do, since log |det| is defined."""
    if matrices.is_symmetric(ctx, table):
        for each in (table, table.rebuilt([-table.operands[0]])):
            if matrices.definiteness(ctx, each, 2, strict=False) <= NONNEGATIVE:
                return each
    return None


def _tangent_scale(ctx: Context, expr: Expr, slope: Expr, trace: Expr) -> Expr:
    """The c at which the bound's trace cancels the expression's own."""
    for each in (each for each in ordered(atoms(trace)) if each.head == "sum" and free(each) <= free(expr)):
        top, bottom = -_slope(expr, each), slope * _slope(trace, each)
        if top != 0 and bottom != 0 and ctx.signs(top * bottom, 1) == POSITIVE:
            return rational(ctx, top * raised(bottom, -1))
    return ONE
