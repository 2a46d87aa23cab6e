import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlebook.book.display import formulas

ATOMS = st.sampled_from(["x", r"\theta_j", r"\log g(\theta^\top x_i)", "e^{-z}", r"\sum_{i=1}^n y_i"])
WRAPPERS = [
    "{} + {}",
    "{} - {}",
    "({} - {})",
    r"\frac{{{}}}{{{}}}",
    r"\left[ {} + {} \right]",
    r"{} \qquad {}",
]
FORMULAS = st.recursive(ATOMS, lambda part: st.builds(str.format, st.sampled_from(WRAPPERS), part, part))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(FORMULAS)
def test_pieces_are_the_formula_and_each_is_valid_tex(latex):
    pieces = formulas.pieces(latex)
    assert "".join(pieces) == latex
    for piece in pieces:
        assert piece.count("{") == piece.count("}")
        assert len(re.findall(r"\\left\b", piece)) == len(re.findall(r"\\right\b", piece))


def test_a_long_sum_breaks_between_its_terms_only():
    first, second = r"\sum_i \Bigl[ y_i \log g(z_i) ", r"+ (1 - y_i) \log(1 - g(z_i)) \Bigr]"
    assert formulas.pieces(first + second) == [first, second]


@pytest.mark.parametrize(
    "latex",
    [
        r"\alpha \beta \gamma \delta \cdot -\alpha \beta \gamma \delta",
        r"\begin{cases} \alpha \beta \gamma + \alpha \beta \gamma \delta \end{cases}",
        r"\alpha \beta \gamma \delta x^-\alpha \beta \gamma \delta",
    ],
)
def test_no_break_at_a_unary_sign_or_in_an_environment(latex):
    assert formulas.pieces(latex) == [latex]
