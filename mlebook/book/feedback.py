"""What an exercise says about an answer."""

from dataclasses import dataclass
from typing import Literal

from mlebook.book.display import Displayed, layout
from mlebook.book.display.blocks import Block, Panel, Preformatted, Words
from mlebook.proof import Step

_VERDICTS = {"right": "proved", "wrong": "refuted"}  # whose colour and mark an outcome borrows


@dataclass(frozen=True)
class Feedback(Displayed):
    outcome: Literal["right", "wrong", "restated", "undecided", "unreadable"]
    message: str
    steps: tuple[Step, ...] = ()  # those worth showing: up to the first wrong one, with its counterexample
    detail: str = ""  # preformatted: the place of a misprint, or a call that went wrong

    @property
    def correct(self) -> bool:
        return self.outcome == "right"

    def __bool__(self) -> bool:
        return self.correct

    def lay_out(self) -> Panel:
        body: list[Block] = [Words(self.message, plain=True)]
        body += [Preformatted(self.detail)] if self.detail else []
        body += layout.checked(self.steps)
        verdict = _VERDICTS.get(self.outcome, "undecided")
        return Panel("feedback", "Your answer", body, verdict=verdict, status=self.outcome.title())
