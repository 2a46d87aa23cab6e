"""The prover and the evaluator each look at every problem, and guard each other."""

from dataclasses import dataclass

from mlebook.notation.tree import Problem
from mlebook.proof.numeric.ordinary import ordinary_failure
from mlebook.proof.numeric.search import STEPS, Failure, Search
from mlebook.proof.symbolic.kernel import WORK, Attempt, prove

FIRST_LOOK = 2  # points tried before the prover starts
CROSS_CHECKS = 16  # points that a proved step must survive, besides those aimed at zeros
SAMPLES = 120


class CheckerBug(AssertionError):
    """The prover and the evaluator disagree, so one of them is wrong."""


@dataclass(frozen=True)
class Findings:
    """What the prover and the evaluator each made of one problem."""

    problem: Problem
    attempt: Attempt
    search: Search
    failure: Failure | None
    is_ordinary_failure: bool = False

    @property
    def is_conflict(self) -> bool:
        """A proof promises that the step holds, and that both sides are defined."""
        return self.attempt.proved and bool(self.failure or self.search.undefined)


def examine(
    problem: Problem, work_if_refuted: int = WORK // 50, samples: int = SAMPLES, steps: int = STEPS
) -> Findings | None:
    """None if no values are found that satisfy the setting, so that nothing is proved vacuously."""
    search = Search(problem, steps)
    failure = search.run(FIRST_LOOK)
    if not search.witnesses:
        return None
    attempt = prove(problem, work_if_refuted if failure else WORK)
    search.steps = STEPS if attempt.proved else steps
    samples = CROSS_CHECKS if attempt.proved else samples // 4 if attempt.needs else samples
    return Findings(problem, attempt, search, failure or search.run(samples, is_aimed=True))


def _plainly_false(problem: Problem) -> Findings | None:
    search = Search(problem)
    failure = ordinary_failure(search, 2)
    return Findings(problem, Attempt(), search, failure, True) if failure else None


def examine_all(
    problems: tuple[Problem, ...], samples: int = SAMPLES, is_open: bool = False
) -> Findings | None:
    """The findings that decide a step: those of a problem that fails, or else of one that is not proved."""
    found, steps = [], STEPS // 4 if is_open and samples < SAMPLES else STEPS
    for problem in problems:
        # No sign or range can save a step that fails at ordinary values, as many in a document do.
        findings = _plainly_false(problem) if is_open else None
        if not (findings := findings or examine(problem, samples=samples, steps=steps)):
            return None
        if findings.is_conflict:
            how = "refuted" if findings.failure else "found undefined"
            raise CheckerBug(f"both proved and {how}: {problem.claim.source}")
        if findings.failure:
            return findings
        found.append(findings)
    return min(found, key=lambda each: each.attempt.proved)
