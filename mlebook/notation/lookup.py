"""What each name means at a place in a formula: a variable, an index or a definition to expand."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace

from mlebook.latex.names import BOLD, Name
from mlebook.latex.syntax import Syntax
from mlebook.notation import shapes
from mlebook.notation.declarations import Declarations
from mlebook.notation.domains import REAL, Domain
from mlebook.notation.functions import Definition
from mlebook.notation.guesses import MATRIX, VECTOR, Guesses, Revised
from mlebook.notation.indices import Env, Indices
from mlebook.notation.ranges import Use
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.tree import ONE, SCALAR, Dim, Index, Node, Shape, Size, Variable, in_words
from mlebook.notation.vocabulary import twins

_IDENTITIES, _ONES = (Name("I"), Name("I", BOLD)), (Name("1", BOLD), Name("1", r"\mathbb"))


class Names(Indices, ABC):
    """Variables and definitions, for the reading of one step."""

    def __init__(
        self, setting: Declarations, ranges: Mapping[Use, Size], guesses: Guesses, stacks: bool = True
    ) -> None:
        super().__init__(setting, ranges)
        self.guesses = guesses
        self.stacks, self.has_stacked = stacks, False  # whether y is the vector of the y_i
        self.undeclared: dict[Name, Syntax] = {}  # each with where it first stood
        self.origins: dict[Node, Name] = {}  # the nodes that stand for them
        self.outputs: dict[Name, Shape] = {}  # the shapes of the values of undeclared functions
        self.calls: dict[Name, str] = {}  # each of those functions, as it is first called
        self.sure: set[Name] = set()  # functions that are called on a name, and what is averaged alone
        self.notes: dict[object, str] = {}  # conventions that the reading follows
        self.doubts: dict[object, str] = {}  # readings that are too general to refute anything
        self.roots: set[Node] = set()  # of names defined by their squares
        self.letters: set[Name] = set()  # the free indices of every relation so far
        self.copies: dict[Name, int] = {}  # how many bound variables have been made from each name
        self.integrated: Syntax | None = None  # the variable of the last integral

    @abstractmethod
    def read(self, syntax: Syntax, env: Env) -> Node: ...

    def widen(self, *nodes: Node, rank: int = 0, why: str = "") -> None:
        self.guesses.widen(nodes, self.origins, rank, why)

    def matched(self, nodes: list[Node]) -> list[Node]:
        """Terms that must have one shape. If one is an array, so are the undeclared names of the others."""
        if array := next((node for node in nodes if not node.is_scalar), None):
            is_general = any(self.origins.get(part) in self.guesses.general for part in array.walk())
            is_square = not (array.shape[0].is_one or array.shape[1].is_one)
            self.widen(*nodes, rank=MATRIX if is_square else VECTOR, why="place" if is_general else "")
        return nodes

    def guessed_shape(self, name: Name) -> Shape:
        return {VECTOR: (Dim(), ONE), MATRIX: (Dim(), Dim())}.get(self.guesses.rank(name), SCALAR)

    def pick(self, node: Node, leaves: tuple[Syntax, ...], env: Env) -> Node:
        """A component of a vector or matrix."""
        if not leaves:
            return node
        self.widen(node, rank=min(len(leaves), MATRIX))
        return shapes.component(node, *self.place(node, leaves, env))

    def axes(self, name: Name) -> int | None:
        """How many indices a family takes; None if there is no such family."""
        if name in self.setting.definitions:
            return len(self.setting.definitions[name].head.indices)
        return self.variables[name].axes if name in self.variables else None

    def is_array(self, name: Name) -> bool:
        """Whether it is a vector or matrix whose subscripts choose components, not members of a family."""
        is_shaped = self.variables[name].lengths if name in self.variables else name in self.guesses.ranks
        return (
            bool(is_shaped) and name.members not in self.variables and name.members not in self.guesses.ranks
        )

    def locate(self, syntax: Syntax, env: Env) -> tuple[Name, tuple[Syntax, ...], tuple[Syntax, ...]]:
        """A name, the indices that choose a family's member, and those that choose a component."""
        name, leaves = syntax.value, syntax.children
        if not leaves:
            return name, (), ()
        is_family, whole = self.axes(name) is not None, name.whole if name.family == "_" else None
        if whole in env.values and (not is_family or self._is_of_argument(name, env)):
            return name.whole, (), leaves
        if not is_family and whole:
            if self.is_array(whole) or whole in self.setting.definitions:
                return whole, (), leaves
            if twin := self._whole_of(whole, len(leaves), env):
                self.notes[name] = f"${syntax.source}$ is taken to be a component of ${twin}$"
                return self.locate(syntax.but(value=twin.members), env)
            if (
                whole in self.setting.variables
                and whole not in self.setting.typed
                and not self.setting.is_open
            ):
                raise Misfit(f"{syntax.source} is not declared, and {whole} is not a vector")
        if not is_family or (name in self.undeclared and len(leaves) < self.variables[name].axes):
            self._assume_family(syntax, len(leaves))
        axes = self.axes(name) or 0
        if len(leaves) < axes and len(self.indices(leaves, env, axes)) != axes:
            raise Misfit(f"{name.whole} takes {axes} indices")
        return name, leaves[:axes], leaves[axes:]

    def _assume_family(self, syntax: Syntax, count: int) -> None:
        if syntax.value in self.undeclared:
            self.guesses.axes[syntax.value] = count
            raise Revised
        self.assume(syntax, self.guesses.axes.get(syntax.value, count if syntax.value.family == "_" else 1))

    def _is_of_argument(self, name: Name, env: Env) -> bool:
        """Whether x_i is a component of what was passed as x, and not a member of the family x_i."""
        has_scalar_members = name not in self.variables or not self.variables[name].lengths
        return not env.values[name.whole].is_scalar and (has_scalar_members or name.whole in env.parameters)

    def _whole_of(self, name: Name, count: int, env: Env) -> Name | None:
        """The bold vector or capital matrix whose components are commonly written with this plain letter."""
        for twin in twins(name)[1:]:
            found = self.setting.variables.get(twin) or self.setting.variables.get(twin.members)
            if found and found.axes + len(found.lengths) != count:
                raise Misfit(f"{name} is not declared; font is part of a name, so write {twin}")
            if found or twin in env.values or {twin, twin.members} & self.setting.definitions.keys():
                return twin
            if twin in self.undeclared and len(self.variables[twin].lengths) == count:
                return twin
        capital = name._replace(letter=name.letter.upper() if len(name.letter) == 1 else name.letter.title())
        matrices = (each for each in twins(capital) if each in self.variables and self.is_array(each))
        return next((each for each in matrices if count == len(self.variables[each].lengths) == 2), None)

    def assume(self, syntax: Syntax, axes: int = 0) -> None:
        """An iterate or a sample has the shape of its plain name, and a θ_0 that of the other θ_j."""
        name = syntax.value
        is_iterate = name.family == "^" or name.upper[:1] == ("(",)
        model = (
            self.setting.variables.get(name.stem if is_iterate else name.stem.members)
            if is_iterate or name.lower == ("0",)
            else None
        )
        if is_iterate:
            self.doubts[name] = f"${syntax.source}$ is taken to be an iterate or a sample, and not a power"
        elif model or r"\bar" in name.accents:
            self.doubts[name] = f"nothing says how ${syntax.source}$ is related to ${name.plain}$"
        self.variables[name] = Variable(name, model.shape if model else self.guessed_shape(name), axes)
        self.undeclared[name] = syntax

    def name(self, syntax: Syntax, env: Env) -> Node:
        name, leaves = syntax.value, syntax.children
        if not leaves and name in env.indices and name not in env.changes:
            return Node("index", data=env.indices[name])
        if leaves and (member := self._at_values(syntax, env)):
            return member
        is_known = any(
            name in each
            for each in (env.values, self.variables, self.setting.definitions, self.setting.sizes)
        )
        if (name in self.free or name in self.setting.index_sizes) and not (is_known or env.expanding):
            return Node("index", data=self.index(syntax, env))
        is_own = (
            is_known
            or (name.whole in self.variables and name.whole != Name(r"\delta"))
            or name.whole in env.values
        )
        if not is_own and not self.is_stacked(name) and (usual := self._conventional(syntax, env)):
            return usual
        name, members, components = self.locate(syntax, env)
        member = self.member(syntax.but(value=name), self.indices(members, env, self.axes(name) or 0), env)
        return self.pick(member, components, env)

    def _at_values(self, syntax: Syntax, env: Env) -> Node | None:
        """p_k where k is a value: a defined family takes any, and another's member 0 is a name of its own."""
        name, leaves = syntax.value, syntax.children
        values = [self.value_at(leaf, env) for leaf in leaves]
        if all(value is None or value.op == "index" for value in values):
            return None
        definition = self.setting.definitions.get(name)
        if definition and len(leaves) == len(definition.head.indices) == 1 and values[0]:
            return self.expand(definition, {}, env.bind({definition.head.indices[0]: values[0]}))
        zeros = [value is not None and value.op == "number" and value.data == 0 for value in values]
        if name.family != "_" or not zeros[0] or any(zeros[1:]):
            return None
        zeroth = name._replace(lower=("0",), family="_" if leaves[1:] else "")
        return self.name(syntax.but(value=zeroth, children=leaves[1:]), env)

    def _conventional(self, syntax: Syntax, env: Env) -> Node | None:
        name, leaves = syntax.value, syntax.children
        if name in (Name("e"), Name(r"\pi")):
            return Node("constant", data=name.letter.lstrip("\\"))
        is_pair = len(leaves) == 2 or (
            name.plain == Name(r"\delta")
            and [len(str(each.value)) for each in leaves if each.kind == "number"] == [2]
        )
        if name.whole in (Name(r"\delta"), *_IDENTITIES) and is_pair:
            first, second = self.indices(leaves, env, 2)
            self.fit(first, second.dim)
            return shapes.delta(first, second)
        if name.stem not in (*_IDENTITIES, *_ONES) or name.upper or len(name.lower) + len(leaves) > 1:
            return None
        dim = (
            Dim(self._length([*name.lower, *(leaf.value for leaf in leaves)][0], env))
            if name.lower or leaves
            else Dim()
        )
        return shapes.identity(dim) if name.stem in _IDENTITIES else shapes.filled((dim, ONE), 1)

    def _length(self, label: object, env: Env) -> Size:
        if not isinstance(label, Name):
            if str(label).isdigit() and int(str(label)):
                return Size("", int(str(label)))
            raise Unreadable("a dimension must be a letter or a number")
        if label in env.values or label in env.indices:
            raise Unreadable(f"{label} varies here, so it cannot be a dimension")
        self.size_names[str(label)] = label
        return Size(self.size(str(label)).key)

    def member(self, syntax: Syntax, indices: tuple[Index, ...], env: Env) -> Node:
        name = syntax.value
        node = env.values[name] if name in env.values else self._unchanged(syntax, indices, env)
        for change in env.changes.get(name, ()):
            node = change(node, indices)
        return node

    def is_stacked(self, name: Name) -> bool:
        """Whether p stands for the vector of the p_i."""
        if name.family or name in self.setting.definitions or name in self.setting.sizes:
            return False
        if name in self.setting.variables:
            return name.members in self.setting.definitions and self.is_array(name)
        return self.stacks and self.axes(name.members) in (1, 2) and name.members not in self.undeclared

    def _unchanged(self, syntax: Syntax, indices: tuple[Index, ...], env: Env) -> Node:
        name = syntax.value
        self.note_members(name, indices)
        if definition := self.setting.definitions.get(name):
            if len(indices) != len(definition.head.indices):
                raise Misfit(f"{definition.left} takes {len(definition.head.indices)} indices")
            return self.expand(definition, dict(zip(definition.head.indices, indices, strict=True)), env)
        if self.is_stacked(name):
            self.has_stacked |= name not in self.setting.variables
            return self.stacked(syntax.but(value=name.members), env)
        if str(name) in self.size_names:
            self.size(str(name))
        elif name not in self.variables:
            self.assume(syntax)
        variable = self.variables[name]
        node = Node("variable", data=(variable, indices), shape=variable.shape)
        inputs = (
            self.inputs(syntax, env)
            if name not in self.guesses.random and name not in self.setting.distributions
            else []
        )
        if inputs:
            self.doubts.setdefault(
                name,
                f"${syntax.source}$ is taken to be a function of "
                + ", ".join(f"${each.source}$" for each in inputs),
            )
            members = [Node("index", data=index) for index in indices]
            node = unknown(variable.key, [*members, *inputs], variable.shape, variable.domain)
        if name in self.undeclared or inputs:
            self.origins[node] = name
        return node

    def inputs(self, syntax: Syntax, env: Env) -> list[Node]:
        """A name with no formula varies with what it follows, and with its label's running letters."""
        name = syntax.value
        bound = (
            each
            for each in name.labels
            if each in env.indices
            or each in env.values
            or (each in self.scope.letters and len(name.lower) > 2)
        )
        letters = [*bound, *(self.guesses.arguments(name) if name in self.guesses.follows else ())]
        return [self.whole(syntax.but(value=each, children=()), env) for each in dict.fromkeys(letters)]

    def whole(self, syntax: Syntax, env: Env) -> Node:
        """All of a variable or a family, or the place of an index."""
        name = syntax.value
        if name.family:
            node = self.stacked(syntax, env)
        elif name in env.indices or (
            name in self.scope.letters
            and name not in self.guesses.variables
            and name not in env.values
            and name not in self.variables
        ):
            node = Node("index", data=self.index(syntax, env))
        else:
            node = self.name(syntax, env)
        node.written = node.written or str(name.whole)
        return node

    def stacked(self, family: Syntax, env: Env) -> Node:
        """The vector p, from the p_i; or the matrix whose rows are the x_i."""
        name = family.value
        if self.axes(name) is None:
            self._assume_family(family, 1)
        declared, axes = (
            self.setting.variables.get(name.whole) if name in self.setting.definitions else None,
            self.axes(name),
        )
        shape = declared.shape if declared else (Dim(), Dim() if axes == 2 else ONE)
        if sum(not dim.is_one for dim in shape) != axes:
            raise Misfit(f"this is {in_words(shape)}, but its definition has {axes} indices")
        return shapes.table(
            shape,
            lambda *place: shapes.scalar(self.member(family, tuple(filter(None, place)), env), "a component"),
        )

    def expand(
        self,
        definition: Definition,
        indices: Mapping[Name, Index],
        env: Env,
        parameters: frozenset[Name] = frozenset(),
    ) -> Node:
        head, body = definition.head, definition.body
        assert body
        if not definition.statement:
            return self.read(body, env)
        if id(definition.statement) in env.expanding:
            raise definition.statement.error(f"{definition.left} is defined in terms of itself")
        node = self.read(
            self.setting.scoped(body), env.entering(id(definition.statement), indices, parameters)
        )
        declared = self.setting.variables.get(head.name.whole) if head.parameters is None else None
        if declared and not head.indices:
            if declared.lengths:
                self.widen(node, rank=len(declared.lengths))
            node = shapes.with_shape(node, declared.shape, "the definition and the declaration")
        elif declared and head.name.family == "_" and node.is_scalar:
            for index, dim in zip(indices.values(), declared.lengths, strict=False):
                self.fit(index, dim)
        if head.squared:
            node = shapes.root(node)
            self.roots.add(node)
        return node


def unknown(label: str, arguments: Iterable[Node], shape: Shape = SCALAR, values: Domain = REAL) -> Node:
    """A smooth function about which nothing else is known."""
    inputs, values = list(arguments), replace(values, integer=False, values=None)

    def entry(*place: Index | None) -> Node:
        return Node(
            "unknown", *(Node("index", data=each) for each in place if each), *inputs, data=(label, values)
        )

    return shapes.table(shape, entry)
