"""The few array functions that generated code needs beyond NumPy's and SciPy's."""

import math
from typing import Any

import numpy as np
from scipy import special


def contract(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The sum over the last axis of each."""
    length = left.shape[-1]
    return (left.reshape(-1, length) @ right.reshape(-1, length).T).reshape(
        left.shape[:-1] + right.shape[:-1]
    )


def polygamma(order: int, x: Any) -> Any:
    if order == 0:
        return special.psi(x)
    if order > 1 or np.size(x) < 200:
        return (-1) ** (order + 1) * math.factorial(order) * special.zeta(order + 1, x)
    # SciPy's takes twenty times as long. Step up by ten, where the asymptotic series is exact to rounding.
    total = sum(1 / np.square(x + step) for step in range(10))
    inverse = 1 / (x + 10)
    series = np.polyval([7 / 6, -691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6], inverse * inverse)
    return total + inverse * (1 + inverse * (0.5 + inverse * series))


def tabulate(counts: np.ndarray) -> tuple[np.ndarray, Any]:
    """Values at which to work out a costly function of counts, and how to pick each count's from those."""
    most = counts.max(initial=0)
    return (np.arange(most + 1), counts.astype(np.intp)) if 2 * most < counts.size else (counts, ...)
