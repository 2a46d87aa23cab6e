"""The syntax tree: one for each formula, whatever its spelling, with a fault as a leaf at its place."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlebook.latex.names import BOLD, Name
from mlebook.latex.parser import parse
from mlebook.latex.rows import cells, clauses
from mlebook.latex.spellings import ACCENTS, FONTS, SYMBOLS
from mlebook.latex.syntax import without_layout
from mlebook.latex.tokens import tokenize

quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)
COMMON = r"a x 1 23 { } ( ) [ ] | \| _ ^ ' = + , & \\ \left \right \frac \text"
TEXTS = st.lists(st.sampled_from(COMMON.split()) | st.sampled_from(sorted(SYMBOLS)), max_size=14).map(
    " ".join
)


def outline(node):
    """The tree in brackets, as a short text."""
    inside = " ".join(map(outline, node.children))
    if node.kind == "group":
        text = f"{node.value[0]}{inside}{node.value[1]}"
    else:
        text = f"{node.kind}<{inside}>" if node.children else str(node.value)
    return text + "".join(map(outline, node.scripts))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        (r"\frac12 x", "frac<row<1> row<2>> x"),
        (r"{a \over b + c}", "frac<row<a> row<b + c>>"),
        ("2{a + b}", "2 a + b"),
        ("x_i^2 y", "x_<i>^<2> y"),
        ("{x^2}^3", "x^<2>^<3>"),
        (r"\sqrt[3]{a} b", "root<row<3> row<a>> b"),
        ("(0, 1]", "(0 , 1]"),
        ("|a||b|", "|a| |b|"),
        ("|a - |b||", "|a - |b||"),
        ("||v||^2", r"\|v\|^<2>"),
        (r"\underbrace{a + b}_{c} d", "a + b d"),
        (r"a \overset{\text{def}}{=} b", "a := b"),
    ],
)
def test_brackets_and_scripts_are_read_as_the_page_shows_them(text, tree):
    assert " ".join(map(outline, parse(text).children)) == tree


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("p(x | y)", ["separator"]),
        ("p(x | y) q(y | z)", ["separator", "separator"]),
        ("f(x)|_{x = 0}", ["operator"]),
        ("|x|", []),
    ],
)
def test_a_bar_has_one_role(text, kinds):
    assert [node.kind for node in parse(text).walk() if node.value == "|"] == kinds


@pytest.mark.parametrize("spelling", SYMBOLS)
def test_each_spelling_is_one_token_with_its_meaning(spelling):
    (token,) = tokenize(spelling)
    assert (token.kind, token.value[0] if token.kind == "bar" else token.value) == SYMBOLS[spelling]
    assert (token.start, token.end) == (0, len(spelling))


@quick
@given(*(st.sampled_from(sorted(each)) for each in (FONTS, ACCENTS, ("x", r"\theta", "A"))))
def test_a_name_is_a_value_whichever_way_it_is_dressed(font, accent, letter):
    name = Name(letter, FONTS[font], (ACCENTS[accent],))
    for text in (f"{font}{{{accent}{{{letter}}}}}", f"{accent}{{{font} {letter}}}", str(name)):
        assert parse(text).only().value == name


def test_font_and_accent_tell_names_apart():
    names = [item.value for item in parse(r"x \mathbf{x} \hat x \bar x X \mathrm{x}").children]
    assert len(set(names)) == 5
    assert names[0] == names[-1] == Name("x") != names[1] == Name("x", BOLD)


@pytest.mark.parametrize(
    ("text", "place", "words", "is_faulty_tex"),
    [
        ("a + (b", "(b", "never closed", True),
        ("a + b)", ")", "closes nothing", True),
        ("a + x^10", "10", "put braces", True),
        ("a + x^2^3", "^3", "twice", True),
        (r"a + \frac{b}", r"\frac", "missing", True),
        (r"a + \foo b", r"\foo", "unknown command", False),
        (r"a \pm b", r"\pm", "does not read", False),
    ],
)
def test_a_fault_is_a_leaf_at_its_place(text, place, words, is_faulty_tex):
    fault = parse(text).fault()
    assert words in fault.message
    assert text[fault.position :].startswith(place)
    assert bool(parse(text).fault(lenient=True)) == is_faulty_tex


def test_a_fault_spoils_only_its_own_row():
    sides, _ = parse(r"a = (b \\ = c").sides()
    assert [bool(side.fault()) for side in sides] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (r"a &= b \\ &\quad + c \\ &= d", [r"a = b \quad + c = d"]),
        (r"a &= b \\ c &= d", ["a = b", "c = d"]),
        (r"a = b, \quad c = d.", ["a = b", "c = d"]),
        (r"a, b > 0", ["a, b > 0"]),
        (r"a = b \qquad (3.1)", ["a = b"]),
        (r"a = b \quad \text{if } c > 0", ["a = b", "c > 0"]),
        (r"a = b \implies c = d", ["a = b", "c = d"]),
    ],
)
def test_a_display_is_cut_into_clauses(text, sources):
    assert [clause.whole.source for clause in clauses(parse(text))] == sources


def test_a_matrix_is_cut_into_cells():
    grid = parse(r"\begin{pmatrix} a & b + c \\ d & 1 \\ \end{pmatrix}").only()
    assert [[cell.source for cell in line] for line in cells(grid)] == [["a", "b + c"], ["d", "1"]]


@quick
@given(TEXTS | st.text(max_size=20))
def test_any_text_has_a_tree_whose_parts_lie_inside_it(text):
    tree = parse(text)
    for node in (*tree.walk(), *(clause.whole for clause in clauses(tree))):
        assert 0 <= node.start <= node.end <= len(text)


def test_layout_is_dropped_and_symbols_are_kept():
    latex = r"\begin{aligned} a &= \{b\} \& c \label{eq:1} \nonumber \\[2pt] \tag{3} \end{aligned}"
    assert without_layout(latex).split() == ["a", "=", r"\{b\}", r"\&", "c"]
