"""The shape-checked tree that the prover and the evaluator both read, and nothing else that they share.

number, constant     data: a Fraction; "pi" or "e"
variable             data: (Variable, the indices of a family's member)
index                data: an Index, used as a number
nudge                data: a Nudge; it is 0, and a derivative is taken by it
add, negative, scale, matmul, divide, power, transpose, inverse, det
function             data: log, exp, abs, erf, gamma, sin, cos, arctan, or the order of a polygamma function
component, table     data: (row, column) indices, None for a side of length one
delta                data: two indices
sum, prod            data: (Index, the indices that it skips)
derivative           data: the Nudge
unknown              data: (name, Domain); an unspecified smooth function of its arguments
expectation          the body, then a "law" for each random variable in it
law                  data: (Variable, indices, name, its groups of independent variables); its parameters
within               data: a Domain; its argument, which is defined only if it lies there
holds                data: (a relation, the indices that it is meant for); the two sides
cases                a value and then a "holds" for each case; a last value alone is for all other cases
greatest             data: (Index, ()); the largest value over the index
optimum              data: an Optimum; the body, the point, and a "holds" for each constraint
series, integral     data: (the bound Variable, the name of its region); the body, and any two limits
ends                 the same; the body at the upper limit less the body at the lower
infinity             only as a limit, perhaps under "negative"
"""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation.domains import REAL, Domain


class Size(NamedTuple):
    """A named size plus a whole number: n, d + 1, or with no name, 3."""

    name: str
    offset: int = 0

    def __str__(self) -> str:
        return f"{self.name}{self.offset:+}".removesuffix("+0") if self.name else str(self.offset)


class Dim:
    """A length that may not be known yet: that of I, of 0, or of a free index."""

    def __init__(self, size: Size | None = None) -> None:
        self._size, self._same = size, self

    def root(self) -> "Dim":
        dim = self
        while dim._same is not dim:
            dim = dim._same
        return dim

    @property
    def size(self) -> Size | None:
        return self.root()._size

    @property
    def is_one(self) -> bool:
        return self.root()._size == ("", 1)

    def unify(self, other: "Dim") -> bool:
        unknown, known = (self.root(), other.root()) if self.size is None else (other.root(), self.root())
        if unknown.size is None and not known.is_one:
            unknown._same = known
        return unknown.size == known.size


ONE = Dim(Size("", 1))
Shape = tuple[Dim, Dim]
SCALAR: Shape = (ONE, ONE)


def in_words(shape: Shape) -> str:
    rows, columns = (str(dim.size or "any") for dim in shape)
    if shape[1].is_one:
        return "a scalar" if shape[0].is_one else f"a vector of length {rows}"
    return f"a row of length {columns}" if shape[0].is_one else f"a matrix of shape {rows} × {columns}"


@dataclass(eq=False)
class Index:
    letter: str
    dim: Dim = field(default_factory=Dim)
    position: Size | None = None  # set for a fixed place, as in x_1 and x_n
    shift: "tuple[Index, int] | None" = None  # set for x_{i+1}

    @property
    def base(self) -> "Index":
        return self.shift[0] if self.shift else self


class Nudge:
    """A small change to one variable."""


@dataclass(frozen=True)
class Variable:
    """A scalar, vector or matrix, or an endless family of them."""

    name: Name
    shape: Shape = field(default=SCALAR, compare=False)
    axes: int = field(default=0, compare=False)
    domain: Domain = field(default=REAL, compare=False)

    @cached_property
    def key(self) -> str:
        return str(self.name)

    @property
    def lengths(self) -> list[Dim]:
        return [dim for dim in self.shape if not dim.is_one]


class Optimum(NamedTuple):
    variables: tuple[Variable, ...]  # bound here, each with the domain that it ranges over
    sense: int  # 1 for a maximum, and -1 for a minimum
    is_point: bool  # whether the one place where it is reached is meant, or the value there


class Node:
    __slots__ = ("args", "data", "depth", "free", "op", "shape", "weight", "written")

    def __init__(self, op: str, *args: "Node", data: Any = None, shape: Shape = SCALAR) -> None:
        self.op, self.args, self.data, self.shape = op, args, data, shape
        self.written: Syntax | str | None = None  # what it was read from
        self.depth: int = 1 + max((arg.depth for arg in args), default=0)
        self.weight: int = 1 + sum(arg.weight for arg in args)
        inner = frozenset[Any]().union(*(arg.free for arg in args))
        self.free: frozenset[Any] = _free(op, args, data, inner)  # its variables, indices and nudges

    @property
    def source(self) -> str:
        return self.written.source if isinstance(self.written, Syntax) else self.written or ""

    @property
    def is_scalar(self) -> bool:
        return self.shape[0].is_one and self.shape[1].is_one

    def walk(self) -> list["Node"]:
        """Each node once, parents first."""
        seen, stack = {}, [self]
        while stack:
            node = stack.pop()
            if id(node) not in seen:
                seen[id(node)] = node
                stack += reversed(node.args)
        return list(seen.values())


def _free(op: str, args: tuple[Node, ...], data: Any, inner: frozenset[Any]) -> frozenset[Any]:
    match op:
        case "variable":
            return frozenset((data[0], *(index.base for index in data[1])))
        case "index" | "nudge":
            return frozenset((data,))
        case "component" | "delta":
            return inner | {index.base for index in data if index}
        case "table":
            return inner - set(data)
        case "law" | "holds":
            return inner - set(data[1])
        case "sum" | "prod" | "greatest":
            return inner - {data[0]} | set(data[1])
        case "derivative":
            return inner - {data}
        case "series" | "integral" | "ends":
            return inner - {data[0]}
        case "optimum":
            return inner - set(data.variables)
        case "expectation":
            return inner - {law.data[0] for law in args[1:]}
    return inner


def variables_in(*nodes: Node) -> set[Variable]:
    return {item for node in nodes for item in node.free if isinstance(item, Variable)}


def number(value: int | Fraction) -> Node:
    return Node("number", data=Fraction(value))


@dataclass(frozen=True)
class Relation:
    left: Node
    relation: str  # = != < <= > >= prec preceq succ succeq
    right: Node
    source: str

    def nodes(self) -> list[Node]:
        return self.left.walk() + self.right.walk()

    @property
    def indices(self) -> list[Index]:
        """The free indices: the relation is meant for every value of each."""
        free = (item for item in self.left.free | self.right.free if isinstance(item, Index))
        return sorted((index for index in free if not index.position), key=lambda index: index.letter)


@dataclass(frozen=True)
class Problem:
    """One step, with everything that may be assumed."""

    claim: Relation
    hypotheses: tuple[Relation, ...]
    sizes: dict[str, Variable]
    # Assumed too, once shown to be defined. An index that one shares with the claim is the same there.
    premises: tuple[Relation, ...] = ()
    about: str = ""  # what a failure means, if its sides are not those of the step

    def nodes(self) -> list[Node]:
        return [node for each in (self.claim, *self.hypotheses, *self.premises) for node in each.nodes()]

    def ranges(self) -> set[Size]:
        """The length of every vector, and the range of every sum and product."""
        nodes = self.nodes()
        dims = [dim for node in nodes for dim in node.shape]
        dims += [node.data[0].dim for node in nodes if node.op in ("sum", "prod", "greatest")]
        return {dim.size for dim in dims if dim.size and not dim.is_one}

    def names(self) -> set[str]:
        """The sizes and variables that it uses."""
        return {size.name for size in self.ranges()} | {
            node.data[0].key for node in self.nodes() if node.op == "variable"
        }
