"""Lists, arrays and frames, as people have them, to arrays. Frames are recognised by what they offer."""

import math
import sys
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.categories import Factor, are_words, declared_levels, is_categorical, levels_of
from mlebook.fitting.errors import FitError, listed

MAX_COEFFICIENTS = 5000


class Column(NamedTuple):
    """Values, and what a message calls them and their rows."""

    values: Array
    what: str
    labels: Any = None  # a pandas index
    order: list | None = None  # the levels of an ordered categorical

    def refuse(self, wrong: Array, problem: str, remedy: str) -> None:
        if wrong.any():
            rows = np.flatnonzero(wrong.reshape(len(wrong), -1).any(axis=1))
            names = rows if self.labels is None else self.labels[rows]
            raise FitError(f"{self.what} has {problem} in {listed('row', names)}. {remedy}")


_FILL = "Fill in or drop those rows; none is dropped for you."


class Table(NamedTuple):
    values: Array  # the caller's own memory where possible
    names: list[str] | None  # of the columns as they came
    labels: Any
    single: Array | bool  # which columns came in single precision
    factors: dict[str, Factor] = {}

    def sources(self) -> list[str]:
        extra = sum(len(factor.levels) - factor.first - 1 for factor in self.factors.values())
        return self.names or _default_names(self.values.shape[1] - extra)

    def groups(self) -> dict[str, list[str]]:
        return {name: factor.headings(name) for name, factor in self.factors.items()}

    def headings(self) -> list[str]:
        if not self.factors:
            return self.sources()
        groups = self.groups()
        return [heading for name in self.sources() for heading in groups.get(name, [name])]

    def check_finite(self) -> None:
        """This takes a pass, which a fit saves: one that succeeds has shown it already."""
        if not _all_finite(self.values):
            _stack(dict(zip(self.headings(), self.values.T, strict=True)), self.labels, {})


def index_of(source: Any) -> Any:
    return source.index if hasattr(source, "iloc") else None


def names_of(table: Any) -> list | None:
    if isinstance(table, np.ndarray):
        return table.dtype.names and list(table.dtype.names)
    if hasattr(table, "to_numpy") and hasattr(table, "columns"):
        return list(table.columns)
    return list(table) if isinstance(table, Mapping) else None


def _array(source: Any, what: str) -> Array:
    if hasattr(source, "toarray"):
        raise FitError(f"{what} is sparse. Pass {what}.toarray().")
    try:
        values = np.asarray(source)
    except ValueError:
        raise FitError(f"The rows of {what} differ in length. Give every row the same columns.") from None
    if values.dtype.kind in "US" and not isinstance(source, np.ndarray):
        values = np.array(source, dtype=object)  # or NumPy would turn a NaN among labels into "nan"
    if hasattr(source, "_mask") and np.ma.is_masked(source):
        values = np.where(source.mask, np.array(None), values)
    if values.ndim not in (1, 2):
        found = f"{values.ndim} dimensions" if values.ndim else f"the type {type(source).__name__}"
        raise FitError(
            f"{what} has {found}. Pass a list, an array or a frame with a row for each observation."
        )
    return values


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return (
        value is None
        or type(value).__name__ == "NAType"
        or (isinstance(value, Real | Decimal) and value != value)
    )


@np.errstate(all="ignore")
def _all_finite(values: Array) -> bool:
    """A sum is finite only if all its terms are, and it needs no array of flags."""
    return values.dtype.kind != "f" or math.isfinite(np.add.reduce(values, None))


