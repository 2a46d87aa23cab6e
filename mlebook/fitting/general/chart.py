"""Free coordinates: the log or the logit of each bounded parameter, so that every point is allowed."""

import math
from collections.abc import Sequence

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.general.model import Parameter


def unbounded(theta: float, low: float, high: float) -> float:
    """The free coordinate of a number between two bounds. It increases with the number."""
    if low == -math.inf and high == math.inf:
        return theta
    return (np.log(theta - low) if low > -math.inf else 0) - (np.log(high - theta) if high < math.inf else 0)


def _bounded(z: float, low: float, high: float) -> tuple[float, float, float]:
    """The inverse of `unbounded`, with its first two derivatives."""
    if high == math.inf:
        gap = math.exp(min(z, 709))
        return low + gap, gap, gap
    if low == -math.inf:
        gap = math.exp(min(-z, 709))
        return high - gap, gap, -gap
    odds = math.exp(-abs(z))
    gap, side = (high - low) * odds / (1 + odds), math.copysign(1, z)
    slope = gap / (1 + odds)
    return (high if side > 0 else low) - side * gap, slope, -side * slope * (1 - odds) / (1 + odds)


class Chart:
    """A simplex is a stick: each entry but the last breaks off a share of what is left.

    The entries named in `first` break off first, so that to hold them is to hold their coordinates.
    """

    def __init__(self, parameters: Sequence[Parameter], first: Sequence[int] = ()) -> None:
        self.names = [name for parameter in parameters for name in parameter.names]
        self.bounds = [parameter.bounds for parameter in parameters for _ in parameter.names]
        self.sticks: list[list[int]] = []
        for parameter in parameters:
            if parameter.simplex:
                entries = [self.names.index(name) for name in parameter.names]
                self.sticks.append(sorted(entries, key=lambda j: j not in first))
        last = [stick[-1] for stick in self.sticks]
        self.entries = [j for j in range(len(self.names)) if j not in last]  # of theta, for each coordinate
        bounds = [self.bounds[j] for j in self.entries]
        self._curved = [(k, *ends) for k, ends in enumerate(bounds) if ends != (-math.inf, math.inf)]
        self.bounded = np.array([ends != (-math.inf, math.inf) for ends in bounds])

    def free(self, theta: Array) -> Array:
        shares = np.array(theta, dtype=float)
        for stick in self.sticks:
            shares[stick] /= np.cumsum(shares[stick][::-1])[::-1]
        return np.array([unbounded(shares[j], *self.bounds[j]) for j in self.entries])

    def _shares(self, z: Array) -> tuple[Array, list[float], list[float]]:
        """NaN stands for a point that has rounded onto its bound."""
        shares, slopes, bends = z.tolist(), [1.0] * len(z), [0.0] * len(z)
        for k, low, high in self._curved:
            share, slopes[k], bends[k] = _bounded(shares[k], low, high)
            shares[k] = share if low < share < high else math.nan
        return np.array(shares), slopes, bends

    def user(self, z: Array) -> Array:
        shares = self._shares(z)[0]
        if not self.sticks:
            return shares
        theta = np.ones(len(self.names))
        theta[self.entries] = shares
        for stick in self.sticks:
            theta[stick[1:]] *= np.cumprod(1 - theta[stick[:-1]])
        return theta

    def describe(self, z: Array, names: Sequence[str] = ()) -> str:
        pairs = zip(self.names, self.user(z), strict=True)
        return ", ".join(f"{name} = {value:.6g}" for name, value in pairs if name in names or not names)

    def _breaking(self, shares: Array) -> list[tuple[list[int], list[int], Array]]:
        """Each stick's entries and coordinates, and the slopes of the entries' logs in its shares."""
        found = []
        for stick in self.sticks:
            at, shape = [self.entries.index(j) for j in stick[:-1]], (len(stick), len(stick) - 1)
            found.append((stick, at, np.eye(*shape) / shares[at] - np.tri(*shape, -1) / (1 - shares[at])))
        return found

    def jacobian(self, z: Array) -> Array:
        """The derivatives of theta, with a column for each coordinate."""
        (shares, slopes, _), theta = self._shares(z), self.user(z)
        jacobian = np.eye(len(theta))[:, self.entries]
        for stick, at, logs in self._breaking(shares):
            jacobian[np.ix_(stick, at)] = theta[stick, None] * logs
        return jacobian * slopes

    def pull_back(self, z: Array, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        """The chain rule, from derivatives in theta to derivatives in z."""
        if not self._curved:
            return gradient, hessian
        shares, slopes, bends = self._shares(z)
        slope = np.array(slopes)
        if self.sticks:
            jacobian, pull = self.jacobian(z) / slope, gradient * self.user(z)
            gradient, hessian = gradient @ jacobian, jacobian.T @ hessian @ jacobian
            for stick, at, logs in self._breaking(shares):
                hessian[np.ix_(at, at)] += (logs.T * pull[stick]) @ logs * (1 - np.eye(len(at)))
        hessian = hessian * slope * slope[:, None]
        hessian.flat[:: len(z) + 1] += gradient * bends
        return gradient * slope, hessian
