"""The value of a sum whose terms are a formula in the whole number j, from 0 to a last value or without end.

The terms must be known to be defined, and the last value to be whole and at least -1. A series that is
given a value converges absolutely.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from sympy import Add, Expr, Mul, factorial

from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.limits import Approach
from mlebook.proof.symbolic.rational import factorise
from mlebook.proof.symbolic.running import (
    HALF,
    at,
    grouped,
    is_nonnegative,
    is_nonzero,
    is_smooth,
    linear,
    over,
    poles,
    polynomial,
    runner,
    sign,
    varies,
)
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    GiveUp,
    atom,
    atoms,
    bind,
    is_a,
    is_whole,
    ordered,
    raised,
)

MAX_OFFSET = 6
NO_FORM = "no closed form"


def summed(ctx: Context, body: Expr, j: Atom, last: Expr | None) -> Expr:
    """The sum of a normal form. A part with no closed form is left as an atom."""
    values = []
    for core, weight in _by_core(ctx, body, j).items():
        if (value := closed(ctx, core, weight, j, last)) is None:
            parts = grouped(ctx, ctx.normal(core * weight), j).items()
            value = Add(*(c * _left_alone(ctx, part, j, last) for part, c in parts))
        values.append(value)
    return ctx.normal(Add(*values))


def closed_form(ctx: Context, term: Expr, j: Atom, last: Expr) -> Expr | None:
    (core, weight), *others = _by_core(ctx, term, j).items()
    return None if others else closed(ctx, core, weight, j, last)


def _by_core(ctx: Context, body: Expr, j: Atom) -> dict[Expr, Expr]:
    """Each product of functions of j, with the rational function of j that multiplies it."""
    found: dict[Expr, Expr] = {}
    for part, coefficient in grouped(ctx, body, j).items():
        core = Mul(*(each for each in Mul.make_args(part) if not _is_rational(each, j)))
        found[core] = found.get(core, ZERO) + coefficient * part / core
    return {core: ctx.normal(weight) for core, weight in found.items()}


def _is_rational(expr: Expr, j: Atom) -> bool:
    if expr.is_Pow and not expr.exp.is_Integer or isinstance(expr, Atom):
        return expr == j or not varies(expr, j)
    return all(_is_rational(arg, j) for arg in expr.args)


def _left_alone(ctx: Context, part: Expr, j: Atom, last: Expr | None) -> Expr:
    if last is not None and (value := closed_form(ctx, part, j, last)) is not None:
        return value
    if last is None and not _converges(ctx, part, j):
        raise GiveUp("a series could not be shown to converge absolutely")
    whole = bind("tally", j.indices, part, *([] if last is None else [last]), data=j.data)
    ctx.memo.setdefault(whole, whole)
    return whole


def _converges(ctx: Context, term: Expr, j: Atom) -> bool:
    """By comparison with a power of j, or by the ratio test."""
    far = Approach(ctx, u := runner(ctx, HALF), is_far=True)
    sizes = {each: atom("abs", each.operands[0]) for each in atoms(term) if each.head == "power"}
    size = term.xreplace({each: each.rebuilt((base, each.operands[1])) for each, base in sizes.items()})
    with suppress(GiveUp):
        if far.is_integrable(at(ctx, size, j, u)):
            return True
    with suppress(GiveUp):
        ratio = over(ctx, at(ctx, term, j, j + 1), term)
        return is_smooth(ctx, ratio, j) and sign(ctx, 1 - far.finite(at(ctx, ratio, j, u)) ** 2) > 0
    return False


@dataclass
class _Term:
    """scale · weight(j) · a^j · b^(last - j), times gamma functions of c ± j above or below the line."""

    ctx: Context
    j: Atom
    last: Expr | None
    weight: Expr
    scale: Expr = ONE
    a: Expr = ONE
    b: Expr = ONE
    gammas: dict[tuple[int, int], list[Expr]] = field(
        default_factory=dict
    )  # c, by the signs of j and the power

    def take(self, factor: Expr, power: Expr) -> None:
        ctx = self.ctx
        if not (is_a(factor, "exp", "power", "gamma") and (line := linear(ctx, factor.operands[-1], self.j))):
            raise GiveUp(NO_FORM)
        start, step = line
        if factor.head == "exp":
            self.scale *= atom("exp", start * power)
            self.a *= atom("exp", step * power)
        elif not (step.is_Integer and power.is_Integer) or (
            factor.head == "gamma" and (step**2 != 1 or power**2 > 4)
        ):
            raise GiveUp(NO_FORM)
        elif factor.head == "gamma":
            self.gammas.setdefault((int(step), 1 if power > 0 else -1), []).extend([start] * abs(int(power)))
        else:
            self.take_power(factor.operands[0], start * power, step * power)

    def take_power(self, base: Expr, start: Expr, step: Expr) -> None:
        """A base that may be 0 is split only into powers that are not negative."""
        ctx = self.ctx
        if varies(base, self.j) or not is_whole(start, ctx.domains):
            raise GiveUp(NO_FORM)
        if is_nonzero(ctx, base) or (step > 0 and is_nonnegative(ctx, start)):
            self.a *= raised(base, step)
        elif step < 0 and self.last is not None and is_nonnegative(ctx, start := start + step * self.last):
            self.b *= raised(base, -step)
        else:
            raise GiveUp(NO_FORM)
        self.scale *= atom("power", base, start)

    def move(self, kind: tuple[int, int], place: int, by: int) -> None:
        """Γ(x + 1) = x Γ(x), with the difference put into the weight."""
        argument = self.gammas[kind][place] + kind[0] * self.j
        steps = Mul(*(argument + step for step in range(min(by, 0), max(by, 0))))
        self.weight = self.ctx.normal(self.weight * raised(steps, kind[1] * (1 if by < 0 else -1)))
        self.gammas[kind][place] = self.ctx.normal(self.gammas[kind][place] + by)

    def offset(self, kind: tuple[int, int], base: Expr) -> tuple[int, int]:
        """The place of the gamma function that is a few steps above Γ(base ± j), and how many."""
        gaps = (self.ctx.normal(start - base) for start in self.gammas.get(kind, ()))
        found = [(gap, place) for place, gap in enumerate(gaps) if gap.is_Integer and 0 <= gap <= MAX_OFFSET]
        if not found:
            raise GiveUp(NO_FORM)
        return min(found)[1], int(min(found)[0])

    def absorb(self) -> None:
        """Move the gamma functions until they hold the weight's denominator."""
        for factor, power in factorise(self.ctx, self.weight)[1]:
            if power < 0 and (line := linear(self.ctx, factor, self.j)):
                self.absorb_one(over(self.ctx, *line))

    def absorb_one(self, shift: Expr) -> None:
        for kind, starts in self.gammas.items():
            for place, start in enumerate(starts):
                gap = self.ctx.normal(kind[0] * shift - start)
                if gap.is_Integer and abs(gap) < MAX_OFFSET and bool(gap < 0) == (kind[1] > 0):
                    self.move(kind, place, int(gap) + (kind[1] < 0))
                    return


