"""Taking a step case by case. The outcome of each test is put in the environment, under the test itself."""

from collections.abc import Callable

from mlebook.notation.shapes import subtract
from mlebook.notation.tree import Node, Nudge, number
from mlebook.proof.symbolic.lowering import Env, Lowering
from mlebook.proof.symbolic.suppositions import (
    ALLOWED,
    Prover,
    can_single_out,
    in_each_case,
    is_outermost,
    particular,
)
from mlebook.proof.symbolic.terms import ZERO, all_atoms, substitute

ON_EDGE = "on edge"  # the outcome of a test that a derivative's nudge could tip either way
MAX_KINKS = 3


def singled_out(ctx: Prover, env: Env) -> Env:
    """With a particular place for each of the claim's indices that something will be supposed about."""
    problem = ctx.problem
    shared = {index for each in problem.premises for index in each.indices}
    if can_single_out(problem):
        shared.update(*(node.free for node in _nodes(ctx) if node.op in ("holds", "greatest", "optimum")))
    return {index: particular(ctx, at.size) if index in shared else at for index, at in env.items()}


def _nodes(ctx: Prover) -> list[Node]:
    return [node for each in (ctx.problem.claim, *ctx.problem.premises) for node in each.nodes()]


def splits(ctx: Prover, env: Env) -> tuple[list[Node], list[Node]]:
    """The tests, and the absolute values, that have one value in the whole step. Inner ones come first."""
    nodes = sorted(dict.fromkeys(_nodes(ctx)), key=lambda node: node.depth)
    tests = {test for node in nodes if node.op == "cases" for test in node.args[1::2]}
    kinks = [node for node in nodes if node.op == "function" and node.data == "abs"]
    return (
        [
            node
            for node in nodes
            if node in tests and is_outermost(ctx.problem, node, env, may_be_nudged=True)
        ],
        [node for node in kinks if is_outermost(ctx.problem, node, env)][:MAX_KINKS],
    )


def in_all_cases(ctx: Prover, nodes: list[Node], env: Env, goal: Callable[[Env], bool]) -> bool:
    """Whether the goal is met for each sign of each test's difference, and of what is in each |u|."""
    if not nodes:
        return goal(env)
    first, lowering = nodes[0], Lowering(ctx)
    gap = lowering.whole(subtract(*(*first.args, number(0))[:2]), env)
    is_nudged = any(isinstance(item, Nudge) for item in first.free)
    if is_nudged:  # a test stays as it is under a small enough nudge only if it is continuous and has room
        is_safe = all(each.kind == "kink" for each in lowering.conditions)
        is_safe &= all(each.head in ("variable", "nudge", "abs", "exp", "sum") for each in all_atoms(gap))
    else:
        is_safe = all(map(ctx.is_met, lowering.conditions))
    if not is_safe:
        return in_all_cases(ctx, nodes[1:], env, goal)

    def rest(sign: int) -> bool:
        outcome = (
            ON_EDGE if is_nudged and not sign else int(first.op == "holds" and sign in ALLOWED[first.data[0]])
        )
        return in_all_cases(ctx, nodes[1:], {**env, first: outcome}, goal)

    return in_each_case(ctx, substitute(gap, dict.fromkeys(lowering.nudges.values(), ZERO)), rest)
