"""What a claim suggests about the names that nobody declared.

The reader notes each suggestion here as it meets it, and starts again, so that it holds throughout the claim.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from mlebook.latex.names import BOLD, Name
from mlebook.notation.tree import Node

VECTOR, MATRIX = 1, 2
_FIRST_ONLY = ("negative", "sum", "derivative", "divide", "expectation", "function", "series", "integral")


class Revised(Exception):
    """A guess has changed."""


@dataclass
class Guesses:
    ranks: dict[Name, int] = field(default_factory=dict)
    axes: dict[Name, int] = field(default_factory=dict)  # the fewest indices that a family was seen with
    general: set[Name] = field(default_factory=set)  # vectors by their place, which needs no proviso
    weak: list[Name] = field(default_factory=list)  # arrays that could be scalars after all
    scalars: frozenset[Name] = frozenset()  # those of them that have to be
    random: set[Name] = field(default_factory=set)
    variables: list[Name] = field(default_factory=list)  # what the claim differentiates by
    follows: dict[Name, dict[Name, bool]] = field(
        default_factory=dict
    )  # y: {x: whether the derivative is total}
    is_consulted: bool = False  # whether anything read so far depends on `variables`

    def rank(self, name: Name) -> int:
        is_marked = name.font == BOLD or r"\vec" in name.accents
        usual = MATRIX if name.is_capital and name.font == BOLD else VECTOR if is_marked else 0
        return 0 if name in self.scalars else self.ranks.get(name, usual)

    def widen(
        self, nodes: Iterable[Node], origins: Mapping[Node, Name], rank: int = 0, why: str = ""
    ) -> None:
        """Make arrays of these scalars, if an undeclared name allows it. By default a capital is a matrix.

        `why` is "place" where notation's table says so, "habit" where it is only usual, and otherwise need.
        """
        found = [name for node in nodes for name in self._sources(node, origins)]
        for name in found:
            self.ranks[name] = rank or (MATRIX if name.is_capital else VECTOR)
            if why == "place" and self.ranks[name] == VECTOR:
                self.general.add(name)
        if why:
            self.weak += found
        if found:
            raise Revised

    def _sources(self, node: Node, origins: Mapping[Node, Name]) -> Iterator[Name]:
        if not node.is_scalar:
            return
        if name := origins.get(node):
            if name not in self.scalars and name not in self.ranks and not name.is_word:
                yield name
        elif node.op == "scale":  # scalars are written first
            yield from list(self._sources(node.args[1], origins)) or self._sources(node.args[0], origins)
        elif node.op == "add" or node.op in _FIRST_ONLY:
            for part in node.args[: None if node.op == "add" else 1]:
                yield from self._sources(part, origins)

    def differentiate_by(self, name: Name) -> None:
        if name not in self.variables:
            self.variables.append(name)
            self.random.discard(name)
            if self.is_consulted:
                raise Revised

    def follow(self, names: Iterable[Name], variable: Name, is_total: bool) -> None:
        """These are functions of the variable, unless it is already a function of them."""
        new = [
            each
            for each in names
            if variable not in self.follows.get(each, ()) and each not in self.behind(variable)
        ]
        for name in new:
            self.follows.setdefault(name, {})[variable] = is_total
        if new:
            raise Revised

    def behind(self, name: Name) -> set[Name]:
        """The name, and all that it follows."""
        return {name}.union(*map(self.behind, self.follows.get(name, ())))

    def arguments(self, name: Name) -> list[Name]:
        """It is a function of each variable that does not follow it. dy/du says that x acts through u."""
        self.is_consulted = True
        through = (each for each, is_total in self.follows.get(name, {}).items() if is_total)
        hidden = set[Name]().union(*(self.behind(each) - {each} for each in through))
        place = self.variables.index(name) if name in self.variables else len(self.variables)
        # Two variables that each follow something must not be arguments of each other.
        return [
            each
            for at, each in enumerate(self.variables)
            if each not in hidden
            and name not in self.behind(each)
            and (
                each not in self.follows
                or name not in self.variables
                or each in self.behind(name)
                or (at < place and not self.behind(each) & set(self.variables[place:]))
            )
        ]
