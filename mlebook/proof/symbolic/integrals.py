"""The value of an integral. Whatever is returned comes with a proof that it converges absolutely.

The integrand must already be known to be defined throughout the open range.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from sympy import Add, Expr, Mul

from mlebook.proof.symbolic import kernels
from mlebook.proof.symbolic.antiderivatives import antiderivative
from mlebook.proof.symbolic.context import NONZERO, POSITIVE, Context
from mlebook.proof.symbolic.limits import converges, rise
from mlebook.proof.symbolic.rational import factorise
from mlebook.proof.symbolic.running import (
    HALF,
    LINE,
    UNIT,
    at,
    direction,
    grouped,
    is_nonzero,
    is_smooth,
    linear,
    over,
    polynomial,
    runner,
    sign,
    slope,
    varies,
)
from mlebook.proof.symbolic.sums import merged
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    GiveUp,
    all_atoms,
    atom,
    atoms,
    bind,
    is_a,
    raised,
    reachable,
    substitute,
)

DIVERGES = "an integral could not be shown to converge absolutely"


def stretched(ctx: Context, low: Expr, high: Expr) -> tuple[Atom, Expr, Expr]:
    """A standard variable u, the place that it stands for, and the signed length of one unit of it."""
    start, end = direction(low), direction(high)
    if start and start == end:
        raise GiveUp("the limits of an integral are the same infinity")
    u = runner(ctx, (UNIT, HALF, LINE)[abs(start) + abs(end)])
    if u.data == UNIT:
        return u, low + (high - low) * u, high - low
    place = u if start and end else low + end * u if end else high + start * u
    return u, place, ONE * (end or -start)


def integral(ctx: Context, body: Expr, x: Atom, low: Expr, high: Expr) -> Expr:
    """The integral of a lowered body over its variable x, which is a runner over the line."""
    for cut in _kinks(ctx, body, x):
        sides = (-direction(low) or sign(ctx, cut - low), direction(high) or sign(ctx, high - cut))
        if sides in ((1, 1), (-1, -1)):
            return ctx.normal(integral(ctx, body, x, low, cut) + integral(ctx, body, x, cut, high))
    value = _mapped(ctx, body, x, low, high)
    if any(each.head == "area" for each in atoms(value)):
        # What has no closed form is measured from one fixed place, so that ranges can be joined.
        for anchor in _anchors(ctx, body, x, low, high):
            with suppress(GiveUp):
                return ctx.normal(_mapped(ctx, body, x, anchor, high) - _mapped(ctx, body, x, anchor, low))
    return value


def _anchors(ctx: Context, body: Expr, x: Atom, low: Expr, high: Expr) -> list[Expr]:
    """Places from which the body is defined all the way to both limits."""

    def is_defined(kind: str) -> bool:
        u = runner(ctx, kind)
        return is_smooth(ctx, substitute(body, {x: u}), u, may_kink=True)

    if is_defined(LINE):
        return [ZERO]
    is_positive = all(end == 0 or (direction(end) or sign(ctx, end)) > 0 for end in (low, high))
    return [ZERO, ONE] if is_positive and is_defined(HALF) else []


def _kinks(ctx: Context, body: Expr, x: Atom) -> Iterator[Expr]:
    found = reachable(body, "abs", "step")
    with suppress(GiveUp):
        found += reachable(ctx.normal(body), "abs", "step")
    for each in found:
        if (line := linear(ctx, each.operands[0], x)) and is_nonzero(ctx, line[1]):
            yield over(ctx, -line[0], line[1])


def _mapped(ctx: Context, body: Expr, x: Atom, low: Expr, high: Expr) -> Expr:
    if low == high and not direction(low):
        return ZERO
    u, place, scale = stretched(ctx, low, high)
    integrand = at(ctx, body * scale, x, place)
    if u.data == LINE or (place - u).is_Rational:
        return area(ctx, integrand, u)

    def in_its_own_variable() -> tuple[Expr, Expr]:
        """There the integrand is shorter, and nothing is divided by the length of the range."""
        v = runner(ctx, HALF if ctx.signs(place) == POSITIVE else LINE)
        found, rest = antiderivative(ctx, at(ctx, body, x, v), v)
        more, rest = antiderivative(ctx, at(ctx, rest * scale, v, place), u)
        return at(ctx, -found if direction(low) else found, v, place) + more, rest

    return area(ctx, integrand, u, in_its_own_variable)


def area(ctx: Context, integrand: Expr, u: Atom, *searches: Callable[[], tuple[Expr, Expr]]) -> Expr:
    """The integral of a normal form over a standard range. A part with no closed form is left as an atom."""
    if (value := _from_table(ctx, integrand, u)) is not None:
        return ctx.normal(value)
    if u.data == LINE:
        centre, half = _centre(ctx, integrand, u), runner(ctx, HALF)
        return ctx.normal(Add(*(area(ctx, at(ctx, integrand, u, centre + v), half) for v in (half, -half))))
    for search in (*searches, lambda: antiderivative(ctx, integrand, u)):
        with suppress(GiveUp):
            if (value := _from_antiderivative(ctx, integrand, u, *search())) is not None:
                return ctx.normal(value)
    return ctx.normal(_termwise(ctx, integrand, u))


def _from_antiderivative(ctx: Context, integrand: Expr, u: Atom, found: Expr, rest: Expr) -> Expr | None:
    """If f = F' + r, with F smooth inside the range, the integral is the rise of F plus that of r."""
    if found == 0 or not (is_smooth(ctx, found, u) and is_smooth(ctx, rest, u, may_kink=True)):
        return None
    if not ctx.is_zero(integrand - slope(ctx, found, u) - rest):
        return None
    # Where f keeps one sign, finite end values are themselves the proof of absolute convergence.
    if converges(ctx, integrand, u) or (rest == 0 and _keeps_sign(ctx, integrand, u)):
        return rise(ctx, found, u) + _termwise(ctx, rest, u)
    return None


