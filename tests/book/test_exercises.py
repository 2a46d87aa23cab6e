"""The judging of answers. tests/book/test_every_exercise.py tries the book's own exercises."""

import numpy as np
import pytest

import mlebook
from mlebook.book import exercises

LOGISTIC = [
    r"\theta \in \mathbb{R}^d",
    r"x_i \in \mathbb{R}^d",
    r"y \in \{0, 1\}^n",
    r"g(z) := \frac{1}{1 + e^{-z}}",
    r"L(\theta) := \prod_{i=1}^n g(\theta^\top x_i)^{y_i} (1 - g(\theta^\top x_i))^{1 - y_i}",
    r"\ell(\theta) := \log L(\theta)",
    r"J := -\ell(\theta)",
    r"s := \nabla_\theta \ell(\theta)",
]
SCORE = r"\sum_{i=1}^n (y_i - g(\theta^\top x_i)) x_i"
LOGLIK = r"\sum_{i=1}^n [y_i \theta^\top x_i - \log(1 + e^{\theta^\top x_i})]"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(exercises, "FOLDER", tmp_path)

    def write(given, asked, model, fields="kind: derivation", sections="", sample="$$0$$"):
        items = "".join(f"- ${line}$\n" for line in given)
        (tmp_path / "trial.md").write_text(
            f"---\nid: trial\ntitle: Trial\nlevel: hard\n{fields}\n---\n## Question\nQ\n## Given\n{items}"
            f"## Find\n$${asked}$$\n## Hint\nH\n## Solution\n$${asked} = {model}$$ (all)\nR\n{sections}"
            f"## Right answer\n{sample}\n## Wrong answer\n{sample}\n"
        )
        return mlebook.exercise("trial")

    return write


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (r"\sum_k y_k x_k - \sum_k \frac{x_k}{1 + \exp(-x_k^T \theta)}", "right"),
        (f"$${SCORE}$$", "right"),
        (f"The gradient is ${SCORE}$.", "right"),
        (f"= {SCORE}", "right"),
        (rf"\nabla \ell(\theta) = {SCORE}", "right"),
        (rf"{SCORE} = \nabla_\theta \ell(\theta)", "right"),
        (f"s = \\nabla_\\theta {LOGLIK}\n= {SCORE}", "right"),
        (rf"\begin{{aligned}} s &= \nabla_\theta {LOGLIK} \\ &= {SCORE} \end{{aligned}}", "right"),
        (f"-{SCORE}", "wrong"),
        (r"\theta = \theta", "wrong"),
        ("s", "restated"),
        (r"-\frac{\partial J}{\partial \theta}", "restated"),
        (r"∇ℓ(θ)", "restated"),
        (rf"\nabla_\theta {LOGLIK}", "restated"),
        (rf"{SCORE} = s", "right"),
        (
            r"\sum_i (y_i - g'(\theta^\top x_i) / g(-\theta^\top x_i)) x_i",
            "restated",
        ),
        ("", "unreadable"),
        (f"{SCORE} =", "unreadable"),
        (r"\frac{1}{", "unreadable"),
        (r"\sum_i y_i", "wrong"),
        (r"\theta \ne 0", "unreadable"),
        (r"s := \theta", "wrong"),
        ("\\sum_i y_i \theta", "unreadable"),
        (None, "unreadable"),
    ],
)
def test_a_gradient(write, answer, outcome):
    assert write(LOGISTIC, r"\nabla_\theta \ell(\theta)", SCORE).check(answer).outcome == outcome


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (r"\sum_i y_i \log g(\theta^\top x_i) + (1 - y_i) \log g(-\theta^\top x_i)", "right"),
        (r"\ell", "restated"),
        ("-J", "restated"),
        (r"\log L(\theta) + 0", "restated"),
        (r"\frac12 \log(L(\theta)^2)", "restated"),
        (r"\log \prod_{k=1}^n g(-\theta^\top x_k)^{1 - y_k} g(\theta^\top x_k)^{y_k}", "restated"),
    ],
)
def test_a_simplification(write, answer, outcome):
    assert write(LOGISTIC, r"\ell(\theta)", LOGLIK).check(answer).outcome == outcome


@pytest.mark.parametrize(
    ("given", "asked", "model", "right", "restated"),
    [
        (
            [r"y \sim \mathrm{Poisson}(t)"],
            r"\mathbb{E}[y^2]",
            "t + t^2",
            "t(t + 1)",
            r"\mathrm{Var}(y) + t^2",
        ),
        (
            [r"b: \mathbb{R} \to \mathbb{R}"],
            r"\frac{d}{dt} b(2t)",
            "2 b'(2t)",
            "b'(t + t) \\cdot 2",
            r"\partial_t b(t + t)",
        ),
        (LOGISTIC[3:4], "1 - g(z)", "g(-z)", r"\frac{1}{1 + e^z}", r"-\frac{1}{e^{-z} + 1} + 1"),
    ],
)
def test_the_question_is_known_in_disguise(write, given, asked, model, right, restated):
    exercise = write(given, asked, model)
    assert (exercise.check(right).outcome, exercise.check(restated).outcome) == ("right", "restated")


