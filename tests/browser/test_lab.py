"""`make lab`, as a student meets it: a real JupyterLab on a copy of the book, driven through Chromium."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pytest
from playwright.sync_api import expect

import mlebook
from booktools import ROOT, browser, notebooks

FIRST = notebooks.chapters()[0].with_suffix(".ipynb").name
START = "import sys, pathlib, booktools.lab; booktools.lab.start(pathlib.Path.cwd(), sys.argv[1:])"
OPTIONS = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
OPTIONS += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]  # these two would go online


@pytest.fixture
def clone(tmp_path):
    for folder in ("chapters", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / "book" / folder)
    return tmp_path / "book"


@contextmanager
def lab(chromium, clone, notebook=FIRST):
    """Start JupyterLab as `make lab` does, and open a notebook from its file browser."""
    home, token = clone.parent / "jupyter", secrets.token_hex()
    folders = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = {**os.environ, **folders, "PYTHONPATH": str(ROOT), "JUPYTER_TOKEN": token}
    with subprocess.Popen([sys.executable, "-c", START, *OPTIONS], cwd=clone, env=environment) as server:
        try:
            about = home / "RUNTIME" / f"jpserver-{server.pid}.json"
            while not (about.exists() and about.read_text()):
                assert server.poll() is None
                time.sleep(0.2)
            address = f"http://127.0.0.1:{json.loads(about.read_text())['port']}/"
            with browser.tab(chromium, address) as (page, faults):
                page.goto(f"{address}lab?token={token}&reset")
                page.locator(".jp-DirListing-item", has_text=notebook).dblclick()
                expect(page.get_by_text("| Idle")).to_be_visible()
                yield page
                assert [fault for fault in faults if fault.startswith(("external", "script"))] == []
        finally:
            server.terminate()


def command(page, name):
    page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)


def cell(page, text):
    """Scroll to the first cell of the open notebook whose source has this text."""
    index = page.evaluate(
        """async text => {
          const book = jupyterapp.shell.currentWidget.content;
          const index = book.widgets.findIndex(cell => cell.model.sharedModel.source.includes(text));
          book.activeCellIndex = index;
          await book.scrollToItem(index, "center");
          return index;
        }""",
        text,
    )
    assert index >= 0
    return page.locator(f".jp-Notebook:visible .jp-Cell[data-windowed-list-index='{index}']")


def run(page, where, source):
    where.locator(".cm-content").fill(source)
    prompt = where.locator(".jp-InputPrompt")
    before = prompt.inner_text()
    page.keyboard.press("Control+Enter")
    # After an error the kernel drops what is sent to it until it has replied, which gives the new count.
    expect(prompt).not_to_have_text(before)
    expect(prompt).to_have_text(re.compile(r"\[\d+\]"))
    page.wait_for_function("jupyterapp.shell.currentWidget.sessionContext.kernelDisplayStatus === 'idle'")
    return where.locator(".jp-OutputArea")


def test_a_chapter_runs_and_its_figures_step(chromium, clone):
    with lab(chromium, clone) as page:
        for _ in ("as saved", "as run"):
            figure = cell(page, "figures.stepper(").locator(".mle-stepping")
            frames = figure.locator("img").evaluate_all("images => images.map(image => image.alt)")
            figure.get_by_role("button", name="Next").click()
            expect(figure.locator("img:visible")).to_have_attribute("alt", frames[1])
            result = cell(page, "mlebook.derivation(").locator(".mle")
            expect(result).to_have_css("border-left-width", "3px")
            expect(result.locator("mjx-container").first).to_be_visible()
            command(page, "notebook:clear-all-cell-outputs")
            command(page, "notebook:run-all-cells")
        notebook = page.evaluate("jupyterapp.shell.currentWidget.model.toString()")
    assert notebook.count("<style>") == 1
    assert not re.search(r'"output_type":\s*"error"|mle-feedback|\{cite', notebook)


def test_each_kind_of_exercise_is_answered_in_its_cell_and_a_slip_gets_a_short_message(chromium, clone):
    source = (clone / "chapters" / FIRST).with_suffix(".md").read_text(encoding="utf-8")
    exercises = [mlebook.exercise(id) for kind, id in notebooks.SHOWN.findall(source) if kind == "exercise"]
    assert {exercise.kind for exercise in exercises} == {"derivation", "find-the-error", "code"}
    with lab(chromium, clone) as page:
        command(page, "notebook:run-all-cells")
        for exercise in exercises:
            answer = exercise.signature.partition("(")[0] or f'r"""{exercise.right_answers[0]} """'
            box = cell(page, f'mark_answer("{exercise.id}"')
            output = run(page, box, f'{exercise.code}\nmark_answer("{exercise.id}", {answer})')
            expect(output.locator(".mle-status")).to_contain_text("Right")
        for slip, name in [(r'mlebook.check(r"\frac{1}{ = 2")', "Notation"), ('mlebook.exercise("x")', "Id")]:
            output = run(page, box, slip)
            expect(output).to_contain_text(f"{name}Error")
            assert len(output.inner_text().strip().splitlines()) <= 5


def test_links_arrive_at_a_result_here_in_another_chapter_and_in_the_manual(chromium, clone):
    notebook = nbformat.read(clone / "chapters" / FIRST, as_version=4)
    here = next(cell.id for cell in notebook.cells[::-1] if "mlebook.derivation(" in cell.source)
    home = next(path for path in notebooks.chapters() if '"logistic-hessian"' in path.read_text("utf-8"))
    links = (
        f"[near](#cell-id={here}) [far]({home.stem}.ipynb#cell-id=logistic-hessian) [data](../docs/data.md)"
    )
    notebook.cells[0].source = links
    nbformat.write(notebook, clone / "chapters" / FIRST)
    with lab(chromium, clone) as page:
        for name, target in [
            ("near", f"#{here}"),
            ("far", "#logistic-hessian"),
            ("data", ".jp-MarkdownViewer h1"),
        ]:
            page.get_by_role("tab", name=FIRST).click()
            cell(page, links).get_by_role("link", name=name).click()
            expect(page.locator(target)).to_be_in_viewport(timeout=15_000)
        expect(page.locator(".jp-Dialog")).to_have_count(0)


def test_saved_work_is_there_after_the_book_changes(chromium, clone):
    with lab(chromium, clone) as page:
        cell(page, 'mark_answer("').locator(".cm-content").fill("# my own work")
        command(page, "docmanager:save")
    shutil.copy(
        clone / "chapters" / notebooks.chapters()[1].with_suffix(".ipynb").name, clone / "chapters" / FIRST
    )
    with lab(chromium, clone) as page:
        expect(cell(page, "# my own work")).to_be_visible()
