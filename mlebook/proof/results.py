"""What the checker says about a claim."""

from dataclasses import dataclass, field
from enum import StrEnum


class Verdict(StrEnum):
    PROVED = "proved"
    UNDECIDED = "undecided"
    REFUTED = "refuted"

    @staticmethod
    def worst(verdicts: "list[Verdict]") -> "Verdict":
        return max(verdicts, key=list(Verdict).index)


@dataclass(frozen=True)
class Counterexample:
    values: dict[str, str]  # LaTeX name -> plain numbers
    left: str
    right: str
    diagnosis: str = ""
    about: str = ""  # what the two sides are, if they are not those of the step

    def __str__(self) -> str:
        where = ", ".join(f"${name}$ = {value}" for name, value in self.values.items())
        opening = f"At {where}, the" if where else "The"
        text = f"{self.about} {opening} left side is {self.left} and the right side is {self.right}.".lstrip()
        return f"{text} {self.diagnosis[:1].upper()}{self.diagnosis[1:]}." if self.diagnosis else text


@dataclass(frozen=True)
class Step:
    """One link of a chain. Its texts are plain, with any mathematics between dollar signs."""

    left: str
    relation: str
    right: str
    verdict: Verdict
    message: str = ""
    counterexample: Counterexample | None = None
    reading: str = ""  # the claim with brackets round everything whose reach was left to convention
    needs: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    label: str = ""
    reason: str = ""
    provided: list[str] = field(
        default_factory=list, hash=False
    )  # lines with which an undecided step is proved
    condition: str = ""  # what is written beside it, such as \quad \text{if } z > 0

    @property
    def claim(self) -> str:
        return f"{self.left} {self.relation} {self.right} {self.condition}".rstrip()

    def __str__(self) -> str:
        notes = [self.message] * bool(self.message) + [f"Assumed: {each}." for each in self.assumed]
        if self.verdict != Verdict.PROVED and self.reading != f"{self.left} {self.relation} {self.right}":
            notes.append(f"Read as: ${self.reading}$")
        return "\n    ".join([f"{self.verdict}: {self.claim}", *notes])


@dataclass(frozen=True)
class Result:
    given: tuple[str, ...]
    steps: tuple[Step, ...]

    @property
    def verdict(self) -> Verdict:
        return Verdict.worst([step.verdict for step in self.steps])

    @property
    def assumed(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for step in self.steps for each in step.assumed))

    def __bool__(self) -> bool:
        """So that `assert check(...)` cannot pass for a step that is not proved."""
        return self.verdict == Verdict.PROVED

    def __str__(self) -> str:
        return "\n".join(map(str, self.steps))
