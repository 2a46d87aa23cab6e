"""What each kind of response may hold, and how it is coded as numbers."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.categories import levels_of
from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.tables import Column, numbers

MAX_CLASSES = 100

# (y, weights or None) -> (y as numbers, its classes or None). Rows of weight 0 do not make a class.
# A fit reads y again for its deviance, so all but measurements are copied.
Reader = Callable[[Column, Array | None], tuple[Array, Array | None]]


def _counted(y: Column, weights: Array | None) -> Array:
    return y.values if weights is None or weights.all() else y.values[weights > 0]


def _fractional(values: Array) -> Array:
    return values != np.floor(values) if values.dtype.kind == "f" else np.zeros(len(values), dtype=bool)


def measurements(y: Column, weights: Array | None) -> tuple[Array, None]:
    values = numbers(y)
    if values.dtype == float and not 1e-240 < np.einsum("i,i", values, values) < 1e280 and values.any():
        raise FitError("The squares of y are out of the range of double precision. Change its units.")
    return values, None


def counts(y: Column, weights: Array | None) -> tuple[Array, None]:
    values = numbers(y)
    y.refuse(values < 0, "negative values", "A Poisson response is a count.")
    y.refuse(_fractional(values), "fractions", "For rates, pass the counts and offset=log(exposure).")
    if not _counted(y, weights).any():
        raise FitError("Every count in y is 0, so the best rate is 0, which no finite coefficients give.")
    return values.astype(np.min_scalar_type(int(values.max())) if values.max() < 2**32 else float), None


def _classes(y: Column, weights: Array | None) -> Array:
    values = _counted(y, weights)
    if y.order is None and values.dtype.kind in "biuf":
        low, high = values.min(), values.max()
        two = low < high and low % 1 == high % 1 == 0 and ((values == low) | (values == high)).all()
        if two:  # much quicker than sorting
            return np.array([low, high])
        remedy = "Pass class labels, or proportions with weights=the numbers of trials (two classes only)."
        y.refuse(_fractional(y.values), "fractions", remedy)
        classes = np.unique(values)
    else:
        classes = np.array(levels_of(values, "y", y.order), dtype=values.dtype if y.order else object)
    if len(classes) == 1:
        raise FitError(
            f"y has only the {listed('class', classes)}. A fit needs rows from at least two classes."
        )
    return classes


def two_classes(y: Column, weights: Array | None) -> tuple[Array, Array | None]:
    if weights is not None and y.order is None and _fractional(y.values).any():
        y.refuse((y.values < 0) | (y.values > 1), "values outside [0, 1]", "Pass successes / trials.")
        counted = _counted(y, weights)
        if counted.max() > 0 and counted.min() < 1:
            return y.values.copy(), np.array([0, 1])
    classes = _classes(y, weights)
    if len(classes) > 2:
        raise FitError(
            f"y has the {listed('class', classes, 'classes')}, but this family takes two. Use 'softmax' for "
            "more. For successes out of trials, pass y=successes / trials and weights=trials."
        )
    return y.values == classes[1], classes


def many_classes(y: Column, weights: Array | None) -> tuple[Array, Array]:
    classes = _classes(y, weights)
    if len(classes) > MAX_CLASSES:
        raise FitError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES}. Merge some, "
            "or use 'gaussian' or 'poisson' if y is a quantity."
        )
    return (y.values == classes[1:, None]).T, classes
