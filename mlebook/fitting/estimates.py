"""What every maximum of a likelihood offers: standard errors, intervals, tests and a summary."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.typing import ArrayLike

from mlebook.fitting.errors import FitError, listed
from mlebook.fitting.families import special
from mlebook.fitting.inference import Test, chi_squared
from mlebook.fitting.optimisers import Iterate, is_negative_definite, newton_step
from mlebook.fitting.sandwich import sandwich
from mlebook.fitting.summary import Summary
from mlebook.fitting.tables import numbers, read_column

Columns = str | Sequence[str] | None


class Estimates(ABC):
    """The arrays and lists that it hands out are copies, so editing them cannot change it."""

    nobs: Any
    df_model: float
    errors = "model"  # how the standard errors were found

    _names: list[str]
    _groups: dict[str, list[str]]  # a name that stands for several: a categorical column, or a vector
    _coef: Array
    _root: Array  # the covariance is _root @ _root.T: the factor keeps digits, and the range of its square
    _df = math.inf  # of Student's t, where a variance was estimated
    _dispersion = 1.0  # divides a fall in the log-likelihood
    _clusters = 0

    @property
    @abstractmethod
    def loglik(self) -> float: ...

    @abstractmethod
    def summary(self, level: float = 0.95) -> Summary: ...

    @abstractmethod
    def _restricted(self, contrasts: Array, values: Array) -> Iterate:
        """The best point with contrasts @ coef = values. Its value is measured from the maximum."""

    @abstractmethod
    def _profile_ends(self, chosen: Array, z: float) -> Array:
        """Where each chosen coefficient's profile has fallen by z^2 / 2, below it and above it."""

    @abstractmethod
    def _overall(self) -> Array:
        """The contrasts that are tested when no columns are named."""

    @abstractmethod
    def _check_contains(self, smaller: Any) -> None:
        """Refuse a fit of the same class that is plainly not a special case of this one."""

    @property
    def names(self) -> list[str]:
        return list(self._names)

    @property
    def coef(self) -> Array:
        return self._coef.copy()

    @property
    def stderr(self) -> Array:
        return np.hypot.reduce(self._root, axis=1, initial=0).reshape(self._coef.shape)

    @property
    def cov(self) -> Array:
        """The covariance of the estimates, in the order of coef.ravel()."""
        return self._root @ self._root.T

    @property
    def _parameter_count(self) -> float:
        return self.df_model

    @property
    def aic(self) -> float:
        return -2 * self.loglik + 2 * self._parameter_count

    @property
    def bic(self) -> float:
        return -2 * self.loglik + math.log(self.nobs or math.nan) * self._parameter_count

    @property
    def pvalues(self) -> Array:
        """Two-sided Wald tests that each coefficient is 0."""
        self._check_testable()
        size = -abs(self._coef / self.stderr)
        return 2 * (special().ndtr(size) if self._df == math.inf else special().stdtr(self._df, size))

    def interval(self, level: float = 0.95, method: str = "wald", *, columns: Columns = None) -> Array:
        """A "wald" or "profile" interval for each coefficient: the shape of coef, then (low, high)."""
        if method not in ("wald", "profile"):
            raise FitError(f"There is no method {method!r}. Choose 'wald' or 'profile'.")
        chosen = self._positions(self._names if columns is None else columns)
        if method == "wald":
            reach = self.stderr.flat[chosen] * half_width(level, self._df)
            return self._coef.flat[chosen][..., None] + reach[..., None] * [-1, 1]
        self._check_likelihood_is_trusted()
        return self._profile_ends(chosen, half_width(level, math.inf) * math.sqrt(self._dispersion))

    def wald_test(self, columns: Columns = None, value: ArrayLike = 0) -> Test:
        """Test that the columns' coefficients (by default all but the intercept) equal `value`."""
        contrasts, values = self._hypothesis(columns, value)
        statistic, df = self._distance(contrasts, values), len(values)
        if self._df == math.inf:
            return chi_squared(statistic, df)
        return Test(statistic, df, float(special().fdtrc(df, self._df, statistic / df)))

    def lr_test(self, columns: Columns = None, value: ArrayLike = 0) -> Test:
        """The likelihood-ratio test of the same hypothesis as wald_test."""
        contrasts, values = self._hypothesis(columns, value)
        self._check_likelihood_is_trusted()
        return chi_squared(-2 * self._restricted(contrasts, values).value / self._dispersion, len(values))

    def score_test(self, columns: Columns = None, value: ArrayLike = 0) -> Test:
        """The score test of the same hypothesis as wald_test."""
        contrasts, values = self._hypothesis(columns, value)
        self._check_likelihood_is_trusted()
        _, _, gradient, hessian, _ = self._restricted(contrasts, values)
        if not is_negative_definite(hessian):
            raise FitError(
                "The information is not positive at those values, so there is no score test. Use lr_test."
            )
        return chi_squared(gradient @ newton_step(gradient, hessian) / self._dispersion, len(values))

    def _distance(self, contrasts: Array, values: Array) -> float:
        """Wald's statistic: the squared distance to the hypothesis, in standard errors."""
        rows, move = contrasts @ self._root, values - contrasts @ self._coef.ravel()
        scale = np.hypot.reduce(rows, axis=1, initial=0)
        R: Any = np.linalg.qr(rows.T / np.where(scale > 0, scale, 1), mode="r")
        if len(R) < len(rows) or not abs(R.diagonal()).min() > 1e-14:
            cause = f"{self._clusters} clusters are too few" if self._clusters else "They vary together"
            raise FitError(f"These {len(rows)} estimates have a singular covariance. {cause}: test fewer.")
        return float(np.sum(np.linalg.solve(R.T, move / scale) ** 2))

    def _use_sandwich(
        self, scores: Callable[[Any], Array], size: int, height: int, codes: Array | None, units: float
    ) -> None:
        """`scores(rows)` is in the coordinates of _root, and the rows stand for `units` observations."""
        if not units > self.df_model:
            raise FitError(f"{units:g} observations are too few for the sandwich errors of this model.")
        self._root = self._root @ sandwich(scores, size, height, codes)
        if codes is not None:
            count = self._clusters = int(codes.max()) + 1
            self._root *= math.sqrt(count / (count - 1) * (units - 1) / (units - self.df_model))
            self._df = count - 1

    def _check_testable(self) -> None:  # noqa: B027
        """Raise if no test holds for this fit."""

    def _check_likelihood_is_trusted(self) -> None:
        if self.errors in ("sandwich", "clustered"):
            raise FitError(
                f"This fit has {self.errors} errors, but profile intervals and likelihood-ratio and score "
                "tests hold only if the likelihood is right. Use Wald's intervals and wald_test."
            )

    def _positions(self, columns: str | Sequence[str]) -> Array:
        """Where the columns' coefficients are in coef.ravel()."""
        asked = [str(name) for name in ([columns] if np.ndim(columns) == 0 else columns)]
        names = [name for word in asked for name in self._groups.get(word, [word])]
        place = {name: j for j, name in enumerate(self._names)}
        if not names or len(set(names)) < len(names) or not set(names) <= set(place):
            raise FitError(
                f"columns is {columns!r}. Choose from the {listed('name', self._names)}, once each."
            )
        return np.arange(self._coef.size).reshape(self._coef.shape)[..., [place[name] for name in names]]

    def _picking(self, columns: str | Sequence[str]) -> Array:
        return 1.0 * (self._positions(columns).reshape(-1, 1) == np.arange(self._coef.size))

    def _hypothesis(self, columns: Columns, value: ArrayLike) -> tuple[Array, Array]:
        self._check_testable()
        if isinstance(columns, Estimates):
            raise FitError("To compare two fits, call mlebook.lr_test(smaller, larger).")
        value = numbers(read_column(np.ravel(value), "value"))
        contrasts = self._overall() if columns is None else self._picking(columns)
        if value.size not in (1, len(contrasts)):
            raise FitError(f"value must be one number, or one for each of the {len(contrasts)} coefficients.")
        if value.any() and np.count_nonzero(contrasts) > len(contrasts):
            raise FitError("Several columns add up to a constant here. Name the columns that value is for.")
        return contrasts, value + np.zeros(len(contrasts))

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return self.summary()._repr_mimebundle_()


