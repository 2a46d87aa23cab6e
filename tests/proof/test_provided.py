# ruff: noqa: E501  (one line for each step)
"""With the lines of `provided` added a step is proved, in a setting that has an example. A slip has none."""

import pytest

from mlebook.notation import NotationError, Setting
from mlebook.notation.statements import Assume, read_line
from mlebook.proof import check
from mlebook.proof.numeric.search import Search
from tests.proof.corpus import load

REALS = [r"a, b \in \mathbb{R}"]
MATRICES = [r"A \in \mathbb{R}^{n \times n}", r"X \in \mathbb{R}^{n \times d}"]
# A setting, a right step that lacks something, what it lacks, and slips made in that step.
LACKING = [
    (REALS, r"\frac{a}{a} = 1", [r"a \ne 0"], [r"\frac{a}{a} = -1", r"\frac{a}{a} = a"]),
    (REALS, r"\log(ab) = \log a + \log b", ["a > 0", "b > 0"], [r"\log(ab) = \log a - \log b", r"\log(a + b) = \log a + \log b"]),
    (REALS, r"\Gamma(a + 1) = a \Gamma(a)", ["a > 0"], [r"\Gamma(a + 1) = (a + 1) \Gamma(a)"]),
    (MATRICES, "A A^{-1} = I", [r"\det(A) \ne 0"], [r"A^\top A^{-1} = I", "A A^{-1} = 2 I"]),
    (MATRICES, r"(X^\top X)^{-1} X^\top X = I", [r"X^\top X \succ 0"], [r"(X^\top X)^{-1} = X^\top X"]),
    ([], r"\nabla_w (w^\top x) = x", [r"x \in \mathbb{R}^{d}"], [r"\nabla_w (w^\top x) = w", r"\nabla_w (w^\top x) = 2x"]),
    ([], r"\nabla_w \|y - Xw\|^2 = -2X^\top(y - Xw)", [r"X \in \mathbb{R}^{m \times d}"], [r"\nabla_w \|y - Xw\|^2 = 2X^\top(y - Xw)"]),
    ([], r"\operatorname{Var}(aX) = a^2 \operatorname{Var}(X)", [r"a \in \mathbb{R}"], [r"\operatorname{Var}(aX) = a \operatorname{Var}(X)"]),
    ([], r"\frac{\partial}{\partial w} a(w - c)^2 = 2a(w - c)", [r"a \in \mathbb{R}"], [r"\frac{\partial}{\partial w} a(w - c)^2 = a(w - c)"]),
]  # fmt: skip
FILES = ("steps.json", "traps.txt", "habits.txt", "misreadings.txt", "undeclared.txt", "other-models.txt")
CASES = [case for name in FILES for case in load(name)]


def steps(claim, given):
    """There are none if it is refused for want of a declaration."""
    try:
        return check(claim, given).steps
    except NotationError as error:
        assert "is not declared" in error.message
        return ()


def assert_is_enough(step, given):
    lines = [*given, *step.provided]
    assert step.verdict == "undecided"
    assert check(step.claim, lines).verdict == "proved"
    search = Search(Setting(lines).links(step.claim)[0].problem)
    search.run(2)
    assert search.witnesses
    for line in step.provided:
        assert f"${line}$" in step.message
        assert not any(isinstance(each, Assume) and each.relation == "=" for each in read_line(line))


@pytest.mark.parametrize(("given", "claim", "lines"), [row[:3] for row in LACKING])
def test_a_right_step_is_told_what_it_lacks(given, claim, lines):
    (step,) = check(claim, given).steps
    assert step.provided == lines
    assert_is_enough(step, given)


@pytest.mark.parametrize(("given", "slip"), [(row[0], slip) for row in LACKING for slip in row[3]])
def test_a_slip_never_holds_if(given, slip):
    assert [step for step in steps(slip, given) if step.provided or step.verdict == "proved"] == []


@pytest.mark.parametrize("claim", [r"\log(-a^2) = \log(-a^2)", r"\log a + \log(-a) = \log(-a) + \log a"])
def test_conditions_that_nothing_satisfies_are_not_offered(claim):
    (step,) = check(claim, REALS).steps
    assert (step.verdict, step.provided) == ("undecided", [])


def test_the_provisos_of_every_labelled_step_are_enough():
    undecided = [case for case in CASES if case.expect == "undecided"]
    found = [
        (step, case.given) for case in undecided for step in steps(case.claim, case.given) if step.provided
    ]
    assert len(found) > 25
    for step, given in found:
        assert_is_enough(step, given)


def test_a_false_step_gains_no_provisos_by_losing_its_ranges():
    """Each is false with its usual signs, so it must not be rescued by others."""
    count = 0
    for case in load("other-models.txt") + load("steps.json"):
        kept = [line for line in case.given if not line.endswith("> 0")]
        if case.expect == "refuted" and len(kept) < len(case.given):
            count += 1
            assert not all(
                step.provided or step.verdict == "proved" for step in check(case.claim, kept).steps
            ), case
    assert count > 10
