"""What is found of one step, or of one formula that is not a step."""

import re
from dataclasses import dataclass
from textwrap import indent

from mlebook.documents.maths import Place
from mlebook.proof import Step

STEP_KINDS = ("proved", "refuted", "undecided", "error")
OTHER_KINDS = ("definition", "assumption", "not a claim", "skipped")


@dataclass(frozen=True)
class Finding:
    """One step, or one formula that is not a step. `kind` is one of STEP_KINDS or OTHER_KINDS."""

    place: Place
    claim: str
    kind: str
    message: str = ""
    step: Step | None = None
    earlier: tuple[str, ...] = ()  # those of its provisos that are earlier displays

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

    @property
    def conditions(self) -> list[str]:
        """Its provisos, less the earlier displays."""
        return [line for line in self.provided if line not in self.earlier]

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
        return printable(f"{heading}\n{indent(self.message, '    ')}" if self.message else heading)


def printable(text: str) -> str:
    """A file must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
