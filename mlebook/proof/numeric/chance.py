"""Expectations, as weighted sums."""

from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from itertools import product

from mpmath import mp, mpf

from mlebook.notation.tree import Node, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import TooHard, Undefined, Value
from mlebook.proof.numeric.evaluation import Draw, Env, Evaluation
from mlebook.proof.numeric.points import Entry
from mlebook.proof.numeric.quadrature import FINITE, outcomes

OUTCOMES = 3
QUADRATURES = (*FINITE, "poisson", "exponential", "normal")


def _in_outcome(variable: Variable, row: int) -> Variable:
    return replace(
        variable,
        name=variable.name._replace(upper=("[", str(row), "]"))
        if variable.name.family != "^"
        else variable.name._replace(lower=("[", str(row), "]")),
    )


def expectation(evaluator: Evaluation, node: Node, env: Env) -> Value:
    """Variables of any distribution take their values from a table of equally likely outcomes."""
    body, *laws = node.args
    named, others = ([law for law in laws if (law.data[2] == "random") == is_any] for is_any in (False, True))
    if any(law.args for law in others) or any(law.data[2] not in QUADRATURES for law in named):
        raise TooHard
    rows = [
        {law.data[0]: _in_outcome(law.data[0], row) for law in others}
        for row in range(1, OUTCOMES + 1 if others else 2)
    ]
    means = [_mean(evaluator, body, named, {**env, **row}) for row in rows]
    return a.entrywise(lambda *each: a.times(Fraction(1, len(each)), a.plus(each)), *means)


def _mean(evaluator: Evaluation, body: Node, laws: list[Node], env: Env) -> Value:
    seen = {law.data[0]: Draw() for law in laws}
    try:
        evaluator.value(body, {**env, **seen})  # only to see which entries it reads
    except Undefined:
        raise TooHard from None
    slots = {}
    for law in laws:
        variable, indices, name = law.data
        for place in seen[variable].values:
            if any(at > evaluator.length(index.dim) for at, index in zip(place, indices, strict=True)):
                raise TooHard
            inside = {**env, **dict(zip(indices, place, strict=True))}
            slots[variable, place] = name, tuple(evaluator.value(arg, inside) for arg in law.args)
    if all(name in FINITE for name, _ in slots.values()):
        return _average(evaluator, body, env, slots, 0)
    was_by_quadrature, evaluator.is_by_quadrature = evaluator.is_by_quadrature, True
    try:
        means = [_average(evaluator, body, env, slots, nodes) for nodes in evaluator.rules]
    finally:
        evaluator.is_by_quadrature = was_by_quadrature
    if any(abs(a.real(gap)) > mpf(2) ** (-mp.prec // 2) for gap in a.entries(a.minus(means[0], means[-1]))):
        raise TooHard  # not a polynomial of low degree, so neither rule is exact
    return means[-1]


def _average(
    evaluator: Evaluation, body: Node, env: Env, slots: dict[Entry, tuple[str, tuple]], nodes: int
) -> Value:
    evaluator.budget.spend(20 * len(slots))
    terms = []
    for outcome in product(*(outcomes(*law, nodes, mp.prec) for law in slots.values())):
        evaluator.budget.spend(1 + len(slots))
        draws = {variable: Draw() for variable, _ in slots}
        for (variable, place), (drawn, _) in zip(slots, outcome, strict=True):
            draws[variable].values[place] = drawn
        weight = reduce(a.times, (chance for _, chance in outcome), a.ONE)
        terms.append(a.entrywise(partial(a.times, weight), evaluator.value(body, {**env, **draws})))
    return a.entrywise(lambda *each: a.plus(each), *terms)


RULES = {"expectation": expectation}
