"""The theory of integrals and series: how they are lowered, differentiated and given a sign."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any

from sympy import Add, Expr, Mul

from mlebook.notation.tree import Node
from mlebook.proof.symbolic import integrals, series, trigonometry
from mlebook.proof.symbolic.context import NIL, NONNEGATIVE, NONZERO, POSITIVE, Context, Signs, Theory
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.limits import rise
from mlebook.proof.symbolic.lowering import Condition, Env, Lowering, Side
from mlebook.proof.symbolic.running import (
    CLOSED,
    COUNT,
    HALF,
    INFINITY,
    INTEGERS,
    LINE,
    UNIT,
    at,
    direction,
    is_nonnegative,
    is_smooth,
    opened,
    runner,
)
from mlebook.proof.symbolic.signs import added, multiplied, summed
from mlebook.proof.symbolic.terms import (
    ZERO,
    Atom,
    GiveUp,
    all_atoms,
    atom,
    atoms,
    is_a,
    is_whole,
    ordered,
    substitute,
    terms_of,
)

Slope = Callable[[Expr], Expr]
Body = Callable[[Expr], Expr]  # lowers a body, with this in the place of its variable


def _lowered(lowering: Lowering, node: Node, env: Env, row: Side, column: Side) -> Expr:
    if len(node.args) < 3:
        raise GiveUp("an integral needs its limits")

    def body(value: Expr) -> Expr:
        return lowering.entry(node.args[0], {**env, node.data[0]: value}, row, column)

    low, high = (lowering.entry(arg, env) for arg in node.args[1:])
    if node.op == "series":
        return _series(lowering, body, low, high, node.source)
    start = len(lowering.conditions)
    body(integrals.stretched(lowering.ctx, low, high)[1])  # for what it needs throughout the open range
    lowering.disown(start)
    return _bound(lowering, node.op, body, low, high, node.source)


def _bound(lowering: Lowering, head: str, body: Body, low: Expr, high: Expr, source: str) -> Expr:
    x, start = runner(lowering.ctx, INTEGERS if head == "series" else LINE), len(lowering.conditions)
    whole = atom(head, body(x), low, high, data=x.data, bound=x.indices)
    del lowering.conditions[start:]  # they were noted already, for the range alone
    lowering.conditions.append(Condition("ends" if head == "ends" else "convergent", (whole,), source, False))
    return whole


def _series(lowering: Lowering, body: Body, low: Expr, high: Expr, source: str) -> Expr:
    ctx = lowering.ctx
    if direction(low) or direction(high) < 0:
        raise GiveUp("a series must start at a whole number")
    start, j = len(lowering.conditions), runner(ctx, COUNT)
    for end in (low,) if direction(high) else (low, high):
        lowering.need("whole", "a limit of " + source, end)
    if not direction(high):
        lowering.need("ordered", source, high - low + 1)
    inner = len(lowering.conditions)
    body(low + j)
    if not direction(high):
        places = [{j: (high - low) * runner(ctx, CLOSED)}, _if_not_empty(ctx, high - low)]
        lowering.conditions[inner:] = [_between(ctx, each, places) for each in lowering.conditions[inner:]]
    lowering.disown(start)
    return _bound(lowering, "series", body, low, high, source)


def _if_not_empty(ctx: Context, last: Expr) -> dict[Atom, Expr]:
    """An empty sum needs nothing. So if it runs to n - 2, n may be taken as 2 plus any count."""
    offset, size = last.as_coeff_Add()
    least = ctx.domains[size.data].lower if is_a(size, "variable") else None
    return {size: runner(ctx, COUNT) - offset} if least and least.value < -offset else {}


def _between(ctx: Context, condition: Condition, places: list[dict[Atom, Expr]]) -> Condition:
    """What a finite sum needs is shown for every real number between its limits, unless it must be whole."""
    operands = tuple(reduce(substitute, places, each) for each in condition.operands)
    if condition.kind in ("power", "whole power") and (
        condition.kind == "whole power" or is_whole(condition.operands[1], ctx.domains)
    ):
        return replace(condition, kind="whole power", operands=operands)
    is_of_signs = condition.kind in ("positive", "nonnegative", "nonzero", "within", "power", "ordered")
    return replace(condition, operands=operands) if is_of_signs else condition


def _indexed(lowering: Lowering, node: Node, env: Env, ends: tuple[Expr, Expr]) -> Expr:
    """A sum over an index that is only ever used as a number."""
    return _series(
        lowering, lambda k: lowering.entry(node.args[0], {**env, node.data[0]: k}), *ends, node.source
    )


def _integral(ctx: Context, whole: Atom) -> Expr:
    return integrals.integral(ctx, *opened(ctx, whole), *whole.operands[1:])


def _area(ctx: Context, whole: Atom) -> Expr:
    body, u = opened(ctx, whole)
    return integrals.area(ctx, ctx.normal(body), u)


def _ends(ctx: Context, whole: Atom) -> Expr:
    (body, x), (low, high) = opened(ctx, whole), whole.operands[1:]
    u, place, _ = integrals.stretched(ctx, low, high)
    if not is_smooth(ctx, substitute(body, {x: place}), u, may_kink=True):
        raise GiveUp("a function may jump between its limits")
    if u.data == LINE:
        half = runner(ctx, HALF)
        up, down = (rise(ctx, at(ctx, body, x, side * half), half) for side in (1, -1))
        return ctx.normal(direction(high) * (up - down))
    closed = runner(ctx, CLOSED)
    if u.data == UNIT and is_smooth(ctx, substitute(body, {x: low + (high - low) * closed}), closed, True):
        return ctx.normal(substitute(body, {x: high}) - substitute(body, {x: low}))
    return ctx.normal(rise(ctx, at(ctx, body, x, place), u) * (-1 if direction(low) else 1))


def _sum(ctx: Context, whole: Atom) -> Expr:
    (body, k), (low, high) = opened(ctx, whole), whole.operands[1:]
    j = runner(ctx, COUNT)

    def between(first: Expr, last: Expr) -> Expr:
        steps = None if direction(last) else ctx.normal(last - first)
        return series.summed(ctx, at(ctx, body, k, first + j), j, steps)

    value = between(low, high)
    if ctx.normal(low).is_Rational or not any(each.head == "tally" for each in atoms(value)):
        return value
    # What has no closed form is counted from 0, so that ranges can be joined.
    if is_nonnegative(ctx, low) and is_smooth(ctx, substitute(body, {k: j}), j, may_kink=True):
        return ctx.normal(between(ZERO, high) - between(ZERO, low - 1))
    return value


def _tally(ctx: Context, whole: Atom) -> Expr:
    body, j = opened(ctx, whole)
    return series.summed(
        ctx, ctx.normal(body), j, ctx.normal(whole.operands[1]) if whole.operands[1:] else None
    )


def _put_off(ctx: Context, whole: Atom, d: Slope) -> Expr:
    """How an integral may be differentiated depends on the hypotheses, so it waits for the normal form."""
    if whole.head == "series" and not direction(whole.operands[2]):
        return whole.rebuilt((d(whole.operands[0]), *whole.operands[1:]))
    nudge = next((each for each in all_atoms(whole) if each.head == "nudge" and d(each) == 1), None)
    if nudge is None:
        raise GiveUp("an integral cannot be differentiated here")
    mark = atom("mark", data=nudge.data)
    return atom("rate", substitute(whole, {nudge: nudge + mark}), data=nudge.data)


def _rate(ctx: Context, whole: Atom) -> Expr:
    """By Leibniz's rule if all is smooth on a closed range; or else by the derivative of the closed form."""
    marks: list[Atom] = []
    while is_a(whole, "rate"):
        marks, whole = [atom("mark", data=whole.data), *marks], whole.operands[0]
    still = dict.fromkeys(marks, ZERO)
    if whole.head == "integral" and _is_proper(ctx, whole, still):
        value: Expr = atom("proper", *whole.operands, data=whole.data, bound=whole.bound)
        for mark in marks:
            value = derivative(ctx, value, mark)
        return ctx.normal(substitute(value, still))
    parameters = [_parameter(ctx, substitute(whole, {**still, mark: mark}), mark) for mark in marks]
    value = ctx.normal(substitute(whole, still))
    for parameter in parameters:
        if not all(
            each.head in _DIFFERENTIABLE or parameter not in all_atoms(each) for each in all_atoms(value)
        ):
            raise GiveUp("nothing shows that this may be differentiated under the integral sign")
        value = ctx.normal(derivative(ctx, value, parameter))
    return value


