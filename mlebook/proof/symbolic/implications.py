"""Using premises. The search only chooses a form of each equation, and a name to solve it for.

Every form is zero wherever its premise holds, and `suppose` checks each solution.
So a bad choice only wastes work.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from sympy import Add, Expr, Mul, Rational

from mlebook.notation.domains import Domain
from mlebook.notation.tree import Variable
from mlebook.proof.symbolic import matrices
from mlebook.proof.symbolic.context import NEGATIVE, NIL, NONNEGATIVE, NONPOSITIVE, POSITIVE
from mlebook.proof.symbolic.hypotheses import SIGNS, Hypothesis, suppose
from mlebook.proof.symbolic.lowering import Lowering
from mlebook.proof.symbolic.monotone import same_sign
from mlebook.proof.symbolic.rational import coefficients, numerator
from mlebook.proof.symbolic.signs import by_form
from mlebook.proof.symbolic.sums import summand, summed_ranges
from mlebook.proof.symbolic.suppositions import (
    Prover,
    in_each_case,
    is_particular,
    open_factors,
    particular,
    quick_signs,
    tried,
)
from mlebook.proof.symbolic.terms import (
    Atom,
    all_atoms,
    atom,
    atoms,
    free,
    is_a,
    ordered,
    reachable,
    rename,
    substitute,
    terms_of,
)
from mlebook.proof.symbolic.unknowns import Unknown, is_defined, roots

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
    found = [factor for factor, power in factors if power > 0 and 0 in quick_signs(ctx, factor)]
    found = [factor.operands[0] if is_a(factor, "abs") else factor for factor in found]
    if not sign:
        return [zero]
    return found if is_particular(zero) or not found else [numerator(ctx, ctx.normal(Mul(*found)))]


def _vanishing(ctx: Prover, zero: Expr) -> Iterator[Expr]:
    """What vanishes with it: its multiples by a matrix, and the terms of a sum of one sign."""
    yield from same_sign(ctx, zero)
    forms = [ctx.normal(zero)]
    for _ in range(2):
        forms = sorted({each for form in forms for each in matrices.multiples(ctx, form)}, key=matrices.bulk)[
            :2
        ]
        yield from forms
    for factor in found if len(found := _alternatives(ctx, zero)) == 1 else ():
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


def in_each_piece(ctx: Prover, difference: Expr, relation: str) -> bool:
    """Prove a relation for each outcome of the steps in it, going inside a sum term by term."""
    if is_a(difference, "table") or not any(each.head == "step" for each in all_atoms(difference)):
        return False
    expr = ctx.normal(difference)
    for each in filter(is_particular, (*reachable(expr, "abs"), *reachable(expr, "step"))):
        return in_each_case(ctx, each.operands[0], partial(_piece, ctx, expr, each, relation))
    return relation != "!=" and any(
        in_each_piece(ctx, summand(ctx, expr, particular(ctx, size)), relation)
        for size in summed_ranges(expr)
    )


def _piece(ctx: Prover, expr: Expr, kink: Atom, relation: str, sign: int) -> bool:
    expr = substitute(expr, {kink: sign * kink.operands[0] if kink.head == "abs" else Rational(sign > 0)})
    return in_each_piece(ctx, expr, relation) or ctx.holds(expr, relation)


def crossings(ctx: Prover, expr: Expr, guide: Expr) -> Iterator[tuple[Unknown, Expr]]:
    """Scalars that are free to move over an interval, each with a value there at which the expression is 0.

    The values are guessed from the roots of the guide. The expression must be defined throughout the setting.
    """
    for entry in (each for each in reachable(ctx.normal(expr), "variable") if not each.indices):
        x, values = Unknown(entry.data), ctx.domains[entry.data]
        for root in (
            () if values.integer or values.values or x.name in ctx.constrained else roots(ctx, guide, entry)
        ):
            is_value = not x.is_in(root) and free(root) <= free(expr) and is_defined(ctx, root)
            if is_value and lies_in(ctx, root, values) and ctx.is_zero(x.put(ctx, expr, root)):
                yield x, root


def about_a_root(ctx: Prover, premise: Hypothesis, conclusion: Expr) -> Hypothesis | None:
    """A premise that is monotone in x, and is 0 where the conclusion is, only compares x with that root."""
    expr = ctx.normal(premise.difference)
    for x, root in crossings(ctx, expr, conclusion):
        if x.is_smooth(ctx, expr) and (sign := _direction(ctx, expr, x, root)):
            return Hypothesis(premise.relation, sign * (x.at() - root))
    return None


def _direction(ctx: Prover, expr: Expr, x: Unknown, root: Expr) -> int:
    """The sign of the expression over x - root, if that is known; otherwise 0."""
    parts = coefficients(expr, x.at())
    if parts and any(map(x.is_in, parts)):
        parts = None
    known = quick_signs(ctx, x.slope(ctx, expr))
    if parts and parts[1:] and parts[-1].is_Rational:  # such a slope has only so many zeros
        known -= NIL
    if parts and known not in (POSITIVE, NEGATIVE):
        terms = (part * x.at() ** j * root ** (k - 1 - j) for k, part in enumerate(parts) for j in range(k))
        known = quick_signs(ctx, Add(*terms))
    return min(known) if known in (POSITIVE, NEGATIVE) else 0


def lies_in(ctx: Prover, value: Expr, values: Domain) -> bool:
    entry = ctx.opened(value)[1] if is_a(value, "table") else value
    if values.values:
        return any(ctx.is_zero(entry - Rational(each)) for each in values.values)
    ends = ((values.lower, 1), (values.upper, -1))
    return not values.integer and all(
        concludes(ctx, side * (entry - Rational(end.value)), ">" if end.strict else ">=")
        for end, side in ends
        if end
    )
