"""How the PDF differs from the pages: it has parts, every frame of a figure at once, and nothing folded."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform

from booktools.displays import shown
from booktools.latex import escape
from mlebook.book.display.blocks import Fold, Panel

_PRINTED_MANUAL_PAGES = {"docs/data", "docs/notation"}
_PIXELS_PER_CENT = 8  # of the line, at which a figure's type matches the text
_CHARACTERS_PER_LINE = 88


def connect(app: Sphinx) -> None:
    app.connect("config-inited", _configure)
    app.add_post_transform(_ForPrint)


def _configure(app: Sphinx, config: Config) -> None:
    config.latex_additional_files = [str(Path(__file__).with_name("mlebook.sty"))]
    config.latex_use_xindy = False
    config.latex_table_style = ["booktabs"]
    config.latex_elements = {
        "papersize": "a4paper",
        "pointsize": "11pt",
        "extraclassoptions": "oneside",
        "babel": r"\usepackage[english]{babel}",
        "fontpkg": "",
        "fncychap": "",
        "figure_align": "H",
        "makeindex": "",
        "printindex": "",
        "preamble": r"\usepackage{mlebook}",
        "sphinxsetup": "hmargin=2.6cm, vmargin=2.8cm, TitleColor={rgb}{0,0,0}, "
        "InnerLinkColor={rgb}{0,.33,.52}, "
        "OuterLinkColor={rgb}{0,.33,.52}, VerbatimColor={gray}{.965}, VerbatimBorderColor={gray}{.85}, "
        "verbatimforcewraps, HeaderFamily=\\bfseries",
    }


class _ForPrint(SphinxPostTransform):
    formats = ("latex",)
    default_priority = 100

    def run(self, **_: Any) -> None:
        for node in list(self.document.findall(nodes.Element)):
            if node.get("docname") == "docs/references" and isinstance(node, addnodes.start_of_file):
                node.parent.replace(node, list(node.findall(nodes.citation)))  # LaTeX gives them a heading
            elif _is_left_out(node):
                node.parent.remove(node)
            elif "mle-figure" in node["classes"]:
                _size_frames(node)
            elif isinstance(node, nodes.table):
                _share_width(node)
        for chapter in list(self.document.findall(addnodes.start_of_file)):
            _move_solutions_to_the_end(chapter)
        self._add_parts()

    def _add_parts(self) -> None:
        front = self.document.next_node(nodes.section)
        parts = self.config.external_site_map.root.subtrees
        wrappers = [node for node in front.children if isinstance(node, nodes.compound)]
        # The front page's sections would otherwise be numbered as chapters.
        front.insert(1, _raw(r"\chapter*{Preface}\markboth{Preface}{}"))
        for section in [node for node in front.children if isinstance(node, nodes.section)]:
            front.replace(section, [_raw(rf"\section*{{{escape(section[0].astext())}}}"), *section[1:]])
        for part, wrapper in zip(parts, wrappers, strict=True):
            if part.style == "alphaupper":
                wrapper.insert(0, _raw(r"\mleappendices"))
            elif part.numbered:
                wrapper.insert(0, _raw(rf"\part{{{escape(part.caption)}}}"))
            else:
                wrapper.insert(0, _raw(r"\mlebackmatter"))


def _move_solutions_to_the_end(chapter: nodes.Element) -> None:
    """Paper cannot fold a solution, so it goes where the reader will not see it by accident."""
    solutions = []
    for node in chapter.findall(shown):
        panel = node["block"]
        if isinstance(panel, Panel) and panel.kind == "exercise":
            solution = [part for part in panel.body if isinstance(part, Fold)][-1]
            node["block"] = replace(panel, body=[part for part in panel.body if part is not solution])
            solutions.append(shown(block=Panel("solution", "Solution", solution.body, panel.title)))
    if solutions:
        chapter.extend([_raw(r"\Needspace{16\baselineskip}\section*{Solutions}"), *solutions])


def _size_frames(figure: nodes.Element) -> None:
    """Paper cannot step, so several frames go two to a row, or three if they would fill a page."""
    frames = list(figure.findall(nodes.image))
    if len(frames) == 1:
        frames[0]["width"] = f"{min(100, int(frames[0]['width'].removesuffix('px')) // _PIXELS_PER_CENT)}%"
        return
    for frame in frames:
        frame["width"] = "48%" if len(frames) <= 6 else "32%"
        figure.remove(frame)
    row = [part for frame in frames for part in (frame, _raw(r"\hfil\allowbreak"))]
    figure.insert(0, nodes.paragraph("", "", _raw(r"\lineskip=8pt\relax"), *row))


def _share_width(table: nodes.table) -> None:
    """Give each column of a wide table room for its longest word, and share out what is left."""
    columns = list(zip(*([cell.astext() for cell in row] for row in table.findall(nodes.row)), strict=True))
    needs = [max(len(word) for cell in column for word in [*cell.split(), ""]) + 4 for column in columns]
    wants = [max(map(len, column)) + 4 for column in columns]
    if sum(wants) > max(_CHARACTERS_PER_LINE, sum(needs)):
        share = max(0, _CHARACTERS_PER_LINE - sum(needs)) / (sum(wants) - sum(needs))
        table["classes"].append("colwidths-given")
        for column, need, want in zip(table.findall(nodes.colspec), needs, wants, strict=True):
            column["colwidth"] = round(need + share * (want - need))


def is_printed(page: str) -> bool:
    return not page.startswith("docs/") or page in _PRINTED_MANUAL_PAGES


def _is_left_out(node: nodes.Element) -> bool:
    if isinstance(node, addnodes.start_of_file):
        return not is_printed(node["docname"])
    folded = "cell_input" in node["classes"] and "tag_hide-input" in node.parent["classes"]
    return folded or "tag_hide-cell" in node["classes"]


def _raw(latex: str) -> nodes.raw:
    return nodes.raw("", latex, format="latex")
