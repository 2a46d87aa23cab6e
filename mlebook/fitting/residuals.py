"""How far each response is from its fitted mean, on three scales."""

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.families import Family


def response(family: Family, y: Array, eta: Array) -> Array:
    """The response less its mean. Softmax has a column for every class."""
    return (y if y.ndim == 1 else np.column_stack([1 - y.sum(axis=1), y])) - family.mean(eta)


def pearson(family: Family, y: Array, eta: Array) -> Array:
    """In standard deviations of the response. With one predictor, that is the score in its own."""
    mean = family.mean(eta)
    if y.ndim == 1:
        miss, variance = family.score(y, eta), family.curvature(mean, eta)
    else:
        miss, variance = response(family, y, eta), mean
    return np.where(miss == 0, 0, miss / np.sqrt(variance))


def deviance(family: Family, y: Array, eta: Array) -> Array:
    """The root of the row's share of the deviance, signed if the response has a direction."""
    size = np.sqrt(2 * np.maximum(family.saturated(y) - family.log_likelihood(y, eta), 0))
    return np.copysign(size, family.score(y, eta)) if y.ndim == 1 else size


RESIDUALS = {"deviance": deviance, "pearson": pearson, "response": response}
