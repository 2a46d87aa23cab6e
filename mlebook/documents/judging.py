"""One document's steps, each judged as it stands and then in the light of those before it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from mlebook.documents.context import Entry, setting_of
from mlebook.documents.findings import Finding
from mlebook.documents.tasks import Route, Task
from mlebook.notation import NotationError
from mlebook.notation.links import AS_A_NUMBER
from mlebook.proof import Step, Verdict
from mlebook.proof.checker import Hearing
from mlebook.proof.provisos import Allowance


class Judge:
    def __init__(self) -> None:
        self._verdicts: dict[Task, Verdict] = {}
        self._identities: set[Task] = set()  # those that hold with no help from another display

    def finding(self, task: Task) -> Finding:
        try:
            step = self._step(task)
        except NotationError as error:
            return Finding(task.place, task.claim.latex, "error", _located(error, task))
        except Exception as error:  # a fault of ours must not cost the reader the rest of the report
            return Finding(
                task.place, task.claim.latex, "error", f"the checker failed here, which is a bug: {error!r}"
            )
        self._verdicts[task] = step.verdict
        claim = f"{task.claim.latex} {task.claim.condition}".rstrip()
        message = "\n".join(filter(None, _lines(step, task)))
        earlier = tuple(each.statement.latex for route in task.routes for each in route.uses)
        return Finding(task.place, claim, str(step.verdict), message, step, earlier)

    def _step(self, task: Task) -> Step:
        try:
            direct = _hear(task, task.is_closed)
        except NotationError as error:
            return self._without(task, error)
        if direct.holds:
            self._identities.add(task)
            return direct.step
        heard, allowance = [], Allowance()
        for route in filter(self._is_worth_trying, task.routes):
            if allowance.is_spent:
                break
            with suppress(NotationError):
                heard.append((route, hearing := _hear(route, allowance=allowance)))
                if hearing.holds:
                    return self._followed(direct.step, route, hearing.step)
        places = (task.claim.left, task.claim.right)
        step = direct.step if task.is_solved else direct.as_slip(places)
        for route, hearing in heard if step.verdict != Verdict.REFUTED else ():
            is_trusted = all(
                self._verdicts.get(each) != Verdict.REFUTED for used in route.uses for each in used.tasks
            )
            if route.may_refute and is_trusted and (slip := hearing.as_slip(places)).counterexample:
                message = f"It does not follow from {_cited(route)}. {slip.message}"
                return replace(
                    step, verdict=slip.verdict, counterexample=slip.counterexample, message=message
                )
        return step

    def _without(self, task: Task, error: NotationError) -> Step:
        """A definition that cannot be read here is left out, and its name is taken to be free."""
        faulty = _source(error, task)
        if not faulty or faulty.kind != "definition":
            raise error
        step = self._step(
            replace(
                task,
                entries=tuple(each for each in task.entries if each is not faulty),
                is_closed=False,
                routes=(),
            )
        )
        if step.verdict != Verdict.PROVED:
            return step
        line = rf"{faulty.statement.left.source} \in \mathbb{{R}}"
        message = f"It holds if ${line}$, a free name; the definition at {faulty.place} cannot be read here."
        return replace(step, verdict=Verdict.UNDECIDED, provided=[line], message=message)

    def _is_worth_trying(self, route: Route) -> bool:
        """An identity, unless it is set to zero, implies nothing that is not true anyway."""
        premise = route.uses[0]
        own = (each for each in premise.tasks if each.claim.right == premise.statement.right)
        return not (route.claim.after and self._identities.intersection(own))

    def _followed(self, step: Step, route: Route, found: Step) -> Step:
        is_sure = route.is_exact and all(
            self._verdicts.get(task) == Verdict.PROVED and not task.claim.condition
            for each in route.uses
            for task in each.tasks
        )
        provided = [*(each.statement.latex for each in route.uses if not is_sure), *found.provided]
        rest = f", if {' and '.join(f'${line}$' for line in found.provided)}" * bool(found.provided)
        return replace(
            step,
            verdict=Verdict.UNDECIDED if provided else Verdict.PROVED,
            message=f"It {'follows from' if is_sure else 'holds given'} {_cited(route)}{rest}.",
            counterexample=None,
            provided=provided,
        )


def _hear(task: Task | Route, is_closed: bool = False, allowance: Allowance | None = None) -> Hearing:
    setting = setting_of(task.entries)
    (link,) = setting.read([task.claim])
    return Hearing(
        link, setting, [each.statement for each in task.hints], is_closed and not link.undeclared, allowance
    )


def _cited(route: Route) -> str:
    return " and ".join(f"${each.statement.latex}$ ({each.place})" for each in route.uses)


def _source(error: NotationError, task: Task) -> Entry | None:
    """The line of the setting that is at fault, if it is not the step."""
    found = (each for each in task.entries if each.statement.left.text == error.text != task.claim.left.text)
    return next(found, None)


def _located(error: NotationError, task: Task) -> str:
    where = f"in the {entry.kind} at {entry.place}: " if (entry := _source(error, task)) else ""
    return "\n".join(filter(None, [task.note, f"{where}{error}"]))


def _lines(step: Step, task: Task) -> Iterator[str]:
    yield from (task.note, step.message)
    is_proved = step.verdict == Verdict.PROVED
    if not is_proved and step.reading.split() != f"{step.left} {step.relation} {step.right}".split():
        yield f"Read as: {step.reading}"
    names = [text.removesuffix(AS_A_NUMBER) for text in step.assumed if text.endswith(AS_A_NUMBER)]
    yield from (
        f"{text}." for text in dict.fromkeys(step.assumed) if not (names[1:] and text.endswith(AS_A_NUMBER))
    )
    if names[1:]:
        yield f"Not declared, and taken to be real numbers: {', '.join(names)}."
    if is_proved and (narrowing := list(filter(_narrows, task.entries))):
        yield f"Assuming {', '.join(f'${each.statement.latex}$ ({each.place})' for each in narrowing)}."
    if not is_proved and not step.provided:
        yield task.advice


def _narrows(entry: Entry) -> bool:
    """Whether it narrows a proof in a way that its reader could miss."""
    if entry.kind == "hypothesis" or entry.until in ("sentence", "case"):
        return True
    if entry.kind == "definition":
        return bool(entry.until) or not (entry.depends_on or (entry.head and entry.head.parameters))
    return entry.kind == "bound" and not entry.is_given
