"""A formula's chains of relations, each with the conditions that are written beside it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from mlebook.latex.names import Name
from mlebook.latex.parser import MAX_LENGTH, parse
from mlebook.latex.rows import Clause, clauses
from mlebook.latex.syntax import Syntax
from mlebook.notation.dots import without_dots
from mlebook.notation.sets import BRACES, MIRRORED, constant, counted

INDEX_LETTERS = frozenset(map(Name, "ijklmnt"))
_CONDITION = re.compile(
    r"(?:for(?: all| each| every| any)?|if|when(?:ever)?|provided|assuming|given)(?: that)?"
)
_WHERE = re.compile("where|with")
_HEDGE = re.compile(r"\b(?:if|when|whenever|for|provided|assuming|unless|otherwise|at)\b")


@dataclass(eq=False)
class Chain:
    clause: Clause
    role: str  # "main"; "condition" (for x > 0); "where" (where z = ...); "quoted" (inside a remark)
    sides: list[Syntax]
    signs: list[Syntax]
    beside: list["Chain"] = field(default_factory=list)  # those of the other roles

    @property
    def whole(self) -> Syntax:
        return self.clause.whole

    @property
    def is_hedged(self) -> bool:
        """Whether words beside it state a condition that is not read."""
        return any(_HEDGE.search(words.value.lower()) for words in self.clause.after)

    @property
    def is_range(self) -> bool:
        r"""Whether it has the form of 0 < p < 1, a, b \ne 0 or x \in A."""
        if [sign.value for sign in self.signs] == [r"\in"]:
            return True
        parts = (part for side in self.sides for part in side.parts())
        is_ordered = all(sign.value in (*MIRRORED, r"\ne") for sign in self.signs)
        are_plain = (part.only().kind in ("name", "listing") or constant(part) is not None for part in parts)
        return bool(self.signs) and is_ordered and all(are_plain)

    @property
    def counts(self) -> tuple[list[Name], int, Syntax] | None:
        r"""The letters and the two ends of i = 1, ..., n, or of i, j \in \{1, ..., n\}."""
        letters = [part.only() for part in self.sides[0].parts()]
        space = self.sides[-1].only() if self.sides[-1].only().value == BRACES else None
        if [sign.value for sign in self.signs] != [r"\in" if space else "="] or (space and space.scripts):
            return None
        ends = counted((space or self.sides[-1]).parts()) if all(map(is_letter, letters)) else None
        return ([letter.value for letter in letters], *ends) if ends else None

    @property
    def distinct(self) -> tuple[Name, Name] | None:
        r"""The letters of i \ne j."""
        letters = [side.only().value for side in self.sides if side.is_just(*INDEX_LETTERS - {Name("t")})]
        return (
            (letters[0], letters[1])
            if [sign.value for sign in self.signs] == [r"\ne"] and letters[1:]
            else None
        )


def is_letter(item: Syntax) -> bool:
    """Whether it could be an index: one plain Latin letter, perhaps with a prime."""
    if item.kind != "name" or any(script.kind != "'" for script in item.scripts):
        return False
    return item.value == Name(item.value.letter) and (
        len(item.value.letter) == 1 or item.value.letter == r"\ell"
    )


@lru_cache(maxsize=4096)
def read_chains(text: str, limit: int = MAX_LENGTH) -> tuple[Chain, ...]:
    return chains_in(parse(text, limit))


def chains_in(formula: Syntax) -> tuple[Chain, ...]:
    """The main chains. Each of the others is beside the main one before it."""
    found: list[Chain] = []
    last = None
    for clause in clauses(formula):
        chain = Chain(clause, "main", *without_dots(clause.whole).sides())
        chain.role = _role(chain, found[-1], last) if found and last else "main"
        if chain.role == "main" and (chain.signs or not clause.words or not found):
            found.append(chain)
        elif chain.signs:
            found[-1].beside.append(chain)
        last = chain
    return tuple(found)


def _role(chain: Chain, main: Chain, last: Chain) -> str:
    clause, words = chain.clause, chain.clause.words.strip(" ,(")
    if clause.arrow:
        return "main"
    if _CONDITION.fullmatch(words) or (not words and (clause.is_aside or (chain.counts and not main.counts))):
        return "condition"
    if _WHERE.fullmatch(words):
        return "where"
    is_same_row = not clause.follows("break")
    if is_same_row and words in ("", "and") and last.role != "main":
        return last.role
    if is_same_row and not words and (chain.distinct or (chain.is_range and not main.is_range)):
        return "condition"
    return "quoted" if is_same_row and (clause.is_quoted or clause.is_aside) else "main"
