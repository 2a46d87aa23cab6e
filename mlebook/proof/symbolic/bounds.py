"""Arguments for a sign that follow a step as it was written, before its normal form scatters the terms."""

from collections.abc import Callable, Iterator
from itertools import chain

from sympy import Add, Expr, Mul

from mlebook.proof.symbolic.context import (
    ANY,
    NIL,
    NONNEGATIVE,
    POSITIVE,
    Context,
    Signs,
)
from mlebook.proof.symbolic.convexity import convex_bounds
from mlebook.proof.symbolic.signs import (
    added,
    summed,
)
from mlebook.proof.symbolic.sum_arguments import shares
from mlebook.proof.symbolic.terms import (
    all_atoms,
    atoms,
    is_a,
    ordered,
    raised,
    rename,
    slack,
    substitute,
    terms_of,
)

_TANGENTS: dict[str, tuple[str, int, Callable[[Expr, Expr], Expr]]] = {
    "above log": ("log", 1, lambda u, gap: u - 1 - gap),
    "below log": ("log", 1, lambda u, gap: 1 - raised(u, -1) + gap),
    "below exp": ("exp", 0, lambda u, gap: 1 + u + gap),
}


def as_written(ctx: Context, expr: Expr, depth: int, strict: bool) -> Iterator[Signs]:
    """Go inside the sums as they were written, before the normal form scatters their terms."""
    sums = [each for each in ordered(atoms(expr)) if each.head == "sum" and len(each.bound) == 1]
    for size in dict.fromkeys(each.bound[0].size for each in sums):
        index, inside, outside = ctx.fresh(size), list[Expr](), list[Expr]()
        for term in terms_of(expr):
            own = [each for each in Mul.make_args(term) if each in sums and each.bound[0].size == size]
            (inside if own else outside).append(
                term / own[0] * ctx.opened(own[0], [index])[1] if own else term
            )
        term, rest = Add(*inside), Add(*outside)
        for share in shares(rest, index) if inside else ():
            if is_a(share, "delta"):  # one term takes all the rest, and the others stand alone
                (own,) = set(share.indices) - {index}
                joined = ctx.signs(rename(term, {index: own}) + rest, depth, strict)
                yield added(joined, summed(ctx.signs(term, depth, strict)) | NIL) if joined != ANY else ANY
            else:
                shared = term + share * rest
                forms = chain([shared], tangent_bounds(ctx, shared), convex_bounds(ctx, shared))
                yield from (summed(ctx.signs(form, depth, strict)) for form in forms)


def tangent_bounds(ctx: Context, expr: Expr) -> Iterator[Expr]:
    """The expression as written, with a log or an exponential put as its tangent plus a gap of known sign."""
    for role, (head, touching, tangent) in _TANGENTS.items():
        values = {}
        for each in (each for each in ordered(all_atoms(expr)) if each.head == head):
            may_touch = 0 in ctx.signs(each.operands[0] - touching, 1, True)
            gap = slack(role, each.operands[0], NONNEGATIVE if may_touch else POSITIVE)
            values[each] = tangent(each.operands[0], gap)
        if len(values) > 1:
            yield substitute(expr, values)
        yield from (substitute(expr, {each: value}) for each, value in values.items())
