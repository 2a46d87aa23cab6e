"""The committed chapters. nbval reruns them, but it passes a notebook that is stale or was never run."""

import os
import re
import shutil
from collections import Counter

import pytest
import yaml
from jupytext import TextFileContentsManager
from nbformat.sign import NotebookNotary

import mlebook
from booktools import ROOT, finishing, notebooks, rules
from booktools.finishing import saved
from mlebook.book import citations
from mlebook.book.display.markdown import relink

each_chapter = pytest.mark.parametrize("chapter", notebooks.chapters(), ids=lambda path: path.stem)


def inputs(notebook):
    return [(cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in notebook.cells]


def test_citations_name_the_book_as_its_pages_do():
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    assert (config["title"], config["author"]) == (citations.BOOK, citations.AUTHOR)


def test_every_notebook_has_its_markdown():
    stems = sorted(path.stem for path in notebooks.CHAPTERS.glob("*.ipynb"))
    assert stems and stems == [chapter.stem for chapter in notebooks.chapters()]


@each_chapter
def test_the_notebook_agrees_with_its_markdown(chapter):
    assert inputs(saved(chapter)) == inputs(finishing.finished(chapter)), "run `make sync`"


@each_chapter
@pytest.mark.parametrize("older", [".md", ".ipynb"])
def test_jupyterlab_opens_the_notebook_whichever_file_a_checkout_left_newer(chapter, older, tmp_path):
    shutil.copy(chapter.with_suffix(".ipynb"), tmp_path)
    shutil.copy(chapter, tmp_path)
    os.utime(tmp_path / f"{chapter.stem}{older}", (1e9, 1e9))
    files = TextFileContentsManager(
        root_dir=str(tmp_path), notary=NotebookNotary(db_file=":memory:", secret=b".")
    )
    assert inputs(files.get(f"{chapter.stem}.ipynb")["content"]) == inputs(saved(chapter))


@each_chapter
def test_the_chapter_keeps_the_rules(chapter):
    assert rules.faults(finishing.as_written(chapter)) == []


@each_chapter
def test_every_link_of_the_notebook_arrives(chapter):
    cells, targets = saved(chapter).cells, []
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    relink(prose, targets.append)
    for file, _, anchor in (target.partition("#") for target in targets):
        path = chapter.parent / (file or f"{chapter.stem}.ipynb")
        assert path.is_file()
        if anchor and path.suffix == ".ipynb":
            assert anchor in [f"cell-id={cell.id}" for cell in saved(path).cells]
    assert "{cite" not in prose
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
    html = "".join(data.get("text/html", "") for data in shown)
    assert 'href="#' not in html and html.count("<style>") == 1
    assert "mle-feedback" not in html, "an exercise is marked before the student has typed anything"


@each_chapter
def test_no_cell_escapes_nbval(chapter):
    assert not re.search(
        r"(?i)nbval[-_]|PYTEST_VALIDATE|raises-exception", chapter.read_text(encoding="utf-8")
    )


def test_each_result_and_exercise_is_shown_once():
    shown = Counter(
        id
        for chapter in notebooks.chapters()
        for cell in saved(chapter).cells
        for output in cell.get("outputs", ())
        for id in re.findall(
            r'class="mle mle-[^"]*" id="([^"]+)"', output.get("data", {}).get("text/html", "")
        )
    )
    assert shown == Counter(item.id for item in [*mlebook.derivations(), *mlebook.exercises()])
