"""Finding values that satisfy a setting. Whatever a search proposes, `witness.holds` decides."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise, product
from math import inf, prod
from typing import Any

from mpmath import mp

from mlebook.notation.tree import Relation, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric import patterns
from mlebook.proof.numeric.evaluation import Budget, OutOfSteps
from mlebook.proof.numeric.evaluator import Evaluator
from mlebook.proof.numeric.points import Point
from mlebook.proof.numeric.solving import Descent, solve
from mlebook.proof.numeric.witness import MATRIX_ORDERS, PRECISION, holds, holds_at

ARITHMETIC = ("number", "power", "scale", "divide", "add")
TRIES = 12
MANY = 20  # entries of one variable; random ones seldom meet a hypothesis about so many
STEPS_PER_ENTRY = 60
MAX_ENTRIES = 20_000
MAGNITUDES = [Fraction(10) ** power for size in (1, 2, 3, 6, 12, 30) for power in (size, -size)]
Way = Callable[[Sequence[Relation], Point, Budget], bool]


def by_redrawing(hypotheses: Sequence[Relation], point: Point, budget: Budget) -> bool:
    """Solve the equations, and redraw what a failing hypothesis reads, until all hold."""
    for _ in range(TRIES + 2 * len(hypotheses)):
        if not solve(hypotheses, point, budget):
            return False
        for hypothesis in hypotheses:
            point.read = {}
            if not holds(hypothesis, point, budget):
                break
        else:
            return True
        if not (read := point.movable()):
            return False
        is_all = hypothesis.relation == "=" or point.random.random() < 0.3
        for entry in read if is_all else point.random.sample(read, min(len(read), 2)):
            del point[entry]
    return False


def by_patterns(hypotheses: Sequence[Relation], point: Point, budget: Budget) -> bool:
    """Meet each hypothesis in turn by making one variable a multiple of a pattern; then solve the rest."""
    met: list[Relation] = []
    for hypothesis in hypotheses:
        extents = _extents([hypothesis], point)
        is_fresh = not any(entry[0] in extents for entry in point.entries)
        is_large = any(prod(lengths) > MANY for lengths in extents.values())
        if (is_fresh and is_large) or not holds(hypothesis, point, budget):
            for variable, trial in _proposals(hypothesis, hypotheses, point, budget):
                affected = [each for each in met if variable in each.left.free | each.right.free]
                if holds_at([hypothesis, *affected], trial, budget):
                    point.become(trial)
                    point.held |= {variable}
                    break
            else:
                continue
        met.append(hypothesis)
    return len(met) == len(hypotheses) or (bool(point.held) and by_redrawing(hypotheses, point, budget))


def _proposals(
    hypothesis: Relation, hypotheses: Sequence[Relation], point: Point, budget: Budget
) -> Iterator[tuple[Variable, Point]]:
    mentioned, numbers = hypothesis.left.free | hypothesis.right.free, _numbers(hypotheses, point, budget)
    candidates = []
    for variable, lengths in _extents(hypotheses, point).items():
        if variable in mentioned and prod(lengths) <= MAX_ENTRIES:
            found = list(patterns.arrays(lengths, a.ZERO in variable.domain, point.random))
            if variable.domain.values and len(lengths) == 1:
                found += [patterns.counted(*lengths, int(count)) for count in numbers]
            is_ordered = hypothesis.relation in MATRIX_ORDERS and len(lengths) > 1
            candidates += [(variable, array) for array in (found[:3] if is_ordered else found)]
    for scale in _scales(numbers, is_exact=hypothesis.relation == "="):
        for variable, array in candidates:
            budget.spend(1 + len(array) // 4)
            scaled = {value: scale * value for value in set(array.values())}
            if all(value in variable.domain for value in scaled.values()):
                trial = point.copy()
                for place, value in array.items():
                    trial[variable, place] = scaled[value]
                yield variable, trial


def _numbers(hypotheses: Sequence[Relation], point: Point, budget: Budget) -> list[Fraction]:
    """The sizes of the setting's own constants."""
    found = set()
    for node in (node for each in hypotheses for node in each.nodes() if node.op in ARITHMETIC):
        with suppress(a.Undefined, a.TooHard):
            if node.is_scalar and not node.free:
                found.add(abs(Evaluator(point, budget).value(node, {})))
    sizes = sorted(size for size in found if size and a.is_exact(size))
    return sorted({*sizes[:3], *sizes[-3:]})


def _scales(sizes: list[Fraction], is_exact: bool) -> list[Fraction]:
    """1 first; then the numbers, and for an inequality some between and far beyond them."""
    if not is_exact:
        between = [(low + high) / 2 for low, high in pairwise(sizes)]
        sizes = [*(size * 4 for size in sizes[-1:]), *(size / 4 for size in sizes[:1]), *between, *sizes]
        sizes += MAGNITUDES
    return list(dict.fromkeys(sign * size for size in (a.ONE, *sizes) for sign in (1, -1)))


def by_plainest(hypotheses: Sequence[Relation], point: Point, budget: Budget) -> bool:
    """Everything at once: each matrix the identity, each vector the first unit vector or 0."""
    extents = {
        each: lengths for each, lengths in _extents(hypotheses, point).items() if prod(lengths) <= MAX_ENTRIES
    }
    for scale, sign in product((1, 0), (1, -1)):
        for variable, lengths in extents.items():
            for place, value in patterns.plainest(lengths).items():
                value *= 1 if len(lengths) > 1 else scale
                if value in variable.domain:
                    point[variable, place] = value
        for hypothesis in hypotheses if sign == scale else ():
            holds(hypothesis, point, budget)  # only to meet every unspecified function
        point.make_bowls(sign)
        if holds_at(hypotheses, point, budget):
            return True
    return False


