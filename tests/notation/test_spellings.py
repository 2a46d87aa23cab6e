# ruff: noqa: E501  (one line for each meaning)
import pytest

from mlebook.latex.names import Name
from mlebook.notation import NotationError, Setting, forms
from mlebook.notation.statements import Assume, Declare, Define, Distribute, read_line
from mlebook.proof import check

GIVEN = [
    r"\theta, v, x^{(i)} \in \mathbb{R}^d",
    r"A \in \mathbb{R}^{d \times d}",
    r"A \succ 0",
    r"u, \sigma > 0",
    r"\hat{\mathbf{w}} \in \mathbb{R}^d",
    r"RSS(\theta) := \|\theta\|^2",
    r"f(z) := e^{2z}",
]
SAME = [
    [r"\theta^\top v", r"\theta^T v", r"\theta^{\mathrm{T}} v", r"\theta^{\mathsf T}v", r"\theta^\intercal v", r"\theta' v", "θᵀv", r"\theta \cdot v", r"\langle \theta, v \rangle", r"{\theta}^{\top}\!v", r"\theta^{\rm T} v"],
    [r"\frac{1}{2} u", r"\frac12 u", r"\tfrac 1 2 u", r"\dfrac{u}{2}", "u/2", "0.5u", r"u \times .5", r"\frac u2"],
    [r"\|v\|^2", r"\lVert v \rVert^2", "||v||^2", r"\left\| v \right\|_2^2", r"\big\Vert v \big\Vert^2_2", "‖v‖²", "RSS(v)", r"\mathrm{RSS}(v)", r"\text{RSS}\left(v\right)", r"{\rm RSS}(v)"],
    [r"\log u", r"\ln(u)", "log(u)", "ln u", r"\log{u}", r"\operatorname{log}\Bigl[u\Bigr]", r"\log_e u", r"\log\lvert u \rvert"],
    [r"e^{-u}", r"\mathrm{e}^{−u}", r"\exp(-u)", r"\exp\left\{-u\right\}", "exp(-u)", r"1 / e^u"],
    ["f'(u)", r"f^{\prime}(u)", r"\frac{d}{du} f(u)", r"\frac{\mathrm{d}f(u)}{\mathrm{d}u}", r"\partial_u f(u)", r"\partial f(u) / \partial u", r"\frac{df}{dz}\Big|_{z = u}", "∂f(u)/∂u"],
    [r"\sum_{j=1}^d v_j", r"\sum\limits_{j = 1}^{d} v_{j}", r"\sum_j v_j", r"\sum^d_{k=1} v_k", r"\mathbf{1}^\top v", r"\displaystyle ∑_j v_j"],
    [r"x^{(i)\top} v", r"(x^{(i)})^T v", r"{x^{(i)}}^\top v", r"\sum_j x_j^{(i)} v_j", r"\sum_j x^{(i)}_j v_j", r"x^{(i)T} v"],
    [r"\hat{\mathbf{w}}", r"\mathbf{\hat w}", r"\widehat{\bm w}", r"\hat{\boldsymbol{w}}", r"\hat{{\bf w}}"],
    [r"\det A", "|A|", r"\det(A)", r"1 / \det(A^{-T})", r"\left| A^\top \right|"],
    [r"\operatorname{tr} A", r"\mathrm{Tr}(A)", "tr(A)", r"\text{trace}[A]", r"\sum_j A_{jj}", r"\sum_j [A]_{j,j}"],
]  # fmt: skip


@pytest.mark.parametrize(("standard", "other"), [(group[0], other) for group in SAME for other in group[1:]])
def test_spellings_mean_the_same(standard, other):
    assert check(f"{other} = {standard}", GIVEN).verdict == "proved"
    assert check(f"{other} = 2 ({standard})", GIVEN).verdict == "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        r"u + u &= 2u. \label{eq:two}",
        r"\begin{aligned} u + u &\stackrel{(*)}{=} u \\ &\quad + u \nonumber \\[2pt] &= 2u, \tag{3} \end{aligned}",
        r"$$u + u \overset{\text{by $\frac{1}{2}$}}{=} 2u \qquad (4)$$",
        r"\left( u \right. \\ \left. + u \right) = \underbrace{2u}_{\text{twice}}",
        r"v_j + v_j = 2 v_j, \quad j = 1, \dots, d",
    ],
)
def test_layout_is_not_mathematics(claim):
    assert check(claim, GIVEN).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "place", "message"),
    [
        (r"u = u \foo", r"\foo", r"unknown command"),
        (r"u = (u + \sigma", "(u", "never closed"),
        (r"u = u + \sigma)", ")", "closes nothing"),
        (r"u = \sigma +", "+", "must follow"),
        (r"v = v v", "v v", "a vector of length d cannot be multiplied by a vector of length d"),
        (r"u = \log(A)", r"\log", "must be a scalar"),
        (r"u = \log(v)", r"\log", "a scalar and a vector of length d"),
        (r"u = B", "B", "not declared"),
        (r"u = \int u", r"\int", "needs its dx"),
        (r"u = \lim_u u", r"\lim", "does not read"),
        ("u = sqrt(u^2)", "sqrt", "backslash"),
        (r"u = 2 \arcsin(2u)", r"\arcsin", "does not read"),
        ("u = 2 softmax(2u)", "softmax", "not a product of letters"),
        ("u = 2 theta", "theta", "backslash"),
    ],
)
def test_an_error_points_at_the_place(claim, place, message):
    with pytest.raises(NotationError, match=message) as caught:
        check(claim, GIVEN)
    assert claim[caught.value.position :].startswith(place)


@pytest.mark.parametrize("word", [r"\operatorname{softplus}", r"{\rm rank}", r"\operatorname{soft\,plus}"])
def test_an_unknown_word_before_a_bracket_is_a_function_and_no_factor(word):
    assert check(f"{word}(u) + {word}(u) = 2 {word}(u)", GIVEN).verdict == "proved"
    assert check(f"{word}(2u) = 2 {word}(u)", GIVEN).verdict == "undecided"


def test_the_order_of_a_setting_is_free():
    lines = [r"p_i := e^{\theta_i}", "t_i > 0", r"p, \theta, t \in \mathbb{R}^n"]
    for given in (lines, lines[::-1]):
        assert check(r"p^\top t > 0", given).verdict == "proved"


@pytest.mark.parametrize(
    ("line", "kind", "names"),
    [
        (r"a, b \in \mathbb{R}", Declare, [Name("a"), Name("b")]),
        (r"h_\theta(x) := x", Define, [Name("h", family="_")]),
        (r"y^{(i)} \sim \mathrm{Poisson}(1)", Distribute, [Name("y", family="^")]),
        (r"\hat\theta > 2", Assume, [Name(r"\theta", accents=(r"\hat",))]),
    ],
)
def test_a_line_becomes_one_typed_statement_for_each_name(line, kind, names):
    assert [(type(each), forms.subject(each).name) for each in read_line(line)] == [
        (kind, name) for name in names
    ]


def test_an_equation_is_only_assumed_until_the_setting_lets_it_define():
    (equation,) = read_line(r"\hat\theta = 2")
    assert type(equation) is Assume
    assert forms.new_name(equation.left, equation.right).name == Name(r"\theta", accents=(r"\hat",))


def test_an_expression_is_no_statement():
    with pytest.raises(NotationError, match="a declaration, a definition or a relation"):
        read_line("a + b")


def test_a_claim_must_be_text():
    with pytest.raises(TypeError, match="string of LaTeX"):
        Setting().links(3)
