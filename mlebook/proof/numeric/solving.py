"""Moving a point until relations hold: Newton's method from nearby, and a damped descent from afar."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from mpmath import mp, mpf

from mlebook.notation.tree import Relation
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined
from mlebook.proof.numeric.evaluation import Budget
from mlebook.proof.numeric.points import Entry, Point
from mlebook.proof.numeric.witness import CLEAR, MATRIX_ORDERS, PRECISION, SOLVED, margin, sides

LEAP = 4
ROUGH = 128  # the precision of the descent, which only has to come near
TURNS = 40
STRIDE = 16  # the longest move, in free coordinates


def _residuals(relations: Sequence[Relation], point: Point, budget: Budget) -> list[Number]:
    """Of each equation, and of the symmetry that an order between matrices includes."""
    found = []
    for each in relations:
        for left, right in sides(each, point, budget) if each.relation in ("=", *MATRIX_ORDERS) else ():
            gap = a.minus(left, right)
            found += a.entries(gap if each.relation == "=" else a.minus(gap, a.transpose(gap)))
    return found


def _size(numbers: list[Number]) -> Number:
    return max((abs(a.real(each)) for each in numbers if each), default=0)


def solve(relations: Sequence[Relation], point: Point, budget: Budget) -> bool:
    """Newton's method on as few entries as will do, so that the others stay plain numbers.

    False if it wandered or crawled: more tries from points like this one are then a poor hope.
    """
    with suppress(Undefined, TooHard):
        point.read = {}
        residuals = _residuals(relations, point, budget)
        trial, unknowns = point.copy(), [entry for entry in point.movable() if not entry[0].domain.values]
        point.random.shuffle(unknowns)
        unknowns.sort(key=lambda entry: (entry[0].domain.integer, len(entry[0].lengths) > 1))
        size, turn = _size(residuals), 0
        while size >= SOLVED:
            moves = _newton_step(relations, trial, unknowns, residuals, budget)
            for entry, move in moves.items():
                value = a.real(a.minus(trial[entry], move))
                simple = a.nearby_fraction(value, 40)
                trial[entry] = value if simple is None else simple
            unknowns, residuals, turn = list(moves), _residuals(relations, trial, budget), turn + 1
            before, size = size, _size(residuals)
            has_leapt = _size(list(moves.values())) > LEAP and size > CLEAR
            if has_leapt or size > before / 2 ** (turn - 1) or not moves:
                return not moves
        if all(_fits(entry, trial[entry]) for entry in point.read):
            point.become(trial)
    return True


def _newton_step(
    relations: Sequence[Relation],
    point: Point,
    unknowns: list[Entry],
    residuals: list[Number],
    budget: Budget,
) -> dict[Entry, Number]:
    slopes: list[list[Number]] = []
    step = mpf(2) ** (-PRECISION // 2)
    for entry in unknowns:
        moved = point.copy()
        moved[entry] = a.real(moved[entry]) + step
        changed = zip(_residuals(relations, moved, budget), residuals, strict=True)
        slopes.append([a.real(a.minus(new, old)) / step for new, old in changed])
        if len(residuals) == 1 and abs(slopes[-1][0]) > CLEAR:
            return {entry: a.real(residuals[0]) / slopes[-1][0]}
        if len(slopes) == len(residuals) > 1 and len(
            moves := _moves(unknowns, slopes, residuals, budget)
        ) == len(slopes):
            return moves
    return _moves(unknowns, slopes, residuals, budget)


def _moves(
    unknowns: list[Entry], slopes: list[list[Number]], residuals: list[Number], budget: Budget
) -> dict[Entry, Number]:
    system = [row for row in a.transpose([*slopes, residuals]) if any(row)]
    budget.spend(len(system) * len(slopes) * min(len(system), len(slopes)) // 4)
    with mp.workprec(PRECISION // 2 + 60):
        rows, pivots, _ = a.eliminate(system, len(slopes))
    return {unknowns[pivot]: row[-1] for pivot, row in zip(pivots, rows, strict=False)}


def _fits(entry: Entry, value: Number) -> bool:
    domain = entry[0].domain
    if a.is_exact(value):
        return value in domain
    above = not domain.lower or _is_clear(value, domain.lower.value, 1)
    return above and not domain.integer and (not domain.upper or _is_clear(value, domain.upper.value, -1))


def _is_clear(value: Number, end: Fraction, side: int) -> bool:
    return side * (value - a.real(end)) > CLEAR


def _is_free(entry: Entry) -> bool:
    return not (entry[0].domain.lower or entry[0].domain.upper)


class Descent:
    """Gauss–Newton steps of least length on every real entry, in coordinates that keep each in its range.

    An inequality takes part while it fails, as an equation that asks for a little room.
    """

    def __init__(self, relations: Sequence[Relation], point: Point, budget: Budget) -> None:
        self.relations, self.point, self.budget = relations, point, budget
        self.room = mpf(1)
        self.unknowns: list[Entry] = []
        self.lengths: dict[int, Number] = {}  # of each gap's gradient

    def run(self) -> bool:
        """Whether it came to rest. What it reaches is only a start for `solve`."""
        with mp.workprec(ROUGH), suppress(Undefined, TooHard):
            self.point.read = {}
            gaps = self.gaps(self.point)
            movable = self.point.movable()
            self.unknowns = [
                each for each in movable if not (each[0].domain.integer or each[0].domain.values)
            ]
            for _ in range(TURNS if self.unknowns else 0):
                self.room /= 4
                direction = self.direction(gaps)
                if _size(direction) < 2**-24:
                    return self.merit(gaps) < 2**-30 or any(direction)
                if not (better := self.along(direction, self.merit(gaps))):
                    return False
                point, gaps = better
                self.point.become(point)
        return False

    def gaps(self, point: Point) -> list[tuple[Number, bool]]:
        """Each residual or margin, and whether it is a margin."""
        found = [(a.real(each), False) for each in _residuals(self.relations, point, self.budget)]
        for each in (each for each in self.relations if each.relation != "="):
            for pair in sides(each, point, self.budget):
                if each.relation in MATRIX_ORDERS:  # its symmetry is among the residuals
                    pair = tuple(a.minus(side, a.entrywise(a.negated, a.transpose(side))) for side in pair)
                found.append((a.real(margin(each.relation, *pair)), True))
        return found

    def errors(self, gaps: list[tuple[Number, bool]]) -> dict[int, Number]:
        return {
            row: gap - self.room if is_margin else gap
            for row, (gap, is_margin) in enumerate(gaps)
            if not is_margin or gap < self.room / 2
        }

    def merit(self, gaps: list[tuple[Number, bool]]) -> Number:
        return mp.norm([error / self.lengths.get(row, 1) for row, error in self.errors(gaps).items()] or [0])

    def moved(self, moves: dict[Entry, Number]) -> Point:
        point, unit = (
            self.point.copy(),
            1 + _size([self.point[each] for each in self.unknowns if _is_free(each)]),
        )
        for entry, move in moves.items():
            value, domain = a.real(point[entry]), entry[0].domain
            low, high = (a.real(end.value) if end else None for end in (domain.lower, domain.upper))
            if low is not None and high is not None:
                grown = (value - low) * mp.exp(move)
                point[entry] = low + (high - low) * grown / (grown + high - value)
            elif low is not None or high is not None:
                end = high if low is None else low
                point[entry] = end + (value - end) * mp.exp(move)
            else:
                point[entry] = value + move * unit
        return point

    def direction(self, gaps: list[tuple[Number, bool]]) -> list[Number]:
        errors, step = self.errors(gaps), mpf(2) ** (-ROUGH // 2)
        if not any(errors.values()):
            return []
        columns = [self.gaps(self.moved({entry: step})) for entry in self.unknowns]
        slopes = {row: tuple((column[row][0] - gaps[row][0]) / step for column in columns) for row in errors}
        # Rows of length 1, without repeats, so that the scale of a relation does not matter.
        self.lengths = lengths = {row: length for row in errors if (length := mp.norm(slopes[row]))}
        rows = {
            tuple(each / size for each in slopes[row]): errors[row] / size for row, size in lengths.items()
        }
        self.budget.spend(len(rows) ** 2 * (len(rows) + len(columns) // 4) // 2)
        system = [[*(mp.fdot(row, other) for other in rows), -error] for row, error in rows.items()]
        with mp.workprec(ROUGH * 3 // 4):
            reduced, pivots, _ = a.eliminate(system, len(rows))
        used = [(row[-1], list(rows)[pivot]) for pivot, row in zip(pivots, reduced, strict=False)]
        return [mp.fsum(a.real(weight) * row[k] for weight, row in used) for k in range(len(columns))]

    def along(self, direction: list[Number], merit: Number) -> tuple[Point, list[tuple[Number, bool]]] | None:
        """Halve the step until that stops helping. If the whole step helps only a little, double it."""
        longest, best = STRIDE / _size(direction), None
        length, has_shrunk = min(1, longest), False
        for _ in range(12):
            point = self.moved(
                {each: length * move for each, move in zip(self.unknowns, direction, strict=True)}
            )
            try:
                reached = self.merit(gaps := self.gaps(point))
            except (Undefined, TooHard):
                reached = mp.inf
            if reached < merit:
                best, is_enough, merit = (point, gaps), reached < merit / 8 and not best, reached
                if not has_shrunk and (is_enough or 2 * length > longest):
                    break
                length *= 0.5 if has_shrunk else 2
            elif best:
                break
            else:
                length, has_shrunk = length / 2, True
        return best
