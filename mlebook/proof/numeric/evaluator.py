"""The value of a tree at a point. Derivatives are differences, and expectations are weighted sums."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from itertools import product
from typing import Any

from mpmath import mp, mpf

from mlebook.notation.tree import Dim, Index, Node, Relation, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.points import Entry, Point
from mlebook.proof.numeric.quadrature import FINITE, outcomes

Env = Mapping[Any, Any]
OUTCOMES = 3
QUADRATURES = (*FINITE, "poisson", "exponential", "normal")


class OutOfSteps(Exception):
    """Work is counted, not timed, so a search is the same on every machine."""


class Budget:
    def __init__(self, steps: int) -> None:
        self.steps = steps

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps


class _Draw:
    """One outcome of a random variable's entries."""

    def __init__(self) -> None:
        self.values: dict[tuple[int, ...], Number] = {}


def _in_outcome(variable: Variable, row: int) -> Variable:
    return replace(
        variable,
        name=variable.name._replace(upper=("[", str(row), "]"))
        if variable.name.family != "^"
        else variable.name._replace(lower=("[", str(row), "]")),
    )


def _is_guard(factor: Node) -> bool:
    """Whether it is the 1 - δ that limits a relation to i ≠ j. Nobody wrote it, so it has no source."""
    last = factor.args[-1] if factor.op == "add" and not factor.source else factor
    return last is not factor and last.op == "negative" and last.args[0].op == "delta"


