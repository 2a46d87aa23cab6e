"""Random claims and hypotheses: laws, true or only nearly so, with random expressions in their places."""

from hypothesis import strategies as st

DECLARED = (
    r"a, b \in \mathbb{R}",
    r"u, w > 0",
    r"p \in (0, 1)",
    r"q \in [0, 1]",
    r"m \in \mathbb{N}_0",
    r"x, z \in \mathbb{R}^n",
    r"y \in \{0, 1\}^n",
    r"t_i > 0",
    r"A, B, S \in \mathbb{R}^{n \times n}",
    r"r_i \sim \mathcal{N}(a, u)",
    r"c_i \sim \mathrm{Bernoulli}(p)",
)
HYPOTHESES = [
    r"S \succ 0",
    r"S \succeq 0",
    r"A = A^\top",
    r"\det A \ne 0",
    r"a > b",
    r"a b \ge 1",
    r"a + b = u",
    r"x \ne 0",
    r"x^\top z = 0",
    r"\sum_{i=1}^n y_i = 1",
    r"\sum_{i=1}^n t_i = 1",
    r"n \ge 2",
]


def _grown(leaves, unary, binary, size):
    def branch(inner):
        one = st.builds(lambda form, x: form.replace("#1", x), st.sampled_from(unary), inner)
        two = st.builds(
            lambda form, x, y: form.replace("#1", x).replace("#2", y), st.sampled_from(binary), inner, inner
        )
        return one | two

    return st.recursive(st.sampled_from(leaves.split(" ; ")), branch, max_leaves=size)


ARITHMETIC = ["(#1 + #2)", "(#1 - #2)", r"(#1 \cdot #2)"]
scalars = _grown(
    r"a ; b ; u ; w ; p ; q ; m ; n ; 0 ; 1 ; 2 ; \frac{1}{2} ; x_i ; x_j ; z_i ; y_i ; y_j ; t_i ; t_j ; x_1"
    r" ; \delta_{ij} ; A_{ij} ; A_{ji} ; S_{ij} ; S_{ii} ; (x^\top S x) ; (x^\top A z) ; \|x\| ; \det(S)",
    [
        *("(-#1)", "(#1)^2", "(#1)^3", "e^{#1}", r"(\log(#1))", r"\sqrt{#1}", r"\left|#1\right|", "(1 - #1)"),
        *(r"\operatorname{erf}(#1)", r"\tanh(#1)", r"\Gamma(#1)", r"(\sum_{i=1}^n #1)", r"(\sum_{j=1}^n #1)"),
        *(r"(\prod_{i=1}^n #1)", r"(\sum_{j \ne i} x_j #1)", r"(\frac{\partial}{\partial u} #1)"),
        r"(\frac{\partial}{\partial x_j} #1)",
    ],
    [*ARITHMETIC, r"\frac{#1}{#2}", "(#1)^{#2}"],
    4,
)
matrices = _grown(
    r"A ; B ; S ; I_n ; (x x^\top) ; (x z^\top) ; \operatorname{diag}(t)",
    [r"(#1)^\top", "(#1)^{-1}", "(u #1)", "(a #1)", "(-#1)"],
    ARITHMETIC,
    3,
)
draws = _grown(
    "r_i ; r_j ; c_i ; c_j ; a ; p ; 1", ["(#1)^2", r"(\sum_{i=1}^n #1)", "e^{#1}", "(-#1)"], ARITHMETIC, 3
)
LAWS = {
    scalars: [
        *("#1 = #2", "#1 = 0", "#1 > 0", r"#1 \ge 0", r"#1 \le #2", "#1 < 1", r"#1 \ne 0", r"#1 \ne #2"),
        *(r"#1 + #2 \ge 0", r"(#1)^2 + #2 > 0", r"#1 \cdot #2 \le (#1)^2 + (#2)^2", r"\log(1 + #1) \le #1"),
        *(r"\log(#1 \cdot #2) = \log(#1) + \log(#2)", r"\log((#1)^2) = 2 \log(#1)", r"e^{\log(#1)} = #1"),
        *(
            r"\sqrt{(#1)^2} = #1",
            r"\sqrt{(#1)^2} = \left|#1\right|",
            r"\left|#1\right| = #1",
            r"\frac{#1}{#1} = 1",
        ),
        *(
            r"\sqrt{#1 \cdot #2} = \sqrt{#1} \sqrt{#2}",
            r"((#1)^{#2})^{#3} = (#1)^{#2 \cdot #3}",
            "(#1)^2 = #1",
        ),
        *(r"(#1)^{#2} (#1)^{#3} = (#1)^{#2 + #3}", r"\Gamma(#1 + 1) = #1 \cdot \Gamma(#1)"),
        *(r"\sum_{i=1}^n (#1 \cdot #2) = #1 \cdot \sum_{i=1}^n #2", r"\sum_{i=1}^n #1 = \sum_{j=1}^n #1"),
        *(r"\sum_{i=1}^n \sum_{j=1}^n #1 = \sum_{j=1}^n \sum_{i=1}^n #1", r"\sum_{i=1}^n #1 \ge #1"),
        *(r"\sum_{j=1}^n \delta_{ij} #1 = #1", r"\log \prod_{i=1}^n #1 = \sum_{i=1}^n \log(#1)"),
        r"\frac{\partial}{\partial u} (#1 \cdot #2) = (\frac{\partial}{\partial u} #1) #2",
        r"\frac{\partial}{\partial x_j} \log(#1) = \frac{1}{#1} \frac{\partial}{\partial x_j} #1",
        r"\frac{\partial}{\partial u} #1 \ge 0",
        r"\nabla_x^2 #1 \succeq 0",
    ],
    matrices: [
        *(
            "#1 = #2",
            "#1 #2 = #2 #1",
            r"#1 = (#1)^\top",
            r"#1 \succeq 0",
            r"#1 \succ 0",
            r"(#1)^\top #2 #1 \succeq 0",
        ),
        *("(#1)^{-1} #1 = I", "(#1 #2)^{-1} = (#2)^{-1} (#1)^{-1}", "(#1 #2)^{-1} = (#1)^{-1} (#2)^{-1}"),
        *(r"\det(#1) > 0", r"\det(#1) \ge 0", r"\det(#1 #2) = \det(#1) \det(#2)", r"\det(-#1) = \det(#1)"),
        *(r"x^\top #1 x > 0", r"x^\top #1 z = z^\top #1 x", r"\nabla_x (x^\top #1 x) = 2 #1 x"),
        r"\operatorname{tr}(#1 #2 #3) = \operatorname{tr}(#2 #1 #3)",
        r"\operatorname{tr}(#1 #2) \ge 0",
        r"\nabla_S \log\det(#1) = (#1)^{-1}",
    ],
    draws: [
        *(
            r"\mathbb{E}[#1 \cdot #2] = \mathbb{E}[#1] \mathbb{E}[#2]",
            r"\mathbb{E}[#1] > 0",
            r"\operatorname{Var}(#1) > 0",
        ),
        r"\operatorname{Var}(#1 + #2) = \operatorname{Var}(#1) + \operatorname{Var}(#2)",
        r"\frac{\partial}{\partial a} \mathbb{E}[#1] = \mathbb{E}[#1 \cdot (r_i - a)] / u",
        r"\frac{\partial}{\partial p} \mathbb{E}[#1] = \mathbb{E}[\frac{\partial}{\partial p} #1]",
    ],
}


