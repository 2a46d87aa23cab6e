"""The theory of cases and maxima.

A test whose outcome the kernel has supposed is in the environment. Any other is written with "step",
which is 1 where its operand is positive and 0 elsewhere.
"""

from collections.abc import Callable
from itertools import combinations
from typing import cast

from sympy import Add, Expr, Rational

from mlebook.notation.tree import Node, Nudge
from mlebook.proof.symbolic import optima
from mlebook.proof.symbolic.context import NONNEGATIVE, POSITIVE, Context, Theory
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.lowering import Env, Lowering, Side
from mlebook.proof.symbolic.rational import factorise
from mlebook.proof.symbolic.splitting import ON_EDGE
from mlebook.proof.symbolic.suppositions import ALLOWED, Prover
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    GiveUp,
    all_atoms,
    atom,
    raised,
)
from mlebook.proof.symbolic.unknowns import is_defined


def _test(lowering: Lowering, node: Node, env: Env, *_: Side) -> Expr:
    if env.get(node) in (0, 1):
        return Rational(env[node])
    gap = lowering.entry(node.args[0], env) - lowering.entry(node.args[1], env)
    lowering.need("kink", f"{node.args[0].source} - ({node.args[1].source})", gap)
    above, below = atom("step", gap), atom("step", -gap)
    return Add(*({1: above, -1: below, 0: 1 - above - below}[sign] for sign in ALLOWED[node.data[0]]))


def _cases(lowering: Lowering, node: Node, env: Env, row: Side, column: Side) -> Expr:
    if any(env.get(test) == ON_EDGE for test in node.args[1::2]):
        return _joined(lowering, node, env, row, column)
    tests = [lowering.entry(test, env) for test in node.args[1::2]]
    start, is_known = len(lowering.conditions), all(test.is_Rational for test in tests)
    rest = Rational(not any(tests)) if is_known else 1 - Add(*tests)
    chosen = [
        (lowering.entry(value, env, row, column), weight)
        for value, weight in zip(node.args[::2], [*tests, rest], strict=False)
        if weight != 0
    ]
    if len(node.args) % 2 == 0:
        lowering.need("covering", node.source, rest)
    elif len(tests) > 1:
        lowering.need("exclusive", node.source, rest)
    if not is_known:
        lowering.disown(start)  # a value need only be defined in its own case
        return Add(*(value * weight for value, weight in chosen))
    if chosen[1:] and any(isinstance(item, Nudge) for item in node.free):
        raise GiveUp("cases that overlap cannot be differentiated")
    for value, _ in chosen[1:]:
        lowering.need("consistent", node.source, value - chosen[0][0])
    return chosen[0][0] if chosen else ZERO


def _joined(lowering: Lowering, node: Node, env: Env, row: Side, column: Side) -> Expr:
    """Where cases meet there is a derivative if they have the same value and the same slope."""
    tests, nudges = node.args[1::2], [item for item in node.free if isinstance(item, Nudge)]
    if nudges[1:] or not all(test in env for test in tests):
        raise GiveUp("cases can be differentiated only once where they meet")
    near = [env[test] for test in tests]
    if any(env[one] and env[other] for one, other in combinations(tests, 2)) and len(node.args) % 2:
        raise GiveUp("the cases may overlap where they meet")
    if len(node.args) % 2:
        near.append(1 not in near)
    else:
        scratch = Lowering(lowering.ctx)
        if lowering.ctx.normal(1 - Add(*(scratch.entry(test, env) for test in tests))) != 0:
            raise GiveUp("the cases may overlap or leave a gap where they meet")
    first, *others = (
        lowering.entry(value, env, row, column)
        for value, is_near in zip(node.args[::2], near, strict=True)
        if is_near
    )
    by = lowering.nudges.get(nudges[0])
    for gap in (other - first for other in others):
        lowering.need("consistent", node.source, gap)
        lowering.need("smooth", node.source, derivative(lowering.ctx, gap, by) if by else ZERO)
    return first


def _ratio(lowering: Lowering, node: Node, env: Env, *_: Side) -> Expr:
    """The c for which top = c × bottom. Where both vanish, what cancels need not be nonzero."""
    ctx = cast(Prover, lowering.ctx)
    top, bottom = (lowering.entry(each, env) for each in node.args)
    if 0 in ctx.signs(bottom) and not ctx.is_zero(bottom):
        ratio = ctx.normal(top * raised(bottom, -1))
        if is_defined(ctx, ratio) and ctx.is_zero(top - ratio * bottom):
            return ratio
    lowering.need("nonzero", node.args[1].source, bottom)
    return top * raised(bottom, -1)


def _normal_step(ctx: Context, step: Atom) -> Expr:
    gap = ctx.normal(step.operands[0])
    if (known := ctx.signs(gap)) == POSITIVE or 1 not in known:
        return ONE if known == POSITIVE else ZERO
    return atom("step", ctx.normal(gap / abs(factorise(ctx, gap)[0])))


def _slope_of_step(ctx: Context, step: Atom, _: Callable[[Expr], Expr]) -> Expr:
    """Only a derivative in the claim comes with the condition that keeps it away from the jump."""
    if not any(each.head == "nudge" for each in all_atoms(step)):
        raise GiveUp("cases may jump")
    return ZERO


NEEDS = {
    "unsettled": "",
    "attained": "the list ${}$ not to be empty",
    "highest": "${}$ to reach a maximum",
    "lowest": "${}$ to reach a minimum",
    "highest point": "${}$ to have its maximum at exactly one point",
    "lowest point": "${}$ to have its minimum at exactly one point",
    "covering": "exactly one case of ${}$ to apply",
    "exclusive": "the cases of ${}$ not to overlap",
    "smooth": "the cases of ${}$ to have one slope where they meet",
    "consistent": "the cases of ${}$ to agree where they meet",
}
THEORY = Theory(
    lowerings={
        "holds": _test,
        "cases": _cases,
        "ratio": _ratio,
        "greatest": optima.greatest,
        "optimum": optima.optimum,
    },
    normal_forms={"step": _normal_step},
    slopes={"step": _slope_of_step},
    conditions={
        **dict.fromkeys(
            ["covering", "consistent", "smooth"], lambda ctx, condition: ctx.is_zero(condition.operands[0])
        ),
        "exclusive": lambda ctx, condition: ctx.has_sign(condition.operands[0], NONNEGATIVE),
    },
)
