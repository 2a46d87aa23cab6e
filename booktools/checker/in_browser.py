"""What the page's worker calls: the package's own checker and display, with JSON in and HTML out."""

import json

import mlebook
from mlebook.book.display.blocks import Block, Panel, Preformatted, Words
from mlebook.book.display.html import Html


def respond(request: str) -> str:
    return Html().render(_judge(**json.loads(request)))


def _judge(answer: str, exercise: str = "", given: str = "") -> Block:
    if exercise:
        return mlebook.exercise(exercise).check(answer).lay_out()
    try:
        return mlebook.check(answer, given=[line for line in given.splitlines() if line.strip()]).lay_out()
    except mlebook.NotationError as error:
        excerpt = str(error).removeprefix(error.message).strip("\n")
        body: list[Block] = [Words(error.message, plain=True), *([Preformatted(excerpt)] if excerpt else [])]
        return Panel("check", "Claim", body, verdict="undecided", status="Unreadable")
