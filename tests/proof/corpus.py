"""The labelled steps in cases/, as (outcome, claim, setting).

A line of a .txt file is `given A ;; B`, which holds until the next, or an outcome and a claim. An error is
followed by an indented `says WORDS`, so that no other error can pass for it.
"""

import json
from pathlib import Path
from typing import NamedTuple

CASES = Path(__file__).parent / "cases"


class Case(NamedTuple):
    expect: str
    claim: str
    given: tuple


def load(name):
    return [case for case, _ in load_with_errors(name)]


def load_with_errors(name):
    """Each case, with the words that its error must contain."""
    text = (CASES / name).read_text("utf-8")
    if name.endswith(".json"):
        data = json.loads(text)
        return [
            (Case(c["expect"], c["claim"], tuple(data["settings"][c["setting"]])), c.get("says", ""))
            for c in data["cases"]
        ]
    cases, given = [], ()
    for line in text.splitlines():
        word, _, rest = line.strip().partition(" ")
        if word == "given":
            given = tuple(part.strip() for part in rest.split(";;") if part.strip())
        elif word == "says":
            cases[-1] = (cases[-1][0], rest)
        elif word and word != "#":
            cases.append((Case(word, rest, given), ""))
    return cases