@st.composite
def claims(draw):
    parts, claim = draw(st.sampled_from([(parts, law) for parts, laws in LAWS.items() for law in laws]))
    for hole in ("#1", "#2", "#3"):
        if hole in claim:
            claim = claim.replace(hole, draw(parts))
    return claim, DECLARED + tuple(draw(st.lists(st.sampled_from(HYPOTHESES), max_size=2, unique=True)))


# A hypothesis and a conclusion share the part #1, so that the one tempts the prover to the other.
OBSERVED = (r"v \sim \mathcal{N}(a, u)", r"h \sim \mathrm{Bernoulli}(p)")
SIGNS = [">", r"\ge", "<", r"\le", r"\ne", "="]
numbers = st.sampled_from(["0", "0", "0", "1", "-1", "7", r"\frac{1}{2}", "b"])
terms = _grown(
    "x_@ ; z_@ ; (1 + x_@) ; (x_@ - 7) ; (x_@ - z_@) ; (2 x_@ + b) ; (t_@ - 1)",
    ["(#1)^2", "(-#1)", "(1 - #1)"],
    ARITHMETIC,
    2,
)
pencils = st.sampled_from(["(A + a B)", "(a I_n - A)", "(a A)", r"(A + a x x^\top)", "(A - a S)"])
outcomes = _grown("v ; h ; (v - a) ; (v - a)^2 ; (h - p) ; (v + h)", ["(#1)^2", "(-#1)"], ARITHMETIC, 2)
FRAGILE = [
    r"\frac{1}{#1}",
    r"\log(#1)",
    r"\sqrt{#1}",
    "(#1)^{-2}",
    r"\frac{z_i}{#1}",
    r"\left|#1\right|^3",
    "#1",
]
OVER_AN_INDEX = [
    *(r"\sum_{i=1}^{n-1} #1", r"\sum_{i=2}^{n} #1", r"\sum_{i=1}^n #1", r"\prod_{i=2}^{n} #1", "#1"),
    *(r"\frac{\partial}{\partial x_1} \prod_{i=1}^n #1", r"\frac{\partial}{\partial x_1} \sum_{i=1}^n #1"),
    r"\sum_{i \ne j} x_j #1",
]
ABOUT_A_SCALAR = [r"#1 \ne 0", "(#1)^2 > 0", "#1 > 0", r"#1 \ge 0", r"\frac{#1}{#1} = 1"]
ABOUT_A_MATRIX = [r"\det(#1) \ne 0", r"\det(#1) > 0", "(#1)^{-1} #1 = I", r"#1 \succeq 0"]