class Evaluator:
    """Works at mpmath's current precision."""

    def __init__(self, point: Point, budget: Budget, rough: bool = False) -> None:
        self.point, self.budget = point, budget
        self.rules = (3,) if rough else (4, 5)  # nodes in each quadrature rule; the rules must agree
        self.memo: dict[Any, Value] = {}
        self.spread = 0  # how far from 1, in bits, any value lay: a guide to the precision needed
        self.nudged = 0
        self.is_by_quadrature = False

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

    def grid(self, node: Node, entry: Any) -> Value:
        if node.is_scalar:
            return entry(1, 1)
        rows, columns = map(self.length, node.shape)
        self.budget.spend(rows * columns // 2)
        return [[entry(row, column) for column in range(1, columns + 1)] for row in range(1, rows + 1)]

    def compute(self, node: Node, env: Env) -> Value:
        args, data = node.args, node.data
        match node.op:
            case "number":
                self.spread = max(self.spread, data.denominator.bit_length())
                return data
            case "constant":
                return +getattr(mp, data)
            case "variable":
                return self.variable(node, env)
            case "index":
                return Fraction(self.index(data, env))
            case "nudge":
                return env[data]
            case "delta":
                return Fraction(self.index(data[0], env) == self.index(data[1], env))
            case "table":
                return self.grid(
                    node, lambda *place: self.value(args[0], {**env, **dict(zip(data, place, strict=True))})
                )
            case "sum" | "prod":
                skipped = [self.index(index, env) for index in data[1]]
                places = (place for place in range(1, self.length(data[0].dim) + 1) if place not in skipped)
                terms = [self.value(args[0], {**env, data[0]: place}) for place in places]
                if node.op == "prod":
                    return reduce(a.times, terms, a.ONE)
                return (
                    a.entrywise(lambda *each: a.plus(each), *terms)
                    if terms
                    else self.grid(node, lambda *_: a.ZERO)
                )
            case "derivative":
                return self.derivative(node, env)
            case "expectation":
                return self.expectation(node, env)
            case "holds" | "cases" | "greatest" | "optimum" | "series" | "integral" | "ends":
                raise TooHard
            case "scale" if _is_guard(args[0]) and not self.value(args[0], env):
                return self.grid(node, lambda *_: a.ZERO)
        return self.combine(node, env, [self.value(arg, env) for arg in args])

    def combine(self, node: Node, env: Env, values: list[Value]) -> Value:
        data = node.data
        first: Value = values[0] if values else a.ZERO
        match node.op:
            case "add":
                return a.entrywise(lambda *each: a.plus(each), *values)
            case "negative":
                return a.entrywise(a.negated, first)
            case "scale":
                return a.entrywise(lambda each: a.times(first, each), values[1])
            case "divide":
                factor = a.reciprocal(values[1])
                return a.entrywise(lambda each: a.times(each, factor), first)
            case "matmul":
                rows = self.product(*values)
                return rows[0][0] if node.is_scalar else rows
            case "transpose":
                return a.transpose(first)
            case "inverse" | "det":
                self.budget.spend(a.elimination_cost(first))
                return a.inverse(first) if node.op == "inverse" else a.determinant(first)
            case "component":
                row, column = (self.index(index, env) if index else 1 for index in data)
                if row > len(first) or column > len(first[0]):
                    raise Undefined
                return first[row - 1][column - 1]
            case "within":
                return a.within(first, data)
            case "power" | "function":
                return self.special(node, env, values)
        self.budget.spend(8 + 4 * sum(len(a.entries(value)) for value in values))
        return self.point.function(
            data[0], data[1], [entry for value in values for entry in a.entries(value)]
        )

    def product(self, first: Value, second: Value) -> Value:
        """Zeros are skipped, so a large matrix costs little if it is sparse."""
        rows = [[(k, entry) for k, entry in enumerate(row) if not a.is_nil(entry)] for row in first]
        self.budget.spend(sum(map(len, rows)) * len(second[0]) // 2)
        columns = a.transpose(second)
        return [
            [a.plus([a.times(entry, column[k]) for k, entry in row]) for column in columns] for row in rows
        ]

    def special(self, node: Node, env: Env, values: list[Value]) -> Number:
        is_smooth = node.data != "abs" and (
            node.op == "function" or (a.is_exact(values[1]) and values[1].denominator == 1)
        )
        if (
            not is_smooth
            and self.is_by_quadrature
            and any(isinstance(env.get(item), _Draw) for item in node.free)
        ):
            raise TooHard  # a kink between the nodes of a quadrature rule would go unseen
        self.budget.spend(
            2 if node.op == "power" or node.data in ("exp", "log", "abs") else 10 + (mp.prec // 60) ** 2
        )
        if node.op == "power":
            return a.power(*values)
        if node.data == "erf" and not self.nudged:
            self.spread = max(self.spread, int(1.5 * min(abs(values[0]), 100) ** 2))
        return a.function(node.data, values[0])

    def variable(self, node: Node, env: Env) -> Value:
        variable: Variable = node.data[0]
        member = tuple(self.index(index, env) for index in node.data[1])
        draw = env.get(variable)

        def entry(*cell: int) -> Number:
            place = member + tuple(at for at, dim in zip(cell, variable.shape, strict=True) if not dim.is_one)
            if isinstance(draw, _Draw):
                return draw.values.setdefault(place, a.ONE)
            return self.point.entry(draw or variable, place)

        return self.grid(node, entry)

    def derivative(self, node: Node, env: Env) -> Value:
        half = mp.prec // 2
        step = mpf(2) ** -half
        with mp.extraprec(half + 20):
            middle = self.value(node.args[0], {**env, node.data: a.ZERO})
            self.nudged += 1
            try:
                above, below = (self.value(node.args[0], {**env, node.data: side}) for side in (step, -step))
            finally:
                self.nudged -= 1

            def slope(low: Number, centre: Number, high: Number) -> Number:
                forward, backward = a.plus((high, -centre)), a.plus((centre, -low))
                bend = abs(a.real(a.plus((forward, -backward))))
                if bend > (step * (1 + abs(a.real(centre))) + abs(a.real(forward))) * mpf(2) ** (-half // 2):
                    raise Undefined if self.spread < half // 8 else TooHard
                return a.times(a.plus((high, -low)), 1 / (2 * step))

            return a.entrywise(slope, below, middle, above)

    def expectation(self, node: Node, env: Env) -> Value:
        """Variables of any distribution take their values from a table of equally likely outcomes."""
        body, *laws = node.args
        named, others = (
            [law for law in laws if (law.data[2] == "random") == is_any] for is_any in (False, True)
        )
        if any(law.args for law in others) or any(law.data[2] not in QUADRATURES for law in named):
            raise TooHard
        rows = [
            {law.data[0]: _in_outcome(law.data[0], row) for law in others}
            for row in range(1, OUTCOMES + 1 if others else 2)
        ]
        means = [self.mean(body, named, {**env, **row}) for row in rows]
        return a.entrywise(lambda *each: a.times(Fraction(1, len(each)), a.plus(each)), *means)

    def mean(self, body: Node, laws: list[Node], env: Env) -> Value:
        seen = {law.data[0]: _Draw() for law in laws}
        try:
            self.value(body, {**env, **seen})  # only to see which entries it reads
        except Undefined:
            raise TooHard from None
        slots = {}
        for law in laws:
            variable, indices, name = law.data
            for place in seen[variable].values:
                if any(at > self.length(index.dim) for at, index in zip(place, indices, strict=True)):
                    raise TooHard
                inside = {**env, **dict(zip(indices, place, strict=True))}
                slots[variable, place] = name, tuple(self.value(arg, inside) for arg in law.args)
        if all(name in FINITE for name, _ in slots.values()):
            return self.average(body, env, slots, 0)
        was_by_quadrature, self.is_by_quadrature = self.is_by_quadrature, True
        try:
            means = [self.average(body, env, slots, nodes) for nodes in self.rules]
        finally:
            self.is_by_quadrature = was_by_quadrature
        if any(
            abs(a.real(gap)) > mpf(2) ** (-mp.prec // 2) for gap in a.entries(a.minus(means[0], means[-1]))
        ):
            raise TooHard  # not a polynomial of low degree, so neither rule is exact
        return means[-1]

    def average(self, body: Node, env: Env, slots: dict[Entry, tuple[str, tuple]], nodes: int) -> Value:
        self.budget.spend(20 * len(slots))
        terms = []
        for outcome in product(*(outcomes(*law, nodes, mp.prec) for law in slots.values())):
            self.budget.spend(1 + len(slots))
            draws = {variable: _Draw() for variable, _ in slots}
            for (variable, place), (drawn, _) in zip(slots, outcome, strict=True):
                draws[variable].values[place] = drawn
            weight = reduce(a.times, (chance for _, chance in outcome), a.ONE)
            terms.append(a.entrywise(partial(a.times, weight), self.value(body, {**env, **draws})))
        return a.entrywise(lambda *each: a.plus(each), *terms)
