"""A model's parameters as the optimiser sees them, and the user's start in those terms."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from mlebook.fitting import FitError, Parameter
from mlebook.modelling.data import Data, shape_of
from mlebook.modelling.quantities import Quantity, plain_key
from mlebook.modelling.terms import Symbol, as_float

Bounds = dict[Symbol, tuple[float, float]]


@dataclass(frozen=True)
class Shares(Parameter):
    """Scalars that add up to 1, and keep their own names."""

    keys: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(self.keys)


def range_of(parameter: Quantity, is_root: bool) -> tuple[float, float]:
    domain = parameter.symbol.variable.domain
    low = as_float(domain.lower.value) if domain.lower else -math.inf
    high = as_float(domain.upper.value) if domain.upper else math.inf
    low = max(low, 0) if is_root else low
    return (low * low, high * high) if parameter.is_squared else (low, high)


def spread(
    parameters: Sequence[Quantity], bounds: Bounds, simplexes: list[list[Quantity]], data: Data
) -> Iterator[Parameter]:
    """A family of vectors, or a matrix, is a parameter for each of its rows."""
    for each in parameters:
        group = next((group for group in simplexes if each in group), [])
        if group[1:]:
            keys = tuple(member.key for member in group)
            yield from [Shares(", ".join(keys), len(keys), simplex=True, keys=keys)] * (each == group[0])
            continue
        size = data.length(each.sizes[-1]) if each.sizes else None
        for key in _row_keys(each, data):
            yield Parameter(key, size, *bounds[each.symbol], simplex=bool(group))


def _row_keys(parameter: Quantity, data: Data) -> list[str]:
    rows = product(*(range(1, data.length(size) + 1) for size in parameter.sizes[:-1]))
    return ["_".join([parameter.key, *map(str, row)]) for row in rows]


def note_sizes(start: Any, parameters: Sequence[Quantity], data: Data) -> None:
    """A start may be all that says how many components there are."""
    for one in start if isinstance(start, list | tuple) else [start]:
        for key, value in one.items() if isinstance(one, Mapping) else ():
            for each in (each for each in parameters if plain_key(each.key) == plain_key(key)):
                shape = shape_of(value)
                for size, length in (
                    zip(each.sizes, shape, strict=True) if len(shape) == len(each.sizes) else ()
                ):
                    data.note(size, length, f"The start of {each.key!r}")


def renamed(start: Any, parameters: Sequence[Quantity], data: Data) -> Any:
    """With each key as the optimiser has it, and a whole family spread over its members."""
    if isinstance(start, list | tuple) and all(isinstance(each, Mapping) for each in start):
        return [renamed(each, parameters, data) for each in start]
    if not isinstance(start, Mapping):
        return start
    return {
        name: each for key, value in start.items() for name, each in _members(key, value, parameters, data)
    }


def _members(key: Any, value: Any, parameters: Sequence[Quantity], data: Data) -> list[tuple[Any, Any]]:
    own = [each for each in parameters if plain_key(each.key) == plain_key(key)]
    own = own or [
        each for each in parameters if plain_key(each.family) == plain_key(key) and any(each.symbol.places)
    ]
    keys = [name for each in own for name in _row_keys(each, data)] or [key]
    if np.isscalar(value) or (len(keys) == 1 and not any(each.sizes[1:] for each in own)):
        return [(name, value) for name in keys]
    if shape_of(value)[:1] != (len(keys),):
        raise FitError(f"The start of {key!r} needs {len(keys)} members.")
    return list(zip(keys, value, strict=True))
