"""Puts the blocks that cells emit on the page, makes their anchors linkable, and refuses unproved steps."""

import os
import re
from base64 import b64decode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.transforms import SphinxTransform
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.writers.html5 import HTML5Translator
from sphinx.writers.latex import LaTeXTranslator

from booktools.latex import Latex
from booktools.markup import PageHtml
from mlebook.book.display.blocks import Block, Code, Panel, Picture, from_json, links

_LINK_TO_ID = re.compile(r'<a href="#([^"]+)"')


class UnprovedError(SphinxError):
    category = "Not every step of the book is proved"


class shown(nodes.General, nodes.Element):
    """A node that holds a block, which is drawn when the output format is known."""


def connect(app: Sphinx) -> None:
    app.add_directive("mlebook-block", _BlockDirective)
    app.add_node(shown, html=(_write_html, None), latex=(_write_latex, None))
    app.add_transform(_RegisterAnchors)
    app.connect("env-check-consistency", _refuse_unproved)


def panels(env: BuildEnvironment) -> Iterator[tuple[str, Panel]]:
    """Every result and exercise that the book shows, with its page, in reading order."""
    for page in env.collect_relations():
        for panel in env.metadata[page].get("panels", ()):
            yield page, panel


def html(app: Sphinx, page: str, block: Block) -> str:
    """The block's HTML, with each link to an id pointed at the page that has it."""

    def resolve(link: re.Match[str]) -> str:
        target = app.env.domaindata["std"]["anonlabels"].get(link[1])
        if target is None:
            logging.getLogger(__name__).warning("no result or step has the id %r", link[1], location=page)
            return link[0]
        return f'<a href="{app.builder.get_relative_uri(page, target[0])}#{target[1]}"'

    return _LINK_TO_ID.sub(resolve, PageHtml("../" * page.count("/")).render(block))


class _BlockDirective(SphinxDirective):
    has_content = True

    def run(self) -> list[nodes.Node]:
        block = from_json(self.content[0])
        if isinstance(block, Picture):
            return [self._figure(block)]
        if isinstance(block, Code):
            return [nodes.literal_block(block.source, block.source, language="python")]
        return [shown(block=block)]

    def _figure(self, picture: Picture) -> nodes.figure:
        figure = nodes.figure(classes=["mle-figure", *["mle-frames"] * (len(picture.frames) > 1)])
        for at, (frame, label) in enumerate(zip(picture.frames, picture.labels, strict=True)):
            figure += nodes.image(
                uri=self._save(b64decode(frame)),
                alt=f"{label}. {picture.alt}" if label else picture.alt,
                width=f"{picture.width}px",
                classes=["mle-still" if at == picture.still else "mle-frame", "no-scaled-link"],
            )
        caption, messages = self.state.inline_text(picture.caption, self.lineno)
        figure += nodes.caption(picture.caption, "", *caption, *messages)
        return figure

    def _save(self, png: bytes) -> str:
        """Write the image where the build keeps its own files, and give Sphinx's address for it."""
        file = Path(self.env.doctreedir, "figures", f"{sha256(png).hexdigest()[:16]}.png")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(png)
        return "/" + Path(os.path.relpath(file, self.env.srcdir)).as_posix()


class _RegisterAnchors(SphinxTransform):
    default_priority = 50  # before links and the table of contents take note of the sections' ids

    def apply(self, **_: Any) -> None:
        page, labels = self.env.docname, self.env.domains["std"]
        blocks = [node["block"] for node in self.document.findall(shown)]
        named = [block for block in blocks if isinstance(block, Panel) and block.anchor]
        self.env.metadata[page]["panels"] = named
        for panel in named:
            title = panel.title.text if panel.title else ""
            self._take_from_heading(panel.anchor)
            labels.note_hyperlink_target(panel.anchor, page, panel.anchor, title)
            for link in links(panel):
                if link.anchor:
                    labels.note_hyperlink_target(link.anchor, page, link.anchor, f"step {link.number}")

    def _take_from_heading(self, anchor: str) -> None:
        """A heading such as "Log-likelihood" must not keep the id of a result."""
        getattr(self.document, "myst_slugs", {}).pop(anchor, None)
        if section := self.document.ids.pop(anchor, None):
            section["ids"] = [f"section-{anchor}"]
            self.document.ids[f"section-{anchor}"] = section


def _refuse_unproved(app: Sphinx, env: BuildEnvironment) -> None:
    faults = [
        f"{link.anchor} is {link.verdict} (in {page})"
        for page, panel in panels(env)
        for link in links(panel)
        if link.anchor and link.verdict != "proved"
    ]
    if faults:
        raise UnprovedError("\n".join([*faults, "Run `mlebook verify` to see why."]))


def _write_html(writer: HTML5Translator, node: shown) -> None:
    writer.body.append(html(writer.builder.app, writer.builder.current_docname, node["block"]))
    raise nodes.SkipNode


def _write_latex(writer: LaTeXTranslator, node: shown) -> None:
    writer.body.append(Latex(writer.curfilestack[-1]).render(node["block"]))
    raise nodes.SkipNode
