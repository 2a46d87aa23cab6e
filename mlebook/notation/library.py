"""The functions and distributions that need no definition. Each is defined here once, in LaTeX."""

from fractions import Fraction
from typing import NamedTuple

from mlebook.latex.names import BOLD, Name
from mlebook.notation.domains import (
    BINARY,
    COUNTS,
    NONNEGATIVE,
    POSITIVE,
    PROBABILITY,
    REAL,
    SIZES,
    Bound,
    Domain,
)

E_NAMES = {Name("E", font) for font in ("", BOLD, r"\mathbb")}
# Conventional names, which a setting may take for its own use.
CALLED = {
    **dict.fromkeys(E_NAMES, "E"),
    Name("V", r"\mathbb"): "Var",
    Name(r"\Gamma"): "gamma",
    Name(r"\psi"): "digamma",
    Name("digamma"): "digamma",
    Name(r"\Phi"): "Phi",
    Name("B"): "B",
    Name("logit"): "logit",
}
# By name and number of arguments, which are x and y.
FORMULAS = {
    ("cosh", 1): r"\frac{e^x + e^{-x}}{2}",
    ("sinh", 1): r"\frac{e^x - e^{-x}}{2}",
    ("tanh", 1): r"\frac{\sinh x}{\cosh x}",
    ("tan", 1): r"\frac{\sin x}{\cos x}",
    ("erfc", 1): r"1 - \operatorname{erf}(x)",
    ("Phi", 1): r"\frac{1 + \operatorname{erf}(x / \sqrt{2})}{2}",
    ("logit", 1): r"\log \frac{x}{1 - x}",
    ("B", 2): r"\frac{\Gamma(x) \Gamma(y)}{\Gamma(x + y)}",
}
_OPEN_UNIT = Domain(POSITIVE.lower, Bound(Fraction(1), True))
_SOME_CHANCE = Domain(POSITIVE.lower, PROBABILITY.upper)


class Law(NamedTuple):
    spellings: str
    support: Domain
    parameters: tuple[Domain, ...]
    density: str  # of x, with the parameters a and b
    convention: str = ""  # the reading to show, where books differ
    is_of_vector: bool = False


LAWS = {
    "bernoulli": Law("Bernoulli Bern Ber", BINARY, (PROBABILITY,), "a^x (1 - a)^{1 - x}"),
    "binomial": Law("Binomial Binom Bin", COUNTS, (COUNTS, PROBABILITY), r"\binom{a}{x} b^x (1 - b)^{a - x}"),
    "poisson": Law("Poisson Poiss Pois Poi Po", COUNTS, (POSITIVE,), r"\frac{a^x e^{-a}}{x!}"),
    "geometric": Law(
        "Geometric Geom Geo", SIZES, (_SOME_CHANCE,), "(1 - a)^{x - 1} a", "counts the trials, from 1"
    ),
    "normal": Law(
        "N Normal Norm Gaussian",
        REAL,
        (REAL, POSITIVE),
        r"\frac{1}{\sqrt{2 \pi b}} \exp(-\frac{(x - a)^2}{2 b})",
    ),
    "exponential": Law("Exponential Expo Exp", POSITIVE, (POSITIVE,), "a e^{-a x}", "is given by its rate"),
    "gamma": Law(
        "Gamma Gam Ga",
        POSITIVE,
        (POSITIVE, POSITIVE),
        r"\frac{b^a}{\Gamma(a)} x^{a - 1} e^{-b x}",
        "is given by its shape and rate",
    ),
    "beta": Law(
        "Beta Bet Be", _OPEN_UNIT, (POSITIVE, POSITIVE), r"\frac{x^{a - 1} (1 - x)^{b - 1}}{B(a, b)}"
    ),
    "categorical": Law(
        "Categorical Cat", BINARY, (NONNEGATIVE,), r"\prod_k a_k^{x_k}", "is of a vector with one 1", True
    ),
    "multivariate normal": Law(
        "MVN",
        REAL,
        (REAL, REAL),
        r"\frac{1}{\sqrt{\det(2 \pi b)}} \exp(-\frac{1}{2} (x - a)^\top b^{-1} (x - a))",
        "",
        True,
    ),
}
LAW_NAMES = {Name(word): name for name, law in LAWS.items() for word in law.spellings.split()}
LAW_NAMES |= dict.fromkeys([Name("N", r"\mathcal"), Name("N", r"\mathscr")], "normal")
