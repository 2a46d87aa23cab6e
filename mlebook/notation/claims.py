"""A claim is the statement that is checked: one link of a chain, or one implication."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from mlebook.latex.syntax import Syntax, join
from mlebook.notation.chains import Chain
from mlebook.notation.statements import Assume, Statement, limits_of, paired, sound_chains, statements_of


@dataclass(frozen=True, eq=False)
class Claim(Statement):
    """One step. In an implication, each side is the row of some relations, which are listed too."""

    conditions: tuple[Statement, ...] = ()
    earlier: tuple[Syntax, ...] = ()  # the sides before it in its chain
    before: tuple[Assume, ...] = ()
    after: tuple[Assume, ...] = ()
    is_hedged: bool = False
    written: str = field(default="", repr=False)  # the relation as it was typed

    @property
    def sign(self) -> str:
        return "=" if self.relation == r"\equiv" else self.relation

    @property
    def condition(self) -> str:
        """What is written beside it, as LaTeX to put after it."""
        ranges = [rf"{letter} = {first}, \dots, {last.source}" for letter, first, last in self.limits.ranges]
        distinct = [rf"{first} \ne {second}" for first, second in self.limits.distinct]
        lines = [*(each.latex for each in self.conditions), *ranges, *distinct]
        return (
            rf"\quad \text{{{'if' if self.conditions else 'for'} }} " + r", \; ".join(lines) if lines else ""
        )

    @property
    def latex(self) -> str:
        return f"{self.left.source} {self.written or self.relation} {self.right.source}"

    def rows(self) -> Iterator[Syntax]:
        yield from (*super().rows(), *(each for part in (*self.before, *self.after) for each in part.rows()))


def read_claims(text: str, previous: Claim | None = None) -> list[Claim]:
    """The steps of a chain. If it begins with a relation, it goes on from the step before."""
    groups: list[list[Chain]] = []
    for chain in sound_chains(text):
        if chain.clause.arrow or not groups:
            groups.append([])
        groups[-1].append(chain)
    if groups[0][0].clause.arrow or groups[1:]:
        return _implications(groups, previous)
    chain, *others = groups[0]
    if others:
        raise others[0].whole.error("a second equation starts here; give one claim at a time")
    if not chain.signs:
        raise chain.whole.error(r"this is an expression; a claim needs a relation such as = or \le")
    if not chain.sides[0].children and not previous:
        raise chain.whole.error("the left side is missing")
    lead = (
        (*previous.earlier, previous.left, previous.right) if previous and not chain.sides[0].children else ()
    )
    return claims_of(chain, lead)


def claims_of(chain: Chain, lead: tuple[Syntax, ...] = ()) -> list[Claim]:
    """`lead` holds the earlier sides of a chain that this one continues."""
    sides = (*lead, *chain.sides[bool(lead) :])
    found = []
    for at, sign in enumerate(chain.signs, max(len(lead), 1)):
        if not sides[at].children:
            raise sign.error("the formula stops before it is complete")
        number = chain.clause.rows[sign.start]
        found.append(
            Claim(
                sides[at - 1],
                sign.value,
                sides[at],
                limits_of(chain, number),
                _conditions(chain, number),
                sides[: at - 1],
                is_hedged=chain.is_hedged,
                written=sign.source,
            )
        )
    return found


def _conditions(chain: Chain, number: int | None = None) -> tuple[Statement, ...]:
    """A condition holds for the steps in its own row, or in the last row if it stands below them all."""
    last = max(chain.clause.rows.values(), default=0)
    beside = [each for each in chain.beside if each.role != "quoted" and not (each.counts or each.distinct)]
    own = [each for each in beside if each.role == "where" or number in (None, min(each.clause.row, last))]
    return tuple(statement for each in paired(own) for statement in statements_of(each))


def _implications(groups: list[list[Chain]], previous: Claim | None) -> list[Claim]:
    sides = [_proposition(group) for group in groups]
    if groups[0][0].clause.arrow:
        if not previous or not previous.after:
            raise groups[0][0].clause.arrow.error("the left side is missing")
        sides.insert(0, (previous.right, previous.after))
    later = groups[len(groups) + 1 - len(sides) :]
    return [
        implication(*left, arrow, *right, _conditions(group[-1]))
        for (left, right), group in zip(pairwise(sides), later, strict=True)
        if (arrow := group[0].clause.arrow)
    ]


def implication(
    left: Syntax,
    before: tuple[Assume, ...],
    arrow: Syntax,
    right: Syntax,
    after: tuple[Assume, ...],
    conditions: tuple[Statement, ...] = (),
) -> Claim:
    return Claim(
        left, arrow.value, right, conditions=conditions, before=before, after=after, written=arrow.source
    )


def _proposition(group: list[Chain]) -> tuple[Syntax, tuple[Assume, ...]]:
    """Relations that all hold, and the row that shows them."""
    parts = [
        each
        for chain in group
        for each in (chain, *chain.beside)
        if each.role == "main"
        or not (each.clause.words or each.clause.is_aside or each.counts or each.distinct)
    ]
    for chain in parts:
        if chain.clause.words.strip(" ,") not in ("", "and"):
            raise chain.whole.error('relations can be joined only by "and"')
    found = [statement for chain in parts for statement in statements_of(chain)]
    if stranger := next((each for each in found if not isinstance(each, Assume)), None):
        raise stranger.error("each side of an implication must be an equation or an inequality")
    return join("row", *(item for chain in parts for item in chain.clause.items)), tuple(found)  # type: ignore[arg-type]
