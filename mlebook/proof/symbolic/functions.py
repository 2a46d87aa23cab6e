"""Normal forms of logs, exponentials, powers, products and special functions.

Each rewrite holds wherever its argument is defined; the kernel proves separately that it is.
"log" is the log of the absolute value, so it splits over factors of any sign.
"""

from math import ceil, floor

from sympy import Add, Expr, Mul, Rational, bernoulli, factorial, factorint

from mlebook.proof.symbolic.context import NONNEGATIVE, NONPOSITIVE, POSITIVE, Context
from mlebook.proof.symbolic.rational import factorise, partial_fractions, rational
from mlebook.proof.symbolic.sums import total
from mlebook.proof.symbolic.terms import (
    MAX_EXPONENT,
    ONE,
    ZERO,
    Atom,
    GiveUp,
    Index,
    atom,
    bind,
    count,
    free,
    is_a,
    is_whole,
    place,
    raised,
    rename,
)

MAX_SHIFT = 1000
HALF = Rational(1, 2)


def _primes(constant: Rational) -> list[tuple[Expr, int]]:
    if constant == 0:
        raise GiveUp("the log of zero")
    found: list[tuple[Expr, int]] = []
    for part, sign in ((abs(constant.p), 1), (constant.q, -1)):
        for prime in (2, 3, 5):
            while part % prime == 0:
                part, found = part // prime, [*found, (Rational(prime), sign)]
        rest = factorint(part) if part < 10**12 else {part: 1}
        found += [(Rational(prime), sign * power) for prime, power in rest.items()]
    return found


def logarithm(ctx: Context, argument: Expr) -> Expr:
    constant, factors = factorise(ctx, argument)
    terms = [power * atom("log", prime) for prime, power in _primes(constant)]
    for factor, power in factors:
        if is_a(factor, "exp"):
            value = factor.operands[0]
        elif is_a(factor, "abs") or (
            not isinstance(factor, Atom)
            and factorise(ctx, factor) != (1, [(factor, 1)])
            and not power.is_Integer
        ):
            value = logarithm(ctx, factor.operands[0] if isinstance(factor, Atom) else factor)
        elif is_a(factor, "prod"):
            indices, body = ctx.opened(factor)
            value = total(ctx, indices, logarithm(ctx, body))
        elif is_a(factor, "power") and 0 not in ctx.signs(factor.operands[0]):
            value = factor.operands[1] * logarithm(ctx, factor.operands[0])
        else:
            value = atom("log", factor)
        terms.append(power * value)
    return rational(ctx, Add(*terms))


def exponential(ctx: Context, argument: Expr) -> Expr:
    factors = []
    for term in partial_fractions(ctx, argument):
        coefficient, rest = term.as_coeff_Mul()
        if abs(coefficient.p) > MAX_EXPONENT:
            factors.append(atom("exp", abs(coefficient) * rest) ** (1 if coefficient > 0 else -1))
        else:
            factors.append(
                raised(
                    _magnitude(ctx, rest.operands[0]) if is_a(rest, "log") else atom("exp", rest), coefficient
                )
            )
    return rational(ctx, Mul(*factors))


def _magnitude(ctx: Context, factor: Expr) -> Expr:
    signs = ctx.signs(factor, strict=False)
    return factor if signs <= NONNEGATIVE else -factor if signs <= NONPOSITIVE else atom("abs", factor)


def absolute_power(ctx: Context, base: Expr, exponent: Rational = ONE) -> Expr:
    constant, factors = factorise(ctx, base)
    if constant == 0:
        return raised(ZERO, exponent)
    parts = [raised(prime, power * exponent) for prime, power in _primes(constant)]
    for factor, power in factors:
        is_plain = not power.is_Integer or (power * exponent).is_even
        parts.append(raised(factor if is_plain else _magnitude(ctx, factor), power * exponent))
    return rational(ctx, Mul(*parts))


def power(ctx: Context, written: Expr, exponent: Expr) -> Expr:
    base = ctx.normal(written)
    if exponent.is_Integer:
        return rational(ctx, raised(base, exponent))
    if exponent.is_Rational:
        return absolute_power(ctx, base, exponent)
    if ctx.signs(written) == POSITIVE:
        return exponential(ctx, rational(ctx, exponent * logarithm(ctx, base)))
    if base == 0 and ctx.signs(exponent) == POSITIVE:
        return ZERO
    if base != 0 and is_whole(exponent, ctx.domains):
        return _whole_power(ctx, base, exponent)
    terms = [term.as_coeff_Mul() for term in Add.make_args(exponent)]
    if ctx.signs(written, 1, False) <= NONNEGATIVE and all(
        scale > 0 and ctx.signs(rest, 1) == POSITIVE for scale, rest in terms
    ):
        parts = (
            power(ctx, base, scale) if rest == 1 else atom("power", base, rest) ** scale
            for scale, rest in terms
        )
        return rational(ctx, Mul(*parts))
    return atom("power", base, exponent)


def _whole_power(ctx: Context, base: Expr, exponent: Expr) -> Expr:
    """Split over the base's factors and the exponent's terms, but never into a negative power of 0."""
    constant, factors = factorise(ctx, base)
    parts = [power(ctx, abs(constant), exponent)]
    for factor, multiple in factors:
        if multiple.is_Integer and ctx.signs(factor) <= NONPOSITIVE:
            factor, constant = -factor, constant * (-1) ** multiple
        if ctx.signs(factor) == POSITIVE:
            parts.append(power(ctx, factor, rational(ctx, multiple * exponent)))
        elif multiple.is_Integer:
            parts.append(raised(_by_terms(ctx, factor, exponent), multiple))
        else:
            return atom("power", base, exponent)
    if constant < 0:  # only whether each term is odd matters
        odd = [rest for scale, rest in (term.as_coeff_Mul() for term in Add.make_args(exponent)) if scale % 2]
        parts += [-ONE if rest == 1 else atom("power", -ONE, rest) for rest in odd]
    return rational(ctx, Mul(*parts))


