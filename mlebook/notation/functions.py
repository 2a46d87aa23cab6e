"""The functions of a setting: defined, unspecified, or only ever written before a bracket."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation import domains
from mlebook.notation.domains import Domain
from mlebook.notation.library import CALLED, E_NAMES, LAW_NAMES
from mlebook.notation.statements import Statement
from mlebook.notation.survey import ENCLOSING, survey
from mlebook.notation.tree import SCALAR, Shape
from mlebook.notation.vocabulary import Head, Vocabulary, arguments, twins

DENSITIES = {
    *map(Name, "pPq"),
    Name("P", r"\mathbb"),
    Name("Q"),
    Name(r"\pi"),
}  # each serves for several functions


@dataclass(frozen=True)
class Definition:
    head: Head  # an unspecified function may have no parameters, if nothing has named its arguments
    statement: Statement | None  # None if nobody stated it
    body: Syntax | None  # None for an unspecified function
    values: Domain = domains.REAL  # the range of an unspecified function
    takes: Shape | None = None  # the shape of its argument, if that was declared
    gives: Shape = SCALAR

    @property
    def left(self) -> str:
        return self.statement.left.source if self.statement else str(self.head.name)

    @property
    def letters(self) -> list[Name | None]:
        return letters_of(self.head.parameters or ())


def letters_of(written: Sequence[Syntax]) -> list[Name | None]:
    """The letter of each argument that is a name: these tell p(x | y) from p(y | x)."""
    items = (each.only() for each in written)
    items = (each.children[0].only() if each.kind in ("listing", "power") else each for each in items)
    return [each.value.plain if each.kind == "name" else None for each in items]


def is_expectation(side: Syntax) -> bool:
    """A plain E(w) may be a function of the setting's own."""
    first, last = side.children[0], side.children[-1]
    return first.value in E_NAMES and last.kind == "group" and bool(first.value.font or last.value[0] == "[")


class Functions(dict[Name, list[Definition]]):
    """Each name's overloads."""

    def all(self) -> Iterator[Definition]:
        return (each for overloads in self.values() for each in overloads)

    def signatures(self) -> dict[Name, frozenset[str]]:
        return {name: frozenset(each.head.signature for each in found) for name, found in self.items()}

    def defines(self, head: Head) -> bool:
        return any(each.head.signature == head.signature for each in self.get(head.name, []))

    def add(self, definition: Definition) -> None:
        head, statement = definition.head, definition.statement
        assert statement
        if definition.values.integer or definition.values.values:
            raise statement.error("an unspecified function is smooth, so its values must fill an interval")
        if head.name.primes or is_expectation(statement.left):
            raise statement.error("a derivative or an expectation is worked out, and cannot be defined")
        overloads = self.setdefault(head.name, [])
        earlier = next((each for each in overloads if _is_same(each.head, head)), None)
        if not earlier:
            overloads.append(definition)
        elif earlier.body != definition.body:
            raise statement.error(f"{definition.left} is defined twice")
        elif both := earlier.values.meet(definition.values):
            overloads[overloads.index(earlier)] = replace(earlier, values=both)
        else:
            raise statement.error("the setting contradicts itself: no value fits this line")

    def add_typed(self, head: Head, statement: Statement, takes: Shape, values: Domain, gives: Shape) -> None:
        r"""f: A \to B. The type of a function that is also defined adds nothing."""
        if (
            not statement.right.children[0].value == Name("R", r"\mathbb")
            or statement.right.children[0].script("_")
            or (statement.right.children[0].script("^") or statement.left).is_just("+")
        ):
            raise statement.error(r"an unspecified function must take all of \mathbb{R} or \mathbb{R}^d")
        if any(each.body for each in self.get(head.name, [])):
            return
        length, forms = takes[0].size, [(1, takes)]
        if length and not length.name and 1 < length.offset <= 4 and takes[1].is_one:
            forms.append((length.offset, SCALAR))  # f(x, y) as well as f(v)
        for count, shape in forms:
            own = replace(head, parameters=(), signature=",".join("." * count))
            self.add(Definition(own, statement, None, values, shape, gives))

    def add_undeclared(self, rows: Sequence[Syntax], known: Vocabulary, is_open: bool) -> None:
        """A name is a function if it is only ever before a bracket, or one with several arguments."""
        bare, called = set[Name](), list[tuple[Name, Head]]()
        for name, scripts, bracket in _occurrences(rows, known):
            if not bracket:
                bare |= {name.value, name.value.whole, name.value.members}
                continue
            written, signature = arguments(bracket)
            is_named = all(each.only().kind in ("name", "listing") for each in written)
            head = Head(
                name.value,
                tuple(Name("") for _ in name.children),
                False,
                written if is_named else (),
                signature,
            )
            if signature != "." or any(each.kind == "'" for each in scripts):
                called.append((Name(""), head))
            elif not scripts or scripts[0].is_just("2") and name.value.is_word:
                called.append((name.value, head))
            else:
                bare.add(name.value)
        found = survey(Statement(side, "", side) for side in rows)
        counters = found.running.union(*found.subscripts.values(), *found.superscripts.values())
        counters &= known.letters - {Name("t")}
        for letter, head in called:
            if (
                letter not in bare
                and self._is_free(head, known, counters, is_open)
                and not self.defines(head)
            ):
                self.setdefault(head.name, []).append(Definition(head, None, None))

    def _is_free(self, head: Head, known: Vocabulary, counters: set[Name], is_open: bool) -> bool:
        name, is_list = head.name, head.signature != "."
        if known.function(name):
            return is_open and name in self  # a document may use one letter for several functions
        if name.stem in CALLED and (
            CALLED[name.stem] in ("E", "Var")
            or (name == name.stem and (name != Name("B") or head.signature == ".,."))
        ):
            return False
        if is_list:
            return not (name in LAW_NAMES and head.signature[1:2] in ("|", ";")) and (
                is_open or not known.knows(name)
            )
        relatives = (each for own in (name, name.whole) for each in twins(own))
        is_number = (
            name in (Name("e"), Name(r"\pi"), Name("n"), *counters)
            or name.stem == Name("I")
            or name.letter == "1"
            or (name.plain == Name(r"\delta") and len(head.indices) == 2)
        )
        return not is_number and not any(map(known.knows, relatives))


def _occurrences(
    rows: Sequence[Syntax], known: Vocabulary
) -> Iterator[tuple[Syntax, list[Syntax], Syntax | None]]:
    """Each name, its spare scripts and any bracket after it; but not the f of df/dx, which may be either."""
    for node in (node for side in rows for node in side.walk() if node.children):
        items = known.joined(node.children)
        for at, item in enumerate(items):
            if item.kind != "name" or node.kind == "_":
                continue
            following = items[at + 1] if items[at + 1 :] else None
            bracket = following if following and following.value in ENCLOSING and following.children else None
            is_differentiated = (
                at and items[at - 1].value in (Name("d"), r"\partial", r"\nabla") and not following
            )
            if not is_differentiated and not (item.value == Name("d") and not at and bracket):
                yield *known.name(item), bracket


def _is_same(first: Head, second: Head) -> bool:
    return (first.signature, first.parameters) == (second.signature, second.parameters)
