"""Whether a relation holds at a point."""

from collections.abc import Sequence
from typing import Any

from mpmath import mp, mpf

from mlebook.notation.tree import Relation
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.evaluation import Budget
from mlebook.proof.numeric.evaluator import Evaluator
from mlebook.proof.numeric.points import Point

PRECISION = 448
SOLVED = mpf(2) ** -380  # an equation's residual, once Newton's method has finished
CLEAR = mpf(2) ** -80  # a margin that no rounding explains
MAX_ROOT_BITS = 150  # beside larger values a real gap looks like none: tanh(170) is not 1
MATRIX_ORDERS = ("prec", "preceq", "succ", "succeq")


def largest(value: Value) -> Number:
    entries = a.entries(value)
    if all(map(a.is_exact, entries)):
        return max(map(abs, filter(None, entries)), default=a.ZERO)
    return max(map(abs, map(a.real, entries)))


def margin(relation: str, left: Value, right: Value) -> Number:
    """Positive if the relation holds with room to spare, negative if it fails, and zero on the boundary."""
    gap = a.minus(right, left) if relation in ("<", "<=", "prec", "preceq") else a.minus(left, right)
    if relation in ("=", "!="):
        return largest(gap) if relation == "!=" else -largest(gap)
    if relation not in MATRIX_ORDERS:
        return gap
    skew = largest(a.minus(gap, a.transpose(gap)))
    if a.real(skew) > CLEAR * (not a.is_exact(skew)):
        return -skew
    return _least_pivot(gap)


def _least_pivot(matrix: Value) -> Number:
    """Of symmetric elimination, largest first. It has the sign of the least eigenvalue."""
    rows, pivots = dict(enumerate(map(list, matrix))), []
    noise = a.real(largest(matrix)) * mpf(2) ** (-mp.prec // 2)
    while rows:
        top = max(rows, key=lambda k: _roughly(rows[k][k]))
        pivot = rows[top][top]
        if pivot <= (0 if a.is_exact(pivot) else noise):
            return -largest([[row[k] for k in rows] for row in rows.values()])
        chosen = rows.pop(top)
        pivots.append(pivot)
        for row in (row for row in rows.values() if not a.is_nil(row[top])):
            factor = -a.times(row[top], 1 / pivot)
            for k in (k for k in rows if not a.is_nil(chosen[k])):
                row[k] = a.plus((row[k], a.times(factor, chosen[k])))
    return min(pivots, key=a.real)


def _roughly(number: Number) -> Any:
    """So that a tie is broken alike at every precision."""
    return mp.fadd(a.real(number), 0, prec=40) if number else 0


def is_strict(relation: str) -> bool:
    return relation in ("!=", "<", ">", "prec", "succ")


def sides(relation: Relation, point: Point, budget: Budget) -> list[tuple[Value, ...]]:
    """Left and right, for each value of the free indices."""
    evaluator = Evaluator(point, budget)
    both = (relation.left, relation.right)
    pairs = [tuple(evaluator.value(side, env) for side in both) for env in evaluator.assignments(relation)]
    if relation.relation in MATRIX_ORDERS:
        budget.spend(sum(a.elimination_cost(side) for pair in pairs for side in pair) // 3)
    return pairs


def holds(hypothesis: Relation, point: Point, budget: Budget) -> bool:
    """Exactly, or by more than rounding explains. The precision must be PRECISION."""
    try:
        pairs = sides(hypothesis, point, budget)
        margins = [margin(hypothesis.relation, *pair) for pair in pairs]
        if hypothesis.relation == "=":
            is_small = all(each == 0 if a.is_exact(each) else -each < SOLVED for each in margins)
            return is_small and (all(map(a.is_exact, margins)) or _is_root(hypothesis, point, budget))
    except (Undefined, TooHard):
        return False
    is_closed = not is_strict(hypothesis.relation)
    return all(
        each > 0 or (each == 0 and is_closed) if a.is_exact(each) else each > _clearance(pair)
        for each, pair in zip(margins, pairs, strict=True)
    )


def _clearance(pair: tuple[Value, ...]) -> Number:
    """A tiny bound, as in exp(x) < 1e-30, can be cleared only by a tiny amount."""
    bounds = [abs(a.real(side)) for side in pair if a.is_exact(side) and side]
    return CLEAR * max(CLEAR, min([1, *bounds]))


def _is_root(equation: Relation, point: Point, budget: Budget) -> bool:
    """A tiny residual means a root only if the values round it are ordinary: exp(-500) is not zero."""
    with mp.workprec(PRECISION // 2):  # where the residual itself rounds to nothing
        evaluator = Evaluator(point, budget)
        for env in evaluator.assignments(equation):
            evaluator.value(equation.left, env), evaluator.value(equation.right, env)
    biggest = max((a.bits(each) for value in evaluator.memo.values() for each in a.entries(value)), default=0)
    return evaluator.spread < PRECISION // 2 + 40 and biggest < MAX_ROOT_BITS


def holds_at(hypotheses: Sequence[Relation], point: Point, budget: Budget) -> bool:
    with mp.workprec(PRECISION):
        return all(holds(hypothesis, point, budget) for hypothesis in hypotheses)
