"""A chapter is edited as MyST Markdown, and read as a notebook whose cells have lasting ids."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import jupytext
import nbformat
import yaml
import zmq
from jupyter_client import KernelManager
from markdown_it import MarkdownIt
from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode

from booktools import ROOT

CHAPTERS = ROOT / "chapters"
SHOWN = re.compile(r'(?m)^mlebook\.(derivation|exercise)\(\s*"([a-z0-9-]+)"\s*\)$')
_HEADER = """---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {display_name: Python 3, language: python, name: python3}
---
"""
_LONGEST_ID = 64  # that the notebook format allows


def chapters(*prefixes: str) -> list[Path]:
    """The Markdown of the chapters whose names start with these prefixes, or of them all."""
    found = []
    for prefix in prefixes or [""]:
        matches = sorted(CHAPTERS.glob(f"{Path(prefix).stem}*.md"))
        if prefix and not matches:
            raise FileNotFoundError(f"no chapter's name starts with {prefix!r}")
        found += matches
    return found


def read(chapter: Path) -> NotebookNode:
    """The chapter as written. Each heading starts a cell, so that a link can lead to it."""
    notebook = nbformat.v4.new_notebook()
    notebook.metadata.kernelspec = next(yaml.safe_load_all(_HEADER))["kernelspec"]
    for cell in jupytext.read(chapter, fmt="md:myst").cells:
        parts = _sections(cell.source) if cell.cell_type == "markdown" else []
        notebook.cells += list(map(nbformat.v4.new_markdown_cell, parts)) or [cell]
    taken = {""}
    for number, cell in enumerate(notebook.cells):  # random ids would change the file on every run
        cell.id = name if (name := _name(cell)) not in taken else f"cell-{number}"
        taken.add(cell.id)
    return notebook


def _sections(prose: str) -> list[str]:
    lines = prose.split("\n")
    headings = [
        token for token in MarkdownIt().parse(prose) if token.type == "heading_open" and not token.level
    ]
    starts = sorted({0, *(heading.map[0] for heading in headings if heading.map)})
    return ["\n".join(lines[start:end]).strip("\n") for start, end in pairwise([*starts, len(lines)])]


def _name(cell: NotebookNode) -> str:
    if cell.cell_type == "markdown":
        heading = re.match("#+ (.*)", cell.source)
        return section_id(default_slugify(heading[1])) if heading else ""
    shown = SHOWN.search(cell.source)
    return shown[2] if shown else ""


def section_id(slug: str) -> str:
    return re.sub("[^a-z0-9_-]", "", f"section-{slug}")[:_LONGEST_ID]


def encrypt_kernels() -> None:
    """Kernels warn when their connection is not encrypted, and MyST-NB has no setting for it."""
    if zmq.has("curve"):
        KernelManager.transport_encryption.default_value = "auto"


def join_quoted_maths(prose: str) -> str:
    """Put each formula in a block quote on one line, or JupyterLab takes the quote's marks for ">" signs."""

    def join(quote: re.Match[str]) -> str:
        return re.sub(r"(?s)\$\$.*?\$\$|\$.*?\$", lambda maths: re.sub(r"\n> *", " ", maths[0]), quote[0])

    return re.sub(r"(?m)(?:^>.*\n?)+", join, prose)


def tidy(chapter: Path) -> None:
    """Lay out the Markdown as Jupytext and JupyterLab want it, and its code as Ruff does."""
    original = chapter.read_text(encoding="utf-8")
    text = _HEADER + re.sub(r"(?s)\A---\n.*?\n---\n", "", join_quoted_maths(original))
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(CHAPTERS / "cell.py")]
    for cell in read(chapter).cells:
        if cell.cell_type == "code":
            run = subprocess.run(command, input=cell.source, capture_output=True, encoding="utf-8")
            if run.returncode == 0:
                text = text.replace(f"\n{cell.source}\n```", f"\n{run.stdout}```")
    if text != original:
        chapter.write_text(text, encoding="utf-8")


def lint(chapter: Path) -> list[str]:
    command = [sys.executable, "-m", "ruff", "check", "--quiet", "--output-format=concise"]
    run = subprocess.run([*command, chapter.with_suffix(".ipynb")], capture_output=True, encoding="utf-8")
    return run.stdout.splitlines()
