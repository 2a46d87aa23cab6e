import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import mlebook
from mlebook.book import address, citations, latex_export, library, shelf

IDS = shelf.ids(library.FOLDER)
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")


def typeset(folder, body):
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}"
    (folder / "handout.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    run(folder, "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "handout")


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def first_step():
    return f"logistic-gradient:{mlebook.derivation('logistic-gradient').written[0].label}"


@pytest.mark.parametrize("format", ["bibtex", "plain", "latex"])
def test_a_citation_has_the_id_version_and_fingerprint(format):
    result = mlebook.derivation("logistic-gradient")
    for id in (result.id, first_step()):
        assert f"{id}, version {result.version}, fingerprint {result.fingerprint}" in mlebook.cite(id, format)


@pytest.mark.parametrize("format", citations.FORMATS)
def test_a_citation_has_an_address_only_when_the_site_has_one(monkeypatch, format):
    monkeypatch.setattr(address, "SITE_URL", "")
    assert "http" not in mlebook.cite(first_step(), format)
    monkeypatch.setattr(address, "SITE_URL", "https://example.org/book/")
    link = "https://example.org/book/results/" + first_step().replace(":", ".html#")
    assert link in mlebook.cite(first_step(), format)


def test_the_index_lists_every_result_and_step():
    index = json.loads(json.dumps(citations.index()))
    assert [record["id"] for record in index] == IDS
    assert first_step() in [step["id"] for record in index for step in record["steps"]]


@pytest.mark.parametrize("id", IDS)
def test_exported_latex_passes_the_check_with_every_step(id):
    report = mlebook.check_text(mlebook.cite(id, "latex"), "tex")
    assert report.passed, report
    assert [each.verdict for each in report.findings].count("proved") == len(mlebook.derivation(id).written)


def test_a_wrong_step_is_still_wrong_when_exported():
    result = mlebook.derivation("logistic-gradient")
    wrong = replace(result.written[0], right=f"2 \\left( {result.written[0].right} \\right)")
    assert not mlebook.check_text(
        latex_export.derivation(replace(result, written=(wrong,)), ""), "tex"
    ).passed


@needs_tex
def test_all_exported_latex_and_bibtex_compile(tmp_path):
    ids = [*IDS, first_step()]
    (tmp_path / "book.bib").write_text("\n\n".join(map(mlebook.cite, ids)), encoding="utf-8")
    body = "\n\n".join(f"{mlebook.cite(id, 'latex')}\n\\cite{{mlebook:{id}}}" for id in ids)
    body += r"\bibliographystyle{plain}\bibliography{book}"
    typeset(tmp_path, body)
    run(tmp_path, "bibtex", "handout")
    assert (tmp_path / "handout.bbl").read_text(encoding="utf-8").count(r"\bibitem") == len(ids)
    typeset(tmp_path, body)


@needs_tex
def test_words_stay_words_in_latex(tmp_path):
    words = latex_export.text(r"100% of *R&D* in `a_b` #1 {Poisson’s} \input{x} [link](#id), $x_1$")
    assert r"\input" not in words and r"\emph{R\&D}" in words and words.endswith("link, $x_1$")
    typeset(tmp_path, words)


def test_the_citation_file_agrees_with_the_package():
    lines = (Path(__file__).parents[2] / "CITATION.cff").read_text(encoding="utf-8").splitlines()
    assert {
        f"version: {mlebook.__version__}",
        f'title: "{citations.BOOK}"',
        f"  - name: {citations.AUTHOR}",
    } <= set(lines)
