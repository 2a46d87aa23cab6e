import json
import sys
import traceback

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import mlebook
from mlebook.book.display import BUILDING, blocks, html, markdown
from mlebook.book.display.notebook import Stylesheet
from mlebook.book.studying import mark_answer

SIGMOID = [r"g(z) := \frac{1}{1 + e^{-z}}"]
HOSTILE = ["<img src=x onerror=f()>", "<script>", "[a](javascript:f())", "**b**", "$", "`", "\n\n", "# ", "a"]


def page(thing):
    return BeautifulSoup(thing._repr_mimebundle_()["text/html"], "html.parser")


def symbols(formula):
    """A formula on the page, without what the display adds for spacing."""
    latex = "".join(piece.text[2:-2] for piece in formula.select(".math"))
    return squeeze(latex.replace(r"\displaystyle {} ", "").replace(r"\displaystyle", ""))


def squeeze(latex):
    return "".join(latex.split())


def test_the_formula_on_the_page_is_the_formula_that_was_proved():
    derivation, claims = mlebook.derivation("logistic-gradient"), []
    for chain in page(derivation).select(".mle-chain"):
        left = symbols(chain.select_one(".mle-formula"))
        for line in chain.select(".mle-line"):
            claims.append(left + symbols(line))
            left = symbols(line).removeprefix(squeeze(derivation.steps[len(claims) - 1].relation))
    assert claims == [squeeze(step.claim) for step in derivation.steps]


def test_a_derivation_shows_its_assumptions_and_each_step_has_an_anchor_a_mark_and_a_reason():
    derivation = mlebook.derivation("logistic-gradient")
    shown = page(derivation)
    assert len(shown.select(".mle-given li")) == len(derivation.given)
    steps = shown.select(".mle-step")
    assert [step["id"] for step in steps] == [f"logistic-gradient:{step.label}" for step in derivation.steps]
    assert all("✓" in step.select_one(".mle-mark").text and step.select(".mle-notes p") for step in steps)


@pytest.mark.parametrize("form", ["text/html", "text/markdown", "text/plain"])
def test_a_refuted_claim_shows_its_counterexample(form):
    result = mlebook.check(r"g'(z) = g(z)(g(z) - 1)", given=SIGMOID)
    example, shown = result.steps[0].counterexample, result._repr_mimebundle_()[form]
    assert all(text in shown for text in (example.left, example.right, "by a sign"))
    assert "refuted" in shown.lower() and "✓" not in shown


def test_only_the_wrong_link_of_a_chain_is_marked_wrong():
    shown = page(mlebook.check("(a + b)^2 = (a + b)(a + b) = a^2 + b^2", given=[r"a, b \in \mathbb{R}"]))
    assert len(shown.select(".mle-chain")) == 1
    assert [mark.text for mark in shown.select(".mle-mark")] == ["✓1", "✗2"]


def test_what_was_assumed_and_what_is_missing_are_shown():
    result = mlebook.check(r"\frac{a}{a} = 1")
    assert result.verdict == "undecided"
    assert "Assumed" in page(result).text
    assert page(result).select_one(".mle-notes p").text


@pytest.mark.parametrize("kind", ["derivation", "find-the-error", "code"])
def test_an_exercise_keeps_its_answer_folded(kind):
    exercise = next(exercise for exercise in mlebook.exercises() if exercise.kind == kind)
    shown = page(exercise)
    folds = [fold.extract() for fold in shown.select("details:not([open])")]
    assert [fold.summary.text for fold in folds] == ["Hint", "Solution"]
    assert len(folds[1].select(".mle-is-proved")) == len(exercise.solution.steps)
    assert len(shown.select(".mle-step")) == len(exercise.attempt)
    assert not set("✓✗") & set(shown.text)
    assert exercise.hint not in str(exercise)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(HOSTILE), max_size=8).map("".join))
def test_a_readers_text_never_becomes_markup(text):
    link = blocks.Link(
        "=", text, "refuted", notes=[blocks.Words(text, plain=True), blocks.Preformatted(text)]
    )
    panel = blocks.Panel(
        "check", "Claim", [blocks.Given([text], [blocks.Words("")], "Given"), blocks.Chain(text, [link])]
    )
    tags = {tag.name for tag in BeautifulSoup(html.Html().render(panel), "html.parser").find_all()}
    assert tags <= {"div", "span", "ul", "li", "p", "pre"}
    as_markdown = MarkdownIt().use(blocks.dollarmath_plugin).render(markdown.render(panel))
    assert not BeautifulSoup(as_markdown, "html.parser").select("img, script, a, h1")


def test_the_build_receives_the_same_blocks(monkeypatch):
    monkeypatch.setenv(BUILDING, "1")
    result = mlebook.check(r"g'(z) = g(z)", given=SIGMOID)
    encoded = result._repr_mimebundle_()["text/markdown"].splitlines()[1]
    assert json.loads(encoded)["verdict"] == "refuted"
    assert blocks.from_json(encoded) == result.lay_out()


def test_source_prints_the_function_that_runs():
    def twice(x):
        return 2 * x

    assert str(mlebook.source(twice)) == "def twice(x):\n    return 2 * x\n"
    assert "def newton(" in mlebook.source(mlebook.newton)._repr_mimebundle_()["text/markdown"]


def test_results_carry_the_stylesheet_until_it_is_shared(monkeypatch):
    monkeypatch.setattr(Stylesheet, "is_shared", False)
    result = mlebook.check("1 + 1 = 2")
    assert page(result).style
    assert Stylesheet.share() == Stylesheet.share() != ""  # its cell may be run again
    assert not page(result).style


def test_colab_gets_markdown_since_it_typesets_no_html(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", sys)
    assert set(mlebook.check("1 + 1 = 2")._repr_mimebundle_()) == {"text/plain", "text/markdown"}


def test_a_typing_slip_shows_none_of_the_checkers_own_frames():
    with pytest.raises(mlebook.NotationError) as raised:
        mlebook.check(r"\frac{1}{ = 2")
    assert len(traceback.extract_tb(raised.tb)) == 2


def test_an_answer_not_yet_begun_gets_no_verdict():
    assert mark_answer("softplus-derivative", " ") is None
    assert mark_answer("likelihood-waiting-slip", ...) is None
    assert mark_answer("softplus-code", lambda z: ...) is None
    assert mark_answer("softplus-code", lambda z: z).outcome == "wrong"
