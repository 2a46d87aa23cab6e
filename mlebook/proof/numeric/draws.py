"""Each entry of a random variable, as a formula in numbers that are drawn independently."""

from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from typing import NamedTuple

from mlebook.notation.tree import Node
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric import tables
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.evaluation import Draw, Env, Evaluation
from mlebook.proof.numeric.quadrature import Marginal, marginal

Place = tuple[int, ...]
HALF = Fraction(1, 2)


class Recipe(NamedTuple):
    sources: Mapping[Hashable, Marginal]
    value: Callable[..., Number]  # from a number for each source


def recipe(evaluator: Evaluation, law: Node, place: Place, env: Env) -> Recipe:
    variable, indices, name, _ = law.data
    member, rest = place[: len(indices)], place[len(indices) :]
    inside, source = {**env, **dict(zip(indices, member, strict=True))}, (variable, member)
    if name == "regular":
        return _regular(evaluator, law, source, rest, inside)
    parameters = tuple(evaluator.value(arg, inside) for arg in law.args)
    try:
        if name == "random":
            return _any(evaluator, law, source, place, parameters)
        if name == "categorical":
            return _categorical(source, rest[0], a.entries(parameters[0]))
        if name.startswith("multivariate") or name == "moments":
            return _from_two_moments(evaluator, law, source, rest[0] if rest else 1, *parameters)
        return Recipe({source: marginal(name, parameters)}, lambda value: value)
    except Undefined:
        if evaluator.nudged:  # a slope at the end of a parameter's range is one-sided
            raise TooHard from None
        raise


def _any(
    evaluator: Evaluation, law: Node, source: Hashable, place: Place, parameters: tuple[Value, ...]
) -> Recipe:
    """Variables share one table of outcomes, unless they must be independent of one that is in it."""
    (variable, indices, _, groups), point = law.data, evaluator.point
    is_joint = not indices and all(group[0] == variable.key for group in groups)
    given = [entry for each in parameters for entry in a.entries(each)]
    if given and (variable.domain.integer or variable.domain.values):
        raise TooHard

    def value(row: int) -> Number:
        own = tables.in_row(variable, row)
        if not given:
            return point.entry(own, place)
        return evaluator.unknown(f"{own.name.at('i')}.", variable.domain, [*map(Fraction, place), *given])

    return Recipe({"joint" if is_joint else source: tables.rows(point, variable, is_joint)}, value)


def _categorical(source: Hashable, place: int, chances: list[Number]) -> Recipe:
    if min(map(a.real, chances)) < 0 or abs(a.real(a.plus([*chances, -a.ONE]))) > 2.0**-100:
        raise Undefined
    return Recipe(
        {source: Marginal("table", (), tuple(enumerate(chances, 1)))}, lambda k: Fraction(k == place)
    )


def _from_two_moments(
    evaluator: Evaluation, law: Node, source: Hashable, place: int, mean: Value, spread: Value
) -> Recipe:
    """The mean plus L z, where L Lᵀ is the covariance, and the z are independent with variance 1."""
    variable, _, name, _ = law.data
    weights = _cholesky(spread if isinstance(spread, list) else [[spread]])[place - 1]
    is_normal = name == "multivariate normal"
    standard = (
        Marginal("normal", (a.ZERO, a.ONE)) if is_normal else tables.standard(evaluator.point, variable)
    )

    def value(*draws: Number) -> Number:
        found = a.plus([a.entries(mean)[place - 1], *map(a.times, weights, draws)])
        try:
            return a.within(found, variable.domain)
        except Undefined:  # some other distribution may fit the range
            raise TooHard from None

    return Recipe({(source, k): standard for k in range(place)}, value)


def _cholesky(matrix: Value) -> list[list[Number]]:
    if any(abs(a.real(each)) > 2.0**-100 for each in a.entries(a.minus(matrix, a.transpose(matrix)))):
        raise Undefined
    lower: list[list[Number]] = []
    for j, row in enumerate(matrix):
        lower.append([])
        for k in range(j + 1):
            rest = a.minus(row[k], a.plus(map(a.times, lower[j][:k], lower[k][:k])))
            is_idle = k < j and a.is_nil(rest)
            lower[j].append(
                a.power(rest, HALF)
                if k == j
                else rest
                if is_idle
                else a.times(rest, a.reciprocal(lower[k][k]))
            )
    return lower


def _regular(evaluator: Evaluation, law: Node, source: Hashable, rest: Place, env: Env) -> Recipe:
    variable, indices, *_ = law.data
    (density,) = law.args
    points = tables.support(evaluator, density)

    def entry(point: Value, place: Place) -> Number:
        return a.entries(point)[place[0] - 1 if place else 0]

    def chance(point: Value) -> Number:
        draw = Draw(lambda place: entry(point, place[len(indices) :]))
        return a.times(tables.width(density), evaluator.value(density, {**env, variable: draw}))

    table = tuple(enumerate(map(chance, points)))
    return Recipe({source: Marginal("table", (), table)}, lambda k: entry(points[k], rest))
