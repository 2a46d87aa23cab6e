"""What an exercise says about an answer."""

from dataclasses import dataclass, replace
from typing import Literal

from mlebook.book.display import Displayed, layout
from mlebook.book.display.blocks import Block, Facts, Panel, Preformatted, Words
from mlebook.proof import Step

Outcome = Literal["right", "wrong", "restated", "undecided", "unreadable"]
_VERDICTS = {"right": "proved", "wrong": "refuted"}  # whose colour and mark an outcome borrows


@dataclass(frozen=True)
class Feedback(Displayed):
    outcome: Outcome
    message: str
    steps: tuple[Step, ...] = ()  # those worth showing, each with any counterexample
    detail: str = ""  # preformatted: the place of a misprint, or a call that went wrong
    reading: str = ""  # the final result as the checker read it, in LaTeX
    compares_result: bool = False  # whether the last step has the correct value on its left

    @property
    def correct(self) -> bool:
        return self.outcome == "right"

    def __bool__(self) -> bool:
        return self.correct

    def lay_out(self) -> Panel:
        body: list[Block] = [Words(self.message, plain=True)]
        body += [Preformatted(self.detail)] if self.detail else []
        for step in self.steps:
            is_result = self.compares_result and step is self.steps[-1]
            body += _comparison(step) if is_result else layout.checked([step])
        if self.reading and not self.compares_result:
            body.append(Facts(["Read as"], [Words(f"${self.reading}$", plain=True)]))
        verdict = _VERDICTS.get(self.outcome, "undecided")
        return Panel("feedback", "Your answer", body, verdict=verdict, status=self.outcome.title())


def _comparison(step: Step) -> list[Block]:
    blocks = layout.checked([replace(step, counterexample=None, message="", reading="")])
    if example := step.counterexample:
        rows = {
            "At": ", ".join(f"${name}$ = {value}" for name, value in example.values.items()),
            "Your value": example.right,
            "The correct value": example.left,
            "Diagnosis": example.diagnosis,
        }
        rows = {name: value for name, value in rows.items() if value}
        blocks.append(Facts(list(rows), [Words(value, plain=True) for value in rows.values()]))
    return blocks
