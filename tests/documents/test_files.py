"""Finding the formulas, and their lines, in each format."""

import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlebook
from mlebook.documents import files

NOTES = Path(__file__).with_name("notes")


def steps(report):
    return [(each.line, each.verdict) for each in report.findings if each.verdict != "definition"]


def check(text, format="markdown"):
    return steps(mlebook.check_text(text, format))


@pytest.mark.parametrize(
    ("name", "proved", "derived", "slips"),
    [("handout.tex", 8, [56, 58], [38, 67]), ("vault.md", 12, [], [45]), ("lab.ipynb", 7, [13, 15], [16])],
)
def test_notes_in_three_habits_have_only_their_slips_flagged(name, proved, derived, slips):
    found = steps(report := mlebook.check_files(NOTES / name))
    assert [line for line, verdict in found if verdict == "refuted"] == slips
    assert [each.line for each in report.findings if each.provided] == derived
    assert len(found) == proved + len(derived) + len(slips)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Words\n$$1 = 2$$\nwords", 2),
        ("Words $$\n1 = 2\n$$ words", 2),
        ("$$\n1\n=\n- 1\n+ 3\n$$", 3),
        ("$$\n1\n> 2\n$$", 3),
        ("$$\n\n1 = 2\n\n$$ (label)", 3),
        ("> [!note]\n> > $$\n> > 1 = 2\n> > $$", 3),
        ("- item\n\n        $$1 = 2$$", 3),
        ("| a |\n| - |\n| $$1 = 2$$ |", 3),
        ("\\[\n1 = 2\n\\]", 2),
        ("\\\\[\n1 = 2\n\\\\]", 2),
        ("```math\n1 = 2\n```", 2),
        ("```{math}\n:label: one\n\n1 = 2\n```", 4),
        (":::{math}\n1 = 2\n:::", 2),
        ("````{note}\n```{math}\n1 = 2\n```\n````", 3),
        (":::{prf:proof}\n$$1 = 2$$\n:::", 2),
        ("<div>\n$$1 = 2$$\n</div>", 2),
        ("---\n\n$$1 = 2$$\n\n---", 3),
        ("A stray ` and $ sign.\n\n$$1 = 2$$\n\n`code`", 3),
        ("A stray `\n$$1 = 2$$\nand `code`", 2),
        ("Half is 50% of $$1 = 2$$", 1),
    ],
)
def test_a_markdown_display_is_found_on_its_line(text, line):
    assert check(text) == [(line, "refuted")]


@pytest.mark.parametrize(
    ("hidden", "format"),
    [
        ("```python\n$$1 = 2$$\n```", "markdown"),
        ("```{code-cell}\n$$1 = 2$$\n```", "markdown"),
        ("`$$1 = 2$$`", "markdown"),
        ("<!--\n$$1 = 2$$\n\n-->", "markdown"),
        ("% $$1 = 2$$", "markdown"),
        ("%%\n$$1 = 2$$\n%%", "markdown"),
        (r"\$\$1 = 2\$\$", "markdown"),
        ("Words % $$1 = 2$$", "tex"),
        (r"A break\\% $$1 = 2$$", "tex"),
        (r"A break\\[2pt] and \verb|$$1 = 2$$|", "tex"),
        ("\\begin{comment}\n$$1 = 2$$\n\\end{comment}", "tex"),
        ("\\iffalse\n$$1 = 2$$\n\\fi", "tex"),
        (r"\newcommand{\unused}{$$1 = 2$$}", "tex"),
    ],
)
def test_code_and_comments_hold_no_steps(hidden, format):
    assert check(f"{hidden}\n\n$$1 = 1$$", format) == [(hidden.count("\n") + 3, "proved")]


@pytest.mark.parametrize(
    ("preamble", "body"),
    [
        (r"\newcommand\two{2}", r"\[ \two a = a + a \]"),
        (r"\newcommand{\sq}[1]{#1^2}", r"\[ \sq{a + b} = a + b^2 \]"),  # as TeX prints it
        (r"\newcommand{\pow}[2][2]{#2^{#1}}", r"\[ \pow{a} \pow[3]a = a^5 \]"),
        (r"\newcommand{\al}{\alpha}\newcommand{\by}[1]{\al#1}", r"\[ \by x = x \alpha \]"),
        (r"\def\add#1#2{(#1 + #2)}", r"\[ \add{\add ab}{c} = a + b + c \]"),
        (r"\newcommand{\k}{1}\renewcommand{\k}{2}\providecommand{\k}{3}", r"\[ \k = 2 \]"),
        (r"\let\old\log \renewcommand{\log}{2\old}", r"\[ \log e = 2 \]"),
        (r"\newenvironment{eq}{\begin{equation}}{\end{equation}}", r"\begin{eq} 1 = 1 \end{eq}"),
        (r"\newcommand{\eq}[1]{\begin{align}#1\end{align}}", r"\eq{2a &= a + a}"),
    ],
)
def test_macros_expand_as_in_tex(preamble, body):
    assert check(f"{preamble}\n{body}", "tex") == [(2, "proved")]


