"""Cutting a formula where a line may break. The pieces, joined, are the formula."""

import re

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S")
_GROUPING = {"{": 1, "}": -1, r"\left": 1, r"\right": -1, r"\begin": 1, r"\end": -1}
_OPENING, _CLOSING = {"(", "[", r"\{"}, {")", "]", r"\}"}
_SIGNS = {"+", "-", "−"}
_BEFORE_UNARY = {",", "=", "^", "_", "/", r"\cdot", r"\times", *_OPENING, *_SIGNS}
_SHORTEST_PIECE = 14  # characters of LaTeX; keeps "1 - y" on one line


def pieces(latex: str) -> list[str]:
    """Cut after a wide space, or before a sign between terms at most one bracket deep; never in a group."""
    cuts, groups, previous = [0], 0, "("
    opened: list[int] = []
    for token in _TOKEN.finditer(latex):
        symbol, start = token[0], token.start()
        if symbol in _SIGNS and previous not in _BEFORE_UNARY and not groups and len(opened) <= 1:
            room = min(start - max([cuts[-1], *opened]), len(latex) - start)
            if room >= _SHORTEST_PIECE:
                cuts.append(start)
        elif previous in (r"\quad", r"\qquad") and not groups and not opened:
            cuts.append(start)
        groups += _GROUPING.get(symbol, 0)
        if symbol in _OPENING:
            opened.append(start)
        elif symbol in _CLOSING:
            del opened[-1:]
        previous = symbol
    return [latex[start:end] for start, end in zip(cuts, [*cuts[1:], len(latex)], strict=True)]


def inline(latex: str, relation: str = "") -> list[str]:
    """The pieces, each spaced as it would be in the whole formula: TeX needs {} to the left of a sign."""
    first, *rest = pieces(latex)
    return [f"{{}} {relation} {first}" if relation else first, *(f"{{}} {piece}" for piece in rest)]


def displayed(latex: str, relation: str = "") -> list[str]:
    return [rf"\displaystyle {piece}" for piece in inline(latex, relation)]
