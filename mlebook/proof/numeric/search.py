"""The search for a counterexample: seeded, so that it is the same on every run."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, product
from random import Random
from typing import Any

from mpmath import mp, mpf

from mlebook.notation import shapes
from mlebook.notation.tree import Problem, Relation, number
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.aiming import aim, targets
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.choices import challenge, optimum_claimed, shown
from mlebook.proof.numeric.evaluation import Budget, OutOfSteps
from mlebook.proof.numeric.evaluator import Evaluator
from mlebook.proof.numeric.examples import Examples
from mlebook.proof.numeric.points import GENERIC, SIMPLE, SMALL, Point
from mlebook.proof.numeric.witness import CLEAR, MATRIX_ORDERS, holds_at, is_strict, margin

PRECISION = 160
STEPS = 40_000
# For each round of aimed samples: how many observations, the other sizes, and the values to start from.
AIMED = ((1, 2, SIMPLE[:1]), (2, 2, SIMPLE), (1, 1, SIMPLE), (2, 2, GENERIC), (2, 1, SIMPLE[:3]))


@dataclass(frozen=True)
class Failure:
    """A point that satisfies the setting, where the claim is false."""

    point: Point
    indices: dict[Any, int]
    left: Value
    right: Value
    about: str = ""  # what the two values are, if they are not those of the sides


def _measure(claim: Relation, env: dict[Any, int], evaluator: Evaluator) -> tuple[Value, Value, Number]:
    if node := optimum_claimed(claim):
        return challenge(claim, node, env, evaluator)
    left, right = evaluator.value(claim.left, env), evaluator.value(claim.right, env)
    gap = margin(claim.relation, left, right)
    return left, right, mpf(0) if evaluator.blur and abs(a.real(gap)) < evaluator.blur else gap


def failure_at(claim: Relation, point: Point, budget: Budget, precision: int = PRECISION) -> Failure | None:
    """A failure counts only if it is exact, or keeps its size when the precision is doubled."""
    evaluator = Evaluator(point, budget, rough=True)
    for env in evaluator.assignments(claim):
        with mp.workprec(precision):
            left, right, gap = _measure(claim, env, evaluator)
        if a.is_exact(gap):
            if gap < 0 or (gap == 0 and is_strict(claim.relation)):
                return _found(claim, point, env, left, right)
            continue
        if precision == PRECISION and evaluator.spread > 40 and (gap <= 0 or evaluator.spread > 100):
            return failure_at(claim, point, budget, PRECISION + 3 * evaluator.spread)
        is_solved = bool(point.rounded())
        if gap < -(CLEAR if is_solved else 0) and not (is_solved and precision > 400):
            with mp.workprec(2 * precision):
                left, right, again = _measure(claim, env, Evaluator(point, budget))
                if abs(a.real(again) - gap) < -gap * mpf(2) ** -30:
                    return _found(claim, point, env, left, right)
    return None


def _found(claim: Relation, point: Point, env: dict[Any, int], left: Value, right: Value) -> Failure:
    with mp.workprec(PRECISION):
        return Failure(point, env, *shown(claim, env, Evaluator(point, Budget(STEPS // 8)), (left, right)))


def seems_to_hold(claim: Relation, point: Point, budget: Budget) -> bool:
    """A first look only, with nothing confirmed."""
    evaluator = Evaluator(point, budget, rough=True)
    with mp.workprec(PRECISION):
        return all(
            a.real(_measure(claim, env, evaluator)[2]) > -CLEAR for env in evaluator.assignments(claim)
        )


def _symmetric_matrices(problem: Problem) -> Iterator[tuple[Any, int]]:
    """Matrices that are best drawn symmetric, each with the sign that its diagonal needs, or 0."""
    for each in problem.hypotheses:
        for side, other, sense in ((each.left, each.right, "succ"), (each.right, each.left, "prec")):
            if side.op == "variable" and each.relation in MATRIX_ORDERS:
                yield side.data[0].key, 0 if other.free else 1 if each.relation.startswith(sense) else -1
            elif side.op == "variable" and other.op == "transpose" and other.args[0].data == side.data:
                yield side.data[0].key, 0


def _all_defined(relations: tuple[Relation, ...]) -> Relation:
    """0 = 0, wherever every side has a value."""
    sides = (shapes.squared_length(side) for each in relations for side in (each.left, each.right))
    return Relation(shapes.multiply(number(0), shapes.add(*sides)), "=", number(0), "")


class Search:
    def __init__(self, problem: Problem, steps: int = STEPS) -> None:
        self.setting: Search | None = None  # where the premises must be defined
        if problem.premises:
            self.setting = Search(
                replace(problem, claim=_all_defined(problem.premises), premises=()), steps // 8
            )
        problem = replace(problem, hypotheses=problem.hypotheses + problem.premises)
        self.problem, self.steps, self.random = problem, steps, Random(0)
        self.witnesses = self.agreed = 0
        self.undefined: Point | None = None
        self.symmetric = dict(_symmetric_matrices(problem))
        self.names = sorted(problem.sizes, key=str)
        self.examples = Examples(problem.hypotheses, problem.claim, self.names)
        self.critical = targets(problem)
        self.points = self._points()

    def _sizes(self, wanted: dict[str, int]) -> dict[str, int]:
        sizes = {}
        for name, variable in self.problem.sizes.items():
            domain, size = variable.domain, Fraction(wanted[name])
            size = size if not domain.lower or size >= domain.lower.value else domain.lower.value + (size > 2)
            sizes[name] = int(size if size in domain else domain.upper.value if domain.upper else size)
        return sizes

    def _point(self, wanted: dict[str, int], pool: tuple[Fraction, ...]) -> Point:
        return Point(self._sizes(wanted), pool, self.random, self.symmetric)

    def _points(self) -> Iterator[Point]:
        """Ordinary values first; then edge cases, larger sizes, and values near the formula's own numbers."""
        names = self.names
        yield self._point(dict.fromkeys(names, 2), GENERIC)
        if not names and not any(node.op in ("variable", "unknown") for node in self.problem.nodes()):
            return  # there is only the one point
        yield self._point({name: 2 + (str(name)[0] in "nNm") for name in names}, GENERIC)
        if is_strict(self.problem.claim.relation):  # it fails at a tie, and ties are likeliest at zero
            yield self._point(dict.fromkeys(names, 1), (a.ZERO,))
        numbers = {node.data for node in self.problem.nodes() if node.op == "number"}
        nearby = sorted(
            {
                sign * (value + shift)
                for value in numbers
                for sign in (1, -1)
                for shift in (-1, 0, 1, value, -value / 2)
            }
        )
        large = [int(value) for value in nearby if value.denominator == 1 and 3 < value <= 300]
        extreme = tuple(
            map(Fraction, ("10", "-10", "5", "-5", "30", "-30", "1/100", "-1/100", "99/100", "1/1000"))
        )
        pools = (SIMPLE, GENERIC, SIMPLE[:2], (*nearby, *SIMPLE[:3]), GENERIC, (*extreme, *SIMPLE[:3]), SMALL)
        for turn in range(400):
            wanted = {name: self.random.choice((1, 2, 2, 3)) for name in names}
            if turn < 14 and self.witnesses >= 2:  # cheap points first, so that many are tried
                wanted = {name: 1 + (str(name)[0] in "nNmK" and turn >= 7) for name in names}
            elif turn < 12:  # a tight setting is easiest to meet with few unknowns
                wanted = {name: 1 + (str(name)[0] in "nNm") + turn // 6 for name in names}
            elif names and turn > 28 and turn % 3 == 0:
                wanted[self.random.choice(names)] = self.random.choice(
                    (4, 5, 6, 7, *large[-8:], *(() if self.witnesses else (100, 1000)))
                )
            yield self._point(wanted, pools[turn % len(pools)])
            if turn == 6:
                yield self._point(dict.fromkeys(names, 2), tuple(each for each in GENERIC if each < 0))

    def _aimed_points(self) -> Iterator[Point]:
        budget = Budget(self.steps // 4)
        with suppress(OutOfSteps):
            for count, width, pool in AIMED:
                sizes = {name: count if str(name)[0] in "nNm" else width for name in self.names}
                for target in self.critical:
                    if aim(target, point := self._point(sizes, pool), budget):
                        yield point

    def run(self, count: int, is_aimed: bool = False) -> Failure | None:
        """Go on until `count` points in all have satisfied the setting, and then aim up to as many again."""
        if self.setting and is_aimed:
            self.setting.run(count // 4, is_aimed)
            self.undefined = self.undefined or self.setting.undefined
        return self._visit(self.points, count) or (
            self._visit(self._aimed_points(), 2 * count) if is_aimed else None
        )

    def has_example(self) -> bool:
        self.run(1)
        return bool(self.witnesses)

    def _visit(self, points: Iterator[Point], count: int) -> Failure | None:
        budget = Budget(self.steps)
        self.examples.allow(self.steps)
        with suppress(OutOfSteps):
            while self.witnesses < count and (point := next(points, None)):
                if not self.examples.satisfy(point):
                    continue
                self.witnesses += 1
                try:
                    if failure := failure_at(self.problem.claim, point, budget):
                        return failure
                    self.agreed += 1
                except Undefined:
                    self.undefined = self.undefined or point
                except TooHard:
                    continue
        return None

    def smallest(self, failure: Failure) -> Failure:
        """Look for a failure with smaller sizes, then with plainer numbers."""
        budget, names = Budget(self.steps // 6), self.names
        self.examples.allow(self.steps // 8)
        with suppress(OutOfSteps):
            if not failure.point.entries and not names:
                return failure
            used = self.problem.names()
            limits = (min(failure.point.sizes[name], 7) if name in used else 1 for name in names)
            smaller = sorted(islice(product(*(range(1, limit + 1) for limit in limits)), 500), key=sum)
            attempts = (
                (sizes, pool)
                for sizes in smaller
                for pool in (SIMPLE[:1], SIMPLE, SIMPLE, SIMPLE[:2], GENERIC)
            )
            for sizes, pool in attempts:
                point = self._point(dict(zip(names, sizes, strict=True)), pool)
                if sum(point.sizes.values()) > sum(failure.point.sizes.values()):
                    break
                if pool == SIMPLE[:2] and self.critical:  # a failure at a tie is seldom met by chance
                    point.pool = SIMPLE[:1]
                    aim(self.critical[0], point, budget)
                if self.examples.satisfy(point) and (found := self._failure(point, budget)):
                    failure = found
                    break
            for entry in list(failure.point.entries):
                current = failure.point.entries[entry]
                rank = SIMPLE.index(current) if a.is_exact(current) and current in SIMPLE else 5
                for value in (each for each in SIMPLE[: rank * (rank > 1)] if each in entry[0].domain):
                    point = failure.point.copy()
                    point.entries[entry] = value
                    if holds_at(self.problem.hypotheses, point, budget) and (
                        found := self._failure(point, budget)
                    ):
                        failure = found
                        break
        return failure

    def _failure(self, point: Point, budget: Budget) -> Failure | None:
        with suppress(Undefined, TooHard):
            return failure_at(self.problem.claim, point, budget)
        return None
