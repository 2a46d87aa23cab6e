"""The proved lines as functions of the parameters and of a block of rows, for the optimiser."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.modelling.program import Program
from mlebook.modelling.quantities import Quantity
from mlebook.modelling.rows import NotAdditive, RowSums
from mlebook.modelling.stable import Stabiliser
from mlebook.modelling.statement import Statement
from mlebook.modelling.terms import Ix, Symbol, Term, whole
from mlebook.notation.tree import Size

Entry = tuple[Term, tuple[Ix, ...]]  # a term, and the indices of the entries that it gives
Block = dict[str, Array]
KEPT_ROWS = 4096  # up to this, what depends only on a block's data is kept from one call to the next


class Code:
    """The programs of one model, for any data."""

    def __init__(self, statement: Statement, entries: Sequence[Entry], fence: Term) -> None:
        """`entries` are the log-likelihood, the gradient's blocks, and the upper blocks of the Hessian."""
        self.parameters, self.data = statement.parameters, statement.data
        self.size_names = sorted(statement.sizes)
        self._stable = Stabiliser(statement.signs, {each.symbol for each in self.parameters})
        entries = [(entries[0][0] + fence, ()), *entries[1:]]
        self.samples = statement.samples
        self.rows, self.scores = next(iter(self.samples), None), None
        self.columns = [each for each in self.data if self.rows in each.sizes]
        try:
            entries, by_row = self._by_rows(entries)
            self.scores = self.program(by_row)
        except NotAdditive:
            self.columns = []
        self.value, self.derivatives = self.program(entries[:1]), self.program(entries)

    def _by_rows(self, entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
        rows = self.rows
        if not rows or not rows.name or self.samples[1:] or any(rows in each.sizes[1:] for each in self.data):
            raise NotAdditive
        sums, row = RowSums(rows, [each.symbol for each in self.columns]), Ix(rows, 0)
        gradient = entries[1 : 1 + len(self.parameters)]
        return (
            [(sums.of_a_block(term), axes) for term, axes in entries],
            [(sums.of_a_row(term, row, whole(rows)), (*axes, row)) for term, axes in gradient],
        )

    def program(self, entries: Sequence[Entry]) -> Program:
        stable = [(self._stable.value(term), axes) for term, axes in entries]
        return Program(stable, _symbols(self.parameters), _symbols(self.data), self.size_names, self.rows)


def _symbols(quantities: Sequence[Quantity]) -> list[Symbol]:
    return [each.symbol for each in quantities]


class Objective:
    """Those programs, on data of known sizes. It holds no term, so that a fit can be pickled."""

    def __init__(self, code: Code, arrays: Sequence[Array], sizes: Mapping[str, int]) -> None:
        def shape(own: Sequence[Size]) -> tuple[int, ...]:
            return tuple(sizes.get(each.name, 0) + each.offset for each in own)

        self.programs = code.value, code.derivatives, code.scores
        # An item of data is either the key of a column of each block, or the whole of it.
        self.data = [
            each.key if each in code.columns else np.asarray(values, float).reshape(shape(each.sizes))[()]
            for each, values in zip(code.data, arrays, strict=True)
        ]
        self.sizes = [sizes.get(name, 1) for name in code.size_names]
        self.rows = code.size_names.index(code.rows.name) if code.rows and code.columns else None
        self.offset = code.rows.offset if code.rows else 0
        self.roots = [at for at, each in enumerate(code.parameters) if each.is_squared]
        self.places, self.slots, self.picks, self.total = _layout(
            tuple(shape(each.sizes) for each in code.parameters)
        )
        self.length = len(self.picks)
        self.is_flat = not any(each.sizes for each in code.parameters)
        self._kept: list[tuple[Block | None, Any]] = [(None, None)] * 3

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_kept": [(None, None)] * 3}

    def bound(self, program: Program, block: Block) -> Callable[..., tuple]:
        sizes = list(self.sizes)
        if self.rows is not None:
            sizes[self.rows] = len(next(iter(block.values()))) - self.offset
        return program.bind(
            [block[each] if isinstance(each, str) else each for each in self.data], sizes, self.sizes
        )

    def _run(self, which: int, theta: Array, block: Block) -> tuple:
        last, run = self._kept[which]
        if last is not block:
            run = self.bound(self.programs[which], block)  # type: ignore[arg-type]
            if self.rows is None or len(next(iter(block.values()))) <= KEPT_ROWS:
                self._kept[which] = block, run
        values = [theta[place] for place in self.places]
        for at in self.roots:
            values[at] = np.sqrt(values[at])
        return run(values)

    def value(self, theta: Array, block: Block) -> float:
        return self._run(0, theta, block)[0]

    def derivatives(self, theta: Array, block: Block) -> tuple[float, Array, Array]:
        outputs = self._run(1, theta, block)
        if self.is_flat:
            flat = np.array(outputs)
        else:
            flat = np.empty(self.total)
            for slot, output in zip(self.slots, outputs, strict=True):
                flat[slot] = output
        return flat[0], flat[1 : 1 + self.length], flat[self.picks]

    def scores(self, theta: Array, block: Block) -> Array:
        found = np.empty((self.length, len(next(iter(block.values())))))
        for place, output in zip(self.places, self._run(2, theta, block), strict=True):
            found[place] = output
        return found.T


@lru_cache(maxsize=8)
def _layout(shapes: tuple[tuple[int, ...], ...]) -> tuple[list[Any], list[Any], Array, int]:
    """Places in theta, the outputs' places in one flat array, the Hessian's there, and its length."""
    places, length = _places(shapes)
    pairs = list(combinations_with_replacement(places, 2))
    slots, total = _places([(), *shapes, *(np.shape(first) + np.shape(second) for first, second in pairs)])
    picks = np.empty((length, length), np.intp)
    for (first, second), slot in zip(pairs, slots[1 + len(places) :], strict=True):
        picks[np.ix_(np.ravel(first), np.ravel(second))] = np.reshape(slot, (np.size(first), -1))
    return places, slots, np.triu(picks) + np.triu(picks, 1).T, total


def _places(shapes: Sequence[tuple[int, ...]]) -> tuple[list[Any], int]:
    """Where arrays of these shapes lie in a flat one, and its length."""
    places, start = list[Any](), 0
    for shape in shapes:
        places.append(np.arange(start, start + math.prod(shape)).reshape(shape) if shape else start)
        start += math.prod(shape)
    return places, start
