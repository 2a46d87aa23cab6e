"""A term rewritten so that it neither overflows nor cancels.

Whatever may be huge or tiny is carried as m·exp(s). Products add their s, sums take out the largest, and a
log is log m + s. So e^z / (1 + e^z), Γ(a + b) / Γ(a) and φ(z) / Φ(z) are all safe by one rule.
"""

import math
from typing import NamedTuple

from mlebook.modelling.signs import Signs
from mlebook.modelling.terms import (
    ONE,
    ZERO,
    Number,
    Symbol,
    Term,
    add,
    bind,
    exp,
    log,
    multiply,
    product,
    when,
)

_IN_LOGS = {"gamma": "gammaln", "Phi": "log_ndtr"}


class Scaled(NamedTuple):
    mantissa: Term
    scale: Term = ZERO


def held(term: Term) -> Term:
    """Computed as it stands, and once."""
    return Term("held", term) if term.op in ("add", "mul") and term.number is None else term


class Stabiliser:
    def __init__(self, signs: Signs, parameters: set[Symbol]) -> None:
        self.signs, self.parameters = signs, parameters
        self._values: dict[Term, Term] = {}
        self._scaled: dict[Term, Scaled] = {}
        self._gates: set[Term] = set()  # data that may be 0 and weigh a term of a sum: these go in the scale

    def value(self, term: Term) -> Term:
        if term not in self._values:
            self._values[term] = self._value(term)
        return self._values[term]

    def _value(self, term: Term) -> Term:
        if term.op == "named":
            return held(self.value(term.args[0]))
        if term.op == "log":
            return self._log(term.args[0])
        if term.is_sum and (other := _complement(term)):
            return held(self.value(other))
        if term.op == "mul" and (spread := self._spread(term)):
            return self.value(spread)
        if term.op == "mul" and (risky := self._risky(term)):
            rest = product(
                (self.value(base), power) for base, power in term.parts.items() if base not in risky
            )
            return rest * _plain(self.scaled(product(risky.items())))
        if (term.is_sum and self._is_difference(term)) or (
            term.op == "power" and self.signs.is_positive(term.args[0])
        ):
            return _plain(self.scaled(term))
        return term.map(self.value)

    def _spread(self, term: Term) -> Term | None:
        """(a / Φ - b) φ as a φ / Φ - b φ, so that what is tiny meets what is huge."""
        brackets = [base for base, power in term.parts.items() if power == 1 and self._is_wild_sum(base)]
        if not brackets:
            return None
        outside = product([*self._scaled_factors(term).items(), *((each, 1) for each in brackets[1:])])
        if outside == ONE:
            return None
        return (
            term / outside / brackets[0] * Term("held", add(*(each * outside for each in brackets[0].terms)))
        )

    def _is_wild_sum(self, term: Term) -> bool:
        return (
            term.is_sum
            and self._is_bracket(term)
            and any(self._wild(each) or any(map(self._is_wild_sum, each.factors)) for each in term.args)
        )

    def _scaled_factors(self, term: Term) -> dict[Term, Number]:
        return {
            base: power
            for base, power in term.factors.items()
            if (power < 0 or not self._is_bracket(base.opened)) and self.scaled(base).scale != ZERO
        }

    def _wild(self, term: Term) -> bool:
        """Whether it has a factor that may be huge."""
        factors = self._scaled_factors(term).items()
        return any(power < 0 or self.signs.span(base).high > 1 for base, power in factors)

    def _risky(self, term: Term) -> dict[Term, Number]:
        """The factors to multiply by their scales, if one may be huge where another is tiny."""
        scaled = self._scaled_factors(term)
        if not self._wild(term) or list(scaled.values()) == [1]:
            return {}
        return {base: power for base, power in term.parts.items() if base in scaled or base in self._gates}

    def _is_bracket(self, term: Term) -> bool:
        return term.op == "sum" or (term.is_sum and not _complement(term) and not self._is_difference(term))

    def _log(self, term: Term) -> Term:
        mantissa, scale = self.scaled(term)
        coefficient, factors = mantissa.scaled[0], mantissa.factors
        if coefficient > 0 and (self._is_positive(term) or list(factors.values()) in ([1], [-1])):
            return add(
                log(ONE * coefficient), *(_log_of(base) * power for base, power in factors.items()), scale
            )
        return _log_of(mantissa) + scale

    def _is_positive(self, term: Term) -> bool:
        """Whether each factor of its mantissa is, so that the log of that can be split."""
        term = term.opened
        if term.op == "mul" or (term.op == "add" and len(term.parts) == 1):
            return term.scaled[0] > 0 and all(map(self._is_positive, term.factors))
        is_simple = not term.is_sum or min(term.parts.values()) > 0 or self.scaled(term).scale == ZERO
        return is_simple and self.signs.is_nonnegative(term)

    def scaled(self, term: Term) -> Scaled:
        if term not in self._scaled:
            self._scaled[term] = self._split(term)
        return self._scaled[term]

    def _split(self, term: Term) -> Scaled:
        first = term.args[0] if term.args else term
        match term.op:
            case "named":
                return self.scaled(first)
            case "exp":
                return Scaled(ONE, held(self.value(first)))
            case "gamma" | "Phi":
                return Scaled(ONE, Term(_IN_LOGS[term.op], self.value(first)))
            case "power" if self.signs.is_positive(first):
                return Scaled(ONE, held(self.value(term.args[1]) * held(self._log(first))))
            case "power" if self.signs.is_nonnegative(first):
                return Scaled(ONE, Term("xlogy", self.value(term.args[1]), self.value(first)))
            case "add" if term.is_sum:
                return self._split_sum(term)
            case "add" | "mul" if term != ZERO:
                return self._split_product(term)
            case "sum" | "prod":
                return self._split_binder(term)
            case "when":
                pairs = zip(*map(self.scaled, term.args[1:]), strict=True)
                return Scaled(*(when(self.value(first), *pair) for pair in pairs))
        return Scaled(self.value(term))

    def _split_product(self, term: Term) -> Scaled:
        for base in term.factors:  # which finds the gates of any denominator
            self.scaled(base)
        is_share = any(power < 0 and base.opened.op in ("add", "sum") for base, power in term.factors.items())
        parts = [
            (
                self._gated(base) if is_share and base in self._gates and power > 0 else self.scaled(base),
                power,
            )
            for base, power in term.factors.items()
        ]
        mantissa = product(((each.mantissa, power) for each, power in parts), term.scaled[0])
        return Scaled(mantissa, add(*(each.scale * power for each, power in parts)))

    def _gated(self, base: Term) -> Scaled:
        return Scaled(ONE, Term("log", self.value(base)))

    def _summand(self, term: Term) -> Scaled:
        """A term that is switched off by a 0 in the data must not set the scale."""
        gates = [
            base
            for base, power in term.factors.items()
            if power == 1
            and self.parameters.isdisjoint(base.symbols)
            and self.signs.is_nonnegative(base)
            and not self.signs.is_positive(base)
        ]
        self._gates.update(gates)
        mantissa, scale = self.scaled(term / multiply(*gates))
        return Scaled(mantissa, add(scale, *(self._gated(each).scale for each in gates)))

    def _is_difference(self, term: Term) -> bool:
        """Whether it is like 1 - e^z or Φ(b) - Φ(a)."""
        return (
            len(term.parts) == 2
            and sum(term.parts.values()) == 0
            and all(each == ONE or self.scaled(each).scale != ZERO for each in term.args)
            and all(map(self.signs.is_positive, term.args))
        )

    def _split_sum(self, term: Term) -> Scaled:
        if other := _complement(term):
            return self.scaled(other)
        if self._is_difference(term):
            logs = [held(self._log(each)) for each in term.args]
            top = Term("maximum", *logs)
            gaps = [Term("expm1", each - top) for each in logs]
            return Scaled(held(gaps[0] - gaps[1]) * term.parts[term.args[0]], top)
        if all(self.scaled(each).scale == ZERO for each in term.terms):
            return Scaled(term.map(self.value))
        parts = [self._summand(each) for each in term.terms]
        top = parts[0].scale
        for each in parts[1:]:
            top = Term("maximum", top, each.scale)
        top = top if self.signs.is_positive(term) else _finite(top)
        if top.args == tuple(each.scale for each in parts) and parts[0].mantissa == parts[1].mantissa:
            # One of the two exponentials is 1, so this is ready for log1p.
            small = held(exp(parts[0].scale - top) * exp(parts[1].scale - top))
            return Scaled(parts[0].mantissa * (ONE + small), top)
        return Scaled(held(add(*(each.mantissa * exp(each.scale - top) for each in parts))), top)

    def _split_binder(self, term: Term) -> Scaled:
        (index,), (body,) = term.indices, term.args
        if self.scaled(body).scale == ZERO:
            return Scaled(term.map(self.value))
        if term.op == "prod":
            mantissa, scale = self.scaled(body)
            return Scaled(bind("prod", index, mantissa), bind("sum", index, scale))
        mantissa, scale = self._summand(body)
        top = bind("greatest", index, scale) if index in scale.free else scale
        top = top if self.signs.is_positive(term) else _finite(top)
        return Scaled(bind("sum", index, mantissa * exp(scale - top)), top)


def _plain(scaled: Scaled) -> Term:
    return scaled.mantissa * exp(scaled.scale)


def _finite(scale: Term) -> Term:
    """Where every term of a sum is 0, any finite scale will do."""
    return Term("maximum", scale, ONE * -(10**300))


def _log_of(term: Term) -> Term:
    inner = term.args[0] if term.op == "held" else term
    return Term("log1p", inner - 1) if inner.is_sum and inner.parts.get(ONE) == 1 else log(term)


def _complement(term: Term) -> Term | None:
    """1 - p without the subtraction, where p is Φ(z), a / (a + b) or 1 - q."""
    if len(term.parts) != 2 or ONE not in term.parts or math.fsum(term.parts.values()):
        return None
    (other,), sign = (each.opened for each in term.args if each != ONE), term.parts[ONE]
    if other.op == "Phi":
        return Term("Phi", -other.args[0]) * sign
    if other.is_sum and other.parts.get(ONE) == 1:
        return (ONE - other) * sign
    for total, power in other.factors.items():
        if power == -1 and other * total in total.opened.terms:
            return (total.opened - other * total) / total * sign
    return None
