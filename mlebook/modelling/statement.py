"""A model as it was stated: its formula, its parameters, its data, and what the setting asks of each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name
from mlebook.modelling.formula import check_it_is_a_log, check_reading, declared_factors, right_side
from mlebook.modelling.lowering import Lowering
from mlebook.modelling.naming import Names
from mlebook.modelling.quantities import Quantity, numeral_axes, quantities_in, uses_in
from mlebook.modelling.signs import Signs
from mlebook.modelling.terms import FIXED, ONE, ZERO, Symbol, Term, bind
from mlebook.notation import Setting
from mlebook.notation.tree import Problem, Size

MAX_PARAMETERS = 24  # scalars or whole vectors; each pair has a line to prove
_HEADS = (r"\ell", "L", r"\Lambda", "Q", "J", "F")
_RELATIONS = ("=", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Condition:
    """A hypothesis that is more than the range of one name. It is meant for every value of its indices."""

    holds: Term
    source: str


class Statement:
    def __init__(self, loglik: str, given: Sequence[str], parameters: Sequence[str]) -> None:
        side, self.given = right_side(loglik), list(given)
        formula = side.source
        self.given += declared_factors(Setting(given).side(side).problem, parameters)
        self.names = Names(Setting(self.given), [formula, *given], [])
        self.head = self.names.spare(*_HEADS)
        self.definition = f"{self.head} := {formula}"
        link = self.names.setting.side(side)  # first alone, so that errors point into it
        problem = link.problem
        check_reading(link, self.names.setting)
        self.names.setting = self.setting = Setting([*self.given, self.definition])
        self.sizes = {name: each.domain for name, each in problem.sizes.items()}
        self._read(problem)
        self.parameters = self._parameters(parameters)
        chosen = {each.symbol for each in self.parameters}
        self.data = [each for each in self.quantities.values() if each.symbol not in chosen]
        taken = {size.name for each in self.parameters for size in each.sizes}
        firsts = (each.sizes[0] for each in self.data if each.sizes)
        # The sizes that count observations.
        self.samples = list(dict.fromkeys(size for size in firsts if size.name not in taken))
        self.rooted = {each.symbol for each in self.parameters if self._is_root(each)}
        self.signs = Signs(self._positive(), chosen)
        check_it_is_a_log(self.formula, self.signs, loglik)
        keys = [each.key for each in (*self.parameters, *self.data)]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise NotationError(
                f"two different symbols would both have the key {twice!r}; rename one of them"
            )

    def _read(self, problem: Problem) -> None:
        first = Lowering(self.sizes)
        formula = first.entry(problem.claim.left, {})
        found = _over_its_ranges(formula, self._conditions(first, problem, formula))
        self.numerals = numeral_axes([formula, *(each.holds for each in found)])
        self.plain = Lowering(self.sizes, numerals=self.numerals)
        self.naming = Lowering(self.sizes, partial(self.names.keep, plain=self.plain), self.numerals)
        self.formula = self.naming.entry(problem.claim.left, {})
        self.conditions = _over_its_ranges(self.formula, self._conditions(self.plain, problem, self.formula))
        self.quantities = quantities_in(self.terms)
        sizes = [index.size for part in self.formula.walk() for index in part.indices]
        self.names.order = list(dict.fromkeys([*sizes, *self.naming.letters, *self.plain.letters]))

    def _conditions(self, lowering: Lowering, problem: Problem, formula: Term) -> Iterator[Condition]:
        """Those that bear on the formula."""
        used = {each.variable for each in formula.symbols} | set(problem.sizes.values())
        for each in problem.hypotheses:
            if used.isdisjoint(each.left.free | each.right.free):
                continue
            sides, _, place = lowering.open(each.left, each.right)
            if each.relation not in _RELATIONS:
                raise NotationError(
                    f"a model cannot enforce {each.source}; write the matrix out, with a range for each entry"
                )
            if each.relation == "!=" and any(place):  # of the whole, and not of each entry
                gap = (sides[0] - sides[1]) ** 2
                for index in filter(None, place):
                    gap = bind("sum", index, gap)
                sides = [gap, ZERO]
            yield Condition(Term("holds", *sides, data=each.relation), each.source)

    def _is_root(self, parameter: Quantity) -> bool:
        """Whether it is taken to be positive, as the σ of σ² > 0 is if its sign makes no difference."""
        own = [part for part in uses_in([self.formula]) if part.data == parameter.symbol]
        parents = [part for term in self.terms for part in term.walk() if set(part.args) & set(own)]
        is_even = all(part.op == "mul" and part.parts.get(use, 0) % 2 == 0 for part in parents for use in own)
        return parameter.is_squared or (
            is_even and any(is_sign_of(each, parameter.symbol) for each in self.conditions)
        )

    @property
    def terms(self) -> list[Term]:
        return [self.formula, *(each.holds for each in self.conditions)]

    @cached_property
    def needed_sizes(self) -> set[str]:
        parts = [part for term in self.terms for part in term.walk()]
        names = {index.size.name for part in parts for index in part.indices}
        return (names | {part.data for part in parts if part.op == "size"}) - {""}

    @cached_property
    def fixed_places(self) -> set[tuple[Size, Size]]:
        """Each place that is written out, as in x_2, with the length that it must be within."""
        return {
            (index.size, size)
            for use in uses_in(self.terms)
            for index, size in zip(use.indices, self.quantities[use.data].sizes, strict=True)
            if index.number == FIXED
        }

    def _positive(self) -> Iterator[Term]:
        yield from (use for use in uses_in([self.formula]) if use.data in self.rooted)
        for each in self.conditions:
            left, right = each.holds.args
            yield from {">": [left - right], "<": [right - left]}.get(each.holds.data, [])

    def _parameters(self, texts: Sequence[str]) -> list[Quantity]:
        found = [each for text in texts for each in self._parameter(text)]
        symbols = [each.symbol for each in found]
        if not 0 < len(found) <= MAX_PARAMETERS:
            raise NotationError(
                f"a model takes 1 to {MAX_PARAMETERS} parameters, each of which may be a vector"
            )
        for each in found:
            if symbols.count(each.symbol) > 1:
                raise NotationError(f"the parameter {each.key} is listed twice")
            domain = each.symbol.variable.domain
            if domain.integer or domain.values:
                raise NotationError(
                    f"the parameter {each.key} must range over an interval, to have derivatives"
                )
        return found

    def _parameter(self, text: str) -> list[Quantity]:
        """A whole family or vector may be several quantities, as μ is if only μ_1 and μ_2 are written."""
        used = [each for each in self.quantities.values() if each.symbol in self.formula.symbols]
        chosen = [each for each in used if text.strip().lstrip("\\") in (each.key, each.family)]
        is_squared = False
        if not chosen:
            (term,), _, _ = self.plain.open(self.setting.expression(text).claim.left)
            (base, power), *others = term.factors.items() or [(ONE, 1)]
            if term.scaled[0] != 1 or others or base.op != "variable" or power not in (1, 2):
                raise NotationError(
                    "a parameter must be a name that has no definition and is no size, or the square of one",
                    text,
                )
            chosen, is_squared = [each for each in used if _covers(base.data, each.symbol)], power == 2
            if chosen and any(index.number == FIXED for index in base.indices):
                raise NotationError(
                    "the formula runs over this index, so list the whole as a parameter", text
                )
        if not chosen:
            known = ", ".join(each.key for each in used) or "no names"
            raise NotationError(f"the log-likelihood does not depend on this parameter; it has {known}", text)
        chosen.sort(key=lambda each: each.symbol.places)
        return [Quantity(each.symbol, each.sizes, is_squared) for each in chosen]

    def symbols(self) -> set[str]:
        """The plain symbols that have a meaning in the setting."""
        declared = self.setting.declared
        names: list[Name] = [*declared.variables, *declared.definitions, *declared.functions]
        names += [each.variable.name for each in self.quantities]
        return {name.letter for name in names if not (name.font or name.accents)} | set(self.sizes)


def is_sign_of(condition: Condition, symbol: Symbol) -> bool:
    """Whether it is σ² > 0."""
    left, right = condition.holds.args[:: -1 if condition.holds.data == "<" else 1]
    is_square = left.op == "mul" and list(left.parts.values()) == [2] and left.args[0].data == symbol
    return is_square and right == ZERO and condition.holds.data in "<>"


def _covers(asked: Symbol, symbol: Symbol) -> bool:
    pairs = zip(asked.places, symbol.places, strict=False)
    return asked.variable == symbol.variable and all(own in (0, place) for own, place in pairs)


def _over_its_ranges(formula: Term, conditions: Iterable[Condition]) -> list[Condition]:
    """The reader may give a hypothesis once for each of several ranges. Keep the copy that fits."""
    ranges = {
        (use.data, axis, index.size) for use in uses_in([formula]) for axis, index in enumerate(use.indices)
    }

    def misfits(condition: Condition) -> int:
        uses = uses_in([condition.holds])
        return sum(
            (use.data, axis, index.size) not in ranges
            for use in uses
            for axis, index in enumerate(use.indices)
        )

    best: dict[str, Condition] = {}
    for each in conditions:
        best[each.source] = min(best.get(each.source, each), each, key=misfits)
    return list(best.values())
