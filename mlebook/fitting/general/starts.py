"""The caller's starting values, checked and put in free coordinates."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.general.chart import Chart
from mlebook.fitting.general.model import Parameter
from mlebook.fitting.tables import numbers, read_column


def read_start(start: Any, parameters: Sequence[Parameter], chart: Chart) -> Array:
    """Free coordinates from a mapping by name or a sequence in order. Those left out are NaN."""
    theta = np.full(len(chart.names), np.nan)
    if isinstance(start, Mapping) or hasattr(start, "iloc"):
        places = {name: [j] for j, name in enumerate(chart.names)}
        places |= {each.name: [places[name][0] for name in each.names] for each in parameters}
        for key, value in start.items():
            if (name := str(key).lstrip("\\")) not in places:
                known = listed("parameter", [each.name for each in parameters])
                raise FitError(f"start has {key!r}, but the model has the {known}.")
            theta[places[name]] = _start_values(value, f"The start of {name!r}", {1, len(places[name])})
    else:
        theta[:] = _start_values(start, "start", {len(theta)})
    for name, value, (low, high) in zip(chart.names, theta, chart.bounds, strict=True):
        if value <= low or value >= high:
            problem = f"The start of {name!r} is {value:g}. It must be strictly between {low:g} and {high:g}."
            raise FitError(problem, columns=[name])
    for stick in chart.sticks:
        if not np.isnan(theta[stick]).all() and not abs(theta[stick].sum() - 1) < 0.02:
            names = [chart.names[j] for j in stick]
            raise FitError(f"The starts of the {listed('parameter', names)} must add up to 1.", columns=names)
    return chart.free(theta)


def _start_values(source: Any, what: str, sizes: set[int]) -> Array:
    values = numbers(read_column(np.ravel(source), what))
    if len(values) not in sizes:
        raise FitError(f"{what} has {len(values)} numbers, but needs {max(sizes)}.")
    return values
