"""The tree to scalar expressions, one component at a time, noting what must hold for each to be defined.

Nothing here uses a hypothesis, so it is safe to differentiate what comes out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sympy import Add, Expr, Mul, Rational

from mlebook.notation import shapes, tree
from mlebook.notation.domains import Domain
from mlebook.notation.tree import Node
from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    GiveUp,
    Index,
    all_atoms,
    atom,
    atoms,
    count,
    delta,
    last_place,
    place,
    raised,
    substitute,
)

Env = Mapping[Any, Any]  # an Index for each of the tree's, and a Drawn for each variable being averaged over
Side = Index | None
# A derivative needs more than a value does: sqrt(u) exists at 0, but has no slope there.
TO_DIFFERENTIATE = {
    "nonnegative": "positive",
    "kink": "nonzero",
    "determinant": "invertible",
    "power": "varying base",
    "whole power": "varying exponent",
    "whole": "constant",
}


@dataclass(frozen=True)
class Condition:
    kind: str
    operands: tuple[Expr, ...]
    source: str
    is_implied: bool = True  # whether the tree needs it to have a value, or only the lowered form does


def _subscripts(node: Node) -> list[tree.Index]:
    """The indices with which a node chooses something, as against using one as a number."""
    if node.op in ("variable", "sum", "prod", "greatest", "law", "holds"):
        return list(node.data[1])
    return [index for index in node.data if index] if node.op in ("component", "delta") else []


def _stays_in_range(index: tree.Index, size: tree.Size, is_first_out: bool, is_last_out: bool) -> bool:
    by, length = index.shift[1] if index.shift else 0, index.dim.size
    needed = size.offset + (by == 1 and not is_last_out)
    fits = not length or (length.name == size.name and length.offset >= needed)
    return fits and (by == 1 or (by == -1 and is_first_out))


class Lowering:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.conditions: list[Condition] = []
        self.memo: dict[Any, Expr] = {}
        self.nudges: dict[tree.Nudge, Atom] = {}

    def need(self, kind: str, source: str, *operands: Expr) -> None:
        self.conditions.append(Condition(kind, operands, source))

    def disown(self, start: int) -> None:
        """The tree may have a value though the conditions noted since `start` fail."""
        self.conditions[start:] = [replace(each, is_implied=False) for each in self.conditions[start:]]

    def index(self, index: tree.Index, env: Env) -> Index:
        if index.shift:
            if index.shift not in env:
                raise GiveUp("a shifted index is followed only in a sum or product that keeps it in range")
            return env[index.shift]
        if not index.position:
            return env[index]
        if index.position.name:
            if index.position.offset < 0:
                self.need("positive", str(index.position), count(index.position))
            return Index(f"@{index.position}", index.position)
        if index.dim.size and index.position.offset > 1:
            self.need(
                "nonnegative",
                f"{index.dim.size} - {index.letter}",
                count(index.dim.size) - index.position.offset,
            )
        return place(index.position.offset)

    def sides(self, node: Node) -> list[Side]:
        return [None if dim.is_one else self.ctx.fresh(dim.size) for dim in node.shape]

    def whole(self, node: Node, env: Env) -> Expr:
        """A scalar, or a vector or matrix as a table of its entries."""
        sides = self.sides(node)
        body = self.entry(node, env, *sides)
        return atom("table", body, bound=tuple(filter(None, sides))) if any(sides) else body

    def entry(self, node: Node, env: Env, row: Side = None, column: Side = None) -> Expr:
        signature = (node, row, column, *(env.get(item) for item in node.free))
        if signature not in self.memo:
            self.ctx.spend(2)
            self.memo[signature] = self.build(node, env, row, column)
        return self.memo[signature]

    def build(self, node: Node, env: Env, row: Side, column: Side) -> Expr:
        args, data = node.args, node.data

        def same(arg: Node) -> Expr:
            return self.entry(arg, env, row, column)

        match node.op:
            case "variable":
                return self.variable(node, env, row, column)
            case "add":
                return Add(*map(same, args))
            case "negative":
                return -same(args[0])
            case "scale":
                return self.scaled(node, env, row, column)
            case "divide":
                top, bottom = same(args[0]), self.entry(args[1], env)
                self.need("nonzero", args[1].source, bottom)
                return top * raised(bottom, -1) if bottom != 0 else top
            case "transpose":
                return self.entry(args[0], env, column, row)
            case "matmul":
                return self.product(node, env, row, column)
            case "component":
                return self.component(node, env)
            case "table":
                return self.entry(
                    args[0],
                    {**env, **{own: at for own, at in zip(data, (row, column), strict=True) if own and at}},
                )
            case "power":
                return self.power(same(args[0]), same(args[1]), args[0].source)
            case "function":
                return self.function(data, same(args[0]), args[0].source)
            case "sum" | "prod":
                return self.big_operator(node, env, row, column)
            case "inverse" | "det":
                return self.matrix_function(node, env, row, column)
            case "derivative":
                return self.differentiated(same(args[0]), data)
            case "unknown":
                self.ctx.domains[data[0]] = data[1]
                layout = tuple(tuple(dim.is_one for dim in arg.shape) for arg in args)
                return atom("unknown", ONE, *(self.whole(arg, env) for arg in args), data=(data[0], layout))
            case "within":
                self.confine(value := same(args[0]), data, args[0].source)
                return value
        rule = self.ctx.theory.lowerings.get(node.op)
        return rule(self, node, env, row, column) if rule else self.leaf(node, env)

    def leaf(self, node: Node, env: Env) -> Expr:
        data = node.data
        match node.op:
            case "number":
                return Rational(data.numerator, data.denominator)
            case "constant":
                return atom("exp", ONE) if data == "e" else atom("pi")
            case "index":
                return self.position(data, env)
            case "nudge":
                return self.nudges.setdefault(data, atom("nudge", data=len(self.nudges)))
            case "delta":
                return delta(*(self.index(index, env) for index in data))
        raise GiveUp(f"the checker has no rule for this {node.op}")

    def position(self, index: tree.Index, env: Env) -> Expr:
        if isinstance(env.get(index), Expr):
            return env[index]
        own = self.index(index, env)
        if own.size and not own.is_fixed:
            room = count(own.size) - atom("index", indices=(self.ctx.fresh(own.size),))
            self.ctx.supports.setdefault(own.size, room)
        return atom("index", indices=(own,))

    def confine(self, value: Expr, domain: Domain, source: str) -> None:
        for end, sense in ((domain.lower, 1), (domain.upper, -1)):
            if end:
                self.need("within", source, sense * (value - Rational(end.value)), Rational(end.strict))
        if domain.integer:
            self.need("whole", source, value)

    def scaled(self, node: Node, env: Env, row: Side, column: Side) -> Expr:
        factor, start = self.entry(node.args[0], env), len(self.conditions)
        other = self.entry(node.args[1], env, row, column)
        if any(each.head == "delta" for each in atoms(factor)):
            self.disown(start)  # this is how a relation is limited to i ≠ j
        return factor * other

    def product(self, node: Node, env: Env, row: Side, column: Side) -> Expr:
        left, right = node.args
        if left.shape[1].is_one:
            return self.entry(left, env, row, None) * self.entry(right, env, None, column)
        inner = self.ctx.fresh(left.shape[1].size)
        return atom(
            "sum",
            self.entry(left, env, row, inner) * self.entry(right, env, inner, column),
            bound=(inner,),
        )

    def variable(self, node: Node, env: Env, row: Side, column: Side) -> Expr:
        variable, member = node.data
        if isinstance(name := env.get(variable, variable.key), Expr):
            return name  # it is the variable of an integral or a series
        self.ctx.domains.setdefault(name, variable.domain)
        self.ctx.families |= {name} if member else set()
        indices = (*(self.index(index, env) for index in member), *filter(None, (row, column)))
        return atom("variable", data=name, indices=indices)

    def component(self, node: Node, env: Env) -> Expr:
        array, (row, column) = node.args[0], (index and self.index(index, env) for index in node.data)
        is_special = row == column or any(index and index.is_fixed for index in (row, column))
        if is_special and array.op != "variable":
            self.whole(array, env)  # the entries that are not picked must be defined too
        return self.entry(array, env, row, column)

    def power(self, base: Expr, exponent: Expr, source: str) -> Expr:
        if exponent.is_Integer:
            if exponent < 0:
                self.need("nonzero", source, base)
            return raised(base, exponent) if base != 0 or exponent >= 0 else ZERO
        if exponent.is_Rational:
            self.need("nonnegative" if exponent > 0 else "positive", source, base)
        else:
            self.need("power", source, base, exponent)
        return atom("power", base, exponent)

    def function(self, name: str | int, argument: Expr, source: str) -> Expr:
        if name not in ("exp", "erf", "sin", "cos", "arctan"):
            self.need("kink" if name == "abs" else "positive", source, argument)
        return atom(name, argument) if isinstance(name, str) else atom("polygamma", argument, data=name)

    def big_operator(self, node: Node, env: Env, row: Side, column: Side) -> Expr:
        own, skipped = node.data
        size, places = own.dim.size, [other.position for other in skipped]
        is_first_out, is_last_out = tree.Size("", 1) in places, size in places
        uses = [index for part in node.args[0].walk() for index in _subscripts(part) if index.base is own]
        if (
            node.op == "sum"
            and node.is_scalar
            and not uses
            and 0 < len(skipped) == is_first_out + is_last_out
        ):
            ends = ONE + int(is_first_out), count(size) - int(is_last_out)
            return self.ctx.theory.lowerings["sum of a formula"](self, node, env, ends)
        shifts = sorted({use.shift[1] for use in uses if use.shift})
        if not all(_stays_in_range(use, size, is_first_out, is_last_out) for use in uses if use.shift):
            raise GiveUp("a shifted index may leave its range")
        whole = self.over_places(node, env, shifts, row, column)
        if 1 not in shifts or is_last_out:
            return whole
        if skipped:
            raise GiveUp("a shifted index may leave its range")
        past = {own: last_place(size), (own, 1): last_place(size._replace(offset=size.offset + 1))}
        last = self.entry(node.args[0], {**env, **past}, row, column)
        return whole + last if node.op == "sum" else whole * last

    def over_places(self, node: Node, env: Env, shifts: list[int], row: Side, column: Side) -> Expr:
        """A shifted index is one more to run over, with only the neighbouring places kept."""
        own, skipped = node.data
        index, start = self.ctx.fresh(own.dim.size), len(self.conditions)
        beside = {(own, by): self.ctx.fresh(own.dim.size) for by in shifts}
        body = self.entry(node.args[0], {**env, own: index, **beside}, row, column)
        if skipped or beside:
            self.disown(start)  # a skipped term is still there in the lowered form, times 0
        links = (atom("next", indices=(index, other)[::by]) for (_, by), other in beside.items())
        kept = Mul(*(1 - delta(index, self.index(other, env)) for other in skipped), *links)
        if node.op == "sum":
            return atom("sum", body * kept, bound=(index, *beside.values()))
        self.need("kink", node.args[0].source, body)
        whole = atom("power", body, kept) if kept != 1 else body
        for each in (*beside.values(), index):
            whole = atom("prod", whole, bound=(each,))
        return whole

    def matrix_function(self, node: Node, env: Env, row: Side, column: Side) -> Expr:
        matrix = node.args[0]
        if matrix.op == "matmul" and matrix.args[0].shape[0].size == matrix.args[0].shape[1].size:
            parts = [Node(node.op, factor, shape=node.shape) for factor in reversed(matrix.args)]
            return self.entry(shapes.multiply(*parts), env, row, column)
        table = self.whole(matrix, env)
        self.need("invertible" if node.op == "inverse" else "determinant", matrix.source, table)
        return atom(node.op, table, indices=tuple(filter(None, (row, column))))

    def differentiated(self, body: Expr, nudge: tree.Nudge) -> Expr:
        if nudge not in self.nudges:
            return ZERO
        by, later = self.nudges[nudge], []
        for position, condition in enumerate(self.conditions):
            varies = [by in all_atoms(operand) for operand in condition.operands]
            if any(varies):
                kind = (
                    "varying exponent"
                    if any(varies[1:])
                    else TO_DIFFERENTIATE.get(condition.kind, condition.kind)
                )
                operands = tuple(substitute(operand, {by: ZERO}) for operand in condition.operands)
                if condition.kind in ("convergent", "ends"):  # its derivative must have a value too
                    rate = substitute(derivative(self.ctx, condition.operands[0], by), {by: ZERO})
                    later.append(replace(condition, operands=(rate,)))
                self.conditions[position] = Condition(
                    kind, operands, condition.source, condition.is_implied and kind == condition.kind
                )
        self.conditions += later
        self.ctx.spend(len(self.conditions) // 4)
        return substitute(derivative(self.ctx, body, by), {by: ZERO})
