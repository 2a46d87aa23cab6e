"""The fit of a general log-likelihood."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array
from numpy.typing import ArrayLike

from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.estimates import Columns, Estimates
from mlebook.fitting.general.diagnosis import in_user_terms
from mlebook.fitting.general.profile import Holding
from mlebook.fitting.general.search import Found
from mlebook.fitting.general.surface import Surface
from mlebook.fitting.optimisers import History, Iterate
from mlebook.fitting.summary import Summary, summarise
from mlebook.fitting.threads import lazy


class Peak(NamedTuple):
    coef: Array
    loglik: float


class ModelFit(Estimates):
    """The highest maximum that was found. `coef` follows the parameters, with vectors spread out."""

    def __init__(self, surface: Surface, found: Found, errors: str, clusters: Array | None) -> None:
        rows, chart, top = surface.rows, surface.chart, found.maxima[0]
        self._surface, self._found, self.errors, self.starts = surface, found, errors, found.starts
        self._names, self._groups = chart.names, {each.name: each.names for each in rows.model.parameters}
        self._coef, self._root = chart.user(top.z), chart.jacobian(top.z) @ top.root
        self.nobs, self.df_model = rows.size or None, len(top.z)
        if errors != "model":
            self._use_sandwich(self._scores, rows.size, rows.height, clusters, rows.size)

    def _scores(self, chosen: Any) -> Array:
        rows: Any = self._surface.rows
        return rows.model.scores(self._coef, rows.block(chosen)) @ self._root

    @property
    def loglik(self) -> float:
        return float(self._found.maxima[0].value)

    @property
    def maxima(self) -> list[Peak]:
        """Each maximum that the starts led to, this one first."""
        return [Peak(self._surface.chart.user(end.z), float(end.value)) for end in self._found.maxima]

    @lazy
    def history(self) -> History:
        """Newton's iterates on the whole data set, in the user's parameters."""
        top = self._found.maxima[0]
        return in_user_terms(self._surface, History([*top.history, Iterate(top.z, top.value, 0 * top.z)]))

    @property
    def pvalues(self) -> Array:
        """Two-sided Wald tests that each parameter is 0, and NaN where 0 is not inside its domain."""
        low, high = np.transpose(self._surface.chart.bounds)
        return np.where((low < 0) & (high > 0), super().pvalues, np.nan)

    def summary(self, level: float = 0.95) -> Summary:
        title = "Maximum likelihood" + (f" on {self.nobs:,} observations" if self.nobs else "")
        return summarise(self, level, title, self._names, [*self._notes()], not np.isnan(self.pvalues).all())

    def _notes(self) -> Iterator[str]:
        yield (
            f"Log-likelihood {self.loglik:.2f}, AIC {self.aic:.2f}"
            + f", BIC {self.bic:.2f}" * bool(self.nobs)
            + "."
        )
        gaps = [self.loglik - peak.loglik for peak in self.maxima[1:]]
        if lower := [gap for gap in gaps if gap > 1e-6]:
            yield (
                f"The {self.starts} starts disagree. This is the highest maximum found, and the next is "
                f"{lower[0]:.3g} lower. A higher one may exist: try more starts."
            )
        if len(lower) < len(gaps):
            yield "Another maximum is just as high, as when a mixture's components swap labels."
        if spike := self._found.set_aside:
            yield f"This maximum is local: from another start, the log-likelihood {spike.finding}."

    def _holding(self, chosen: Any) -> Holding:
        holding = Holding(self._surface.rows, self._coef, chosen)
        if not abs(holding.height - self.loglik) <= 1e-7 * abs(self.loglik) + 1e-9:
            raise FitError("The data have been changed since this model was fitted. Fit it again.")
        return holding

    @np.errstate(all="ignore")
    def _restricted(self, contrasts: Array, values: Array) -> Iterate:
        return self._holding(contrasts.argmax(axis=1).tolist()).at(values)

    @np.errstate(all="ignore")
    def _profile_ends(self, chosen: Array, z: float) -> Array:
        ends = []
        for j in chosen.tolist():
            holding = self._holding([j])
            ends.append([holding.end(z**2 / 2, side * z * self.stderr[j]) for side in (-1, 1)])
        return np.array(ends)

    def _overall(self) -> Array:
        raise FitError(f"Name what to test, from the {listed('parameter', self._names)}.")

    def _hypothesis(self, columns: Columns, value: ArrayLike) -> tuple[Array, Array]:
        contrasts, values = super()._hypothesis(columns, value)
        chart = self._surface.chart
        held = dict(zip(contrasts.argmax(axis=1).tolist(), values, strict=True))
        for j, at in held.items():
            low, high = chart.bounds[j]
            if not low < at < high:
                raise FitError(
                    f"These tests hold only inside the domain, and {self._names[j]!r} = {at:g} is not "
                    f"strictly between {low:g} and {high:g}. Pass the value to test."
                )
        for stick in chart.sticks:
            total, whole = sum(held.get(j, 0) for j in stick), all(j in held for j in stick)
            if abs(total - 1) > 1e-9 if whole else total >= 1:
                raise FitError(
                    f"The {listed('parameter', [self._names[j] for j in stick])} must add up to 1."
                )
            if whole:
                del held[stick[-1]]  # which the others fix
        return np.eye(len(self._coef))[list(held)], np.array(list(held.values()))

    def _check_contains(self, smaller: "ModelFit") -> None:
        ours, theirs = self._surface.rows.columns, smaller._surface.rows.columns
        shared = [name for name in ours if name in theirs and ours[name].ndim == theirs[name].ndim == 1]
        if differing := [name for name in shared if not np.array_equal(ours[name], theirs[name])]:
            raise FitError(f"The fits differ in the {listed('column', differing)}. Use the same data.")