def half_width(level: float, df: float) -> float:
    """How many standard errors an interval reaches each way."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise FitError(f"level is {level!r}. Pass a number between 0 and 1, such as 0.95.")
    tail = (1 - level) / 2
    return -float(special().ndtri(tail) if df == math.inf else special().stdtrit(df, tail))


def lr_test(smaller: Estimates, larger: Estimates) -> Test:
    """The likelihood-ratio test of a fit against one of a model that contains it, in either order."""
    for fit in (smaller, larger):
        if not isinstance(fit, Estimates):
            raise FitError(f"lr_test compares two fits, but was given a {type(fit).__name__}.")
        fit._check_testable()
        fit._check_likelihood_is_trusted()
    smaller, larger = sorted([smaller, larger], key=lambda fit: fit._parameter_count)
    if smaller.nobs != larger.nobs:
        raise FitError(f"The fits are to {smaller.nobs} and {larger.nobs} observations. Use the same rows.")
    df, gain = round(larger._parameter_count - smaller._parameter_count), larger.loglik - smaller.loglik
    if not df:
        raise FitError("The fits have equally many parameters, so neither contains the other. Compare aic.")
    if type(smaller) is type(larger):
        larger._check_contains(smaller)
    if gain < -1e-9 * (1 + abs(larger.loglik)):
        raise FitError(
            "The fit with more parameters has the lower likelihood, so it does not contain the other, "
            "or is not at its highest maximum."
        )
    return chi_squared(2 * gain / larger._dispersion, df)
