"""What the book's pages add to the HTML that a notebook shows: citing, answer boxes and coloured code."""

import json
from functools import cache
from html import escape

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from booktools import prompts
from mlebook.book.address import on_site
from mlebook.book.citations import cite, permalink
from mlebook.book.display.blocks import Answer, Code, Link, Panel
from mlebook.book.display.html import Html
from mlebook.book.exercises import exercise

_FORMATS = {"bibtex": "BibTeX", "plain": "Citation", "latex": "LaTeX"}


class PageHtml(Html):
    def __init__(self, root: str) -> None:
        self.root = root  # from the page to the top of the site
        self.is_result = False

    def panel(self, panel: Panel) -> str:
        self.is_result = panel.kind == "result"  # the steps of a solution have anchors, but no citation
        return super().panel(panel)

    def status(self, panel: Panel) -> str:
        if not self.is_result:
            return super().status(panel)
        return (
            f'{super().status(panel)}<button type="button" class="mle-cite-toggle" '
            f'aria-label="Cite {panel.anchor}" {self._citing(panel.anchor)} hidden>Cite</button>'
        )

    def mark(self, link: Link) -> str:
        mark = super().mark(link)
        return mark.replace("<a ", f"<a {self._citing(link.anchor)} ", 1) if self.is_result else mark

    def _citing(self, id: str) -> str:
        return (
            f'data-link="{on_site(permalink(id)) or self.root + permalink(id)}" data-cite="{_citations(id)}"'
        )

    def answer(self, answer: Answer) -> str:
        example = {
            "derivation": prompts.FORMULA,
            "find-the-error": f"1 to {len(exercise(answer.exercise).attempt)}",
            "code": prompts.stub(answer.signature),
        }[answer.kind]
        # It says how to check in Python until the full site's script, which has a checker to offer, fills it.
        data = f'data-exercise="{answer.exercise}" data-kind="{answer.kind}" data-example="{escape(example)}"'
        return f'<div class="mle-answer" {data}>{super().answer(answer)}</div>'

    def code(self, code: Code) -> str:
        return highlight(code.source, PythonLexer(), HtmlFormatter())


@cache  # a result is drawn in its chapter and again on its own page
def _citations(id: str) -> str:
    return escape(json.dumps({name: cite(id, format=form) for form, name in _FORMATS.items()}))
