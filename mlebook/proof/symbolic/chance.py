"""The theory of expectations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sympy import Add, Expr

from mlebook.notation.library import LAWS
from mlebook.notation.tree import Node
from mlebook.proof.symbolic import moments
from mlebook.proof.symbolic.context import Context, Signs, Theory
from mlebook.proof.symbolic.lowering import Condition, Env, Lowering, Side
from mlebook.proof.symbolic.signs import summed
from mlebook.proof.symbolic.terms import ZERO, Atom, GiveUp, atom, bind, free, key, raised

# The derivative of the log-density of y by each parameter. A binomial's count cannot vary.
SCORES: dict[str, Callable[..., tuple[Expr, ...]]] = {
    "bernoulli": lambda y, p: ((y - p) * raised(p * (1 - p), -1),),
    "binomial": lambda y, m, p: (ZERO, (y - m * p) * raised(p * (1 - p), -1)),
    "poisson": lambda y, rate: (y * raised(rate, -1) - 1,),
    "normal": lambda y, mean, v: ((y - mean) * raised(v, -1), ((y - mean) ** 2 - v) * raised(v, -2) / 2),
    "exponential": lambda y, rate: (raised(rate, -1) - y,),
}


@dataclass(frozen=True)
class Drawn:
    """A random variable inside an expectation. No hypothesis about its observed value applies to it."""

    key: Any
    ceiling: str = ""  # a binomial's number of trials, spelled out


def _expectation(lowering: Lowering, node: Node, env: Env, row: Side, column: Side) -> Expr:
    body, *written = node.args
    laws = [_law(lowering, law, env) for law in written]
    drawn = {own.data[0]: law.data[0] for own, law in zip(written, laws, strict=True)}
    start = len(lowering.conditions)
    mean = atom("mean", lowering.entry(body, {**env, **drawn}, row, column), *laws)
    lowering.disown(start)  # an outcome may have no chance
    lowering.need("finite", node.source, mean)
    return mean


def _law(lowering: Lowering, node: Node, env: Env) -> Atom:
    variable, own, name = node.data
    indices = tuple(lowering.ctx.fresh(index.dim.size) for index in own)
    inside = {**env, **dict(zip(own, indices, strict=True))}
    parameters = [lowering.whole(arg, inside) for arg in node.args]
    if name not in LAWS and name != "random" or name.startswith("multivariate"):
        raise GiveUp("the checker has no rule for this distribution")
    for parameter, arg, domain in zip(
        parameters, node.args, LAWS[name].parameters if name in LAWS else (), strict=False
    ):
        lowering.confine(parameter, domain, arg.source)
    drawn = Drawn(variable.key)
    if name == "binomial" and free(parameters[0]) <= set(indices):
        drawn = Drawn(variable.key, key(bind("table", indices, parameters[0])))
        # |m| and not m, or this fact could prove the law's own condition that m ≥ 0.
        room = atom("abs", parameters[0]) - atom("variable", data=drawn, indices=indices)
        lowering.ctx.supports.setdefault(drawn, room)
    lowering.ctx.domains[drawn] = LAWS[name].support if name in LAWS else variable.domain
    return atom("law", *parameters, data=(drawn, name), bound=indices)


def _slope(ctx: Context, mean: Atom, d: Callable[[Expr], Expr]) -> Expr:
    """d E[f] = E[df + f d log p]."""
    (body, *laws), score = mean.operands, ZERO
    for law in (each for each in laws if any(d(parameter) != 0 for parameter in each.operands)):
        if any(each.data[1] not in SCORES for each in laws):
            raise GiveUp("nothing says how this distribution varies")
        slopes = SCORES[law.data[1]](atom("variable", data=law.data[0], indices=law.bound), *law.operands)
        own = Add(*(slope * d(each) for slope, each in zip(slopes, law.operands, strict=True)))
        score += atom("sum", own, bound=law.bound) if law.bound else own
    return mean.rebuilt((d(body) + body * score, *laws))


def _is_finite(ctx: Context, condition: Condition) -> bool:
    ctx.normal(condition.operands[0])  # gives up unless the expectation can be worked out
    return True


def _signs(ctx: Context, mean: Atom, of: Callable[[Expr], Signs]) -> Signs:
    return summed(of(mean.operands[0]))


THEORY = Theory(
    lowerings={"expectation": _expectation},
    normal_forms={
        "mean": lambda ctx, mean: moments.expectation(ctx, ctx.normal(mean.operands[0]), mean.operands[1:])
    },
    slopes={"mean": _slope},
    signs={"mean": _signs, "moment": _signs},
    conditions={"finite": _is_finite},
)
