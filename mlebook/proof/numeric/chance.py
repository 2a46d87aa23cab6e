"""Expectations, as weighted sums over concrete distributions."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from itertools import product
from math import prod

from mpmath import mp, mpf

from mlebook.notation.tree import Node, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric import quadrature
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.draws import Place, Recipe, recipe
from mlebook.proof.numeric.evaluation import Draw, Env, Evaluation
from mlebook.proof.numeric.quadrature import Marginal, Outcomes

MAX_OUTCOMES = 3000
MAX_DEGREE = 17
_LINEAR = ("add", "negative", "transpose", "sum", "table", "component", "derivative")
_ANALYTIC = (*_LINEAR, "variable", "scale", "matmul", "divide", "prod", "power", "function", "within")
Function = Callable[[Sequence[Number]], Value]


class _Unseen(Exception):
    """The body has read a random number that the average did not run over."""


def expectation(evaluator: Evaluation, node: Node, env: Env) -> Value:
    average = _Average(evaluator, node, env)
    while True:
        try:
            return average.value()
        except _Unseen as unseen:
            if unseen.args[0] is not average:
                raise


class _Average:
    """Runs over the random numbers that the body is seen to read."""

    def __init__(self, evaluator: Evaluation, node: Node, env: Env) -> None:
        self.evaluator, self.env, (self.body, *self.laws) = evaluator, env, node.args
        self.recipes: dict[tuple[Node, Place], Recipe] = {}
        self.sources: dict[Hashable, Marginal] = {}

    def value(self) -> Value:
        finite = {key: each.table for key, each in self.sources.items() if each.table}
        others = {key: each for key, each in self.sources.items() if not each.table}
        endless = {
            law.data[0] for (law, _), own in self.recipes.items() if others.keys() & own.sources.keys()
        }
        degree = _degree(self.body, endless, {})
        if degree is not None and degree <= MAX_DEGREE:
            finite |= {key: quadrature.gauss(each, degree // 2 + 1) for key, each in others.items()}
            return _weighted(
                lambda values: self.at(dict(zip(finite, values, strict=True))), [*finite.values()]
            )
        if not all(_is_analytic(part) for part in self.body.walk() if part.free & endless):
            raise TooHard  # a kink or a step between the nodes would go unseen

        def given(values: Sequence[Number]) -> Value:
            def function(rest: Sequence[Number]) -> Value:
                return self.at(dict(zip((*finite, *others), (*values, *rest), strict=True)))

            return _integrated(function, [*others.values()])

        self.evaluator.nudged += (
            1  # far out on a grid, the size of a value says nothing of the precision needed
        )
        try:
            return _weighted(given, [*finite.values()])
        finally:
            self.evaluator.nudged -= 1

    def at(self, chosen: dict[Hashable, Number]) -> Value:
        self.evaluator.budget.spend(2 + len(chosen))
        draws = {law.data[0]: Draw(partial(self.entry, law, chosen)) for law in self.laws}
        return self.evaluator.value(self.body, {**self.env, **draws})

    def entry(self, law: Node, chosen: dict[Hashable, Number], place: Place) -> Number:
        if (law, place) not in self.recipes:
            self.evaluator.budget.spend(10)
            self.recipes[law, place] = recipe(self.evaluator, law, place, self.env)
            self.sources |= self.recipes[law, place].sources
        own = self.recipes[law, place]
        if not own.sources.keys() <= chosen.keys():
            raise _Unseen(self)
        return own.value(*(chosen[key] for key in own.sources))


def _degree(node: Node, variables: set[Variable], known: dict[Node, int | None]) -> int | None:
    """As a polynomial in these variables, or more; None if it may be no polynomial."""
    if not node.free & variables or node.op == "variable":
        return int(bool(node.free & variables))
    if node not in known:
        parts = [_degree(each, variables, known) for each in node.args]
        degrees, last = [each for each in parts if each is not None], node.args[-1]
        known[node] = None
        if len(degrees) < len(parts):
            return None
        if node.op in _LINEAR or (node.op == "divide" and not degrees[1]):
            known[node] = max(degrees)
        elif node.op in ("scale", "matmul"):
            known[node] = sum(degrees)
        elif node.op == "power" and last.op == "number" and last.data.denominator == 1 and last.data >= 0:
            known[node] = degrees[0] * int(last.data)
    return known[node]


def _is_analytic(node: Node) -> bool:
    """A root of something that touches 0 can hide a kink, as that of a square does."""
    if node.op == "power" and node.args[1].op == "number" and node.args[1].data.denominator > 1:
        return node.args[0].op == "variable"
    if node.op == "power" and node.args[1].op != "number":
        return not any(part.op in ("power", "scale") for part in node.args[0].walk())
    return node.op in _ANALYTIC and node.data != "abs"


def _weighted(function: Function, tables: list[Outcomes]) -> Value:
    if prod(map(len, tables)) > MAX_OUTCOMES:
        raise TooHard
    terms = []
    for outcome in product(*tables):
        weight = reduce(a.times, (chance for _, chance in outcome), a.ONE)
        if not a.is_nil(weight):
            terms.append(a.entrywise(partial(a.times, weight), function([value for value, _ in outcome])))
    return a.entrywise(lambda *each: a.plus(each), *terms)


def _integrated(function: Function, marginals: list[Marginal]) -> Value:
    """A function of several numbers must be a sum or a product of parts, or be of their total."""
    if len(marginals) == 1:
        return quadrature.summed(lambda value: function([value]), marginals[0])
    base, *probes = ([_typical(each, 3 * at + k) for at, each in enumerate(marginals)] for k in range(3))
    if isinstance(centre := function(base), list):
        raise TooHard

    def along(at: int, value: Number) -> Number:
        return function([*base[:at], value, *base[at + 1 :]])

    def as_a_sum(parts: list[Number]) -> Number:
        return a.plus([*parts, a.times(a.ONE - len(parts), centre)])

    def as_a_product(parts: list[Number]) -> Number:
        return reduce(a.times, parts, a.power(centre, a.ONE - len(parts))) if centre else a.ZERO

    for combined in (as_a_sum, as_a_product):
        if all(
            _agree(function(probe), combined([along(*each) for each in enumerate(probe)])) for probe in probes
        ):
            return combined(
                [quadrature.summed(partial(along, at), each) for at, each in enumerate(marginals)]
            )
    return _of_total(function, marginals, probes)


def _of_total(function: Function, marginals: list[Marginal], probes: list[list[Number]]) -> Number:
    first, count = marginals[0], len(marginals)
    grows = {"gamma": (count, 1), "normal": (count, count), "poisson": (count,)}.get(first.law)

    def shared(total: Number) -> Number:
        return function([a.times(total, a.ONE / count)] * count)

    try:
        if (
            grows
            and set(marginals) == {first}
            and all(_agree(function(each), shared(a.plus(each))) for each in probes)
        ):
            parameters = tuple(
                a.times(each, a.ONE * by) for each, by in zip(first.parameters, grows, strict=True)
            )
            return quadrature.summed(shared, Marginal(first.law, parameters))
    except Undefined:  # equal shares of a count need not be counts
        pass
    raise TooHard


def _typical(own: Marginal, number: int) -> Number:
    """Values in the law's range, with no pattern among them."""
    share = mp.frac(mp.sqrt(2 + number + mpf(1) / 7))
    return share if own.law in ("beta", "normal", "gamma") else a.ONE + (number * number + number // 3) % 7


def _agree(first: Number, second: Number) -> bool:
    return abs(a.real(a.minus(first, second))) <= mp.ldexp(abs(a.real(first)), 40 - mp.prec)


RULES = {"expectation": expectation}
