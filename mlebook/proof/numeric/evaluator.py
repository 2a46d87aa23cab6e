"""The value of a tree at a point. Derivatives are differences, and expectations are weighted sums."""

from fractions import Fraction
from functools import reduce

from mpmath import mp, mpf

from mlebook.notation.distributions import Density
from mlebook.notation.tree import Node, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric import calculus, chance, choices, tables
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.evaluation import Draw, Env, Evaluation

RULES = calculus.RULES | chance.RULES | choices.RULES


def _is_guard(factor: Node) -> bool:
    """Whether it is the 1 - δ that limits a relation to i ≠ j. Nobody wrote it, so it has no source."""
    last = factor.args[-1] if factor.op == "add" and not factor.source else factor
    return last is not factor and last.op == "negative" and last.args[0].op == "delta"


class Evaluator(Evaluation):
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
            case "scale" if _is_guard(args[0]) and not self.value(args[0], env):
                return self.grid(node, lambda *_: a.ZERO)
        if rule := RULES.get(node.op):
            return rule(self, node, env)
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
                return self.special(node, values)
        return self.unspecified(node, values)

    def unspecified(self, node: Node, values: list[Value]) -> Number:
        name, domain = node.data
        if isinstance(domain, Density):
            return tables.density(self, node, values)
        return self.unknown(name, domain, [entry for value in values for entry in a.entries(value)])

    def product(self, first: Value, second: Value) -> Value:
        """Zeros are skipped, so a large matrix costs little if it is sparse."""
        rows = [[(k, entry) for k, entry in enumerate(row) if not a.is_nil(entry)] for row in first]
        self.budget.spend(sum(map(len, rows)) * len(second[0]) // 2)
        columns = a.transpose(second)
        return [
            [a.plus([a.times(entry, column[k]) for k, entry in row]) for column in columns] for row in rows
        ]

    def special(self, node: Node, values: list[Value]) -> Number:
        is_cheap = node.op == "power" or node.data in ("exp", "log", "abs")
        digits = (mp.prec // 400) ** 2 if node.data in ("exp", "log") else 0
        self.budget.spend(2 + digits if is_cheap else 10 + (mp.prec // 60) ** 2)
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
            if isinstance(draw, Draw):
                return draw.entry(place)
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