def _keeps_sign(ctx: Context, integrand: Expr, u: Atom) -> bool:
    factors = (raised(factor, power) for factor, power in factorise(ctx, integrand)[1] if varies(factor, u))
    return not ctx.signs(Mul(*factors), strict=False) >= NONZERO


def _termwise(ctx: Context, integrand: Expr, u: Atom) -> Expr:
    with suppress(GiveUp):
        return Add(*(c * _one_term(ctx, part, u) for part, c in grouped(ctx, integrand, u).items()))
    return _left_alone(ctx, integrand, u)


def _one_term(ctx: Context, part: Expr, u: Atom) -> Expr:
    value = _from_table(ctx, part, u)
    return _left_alone(ctx, part, u) if value is None else value


def _left_alone(ctx: Context, integrand: Expr, u: Atom) -> Expr:
    if not converges(ctx, integrand, u):
        raise GiveUp(DIVERGES)
    constant, factors = factorise(ctx, integrand)
    moving = Mul(*(raised(factor, power) for factor, power in factors if varies(factor, u)))
    still = Mul(*(raised(factor, power) for factor, power in factors if not varies(factor, u)))
    whole = bind("area", u.indices, ctx.normal(moving), data=u.data)
    ctx.memo.setdefault(whole, whole)
    return constant * still * whole


def _from_table(ctx: Context, integrand: Expr, u: Atom, may_change: bool = True) -> Expr | None:
    """A standard kernel, or a sum of them, perhaps after a change of variable."""
    if integrand == 0:
        return ZERO
    with suppress(GiveUp):
        if (value := kernels.standard(ctx, integrand, u)) is not None:
            return value
        indices, inner = merged(ctx, integrand, lambda each: varies(each, u))
        if indices:
            return atom("sum", area(ctx, ctx.normal(inner), u), bound=tuple(indices))
    if len(pieces := _pieces(ctx, integrand, u)) > 1:
        total = ZERO
        for piece in pieces:
            if (value := _from_table(ctx, piece, u, may_change)) is None:
                return None
            total += value
        return total
    with suppress(GiveUp):
        for new, place, scale in _changes(ctx, integrand, u) if may_change else ():
            if (value := _from_table(ctx, at(ctx, integrand * scale, u, place), new, False)) is not None:
                return value
    return None


def _pieces(ctx: Context, integrand: Expr, u: Atom) -> list[Expr]:
    """Multiplied out, but for the factor 1 - u of a beta kernel, whose terms need not converge alone."""
    power = dict(factorise(ctx, integrand)[1]).get(u - 1, ZERO) if u.data == UNIT else ZERO
    kept = (u - 1) ** power if power > 0 and not polynomial(ctx, integrand, u) else ONE
    parts = grouped(ctx, over(ctx, integrand, kept), u)
    return [ctx.normal(c * part * kept) for part, c in parts.items()] if len(parts) > 1 else []


def _changes(ctx: Context, integrand: Expr, u: Atom) -> Iterator[tuple[Atom, Expr, Expr]]:
    """One-to-one maps from a standard range onto that of u, each with the size of its slope."""
    exponents = [each.operands[0] for each in reachable(integrand, "exp") if varies(each, u)]
    if u.data == HALF and any(
        is_a(each, "log") and each**2 in Mul.make_args(e) for e in exponents for each in atoms(e)
    ):
        yield (v := runner(ctx, LINE)), atom("exp", v), atom("exp", v)
    if u.data == UNIT:
        if atom("log", atom("log", u)) in all_atoms(integrand):
            yield (v := runner(ctx, HALF)), atom("exp", -v), atom("exp", -v)
        return
    inside = {each for factor, _ in factorise(ctx, integrand)[1] for each in all_atoms(factor) - {factor}}
    for each in (each for each in reachable(integrand, "exp") if each in inside):
        if (line := linear(ctx, each.operands[0], u)) and (side := sign(ctx, line[1])):
            v, unit = runner(ctx, HALF if u.data == LINE else UNIT), raised(side * line[1], -1)
            yield v, -unit * atom("log", v), unit / v
            return


def _centre(ctx: Context, integrand: Expr, u: Atom) -> Expr:
    """Where to cut the line: at the vertex of a quadratic, about which the halves are simplest."""
    factors = [factor for factor, power in factorise(ctx, integrand)[1] if power < 0 or not power.is_Integer]
    for factor in factors + [each.operands[0] for each in reachable(integrand, "log")]:
        if len(form := polynomial(ctx, factor, u) or []) == 3 and is_nonzero(ctx, form[2]):
            return over(ctx, -form[1], 2 * form[2])
    return ZERO
