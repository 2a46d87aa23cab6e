"""A near miss: a false step whose sides share their structure, and which one small repair makes provable.

A document may have said anything about its names, so a change that a fact could explain is no repair.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import islice
from random import Random

from mpmath import mp

from mlebook.latex.syntax import Syntax
from mlebook.notation import shapes
from mlebook.notation.shapes import Misfit
from mlebook.notation.tree import Node, Problem, Relation, number, variables_in
from mlebook.proof.edits import Edit, edits, is_atom
from mlebook.proof.findings import Findings
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.evaluation import Budget, OutOfSteps
from mlebook.proof.numeric.evaluator import Evaluator
from mlebook.proof.numeric.points import Point
from mlebook.proof.numeric.search import Search
from mlebook.proof.provisos import Provisos, Trial

MAX_EDITS = 4_000
MAX_TRIALS = 4
STEPS = 60_000
PRECISION = 80
# Positive, so that logarithms and roots are defined, and unrelated, so that nothing holds by luck.
_VALUES = (*(Fraction(top, 61) for top in range(7, 54, 2)), Fraction(3), Fraction(5))
_FAULTS = (Misfit, a.Undefined, a.TooHard, KeyError)  # a change may leave an index unbound
_TOTALS = ("sum", "series", "integral", "ends", "expectation", "derivative", "matmul", "det", "optimum")


@dataclass(frozen=True)
class Slip:
    findings: Findings  # of the step as it stands, in a setting where the repaired step is proved
    repair: str
    provided: list[str]
    is_constant: bool  # whether the repair only puts back a constant, which writers drop on purpose


def near_miss(trial: Trial, provisos: Provisos, places: Sequence[Syntax]) -> Slip | None:
    """`places` are the rows of the text that may be at fault."""
    problem = trial.findings.problem
    if problem.claim.relation != "=" or len(trial.link.problems) > 1 or not _share_structure(problem):
        return None
    found = sorted(islice(_likely(problem, places), MAX_TRIALS), key=lambda each: not _is_constant(*each))
    for edit, _ in found:
        mended = replace(provisos, mend=partial(_mended, edit.text, places))
        if (again := mended.attempt(*trial.lines)) and (again := mended.best(again)).holds:
            original = provisos.attempt(*again.lines)
            if original and original.findings.failure:
                return Slip(original.findings, edit.text, again.provided, _is_constant(edit, problem))
    return None


def _names(*nodes: Node) -> set[object]:
    parts = [part for node in nodes for part in node.walk()]
    names = {part.data[0].name.whole for part in parts if part.op == "variable"}
    return {*names, *(part.data[0] for part in parts if part.op == "unknown")}


def _share_structure(problem: Problem) -> bool:
    claim = problem.claim
    if problem.premises:
        before = (side for each in problem.premises for side in (each.left, each.right))
        return bool(_names(claim.left, claim.right) & _names(*before))
    return bool(_names(claim.left) & _names(claim.right))


def _mended(text: str, places: Sequence[Syntax], problem: Problem) -> Problem | None:
    """The same repair of another reading."""
    with suppress(*_FAULTS):
        for edit in (each for each in _candidates(problem, places, text) if each.text == text):
            return replace(problem, claim=edit.made(problem.claim))
    return None


def _candidates(problem: Problem, places: Sequence[Syntax], wanted: str = "") -> Iterator[Edit]:
    for edit in islice(edits(problem.claim, places), MAX_EDITS):
        yield edit
        if edit.site.node.op == "number" and edit.advice.startswith("write 1 more"):
            yield from _renumbered(edit, problem)


def _renumbered(edit: Edit, problem: Problem) -> Iterator[Edit]:
    """The number that is right, if the step is linear in it."""
    old = edit.site.node.data
    with suppress(*_FAULTS, OutOfSteps, ZeroDivisionError), mp.workprec(PRECISION):
        for screen in islice(_screens(problem), 1):
            here, there = (a.real(screen.gaps(claim)[0]) for claim in (problem.claim, edit.made(problem.claim)))
            shift = a.nearby_fraction(here / (here - there), 12)
            if shift and shift.denominator <= 12:
                advice = f"write {old + shift} for ${edit.site.node.source}$"
                yield Edit(edit.site, advice, partial(shapes.add, number(shift)))


class _Screen:
    """A quick look at one point. Values are remembered, so an edit costs only what it changes."""

    def __init__(self, point: Point) -> None:
        self.evaluator = Evaluator(point, Budget(STEPS), rough=True)

    def gaps(self, claim: Relation) -> list[a.Number]:
        *_, env = self.evaluator.assignments(claim)
        left, right = (self.evaluator.value(side, env) for side in (claim.left, claim.right))
        self.scale = max(abs(a.real(each)) for each in a.entries(left))
        return a.entries(a.minus(left, right))

    def passes(self, claim: Relation) -> bool:
        return all(abs(a.real(gap)) <= 1e-7 * self.scale + 1e-20 for gap in self.gaps(claim))


def _screens(problem: Problem) -> Iterator[_Screen]:
    """Ordinary points of the setting at which the step is defined and false, a small one first."""
    search, random = Search(problem), Random(0)
    search.examples.allow(STEPS // 4)
    for size in (2, 3):
        for _ in range(6):
            sizes = {name: size for name, each in problem.sizes.items() if Fraction(size) in each.domain}
            sizes = {name: int(each.domain.lower.value) for name, each in problem.sizes.items() if each.domain.lower} | sizes
            screen = _Screen(point := Point(sizes, _VALUES, random, search.symmetric))
            with suppress(*_FAULTS):
                if search.examples.satisfy(point) and not screen.passes(problem.claim):
                    yield screen
                    break


def _likely(problem: Problem, places: Sequence[Syntax]) -> Iterator[tuple[Edit, Problem]]:
    found = []
    with suppress(OutOfSteps), mp.workprec(PRECISION):
        screens = list(_screens(problem))
        for edit in _candidates(problem, places) if screens else ():
            with suppress(*_FAULTS):
                claim = edit.made(problem.claim)
                if all(each.passes(claim) for each in screens) and not _is_excusable(edit, problem):
                    found.append((edit, problem))
            if len(found) == MAX_TRIALS:
                break
    yield from found


def _is_excusable(edit: Edit, problem: Problem) -> bool:
    """Whether something unread could make the change no change: a sum may be 0 or 1, and two names equal."""
    piece, node, claim = edit.piece, edit.site.node, problem.claim
    if not edit.site.above and is_atom(node) and edit.role:
        return True
    if not piece or piece.op == "sum" and not piece.free:
        return False
    if edit.role == "name":
        other = claim.left if edit.site.side == "right" else claim.right
        others = [other, *(side for each in problem.premises for side in (each.left, each.right))]
        sources = {part.source for each in others for part in each.walk()}
        return node.op != "number" and node.source not in sources or piece.op == "number" != node.op
    parts = piece.walk() if edit.role == "term" else [piece]
    return any(part.op in _TOTALS and part.free or _is_opaque(part) for part in parts)


def _is_opaque(node: Node) -> bool:
    return node.op == "unknown" and isinstance(node.written, Syntax) and node.written.kind != "call"


def _is_constant(edit: Edit, problem: Problem) -> bool:
    """Whether it puts back a whole term of a logarithm or a whole factor, which is free of some name."""
    claim, piece = problem.claim, edit.piece
    through = {"term": ("add", "negative", "sum"), "factor": ("scale", "divide", "negative", "prod")}
    if not piece or edit.role not in through or problem.premises:
        return False
    operations = {part.data if part.op == "function" else part.op for part in claim.nodes()}
    if edit.role == "term":
        is_habit = "log" in operations
    else:
        is_habit = bool(operations & {"exp", "prod", "gamma", "power"}) and piece.op not in ("sum", "number")
    is_outermost = all(each.op in through[edit.role] for each in edit.site.above)
    is_free = bool(variables_in(claim.left) & variables_in(claim.right) - piece.free)
    return is_habit and is_outermost and is_free and not operations & {"derivative", "expectation", "integral"}