def closed(ctx: Context, core: Expr, weight: Expr, j: Atom, last: Expr | None) -> Expr | None:
    value = _standard(ctx, core, weight, j, last)
    return _telescoped(ctx, core, weight, j, last) if value is None and last is not None else value


def _telescoped(ctx: Context, core: Expr, weight: Expr, j: Atom, last: Expr) -> Expr | None:
    """Terms that are G(j + 1) - G(j), where G is guessed from the gamma functions in them."""
    arguments = [each.operands[0] for each in ordered(atoms(core)) if each.head == "gamma"]
    for guess in (core * extra for each in arguments for extra in (each - 1, each, ONE)):
        with suppress(GiveUp):
            scale = over(ctx, core * weight, at(ctx, guess, j, j + 1) - guess)
            if not varies(scale, j) and is_smooth(ctx, whole := ctx.normal(scale * guess), j):
                return at(ctx, whole, j, last + 1) - at(ctx, whole, j, ZERO)
    return None


def _standard(ctx: Context, core: Expr, weight: Expr, j: Atom, last: Expr | None) -> Expr | None:
    with suppress(GiveUp):
        if is_a(core, "log") and last is not None and not varies(weight, j):
            return weight * _sum_of_logs(ctx, core.operands[0], j, last)
        term = _Term(ctx, j, last, weight)
        for factor, power in factorise(ctx, core)[1]:
            term.take(factor, power)
        term.a = ctx.normal(term.a)
        if term.gammas or (last is None and term.a != 1):
            return _hypergeometric(term)
        value = term.scale * (_rational(term) if term.a == term.b == 1 else _geometric(term))
        return value if is_smooth(ctx, value := ctx.normal(value), j) else None
    return None


