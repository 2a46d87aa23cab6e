import pytest

from mlebook.proof import check
from tests.proof.corpus import load

CASES = load("calculus.txt")


@pytest.mark.parametrize("case", CASES, ids=[case.claim[:60] for case in CASES])
def test_verdict(case):
    result = check(case.claim, case.given)
    assert result.verdict == case.expect
    assert not any("checker failed" in step.message for step in result.steps)
