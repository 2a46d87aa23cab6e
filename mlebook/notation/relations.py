"""Two sides and a sign as one typed relation, with the indices that it is meant for."""

from collections.abc import Container, Mapping

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation import shapes
from mlebook.notation.indices import Env
from mlebook.notation.lookup import Names
from mlebook.notation.reach import free_letters
from mlebook.notation.sets import size_of
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.statements import COMPARISONS, Statement
from mlebook.notation.tree import Index, Node, Relation, Size, in_words, number

_SCALAR_ORDER = {"prec": "<", "preceq": "<=", "succ": ">", "succeq": ">="}


def relation(
    names: Names,
    statement: Statement,
    env: Env,
    sizes: Mapping[Name, Size] = {},
    shared: Mapping[Name, Index] = {},
) -> Relation:
    """`sizes` are ranges for its free indices, and `shared` those that it has in common with another."""
    spans = {letter: size_of(last) for letter, _, last in statement.limits.ranges} | dict(sizes)
    names.free = {letter: names.new_index(letter, size) for letter, size in spans.items()} | dict(shared)
    sides = [names.setting.scoped(side) for side in (statement.left, statement.right)]
    nodes = [names.read(side, env) for side in sides]
    _check_pairs(sides, names.free)
    try:
        sign, nodes = compared(names, COMPARISONS[statement.relation], nodes)
        for first, second in _apart(names, statement):
            nodes = _except(sign, nodes, shapes.delta(first, second))
    except Misfit as misfit:
        raise sides[1].error(str(misfit)) from None
    names.letters |= set(names.free)
    return Relation(nodes[0], sign, nodes[1], statement.latex)


def holds(names: Names, statement: Statement, env: Env) -> Node:
    """A relation as a condition inside a formula."""
    outer = names.free
    try:
        read = relation(names, statement, env)
    finally:
        names.free = outer
    own = tuple(index for index in read.indices if index not in env.indices.values())
    return Node("holds", read.left, read.right, data=(read.relation, own))


def compared(names: Names, sign: str, sides: list[Node]) -> tuple[str, list[Node]]:
    is_order = sign in _SCALAR_ORDER.values()
    columns = [side for side in sides if side.shape[1].is_one and not side.is_scalar]
    if is_order and columns and any(side.op == "number" for side in sides):  # w > 0 speaks of each component
        index = Index("i", columns[0].shape[0])
        sides = [shapes.component(side, index, None) if side in columns else side for side in sides]
    if sign in _SCALAR_ORDER:
        names.widen(*(side for side in sides if names.origins.get(side, Name("")).is_capital), rank=2)
    sides = shapes.alike(names.matched(sides), "the two sides")
    if sides[0].is_scalar:
        return _SCALAR_ORDER.get(sign, sign), sides
    if is_order:
        raise Misfit(rf"each side is {in_words(sides[0].shape)}; use \preceq, or compare components")
    if sign in _SCALAR_ORDER:
        shapes.square(sides[0], "this relation")
    return sign, sides


def _apart(names: Names, statement: Statement) -> list[tuple[Index, Index]]:
    """The pairs of indices at whose meeting it says nothing."""
    found = [
        (names.free[letter], Index("1", names.free[letter].dim, Size("", 1)))
        for letter, first, _ in statement.limits.ranges
        if first == 2
    ]
    if any(first == 0 for _, first, _ in statement.limits.ranges):
        raise Unreadable("an index is a whole number from 1 up")
    for pair in (*statement.limits.distinct, *names.setting.distinct):
        if all(letter in names.free for letter in pair):
            found.append((names.free[pair[0]], names.free[pair[1]]))
        elif pair in statement.limits.distinct or names.undeclared.keys() & pair:
            raise Misfit(f"{pair[0]} ≠ {pair[1]} is read only where both are free indices")
    return found


def _except(sign: str, sides: list[Node], meeting: Node) -> list[Node]:
    """Sides that stand in the relation trivially where `meeting` is 1."""
    left, right = (shapes.multiply(shapes.subtract(number(1), meeting), side) for side in sides)
    if sign in ("=", "<=", ">="):
        return [left, right]
    if not left.is_scalar:
        raise Misfit("a strict relation between arrays cannot be limited to indices that differ")
    return [left, shapes.add(right, meeting)] if sign == "<" else [shapes.add(left, meeting), right]


def _check_pairs(sides: list[Syntax], free: Container[Name]) -> None:
    """If j is found nowhere else, a sum over i ≠ j is surely meant to run over both."""
    parts = [part for side in sides for part in side.walk()]
    for total in (part for part in parts if part.kind == "sum"):
        for other in (limit.children[0] for limit in total.scripts if limit.kind == "except"):
            inside = {id(part) for part in total.walk()}
            is_elsewhere = any(part.value == other.value and id(part) not in inside for part in parts)
            if other.value in free and other.value in free_letters(total.children[0]) and not is_elsewhere:
                raise other.error(f"if {other.source} runs too, give it a sum of its own")
