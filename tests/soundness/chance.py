"""Random claims about expectations: laws, true or only nearly so, with random quantities in their places."""

from random import Random

from tests.soundness.mutants import Mutant

KIND = "random expectations"
NUMBERS = (r"a, b \in \mathbb{R}", "u, w > 0", r"p \in (0, 1)")
SCORE = r"(\frac{\partial}{\partial \theta} \log f(#y \mid \theta))"
BEND = r"(\frac{\partial^2}{\partial \theta^2} \log f(#y \mid \theta))"
RATIO = r"\frac{f(#y \mid \eta)}{f(#y \mid \theta)}"
REGULAR = (r"\theta, \eta \in \mathbb{R}", r"T: \mathbb{R} \to \mathbb{R}")
MATRICES = (r"m, c \in \mathbb{R}^d", r"S, B \in \mathbb{R}^{d \times d}", r"S \succ 0")
FORMS = r"(c^\top x) ; x_1 ; x_j ; x_k ; (x^\top B x) ; (x^\top x) ; (m^\top (x - m))"
SAMPLE = r"y_i ; y_j ; y_1 ; \bar{y} ; (\sum_{k=1}^n y_k^2)"


def _regular(y):
    return " ; ".join([y, f"T({y})", *(each.replace("#y", y) for each in (SCORE, SCORE, BEND, RATIO))])


# Each setting, with the random quantities that claims in it are built from.
WORLDS = [
    ((r"X, Y, Z \text{ random}", "Z > 0"), "X ; Y ; Z"),
    ((r"X, Y \text{ random}", "X, Y > 0"), "X ; Y"),
    ((r"X, Y \text{ random}", r"X \in \{0, 1\}", r"Y \in [0, 1]"), "X ; Y"),
    ((r"X, Y \text{ independent}", r"Z \text{ random}", "Y > 0"), "X ; Y ; Z"),
    ((r"X, Y \text{ random}", r"\operatorname{Cov}(X, Y) = 0"), "X ; Y"),
    ((r"X, Y \text{ random}", r"\mathbb{E}[X] = a", r"\operatorname{Var}(X) = u"), "X ; Y"),
    ((r"X \text{ random}", r"Y \sim \mathcal{N}(a, u)"), "X ; Y"),
    ((r"y_i \text{ independent}",), SAMPLE),
    ((r"y_i \text{ random}",), SAMPLE),
    ((r"y_i \sim (a, u^2)",), SAMPLE),
    ((r"t_i \in \mathbb{R}", r"y_i \sim (t_i, u^2)"), SAMPLE),
    *(
        ((rf"y_i \sim {law}",), SAMPLE)
        for law in (r"\mathrm{Poisson}(u)", r"\mathrm{Exp}(u)", r"\mathrm{Bern}(p)")
    ),
    *(
        ((rf"y \sim {law}",), r"y ; y ; e^{a y} ; e^{-u y} ; \log(1 + y^2)")
        for law in (r"\mathcal{N}(b, w)", r"\mathrm{Geom}(p)", r"\mathrm{Bin}(3, p)", r"\mathrm{Poisson}(w)")
    ),
    ((r"y \sim \mathrm{Gamma}(u, w)",), r"y ; \log(y) ; y^{p} ; e^{-p y} ; \frac{1}{y}"),
    ((r"y \sim \mathrm{Beta}(u, w)",), r"y ; \log(y) ; \log(1 - y) ; y^{p} ; \frac{1}{1 - y}"),
    ((*MATRICES, r"x \sim \mathcal{N}(m, S)"), FORMS),
    ((*MATRICES, r"x \sim (m, S)"), FORMS),
    ((*MATRICES[:2], r"x \sim \mathrm{Cat}(m)"), FORMS),
    *[((*REGULAR, r"y \sim f(y \mid \theta)"), _regular("y"))] * 3,
    ((*REGULAR, r"y_i \sim f(y_i \mid \theta)"), rf"{_regular('y_i')} ; {_regular('y_j')} ; \bar{{y}}"),
]
UNARY = ["(#1)^2", "(a #1)", "(#1 - b)", "(-#1)", "(#1 - E[#1])", r"\left|#1\right|", "e^{#1}", r"\log(#1)"]
BINARY = ["(#1 + #2)", "(#1 - #2)", r"(#1 \cdot #2)", r"(#1 \cdot #2)", r"\frac{#1}{#2}"]
# ? is an inequality, either way round, strict or not. ± is either sign.
LAWS = [
    *("V[#1] = E[(#1)^2] ± E[#1]^2", "C[#1, #2] = E[#1 #2] ± E[#1] E[#2]", "E[#1 #2] = E[#1] E[#2]"),
    *("V[#1 + #2] = V[#1] + V[#2] ± 2 C[#1, #2]", "V[#1 ± #2] = V[#1] + V[#2]", "C[#1, #2] = 0"),
    *("E[#1] = 0", "E[#1] = 1", "E[#1] = E[#2]", "E[#1] = #1", "E[#1] ± E[(#2)^2] = 0", "E[(#1)^2] = E[#1]"),
    *("E[#1] ? 0", "E[#1] ? E[#2]", "E[#1] ? #1", "V[#1] ? 0", "C[#1, #2] ? 0", "V[#1] ? V[#2]"),
    *("E[(#1)^2] ? E[#1]^2", "E[(#1)^3] ? E[#1]^3", "E[(#1)^4] ? E[#1]^4", "E[(#1)^2] ? E[#1]"),
    *("C[#1, #2]^2 ? V[#1] V[#2]", "C[#1, #2] ? V[#1] V[#2]", "E[#1 #2]^2 ? E[(#1)^2] E[(#2)^2]"),
    *("2 C[#1, #2] ? V[#1] ± V[#2]", "a^2 V[#1] ± 2 a C[#1, #2] + V[#2] ? 0", "a V[#1] ? 0"),
    *("E[e^{#1}] ? e^{E[#1]}", "E[e^{#1}] ? 1 ± E[#1]", r"E[\log(#1)] ? \log(E[#1])", r"E[\log(#1)] ? 0"),
    *(r"E[#1 \log(#1)] ? E[#1] \log(E[#1])", r"E[#1 \log(#2)] ? E[#1] \log(E[#2])"),
    *(r"E[\frac{1}{#1}] ? \frac{1}{E[#1]}", r"E[\sqrt{#1}] ? \sqrt{E[#1]}", r"E[(#1)^p] ? E[#1]^p"),
    *(r"E[\left|#1\right|] ? \left|E[#1]\right|", r"E[\left|#1\right|]^2 = E[#1]^2"),
    *(r"E[\frac{1}{1 + (#1)^2}] ? \frac{1}{1 + E[#1]^2}", r"E[\sqrt{(#1)^2}] ? E[#1]"),
    *(r"\frac{\partial}{\partial u} E[#1] = 0", r"\frac{\partial}{\partial a} E[a #1] = E[#1]"),
]
IN_A_MODEL = [
    *(r"\frac{\partial}{\partial \theta} E[#1] = E[#1 S]", r"\frac{\partial}{\partial \theta} E[#1] = 0"),
    r"\frac{\partial}{\partial \theta} E[#1] = C[#1, S] + E[\frac{\partial}{\partial \theta} #1]",
    r"(\frac{\partial}{\partial \theta} E[#1])^2 ? V[#1] E[S^2]",
    *(r"\int #1 f(#y \mid \eta) \, d#y = E[#1]", r"\int #1 f(#y \mid \theta) \, d#y = E[#1]"),
    *(r"\int #1 \, d#y ? 1", r"\int f(#y \mid \eta) \log(#1) \, d#y ? 0", r"E_\eta[#1] = E[#1 R]"),
]


