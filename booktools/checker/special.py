"""The page's `scipy.special`: what exercises need of it, by mpmath. SciPy has no wheel for the browser."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from mpmath import MPContext

_mp = MPContext()  # of its own, since the checker changes the shared one's precision
_mp.dps = 30


def _elementwise(function: Callable[..., Any], at_pole: float = math.nan) -> Callable[..., Any]:
    def on_numbers(*numbers: float) -> float:
        try:
            value = function(*map(_mp.mpf, numbers))
        except (ValueError, ZeroDivisionError):
            return at_pole
        return math.nan if isinstance(value, _mp.mpc) else float(value)

    on_arrays = np.vectorize(on_numbers, otypes=[float])
    return lambda *arrays: on_arrays(*(np.asarray(array, dtype=float) for array in arrays))[()]


erf = _elementwise(_mp.erf)
erfc = _elementwise(_mp.erfc)
erfcx = _elementwise(lambda x: _mp.exp(x * x) * _mp.erfc(x))
ndtr = _elementwise(_mp.ncdf)
log_ndtr = _elementwise(lambda x: _mp.log1p(-_mp.ncdf(-x)) if x > 0 else _mp.log(_mp.ncdf(x)))
expit = _elementwise(lambda x: 1 / (1 + _mp.exp(-x)))
log_expit = _elementwise(lambda x: -_mp.log1p(_mp.exp(-x)))
logit = _elementwise(lambda p: _mp.log(p / (1 - p)), at_pole=math.inf)
xlogy = _elementwise(lambda x, y: x and x * _mp.log(y))
gamma = _elementwise(_mp.gamma)
gammaln = _elementwise(lambda x: _mp.loggamma(x).real, at_pole=math.inf)
digamma = psi = _elementwise(_mp.digamma)
polygamma = _elementwise(lambda order, x: _mp.psi(int(order), x))


def logsumexp(a: Any, axis: int | None = None, *, keepdims: Any = False) -> Any:
    return np.logaddexp.reduce(np.asarray(a, dtype=float), axis=axis, keepdims=keepdims)


def log_softmax(x: Any, axis: int | None = None) -> Any:
    shifted = x - np.max(x, axis=axis, keepdims=True)
    return shifted - logsumexp(shifted, axis, keepdims=True)


def softmax(x: Any, axis: int | None = None) -> Any:
    return np.exp(log_softmax(x, axis))


def __getattr__(name: str) -> Any:
    raise (AttributeError if name.startswith("_") else ImportError)(f"the page's SciPy has no {name}")
