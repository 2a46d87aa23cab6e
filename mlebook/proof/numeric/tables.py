"""Finite tables that stand in for a distribution of which little is said."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

from mpmath import mp

from mlebook.notation.distributions import Density
from mlebook.notation.domains import POSITIVE, Bound, Domain
from mlebook.notation.tree import Node, Variable, variables_in
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Value
from mlebook.proof.numeric.evaluation import Evaluation
from mlebook.proof.numeric.points import Point
from mlebook.proof.numeric.quadrature import Marginal, Outcomes
from mlebook.proof.numeric.report import number_text

JOINT = tuple(map(Fraction, ("1/2", "1/4", "1/8", "1/8")))
APART = tuple(map(Fraction, ("1/2", "1/3", "1/6")))
# A continuous density is concentrated round a few values. That keeps it far from any bound on its entropy.
WIDTH = Fraction(1, 100)
_AT_LEAST_ONE = Domain(Bound(a.ONE, False))


def rows(point: Point, variable: Variable, is_joint: bool) -> Marginal:
    """Which of its outcomes a variable of any distribution has. Their values are entries of the point."""
    chances, name = JOINT if is_joint else APART, variable.name.at("i")
    subject = r"\text{the chances of the outcomes } [k]" + (
        "" if is_joint else rf"\text{{ of }} {name}\text{{, drawn apart}}"
    )
    point.remarks[subject] = _listed(chances)
    return Marginal("table", (), tuple(enumerate(chances, 1)))


def in_row(variable: Variable, row: int) -> Variable:
    mark = ("[", str(row), "]")
    name = variable.name
    name = (
        name._replace(lower=(*name.lower, *mark))
        if name.family == "^"
        else name._replace(upper=(*name.upper, *mark))
    )
    return Variable(name, variable.shape, variable.axes, variable.domain)


def standard(point: Point, variable: Variable) -> Marginal:
    """A table with mean 0 and variance 1, whose skewness and kurtosis can be anything that is possible."""
    high = point.coefficient(variable.key, (0,), tuple(map(Fraction, ("2", "1", "3", "1/2"))), POSITIVE)
    room = point.coefficient(variable.key, (1,), tuple(map(Fraction, (1, 1, 2, 6))), _AT_LEAST_ONE)
    low = a.times(room, a.reciprocal(high))
    ends = [(end, a.reciprocal(a.times(abs(end), a.plus((low, high))))) for end in (-low, high)]
    table = tuple(
        each for each in (ends[0], (a.ZERO, a.minus(a.ONE, a.reciprocal(room))), ends[1]) if each[1]
    )
    point.remarks[rf"{variable.name.at('i')}\text{{, standardised}}"] = _described(table)
    return Marginal("table", (), table)


def support(evaluator: Evaluation, density: Node) -> list[Value]:
    """The values that a regular model's variable takes: enough for its information to be invertible."""
    values: Density = density.data[1]
    sizes = [prod(map(evaluator.length, each.shape)) for each in density.args]
    length, domain = sizes[values.place], values.support
    ends = [end.value for end in (domain.lower, domain.upper) if end]
    inner = [ends[0] + (ends[1] - ends[0]) * Fraction(k, 8) for k in (4, 2, 7, 1, 5)] if ends[1:] else []
    near = [end + step for end in ends for step in (0, 1, -1, 2, -2, 4, -4, 3, -3)]
    options = domain.values or dict.fromkeys([*inner, *map(Fraction, (1, 2, -1, 4, -2)), *near])
    found = [each for each in options if each in domain][: 1 + max(2, length, sum(sizes) - length)]
    if density.args[values.place].is_scalar:
        return list(found)
    return [[[found[(k + j * (k * k + 1)) % len(found)]] for j in range(length)] for k in range(len(found))]


def width(density: Node) -> Fraction:
    return a.ONE if density.data[1].is_discrete else WIDTH


def density(evaluator: Evaluation, node: Node, arguments: list[Value]) -> Number:
    """An unspecified positive function, divided by its total over the support."""
    (name, values), points = node.data, support(evaluator, node)
    subject = node.args[values.place]
    if not subject.shape[1].is_one or any(each.name.primes for each in variables_in(subject)):
        raise TooHard  # an ordinary integral, which primes its variable, would not keep to the table

    def height(at: Value) -> Number:
        given = list(arguments)
        given[values.place] = at
        entries = [entry for each in given for entry in a.entries(each)]
        if (signature := (name, mp.prec, *((type(each), each) for each in entries))) not in evaluator.memo:
            evaluator.budget.spend(8 + 4 * len(entries))
            evaluator.memo[signature] = evaluator.point.function(name, values, entries)
        return evaluator.memo[signature]

    letter = name.partition(".")[0]
    cells = "" if values.is_discrete else f", each a cell of width {number_text(WIDTH)}"
    shown = ", ".join(
        _listed(a.entries(each)) if isinstance(each, list) else number_text(each) for each in points
    )
    evaluator.point.remarks[rf"\text{{the support, on which }} {letter} \text{{ is scaled to a density}}"] = (
        f"{{{shown}}}{cells}"
    )
    total = a.times(width(node), a.plus(map(height, points)))
    return a.times(height(arguments[values.place]), a.reciprocal(total))


def _listed(numbers: Sequence[Number]) -> str:
    return f"({', '.join(map(number_text, numbers))})"


def _described(table: Outcomes) -> str:
    values, chances = zip(*table, strict=True)
    return f"{_listed(values)} with chances {_listed(chances)}"
