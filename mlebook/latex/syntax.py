"""The syntax tree. Rows are flat, since how far a sum or a call reaches depends on what the names mean.

name, number, function, operator, sign, times, relation, arrow, separator, words, gap, break     leaves
unread, broken     leaves whose value says what is wrong: a symbol that is not known, or faulty TeX
row, group         items side by side; a group's value is its pair of brackets
frac, binom, sqrt, root     a row for each argument
grid               a matrix or cases, with its gaps and breaks
^ _ ' !            the scripts of any node
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mlebook.latex.errors import NotationError
from mlebook.latex.names import UNKNOWN, Label, Name
from mlebook.latex.tokens import BREAK, LAYOUT

_LAYOUT = re.compile(
    rf"(\\begin\s*\{{(\w*matrix\*?|\w?cases\*?|array)\}}.*?\\end\s*\{{\2\}}|\\[%&])|{LAYOUT}|{BREAK}|&",
    re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Syntax:
    kind: str
    value: Any = None
    children: tuple["Syntax", ...] = ()
    scripts: tuple["Syntax", ...] = ()
    text: str = field(default="", compare=False, repr=False)
    start: int = field(default=0, compare=False, repr=False)
    end: int = field(default=0, compare=False, repr=False)

    def but(self, **changes: Any) -> "Syntax":
        return Syntax(*(changes[name] if name in changes else getattr(self, name) for name in self.__slots__))  # type: ignore[attr-defined]

    @property
    def source(self) -> str:
        """As it was typed, less its layout, and with any braces that its ends cut through."""
        text, level, lowest = without_layout(self.text[self.start : self.end]), 0, 0
        for brace in re.findall(r"\\.|[{}]", text):
            level += (brace == "{") - (brace == "}")
            lowest = min(lowest, level)
        return "{" * -lowest + text + "}" * (level - lowest)

    def error(self, message: str) -> NotationError:
        return NotationError(message, self.text, self.start)

    def walk(self) -> Iterator["Syntax"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += (*node.children, *node.scripts)[::-1]

    def fault(self, lenient: bool = False) -> NotationError | None:
        """The first part that cannot be read. If `lenient`, only faulty TeX counts."""
        for node in self.walk():
            if node.kind == "broken" or (node.kind == "unread" and not lenient):
                return node.error(node.value)
            if node.kind == "name" and node.value.font == UNKNOWN and not lenient:
                return node.error(f"unknown command {node.value.letter}")
        return None

    def script(self, mark: str) -> "Syntax | None":
        return next((script for script in self.scripts if script.kind == mark), None)

    def only(self) -> "Syntax":
        """The one item of a row or a script, or else the node itself."""
        return self.children[0] if self.kind in ("row", "^", "_") and len(self.children) == 1 else self

    def is_just(self, *values: Name | str) -> bool:
        item = self.only()
        return not item.scripts and item.kind not in ("group", "words") and item.value in values

    def split(self, is_mark: Callable[["Syntax"], bool]) -> tuple[list["Syntax"], list["Syntax"]]:
        """The rows between the marks, which may be empty, and the marks."""
        parts: list[list[Syntax]] = [[]]
        marks = []
        for item in self.children:
            if is_mark(item):
                marks.append(item)
                parts.append([])
            else:
                parts[-1].append(item)
        return [row(part, near) for part, near in zip(parts, [self, *marks], strict=True)], marks

    def parts(self) -> list["Syntax"]:
        return self.split(lambda item: item.kind == "separator")[0]

    def sides(self) -> tuple[list["Syntax"], list["Syntax"]]:
        return self.split(lambda item: item.kind == "relation")

    def spelled(self) -> Label:
        """Its symbols in their standard spelling. A row's or a script's are those of its items."""
        inner = [child.spelled() for child in self.children]
        if self.kind == "group":
            symbols = (self.value[0], *(each for part in inner for each in part), self.value[1])
        elif self.kind in ("row", "^", "_"):
            symbols = tuple(each for part in inner for each in part)
        else:
            own = self.source if self.kind in ("unread", "broken") else self.value
            own = {"function": rf"\operatorname{{{own}}}", "words": rf"\text{{{own}}}"}.get(self.kind, own)
            symbols = (own, *(each for part in inner for each in ("{", *part, "}")))
        for script in self.scripts:
            symbols += (script.kind, "{", *script.spelled(), "}") if script.children else (script.kind,)
        return symbols


def without_layout(latex: str) -> str:
    """Less alignment marks, row breaks, tags and comments. A matrix keeps its own."""
    return " ".join(_LAYOUT.sub(lambda found: found[1] or " ", latex).split()).removesuffix(" \\")


def join(kind: str, *children: Syntax, value: Any = None, over: tuple[Syntax, ...] = ()) -> Syntax:
    """A node that spans its children and anything in `over`."""
    parts = (*over, *children)
    start, end = min(part.start for part in parts), max(part.end for part in parts)
    return Syntax(kind, value, children, (), parts[0].text, start, end)


def row(items: Sequence[Syntax], near: Syntax | None = None) -> Syntax:
    """An empty row takes its place from `near`."""
    if items or not near:
        return join("row", *items)
    return Syntax("row", None, (), (), near.text, near.start, near.start)
