"""A fitted regression: its estimates, predictions and residuals."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.basis import predictor, weighted
from mlebook.fitting.blocks import Block
from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.estimates import Estimates, half_width
from mlebook.fitting.families import GAUSSIAN, special
from mlebook.fitting.inference import Profile, check_unchanged, crossing
from mlebook.fitting.inputs import read_new_rows, read_new_weights
from mlebook.fitting.least_squares import polish
from mlebook.fitting.maximise import Maximum, in_user_terms
from mlebook.fitting.optimisers import History, Iterate
from mlebook.fitting.residuals import RESIDUALS, pearson
from mlebook.fitting.spans import check_nested, overall_contrasts
from mlebook.fitting.summary import Summary, summarise_regression
from mlebook.fitting.threads import lazy


class Fit(Estimates):
    """A maximum of the likelihood, and what can be inferred from it.

    `coef` has the intercept first, in the order of `names`; softmax has a row for each class after the
    first. With two classes the positive one is `classes[1]`.
    """

    def __init__(self, maximum: Maximum, penalty: float, errors: str, clusters: Array | None) -> None:
        likelihood, theta, root, _ = self._maximum = maximum
        data = self._data = likelihood.data
        self.family, self.penalty, self.errors = likelihood.family.name, penalty, errors
        self.weighting, self._groups = data.weighting, data.table.groups()
        self.nobs = data.size if self.weighting == "relative" else data.count
        self._units = data.size if self.weighting == "trials" else self.nobs  # that have a residual each
        self.df_model = theta.size - (float(np.vdot(root, likelihood.ridge @ root)) if penalty else 0)
        self.df_resid = self._units - self.df_model
        self._coef = theta.dot(likelihood.to_user.T)
        self._root = (likelihood.to_user @ root.reshape(*data.shape, -1)).reshape(root.shape)
        self.sigma: float | None = None
        if likelihood.family is GAUSSIAN:
            self._df = self._residual_freedom()
            self._coef, self._squares = polish(maximum, self._coef, self.stderr)
            self.sigma = math.sqrt(self._squares / self._df)
        if errors in ("sandwich", "clustered") and self.sigma != 0:
            self._use_sandwich(self._scores(clusters is None), data.size, data.height, clusters, self._units)
        elif self.sigma is not None:
            self._root *= self.sigma
        elif errors == "dispersion":
            self._df, self._dispersion = self._residual_freedom(), self._pearson_dispersion()
            self._root *= math.sqrt(self._dispersion)
        if not math.isfinite(np.add.reduce(self._coef, None) + np.add.reduce(self._root, None)):
            raise FitError("The coefficients or their errors overflow double precision. Rescale X or y.")

    @lazy
    def _names(self) -> list[str]:  # type: ignore[override]
        return self._data.names

    @property
    def classes(self) -> Array | None:
        return None if self._data.classes is None else self._data.classes.copy()

    @lazy
    def history(self) -> History:
        """Newton's iterates on the whole data set, with the objective at each."""
        return in_user_terms(self._maximum.likelihood, self._maximum.history)

    @lazy
    def _unpenalised(self) -> float:
        likelihood, theta, _, history = self._maximum
        return history[-1].value + (
            theta.ravel() @ likelihood.ridge @ theta.ravel() / 2 if self.penalty else 0
        )

    @property
    def loglik(self) -> float:
        """The log-likelihood at coef, without the penalty. The Gaussian variance is at its MLE."""
        if self.sigma is None:
            return float(self._unpenalised + self._maximum.likelihood.constant)
        if not self.sigma:
            return math.inf
        value = -self.nobs / 2 * (math.log(2 * math.pi * self._squares / self.nobs) + 1)
        if self.weighting == "relative":  # a row's variance is sigma^2 / weight
            value += self._data.total(lambda block: float(np.log(block.weights).sum())) / 2  # type: ignore[arg-type]
        return value

    @lazy
    def deviance(self) -> float:
        """Twice the log-likelihood lost against fitting every row exactly; the Gaussian one is the RSS."""
        if self.sigma is not None:
            return float(self._squares)
        saturated = self._maximum.likelihood.family.saturated
        best = self._data.total(lambda block: block.weigh(saturated(block.y)).sum())
        return max(0.0, float(2 * (best - self._unpenalised)))

    @lazy
    def dispersion(self) -> float:
        """Pearson's statistic over its degrees of freedom: near 1 if the family's variance is right."""
        if self.sigma is not None:
            return self.sigma**2
        check_unchanged(self._maximum)
        return self._pearson_dispersion()

    @np.errstate(all="ignore")
    def residuals(self, kind: str = "deviance") -> Array:
        """Each row's "deviance", "pearson" or "response" residual. The first two include its weight."""
        _check_kind(kind, [*RESIDUALS])
        check_unchanged(self._maximum)
        likelihood, theta = self._maximum[:2]

        def of(block: Block) -> list[Array]:
            values = RESIDUALS[kind](likelihood.family, block.y, likelihood.eta(block, theta))
            if kind == "response" or block.weights is None:
                return [values]
            return [np.where(block.weights > 0, values.T * np.sqrt(block.weights), 0).T]

        return np.concatenate(replace(self._data, rows=None).total(of))

    def predict(self, X: Any, kind: str = "mean", *, offset: Any = None) -> Array:
        """The "mean" of y (probabilities, for classes), the "linear" predictor or the likeliest "class"."""
        classes = self._data.classes
        _check_kind(kind, ["mean", "linear"] + ["class"] * (classes is not None))
        rows, offset = read_new_rows(X, offset, self._data)
        eta = predictor(rows, self._coef, offset)
        if kind == "class" and classes is not None:
            return classes[np.column_stack([np.zeros(len(eta)), eta]).argmax(axis=1)]
        return eta if kind == "linear" else self._maximum.likelihood.family.mean(eta)

    def predict_interval(
        self, X: Any, kind: str = "mean", *, level: float = 0.95, offset: Any = None, weights: Any = None
    ) -> Array:
        """An interval for the "mean", the "linear" predictor or a new Gaussian "observation".

        It has the shape of predict's answer, then (low, high).
        """
        _check_kind(kind, ["mean", "linear"] + ["observation"] * (self.sigma is not None))
        if weights is not None and kind != "observation":
            raise FitError("weights set the variance of a new observation. Pass kind='observation' too.")
        reach = half_width(level, self._df) * np.array([-1, 1])
        rows, offset = read_new_rows(X, offset, self._data)
        eta = predictor(rows, self._coef, offset)
        design = weighted(rows, np.ones(len(rows)), self._data.intercept)
        noise = np.moveaxis(design @ self._root.reshape(*self._coef.shape, -1), -2, 0)  # in eta, by source
        mean = self._maximum.likelihood.family.mean
        if kind == "mean" and eta.ndim == 2:
            (eta, noise), mean = _against_the_rest(eta, noise), special().expit
        spread = np.hypot.reduce(noise, axis=-1, initial=0)
        if kind == "observation":
            precision = read_new_weights(weights, len(rows), self.weighting == "relative")
            spread = np.hypot(spread, self.sigma / np.sqrt(precision))
        ends = eta[..., None] + spread[..., None] * reach
        return mean(ends) if kind == "mean" else ends

    def summary(self, level: float = 0.95) -> Summary:
        return summarise_regression(self, level)

    @property
    def _parameter_count(self) -> float:
        return self.df_model + (self.sigma is not None)

    def _residual_freedom(self) -> float:
        freedom = self._units * math.prod(self._data.shape[:-1]) - self.df_model
        if not freedom > 1e-9 * self._units:
            raise FitError(
                f"{self._units:g} observations leave nothing to estimate the variance from, after "
                f"{self.df_model:.3g} coefficients. Add rows or drop columns."
                + " A row counts as many times as its weight."
                * (self.weighting == "counts")
            )
        return freedom

    @np.errstate(all="ignore")
    def _pearson_dispersion(self) -> float:
        likelihood, theta = self._maximum[:2]

        def squares(block: Block) -> float:
            return block.weigh(pearson(likelihood.family, block.y, likelihood.eta(block, theta)) ** 2).sum()

        return float(self._data.total(squares) / self._residual_freedom())

    def _scores(self, separately: bool) -> Any:
        likelihood, theta, root, _ = self._maximum
        basis, data = likelihood.basis, self._data
        power = 0.5 if separately and self.weighting == "counts" else 1  # w copies add w squares, not w^2

        def scores(rows: Any) -> Array:
            block = data.block(rows)
            score = likelihood.family.score(block.y, likelihood.eta(block, theta)).reshape(len(block.y), -1)
            factor = np.ones(len(score)) if block.weights is None else block.weights**power
            design = weighted(basis.rows(block.X), factor, data.intercept) / basis.scale
            return (score[:, :, None] * design[:, None, :]).reshape(len(score), -1) @ root

        return scores

    def _profile(self, contrasts: Array) -> Profile:
        likelihood, _, root, _ = self._maximum
        to_user = (contrasts.reshape(len(contrasts), *self._data.shape) @ likelihood.to_user).reshape(
            contrasts.shape
        )
        return Profile(self._maximum, to_user @ root)

    def _restricted(self, contrasts: Array, values: Array) -> Iterate:
        if self.sigma is None:
            check_unchanged(self._maximum)
            return self._profile(contrasts).at(values - contrasts @ self._coef.ravel())
        # The RSS is a parabola, so only the line to the hypothesis matters. The variance is refitted too.
        rise = self._distance(contrasts, values) / self.df_resid  # of the RSS, relatively
        slope = np.array([math.sqrt(self.nobs * rise / (1 + rise))])
        return Iterate(None, -self.nobs / 2 * math.log1p(rise), slope, -np.eye(1))

    def _profile_ends(self, chosen: Array, z: float) -> Array:
        width = z
        if self.sigma is not None and not self.penalty:  # the profile is -n/2 log RSS
            width = math.sqrt(self.df_resid * math.expm1(z**2 / self.nobs))
        moves = self.stderr.flat[chosen][..., None] * [-width, width] / math.sqrt(self._dispersion)
        if self.sigma is None:
            check_unchanged(self._maximum)
            for place in np.ndindex(moves.shape):
                profile = self._profile(np.eye(1, self._coef.size, int(chosen[place[:-1]])))
                moves[place] = crossing(profile.height, z**2 / 2, moves[place])
        return self._coef.flat[chosen][..., None] + moves

    def _overall(self) -> Array:
        if not self._data.intercept:
            check_unchanged(self._maximum)
        contrasts = overall_contrasts(self._maximum.likelihood)
        if not len(contrasts):
            raise FitError(
                f"The model is only a constant. To test that, name the {listed('column', self._names)}."
            )
        return np.kron(np.eye(math.prod(self._data.shape[:-1])), contrasts)

    def _check_contains(self, smaller: "Fit") -> None:
        check_unchanged(self._maximum)
        check_unchanged(smaller._maximum)
        check_nested(smaller._maximum, self._maximum)

    def _check_testable(self) -> None:
        if self.penalty:
            raise FitError("A penalty biases the estimates, so these tests do not hold. Fit with penalty=0.")
        if self.sigma == 0:
            raise FitError("The fit is exact, so there is no variance to test against.")


def _check_kind(kind: str, kinds: list[str]) -> None:
    if kind not in kinds:
        raise FitError(f"There is no kind {kind!r} for this fit. Choose from the {listed('kind', kinds)}.")


def _against_the_rest(eta: Array, noise: Array) -> tuple[Array, Array]:
    """Each class's log-odds against all the others, and its noise by the delta method."""
    eta = np.column_stack([np.zeros(len(eta)), eta])
    itself = np.eye(eta.shape[1])
    others = np.where(itself, -np.inf, eta[:, None, :])
    slopes = itself - special().softmax(others, axis=2)
    return eta - special().logsumexp(others, axis=2), slopes[:, :, 1:] @ noise
