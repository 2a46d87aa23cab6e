"""A near miss: a false step whose sides share their structure, and which one small repair makes provable.

A document may have said anything about its names, so a change that a fact could explain is no repair.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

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
from mlebook.proof.numeric.ordinary import ordinary_failure
from mlebook.proof.numeric.search import Failure, Search
from mlebook.proof.provisos import Allowance, Provisos, Trial

MAX_EDITS = 4_000
MAX_TRIALS = 4
STEPS = 30_000
PRECISION = 80
TOLERANCE = 1e-7  # relative; a rough quadrature must meet it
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
    allowance = Allowance()
    for edit in sorted(_likely(trial.findings, places), key=partial(_rank, problem)):
        mended = replace(provisos, mend=partial(_mended, edit, places), allowance=allowance)
        if (again := mended.attempt(*trial.lines)) and (again := mended.best(again)).holds:
            original = replace(provisos, allowance=Allowance()).attempt(*again.lines)
            if original and original.findings.failure:
                return Slip(original.findings, edit.text, again.provided, _is_constant(edit, problem))
    return None


def _rank(problem: Problem, edit: Edit) -> tuple[bool, bool]:
    """The kindest explanation first, and a sign or a factor before a new number."""
    return not _is_constant(edit, problem), edit.site.node.op == "number"


def _names(*nodes: Node) -> set[object]:
    parts = [part for node in nodes for part in node.walk()]
    names = {part.data[0].name.whole for part in parts if part.op == "variable"}
    return {*names, *(part.data[0] for part in parts if part.op == "unknown")}


def _share_structure(problem: Problem) -> bool:
    claim = problem.claim
    if any(node.op == "derivative" and node.data not in node.args[0].free for node in claim.nodes()):
        return False  # nobody differentiates a constant, so some dependence has not been read
    if problem.premises:
        before = (side for each in problem.premises for side in (each.left, each.right))
        return bool(_names(claim.left, claim.right) & _names(*before))
    left, right = _names(claim.left), _names(claim.right)
    return bool(left & right) and min(len(left - right), len(right - left)) < 2


def _mended(edit: Edit, places: Sequence[Syntax], problem: Problem) -> Problem | None:
    """The same repair of another reading."""
    for own in (each for each in edits(problem.claim, places) if each.site.span == edit.site.span):
        if not edit.piece or own.advice == edit.advice:
            with suppress(*_FAULTS):
                return replace(
                    problem, claim=(own if edit.piece else replace(edit, site=own.site)).made(problem.claim)
                )
    return None


class _Screen:
    """A quick look at a point where the step fails. Values are remembered, so an edit costs little."""

    def __init__(self, failure: Failure) -> None:
        self._evaluator, self._indices = Evaluator(failure.point, Budget(STEPS), rough=True), failure.indices

    def sides(self, claim: Relation) -> list[a.Value]:
        return [self._evaluator.value(side, self._indices) for side in (claim.left, claim.right)]

    def gap(self, claim: Relation) -> a.Number:
        return max(map(a.real, a.entries(a.minus(*self.sides(claim)))), key=abs)

    def passes(self, claim: Relation) -> bool:
        sizes = [abs(a.real(each)) for side in self.sides(claim) for each in a.entries(side)]
        is_against_zero = not (claim.left.free and claim.right.free)
        return abs(self.gap(claim)) <= TOLERANCE * (max(sizes) + is_against_zero)


def _likely(findings: Findings, places: Sequence[Syntax]) -> list[Edit]:
    """The edits with which the step holds at a few points. A conclusion must still need its premise."""
    problem, found = findings.problem, list[Edit]()
    failures = [each for size in (2, 3) if (each := ordinary_failure(Search(problem), size))]
    elsewhere = ordinary_failure(Search(replace(problem, premises=())), 2) if problem.premises else None
    with suppress(OutOfSteps), mp.workprec(PRECISION):
        screens = [_Screen(each) for each in failures or filter(None, [findings.failure])]
        unpremised = _Screen(elsewhere) if elsewhere else None
        for edit in _candidates(problem.claim, places, screens[0]) if screens else ():
            with suppress(*_FAULTS):
                claim = edit.made(problem.claim)
                is_repair = all(each.passes(claim) for each in screens) and not _cancels(edit)
                if (
                    is_repair
                    and not _is_excusable(edit, problem)
                    and not (unpremised and unpremised.passes(claim))
                ):
                    found.append(edit)
            if len(found) == MAX_TRIALS:
                break
    return found


def _candidates(claim: Relation, places: Sequence[Syntax], screen: _Screen) -> Iterator[Edit]:
    """The edits; and for each number the one that is right, if the step is linear in it."""
    for edit in islice(edits(claim, places), MAX_EDITS):
        yield edit
        if edit.site.node.op == "number" and edit.advice.startswith("write 1 more"):
            with suppress(*_FAULTS, ZeroDivisionError):
                here, there = screen.gap(claim), screen.gap(edit.made(claim))
                if (shift := a.nearby_fraction(here / (here - there), 12)) and shift.denominator <= 12:
                    advice = f"write {edit.site.node.data + shift} for ${edit.site.node.source}$"
                    yield Edit(edit.site, advice, partial(shapes.add, number(shift)))


def _cancels(edit: Edit) -> bool:
    """Whether it turns a part into 0, which wipes out all that the part multiplies."""
    node = edit.site.node
    if edit.piece:
        is_itself = edit.advice.startswith("subtract") and edit.piece.source == node.source
        return is_itself or (edit.piece.op == "number" and not edit.piece.data)
    parts = edit.change(node).args if node.op == "number" else ()
    return bool(parts) and all(each.op == "number" for each in parts) and not sum(each.data for each in parts)


def _is_excusable(edit: Edit, problem: Problem) -> bool:
    """Whether something unread could make the change no change: a sum may be 0 or 1, and two names equal."""
    piece, node, claim = edit.piece, edit.site.node, problem.claim
    if not edit.site.above and is_atom(node) and edit.role:  # a lone name may have been given any value
        return not any(part.op == "derivative" for part in claim.nodes())
    if not piece or piece.op == "sum" and not piece.free:
        return False
    if is_atom(node) and edit.site.above[-1].op == "expectation":  # a mean may go by any name
        return True
    if edit.role == "name":
        return _may_be_equal(edit, piece, problem)
    parts = piece.walk() if edit.role == "term" else [piece]
    return any(part.op in _TOTALS and part.free or _is_opaque(part) for part in parts)


def _may_be_equal(edit: Edit, piece: Node, problem: Problem) -> bool:
    """A name may have been put for another, unless the other side has it too."""
    node, claim = edit.site.node, problem.claim
    if node.op == "number":
        return False
    other = claim.left if edit.site.side == "right" else claim.right
    others = [other, *(side for each in problem.premises for side in (each.left, each.right))]
    is_shared = any(part.source == node.source for each in others for part in each.walk())
    return not is_shared or piece.op == "number"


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
        is_power = any(part.op == "power" and part.args[1].free for part in claim.nodes())
        is_habit = (is_power or bool(operations & {"exp", "prod", "gamma"})) and piece.op not in (
            "sum",
            "number",
        )
    is_outermost = all(each.op in through[edit.role] for each in edit.site.above)
    is_free = bool(variables_in(claim.left) & variables_in(claim.right) - piece.free)
    return (
        is_habit and is_outermost and is_free and not operations & {"derivative", "expectation", "integral"}
    )
