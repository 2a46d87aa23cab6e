"""Why a climb found no maximum, and which parameters are the cause."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.errors import ConvergenceError, FitError, listed
from mlebook.fitting.general.chart import unbounded
from mlebook.fitting.general.ends import WINDOW, End, is_too_fine, negligible, runs, unit_of
from mlebook.fitting.general.surface import Surface, rounding
from mlebook.fitting.optimisers import History, Iterate, own_units

_CONSEQUENCES = {
    "boundary": "so it has no maximum inside the parameters' domain. Fit the model that this limit gives.",
    "unbounded": "so it has no maximum. The model may be able to fit some of the data exactly.",
    "flat": "so many values fit equally well. Remove a parameter; or, if a column's values are far from 0 "
    "and close together, centre it.",
    "stuck": "so no maximum was reached. It may be undefined or not smooth there.",
}


class Diagnosis(NamedTuple):
    kind: str  # "boundary", "unbounded", "flat" or "stuck"
    names: list[str]
    finding: str

    def error(self, history: History, also: str = "") -> FitError:
        message = f"The log-likelihood {self.finding}, {_CONSEQUENCES[self.kind]}{also}"
        return (ConvergenceError if self.kind == "stuck" else FitError)(
            message, columns=self.names, history=history
        )


def in_user_terms(surface: Surface, history: History) -> History:
    """On a simplex, the gradient is that within it."""
    chart = surface.chart
    return History(
        Iterate(chart.user(z), value, _user_gradient(chart.jacobian(z), gradient))
        for z, value, gradient, *_ in history
    )


def _user_gradient(jacobian: Array, gradient: Array) -> Array:
    size = abs(jacobian).max(axis=0)
    if not np.isfinite(scaled := jacobian / size).all():
        return np.full(len(jacobian), np.nan)
    return np.linalg.pinv(scaled.T, 0) @ (gradient / size)


def _path(surface: Surface, history: History) -> tuple[Array, Array]:
    """Each entry of theta on its own free scale, at each iterate; and which entries are bounded."""
    chart = surface.chart
    thetas = [zip(chart.user(surface.whole(z)), chart.bounds, strict=True) for z in history.thetas]
    path = np.array([[unbounded(entry, *ends) for entry, ends in theta] for theta in thetas])
    return path, np.array([math.isfinite(low) or math.isfinite(high) for low, high in chart.bounds])


def _running_off(surface: Surface, ways: Array, kind: str, verb: str) -> Diagnosis:
    chart = surface.chart
    limits = {chart.names[j]: chart.bounds[j][int(ways[j] > 0)] for j in np.flatnonzero(ways)}
    moves = [f"{name!r} goes to " + f"{end:g}".replace("inf", "infinity") for name, end in limits.items()]
    return Diagnosis(
        kind, list(limits), f"{verb} as {' and '.join(moves[:6])}" + ", with others" * (len(moves) > 6)
    )


def _named(surface: Surface, chosen: Array) -> list[str]:
    z = np.zeros(len(chosen))
    coordinates = np.flatnonzero(surface.whole(z + chosen) != surface.whole(z))
    return [surface.chart.names[surface.chart.entries[k]] for k in coordinates]


def _boundary(surface: Surface, history: History, unit: float) -> Diagnosis | None:
    """The last run whose gains died away, unless the climb came back from it. Rounding may have followed."""
    (path, bounded), gains = _path(surface, history), np.diff(history.values)
    for last in range(len(gains), WINDOW - 1, -1):
        ways, rises = runs(path[last - WINDOW : last + 1], bounded), gains[last - WINDOW : last]
        ways *= (path[-1] - path[last - WINDOW // 2]) * ways > 0
        value, fading = history[last].value, (rises[1:] < 0.8 * rises[:-1]).all()
        if ways.any() and fading and 1e-14 * abs(value) < rises[-1] < 10 * negligible(unit, value):
            return _running_off(surface, ways, "boundary", "keeps rising")
    return None


def _flat(surface: Surface, history: History, unit: float) -> Diagnosis:
    hessian, before = history[-1].hessian, history[max(0, len(history) - 2)].hessian.diagonal()
    own, scale = abs(hessian.diagonal()), own_units(hessian)
    alone = (abs(before - hessian.diagonal()) >= 0.3 * own) | (surface.bounded & (own < 1e-8 * unit))
    bends, axes = np.linalg.eigh(hessian / scale / scale[:, None])
    weak = abs(bends) <= (1e-6 if alone.any() else max(1e-6, abs(bends).min()))
    names = _named(surface, alone | (np.linalg.norm(axes[:, weak], axis=1) > 0.01))
    along = "in a combination of" if len(names) > 1 else "in"
    return Diagnosis("flat", names, f"is flat {along} the {listed('parameter', names)}")


def _on_a_slope(surface: Surface, history: History, steep: list[str]) -> Diagnosis:
    """The climb was still gaining: without limit, or until something stopped it."""
    (path, bounded), last, chart = _path(surface, history), history[-1], surface.chart
    # An ordinary climb may go far too, but it comes to rest.
    travel, growth = path[-1] - path[0], abs(path[-1] / path[max(0, len(path) - WINDOW)])
    far = np.where(bounded, abs(travel) > 15, (growth > 8) & (growth < math.inf))
    if (far & np.isin(chart.names, steep)).any():
        return _running_off(surface, np.sign(travel) * far, "unbounded", "rises without limit")
    pull = abs(last.gradient) / own_units(last.hessian)
    names = _named(surface, ~(pull < 0.3 * pull.max()))
    place = chart.describe(surface.whole(last.theta), names)
    return Diagnosis("stuck", names, f"is still rising in the {listed('parameter', names)} at {place}")


def diagnose(surface: Surface, end: End) -> Diagnosis:
    history, names = end.history, surface.chart.names
    if end.value == -math.inf:
        return Diagnosis(
            "stuck", names, "or one of its derivatives is not finite at any start that was tried"
        )
    last, unit = history[-1], unit_of(history[0].value, end.value)
    if not is_too_fine(last) and (boundary := _boundary(surface, history, unit)):
        return boundary
    if is_too_fine(last) or rounding(surface, end.z) > 100 * negligible(unit, end.value):
        return _on_a_slope(surface, history, names)
    # A stalled step promises little too, so the gradient must also be small beside the curvature.
    bend = np.maximum(abs(last.hessian.diagonal()), surface.bounded)
    steep = last.gradient**2 > 10 * negligible(unit, end.value) * bend
    promise = min(abs(point.gradient * point.step).sum() for point in history[-WINDOW:])
    if promise <= 2 * negligible(unit, end.value) and not steep.any():
        return _flat(surface, history, unit)
    return _on_a_slope(surface, history, _named(surface, steep))
