"""Any text gives a verdict or a NotationError."""

import os
import re
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mlebook.latex.spellings import SYMBOLS
from mlebook.notation import NotationError, forms
from mlebook.notation.statements import read_line
from mlebook.proof import Verdict, check
from tests.proof.corpus import load

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 400)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
COMMON = r"a x X i n d e 0 1 2 { } { } ( ) _ ^ _ ^ = + - ' , |"
COMMON += r" \theta \mathbb{R} \mathbb{E} \left \right \text \\ &"
pieces = st.sampled_from(COMMON.split()) | st.sampled_from(sorted(SYMBOLS))
CASES = [case for name in ("steps.json", "other-models.txt") for case in load(name)]


@st.composite
def edited(draw, text):
    parts = re.findall(r"\\[a-zA-Z]+|\\.|\S", text)
    for _ in range(draw(st.integers(1, 2))):
        start = draw(st.integers(0, len(parts)))
        new = draw(st.lists(pieces | st.sampled_from(parts or ["a"]), max_size=2))
        parts[start : start + draw(st.integers(0, 3))] = new
    return " ".join(parts)


def assert_ends_well(claim, lines):
    for line in (*lines, claim):  # as a document would look at them
        with suppress(NotationError):
            for statement in read_line(line):
                forms.subject(statement), forms.mentions(statement)
    try:
        result = check(claim, lines)
        assert result.verdict in Verdict
        assert "The checker failed" not in str(result)
    except NotationError as error:
        assert 0 <= error.position <= len(error.text)
        assert str(error).startswith(error.message)


@fuzz
@given(st.text(max_size=30) | st.lists(pieces, max_size=12).map(" ".join))
def test_any_text(text):
    assert_ends_well(text, [])
    assert_ends_well(f"a = {text}", [r"x \in \mathbb{R}^d"])
    assert_ends_well("a = a", [text])


@fuzz
@given(st.data())
def test_a_real_claim_with_slips_of_the_finger(data):
    case = data.draw(st.sampled_from(CASES))
    assert_ends_well(data.draw(edited(case.claim)), case.given)


@fuzz
@given(st.data())
def test_a_real_setting_with_slips_of_the_finger(data):
    case = data.draw(st.sampled_from(CASES))
    lines = list(case.given)
    position = data.draw(st.integers(0, len(lines) - 1))
    lines[position] = data.draw(edited(lines[position]))
    assert_ends_well(case.claim, lines)
