"""A chapter's notebook as students get it: from `make lab`, on Colab or Binder, or as a download."""

import posixpath
from pathlib import Path

import nbformat
import pybtex.database
import yaml
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

import mlebook
from booktools import notebooks, prompts, references
from mlebook.book import address
from mlebook.book.display.markdown import relink

PACKAGE = "mlebook.zip"  # at the top of the site
_NOTE = "This notebook needs the book's package, which the next cell installs if it is missing."
_BY_HAND = f""" For that, choose **The package**
in the download menu of any page of the book, and put `{PACKAGE}` beside this notebook."""
_INSTALL = """from importlib.util import find_spec

if not find_spec("mlebook"):
    %pip install --quiet {}"""
_PREPARE = "from mlebook.book.studying import {}\n\nprepare_notebook()"
_FOLDED = {
    "hide-input": {"source_hidden": True},
    "hide-cell": {"source_hidden": True, "outputs_hidden": True},
    "remove-cell": {"source_hidden": True, "outputs_hidden": True},
}


def finished(chapter: Path, *, beside_the_rest: bool = True) -> NotebookNode:
    """The notebook before it is run: with cells to set it up and to answer in, and plain Markdown."""
    book, notebook = chapter.parents[1], notebooks.read(chapter)
    addresses, cells = _Addresses(chapter, beside_the_rest), []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.cell_type == "markdown":
            cell.source = relink(cell.source, addresses.of)
            continue
        for tag in _FOLDED.keys() & cell.metadata.get("tags", ()):
            cell.metadata.jupyter = _FOLDED[tag]
        cells += [_answer_cell(id) for kind, id in notebooks.SHOWN.findall(cell.source) if kind == "exercise"]
    notebook.cells = _opening(book, has_exercises=len(cells) > len(notebook.cells)) + cells
    references.spell_out(notebook, pybtex.database.parse_file(book / "references.bib").entries)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}  # and no version
    return notebook


def sync(chapter: Path) -> None:
    """Run the chapter, and write its notebook."""
    notebooks.encrypt_kernels()
    notebook = finished(chapter)
    language = notebook.metadata.language_info
    client = NotebookClient(notebook, record_timing=False, coalesce_streams=True, timeout=300)
    client.execute(cwd=chapter.parent)
    notebook.metadata.language_info = language
    nbformat.write(notebook, chapter.with_suffix(".ipynb"))


def saved(chapter: Path) -> NotebookNode:
    return nbformat.read(chapter.with_suffix(".ipynb"), as_version=4)


def alone(chapter: Path) -> NotebookNode:
    """The saved notebook, with no link to a file that a download would not have beside it."""
    notebook, outputs = (
        finished(chapter, beside_the_rest=False),
        {cell.id: cell for cell in saved(chapter).cells},
    )
    for cell in notebook.cells:
        if cell.cell_type == "code" and (run := outputs.get(cell.id)) and run.source == cell.source:
            cell.update(run)
    return notebook


def as_written(chapter: Path) -> NotebookNode:
    """The saved notebook with the author's own prose, which is what the book's rules are about."""
    notebook, prose = saved(chapter), {cell.id: cell for cell in notebooks.read(chapter).cells}
    cells = [cell if cell.cell_type == "code" else prose.get(cell.id) for cell in notebook.cells]
    notebook.cells = list(filter(None, cells))
    return notebook


def _opening(book: Path, has_exercises: bool) -> list[NotebookNode]:
    repository = yaml.safe_load((book / "_config.yml").read_text(encoding="utf-8"))["repository"]["url"]
    source = address.on_site(PACKAGE) or (repository and f"git+{repository}")
    return [
        new_markdown_cell(_NOTE + _BY_HAND * (not source), id="added-note"),
        new_code_cell(_INSTALL.format(source or f"./{PACKAGE}"), id="added-install"),
        new_code_cell(
            _PREPARE.format("mark_answer, " * has_exercises + "prepare_notebook"), id="added-prepare"
        ),
    ]


def _answer_cell(id: str) -> NotebookNode:
    exercise = mlebook.exercise(id)
    signature = f"my_{exercise.signature}"  # so that it replaces no function of the chapter
    advice, answer = {
        "derivation": (f'Type your answer between the quotes, as in r"{prompts.FORMULA}".', 'r""'),
        "find-the-error": ("Put the number of the first wrong line in place of the dots.", "..."),
        "code": (
            f"Put your code in place of the dots.\n{prompts.stub(signature)}\n\n",
            signature.partition("(")[0],
        ),
    }[exercise.kind]
    return new_code_cell(f'# {advice}\nmark_answer("{id}", {answer})', id=f"answer-{id}")


class _Addresses:
    """Where a chapter's links lead: to its own cells, to the site if there is one, or else to files."""

    def __init__(self, chapter: Path, beside_the_rest: bool) -> None:
        self.chapter, self.beside_the_rest = chapter, beside_the_rest
        self.homes = {
            id: other.stem
            for other in sorted(chapter.parent.glob("*.md"))
            for _, id in notebooks.SHOWN.findall(other.read_text(encoding="utf-8"))
        }

    def of(self, target: str) -> str:
        file, _, anchor = target.partition("#")
        cell = notebooks.section_id(anchor)
        if not file and (id := anchor.partition(":")[0]) in self.homes:
            file, cell = f"{self.homes[id]}.ipynb", id
        if file in ("", f"{self.chapter.stem}.ipynb"):
            return f"#cell-id={cell}"
        if address.SITE_URL:
            page = posixpath.normpath(f"chapters/{posixpath.splitext(file)[0]}")
            return address.on_site(f"{page}.html#{anchor}".rstrip("#"))
        if not self.beside_the_rest or not file.endswith(".ipynb") and not file.startswith("../docs/"):
            return ""  # the front page and the index of results exist only once built
        return f"{file}#cell-id={cell}" if file.endswith(".ipynb") and anchor else target