def test_macros_over_several_lines_leave_later_lines_in_place():
    text = "\\newcommand{\\twice}[1]{%\n  #1\n  + #1}\n\\[ \\twice{\n a\n} = 2a \\]\n\\[ 1 = 2 \\]"
    assert check(text, "tex") == [(6, "proved"), (7, "refuted")]


def test_an_unclosed_macro_argument_spoils_only_its_own_step():
    text = "\\newcommand{\\sq}[1]{(#1)^2}\n\\[ \\sq{a = a^2 \\]\n\\[ \\sq{a} = a^2 \\]"
    assert check(text, "tex") == [(2, "error"), (3, "proved")]


def test_included_files_are_followed(tmp_path):
    (tmp_path / "mine.sty").write_text(r"\newcommand{\two}{2}")
    (tmp_path / "part.tex").write_text("\n\\[ f(x) = \\two x \\] \\[ 1 = 2 \\]")
    main = "\\usepackage{amsmath}\\usepackage{bm,mine}\n\\input{part}\n\\[ f(1) = 2 \\]\n\\input{gone}"
    (tmp_path / "main.tex").write_text(main)
    report = mlebook.check_files(tmp_path / "main.tex")
    assert [(Path(each.file).name, each.line, each.verdict) for each in report.findings] == [
        ("part.tex", 2, "definition"),
        ("part.tex", 2, "refuted"),
        ("main.tex", 3, "proved"),
        ("main.tex", 4, "error"),
    ]


@pytest.mark.parametrize("name", ["Notes de révision.MD", "notes.TEX", "notes.txt"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_how_a_file_was_saved_makes_no_difference(tmp_path, name, newline):
    saved = "\ufeffLet $θ > 0$, déjà.\n\n$$\n|θ| = θ\n$$\n\n$$θ ≥ 2θ$$\n".replace("\n", newline).encode()
    (tmp_path / name).write_bytes(saved)
    assert steps(mlebook.check_files(tmp_path / name)) == [(4, "proved"), (7, "refuted")]
    assert (tmp_path / name).read_bytes() == saved


def test_a_notebook_reports_the_cell_and_the_line_in_it():
    cells = [
        {"cell_type": "code", "source": "$$1 = 2$$"},
        {"cell_type": "markdown", "source": ["a\n", "$$1 = 1$$"]},
    ]
    [finding] = mlebook.check_text(json.dumps({"cells": cells}), "notebook").findings
    assert str(finding) == "<text>:cell 2:2: proved: 1 = 1"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"%PDF", "cannot read .pdf"),
        ("a.md", "déjà".encode("cp1252"), "UTF-8"),
        ("a.md", "$$1 = 1$$".encode("utf-16-le"), "UTF-8"),
        ("a.ipynb", b"{", "not a notebook"),
        ("a.ipynb", b'{"cells": [1]}', "not a notebook"),
        ("a.ipynb", b"[" * 10**5, "not a notebook"),
        ("a.tex", rb"\def\a{\a\a} $$\a$$", "calls itself"),
        ("a.tex", rb"\def\a#1{#1#1#1#1#1#1#1#1}" + rb"\a{" * 9 + b"xxxxxxxx" + b"}" * 9, "expand to more"),
        ("a.tex", rb"\input{a}", "includes itself"),
        ("a.md", b"x" * (files.MAX_CHARACTERS + 1), "split it"),
        ("a.md", b"$a$ " * (files.MAX_FORMULAS + 1), "formulas"),
        ("a.md", b"\n" * files.MAX_LINES, "split it"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(mlebook.DocumentError, match=cause):
        mlebook.check_files(tmp_path / name)


PIECES = r"""$ $$ \[ \] \( \) \\ & = := < , ; ( ) { } _ ^ + - | . 1 0 a x_i f(x) \in \sim \to :
\mathbb{R} \quad \text{ \text{for} \implies \begin{align} \end{align} \boxed \newcommand \def \a #1 % ` >
where Let If""".split()  # noqa: SIM905


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "\n", "\n\n"]), max_size=14), st.sampled_from(["$$", "$", ""]))
def test_any_text_gives_a_report(pieces, delimiter):
    report = mlebook.check_text(delimiter + " ".join(pieces) + delimiter)
    assert "a bug" not in str(report)


BREAKS = [
    " ",
    "\n",
    " \\\\\n &",
    " &",
    r" \quad \text{(a remark)} \\ &",
    r" \label{x} \\[2pt] ",
    " $$\n\nSo\n\n$$ ",
]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(BREAKS), st.integers(1, 2)), min_size=1, max_size=5))
def test_each_link_gets_its_own_verdict_however_the_chain_is_laid_out(links):
    text, expected, value = "$$ 1 + a", [], 1
    for gap, number in links:
        text += f"{gap}= a + {number}"
        expected.append((text.count("\n") + 1, "proved" if number == value else "refuted"))
        value = number
    assert check(text + " $$") == expected


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_accents_may_be_composed_or_not(form):
    text = unicodedata.normalize(form, "Déjà, $$ŷ + ŷ = 2 \\hat{y}$$ $$2 ≠ 3$$ $$é + é = 2é$$")
    assert check(text) == check(unicodedata.normalize("NFC", text))
    assert check(text)[1] == (1, "proved")
