import pytest

from mlebook.notation import NotationError
from mlebook.proof import check
from tests.proof.corpus import load

CASES = load("chance.txt")


@pytest.mark.parametrize("case", CASES, ids=[case.claim[:60] for case in CASES])
def test_verdict(case):
    try:
        result = check(case.claim, case.given)
    except NotationError:
        assert case.expect == "error"
        return
    assert result.verdict == case.expect
    assert "checker failed" not in str(result)
