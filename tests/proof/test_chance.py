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


def test_a_result_in_a_regular_model_says_what_it_assumes():
    given = [r"\theta \in \mathbb{R}", r"y \sim f(y \mid \theta)", r"\mathbb{E}[y] = \theta"]
    result = check(r"\mathbb{E}[y \frac{\partial}{\partial \theta} \log f(y \mid \theta)] = 1", given)
    assert result
    assert any("differentiated under the integral sign" in each for each in result.assumed)
    assert any(r"holds for every $\theta$" in each for each in result.assumed)


@pytest.mark.parametrize(
    ("claim", "given", "shown"),
    [
        (
            r"\mathbb{E}[XY] = \mathbb{E}[X] \mathbb{E}[Y]",
            r"X, Y \text{ random}",
            "(0.5, 0.25, 0.125, 0.125)",
        ),
        (r"\mathbb{E}[y^3] = 0", r"y \sim (0, 1)", "with chances"),
        (r"\mathbb{E}[y] = 0", r"y \sim f(y \mid \theta)", "the support"),
    ],
)
def test_a_counterexample_shows_its_distribution(claim, given, shown):
    assert shown in check(claim, [given]).steps[0].message
