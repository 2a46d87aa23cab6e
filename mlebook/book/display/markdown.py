"""Blocks as Markdown, for notebook viewers that typeset maths only there."""

import re
from collections.abc import Callable

from mlebook.book.display.blocks import (
    MARKS,
    Answer,
    Block,
    Chain,
    Code,
    Facts,
    Fold,
    Given,
    Panel,
    Preformatted,
    Words,
)

# Code and maths come first, so that nothing inside them is taken for a link.
_LINK = re.compile(
    r"`[^`]*`|\$\$.*?\$\$|\$[^$]*\$|\[((?:[^\[\]$]|\$[^$]*\$)*)\]\((?!\w+://)([^()\s]+)\)", re.DOTALL
)


def render(block: Block) -> str:
    match block:
        case Panel():
            status = f"{MARKS[block.verdict]} {block.status}".strip()
            head = [f"**{block.label}**", render(block.title) if block.title else "", status]
            return _join([" · ".join(filter(None, head)), *map(render, block.body)])
        case Given():
            lines = zip(block.lines, block.glosses, strict=True)
            return f"{block.label} " + "; ".join(
                f"${_maths(line)}$ {render(gloss)}".strip() for line, gloss in lines
            )
        case Chain():
            parts, left = [], _maths(block.left)
            for link in block.links:
                formula = rf"\displaystyle {left} {_maths(link.relation)} {_maths(link.right)}"
                parts += [f"${formula}$ &emsp; {link.number or ''} {MARKS[link.verdict]} {link.verdict}"]
                parts += [re.sub("(?m)^", "> ", _join(list(map(render, link.notes))))] if link.notes else []
                left = r"\quad"
            return _join(parts)
        case Facts():
            rows = zip(block.names, block.values, strict=True)
            return "\n".join(f"- {name}: {render(value)}" for name, value in rows)
        case Fold():
            return _join(
                [f"<details><summary>{block.summary}</summary>", *map(render, block.body), "</details>"]
            )
        case Code():
            return f"````python\n{block.source.rstrip()}\n````"
        case Preformatted():
            return re.sub("(?m)^", "    ", "\n".join(block.text.splitlines()))
        case Answer():
            return f"Check with `{block.call}`"
        case Words(plain=True):
            return " ".join(
                "".join(
                    f"${_maths(part.content)}$" if part.type == "math_inline" else _escape(part.content)
                    for part in token.children
                )
                for token in block.tokens()
                if token.children
            )
        case Words():
            return without_links(block.text)
    raise TypeError(f"{type(block).__name__} has no Markdown form")


def relink(text: str, address_of: Callable[[str], str]) -> str:
    """Point each link within the book at `address_of(target)` or, given no address, keep only its words."""

    def rewrite(link: re.Match[str]) -> str:
        words, target = link.groups()
        if target is None:
            return link[0]
        return f"[{words}]({address})" if (address := address_of(target)) else words

    return _LINK.sub(rewrite, text)


def without_links(text: str) -> str:
    return relink(text, lambda _: "")


def _join(parts: list[str]) -> str:
    return "\n\n".join(parts)


def _escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#$!|~]", r"\\\g<0>", " ".join(text.split("\n")))


def _maths(latex: str) -> str:
    # A dollar or a blank line would end the formula early, and "<b" could open a tag.
    return " ".join(latex.replace("$", "").replace("<", r"\lt ").split())
