"""Links to pages of docs/ that are left out of the book, or of its PDF. They say where the page is."""

from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform

from booktools import ROOT
from booktools.pdf import is_printed
from mlebook.book.address import on_site


def connect(app: Sphinx) -> None:
    app.add_post_transform(_SayWhere)


class _SayWhere(SphinxPostTransform):
    default_priority = 5  # before links are resolved

    def run(self, **_: Any) -> None:
        for link in list(self.document.findall(addnodes.pending_xref)):
            page = link["reftarget"]
            if link.get("refdomain") != "doc" or not page.startswith("docs/"):
                continue
            if page not in self.env.found_docs and (ROOT / f"{page}.md").exists():
                file = nodes.literal(text=f"{page}.md")
                link.replace_self([*link.children, nodes.Text(" ("), file, nodes.Text(" in the repository)")])
            elif page in self.env.found_docs and self.app.builder.format == "latex" and not is_printed(page):
                address = on_site(f"{page}.html")
                words = (
                    [nodes.reference("", "", *link.children, refuri=address)] if address else link.children
                )
                link.replace_self([*words, nodes.Text(" (in the web edition)")])