def _by_terms(ctx: Context, base: Expr, exponent: Expr) -> Expr:
    terms = [term.as_coeff_Mul() for term in Add.make_args(exponent)]
    if 0 not in ctx.signs(base):
        return Mul(
            *(raised(base if rest == 1 else atom("power", base, rest), scale) for scale, rest in terms)
        )
    spare, variable = exponent.as_coeff_Add()
    if all(scale > 0 and ctx.signs(rest, 1, False) <= NONNEGATIVE for scale, rest in terms if rest != 1):
        # A term that is at least 1, as a size is, lends that 1 to the constant.
        lent = {rest: int(ctx.signs(rest, 1) == POSITIVE) for _, rest in terms if rest != 1}
        if (left := spare + sum(scale * lent[rest] for scale, rest in terms if rest != 1)) >= 0:
            parts = (atom("power", base, rest - lent[rest]) ** scale for scale, rest in terms if rest != 1)
            return Mul(raised(base, left), *parts)
    return atom("power", base, variable + spare)


def product(ctx: Context, index: Index, body: Expr) -> Expr:
    if places := ctx.places(index.size):
        return ctx.normal(Mul(*(rename(body, {index: place(number)}) for number in places)))
    constant, factors = factorise(ctx, body)
    parts = [power(ctx, constant, count(index.size))]
    for factor, exponent in factors:
        sign = ctx.signs(factor)
        if sign in ({1}, {-1}):
            parts.append(
                exponential(ctx, total(ctx, [index], rational(ctx, exponent * logarithm(ctx, factor))))
            )
            parts.append(power(ctx, raised(Rational(min(sign)), exponent), count(index.size)))
        elif _is_a_count_of(ctx, factor, index):
            base, times = factor.operands
            parts.append(raised(power(ctx, base, total(ctx, [index], times)), exponent))
        else:
            whole = (
                bind("prod", [index], factor)
                if index in free(factor)
                else power(ctx, factor, count(index.size))
            )
            parts.append(raised(whole, exponent))
    return rational(ctx, Mul(*parts))


def _is_a_count_of(ctx: Context, factor: Expr, index: Index) -> bool:
    """Whether it is a fixed base, which may be 0, to a power that counts something."""
    if not is_a(factor, "power") or index in free(factor.operands[0]):
        return False
    return (
        is_whole(factor.operands[1], ctx.domains) and ctx.signs(factor.operands[1], 1, False) <= NONNEGATIVE
    )


def error_function(ctx: Context, argument: Expr) -> Expr:
    """erf is odd."""
    sign = factorise(ctx, argument)[0]
    return (
        ZERO if sign == 0 else atom("erf", argument) if sign > 0 else -atom("erf", rational(ctx, -argument))
    )


def _shifted(ctx: Context, argument: Expr) -> tuple[Expr, list[Expr], int]:
    """Move a positive argument by whole steps until its constant is in [0, 1), if it stays positive.

    Gives the new argument, the lower end of each step, and +1 or -1 as the old one lies above or below.
    """
    constant = Add(*(term for term in partial_fractions(ctx, argument) if term.is_Rational))
    steps = floor(constant)
    if abs(steps) > (MAX_SHIFT if argument.is_Rational else 12):
        return argument, [], 1
    while steps > min(0, ceil(constant) - 1) and ctx.signs(argument - steps) != POSITIVE:
        steps -= 1
    start = rational(ctx, argument - steps)
    return (
        start,
        [(start if steps > 0 else argument) + step for step in range(abs(steps))],
        1 if steps > 0 else -1,
    )


def gamma(ctx: Context, argument: Expr) -> Expr:
    """Γ(x + 1) = x Γ(x), Γ(1) = 1 and Γ(1/2) = √π."""
    start, steps, direction = _shifted(ctx, argument)
    value = ONE if start == 1 else atom("pi") ** HALF if start == HALF else atom("gamma", start)
    if start.is_Add and start.as_coeff_Add()[0] == HALF:  # Legendre's duplication formula
        z = start - HALF
        value = ctx.normal(
            atom("pi") ** HALF
            * atom("power", Rational(4), -z)
            * atom("gamma", 2 * z + 1)
            / atom("gamma", z + 1)
        )
    return rational(ctx, value * raised(Mul(*steps), direction))


def polygamma(ctx: Context, order: int, argument: Expr) -> Expr:
    """The derivatives of log Γ(x + 1) = log x + log Γ(x)."""
    start, steps, direction = _shifted(ctx, argument)
    jumps = Add(*(raised(step, -order - 1) for step in steps))
    value = atom("polygamma", start, data=order)
    if start == HALF:
        value = (2 ** (order + 1) - 1) * polygamma(ctx, order, ONE) - 2 * (order == 0) * atom(
            "log", Rational(2)
        )
    elif start == 1 and order % 2 and order < 20:  # Euler's values of the zeta function
        value = abs(bernoulli(order + 1)) * (2 * atom("pi")) ** (order + 1) / (2 * order + 2)
    return rational(ctx, value + direction * (-1) ** order * factorial(order) * jumps)
