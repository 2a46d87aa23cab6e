"""The user's data, matched to a model's symbols and checked against its setting."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting import FitError, read_columns
from mlebook.fitting.errors import listed
from mlebook.fitting.general.rows import check_rows
from mlebook.fitting.tables import Column, names_of
from mlebook.modelling.quantities import Quantity, plain_key
from mlebook.modelling.terms import as_float
from mlebook.notation.domains import Domain
from mlebook.notation.tree import Size


class Data:
    """A column for each item of data, and the value of each size."""

    def __init__(self, source: Any, quantities: Sequence[Quantity]) -> None:
        if (keys := names_of(source)) is None:
            raise FitError(
                f"The data are a {type(source).__name__}. Pass a dictionary or a frame of named columns."
            )
        self.source, self.keys = source, keys
        self.sizes: dict[str, int] = {}
        self._origins: dict[str, str] = {}
        found = {each: self._find(each, quantities) for each in quantities}
        if absent := [each.key for each, values in found.items() if values is None]:
            has = f" They have the {listed('key', keys)}." if keys else ""
            raise FitError(
                f"The data lack the {listed('key', absent)}.{has} Every name in the formula is data, "
                "unless it is listed in `parameters`.",
                columns=absent,
            )
        self.columns = {each: self._read(each, values) for each, values in found.items()}
        for size in dict.fromkeys(each.sizes[0] for each in quantities if each.sizes):
            check_rows(*(self.columns[each] for each in quantities if each.sizes[:1] == (size,)))
        for each, column in self.columns.items():
            for size, length in zip(each.sizes, column.values.shape, strict=False):
                self.note(size, length, repr(each.key))
            _enforce(each, column)

    def get(self, key: str) -> Any:
        same = (
            [key] if key in self.keys else [each for each in self.keys if plain_key(each) == plain_key(key)]
        )
        if same[1:] or self.keys.count(key) > 1:
            raise FitError(f"The data have more than one column that could be {key!r}. Keep one.")
        return self.source[same[0]] if same else None

    def note(self, size: Size, length: int, origin: str) -> None:
        """Learn a size from a length, or check it."""
        if size.name and size.name not in self.sizes and length - size.offset > 0:
            self.sizes[size.name], self._origins[size.name] = length - size.offset, origin
        if length != self.length(size):
            known = (
                f", and {self._origins[size.name]} makes that {self.length(size)}"
                if size.name in self.sizes
                else ""
            )
            raise FitError(f"{origin} has a length of {length}, but the setting says {size}{known}.")

    def length(self, size: Size) -> int:
        return self.sizes.get(size.name, 0) + size.offset

    def note_stated(self, name: str) -> None:
        """A size may be given as a number, like any other datum."""
        value = self.get(name)
        if name not in self.sizes and len(shape_of(value)) == 1 and len(set(value)) == 1:
            (value,) = set(value)  # a frame can hold a constant only as a column
        if isinstance(value, Real):
            if not (float(value) >= 1 and float(value).is_integer()):
                raise FitError(f"{name!r} is {value}, but it is a size: a whole number, 1 or more.")
            if self.sizes.setdefault(name, int(float(value))) != value:
                raise FitError(f"{name!r} is {value}, but {self._origins[name]} makes it {self.sizes[name]}.")
            self._origins.setdefault(name, repr(name))

    def _find(self, quantity: Quantity, quantities: Sequence[Quantity]) -> Any:
        """x_{i2} is the key x_2, or else the second column of x."""
        own, places = self.get(quantity.key), quantity.symbol.places
        if own is not None or not any(places) or (family := self.get(quantity.family)) is None:
            return own
        members = [each.symbol.places for each in quantities if each.family == quantity.family]
        lengths, shape = [max(axis) for axis in zip(*members, strict=True)], shape_of(family)
        variable = quantity.symbol.variable
        for axis, dim in enumerate(variable.lengths, variable.axes):
            lengths[axis] = dim.size.offset if dim.size and not dim.size.name else 0
        is_matched = len(shape) == len(places) and all(
            length in (0, found) and place <= found
            for length, found, place in zip(lengths, shape, places, strict=True)
        )
        if not is_matched:
            wanted = " × ".join(str(each or "any") for each in lengths)
            raise FitError(f"{quantity.family!r} has shape {shape}, but the formula reads it as {wanted}.")
        picks = tuple(place - 1 if place else slice(None) for place in places)
        return (family.iloc if hasattr(family, "iloc") else np.asarray(family))[
            picks if picks[1:] else picks[0]
        ]

    def _read(self, quantity: Quantity, source: Any) -> Column:
        key, rank = quantity.key, len(quantity.sizes)
        is_single = np.isscalar(source) or getattr(source, "ndim", 1) == 0
        if rank > 2 and not is_single:
            shape = shape_of(source)
            source = np.reshape(source, (shape[0], -1)) if len(shape) > 2 else source
        column = read_columns({key: [np.asarray(source).item()] if is_single else source})[key]
        values = column.values
        if rank == 0 and (values == values.flat[0]).all():  # a frame can hold a constant only as a column
            return column._replace(values=values.ravel()[:1], labels=None)
        if rank == 1 and not is_single and values.shape[1:] in ((), (1,)):
            return column._replace(values=values.reshape(-1))
        if rank == 2 and not is_single:
            return column._replace(values=values.reshape(len(values), -1))
        if rank > 2 and not is_single and len(shape) == rank:
            return column._replace(values=values.reshape(shape))
        wanted = (
            ["a single number", "{} numbers"][rank]
            if rank < 2
            else "an array of shape " + " × ".join(["{}"] * rank)
        )
        found = "is a single number" if is_single else f"has shape {values.shape}"
        raise FitError(
            f"{key!r} {found}, but the formula needs {wanted.format(*quantity.sizes)}.", columns=[key]
        )


def shape_of(source: Any) -> tuple[int, ...]:
    """As far as its rows are of one length."""
    return tuple(source.shape) if hasattr(source, "shape") else np.asarray(source, object).shape


def _enforce(quantity: Quantity, column: Column) -> None:
    domain, values = quantity.symbol.variable.domain, column.values
    wrong = np.zeros(values.shape, bool)
    if domain.values:
        wrong = np.logical_and.reduce([values != as_float(each) for each in domain.values])
    if domain.lower:
        wrong |= (np.less_equal if domain.lower.strict else np.less)(values, as_float(domain.lower.value))
    if domain.upper:
        wrong |= (np.greater_equal if domain.upper.strict else np.greater)(
            values, as_float(domain.upper.value)
        )
    if domain.integer and not domain.values and values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if not wrong.any():
        return
    first, allowed = float(values[wrong][0]), f"The setting allows only {_in_words(domain)}."
    if not quantity.sizes:
        raise FitError(f"{quantity.key!r} is {first:g}. {allowed}", columns=[quantity.key])
    refuse(column, wrong, f"values outside the setting, such as {first:.12g},", allowed, [quantity.key])


def refuse(column: Column, wrong: Array, problem: str, remedy: str, keys: Sequence[str]) -> None:
    try:
        column.refuse(wrong, problem, remedy)
    except FitError as error:
        raise FitError(str(error), columns=keys) from None


def _in_words(domain: Domain) -> str:
    if domain.values:
        return " or ".join(f"{as_float(each):g}" for each in domain.values)
    ends = [
        f"{words[end.strict]} {as_float(end.value):g}"
        for end, words in ((domain.lower, ("of at least", "above")), (domain.upper, ("of at most", "below")))
        if end
    ]
    return f"{'whole ' * domain.integer}numbers {' and '.join(ends)}".rstrip()
