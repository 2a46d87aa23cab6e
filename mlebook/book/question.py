"""A formula exercise as the marker sees it: what is asked, and the names in which an answer may be given."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from mlebook.book.typed.glossary import Glossary, glossary
from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.latex.syntax import Syntax
from mlebook.notation import Setting, forms

_ROWS, _MATRIX = Name("x").members, Name("X")


@dataclass(frozen=True, eq=False)
class Question:
    asked: str
    model: str
    given: tuple[str, ...]
    let: tuple[str, ...] = ()  # what only the solution may use
    hidden: Mapping[Name, str] = field(default_factory=dict)  # the names that those lines define
    without: tuple[str, ...] = ()
    called: tuple[str, ...] = ()  # other symbols and words for what is asked
    notation: tuple[str, ...] = ()  # further definitions that an answer may use

    @cached_property
    def setting(self) -> Setting:
        return Setting((*self.given, *self.let))

    @cached_property
    def names(self) -> Glossary:
        unhatted = [str(name.plain) for name in self.hidden if name.accents]
        return glossary(Setting((*self.given, *self.notation)), [self.asked, self.model, *unhatted])

    @cached_property
    def unknown(self) -> Name | None:
        """What is asked, if it is the solution of an equation."""
        head = forms.name_of(parse(self.asked))
        return head.name if head and head.name in self.hidden else None

    @cached_property
    def is_numerical(self) -> bool:
        """Whether its value, at any point, is the answer."""
        return is_constant(self.model)

    def is_unknown(self, name: Name) -> bool:
        """In any dress: θ*, θ_MLE and a θ̂ with a superscript are all the θ̂ that is asked for."""
        return (
            self.unknown is not None
            and name.letter == self.unknown.letter
            and name.stem not in {node.value.stem for node in names_of(self.model)}
        )

    def has_unknown(self, latex: str) -> bool:
        return any(self.is_unknown(node.value) for node in names_of(latex))

    @cached_property
    def given_letters(self) -> set[str]:
        """Those that an answer cannot define for itself."""
        return set().union(*map(letters_of, (*self.given, self.asked, self.model)))

    def setting_for(self, formulas: Iterable[str], lines: Iterable[str] = ()) -> Setting:
        """With the `lines`, and with as much of the chapter's notation as the formulas use."""
        lines = tuple(lines)
        used = {node.value.stem for text in (*formulas, *lines) for node in names_of(text)}
        used -= {names_of(line)[0].value.stem for line in lines}  # the answer's own meaning comes first
        extra = [line for line in self.notation if names_of(line)[0].value.stem in used]
        extra += self._design(used)
        return self.setting.including((*extra, *lines)) if extra or lines else self.setting

    def _design(self, used: set[Name]) -> list[str]:
        """The book's X has the x_i as its rows, whichever of them the question gives."""
        declared = self.setting.declared
        rows, matrix, column = (declared.variables.get(each) for each in (_ROWS, _MATRIX, _ROWS.whole))
        tie = "X_{ij} := x_{ij}"
        if _MATRIX in used and not matrix and _MATRIX not in declared.definitions:
            if rows and len(rows.lengths) == 1:
                return [rf"X \in \mathbb{{R}}^{{n \times {rows.lengths[0].size}}}", tie]
            return ["X := x"] if column and len(column.lengths) == 1 else []
        if _ROWS.whole in used and matrix and len(matrix.lengths) == 2 and not (rows or column):
            return [rf"x_i \in \mathbb{{R}}^{{{matrix.lengths[1].size}}}", tie]
        return []


def names_of(latex: str) -> list[Syntax]:
    return [node for node in parse(latex).walk() if node.kind == "name"]


def letters_of(latex: str) -> set[str]:
    return {node.value.letter for node in names_of(latex)}


def is_constant(latex: str) -> bool:
    return all(node.value in (Name("e"), Name(r"\pi")) for node in names_of(latex))


def spelled(latex: str) -> str:
    """Equal for two spellings of the same symbols."""
    return re.sub(r"[{}\s]", "", "".join(map(str, parse(latex).spelled())))
