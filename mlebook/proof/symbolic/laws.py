"""The mean of a function of one draw from a named law, and the score of each law."""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import NamedTuple

from sympy import Add, Expr, Mul

from mlebook.proof.symbolic.context import NEGATIVE, POSITIVE, Context
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.outcomes import Law, Member
from mlebook.proof.symbolic.rational import partial_fractions, rational
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    GiveUp,
    Index,
    atom,
    delta,
    factors_of,
    is_a,
    raised,
    substitute,
)

MAX_DEGREE = 8


def _log(u: Expr) -> Expr:
    return atom("log", u)


def _log_gamma(u: Expr) -> Expr:
    return _log(atom("gamma", u))


def _digamma(u: Expr) -> Expr:
    return atom("polygamma", u, data=0)


def _over(u: Expr) -> Expr:
    return raised(u, -1)


class Family(NamedTuple):
    """From a t for each statistic T, `cumulants` gives log E[exp(Σ t T)] and what must be positive for it."""

    statistics: Callable[[Expr], tuple[Expr, ...]]
    cumulants: Callable[..., tuple[Expr, ...]]
    scores: Callable[..., tuple[Expr, ...]]  # the slope of the log-density of y by each parameter


def _binomial(t: Expr, trials: Expr, p: Expr) -> tuple[Expr, ...]:
    return (trials * _log(1 - p + p * atom("exp", t)),)


def _geometric(t: Expr, p: Expr) -> tuple[Expr, ...]:
    room = 1 - (1 - p) * atom("exp", t)
    return _log(p) + t - _log(room), room


def _normal(t: Expr, s: Expr, mean: Expr, v: Expr) -> tuple[Expr, ...]:
    room = 1 - 2 * s * v
    return (t * mean + s * mean**2 + t**2 * v / 2) * _over(room) - _log(room) / 2, room


def _gamma(t: Expr, s: Expr, a: Expr, b: Expr) -> tuple[Expr, ...]:
    return _log_gamma(a + s) - _log_gamma(a) + a * _log(b) - (a + s) * _log(b - t), b - t, a + s


def _beta(t: Expr, s: Expr, a: Expr, b: Expr) -> tuple[Expr, ...]:
    before, after = (_log_gamma(u) + _log_gamma(v) - _log_gamma(u + v) for u, v in ((a, b), (a + t, b + s)))
    return after - before, a + t, b + s


FAMILIES = {
    "bernoulli": Family(
        lambda y: (y,), lambda t, p: _binomial(t, ONE, p), lambda y, p: ((y - p) * _over(p * (1 - p)),)
    ),
    # The kernel proves that the count of trials does not vary.
    "binomial": Family(lambda y: (y,), _binomial, lambda y, m, p: (ZERO, (y - m * p) * _over(p * (1 - p)))),
    "poisson": Family(
        lambda y: (y,), lambda t, rate: (rate * (atom("exp", t) - 1),), lambda y, rate: (y * _over(rate) - 1,)
    ),
    "geometric": Family(lambda y: (y,), _geometric, lambda y, p: ((1 - p * y) * _over(p * (1 - p)),)),
    "normal": Family(
        lambda y: (y, y**2),
        _normal,
        lambda y, mean, v: ((y - mean) * _over(v), ((y - mean) ** 2 - v) * _over(2 * v**2)),
    ),
    "exponential": Family(
        lambda y: (y, _log(y)), lambda t, s, rate: _gamma(t, s, ONE, rate), lambda y, rate: (_over(rate) - y,)
    ),
    "gamma": Family(
        lambda y: (y, _log(y)), _gamma, lambda y, a, b: (_log(b * y) - _digamma(a), a * _over(b) - y)
    ),
    "beta": Family(
        lambda y: (_log(y), _log(1 - y)),
        _beta,
        lambda y, a, b: tuple(_log(u) - _digamma(c) + _digamma(a + b) for u, c in ((y, a), (1 - y, b))),
    ),
}
# The law of the sum of n independent draws.
TOTALS: dict[str, Callable[..., tuple]] = {
    "bernoulli": lambda n, p: ("binomial", n, p),
    "binomial": lambda n, m, p: ("binomial", n * m, p),
    "poisson": lambda n, rate: ("poisson", n * rate),
    "normal": lambda n, mean, v: ("normal", n * mean, n * v),
    "exponential": lambda n, rate: ("gamma", n, rate),
    "gamma": lambda n, a, b: ("gamma", n * a, b),
}


def closed_form(ctx: Context, product: Expr, law: Law, member: Member) -> Expr | None:
    """The mean of a product in normal form, each factor of which holds this member and no other."""
    parameters = law.at(member)
    if law.name in FAMILIES:
        return _in_a_family(ctx, product, law, law.entry(*member), parameters)
    if law.name == "categorical":
        chosen = ctx.fresh(parameters[0].bound[0].size)
        value = substitute(product, {each: delta(each.indices[-1], chosen) for each in law.entries(product)})
        return atom("sum", ctx.opened(parameters[0], [chosen])[1] * value, bound=(chosen,))
    return _from_two_moments(ctx, product, law, *parameters) if law.name != "random" else None


