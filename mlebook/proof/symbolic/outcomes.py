"""Random variables, their laws, and the atoms that bind them.

A "mean" is an expectation as it was written, and a "moment" is one that cannot be simplified. Each binds an
index for the outcome, which its random variables carry first. So no other rule can take one for a number.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sympy import Expr

from mlebook.notation.tree import Size
from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.terms import Atom, GiveUp, Index, all_atoms, atom, bind, free, rename, substitute

OUTCOME = Size("outcome")
Member = tuple[Index, ...]


@dataclass(frozen=True)
class Drawn:
    """A random variable inside an expectation. No hypothesis about its observed value applies to it."""

    key: Any
    ceiling: str = ""  # a binomial's number of trials, spelled out


class Kind(NamedTuple):
    drawn: Any  # the name of the variable inside an expectation
    name: str  # of the law; "support" is the integral over a regular model's support, which is no chance
    groups: tuple[Any, ...] = ()  # variables that share one are independent
    density: Any = None  # of a support: the function that integrates to 1, and which argument is integrated


@dataclass(frozen=True)
class Law:
    kind: Kind
    indices: Member = ()  # they run over the members, which are independent
    parameters: tuple[Expr, ...] = ()

    @property
    def name(self) -> str:
        return self.kind.name

    def entry(self, *indices: Index) -> Atom:
        return atom("variable", data=self.kind.drawn, indices=indices)

    def entries(self, expr: Expr) -> set[Atom]:
        """Those of its variable that no expectation inside has bound."""
        own = (each for each in all_atoms(expr) if each.head == "variable" and each.data == self.kind.drawn)
        return {each for each in own if not each.indices or each.indices[0].size != OUTCOME}

    def members(self, expr: Expr) -> set[Member]:
        return {each.indices[: len(self.indices)] for each in self.entries(expr)}

    def moved(self, expr: Expr, member: Member, to: "Law | None" = None) -> Expr:
        """With another member, of this variable or of another, in the place of each that it holds."""
        rest = len(self.indices)
        return substitute(
            expr, {each: (to or self).entry(*member, *each.indices[rest:]) for each in self.entries(expr)}
        )

    @property
    def is_identical(self) -> bool:
        """Whether all members have the same parameters."""
        anonymous = tuple(Index("", None) for _ in self.indices)
        return all(free(self.moved(each, anonymous)).isdisjoint(self.indices) for each in self.parameters)

    def covers(self, member: Member) -> bool:
        return all(index.lies_in(own.size) for index, own in zip(member, self.indices, strict=True))

    def at(self, member: Member) -> tuple[Expr, ...]:
        """One member's parameters, which are known to be valid only in the law's own range."""
        if not (self.covers(member) or self.is_identical):
            raise GiveUp("an index runs past the range that the distribution is given for")
        return tuple(rename(each, dict(zip(self.indices, member, strict=True))) for each in self.parameters)

    def label(self) -> Atom:
        return bind("law", self.indices, *self.parameters, data=self.kind)

    def normal(self, ctx: Context) -> "Law":
        return replace(self, parameters=tuple(map(ctx.normal, self.parameters)))


def is_random(expr: Expr, laws: Iterable[Law]) -> bool:
    return any(law.entries(expr) for law in laws)


def closed(ctx: Context, head: str, body: Expr, laws: Sequence[Law]) -> Atom:
    outcome, parts = ctx.fresh(OUTCOME), [body, *(law.label() for law in laws)]
    entries = (each for part in parts for law in laws for each in law.entries(part))
    values: dict[Atom, Expr] = {each: each.rebuilt((), (outcome, *each.indices)) for each in entries}
    return bind(head, [outcome], *(substitute(part, values) for part in parts))


def opened(ctx: Context, mean: Atom) -> tuple[Expr, tuple[Law, ...]]:
    if ("opened", mean) not in ctx.memo:
        ctx.spend(2 + len(mean.name) // 80)
        outcome = ctx.fresh(OUTCOME)
        parts = [rename(part, {mean.bound[0]: outcome}) for part in mean.operands]
        entries = (each for part in parts for each in all_atoms(part) if each.indices[:1] == (outcome,))
        values: dict[Atom, Expr] = {each: each.rebuilt((), each.indices[1:]) for each in entries}
        body, *labels = (substitute(part, values) for part in parts)
        ctx.memo["opened", mean] = body, tuple(_law(ctx, label) for label in labels)
    return ctx.memo["opened", mean]


def in_normal_form(ctx: Context, mean: Atom) -> tuple[Expr, tuple[Law, ...]]:
    """The body as it was written, with laws that can be compared."""
    body, laws = opened(ctx, mean)
    return body, tuple(law.normal(ctx) for law in laws)


def _law(ctx: Context, label: Atom) -> Law:
    names = {index: ctx.fresh(index.size) for index in label.bound}
    return Law(label.data, tuple(names.values()), tuple(rename(each, names) for each in label.operands))


def joined(first: Sequence[Law], second: Sequence[Law]) -> tuple[Law, ...] | None:
    """The laws of both, unless they give one variable two. An integral is joined only to its like."""
    laws = {law.kind.drawn: law for law in (*second, *first)}
    is_mixed = len(laws) > 1 and any(law.name == "support" for law in laws.values())
    if is_mixed or any(laws[law.kind.drawn].label() != law.label() for law in second):
        return None
    return tuple(sorted(laws.values(), key=lambda law: str(law.kind.drawn)))
