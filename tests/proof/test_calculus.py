from collections import Counter

import pytest
from mpmath import mp

from mlebook.proof import check, evaluate
from tests.proof.corpus import load
from tests.soundness.attack import FAULTS, judged
from tests.soundness.calculus import random_calculus

CASES = load("calculus.txt")


@pytest.mark.parametrize("case", CASES, ids=[case.claim[:60] for case in CASES])
def test_verdict(case):
    result = check(case.claim, case.given)
    assert result.verdict == case.expect
    assert not any("checker failed" in step.message for step in result.steps)


def value_of(expression):
    return evaluate(expression, [], {})


@pytest.mark.parametrize(
    ("expression", "exact"),
    [
        (r"\int_0^1 x^{-0.9} (1 - x)^{-0.8} dx", lambda: mp.beta(mp.mpf(1) / 10, mp.mpf(1) / 5)),
        (r"\int_{-\infty}^\infty e^{-(x - 7)^2} dx", lambda: mp.sqrt(mp.pi)),
        (r"\int_\infty^1 x^{-1.25} dx", lambda: -4),
        (r"\int_{-1}^2 |x - 0.3| dx", lambda: mp.mpf(229) / 100),
        (r"\sum_{k=0}^\infty \frac{40^k}{k!}", lambda: mp.exp(40)),
        (r"\sum_{k=1}^\infty \frac{1}{k^3}", lambda: mp.zeta(3)),
        (r"\left[ x \log x - \arctan x \right]_{x=0}^1", lambda: -mp.pi / 4),
    ],
)
def test_values_are_good_to_fifty_digits(expression, exact):
    with mp.workdps(70):
        assert abs(value_of(expression) / exact() - 1) < mp.mpf(10) ** -50


@pytest.mark.parametrize(
    "expression",
    [
        r"\int_0^\infty (e^{-x} + e^{-10^6 (x - 1000)^2}) dx",  # a peak between the nodes
        r"\int_0^\infty (e^{-x} + e^{-(x - 10^9)^2}) dx",  # and one beyond them
        r"\int_{-1}^1 \frac{x}{x^2 - 0.3} dx",  # two poles that cancel
        r"\int_{-\infty}^\infty \frac{x}{1 + x^2} dx",
        r"\int_1^\infty \frac{1}{x} dx",
        r"\sum_{k=1}^\infty \frac{1}{k}",
        r"\sum_{k=0}^\infty \frac{1 + e^{-2000} 2000^k}{k!}",  # terms that die away, and rise again
        r"\left[ e^x - (e^x + \arctan x) \right]_{x=0}^\infty",
        r"\left[ \sin(\pi x) \right]_{x=0}^\infty",
    ],
)
def test_no_value_is_given_unless_it_is_accurate(expression):
    with pytest.raises(ValueError, match="cannot be evaluated accurately"):
        value_of(expression)


def test_divergence_is_named():
    (step,) = check(r"\int_0^\infty e^{-s x} dx = \frac{1}{s}", [r"s \ne 0"]).steps
    assert step.needs == (r"$\int_0^\infty e^{-s x} dx$ to converge absolutely",)


def test_prover_and_evaluator_agree_on_random_claims():
    # Confirming the derivative of an integral at 800 bits is slow, and is left to the full run.
    cases = [case for case in random_calculus(60, start=1) if "{du}" not in case.claim]
    results = Counter(judged(case)[1] for case in cases)
    assert not results.keys() & set(FAULTS)
    assert results["proved"] >= 15 and results["refuted"] >= 10
