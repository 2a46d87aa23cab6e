"""Terms to NumPy code. No text of the user's enters it: only our own names, and numbers.

An array has an axis for each free index, in a fixed order with the rows last. Each value is computed once,
and dropped after its last use. What depends on the data alone is computed before any parameter is seen.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from mlebook.modelling import kernels
from mlebook.modelling.terms import FIXED, Ix, Number, Symbol, Term, as_float, renumbered
from mlebook.notation.tree import Size

_CALLS = {
    **{name: f"np.{name}({{}})" for name in ("log", "exp", "log1p", "expm1", "abs", "sin", "cos", "arctan")},
    **{name: f"special.{name}({{}})" for name in ("gamma", "gammaln", "log_ndtr")},
    "Phi": "special.ndtr({})",
    "xlogy": "special.xlogy({}, {})",
    "power": "np.power({}, {})",
    "maximum": "np.maximum({}, {})",
    "when": "np.where({}, {}, {})",
    "pi": "np.pi",
    "undefined": "np.nan",
}
_RELATIONS = {"=": "==", **{each: each for each in ("!=", "<", "<=", ">", ">=")}}
_REDUCTIONS = {"sum": "np.add", "prod": "np.multiply", "greatest": "np.maximum"}


class Value(NamedTuple):
    name: str
    axes: tuple[Ix, ...] = ()
    varies: bool = False  # with the parameters


class Program:
    """`bind` gives a function of the parameters' values, which returns each output."""

    def __init__(
        self,
        outputs: Sequence[tuple[Term, Sequence[Ix]]],
        parameters: Sequence[Symbol],
        data: Sequence[Symbol],
        sizes: Sequence[str],
        rows: Size | None,
    ) -> None:
        """Each output comes with the order of its axes. An axis that it does not vary along has length 1."""
        writer = _Writer(parameters, data, sizes, rows)
        results = [writer.aligned(writer.value(term), tuple(axes)) for term, axes in outputs]
        self.source, self._alive = writer.source(results)
        self._rows = rows

    def bind(self, data: Sequence[Any], sizes: Sequence[int], totals: Sequence[int]) -> Callable[..., tuple]:
        """`sizes` are those of this block, and `totals` those of the whole data."""
        return _compiled(self.source)(data, sizes, totals)

    def temporaries(self, sizes: Mapping[str, int]) -> int:
        """No fewer than the numbers that it holds at once for each row."""
        return sum(
            most * math.prod(sizes.get(each.name, 0) + each.offset for each in shape if each != self._rows)
            for shape, most in self._alive.items()
            if self._rows in shape
        )


@cache
def _compiled(source: str) -> Callable[..., Callable[..., tuple]]:
    names = {"np": np, "special": special, "kernels": kernels}
    exec(source, names)
    return names["bind"]  # type: ignore[return-value]


def _counts_in(term: Term) -> Term | None:
    """The y_i of y_i + r, if those are counts."""
    counts, *others = [each for each in term.terms if each.free] or [term]
    domain = counts.data.variable.domain if counts.op == "variable" and counts.free and not others else None
    return counts if domain and domain.integer and domain.lower and domain.lower.value >= 0 else None


