"""The families: for each, three overflow-safe functions of the response y and the linear predictor eta.

They give every observation's log-likelihood, its derivative in eta (the score) and minus its second
derivative (the curvature). The derivation NAME-family proves the formulas; tests hold this code to them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting import responses


@dataclass(frozen=True)
class Family:
    name: str
    log_likelihood: Callable[[Array, Array], Array]
    score: Callable[[Array, Array], Array]
    curvature: Callable[[Array, Array], Array]
    mean: Callable[[Array], Array]  # of y, given eta
    link: Callable[[Array], Array]  # the inverse of mean, or near it: it only picks the start
    read: responses.Reader  # checks y and codes it as numbers
    # limits(y)[i] @ change >= 0 holds if row i's likelihood never falls as eta moves along change.
    limits: Callable[[Array], Array]
    saturated: Callable[[Array], Array] = np.zeros_like  # the most that log_likelihood can be
    constant: Callable[[Array], Array] | None = None  # the term, free of eta, that log_likelihood omits
    # All three functions at once, where they share costly work. It may decline by returning None.
    together: Callable[[Array, Array], tuple | None] = lambda y, eta: None

    def terms(self, y: Array, eta: Array, bend: bool) -> tuple:
        """The log-likelihood, the score and, if asked for, the curvature."""
        if shared := self.together(y, eta):
            return *shared[:2], shared[2] if bend else None
        return self.log_likelihood(y, eta), self.score(y, eta), self.curvature(y, eta) if bend else None

    def __reduce__(self) -> str:
        return self.name.upper()  # pickled by name, as functions are


@cache
def special() -> Any:
    import scipy.special  # slower to import than all the rest, and most fits do without it

    return scipy.special


def _x_log_x(x: Array) -> Array:
    return x * np.log(np.where(x > 0, x, 1))


def _limits(must_not_fall: Array, must_not_rise: Array) -> Array:
    return np.stack([1.0 * must_not_fall, -1.0 * must_not_rise], axis=1)[..., None]


def logistic_log_likelihood(y: Array, eta: Array) -> Array:
    """y eta - log(1 + e^eta), arranged so that the exponent is never positive."""
    return (y - (eta > 0)) * eta - np.log1p(np.exp(-abs(eta)))


def logistic_score(y: Array, eta: Array) -> Array:
    """y - g(eta), which keeps its digits even when g(eta) rounds to y."""
    odds = np.exp(-abs(eta))  # of the less likely class
    likelier = 0.5 + np.copysign(0.5, eta)
    return (y - likelier) + np.copysign(odds / (1 + odds), eta)


def logistic_curvature(y: Array, eta: Array) -> Array:
    """g(eta) (1 - g(eta)), which is even in eta."""
    odds = np.exp(-abs(eta))
    return odds / (1 + odds) ** 2


def gaussian_log_likelihood(y: Array, eta: Array) -> Array:
    """At unit variance, and without the constant -log(2 pi) / 2."""
    return -((y - eta) ** 2) / 2


def gaussian_score(y: Array, eta: Array) -> Array:
    """The residual."""
    return y - eta


def gaussian_curvature(y: Array, eta: Array) -> Array:
    """The same everywhere, which is why Newton's method needs one step."""
    return np.ones_like(eta)


def poisson_log_likelihood(y: Array, eta: Array) -> Array:
    """Without the constant -log(y!)."""
    return y * eta - np.exp(eta)


def poisson_score(y: Array, eta: Array) -> Array:
    """The count less its mean."""
    return y - np.exp(eta)


def poisson_curvature(y: Array, eta: Array) -> Array:
    """The mean, which is also the variance."""
    return np.exp(eta)


def inverse_mills(z: Array) -> Array:
    """phi(z) / Phi(z), with e^(-z^2 / 2) cancelled before it can underflow."""
    return math.sqrt(2 / math.pi) / special().erfcx(z / -math.sqrt(2))


def _for_label(y: Array, formula: Callable[[Any], Array]) -> Array:
    """The formula at s = 2y - 1, the label as a sign."""
    if np.vdot(y, 1 - y):  # a proportion mixes the two labels
        return y * formula(1) + (1 - y) * formula(-1)
    return formula(2 * y - 1)


def probit_log_likelihood(y: Array, eta: Array) -> Array:
    """log Phi(s eta), where s is the label as a sign."""
    return _for_label(y, lambda s: special().log_ndtr(s * eta))


def probit_score(y: Array, eta: Array) -> Array:
    """The slope of log Phi is the inverse Mills ratio."""
    return _for_label(y, lambda s: s * inverse_mills(s * eta))


