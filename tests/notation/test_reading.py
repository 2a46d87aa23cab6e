"""The prover and the evaluator share one reading, so it is tested alone: write a tree, and read it back."""

import os
from random import Random

import pytest

from mlebook.notation import Setting
from mlebook.notation.tree import Index, Nudge, Variable
from tests.notation.random_formulas import ANY_KIND, GIVEN, OPERATIONS, Maker, written

SETTING = Setting(GIVEN)
SEEDS = range(int(os.environ.get("READING_SEEDS", 30)))
TREES, SPELLINGS = 10, 3  # for each seed, and for each tree
SIGNS = {"=": ["=", r"\equiv"], "!=": [r"\ne", r"\neq", "≠"], "<=": [r"\le", "≤"], ">": [">", r"\gt"]}
LAYOUTS = [
    "LEFT SIGN RIGHT",
    r"$$LEFT SIGN RIGHT. \tag{1}$$",
    r"\begin{aligned} LEFT &SIGN RIGHT, \label{eq:one} \end{aligned}",
    "LEFT \\\\ % a comment\n &\\quad SIGN RIGHT",
]


def outline(node, outer=()):
    """A tree as nested tuples, with whatever is bound numbered from the outside in."""
    seen = dict(outer)

    def plain(data):
        if isinstance(data, tuple) and not hasattr(data, "name"):
            return tuple(map(plain, data))
        if isinstance(data, Index):
            return data.position or ("index", seen.setdefault(data, len(seen)), data.dim.size)
        if isinstance(data, Nudge) or (isinstance(data, Variable) and data.name.primes):
            return "bound", seen.setdefault(data, len(seen))
        return data

    own = node.op, plain(node.data), tuple(dim.size for dim in node.shape)
    return *own, *(outline(each, seen) for each in node.args)


def claims(seed):
    random = Random(seed)
    for _ in range(TREES):
        kind = random.choice("ssvm")
        left, right = Maker(random).make(kind, 3), Maker(random).make(kind, 2)
        yield random, left, random.choice(list(SIGNS)[: None if kind == "s" else 2]), right


def read(text):
    (link,) = SETTING.links(text)
    claim = link.problem.claim
    return outline(claim.left), claim.relation, outline(claim.right)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_spelling_of_a_tree_is_read_as_that_tree(seed):
    for random, left, sign, right in claims(seed):
        for _ in range(SPELLINGS):
            text = random.choice(LAYOUTS).replace("SIGN", random.choice(SIGNS[sign]))
            text = text.replace("LEFT", written(left, random)).replace("RIGHT", written(right, random))
            assert read(text) == (outline(left.node), sign, outline(right.node)), text


def test_the_trees_use_every_operation():
    pending = [side for seed in SEEDS for _, left, _, right in claims(seed) for side in (left, right)]
    ops, used = {node.op for each in pending for node in each.node.walk()}, set()
    while pending:
        formula = pending.pop()
        used.add(formula.spellings)
        pending += formula.parts
    assert {each for table in (ANY_KIND, *OPERATIONS.values()) for *_, each in table} <= used
    assert {"sum", "prod", "derivative", "integral", "series", "optimum"} <= ops


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"\sum_i x_i + a", r"\sum_i (x_i + a)"),
        (r"\sum_i \sum_j x_i x_j^2", r"\sum_i \sum_j x_j x_i^2"),
        (r"\int_0^1 \int_0^2 u \, du \, ds", r"\int_0^1 \int_0^2 s \, du \, ds"),
        (r"\log a b", r"\log(a) b"),
    ],
)
def test_different_trees_are_told_apart(one, other):
    assert read(f"{one} = 0") != read(f"{other} = 0")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (r"-\max_u a u + \max_u b u", r"-(\max_u a u) + (\max_u b u)"),
        (r"-\max_u a u + \int_0^1 u \, du", r"-(\max_u a u) + (\int_0^1 u \, du)"),
        (r"\max_u a u + \sum_{u \ge 0} b^u", r"(\max_u a u) + \sum_{u=0}^\infty b^u"),
        (r"\lVert v a \|v\| \rVert", r"\lVert v a \lVert v \rVert \rVert"),
        (r"(a, b)^\top - (a, b)", "(a, b) - (a, b)"),
        (r"I_D (v + v)", r"(I_D) (v + v)"),
        (r"\operatorname{tr}(A) - tr\Big( A \Big)", "tr(A) - tr(A)"),
        (
            r"\left\{ \begin{vmatrix} a \end{vmatrix} \right\}",
            r"\begin{vmatrix} a \end{vmatrix}",
        ),
    ],
)
def test_a_bracket_that_a_reader_would_not_need_changes_nothing(text, meaning):
    assert read(f"{text} = 0") == read(f"{meaning} = 0")
