"""The data of a general likelihood: named columns, read in blocks of rows."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.blocks import BLOCK_CELLS, BLOCK_ROWS, spread_rows
from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.general.model import Block, LogLikelihood
from mlebook.fitting.inputs import check_alignment
from mlebook.fitting.tables import Column, names_of, numbers, read_column
from mlebook.fitting.threads import MAX_THREADS, map_reduce


def read_columns(data: Any, names: Iterable[str] | None = None) -> dict[str, Column]:
    """Those columns of a mapping or a frame, checked to be finite numbers with matching rows."""
    keys = names_of(data)
    if keys is None:
        raise FitError(
            f"The data are a {type(data).__name__}. Pass a dictionary or a frame of named columns."
        )
    wanted = keys if names is None else list(names)
    if absent := [name for name in wanted if name not in keys]:
        raise FitError(f"The data lack the {listed('column', absent)}.", columns=absent)
    columns = {}
    for name in wanted:
        if not isinstance(column := data[name], Column):
            column = read_column(column, repr(name), matrix=True)
            values = numbers(column)
            column = column._replace(
                values=values.reshape(len(values), 1) if _is_thin(data[name]) else values
            )
        columns[name] = column
    check_rows(*columns.values())
    return columns


def _is_thin(source: Any) -> bool:
    """A matrix of one column stays a matrix."""
    return np.shape(source[:1] if isinstance(source, list) else source)[1:] == (1,)


def check_rows(*columns: Column) -> None:
    if columns:
        first = columns[0]
        check_alignment(len(first.values), first.labels, *columns[1:], first=first.what)
        if not len(first.values):
            raise FitError("There are no rows to fit.")


class Rows:
    def __init__(self, model: LogLikelihood, columns: dict[str, Array]) -> None:
        self.model, self.columns = model, columns
        self.size = len(next(iter(columns.values()), ()))
        # The blocks in hand need less memory than the data do. Short blocks are not worth a thread.
        room = sum(values.size for values in columns.values()) // model.temporaries
        self.height = max(1024, min(BLOCK_ROWS, BLOCK_CELLS // model.temporaries, room * 3 // 2))
        self.threaded = self.height >= 8192 and room * 3 // 2 >= MAX_THREADS * self.height
        if not model.additive or self.size <= 2048:
            self.height = max(1, self.size)
        self._whole = self.block(slice(None)) if self.size <= self.height else None

    def block(self, rows: slice | Array) -> Block:
        return {name: np.asarray(values[rows], float) for name, values in self.columns.items()}

    def sample(self, size: int) -> "Rows":
        return Rows(self.model, self.block(spread_rows(self.size, size)))

    def total(self, function: Callable[[Array, Block], Any], theta: Array, combine: Callable) -> Any:
        if self._whole is not None:
            return function(theta, self._whole)

        def work(start: int) -> Any:
            return function(theta, self.block(slice(start, start + self.height)))

        starts = range(0, self.size, self.height)
        return map_reduce(work, starts, combine) if self.threaded else reduce(combine, map(work, starts))
