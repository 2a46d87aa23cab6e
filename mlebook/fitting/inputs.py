"""Check that X, y, the weights and the offset belong together."""

import math
from collections.abc import Mapping, Sized
from numbers import Real
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.blocks import Block, Data
from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.families import Family
from mlebook.fitting.tables import (
    MAX_COEFFICIENTS,
    Column,
    Table,
    index_of,
    labelled_row,
    numbers,
    read_column,
    read_table,
)


def check_alignment(size: int, index: Any, *columns: Column | None, first: str = "X") -> None:
    """Rows are paired by position, so pandas indexes that say otherwise are refused."""
    for values, what, labels, _ in filter(None, columns):
        if len(values) != size:
            raise FitError(f"{first} has {size:,} rows but {what} has {len(values):,}. They must match.")
        if index is None:
            first, index = what, labels
        elif labels is not None and not labels.equals(index):
            differing = [i for i, pair in enumerate(zip(index, labels, strict=True)) if len(set(pair)) > 1]
            if differing:
                raise FitError(
                    f"The indexes of {first} and {what} differ at {listed('position', differing)}. Use "
                    f"{what}.loc[{first}.index] to pair rows by label, or .to_numpy() to go by position."
                )


def _for_each_row(source: Any, what: str, shape: tuple[int, ...]) -> Column:
    """A column, or the single number that all rows share. A lone softmax row may be given bare."""
    if np.isscalar(source) or (isinstance(source, Array) and not source.ndim):
        source = np.full(shape, source)
    elif len(shape) == 2 and shape[0] == 1 and np.shape(source) == shape[1:]:
        source = np.reshape(source, shape)
    return read_column(source, what, matrix=True)


def _offsets(offset: Any, table: Table, shape: tuple[int, ...], *others: Column | None) -> Array:
    """In the shape of the linear predictor."""
    column = _for_each_row(offset, "offset", shape)
    check_alignment(len(table.values), table.labels, *others, column)
    if column.values.size != math.prod(shape):
        raise FitError(f"offset has shape {column.values.shape}, but the linear predictor has {shape}.")
    return numbers(column).reshape(shape)


def _weighting(weights: Array, y: Array, classes: Array | None, asked: str | None) -> str:
    """Weights that are not whole numbers cannot be counts, unless the caller insists."""
    whole = weights.dtype.kind != "f" or (
        (abs(weights - np.rint(weights)) <= np.minimum(1e-14 * weights, 1e-6)).all()
        and weights.max() < 1e15  # beyond that every double is whole
    )
    if asked == "relative" or not (whole or asked):
        return "relative"
    return "trials" if classes is not None and y.dtype.kind == "f" else "counts"


def read_data(
    X: Any,
    y: Any,
    family: Family,
    intercept: bool,
    weights: Any,
    offset: Any,
    weighting: str | None = None,
    clusters: Column | None = None,
) -> Data:
    table, response, rows = read_table(X, None, intercept), read_column(y, "y"), None
    weight_column = None if weights is None else read_column(weights, "weights")
    check_alignment(len(table.values), table.labels, response, weight_column, clusters)
    if not len(table.values):
        raise FitError("There are no rows to fit.")
    if intercept and "intercept" in (table.names or ()):
        raise FitError(
            "X has a column called 'intercept', and fit adds one. Drop it, or pass intercept=False."
        )
    if weighting not in (None, "counts", "relative") or (weighting and weights is None):
        raise FitError(f"weighting is {weighting!r}. It says whether weights are 'counts' or 'relative'.")
    if weight_column is not None:
        weights = numbers(weight_column).copy()
        weight_column.refuse(weights < 0, "negative values", "A weight says how much a row counts.")
        if not weights.any():
            raise FitError("Every weight is 0, so no row counts.")
        if not weights.all():
            rows = np.flatnonzero(weights)
            table.check_finite()  # no pass will visit the other rows
    coded, classes = family.read(response, weights)
    coefficients = coded[0].size * (intercept + table.values.shape[1])
    if not 0 < coefficients <= MAX_COEFFICIENTS:
        raise FitError(f"The model has {coefficients:,} coefficients. It needs 1 to {MAX_COEFFICIENTS:,}.")
    if offset is not None:
        offset = _offsets(offset, table, coded.shape, response, weight_column, clusters)
    weighting = None if weights is None else _weighting(weights, coded, classes, weighting)
    return Data(Block(table.values, coded, weights, offset), rows, table, classes, intercept, weighting)


def _is_one_row(X: Any, table: Table) -> bool:
    if isinstance(X, Mapping):
        return not any(isinstance(value, Sized) and not isinstance(value, str) for value in X.values())
    if index_of(X) is not None and X.ndim == 1:  # a row of a frame, or a column
        names = table.sources()
        return len(names) > 1 or (
            str(X.name) not in names and set(names) <= set(map(str, X.index[:MAX_COEFFICIENTS]))
        )
    return labelled_row(X) is not None


def read_new_rows(X: Any, offset: Any, data: Data) -> tuple[Array, Array | None]:
    """Rows with the columns of `data`: by name if both have names, and otherwise by position."""
    single = isinstance(X, Real) or (isinstance(X, str) and data.table.factors) or _is_one_row(X, data.table)
    table = read_table([X] if single else X, data.table)
    table.check_finite()
    if offset is not None:
        return table.values, _offsets(offset, table, (len(table.values), *data.shape[:-1]))
    if data.arrays.offset is not None:
        raise FitError("This model was fitted with an offset. Pass the offset for these rows too.")
    return table.values, None


def read_new_weights(weights: Any, size: int, needed: bool) -> Array:
    if weights is None and needed:
        raise FitError("A row's variance in this model depends on its weight. Pass weights for these rows.")
    column = _for_each_row(1 if weights is None else weights, "weights", (size,))
    check_alignment(size, None, column)
    column.refuse(numbers(column) <= 0, "values that are not positive", "The variance is sigma^2 / weight.")
    return column.values.reshape(size)