def _sum_of_logs(ctx: Context, argument: Expr, j: Atom, last: Expr) -> Expr:
    if not (line := linear(ctx, argument, j)) or not is_nonzero(ctx, line[1]):
        raise GiveUp(NO_FORM)
    start = over(ctx, *line)
    start = start if sign(ctx, start) > 0 else -start - last  # counted from the other end
    if sign(ctx, start) <= 0:
        raise GiveUp(NO_FORM)
    return (last + 1) * atom("log", line[1]) + atom(
        "log", atom("gamma", start + last + 1) / atom("gamma", start)
    )


def _falling(top: Expr, count: int) -> Expr:
    return Mul(*(top - step for step in range(count)))


def _newton(ctx: Context, expr: Expr, j: Atom) -> list[Expr]:
    """A polynomial's coefficients in the falling powers 1, j, j(j - 1), ..."""
    if (form := polynomial(ctx, expr, j)) is None or len(form) > 13:
        raise GiveUp(NO_FORM)
    values, found = [Add(*(c * k**power for power, c in enumerate(form))) for k in range(len(form))], []
    for order in range(len(form)):
        found.append(ctx.normal(values[0] / factorial(order)))
        values = [after - before for before, after in zip(values, values[1:], strict=False)]
    return found


def _rational(term: _Term) -> Expr:
    """Polynomials by their differences, and each 1 / (j + a)^m by a polygamma function."""
    ctx, last = term.ctx, term.last
    fractions, rest = poles(ctx, term.weight, term.j)
    if last is not None:  # a term that falls is counted from the other end
        fractions = [
            (c, a, m) if sign(ctx, a) > 0 else (c * (-1) ** m, -a - last, m) for c, a, m in fractions
        ]
    _require(ctx, *(a for _, a, _ in fractions))

    def tail(start: Expr) -> Expr:
        return Add(
            *(
                c * (-1) ** m / factorial(m - 1) * atom("polygamma", a + start, data=m - 1)
                for c, a, m in fractions
            )
        )

    if last is not None:
        whole = (c * _falling(last + 1, r + 1) / (r + 1) for r, c in enumerate(_newton(ctx, rest, term.j)))
        return tail(ZERO) - tail(last + 1) + Add(*whole)
    if rest != 0 or ctx.normal(Add(*(c for c, _, m in fractions if m == 1))) != 0:
        raise GiveUp(NO_FORM)
    return tail(ZERO)


def _geometric(term: _Term) -> Expr:
    """It telescopes, by the polynomial Q for which a Q(j + 1) - b Q(j) is the weight."""
    ctx, j, a, b = term.ctx, term.j, term.a, term.b
    if term.last is None or not is_nonzero(ctx, a - b):
        raise GiveUp(NO_FORM)
    found, difference = ZERO, term.weight
    for order in range(len(_newton(ctx, difference, j))):
        found += difference * (-a) ** order * raised(a - b, -order - 1)
        difference = ctx.normal(at(ctx, difference, j, j + 1) - difference)
    end = term.last + 1
    return at(ctx, found, j, end) * atom("power", a, end) - at(ctx, found, j, ZERO) * atom("power", b, end)


# The sum over i, from 0, of i(i - 1)...(i - r + 1) times a kernel, as a function of r.
Moments = Callable[[int], Expr]


