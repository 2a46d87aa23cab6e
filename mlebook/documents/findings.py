"""What checking a document reports."""

import re
from collections import Counter
from dataclasses import dataclass
from textwrap import indent

from mlebook.documents.context import Entry
from mlebook.documents.maths import Place
from mlebook.notation.claims import Claim
from mlebook.notation.statements import Statement
from mlebook.proof import Step

STEP_KINDS = ("proved", "refuted", "undecided", "error")
OTHER_KINDS = ("definition", "assumption", "not a claim", "skipped")
_LISTED_PLACES = 8


@dataclass(frozen=True, eq=False)
class Task:
    """A step that is still to be checked, with the part of the setting that it needs."""

    place: Place
    claim: Claim
    entries: tuple[Entry, ...]
    hints: tuple[Entry, ...]
    is_closed: bool  # whether it is meant as an identity, and nothing unread speaks of its names
    is_solved: bool = False  # an equation being solved
    note: str = ""
    advice: str = ""  # shown if the step is not proved
    routes: tuple["Route", ...] = ()


@dataclass(frozen=True, eq=False)
class Equation:
    """What some links of an earlier display say together."""

    statement: Statement
    tasks: tuple[Task, ...]
    part: int  # of the document
    place: Place
    age: int
    labels: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Route:
    """A claim from which a step follows, given some earlier equations."""

    claim: Claim
    entries: tuple[Entry, ...]
    hints: tuple[Entry, ...]
    uses: tuple[Equation, ...]
    is_exact: bool  # whether a proof of it and of them is a proof of the step
    may_refute: bool  # whether the step is surely meant to follow from them


@dataclass(frozen=True)
class Finding:
    """One step, or one formula that is not a step. `kind` is one of STEP_KINDS or OTHER_KINDS."""

    place: Place
    claim: str
    kind: str
    message: str = ""
    step: Step | None = None

    @property
    def file(self) -> str:
        return self.place.file

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def verdict(self) -> str:
        """The kind, with "definition" for everything that makes no claim."""
        return self.kind if self.kind in STEP_KINDS else "definition"

    @property
    def provided(self) -> list[str]:
        return self.step.provided if self.step else []

    def as_dict(self) -> dict[str, str | int | list[str]]:
        cell = {"cell": self.place.cell} if self.place.cell else {}
        return {
            "file": self.file,
            "line": self.line,
            **cell,
            "claim": self.claim,
            "verdict": self.verdict,
            "kind": self.kind,
            "message": self.message,
            "provided": self.provided,
        }

    def __str__(self) -> str:
        heading = f"{self.place}: {self.kind}: {self.claim}"
        text = f"{heading}\n{indent(self.message, '    ')}" if self.message else heading
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)  # a file must not steer the terminal


@dataclass(frozen=True, repr=False)
class Report:
    findings: tuple[Finding, ...]
    unchecked: tuple[Place, ...] = ()  # inline relations that were neither steps nor part of the setting
    empty: tuple[str, ...] = ()  # the files that held no step

    @property
    def passed(self) -> bool:
        """Whether every file held a step, and every step was proved."""
        verdicts = {finding.verdict for finding in self.findings}
        return not self.empty and verdicts - {"definition"} == {"proved"}

    def __bool__(self) -> bool:
        return self.passed

    def summary(self) -> str:
        lines = [
            f"{file}: found nothing to check: there is no displayed equation or inequality."
            for file in self.empty
        ]
        if self.unchecked:
            places = list(dict.fromkeys(map(str, self.unchecked)))
            listed = ", ".join(places[:_LISTED_PLACES]) + ", ..." * (len(places) > _LISTED_PLACES)
            lines.append(
                f"Inline relations not checked ({len(self.unchecked)}; display one to check it): {listed}"
            )
        counts = Counter(finding.kind for finding in self.findings)
        steps = ", ".join(_count(counts[kind], kind) for kind in STEP_KINDS)
        others = ", ".join(_count(counts[kind], kind) for kind in OTHER_KINDS if counts[kind])
        return "\n".join([*lines, f"{steps}; {others}" if others else steps])

    def __str__(self) -> str:
        return "\n".join([*map(str, self.findings), "", self.summary()]).lstrip("\n")

    __repr__ = __str__


def _count(number: int, kind: str) -> str:
    return f"{number} {kind}{'s' * (number != 1 and kind in ('error', 'definition', 'assumption'))}"
