"""What a model's columns can express: a constant, or all of another model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.basis import rounding, weighted
from mlebook.fitting.errors import FitError
from mlebook.fitting.likelihood import Likelihood
from mlebook.fitting.maximise import Maximum


def _express(likelihood: Likelihood, target: Callable[[slice], Array], slack: float) -> Array | None:
    """Working coefficients whose predictor is the target on every row, or None if there are none."""
    data, basis, p = likelihood.data, likelihood.basis, likelihood.data.shape[-1]
    R: Any = None
    for rows in data.slices():
        X = basis.rows(data.block(rows).X)
        both = np.column_stack([weighted(X, np.ones(len(X)), data.intercept) / basis.scale, target(rows)])
        R = np.linalg.qr(both if R is None else np.vstack([R, both]), mode="r")
    if np.linalg.norm(R[p:, p:]) > slack * np.linalg.norm(R[:, p:]):
        return None
    return np.linalg.solve(R[:p, :p], R[:p, p:])


def overall_contrasts(likelihood: Likelihood) -> Array:
    """Rows that all vanish exactly when the columns add nothing to the predictor but a constant."""
    data, identity = likelihood.data, np.eye(likelihood.data.shape[-1])
    if data.intercept:
        return identity[1:]
    slack = 1e-11 + 10 * np.max(rounding(data))
    working = _express(likelihood, lambda rows: np.ones(len(data.block(rows).y)), slack)
    if working is None:
        return identity
    constant = likelihood.to_user @ working[:, 0]  # X @ constant = 1
    share = abs(constant) * data.total(lambda block: abs(block.X).max(axis=0), np.maximum)
    constant[share < 1e3 * slack] = 0
    pivot = share.argmax()
    return np.delete(identity - np.outer(constant / constant[pivot], identity[pivot]), pivot, axis=0)


def check_nested(smaller: Maximum, larger: Maximum) -> None:
    inner, outer = smaller.likelihood, larger.likelihood
    if inner.family is not outer.family:
        raise FitError(f"A {inner.family.name} model is no special case of a {outer.family.name} one.")
    if not _same_responses(inner, outer):
        raise FitError("The fits have different responses or weights. Use the same rows, in the same order.")
    # If one random predictor of the smaller model is within the larger one's reach, all of them are.
    direction = smaller.root @ np.random.default_rng(0).normal(size=len(smaller.root))
    size = np.sqrt(inner.data.count) + np.linalg.norm(np.linalg.solve(smaller.root, smaller.theta.ravel()))
    theta = smaller.theta + size * direction.reshape(smaller.theta.shape)

    def predictor(rows: slice) -> Array:
        offset = outer.data.block(rows).offset
        return inner.eta(inner.data.block(rows), theta) - (0 if offset is None else offset)

    if _express(outer, predictor, 1e-6) is None:
        raise FitError(
            "The models are not nested: the smaller one has a column or an offset that the larger "
            "one's columns cannot make. Compare their aic instead."
        )


def _same_responses(first: Likelihood, second: Likelihood) -> bool:
    if (first.data.size, first.data.shape[:-1]) != (second.data.size, second.data.shape[:-1]):
        return False
    for rows in first.data.slices():
        one, other = first.data.block(rows), second.data.block(rows)
        ones = np.ones(len(one.y))
        if not (np.array_equal(one.y, other.y) and np.allclose(one.weigh(ones), other.weigh(ones), 1e-12, 0)):
            return False
    return True
