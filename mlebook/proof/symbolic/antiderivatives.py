"""The search for an antiderivative. It is not trusted: integrals.py differentiates what it proposes."""

from collections.abc import Iterator
from contextlib import suppress

from sympy import Add, Expr, Mul, Rational

from mlebook.proof.symbolic import running
from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.rational import factorise
from mlebook.proof.symbolic.running import (
    at,
    grouped,
    is_power_of,
    linear,
    over,
    poles,
    polynomial,
    runner,
    slope,
    varies,
)
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    GiveUp,
    all_atoms,
    atom,
    atoms,
    is_a,
    key,
    ordered,
    raised,
    reachable,
    terms_of,
)
from mlebook.proof.symbolic.trigonometry import without_products

MAX_ROUNDS = 12
MAX_DEPTH = 4
HALF = Rational(1, 2)
Factors = list[tuple[Expr, Rational]]


def antiderivative(ctx: Context, integrand: Expr, u: Atom, depth: int = MAX_DEPTH) -> tuple[Expr, Expr]:
    """An F and a rest, such that the integrand should be F' + rest."""
    if len(grouped(ctx, integrand, u)) > 1 and (whole := _by_substitution(ctx, integrand, u)) is not None:
        return ctx.normal(whole), ZERO
    found, pending, stuck = ZERO, integrand, set()
    for _ in range(MAX_ROUNDS):
        pending, steps = without_products(ctx, pending), []
        for part, coefficient in grouped(ctx, pending, u).items():
            if part in stuck or (step := _step(ctx, part, u, depth)) is None:
                stuck.add(part)
            else:
                steps.append(coefficient * step)
        if not steps:
            break
        found += (step := ctx.normal(Add(*steps)))
        pending = ctx.normal(pending - slope(ctx, step, u))
    found = ctx.normal(found)
    return ctx.normal(found - grouped(ctx, found, u).get(ONE, ZERO)), pending


def _step(ctx: Context, part: Expr, u: Atom, depth: int) -> Expr | None:
    """Something whose slope is this product, but for terms that are simpler."""
    if is_power_of(part, u):
        return part * u / (1 + (part != ONE) * part.as_base_exp()[1])
    factors = [(factor, power) for factor, power in factorise(ctx, part)[1] if varies(factor, u)]
    for method in (_unspecified, _rational, _gaussian, _wave):
        with suppress(GiveUp):
            if (found := method(ctx, part, factors, u)) is not None:
                return found
    if (found := _by_substitution(ctx, part, u)) is not None:
        return found
    if depth and (found := _by_parts(ctx, part, factors, u, depth)) is None:
        with suppress(GiveUp):
            return _by_change(ctx, part, u, depth)
    return found


def _by_change(ctx: Context, part: Expr, u: Atom, depth: int) -> Expr | None:
    """In the variable log u, exp(c u), or the root of something linear."""
    v, changes = runner(ctx, running.HALF), []
    for each in reachable(part, "exp"):
        if atom("log", u) in atoms(each.operands[0]):
            w = runner(ctx, running.LINE)
            changes.append((w, atom("exp", w), atom("log", u)))
        elif (line := linear(ctx, each.operands[0], u)) and u not in atoms(part):
            changes.append((v, atom("log", v) * raised(line[1], -1), atom("exp", line[1] * u)))
    for factor, power in factorise(ctx, part)[1]:
        if not power.is_Integer and (line := linear(ctx, factor, u)):
            changes.append(
                (v, (v**power.q - line[0]) * raised(line[1], -1), atom("power", factor, ONE / power.q))
            )
    for new, old, back in changes[:1]:
        changed = at(ctx, part * slope(ctx, old, new), u, old)
        found, rest = antiderivative(ctx, changed, new, min(depth - 1, 1))
        if rest == 0:
            return at(ctx, found, new, back)
    return None


def _by_substitution(ctx: Context, part: Expr, u: Atom) -> Expr | None:
    """The integrand may be g' g^a, g'/g or g' exp(g)."""
    for guess in _guesses(ctx, part, u):
        with suppress(GiveUp):
            if not varies(scale := over(ctx, part, slope(ctx, guess, u)), u):
                return scale * guess
    return None


def _guesses(ctx: Context, part: Expr, u: Atom) -> Iterator[Expr]:
    factors = [(factor, power) for factor, power in factorise(ctx, part)[1] if varies(factor, u)]
    exponents = [power * factor.operands[0] for factor, power in factors if is_a(factor, "exp")]
    plain = [each for each in exponents if not any(log.head == "log" for log in atoms(each))]
    for base in _bases(factors, u):
        if (rate := slope(ctx, base, u)) != 0:
            yield part * base * raised(rate, -1)
        if (base, -1) in factors:
            yield from (atom("log", base * raised(term, -1)) for term in (ONE, *terms_of(base)[:2]))
    for exponent in dict.fromkeys([Add(*exponents), Add(*plain), *exponents]):
        if (rate := slope(ctx, exponent, u)) != 0:
            yield part * raised(rate, -1)


