"""What letters are bound to at a place in a formula, and the sizes and indices of one step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation.declarations import Declarations
from mlebook.notation.domains import SIZES, Bound
from mlebook.notation.ranges import Ranges, Use
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.tree import Dim, Index, Node, Size, Variable, in_words, number

Change = Callable[[Node, tuple[Index, ...]], Node]


@dataclass(frozen=True)
class Env:
    """What names mean at one place. Values pass into definitions, as macros do; indices do not."""

    indices: Mapping[Name, Index] = field(default_factory=dict)
    values: Mapping[Name, Node] = field(default_factory=dict)
    changes: Mapping[Name, tuple[Change, ...]] = field(default_factory=dict)  # such as a derivative's nudge
    expanding: tuple[int, ...] = ()  # the definitions that this place is inside
    parameters: frozenset[Name] = frozenset()  # those of the innermost one
    is_probing: bool = False  # reading only to see what depends on what
    is_averaged: bool = False

    def entering(
        self, line: int, indices: Mapping[Name, Index], parameters: frozenset[Name] = frozenset()
    ) -> "Env":
        return replace(self, indices=indices, expanding=(*self.expanding, line), parameters=parameters)

    def bind(self, values: Mapping[Name, Node]) -> "Env":
        changes = {key: change for key, change in self.changes.items() if key not in values}
        return replace(self, values={**self.values, **values}, changes=changes)

    def running(self, letter: Name, meaning: Index | Node) -> "Env":
        """With a letter bound afresh, as an index or as a value."""
        indices = {key: index for key, index in self.indices.items() if key != letter}
        if isinstance(meaning, Index):
            return replace(self, indices={**indices, letter: meaning})
        return replace(self, indices=indices).bind({letter: meaning})

    def replacing(self, name: Name, change: Change) -> "Env":
        """With something else in the place of a variable, or of each member of a family."""
        values = {key: value for key, value in self.values.items() if key != name}
        return replace(self, values=values, changes={**self.changes, name: (change,)})


class Indices:
    """Sizes and indices, for the reading of one step."""

    def __init__(self, setting: Declarations, ranges: Mapping[Use, Size]) -> None:
        self.setting, self.scope = setting, setting.scope
        self.variables = dict(setting.variables)
        self.size_names = {str(name): name for name in setting.sizes}
        self.sizes: dict[str, Variable] = {}
        self.free: dict[Name, Index] = {}
        self.ranges = Ranges(ranges)
        self.last_places = setting.sizes  # the sizes for which x_n means the last member

    def size(self, key: str) -> Variable:
        if key not in self.sizes:
            name = self.size_names.setdefault(key, Name(key))  # an earlier step may have made it up
            declared = self.variables.get(name, Variable(name))
            least = max([1] + [1 - size.offset for size in self.setting.dimensions if size.name == key])
            domain = declared.domain.meet(replace(SIZES, lower=Bound(Fraction(least), False)))
            is_wider = name in self.setting.typed and declared.domain.meet(SIZES) != declared.domain
            is_taken = name in self.setting.definitions or name in self.setting.distributions
            if not domain or (is_wider and not self.setting.is_open) or is_taken or declared.lengths:
                raise Misfit(
                    f"{name} is used as a size, so it must be a positive whole number with no definition"
                )
            self.sizes[key] = self.variables[name] = Variable(name, domain=domain)
        return self.sizes[key]

    @staticmethod
    def value_at(leaf: Syntax, env: Env) -> Node | None:
        """What a subscript stands for, if its letter is bound to a value."""
        if leaf.kind == "shift":
            value = Indices.value_at(leaf.children[0], env)
            return number(value.data + leaf.value) if value and value.op == "number" else None
        return env.values.get(leaf.value) if leaf.kind == "name" and leaf.value not in env.indices else None

    def new_index(self, letter: Name, size: Size | None = None) -> Index:
        index = Index(str(letter), Dim(size))
        self.ranges.uses.append(((letter, None), index.dim))
        return index

    def index(self, leaf: Syntax, env: Env) -> Index:
        letter, value = leaf.value, self.value_at(leaf, env)
        if leaf.kind == "shift" and not value:
            return self._shifted(self.index(leaf.children[0], env), leaf.value)
        if leaf.kind == "number" or (value and value.op == "number"):
            place = value.data if value else Fraction(letter)
            if place < 1 or place.denominator != 1:
                raise Unreadable("an index is a whole number from 1 up")
            return Index(str(place), position=Size("", int(place)))
        if leaf.kind != "name" or leaf.children:
            raise Unreadable("an index must be a letter or a number")
        if letter in env.indices or (value and value.op == "index"):
            return value.data if value else env.indices[letter]
        if letter in self.last_places and not value and letter not in self.free:
            return Index(str(letter), Dim(Size(str(letter))), Size(str(letter)))
        return self._free_index(letter, env)

    def _free_index(self, letter: Name, env: Env) -> Index:
        is_value = letter in self.setting.variables and letter not in self.setting.sizes
        if is_value or letter in env.values or letter in self.setting.definitions:
            raise Unreadable(f"{letter} is a value here, so it cannot also be an index")
        if env.expanding:
            raise Misfit(f"the index {letter} is free on the right of this definition but not on its left")
        if letter not in self.free:
            self.free[letter] = self.new_index(letter, self.setting.index_sizes.get(letter))
        return self.free[letter]

    @staticmethod
    def _shifted(index: Index, by: int) -> Index:
        if index.position and (index.position.name or index.position.offset + by > 0):
            place = Size(index.position.name, index.position.offset + by)
            return Index(str(place), position=place)
        if index.position:
            raise Unreadable("an index is a whole number from 1 up")
        return Index(f"{index.letter}{by:+}", shift=(index.base, by + (index.shift[1] if index.shift else 0)))

    def indices(self, leaves: tuple[Syntax, ...], env: Env, wanted: int = 0) -> tuple[Index, ...]:
        if len(leaves) < wanted:  # A_{12}
            leaves = tuple(
                leaf.but(value=each)
                for leaf in leaves
                for each in (leaf.value if leaf.kind == "number" else [leaf.value])
            )
        return tuple(self.index(leaf, env) for leaf in leaves)

    def place(self, node: Node, leaves: tuple[Syntax, ...], env: Env) -> list[Index | None]:
        lengths = [dim for dim in node.shape if not dim.is_one]
        indices = list(self.indices(leaves, env, len(lengths)))
        if len(indices) != len(lengths):
            raise Misfit(
                f"{in_words(node.shape)} takes {('no index', 'one index', 'two indices')[len(lengths)]}"
            )
        for index, dim in zip(indices, lengths, strict=True):
            self.fit(index, dim)
        return [None if dim.is_one else indices.pop(0) for dim in node.shape]

    @staticmethod
    def fit(index: Index, dim: Dim) -> None:
        if not index.dim.unify(dim):
            raise Misfit(f"{index.letter} runs to {index.dim.size} here, but this has length {dim.size}")
        place, size = index.position, dim.size
        if place and size and place.name == size.name and place.offset > size.offset:
            raise Misfit(f"there is no place {index.letter} in something of length {dim.size}")

    def note_members(self, family: Name, indices: tuple[Index, ...]) -> None:
        for axis, index in enumerate(indices):
            use = family, axis
            if use in self.setting.spans:
                self.fit(index, Dim(self.setting.spans[use]))
            if index.position and not index.position.name:
                self.ranges.places[use] = max(self.ranges.places.get(use, 0), index.position.offset)
            elif not index.shift and (not index.position or index.dim.size):
                self.ranges.uses.append((use, index.dim))
