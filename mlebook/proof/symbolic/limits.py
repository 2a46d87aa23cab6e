"""What an expression does at an end of its range: its limit, and whether its integral converges there.

Each expression is written as (c + o(1)) exp(g), where c is bounded. If c may be 0, that is only a bound.
"""

from contextlib import suppress

from sympy import Add, Expr, Mul, oo

from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.running import (
    UNIT,
    at,
    grouped,
    is_nonzero,
    is_smooth,
    linear,
    over,
    sign,
    slope,
    varies,
)
from mlebook.proof.symbolic.terms import ONE, ZERO, Atom, GiveUp, atom, is_a, is_whole, raised

Leading = tuple[Expr, Expr]
AT_INFINITY = {"erf": ONE, "arctan": atom("pi") / 2}
MAX_ORDER = 4  # how often l'Hôpital's rule is used in a row


def _unknown() -> GiveUp:
    return GiveUp("a limit at an end of the range could not be found")


class Approach:
    """A positive u goes to infinity if `is_far`, and otherwise to 0."""

    def __init__(self, ctx: Context, u: Atom, is_far: bool) -> None:
        self.ctx, self.u, self.sense = ctx, u, 1 if is_far else -1
        self.log = atom("log", u)
        self.known: dict[Expr, Leading] = {}
        self.order = 0

    def nesting(self, expr: Expr) -> int:
        """1 for log u, 2 for log |log u|, and so on; 0 for anything else."""
        if expr == self.log or not is_a(expr, "log"):
            return int(expr == self.log)
        inner = self.nesting(expr.operands[0])
        return inner and inner + 1

    def limit(self, expr: Expr) -> Expr:
        """A value, or SymPy's oo or -oo."""
        if not varies(expr := self.ctx.normal(expr), self.u):
            return expr
        parts = grouped(self.ctx, expr, self.u)
        if plain := [part for part in parts if is_a(part, "log") and not self.nesting(part)]:
            for part in plain:  # logs that grow may cancel, so each is put as it is but for o(1)
                coefficient, growth = self.clear(part.operands[0])
                expr += parts[part] * (atom("log", coefficient) + growth - part)
            self.ctx.spend(50)
            return self.limit(expr)
        if all(map(self.nesting, logs := parts.keys() - {ONE})):
            fastest = min(logs, key=self.nesting)
            return self.infinite(parts[fastest] * (self.sense if fastest == self.log else 1))
        return self.value(*self.leading(expr))

    def infinite(self, coefficient: Expr) -> Expr:
        if varies(coefficient, self.u) or not (found := sign(self.ctx, coefficient)):
            raise _unknown()
        return found * oo

    def value(self, coefficient: Expr, growth: Expr) -> Expr:
        if (size := self.limit(growth)) == -oo:
            return ZERO
        if size == oo or varies(coefficient, self.u):
            return self.infinite(coefficient)
        return self.ctx.normal(coefficient * atom("exp", size))

    def finite(self, expr: Expr) -> Expr:
        if (found := self.limit(expr)) in (oo, -oo):
            raise _unknown()
        return found

    def leading(self, expr: Expr) -> Leading:
        if not varies(expr, self.u):
            return expr, ZERO
        if expr not in self.known:
            self.ctx.spend(10)
            found = self.of_atom(expr) if isinstance(expr, Atom) else self.of_arithmetic(expr)
            coefficient, growth = map(self.ctx.normal, found)
            self.known[expr] = coefficient, growth
            if coefficient == 0 and not (expr.is_Mul or expr.is_Pow) and self.order < MAX_ORDER:
                self.order += 1
                with suppress(GiveUp):
                    self.known[expr] = self.vanishing(expr, growth)
                self.order -= 1
        return self.known[expr]

    def vanishing(self, expr: Expr, growth: Expr) -> Leading:
        """L'Hôpital: what tends to 0 is the integral of its slope, taken from the end."""
        small = self.ctx.normal(expr * atom("exp", -growth))
        if not is_smooth(self.ctx, small, self.u):
            raise _unknown()
        coefficient, rate = self.leading(slope(self.ctx, small, self.u))
        power = self.limit(over(self.ctx, rate, self.log))
        if power == -self.sense * oo:
            return ZERO, growth + rate / 2
        if not power.is_Rational or self.sense * (power + 1) >= 0 or varies(coefficient, self.u):
            raise _unknown()
        coefficient *= atom("exp", self.finite(rate - power * self.log)) / (power + 1)
        return self.ctx.normal(coefficient), self.ctx.normal(growth + (power + 1) * self.log)

    def clear(self, expr: Expr) -> Leading:
        """The leading term, which must not vanish."""
        coefficient, growth = self.leading(expr)
        if varies(coefficient, self.u) or not is_nonzero(self.ctx, coefficient):
            raise _unknown()
        return coefficient, growth

    def of_arithmetic(self, expr: Expr) -> Leading:
        if expr.is_Pow:
            coefficient, growth = self.leading(expr.base) if expr.exp > 0 else self.clear(expr.base)
            if not expr.exp.is_Integer and varies(coefficient, self.u):
                raise _unknown()
            return atom("power", coefficient, expr.exp), expr.exp * growth
        parts = [self.leading(arg) for arg in expr.args]
        if expr.is_Mul:
            return Mul(*(each for each, _ in parts)), Add(*(each for _, each in parts))
        with suppress(GiveUp):
            coefficient, growth = parts[0]
            for other, rival in parts[1:]:
                if (gap := self.limit(rival - growth)) == oo:
                    coefficient, growth = other, rival
                elif gap != -oo:
                    coefficient += other * atom("exp", gap)
            return coefficient, growth
        return Add(*map(self.finite, expr.args)), ZERO

    def of_atom(self, each: Atom) -> Leading:
        if each == self.u:
            return ONE, self.log
        if self.nesting(each):
            return ONE * (self.sense if each == self.log else 1), atom("log", each)
        argument = each.operands[0]
        match each.head:
            case "exp":
                return self.of_exponential(argument)
            case "log":
                coefficient, growth = self.clear(argument)
                if (size := self.limit(growth)) in (oo, -oo):
                    return self.leading(growth)
                return atom("log", coefficient) + size, ZERO
            case "abs":
                coefficient, growth = self.leading(argument)
                return atom("abs", coefficient), growth
            case "erf" | "arctan" if (end := self.limit(argument)) in (oo, -oo):
                return AT_INFINITY[each.head] * (1 if end == oo else -1), ZERO
            case "gamma" if self.limit(argument) == oo:
                return self.stirling(argument)
            case "sin" | "cos":
                with suppress(GiveUp):
                    return self.of_continuous(each), ZERO
                return each, ZERO
        return self.of_continuous(each), ZERO

    def stirling(self, argument: Expr) -> Leading:
        """Γ(a u + b) goes as √(2π) (a u)^(a u + b - 1/2) exp(-a u)."""
        if not (line := linear(self.ctx, argument, self.u)):
            raise _unknown()
        main = line[1] * self.u
        return atom("power", 2 * atom("pi"), ONE / 2), (argument - ONE / 2) * atom("log", main) - main

    def of_continuous(self, each: Atom) -> Expr:
        if each.head not in ("erf", "arctan", "sin", "cos", "unknown", "gamma", "polygamma", "power"):
            raise _unknown()
        ends = [self.finite(operand) for operand in each.operands]
        if each.head == "power" and not varies(each.operands[1], self.u):
            is_plain = is_whole(ends[1], self.ctx.domains) and -1 not in self.ctx.signs(ends[1])
            if is_plain or sign(self.ctx, ends[1]) > 0:
                return each.rebuilt(ends)
        if each.head in ("gamma", "polygamma", "power") and sign(self.ctx, ends[0]) <= 0:
            raise _unknown()
        return each.rebuilt(ends)

    def of_exponential(self, exponent: Expr) -> Leading:
        """A power |h|^a is held as exp(a log h), and goes as the power of the leading term of h."""
        (part, power), *others = grouped(self.ctx, exponent, self.u).items()
        if others or not is_a(part, "log") or self.nesting(part):
            return ONE, exponent
        coefficient, growth = self.clear(part.operands[0])
        return atom("exp", power * atom("log", coefficient)), power * growth

    def is_integrable(self, expr: Expr) -> bool:
        """By comparison with a power of u."""
        with suppress(GiveUp):
            power = self.limit(self.leading(expr)[1] * raised(self.log, -1))
            if power in (oo, -oo):
                return power == -self.sense * oo
            if sign(self.ctx, power + 1) == -self.sense:
                return True
        parts = grouped(self.ctx, expr, self.u)
        return len(parts) > 1 and all(map(self.is_integrable, parts))


def _ends(ctx: Context, expr: Expr, u: Atom) -> list[tuple[Approach, Expr]]:
    near = Approach(ctx, u, is_far=False)
    upper = (near, at(ctx, expr, u, 1 - u)) if u.data == UNIT else (Approach(ctx, u, is_far=True), expr)
    return [(near, expr), upper]


def rise(ctx: Context, expr: Expr, u: Atom) -> Expr:
    """The limit at the upper end of (0, 1) or (0, ∞), less that at 0. Both must be finite."""
    low, high = (end.finite(form) for end, form in _ends(ctx, expr, u))
    return high - low


def converges(ctx: Context, expr: Expr, u: Atom) -> bool:
    """Whether the integral of its absolute value over (0, 1) or (0, ∞) is finite."""
    return is_smooth(ctx, expr, u, may_kink=True) and all(
        end.is_integrable(form) for end, form in _ends(ctx, expr, u)
    )
