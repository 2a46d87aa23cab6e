"""The prover and the evaluator each look at every step; the verdict comes from what they find."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from mlebook.notation import Link, NotationError, Setting
from mlebook.notation.domains import SIZES
from mlebook.notation.tree import Index, Problem, Variable
from mlebook.proof.diagnosis import diagnose
from mlebook.proof.numeric.arithmetic import PRECISION_LOCK
from mlebook.proof.numeric.report import point_text, sides_text
from mlebook.proof.numeric.search import Failure, Search
from mlebook.proof.results import Counterexample, Result, Step, Verdict
from mlebook.proof.symbolic.kernel import WORK, Attempt, prove

FIRST_LOOK = 2  # points tried before the prover starts
CROSS_CHECKS = 16  # points that a proved step must survive, besides those aimed at zeros
SAMPLES = 120


class CheckerBug(AssertionError):
    """The prover and the evaluator disagree, so one of them is wrong."""


@lru_cache(maxsize=256)
def _setting(lines: tuple[str, ...]) -> Setting:
    return Setting(lines)


def check(claim: str, given: Iterable[str] | Setting = ()) -> Result:
    r"""Prove or refute each link of a chain of relations, written in LaTeX.

    >>> print(check(r"g'(z) = g(z)(1 - g(z))", given=[r"z \in \mathbb{R}", r"g(z) := \frac{1}{1 + e^{-z}}"]))
    proved: g'(z) = g(z)(1 - g(z))
    """
    setting = (
        given
        if isinstance(given, Setting)
        else _setting((given,) if isinstance(given, str) else tuple(given))
    )
    with PRECISION_LOCK:
        return Result(setting.lines, tuple(_step(link, setting) for link in setting.links(claim)))


@dataclass(frozen=True)
class Findings:
    """What the prover and the evaluator each made of one step."""

    problem: Problem
    attempt: Attempt
    search: Search
    failure: Failure | None

    @property
    def is_conflict(self) -> bool:
        """A proof promises that the step holds, and that both sides are defined."""
        return self.attempt.proved and bool(self.failure or self.search.undefined)


def examine(problem: Problem, work_if_refuted: int = WORK // 50) -> Findings | None:
    """None if no values are found that satisfy the setting, so that nothing is proved vacuously."""
    problem = _with_every_size(problem)
    search = Search(problem)
    failure = search.run(FIRST_LOOK)
    if not search.witnesses:
        return None
    attempt = prove(problem, work_if_refuted if failure else WORK)
    samples = CROSS_CHECKS if attempt.proved else SAMPLES // 4 if attempt.needs else SAMPLES
    return Findings(problem, attempt, search, failure or search.run(samples, is_aimed=True))


def _with_every_size(problem: Problem) -> Problem:
    """A size may be named only as the range of an index, as n is for x_1 in x_1, ..., x_n."""
    indices = {item for node in problem.nodes() for item in node.free if isinstance(item, Index)}
    ranges = problem.ranges() | {size for each in indices for size in (each.position, each.dim.size) if size}
    missing = sorted({size.name for size in ranges if size.name}.difference(problem.sizes), key=str)
    return replace(problem, sizes=problem.sizes | {name: Variable(name, domain=SIZES) for name in missing})


def _step(link: Link, setting: Setting) -> Step:
    try:
        return _judged(link, setting)
    except (NotationError, CheckerBug):
        raise
    except Exception as error:  # one step that trips a library must not lose the verdicts on the others
        message = f"The checker failed on this step ({type(error).__name__}); please report it."
        return Step(link.left, link.relation, link.right, Verdict.UNDECIDED, message, reading=link.reading)


def _judged(link: Link, setting: Setting) -> Step:
    if not (findings := examine(link.problem)):
        raise setting.hypotheses[-1].error(
            "the setting contradicts itself, or is too tight for an example to be found: "
            "no values were found that satisfy "
            + ", ".join(dict.fromkeys(hypothesis.source for hypothesis in link.problem.hypotheses))
        )
    problem, attempt, search, failure = findings.problem, findings.attempt, findings.search, findings.failure
    if findings.is_conflict:
        found = "refuted" if failure else "found undefined"
        raise CheckerBug(f"both proved and {found}; please report it: {problem.claim.source}")
    verdict, message, counterexample = Verdict.PROVED, "", None
    if failure:
        counterexample = _counterexample(problem, search.smallest(failure), diagnose(problem, failure))
        verdict, message = Verdict.REFUTED, str(counterexample)
    elif not attempt.proved:
        verdict, message = Verdict.UNDECIDED, _explanation(problem, attempt, search)
    if verdict != Verdict.PROVED:
        pointwise = (
            each.source for each in problem.hypotheses if any(node.op == "unknown" for node in each.nodes())
        )
        message += "".join(
            f" The hypothesis ${source}$ is taken at these arguments only, not at all others."
            for source in pointwise
        )
    needs = attempt.needs if verdict == Verdict.UNDECIDED else ()
    return Step(
        link.left,
        link.relation,
        link.right,
        verdict,
        message,
        counterexample,
        link.reading,
        needs,
        problem.assumed,
    )


def _counterexample(problem: Problem, failure: Failure, diagnosis: str) -> Counterexample:
    indices = {index.letter: str(place) for index, place in failure.indices.items()}
    return Counterexample(
        point_text(failure.point, problem.names()) | indices,
        *sides_text(failure.left, failure.right),
        diagnosis,
    )


def _explanation(problem: Problem, attempt: Attempt, search: Search) -> str:
    if attempt.needs:
        parts = [f"It needs {' and '.join(attempt.needs[:3])}, which could not be proved from the setting."]
    else:
        parts = [f"No proof was found{': ' * bool(attempt.obstacle)}{attempt.obstacle}."]
    if search.undefined:
        where = ", ".join(
            f"${name}$ = {value}" for name, value in point_text(search.undefined, problem.names()).items()
        )
        parts.append(f"A side is undefined{' at ' * bool(where)}{where}.")
    if search.agreed:
        parts.append(
            f"It held at all {search.agreed} sample points where it could be evaluated."
            if search.agreed > 1
            else "It held at the one point tried."
        )
    else:
        parts.append("It could not be evaluated at any sample point.")
    return " ".join(parts)
