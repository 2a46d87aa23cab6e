"""Cases and maxima."""

from contextlib import suppress
from fractions import Fraction

from mpmath import mpf

from mlebook.notation.tree import Node, Relation
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.evaluation import Env, Evaluation, OutOfSteps
from mlebook.proof.numeric.landscape import SIGNS, Landscape, Place, compare

Measure = tuple[Value, Value, Number]


def _holds(evaluator: Evaluation, node: Node, env: Env) -> Value:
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
    places = range(1, evaluator.length(node.data[0].dim) + 1)
    values = [evaluator.value(node.args[0], {**env, node.data[0]: place}) for place in places]
    if not values:
        raise Undefined
    return max(values) if all(map(a.is_exact, values)) else max(map(a.real, values))


def _ratio(evaluator: Evaluation, node: Node, env: Env) -> Value:
    top, bottom = (evaluator.value(each, env) for each in node.args)
    if not top and not bottom:
        raise TooHard  # any ratio fits here
    return a.times(top, a.reciprocal(bottom))


def _optimum(evaluator: Evaluation, node: Node, env: Env) -> Value:
    land = Landscape(evaluator, node, env)
    return land.value(node.args[node.data.is_point], land.summit())


def optimum_claimed(claim: Relation) -> Node | None:
    """The side of an equation that is a maximum or a minimum, and nothing more."""
    return next(
        (side for side in (claim.left, claim.right) if side.op == "optimum" and claim.relation == "="), None
    )


def challenge(claim: Relation, node: Node, env: Env, evaluator: Evaluation) -> Measure:
    """Look for a point that beats what is claimed. That refutes it whatever the true optimum is, if any.

    Gives the two sides, with the rival for the optimum, and a gap that is negative if the rival wins.
    """
    other, land = claim.right if node is claim.left else claim.left, Landscape(evaluator, node, env)
    claimed = evaluator.value(other, env)
    if not node.data.is_point:
        found, gap = _against_a_value(land, claimed)
    else:
        rival, gap = _against_a_point(land, a.entries(claimed))
        if gap and other.op == "optimum":  # it is no rival if it beats the other side's summit too
            theirs = Landscape(evaluator, other, env)
            if theirs.allows(rival) and compare(theirs.height(rival), theirs.height(a.entries(claimed))) >= 0:
                raise TooHard
        found = land.value(node.args[1], rival)
    return (found, claimed, gap) if node is claim.left else (claimed, found, gap)


def _against_a_value(land: Landscape, claimed: Number) -> tuple[Number, Number]:
    with suppress(TooHard):
        value = land.evaluator.value(land.node, land.env)
        return value, -abs(a.minus(value, claimed))
    sense = Fraction(land.node.data.sense)
    best = max((height for _, height in land.scan()), key=a.real, default=None)
    if best is None or (gain := a.minus(best, a.times(sense, claimed))) <= 0:
        raise TooHard
    return a.times(sense, best), -gain


def _against_a_point(land: Landscape, place: Place) -> tuple[Place, Number]:
    with suppress(TooHard):  # on the edge of its range, as far as rounding shows
        if not land.allows(place) and (seen := land.scan()):
            return seen[0][0], -a.ONE
    target = land.height(place)
    seen = land.around(place, Fraction(1, 2**44), Fraction(1, 8), *[Fraction(3)] * bool(place[1:]))
    seen += land.heights([[-each for each in place]]) + ([] if place[1:] else land.scan())
    gains = [(a.minus(height, target), rival) for rival, height in seen if any(map(a.minus, rival, place))]
    if not gains:
        raise TooHard
    gain, rival = max(gains, key=lambda pair: (a.real(pair[0]), a.is_exact(pair[0])))
    return rival, -a.ONE if a.is_nil(gain) else -gain if gain > 0 else mpf(0)


def shown(
    claim: Relation, env: Env, evaluator: Evaluation, sides: tuple[Value, Value]
) -> tuple[Value, Value, str]:
    """The sides of a refuted claim, with the true optimum if that can be found; if not, what they are."""
    if not (node := optimum_claimed(claim)):
        return *sides, ""
    with suppress(TooHard, Undefined, OutOfSteps):
        left, right = (evaluator.value(side, env) for side in (claim.left, claim.right))
        if any(abs(a.real(gap)) > 2**-60 for gap in a.entries(a.minus(left, right))):
            return left, right, ""
    side, best = "left" if node is claim.left else "right", "maximum" if node.data.sense > 0 else "minimum"
    if node.data.is_point:
        return *sides, (
            f"The point claimed is out of range, or is not the only {best}: the {side} side below is a "
            "point in range, which does at least as well."
        )
    return *sides, f"The {side} side below is a value that is reached, and it is beyond the {best} claimed."


RULES = {"holds": _holds, "cases": _cases, "ratio": _ratio, "greatest": _greatest, "optimum": _optimum}
