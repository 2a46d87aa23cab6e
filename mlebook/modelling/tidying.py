"""The shortest of a few ways to write a term: multiplied out, over one denominator, or in factors."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from itertools import product as choices

from mlebook.modelling.terms import (
    ONE,
    Ix,
    Number,
    Term,
    add,
    bind,
    fresh,
    length,
    multiply,
    picked,
    product,
    rename,
)
from mlebook.notation.tree import Size

MAX_TERMS = 48  # nothing is multiplied out beyond this


class Tidier:
    def __init__(self, samples: Collection[Size]) -> None:
        """Sums over the `samples` are kept out of brackets: n/σ + ..., and not (n + ...)/σ."""
        self.samples = {each.name or each for each in samples}
        self.done: dict[Term, Term] = {}

    def _has_total(self, term: Term) -> bool:
        if term.op in ("add", "mul"):
            return any(map(self._has_total, term.args))
        if term.op == "sum":
            return (term.indices[0].size.name or term.indices[0].size) in self.samples
        return False

    def __call__(self, term: Term) -> Term:
        if term not in self.done:
            self.done[term] = self._tidy(term)
        return self.done[term]

    def _tidy(self, term: Term) -> Term:
        if term.op == "sum":
            return self._summed(term.indices[0], term.args[0])
        if term.op == "mul" and not self._has_total(term) and (inside := _cancelled(term)) is not term:
            return self(inside)
        if term.op == "mul":  # a denominator, or a square, stays as the user wrote it
            term = product((self(base) if power == 1 else base, power) for base, power in term.parts.items())
        elif term.op in ("add", "when"):
            term = term.map(self)
        if self._has_total(term):
            flat = expanded(term, self._has_total)
            if flat.scaled[1].is_sum:
                flat = add(*(each * flat.scaled[0] for each in flat.scaled[1].terms))
            return min(flat, self._merged(flat), key=lambda each: each.weight)
        if not term.is_sum:
            return term
        forms = dict.fromkeys([term, expanded(term, _is_long), expanded(term, lambda _: True)])
        plain = _factored(term)  # which shows where each part came from, so another must be well shorter
        other = min([*map(_factored, forms), *map(_together, forms)], key=lambda each: each.weight)
        return other if other.weight < 0.85 * plain.weight else plain

    def _summed(self, index: Ix, body: Term) -> Term:
        """What does not vary with the index comes out, and a delta picks out one term."""
        if _is_complement(body.scaled[1]):
            return bind("sum", index, body)
        outside, inside = [], []
        for term in _separated(body, index):
            if other := picked(term, index):
                outside.append(self(rename(term, {index: other})))
            elif index not in term.free and term.scaled[1].op != "variable":  # x_i - m stays whole
                outside.append(self(term) * length(index))
            else:
                inside.append(term)
        return add(*outside, bind("sum", index, self(add(*inside))))

    def _merged(self, term: Term) -> Term:
        """With its sums over one range as one sum, and what has no sum tidied by itself."""
        groups: dict[Ix, list[tuple[Term, Term]]] = {}
        plain = [each for each in term.terms if not self._has_total(each)]
        others = []
        for each in (each for each in term.terms if each not in plain):
            total, *more = (base for base in each.factors if self._has_total(base))
            if total.op == "sum" and each.factors[total] == 1 and not more:
                index = fresh(total.indices[0], term.free)
                body = each / total * rename(total.args[0], {total.indices[0]: index})
                groups.setdefault(index, []).append((each, body))
            else:
                others.append(each)
        for index, group in groups.items():
            others.append(
                self._summed(index, add(*(body for _, body in group))) if group[1:] else group[0][0]
            )
        return add(self(add(*plain)), *others)


def _separated(body: Term, index: Ix) -> list[Term]:
    """Its terms, multiplied out as far as is needed to free each delta of this index."""

    def has_delta(term: Term) -> bool:
        is_own = term.op == "delta" and index in term.indices
        return is_own or (term.op in ("add", "mul") and any(map(has_delta, term.args)))

    scale, rest = body.scaled
    return [each * scale for each in expanded(rest, has_delta).terms]


def _cancelled(term: Term) -> Term:
    """r (1 / r - a) as 1 - r a."""
    for bracket in (base for base, power in term.parts.items() if power == 1 and base.is_sum):
        for base in (base for base, power in term.parts.items() if power == 1 and base.op == "variable"):
            if min(each.factors.get(base, 0) for each in bracket.args) == -1:
                return term / bracket / base * add(*(each * base for each in bracket.terms))
    return term


def _is_complement(pair: Term) -> bool:
    """Whether it is like 1 - p or e^z - 1, whose terms would cancel if they were summed apart."""
    return (
        pair.is_sum
        and ONE in pair.parts
        and not sum(pair.parts.values())
        and all(len(each.factors) < 2 for each in pair.args)
    )


def _is_long(bracket: Term) -> bool:
    """Not so x - m or 1 - p, which read as one quantity."""
    return bracket.weight > 3 and not all(each.op in ("variable", "named", "sum") for each in bracket.args)


def expanded(term: Term, is_opened: Callable[[Term], bool]) -> Term:
    if term.op == "add":
        return add(*(expanded(each, is_opened) * c for each, c in term.parts.items()))
    if term.op != "mul":
        return term
    lists = [
        expanded(base, is_opened).terms if power == 1 and base.is_sum and is_opened(base) else [base**power]
        for base, power in term.parts.items()
    ]
    if not 1 < math.prod(map(len, lists)) <= MAX_TERMS:
        return term
    return add(*(multiply(*each) for each in choices(*lists)))


def _common(terms: list[Term]) -> Term:
    shared: dict[Term, Number] = {}
    for base in terms[0].factors:
        powers = [each.factors.get(base, 0) for each in terms]
        if min(powers) > 0 or max(powers) < 0:
            shared[base] = min(powers, key=abs)
    return product(shared.items())


def _factored(term: Term) -> Term:
    """Take out what all the terms share, and then group those that share the commonest factor."""
    if not term.is_sum:
        return term
    if (common := _common(term.terms)) != ONE:
        inner = _factored(add(*(each / common for each in term.terms)))
        return min(
            term, common * inner, key=lambda each: each.weight - bool(common.free and each is not term)
        )
    counts = Counter((base, power > 0) for each in term.args for base, power in each.factors.items())
    if not (shared := [key for key, times in counts.items() if times > 1]):
        return term
    base, is_above = max(shared, key=lambda key: (counts[key] - 1) * key[0].weight)
    group = [each for each in term.terms if each.factors.get(base, 0) * (1 if is_above else -1) > 0]
    rest = [each for each in term.terms if each not in group]
    parts = _factored(add(*group)), _factored(add(*rest))
    return min(term, add(*parts[:: 1 if term.terms[0] in group else -1]), key=lambda each: each.weight)


def _together(term: Term) -> Term:
    """Over one denominator."""
    if not term.is_sum:
        return term
    common, below = _common(term.terms), dict[Term, Number]()
    terms = [each / common for each in term.terms]
    for base, power in (pair for each in terms for pair in each.factors.items() if pair[1] < 0):
        below[base] = max(below.get(base, 0), -power)
    if not below:
        return term
    bottom = product(below.items())
    top = expanded(add(*(each * bottom for each in terms)), lambda _: True)
    return common * _factored(top) / bottom
