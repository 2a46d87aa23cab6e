import json
import subprocess
import sys

import pytest

import mlebook
from mlebook.book import library, register
from mlebook.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "right.md").write_text("$$f(x) = x^2$$\n$$f'(x) = 2x$$")
    (tmp_path / "wrong.tex").write_text("\\[ 2a = a \\]\n\\[ (a \\]\n\\[ a \\gets 2a \\]\n\\[ 1 = 1 \\]")
    (tmp_path / "empty.md").write_text("Only words.")

    def run(*arguments):
        return main(arguments), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("check right.md", 0, "right.md:2: proved: f'(x) = 2x"),
        (
            "check right.md wrong.tex",
            1,
            "2 proved, 1 refuted, 0 undecided, 1 error; 1 definition, 1 not a claim",
        ),
        ("check right.md empty.md", 1, "empty.md: found nothing to check"),
        ("list", 0, "logistic-gradient "),
        ("list --exercises", 0, "softplus-code "),
        ("list --json", 0, '"id": "logistic-gradient"'),
        ("show logistic-gradient", 0, "[proved]"),
        ("show softplus-code", 0, "softplus(z)"),
        ("cite logistic-gradient", 0, "@misc{mlebook:logistic-gradient,"),
        ("cite logistic-gradient --format link", 0, "results/logistic-gradient.html"),
        ("verify logistic-gradient", 0, "1 of 1 proved"),
        ("verify logistic-gradient --fingerprint 000", 1, "does not match"),
    ],
)
def test_a_command_prints_its_result(run, arguments, status, words):
    code, out, _ = run(*arguments.split())
    assert code == status and words in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("check right.md gone.md", "gone.md: No such file"),
        ("check right.md --given gone.md", "gone.md: No such file"),
        ("check right.md --given logistic-gradeint", "Did you mean logistic-gradient"),
        ("show logistic-gradeint", "Did you mean logistic-gradient"),
        ("show softplus-cod", "Did you mean softplus-code"),
        ("cite logistic-gradient:nothing-so", "There is no step"),
        ("verify --fingerprint 000", "exactly one ID"),
    ],
)
def test_a_call_that_cannot_be_used_exits_with_2(run, arguments, words):
    code, out, err = run(*arguments.split())
    assert (code, out) == (2, "") and words in err


def test_json_is_a_list_of_findings_and_nothing_else(run):
    code, out, err = run("check", "--json", "wrong.tex")
    findings = json.loads(out)
    assert [each["verdict"] for each in findings] == ["refuted", "error", "definition", "proved"]
    assert findings[3] == {
        "file": "wrong.tex",
        "line": 4,
        "claim": "1 = 1",
        "verdict": "proved",
        "kind": "proved",
        "message": "",
        "provided": [],
    }
    assert code == 1 and "1 refuted" in err


def test_quiet_prints_only_what_is_not_proved(run):
    out = run("check", "--quiet", "wrong.tex")[1]
    assert "wrong.tex:1: refuted" in out and "wrong.tex:4" not in out


def test_a_result_can_be_the_setting(run, tmp_path):
    (tmp_path / "mine.md").write_text(f"$${mlebook.derivation('logistic-gradient').written[0].claim}$$")
    assert run("check", "mine.md")[0] == 1
    assert run("check", "mine.md", "--given", "logistic-gradient")[0] == 0


def test_a_long_file_shows_progress(run, tmp_path):
    (tmp_path / "long.md").write_text("$$1 = 1$$\n" * 50)
    assert "long.md: 25 of 50 steps" in run("check", "long.md")[2]


def test_a_file_cannot_steer_the_terminal(run, tmp_path):
    (tmp_path / "escape.md").write_text("$$1 = \x1b[2J 1$$")
    assert "\x1b" not in run("check", "escape.md")[1]


def test_verify_compares_a_cited_fingerprint(run, monkeypatch):
    current = mlebook.derivation("logistic-gradient").fingerprint
    monkeypatch.setattr(register, "read", lambda: {"logistic-gradient": {"fingerprints": ["abc", current]}})
    assert run("verify", "logistic-gradient", "--fingerprint", current)[0] == 0
    assert "it is that of version 1" in run("verify", "logistic-gradient", "--fingerprint", "abc")[1]


def test_verify_fails_on_a_wrong_step(run, tmp_path, monkeypatch):
    (tmp_path / "shelf").mkdir()
    (tmp_path / "shelf" / "bad.md").write_text(
        "---\nid: bad\ntitle: Bad\nversion: 1\n---\n## Steps\n$$1 = 2$$ (one)\nNo."
    )
    monkeypatch.setattr(library, "FOLDER", tmp_path / "shelf")
    code, out, _ = run("verify")
    assert code == 1 and "bad:one: refuted" in out


@pytest.mark.parametrize("arguments", ["--help", "list", "cite logistic-gradient"])
def test_a_command_that_proves_nothing_loads_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "mlebook", *arguments.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "sympy" not in imports and "numpy" not in imports


NOTE = r"""$$(Aw - b)^T (Aw - b) = w^T A^T A w - 2 b^T A w + b^T b$$
$$w^T A^T c = c^T A w$$
$$\log (s t) = \log s + \log t$$
"""


def test_the_suggested_provisos_prove_what_held_under_them(run, tmp_path):
    (tmp_path / "note.md").write_text(NOTE)
    assert run("check", "note.md")[0] == 1
    code, out, _ = run("check", "--suggest", "note.md")
    assert code == 0 and "- $s > 0$" in out
    (tmp_path / "setting.md").write_text(out)
    assert run("check", "--given", "setting.md", "note.md")[0] == 0


def test_failing_on_refuted_lets_undecided_steps_through(run, tmp_path):
    (tmp_path / "note.md").write_text(NOTE)
    assert run("check", "--fail-on", "refuted", "note.md")[0] == 0
    assert run("check", "--fail-on", "refuted", "wrong.tex")[0] == 1


def test_the_slips_come_first(run, tmp_path):
    (tmp_path / "note.md").write_text("$$2a = a + a$$\n$$(a + b)^2 = a^2 + ab + b^2$$")
    lines = run("check", "note.md")[1].splitlines()
    assert lines[0] == "Suspected slips:" and lines[1].startswith("note.md:2: refuted")
    assert "multiply $ab$ by 2" in lines[2]


def test_a_folder_is_searched_and_one_bad_file_does_not_stop_it(run, tmp_path):
    week = tmp_path / "course" / "week 1"
    (week / ".drafts").mkdir(parents=True)
    assert run("check", "course")[0] == 1
    (week / ".drafts" / "old.md").write_text("$$1 = 2$$")
    (week / "README.md").write_text("Only words.")
    (week / "main.tex").write_text(r"$$f(x) = 2x$$ \input{part}")
    (week / "part.tex").write_text("$$f(1) = 2$$")
    code, out, _ = run("check", "course")
    assert code == 0 and out.splitlines()[-1].startswith("1 proved, 0 refuted, 0 undecided")
    (week / "scan.md").write_bytes(b"\xff\xfe")
    code, out, _ = run("check", "course")
    assert code == 1 and "UTF-8" in out and "1 proved" in out