def _hypergeometric(term: _Term) -> Expr:
    """The terms are some of those of a kernel over i = j + before, times a polynomial."""
    ctx, j, last, gammas = term.ctx, term.j, term.last, term.gammas
    if not gammas:
        gammas |= {(1, 1): [ONE], (1, -1): [ONE]}
    if last is not None:
        place, extra = term.offset((-1, -1), last + 1)
        term.move((-1, -1), place, -extra)
    if is_logarithm := gammas == {(1, 1): [ONE], (1, -1): [ONE]} and not polynomial(ctx, term.weight, j):
        term.absorb()
        term.move((1, 1), 0, int(gammas[1, -1][0]) - 2)
    else:
        term.absorb()
    place, before = term.offset((1, -1), ONE)
    end, after = (0, 0) if last is None else term.offset((-1, -1), last + 1)
    shifted = {kind: [ctx.normal(c - kind[0] * before) for c in own] for kind, own in gammas.items()}
    top = ZERO if last is None else last + before + after
    others = {kind: list(own) for kind, own in shifted.items()}
    del others[1, -1][place]
    if last is None:
        moments = _endless(term, others, is_logarithm)
    else:
        del others[-1, -1][end]
        moments = _finite(term, others, top)
    weight = at(
        ctx, term.weight * term.scale * raised(term.a, -before) * raised(term.b, -after), j, j - before
    )

    def one(i: Expr) -> Expr:
        parts = (atom("gamma", c + kind[0] * i) ** kind[1] for kind, own in shifted.items() for c in own)
        return Mul(at(ctx, weight, j, i), atom("power", term.a, i), atom("power", term.b, top - i), *parts)

    if not is_smooth(ctx, weight, j):
        raise GiveUp(NO_FORM)
    unwanted = [ONE * i for i in range(is_logarithm, before)] + [top - i for i in range(after)]
    return Add(*(c * moments(r) for r, c in enumerate(_newton(ctx, weight, j)) if c != 0)) - Add(
        *map(one, unwanted)
    )


def _require(ctx: Context, *positive: Expr) -> None:
    if any(sign(ctx, each) <= 0 for each in positive):
        raise GiveUp(NO_FORM)


def _endless(term: _Term, gammas: dict[tuple[int, int], list[Expr]], is_logarithm: bool) -> Moments:
    """a^i / i!, alone or times Γ(c + i). With c = 0, and from i = 1, that is the series of a log."""
    a = term.a
    match [(kind, c) for kind, own in gammas.items() for c in own]:
        case []:
            return lambda r: a**r * atom("exp", a)
        case [((1, 1), c)]:
            _require(term.ctx, 1 - a, 1 + a, c + int(is_logarithm and c == 0))
            return lambda r: (
                atom("gamma", c + r) * a**r * atom("power", 1 - a, -c - r)
                if c + r != 0
                else -atom("log", 1 - a)
            )
    raise GiveUp(NO_FORM)


def _finite(term: _Term, gammas: dict[tuple[int, int], list[Expr]], top: Expr) -> Moments:
    """a^i b^(top - i) / (i! (top - i)!): the binomial, beta-binomial and hypergeometric kernels."""
    ctx, a, b = term.ctx, term.a, term.b
    _require(ctx, top + 1)

    def share(r: int) -> Expr:
        return _falling(top, r) / atom("gamma", top + 1)

    def binomial(r: int) -> Expr:
        if not is_nonzero(ctx, a + b):
            _require(ctx, top - r + 1)
        return share(r) * a**r * atom("power", a + b, top - r)

    def hypergeometric(r: int) -> Expr:
        _require(ctx, left - top + 1, right - top + 1, left + right - r + 1)
        ways = atom("gamma", left + right - r + 1) / atom("gamma", left + right - top + 1)
        return share(r) * _falling(left, r) * ways / (atom("gamma", left + 1) * atom("gamma", right + 1))

    match sorted(((kind, c) for kind, own in gammas.items() for c in own), key=lambda each: each[0]):
        case []:
            return binomial
        case [((-1, 1), second), ((1, 1), p)] if a == b == 1:
            _require(ctx, p, q := second - top)
            scale = atom("gamma", q) * atom("gamma", p + q + top)
            return lambda r: share(r) * scale * atom("gamma", p + r) / atom("gamma", p + q + r)
        case [((-1, -1), first), ((1, -1), second)] if a == b == 1:
            left, right = first - 1, second - 1 + top
            return hypergeometric
    raise GiveUp(NO_FORM)
