"""Standard errors that hold when the model's variances, or its independence, do not."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.categories import Factor, levels_of
from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.tables import Column


def choose_errors(errors: Any, clustered: bool, kinds: list[str]) -> str:
    """The kind of standard errors to compute. The first of `kinds` is the default."""
    if errors is not None and errors not in [*kinds, "clustered"]:
        raise FitError(f"errors is {errors!r}. For this fit, choose from the {listed('kind', kinds)}.")
    if clustered and errors not in (None, "sandwich", "clustered"):
        raise FitError(f"clusters give sandwich errors, but errors is {errors!r}. Leave one of them out.")
    if errors == "clustered" and not clustered:
        raise FitError("Clustered errors need clusters: a label for each row, such as its person or school.")
    return "clustered" if clustered else errors or kinds[0]


def cluster_codes(clusters: Column, rows: Array | None = None) -> Array:
    """0, 1, 2, ... in place of the labels of the rows that count."""
    values = clusters.values if rows is None else clusters.values[rows]
    if values.dtype.kind in "OUT":
        words = all(isinstance(label, str) for label in values.flat)
        levels = levels_of(values, "clusters", None) if words else list(dict.fromkeys(values.tolist()))
        codes = Factor(levels, 0).codes(values)
    else:
        clusters.refuse(clusters.values != clusters.values, "missing values", "Give every row a cluster.")
        codes = np.unique(values, return_inverse=True)[1]
    if not codes.any():
        raise FitError("Every row is in the same cluster. Clustered errors need at least two, and better 30.")
    return codes


def sandwich(scores: Callable[[Any], Array], size: int, height: int, codes: Array | None) -> Array:
    """A square root of the sum of s s^T over the rows' scores s, or over their totals in each cluster.

    `scores(rows)` must use coordinates in which the information is the identity: there the sandwich is all
    filling.
    """
    starts = range(0, size, height)
    if codes is None:
        filling = sum(part.T @ part for part in (scores(slice(at, at + height)) for at in starts))
    else:
        order, filling, unfinished = np.argsort(codes, kind="stable"), 0, 0
        ends = np.diff(codes[order], append=-1) != 0  # of clusters, which may span blocks
        for at in starts:
            last = ends[at : at + height]
            totals = np.add.reduceat(scores(order[at : at + height]), np.flatnonzero(np.r_[True, last[:-1]]))
            totals[0] += unfinished
            totals, unfinished = (totals, 0) if last[-1] else (totals[:-1], totals[-1])
            filling = filling + totals.T @ totals
    sizes, axes = np.linalg.eigh(filling)
    return axes * np.sqrt(np.where(sizes > 1e-14 * sizes[-1], sizes, 0))
