"""Inequalities between expectations. Each rule here gives a gap, a quantity that is not negative.

A rule holds for whatever it is given, so `proposals.py`, which chooses that, need not be trusted.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from sympy import Add, Expr, Mul, Rational

from mlebook.notation import domains
from mlebook.notation.domains import Bound, Domain
from mlebook.proof.symbolic import matrices, proposals
from mlebook.proof.symbolic.context import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, Context, Signs
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.moments import Laws, expectation
from mlebook.proof.symbolic.outcomes import Law, closed, in_normal_form, is_random, joined
from mlebook.proof.symbolic.rational import coefficients, factorise, numerator, rational
from mlebook.proof.symbolic.signs import added, multiplied, summed
from mlebook.proof.symbolic.sums import merged
from mlebook.proof.symbolic.terms import (
    Atom,
    GiveUp,
    Index,
    all_atoms,
    atom,
    atoms,
    factors_of,
    free,
    is_a,
    ordered,
    outline,
    raised,
    rename,
    substitute,
    terms_of,
)

WORK_PER_GAP = 5_000


def _covariance(ctx: Context, laws: Laws, u: Expr, v: Expr) -> Expr:
    return expectation(ctx, u * v, laws) - expectation(ctx, u, laws) * expectation(ctx, v, laws)


def _variance(ctx: Context, laws: Laws, u: Expr) -> Expr:
    return _covariance(ctx, laws, u, u)


def _correlation(ctx: Context, laws: Laws, u: Expr, v: Expr) -> Expr:
    return _variance(ctx, laws, u) * _variance(ctx, laws, v) - _covariance(ctx, laws, u, v) ** 2


def _cauchy_schwarz(ctx: Context, laws: Laws, u: Expr, v: Expr) -> Expr:
    return expectation(ctx, u**2, laws) * expectation(ctx, v**2, laws) - expectation(ctx, u * v, laws) ** 2


def _roots(ctx: Context, laws: Laws, u: Expr, v: Expr) -> Expr:
    deviations = (atom("power", _variance(ctx, laws, each), Rational(1, 2)) for each in (u, v))
    return Mul(*deviations) - _covariance(ctx, laws, u, v)


def _residual(ctx: Context, laws: Laws, u: Expr, v: Expr, index: Index) -> Expr | None:
    """The variance of what is left of u after its regression on the vector v."""
    row, column = ctx.fresh(index.size), ctx.fresh(index.size)
    left, right = rename(v, {index: row}), rename(v, {index: column})
    spread = atom("table", _covariance(ctx, laws, left, right), bound=(row, column))
    if not matrices.is_invertible(ctx, spread):
        return None
    j, k = ctx.fresh(index.size), ctx.fresh(index.size)
    links = [_covariance(ctx, laws, u, rename(v, {index: each})) for each in (j, k)]
    return _variance(ctx, laws, u) - atom(
        "sum", Mul(*links, atom("inverse", spread, indices=(j, k))), bound=(j, k)
    )


def _triangle(ctx: Context, laws: Laws, u: Expr) -> Expr:
    return expectation(ctx, atom("abs", u), laws) - atom("abs", expectation(ctx, u, laws))


def _jensen_for_logs(ctx: Context, laws: Laws, weight: Expr, g: Expr) -> Expr | None:
    """With a weight w > 0 of mean W: E[w g] ≤ W log(E[w exp g] / W)."""
    if ctx.signs(weight, 1) != POSITIVE:
        return None
    mass = expectation(ctx, weight, laws)
    mean = expectation(ctx, weight * atom("exp", g), laws) * raised(mass, -1)
    return mass * atom("log", mean) - expectation(ctx, weight * g, laws)


def _jensen(ctx: Context, laws: Laws, body: Expr, u: Expr) -> Expr | None:
    """If the body is φ(u), with φ convex between the values of u, then E[φ(u)] ≥ φ(E[u])."""
    between = _interior(ctx, u)
    ctx.domains[name := ("between", between)] = between
    curve = _with(body, u, t := atom("variable", data=name))
    if is_random(curve, laws) or not _is_smooth(ctx, curve, t):
        return None
    bend = ctx.signs(derivative(ctx, derivative(ctx, curve, t), t), 2, False)
    if not bend or not (bend <= NONNEGATIVE or bend <= NONPOSITIVE):
        return None
    gap = expectation(ctx, body, laws) - substitute(curve, {t: expectation(ctx, u, laws)})
    return gap if bend <= NONNEGATIVE else -gap


def _interior(ctx: Context, u: Expr) -> Domain:
    """An open interval whose closure holds every value. At its ends the curve is continuous where defined."""
    ends = ctx.domains[u.data] if is_a(u, "variable") else Domain()
    if not (ends.lower or ends.upper) and ctx.signs(u, 1, False) <= NONNEGATIVE:
        ends = domains.POSITIVE
    if ends.lower and ends.upper and ends.lower.value == ends.upper.value:
        return Domain()
    lower, upper = (end and Bound(end.value, True) for end in (ends.lower, ends.upper))
    return Domain(lower, upper)


def _with(expr: Expr, part: Expr, value: Atom) -> Expr:
    if expr == part or expr.is_Rational:
        return value if expr == part else expr
    if isinstance(expr, Atom):
        return expr if expr.bound else expr.rebuilt(_with(each, part, value) for each in expr.operands)
    return expr.func(*(_with(each, part, value) for each in expr.args))


def _is_smooth(ctx: Context, expr: Expr, t: Atom) -> bool:
    if expr == t or t not in all_atoms(expr):
        return True
    parts = expr.operands if isinstance(expr, Atom) else expr.args
    if expr.is_Pow and expr.exp.is_Integer and expr.exp < 0:
        is_safe = ctx.signs(expr.base, 1) in (POSITIVE, NEGATIVE)
    elif is_a(expr, "log", "power", "gamma") or (expr.is_Pow and not expr.exp.is_Integer):
        is_safe = sum(t in all_atoms(each) for each in parts) == 1 and ctx.signs(parts[0], 1) == POSITIVE
    else:
        is_safe = not isinstance(expr, Atom) or expr.head in ("exp", "erf")
    return is_safe and all(_is_smooth(ctx, each, t) for each in parts)


RULES: dict[str, Callable[..., Expr | None]] = {
    "variance": _variance,
    "correlation": _correlation,
    "cauchy-schwarz": _cauchy_schwarz,
    "roots": _roots,
    "residual": _residual,
    "triangle": _triangle,
    "logs": _jensen_for_logs,
    "jensen": _jensen,
}


def by_gaps(ctx: Context, polynomial: Expr, depth: int, strict: bool) -> Iterator[Signs]:
    """A multiple of a gap, plus a rest that holds fewer expectations."""
    if not ctx.averaged or not (ctx.rules or _averages(polynomial)) or "proposing" in ctx.memo:
        return
    for proposal in proposals.proposals(ctx, polynomial):
        if (gap := _gap(ctx, proposal)) is not None:
            with suppress(GiveUp):
                yield from _less_a_multiple(ctx, polynomial, gap, depth, strict)


def _gap(ctx: Context, proposal: proposals.Proposal) -> Expr | None:
    """As a polynomial."""
    if proposal not in ctx.memo:
        ctx.memo[proposal], ctx.memo["proposing"] = None, True
        try:
            with ctx.rationed(WORK_PER_GAP):
                found = RULES[proposal.rule](ctx, proposal.laws, *proposal.arguments)
                if found is not None and (gap := ctx.normal(found)) != 0:
                    top = numerator(ctx, gap)
                    if (sign := ctx.signs(top * raised(gap, -1), 1)) in (POSITIVE, NEGATIVE):
                        ctx.memo[proposal] = min(sign) * top
        finally:
            ctx.memo.pop("proposing", None)
    return ctx.memo.get(proposal)


def _averages(expr: Expr) -> set[Atom]:
    return {each for each in atoms(expr) if any(part.head == "moment" for part in all_atoms(each))}


def _less_a_multiple(ctx: Context, polynomial: Expr, gap: Expr, depth: int, strict: bool) -> Iterator[Signs]:
    if not _averages(gap) <= _averages(polynomial):
        return
    shared = ordered(_averages(gap) or atoms(gap) & atoms(polynomial))
    for each in sorted(shared, key=lambda each: -len(outline(each)))[:2]:
        ours, theirs = coefficients(polynomial, each), coefficients(gap, each)
        if not ours or not theirs or len(ours) != len(theirs) or len(ours) == 1:
            continue
        multiple = rational(ctx, ours[-1] * raised(theirs[-1], -1))
        if any(power < 0 and 0 in ctx.signs(factor, 1) for factor, power in factorise(ctx, multiple)[1]):
            continue
        if (own := multiplied(NONNEGATIVE, ctx.signs(multiple, depth + 1, False))) != ANY:
            yield added(own, ctx.signs(polynomial - multiple * gap, depth, strict))


def under_one_mean(ctx: Context, expr: Expr, depth: int, strict: bool) -> Iterator[Signs]:
    """By linearity, the terms that hold one expectation each are one, which has the sign of its body."""
    laws: tuple[Law, ...] = ()
    inside, outside = list[Expr](), list[Expr]()
    for term in terms_of(expr) if ctx.averaged else ():
        indices, product = merged(ctx, term, lambda each: bool(_averages(each)))
        means = [each for each in factors_of(product) if is_a(each, "mean", "moment")]
        body, own = in_normal_form(ctx, means[0]) if len(means) == 1 else (term, ())
        # A law that varies along the sum has to stay inside it.
        if own and all(free(law.label()).isdisjoint(indices) for law in own) and (both := joined(laws, own)):
            laws, body = both, product / means[0] * body
            inside.append(atom("sum", body, bound=tuple(indices)) if indices else body)
        else:
            outside.append(term)
    if inside and not is_random(expr, laws):  # an outcome that is being held fixed must not be averaged over
        body, rest = Add(*inside), Add(*outside)
        if any(each.head == "mean" for each in atoms(expr)):
            ctx.normal(closed(ctx, "mean", body, laws))  # later proposals are drawn from it too
        if rest == 0 or laws[0].name != "support":
            yield summed(ctx.signs(body + rest, depth, strict))
        if (own_signs := summed(ctx.signs(body, depth, strict))) != ANY:
            yield added(own_signs, ctx.signs(rest, depth, strict))
