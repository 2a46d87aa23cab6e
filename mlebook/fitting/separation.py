"""Decide whether a likelihood has a maximum, and if it has none, which columns are the cause.

Each observation puts limits on the directions v along which its likelihood never falls. Stack them as
A v >= 0. Either some v meets them all, one of them strictly, and the data are separated; or a combination
of the rows of A with positive weights is zero (Stiemke's lemma). The shortest combination with weights
of at least 1 settles which: if it is not zero, it is such a v.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.basis import predictor, rounding, triangle, weighted
from mlebook.fitting.blocks import Block, Data
from mlebook.fitting.errors import SeparationError, listed
from mlebook.fitting.families import Family

TIE = 1e-13  # a margin this small, for a unit row and a unit direction, is the solver's own rounding


def _nonnegative_least_squares(A: Array, b: Array) -> Array:
    from scipy.optimize import lsq_linear, nnls

    # On columns that cancel exactly, nnls can give up, or return weights that miss the residual it reports.
    with suppress(RuntimeError, ValueError):
        weights, residual = nnls(A, b, maxiter=30 * sum(A.shape))
        if abs(np.linalg.norm(A @ weights - b) - residual) <= 1e-6 * np.linalg.norm(b):
            return weights
    return lsq_linear(A, b, bounds=(0, np.inf), method="bvls", tol=1e-14).x


class Limits:
    """The matrix A, which is never formed whole: only the rows that some direction broke are kept."""

    def __init__(self, family: Family, data: Data) -> None:
        self.family, self.data = family, data
        # Medians, because one far point must not squash the others together.
        X = data.sample(2048).X
        self.centre = np.quantile(X, 0.5, axis=0, method="lower") * data.intercept
        spreads = [column[column > 0] for column in abs(X - self.centre).T]
        largest = data.total(lambda block: abs(block.X - self.centre).max(axis=0), np.maximum)
        self.scale = np.array(
            [np.median(s) if s.size else top for s, top in zip(spreads, largest, strict=True)]
        )
        self.total = data.total(
            lambda block: family.limits(block.y).sum(axis=1).T @ self._unit_rows(block)[0]
        )
        self.R = triangle(data, lambda block: self._unit_rows(block)[0])
        self.kept = np.empty((0, self.total.size))

    def _unit_rows(self, block: Block) -> tuple[Array, Array]:
        rows = (block.X - self.centre) / self.scale
        length = np.sqrt(np.einsum("ij,ij->i", rows, rows) + self.data.intercept)
        factor = 1 / np.where(length > 0, length, 1)
        return weighted(rows, factor, self.data.intercept), factor

    def _margins(self, direction: Array) -> tuple[Array, Array, int]:
        """The most broken rows of A, their margins, and how many observations gain along the direction."""
        v = direction.reshape(self.total.shape)
        doubt = rounding(self.data) / 8 * abs(v[:, self.data.intercept :]).sum(axis=0) / self.scale

        def margins(block: Block) -> tuple[Array, Array, int]:
            (rows, factor), limits = self._unit_rows(block), self.family.limits(block.y)
            margin = np.einsum("ick,ik->ic", limits, predictor(rows, v))
            margin /= (TIE + factor * (abs(block.X) @ doubt))[:, None]
            i, c = np.nonzero(margin < -1)
            worst = np.argsort(margin[i, c])[: 2 * v.size]
            i, c = i[worst], c[worst]
            broken = (limits[i, c][:, :, None] * rows[i][:, None, :]).reshape(len(i), v.size)
            return broken, margin[i, c], (margin > 10).any(axis=1).sum()

        broken, margin, gains = zip(*self.data.total(lambda block: [margins(block)]), strict=True)
        return np.concatenate(broken), np.concatenate(margin), sum(gains)

    def separate(self, columns: Array) -> tuple[Array, int] | None:
        """A direction in these columns along which no observation loses, and how many gain."""
        free = np.broadcast_to(columns, self.total.shape).ravel()
        if not free.any():
            return None
        # Measure length in orthonormal coordinates, or correlated columns would hide a short combination.
        inverse = np.linalg.pinv(np.linalg.qr(self.R[:, columns]).R, 0)
        whiten = np.kron(np.eye(len(self.total)), inverse)
        total, direction = self.total.ravel()[free] @ whiten, np.zeros(free.size)
        while True:
            A, v = self.kept[:, free], whiten @ total
            if len(A):
                extra = _nonnegative_least_squares((A @ whiten).T, -total)
                v = whiten @ (total + extra @ (A @ whiten))
                # That sum cancels, so put v back on the limits that it rests on.
                resting = A[(extra > 0) | (A @ v < 0)]
                v = v - np.linalg.lstsq(resting, resting @ v, rcond=TIE)[0]
            if not v.any() or (A @ v).min(initial=0) < -1e-9 * np.linalg.norm(v):  # v is 0, or only rounding
                return None
            direction[free] = v / np.linalg.norm(v)
            broken, margins, gains = self._margins(direction)
            if not len(broken):
                return (direction.reshape(self.total.shape), gains) if gains else None
            kept = np.unique(np.vstack([self.kept, broken[np.argsort(margins)[: 4 * free.size]]]), axis=0)
            if len(kept) == len(self.kept):
                return None
            self.kept = kept


def check_separation(family: Family, data: Data, history: Any) -> None:
    limits, k = Limits(family, data), int(data.intercept)
    columns = np.ones(data.shape[-1], dtype=bool)
    found = limits.separate(columns)
    if found is None:
        return

    # Shed columns, the least used first and many at a time, while that is cheap and some can be spared.
    suspects = np.array_split(k + np.argsort(abs(found[0][:, k:]).max(axis=0)), 2)[::-1]
    for _ in range(max(8, 3000 // found[0].size)):
        if not suspects:
            break
        group, fewer = suspects.pop(), columns.copy()
        fewer[group] = False
        if still := limits.separate(fewer):
            columns, found = fewer, still
        elif len(group) > 1:
            suspects += np.array_split(group, 2)[::-1]
    names = [name for name, needed in zip(data.names[k:], columns[k:], strict=True) if needed]
    cause = "a combination of " * (len(names) > 1) + f"the {listed('column', names)}"
    share = "all" if found[1] == data.size else f"at least {found[1]:,} of the"
    raise SeparationError(
        f"The data are separated by {cause}: as the coefficients run off to infinity, the fit to "
        f"{share} {data.size:,} rows keeps improving and no row's gets worse, so the likelihood "
        "has no maximum. Pass a penalty (such as penalty=1), or drop or merge columns.",
        columns=names,
        history=history,
    )
