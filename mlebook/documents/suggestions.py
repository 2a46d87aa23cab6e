"""The provisos of many steps, as one setting. Each step named its own unknown sizes, so these are unified."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count

from mlebook.documents.findings import Finding

_SHAPE = re.compile(r"(?P<name>.*) \\in \\mathbb\{R\}(?:\^\{(?P<sizes>.*)\})?")
_COMMAND = re.compile(r"\\[A-Za-z]+")
Unknown = tuple[int, str] | str  # a size that one step made up; or one that the document writes


class _Shapes:
    """Each name's sizes, and which are the same. A name with two kinds of shape keeps its first."""

    def __init__(self) -> None:
        self._sizes: dict[str, list[Unknown]] = {}
        self._same: dict[Unknown, Unknown] = {}

    def _root(self, size: Unknown) -> Unknown:
        while size in self._same:
            size = self._same[size]
        return size

    def add(self, name: str, sizes: list[Unknown]) -> None:
        for pair in zip(sizes, self._sizes.setdefault(name, sizes), strict=False):
            made_up, other = sorted(map(self._root, pair), key=lambda each: isinstance(each, str))
            if made_up != other and not isinstance(made_up, str):
                self._same[made_up] = other

    def lines(self, taken: set[str]) -> Iterator[str]:
        names: dict[Unknown, str] = {
            size: size for sizes in self._sizes.values() for size in sizes if isinstance(size, str)
        }
        options = chain("dmpqr", (f"d_{{{number}}}" for number in count(1)))
        spare = (each for each in options if each not in taken and each not in names)
        for name, sizes in self._sizes.items():
            for size in map(self._root, sizes):
                names[size] = names.get(size) or next(spare)
            space = r" \times ".join(names[self._root(each)] for each in sizes)
            yield rf"{name} \in \mathbb{{R}}^{{{space}}}" if space else rf"{name} \in \mathbb{{R}}"


def gathered(findings: Iterable[Finding]) -> list[str]:
    """The shapes, and then the other conditions."""
    shapes, conditions, written = _Shapes(), dict[str, None](), set[str]()
    for number, finding in enumerate(findings):
        letters = _COMMAND.sub("", finding.claim)
        written |= set(letters)
        for line in finding.conditions:
            if found := _SHAPE.fullmatch(line):
                sizes = found["sizes"].split(r" \times ") if found["sizes"] else []
                shapes.add(
                    found["name"], [each if _is_stated(each, letters) else (number, each) for each in sizes]
                )
            else:
                conditions[line] = None
    implied = {line.replace("> 0", r"\ne 0") for line in conditions if line.endswith("> 0")}
    return [*shapes.lines(written), *(line for line in conditions if line not in implied)]


def _is_stated(size: str, letters: str) -> bool:
    return size in ("n", "N") or size.isdigit() or size[0] in letters
