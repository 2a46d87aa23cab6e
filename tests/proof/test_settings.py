"""What may be learnt from a hypothesis, which settings have an example, and bounds by convexity."""

from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Matrix

from mlebook.notation import NotationError
from mlebook.proof import check, findings
from mlebook.proof.numeric import patterns
from mlebook.proof.numeric.witness import margin
from mlebook.proof.symbolic.kernel import Attempt
from tests.proof.corpus import load

CASES = [case for name in ("hypotheses.txt", "settings.txt", "convexity.txt") for case in load(name)]
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize("case", CASES, ids=[f"{case.claim} if {case.given[-1]}"[:70] for case in CASES])
def test_outcome(case):
    if case.expect == "error":
        with pytest.raises(NotationError, match="contradicts itself"):
            check(case.claim, case.given)
    else:
        assert check(case.claim, case.given).verdict == case.expect


@pytest.mark.parametrize(
    "claim",
    [r"\frac{a}{a} = 1", r"\frac{3a - 7b + 1}{3a - 7b + 1} = 1", r"(11 a - 5)^2 > 0", r"e^{\log a} = a"],
)
def test_the_cross_check_visits_zeros_and_counts_undefined_points(claim, monkeypatch):
    monkeypatch.setattr(findings, "prove", lambda *_: Attempt(proved=True))
    (step,) = check(claim, [r"a, b \in \mathbb{R}"]).steps
    assert step.verdict == "undecided"
    assert "both proved and" in step.message


def test_a_failure_inside_one_step_is_reported_as_undecided(monkeypatch):
    monkeypatch.setattr(findings, "prove", lambda *_: 1 / 0)
    (step,) = check("a = a").steps
    assert step.verdict == "undecided"
    assert "ZeroDivisionError" in step.message


@quick
@given(
    st.integers(1, 4).flatmap(lambda n: st.lists(st.integers(-2, 2), min_size=n * n, max_size=n * n)),
    st.integers(-1, 1),
)
def test_the_margin_of_a_matrix_has_the_sign_of_its_least_eigenvalue(entries, shift):
    size = round(len(entries) ** 0.5)
    root = Matrix(size, size, entries)
    matrix = root * root.T + shift * (root + root.T)
    rows = [[Fraction(int(entry)) for entry in row] for row in matrix.tolist()]
    found = margin("succeq", rows, [[Fraction(0)] * size] * size)
    assert (found > 0, found >= 0) == (matrix.is_positive_definite, matrix.is_positive_semidefinite)


@quick
@given(st.integers(3, 9), st.integers(0, 99))
def test_the_patterns_include_each_kind_of_array(size, seed):
    def found(*lengths):
        arrays = patterns.arrays(lengths, True, Random(seed))
        return [Matrix(size, len(array) // size, list(array.values())) for array in arrays]

    identity = Matrix.eye(size)
    assert any(each.T * each == identity != each for each in found(size, size))
    assert any(
        each.is_symmetric() and not each.is_diagonal() and each.is_positive_definite
        for each in found(size, size)
    )
    assert any(sum(each) == 1 and min(each) > 0 for each in found(size))
    assert any(each.dot(each) == 1 and each[1] != 0 for each in found(size))
