"""Operations that build the tree and refuse shapes that do not fit."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from mlebook.notation.domains import REAL, Domain
from mlebook.notation.tree import ONE, Dim, Index, Node, Shape, Size, in_words, number


class Misfit(Exception):
    """The reader adds the place, and raises it as a NotationError."""


class Unreadable(Misfit):
    """The formula may be sound, but the checker has no meaning for it. A document takes it as opaque."""


def scalar(node: Node, role: str) -> Node:
    if not node.is_scalar:
        raise Misfit(f"{role} must be a scalar, but {node.source or 'this'} is {in_words(node.shape)}")
    return node


def within(node: Node, domain: Domain) -> Node:
    if domain == REAL:
        return node
    if node.shape[0].is_one or node.shape[1].is_one:
        return by_component(lambda each: Node("within", each, data=domain), node)
    return scalar(node, "this parameter")


def square(node: Node, role: str) -> Node:
    if not node.shape[0].unify(node.shape[1]):
        raise Misfit(f"{role} needs a square matrix, but {node.source or 'this'} is {in_words(node.shape)}")
    return node


def table(shape: Shape, entry: Callable[[Index | None, Index | None], Node]) -> Node:
    row, column = (None if dim.is_one else Index("", dim) for dim in shape)
    body = entry(row, column)
    return Node("table", body, data=(row, column), shape=shape) if row or column else body


def component(node: Node, row: Index | None, column: Index | None) -> Node:
    return Node("component", node, data=(row, column)) if row or column else node


def sum_of_entries(shape: Shape, entry: Callable[[Index | None, Index | None], Node]) -> Node:
    indices = [None if dim.is_one else Index("", dim) for dim in shape]
    body = entry(*indices)
    for index in filter(None, indices):
        body = Node("sum", body, data=(index, ()))
    return body


def delta(first: Index | None, second: Index | None) -> Node:
    return Node("delta", data=(first, second)) if first else number(1)


def matrix(rows: list[list[Node]]) -> Node:
    """A matrix that is written out."""
    if len({len(row) for row in rows}) > 1:
        raise Misfit("the rows of this matrix differ in length")
    if not all(entry.is_scalar for row in rows for entry in row):
        raise Unreadable("the checker does not read a matrix of blocks")
    height, width = (Dim(Size("", count)) for count in (len(rows), len(rows[0])))

    def at(index: Index | None, place: int) -> Node:
        return delta(index, index and Index(str(place), index.dim, Size("", place)))

    cells = [(j, k, entry) for j, row in enumerate(rows, 1) for k, entry in enumerate(row, 1)]
    return table(
        (height, width), lambda *to: add(*(multiply(at(to[0], j), at(to[1], k), x) for j, k, x in cells))
    )


def filled(shape: Shape, value: int) -> Node:
    return table(shape, lambda *_: number(value))


def by_component(operation: Callable[..., Node], *nodes: Node) -> Node:
    """A function of scalars, taken of each component of a vector. Of a matrix it could mean two things."""
    arrays = [node for node in nodes if not node.is_scalar]
    if not arrays:
        return operation(*nodes)
    shape = alike(arrays, "the arguments")[0].shape
    if not (shape[0].is_one or shape[1].is_one):
        scalar(arrays[0], "the argument of this function")

    def part(node: Node, *place: Index | None) -> Node:
        entry = node if node.is_scalar else component(node, *place)
        entry.written = node.written
        return entry

    return table(shape, lambda *place: operation(*(part(node, *place) for node in nodes)))


def identity(dim: Dim) -> Node:
    return table((dim, dim), delta)


def alike(nodes: list[Node], role: str) -> list[Node]:
    """Give the nodes one shape; a plain 0 takes the shape of the others."""
    shaped = [node for node in nodes if node.op != "number" or node.data != 0] or nodes
    shape = shaped[0].shape
    for node in shaped[1:]:
        if not (shape[0].unify(node.shape[0]) and shape[1].unify(node.shape[1])):
            raise Misfit(f"{role} differ in shape: {in_words(shape)} and {in_words(node.shape)}")
    return [filled(shape, 0) if node.is_scalar and not shaped[0].is_scalar else node for node in nodes]


def with_shape(node: Node, shape: Shape, role: str) -> Node:
    return alike([node, Node("wanted", shape=shape)], role)[0]


def add(*terms: Node) -> Node:
    """A plain 1 added to a vector is a vector of ones."""
    fitted = list(terms)
    if vector := next((term for term in terms if term.shape[0].is_one != term.shape[1].is_one), None):
        is_unit = [term.op == "number" and abs(term.data) == 1 for term in terms]
        fitted = [
            filled(vector.shape, each.data) if unit else each
            for each, unit in zip(terms, is_unit, strict=True)
        ]
    fitted = alike(fitted, "the terms")
    return Node("add", *fitted, shape=fitted[0].shape)


def negative(node: Node) -> Node:
    return number(-node.data) if node.op == "number" else Node("negative", node, shape=node.shape)


def subtract(left: Node, right: Node) -> Node:
    return add(left, negative(right))


def multiply(left: Node, *others: Node) -> Node:
    for right in others:
        if left.is_scalar or right.is_scalar:
            factor, other = (left, right) if left.is_scalar else (right, left)
            left = Node("scale", factor, other, shape=other.shape)
        elif left.shape[1].unify(right.shape[0]):
            left = Node("matmul", left, right, shape=(left.shape[0], right.shape[1]))
        else:
            raise Misfit(f"{in_words(left.shape)} cannot be multiplied by {in_words(right.shape)}")
    return left


def divide(top: Node, bottom: Node) -> Node:
    if top.op == bottom.op == "number" and bottom.data:
        return number(top.data / bottom.data)
    return Node("divide", top, scalar(bottom, "a denominator"), shape=top.shape)


def transpose(node: Node) -> Node:
    return node if node.is_scalar else Node("transpose", node, shape=(node.shape[1], node.shape[0]))


def power(base: Node, exponent: Node) -> Node:
    if base.op == "constant" and base.data == "e":
        return function("exp", exponent)
    whole = scalar(exponent, "an exponent").op == "number" and exponent.data.denominator == 1
    if base.is_scalar:
        if whole and exponent.data % 2 == 0 and base.data == "root":  # the square of a norm has no root in it
            return power(base.args[0], number(exponent.data / 2))
        if whole and exponent.data % 2 == 0 and base.op == "function" and base.data == "abs":
            base = base.args[0]
        return Node("power", base, exponent)
    square(base, "a power")
    if not whole or not 0 < abs(exponent.data) <= 8:
        raise Unreadable("a matrix may be raised only to a whole power from -8 to 8, other than 0")
    factor = base if exponent.data > 0 else Node("inverse", base, shape=base.shape)
    return multiply(*[factor] * int(abs(exponent.data)))


def root(node: Node) -> Node:
    """The square root of something that is a square by definition."""
    return Node("power", scalar(node, "a square"), number(Fraction(1, 2)), data="root")


def function(name: str | int, argument: Node) -> Node:
    return by_component(lambda each: Node("function", each, data=name), argument)


def factorial(node: Node) -> Node:
    above = add(scalar(node, "the argument of a factorial"), number(1))
    above.written = f"{node.source} + 1"
    return function("gamma", above)


def elementwise(left: Node, right: Node) -> Node:
    if left.is_scalar:
        raise Misfit("this sign is read only as the entrywise product of vectors or matrices")
    left, right = alike([left, right], "the factors")
    return table(left.shape, lambda *place: multiply(component(left, *place), component(right, *place)))


def inner(left: Node, right: Node) -> Node:
    left, right = alike([left, right], "the factors")
    return sum_of_entries(
        left.shape, lambda *place: multiply(component(left, *place), component(right, *place))
    )


def squared_length(node: Node) -> Node:
    return sum_of_entries(node.shape, lambda *place: power(component(node, *place), number(2)))


def norm(node: Node, kind: str | None) -> Node:
    is_matrix = not (node.shape[0].is_one or node.shape[1].is_one)
    if kind == "1" and not is_matrix:
        return sum_of_entries(node.shape, lambda *place: function("abs", component(node, *place)))
    if kind not in (("F",) if is_matrix else (None, "2", "F")):
        raise Unreadable(r"the checker reads the 1-norm and 2-norm of a vector, and \|A\|_F for a matrix")
    return root(squared_length(node))


def determinant(node: Node) -> Node:
    return node if node.is_scalar else Node("det", square(node, "a determinant"))


def bars(node: Node) -> Node:
    if node.shape[0].is_one != node.shape[1].is_one:
        raise Misfit(rf"{node.source} is {in_words(node.shape)}; write its length as \|x\|")
    return Node("function", node, data="abs") if node.is_scalar else determinant(node)


def trace(node: Node) -> Node:
    return sum_of_entries(
        (square(node, "a trace").shape[0], ONE), lambda index, _: component(node, index, index)
    )


def diagonal(node: Node) -> Node:
    rows, columns = node.shape
    if columns.is_one:
        return table(
            (rows, rows), lambda row, column: multiply(delta(row, column), component(node, row, None))
        )
    return table((square(node, "diag").shape[0], ONE), lambda index, _: component(node, index, index))


def _maximum(first: Node, second: Node) -> Node:
    return divide(add(first, second, function("abs", subtract(first, second))), number(2))


def binomial(top: Node, bottom: Node) -> Node:
    rest = subtract(top, bottom)
    rest.written = f"{top.source} - ({bottom.source})"
    return divide(factorial(top), multiply(factorial(bottom), factorial(rest)))


# The functions that are not defined in terms of others, by name and number of arguments.
FUNCTIONS: dict[tuple[str, int], Callable[..., Node]] = {
    **{(name, 1): partial(function, name) for name in ("log", "exp", "erf", "gamma", "sin", "cos", "arctan")},
    ("digamma", 1): partial(function, 0),
    ("det", 1): determinant,
    ("tr", 1): trace,
    ("diag", 1): diagonal,
    ("max", 2): partial(by_component, _maximum),
    ("min", 2): partial(by_component, lambda x, y: negative(_maximum(negative(x), negative(y)))),
}
