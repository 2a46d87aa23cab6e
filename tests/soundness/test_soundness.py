"""A seeded share of `make soundness`."""

from collections import Counter
from random import Random

import pytest

from mlebook.proof.symbolic import chance, derivatives, functions, gaps, laws, lowering
from mlebook.proof.symbolic.context import POSITIVE
from mlebook.proof.symbolic.kernel import _Prover
from tests.soundness.attack import FAULTS, book_mutants, judged, outcome, random_claims, random_inferences
from tests.soundness.chance import random_expectations


def run(cases):
    results = [judged(case) for case in cases]
    assert [pair for pair in results if pair[1] in FAULTS] == []
    return Counter(result for _, result in results)


def test_mutants_of_the_book():
    counts = run(Random(0).sample(book_mutants(), 200))
    assert counts["refuted"] + counts["rejected"] > 100


def test_random_claims():
    counts = run(random_claims(150))
    assert min(counts["proved"], counts["refuted"]) > 20


def test_random_hypotheses():
    counts = run(random_inferences(80))
    assert min(counts["proved"], counts["refuted"]) > 5


def trust_every_condition(monkeypatch):
    monkeypatch.setattr(lowering.Lowering, "disown", lambda *_: None)
    condition = lowering.Condition
    monkeypatch.setattr(lowering, "Condition", lambda *fields: condition(*fields[:3]))


def confuse_outcomes_with_observations(monkeypatch):
    monkeypatch.setattr(chance, "Drawn", lambda key, *_: key)


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        *((kind, trust_every_condition) for kind in ("terms", "slope", "entries", "determinant")),
        ("mean", confuse_outcomes_with_observations),
    ],
)
def test_the_attack_notices_a_misused_hypothesis(kind, fault, monkeypatch):
    fault(monkeypatch)
    assert any(
        outcome(case.claim, case.given) == "FALSE PROVED" for case in random_inferences(150, kinds=[kind])
    )


def test_the_attack_notices_a_wrong_derivative(monkeypatch):
    monkeypatch.setitem(derivatives.SLOPES, "exp", lambda value, _: -value)
    assert outcome(r"\frac{d}{da} e^a = -e^a", []) == "FALSE PROVED"


def test_the_attack_notices_a_lost_condition(monkeypatch):
    monkeypatch.setattr(_Prover, "has_sign", lambda *_: POSITIVE)
    assert outcome(r"\log(a^2) = 2 \log a", []) == "FALSE PROVED"


def test_the_attack_notices_a_lost_sign(monkeypatch):
    monkeypatch.setattr(functions, "_magnitude", lambda _, factor: factor)
    assert outcome(r"\sqrt{a^2} = a", []) == "FALSE PROVED"


def test_random_expectations():
    counts = run(random_expectations(80))
    assert min(counts["proved"], counts["refuted"]) > 3


def test_the_attack_notices_a_wrong_moment(monkeypatch):
    monkeypatch.setitem(laws.FAMILIES, "geometric", laws.FAMILIES["poisson"])
    given = [r"p \in (0, 1)", r"y \sim \mathrm{Geometric}(p)"]
    assert outcome(r"\mathbb{E}[y] = p", given) == "FALSE PROVED"


def test_the_attack_notices_an_inequality_the_wrong_way_round(monkeypatch):
    variance = gaps.RULES["variance"]
    monkeypatch.setitem(gaps.RULES, "variance", lambda *arguments: -variance(*arguments))
    assert outcome(r"\mathbb{E}[X^2] \le \mathbb{E}[X]^2", [r"X \text{ random}"]) == "FALSE PROVED"


def test_a_counterexample_keeps_the_outcomes_that_another_hypothesis_needs():
    given = [r"X, Y \text{ random}", r"a \in \mathbb{R}", r"\mathbb{E}[X] = a"]
    assert outcome(r"\mathbb{E}[\sqrt{Y}] \ge \sqrt{\mathbb{E}[Y]}", given) == "refuted"