def _filled(draw, forms, part):
    return draw(st.sampled_from(forms)).replace("#1", part)


def _compared(draw, left):
    return f"{left} {draw(st.sampled_from(SIGNS))} {draw(numbers)}"


@st.composite
def _about_terms(draw):
    term = draw(terms)
    whole = _filled(draw, OVER_AN_INDEX, _filled(draw, FRAGILE, term.replace("@", "i")))
    claim = _filled(draw, ABOUT_A_SCALAR, term.replace("@", draw(st.sampled_from("1n"))))
    return claim, (_compared(draw, whole),)


@st.composite
def _about_a_slope(draw):
    part = draw(st.sampled_from(["a", "(a - 7)", "(a + b)", "(a b - 1)", "(2 a - u)"]))
    forms = [r"\left|#1\right|^3", r"(#1 \left|#1\right|)", r"(\left|#1\right|^3 + a)", r"\log(#1)", "(#1)^3"]
    return _filled(draw, ABOUT_A_SCALAR, part), (
        _compared(draw, r"\frac{d}{da} " + _filled(draw, forms, part)),
    )


@st.composite
def _about_entries(draw):
    entry = draw(st.sampled_from(["A_{i@}", "(A_{i@} - 1)", "(A_{i@} + B_{@i})", "(x_i - x_@)"]))
    sign = draw(st.sampled_from([r"\ge", r"\le"]))
    hypothesis = rf"{_filled(draw, FRAGILE, entry.replace('@', 'j'))} {sign} 0, \quad i \ne j"
    return _filled(draw, ABOUT_A_SCALAR, entry.replace("@", "i")), (hypothesis,)


@st.composite
def _about_a_determinant(draw):
    matrix = draw(pencils)
    forms = [r"\frac{d}{da} \det(#1)", r"\frac{d}{da} \det(#1)", r"\det(#1)", r"\operatorname{tr}(#1^{-1})"]
    return _filled(draw, ABOUT_A_MATRIX, matrix), (_compared(draw, _filled(draw, forms, matrix)),)


@st.composite
def _about_an_order(draw):
    entry = draw(st.sampled_from([r"\psi(C_{ij})", r"\log(C_{ij})", "0 C_{ij}", "-C_{ij}", "C_{ij}"]))
    order = draw(st.sampled_from([r"A \succ D", r"D \prec A", r"A \succeq D"]))
    return _filled(draw, ABOUT_A_MATRIX, "A"), (
        r"C \in (0, \infty)^{n \times n}",
        f"D_{{ij}} := {entry}",
        order,
    )


@st.composite
def _about_a_mean(draw):
    part, seen = draw(outcomes), {"v": draw(st.sampled_from("051")), "h": draw(st.sampled_from("01"))}
    mean = _filled(draw, [r"\mathbb{E}[#1]", r"\mathbb{E}[#1]", r"\operatorname{Var}(#1)"], part)
    relation = _compared(draw, "#1")
    observations = (f"{name} = {value}" for name, value in seen.items())
    return relation.replace("#1", part), (*OBSERVED, *observations, relation.replace("#1", mean))


@st.composite
def _about_anything(draw):
    first, second = draw(scalars), draw(scalars)
    forms = [
        "#1",
        r"\frac{#2}{#1}",
        r"#1 \cdot #2",
        r"\log(#1) + #2",
        r"\frac{\partial}{\partial u} (#1 \cdot #2)",
    ]
    hypothesis = _compared(draw, _filled(draw, forms, first).replace("#2", second))
    return _filled(draw, ABOUT_A_SCALAR, draw(st.sampled_from([first, second]))), (hypothesis,)


INFERENCES = {
    "terms": _about_terms(),
    "slope": _about_a_slope(),
    "entries": _about_entries(),
    "determinant": _about_a_determinant(),
    "order": _about_an_order(),
    "mean": _about_a_mean(),
    "anything": _about_anything(),
}


def inferences(*kinds):
    chosen = st.one_of([INFERENCES[kind] for kind in kinds or INFERENCES])
    return chosen.map(lambda case: (case[0], DECLARED + case[1]))
