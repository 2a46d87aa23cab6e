"""Finite tables that stand in for a distribution of which little is said."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from math import prod

from mpmath import mp

from mlebook.notation.distributions import Density
from mlebook.notation.domains import POSITIVE, Bound, Domain
from mlebook.notation.tree import Node, Variable, variables_in
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Value
from mlebook.proof.numeric.evaluation import Evaluation
from mlebook.proof.numeric.points import Outcome, Point
from mlebook.proof.numeric.quadrature import Marginal, Outcomes
from mlebook.proof.numeric.report import number_text, value_text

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
    return Outcome(name, variable.shape, variable.axes, variable.domain, variable.key)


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
    (name, values), subject = node.data, node.args[node.data[1].place]
    if not subject.shape[1].is_one or any(each.name.primes for each in variables_in(subject)):
        raise TooHard  # an ordinary integral, which primes its variable, would not keep to the table
    given = list(arguments)
    own = given.pop(values.place)

    def height(at: Value) -> Number:
        place = len(arguments) + values.place
        entries = [entry for each in (*given[:place], at, *given[place:]) for entry in a.entries(each)]
        return evaluator.unknown(name, values, entries)

    signature = (name, mp.prec, len(a.entries(own)), *(each for value in given for each in _exactly(value)))
    if signature not in evaluator.densities:
        points = support(evaluator, node)
        heights = {_exactly(each): height(each) for each in points}
        scale = a.reciprocal(a.times(width(node), a.plus(heights[_exactly(each)] for each in points)))
        evaluator.densities[signature] = heights, scale
        _remark(evaluator.point, name.partition(".")[0], points, width(node))
    heights, scale = evaluator.densities[signature]
    return a.times(heights.get(_exactly(own)) or height(own), scale)


def _exactly(value: Value) -> tuple[Hashable, ...]:
    """A fraction and a rounded number may be equal, and are not the same."""
    return tuple(
        (each.numerator, each.denominator) if a.is_exact(each) else each for each in a.entries(value)
    )


def _remark(point: Point, letter: str, points: list[Value], cell: Fraction) -> None:
    subject = rf"\text{{the support, on which }} {letter} \text{{ is scaled to a density}}"
    if subject not in point.remarks:
        shown = ", ".join(map(value_text, points))
        point.remarks[subject] = f"{{{shown}}}" + f", each a cell of width {number_text(cell)}" * (cell != 1)


def _listed(numbers: Sequence[Number]) -> str:
    return f"({', '.join(map(number_text, numbers))})"


def _described(table: Outcomes) -> str:
    values, chances = zip(*table, strict=True)
    return f"{_listed(values)} with chances {_listed(chances)}"
