"""The table of integrals: the normal, gamma, beta and inverse Gaussian kernels, with their conditions.

An integrand is matched by its log, which is a sum of terms e log g and an exponent. Each factor log g of
the integrand is a derivative by that e, and on the whole line each factor u is one by the coefficient of u.
"""

from collections import Counter

from sympy import Add, Expr, Mul, Pow, Rational

from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.derivatives import derivative
from mlebook.proof.symbolic.rational import factorise
from mlebook.proof.symbolic.running import HALF, LINE, UNIT, at, grouped, linear, over, sign, slope, varies
from mlebook.proof.symbolic.terms import ONE, ZERO, Atom, atom, is_a, raised, substitute

MAX_MOMENT = 10
Parts = dict[Expr, Expr]  # the log of an integrand: each function of u, with its coefficient
Entry = tuple[Expr, list[Expr]]  # the integral, and what must be positive for it to converge


def standard(ctx: Context, integrand: Expr, u: Atom) -> Expr | None:
    constant, factors = factorise(ctx, integrand)
    logs, orders, carried = [], {}, list[Atom]()
    for factor, power in _rejoined(ctx, factors):
        is_moment = factor == u if u.data == LINE else is_a(factor, "log")
        if not varies(factor, u):
            constant *= raised(factor, power)
        elif is_moment and power.is_Integer and 0 < power <= MAX_MOMENT:
            orders[factor] = int(power)
        elif u.data == LINE and is_a(factor, "erf", "sin", "cos") and power == 1 and not carried:
            carried.append(factor)
        elif side := sign(ctx, factor):
            constant *= raised(Rational(side), power)
            logs.append(power * atom("log", factor))
        else:
            return None
    value = _looked_up(ctx, grouped(ctx, ctx.normal(Add(*logs)), u), orders, carried, u)
    return None if value is None else constant * value


def _looked_up(
    ctx: Context, parts: Parts, orders: dict[Expr, int], carried: list[Atom], u: Atom
) -> Expr | None:
    scale = atom("exp", parts.pop(ONE, ZERO))
    tilts = {factor: atom("tilt", data=number) for number, factor in enumerate(orders)}
    parts |= {factor: parts.get(factor, ZERO) + tilt for factor, tilt in tilts.items()}
    still = dict.fromkeys(tilts.values(), ZERO)
    entry = _normal(ctx, parts, carried, u) if u.data == LINE else _eulerian(ctx, parts, u)
    if not entry or any(sign(ctx, substitute(each, still)) <= 0 for each in entry[1]):
        return None
    value = entry[0]
    for factor in Counter(orders).elements():
        value = derivative(ctx, value, tilts[factor])
    return scale * substitute(value, still)


def _rejoined(ctx: Context, factors: list[tuple[Expr, Rational]]) -> list[tuple[Expr, Rational]]:
    """Beside a root of u, the normal form splits 1 - u into (1 - √u)(1 + √u)."""
    split: dict[Rational, list[Expr]] = {}
    for factor, power in factors:
        if factor.is_Add and any(not part.exp.is_Integer for part in factor.atoms(Pow)):
            split.setdefault(power, []).append(factor)
    kept = [(factor, power) for factor, power in factors if factor not in split.get(power, ())]
    return kept + [(ctx.normal(Mul(*group)), power) for power, group in split.items()]


def _normal(ctx: Context, parts: Parts, carried: list[Atom], u: Atom) -> Entry | None:
    """exp(-a u² + b u) over the line, perhaps times the erf, sine or cosine of something linear."""
    if parts.keys() - {u} != {u**2}:
        return None
    a, b = -parts[u**2], parts.get(u, ZERO)
    value = atom("power", atom("pi") / a, ONE / 2) * atom("exp", b**2 / (4 * a))
    for each in carried:
        if not (line := linear(ctx, each.operands[0], u)):
            return None
        centre, spread = line[0] + line[1] * b / (2 * a), line[1] ** 2 / a
        if each.head == "erf":
            value *= atom("erf", centre * atom("power", 1 + spread, -ONE / 2))
        else:
            value *= atom(each.head, centre) * atom("exp", -spread / 4)
    return value, [a]


def _inverse_gaussian(ctx: Context, s: Expr, a: Expr, b: Expr) -> Entry | None:
    """u^(s - 1) exp(-a u - b/u) at s = 1/2. A derivative by a raises s by 1, and one by b lowers it."""
    if not (steps := s - ONE / 2).is_Integer or abs(steps) > MAX_MOMENT:
        return None
    by = atom("tilt", data="rate")
    first, second = (a - by, b) if steps > 0 else (a, b - by)
    value = atom("power", atom("pi") / first, ONE / 2) * atom(
        "exp", -2 * atom("power", first * second, ONE / 2)
    )
    for _ in range(abs(steps)):
        value = derivative(ctx, value, by)
    return substitute(value, {by: ZERO}), [a, b]


def _eulerian(ctx: Context, parts: Parts, u: Atom) -> Entry | None:
    """u^(s - 1), times either exp(-c u^k) or |A + B u^k|^e."""
    s = parts.pop(atom("log", u), ZERO) + 1
    if not parts:
        return (raised(s, -1), [s]) if u.data == UNIT and s != 0 else None
    if u.data == HALF and parts.keys() == {u, 1 / u}:
        return _inverse_gaussian(ctx, s, -parts[u], -parts[1 / u])
    powers = {part.operands[0]: power for part, power in parts.items() if is_a(part, "log")}
    if not powers:
        form = u.data == HALF and _binomial(ctx, Add(*(c * part for part, c in parts.items())), u)
        return _gamma(s, *form) if form else None
    e, *others = set(powers.values())
    if others or len(powers) < len(parts) or not (form := _binomial(ctx, Mul(*powers), u)):
        return None
    return _beta(ctx, s, e, u, *form)


def _binomial(ctx: Context, expr: Expr, u: Atom) -> tuple[Expr, Expr, Expr, Expr] | None:
    """The A, B, k and |k| for which it is A + B u^k."""
    first = slope(ctx, expr, u)
    k = over(ctx, first + u * slope(ctx, first, u), first)
    if varies(k, u) or not (side := sign(ctx, k)):
        return None
    b = over(ctx, at(ctx, first, u, ONE), k)
    a = ctx.normal(expr - b * atom("power", u, k))
    return None if varies(a, u) else (a, b, k, side * k)


def _gamma(s: Expr, a: Expr, b: Expr, k: Expr, size: Expr) -> Entry:
    shape = s * raised(k, -1)
    return atom("exp", a) * atom("gamma", shape) * atom("power", -b, -shape) * raised(size, -1), [-b, shape]


def _beta(ctx: Context, s: Expr, e: Expr, u: Atom, a: Expr, b: Expr, k: Expr, size: Expr) -> Entry | None:
    p, scale = s * raised(k, -1), atom("exp", e * atom("log", a)) * raised(size, -1)
    if u.data == UNIT:  # u^(s - 1) (1 - u^k)^e
        q, needs = e + 1, [k, a**2]
        if ctx.normal(a + b) != 0:
            return None
    else:  # the beta kernel of the second kind, which the Student, F and Pareto densities share
        q, needs = -e - p, [a * b]
        scale *= atom("exp", p * (atom("log", a) - atom("log", b)))
    return scale * atom("gamma", p) * atom("gamma", q) / atom("gamma", p + q), [*needs, p, q]
