"""Every example in the README and the manual runs as written."""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import mlebook
from mlebook.book import library
from mlebook.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
PYTHON = r"(?:python|\{code-cell\} ipython3)"
SHELL = "(?:console|sh|bat|text|yaml)"
COMMANDS = [
    line.partition("#")[0].strip()
    for text in PAGES.values()
    for block in re.findall(rf"```{SHELL}\n(.*?)```", text, re.DOTALL)
    for line in block.splitlines()
]


def fences(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def test_the_first_notes_give_the_output_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("notes.md").write_text(fences("checking-notes.md", "markdown")[0], encoding="utf-8")
    command, _, output = fences("checking-notes.md", "console")[0].partition("\n")
    assert main(shlex.split(command)[2:]) == 1
    assert capsys.readouterr().out == output


def test_the_sample_result_is_proved(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "FOLDER", tmp_path)
    (tmp_path / "log-odds.md").write_text(fences("writing-exercises.md", "markdown")[0], encoding="utf-8")
    assert mlebook.derivation("log-odds").verdict == "proved"


@pytest.mark.parametrize("command", sorted({line for line in COMMANDS if line.startswith("mlebook ")}))
def test_each_command_succeeds(command):
    assert main(shlex.split(command)[1:]) == 0


def test_the_workflows_command_checks_a_folder_of_lectures(tmp_path, monkeypatch):
    (command,) = [line.removeprefix("- run: mlebook ") for line in COMMANDS if "run: mlebook" in line]
    monkeypatch.chdir(tmp_path)
    Path("lectures").mkdir()
    Path("lectures/one.tex").write_text(r"\[ |a| = a \]", encoding="utf-8")
    assert main(shlex.split(command)) == 0
    Path("lectures/two.tex").write_text(r"\[ (a + b)^2 = a^2 + ab + b^2 \]", encoding="utf-8")
    assert main(shlex.split(command)) == 1


def test_the_commands_that_run_the_build_name_what_exists():
    """These run the tests and the build themselves, so they cannot be run from here."""
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    targets = set(re.findall(r"(?m)(?:^|`)make ([a-z-]+)", "\n".join(PAGES.values())))
    assert {"book", "test"} <= targets <= set(re.findall(r"(?m)^([a-z-]+):", makefile))
    files = re.findall(r"(?:tests|benchmarks)/[\w/.]+|requirements\S*", "\n".join(COMMANDS))
    assert files
    assert [file for file in files if not (ROOT / file).exists()] == []


@pytest.mark.parametrize("page", sorted(page for page in PAGES if fences(page, PYTHON)))
def test_each_python_example_runs(page):
    """A page's examples share their names. The one on figures leaves its path to the author."""
    names = {"path": np.eye(6, 2)} if page == "contributing.md" else {}
    with plt.rc_context():
        for code in fences(page, PYTHON):
            exec(code.removeprefix(":tags: [remove-input]\n"), names)
    assert names["mlebook"] is mlebook


def test_the_readmes_verdicts_are_those_in_its_comments(capsys):
    code = fences("README.md", "python")[-1]
    exec(code, {})
    printed = re.findall(r"(?m)^(proved|refuted):", capsys.readouterr().out)
    assert printed == re.findall(r"# (proved|refuted)", code) != []
