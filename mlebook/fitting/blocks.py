"""The checked inputs of a fit, and passes over them in blocks of rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.tables import Table
from mlebook.fitting.threads import map_reduce

BLOCK_ROWS, BLOCK_CELLS = 2**14, 2**18  # a block and its temporaries stay in the processor's cache


class Block(NamedTuple):
    X: Array
    y: Array
    weights: Array | None
    offset: Array | None

    def weigh(self, values: Array) -> Array:
        """Multiply what each row contributes by its weight."""
        return values if self.weights is None else (values.T * self.weights).T


@dataclass
class Data:
    arrays: Block  # every row, in the caller's own memory and types where possible
    rows: Array | None  # those that count, if that is not all of them
    table: Table  # X as it came
    classes: Array | None
    intercept: bool
    weighting: str | None = None  # what the weights are: "counts", "trials" or "relative"

    def __post_init__(self) -> None:
        X, y, weights, _ = self.arrays
        self.size = len(X if self.rows is None else self.rows)
        self.count = self.size if weights is None else float(weights.sum(dtype=float))  # of observations
        self.shape = (*y.shape[1:], self.intercept + X.shape[1])  # of the coefficients
        width = max(self.shape[-1], math.prod(y.shape[1:]) ** 2)
        self.height = max(256, min(BLOCK_ROWS, BLOCK_CELLS // width))
        self._whole = self.block(slice(None)) if self.size <= self.height else None

    @property
    def names(self) -> list[str]:
        return ["intercept"] * self.intercept + self.table.headings()

    def block(self, rows: slice | Array) -> Block:
        rows = rows if self.rows is None else self.rows[rows]
        return Block._make(
            [None if array is None else np.asarray(array[rows], float) for array in self.arrays]
        )

    def sample(self, size: int) -> Block:
        """About `size` rows from all through the data, the same each time."""
        if self.size < 2 * size:
            return self._whole or self.block(slice(None))
        return self.block(spread_rows(self.size, size))

    def of(self, block: Block) -> "Data":
        return replace(self, arrays=block, rows=None)

    def slices(self) -> list[slice]:
        return [slice(start, start + self.height) for start in range(0, self.size, self.height)]

    def total(self, function: Callable[[Block], Any], combine: Callable = add) -> Any:
        """Apply a function to each block and combine the results."""
        if self._whole:
            return function(self._whole)
        return map_reduce(lambda rows: function(self.block(rows)), self.slices(), combine)


def spread_rows(count: int, size: int) -> Array:
    """The numbers of `size` rows from all through `count`, with no period."""
    steps = np.arange(size)
    return ((steps + steps * 0.6180339887 % 1) * (count / size)).astype(int)
