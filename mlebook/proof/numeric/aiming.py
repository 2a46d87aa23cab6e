"""Samples aimed at the places where steps fail: a zero of a denominator, a kink, a tie, a boundary."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from mlebook.notation import shapes
from mlebook.notation.tree import Index, Node, Nudge, Problem
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.evaluation import Budget
from mlebook.proof.numeric.evaluator import Evaluator
from mlebook.proof.numeric.points import Point

ENTRIES_TRIED = 4


def targets(problem: Problem) -> list[Node]:
    """Scalars whose zeros are worth a visit."""
    claim, found = problem.claim, []
    if claim.relation != "=" and claim.left.is_scalar:
        found += [claim.left, claim.right, shapes.subtract(claim.left, claim.right)]
    for node in claim.nodes():
        if node.op == "inverse":
            found.append(Node("det", node.args[0]))
        elif node.op == "divide":
            found.append(node.args[1])
        elif (node.op == "function" and node.data not in ("exp", "erf")) or _is_partial_power(node):
            found.append(node.args[0])
    closed = (each for each in problem.hypotheses if each.relation in ("<=", ">="))
    found += [shapes.subtract(each.left, each.right) for each in closed]
    return list({factor.source or factor: factor for node in found for factor in _factors(node)}.values())


def _is_partial_power(node: Node) -> bool:
    if node.op != "power":
        return False
    exponent = node.args[1]
    return exponent.op != "number" or exponent.data < 0 or exponent.data.denominator > 1


def _factors(node: Node) -> Iterator[Node]:
    """Parts that make it zero when they are."""
    is_sum_of_powers = node.op == "sum" and node.args[0].op == "power"  # one term may be all of it
    is_absolute = node.op == "function" and node.data == "abs"
    if node.op == "scale":
        yield from (factor for arg in node.args for factor in _factors(arg))
    elif node.op in ("power", "negative", "divide", "prod") or is_absolute or is_sum_of_powers:
        yield from _factors(node.args[0])
    elif node.free and not (node.op == "function" and node.data in ("exp", "gamma")):
        yield node


def aim(target: Node, point: Point, budget: Budget) -> bool:
    """Make the target exactly zero, for one choice of its indices, by an entry that it is linear in."""
    env: dict[Any, Any] = {item: a.ZERO for item in target.free if isinstance(item, Nudge)}
    indices = (item for item in target.free if isinstance(item, Index) and not item.position)
    draws = [point.random.random() for _ in range(4)]
    for index in indices:  # by letter, so that the order of a set does not matter
        draw = draws[sum(map(ord, index.letter)) % len(draws)]
        env[index] = 1 + int(draw * point.length(index.dim.size)) if index.dim.size else 1

    def value(at: Point) -> a.Number:
        return Evaluator(at, budget, rough=True).value(target, env)

    with suppress(a.Undefined, a.TooHard):
        point.read = {}
        start, read = value(point), point.movable()
        for entry in point.random.sample(read, min(len(read), ENTRIES_TRIED)) if a.is_exact(start) else ():
            trial = point.copy()
            trial[entry] = a.plus((point[entry], a.ONE))
            if a.is_exact(slope := a.minus(value(trial), start)) and slope and a.is_exact(point[entry]):
                trial[entry] = point[entry] - start / slope
                if trial[entry] in entry[0].domain and value(trial) == 0:
                    point.become(trial)
                    return True
    return False
