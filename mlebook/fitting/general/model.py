"""A log-likelihood as functions of its parameters and of some rows of data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numpy import ndarray as Array

from mlebook.fitting.errors import FitError

Block = dict[str, Array]  # the same rows of each column, as doubles


@dataclass(frozen=True)
class Parameter:
    """A number, or a vector of `size` numbers, strictly between `low` and `high`."""

    name: str
    size: int | None = None
    low: float = -math.inf
    high: float = math.inf
    simplex: bool = False  # its entries are positive and add up to 1

    def __post_init__(self) -> None:
        if not self.low < self.high or (self.size is not None and self.size < 1):
            raise FitError(f"The parameter {self.name!r} has no possible value.", columns=[self.name])
        if self.simplex and (self.size or 0) < 2:
            raise FitError(f"The simplex {self.name!r} needs at least two entries.", columns=[self.name])

    @property
    def names(self) -> list[str]:
        return [self.name] if self.size is None else [f"{self.name}[{j + 1}]" for j in range(self.size)]

    @property
    def bounds(self) -> tuple[float, float]:
        return (0.0, 1.0) if self.simplex else (self.low, self.high)


@dataclass(frozen=True)
class LogLikelihood:
    """Each function takes (theta, block). theta holds the parameters in order, with vectors spread out.

    Where the log-likelihood is undefined, they return NaN or an infinity.
    """

    parameters: Sequence[Parameter]
    value: Callable[[Array, Block], float]
    derivatives: Callable[[Array, Block], tuple[float, Array, Array]]  # the value, gradient and Hessian
    scores: Callable[[Array, Block], Array] | None = None  # each row's gradient, for the sandwich
    additive: bool = True  # whether the blocks' values add up; if not, a block is always all the data
    temporaries: int = 24  # about how many numbers `derivatives` holds at once for each row
