from fractions import Fraction

import pytest
from mpmath import mp

from mlebook.proof import check, evaluate
from tests.proof.corpus import load

FILES = ("implications.txt", "optima.txt", "arguments-of-other-models.txt")
CASES = [case for name in FILES for case in load(name)]


@pytest.mark.parametrize("case", CASES, ids=[case.claim[:60] for case in CASES])
def test_verdict(case):
    result = check(case.claim, case.given)
    assert result.verdict == case.expect
    assert "checker failed" not in str(result)


def test_a_refuted_implication_shows_values_that_meet_its_premise():
    example = check(r"x^2 = a^2 \implies x = a", [r"x, a \in \mathbb{R}"]).steps[0].counterexample
    x, a = (Fraction(example.values[name]) for name in "xa")
    assert x == -a != 0


def test_a_wrong_maximiser_is_shown_beside_the_right_one():
    step = check(r"\arg\max_{x > 0} (a \log x - x) = 2 a", ["a > 0"]).steps[0]
    example = step.counterexample
    assert Fraction(example.left) == Fraction(example.values["a"]) == Fraction(example.right) / 2
    assert example.diagnosis == "the sides differ by a factor of 2"


def test_with_no_maximum_a_better_point_is_shown_and_named_as_such():
    step = check(r"\arg\max_x (x^3 - 3x) = -1", [r"x \in \mathbb{R}"]).steps[0]
    x = Fraction(step.counterexample.left)
    assert x**3 - 3 * x > 2
    assert "does at least as well" in step.message


@pytest.mark.parametrize(
    ("body", "given", "expected"),
    [
        (
            r"\arg\max_x (x - e^x + \log x)",
            ["x > 0"],
            lambda: mp.findroot(lambda x: 1 - mp.exp(x) + 1 / x, 1),
        ),
        (r"\min_x \Gamma(x)", ["x > 0"], lambda: mp.gamma(mp.findroot(mp.digamma, 1.5))),
        (r"\max_{x, y} (\log x + \log y - x y - x - 2 y)", ["x, y > 0"], lambda: _two_variables()),
        (r"\arg\max_x x^2", [r"x \in [0, 2]"], lambda: 2),
    ],
)
def test_the_optimiser_is_accurate(body, given, expected):
    found = evaluate(body, given)
    with mp.workdps(70):
        assert abs(found - expected()) < mp.mpf(10) ** -50


def _two_variables():
    y = (mp.sqrt(3) - 1) / 2  # with x = 2y, where 2y² + 2y = 1
    return mp.log(2 * y * y) - 2 * y * y - 4 * y


@pytest.mark.parametrize("body", [r"\arg\min_x (x^2 - 1)^2", r"\max_x -e^{x}", r"\max_x x^3"])
def test_the_optimiser_gives_no_number_without_a_single_summit(body):
    with pytest.raises(ValueError, match="cannot be evaluated"):
        evaluate(body, [r"x \in \mathbb{R}"])
