"""Blocks as HTML, with the maths left for MathJax. Every piece of text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape

from markdown_it.presets import commonmark
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import OptionsDict

from mlebook.book.display.blocks import (
    MARKS,
    Answer,
    Block,
    Chain,
    Code,
    Facts,
    Fold,
    Given,
    Link,
    Panel,
    Preformatted,
    Words,
)
from mlebook.book.display.formulas import displayed, inline


def maths(latex: str) -> str:
    return f'<span class="math mathjax_process">\\({escape(latex)}\\)</span>'


def _pieces(pieces: list[str]) -> str:
    return f'<span class="mle-formula">{"".join(map(maths, pieces))}</span>'


def _formula(latex: str, relation: str = "") -> str:
    return _pieces(displayed(latex, relation))


class _Prose(RendererHTML):
    """Markdown-It's renderer, which calls the method named after each kind of token."""

    def math_inline(self, tokens: Sequence[Token], at: int, *_: object) -> str:
        return maths(tokens[at].content)

    def math_block(self, tokens: Sequence[Token], at: int, *_: object) -> str:
        return f'<span class="mle-equation">{_formula(tokens[at].content)}</span>'

    math_inline_double = math_block


class Html:
    """One method for each kind of block. The book's build extends it."""

    def render(self, block: Block) -> str:
        return getattr(self, type(block).__name__.lower())(block)

    def all(self, blocks: Iterable[Block]) -> str:
        return "\n".join(map(self.render, blocks))

    def panel(self, panel: Panel) -> str:
        anchor = f' id="{escape(panel.anchor)}"' if panel.anchor else ""
        title = f' <strong class="mle-title">{self.inline(panel.title)}</strong>' if panel.title else ""
        label = f'<span class="mle-label">{escape(panel.label)}</span>'
        return (
            f'<div class="mle mle-{panel.kind} mle-is-{panel.verdict or "open"} mathjax_ignore"{anchor}>\n'
            f'<div class="mle-head"><span class="mle-name">{label}{title}</span> {self.status(panel)}</div>\n'
            f"{self.all(panel.body)}\n</div>"
        )

    def status(self, panel: Panel) -> str:
        mark = f'<span aria-hidden="true">{MARKS[panel.verdict]}</span> ' if panel.verdict else ""
        return f'<span class="mle-status">{mark}{escape(panel.status)}</span>'

    def given(self, given: Given) -> str:
        items = "\n".join(
            f'<li>{_pieces(inline(line))} <span class="mle-gloss">{self.inline(gloss)}</span></li>'
            for line, gloss in zip(given.lines, given.glosses, strict=True)
        )
        return f'<div class="mle-given"><span class="mle-label">{given.label}</span><ul>{items}</ul></div>'

    def chain(self, chain: Chain) -> str:
        left = _formula(chain.left)
        return f'<div class="mle-chain">{left}<div class="mle-links">\n{self.all(chain.links)}</div></div>'

    def link(self, link: Link) -> str:
        identity = f' id="{escape(link.anchor)}"' if link.anchor else ""
        return (
            f'<div class="mle-step mle-is-{link.verdict or "open"}"{identity}>'
            f'<div class="mle-line">{_formula(link.right, link.relation)} {self.mark(link)}</div>\n'
            f'<div class="mle-notes">{self.all(link.notes)}</div></div>'
        )

    def mark(self, link: Link) -> str:
        name = f"Step {link.number or ''} {link.verdict}".strip()
        mark = MARKS[link.verdict] + (f"<small>{link.number}</small>" if link.number else "")
        if anchor := escape(link.anchor):
            return f'<a class="mle-mark" href="#{anchor}" title="{anchor}" aria-label="{name}">{mark}</a>'
        return f'<span class="mle-mark" role="img" title="{name}" aria-label="{name}">{mark}</span>'

    def facts(self, facts: Facts) -> str:
        rows = "".join(
            f'<div><b>{escape(name)}</b> <span class="mle-fact">{self.inline(value)}</span></div>'
            for name, value in zip(facts.names, facts.values, strict=True)
        )
        return f'<div class="mle-facts">{rows}</div>'

    def fold(self, fold: Fold) -> str:
        summary = f"<summary>{escape(fold.summary)}</summary>"
        return f'<details class="mle-fold">{summary}\n{self.all(fold.body)}</details>'

    def code(self, code: Code) -> str:
        return f"<pre><code>{escape(code.source)}</code></pre>"

    def preformatted(self, block: Preformatted) -> str:
        return f"<pre>{escape(block.text)}</pre>"

    def answer(self, answer: Answer) -> str:
        return f'<p class="mle-call">Check with <code>{escape(answer.call)}</code></p>'

    def words(self, words: Words) -> str:
        return _Prose().render(words.tokens(), OptionsDict(commonmark.make()["options"]), {}).strip()

    def inline(self, words: Words) -> str:
        return self.words(words).replace("<p>", "").replace("</p>", "")
