"""A numeric optimiser: a scan at many scales, then Newton's method. It gives up unless it finds one hill."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import combinations, pairwise, product
from typing import Any

from mpmath import mp, mpf

from mlebook.notation.tree import Node, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.evaluation import Draw, Env, Evaluation

Place = list[Number]
SIGNS = {"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
NEAR = Fraction(1, 2**20)
DISTANCES = (*map(Fraction, ("1", "1/2", "2", "1/8", "5", "32")), NEAR, 1 / NEAR)
SHARES = (*map(Fraction, ("1/2", "1/4", "3/4", "1/16", "15/16")), NEAR, 1 - NEAR)
MAX_ENTRIES = 9
TURNS = 30


def compare(left: Number, right: Number) -> int:
    """The sign of the difference, unless rounding could explain it."""
    gap = a.minus(left, right)
    if not a.is_exact(gap) and abs(gap) <= abs(a.real(left)) * mpf(2) ** (-mp.prec * 3 // 4):
        raise TooHard
    return (gap > 0) - (gap < 0)


def _is_met(left: Value, relation: str, right: Value) -> bool:
    gap = a.minus(left, right)
    if relation != "succ":
        return (relation == "=" and not gap) or compare(left, right) in SIGNS[relation]
    pairs = zip(a.entries(gap), a.entries(a.transpose(gap)), strict=True)
    minors = (a.determinant([row[:order] for row in gap[:order]]) for order in range(1, len(gap) + 1))
    return all(_is_met(one, "=", other) for one, other in pairs) and all(
        compare(x, a.ZERO) > 0 for x in minors
    )


def moved(start: Place, direction: Place, length: Number) -> Place:
    return [a.plus((at, a.times(length, by))) for at, by in zip(start, direction, strict=True)]


class Landscape:
    """The body of an optimum, turned so that higher is better, over the entries of its variables."""

    def __init__(self, evaluator: Evaluation, node: Node, env: Env) -> None:
        self.evaluator, self.node, self.env = evaluator, node, env
        self.cells: list[tuple[Variable, tuple[int, ...]]] = []
        for each in node.data.variables:
            if each.axes and (each.lengths or node.data.variables[1:]):
                raise TooHard
            dims = [dim for dim in (node.args[1].shape if each.axes else each.shape) if not dim.is_one]
            places = product(*(range(1, evaluator.length(dim) + 1) for dim in dims))
            self.cells += [(each, place) for place in places]
        self.is_symmetric = any(test.data[0] == "succ" for test in node.args[2:])
        is_square = len(node.data.variables) == 1 and len(self.cells[0][1]) == 2
        arrays = [test for test in node.args[2:] if not test.args[0].is_scalar]
        if len(self.cells) > MAX_ENTRIES or any(test.data[0] != "succ" or not is_square for test in arrays):
            raise TooHard
        self.is_gauged = (
            False  # the first height tells the evaluator what precision it needs; far ones do not
        )

    def value(self, node: Node, place: Place, env: Env | None = None) -> Value:
        draws = {each: Draw() for each in self.node.data.variables}
        for (variable, cell), number in zip(self.cells, place, strict=True):
            draws[variable].values[cell] = number
        self.evaluator.budget.spend(8)
        self.evaluator.nudged += (is_quiet := self.is_gauged)
        try:
            found = self.evaluator.value(node, {**self.env, **(env or {}), **draws})
        finally:
            self.evaluator.nudged -= is_quiet
        if sum(len(draw.values) for draw in draws.values()) > len(place):
            raise TooHard  # a family is used beyond the members that vary
        return found

    def sides(self, test: Node, place: Place) -> Iterator[tuple[Number, Number]]:
        own = test.data[1]
        for values in product(*(range(1, self.evaluator.length(index.dim) + 1) for index in own)):
            env = dict(zip(own, values, strict=True))
            yield self.value(test.args[0], place, env), self.value(test.args[1], place, env)

    def allows(self, place: Place) -> bool:
        for (variable, _), number in zip(self.cells, place, strict=True):
            try:
                a.within(number, variable.domain)
            except Undefined:
                return False
            if variable.domain.values and not a.is_exact(number):
                raise TooHard
        for test in self.node.args[2:]:
            for left, right in self.sides(test, place):
                if not _is_met(left, test.data[0], right):
                    return False
        return True

    def height(self, place: Place) -> Number:
        found = a.times(Fraction(self.node.data.sense), self.value(self.node.args[0], place))
        self.is_gauged = True
        return found

    def heights(self, places: list[Place]) -> list[tuple[Place, Number]]:
        """Of those that are in range, and not too far out to be worked with."""
        found = []
        for place in places:
            with suppress(TooHard):
                found += [(place, self.height(place))] if self.allows(place) else []
        return found

    def _marks(self, variable: Variable) -> list[Number]:
        values = variable.domain
        low, high = (end.value if end else None for end in (values.lower, values.upper))
        if values.values:
            return list(values.values)
        if low is not None and high is not None:
            return [*(low + (high - low) * share for share in SHARES), low, high]
        if low is None and high is None:
            return [a.ZERO, *(sign * each for each in DISTANCES if each != NEAR for sign in (1, -1))]
        end, sense = (high or a.ZERO, -1) if low is None else (low, 1)
        return [end + sense * each for each in (*DISTANCES, a.ZERO)]

    @cached_property
    def frame(self) -> tuple[Place, list[Place]]:
        """A start, and directions that span the range. They keep to the first equation, if it is linear."""
        size = len(self.cells)
        units = [[Fraction(j == k) for k in range(size)] for j in range(size)]
        plane = next((test for test in self.node.args[2:] if test.data[0] == "="), None)
        if self.is_symmetric:
            places = [cell for _, cell in self.cells]
            pairs = [[Fraction(cell in (at, at[::-1])) for cell in places] for at in places if at[0] <= at[1]]
            return [Fraction(row == column) for row, column in places], pairs
        if not plane:
            return [self._marks(variable)[0] for variable, _ in self.cells], units
        return self._within(plane, units)

    def _within(self, plane: Node, units: list[Place]) -> tuple[Place, list[Place]]:
        origin = [a.ZERO] * len(units)
        try:
            level, *others = (a.minus(*next(self.sides(plane, place))) for place in (origin, *units))
        except Undefined:
            raise TooHard from None
        normal = [a.minus(each, level) for each in others]
        start = moved(origin, normal, -a.times(level, 1 / (a.plus(map(a.times, normal, normal)) or a.ONE)))
        if (pivot := next((k for k, each in enumerate(normal) if each), None)) is None:
            raise TooHard
        slants = (-a.times(each, 1 / normal[pivot]) for each in normal)
        return start, [moved(units[k], units[pivot], by) for k, by in enumerate(slants) if k != pivot]

    def _edges(self) -> list[Number]:
        """In one dimension, where each constraint, kink or shift in the formula vanishes, if it is linear."""
        variable, found = self.cells[0][0], []
        known = self.node.free | {variable}
        for part in (each for each in self.node.walk() if variable in each.free and each.free <= known):
            if (part.op == "holds" and part.args[0].is_scalar) or (part.op == "add" and part.depth < 6):
                with suppress(Undefined, TooHard):
                    at_0, at_1 = (self._gaps(part, [at]) for at in (a.ZERO, a.ONE))
                    found += [
                        a.times(x, a.reciprocal(a.minus(x, y))) for x, y in zip(at_0, at_1, strict=True)
                    ]
        edges = sorted(dict.fromkeys(found), key=a.real)
        return [*edges, *(a.times(a.plus(pair), Fraction(1, 2)) for pair in pairwise(edges))]

    def _gaps(self, part: Node, place: Place) -> list[Number]:
        if part.op == "holds":
            return [a.minus(*pair) for pair in self.sides(part, place)]
        return a.entries(self.value(part, place))

    def scan(self) -> list[tuple[Place, Number]]:
        if len(self.cells) == 1:
            marks = dict.fromkeys((*self._marks(self.cells[0][0]), *self._edges()))
            return sorted(self.heights([[each] for each in marks]), key=lambda pair: a.real(pair[0][0]))
        start, directions = self.frame
        steps = (Fraction(1, 8), Fraction(-1, 8), Fraction(3), Fraction(-3), Fraction(40), Fraction(-40))
        return self.heights([start, *(moved(start, each, step) for each in directions for step in steps)])

    def around(self, place: Place, *lengths: Number) -> list[tuple[Place, Number]]:
        size = 1 + int(max(abs(a.real(each)) for each in place) + 0.25)
        steps = [sign * size * length for length in lengths for sign in (1, -1)]
        return self.heights([moved(place, each, step) for each in self.frame[1] for step in steps])

    def summit(self) -> Place:
        """The highest point, to the working precision."""
        domains = [variable.domain for variable, _ in self.cells]
        is_wavy = _is_wavy(self.node)
        is_listed = len(domains) == 1 and domains[0].values
        if (
            is_wavy
            or not (seen := self.scan())
            or (not is_listed and any(x.integer or x.values for x in domains))
        ):
            raise TooHard
        top = max(range(len(seen)), key=lambda k: a.real(seen[k][1]))
        place, height = seen[top]
        if is_listed:
            if (
                len(seen) < len(is_listed)
                and not all(map(a.is_exact, place))
                or not _is_above(height, seen, place)
            ):
                raise TooHard
            return place
        if len(place) == 1:
            if not _is_one_hill([each for _, each in seen], top):
                raise TooHard  # where there are two hills there may be a third
            beside = self.around(place, Fraction(1, 2 ** (mp.prec // 3)))
            if _is_above(height, beside, place) and _is_above(height, seen, place):
                return place
            if top in (0, len(seen) - 1):
                place = [a.times(a.plus((place[0], seen[abs(top - 1) % len(seen)][0][0])), Fraction(1, 2))]
        return self._unbeaten(self._climbed(place), seen)

    def _unbeaten(self, place: Place, seen: list[tuple[Place, Number]]) -> Place:
        others = [*seen, *self.around(place, Fraction(1, 2), Fraction(4))]
        height = a.real(self.height(place))
        if any(a.real(other) - height > abs(height) * mpf(2) ** (-mp.prec // 2) for _, other in others):
            raise TooHard
        return place

    def _climbed(self, start: Place) -> Place:
        """Newton's method, damped until it climbs, and by the log of a height that is positive."""
        half = mp.prec // 2 + 8
        is_positive, directions = self.height(start) > 0, self.frame[1]

        def level(place: Place) -> Any:
            if not self.allows(place):
                return -mp.inf
            found = a.real(self.height(place))
            return found if not is_positive else mp.log(found) if found > 0 else -mp.inf

        with mp.workprec(4 * half + 40):
            place, tiny = list(map(a.real, start)), mpf(2) ** -half
            here = level(place)
            for _ in range(TURNS if directions else 0):
                slope, bend = _differences(level, place, here, directions, tiny)
                for damping in (0, *(mp.norm(slope) * 4**k for k in range(-1, 8))):
                    with suppress(ValueError, ZeroDivisionError, TooHard):
                        step = mp.cholesky_solve(bend + damping * mp.eye(len(slope)), slope)
                        ahead = place
                        for direction, length in zip(directions, step, strict=True):
                            ahead = moved(ahead, direction, length)
                        if not damping and mp.norm(step) < tiny * min(1, mp.norm(place) + 2**-20):
                            return [each if abs(each) > tiny**2 else mpf(0) for each in ahead]
                        if (there := level(ahead)) > here:
                            place, here = ahead, there
                            break
                else:
                    break
        if directions:
            raise TooHard
        return start


