"""Typed statements: what a line of a setting declares, defines, distributes or assumes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product

from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax, row
from mlebook.notation.chains import Chain, read_chains
from mlebook.notation.sets import MIRRORED, constant

# Each comparison, and what the typed tree calls it.
COMPARISONS = {"=": "=", r"\equiv": "=", r"\ne": "!=", "<": "<", r"\le": "<=", ">": ">", r"\ge": ">="}
COMPARISONS |= {f"\\{name}": name for name in ("prec", "preceq", "succ", "succeq")}
_RANDOM = re.compile(
    r"(?:is |are )?(?:an? )?(?:(independent)(?: and)?(?: random)?|random)(?: variables?| vectors?)?"
)


@dataclass(frozen=True)
class Limits:
    r"""What its indices are limited to: i = 1, ..., n and i \ne j."""

    ranges: tuple[tuple[Name, int, Syntax], ...] = ()  # a letter, its first value and its last
    distinct: tuple[tuple[Name, Name], ...] = ()

    def __add__(self, other: "Limits") -> "Limits":
        return Limits(self.ranges + other.ranges, self.distinct + other.distinct)


@dataclass(frozen=True, eq=False)
class Statement:
    left: Syntax
    relation: str
    right: Syntax
    limits: Limits = Limits()

    @property
    def latex(self) -> str:
        return f"{self.left.source} {self.relation} {self.right.source}"

    def rows(self) -> Iterator[Syntax]:
        yield from (self.left, self.right, *(last for _, _, last in self.limits.ranges))

    def error(self, message: str) -> NotationError:
        return self.left.error(message)


class Declare(Statement):
    r"""x \in A; or f: A \to B, whose relation is the colon."""


class Define(Statement): ...


class Assume(Statement): ...


@dataclass(frozen=True, eq=False)
class Distribute(Statement):
    r"""y \mid x \sim law. For `X \text{ random}` the right side is those words, and there is no relation."""

    given: tuple[Syntax, ...] = ()

    def rows(self) -> Iterator[Syntax]:
        yield from (*super().rows(), *self.given)


@lru_cache(maxsize=4096)
def read_line(text: str, lenient: bool = False) -> tuple[Statement, ...]:
    """The statements of one line of a setting."""
    found: list[Statement] = []
    for chain in paired(sound_chains(text, lenient)):
        own = statements_of(chain)
        for other in (each for each in chain.beside if not (each.counts or each.distinct)):
            is_limited = other.role == "condition" and other.clause.words and not isinstance(own[0], Define)
            if is_limited or other.role == "quoted":
                raise other.whole.error("a line of the setting cannot hold only under a condition")
            own += statements_of(other)
        if chain.clause.arrow:
            raise chain.clause.arrow.error("an implication cannot be part of the setting")
        found += own
    return tuple(found)


def sound_chains(text: str, lenient: bool = False) -> tuple[Chain, ...]:
    if not (found := read_chains(text)):
        raise NotationError("the formula is empty", text)
    for chain in found:
        for each in (chain, *(other for other in chain.beside if other.role != "quoted")):
            if fault := each.whole.fault(lenient):
                raise fault
    return found


def paired(chains: Sequence[Chain]) -> Sequence[Chain]:
    """0 < p, q < 1 bounds both names on both sides."""
    if len(chains) != 2 or not all(each.is_range and len(each.signs) == 1 for each in chains):
        return chains
    first, last = chains
    is_rising = {first.signs[0].value, last.signs[0].value} <= {"<", r"\le"}
    if not is_rising or constant(first.sides[0]) is None or constant(last.sides[0]) is not None:
        return chains
    names = row(
        [*first.sides[1].children, first.signs[0].but(kind="separator", value=","), *last.sides[0].children]
    )
    return [
        Chain(
            first.clause,
            "main",
            [first.sides[0], names, last.sides[1]],
            first.signs + last.signs,
            last.beside,
        )
    ]


def limits_of(chain: Chain, at_row: int | None = None) -> Limits:
    ranges = [(letter, *each.counts[1:]) for each in chain.beside if each.counts for letter in each.counts[0]]
    distinct = [each.distinct for each in chain.beside if each.distinct and at_row in (None, each.clause.row)]
    return Limits(tuple(ranges), tuple(distinct))  # type: ignore[arg-type]


def statements_of(chain: Chain) -> list[Statement]:
    """A chain as part of a setting, with one statement for each name of `a, b > 0`."""
    sides, signs, limits = chain.sides, [sign.value for sign in chain.signs], limits_of(chain)
    if words := next((each for each in chain.clause.after if _RANDOM.fullmatch(each.value.lower())), None):
        law = words.but(value="independent" if "independent" in words.value.lower() else "random")
        if not signs:
            return [Distribute(name, "", row([law]), limits + own) for name, own in _subjects(sides[0])]
        raise words.error("put this on a line of its own")
    if not signs or not all(side.children for side in sides):
        raise chain.whole.error("a line of the setting must be a declaration, a definition or a relation")
    if chain.is_hedged:
        raise chain.clause.after[0].error("the checker does not read a condition in words")
    if all(sign in COMPARISONS for sign in signs) and not chain.counts:
        links = zip(pairwise(sides), signs, strict=True)
        return [each for (left, right), sign in links for each in _assumed(left, sign, right, limits)]
    if len(signs) > 1:
        raise sides[-1].error("put this on a line of its own")
    return _introduced(chain, limits)


def _assumed(left: Syntax, sign: str, right: Syntax, limits: Limits) -> list[Assume]:
    rights = _subjects(right) if sign in MIRRORED else [(right, Limits())]
    pairs = product(_subjects(left), rights)
    return [Assume(first, sign, second, limits + own + other) for (first, own), (second, other) in pairs]


def _introduced(chain: Chain, limits: Limits) -> list[Statement]:
    (left, right), sign = chain.sides, chain.signs[0].value
    subject, *given = left.split(lambda item: item.kind == "separator" and item.value != ",")[0]
    if chain.counts and sign == "=":
        sign, right = r"\in", row([right.but(kind="group", value=(r"\{", r"\}"))])
    if sign in (":=", "=:"):
        name, body = (left, right) if sign == ":=" else (right, left)
        return [Define(each, ":=", body, limits + own) for each, own in _subjects(name)]
    if sign == r"\sim":
        known = tuple(part for each in given for part in each.parts())
        return [Distribute(each, sign, right, limits + own, known) for each, own in _subjects(subject)]
    if sign == r"\to" and len(given) == 1:
        kind = row([*given[0].children, chain.signs[0], *right.children])
        return [Declare(each, ":", kind, limits) for each, _ in _subjects(subject)]
    if sign != r"\in":
        raise right.error("the checker does not read this kind of relation")
    spaces, members = right.split(lambda item: item.value == r"\times")[0], left.only().parts()
    if left.only().value == ("(", ")") and len(members) == len(spaces) > 1:  # (x, y) ∈ A × B
        return [Declare(each, sign, space, limits) for each, space in zip(members, spaces, strict=True)]
    return [Declare(each, sign, right, limits + own) for each, own in _subjects(left)]


def _subjects(side: Syntax) -> list[tuple[Syntax, Limits]]:
    """Each name of a list. x_1, ..., x_n is x_i, for i from 1 to n."""
    found = []
    for part in side.split(lambda item: item.is_just(","))[0]:
        if not part.children:
            raise side.error("something is missing from this list")
        if (listing := part.only()).kind == "listing":
            general, low, high = listing.children
            span = (listing.value, int(low.children[0].value), high)
            found.append((general.but(start=part.start, end=part.end), Limits((span,))))
        else:
            found.append((part, Limits()))
    return found