class _Writer:
    def __init__(
        self, parameters: Sequence[Symbol], data: Sequence[Symbol], sizes: Sequence[str], rows: Size | None
    ) -> None:
        self.inputs = {each: Value(f"theta[{at}]", varies=True) for at, each in enumerate(parameters)}
        self.inputs |= {each: Value(f"data[{at}]") for at, each in enumerate(data)}
        self.sizes, self.rows = list(sizes), rows
        self.lines: dict[str, Value] = {}  # each expression, and the name that holds it
        self.done: dict[Term, Value] = {}

    def source(self, results: list[str]) -> tuple[str, Counter[tuple[Size, ...]]]:
        """The code, and the most arrays of each shape that are alive at once."""
        lines = sorted(self.lines.items(), key=lambda line: line[1].varies)
        varies = {value.name: value.varies for _, value in lines}
        returned = f"return ({', '.join(results)},)"
        texts = [*(text for text, _ in lines), returned]
        last = {name: at for at, text in enumerate(texts) for name in re.findall(r"\bv\d+", text)}
        bodies: dict[bool, list[str]] = {False: [], True: []}
        alive: dict[str, tuple[Size, ...]] = {}
        counts = Counter[tuple[Size, ...]]()
        for at, (text, value) in enumerate(lines):
            bodies[value.varies].append(f"{value.name} = {text}")
            alive |= {value.name: tuple(each.size for each in value.axes)} if value.axes else {}
            counts |= Counter(alive.values())
            if spent := [name for name in alive if last.get(name) == at and varies[name] == value.varies]:
                bodies[value.varies].append(f"del {', '.join(spent)}")
                alive = {name: shape for name, shape in alive.items() if name not in spent}
        inner = ["def run(theta):", *(f"    {line}" for line in (*bodies[True], returned)), "return run"]
        return "\n    ".join(["def bind(data, sizes, totals):", *bodies[False], *inner]), counts

    def _order(self, axes: Any) -> tuple[Ix, ...]:
        return tuple(sorted(set(axes), key=lambda each: (each.size == self.rows, each)))

    def _line(self, text: str, axes: tuple[Ix, ...], varies: bool) -> Value:
        return self.lines.setdefault(text, Value(f"v{len(self.lines)}", axes, varies))._replace(axes=axes)

    def aligned(self, value: Value, axes: tuple[Ix, ...]) -> str:
        """Its name, arranged to broadcast along these axes."""
        own = [each for each in axes if each in value.axes]
        text = value.name
        if own != list(value.axes):
            text += f".transpose{tuple(value.axes.index(each) for each in own)}"
        marks = [":" if each in own else "None" for each in axes[axes.index(own[0]) :]] if own else []
        return text + f"[{', '.join(marks)}]" * ("None" in marks)

    def _apply(self, template: str, *values: Value) -> Value:
        axes = self._order(index for each in values for index in each.axes)
        text = template.format(*(self.aligned(each, axes) for each in values))
        return self._line(text, axes, any(each.varies for each in values))

    def _size(self, size: Size, extra: int = 0) -> str:
        offset = size.offset + extra
        if not size.name:
            return str(offset)
        return f"sizes[{self.sizes.index(size.name)}]" + f" + {offset}" * bool(offset)

    def _ends(self, index: Ix, first: int) -> tuple[int, str]:
        """As a half-open range, if the first of all places is numbered `first`."""
        return first + index.skips[0] + index.shift, self._size(
            index.size, first + index.shift - index.skips[1]
        )

    def value(self, term: Term) -> Value:
        if term not in self.done:
            general, back = renumbered(term)
            if general not in self.done:
                self.done[general] = self._value(general)
            found = self.done[general]
            self.done[term] = found._replace(axes=tuple(back[each] for each in found.axes))
        return self.done[term]

    def _value(self, term: Term) -> Value:
        if term.number is not None:
            return self._number(term.number)
        match term.op:
            case "variable":
                return self._variable(term)
            case "add" if term.is_sum:
                return self._added([(c, self.value(each)) for each, c in term.parts.items()])
            case "add" | "mul":
                return self._product(term.scaled[0], term.factors)
            case "sum":
                return self._sum(term.indices[0], term.args[0])
            case "prod" | "greatest":
                return self._reduced(term.op, term.indices[0], self.value(term.args[0]))
            case "size":
                return self._line(f"np.float64(totals[{self.sizes.index(term.data)}])", (), False)
            case "share" if self.rows:
                count = self._size(self.rows)
                return self._line(f"({count}) / np.float64({count.replace('sizes', 'totals')})", (), False)
            case "index" | "delta":
                places = [self._places(each) for each in term.indices]
                return self._apply("1.0 * ({} == {})", *places) if places[1:] else places[0]
            case "held":
                return self.value(term.args[0])
            case "holds":
                template = f"{{}} {_RELATIONS[term.data]} {{}}"
            case "polygamma":
                template = f"kernels.polygamma({term.data:d}, {{}})"
            case _:
                template = _CALLS[term.op]
        if term.op in ("gammaln", "polygamma") and (counts := _counts_in(term.args[0])):
            return self._looked_up(template, self.value(counts), self.value(term.args[0] - counts))
        return self._apply(template, *map(self.value, term.args))

    def _looked_up(self, template: str, counts: Value, rest: Value) -> Value:
        """log Γ(y_i + r) takes few values, however many rows there are."""
        table = self._line(f"kernels.tabulate({counts.name})", counts.axes, False).name
        text = template.format(f"{table}[0] + {rest.name}") + f"[{table}[1]]"
        return self._line(text, counts.axes, rest.varies)

    def _number(self, value: Number) -> Value:
        return self._line(f"np.float64('{as_float(value)!r}')", (), False)

    def _places(self, index: Ix) -> Value:
        if index.number == FIXED:
            return self._line(f"np.float64({self._size(index.size)})", (), False)
        return self._line(
            "np.arange({}, {}, dtype=float)".format(*self._ends(index, 1)), (index.base,), False
        )

    def _variable(self, term: Term) -> Value:
        source = self.inputs[term.data]
        picks = [
            self._size(each.size, -1) if each.number == FIXED else "{}:{}".format(*self._ends(each, 0))
            for each in term.indices
        ]
        own = [each.base for each in term.indices if each.number != FIXED]
        axes, text = self._order(own), source.name + f"[{', '.join(picks)}]" * bool(picks)
        if own != list(axes):
            text = f"np.einsum({text}, {[axes.index(each) for each in own]}, {list(range(len(axes)))})"
        return self._line(
            text if source.varies or not axes else f"np.ascontiguousarray({text})", axes, source.varies
        )

    def _turn(self, value: Value) -> tuple:
        """Small arrays meet first, and data before parameters, so that the least is done at each call."""
        return any(each.size == self.rows for each in value.axes), len(value.axes), value.axes, value.varies

    def _added(self, parts: list[tuple[Number, Value]]) -> Value:
        """In the order written where that is a difference of large numbers, as x - a - b may be."""
        (scale, total), *others = parts
        if scale == -1 and others and others[0][0] == 1:
            (scale, total), others[0] = others[0], (scale, total)
        total = self._scaled(scale, total)
        for scale, value in others:
            total = self._apply("{} + {}" if scale > 0 else "{} - {}", total, self._scaled(abs(scale), value))
        return total

    def _scaled(self, scale: Number, value: Value) -> Value:
        return value if scale == 1 else self._times(self._number(scale), value)

    def _times(self, first: Value, second: Value) -> Value:
        return self._apply("{} * {}", *sorted((first, second)))

    def _raised(self, base: Term, exponent: Number) -> Value:
        value = self.value(base)
        if exponent < 0:
            return self._apply("1.0 / {}", self._raised(base, -exponent))
        if exponent.denominator == 1 and exponent <= 8:
            return value if exponent == 1 else self._times(self._raised(base, exponent - 1), value)
        return self._apply(f"np.power({{}}, {as_float(exponent)!r})", value)

    def _product(self, scale: Number, factors: Mapping[Term, Number]) -> Value:
        values = [self._raised(base, power) for base, power in factors.items()]
        return self._multiplied(values + [self._number(scale)] * (scale != 1 or not values))

    def _multiplied(self, values: list[Value]) -> Value:
        return reduce(self._times, sorted(values, key=self._turn))

    def _sum(self, index: Ix, body: Term) -> Value:
        """A sum of products is a matrix product, which never forms them all."""
        if body.is_sum and len(body.free) > 1:
            return self._added([(c, self._sum(index, each)) for each, c in body.parts.items()])
        values = [self._raised(base, power) for base, power in body.factors.items()]
        fixed = [each for each in values if index not in each.axes]
        fixed += [self._number(body.scaled[0])] * (body.scaled[0] != 1)
        varying = sorted((each for each in values if index in each.axes), key=self._turn)
        for at, last in reversed(list(enumerate(varying))):
            others = varying[:at] + varying[at + 1 :]
            if others and all(set(each.axes) & set(last.axes) == {index} for each in others):
                return self._multiplied([self._contracted(index, self._multiplied(others), last), *fixed])
        return self._multiplied(
            [self._reduced("sum", index, self._multiplied(varying or [self._number(1)])), *fixed]
        )

    def _contracted(self, index: Ix, left: Value, right: Value) -> Value:
        rests = [tuple(each for each in value.axes if each != index) for value in (left, right)]
        first, second = self.aligned(left, (*rests[0], index)), self.aligned(right, (*rests[1], index))
        if len(rests[0]) > 1 or len(rests[1]) > 1:
            text = f"kernels.contract({first}, {second})"
        else:
            text = f"{first}.dot({second}{'.T' * len(rests[1])})"
        found = self._line(text, (*rests[0], *rests[1]), left.varies or right.varies)
        return found if found.axes == self._order(found.axes) else self._apply("{}", found)

    def _reduced(self, op: str, index: Ix, body: Value) -> Value:
        if index not in body.axes:
            body = self._apply("{} + 0 * {}", body, self._places(index))
        rest = tuple(each for each in body.axes if each != index)
        return self._line(
            f"{_REDUCTIONS[op]}.reduce({body.name}, {body.axes.index(index)})", rest, body.varies
        )
