"""The provisos of many steps, as one setting. Each step named its own unknown sizes, so these are unified."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

from mlebook.documents.findings import Finding

_SHAPE = re.compile(r"(?P<name>.*) \\in \\mathbb\{R\}(?:\^\{(?P<sizes>.*)\})?")
_COMMAND = re.compile(r"\\[A-Za-z]+")
Unknown = tuple[int, str] | str  # a size that one step made up; or one that the document writes


def gathered(findings: Iterable[Finding]) -> list[str]:
    """The shapes, and then the other conditions. A name that has two kinds of shape keeps its first."""
    shapes: dict[str, list[Unknown]] = {}
    same: dict[Unknown, Unknown] = {}
    conditions, written = dict[str, None](), set[str]()

    def root(size: Unknown) -> Unknown:
        return root(same[size]) if size in same else size

    for number, finding in enumerate(findings):
        letters = _COMMAND.sub("", finding.claim)
        written |= set(letters)
        for line in finding.conditions:
            if not (found := _SHAPE.fullmatch(line)):
                conditions[line] = None
                continue
            sizes = found["sizes"].split(r" \times ") if found["sizes"] else []
            own: list[Unknown] = [each if _is_stated(each, letters) else (number, each) for each in sizes]
            for pair in zip(own, shapes.setdefault(found["name"], own), strict=False):
                made_up, other = sorted(map(root, pair), key=lambda each: isinstance(each, str))
                same |= {made_up: other} if made_up != other and not isinstance(made_up, str) else {}
    spare = (
        each
        for each in (*"dmpqr", *ascii_lowercase[::-1], *(f"d_{{{at}}}" for at in range(1, 10_000)))
        if each not in written | set("eijkl")
    )
    names: dict[Unknown, str] = {}
    for size in dict.fromkeys(root(each) for sizes in shapes.values() for each in sizes):
        names[size] = (
            size if isinstance(size, str) else next(each for each in spare if each not in names.values())
        )
    spaces = {name: r" \times ".join(names[root(each)] for each in sizes) for name, sizes in shapes.items()}
    lines = [rf"{name} \in \mathbb{{R}}" + f"^{{{space}}}" * bool(space) for name, space in spaces.items()]
    return [
        *lines,
        *(each for each in conditions if each.replace(r"\ne 0", "> 0") not in conditions.keys() - {each}),
    ]


def _is_stated(size: str, letters: str) -> bool:
    return size in ("n", "N") or size.isdigit() or size[0] in letters
