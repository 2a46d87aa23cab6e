"""Which random quantities to try the rules of `gaps.py` on. A poor choice can only lose a proof."""

from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

from sympy import Expr, Mul, Pow

from mlebook.proof.symbolic.context import POSITIVE, Context
from mlebook.proof.symbolic.outcomes import Law, in_normal_form, is_random, joined
from mlebook.proof.symbolic.rational import factorise
from mlebook.proof.symbolic.rules import instances
from mlebook.proof.symbolic.terms import (
    ONE,
    Index,
    all_atoms,
    atom,
    atoms,
    free,
    is_a,
    ordered,
    outline,
    raised,
    reachable,
    rename,
)

MAX_MEANS = 16
MAX_QUANTITIES = 8
Laws = tuple[Law, ...]
Quantity = tuple[Expr, Laws]


class Proposal(NamedTuple):
    rule: str
    laws: Laws
    arguments: tuple[Expr | Index, ...]


def proposals(ctx: Context, polynomial: Expr) -> Iterator[Proposal]:
    written = _distinct([in_normal_form(ctx, mean) for mean in islice(ctx.averaged, MAX_MEANS)])
    parts = _distinct([(part, laws) for body, laws in written for part in _parts(ctx, body, laws)])
    quantities = [(each, laws) for part, laws in parts for each in _uses(ctx, part, polynomial)]
    del quantities[MAX_QUANTITIES:]
    yield from (Proposal("variance", laws, (u,)) for u, laws in quantities)
    for body, laws in written:
        for names in instances(body, free(polynomial), {}):
            yield from _of_logs(ctx, rename(body, names), laws)
            yield from _curves(rename(body, names), laws)
    if any(each.head == "inverse" for each in all_atoms(polynomial)):
        yield from _regressions(quantities, parts)
    yield from _pairs(quantities, any(not each.exp.is_Integer for each in polynomial.atoms(Pow)))


def _regressions(quantities: list[Quantity], parts: list[Quantity]) -> Iterator[Proposal]:
    scores = [each for each in parts if any(part.head == "slot" for part in all_atoms(each[0]))]
    for (v, other), (u, own) in product(scores or parts, quantities):
        if len(_running(v)) == 1 and (laws := joined(own, other)):
            yield Proposal("residual", laws, (u, v, *_running(v)))


def _pairs(quantities: list[Quantity], has_roots: bool) -> Iterator[Proposal]:
    pairs = [
        (u, v, laws) for (u, own), (v, other) in combinations(quantities, 2) if (laws := joined(own, other))
    ]
    if has_roots:
        yield from (Proposal("roots", laws, (u, sign * v)) for u, v, laws in pairs for sign in (1, -1))
    for rule in ("correlation", "cauchy-schwarz"):
        yield from (Proposal(rule, laws, (u, v)) for u, v, laws in pairs)
    yield from (Proposal("variance", laws, (u + sign * v,)) for u, v, laws in pairs for sign in (1, -1))


def _distinct(quantities: list[Quantity]) -> list[Quantity]:
    found: dict[tuple[str, ...], Quantity] = {}
    for u, laws in quantities:
        own = tuple(law for law in laws if law.entries(u))
        if own:
            found.setdefault((outline(u), *(law.label().name for law in own)), (u, own))
    return list(found.values())


def _running(expr: Expr) -> list[Index]:
    return [index for index in free(expr) if not index.is_fixed]


def _parts(ctx: Context, body: Expr, laws: Laws) -> Iterator[Expr]:
    """The factors of what is averaged, its square root, and the scores of a regular model."""
    for form in (body, ctx.normal(body)):
        powers = [each.as_base_exp() for each in Mul.make_args(form) if is_random(each, laws)]
        if form.is_Add and form != body:
            continue
        is_plain = len(powers) == 1 and powers[0][1] == 1 and not is_a(powers[0][0], "exp")
        if not is_plain and all(power.is_even or ctx.signs(base, 0) == POSITIVE for base, power in powers):
            yield ctx.normal(Mul(*(raised(base, power / 2) for base, power in powers)))
        yield from (ctx.normal(base) for base, power in powers if power == 1)
    for law in (each for each in laws if each.name == "regular"):
        yield from _scores(ctx, law)


def _scores(ctx: Context, law: Law) -> Iterator[Expr]:
    (density,) = law.parameters
    for slot, argument in enumerate(density.operands[1:]):
        if not law.entries(argument) and free(argument).isdisjoint(law.indices):
            indices = ctx.opened(argument)[0] if is_a(argument, "table") else ()
            score = (
                density.rebuilt((atom("slot", data=slot, indices=indices), *density.operands[1:])) / density
            )
            yield ctx.normal(atom("sum", score, bound=law.indices) if law.indices else score)


def _uses(ctx: Context, part: Expr, polynomial: Expr) -> Iterator[Expr]:
    """At the polynomial's own indices; and a vector, times each vector that the polynomial holds."""
    yield from (rename(part, names) for names in instances(part, free(polynomial), {}))
    if len(running := _running(part)) == 1:
        vectors = (each for each in all_atoms(polynomial) if is_a(each, "probe", "variable"))
        fitting = (each for each in vectors if [index.size for index in each.indices] == [running[0].size])
        weights = ordered({each.rebuilt((), running) for each in fitting})
        for weight in [each for each in weights if each.head == "probe"] or weights[:3]:
            yield ctx.normal(atom("sum", weight * part, bound=tuple(running)))


def _of_logs(ctx: Context, body: Expr, laws: Laws) -> Iterator[Proposal]:
    """What is averaged, as a weight times a sum of logs."""
    if any(each.head == "log" and is_random(each, laws) for each in all_atoms(body)):
        constant, factors = factorise(ctx, ctx.normal(body))
        logs = Mul(*(raised(*each) for each in factors if _has_log(each[0])))
        weight = Mul(
            *(raised(*each) for each in factors if is_random(each[0], laws) and not _has_log(each[0]))
        )
        scaled = dict.fromkeys(sign * scale * logs for scale in (ONE, constant) for sign in (1, -1))
        yield from (Proposal("logs", laws, (weight, g)) for g in scaled)


def _curves(body: Expr, laws: Laws) -> Iterator[Proposal]:
    """The ways to see what is averaged as a convex or concave function of something."""
    inner = [each for each in reachable(body, "abs") if is_random(each, laws)]
    yield from (Proposal("triangle", laws, each.operands) for each in inner)
    entries = set[Expr]().union(*(law.entries(body) for law in laws))
    arguments = [each.operands[0] for each in reachable(body, "exp", "log", "power")]
    arguments += [each.base for each in Mul.make_args(body) if each.is_Pow]
    for u in dict.fromkeys([*entries] * (len(entries) == 1) + arguments):
        if body not in (u, u**2) and is_random(u, laws) and free(u) <= free(body):
            yield Proposal("jensen", laws, (body, u))


def _has_log(expr: Expr) -> bool:
    return any(part.head == "log" for each in atoms(expr) if each.head != "exp" for part in all_atoms(each))
