"""A setting, checked for shapes, and the steps of a claim read in it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation import forms
from mlebook.notation.claims import Claim, read_claims
from mlebook.notation.declarations import Declarations
from mlebook.notation.functions import Definition
from mlebook.notation.guesses import Guesses, Revised
from mlebook.notation.indices import Env
from mlebook.notation.links import Link, read_link
from mlebook.notation.ranges import Use
from mlebook.notation.reader import Reader
from mlebook.notation.relations import relation
from mlebook.notation.shapes import Misfit
from mlebook.notation.statements import Statement, read_line, sound_chains
from mlebook.notation.tree import Problem, Size

MAX_LINES = 500
MAX_REVISIONS = 60
T = TypeVar("T")


@contextmanager
def _shallow(text: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise NotationError("the formula is too deeply nested", text) from None


class Setting:
    """Declarations, definitions and hypotheses, in any order.

    One that `is_open` comes from a document: it is not complete, and what cannot be read in it is opaque.
    """

    def __init__(self, lines: Iterable[str | Statement] = (), is_open: bool = False) -> None:
        given = (lines,) if isinstance(lines, str) else tuple(lines)
        if not all(isinstance(line, str | Statement) for line in given):
            raise TypeError("each line of a setting must be a string of LaTeX")
        if len(given) > MAX_LINES:
            raise NotationError(f"the setting has {len(given)} lines; the limit is {MAX_LINES}")
        self.lines = tuple(line if isinstance(line, str) else line.latex for line in given)
        self.is_open = is_open
        self.ranges: dict[Use, Size] = {}  # what each index letter and each family is seen to run over
        with _shallow(""):
            self.statements = tuple(
                each
                for line in dict.fromkeys(given)
                for each in (read_line(line, is_open) if isinstance(line, str) else [line])
            )
            self.declared = Declarations(self.statements, (), is_open)
            self._survey()

    def including(self, lines: Iterable[str | Statement]) -> "Setting":
        return Setting((*self.statements, *lines), self.is_open)

    def _survey(self) -> None:
        """Read each definition and hypothesis, and note the ranges that they use."""
        declared = self.declared
        for definition in (each for each in declared.definitions.values() if each.statement):
            self._note_ranges(definition.statement, partial(_read_definition, definition))
        for body in (each.body for each in declared.functions.all() if each.body):
            # A function has no shape until it is called, but its sums show what indices run over.
            for part in (each for each in declared.scoped(body).walk() if each.kind in ("sum", "prod")):
                with suppress(NotationError):
                    self._note_ranges(None, partial(Reader.read, syntax=part, env=Env()))
        self._note_ranges(
            None, lambda reader: [relation(reader, each, Env()) for each in declared.hypotheses]
        )
        self.ranges |= declared.spans

    def _note_ranges(self, place: Statement | None, read: Callable[[Reader], object]) -> None:
        self.ranges = (
            _read(self.declared, {}, place, lambda reader: (read(reader), reader.ranges.seen())[1])
            | self.ranges
        )

    def links(self, claim: str, previous: Claim | None = None) -> list[Link]:
        if not isinstance(claim, str):
            raise TypeError("a claim must be a string of LaTeX")
        with _shallow(claim):
            return self.read(read_claims(claim, previous))

    def read(self, claims: Sequence[Claim]) -> list[Link]:
        """The steps of one chain. Where one has to guess an index's range, the next guesses the same."""
        ranges, links = dict(self.ranges), []

        def read(claim: Claim, reader: Reader) -> Link:
            link = read_link(reader, claim)
            ranges.update({use: dim.size for use, dim in reader.ranges.guessed if dim.size})
            return link

        for claim in claims:
            with _shallow(claim.left.text):
                declared = Declarations(
                    (*self.statements, *claim.conditions, *self._own_types(claim)), claims, self.is_open
                )
                links.append(_read(declared, ranges, claim, partial(read, claim)))
        return links

    def _own_types(self, claim: Claim) -> list[Statement]:
        """Those that the claim gives to names of which the setting says nothing."""
        known = {*self.declared.variables, *self.declared.definitions}
        heads = ((forms.subject(each), each) for each in forms.types_in_subscripts(claim))
        return list({head.name: each for head, each in heads if head and head.name not in known}.values())

    def expression(self, text: str) -> Problem:
        """An expression alone, as the left side of a problem."""
        chain, *others = sound_chains(text)
        if others or chain.signs or chain.beside:
            raise chain.whole.error("expected one expression here, not a list or a relation")
        return self.side(chain.sides[0]).problem

    def side(self, side: Syntax) -> Link:
        return self.read([Claim(side, "=", side)])[0]


def _read_definition(definition: Definition, reader: Reader) -> None:
    assert definition.statement
    name = definition.statement.left.but(kind="name", value=definition.head.name, children=())
    reader.member(name, tuple(map(reader.new_index, definition.head.indices)), Env())


def _read(
    declared: Declarations, ranges: dict[Use, Size], place: Statement | None, read: Callable[[Reader], T]
) -> T:
    """The first reading whose shapes fit. The most general is tried first; its fault is the one reported."""
    faults: list[NotationError] = []
    options, tried = [(Guesses(), True)], 0
    while options:
        (guesses, stacks), tried = options.pop(0), tried + 1
        for _ in range(MAX_REVISIONS):
            reader = Reader(declared, ranges, guesses, stacks)
            try:
                return read(reader)
            except Revised:
                guesses.is_consulted = False
            except (NotationError, Misfit) as error:
                faults.append(_explained(error, reader, place))
                break
        if tried == 1:
            options = _narrower_starts(guesses.weak, reader.has_stacked)
    raise faults[0] if faults else NotationError("too many names here are not declared")


def _narrower_starts(weak: list[Name], has_stacked: bool) -> list[tuple[Guesses, bool]]:
    """y may be a scalar beside the y_i, and so may what is an array only by habit."""
    scalars = [[name] for name in weak[:4]] + ([weak] if weak[1:] else [])
    starts = [(Guesses(scalars=frozenset(names)), True) for names in scalars]
    return [(Guesses(), False), *starts] if has_stacked else starts


def _explained(error: NotationError | Misfit, reader: Reader, place: Statement | None) -> NotationError:
    """A misfit of shapes that were guessed is a missing declaration."""
    guessed = [
        written
        for name, written in reader.undeclared.items()
        if name in reader.guesses.ranks and name not in reader.guesses.general
    ]
    if guessed and not reader.setting.is_open:
        return undeclared(guessed[0])
    if isinstance(error, NotationError):
        return error
    return place.error(str(error)) if place else NotationError(str(error))


def undeclared(name: Syntax) -> NotationError:
    space = r"\mathbb{R}^{d \times d}" if name.kind == "name" and name.value.is_capital else r"\mathbb{R}^d"
    return name.error(rf"{name.source} is not declared; say what it is, as in {name.source} \in {space}")
