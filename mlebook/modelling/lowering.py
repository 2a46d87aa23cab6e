"""The checker's tree of scalars, vectors and matrices, to scalar terms in index notation."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import count

from mlebook.latex.errors import NotationError
from mlebook.latex.syntax import Syntax
from mlebook.modelling import terms
from mlebook.modelling.terms import FIXED, HALF, ONE, PI, ZERO, Ix, Symbol, Term
from mlebook.notation.tree import Dim, Index, Node, Size, Variable

Place = tuple[Ix | None, Ix | None]  # a row and a column, where there is more than one
Env = Mapping[Index, Ix]
NOWHERE: Place = (None, None)
MAX_WRITTEN_OUT = 3  # the largest matrix whose inverse and determinant are written out
_UNFIT = {
    "unknown": r"has no formula. In `given`, define the function with :=, or put the name \in \mathbb{R}",
    "inverse": "is the inverse of a matrix, which a model takes only if diagonal or at most 3 × 3",
    "det": "is a determinant, which a model takes only if diagonal or at most 3 × 3",
    "series": "is a series, which a model cannot add up. Write it in closed form",
    "integral": "is an integral, which a model cannot take. Write it in closed form",
}


class Lowering:
    """`naming` may wrap the term of each name, call or density. No sum runs along the `numerals` axes."""

    def __init__(
        self,
        sizes: Collection[str],
        naming: Callable[[Syntax, Term], Term] = lambda _, term: term,
        numerals: Mapping[Variable, set[int]] = {},
    ) -> None:
        self.sizes, self.naming, self.numerals, self.numbers = sizes, naming, numerals, count(1000)
        self.letters: dict[Size, dict[str, None]] = {}  # those that the user runs over each size

    def index(self, dim: Dim, letter: str = "") -> Ix:
        assert dim.size
        self.letters.setdefault(dim.size, {}).update(dict.fromkeys([letter] * bool(letter)))
        return Ix(dim.size, next(self.numbers))

    def open(self, *nodes: Node) -> tuple[list[Term], dict[Index, Ix], Place]:
        """Any entry of nodes that have one shape, with an index for each that they leave free."""
        free = {each for node in nodes for each in node.free if isinstance(each, Index) and not each.position}
        env = {each: self.index(each.dim) for each in sorted(free, key=lambda each: each.letter)}
        row, column = (None if dim.is_one else self.index(dim) for dim in nodes[0].shape)
        return [self.entry(node, env, (row, column)) for node in nodes], env, (row, column)

    def entry(self, node: Node, env: Env, place: Place = NOWHERE) -> Term:
        rule = getattr(self, f"_{node.op}", None)
        if not rule:
            raise unfit(node)
        term = rule(node, env, NOWHERE if node.is_scalar else place)
        written = node.written
        is_named = isinstance(written, Syntax) and written.kind in ("name", "call", "apply")
        if is_named and node.is_scalar and term.args and term.number is None:
            return self.naming(written, term)  # type: ignore[arg-type]
        return term

    def _each(self, node: Node, env: Env, place: Place) -> list[Term]:
        return [self.entry(arg, env, place) for arg in node.args]

    def _at(self, index: Index, env: Env) -> Ix:
        if index.shift:
            return terms.moved(self._at(index.shift[0], env), index.shift[1])
        return Ix(index.position, FIXED) if index.position else env[index]

    def _number(self, node: Node, env: Env, place: Place) -> Term:
        return ONE * node.data

    def _constant(self, node: Node, env: Env, place: Place) -> Term:
        return PI if node.data == "pi" else terms.exp(ONE)

    def _variable(self, node: Node, env: Env, place: Place) -> Term:
        variable, members = node.data
        indices = (*(self._at(each, env) for each in members), *filter(None, place))
        if variable.key in self.sizes:
            return terms.whole(Size(variable.key))
        numerals = self.numerals.get(variable, ())
        places = tuple(
            index.size.offset if axis in numerals and is_numeral(index) else 0
            for axis, index in enumerate(indices)
        )
        live = tuple(index for index, numeral in zip(indices, places, strict=True) if not numeral)
        return Term("variable", data=Symbol(variable, places), indices=live)

    def _index(self, node: Node, env: Env, place: Place) -> Term:
        return Term("index", indices=(self._at(node.data, env),))

    def _add(self, node: Node, env: Env, place: Place) -> Term:
        return terms.add(*self._each(node, env, place))

    def _negative(self, node: Node, env: Env, place: Place) -> Term:
        return -self.entry(node.args[0], env, place)

    def _scale(self, node: Node, env: Env, place: Place) -> Term:
        return terms.multiply(*self._each(node, env, place))

    def _divide(self, node: Node, env: Env, place: Place) -> Term:
        top, bottom = self._each(node, env, place)
        return top / bottom

    def _power(self, node: Node, env: Env, place: Place) -> Term:
        return terms.power(*self._each(node, env, place))

    def _within(self, node: Node, env: Env, place: Place) -> Term:
        return self.entry(node.args[0], env, place)  # the checker proves that it is

    def _matmul(self, node: Node, env: Env, place: Place) -> Term:
        left, right = node.args

        def body(inner: Ix | None) -> Term:
            return self.entry(left, env, (place[0], inner)) * self.entry(right, env, (inner, place[1]))

        if left.shape[1].is_one:
            return body(None)
        inner = self.index(left.shape[1])
        general = body(inner)
        deltas = (each for each in general.walk() if each.op == "delta" and inner in each.indices)
        if (places := _few(inner.size)) and any(is_numeral(each.indices[1]) for each in deltas):
            return terms.add(*map(body, places))  # a matrix that is written out
        if other := terms.picked(general, inner):
            return terms.rename(general, {inner: other})
        return terms.bind("sum", inner, general)

    def _transpose(self, node: Node, env: Env, place: Place) -> Term:
        return self.entry(node.args[0], env, place[::-1])

    def _component(self, node: Node, env: Env, place: Place) -> Term:
        row, column = (each and self._at(each, env) for each in node.data)
        return self.entry(node.args[0], env, (row, column))

    def _table(self, node: Node, env: Env, place: Place) -> Term:
        own = {index: at for index, at in zip(node.data, place, strict=True) if index and at}
        return self.entry(node.args[0], {**env, **own})

    def _delta(self, node: Node, env: Env, place: Place) -> Term:
        return terms.delta(*(self._at(each, env) for each in node.data))

    def _sum(self, node: Node, env: Env, place: Place) -> Term:
        index, skipped = node.data
        own, others = self.index(index.dim, index.letter), [self._at(each, env) for each in skipped]
        ends = Ix(Size("", 1), FIXED), Ix(own.size, FIXED)
        own = own._replace(skips=(int(ends[0] in others), int(ends[1] in others)))
        body = self.entry(node.args[0], {**env, index: own}, place)
        for other in (each for each in others if each not in ends):
            if node.op != "sum":
                raise unfit(node)
            body *= ONE - terms.delta(own, other)
        return terms.bind(node.op, own, body)

    _prod = _greatest = _sum

    def _function(self, node: Node, env: Env, place: Place) -> Term:
        (argument,) = self._each(node, env, place)
        if node.data == "erf":
            return Term("Phi", argument * (ONE * 2) ** HALF) * 2 - 1
        if isinstance(node.data, int):
            return Term("polygamma", argument, data=node.data)
        rule = {"log": terms.log, "exp": terms.exp}.get(node.data)
        return rule(argument) if rule else Term(node.data, argument)

    def _derivative(self, node: Node, env: Env, place: Place) -> Term:
        """Only ψ' and ψ'' are read: a prime adds a nudge to the argument."""
        inner, order = node, 0
        while inner.op == "derivative":
            inner, order = inner.args[0], order + 1
        shifted = inner.args[0].args if inner.op == "function" and inner.data == 0 else ()
        if [each.op for each in shifted[1:]] != ["nudge"] * order:
            raise unfit(node)
        return Term("polygamma", self.entry(shifted[0], env), data=order)

    def _holds(self, node: Node, env: Env, place: Place) -> Term:
        return Term("holds", *self._each(node, env, place), data=node.data[0])

    def _cases(self, node: Node, env: Env, place: Place) -> Term:
        parts = self._each(node, env, place)
        term = parts.pop() if len(parts) % 2 else parts[-2]  # the checker proves that some case holds
        while parts:
            condition, value = parts.pop(), parts.pop()
            term = terms.when(condition, value, term)
        return term

    def _written_out(self, node: Node, env: Env) -> tuple[list[Ix], list[list[Term]]]:
        (matrix,) = node.args
        if not (places := _few(matrix.shape[0].size)):
            raise unfit(node)
        return places, [[self.entry(matrix, env, (row, column)) for column in places] for row in places]

    def _diagonal(self, matrix: Node, env: Env) -> tuple[Ix, Term] | None:
        """An index and the entry there, if the others are 0."""
        row, column = (self.index(dim) for dim in matrix.shape)
        entry = self.entry(matrix, env, (row, column))
        return (
            (row, terms.rename(entry, {column: row})) if terms.delta(row, column) in entry.factors else None
        )

    def _det(self, node: Node, env: Env, place: Place) -> Term:
        if diagonal := self._diagonal(node.args[0], env):
            index, entry = diagonal
            is_constant = index not in entry.free
            return (
                terms.power(entry, terms.length(index)) if is_constant else terms.bind("prod", index, entry)
            )
        return _determinant(self._written_out(node, env)[1])

    def _inverse(self, node: Node, env: Env, place: Place) -> Term:
        assert place[0] and place[1]
        if diagonal := self._diagonal(node.args[0], env):
            return terms.delta(place[0], place[1]) / terms.rename(diagonal[1], {diagonal[0]: place[0]})
        places, rows = self._written_out(node, env)
        cofactors = (
            terms.delta(place[0], first) * terms.delta(place[1], second) * _cofactor(rows, k, j)
            for j, first in enumerate(places)
            for k, second in enumerate(places)
        )
        return terms.add(*cofactors) / _determinant(rows)


def is_numeral(index: Ix) -> bool:
    return index.number == FIXED and not index.size.name


def _few(size: Size | None) -> list[Ix]:
    is_few = size and not size.name and size.offset <= MAX_WRITTEN_OUT
    return [Ix(Size("", at + 1), FIXED) for at in range(size.offset)] if size and is_few else []


def _cofactor(rows: Sequence[list[Term]], j: int, k: int) -> Term:
    minor = [row[:k] + row[k + 1 :] for at, row in enumerate(rows) if at != j]
    return _determinant(minor) * (-1) ** (j + k)


def _determinant(rows: Sequence[list[Term]]) -> Term:
    return sum((each * _cofactor(rows, 0, k) for k, each in enumerate(rows[0])), ZERO) if rows else ONE


def unfit(node: Node) -> NotationError:
    """What the checker reads, but no code can be made for."""
    problem = _UNFIT.get(node.op, "cannot be part of a model. Write it out with sums and ordinary functions")
    written = next((each.written for each in node.walk() if isinstance(each.written, Syntax)), None)
    message = f"{node.source or 'a part of this'} {problem}"
    return written.error(message) if written else NotationError(message)
