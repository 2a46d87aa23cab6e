"""A step's verdict, from what the prover and the evaluator find and from how sure its reading is."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from mlebook.notation import Link, NotationError, Setting
from mlebook.notation.setting import undeclared
from mlebook.notation.statements import Statement
from mlebook.proof.diagnosis import diagnose
from mlebook.proof.findings import CheckerBug, Findings, examine, examine_all
from mlebook.proof.numeric.arithmetic import PRECISION_LOCK
from mlebook.proof.numeric.report import point_text, sides_text
from mlebook.proof.provisos import Trial, with_provisos
from mlebook.proof.results import Counterexample, Result, Step, Verdict


@lru_cache(maxsize=256)
def _setting(lines: tuple[str, ...]) -> Setting:
    return Setting(lines)


def check(claim: str, given: Iterable[str] | Setting = ()) -> Result:
    r"""Prove or refute each link of a chain of relations, written in LaTeX.

    >>> print(check(r"g'(z) = g(z)(1 - g(z))", given=[r"z \in \mathbb{R}", r"g(z) := \frac{1}{1 + e^{-z}}"]))
    proved: g'(z) = g(z)(1 - g(z))
    """
    lines = (given,) if isinstance(given, str) else given
    setting = lines if isinstance(lines, Setting) else _setting(tuple(lines))
    return Result(setting.lines, tuple(judge(link, setting) for link in setting.links(claim)))


def judge(
    link: Link,
    setting: Setting,
    hints: Sequence[Statement] = (),
    is_closed: bool = True,
    is_identity: bool = True,
) -> Step:
    """`hints` are lines that may serve as provisos. Unless the step `is_closed`, only a near miss is refuted."""
    claim = link.claim
    step = Step(
        claim.left.source,
        claim.sign,
        claim.right.source,
        Verdict.UNDECIDED,
        reading=link.reading,
        assumed=link.assumed,
        condition=claim.condition,
    )
    try:
        with PRECISION_LOCK:
            return _judged(step, link, setting, hints, is_closed, is_identity)
    except (NotationError, CheckerBug):
        raise
    except Exception as error:  # one step that trips a library must not lose the verdicts on the others
        return replace(
            step, message=f"The checker failed on this step ({type(error).__name__}); please report it."
        )


def _judged(
    step: Step, link: Link, setting: Setting, hints: Sequence[Statement], is_closed: bool, is_identity: bool
) -> Step:
    if not (findings := examine_all(link.problems)):
        raise _contradiction(link, setting)
    trial = Trial((), link, findings)
    if trial.holds:
        return replace(step, verdict=Verdict.PROVED)
    is_sure = is_closed and not (link.doubts or link.proposed or hints)
    if findings.failure and is_sure and _breaks_every_reading(link):
        return _refuted(step, findings, diagnose(findings.problem, findings.failure))
    trial = with_provisos(trial, setting, hints)
    if trial.holds:
        return replace(
            step, needs=findings.attempt.needs, provided=trial.provided, message=_if(trial.provided, findings)
        )
    if link.proposed and not setting.is_open:
        raise undeclared(link.undeclared[next(iter(link.proposed))])
    failure = trial.findings.failure
    if (
        setting.is_open
        and is_identity
        and failure
        and not link.rivals
        and (repair := diagnose(trial.findings.problem, failure, is_near=True))
    ):
        return _refuted(step, trial.findings, repair)
    return replace(
        step,
        needs=findings.attempt.needs,
        message=_explanation(trial if setting.is_open else Trial((), link, findings)),
    )


def _breaks_every_reading(link: Link) -> bool:
    return not link.rivals or any((found := examine(each)) and found.failure for each in link.rivals)


def _contradiction(link: Link, setting: Setting) -> NotationError:
    problem = link.problem
    sources = ", ".join(dict.fromkeys(each.source for each in (*problem.hypotheses, *problem.premises)))
    place = (
        setting.declared.hypotheses[-1]
        if setting.declared.hypotheses and not problem.premises
        else link.claim
    )
    return place.error(
        "the setting contradicts itself, or is too tight for an example to be found: "
        f"no values were found that satisfy {sources}"
    )


def _refuted(step: Step, findings: Findings, diagnosis: str) -> Step:
    assert findings.failure
    problem, failure = findings.problem, findings.search.smallest(findings.failure)
    values = point_text(failure.point, problem.names()) | {
        index.letter: str(at) for index, at in failure.indices.items()
    }
    example = Counterexample(values, *sides_text(failure.left, failure.right), diagnosis, problem.about)
    return replace(
        step, verdict=Verdict.REFUTED, counterexample=example, message=str(example) + _pointwise(findings)
    )


def _if(provided: list[str], findings: Findings) -> str:
    needs = f"It needs {' and '.join(findings.attempt.needs[:3])}. " * bool(findings.attempt.needs)
    return f"{needs}It holds if {' and '.join(f'${line}$' for line in provided)}."


def _pointwise(findings: Findings) -> str:
    sources = (
        each.source
        for each in findings.problem.hypotheses
        if any(node.op == "unknown" for node in each.nodes())
    )
    return "".join(
        f" The hypothesis ${source}$ is taken at these arguments only, not at all others."
        for source in sources
    )


def _explanation(trial: Trial) -> str:
    problem, attempt, search = trial.findings.problem, trial.findings.attempt, trial.findings.search
    if trial.findings.failure:
        doubt = (
            trial.link.doubts[0] if trial.link.doubts else "the rest of the document may restrict its names"
        )
        return f"It does not hold in general; but it is not refuted, since {doubt}."
    if attempt.needs:
        parts = [f"It needs {' and '.join(attempt.needs[:3])}, which could not be proved from the setting."]
    else:
        parts = [f"No proof was found{': ' * bool(attempt.obstacle)}{attempt.obstacle}."]
    if search.undefined:
        where = ", ".join(
            f"${name}$ = {value}" for name, value in point_text(search.undefined, problem.names()).items()
        )
        parts.append(f"A side is undefined{' at ' * bool(where)}{where}.")
    if search.agreed > 1:
        parts.append(f"It held at all {search.agreed} sample points where it could be evaluated.")
    else:
        parts.append(
            "It held at the one point tried."
            if search.agreed
            else "It could not be evaluated at any sample point."
        )
    return " ".join(parts) + _pointwise(trial.findings)
