"""The parameters and data that a formula mentions, with their keys and their sizes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mlebook.latex.errors import NotationError
from mlebook.latex.names import written
from mlebook.modelling.lowering import is_numeral
from mlebook.modelling.terms import FIXED, Ix, Symbol, Term, fresh
from mlebook.notation.tree import Size, Variable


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


def plain_key(key: object) -> str:
    r"""x_1, x1 and x_{1} are one key, and so are \sigma^2 and sigma2."""
    return "".join(each for each in str(key) if each not in "\\_{}^ ")


def uses_in(terms: Iterable[Term]) -> list[Term]:
    return [part for term in terms for part in term.walk() if part.op == "variable"]


def numeral_axes(terms: Iterable[Term]) -> dict[Variable, set[int]]:
    """The axes of each variable along which only numerals are written."""
    found: dict[Variable, set[int]] = {}
    for use in uses_in(terms):
        axes = {axis for axis, index in enumerate(use.indices) if is_numeral(index)}
        found[use.data.variable] = found.get(use.data.variable, axes) & axes
    return found


def quantities_in(terms: Iterable[Term]) -> dict[Symbol, Quantity]:
    uses: dict[Symbol, list[tuple[Ix, ...]]] = {}
    for use in uses_in(terms):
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
