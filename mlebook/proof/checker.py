"""A step's verdict, from what the prover and the evaluator find and from how sure its reading is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from mlebook.latex.syntax import Syntax
from mlebook.notation import Link, NotationError, Setting
from mlebook.notation.setting import undeclared
from mlebook.proof.diagnosis import diagnose
from mlebook.proof.findings import SAMPLES, CheckerBug, Findings, examine, examine_all
from mlebook.proof.numeric.arithmetic import PRECISION_LOCK
from mlebook.proof.numeric.report import point_text, sides_text
from mlebook.proof.numeric.search import Search
from mlebook.proof.provisos import QUICK, Allowance, Line, Provisos, Trial
from mlebook.proof.results import Counterexample, Result, Step, Verdict
from mlebook.proof.slips import near_miss

_VACUOUS = "No values were found at which the premise holds, and nothing is proved vacuously."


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


def judge(link: Link, setting: Setting) -> Step:
    return Hearing(link, setting).step


class Hearing:
    """One step, judged. Unless it `is_closed`, it is refuted only once `as_slip` finds a repair."""

    def __init__(
        self,
        link: Link,
        setting: Setting,
        hints: Sequence[Line] = (),
        is_closed: bool = True,
        allowance: Allowance | None = None,
    ) -> None:
        claim = link.claim
        self._link, self._provisos = link, Provisos(claim, setting, hints, allowance=allowance or Allowance())
        self._trial: Trial | None = None  # the fullest setting that was tried, if none gave a verdict
        self.step = Step(
            claim.left.source,
            claim.sign,
            claim.right.source,
            Verdict.UNDECIDED,
            reading=link.reading,
            assumed=link.assumed,
            condition=claim.condition,
        )
        self.step = self._guarded(partial(self._judged, is_closed))

    @property
    def holds(self) -> bool:
        return self.step.verdict == Verdict.PROVED or bool(self.step.provided)

    def as_slip(self, places: Sequence[Syntax]) -> Step:
        """Refuted, if it is a near miss whose fault lies in these rows of the text."""
        return self._guarded(partial(self._repaired, places))

    def _guarded(self, work: Callable[[], Step]) -> Step:
        try:
            with PRECISION_LOCK:
                return work()
        except NotationError:
            raise
        except Exception as error:  # one step that trips a library must not lose the verdicts on the others
            how = str(error) if isinstance(error, CheckerBug) else type(error).__name__
            return replace(self.step, message=f"The checker failed on this step ({how}); please report it.")

    def _first_trial(self, is_closed: bool) -> Trial | None:
        link, is_open = self._link, self._provisos.setting.is_open
        if is_open and link.proposed and (declared := self._provisos.attempt(*link.proposed.values())):
            return declared
        samples = QUICK if is_open and not is_closed else SAMPLES
        findings = examine_all(link.problems, samples, is_open) or _other_direction(link)
        if not findings:
            return None
        self._provisos.allowance.charge(findings)
        return Trial((), link, findings)

    def _judged(self, is_closed: bool) -> Step:
        step, link, setting = self.step, self._link, self._provisos.setting
        if not (first := self._first_trial(is_closed)):
            if link.problem.premises and Search(replace(link.problem, premises=())).has_example():
                return replace(step, message=_VACUOUS)
            raise _contradiction(link, setting)
        findings = first.findings
        if first.holds and not first.lines:
            return replace(step, verdict=Verdict.PROVED)
        is_sure = is_closed and not (link.doubts or link.proposed or self._provisos.hints)
        if findings.failure and is_sure and _breaks_every_reading(link):
            self._trial = first
            return _refuted(step, findings, diagnose(findings.problem, findings.failure))
        trial, step = self._provisos.best(first), replace(step, needs=findings.attempt.needs)
        if trial.holds:
            return replace(step, provided=trial.provided, message=_if(trial.provided, findings))
        if link.proposed and not setting.is_open:
            raise undeclared(link.undeclared[next(iter(link.proposed))])
        self._trial = trial
        return replace(step, message=_explanation(trial if setting.is_open else first))

    def _repaired(self, places: Sequence[Syntax]) -> Step:
        step, known = self.step, self.step.counterexample
        if not self._trial or self._link.rivals or (known and known.diagnosis):
            return step
        trials = self._provisos.narrowings(self._trial)
        if not (
            slip := next(filter(None, (near_miss(each, self._provisos, places) for each in trials)), None)
        ):
            return step
        if slip.is_constant and not known:
            remark = (
                f"The sides differ by what may be a constant that was dropped. To keep it: {slip.repair}."
            )
            return replace(step, message=remark)
        setting = f" (with {' and '.join(f'${line}$' for line in slip.provided)})" * bool(slip.provided)
        return _refuted(step, slip.findings, f"to repair it: {slip.repair}{setting}")


def _other_direction(link: Link) -> Findings | None:
    """An equivalence may be broken one way, though its other premise is never met."""
    found = (examine_all((problem,)) for problem in link.problems[1:])
    return next((each for each in found if each and each.failure), None)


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
    about = failure.about or problem.about
    if problem.premises and not about:
        premises = " and ".join(f"${each.source}$" for each in problem.premises)
        about = f"The values below satisfy {premises}, but not ${problem.claim.source}$."
    example = Counterexample(values, *sides_text(failure.left, failure.right), diagnosis, about)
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
