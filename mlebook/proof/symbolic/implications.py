"""Using premises. The search only chooses a form of each equation, and a name to solve it for.

Every form is zero wherever its premise holds, and `suppose` checks each solution.
So a bad choice only wastes work.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from sympy import Add, Expr, Mul

from mlebook.notation.tree import Variable
from mlebook.proof.symbolic import matrices
from mlebook.proof.symbolic.context import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, POSITIVE
from mlebook.proof.symbolic.hypotheses import SIGNS, Hypothesis, suppose
from mlebook.proof.symbolic.lowering import Lowering
from mlebook.proof.symbolic.monotone import same_sign
from mlebook.proof.symbolic.rational import coefficients, numerator
from mlebook.proof.symbolic.signs import by_form
from mlebook.proof.symbolic.sums import summand, summed_ranges
from mlebook.proof.symbolic.suppositions import Prover, is_particular, open_factors, quick_signs, tried
from mlebook.proof.symbolic.terms import Atom, atom, atoms, is_a, ordered, rename, terms_of

WORK_PER_CHOICE = 16_000
MAX_MATRICES = 3
Goal = Callable[[], bool]


def suppose_signs(ctx: Prover, premise: Hypothesis) -> bool:
    """Suppose each form of an inequality, or the signs that an equation gives. False if it cannot hold."""
    if premise.relation == "=":
        if not is_a(premise.difference, "table") and (signs := list(_balanced(ctx, premise.difference))):
            suppose(ctx, *signs)
        return True
    if is_a(premise.difference, "table"):
        suppose(ctx, premise)
        return True
    allowed = SIGNS[premise.relation]
    if not quick_signs(ctx, premise.difference) & allowed:
        return False
    forms = list(same_sign(ctx, premise.difference))
    for each in ordered(atoms(forms[0])):  # |u| < b gives u < b and -u < b
        parts = coefficients(forms[0], each) if each.head == "abs" else None
        if parts and len(parts) == 2 and len(side := allowed - NIL) == 1:
            is_bounded = ctx.signs(min(side) * parts[1]) <= NONPOSITIVE
            forms += [parts[0] + sign * parts[1] * each.operands[0] for sign in (1, -1) if is_bounded]
    suppose(ctx, premise, *(Hypothesis(premise.relation, form) for form in forms))
    return True


def _balanced(ctx: Prover, zero: Expr) -> Iterator[Hypothesis]:
    """If a x + b = 0 and b has a strict sign, a x has the other. So x can be solved for."""
    terms = terms_of(numerator(ctx, ctx.normal(zero)))
    for term in (term for term in terms if len(atoms(term)) > 1 and 0 in by_form(ctx, term)):
        if (known := by_form(ctx, Add(*terms) - term)) in (POSITIVE, NEGATIVE):
            yield Hypothesis("<", min(known) * term)


def given(ctx: Prover, zeros: Sequence[Expr], goal: Goal) -> bool:
    """Whether the goal is met wherever these, which are defined, all vanish."""
    if not zeros:
        return goal()
    first = ctx.opened(zeros[0])[1] if is_a(zeros[0], "table") else zeros[0]
    terms = terms_of(numerator(ctx, ctx.normal(first)))
    if terms[1:] and by_form(ctx, Add(*terms)) in (NONNEGATIVE, NONPOSITIVE):
        return given(ctx, [*terms, *zeros[1:]], goal)
    rest = partial(given, ctx, zeros[1:], goal)
    if ctx.normal(first) == 0:
        return rest()
    return any(
        all(
            any(
                tried(ctx, WORK_PER_CHOICE * len(zeros), _solved, ctx, zero, name, rest)
                for name in _names(zero)
            )
            for zero in _alternatives(ctx, form)
        )
        for form in _vanishing(ctx, first)
    )


def _solved(ctx: Prover, zero: Expr, name: Atom | None, goal: Goal) -> bool:
    return suppose(ctx, Hypothesis("=", zero), name=name) and goal()


def _names(zero: Expr) -> list[Atom | None]:
    """None leaves the choice to the usual rule, which takes the largest part."""
    return [None, *(each for each in ordered(atoms(zero)) if each.head == "variable")]


def _alternatives(ctx: Prover, zero: Expr) -> list[Expr]:
    """One of these is zero. With a free index it may not be the same one each time, so they stay together."""
    sign, factors = open_factors(ctx, zero)
    roots = [factor for factor, power in factors if power > 0 and 0 in quick_signs(ctx, factor)]
    roots = [factor.operands[0] if is_a(factor, "abs") else factor for factor in roots]
    if not sign:
        return [zero]
    return roots if is_particular(zero) or not roots else [numerator(ctx, ctx.normal(Mul(*roots)))]


def _vanishing(ctx: Prover, zero: Expr) -> Iterator[Expr]:
    """What vanishes with it: its multiples by a matrix, and the terms of a sum of one sign."""
    yield from same_sign(ctx, zero)
    forms = [ctx.normal(zero)]
    for _ in range(2):
        forms = sorted({each for form in forms for each in matrices.multiples(ctx, form)}, key=matrices.bulk)[
            :2
        ]
        yield from forms
    for factor in roots if len(roots := _alternatives(ctx, zero)) == 1 else ():
        for size in summed_ranges(factor):
            term = summand(ctx, factor, ctx.fresh(size))
            if (known := ctx.signs(term, strict=False)) <= NONNEGATIVE or known <= NONPOSITIVE:
                yield term


def concludes(ctx: Prover, difference: Expr, relation: str) -> bool:
    """Whether a relation holds in some form. Its sides must be defined."""
    if is_a(difference, "table"):
        return ctx.holds(difference, relation) or (relation == "=" and _is_annulled(ctx, difference))
    if relation == "=":
        return ctx.holds(difference, "=") or any(
            ctx.is_zero(form) or (ctx.facts and ctx.signs(form) == NIL) for form in same_sign(ctx, difference)
        )
    return any(ctx.has_sign(form, SIGNS[relation]) for form in same_sign(ctx, difference))


def _is_annulled(ctx: Prover, table: Atom) -> bool:
    """R = 0 follows from MR = 0 or RM = 0, for any invertible matrix M of the premises."""
    indices, entry = ctx.opened(table)
    for matrix in islice(_invertible(ctx), MAX_MATRICES):
        for index in (index for index in indices if index.size == matrix.bound[0].size):
            inner = ctx.fresh(index.size)
            for pair in ((index, inner), (inner, index)):
                body = ctx.opened(matrix, pair)[1] * rename(entry, {index: inner})
                if ctx.is_zero(atom("sum", body, bound=(inner,))):
                    return True
    return False


def _invertible(ctx: Prover) -> Iterator[Atom]:
    nodes = (node for each in (*ctx.problem.premises, *ctx.problem.hypotheses) for node in each.nodes())
    squares = {
        node.source or node: node
        for node in nodes
        if not node.is_scalar and node.shape[0].size == node.shape[1].size
        if node.free and all(isinstance(item, Variable) for item in node.free)
    }
    for node in squares.values():
        lowering = Lowering(ctx)
        matrix = lowering.whole(node, {})
        if all(map(ctx.is_met, lowering.conditions)) and matrices.is_invertible(ctx, matrix):
            yield matrix
