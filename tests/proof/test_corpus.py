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
# The files hold the right outcome of these, which the checker does not give yet.
FAULTS = {
    r"\|a\| \|b\| = |a \cdot b|",
    r"\langle a, b \rangle^2 = \langle a, a \rangle \langle b, b \rangle",
    r"\|w\|_1 = \|w\|_2",
    r"\nabla_w (w \cdot x)^2 = 2 \|x\|^2 w",
    r"\|x + y\|^2 = \|x\|^2 + \|y\|^2",
    r"\langle a, b\rangle c = a\langle b, c\rangle",
    r"\frac{dp}{d\eta} = 0",
    r"\frac{dp}{d\eta} = p (1 - p)",
    r"\frac{d\eta}{d\mu} = 0",
    r"\frac{d\eta}{d\mu} = \frac{1}{\mu}",
}
CASES = [
    pytest.param(
        case,
        words,
        id=case.claim[:60],
        marks=pytest.mark.xfail(case.claim in FAULTS, reason="a known fault", strict=True),
    )
    for name in FILES
    for case, words in load_with_errors(name)
]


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
