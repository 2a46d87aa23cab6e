"""What a reader downloads from the site: the notebooks and the PDF."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

import mlebook
from booktools import ROOT, browser, finishing, notebooks
from tests.browser.student import SITE, home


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


@pytest.mark.parametrize("served", [True, False], ids=["served", "from disk"])
def test_a_downloaded_notebook_runs_alone(chromium, site, tmp_path, served):
    top = site if served else f"{(ROOT / '_build' / 'html').as_uri()}/"
    with browser.tab(chromium, top) as (page, faults):
        browser.visit(page, top + home("logistic-gradient"))
        for name in (".ipynb", ".zip"):
            page.get_by_role("button", name="Download this page").click()
            with page.expect_download() as download:
                page.get_by_role("link", name=name).click()
            download.value.save_as(tmp_path / download.value.suggested_filename)
    assert faults == [] and (tmp_path / "mlebook.zip").exists()
    notebook = nbformat.read(tmp_path / f"{Path(home('logistic-gradient')).stem}.ipynb", as_version=4)
    NotebookClient(notebook).execute(cwd=tmp_path)
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in data for data in outputs)
    assert any('id="logistic-gradient"' in data.get("text/html", "") for data in outputs)


def test_pip_installs_the_downloaded_package(tmp_path):
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", tmp_path, SITE / "mlebook.zip"], check=True)
    code = "import mlebook as m; print(m.__file__, m.derivation('logistic-gradient'), m.dataset('anes96'))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, encoding="utf-8")
    assert printed.startswith(str(tmp_path)) and "[proved]" in printed


def test_from_disk_the_free_form_page_hands_over_python_that_checks_the_claim(chromium, capsys):
    with browser.tab(chromium, SITE.as_uri()) as (page, faults):
        browser.visit(page, (SITE / "docs" / "try.html").as_uri())
        page.get_by_label("Claim").fill("g'(z)\n= g(z) \\, g(-z)")
        page.get_by_role("button", name="Python").click()
        code = page.get_by_label("The text to copy").input_value()
    exec(code.replace("mlebook.check(", "print(mlebook.check(") + ")")
    assert capsys.readouterr().out.startswith("proved") and faults == []


def test_the_pdf_is_linked_and_has_every_id_verdict_and_frame(page, site):
    browser.visit(page, f"{site}index.html")
    expect(page.get_by_role("link", name="as a PDF")).to_be_in_viewport()
    assert page.locator(f"a[href='{site}mlebook.pdf']").count() == 2  # there, and in the download menu
    text = subprocess.check_output(["pdftotext", "-raw", SITE / "mlebook.pdf", "-"], encoding="utf-8")
    proofs = [*mlebook.derivations(), *(exercise.solution for exercise in mlebook.exercises())]
    names = [item.id for item in (*mlebook.derivations(), *mlebook.exercises())]
    names += [step.label for proof in proofs for step in proof.written]
    assert [name for name in names if name not in text] == []
    assert text.count("✓") >= sum(len(proof.written) for proof in proofs)
    pages = [file.read_text(encoding="utf-8") for file in SITE.glob("chapters/*.html")]
    figures = sum(len(re.findall(r"<img [^>]*mle-(?:still|frame)", page)) for page in pages)
    images = subprocess.check_output(["pdfimages", "-list", SITE / "mlebook.pdf"], text=True)
    assert len(images.splitlines()[2:]) == figures
