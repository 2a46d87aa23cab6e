"""Derivatives of terms, which keep the names of their parts.

The slope of the log of a sum of densities is written with each one's share of that sum. That gives a mixture
its responsibilities, a softmax its probabilities, and a logistic model its p(1 - p).
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from mlebook.latex.errors import NotationError
from mlebook.modelling.logs import is_density
from mlebook.modelling.naming import Names
from mlebook.modelling.signs import Signs
from mlebook.modelling.terms import (
    ONE,
    ZERO,
    Ix,
    Symbol,
    Term,
    add,
    bind,
    delta,
    exp,
    fresh,
    log,
    multiply,
    power,
    rename,
    renumbered,
    when,
    without_names,
)
from mlebook.modelling.tidying import Tidier

_SLOPES: dict[str, Callable[[Term, Term], Term]] = {
    "Phi": lambda _, x: Term("phi", x),
    "polygamma": lambda term, x: Term("polygamma", x, data=term.data + 1),
    "sin": lambda _, x: Term("cos", x),
    "cos": lambda _, x: -Term("sin", x),
    "arctan": lambda _, x: ONE / (ONE + x**2),
}


class By(NamedTuple):
    """One entry of a parameter, or its square."""

    symbol: Symbol
    indices: tuple[Ix, ...]
    is_squared: bool = False

    @property
    def term(self) -> Term:
        return Term("variable", data=self.symbol, indices=self.indices)


class Calculus:
    def __init__(self, parameters: Collection[Symbol], signs: Signs, names: Names, tidy: Tidier) -> None:
        self.parameters, self.signs, self.names, self.tidy = set(parameters), signs, names, tidy
        self.shares: dict[Term, Term] = {}  # the names that they have, by their bodies
        self._slopes: dict[tuple[Term, By], Term] = {}

    def varies(self, term: Term) -> bool:
        return not self.parameters.isdisjoint(term.symbols)

    def note_shares(self, term: Term) -> None:
        """Use the user's own names for shares."""
        for part in term.walk():
            if part.op == "named" and self._as_share(part.opened):
                general = renumbered(part)[0]
                self.shares.setdefault(self._key(general), general)

    def abbreviated(self, term: Term) -> Term:
        """With names for what every derivative would repeat."""
        if term.op == "named" or not self.varies(term):
            return term
        term = term.map(self.abbreviated)
        if term.op == "gamma":
            return term.map(self.tidy)
        if term.op == "Phi" and _has_fraction(term.args[0]):
            scale, rest = term.args[0].scaled
            return Term("Phi", self.names.invent(rest, r"the argument of $\Phi$") * scale)
        if term.op == "log" and self._is_unwieldy(term.args[0]):
            return log(self.names.invent(term.args[0], "for short", "u", "v"))
        for base, exponent in term.parts.items() if term.op == "mul" else ():
            if exponent == 2 and self._is_unwieldy(base):
                return term / base**2 * self.names.invent(base, "for short", "u", "v") ** 2
            if exponent == -1 and base.is_sum and self._is_mixture(base):
                inside = [each for each in base.terms if each.factors.items() <= term.parts.items()]
                if part := max(inside, key=lambda each: len(each.factors), default=None):
                    return term * base / part * self._share(part, base)
        return term

    def bend_of_a_weight(self, loglik: Term, by: By) -> Term | None:
        """The second derivative of Σ log f is -Σ (f' / f)² if f is linear, as a mixture is in its weight."""
        (term, *others) = [each for each in loglik.terms if by.symbol in each.symbols] or [ZERO]
        if others or by.indices or term.op != "sum" or term.args[0].op != "log":
            return None
        inside = term.args[0].args[0]
        if self.tidy(self.slope(self.tidy(self.slope(inside, by)), by)) != ZERO:
            return None
        return -bind("sum", term.indices[0], self.tidy(self.log_slope(inside, by)) ** 2)

    def _is_unwieldy(self, term: Term) -> bool:
        """Whether its derivatives would have fractions within fractions."""
        return term.is_sum and bool(term.free) and _has_fraction(term) and not self._is_mixture(term)

    def slope(self, term: Term, by: By) -> Term:
        if by.symbol not in term.symbols:
            return ZERO
        if (term, by) not in self._slopes:
            self._slopes[term, by] = self._slope(term, by)
        return self._slopes[term, by]

    def _slope(self, term: Term, by: By) -> Term:
        match term.op:
            case "variable":
                one = multiply(*map(delta, term.indices, by.indices))
                return one / (term * 2) if by.is_squared else one
            case "add":
                return add(*(self.slope(each, by) * c for each, c in term.parts.items()))
            case "mul":
                parts = term.parts.items()
                return add(*(multiply(term, base**-1, self.slope(base, by)) * e for base, e in parts))
            case "sum":
                index, body = _opened(term, by)
                return self.tidy(bind("sum", index, self.slope(body, by)))
            case "log":
                return self.log_slope(term.args[0], by)
            case "named":
                return self._named_slope(term, by)
            case "power" if not self.varies(term.args[1]) and not self.signs.is_positive(term.args[0]):
                base, exponent = term.args
                return exponent * power(base, exponent - 1) * self.slope(base, by)
            case "exp" | "power" | "gamma" | "phi" | "prod":
                return term * self.log_slope(term, by)
            case "when" if not self.varies(term.args[0]):
                return when(term.args[0], *(self.slope(each, by) for each in term.args[1:]))
        if term.op not in _SLOPES:
            raise NotationError(
                f"the log-likelihood has a kink or a jump in {by.symbol.variable.name.whole}, from an "
                "absolute value, a maximum or a condition. "
                "Newton's method and standard errors need two derivatives. "
                "If the condition is a bound on the parameter, state it in the setting"
            )
        return _SLOPES[term.op](term, term.args[0]) * self.slope(term.args[0], by)

    def log_slope(self, term: Term, by: By) -> Term:
        """The derivative of the log of its size."""
        if by.symbol not in term.symbols:
            return ZERO
        first = term.args[0] if term.args else term
        match term.op:
            case "exp":
                return self.slope(first, by)
            case "power":
                return self.slope(term.args[1], by) * log(first) + term.args[1] * self.log_slope(first, by)
            case "gamma":
                return Term("polygamma", first, data=0) * self.slope(first, by)
            case "phi":
                return -first * self.slope(first, by)
            case "prod":
                index, body = _opened(term, by)
                return self.tidy(bind("sum", index, self.log_slope(body, by)))
            case "mul" | "add" if not term.is_sum:
                return add(*(self.log_slope(base, by) * e for base, e in term.factors.items()))
        if self._is_mixture(term.opened):
            return self._mean_slope(term, by)
        return self.slope(term, by) / term

    def _named_slope(self, name: Term, by: By) -> Term:
        body = name.args[0]
        if share := self._as_share(name.opened):
            part, total = share
            if _is_pair(total):
                return name * (ONE - name) * self._log_odds_slope(part, total.opened - part, by)
            return name * self.tidy(self.log_slope(part, by) - self._mean_slope(total, by, name))
        varying = [each for each in body.terms if self.varies(each)]
        is_one_density = len(varying) == 1 and is_density(varying[0]) and self._is_smooth_in_logs(varying[0])
        if is_one_density and not any(base.op == "Phi" for base in varying[0].factors):
            return (name - (body - varying[0])) * self.tidy(self.log_slope(varying[0], by))
        slope = self.tidy(self.slope(body, by))
        rest = slope / body  # the slope of z = (x - m) / s in s is -z / s
        is_sound = all(
            rest.factors.get(base, 0) >= 0 or base in slope.factors and slope.factors[base] < 0
            for base in body.factors
        )
        return name * rest if is_sound and not body.is_sum and rest.weight < slope.weight else slope

    def _log_odds_slope(self, part: Term, other: Term, by: By) -> Term:
        return self.tidy(self.log_slope(part, by) - self.log_slope(other, by))

    def _mean_slope(self, total: Term, by: By, *known: Term) -> Term:
        """The slope of the log of a sum is the mean of those of its terms, weighted by their shares."""
        for name in known:
            self.note_shares(name)

        def mean(term: Term) -> Term:
            if term.op == "sum":
                index, body = _opened(term, by)
                return self.tidy(bind("sum", index, mean(body)))
            if term.is_sum:
                return add(*map(mean, term.terms))
            slope = self.tidy(self.log_slope(term, by))
            return ZERO if slope == ZERO else self._share(term, total) * slope

        return mean(total.opened)

    def _share(self, part: Term, total: Term) -> Term:
        for each in [part, total.opened - part] if _is_pair(total) else [part]:
            general, back = renumbered(each / total)
            if name := self.shares.get(self._key(general)):
                return rename(name, back) if each is part else ONE - rename(name, back)
        name = self.names.invent(part / total, "this term's share of the sum", "w", "r", "q")
        self.note_shares(name)
        return name

    def _key(self, share: Term) -> Term:
        """The same for e^z / (1 + e^z) and 1 / (1 + e^-z)."""
        part, total = self._as_share(share.opened) or (share, ONE)
        if not _is_pair(total):
            return without_names(share)
        odds = without_names(part / (total.opened - part))
        powers = {base: e for base, e in odds.factors.items() if base.op == "exp"}
        rest = odds / multiply(*(base**e for base, e in powers.items()))
        return Term("odds", rest, exp(add(*(base.args[0] * e for base, e in powers.items()))))

    def _as_share(self, term: Term) -> tuple[Term, Term] | None:
        """The part and the total, if it is one term of a mixture over them all."""
        for total, exponent in term.factors.items():
            if exponent == -1 and self._is_mixture(total.opened):
                part = term * total
                for each in total.opened.terms:
                    spare = [index for index in part.free - each.free if each.op == "sum"]
                    members = [rename(each.args[0], {each.indices[0]: index}) for index in spare]
                    if part in (each, *members):
                        return part, total
        return None

    def _is_mixture(self, term: Term) -> bool:
        """Whether it adds up densities. A sum of plain names, such as r + μ, is short enough as it is."""
        if not term.is_sum and term.op != "sum":
            return False
        parts = [each.args[0] if each.op == "sum" else each for each in term.terms]
        is_plain = all(not each.scaled[1].args or each.scaled[1].op == "named" for each in term.terms)
        return (
            not is_plain
            and any(is_density(each) and self.varies(each) for each in parts)
            and all(self.signs.is_nonnegative(each) and self._is_smooth_in_logs(each) for each in parts)
        )

    def _is_smooth_in_logs(self, term: Term) -> bool:
        return all(self.signs.is_positive(base) for base in term.factors if self.varies(base))


def _is_pair(total: Term) -> bool:
    return len(total.opened.terms) == 2 and all(each.scaled[1].op != "sum" for each in total.opened.terms)


def _has_fraction(term: Term) -> bool:
    return any(power < 0 for each in term.scaled[1].terms for power in each.factors.values())


def _opened(binder: Term, by: By) -> tuple[Ix, Term]:
    """Its index and its body, with the index apart from those of the derivative."""
    index = fresh(binder.indices[0], [*binder.free, *by.indices])
    return index, rename(binder.args[0], {binder.indices[0]: index})
