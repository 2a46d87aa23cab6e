"""From a family's functions of one observation to the value, gradient and Hessian for a data set."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement
from operator import add

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.basis import Basis, predictor, weighted
from mlebook.fitting.blocks import Block, Data
from mlebook.fitting.families import Family
from mlebook.fitting.threads import lazy

SMALL = 4096  # cells in a block, below which calls cost more than arithmetic


def _column_sums(factor: Array, rows: Array) -> Array:
    # dot lets other threads run, as @ does not here, but it would copy scattered rows.
    return factor.T.dot(rows) if rows.flags.forc else factor.T @ rows


def gram(rows: Array, curvature: Array, intercept: bool, dtype: type) -> Array:
    """The sum of curvature * x x^T. Written as W^T W, it takes BLAS half the work."""
    if curvature.ndim == 1 and rows.size <= SMALL:
        W = weighted(rows, np.sqrt(curvature), intercept, dtype)
        return W.T.dot(W)
    if curvature.ndim == 1:  # W has no column of ones, so it is quicker to make, or is the rows themselves
        W = rows.astype(dtype, copy=dtype is not float)
        if not curvature[0] == 1 == curvature.min() == curvature.max():
            W = np.multiply(W, np.sqrt(curvature, dtype=dtype)[:, None], out=None if W is rows else W)
        total: Array = np.empty((intercept + rows.shape[1],) * 2, dtype)
        total[intercept:, intercept:] = W.T.dot(W)
        if intercept:
            total[0, 0] = np.add.reduce(curvature)
            total[0, 1:] = total[1:, 0] = _column_sums(curvature, rows)
        return total
    classes, p = curvature.shape[1], intercept + rows.shape[1]
    blocks = np.empty((classes, p, classes, p))
    for j, k in combinations_with_replacement(range(classes), 2):
        sign = 1 if j == k else -1  # classes compete, so the curvature between two is negative
        blocks[j, :, k] = blocks[k, :, j] = sign * gram(rows, sign * curvature[:, j, k], intercept, dtype)
    return blocks.reshape(classes * p, classes * p)


@dataclass
class Likelihood:
    """The penalised log-likelihood, less the family's constant, as a function of working coefficients."""

    family: Family
    data: Data
    basis: Basis
    penalty: float = 0.0
    precision: type = float  # of the Hessian

    def __post_init__(self) -> None:
        self.to_user = self.basis.matrix()
        scale = np.concatenate([self.basis.scale] * math.prod(self.data.shape[:-1]))
        self._minus_scales = -scale[:, None] * scale

    @lazy
    def ridge(self) -> Array:
        """The penalty is theta @ ridge @ theta / 2, for flattened theta."""
        slopes = np.sqrt(self.penalty) * self.to_user[self.data.intercept :]
        if len(self.data.shape) == 1:
            return slopes.T @ slopes
        # Each class is penalised for its distance from the mean of all, so no class is special.
        others = self.data.shape[0]
        return np.kron(np.eye(others) - 1 / (others + 1), slopes.T @ slopes)

    @lazy
    def constant(self) -> float:
        constant = self.family.constant
        return self.data.total(lambda block: block.weigh(constant(block.y)).sum()) if constant else 0.0

    def eta(self, block: Block, theta: Array) -> Array:
        return predictor(self.basis.rows(block.X), theta / self.basis.scale, block.offset)

    def __call__(self, theta: Array, hessian: Array | None = None) -> tuple[float, Array, Array]:
        """One pass over the data. Given a Hessian, it hands that back instead of computing one."""
        family, basis, intercept = self.family, self.basis, self.data.intercept
        coef = theta / basis.scale

        def sums(block: Block) -> tuple:
            rows = basis.rows(block.X)
            eta = predictor(rows, coef, block.offset)
            terms, score, curvature = family.terms(block.y, eta, hessian is None)
            score, gradient = block.weigh(score), np.empty(coef.shape)
            gradient[..., 0] = np.add.reduce(score)
            gradient[..., intercept:] = _column_sums(score, rows)
            value = float(np.add.reduce(block.weigh(terms)))
            if curvature is None:
                return value, gradient, 0
            return value, gradient, gram(rows, block.weigh(curvature), intercept, self.precision)

        value, gradient, information = self.data.total(sums, lambda a, b: tuple(map(add, a, b)))
        gradient /= basis.scale
        if self.penalty:
            pull = (self.ridge @ theta.ravel()).reshape(theta.shape)
            value, gradient = value - np.vdot(theta, pull) / 2, gradient - pull
        if hessian is None:
            hessian = information / self._minus_scales
            if self.penalty:
                hessian -= self.ridge
        return value, gradient, hessian