def _quantity(random, leaves, depth):
    if not depth or random.random() < 0.55:
        return random.choice(leaves)
    form = random.choice(random.choice((UNARY, BINARY)))
    return _filled(form, [_quantity(random, leaves, depth - 1) for _ in range(2)])


def _filled(form, parts):
    return form.replace("#1", parts[0]).replace("#2", parts[1])


def _case(random):
    lines, leaves = random.choice(WORLDS)
    law = random.choice(LAWS)
    if lines[:2] == REGULAR and random.random() < 0.4:
        law = random.choice(IN_A_MODEL).replace("S", SCORE).replace("R", RATIO)
    law = law.replace("?", random.choice((r"\ge", r"\le", r"\ge", r"\le", ">"))).replace(
        "±", random.choice("+-")
    )
    claim = _filled(law, [f"({_quantity(random, leaves.split(' ; '), 2)})" for _ in range(2)])
    claim = claim.replace("#y", "y_i" if "y_i" in lines[-1] else "y").replace("E_", r"\mathbb{E}_")
    for short, name in (("E", r"\mathbb{E}"), ("V", r"\operatorname{Var}"), ("C", r"\operatorname{Cov}")):
        claim = claim.replace(f"{short}[", f"{name}[")
    return Mutant(KIND, claim, (*NUMBERS, *lines))


def random_expectations(count=1200, start=0):
    random, found = Random(start), {}
    while len(found) < count:
        found[_case(random)] = None
    return list(found)
