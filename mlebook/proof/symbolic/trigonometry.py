"""Sines, cosines and arctangents.

The normal form only tidies the argument, which keeps integrands short. The test for zero then expands.
"""

from collections.abc import Iterator
from itertools import combinations
from math import lcm

from sympy import Add, Expr, Mul, Rational

from mlebook.proof.symbolic.context import ANY, NONNEGATIVE, POSITIVE, Context, Signs
from mlebook.proof.symbolic.rational import factorise, partial_fractions, rational
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    atom,
    atoms,
    factors_of,
    is_a,
    ordered,
    raised,
    reachable,
    substitute,
    terms_of,
)

PI = atom("pi")
HALF = Rational(1, 2)
MAX_MULTIPLE = 12
SINES = {
    ZERO: ZERO,
    ONE / 6: HALF,
    ONE / 4: 2**HALF / 2,
    ONE / 3: 3**HALF / 2,
    HALF: ONE,
}  # of multiples of π
ARCTANGENTS = {ONE: PI / 4, 3**HALF: PI / 3, 3**HALF / 3: PI / 6}


def _sine_of_turn(turn: Rational) -> Expr:
    """sin(turn π)."""
    side, turn = (-1) ** (turn // 1), turn % 1
    turn = min(turn, 1 - turn)
    return side * SINES.get(turn, atom("sin", turn * PI))


def wave(ctx: Context, head: str, angle: Expr) -> Expr:
    """A sine or cosine, with whole quarter turns and the sign taken out of its angle."""
    turn = Add(*(term / PI for term in partial_fractions(ctx, angle) if (term / PI).is_Rational))
    angle, turn = rational(ctx, angle - turn * PI), turn + HALF * int(head == "cos")  # now it is a sine
    if angle == 0:
        return _sine_of_turn(turn)
    if is_a(angle, "arctan") and turn in (0, HALF):
        (slope,) = angle.operands
        return ctx.normal((1 if turn else slope) * atom("power", 1 + slope**2, -HALF))
    if factorise(ctx, angle)[0] < 0:
        angle, turn = -angle, 1 - turn
    quarters, left = divmod(turn, HALF)
    return (-1) ** (quarters // 2 % 2) * atom(
        "cos" if quarters % 2 else "sin", rational(ctx, angle + left * PI)
    )


def arctangent(ctx: Context, argument: Expr) -> Expr:
    if not (scale := factorise(ctx, argument)[0]):
        return ZERO
    side = 1 if scale > 0 else -1
    argument = rational(ctx, side * argument)
    return side * ARCTANGENTS.get(argument, atom("arctan", argument))


def wave_signs(ctx: Context, each: Atom) -> Signs:
    """In the first half turn."""
    angle = each.operands[0] + PI / 2 * int(each.head == "cos")
    found = ctx.signs(angle, 1) | ctx.signs(PI - angle, 1)
    return POSITIVE if found == POSITIVE else NONNEGATIVE if found <= NONNEGATIVE else ANY


def without_products(ctx: Context, expr: Expr) -> Expr:
    """Each product of two waves as a sum of two, until none is left."""
    if not any(each.head in ("sin", "cos") for each in atoms(expr)):
        return expr
    terms, is_changed = [], False
    for term in partial_fractions(ctx, expr):
        if len(waves := [each for each in factors_of(term) if is_a(each, "sin", "cos")]) > 1:
            a, b = (each.operands[0] - PI / 2 * int(each.head == "sin") for each in waves[:2])
            term, is_changed = term / Mul(*waves[:2]) * (atom("cos", a - b) + atom("cos", a + b)) / 2, True
        terms.append(term)
    return without_products(ctx, ctx.normal(Add(*terms))) if is_changed else expr


def expansions(ctx: Context, polynomial: Expr) -> Iterator[list[Expr]]:
    """The polynomial in the waves of its simplest angles, with each sin² put as 1 - cos²."""
    yield from _pairs(ctx, polynomial)
    waves = {each: partial_fractions(ctx, each.operands[0]) for each in reachable(polynomial, "sin", "cos")}
    if not waves:
        return
    parts: dict[Expr, int] = {}
    for multiple, angle in (term.as_coeff_Mul() for terms in waves.values() for term in terms):
        parts[angle] = lcm(parts.get(angle, 1), multiple.q)
    values = {}
    for each, terms in waves.items():
        sine, cosine = ZERO, ONE
        for multiple, angle in (term.as_coeff_Mul() for term in terms):
            steps = multiple * parts[angle] if angle != PI else ONE
            steps = steps if abs(steps) <= MAX_MULTIPLE else ONE
            s, c = (atom(head, multiple * angle / abs(steps)) for head in ("sin", "cos"))
            for _ in range(abs(steps)):
                sine, cosine = ctx.normal(sine * c + cosine * s), ctx.normal(cosine * c - sine * s)
        values[each] = sine if each.head == "sin" else cosine
    expanded = ctx.normal(substitute(polynomial, values))
    if (reduced := ctx.normal(Add(*map(_without_squares, terms_of(expanded))))) != polynomial:
        yield [reduced]


def _without_squares(term: Expr) -> Expr:
    for base, power in term.as_powers_dict().items():
        if is_a(base, "sin") and power >= 2 and Rational(power).is_Integer:
            term *= ((1 - atom("cos", base.operands[0]) ** 2) / base**2) ** (power // 2)
    return term


def _pairs(ctx: Context, polynomial: Expr) -> Iterator[list[Expr]]:
    """arctan x + arctan(1/x) is π/2 if x > 0; and Γ(x) Γ(m - x), for a whole m, is Euler's reflection."""
    found = ordered(each for each in atoms(polynomial) if each.head in ("arctan", "gamma"))
    for each, other in (pair for pair in combinations(found, 2) if pair[0].head == pair[1].head):
        x, y = each.operands[0], other.operands[0]
        if each.head == "arctan" and ctx.normal(x * y) == 1 and ctx.signs(x) == POSITIVE:
            yield [substitute(polynomial, {each: PI / 2 - other})]
        elif each.head == "gamma" and (total := ctx.normal(x + y)) in (1, 2):
            scale = PI * (1 - x) ** (total - 1)
            if total == 1 or 0 not in ctx.signs(1 - x):
                yield [substitute(polynomial, {each: scale * raised(other * atom("sin", PI * x), -1)})]