def probit_curvature(y: Array, eta: Array) -> Array:
    """The observed information. Unlike a canonical link's, it depends on y."""

    def bend(s: Array) -> Array:
        z = np.maximum(s * eta, -1e4)  # beyond that, ratio + z is all rounding
        ratio = inverse_mills(z)
        return ratio * (ratio + z)

    return _for_label(y, bend)


def _probit_together(y: Array, eta: Array) -> tuple | None:
    """One special function in place of three, as phi / Phi follows from log Phi outside the far tail."""
    if np.vdot(y, 1 - y):
        return None
    s = 2 * y - 1
    z = s * eta
    log_cdf = special().log_ndtr(z)
    ratio = np.exp(-0.5 * z * z - log_cdf) / math.sqrt(2 * math.pi)
    curvature, far = ratio * (ratio + z), z < -4
    if far.any():
        ratio[far], curvature[far] = inverse_mills(z[far]), probit_curvature(y[far], eta[far])
    return log_cdf, s * ratio, curvature


# In softmax, y (one-hot) and eta have a column for each class but the first, whose predictor is 0.


def softmax_probabilities(eta: Array) -> Array:
    """A column for every class. Subtracting the top predictor changes nothing."""
    top = eta.max(axis=1, initial=0, keepdims=True)
    odds = np.exp(np.hstack([-top, eta - top]))
    return odds / odds.sum(axis=1, keepdims=True)


def _complements(p: Array) -> Array:
    """1 - p as the sum over the other classes, which keeps its digits near p = 1."""
    return np.dot(1 - np.eye(p.shape[1]), p.T).T


def softmax_log_likelihood(y: Array, eta: Array) -> Array:
    """y . eta - log(1 + sum of e^eta), measured from the likeliest class."""
    top = eta.max(axis=1, initial=0)
    rest = _complements(softmax_probabilities(eta)).min(axis=1)
    return (y * eta).sum(axis=1) - top + np.log1p(-rest)


def softmax_score(y: Array, eta: Array) -> Array:
    """y - p."""
    p = softmax_probabilities(eta)
    return y * _complements(p)[:, 1:] - (1 - y) * p[:, 1:]


def softmax_curvature(y: Array, eta: Array) -> Array:
    """diag(p) - p p^T, a matrix for each observation."""
    p, k = softmax_probabilities(eta), np.arange(eta.shape[1])
    curvature = -p[:, 1:, None] * p[:, None, 1:]
    curvature[:, k, k] = (p * _complements(p))[:, 1:]
    return curvature


_TWO_CLASSES: dict[str, Any] = {
    "read": responses.two_classes,
    "limits": lambda y: _limits(y > 0, y < 1),
    "saturated": lambda y: _x_log_x(y) + _x_log_x(1 - y),
}

LOGISTIC = Family(
    "logistic",
    logistic_log_likelihood,
    logistic_score,
    logistic_curvature,
    mean=lambda eta: np.exp(np.minimum(eta, 0)) / (1 + np.exp(-abs(eta))),
    link=lambda p: np.log(p / (1 - p)),
    **_TWO_CLASSES,
)
GAUSSIAN = Family(
    "gaussian",
    gaussian_log_likelihood,
    gaussian_score,
    gaussian_curvature,
    mean=np.asarray,
    link=np.asarray,
    read=responses.measurements,
    limits=lambda y: _limits(np.isfinite(y), np.isfinite(y)),
    constant=lambda y: np.full_like(y, -np.log(2 * np.pi) / 2),
)
POISSON = Family(
    "poisson",
    poisson_log_likelihood,
    poisson_score,
    poisson_curvature,
    mean=np.exp,
    link=np.log,
    read=responses.counts,
    limits=lambda y: _limits(y > 0, y >= 0),
    saturated=lambda y: _x_log_x(y) - y,
    constant=lambda y: -special().gammaln(y + 1),
)
PROBIT = Family(
    "probit",
    probit_log_likelihood,
    probit_score,
    probit_curvature,
    mean=lambda eta: special().ndtr(eta),
    link=lambda p: special().ndtri(p),
    together=_probit_together,
    **_TWO_CLASSES,
)
SOFTMAX = Family(
    "softmax",
    softmax_log_likelihood,
    softmax_score,
    softmax_curvature,
    mean=softmax_probabilities,
    link=lambda p: np.log(p / (1 - p.sum())),
    read=responses.many_classes,
    limits=lambda y: y[:, None, :] - np.eye(y.shape[1] + 1)[:, 1:],  # no class gains on the observed one
    saturated=lambda y: np.zeros(len(y)),
)

FAMILIES = {family.name: family for family in (LOGISTIC, GAUSSIAN, POISSON, PROBIT, SOFTMAX)}
