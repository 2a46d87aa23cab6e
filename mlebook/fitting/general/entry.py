"""From a general log-likelihood and its data to a fit."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from mlebook.fitting.errors import FitError
from mlebook.fitting.general.chart import Chart
from mlebook.fitting.general.model import LogLikelihood
from mlebook.fitting.general.result import ModelFit
from mlebook.fitting.general.rows import Rows, check_rows, read_columns
from mlebook.fitting.general.search import search
from mlebook.fitting.general.starts import read_start
from mlebook.fitting.general.surface import Surface
from mlebook.fitting.sandwich import choose_errors, cluster_codes
from mlebook.fitting.tables import MAX_COEFFICIENTS, read_column


@np.errstate(all="ignore")  # a point where something overflows is turned down
def fit_likelihood(
    model: LogLikelihood,
    data: Any,
    start: Any = None,
    *,
    starts: int | None = None,
    errors: str | None = None,
    clusters: Any = None,
) -> ModelFit:
    """Maximise a log-likelihood, or raise a FitError that names the parameters that have no maximum.

    `data` maps names to columns, each with a value or a vector for every row. `start` gives some or all of
    the parameters by name, or all of them in order; a list of mappings gives several starts. `starts` is how
    many climbs to make in all. `errors` and `clusters` are as in `fit`.
    """
    chart, columns = Chart(model.parameters), read_columns(data)
    if not 0 < len(set(chart.names)) == len(chart.names) <= MAX_COEFFICIENTS:
        raise FitError(f"A model needs 1 to {MAX_COEFFICIENTS:,} parameters, each with its own name.")
    if starts is not None and not (isinstance(starts, Integral) and starts >= 1):
        raise FitError(f"starts is {starts!r}. It is how many climbs to make: a whole number, 1 or more.")
    errors, codes = choose_errors(errors, clusters is not None, ["model", "sandwich"]), None
    if errors != "model" and not (model.scores and model.additive and columns):
        raise FitError("Sandwich errors need a log-likelihood that is a sum over rows, and each row's score.")
    if clusters is not None:
        check_rows(*columns.values(), labels := read_column(clusters, "clusters"))
        codes = cluster_codes(labels)
    several = isinstance(start, list | tuple) and all(isinstance(each, Mapping) for each in start)
    given = [
        read_start(each, model.parameters, chart)
        for each in (start if several else [start])
        if each is not None
    ]
    surface = Surface(Rows(model, {name: column.values for name, column in columns.items()}), chart)
    return ModelFit(surface, search(surface, given, starts), errors, codes)