_DIFFERENTIABLE = (
    "variable",
    "exp",
    "log",
    "erf",
    "gamma",
    "polygamma",
    "sin",
    "cos",
    "arctan",
    "sum",
    "power",
)


def _is_proper(ctx: Context, whole: Atom, still: dict[Atom, Expr]) -> bool:
    """Whether the body is smooth at each end that moves; and if it changes itself, all along."""
    body, x = opened(ctx, whole)
    low, high = whole.operands[1:]
    u = runner(ctx, CLOSED)
    if all_atoms(body).isdisjoint(still):
        u = atom("variable", data="0", indices=u.indices)  # it varies, and yet stays at the end
        ctx.domains["0"] = ctx.domains[CLOSED].of([0])  # type: ignore[list-item]
        places = [end + u for end in (low, high) if not all_atoms(end).isdisjoint(still)]
    elif direction(low) or direction(high):
        return False
    else:
        places = [low + (high - low) * u]
    return all(is_smooth(ctx, substitute(substitute(body, {x: place}), still), u) for place in places)


def _leibniz(ctx: Context, whole: Atom, d: Slope) -> Expr:
    body, low, high = whole.operands
    x = runner(ctx, LINE, whole.bound[0])
    moved = [
        side * substitute(body, {x: end}) * d(end) for side, end in ((1, high), (-1, low)) if d(end) != 0
    ]
    return sum(moved, whole.rebuilt((d(body), low, high)) if d(body) != 0 else ZERO)


