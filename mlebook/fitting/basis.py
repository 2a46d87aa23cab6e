"""The coordinates in which a fit is computed, so that the units and offsets of columns do not matter.

Newton's method takes the same steps in any coordinates, but rounding is far kinder in some.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.blocks import Block, Data
from mlebook.fitting.errors import CollinearityError, listed

# The share of a value that may be rounding, from its last digits or from the arithmetic that made it.
DOUBLE_ROUNDING, SINGLE_ROUNDING, QR_ROUNDING = 4e-15, 1.2e-7, 1e-12


class Basis(NamedTuple):
    """The working columns are the intercept and (X - centre) @ rotation, each divided by its scale."""

    intercept: bool
    scale: Array  # applied to coefficients and to sums, which is cheaper than applying it to rows
    centre: Array | None = None
    rotation: Array | None = None

    def rows(self, X: Array) -> Array:
        X = X if self.centre is None else X - self.centre
        return X if self.rotation is None else np.dot(X, self.rotation)

    def matrix(self) -> Array:
        """Takes working coefficients to the user's."""
        matrix, k = np.eye(len(self.scale)), int(self.intercept)
        if self.rotation is not None:
            matrix[k:, k:] = self.rotation
        if self.centre is not None:
            matrix[0, 1:] = -self.centre @ matrix[1:, 1:]
        return matrix / self.scale


def predictor(rows: Array, coef: Array, offset: Array | None = None) -> Array:
    """The linear predictor. A coefficient more than there are columns is the intercept."""
    intercept = coef.shape[-1] > rows.shape[1]
    if coef.ndim == 1 and rows.flags.forc:  # the same, by the quickest calls
        eta = rows.dot(coef[intercept:])
    else:
        eta = (coef[..., intercept:] @ rows.T).T
    if intercept:
        eta += coef.T[0]
    return eta if offset is None else eta + offset


def weighted(rows: Array, factor: Array, intercept: bool, dtype: type = float) -> Array:
    """The design matrix, with its column of ones, and each row multiplied by a factor."""
    design: Array = np.empty_like(rows, dtype, shape=(len(rows), intercept + rows.shape[1]))
    design[:, :intercept] = factor[:, None]
    np.multiply(rows, factor[:, None], out=design[:, intercept:], dtype=dtype)
    return design


def rounding(data: Data) -> Array | float:
    return DOUBLE_ROUNDING + SINGLE_ROUNDING * data.table.single


def standardised(data: Data, penalty: float) -> Basis:
    """Columns within about [-1, 1], judged from a sample. They are centred only if that is worth its cost."""
    X, k = np.asfortranarray(data.sample(512).X), data.intercept
    mean, scale = np.add.reduce(X) * (k / len(X)), np.ones(data.shape[-1])
    reach = np.maximum.reduce(abs(X - mean))
    np.add(reach, math.sqrt(penalty / data.count), out=scale[k:], where=reach > 0)
    return Basis(k, scale, mean if (abs(mean) > reach).any() else None)


def _factor(*parts: Array) -> Array:
    return np.asarray(np.linalg.qr(np.vstack(parts), mode="r"))


def triangle(data: Data, rows: Callable[[Block], Array]) -> Array:
    """R in the QR decomposition of all the blocks' rows."""
    return data.total(lambda block: _factor(rows(block)), _factor)


def orthonormal(data: Data, penalty: float, importance: Callable[[Block], Array]) -> Basis:
    """Columns that are orthonormal when each row has its importance, by QR. Refuses dependent columns."""
    k, p = int(data.intercept), data.shape[-1]
    total = data.total(lambda block: importance(block).sum())
    centre = data.total(lambda block: importance(block) / total @ block.X) * k

    def rows(block: Block) -> Array:
        return weighted(block.X - centre, np.sqrt(importance(block) / total), bool(k))

    R = _factor(triangle(data, rows), np.diag([0] * k + [np.sqrt(penalty / total)] * (p - k)))[k:, k:]
    spread = np.hypot.reduce(R, axis=0, initial=0)
    noise = rounding(data) * np.hypot(spread, centre) + QR_ROUNDING * spread
    noise[noise == 0] = 1
    _, sizes, directions = np.linalg.svd(R / noise)
    if (sizes <= 1).any():
        raise _dependence(data, penalty, directions[sizes <= 1], centre / noise, spread / noise)
    return Basis(bool(k), np.ones(p), centre if k else None, directions.T / sizes / noise[:, None])


def _dependence(data: Data, penalty: float, flat: Array, centre: Array, spread: Array) -> CollinearityError:
    """Each row of `flat` combines the centred columns, in units of their rounding, to nothing."""
    share = np.linalg.norm(flat, axis=0)
    involved = (share > 0.01) | (share * spread > 100)
    constant = np.linalg.norm(flat @ centre) > 100
    mask = [constant] * data.intercept + list(involved)
    names = [name for name, named in zip(data.names, mask, strict=True) if named]
    others = names[int(constant) :]
    if len(flat) < len(others):
        problem, drop = f"{listed('column', names)} are linearly dependent", f"{len(flat)} of them"
    else:
        verb, drop = ("is", "it") if len(others) == 1 else ("are", "them")
        problem = (
            f"{listed('column', others)} {verb} {'constant, like the intercept' if constant else 'zero'}"
        )
    return CollinearityError(
        f"The {problem} (to within rounding), so many coefficients fit equally well. "
        f"Drop {drop}, or {'raise the' if penalty else 'pass a'} penalty.",
        columns=names,
    )
