"""What every rule of the evaluator works with: a point, a budget, and the values found so far."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import Any

from mpmath import mp

from mlebook.notation.domains import Domain
from mlebook.notation.tree import Dim, Index, Node, Relation
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.points import Point

Env = Mapping[Any, Any]


class OutOfSteps(Exception):
    """Work is counted, not timed, so a search is the same on every machine."""


class Budget:
    def __init__(self, steps: int) -> None:
        self.steps = steps

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps


class Draw:
    """The entries that a bound variable has for now: those in `values`, or else whatever `source` gives."""

    def __init__(self, source: Callable[[tuple[int, ...]], Number] = lambda _: a.ONE) -> None:
        self.values: dict[tuple[int, ...], Number] = {}
        self.source = source

    def entry(self, place: tuple[int, ...]) -> Number:
        if place not in self.values:
            self.values[place] = self.source(place)
        return self.values[place]


class Evaluation(ABC):
    """Works at mpmath's current precision."""

    def __init__(self, point: Point, budget: Budget, rough: bool = False) -> None:
        self.point, self.budget = point, budget
        self.rough = rough  # a first look, whose failures are confirmed by another evaluator
        self.blur: Number = 0  # a gap smaller than this may be the error of a rough integral or series
        self.memo: dict[Any, Value] = {}
        self.functions: dict[Any, Callable[[list[Number]], Number]] = {}
        self.densities: dict[Any, Any] = {}  # by parameters, the heights on the support and their scale
        self.spread = 0  # how far from 1, in bits, any value lay: a guide to the precision needed
        self.nudged = 0

    def length(self, dim: Dim) -> int:
        assert dim.size
        length = self.point.length(dim.size)
        self.budget.spend(length // 8)
        return length

    def index(self, index: Index, env: Env) -> int:
        if not (index.position or index.shift):
            return env[index]
        place = env[index.base] + index.shift[1] if index.shift else self.length(Dim(index.position))
        if place < 1 or index.dim.size and place > self.length(index.dim):
            raise Undefined
        return place

    def assignments(self, relation: Relation) -> Iterator[dict[Any, int]]:
        for values in product(*(range(1, self.length(index.dim) + 1) for index in relation.indices)):
            yield dict(zip(relation.indices, values, strict=True))

    def value(self, node: Node, env: Env) -> Value:
        if node.op == "number" and node.data.denominator == 1 and abs(node.data.numerator) < 16:
            return node.data  # most leaves; nothing to remember or to measure
        signature = (node, *map(env.get, node.free))
        if signature not in self.memo:
            self.budget.spend(1 + mp.prec // 1000 + (mp.prec // 3000) ** 2)
            value = self.memo[signature] = self.compute(node, env)
            if not self.nudged and node.op not in ("negative", "transpose", "component", "table"):
                self.spread = max(self.spread, *map(abs, map(a.bits, a.entries(value))))
                if self.spread > a.MAX_BITS:
                    raise TooHard
        return self.memo[signature]

    def unknown(self, name: Any, values: Domain, arguments: list[Number]) -> Number:
        """The value of an unspecified function."""
        signature = (name, len(arguments), mp.prec)
        if signature not in self.functions:
            self.functions[signature] = self.point.polynomial(name, values, len(arguments))
        self.budget.spend(8 + 4 * len(arguments))
        return self.functions[signature](arguments)

    def grid(self, node: Node, entry: Any) -> Value:
        if node.is_scalar:
            return entry(1, 1)
        rows, columns = map(self.length, node.shape)
        self.budget.spend(rows * columns // 2)
        return [[entry(row, column) for column in range(1, columns + 1)] for row in range(1, rows + 1)]

    @abstractmethod
    def compute(self, node: Node, env: Env) -> Value: ...
