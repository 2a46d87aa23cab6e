"""Arguing under something that is supposed for a while: a premise, one of several cases, a range."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from sympy import Expr, Mul, Rational

from mlebook.notation.tree import Index as Letter
from mlebook.notation.tree import Node, Nudge, Problem, Size, Variable, variables_in
from mlebook.proof.symbolic.context import NEGATIVE, NIL, POSITIVE, Context, Signs
from mlebook.proof.symbolic.hypotheses import SIGNS, Hypothesis, suppose
from mlebook.proof.symbolic.lowering import Condition, Env
from mlebook.proof.symbolic.rational import factorise
from mlebook.proof.symbolic.signs import by_form, powered
from mlebook.proof.symbolic.terms import GiveUp, Index, free, raised, reachable

ALLOWED = SIGNS | {"=": NIL}
MAX_VALUES = 6
QUICK_WORK = 1_500


class Prover(Context):
    """What the rules for choices may ask of the kernel."""

    problem: Problem
    winners: dict[Expr, Index]  # where each list that has been met is largest

    @abstractmethod
    def is_met(self, condition: Condition) -> bool: ...

    @abstractmethod
    def has_sign(self, expr: Expr, allowed: Signs) -> bool: ...

    @abstractmethod
    def is_whole(self, expr: Expr) -> bool: ...

    @abstractmethod
    def holds(self, difference: Expr, relation: str) -> bool: ...


@contextmanager
def supposing(ctx: Context) -> Iterator[None]:
    """Whatever is learnt inside is forgotten afterwards, except the ranges of new names."""
    before: dict[str, Any] = {
        name: known for name, known in vars(ctx).items() if isinstance(known, list | dict | set)
    }
    before.pop("needs", None)  # a report, and not knowledge
    vars(ctx).update({name: copy(known) for name, known in before.items()})
    try:
        yield
    finally:
        before["domains"], before["families"] = ctx.domains | before["domains"], ctx.families
        vars(ctx).update(before)


def tried(ctx: Context, work: int, argument: Callable[..., Any], *arguments: Any) -> Any:
    """What an argument finds within its share of work, or None. It leaves nothing behind."""
    with supposing(ctx), ctx.rationed(work):
        return argument(*arguments)
    return None


def quick_signs(ctx: Context, expr: Expr) -> Signs:
    """For an expression that may well take either sign, and on which a full search would be wasted."""
    if (question := ("quick signs", expr, len(ctx.facts))) not in ctx.memo:
        ctx.memo[question] = tried(ctx, QUICK_WORK, ctx.signs, expr) or by_form(ctx, expr)
    return ctx.memo[question]


def suppose_sign(ctx: Prover, expr: Expr, sign: int) -> None:
    if sign and ctx.is_whole(expr):
        suppose(ctx, Hypothesis(">=", sign * expr - 1))
    suppose(ctx, Hypothesis({1: ">", 0: "=", -1: "<"}[sign], expr))


def in_each_case(ctx: Prover, expr: Expr, goal: Callable[[int], bool]) -> bool:
    """Whether the goal is met for each sign that the expression can take. It must be defined."""
    if not is_particular(expr):
        raise GiveUp("a case depends on an index")
    for each in reachable(ctx.normal(expr), "variable"):
        if 1 < len(values := ctx.domains[each.data].values or ()) <= MAX_VALUES:
            return all(_at_value(ctx, each - Rational(value), expr, goal) for value in values)
    return _by_sign(ctx, expr, goal)


def _at_value(ctx: Prover, zero: Expr, expr: Expr, goal: Callable[[int], bool]) -> bool:
    if 0 not in ctx.signs(zero):
        return True
    with supposing(ctx):
        suppose_sign(ctx, zero, 0)
        return _by_sign(ctx, expr, goal)


def _by_sign(ctx: Prover, expr: Expr, goal: Callable[[int], bool]) -> bool:
    possible = quick_signs(ctx, expr)
    for sign in sorted(possible):
        with supposing(ctx):
            if len(possible) > 1:
                suppose_sign(ctx, expr, sign)
            if not goal(sign):
                return False
    return True


def is_particular(expr: Expr) -> bool:
    """A fact is taken for every value of its free indices, so only such an expression can be given a case."""
    return all(index.is_fixed for index in free(expr))


def particular(ctx: Prover, size: Size | None) -> Index:
    """One place in a range, about which things can be supposed that do not hold of the others."""
    if not can_single_out(ctx.problem):
        raise GiveUp("the checker cannot single out an index that is shifted or used as a number")
    return Index("@" + ctx.fresh(size).name, size)


def can_single_out(problem: Problem) -> bool:
    """Elsewhere a fixed index with a size is the last place, which matters only to its value as a number."""
    for node in problem.nodes():
        indices = (
            node.data[1] if node.op == "variable" else node.data if node.op in ("component", "delta") else ()
        )
        if node.op == "index" or any(index and index.shift for index in indices):
            return False
    return True


def is_outermost(problem: Problem, node: Node, env: Env, may_be_nudged: bool = False) -> bool:
    """Whether nothing in it is summed over, averaged over, differentiated by or bound outside it."""
    relations = (problem.claim, *problem.premises, *problem.hypotheses)
    names = variables_in(*(side for each in relations for side in (each.left, each.right)))
    names -= {each.data[0] for each in problem.nodes() if each.op == "law"}
    return all(
        (item in names and item not in env)
        if isinstance(item, Variable)
        else isinstance(item, Letter)
        and bool(item.position or (isinstance(at := env.get(item), Index) and at.is_fixed))
        for item in node.free
        if not (may_be_nudged and isinstance(item, Nudge))
    )


def open_factors(ctx: Context, expr: Expr) -> tuple[int, list[tuple[Expr, Rational]]]:
    """The sign of the factors whose sign is known, and the other factors with their powers."""
    constant, factors = factorise(ctx, ctx.normal(expr))
    sign, rest = (constant.p > 0) - (constant.p < 0), []
    for factor, power in factors:
        if (known := powered(quick_signs(ctx, factor), power)) in (POSITIVE, NEGATIVE):
            sign *= min(known)
        else:
            rest.append((factor, power))
    return sign, rest


def core(ctx: Context, expr: Expr) -> Expr:
    """The expression over a positive multiplier."""
    sign, factors = open_factors(ctx, expr)
    return ctx.normal(Mul(sign, *(raised(factor, power) for factor, power in factors)))
