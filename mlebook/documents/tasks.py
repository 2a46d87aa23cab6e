"""A step that is still to be checked, and the earlier equations from which it may follow."""

from dataclasses import dataclass

from mlebook.documents.context import Entry
from mlebook.documents.maths import Place
from mlebook.notation.claims import Claim
from mlebook.notation.statements import Statement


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
