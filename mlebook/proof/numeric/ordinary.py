"""Points such as a writer has in mind: positive numbers, small sizes and definite matrices."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from random import Random

from mlebook.notation.tree import Variable
from mlebook.proof.numeric.arithmetic import TooHard, Undefined
from mlebook.proof.numeric.evaluation import Budget, OutOfSteps
from mlebook.proof.numeric.points import Point
from mlebook.proof.numeric.search import STEPS, Failure, Search, failure_at

TRIES = 8
# Unrelated to each other, so that nothing holds by luck. The whole numbers are for counts.
_VALUES = (*(Fraction(top, 61) for top in range(7, 54, 2)), *map(Fraction, (1, 2, 5)))


def ordinary_failure(search: Search, size: int) -> Failure | None:
    """A failure at the first such point that satisfies the setting and where the claim is defined."""
    budget = Budget(STEPS // 4)
    search.examples.allow(STEPS // 8)
    with suppress(OutOfSteps, TooHard):
        for point in _points(search, size):
            with suppress(Undefined):
                if search.examples.satisfy(point):
                    return failure_at(search.problem.claim, point, budget)
    return None


def _points(search: Search, size: int) -> Iterator[Point]:
    problem, random = search.problem, Random(size)
    sizes = {name: _near(size, variable) for name, variable in problem.sizes.items()}
    variables = (node.data[0] for node in problem.nodes() if node.op == "variable")
    squares = {
        each.key: 1 for each in variables if each.lengths[1:] and each.shape[0].size == each.shape[1].size
    }
    for _ in range(TRIES):
        yield Point(sizes, _VALUES, random, squares | search.symmetric)


def _near(size: int, variable: Variable) -> int:
    domain = variable.domain
    return size if Fraction(size) in domain or not domain.lower else int(domain.lower.value)
