"""Evaluating a formula, as it is written, at numbers that the caller gives."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from random import Random
from typing import Any

from mpmath import mp

from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.notation import Setting
from mlebook.notation.tree import Problem, Size, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.evaluation import Budget, OutOfSteps
from mlebook.proof.numeric.evaluator import Evaluator
from mlebook.proof.numeric.points import Point

PRECISION = 200
STEPS = 20_000_000


class _GivenPoint(Point):
    def entry(self, variable: Variable, place: tuple[int, ...]) -> a.Number:
        if variable.key not in self.sizes and (variable, place) not in self.entries:
            raise ValueError(f"no value was given for {variable.name.at('i')}" + f" at {place}" * bool(place))
        return super().entry(variable, place)

    def polynomial(self, *_: Any) -> Any:
        raise ValueError("an unspecified function has no value")


def evaluate(
    expression: str, given: Iterable[str] | Setting = (), values: Mapping[str, Any] | None = None
) -> Any:
    r"""The value of a LaTeX expression, to 50 digits or more: an mpmath number, a list, or a list of rows.

    `values` maps names to numbers or nested lists; a family such as x_i takes the list of its members,
    and a free index takes its place, from 1. Sizes are read off the lengths.

    >>> float(evaluate(r"\nabla_w \|w\|^2", [r"w \in \mathbb{R}^d"], {"w": [1, 2]})[1])
    4.0
    """
    setting = given if isinstance(given, Setting) else Setting(given)
    problem = setting.expression(expression)
    point, indices = _point(problem, setting, values or {})
    precision = PRECISION
    try:
        for _ in range(4):
            evaluator = Evaluator(point, Budget(STEPS))
            with a.PRECISION_LOCK, mp.workprec(precision):
                try:
                    value = a.entrywise(a.real, evaluator.value(problem.claim.left, indices))
                    if precision >= PRECISION + 2 * evaluator.spread or precision > PRECISION:
                        break
                except a.TooHard:
                    if precision > 2 * a.MAX_BITS:
                        raise
                    evaluator.spread = max(evaluator.spread, 2 * precision)
            precision = PRECISION + 3 * evaluator.spread
    except a.Undefined:
        raise ValueError(f"{expression} is undefined at these values") from None
    except (a.TooHard, OutOfSteps):
        raise ValueError(f"{expression} cannot be evaluated accurately at these values") from None
    except KeyError as error:
        raise ValueError(
            f"no value was given for {getattr(error.args[0], 'letter', error.args[0])}"
        ) from None
    return a.entries(value) if isinstance(value, list) and problem.claim.left.shape[1].is_one else value


def _point(problem: Problem, setting: Setting, values: Mapping[str, Any]) -> tuple[Point, dict[Any, int]]:
    nodes = problem.claim.left.walk()
    variables = setting.declared.variables | {
        node.data[0].name: node.data[0] for node in nodes if node.op == "variable"
    }
    point, letters = _GivenPoint({}, (), Random(0)), {index.letter: index for index in problem.claim.indices}
    indices, members = {}, list[int]()
    for name, value in values.items():
        keys = _spellings(setting, name)
        variable = next((variables[key] for key in keys if key in variables), None)
        if name in letters:
            indices[letters[name]] = int(value)
        elif name in problem.sizes:
            point.sizes[name] = int(value)
        elif setting.declared.definitions.keys() & keys:
            raise ValueError(f"{name} has a definition, so it cannot be given a value")
        elif variable:
            cells = dict(_cells(value))
            lengths = max(cells)
            dims = [dim.size for dim in variable.shape if not dim.is_one]
            if len(lengths) != variable.axes + len(dims):
                raise ValueError(f"the value of {name} has the wrong number of dimensions")
            point.entries |= {(variable, place): number for place, number in cells.items()}
            ranges = [setting.ranges.get((variable.name, axis)) for axis in range(variable.axes)]
            members += lengths[: variable.axes]
            for size, length in zip(ranges + dims, lengths, strict=True):
                if size and not _fit(point, size, length):
                    raise ValueError(f"the value of {name} does not have length {size}")
    if len(set(members)) == 1:
        point.sizes = dict.fromkeys(problem.sizes, members[0]) | point.sizes
    return point, indices


def _spellings(setting: Setting, name: str) -> list[Name]:
    head = setting.declared.head(parse(name))
    return [head.name, head.name.whole, head.name.members] if head else []


def _fit(point: Point, size: Size, length: int) -> bool:
    """Fix the size by this length, unless it is known already."""
    if size.name:
        point.sizes.setdefault(size.name, length - size.offset)
    return point.length(size) == length


def _cells(value: Any, place: tuple[int, ...] = ()) -> Iterable[tuple[tuple[int, ...], a.Number]]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        for position, part in enumerate(value, 1):
            yield from _cells(part, (*place, position))
    else:
        yield place, value if isinstance(value, mp.mpf) else Fraction(value)
