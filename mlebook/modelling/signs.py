"""Which terms are positive, by intervals. This only chooses how to write and compute them."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from mlebook.modelling.terms import Number, Term, as_float


class Span(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    is_closed: bool = True  # whether it may reach its ends


_POSITIVE, _UNIT = Span(0, math.inf, False), Span(0, 1, False)
_SPANS = {
    **dict.fromkeys(["gamma", "phi"], _POSITIVE),
    **dict.fromkeys(["size", "index"], Span(1)),
    **{"Phi": _UNIT, "delta": Span(0, 1), "abs": Span(0), "pi": Span(math.pi, math.pi)},
}


class Signs:
    def __init__(self, positive: Iterable[Term], inside: Iterable[object]) -> None:
        """The setting says that these terms are `positive`. The symbols `inside` never reach their bounds."""
        self.known, self.inside = dict.fromkeys(map(_pattern, positive), _POSITIVE), set(inside)
        self.spans: dict[Term, Span] = {}

    def is_positive(self, term: Term) -> bool:
        span = self.span(term)
        return span.low > 0 or (span.low == 0 and not span.is_closed)

    def is_nonnegative(self, term: Term) -> bool:
        return self.span(term).low >= 0

    def span(self, term: Term) -> Span:
        if term not in self.spans:
            span = self._span(term)
            is_known = span.low <= 0 and self.known and _pattern(term) in self.known
            self.spans[term] = Span(0, span.high, False) if is_known else span
        return self.spans[term]

    def _span(self, term: Term) -> Span:
        spans = [self.span(arg) for arg in term.args]
        match term.op:
            case "variable":
                return self._domain(term)
            case "add":
                scales = [Span(as_float(c), as_float(c)) for c in term.parts.values()]
                return reduce(_plus, map(_times, spans, scales), Span(0, 0))
            case "mul":
                span = reduce(_times, map(_raised, spans, term.parts.values()), Span(1, 1))
                return span._replace(high=1) if span.high > 1 and self._is_share(term) else span
            case "named" | "greatest":
                return spans[0]
            case "exp":
                return _UNIT if self.is_positive(-term.args[0]) else _POSITIVE
            case "sum" | "prod" | "power" if spans[0].low >= 0:
                return Span(0, math.inf, not self.is_positive(term.args[0]))
            case "when":
                lows, highs, closed = zip(*spans[1:], strict=True)
                return Span(min(lows), max(highs), any(closed))
        return _SPANS.get(term.op, Span())

    def _domain(self, term: Term) -> Span:
        domain = term.data.variable.domain
        low, high = domain.lower, domain.upper
        is_open = term.data in self.inside or (low and low.strict and (not high or high.strict))
        return Span(
            as_float(low.value) if low else -math.inf, as_float(high.value) if high else math.inf, not is_open
        )

    def _is_share(self, term: Term) -> bool:
        """Whether it is a / (a + b) with nothing negative."""
        return any(
            power == -1
            and base.opened.is_sum
            and term * base in base.opened.terms
            and all(map(self.is_nonnegative, base.opened.terms))
            for base, power in term.parts.items()
        )


def _pattern(term: Term) -> object:
    """The same whatever its indices and names."""
    term = term.opened
    parts = frozenset((_pattern(each), c) for each, c in term.parts.items())
    return term.op, term.data, parts or tuple(map(_pattern, term.args))


def _plus(first: Span, second: Span) -> Span:
    return Span(first.low + second.low, first.high + second.high, first.is_closed and second.is_closed)


def _times(first: Span, second: Span) -> Span:
    corners = [a * b if a and b else 0.0 for a in first[:2] for b in second[:2]]
    may_vanish = any(each.is_closed and each.low <= 0 <= each.high for each in (first, second))
    return Span(min(corners), max(corners), may_vanish or (first.is_closed and second.is_closed))


def _raised(span: Span, exponent: Number) -> Span:
    if exponent == 1:
        return span
    if span.low < 0:
        return Span() if exponent % 2 == 1 else Span(0, math.inf, exponent > 0)
    ends = sorted(_power(end, float(exponent)) for end in span[:2])
    return Span(ends[0], ends[1], span.is_closed and exponent > 0)


def _power(base: float, exponent: float) -> float:
    size = exponent * (math.log(base) if base else -math.inf)
    return math.exp(size) if size < 700 else math.inf
