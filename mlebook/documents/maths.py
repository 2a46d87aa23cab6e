"""Find the delimited mathematics in a text, whatever format the text came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain


class DocumentError(ValueError):
    """A file that cannot be used at all, as opposed to a formula in it that cannot be read."""


@dataclass(frozen=True)
class Place:
    file: str = ""
    line: int = 1
    cell: int = 0  # of a notebook, from 1; the line then counts from the top of the cell

    def down(self, lines: int) -> "Place":
        return replace(self, line=self.line + lines) if lines else self

    def __str__(self) -> str:
        return f"{self.file}:cell {self.cell}:{self.line}" if self.cell else f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Maths:
    latex: str
    place: Place
    display: bool
    start: int = 0  # with `end`, the offsets in the text, delimiters included
    end: int = 0
    problem: str = ""  # why `latex` is not a formula that can be checked
    before: str = ""  # the prose since the formula before
    after: str = ""  # the start of the prose up to the formula after


_DISPLAYS = (
    r"\w*(?:eq(?:uation|narray|n)?|align(?:at|ed)?|gather(?:ed)?|multline|split|math|cases|array|dgroup)"
)
_OPENER = (
    rf"(?P<environment>\\begin\s*\{{(?!subeq)(?P<name>(?:{_DISPLAYS})\*?)\}})"
    r"|(?P<delimiter>\$\$|\$|\\\[|\\\()|\\."
)
# Markdown adds code spans and comments, which hide maths, and spellings that survive its escapes.
_MARKDOWN_OPENER = (
    r"(?P<hidden><!--|(?<![^\n])%%|%%(?=[^\n$]*%%)|(?<!`)`{1,3}(?!`))|(?P<spelling>\{math\}`|\$`|\\\\\[|\\\\\()|"
    + _OPENER
)
_CLOSERS = {
    "$$": "$$",
    "$": "$",
    r"\[": r"\]",
    r"\(": r"\)",
    r"\\[": r"\\]",
    r"\\(": r"\\)",
    "$`": "`$",
    "{math}`": "`",
    "<!--": "-->",
}
_INLINE = {"$", r"\(", r"\\(", "$`", "{math}`", r"\begin{math}"}
_PARAGRAPH_END = r"\n[ \t]*\n"
_PROSE_RESUMES = r"\n[ \t]*\n[ \t]*(?:#|[^\W\d_]{2,},? [^\W\d_]{2,} )"
_DISPLAY_INSIDE = re.compile(r"(?<!\\)\\\[|\\begin\{(?:equation|align|gather|eqnarray)\*?\}")
_SET_APART = re.compile(
    r"(?:\\begin\{center\}|\\centering|\\centerline|<center>"
    r"|<(?:p|div)\b[^<>]*center[^<>]*>|\n[ \t]*\n)[\s{]*$"
)
_LINE_ENDS = re.compile(r"[ \t.,;}]*(?:$|\n[ \t]*(?:$|\n|</|\\end\{center)|</|\\end\{center)")
_LOOSE = re.compile(  # a line of the prose that is a relation in TeX, though nothing marks it as mathematics
    r"(?m)^(?=[^\n]*(?:=|\\[lgn]eq?\b))(?=[^\n]*(?:\\(?:frac|sum|prod|int|sqrt|log|partial|nabla|cdot)\b|\^[{\d]|&\s*=))"
    r"(?![^\n]*(?:`|\\(?:includegraphics|draw|node|addplot)|(?<![\\a-zA-Z])[a-zA-Z]{3,} [a-zA-Z]{3,} ))"
    r"[^\n]{1,2000}$"
)
_DOUBLE_DOLLARS = re.compile(r"\$\$[^$]+\$\$")


def find_maths(text: str, place: Place, *, markdown: bool = False, thorough: bool = False) -> Iterator[Maths]:
    r"""Each formula between $, $$, \(, \[ or a display environment. An unclosed display has a problem.

    If `thorough`, whatever else looks like a display is one: centred inline maths, and TeX with no delimiter.
    """
    previous, start, seen = (
        None,
        0,
        0,
    )  # `start` is where the prose begins, and `seen` where it last stopped hiding
    for maths in chain(_delimited(text, place, markdown), [None]):
        stop = maths.start if maths else len(text)
        found = list(_loose(text, seen, stop, place)) if thorough else []
        seen = maths.end if maths else stop
        for each in [*found, *([maths] if maths and maths.place.line else [])]:
            before = text[start : each.start]
            if previous:
                yield replace(previous, after=before[:200])
            is_apart = (
                thorough
                and not each.display
                and _SET_APART.search(before[-200:])
                and _LINE_ENDS.match(text, each.end)
                and (before.strip() or previous)
            )
            previous, start = replace(each, before=before, display=each.display or bool(is_apart)), each.end
    if previous:
        yield replace(previous, after=text[start : start + 200])


def _loose(text: str, start: int, stop: int, place: Place) -> Iterator[Maths]:
    first, last = (
        text.find("\n", start, stop) if start else 0,
        text.rfind("\n", start, stop) if stop < len(text) else stop,
    )
    for found in _LOOSE.finditer(text, first, last) if 0 <= first < last else ():
        problem = "this looks like a formula, but it is not between delimiters that the checker knows"
        yield Maths(found[0], place.down(text.count("\n", 0, found.start())), True, *found.span(), problem)


def _delimited(text: str, place: Place, markdown: bool) -> Iterator[Maths]:
    """The formulas; and the comments and code spans, as formulas on line 0."""
    opener = re.compile(_MARKDOWN_OPENER if markdown else _OPENER)
    ahead = _Lookahead(text)
    position = counted = 0
    while found := opener.search(text, position):
        position, mark = found.end(), found[0]
        if not found.lastgroup:
            continue
        place, counted = place.down(text.count("\n", counted, found.start())), found.start()
        closer = rf"\end{{{found['name']}}}" if found["name"] else _CLOSERS.get(mark, mark)
        close = ahead.closer(closer, position)
        inline = mark in _INLINE or mark[0] == "`"
        if inline:
            limit = ahead.find("\n" if mark[0] == "`" else _PARAGRAPH_END, position)
        else:
            limit = len(text) if found.lastgroup == "hidden" else ahead.find(_PROSE_RESUMES, position)
        if close >= limit or (mark == "$" and _is_stray_dollar(text, position, close)):
            if not inline and found.lastgroup != "hidden":
                yield Maths(mark, place, True, found.start(), position, f"this {mark} is never closed")
            continue
        end = close + len(closer)
        if found.lastgroup == "hidden":
            yield Maths("", Place(line=0), False, found.start(), end)
        else:
            whole = found["name"] and found["name"] not in ("math", "displaymath")
            latex = text[found.start() : end] if whole else text[position:close]
            yield Maths(latex, place, not inline, found.start(), end)
        position = end


def _is_stray_dollar(text: str, start: int, close: int) -> bool:
    """Whether a $ is a price, or would take the opening of a display for its partner."""
    price = text[start].isdigit() and (text[close - 1].isspace() or text[close + 1 : close + 2].isdigit())
    price = price or (text[start - 2 : start - 1].isdigit() and text[start].isspace())
    return (
        price
        or bool(_DISPLAY_INSIDE.search(text, start, close))
        or _DOUBLE_DOLLARS.match(text, close) is not None
    )


class _Lookahead:
    """Searches that only move forwards, so that many unclosed delimiters cost one pass in all."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._found: dict[str, int] = {}

    def find(self, pattern: str, position: int) -> int:
        if self._found.get(pattern, -1) < position:
            found = re.compile(pattern).search(self._text, position)
            self._found[pattern] = found.start() if found else len(self._text)
        return self._found[pattern]

    def closer(self, mark: str, position: int) -> int:
        pattern = re.escape(mark)
        if mark.strip("`") == "":
            pattern = f"(?<!`){pattern}(?!`)"
        elif mark[0] == "$":
            pattern = rf"(?:(?<!\\)|(?<=\\\\)){pattern}"
        return self.find(pattern, position)


def is_a_note(text: str) -> bool:
    """Whether it is prose with formulas in it, and not one formula."""
    formulas = list(find_maths(text, Place(), markdown=True))
    return bool(formulas[1:]) or any(
        re.search(r"[A-Za-z]{2} ", each.before + each.after) and each.latex[:6] != r"\begin"
        for each in formulas
    )
