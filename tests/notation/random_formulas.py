# ruff: noqa: E501  (one line for each operation)
"""Random formulas, each with the typed tree that it means and many ways to write it.

The tree is built here without the reader, from the rules of docs/notation.md.
"""

import re
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from mlebook.latex.names import BOLD, Name
from mlebook.notation import shapes
from mlebook.notation.domains import REAL
from mlebook.notation.tree import ONE, SCALAR, Dim, Index, Node, Nudge, Optimum, Size, Variable, number

GIVEN = [
    r"a, b, \theta, \tilde\beta, \alpha_0 \in \mathbb{R}",
    r"v, \mathbf{w} \in \mathbb{R}^D",
    r"A, \Sigma \in \mathbb{R}^{D \times D}",
    r"x \in \mathbb{R}^n",
    r"r^{(i)} \in \mathbb{R}^D",
    r"y \sim \mathcal{N}(0, 1)",
    r"g(z) := z^3 + 1",
    r"h: \mathbb{R} \to \mathbb{R}",
]
D, N = Dim(Size("D")), Dim(Size("n"))
SHAPES = {"s": SCALAR, "v": (D, ONE), "m": (D, D)}
# How loosely a text holds together. An OPEN term ends in an operator that would take a following factor.
TERMS, OPEN, PRODUCT, SCRIPTED, ATOM = range(5)
BRACKETS = ["(#)", r"\left( # \right)", r"\bigl[ # \bigr]", r"\bigl\{ # \bigr\}", r"\Big( # \Big)"]
TRANSPOSES = [r"^\top", "^T", r"^{\mathsf{T}}", r"^\intercal", r"^{\rm T}"]


class Formula(NamedTuple):
    node: Node
    spellings: tuple  # each (looseness, template), where <2:1> is part 2, held together at least as OPEN
    parts: tuple = ()


def written(formula, random, needed=TERMS):
    """One spelling, with only the brackets that it needs."""
    level, template = random.choice(formula.spellings)

    def part(slot):
        text = written(formula.parts[int(slot[1])], random, int(slot[2] or TERMS))
        follows_factor = template[: slot.start()].rstrip()[-1:] == ">"
        is_unclear = (follows_factor and re.match(r"[\d.]|\\?\|", text)) or (slot[3] and "|" in text)
        return f"({text})" if is_unclear else text

    text = re.sub(r"<(\d)(?::(\d))?(!)?>", part, template)  # ! marks a part that stands between bare bars
    return random.choice(BRACKETS).replace("#", text) if level < needed else text


def spelled(level, *templates):
    return tuple((level, each) for each in templates)


def called(*names):
    return spelled(SCRIPTED, *(name + bracket.replace("#", "<0>") for name in names for bracket in BRACKETS))


def variable(name, kind="s", indices=()):
    return Node("variable", data=(Variable(name, SHAPES[kind], len(indices)), indices), shape=SHAPES[kind])


THETA, V, Y = variable(Name(r"\theta")), variable(Name("v"), "v"), variable(Name("y"))
X = Node("variable", data=(Variable(Name("x"), (N, ONE)), ()), shape=(N, ONE))
LEAVES = {
    "s": [
        Formula(variable(Name("a")), spelled(ATOM, "a", "{a}")),
        Formula(variable(Name("b")), spelled(ATOM, "b")),
        Formula(THETA, spelled(ATOM, r"\theta", "θ")),
        Formula(Y, spelled(ATOM, "y")),
        Formula(
            variable(Name(r"\beta", accents=(r"\tilde",))), spelled(ATOM, r"\tilde\beta", r"\widetilde{β}")
        ),
        Formula(variable(Name(r"\alpha", lower=("0",))), spelled(ATOM, r"\alpha_0", r"\alpha_{0}")),
        Formula(Node("constant", data="pi"), spelled(OPEN, r"\pi", "π")),  # π(x) could be a function
        Formula(number(3), spelled(ATOM, "3", "3.0")),
        Formula(number(Fraction(1, 2)), spelled(ATOM, "0.5", ".5", r"\frac12", r"\tfrac{1}{2}")),
    ],
    "v": [
        Formula(V, spelled(ATOM, "v")),
        Formula(variable(Name("w", BOLD), "v"), spelled(ATOM, r"\mathbf{w}", r"\bm w", r"{\bf w}")),
        Formula(shapes.filled(SHAPES["v"], 1), spelled(OPEN, r"\mathbf{1}_D")),
    ],
    "m": [
        Formula(variable(Name("A"), "m"), spelled(ATOM, "A")),
        Formula(variable(Name(r"\Sigma"), "m"), spelled(ATOM, r"\Sigma", "Σ")),
        Formula(shapes.identity(D), spelled(OPEN, "I_D", r"\mathbf{I}_{D}")),
    ],
}


