"""Answers as students type them. The files in answers/ hold the cases."""

from pathlib import Path

import pytest

import mlebook

OUTCOMES = {"+": ["right"], "-": ["wrong"], "?": ["undecided", "unreadable", "restated"]}


def cases():
    for file in sorted(Path(__file__).with_name("answers").glob("*.txt")):
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            if line.startswith("["):
                id = line.strip("[]")
            elif line[:1] in OUTCOMES:
                yield pytest.param(id, line[0], line[2:].replace("⏎", "\n"), id=f"{id}:{file.stem}:{number}")


@pytest.mark.parametrize(("id", "label", "answer"), list(cases()))
def test_an_answer_gets_its_proper_mark(id, label, answer):
    feedback = mlebook.exercise(id).check(answer)
    assert feedback.outcome in OUTCOMES[label], feedback
    assert label != "+" or "does not follow" not in feedback.message
