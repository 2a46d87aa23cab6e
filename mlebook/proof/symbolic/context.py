"""What is known during one proof, and how much work is left."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sympy import Expr

from mlebook.notation.domains import Domain
from mlebook.notation.tree import Size
from mlebook.proof.symbolic.terms import Atom, GiveUp, Index, rename

Signs = frozenset[int]  # the signs that an expression may take, wherever it is defined
POSITIVE, NEGATIVE, NIL = frozenset({1}), frozenset({-1}), frozenset({0})
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | NIL, NEGATIVE | NIL, POSITIVE | NEGATIVE
ANY = NONZERO | NIL


class OutOfWork(Exception):
    """Work is counted, not timed, so a verdict is the same on every machine."""


@dataclass(frozen=True)
class Rule:
    """The sum over `bound` of the product of `factors` equals `value`, for all free indices."""

    bound: tuple[Index, ...]
    factors: tuple[Expr, ...]
    value: Expr


@dataclass(frozen=True)
class Theory:
    """The rules for one kind of mathematics. The kernel adds up the theories that it trusts."""

    # By op: (lowering, node, env, row, column).
    lowerings: Mapping[str, Callable[..., Expr]] = field(default_factory=dict)
    # By head: (ctx, atom); then also with the derivative of a part, and with the signs of a part.
    normal_forms: Mapping[str, Callable[..., Expr]] = field(default_factory=dict)
    slopes: Mapping[str, Callable[..., Expr]] = field(default_factory=dict)
    signs: Mapping[str, Callable[..., Signs]] = field(default_factory=dict)
    conditions: Mapping[str, Callable[..., bool]] = field(
        default_factory=dict
    )  # by kind: (prover, condition)
    bounds: tuple[Callable[..., Iterator[Signs]], ...] = ()  # (ctx, left less right, depth, strict)
    arguments: tuple[Callable[..., Iterator[Signs]], ...] = ()  # the same, for any polynomial in normal form

    def __or__(self, other: "Theory") -> "Theory":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Theory(
            *(mine + theirs if isinstance(mine, tuple) else mine | theirs for mine, theirs in pairs)
        )


class Context(ABC):
    """Simplifying needs signs, and signs need simplifying; each reaches the other through here."""

    def __init__(self, theory: Theory, work: int, unroll: bool) -> None:
        self.theory, self.work = theory, work
        self.unroll = unroll  # whether ranges of a fixed size are written out
        self.domains: dict[Any, Domain] = {}
        self.constrained: set[Any] = set()  # the variables that hypotheses mention
        self.families: set[Any] = set()  # variables whose indices have no last value
        self.symmetric: list[Atom] = []  # the general entry of each symmetric matrix
        self.definite: list[tuple[Atom, Signs]] = []
        self.facts: list[tuple[Expr, Signs]] = []  # each holds for all its free indices
        self.supports: dict[Any, Expr] = {}  # by name, something that is not negative at any of its indices
        self.averaged: dict[Atom, None] = {}  # the expectations met so far that have no closed form
        self.rules: list[Rule] = []
        self.equations: list[Expr] = []  # known to be zero, with no term to solve for
        self.inverses: set[Atom] = set()
        self.memo: dict[Any, Any] = {}
        self._serial = 0

    def spend(self, amount: int) -> None:
        self.work -= amount
        if self.work < 0:
            raise OutOfWork

    @contextmanager
    def rationed(self, amount: int) -> Iterator[None]:
        """Abandon one line of attack if it uses up its share, so that the others get their turn."""
        held_back = max(0, self.work - amount)
        self.work -= held_back
        try:
            yield
        except (OutOfWork, GiveUp):
            pass
        finally:
            self.work += held_back
        self.spend(0)

    def fresh(self, size: Size | None) -> Index:
        self._serial += 1
        return Index(f"#{self._serial:06}", size)

    def opened(self, binder: Atom, indices: Iterable[Index] | None = None) -> tuple[tuple[Index, ...], Expr]:
        """A binder's body, under fresh indices or the ones given."""
        new = tuple(self.fresh(index.size) for index in binder.bound) if indices is None else tuple(indices)
        self.spend(1 + len(binder.name) // 40)
        return new, rename(binder.operands[0], dict(zip(binder.bound, new, strict=True)))

    def is_instance(self, entry: Atom, general: Atom) -> bool:
        """Whether what is known of a variable's general entry covers this one."""
        in_range = (own.lies_in(any_.size) for own, any_ in zip(entry.indices, general.indices, strict=False))
        return entry.data == general.data and (entry.data not in self.families or all(in_range))

    def places(self, size: Size | None) -> range | None:
        """The values of an index whose range is to be written out."""
        if self.unroll and size and not size.name:
            self.spend(size.offset)
            return range(1, size.offset + 1)
        return None

    @abstractmethod
    def normal(self, expr: Expr) -> Expr:
        """An equal expression in normal form, defined wherever `expr` is."""

    @abstractmethod
    def signs(self, expr: Expr, depth: int = 2, strict: bool = True) -> Signs:
        """Unless `strict`, the search stops once one sign is ruled out."""

    @abstractmethod
    def is_zero(self, expr: Expr) -> bool: ...
