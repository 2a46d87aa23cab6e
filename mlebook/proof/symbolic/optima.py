"""A maximum is lowered to the point that reaches it. Guesses come from anywhere; `summits` has the rules."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, permutations
from typing import cast

from sympy import Expr, Rational

from mlebook.notation.domains import REAL
from mlebook.notation.shapes import subtract
from mlebook.notation.tree import Node, Nudge, Relation, Variable
from mlebook.proof.symbolic import matrices, summits
from mlebook.proof.symbolic.context import NONZERO, POSITIVE
from mlebook.proof.symbolic.hypotheses import Hypothesis, suppose
from mlebook.proof.symbolic.implications import concludes, lies_in, suppose_signs
from mlebook.proof.symbolic.lowering import Condition, Env, Lowering, Side
from mlebook.proof.symbolic.monotone import peeled, same_sign
from mlebook.proof.symbolic.suppositions import (
    Prover,
    is_outermost,
    particular,
    quick_signs,
    supposing,
    tried,
)
from mlebook.proof.symbolic.terms import (
    ZERO,
    GiveUp,
    Index,
    all_atoms,
    atom,
    bind,
    count,
    free,
    is_a,
    place,
    reachable,
    rename,
    substitute,
)
from mlebook.proof.symbolic.unknowns import Unknown, is_defined, roots

WORK_PER_GUESS = 25_000
MAX_GUESSES = 8
MAX_ORDERS = 2
MAX_WRITTEN_OUT = 3


def winner(ctx: Prover, body: Expr, index: Index) -> Index:
    """A place where a body, which is defined throughout its range, is greatest."""
    plain = ctx.normal(peeled(ctx, body, lambda part: index in free(part)))
    if (known := bind("table", [index], plain)) not in ctx.winners:
        ctx.winners[known] = particular(ctx, index.size)
    best = ctx.winners[known]
    suppose(ctx, *(Hypothesis(">=", rename(each, {index: best}) - each) for each in (plain, body)))
    return best


def greatest(lowering: Lowering, node: Node, env: Env, *_: Side) -> Expr:
    ctx, inner = cast(Prover, lowering.ctx), Lowering(lowering.ctx)
    if not is_outermost(ctx.problem, node, env):
        raise GiveUp(
            "the largest of a list cannot be differentiated, or taken inside a sum or an expectation"
        )
    index = ctx.fresh(node.data[0].dim.size)
    body = inner.entry(node.args[0], {**env, node.data[0]: index})
    if (unmet := _unmet(ctx, inner.conditions)) or not ctx.has_sign(count(index.size), POSITIVE):
        return _unsettled(lowering, unmet or [Condition("attained", (ZERO,), node.args[0].source)])
    if (places := ctx.places(index.size)) and len(places) <= MAX_WRITTEN_OUT:
        values = (rename(body, {index: place(number)}) for number in places)
        return reduce(lambda one, other: (one + other + atom("abs", one - other)) / 2, values)
    return rename(body, {index: winner(ctx, body, index)})


def _unmet(ctx: Prover, conditions: list[Condition]) -> list[Condition]:
    return [each for each in dict.fromkeys(conditions) if not ctx.is_met(each)]


def _unsettled(lowering: Lowering, unmet: list[Condition]) -> Expr:
    """No value is known. What is missing is reported, with a last condition that nothing meets."""
    lowering.conditions += [replace(each, is_implied=False) for each in unmet]
    lowering.conditions.append(Condition("unsettled", (ZERO,), "", is_implied=False))
    return atom("unsettled")


@dataclass(frozen=True)
class _Climb:
    """One variable of a maximum, and the constraints on it. Each of those holds for all its free indices."""

    x: Unknown
    limits: list[Hypothesis]
    hints: list[Expr]

    @property
    def plane(self) -> Expr | None:
        flat = (each.difference for each in self.limits if each.relation == "=")
        return next((each for each in flat if all(index.is_fixed for index in free(each))), None)

    @property
    def is_of_definite_matrices(self) -> bool:
        tables = (each.difference for each in self.limits if each.relation == "succ")
        return any(each.operands[0] == self.x.at(*each.bound) for each in tables)

    def allows(self, ctx: Prover, point: Expr) -> bool:
        return (
            (point in self.hints or is_defined(ctx, point))
            and lies_in(ctx, point, ctx.domains[self.x.name])
            and all(
                concludes(ctx, self.x.put(ctx, each.difference, point), each.relation) for each in self.limits
            )
        )


def optimum(lowering: Lowering, node: Node, env: Env, row: Side, column: Side) -> Expr:
    ctx = cast(Prover, lowering.ctx)
    if any(isinstance(item, Nudge) or (isinstance(item, Variable) and item in env) for item in node.free):
        raise GiveUp("a maximum cannot be differentiated, or taken inside an expectation")
    signature = (node, *map(env.get, node.free))
    if signature not in lowering.memo:
        found = _settled(ctx, node, env)
        lowering.memo[signature] = _unsettled(lowering, found) if isinstance(found, list) else found
    value = lowering.memo[signature]
    return ctx.opened(value, filter(None, (row, column)))[1] if is_a(value, "table") else value


def _settled(ctx: Prover, node: Node, env: Env) -> Expr | list[Condition]:
    """The point or the value; or else what could not be proved."""
    inner, (variables, sense, is_point) = Lowering(ctx), node.data
    ctx.domains |= {each.key: each.domain for each in variables}
    limits = [_limit(inner, test, env) for test in node.args[2:]]
    if unmet := _unmet(ctx, inner.conditions):
        return unmet
    inner = Lowering(ctx)
    body, where = inner.entry(node.args[0], env), inner.whole(node.args[1], env)
    if limits and not all(index.is_fixed for index in free(body)):
        raise GiveUp("a maximum with constraints cannot depend on an index")
    climbs = _climbs(ctx, node, env, body, limits)
    with supposing(ctx):
        for limit in (each for each in limits if each.relation != "="):
            suppose_signs(ctx, limit)
        if unmet := _unmet(ctx, inner.conditions):
            return unmet
        orders = islice(permutations(climbs), MAX_ORDERS)
        points = next(filter(None, (_in_turn(ctx, sense * body, order, is_point) for order in orders)), None)
    # The constraints were supposed above; that anything meets them is proved only here.
    if not points or (limits and not all(each.allows(ctx, points[each.x]) for each in climbs)):
        kind = ("highest" if sense > 0 else "lowest") + " point" * is_point
        return [Condition(kind, (ZERO,), node.args[0].source)]
    value = where if is_point else body
    for x, point in points.items():
        value = x.put(ctx, value, point)
    return value


def have_same_maximisers(ctx: Prover, claim: Relation, env: Env) -> bool:
    """Two arg max over one range are equal as sets if their bodies rise together, whatever that set is.

    A body that is monotone, or depends on nothing else, is left to the rules that find its maximum.
    """
    left, right = claim.left, claim.right
    if claim.relation != "=" or not _are_comparable(left, right):
        return False
    ctx.domains |= {each.key: each.domain for each in left.data.variables}
    names = {theirs: own.key for own, theirs in zip(left.data.variables, right.data.variables, strict=True)}
    lowering, sides = Lowering(ctx), ((left, env), (right, {**env, **names}))
    mine, theirs = ([_limit(lowering, test, own) for test in node.args[2:]] for node, own in sides)
    if _unmet(ctx, lowering.conditions) or _outline(ctx, mine) != _outline(ctx, theirs):
        return False
    lowering = Lowering(ctx)
    first, second = (node.data.sense * lowering.entry(node.args[0], own) for node, own in sides)
    for limit in (each for each in mine if each.relation != "="):
        suppose_signs(ctx, limit)
    unknowns = [Unknown(each.key) for each in left.data.variables]
    if _unmet(ctx, lowering.conditions):
        return False
    x, form = unknowns[0], ctx.normal(first)
    if left.is_scalar and x.is_smooth(ctx, form) and quick_signs(ctx, x.slope(ctx, form)) <= NONZERO:
        return False
    return summits.rise_together(ctx, first, second, lambda part: any(x.is_in(part) for x in unknowns))


def _are_comparable(left: Node, right: Node) -> bool:
    if not all(side.op == "optimum" and side.data.is_point for side in (left, right)):
        return False
    mine, theirs = (
        [(each.domain, each.axes, [dim.size for dim in each.lengths]) for each in node.data.variables]
        for node in (left, right)
    )
    return mine == theirs and bool(left.free or any(node.op == "unknown" for node in left.walk()))


def _outline(ctx: Prover, limits: list[Hypothesis]) -> set[tuple[str, Expr]]:
    return {
        (each.relation, bind("table", sorted(x for x in free(form) if not x.is_fixed), form))
        for each in limits
        for form in [ctx.normal(each.difference)]
    }


def _limit(lowering: Lowering, test: Node, env: Env) -> Hypothesis:
    relation, own = test.data
    is_indexed = any(isinstance(env.get(item), Index) and not env[item].is_fixed for item in test.free)
    if relation == "!=" or is_indexed or not (test.args[0].is_scalar or relation == "succ"):
        raise GiveUp("a maximum can be constrained only by linear equations and inequalities")
    env = {**env, **{index: lowering.ctx.fresh(index.dim.size) for index in own}}
    return Hypothesis(relation, lowering.whole(subtract(*test.args), env))


def _unknowns(node: Node, body: Expr, limits: list[Hypothesis]) -> list[Unknown]:
    unknowns = [
        Unknown(
            each.key,
            tuple(dim.size for dim in (node.args[1].shape if each.axes else each.shape) if not dim.is_one),
        )
        for each in node.data.variables
    ]
    for x, variable in zip(unknowns, node.data.variables, strict=True):
        parts = (body, *(each.difference for each in limits))
        entries = (each for part in parts for each in all_atoms(part) if each.data == x.name)
        if variable.axes and (
            unknowns[1:]
            or variable.lengths
            or not all(
                len(each.indices) == len(x.sizes) == 1 and each.indices[0].lies_in(x.sizes[0])
                for each in entries
            )
        ):
            raise GiveUp("a family can vary only as one vector")
    return unknowns


def _climbs(ctx: Prover, node: Node, env: Env, body: Expr, limits: list[Hypothesis]) -> list[_Climb]:
    unknowns = _unknowns(node, body, limits)
    for limit in limits:
        held = [x for x in unknowns if x.is_in(limit.difference)]
        entry = ctx.opened(limit.difference)[1] if limit.relation == "succ" else limit.difference
        if len(held) != 1 or not held[0].is_linear(ctx, entry):
            raise GiveUp("each constraint of a maximum must be linear, and bear on one of its variables")
    claimed = _claimed(ctx, node, env)
    return [
        _Climb(
            x,
            [each for each in limits if x.is_in(each.difference)],
            [ctx.opened(each, [place(at)])[1] if unknowns[1:] else each for each in claimed],
        )
        for at, x in enumerate(unknowns, 1)
    ]


def _claimed(ctx: Prover, node: Node, env: Env) -> list[Expr]:
    """The other side of the step, if it is defined, is the first guess."""
    sides = [ctx.problem.claim.left, ctx.problem.claim.right]
    other = sides[sides[0] is node]
    if node not in sides or not node.data.is_point or any(each.op == "optimum" for each in other.walk()):
        return []
    lowering = Lowering(ctx)
    value = lowering.whole(other, env)
    return [] if _unmet(ctx, lowering.conditions) else [value]


def _in_turn(
    ctx: Prover, height: Expr, order: tuple[_Climb, ...], is_strict: bool
) -> dict[Unknown, Expr] | None:
    """Maximise over each variable for all values of the later ones."""
    points: dict[Unknown, Expr] = {}
    for climb in order:
        x, plain = climb.x, peeled(ctx, height, climb.x.is_in)
        for point in islice(_distinct(ctx, x, _guesses(ctx, plain, climb)), MAX_GUESSES):
            if tried(ctx, WORK_PER_GUESS, climb.allows, ctx, point) and _is_best(
                ctx, plain, climb, point, is_strict
            ):
                break
        else:
            return None
        points = {other: x.put(ctx, value, point) for other, value in points.items()} | {x: point}
        height = x.put(ctx, height, point)
    return points


def _distinct(ctx: Prover, x: Unknown, guesses: Iterator[Expr]) -> Iterator[Expr]:
    seen = set()
    for guess in (each for each in guesses if not x.is_in(each)):
        if (form := tried(ctx, WORK_PER_GUESS, ctx.normal, guess)) is not None and form not in seen:
            seen.add(form)
            yield guess


def _is_best(ctx: Prover, height: Expr, climb: _Climb, point: Expr, is_strict: bool) -> bool:
    question = (ctx, height, climb.x, point, is_strict)
    if climb.is_of_definite_matrices:
        return bool(tried(ctx, WORK_PER_GUESS, summits.by_log_determinant, *question[:-1]))
    return bool(
        tried(ctx, WORK_PER_GUESS, summits.by_concavity, *question, climb.plane)
        if climb.x.sizes
        else tried(ctx, WORK_PER_GUESS, summits.by_slopes, *question)
    ) or bool(tried(ctx, WORK_PER_GUESS // 4, summits.by_comparison, *question))


def _guesses(ctx: Prover, height: Expr, climb: _Climb) -> Iterator[Expr]:
    yield from climb.hints
    yield from tried(ctx, WORK_PER_GUESS, _stationary, ctx, height, climb) or ()
    x, values = climb.x, ctx.domains[climb.x.name]
    if x.sizes:
        return
    yield from map(Rational, values.values or [end.value for end in (values.lower, values.upper) if end])
    kinks = (each.operands[0] for each in reachable(height, "abs", "step"))
    with suppress(GiveUp):
        for edge in (*(each.difference for each in climb.limits), *kinks):
            for root in roots(ctx, edge, x.at()):
                if len(own := [index for index in free(root) - free(height) if not index.is_fixed]) != 1:
                    yield from [root] * (not own)
                elif is_defined(ctx, root):  # a bound for each index: the tightest is the largest or least
                    yield from (rename(root, {own[0]: winner(ctx, sign * root, own[0])}) for sign in (1, -1))


def _stationary(ctx: Prover, height: Expr, climb: _Climb) -> list[Expr]:
    """Roots of the slope; for an array, entry by entry with a Lagrange multiplier, or by one Newton step."""
    x = climb.x
    summits.leave_out_the_ends(ctx, x)
    indices = tuple(map(ctx.fresh, x.sizes))
    slope = x.slope(ctx, next(summits.levelled(ctx, height)), *indices)
    if climb.is_of_definite_matrices:
        return list(_stationary_matrices(ctx, slope, x, indices))
    if not indices:
        kinks = list(filter(x.is_in, reachable(slope, "abs")))[:1]
        slopes = [substitute(slope, {each: sign * each.operands[0]}) for each in kinks for sign in (1, -1)]
        return [
            root
            for each in slopes or [slope]
            for form in same_sign(ctx, each)
            for root in roots(ctx, form, x.at())
        ]
    multiplier = Unknown(ctx.fresh(None).name).at()
    ctx.domains[multiplier.data] = REAL
    if climb.plane is not None:
        slope -= multiplier * x.slope(ctx, climb.plane, *indices)
    found = [
        atom("table", root, bound=indices) for root in roots(ctx, slope, x.at(*indices)) if not x.is_in(root)
    ]
    if climb.plane is not None:
        return [
            ctx.normal(substitute(each, {multiplier: value}))
            for each in found
            for value in roots(ctx, x.put(ctx, climb.plane, each), multiplier)
        ]
    if found or indices[1:]:
        return found
    row, column = ctx.fresh(x.sizes[0]), ctx.fresh(x.sizes[0])
    bend = atom("table", -x.slope(ctx, rename(slope, {indices[0]: row}), column), bound=(row, column))
    inner = ctx.fresh(x.sizes[0])
    start = x.replaced(ctx, rename(slope, {indices[0]: inner}), lambda *_: ZERO)
    step = atom("sum", atom("inverse", bend, indices=(indices[0], inner)) * start, bound=(inner,))
    return [atom("table", step, bound=indices)]


def _stationary_matrices(ctx: Prover, slope: Expr, x: Unknown, indices: tuple[Index, ...]) -> Iterator[Expr]:
    """Clear the inverses from the slope, and solve for an entry."""
    for form in (twice for once in matrices.multiples(ctx, slope) for twice in matrices.multiples(ctx, once)):
        for root in roots(ctx, form, ctx.normal(x.at(*indices))):
            yield atom("table", root, bound=indices)