def test_the_solution_of_an_equation_is_kept_from_the_reader(write):
    exercise = write(
        ["k, m > 0"], r"\hat{p}", r"\frac{k}{k + m}", sections="## Let\n- $\\hat{p} := k / (k + m)$\n"
    )
    answers = [r"\hat p = 1 - \frac{m}{k + m}", r"\hat p", r"\widehat{p} + 0", "k / m"]
    assert [exercise.check(each).outcome for each in answers] == ["right", "restated", "restated", "wrong"]


def test_symbols_can_be_ruled_out(write):
    exercise = write(LOGISTIC[3:4], "1 - g(z)", r"\frac{1}{1 + e^z}", "kind: derivation\nwithout: g")
    assert exercise.check("g(-z)").message == "Write the answer without $g$."


def test_the_first_wrong_line_of_a_chain_is_named_even_if_the_end_is_right():
    feedback = mlebook.exercise("softplus-derivative").check(r"s'(z) = \frac{e^z}{1 + e^z} = g(-z) = g(z)")
    assert feedback and "Step 2 is the first that does not follow" in feedback.message
    assert feedback.steps[0].counterexample


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (3, "right"),
        ("Line 3.", "right"),
        (2, "wrong"),
        (4, "wrong"),
        (0, "unreadable"),
        ("z", "unreadable"),
        ("Line 3, because a log does not split", "right"),
        ("the third one", "right"),
        ("3: the sign", "right"),
        ("line 2 or 3", "unreadable"),
        ("line 3 is fine", "unreadable"),
        ("3.5", "unreadable"),
    ],
)
def test_finding_the_error(answer, outcome):
    assert mlebook.exercise("log-odds-slip").check(answer).outcome == outcome


def score(theta, x, y):
    return x.T @ (y - 1 / (1 + np.exp(-x @ theta)))


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (score, "agrees"),
        (lambda *inputs: list(score(*inputs)), "agrees"),
        (lambda *inputs: -score(*inputs), "sign"),
        (lambda *inputs: score(*inputs) * (1 + 1e-6), "value is wrong"),
        (lambda *inputs: score(*inputs)[:, None], "shape"),
        (lambda *inputs: score(*inputs) * np.nan, "not finite"),
        (lambda *inputs: score(*inputs) + 1j, "real number"),
        (lambda *inputs: None, "nothing"),
        (lambda theta: theta, "raised"),
        (0.5, "function itself"),
    ],
)
def test_code_is_compared_with_the_formula(write, function, words):
    cases = r"""## Cases
- $\theta$ = [0.5, -1]; $x_i$ = [[1, 2], [1, -1], [1, 0]]; $y$ = [1, 0, 1]
- $\theta$ = [2]; $x_i$ = [[1], [3]]; $y$ = [0, 1]
## Code
"""
    fields, asked = "kind: code\nsignature: score(theta, x, y)", r"\nabla_\theta \ell(\theta)"
    feedback = write(LOGISTIC, asked, SCORE, fields, cases, "```python\npass\n```").check(function)
    assert words in feedback.message
    assert feedback.correct == (words == "agrees")


@pytest.mark.parametrize(
    ("id", "answer", "outcome", "words"),
    [
        ("log-poisson-mle", r"\bar{x}", "unreadable", r"no $\bar{x}$"),
        ("softplus-derivative", r"\frac{e^x}{1 + e^x}", "unreadable", "no $x$"),
        ("softplus-derivative", "0.73", "wrong", "not right"),
        ("likelihood-first-success", r"\theta = 1/t", "right", "right"),
        ("likelihood-first-success", r"\theta = 2/t", "wrong", "not right"),
    ],
)
def test_a_misunderstanding_is_told_from_a_mistake(id, answer, outcome, words):
    feedback = mlebook.exercise(id).check(answer)
    assert feedback.outcome == outcome
    assert words in feedback.message


@pytest.mark.parametrize(("answer", "is_close"), [("1.6", True), ("1.5957691", True), ("1.5", False)])
def test_a_rounded_decimal_is_called_close(answer, is_close):
    feedback = mlebook.exercise("probit-matching-slopes").check(answer)
    assert feedback.outcome == "wrong"
    assert ("rounded" in feedback.message) == is_close