def read_column(source: Any, what: str, labels: Any = None, *, matrix: bool = False) -> Column:
    """One value a row (or several, if `matrix`), none of them missing."""
    values = _array(source, what)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2 and not matrix:
        raise FitError(f"{what} has shape {values.shape}. Pass a single column, with one value for each row.")
    column = Column(values, what, index_of(source) if labels is None else labels)
    if not isinstance(source, Array):
        column = column._replace(order=declared_levels(source, ordered=True))
    if values.dtype.kind in "OUT":
        cells = values.ravel().tolist()
        column.refuse(
            np.reshape([_is_missing(cell) for cell in cells], values.shape), "missing values", _FILL
        )
        kinds = set(map(type, cells))
        if all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
            exact = np.array(cells).reshape(values.shape)
            if exact.dtype == object:
                column.refuse(abs(exact) > sys.float_info.max, "values too large for a float", "Rescale it.")
            column = column._replace(values=exact.astype(float) if exact.dtype == object else exact)
    if not _all_finite(column.values):
        column.refuse(~np.isfinite(column.values), "missing or infinite values", _FILL)
    return column


def numbers(column: Column) -> Array:
    values, what = column.values, column.what
    if values.dtype.kind in "biuf":
        return values
    first = next((value for value in values.flat if not isinstance(value, Real | Decimal)), None)
    if values.dtype.kind in "Mm" or hasattr(first, "year") or hasattr(first, "days"):
        raise FitError(
            f"{what} holds dates or durations. Convert them to numbers, such as days since a start."
        )
    text = np.reshape([isinstance(value, str | bytes) for value in values.flat], values.shape)
    column.refuse(text, "text", "Convert numerals to numbers. If it holds categories, give it that type.")
    raise FitError(f"{what} holds values of type {type(first).__name__}. Pass real numbers.")


def _factor(column: Column, source: Any, first: int) -> Factor | None:
    """How to code a column, if it is categorical."""
    if not (is_categorical(source) or are_words(column.values)):
        return None
    levels = levels_of(column.values, column.what, declared_levels(source, ordered=False))
    if len(levels) == first:
        raise FitError(f"{column.what} has only the {listed('level', levels)}, so it is constant. Drop it.")
    if len(levels) > MAX_COEFFICIENTS:
        raise FitError(f"{column.what} has {len(levels):,} levels, and the limit is {MAX_COEFFICIENTS:,}.")
    return Factor(levels, first)


def _as_rows(column: Column, factor: Factor | None) -> Array:
    """The model's columns for one of the table's, each as a row."""
    if factor is None:
        return numbers(column)[None]
    codes = factor.codes(column.values)
    if (codes < 0).any():
        unknown = listed("level", list(dict.fromkeys(column.values[codes < 0].tolist())))
        column.refuse(codes < 0, f"the new {unknown}", f"The model has the {listed('level', factor.levels)}.")
    return factor.indicators(codes)


def _stack(
    columns: dict[str, Any], labels: Any, known: dict[str, Factor] | None, intercept: bool = True
) -> Table:
    """Read a table column by column, so that a message can name those at fault."""
    arrays: list[Array] = []
    problems, factors = {}, dict(known or {})
    for name, source in columns.items():
        what = f"Column {name!r} of X"
        try:
            column = read_column(source, what, labels)
            # Without an intercept, the first categorical column needs no reference level.
            if known is None and (factor := _factor(column, source, int(intercept or bool(factors)))):
                factors[name] = factor
            arrays.append(_as_rows(column, factors.get(name)))
            if len(column.values) != arrays[0].shape[1]:
                raise FitError(
                    f"{what} has {len(column.values)} rows, but the first has {arrays[0].shape[1]}."
                )
            labels = column.labels
            if index_of(source) is not None and not source.index.equals(labels):
                raise FitError(f"{what} has a different index from those before it. Join them in a frame.")
        except FitError as error:
            problems[name] = str(error)
    if problems:
        first, *others = problems
        also = f" Also check {listed('column', others)}." if others else ""
        raise FitError(problems[first] + also, columns=list(problems))
    single = np.array([array.dtype.char in "ef" for array in arrays for _ in array])
    if len(single) > MAX_COEFFICIENTS:
        raise FitError(f"X makes {len(single):,} columns, and the limit is {MAX_COEFFICIENTS:,}.")
    values = np.concatenate(arrays, out=np.empty((len(single), arrays[0].shape[1]))).T
    table = Table(values, list(columns), labels, single, factors)
    _refuse_repeats(table.headings() + list(factors))
    return table


