"""A derivation as LaTeX to paste into a handout or onto a slide. `mlebook check` can read it back."""

import re

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pylatexenc.latexencode import unicode_to_latex

from mlebook.book.display.formulas import pieces
from mlebook.book.library import Derivation
from mlebook.latex.syntax import without_layout

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).use(dollarmath_plugin)
_MARKUP = {
    "em_open": r"\emph{",
    "em_close": "}",
    "strong_open": r"\textbf{",
    "strong_close": "}",
    "softbreak": " ",
}
_SYMBOL = re.compile(r"\\[A-Za-z]+|[^\s{}_^\\]")
_ROW_LENGTH = 36  # symbols that fit beside a reason on a slide


def text(markdown: str) -> str:
    """A title, gloss or reason. Everything outside its $maths$ is escaped."""
    written = []
    for token in _MARKDOWN.parseInline(markdown)[0].children or ():
        words = unicode_to_latex(token.content, unknown_char_warning=False)
        shapes = {"math_inline": f"${token.content}$", "code_inline": rf"\texttt{{{words}}}"}
        written.append(shapes.get(token.type) or _MARKUP.get(token.type, words))
    return "".join(written)


def derivation(result: Derivation, source: str) -> str:
    lines = [
        f"% {source}",
        r"% Needs \usepackage{amsmath,amssymb}.",
        rf"\noindent\textbf{{{text(result.title)}.}}",
    ]
    if result.given:
        rows = [
            _rows(line) + _beside(gloss) for line, gloss in zip(result.given, result.glosses, strict=True)
        ]
        lines += ["Given", "% mlebook: assume", *_aligned(rows), "we have"]
    chains: list[list[str]] = []
    for step in result.written:
        chains += [] if step.continues else [[_rows(step.left)]]
        chains[-1].append(
            _rows(f"{step.right} {step.condition}", rf"\quad {step.relation} ") + _beside(step.reason)
        )
    return "\n".join([*lines, *(line for chain in chains for line in _aligned(chain))])


def _aligned(rows: list[str]) -> list[str]:
    body = " \\\\\n".join(rows).replace("\\\\\n", "\\\\*\n", 1)  # no page break after the first row
    return [r"{\allowdisplaybreaks\begin{flalign*}", body, r"\end{flalign*}}%"]


def _rows(latex: str, opening: str = "") -> str:
    """The formula, broken before a plus or a minus where it is too long for one row."""
    rows = [""]
    for piece in pieces(without_layout(latex)):
        if rows[-1] and len(_SYMBOL.findall(rows[-1] + piece)) > _ROW_LENGTH:
            rows.append("")
        rows[-1] += piece
    return f"  & {opening}" + "\\\\\n  & \\qquad ".join(rows) + " &&"


def _beside(words: str) -> str:
    """A tag drops below its row when there is no room beside it."""
    return rf" \tag*{{\parbox[t]{{0.4\linewidth}}{{\raggedright\scriptsize {text(words)}}}}}" if words else ""
