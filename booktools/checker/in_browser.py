"""What the page's worker calls: the package's own checker and display, with JSON in and out."""

import json

import mlebook
from mlebook.book.display.blocks import Block, Panel, Preformatted, Words
from mlebook.book.display.html import Html
from mlebook.documents.maths import is_a_note


def respond(request: str) -> str:
    question = json.loads(request)
    block, correct = _mark(**question) if "exercise" in question else (_check(**question), False)
    return json.dumps({"html": Html().render(block), "correct": correct})


def _mark(exercise: str, answer: str) -> tuple[Block, bool]:
    asked = mlebook.exercise(exercise)
    if asked.kind == "code":
        from typed_code import judge  # which needs NumPy

        feedback = judge(answer, asked)
    else:
        feedback = asked.check(answer)
    return feedback.lay_out(), feedback.correct


def _check(answer: str, given: str) -> Block:
    lines = [line for line in given.splitlines() if line.strip()]
    try:
        if is_a_note(answer):
            from mlebook.book.notes import laid_out  # not above, so that a first verdict need not wait for it

            return laid_out(answer, lines)
        return mlebook.check(answer, lines).lay_out()
    except mlebook.DocumentError as error:
        return Panel(
            "check", "Note", [Words(str(error), plain=True)], verdict="undecided", status="Unreadable"
        )
    except mlebook.NotationError as error:
        excerpt = str(error).removeprefix(error.message).strip("\n")
        body: list[Block] = [Words(error.message, plain=True), *([Preformatted(excerpt)] if excerpt else [])]
        return Panel("check", "Claim", body, verdict="undecided", status="Unreadable")