def _in_a_family(ctx: Context, product: Expr, law: Law, y: Atom, parameters: Sequence[Expr]) -> Expr | None:
    """E[T exp(t T)] is the slope of E[exp(t T)] by t."""
    family, factors = FAMILIES[law.name], list(factors_of(product))
    statistics = [ctx.normal(each) for each in family.statistics(y)]
    orders, rest = (
        tuple(map(factors.count, statistics)),
        Mul(*(each for each in factors if each not in statistics)),
    )
    if sum(orders) > MAX_DEGREE:
        raise GiveUp(f"expectations are worked out only for polynomials of degree {MAX_DEGREE} or less")
    if (sign := ctx.signs(rest, 1)) not in (POSITIVE, NEGATIVE):
        return None
    tilt = dict.fromkeys([ONE, *statistics], ZERO)
    for term in partial_fractions(ctx, ctx.normal(_log(rest))) if rest != 1 else ():
        if (statistic := Mul(*filter(law.entries, Mul.make_args(term)))) not in tilt:
            return None
        tilt[statistic] += term / statistic
    constant, *point = tilt.values()
    cumulant, *rooms = family.cumulants(*point, *parameters)
    if rest != 1 and any(ctx.signs(room, 3) != POSITIVE for room in rooms):
        raise GiveUp("an expectation may be infinite")
    values = [*point, *parameters]
    slopes = _slopes(ctx, law.name, orders, tuple(each != 0 for each in values))
    scale = min(sign) * atom("exp", constant + cumulant) if rest != 1 else ONE
    return scale * substitute(slopes, {_place(at): value for at, value in enumerate(values)})


def _place(at: int) -> Atom:
    return atom("nudge", data=("argument", at))


def _slopes(ctx: Context, name: str, orders: tuple[int, ...], is_used: tuple[bool, ...]) -> Expr:
    """These derivatives of exp K, over exp K, with a placeholder for each argument of K that is not 0."""
    if (question := ("slopes", name, orders, is_used)) not in ctx.memo:
        wanted = [used or any(orders[at : at + 1]) for at, used in enumerate(is_used)]
        cumulant = FAMILIES[name].cumulants(*(_place(at) * int(used) for at, used in enumerate(wanted)))[0]
        found = ONE
        for at, order in enumerate(orders):
            slope = rational(ctx, derivative(ctx, cumulant, _place(at))) if order else ZERO
            for _ in range(order):
                found = rational(ctx, derivative(ctx, found, _place(at)) + found * slope)
        ctx.memo[question] = found
    return ctx.memo[question]


def _from_two_moments(ctx: Context, product: Expr, law: Law, mean: Expr, spread: Expr) -> Expr | None:
    """Isserlis's theorem, which needs a normal vector unless there are at most two factors."""
    factors = list(factors_of(product))
    places = [each.indices[len(law.indices) :] for each in factors if is_a(each, "variable")]
    rest, is_normal = Mul(*(each for each in factors if not is_a(each, "variable"))), "normal" in law.name
    if len(places) > (MAX_DEGREE if is_normal else 2) or not (rest == 1 or is_normal):
        return None

    def at(array: Expr, *indices: Index) -> Expr:
        return ctx.opened(array, indices)[1] if indices else array

    scale = ONE
    if rest != 1:
        if not (tilted := _tilted(ctx, rest, law, mean, spread)):
            return None
        scale, mean = tilted

    def moment(places: list[Member]) -> Expr:
        if not places:
            return ONE
        ctx.spend(4)
        first, *others = places
        pairs = starmap(
            lambda k, other: at(spread, *first, *other) * moment(others[:k] + others[k + 1 :]),
            enumerate(others),
        )
        return Add(at(mean, *first) * moment(others), *pairs)

    return scale * moment(places)


def _tilted(ctx: Context, power: Expr, law: Law, mean: Atom, spread: Atom) -> tuple[Expr, Expr] | None:
    """The mean of exp(tᵀx), and the mean of x once that factor has been taken into its density."""
    if not all(is_a(each.as_base_exp()[0], "exp") for each in Mul.make_args(power)):
        return None
    exponent, (j, k) = ctx.normal(_log(power)), (ctx.fresh(mean.bound[0].size) for _ in range(2))
    entries = law.entries(exponent)
    t_j, t_k = (
        substitute(exponent, {each: delta(each.indices[-1], index) for each in entries}) for index in (j, k)
    )
    x_j = law.entry(*next(iter(entries)).indices[:-1], j)
    if not ctx.is_zero(exponent - atom("sum", t_j * x_j, bound=(j,))):
        return None
    centre, shift = ctx.opened(mean, [j])[1], atom("sum", ctx.opened(spread, [j, k])[1] * t_k, bound=(k,))
    scale = atom("exp", atom("sum", t_j * (centre + shift / 2), bound=(j,)))
    return scale, atom("table", centre + shift, bound=(j,))