def expectation(body):
    laws = [Node("law", number(0), number(1), data=(Y.data[0], (), "normal", (("~",),)))] * (
        Y.data[0] in body.free
    )
    return Node("expectation", body, *laws, shape=body.shape)


def covariance(*pair):
    laws = expectation(shapes.add(*pair)).args[1:]
    centred = (shapes.subtract(each, Node("expectation", each, *laws)) for each in pair)
    return Node("expectation", shapes.multiply(*centred), *laws)


def cases(first, left, right, other):
    return Node("cases", first, Node("holds", left, right, data=("<=", ())), other)


def to_the(exponent):
    return partial(shapes.power, exponent=number(exponent))


def function(name):
    return partial(shapes.function, name)


PLUS = spelled(TERMS, "<0:1> + <1:1>")
MINUS = spelled(TERMS, "<0:1> - <1:1>", "<0:1> − <1:1>")
NEGATIVE = spelled(TERMS, "-<0:1>")
TIMES = spelled(PRODUCT, "<0:2> <1:3>") + spelled(
    OPEN, "<0:2> <1:3>", r"<0:2> \cdot <1:2>", r"<0:2> \times <1:2>"
)
OVER = spelled(ATOM, r"\frac{<0>}{<1>}", r"\dfrac{<0>}{<1>}", r"{<0> \over <1>}") + spelled(
    OPEN, "<0:2> / <1:3>"
)
EXP = (*called(r"\exp", "exp"), *spelled(SCRIPTED, "e^{<0>}", r"\mathrm{e}^{<0>}"))
BARS = spelled(ATOM, "|<0!>|", r"\left| <0> \right|", r"\lvert <0> \rvert")
NORMS = [r"\|<0!>\|", r"\left\| <0> \right\|", r"\lVert <0> \rVert"]
MEANS = [r"\mathbb{E}[<0>]", r"E\left[ <0> \right]", r"\mathbb E \{ <0> \}"]
GRID = "<0> & <1> \\\\ <2> & <3>"

# For each kind of result: the kinds of the parts, what is built from them, and its spellings.
ANY_KIND = [
    ("**", shapes.add, PLUS),
    ("**", shapes.subtract, MINUS),
    ("***", lambda a, b, c: shapes.add(a, shapes.negative(b), c), spelled(TERMS, "<0:1> - <1:1> + <2:1>")),
    ("*", shapes.negative, NEGATIVE),
    ("s*", shapes.multiply, TIMES),
    ("*s", shapes.divide, OVER),
    ("*", expectation, spelled(SCRIPTED, *MEANS)),
]
OPERATIONS = {
    "s": [
        ("ss", shapes.power, spelled(SCRIPTED, "<0:4>^{<1>}")),
        ("s", to_the(2), spelled(SCRIPTED, "<0:4>^2", "<0:4>^{2}", "<0:4>²")),
        ("s", to_the(Fraction(1, 2)), spelled(ATOM, r"\sqrt{<0>}") + spelled(SCRIPTED, "<0:4>^{1/2}")),
        ("s", to_the(Fraction(1, 3)), spelled(ATOM, r"\sqrt[3]{<0>}")),
        ("s", function("exp"), EXP),
        ("s", function("log"), called(r"\log", r"\ln", "log", r"\operatorname{log}")),
        ("s", function("sin"), called(r"\sin") + spelled(SCRIPTED, "sin(<0>)")),
        ("s", function("erf"), called(r"\operatorname{erf}", r"\mathrm{erf}")),
        ("s", function("gamma"), called(r"\Gamma", "Γ")),
        ("s", shapes.factorial, spelled(SCRIPTED, "<0:4>!")),
        ("ss", shapes.binomial, spelled(ATOM, r"\binom{<0>}{<1>}", r"{<0> \choose <1>}")),
        ("s", shapes.bars, BARS),
        ("s", lambda z: shapes.add(to_the(3)(z), number(1)), called("g")),
        ("s", lambda z: Node("unknown", z, data=("h.", REAL)), called("h")),
        ("ss", covariance, spelled(SCRIPTED, r"\operatorname{Cov}(<0>, <1>)", r"\mathrm{cov}[<0>, <1>]")),
        ("s", lambda z: covariance(z, z), called(r"\operatorname{Var}", r"\text{Var}")),
        ("ssss", cases, spelled(SCRIPTED, r"\begin{cases} <0> & \text{if } <1> \le <2> \\ <3> & \text{otherwise} \end{cases}", r"\begin{cases} <0>, & <1> \leq <2>, \\ <3>, & \text{else} \end{cases}")),
        ("ssss", lambda *z: shapes.determinant(shapes.matrix([z[:2], z[2:]])), spelled(SCRIPTED, rf"\begin{{vmatrix}} {GRID} \end{{vmatrix}}", rf"\det(\begin{{bmatrix}} {GRID} \end{{bmatrix}})")),
        ("vv", shapes.inner, spelled(ATOM, r"\langle <0>, <1> \rangle", r"\left< <0>, <1> \right>") + spelled(OPEN, r"<0:2> \cdot <1:2>")),
        ("vv", lambda u, w: shapes.multiply(shapes.transpose(u), w), spelled(PRODUCT, *(f"<0:4>{each} <1:3>" for each in TRANSPOSES))),
        ("v", partial(shapes.norm, kind="2"), spelled(ATOM, *NORMS) + spelled(SCRIPTED, NORMS[1] + "_2")),
        ("v", partial(shapes.norm, kind="1"), spelled(SCRIPTED, *(each + "_1" for each in NORMS))),
        ("m", partial(shapes.norm, kind="F"), spelled(SCRIPTED, *(each + "_F" for each in NORMS))),
        ("m", shapes.determinant, called(r"\det") + BARS),
        ("m", shapes.trace, called(r"\operatorname{tr}", r"\mathrm{Tr}") + spelled(SCRIPTED, "tr(<0>)")),
    ],
    "v": [
        ("mv", shapes.multiply, TIMES),
        ("vv", shapes.elementwise, spelled(OPEN, r"<0:2> \odot <1:2>", r"<0:2> \circ <1:2>")),
        ("v", function("exp"), EXP),
    ],
    "m": [
        ("mm", shapes.multiply, TIMES),
        ("vv", lambda u, w: shapes.multiply(u, shapes.transpose(w)), spelled(PRODUCT, *(f"<0:2> <1:4>{each}" for each in TRANSPOSES))),
        ("m", shapes.transpose, spelled(SCRIPTED, *(f"<0:4>{each}" for each in TRANSPOSES))),
        ("m", to_the(-1), spelled(SCRIPTED, "<0:4>^{-1}")),
        ("v", shapes.diagonal, called(r"\operatorname{diag}", r"\mathrm{Diag}")),
    ],
}  # fmt: skip