def _is_wavy(node: Node) -> bool:
    return any(each.data in ("sin", "cos") for each in node.walk() if each.op == "function")


def _is_one_hill(heights: list[Number], top: int) -> bool:
    rises = [a.real(a.minus(second, first)) for first, second in pairwise(heights)]
    return all(rise >= 0 for rise in rises[:top]) and all(rise <= 0 for rise in rises[top:])


def _is_above(height: Number, others: list[tuple[Place, Number]], place: Place) -> bool:
    with suppress(TooHard):
        return all(compare(height, other) > 0 for at, other in others if at is not place)
    return False


def _differences(level: Any, place: Place, here: Any, directions: list[Place], step: Any) -> tuple[Any, Any]:
    """The gradient, and minus the Hessian."""
    ups, downs = ([level(moved(place, each, length)) for each in directions] for length in (step, -step))
    bend = mp.diag([2 * here - up - down for up, down in zip(ups, downs, strict=True)])
    for j, k in combinations(range(len(directions)), 2):
        corner = level(moved(moved(place, directions[j], step), directions[k], step))
        bend[j, k] = bend[k, j] = ups[j] + ups[k] - corner - here
    if not all(map(mp.isfinite, bend)):
        raise TooHard
    return mp.matrix([up - down for up, down in zip(ups, downs, strict=True)]) / (2 * step), bend / step**2
