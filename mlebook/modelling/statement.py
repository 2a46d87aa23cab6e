"""A model as it was stated: its formula, its parameters, its data, and what the setting asks of each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name, written
from mlebook.latex.syntax import Syntax
from mlebook.modelling.lowering import Lowering, is_numeral
from mlebook.modelling.naming import Names
from mlebook.modelling.signs import Signs
from mlebook.modelling.terms import FIXED, ONE, ZERO, Ix, Symbol, Term, bind, fresh
from mlebook.notation import Setting
from mlebook.notation.setting import undeclared
from mlebook.notation.statements import sound_chains
from mlebook.notation.tree import Problem, Size, Variable, in_words

MAX_PARAMETERS = 24  # scalars or whole vectors; each pair has a line to prove
_HEADS = (r"\ell", "L", r"\Lambda", "Q", "J", "F")
_RELATIONS = ("=", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True, eq=False)
class Quantity:
    """A parameter, or an item of data."""

    symbol: Symbol
    sizes: tuple[Size, ...]  # what each of its indices runs to
    is_squared: bool = False  # whether the parameter is its square

    @cached_property
    def family(self) -> str:
        """Its name without index, font or backslash: x for x_i, and sigma_0 for σ_0."""
        name = self.symbol.variable.name
        parts = [name.letter, *name.accents, written(name.lower), written(name.upper).replace("*", "star")]
        words = (re.sub(r"\\(mathrm|text)|\W", "", each) for each in parts)
        return "_".join(filter(None, words)) + "'" * name.primes

    @cached_property
    def key(self) -> str:
        numerals = "".join(f"_{place}" for place in self.symbol.places if place)
        return self.family + numerals + "^2" * self.is_squared

    def indices(self, taken: Iterable[Ix] = ()) -> tuple[Ix, ...]:
        found = list(taken)
        for size in self.sizes:
            found.append(fresh(Ix(size, 0), found))
        return tuple(found[len(found) - len(self.sizes) :])


@dataclass(frozen=True)
class Condition:
    """A hypothesis that is more than the range of one name. It is meant for every value of its indices."""

    holds: Term
    source: str


class Statement:
    def __init__(self, loglik: str, given: Sequence[str], parameters: Sequence[str]) -> None:
        side, self.given = _formula(loglik), list(given)
        formula = side.source
        self.given += _factors(Setting(given).side(side).problem, parameters)
        self.names = Names(Setting(self.given), [formula, *given], [])
        self.head = self.names.spare(*_HEADS)
        self.definition = f"{self.head} := {formula}"
        link = self.names.setting.side(side)  # first alone, so that errors point into it
        problem = link.problem
        if not problem.claim.left.is_scalar:
            shape = in_words(problem.claim.left.shape)
            raise NotationError(f"a log-likelihood must be a scalar, but this is {shape}", loglik)
        self.names.setting = self.setting = Setting([*self.given, self.definition])
        self.sizes = set(problem.sizes)
        self._read(problem, loglik)
        for each in (each.variable for each in self.quantities):
            if each.lengths and each.name in link.undeclared:
                raise undeclared(link.undeclared[each.name])
        self.parameters = self._parameters(parameters)
        chosen = {each.symbol for each in self.parameters}
        self.data = [each for each in self.quantities.values() if each.symbol not in chosen]
        taken = {size.name for each in self.parameters for size in each.sizes}
        firsts = (each.sizes[0] for each in self.data if each.sizes)
        self.samples = list(
            dict.fromkeys(size for size in firsts if size.name not in taken)
        )  # counts of rows
        self.rooted = {each.symbol for each in self.parameters if self._is_root(each)}
        self.signs = Signs(self._positive(), chosen)
        keys = [each.key for each in (*self.parameters, *self.data)]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise NotationError(
                f"two different symbols would both have the key {twice!r}; rename one of them"
            )

    def _read(self, problem: Problem, text: str) -> None:
        first = Lowering(self.sizes)
        (formula,), free, _ = first.open(problem.claim.left)
        if free:
            letter = next(iter(free)).letter
            raise NotationError(
                rf"nothing sums over {letter}; write \sum_{{{letter}=1}}^n before the terms", text
            )
        found = _over_its_ranges(formula, self._conditions(first, problem, formula))
        self.numerals = _numerals([formula, *(each.holds for each in found)])
        self.plain = Lowering(self.sizes, numerals=self.numerals)
        self.naming = Lowering(self.sizes, partial(self.names.keep, plain=self.plain), self.numerals)
        self.formula = self.naming.entry(problem.claim.left, {})
        self.conditions = _over_its_ranges(self.formula, self._conditions(self.plain, problem, self.formula))
        self.quantities = _quantities(self.terms)
        sizes = [index.size for part in self.formula.walk() for index in part.indices]
        self.names.order = list(dict.fromkeys([*sizes, *self.naming.letters, *self.plain.letters]))

    def _conditions(self, lowering: Lowering, problem: Problem, formula: Term) -> Iterator[Condition]:
        """Those that bear on the formula."""
        used = {each.variable for each in formula.symbols}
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
        own = [part for part in _uses([self.formula]) if part.data == parameter.symbol]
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
            for use in _uses(self.terms)
            for index, size in zip(use.indices, self.quantities[use.data].sizes, strict=True)
            if index.number == FIXED
        }

    def _positive(self) -> Iterator[Term]:
        yield from (use for use in _uses([self.formula]) if use.data in self.rooted)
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
        return {name.letter for name in names if not (name.font or name.accents)} | self.sizes


def _formula(text: str) -> Syntax:
    r"""Without any "\ell(\theta) =" before it."""
    chain, *others = sound_chains(rf"\ell = {text}" if "cases" in text else text)  # or they would be rows
    if others or chain.beside or {sign.value for sign in chain.signs} - {"=", ":="}:
        raise chain.whole.error(
            "expected one expression for the log-likelihood; conditions belong in `given`"
        )
    return chain.sides[-1]


def _factors(problem: Problem, parameters: Sequence[str]) -> list[str]:
    """The reader takes an undeclared b(x - a) for a call. A parameter is no function, and nor is a y_i."""
    calls = (node.written for node in problem.claim.left.walk() if node.op == "unknown")
    heads = [each.children[0] for each in calls if isinstance(each, Syntax) and each.kind == "call"]
    listed = {plain_key(each) for each in parameters}
    numbers = (each.source for each in heads if each.children or plain_key(each.source) in listed)
    return [rf"{each} \in \mathbb{{R}}" for each in dict.fromkeys(numbers)]


def plain_key(key: object) -> str:
    r"""x_1, x1 and x_{1} are one key, and so are \sigma^2 and sigma2."""
    return "".join(each for each in str(key) if each not in "\\_{}^ ")


def is_sign_of(condition: Condition, symbol: Symbol) -> bool:
    """Whether it is σ² > 0."""
    left, right = condition.holds.args[:: -1 if condition.holds.data == "<" else 1]
    is_square = left.op == "mul" and list(left.parts.values()) == [2] and left.args[0].data == symbol
    return is_square and right == ZERO and condition.holds.data in "<>"


def _covers(asked: Symbol, symbol: Symbol) -> bool:
    pairs = zip(asked.places, symbol.places, strict=False)
    return asked.variable == symbol.variable and all(own in (0, place) for own, place in pairs)


def _over_its_ranges(formula: Term, conditions: Iterable[Condition]) -> list[Condition]:
    """The reader may give a hypothesis once for each of several ranges. Keep the copy that fits the formula."""
    ranges = {
        (use.data, axis, index.size) for use in _uses([formula]) for axis, index in enumerate(use.indices)
    }

    def misfits(condition: Condition) -> int:
        uses = _uses([condition.holds])
        return sum(
            (use.data, axis, index.size) not in ranges
            for use in uses
            for axis, index in enumerate(use.indices)
        )

    best: dict[str, Condition] = {}
    for each in conditions:
        best[each.source] = min(best.get(each.source, each), each, key=misfits)
    return list(best.values())


def _uses(terms: Iterable[Term]) -> list[Term]:
    return [part for term in terms for part in term.walk() if part.op == "variable"]


def _numerals(terms: Iterable[Term]) -> dict[Variable, set[int]]:
    """The axes of each variable along which only numerals are written."""
    found: dict[Variable, set[int]] = {}
    for use in _uses(terms):
        axes = {axis for axis, index in enumerate(use.indices) if is_numeral(index)}
        found[use.data.variable] = found.get(use.data.variable, axes) & axes
    return found


def _quantities(terms: Iterable[Term]) -> dict[Symbol, Quantity]:
    uses: dict[Symbol, list[tuple[Ix, ...]]] = {}
    for use in _uses(terms):
        uses.setdefault(use.data, []).append(use.indices)
    return {
        symbol: Quantity(symbol, tuple(_size(symbol, axis) for axis in zip(*found, strict=True)))
        for symbol, found in uses.items()
    }


def _size(symbol: Symbol, indices: Sequence[Ix]) -> Size:
    sizes = {each.size for each in indices if each.number != FIXED} or {max(each.size for each in indices)}
    if len({each.name for each in sizes}) > 1:
        ends = " and to ".join(map(str, sorted(sizes)))
        raise NotationError(f"an index of {symbol.variable.name.whole} runs to {ends}; use one range for it")
    return max(sizes)
