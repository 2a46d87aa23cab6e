import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from mpmath import mp

from mlebook.proof import Verdict, check, findings
from mlebook.proof.symbolic.kernel import Attempt

SUMS = [r"a, b \in \mathbb{R}^n", r"c \in \mathbb{R}", r"A, B \in \mathbb{R}^{n \times n}"]


def step(claim, given=SUMS):
    (only,) = check(claim, given).steps
    return only


@pytest.mark.parametrize(
    ("claim", "diagnosis"),
    [
        (r"\nabla_a \|a - b\|^2 = 2(b - a)", "the sides differ by a sign"),
        (r"\nabla_a \|a\|^2 = a", "the sides differ by a factor of 2"),
        (r"\nabla_a \|a\|^2 = -a", "the sides differ by a sign and a factor of 2"),
        (r"\sum_{i=1}^n c = c", "the sides differ by a factor of $n$"),
        (r"(c + 1)^2 = c^2 + 2c + 1 + e^c", "the sides differ by the term $e^c$ on the right"),
        (r"(c - 1)^2 = c^2 + 2c + 1", "the term $2c$ has the wrong sign on the right"),
        (r"(c + 1)^2 = c^2 + 2c", "the sides differ by the constant 1"),
        (r"\nabla_A \operatorname{tr}(AB) = B", "one side is the transpose of the other"),
        (r"\|a\|^2 > 0", "it holds if equality is allowed"),
        (r"e^c \le 0", "the inequality holds the other way round"),
        ("AB = BA", ""),
    ],
)
def test_diagnosis(claim, diagnosis):
    assert step(claim).counterexample.diagnosis == diagnosis


def test_the_counterexample_is_the_smallest_and_can_be_checked_by_hand():
    found = step(r"\sum_{i=1}^n a_i b_i = (\sum_{i=1}^n a_i)(\sum_{i=1}^n b_i)").counterexample
    assert (found.values, found.left, found.right) == ({"n": "2", "a": "(1, 1)", "b": "(1, 1)"}, "2", "4")


def test_the_counterexample_satisfies_the_hypotheses():
    found = step("a = b", [r"a, b \in \mathbb{R}", "a + b = 7", "a > 5"]).counterexample
    assert float(found.values["a"]) + float(found.values["b"]) == 7
    assert float(found.values["a"]) > 5


def test_sides_show_enough_digits_to_differ():
    found = step("e^c + 10^{-12} = e^c").counterexample
    assert found.left != found.right


@pytest.mark.parametrize(
    ("claim", "need"),
    [
        (r"\frac{c}{c} = 1", r"$c \ne 0$"),
        (r"\log c^2 = 2 \log c", "$c > 0$"),
        (r"A^{-1} A = I", "$A$ to be invertible"),
        ("c! = c!", "$c + 1 > 0$"),
        (r"\sqrt{c}^2 = c", r"$c \ge 0$"),
    ],
)
def test_an_undecided_step_names_what_it_lacks(claim, need):
    undecided = step(claim)
    assert undecided.verdict == "undecided"
    assert need in undecided.needs
    assert need in undecided.message


def test_the_reading_shows_how_far_a_sum_reaches():
    reading = step(r"\sum_{i=1}^n a_i + b_i + c = 0").reading
    assert reading == r"\sum_{i=1}^n \Bigl[ a_i + b_i \Bigr] + c = 0"


def test_an_undeclared_letter_is_reported():
    assert check("t + t = 2t").assumed == ("$t$ is not declared, and is taken to be a real number",)


def test_a_chain_has_one_step_for_each_link_and_the_worst_verdict():
    result = check(r"(c + 1)^2 = c^2 + 2c + 1 = \frac{c^3}{c} + 2c + 1 \le c", SUMS)
    assert [each.verdict for each in result.steps] == ["proved", "undecided", "refuted"]
    assert result.verdict is Verdict.REFUTED
    assert not result
    assert [check(each.claim, SUMS).verdict for each in result.steps] == ["proved", "undecided", "refuted"]


def test_a_prover_that_contradicts_the_evaluator_is_reported(monkeypatch):
    monkeypatch.setattr(findings, "prove", lambda *_: Attempt(proved=True))
    found = step("c = 2c")
    assert found.verdict == "undecided"
    assert "both proved and refuted" in found.message


def test_agreement_of_samples_alone_never_proves(monkeypatch):
    monkeypatch.setattr(findings, "prove", lambda *_: Attempt())
    assert check("c = c").verdict == "undecided"


def test_every_run_says_the_same():
    script = (
        "from mlebook.proof import check\n"
        "from tests.proof.corpus import load\n"
        "cases = [c for c in load('steps.json') + load('other-models.txt') if c.expect == 'refuted']\n"
        "for case in cases[::ORDER]: print(repr(str(check(case.claim, case.given))))"
    )
    outputs = [
        subprocess.run(
            [sys.executable, "-c", script.replace("ORDER", order)],
            env=os.environ | {"PYTHONHASHSEED": hashing, "PYTHONUTF8": "1"},
            capture_output=True,
            check=True,
        ).stdout.splitlines()
        for order, hashing in (("1", "1"), ("-1", "2"))
    ]
    assert len(outputs[0]) > 30
    assert outputs[0] == outputs[1][::-1]


def test_threads_do_not_disturb_each_others_precision():
    claims = [rf"\frac{{d^2}}{{dc^2}} e^{{{k} c}} = {k * k + k % 2} e^{{{k} c}}" for k in range(1, 25)]
    expected = [str(check(claim)) for claim in claims]
    interval, precision = sys.getswitchinterval(), mp.prec
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda claim: str(check(claim)), claims)) == expected
    finally:
        sys.setswitchinterval(interval)
    assert mp.prec == precision