def _parameter(ctx: Context, whole: Expr, mark: Atom) -> Atom:
    """The variable that the mark is added to. It must have room, so that a closed form holds nearby."""
    variables = ordered(each for each in all_atoms(whole) if each.head == "variable")
    for each in variables:
        is_alone = each.loose <= whole.loose and sum(other.data == each.data for other in variables) == 1
        if (
            is_alone
            and _has_room(ctx, each)
            and mark not in all_atoms(substitute(whole, {each: each - mark}))
        ):
            return each
    raise GiveUp("nothing shows that this may be differentiated under the integral sign")


def _has_room(ctx: Context, variable: Atom) -> bool:
    """Whether all that is assumed of it is strict, and so still holds after a small change."""
    values = ctx.domains[variable.data]
    tight = [fact for fact, signs in ctx.facts if 0 in signs] + ctx.equations
    tight += [part for rule in ctx.rules for part in (*rule.factors, rule.value)]
    if values.integer or values.values or any(not end.strict for end in (values.lower, values.upper) if end):
        return False
    return not any(each.data == variable.data for fact in tight for each in all_atoms(fact))


def _has_a_value(ctx: Context, condition: Condition) -> bool:
    try:
        ctx.normal(condition.operands[0])
    except GiveUp:
        return False
    return True


def _is_a_whole_power(prover: Any, condition: Condition) -> bool:
    base, exponent = condition.operands
    return any(
        prover.has_sign(*each) for each in ((base, POSITIVE), (exponent, NONNEGATIVE), (base, NONZERO))
    )


def _integral_signs(ctx: Context, whole: Atom, of: Callable[[Expr], Signs]) -> Signs:
    body, x = opened(ctx, whole)
    _, place, scale = integrals.stretched(ctx, *whole.operands[1:])
    return multiplied(summed(of(substitute(body, {x: place}))), of(scale))


def _series_signs(ctx: Context, whole: Atom, of: Callable[[Expr], Signs]) -> Signs:
    (body, k), (low, high) = opened(ctx, whole), whole.operands[1:]
    step = runner(ctx, COUNT) if direction(high) else (high - low) * runner(ctx, CLOSED)
    found = summed(of(substitute(body, {k: low + step})))
    return found if direction(high) or of(high - low) <= NONNEGATIVE else found | NIL


def _tally_signs(ctx: Context, whole: Atom, of: Callable[[Expr], Signs]) -> Signs:
    return summed(of(opened(ctx, whole)[0])) | NIL


def _as_one(ctx: Context, difference: Expr, depth: int, strict: bool) -> Iterator[Signs]:
    """Integrals, or series, over one range are compared by their bodies."""
    wholes = [each for each in ordered(atoms(difference)) if each.head in ("integral", "series")]
    if len({(each.head, *each.operands[1:]) for each in wholes}) == 1:
        (index,), _ = ctx.opened(first := wholes[0])
        inside, outside = [], []
        for term in terms_of(difference):
            if own := [each for each in Mul.make_args(term) if each in wholes]:
                inside.append(term / own[0] * ctx.opened(own[0], [index])[1])
            else:
                outside.append(term)
        joined = atom(first.head, Add(*inside), *first.operands[1:], data=first.data, bound=(index,))
        found = ctx.theory.signs[first.head](ctx, joined, lambda part: ctx.signs(part, depth, strict))
        yield added(found, ctx.signs(Add(*outside), depth, strict))


def _wave(ctx: Context, each: Atom) -> Expr:
    return trigonometry.wave(ctx, each.head, ctx.normal(each.operands[0]))


def _wave_signs(ctx: Context, wave: Atom, of: Callable[[Expr], Signs]) -> Signs:
    return trigonometry.wave_signs(ctx, wave)


THEORY = Theory(
    lowerings={
        "integral": _lowered,
        "series": _lowered,
        "ends": _lowered,
        "infinity": lambda *_: INFINITY,
        "sum of a formula": _indexed,
    },
    normal_forms={
        "integral": _integral,
        "proper": _integral,
        "sin": _wave,
        "cos": _wave,
        "arctan": lambda ctx, each: trigonometry.arctangent(ctx, ctx.normal(*each.operands)),
        "area": _area,
        "ends": _ends,
        "series": _sum,
        "tally": _tally,
        "rate": _rate,
    },
    slopes={**dict.fromkeys(["integral", "series", "ends", "rate"], _put_off), "proper": _leibniz},
    signs={
        "integral": _integral_signs,
        "series": _series_signs,
        "area": _tally_signs,
        "tally": _tally_signs,
        "sin": _wave_signs,
        "cos": _wave_signs,
        "arctan": lambda ctx, each, of: of(each.operands[0]),
        "next": lambda ctx, each, of: NONNEGATIVE,
    },
    bounds=(_as_one,),
    conditions={
        "convergent": _has_a_value,
        "ends": _has_a_value,
        "whole power": _is_a_whole_power,
        "ordered": lambda prover, condition: prover.has_sign(condition.operands[0], NONNEGATIVE),
    },
)