class Maker:
    """Makes formulas from its `leaves`. An operator that binds a letter gives its body a maker of its own."""

    def __init__(self, random, leaves=LEAVES, letters="ijkl"):
        self.random, self.leaves, self.letters = random, leaves, letters

    def make(self, kind, depth):
        if depth == 0 or self.random.random() < 0.1:
            return self.random.choice(self.leaves[kind])
        if self.random.random() < 0.3:
            binders = {
                "s": [self.sum, self.over_components, self.derivative, self.logarithm, self.bound],
                "v": [self.sum, self.derivative, self.gradient],
                "m": [self.sum, self.derivative],
            }
            return self.random.choice(binders[kind])(kind, depth - 1)
        kinds, build, spellings = self.random.choice(ANY_KIND + OPERATIONS[kind])
        parts = [self.make(each, depth - 1) for each in kinds.replace("*", kind)]
        return Formula(build(*(part.node for part in parts)), spellings, tuple(parts))

    def adding(self, **more):
        """Each new leaf comes often, so that a bound letter is used."""
        leaves = {kind: own + [more[kind]] * 4 if kind in more else own for kind, own in self.leaves.items()}
        return Maker(self.random, leaves, self.letters[1:])

    def body(self, kind, depth, factor):
        """A term that ends in this scalar."""
        first = self.make(kind, depth)
        return Formula(shapes.multiply(first.node, factor.node), TIMES, (first, factor))

    def sum(self, kind, depth):
        letter = self.letters[0]
        index = Index(letter, N)
        entry = Formula(shapes.component(X, index, None), spelled(ATOM, f"x_{letter}", f"x_{{{letter}}}"))
        member = Formula(
            variable(Name("r", family="^"), "v", (index,)), spelled(SCRIPTED, f"r^{{({letter})}}")
        )
        inside = self.adding(s=entry, v=member)
        limits = [
            f"_{{{letter}=1}}^n",
            rf"\limits^{{n}}_{{{letter} = 1}}",
            rf"_{{{letter} \in \{{1, \dots, n\}}}}",
        ]
        first, second = inside.make(kind, depth), inside.body(kind, max(depth - 1, 0), entry)
        op = self.random.choice(["sum", "terms", "prod"][: 2 + (kind == "s")])
        if op == "terms":  # a sum takes each following term in which its index is free
            node = Node("sum", shapes.subtract(first.node, second.node), data=(index, ()), shape=SHAPES[kind])
            return Formula(
                node, spelled(TERMS, *(rf"\sum{each} <0:1> - <1:1>" for each in limits)), (first, second)
            )
        part = first if op == "sum" else second
        node = Node(op, part.node, data=(index, ()), shape=SHAPES[kind])
        return Formula(node, spelled(OPEN, *(rf"\{op}{each} <0:1>" for each in limits)), (part,))

    def over_components(self, kind, depth):
        letter = self.letters[0]
        index, inside = Index(letter, D), Maker(self.random, self.leaves, self.letters[1:])
        vector, matrix = inside.make("v", depth), inside.make("m", depth)
        entries = shapes.component(vector.node, index, None), shapes.component(matrix.node, index, index)
        templates = [
            rf"\sum_{letter} (<0>)_{letter} (<1>)_{{{letter}{letter}}}",
            rf"\sum_{{{letter}=1}}^D [<0>]_{{{letter}}} \left[ <1> \right]_{{{letter}, {letter}}}",
        ]
        node = Node("sum", shapes.multiply(*entries), data=(index, ()))
        return Formula(node, spelled(OPEN, *templates), (vector, matrix))

    def logarithm(self, kind, depth):
        """With no bracket, it takes the adjacent factors."""
        first, second = (self.random.choice(LEAVES["s"][:2]) for _ in range(2))
        node = shapes.function("log", shapes.multiply(first.node, second.node))
        return Formula(node, spelled(OPEN, r"\log <0> <1>", r"\ln{<0> <1>}"), (first, second))

    def nudging(self, kind, original, step):
        """A maker for which the variable has been nudged, and the variable as it then stands."""
        leaf = next(each for each in self.leaves[kind] if original.data[0] in each.node.free)
        nudged = leaf._replace(node=shapes.add(leaf.node, step))
        leaves = self.leaves | {kind: [nudged if each is leaf else each for each in self.leaves[kind]]}
        return Maker(self.random, leaves, self.letters), nudged

    def derivative(self, kind, depth):
        nudge = Nudge()
        inside, theta = self.nudging("s", THETA, Node("nudge", data=nudge))
        body = inside.body(kind, depth, theta)
        spellings = spelled(SCRIPTED, r"\frac{\partial (<0>)}{\partial \theta}", r"\frac{d(<0>)}{d\theta}")
        spellings += spelled(
            OPEN,
            r"\frac{∂}{∂θ} <0:1>",
            r"\frac{\mathrm{d}}{\mathrm{d}\theta} <0:1>",
            r"\partial_\theta <0:1>",
        )
        return Formula(Node("derivative", body.node, data=nudge, shape=SHAPES[kind]), spellings, (body,))

    def gradient(self, kind, depth):
        nudge, side = Nudge(), Index("", D)
        step = shapes.table(
            SHAPES["v"], lambda row, _: shapes.multiply(Node("nudge", data=nudge), shapes.delta(row, side))
        )
        inside, v = self.nudging("v", V, step)
        body = inside.body("s", depth, Formula(shapes.norm(v.node, "2"), spelled(ATOM, *NORMS), (v,)))
        node = Node("table", Node("derivative", body.node, data=nudge), data=(side, None), shape=SHAPES["v"])
        return Formula(
            node,
            spelled(OPEN, r"\nabla_v <0:2>", r"∇_{v} <0:2>", r"\frac{\partial}{\partial v} <0:1>"),
            (body,),
        )

    def bound(self, kind, depth):
        """An integral, a series or an optimum."""
        letter = "uscq"[-len(self.letters)]
        own = variable(Name(letter, primes=self.random.getrandbits(16) + 1))
        leaf, low = Formula(own, spelled(ATOM, letter)), self.make("s", 0)
        body = self.adding(s=leaf).body("s", depth, leaf)
        ends, data = (low.node, Node("infinity")), (own.data[0], "")
        least = Optimum(own.data[:1], -1, True)
        node, spellings = self.random.choice([
            (Node("integral", body.node, *ends, data=data), spelled(OPEN, rf"\int_{{<1>}}^\infty <0> \, d{letter}", rf"∫^{{+∞}}_{{<1>}} <0> \mathrm{{d}}{letter}")),
            (Node("series", body.node, number(0), ends[1], data=data), spelled(OPEN, rf"\sum_{{{letter}=0}}^\infty <0:1>", rf"∑^{{∞}}_{{{letter} = 0}} <0:1>")),
            (Node("optimum", body.node, own, data=least._replace(sense=1, is_point=False)), spelled(TERMS, rf"\max_{letter} <0:1>", rf"\underset{{{letter}}}{{\max}} <0:1>")),
            (Node("optimum", body.node, own, data=least), spelled(TERMS, rf"\arg\min_{letter} <0>", rf"\operatorname*{{arg\,min}}_{{{letter}}} <0>")),
        ])  # fmt: skip
        return Formula(node, spellings, (body, low))
