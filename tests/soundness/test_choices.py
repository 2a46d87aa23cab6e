"""A seeded share of the random implications and maxima, and faults that they must bring to light."""

from collections import Counter

import pytest

from mlebook.proof.symbolic import implications, optima, summits
from tests.soundness.attack import FAULTS, judged
from tests.soundness.choices import hill, implication, labelled_choices


def test_no_verdict_is_false():
    cases = labelled_choices(120)
    results = {case: judged(case)[1] for case in cases}
    assert [case for case, result in results.items() if result in FAULTS] == []
    assert [case for case, is_true in cases.items() if is_true and results[case] == "refuted"] == []
    counts = Counter(results.values())
    assert min(counts["proved"], counts["refuted"]) > 20


@pytest.mark.parametrize(
    ("kind", "module", "name", "fault"),
    [
        (hill, summits, "by_slopes", lambda *_: True),
        (hill, optima, "lies_in", lambda *_: True),
        (implication, implications, "_alternatives", lambda *_: []),
    ],
)
def test_a_broken_rule_is_noticed(kind, module, name, fault, monkeypatch):
    monkeypatch.setattr(module, name, fault)
    assert any(judged(case)[1] == "FALSE PROVED" for case in labelled_choices(300, kinds=[kind]))
