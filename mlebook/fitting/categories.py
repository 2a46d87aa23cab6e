"""Labels: the order of their levels, and the 0/1 columns that stand for them in a model."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.errors import FitError, listed

_NUMERAL = re.compile(r"\W*\d[\d\W]*([eE][-+]?\d+)?\s*")  # also 1,5 and $1,200 and 2020-01-31


def is_categorical(source: Any) -> bool:
    dtype = getattr(source, "dtype", None)
    return hasattr(dtype, "ordered") or type(dtype).__name__ in ("Categorical", "Enum")


def declared_levels(source: Any, *, ordered: bool) -> list | None:
    """The levels in a pandas categorical (if asked, only an ordered one) or a polars Enum."""
    dtype = getattr(source, "dtype", None)
    if hasattr(source, "columns") and len(source.columns) == 1:
        (dtype,) = source.dtypes
    if type(dtype).__name__ == "Enum" or (hasattr(dtype, "ordered") and (dtype.ordered or not ordered)):  # type: ignore[union-attr]
        return list(dtype.categories)  # type: ignore[union-attr]
    return None


def are_words(values: Array) -> bool:
    """Whether text names categories. One numeral among it suggests a column of numbers, badly read."""
    if values.dtype.kind not in "OUT" or not all(isinstance(cell, str) for cell in values.flat):
        return False
    return not any(map(_NUMERAL.fullmatch, set(values.tolist())))


def levels_of(values: Array, what: str, declared: list | None) -> list:
    """The labels that occur, in their declared order or else sorted."""
    present = set(values.tolist())
    if declared is not None:
        levels = [level for level in declared if level in present]
        if len(levels) == len(present):
            return levels
    if not all(isinstance(label, str) for label in present):
        kinds = sorted({type(label).__name__ for label in present})
        raise FitError(
            f"{what} has labels of {listed('type', kinds)}. Use only strings, or only whole numbers."
        )
    spellings: dict[str, list[str]] = {}
    for label in sorted(present):
        spellings.setdefault(label.strip(), []).append(label)
    if twins := [label for same in spellings.values() if len(same) > 1 for label in same]:
        raise FitError(f"{what} has the {listed('label', twins)}, which differ only by spaces. Strip them.")
    return sorted(present)


class Factor(NamedTuple):
    """A categorical column. Each level from `first` on gets a 0/1 column; one before it is the reference."""

    levels: list
    first: int

    def headings(self, name: str) -> list[str]:
        return [f"{name}[{level}]" for level in self.levels[self.first :]]

    def codes(self, values: Array) -> Array:
        """Each label's place among the levels, or -1."""
        place = {level: code for code, level in enumerate(self.levels)}
        return np.array([place.get(label, -1) for label in values.tolist()], dtype=int)

    def indicators(self, codes: Array) -> Array:
        return np.arange(self.first, len(self.levels))[:, None] == codes