def _extents(hypotheses: Sequence[Relation], point: Point) -> dict[Variable, tuple[int, ...]]:
    """For each variable, how far each of its indices runs."""
    found: dict[Variable, tuple[int, ...]] = {}
    for node in (node for each in hypotheses for node in each.nodes() if node.op == "variable"):
        variable, member = node.data
        sizes = [index.position or index.dim.size for index in member]
        sizes += [dim.size for dim in variable.shape if not dim.is_one]
        if variable.key not in point.sizes and all(sizes):
            lengths = tuple(map(point.length, sizes))
            found[variable] = tuple(map(max, lengths, found.get(variable, lengths)))
    return found


def by_descent(hypotheses: Sequence[Relation], point: Point, budget: Budget) -> bool:
    """Come near from anywhere, round to as few digits as will do, and finish by Newton's method."""
    if not Descent(hypotheses, point, budget).run():
        return False
    for digits in (2, 4, 8, 30):
        trial = point.copy()
        for entry, value in point.rounded().items():
            trial[entry] = Fraction(mp.nstr(value, digits))
        is_in_range = all(trial[entry] in entry[0].domain for entry in point.rounded())
        if is_in_range and solve(hypotheses, trial, budget) and holds_at(hypotheses, trial, budget):
            point.become(trial)
            return True
    return False


@dataclass
class _Group:
    """Hypotheses that are tied together by their variables, and how each way has fared with them."""

    hypotheses: list[Relation]
    names: set[Any]
    wins: set[Way] = field(default_factory=set)
    losses: list[Way] = field(default_factory=list)
    found: dict[tuple[int, ...], Point] = field(default_factory=dict)

    def ways(self, is_large: bool) -> list[Way]:
        """Once one way has worked, the others are soon dropped."""
        if not self.names:
            return [by_redrawing]
        patience: dict[Way, tuple[float, int]] = {  # the losses allowed before any win, and after
            by_redrawing: (inf, 1 if is_large else 4),
            by_patterns: (16, 2),
            by_descent: (20, 0),
            by_plainest: (4, 0),
        }
        order = [by_patterns, by_redrawing, by_plainest, by_descent] if is_large else list(patience)
        return [
            way
            for way in order
            if way in self.wins or self.losses.count(way) < patience[way][bool(self.wins)]
        ]


def _names(relation: Relation, sizes: Sequence[Any]) -> set[Any]:
    nodes = relation.nodes()
    variables = {node.data[0].key for node in nodes if node.op == "variable"}
    return variables.difference(sizes) | {node.data[0] for node in nodes if node.op == "unknown"}


class Examples:
    """Each group of hypotheses is met on its own, and each way has its own allowance of work."""

    def __init__(self, hypotheses: Sequence[Relation], claim: Relation, sizes: Sequence[Any]) -> None:
        self.groups: list[_Group] = []
        for hypothesis in hypotheses:
            names = _names(hypothesis, sizes)
            tied = [group for group in self.groups if group.names & names]
            joined = [*(each for group in tied for each in group.hypotheses), hypothesis]
            self.groups = [group for group in self.groups if not group.names & names]
            self.groups.append(_Group(joined, names.union(*(group.names for group in tied))))
        self.groups.sort(key=lambda group: bool(group.names))  # sizes alone are the quickest to rule out
        self.wanted = _names(claim, sizes)
        self.steps = 0
        self.spent: dict[Way, int] = {}

    def allow(self, steps: int) -> None:
        self.steps, self.spent = steps, {}

    def satisfy(self, point: Point) -> bool:
        """Change the point until every hypothesis holds at it."""
        with mp.workprec(PRECISION):
            return all(self._meet(group, point) for group in self.groups)

    def _meet(self, group: _Group, point: Point) -> bool:
        sizes = tuple(point.sizes.values())
        if sizes in group.found:
            point.include(group.found[sizes], group.names)
            return True
        largest = max(map(prod, _extents(group.hypotheses, point).values()), default=0)
        allowance = self.steps + (0 if group.wins else STEPS_PER_ENTRY * min(largest, MAX_ENTRIES))
        allowances = dict.fromkeys(group.ways(largest > MANY), allowance)
        if not group.wins and by_descent in allowances:
            allowances[by_descent] += 2 * self.steps
        ways = [way for way, most in allowances.items() if self.spent.get(way, 0) < most]
        if not ways:
            raise OutOfSteps
        for way in ways:
            if self._attempt(way, group, point, allowances[way]):
                group.wins.add(way)
                if not group.names & self.wanted:  # the claim cannot tell one example from another
                    group.found[sizes] = point.copy()
                return True
            group.losses.append(way)
        return False

    def _attempt(self, way: Way, group: _Group, point: Point, allowance: int) -> bool:
        steps = allowance - self.spent.get(way, 0)
        trial, budget = point.copy(), Budget(steps)
        try:
            if is_met := way(group.hypotheses, trial, budget):
                point.become(trial)
        except OutOfSteps:
            is_met = False
        self.spent[way] = self.spent.get(way, 0) + steps - budget.steps
        return is_met
