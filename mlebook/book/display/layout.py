"""The parts that displays share: assumptions, and chains of steps."""

from collections.abc import Sequence
from typing import Protocol

from mlebook.book.display.blocks import Block, Chain, Facts, Given, Link, Words
from mlebook.latex.syntax import without_layout
from mlebook.proof import Step


class Line(Protocol):
    """A step, judged or not."""

    @property
    def left(self) -> str: ...
    @property
    def relation(self) -> str: ...
    @property
    def right(self) -> str: ...
    @property
    def condition(self) -> str: ...
    @property
    def reason(self) -> str: ...


def given(lines: Sequence[str], glosses: Sequence[str], label: str = "Given") -> list[Block]:
    return [Given(list(map(without_layout, lines)), list(map(Words, glosses)), label)] if lines else []


def proof(steps: Sequence[Step], continues: Sequence[bool], id: str) -> list[Block]:
    """The book's own steps, each with its reason and anchor. The formulas are those that the checker read."""
    links = [
        _link(step, str(step.verdict), at, f"{id}:{step.label}", [Words(step.reason), *_explanation(step)])
        for at, step in enumerate(steps, 1)
    ]
    return _chains(steps, links, continues) + _assumed(steps)


def checked(steps: Sequence[Step]) -> list[Block]:
    """A reader's steps, with the checker's verdicts."""
    links = [
        _link(step, str(step.verdict), at if len(steps) > 1 else 0, "", _explanation(step))
        for at, step in enumerate(steps, 1)
    ]
    return _chains(steps, links) + _assumed(steps)


def unjudged(lines: Sequence[Line]) -> list[Block]:
    """Steps for the reader to judge."""
    links = [
        _link(line, "", at, "", [Words(line.reason)] if line.reason else [])
        for at, line in enumerate(lines, 1)
    ]
    return _chains(lines, links)


def _assumed(steps: Sequence[Step]) -> list[Block]:
    assumed = dict.fromkeys(text for step in steps for text in step.assumed)
    return [Facts(["Assumed"], [Words("; ".join(assumed) + ".", plain=True)])] if assumed else []


def _link(step: Line, verdict: str, number: int, anchor: str, notes: list[Block]) -> Link:
    return Link(
        without_layout(step.relation),
        without_layout(f"{step.right} {step.condition}"),
        verdict,
        number,
        anchor,
        notes,
    )


def _chains(steps: Sequence[Line], links: list[Link], continues: Sequence[bool] = ()) -> list[Block]:
    """Group links under a shared left side. By default, that is when one starts where the last ended."""
    chains: list[Chain] = []
    for at, (step, link) in enumerate(zip(steps, links, strict=True)):
        if not (continues[at] if continues else at and step.left == steps[at - 1].right):
            chains.append(Chain(without_layout(step.left), []))
        chains[-1].links.append(link)
    return list(chains)


def _explanation(step: Step) -> list[Block]:
    """Why a step is not proved."""
    if step.verdict == "proved":
        return []
    rows = {}
    if example := step.counterexample:
        values = ", ".join(f"${name}$ = {value}" for name, value in example.values.items())
        rows = {"Counterexample": values, "Left side": example.left, "Right side": example.right}
        rows["Diagnosis"] = example.diagnosis
    rows["Read as"] = (
        f"${step.reading}$" if step.reading not in ("", f"{step.left} {step.relation} {step.right}") else ""
    )
    rows = {name: value for name, value in rows.items() if value}
    facts = Facts(list(rows), [Words(value, plain=True) for value in rows.values()])
    notes: list[Block] = (
        [Words(text, plain=True)] if (text := example.about if example else step.message) else []
    )
    return [*notes, facts] if rows else notes
