"""The first line of an answer's working that does not follow."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from mlebook.book.question import Question, is_constant, letters_of
from mlebook.book.working import Chain, Working, is_rounding
from mlebook.latex.parser import parse
from mlebook.notation import NotationError, Setting
from mlebook.proof import Step, check
from mlebook.proof.numeric.arithmetic import PRECISION_LOCK
from mlebook.proof.numeric.search import Search

POINTS = 4


def first_slip(chains: Sequence[Chain], result: Chain, working: Working) -> tuple[str, Step] | None:
    """Where the first link is that is false however it is read, and its refutation."""
    links = [(chain, at) for chain in chains if not chain.is_aside for at in range(1, len(chain.sides))]
    for number, (chain, at) in enumerate(links, 1):
        left, right = chain.sides[at - 1 : at + 1]
        is_estimate = chain.formula.signs[at - 1 + chain.is_labelled] != "="
        if is_estimate or "or" in (chain.tail, *chain.words.split()):
            continue
        if not (chain is result or _is_claim(left.first, right.first, working.question)):
            continue
        steps = (refutation(*pair, working) for pair in product(left.all, right.all))
        if (step := next(steps)) and all(steps):
            line = chain.formula.lines[at + chain.is_labelled]
            return f"Step {number}" if working.is_one_line else f"Line {line}", step
    return None


def _is_claim(left: str, right: str, question: Question) -> bool:
    """False for what may be an update, or an equation that is being solved for something else."""
    variables = question.setting.declared.variables
    if not question.unknown:
        return parse(left).only().value not in variables and is_constant(left) == is_constant(right)
    solved = {name.letter for name in question.hidden} | letters_of(question.model)
    return not letters_of(f"{left} {right}") & {name.letter for name in variables} - solved


def refutation(left: str, right: str, working: Working) -> Step | None:
    """None if it holds or cannot be read. A derivative that is set to zero need hold only at the solution."""
    question, claim, lines = working.question, f"{left} = {right}", working.definitions(left, right)
    at_solution = [f"{name.plain} - {name} = 0" for name in question.hidden if name.accents]
    if is_rounding(left, right):
        return None
    try:
        for extra in [[], at_solution][: 1 + bool(at_solution)]:
            setting = question.setting_for([left, right], [*lines, *extra])
            if not _fails_somewhere(claim, setting):
                return None
        step = check(claim, setting).steps[0]
    except NotationError:
        return None
    if not step.counterexample:
        return None
    step = replace(step, reading="", assumed=())
    return (
        replace(step, counterexample=None, message="") if question.is_numerical else step
    )  # a side may be it


def _fails_somewhere(claim: str, setting: Setting) -> bool:
    """A quick look: working needs no proof, since only the result is marked."""
    link = setting.links(claim)[0]
    with PRECISION_LOCK:
        return not link.undeclared and any(Search(problem).run(POINTS) for problem in link.problems)
