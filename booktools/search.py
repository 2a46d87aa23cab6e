"""The search page, and what it searches: each result, step, exercise and section, by its words.

Sphinx's own search knows only whole pages, and would show and highlight their LaTeX as text.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from docutils import nodes
from markdown_it.tree import SyntaxTreeNode
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.search import IndexBuilder

from booktools.displays import shown
from booktools.results import INDEX, chapter_title
from mlebook.book.display import formulas
from mlebook.book.display.blocks import Block, Chain, Given, Panel, Words, links

_LISTS = {INDEX, "docs/references"}  # they only repeat what is elsewhere
_DOLLAR = "\N{FULLWIDTH DOLLAR SIGN}"  # for one that is not maths


@dataclass
class Entry:
    kind: str
    title: str
    address: str
    within: str
    text: list[str]  # paragraphs, with $maths$
    id: str = ""
    formula: list[str] = field(default_factory=list)  # in pieces


def connect(app: Sphinx) -> None:
    entries: dict[str, list[Entry]] = {}

    def read(app: Sphinx, tree: nodes.document, page: str) -> None:
        if app.builder.format == "html" and page not in _LISTS:
            address, title = app.builder.get_target_uri(page), chapter_title(app.env, page)
            entries[page] = [*_sections(tree, address, title), *_panels(tree, address, title)]
            entries[page] += _theorems(tree, address, title, app.env.metadata[page].get("cited", ()))

    def write(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
        ordered = [vars(entry) for page in app.env.collect_relations() for entry in entries.get(page, ())]
        script = f"const bookEntries = {json.dumps(ordered)};\n"  # since a page on disk cannot fetch JSON
        (app.outdir / "searchindex.js").write_text(script, encoding="utf-8")
        yield "search", {}, "search.html"

    app.connect("builder-inited", _keep_only_the_stemmer)
    app.connect("doctree-resolved", read)
    app.connect("html-collect-pages", write)


def _keep_only_the_stemmer(app: Sphinx) -> None:
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False
        app.config.html_context.update(IndexBuilder(app.env, "en", {}, "").context_for_searchtool())


def _sections(tree: nodes.document, page: str, chapter: str) -> Iterator[Entry]:
    for section in tree.findall(nodes.section):
        text = _prose(part for part in section.children if not isinstance(part, nodes.section))
        if section.parent is tree:
            yield Entry("Chapter" if page.startswith("chapters/") else "Page", chapter, page, "", text)
        else:
            yield Entry("Section", _text(section[0]), f"{page}#{section['ids'][0]}", chapter, text)


def _theorems(tree: nodes.document, page: str, chapter: str, cited: list[tuple[str, str]]) -> Iterator[Entry]:
    frames = [frame for frame in tree.findall(nodes.container) if "mle-cited" in frame["classes"]]
    for frame, (anchor, name) in zip(frames, cited, strict=True):
        yield Entry("Cited theorem", name[0].upper() + name[1:], f"{page}#{anchor}", chapter, _prose([frame]))


def _panels(tree: nodes.document, page: str, chapter: str) -> Iterator[Entry]:
    for panel in (node["block"] for node in tree.findall(shown)):
        if not (isinstance(panel, Panel) and panel.anchor and panel.title):
            continue
        title, address = _words([panel.title]), f"{page}#{panel.anchor}"
        if panel.kind == "exercise":  # by its question alone, so that no snippet gives the answer away
            yield Entry("Exercise", title, address, chapter, [_words(panel.body)], panel.anchor)
            continue
        text = [" ".join(_words(step.notes) for step in links(panel)), *_glosses(panel)]
        chains = [part for part in panel.body if isinstance(part, Chain)]
        yield Entry("Result", title, address, chapter, text, panel.anchor, _conclusion(chains[-1]))
        for step in links(panel):
            name, reason = f"{title}, step {step.number}", _words(step.notes)
            yield Entry("Step", name, f"{page}#{step.anchor}", chapter, [reason], step.anchor)


def _glosses(panel: Panel) -> Iterator[str]:
    for given in (part for part in panel.body if isinstance(part, Given)):
        lines = zip(given.lines, given.glosses, strict=True)
        yield from (f"${line}$ {_words([gloss])}" for line, gloss in lines if gloss.text)


def _conclusion(chain: Chain) -> list[str]:
    """The chain without the middle of any run of equalities."""
    pieces = formulas.inline(chain.left)
    for link, following in zip(chain.links, [*chain.links[1:], None], strict=True):
        if not (following and link.relation == following.relation == "="):
            pieces += formulas.inline(link.right, link.relation)
    return pieces


def _prose(parts: Iterable[nodes.Node]) -> list[str]:
    """Each paragraph and caption, and each row of a table as one line."""
    kinds = nodes.paragraph | nodes.caption | nodes.row
    found = (node for part in parts for node in part.findall() if isinstance(node, kinds))
    return [_text(node) for node in found if not isinstance(node.parent, nodes.entry)]


def _text(node: nodes.Node) -> str:
    def raw(part: nodes.Node) -> str:
        if isinstance(part, nodes.math):
            return f"${part.astext()}$"
        if isinstance(part, nodes.Text):
            return part.astext().replace("$", _DOLLAR)
        return (" · " if isinstance(part, nodes.row) else "").join(map(raw, part.children))

    return " ".join(raw(node).split())


def _words(blocks: Iterable[Block]) -> str:
    def raw(node: SyntaxTreeNode) -> str:
        if node.type.startswith("math"):
            return f"${node.content}$"
        if node.type in ("text", "code_inline"):
            return node.content.replace("$", _DOLLAR)
        return "".join(map(raw, node.children)) + " " * (node.type in ("softbreak", "hardbreak", "paragraph"))

    trees = (SyntaxTreeNode(block.tokens()) for block in blocks if isinstance(block, Words))
    return " ".join("".join(map(raw, trees)).split())
