"""Cases and maxima."""

from fractions import Fraction

from mpmath import mp, mpf

from mlebook.notation.tree import Node
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.evaluation import Draw, Env, Evaluation

SIGNS = {"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}


def compare(left: Number, right: Number) -> int:
    """The sign of the difference, unless rounding could explain it."""
    gap = a.minus(left, right)
    if not a.is_exact(gap) and abs(gap) <= (1 + abs(a.real(left))) * mpf(2) ** (-mp.prec * 3 // 4):
        raise TooHard
    return (gap > 0) - (gap < 0)


def _refuse_a_kink(evaluator: Evaluation, node: Node, env: Env) -> None:
    if evaluator.is_by_quadrature and any(isinstance(env.get(item), Draw) for item in node.free):
        raise TooHard  # a jump between the nodes of a quadrature rule would go unseen


def _holds(evaluator: Evaluation, node: Node, env: Env) -> Value:
    _refuse_a_kink(evaluator, node, env)
    return Fraction(compare(*(evaluator.value(side, env) for side in node.args)) in SIGNS[node.data[0]])


def _cases(evaluator: Evaluation, node: Node, env: Env) -> Value:
    """Undefined where no case applies, or where two do and disagree."""
    pairs = zip(node.args[::2], node.args[1::2], strict=False)
    chosen = [value for value, test in pairs if evaluator.value(test, env)]
    if not chosen and len(node.args) % 2 == 0:
        raise Undefined
    first, *others = (evaluator.value(value, env) for value in chosen or node.args[-1:])
    for gap in (gap for other in others for gap in a.entries(a.minus(first, other))):
        if gap and compare(gap, a.ZERO):
            raise Undefined
    return first


def _greatest(evaluator: Evaluation, node: Node, env: Env) -> Value:
    _refuse_a_kink(evaluator, node, env)
    places = range(1, evaluator.length(node.data[0].dim) + 1)
    values = [evaluator.value(node.args[0], {**env, node.data[0]: place}) for place in places]
    if not values:
        raise Undefined
    return max(values) if all(map(a.is_exact, values)) else max(map(a.real, values))


def _too_hard(evaluator: Evaluation, node: Node, env: Env) -> Value:
    raise TooHard


RULES = {"holds": _holds, "cases": _cases, "greatest": _greatest, "optimum": _too_hard}