def _bases(factors: Factors, u: Atom) -> list[Expr]:
    """What the factors are powers of. g^a is held as exp(a log g)."""
    found = []
    for factor, _ in factors:
        if is_a(factor, "exp"):
            found += [each.operands[0] for each in ordered(atoms(factor.operands[0])) if each.head == "log"]
        else:
            found.append(factor.operands[0] if is_a(factor, "power") else factor)
    return [each for each in dict.fromkeys(found) if varies(each, u)]


def _rational(ctx: Context, part: Expr, factors: Factors, u: Atom) -> Expr | None:
    """Partial fractions, over linear factors and one quadratic."""
    forms = [polynomial(ctx, factor, u) for factor, _ in factors]
    if not all(forms) or not all(power.is_Integer for _, power in factors):
        return None
    if simple := poles(ctx, part, u)[0]:
        return Add(
            *(c * (atom("log", u + a) if m == 1 else raised(u + a, 1 - m) / (1 - m)) for c, a, m in simple)
        )
    below = [
        (factor, -power, form) for (factor, power), form in zip(factors, forms, strict=True) if power < 0
    ]
    if len(below) != 1 or len(below[0][2] or ()) != 3:
        return None
    quadratic, order, (c, b, a) = below[0]  # type: ignore[misc]
    degree, gap = dict(factors).get(u, 0), 4 * a * c - b**2
    if degree == 2 * order - 1:
        return atom("log", quadratic) * raised(a, -order) / 2
    if degree:
        return part * quadratic * raised(u * a * (degree + 1 - 2 * order), -1)
    if order > 1:
        return part * quadratic * (2 * a * u + b) * raised((order - 1) * gap, -1)
    scale = atom("power", gap, -HALF)
    return 2 * scale * atom("arctan", (2 * a * u + b) * scale)


def _gaussian(ctx: Context, part: Expr, factors: Factors, u: Atom) -> Expr | None:
    """A power of u times the exponential of a polynomial. The power is lowered as far as it will go."""
    if not all(factor == u or is_a(factor, "exp") for factor, _ in factors):
        return None
    exponent = ctx.normal(Add(*(power * factor.operands[0] for factor, power in factors if factor != u)))
    general = grouped(ctx, exponent, u).get(atom("log", u), ZERO)
    form = polynomial(ctx, ctx.normal(exponent - general * atom("log", u)), u) or []
    power = dict(factors).get(u, 0)
    if 0 < (degree := len(form) - 1) <= power + 1:
        return part * raised(degree * form[-1] * u ** (degree - 1), -1)
    if degree != 2 or power or general != 0:
        return None
    root, centre = atom("power", -form[2], HALF), form[1] * raised(-2 * form[2], -1)
    height = atom("exp", form[0] + form[1] * centre / 2) * atom("power", atom("pi"), HALF)
    return height * atom("erf", root * (u - centre)) / (2 * root)


def _wave(ctx: Context, part: Expr, factors: Factors, u: Atom) -> Expr | None:
    """A sine or cosine, perhaps damped."""
    waves = [(factor, power) for factor, power in factors if not is_a(factor, "exp")]
    if len(waves) != 1 or waves[0][1] != 1 or not is_a(wave := waves[0][0], "sin", "cos"):
        return None
    damping = over(ctx, slope(ctx, part / wave, u), part / wave)
    if varies(damping, u) or not (line := linear(ctx, wave.operands[0], u)):
        return None
    return (2 * damping * part - slope(ctx, part, u)) * raised(damping**2 + line[1] ** 2, -1)


def _unspecified(ctx: Context, part: Expr, factors: Factors, u: Atom) -> Expr | None:
    """Take a derivative off the last of the unspecified functions, so that by parts two forms meet."""

    def rank(each: Atom) -> tuple[str, int]:
        return str(each.data[0]), each.operands[0].as_base_exp()[1] if each.operands[0] != 1 else 0

    called = [each for each in all_atoms(part) if each.head == "unknown" and varies(each, u)]
    top = max(called, key=lambda each: (rank(each), key(each)), default=None)
    if top is None or (top, 1) not in factors or top.operands[0] == 1:
        return None
    moving = [slot for slot, each in enumerate(top.operands[1:]) if varies(each, u)]
    if len(moving) != 1 or (taken := atom("slot", data=moving[0])) not in atoms(top.operands[0]):
        return None
    lower = top.rebuilt((top.operands[0] / taken, *top.operands[1:]))
    power = dict(factors).get(lower, ZERO)
    if power == -1 or lower in all_atoms(rest := part / top / lower**power) or top in all_atoms(rest):
        return None
    return rest * lower ** (power + 1) * raised((power + 1) * slope(ctx, top.operands[1 + moving[0]], u), -1)


def _by_parts(ctx: Context, part: Expr, factors: Factors, u: Atom, depth: int) -> Expr | None:
    """Integrate all but a factor that its derivative makes simpler."""
    whole = [(factor, power) for factor, power in factors if power.is_Integer and power > 0]
    kept = [factor**power for factor, power in whole if is_a(factor, "log", "erf", "arctan")]
    for factor in [Mul(*kept)] if kept else [u**power for factor, power in whole if factor == u]:
        found, rest = antiderivative(ctx, over(ctx, part, factor), u, depth - 1)
        if rest == 0:
            return factor * found
    return None
