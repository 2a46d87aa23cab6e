"""The rules by which a point is the highest. Each takes it that the point is in range, and the range convex.

With `is_strict`, every other point is lower.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations, product

from sympy import Add, Expr

from mlebook.proof.symbolic import matrices
from mlebook.proof.symbolic.context import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE
from mlebook.proof.symbolic.hypotheses import Hypothesis, suppose
from mlebook.proof.symbolic.implications import concludes, in_each_piece, lies_in, suppose_signs
from mlebook.proof.symbolic.monotone import peeled, same_sign
from mlebook.proof.symbolic.rational import partial_fractions
from mlebook.proof.symbolic.suppositions import Prover, core, in_each_case, quick_signs, supposing
from mlebook.proof.symbolic.terms import Atom, Index, atom, count, free, is_a, raised, reachable, substitute
from mlebook.proof.symbolic.unknowns import Unknown, is_defined


def leave_out_the_ends(ctx: Prover, x: Unknown) -> None:
    values = ctx.domains[x.name]
    lower, upper = (end and end._replace(strict=True) for end in (values.lower, values.upper))
    ctx.domains[x.name] = replace(values, lower=lower, upper=upper)
    ctx.memo.clear()


def levelled(ctx: Prover, height: Expr) -> Iterator[Expr]:
    """The height in normal form, after its log if it is a positive product."""
    if (height.is_Mul or is_a(height, "prod", "power")) and quick_signs(ctx, height) == POSITIVE:
        yield ctx.normal(atom("log", height))
    yield ctx.normal(height)


def by_slopes(ctx: Prover, height: Expr, x: Unknown, point: Expr, is_strict: bool) -> bool:
    """A continuous function that rises up to the point and falls beyond it. Ends and kinks need no slope."""
    if ctx.domains[x.name].values or not x.is_continuous(ctx, height):
        return False
    leave_out_the_ends(ctx, x)
    is_signed = height.is_Mul and x.is_in(sign := core(ctx, height)) and x.is_linear(ctx, sign)
    if is_signed and quick_signs(ctx, x.put(ctx, height, point)) == POSITIVE:
        suppose(
            ctx, Hypothesis(">", sign)
        )  # nowhere else can it match the point, and this range is convex too
    sides = quick_signs(ctx, x.at() - point) & NONZERO
    return any(
        _turns_once(ctx, form, x, point, sides)
        or all(_falls_away(ctx, form, x, point, side, is_strict) for side in sides)
        for form in levelled(ctx, height)
    )


def _falls_away(ctx: Prover, height: Expr, x: Unknown, point: Expr, side: int, is_strict: bool) -> bool:
    def falls(piece: Expr) -> bool:
        piece = ctx.normal(piece)
        for kink in filter(x.is_in, reachable(piece, "abs")):
            return beside(piece, kink, kink.operands[0])
        allowed = NEGATIVE if is_strict else NONPOSITIVE
        return x.is_smooth(ctx, piece) and any(
            ctx.signs(form) <= allowed for form in same_sign(ctx, side * x.slope(ctx, piece))
        )

    def beside(piece: Expr, kink: Atom, inner: Expr) -> bool:
        is_one_point = x.is_linear(ctx, inner) and ctx.has_sign(x.slope(ctx, inner), NONZERO)
        return is_one_point and in_each_case(
            ctx, inner, lambda sign: not sign or falls(substitute(piece, {kink: sign * inner}))
        )

    with supposing(ctx):
        return not suppose_signs(ctx, Hypothesis(">", side * (x.at() - point))) or falls(height)


def _turns_once(ctx: Prover, height: Expr, x: Unknown, point: Expr, sides: frozenset[int]) -> bool:
    """The slope, or a positive multiple of it, strictly falls; and at the point it leads no higher."""
    if not (x.is_smooth(ctx, height) and lies_in(ctx, point, ctx.domains[x.name])):
        return False
    slope = x.slope(ctx, height)
    return any(
        x.is_smooth(ctx, form)
        and quick_signs(ctx, x.slope(ctx, form)) == NEGATIVE
        and (
            ctx.is_zero(there := x.put(ctx, form, point))
            or all(ctx.has_sign(side * there, NONPOSITIVE) for side in sides)
        )
        for form in dict.fromkeys((core(ctx, slope), slope))
    )


def by_comparison(ctx: Prover, height: Expr, x: Unknown, point: Expr, is_strict: bool) -> bool:
    """The inequality itself, as when a square is completed."""
    gain = x.put(ctx, height, point) - height
    if x.sizes:
        return not is_strict and ctx.holds(gain, ">=")
    question = (ctx, gain, ">" if is_strict else ">=")
    return in_each_case(
        ctx, x.at() - point, lambda side: not side or in_each_piece(*question) or concludes(*question)
    )


def by_concavity(
    ctx: Prover, height: Expr, x: Unknown, point: Expr, is_strict: bool, plane: Expr | None
) -> bool:
    """It bends down in every direction, and its gradient is zero, or normal to the plane that x keeps to."""
    for form in (form for form in levelled(ctx, height) if x.is_smooth(ctx, form)):
        indices = tuple(map(ctx.fresh, x.sizes))
        gradient = x.put(ctx, x.slope(ctx, form, *indices), point)
        if not (
            ctx.holds(atom("table", gradient, bound=indices), "=")
            or (plane is not None and _is_multiple(ctx, gradient, x.slope(ctx, ctx.normal(plane), *indices)))
        ):
            continue
        length = atom("sum", _probe(*indices) ** 2, bound=indices)
        suppose(ctx, Hypothesis(">", length))
        bend = -x.along(ctx, form, _probe, 2)
        if ctx.signs(bend) == POSITIVE:
            return True
        if ctx.has_sign(bend, NONNEGATIVE) and (
            not is_strict or _has_full_rank(ctx, form, x) or ctx.has_sign(bend, POSITIVE)
        ):
            return True
    return False


def _has_full_rank(ctx: Prover, height: Expr, x: Unknown) -> bool:
    """A semidefinite Hessian that can be inverted is definite."""
    row, column = (ctx.fresh(x.sizes[0]) for _ in range(2))
    entry = None if x.sizes[1:] else x.slope(ctx, x.slope(ctx, height, row), column)
    return entry is not None and matrices.is_invertible(ctx, atom("table", entry, bound=(row, column)))


def by_log_determinant(ctx: Prover, height: Expr, x: Unknown, point: Atom) -> bool:
    """For definite A and B, tr(A⁻¹B) - log det(A⁻¹B) - d = Σ (λ - log λ - 1), positive unless A = B."""
    indices = tuple(map(ctx.fresh, x.sizes))
    matrix = atom("table", x.at(*indices), bound=indices)
    for form, (first, second) in product(levelled(ctx, height), permutations((matrix, point))):
        row, column = map(ctx.fresh, x.sizes)
        body = atom("inverse", first, indices=(row, column)) * ctx.opened(second, (column, row))[1]
        logs = atom("log", atom("det", first)) - atom("log", atom("det", second))
        loss = ctx.normal(atom("sum", body, bound=(row, column)) + logs - count(row.size))
        gain = ctx.normal(x.put(ctx, form, point) - form)
        own = ctx.normal(atom("log", atom("det", matrix)))
        scale = ctx.normal((substitute(gain, {own: own + 1}) - gain) * (1 if first is matrix else -1))
        if is_defined(ctx, scale) and ctx.has_sign(scale, POSITIVE) and ctx.is_zero(gain - scale * loss):
            return True
    return False


def rise_together(ctx: Prover, first: Expr, second: Expr, varies: Callable[[Expr], bool]) -> bool:
    """Whether, under their outer monotone layers, one is a positive multiple of the other plus a constant."""
    forms = ([*levelled(ctx, peeled(ctx, height, varies))] for height in (first, second))
    for pair in product(*forms):
        one, other = (Add(*filter(varies, partial_fractions(ctx, form, varies))) for form in pair)
        if ctx.is_zero(other) or varies(scale := ctx.normal(one * raised(other, -1))):
            continue
        if is_defined(ctx, scale) and ctx.has_sign(scale, POSITIVE) and ctx.is_zero(one - scale * other):
            return True
    return False


def _probe(*indices: Index) -> Atom:
    return matrices.probe(*indices) if len(indices) == 1 else atom("probe", indices=indices)


def _is_multiple(ctx: Prover, entry: Expr, normal: Expr) -> bool:
    return ctx.has_sign(normal, NONZERO) and all(
        index.is_fixed for index in free(ctx.normal(entry * raised(normal, -1)))
    )
