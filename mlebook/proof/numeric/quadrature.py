"""A named distribution as a list of values and weights.

Finite ones are listed exactly. For a polynomial the others use the Gauss rule of their orthogonal
polynomials, which with m nodes is exact below degree 2m. Other functions are summed along a grid.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import count
from math import comb
from typing import NamedTuple

from mpmath import mp, mpf

from mlebook.notation.library import LAWS
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Value

MAX_TRIALS = 30
MAX_TERMS = 400  # in each direction along a grid
REFINEMENTS = 3
FAR = 1000
MAX_ACCURACY = 56  # bits to which two grids must agree; the finer has about twice as many
Outcomes = tuple[tuple[Number, Number], ...]


class Marginal(NamedTuple):
    """The distribution of one number: a named law, or a table of its values and their chances."""

    law: str
    parameters: tuple[Number, ...] = ()
    table: Outcomes = ()


def marginal(law: str, parameters: tuple[Number, ...]) -> Marginal:
    for value, domain in zip(parameters, LAWS[law].parameters, strict=True):
        a.within(value, domain)
    if law == "exponential":
        return Marginal("gamma", (a.ONE, *parameters))
    if law not in ("bernoulli", "binomial"):
        return Marginal(law, parameters)
    trials, hit = int(parameters[0]) if law == "binomial" else 1, parameters[-1]
    if trials > MAX_TRIALS:
        raise TooHard
    miss = a.minus(a.ONE, hit)
    chances = (
        a.times(a.power(hit, Fraction(k)), a.power(miss, Fraction(trials - k))) for k in range(trials + 1)
    )
    rows = ((Fraction(k), a.times(Fraction(comb(trials, k)), chance)) for k, chance in enumerate(chances))
    return Marginal("table", (), tuple(rows))


def _jacobi(k: int, p: Number, q: Number) -> tuple[Number, Number]:
    def zeta(j: int) -> Number:
        half, total = j // 2, p + q + j
        if j < 2:
            return p / (p + q) * (j == 1)
        top = (half + p) * (half + p + q - 1) if j % 2 else half * (half + q - 1)
        return top / ((total - 2) * (total - 1))

    return zeta(2 * k) + zeta(2 * k + 1), zeta(2 * k - 1) * zeta(2 * k)


# The two coefficients of the recurrence for each law's monic orthogonal polynomials.
RECURRENCES: dict[str, Callable[..., tuple[Number, Number]]] = {
    "normal": lambda k, mean, variance: (mean, k * variance),
    "poisson": lambda k, rate: (k + rate, k * rate),
    "geometric": lambda k, p: (1 + (k + (k + 1) * (1 - p)) / p, k * k * (1 - p) / p**2),
    "gamma": lambda k, shape, rate: ((2 * k + shape) / rate, k * (k + shape - 1) / rate**2),
    "beta": _jacobi,
}


def gauss(own: Marginal, nodes: int) -> Outcomes:
    """Golub and Welsch: the nodes are the eigenvalues of the recurrence's tridiagonal matrix."""
    if own.law == "normal":  # every normal law shares one rule
        mean, deviation = own.parameters[0], a.power(own.parameters[1], Fraction(1, 2))
        standard = _gauss("normal", (0, 1), nodes, mp.prec)
        return tuple((a.plus((mean, a.times(deviation, z))), weight) for z, weight in standard)
    return _gauss(own.law, tuple(map(a.real, own.parameters)), nodes, mp.prec)


@lru_cache(maxsize=256)
def _gauss(law: str, parameters: tuple[Number, ...], nodes: int, precision: int) -> Outcomes:
    recurrence = [RECURRENCES[law](k, *parameters) for k in range(nodes)]
    matrix = mp.diag([centre for centre, _ in recurrence])
    for k in range(1, nodes):
        matrix[k, k - 1] = matrix[k - 1, k] = mp.sqrt(recurrence[k][1])
    values, vectors = mp.eigsy(matrix)
    noise = mp.mnorm(matrix, 1) * mpf(2) ** (16 - precision)
    return tuple((values[k] * (abs(values[k]) > noise), vectors[0, k] ** 2) for k in range(nodes))


def _on_grid(own: Marginal) -> Callable[[Number], tuple[Number, Number]]:
    """The value at each place of the grid, and the density there, which dies away very fast."""
    p, q = map(a.real, (own.parameters * 2)[:2])
    if own.law == "poisson":
        return lambda k: (Fraction(k), mp.exp(-p) * p**k / mp.factorial(k))
    if own.law == "geometric":
        return lambda k: (Fraction(k + 1), p * (1 - p) ** k)
    if own.law == "normal":
        return lambda s: (p + mp.sqrt(q) * s, mp.npdf(s))
    scale = mp.gamma(p) if own.law == "gamma" else mp.beta(p, q)

    def gamma(s: Number) -> tuple[Number, Number]:
        tail = mp.exp(-s / 4)
        y = p * mp.exp(s / 4 - tail + 1)
        return y / q, y**p * mp.exp(-y) * (1 + tail) / (4 * scale)

    def beta(s: Number) -> tuple[Number, Number]:
        odds = mp.exp(2 * mp.sinh(s / 4))
        return odds / (1 + odds), odds**p / (1 + odds) ** (p + q) * mp.cosh(s / 4) / (2 * scale)

    return gamma if own.law == "gamma" else beta


def _along(term: Callable[[Number], list[Number]], places: Iterator[Number]) -> list[list[Number]]:
    """The terms up to where they have died away. If they never do, the expectation may be infinite."""
    found, largest, quiet = list[list[Number]](), mpf(0), 0
    while quiet < 3:
        if len(found) > MAX_TERMS:
            raise TooHard
        try:
            found.append(term(next(places)))
        except TooHard:  # the value has rounded to the end of its range
            if quiet:
                break
            raise
        largest = max(largest, size := max(map(abs, found[-1])))
        quiet = quiet + 1 if size <= mp.ldexp(largest, -mp.prec // 3) and len(found) > 6 else 0
    return found


def summed(function: Callable[[Number], Value], own: Marginal) -> Value:
    """The mean of an analytic function, to about a quarter of the precision.

    The grid changes with the precision, so its error cannot pass for a gap that keeps its size.
    """
    at, sample = _on_grid(own), list[Value]()

    def term(place: Number) -> list[Number]:
        value, weight = at(place)
        sample[:] = [function(value)]
        return [a.real(each) * weight for each in a.entries(sample[0])]

    def shaped(entries: list[Number]) -> Value:
        flat = iter(entries)
        return a.entrywise(lambda _: next(flat), sample[0])

    if own.law in ("poisson", "geometric"):
        return shaped([mp.fsum(each) for each in zip(*_along(term, count()), strict=True)])
    for place in (-FAR, FAR) if own.law == "normal" else ():
        with suppress(TooHard):
            term(place)  # it must be defined even where the grid does not reach
    step, terms, before = 19 / mp.sqrt(mp.prec), list[list[Number]](), list[Number]()
    for level in range(REFINEMENTS + 1):
        start, stride = (step / 2, step) if level else (0, step)
        terms += _along(term, (start + k * stride for k in count())) + _along(
            term, (start - k * stride for k in count(1))
        )
        step /= 2 if level else 1
        sums = [step * mp.fsum(each) for each in zip(*terms, strict=True)]
        noise = mp.ldexp(
            step * mp.fsum(abs(entry) for each in terms for entry in each), -min(mp.prec // 7, MAX_ACCURACY)
        )
        if before and all(abs(new - old) <= noise for new, old in zip(sums, before, strict=True)):
            return shaped(sums)
        before = sums
    raise TooHard