def _default_names(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def _refuse_repeats(names: list[str]) -> None:
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise FitError(
            f"X repeats the {listed('name', repeated)}. Give each column its own.", columns=repeated
        )


def labelled_row(row: Any) -> dict | None:
    """A row whose values have names: a dictionary, a Series, a named tuple or a record."""
    if isinstance(row, Mapping) or (index_of(row) is not None and row.ndim == 1):
        _refuse_repeats([str(key) for key, _ in row.items()])
        return dict(row.items())
    fields = row.dtype.names if isinstance(row, np.void) else getattr(row, "_fields", None)
    return dict(zip(fields, row, strict=True)) if fields else None


def _by_column(rows: list | tuple) -> Any:
    """Labelled rows as a mapping of columns. Other rows stay as they are."""
    if not rows or labelled_row(rows[0]) is None:
        if any(map(labelled_row, (row for row in rows if type(row) not in (list, tuple, float, int)))):
            raise FitError("Some rows of X have labels and others have none. Label all of them, or none.")
        return rows
    records = [labelled_row(row) or {} for row in rows]
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def _read_by_position(X: Any, like: Table | None, intercept: bool) -> Table:
    values, labels, name = _array(X, "X"), index_of(X), getattr(X, "name", None)
    names, sources = None if name in (None, "") else [str(name)], like.sources() if like else []
    one_row = values.ndim == 1 and len(values) == len(sources) > 1
    values = values.reshape(1, -1) if one_row else values[:, None] if values.ndim == 1 else values
    if like and values.shape[1] != len(sources):
        raise FitError(f"X has {values.shape[1]} columns, but the model was fitted to {len(sources)}.")
    if like and like.names and names and names != like.names:
        raise FitError(f"X is the column {names[0]!r}, but the model has {listed('column', like.names)}.")
    if values.dtype.kind in "biuf" and not is_categorical(X) and not (like and like.factors):
        return Table(values, names, labels, values.dtype.char in "ef")
    parts = [X] if values.shape[1] == 1 and np.ndim(X) == 1 else values.T
    columns = dict(zip(sources or names or _default_names(len(parts)), parts, strict=True))
    return _stack(columns, labels, like.factors if like else None, intercept)._replace(names=names)


def read_table(X: Any, like: Table | None = None, intercept: bool = True) -> Table:
    """All of X, or the columns of the table that it is `like`: by name if both have names."""
    X = _by_column(X) if isinstance(X, list | tuple) else X
    keys, labels = names_of(X), index_of(X)
    if keys is None:
        return _read_by_position(X, like, intercept)
    names = wanted = [str(key) for key in keys]
    if like and like.names is None:
        names = wanted = like.sources()
        if len(keys) != len(names):
            raise FitError(f"X has {len(keys)} columns, but the model was fitted to {len(names)}.")
    elif like:
        wanted = like.names or []
    needed = set(wanted)
    _refuse_repeats([name for name in names if name in needed])
    key_of = dict(zip(names, keys, strict=True))
    if absent := [name for name in wanted if name not in key_of]:
        raise FitError(
            f"X lacks the {listed('column', absent)} that the model was fitted to.", columns=absent
        )
    if not wanted:
        return Table(np.empty((len(X), 0)), [], labels, False)
    if labels is not None and wanted == names and not (like and like.factors):
        types = X.dtypes.tolist()
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in types):
            single = np.array([dtype.char in "ef" for dtype in types])
            return Table(X.to_numpy(dtype=float), names, labels, single)  # no copy, if pandas allows
    return _stack(
        {name: X[key_of[name]] for name in wanted}, labels, like.factors if like else None, intercept
    )
