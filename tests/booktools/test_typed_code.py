"""What runs in the page's worker for a code exercise, run here without a browser."""

import numpy as np
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st

import mlebook
from booktools import prompts
from booktools.checker import special, typed_code

SOFTPLUS = mlebook.exercise("softplus-code")
RIGHT = "def softplus(z):\n    return np.logaddexp(0, z)"
NAMES = (
    "erf erfc erfcx ndtr log_ndtr expit log_expit logit gamma gammaln digamma logsumexp softmax log_softmax"
)


@pytest.mark.parametrize(
    "source",
    [
        RIGHT.replace("\n", "\r\n"),
        RIGHT.replace("    ", "\u00a0" * 4),
        RIGHT.replace("softplus", "my_own_name"),
        "\ufeff    def softplus(z):\n\t\treturn np.logaddexp(\u22120, z)\n",
        f"import numpy as np\nfrom math import log\ndef helper(): pass\n{RIGHT}\nprint(softplus(1))",
        "softplus = lambda z: max(z, 0) + math.log1p(math.exp(-abs(z)))",
    ],
)
def test_right_code_is_right_however_it_was_typed_or_pasted(source):
    assert typed_code.judge(source, SOFTPLUS).correct


@pytest.mark.parametrize(
    ("source", "outcome", "words"),
    [
        (prompts.stub(SOFTPLUS.signature), "unreadable", "in place of the three dots"),
        ("def softplus(z)\n    return z", "unreadable", "cannot read line 1"),
        ("x = 1\nx / 0", "unreadable", "stopped in line 2"),
        ("raise SystemExit", "unreadable", "stopped in line 1"),
        ("np.log(2)", "unreadable", "def softplus(z):"),
        ("def softplus(z):\n    y = z\n    return q", "wrong", "raised an error in line 3"),
        ("def softplus(z):\n    raise SystemExit", "wrong", "exit()"),
        ("def softplus(z):\n    return softplus(z)", "wrong", "RecursionError"),
        ("def softplus(z):\n    print('z is', z)", "wrong", "z is "),
        (f"import no_such_library\n{RIGHT}", "undecided", "check this in the notebook"),
        ("def softplus(z):\n    import no_such_library", "undecided", "check this in the notebook"),
    ],
)
def test_each_slip_is_named(source, outcome, words):
    feedback = typed_code.judge(source, SOFTPLUS)
    assert feedback.outcome == outcome and words in str(feedback)


def test_endless_printing_is_cut_short():
    feedback = typed_code.judge(f"for _ in range(10**4): print('x' * 100)\n{RIGHT}", SOFTPLUS)
    assert feedback.correct and len(feedback.detail) < 2 * typed_code.LONGEST_PRINT


@pytest.mark.parametrize("name", NAMES.split())
@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(-2500, 2500).map(lambda number: number / 100 + 0.001), min_size=1, max_size=3))
def test_the_stand_in_agrees_with_scipy(name, numbers):
    for argument in (np.array(numbers), numbers[0] / 25):
        expected = getattr(scipy.special, name)(argument)
        tolerance = 1e-15 if name.startswith("logs") or name == "log_softmax" else 0  # these cancel near zero
        np.testing.assert_allclose(getattr(special, name)(argument), expected, rtol=1e-11, atol=tolerance)
        assert np.shape(getattr(special, name)(argument)) == np.shape(expected)


def test_the_stand_in_at_its_edges():
    for name, *arguments in [
        ("xlogy", [0, 2], [0, 3]),
        ("polygamma", 1, [0.5, 7]),
        ("logit", [0, 1]),
        ("log_ndtr", [-300, 30]),
    ]:
        np.testing.assert_allclose(
            getattr(special, name)(*arguments), getattr(scipy.special, name)(*arguments)
        )
    with pytest.raises(ImportError, match="has no owens_t"):
        special.owens_t(1, 1)
