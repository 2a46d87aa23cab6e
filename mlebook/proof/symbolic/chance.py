"""The theory of expectations."""

from collections.abc import Callable

from sympy import Add, Expr

from mlebook.notation.distributions import parameter_ranges
from mlebook.notation.library import LAWS
from mlebook.notation.tree import Node
from mlebook.proof.symbolic import gaps, matrices, moments
from mlebook.proof.symbolic.context import NONNEGATIVE, Context, Signs, Theory
from mlebook.proof.symbolic.laws import FAMILIES
from mlebook.proof.symbolic.lowering import Condition, Env, Lowering, Side
from mlebook.proof.symbolic.outcomes import Drawn, Kind, Law, closed, opened
from mlebook.proof.symbolic.signs import summed
from mlebook.proof.symbolic.terms import ZERO, Atom, GiveUp, all_atoms, atom, bind, free, is_a, key, raised


def _expectation(lowering: Lowering, node: Node, env: Env, row: Side, column: Side) -> Expr:
    body, *written = node.args
    laws = [_law(lowering, law, env) for law in written]
    drawn = {own.data[0]: law.kind.drawn for own, law in zip(written, laws, strict=True)}
    start = len(lowering.conditions)
    mean = closed(lowering.ctx, "mean", lowering.entry(body, {**env, **drawn}, row, column), laws)
    lowering.disown(start)  # an outcome may have no chance
    lowering.need("finite", node.source, mean)
    return mean


def _law(lowering: Lowering, node: Node, env: Env) -> Law:
    (variable, own, name, groups), ctx = node.data, lowering.ctx
    indices, drawn = tuple(ctx.fresh(index.dim.size) for index in own), Drawn(variable.key)
    inside = {
        **env,
        **dict(zip(own, indices, strict=True)),
        **({variable: drawn} if name == "regular" else {}),
    }
    parameters = tuple(lowering.whole(arg, inside) for arg in node.args)
    for value, arg, domain in zip(parameters, node.args, parameter_ranges(name, variable), strict=False):
        lowering.confine(_entry(ctx, value), domain, arg.source)
    if name.startswith("multivariate"):
        lowering.need("a covariance matrix", node.args[1].source, parameters[1])
    if name == "categorical":
        lowering.need("chances that add up to 1", node.args[0].source, parameters[0])
    if name == "binomial" and free(parameters[0]) <= set(indices):
        drawn = Drawn(variable.key, key(bind("table", indices, parameters[0])))
        # |m| and not m, or this fact could prove the law's own condition that m ≥ 0.
        room = atom("abs", parameters[0]) - atom("variable", data=drawn, indices=indices)
        ctx.supports.setdefault(drawn, room)
    ctx.domains[drawn] = LAWS[name].support if name in LAWS else variable.domain
    return Law(Kind(drawn, name, groups), indices, parameters)


def _entry(ctx: Context, value: Expr) -> Expr:
    return ctx.opened(value)[1] if is_a(value, "table") else value


def _normal_mean(ctx: Context, mean: Atom) -> Expr:
    value = moments.expectation(ctx, *opened(ctx, mean))
    is_general = any(law.name not in LAWS for law in opened(ctx, mean)[1])
    if is_general or any(each.head == "moment" for each in all_atoms(value)):
        ctx.averaged[mean] = None
    return value


def _normal_moment(ctx: Context, moment: Atom) -> Expr:
    return moment if ("settled", moment) in ctx.memo else moments.expectation(ctx, *opened(ctx, moment))


def _slope(ctx: Context, mean: Atom, d: Callable[[Expr], Expr]) -> Expr:
    """d E[g] = E[dg + g d log p]."""
    (body, laws), score = opened(ctx, mean), ZERO
    for law in (each for each in laws if any(d(_entry(ctx, value)) != 0 for value in each.parameters)):
        is_apart = all(set(law.kind.groups) & set(other.kind.groups) for other in laws)
        if not (is_apart and all(map(law.covers, law.members(body))) and law.name in (*FAMILIES, "regular")):
            raise GiveUp("nothing says how this distribution varies")
        slopes = (
            FAMILIES[law.name].scores(law.entry(*law.indices), *law.parameters)
            if law.name in FAMILIES
            else (raised(law.parameters[0], -1),)
        )
        own = Add(*(slope * d(each) for slope, each in zip(slopes, law.parameters, strict=True)))
        score += atom("sum", own, bound=law.indices) if law.indices else own
    return closed(ctx, mean.head, d(body) + body * score, laws)


def _is_finite(ctx: Context, condition: Condition) -> bool:
    ctx.normal(condition.operands[0])  # gives up unless it is finite, or the setting takes it to be
    return True


def _is_covariance(ctx: Context, condition: Condition) -> bool:
    (table,) = condition.operands
    signs = (matrices.definiteness(ctx, table, depth, strict=False) for depth in (1, 2, 4))
    return matrices.is_symmetric(ctx, table) and any(found and found <= NONNEGATIVE for found in signs)


def _adds_up(ctx: Context, condition: Condition) -> bool:
    indices, chance = ctx.opened(condition.operands[0])
    return ctx.is_zero(atom("sum", chance, bound=indices) - 1)


def _signs(ctx: Context, mean: Atom, of: Callable[[Expr], Signs]) -> Signs:
    return summed(of(opened(ctx, mean)[0]))


THEORY = Theory(
    lowerings={"expectation": _expectation},
    normal_forms={"mean": _normal_mean, "moment": _normal_moment},
    slopes={"mean": _slope, "moment": _slope},
    signs={"mean": _signs, "moment": _signs},
    conditions={
        "finite": _is_finite,
        "a covariance matrix": _is_covariance,
        "chances that add up to 1": _adds_up,
    },
    bounds=(gaps.under_one_mean,),
    arguments=(gaps.by_gaps, gaps.under_one_mean),
)
