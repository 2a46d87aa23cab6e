"""What a reader downloads from the site: the notebooks and the PDF."""

import re
import shutil
import subprocess

import nbformat
import pytest
from nbclient import NotebookClient

import mlebook
from booktools import ROOT, browser, finishing, notebooks

SITE = ROOT / "_build" / "site"


@pytest.mark.parametrize("chapter", notebooks.chapters(), ids=lambda path: path.stem)
def test_each_page_offers_a_notebook_that_needs_no_other_file(chapter):
    name = f"_sources/chapters/{chapter.stem}.ipynb"
    assert f'href="../{name}"' in (SITE / "chapters" / f"{chapter.stem}.html").read_text(encoding="utf-8")
    notebook = nbformat.read(SITE / name, as_version=4)
    nbformat.validate(notebook)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    prose = re.sub(r"(?s)\$\$.*?\$\$|\$.*?\$", "", prose)
    assert "{cite" not in prose
    for target in re.findall(r"\]\((?!https?://)([^)]+)\)", prose):
        assert target in [f"#cell-id={cell.id}" for cell in notebook.cells]
    code = [cell for cell in finishing.saved(chapter).cells if cell.cell_type == "code"]
    assert [cell for cell in notebook.cells if cell.cell_type == "code"] == code


def test_a_downloaded_notebook_runs_alone(page, site, tmp_path):
    browser.visit(page, f"{site}chapters/{notebooks.chapters('04')[0].stem}.html")
    page.get_by_role("button", name="Download this page").click()
    with page.expect_download() as download:
        page.get_by_role("link", name=".ipynb").click()
    notebook = nbformat.read(shutil.copy(download.value.path(), tmp_path), as_version=4)
    NotebookClient(notebook).execute(cwd=tmp_path)
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in data for data in outputs)
    assert any('id="logistic-gradient"' in data.get("text/html", "") for data in outputs)


def test_the_pdf_is_linked_and_has_every_id_verdict_and_figure(page, site):
    browser.visit(page, f"{site}index.html")
    assert page.get_by_role("link", name="as a PDF").evaluate("link => link.href") == f"{site}mlebook.pdf"
    text = subprocess.check_output(["pdftotext", "-raw", SITE / "mlebook.pdf", "-"], encoding="utf-8")
    proofs = [*mlebook.derivations(), *(exercise.solution for exercise in mlebook.exercises())]
    names = [item.id for item in (*mlebook.derivations(), *mlebook.exercises())]
    names += [step.label for proof in proofs for step in proof.written]
    assert [name for name in names if name not in text] == []
    assert text.count("✓") >= sum(len(proof.written) for proof in proofs)
    figures = sum(file.read_text(encoding="utf-8").count("<figure") for file in SITE.glob("chapters/*.html"))
    images = subprocess.check_output(["pdfimages", "-list", SITE / "mlebook.pdf"], text=True)
    assert len(images.splitlines()[2:]) == figures
