"""A model from the user's arguments: its fit, or its objective."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.typing import ArrayLike

from mlebook.fitting.basis import Basis
from mlebook.fitting.blocks import BLOCK_CELLS, Data
from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.families import FAMILIES, GAUSSIAN, Family
from mlebook.fitting.inputs import read_data
from mlebook.fitting.likelihood import Likelihood
from mlebook.fitting.maximise import maximise
from mlebook.fitting.optimisers import Objective
from mlebook.fitting.result import Fit
from mlebook.fitting.sandwich import choose_errors, cluster_codes
from mlebook.fitting.tables import read_column
from mlebook.fitting.threads import own_threads


def _family(family: str, intercept: bool, penalty: float) -> Family:
    if not isinstance(family, str) or family not in FAMILIES:
        raise FitError(
            f"There is no family {family!r}. Choose from the {listed('family', [*FAMILIES], 'families')}."
        )
    if not isinstance(penalty, Real) or not 0 <= penalty < np.inf:
        raise FitError(
            f"penalty is {penalty!r}. It is the strength of the ridge: a finite number, 0 or more."
        )
    if intercept not in (True, False):
        raise FitError(f"intercept is {intercept!r}. Pass True or False.")
    return FAMILIES[family]


@np.errstate(all="ignore")  # whatever overflows fails a check, and is reported as an error
def fit(
    X: Any,
    y: Any,
    family: str = "logistic",
    intercept: bool = True,
    *,
    penalty: float = 0.0,
    weights: Any = None,
    offset: Any = None,
    weighting: str | None = None,
    errors: str | None = None,
    clusters: Any = None,
) -> Fit:
    """Fit a "logistic", "gaussian", "poisson", "probit" or "softmax" regression by maximum likelihood.

    `penalty` subtracts penalty / 2 times the sum of squared coefficients, the intercept aside.
    Whole `weights` are "counts" of rows and others are "relative", unless `weighting` says which.
    `offset` is added to the linear predictor. `errors` may be "model", "sandwich" or "dispersion",
    and `clusters` labels the rows that may depend on each other.
    If there is no answer, it raises a FitError that says why.
    """
    chosen, kinds = _family(family, intercept, penalty), ["model", "sandwich", "dispersion"]
    clusters = None if clusters is None else read_column(clusters, "clusters")
    data = read_data(X, y, chosen, bool(intercept), weights, offset, weighting, clusters)
    unit = 1.0
    if data.weighting == "relative" and chosen is not GAUSSIAN:  # no variance is there to absorb their units
        unit, kinds = data.count / data.size, kinds[1:]
        scaled = np.asarray(data.arrays.weights, float) / unit
        data = replace(data, arrays=data.arrays._replace(weights=scaled))
    errors = choose_errors(errors, clusters is not None, kinds)
    if errors == "dispersion" and chosen is GAUSSIAN:  # whose own errors estimate it already
        errors = "model"
    codes = None if clusters is None else cluster_codes(clusters, data.rows)
    with own_threads() if data.arrays.X.size > BLOCK_CELLS else nullcontext():
        return Fit(maximise(chosen, data, float(penalty) / unit), float(penalty), errors, codes)


def objective(
    X: Any,
    y: Any,
    family: str = "logistic",
    intercept: bool = True,
    *,
    penalty: float = 0.0,
    weights: Any = None,
    offset: Any = None,
) -> Objective:
    """What `fit` maximises, as a function for `newton` and `gradient_ascent`.

    It maps theta to (value, gradient, hessian), and (theta, rows) to those rows' share of them.
    """
    chosen = _family(family, intercept, penalty)
    data = read_data(X, y, chosen, bool(intercept), weights, offset)
    data.table.check_finite()
    whole = Likelihood(chosen, data, Basis(data.intercept, np.ones(data.shape[-1])), penalty)
    return partial(_evaluate, whole, data.of(data.arrays))  # which can be pickled, unlike a closure


@np.errstate(all="ignore")
def _evaluate(
    whole: Likelihood, every_row: Data, theta: ArrayLike, rows: Array | None = None
) -> tuple[float, Array, Array]:
    theta, part, shape = np.asarray(theta, dtype=float), whole, every_row.shape
    if theta.size != np.prod(shape):
        raise FitError(f"theta has shape {theta.shape}, but this model's coefficients have {shape}.")
    if rows is not None:
        share = whole.penalty * len(rows) / every_row.size
        part = replace(whole, data=every_row.of(every_row.block(rows)), penalty=share)
    value, gradient, hessian = part(theta.reshape(shape))
    return float(value + part.constant), gradient.reshape(theta.shape), hessian
