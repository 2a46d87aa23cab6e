import pytest

from mlebook.notation import NotationError
from mlebook.proof import check
from tests.proof.corpus import load_with_errors

FILES = [
    "steps.json",
    "other-models.txt",
    "traps.txt",
    "habits.txt",
    "misreadings.txt",
    "undeclared.txt",
    "prover.txt",
]
CASES = [pytest.param(*each, id=each[0].claim[:60]) for name in FILES for each in load_with_errors(name)]


@pytest.mark.parametrize(("case", "words"), CASES)
def test_outcome(case, words):
    if case.expect == "error":
        with pytest.raises(NotationError) as caught:
            check(case.claim, case.given)
        assert words
        assert words in caught.value.message
    else:
        result = check(case.claim, case.given)
        assert result.verdict == case.expect
        assert "The checker failed" not in str(result)
