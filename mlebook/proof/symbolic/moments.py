"""Expectations of polynomials in independent variables, from a table of cumulants.

E[y_i y_j ...] is a sum over the ways to group the factors: a group adds its cumulant if all its
indices are equal, and nothing otherwise.
"""

from collections.abc import Callable
from functools import cache

from sympy import Add, Expr, Mul, Poly, Symbol, factorial
from sympy.utilities.iterables import multiset_partitions

from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.rational import partial_fractions, rational
from mlebook.proof.symbolic.sums import linear_in_choices, merged, total
from mlebook.proof.symbolic.terms import (
    ZERO,
    Atom,
    GiveUp,
    all_atoms,
    atom,
    bind,
    delta,
    factors_of,
    free,
    is_a,
    raised,
    rename,
    substitute,
)

MAX_DEGREE = 8


@cache
def _coin(order: int) -> Poly:
    p = Poly(Symbol("p"))
    return p if order == 1 else p * (1 - p) * _coin(order - 1).diff()


def _bernoulli(order: int, p: Expr) -> Expr:
    return Add(*(value * p**power for (power,), value in _coin(order).terms()))


CUMULANTS: dict[str, Callable[..., Expr]] = {
    "bernoulli": _bernoulli,
    "binomial": lambda order, trials, p: trials * _bernoulli(order, p),
    "poisson": lambda _, rate: rate,
    "normal": lambda order, mean, variance: {1: mean, 2: variance}.get(order, ZERO),
    "exponential": lambda order, rate: factorial(order - 1) * raised(rate, -order),
}
# The moment-generating function at t, then the parameters of the tilted law.
TILTS: dict[str, Callable[..., tuple[Expr, ...]]] = {
    "normal": lambda t, mean, v: (atom("exp", t * mean + t**2 * v / 2), mean + t * v, v),
    "poisson": lambda t, rate: (atom("exp", rate * (atom("exp", t) - 1)), rate * atom("exp", t)),
}


def expectation(ctx: Context, body: Expr, laws: tuple[Atom, ...]) -> Expr:
    def is_random(expr: Expr) -> bool:
        return any(_is_drawn(each, law) for each in all_atoms(expr) for law in laws)

    parts = []
    for term in partial_fractions(ctx, body, is_random):
        indices, term = merged(ctx, term, is_random)
        if (linear := linear_in_choices(ctx, term, is_random)) is not None:
            parts.append(total(ctx, indices, expectation(ctx, ctx.normal(linear), laws)))
            continue
        factors = list(factors_of(term))
        draws = [factor for factor in factors if is_random(factor)]
        own = [law for law in laws if any(_is_drawn(each, law) for draw in draws for each in all_atoms(draw))]
        if any(law.data[1] not in CUMULANTS for law in own):
            rest = Mul(*(each for each in factors if each not in draws))
            parts.append(total(ctx, indices, rational(ctx, rest * _unknown_mean(ctx, Mul(*draws), own))))
            continue
        if tilted := _tilted(ctx, draws, laws):
            rest = Mul(*(each for each in factors if each not in tilted[0]))
            mean = expectation(ctx, rational(ctx, rest), tilted[2])
            parts.append(total(ctx, indices, ctx.normal(tilted[1] * mean)))
            continue
        if len(draws) > MAX_DEGREE or not all(is_a(draw, "variable") for draw in draws):
            raise GiveUp(f"expectations are worked out only for polynomials of degree {MAX_DEGREE} or less")
        moments = (_moment(ctx, [draw for draw in draws if draw.data == law.data[0]], law) for law in own)
        parts.append(
            total(ctx, indices, ctx.normal(Mul(*moments, *(each for each in factors if each not in draws))))
        )
    return rational(ctx, Add(*parts))


def _is_drawn(each: Atom, law: Atom) -> bool:
    return each.head == "variable" and each.data == law.data[0]


def _unknown_mean(ctx: Context, product: Expr, laws: list[Atom]) -> Atom:
    """A number that is equal only to itself. Its variables are renamed, since it is not random."""
    averaged = {}
    for each in (each for each in all_atoms(product) for law in laws if _is_drawn(each, law)):
        ctx.domains[name := (each.data, "averaged")] = ctx.domains[each.data]
        averaged[each] = atom("variable", data=name, indices=each.indices)
    labels = (bind("law", law.bound, *law.operands, data=law.data) for law in laws)
    return atom("moment", ctx.normal(substitute(product, averaged)), *labels)


def _tilted(
    ctx: Context, draws: list[Expr], laws: tuple[Atom, ...]
) -> tuple[list[Expr], Expr, tuple[Atom, ...]] | None:
    """E[exp(t y) f(y)] is E[exp(t y)] times the mean of f(y) under a law of the same family.

    Gives the exponential factors, their mean, and the new laws.
    """
    for law in (each for each in laws if each.data[1] in TILTS):
        entries = {
            each
            for draw in draws
            for each in all_atoms(draw)
            if each.head == "variable" and each.data == law.data[0]
        }
        powers = [draw for draw in draws if entries & all_atoms(draw) and is_a(draw.as_base_exp()[0], "exp")]
        if len(entries) != 1 or not powers:
            continue
        (y,) = entries
        t = ctx.normal(atom("log", Mul(*powers)) / y)
        is_random = any(each.data == other.data[0] for each in all_atoms(t) for other in laws)
        if not is_random and y.loose <= free(Mul(*draws)) and _is_covered(y, law):
            parameters = (rename(each, dict(zip(law.bound, y.indices, strict=True))) for each in law.operands)
            mean, *tilted = TILTS[law.data[1]](t, *parameters)
            return powers, mean, tuple(law.rebuilt(tilted) if each == law else each for each in laws)
    return None


def _is_covered(draw: Atom, law: Atom) -> bool:
    return all(index.lies_in(own.size) for index, own in zip(draw.indices, law.bound, strict=True))


def _moment(ctx: Context, draws: list[Atom], law: Atom) -> Expr:
    def cumulant(first: Atom, *others: Atom) -> Expr:
        parameters = (rename(each, dict(zip(law.bound, first.indices, strict=True))) for each in law.operands)
        same = (delta(*pair) for other in others for pair in zip(first.indices, other.indices, strict=True))
        return Mul(CUMULANTS[law.data[1]](1 + len(others), *parameters), *same)

    if not all(_is_covered(draw, law) for draw in draws):
        raise GiveUp("an index runs past the range that the distribution is given for")
    terms = []
    for groups in multiset_partitions(len(draws)) if draws else [[]]:
        ctx.spend(8)
        terms.append(Mul(*(cumulant(*(draws[k] for k in group)) for group in groups)))
    return Add(*terms)
