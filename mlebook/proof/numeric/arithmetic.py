"""Numbers that stay exact fractions for as long as they can, and matrices as lists of rows."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from math import factorial
from threading import RLock
from typing import Any

from mpmath import mp, mpf

from mlebook.notation.domains import Domain

PRECISION_LOCK = RLock()  # mpmath has one precision for all threads, and the evaluator keeps changing it
Number = Any  # a Fraction, or an mpf once anything was rounded
Value = Any  # a Number, or a list of rows
MAX_EXACT_BITS = 2000
MAX_BITS = 3000  # a value further than this from 1, in powers of two, is not worked with
MAX_GAMMA_PRECISION = 1500  # beyond it, mpmath spends seconds on its tables
ZERO, ONE = Fraction(0), Fraction(1)


class Undefined(Exception):
    """The expression has no value at this point."""


class TooHard(Exception):
    """The value cannot be had accurately, or in time. That says nothing about the claim."""


def is_exact(number: Number) -> bool:
    return type(number) is Fraction


def is_nil(number: Number) -> bool:
    """Exactly zero, and not merely rounded to it."""
    return type(number) is Fraction and not number


def negated(number: Number) -> Number:
    return -number if number else number


def real(number: Number) -> Any:
    if type(number) is not Fraction:
        return number
    return mpf(number.numerator) if number.denominator == 1 else mpf(number.numerator) / number.denominator


def bits(number: Number) -> int:
    """Roughly log2 of its size."""
    if is_exact(number):
        return number.numerator.bit_length() - number.denominator.bit_length() if number else 0
    return number.exp + number.bc


def _kept(exact: Fraction) -> Number:
    return (
        exact
        if exact.denominator.bit_length() + exact.numerator.bit_length() < MAX_EXACT_BITS
        else real(exact)
    )


def plus(terms: Iterable[Number]) -> Number:
    exact, rounded = ZERO, []
    for term in terms:
        if type(term) is Fraction:
            exact = exact + term if exact else term
        else:
            rounded.append(term)
    if not rounded:
        return _kept(exact)
    rounded += [real(exact)] * bool(exact)
    total = mp.fsum(rounded)
    is_noise = total and bits(total) < max(bits(term) for term in rounded if term) - mp.prec + 16
    return mpf(0) if is_noise else total


def times(first: Number, second: Number) -> Number:
    if type(first) is Fraction:
        if type(second) is Fraction:
            return _kept(first * second) if first and second else ZERO
        first, second = second, first
    if type(second) is Fraction:
        return ZERO if not second else first if second == 1 else first * real(second)
    return first * second


def reciprocal(number: Number) -> Number:
    if not number:
        raise Undefined if is_exact(number) else TooHard
    return 1 / number


def _require(holds: bool, number: Number) -> None:
    if not holds:
        raise Undefined if is_exact(number) or abs(number) > 2.0**-60 else TooHard  # it may be a rounded 0


def power(base: Number, exponent: Number) -> Number:
    if abs(exponent) > 8 and base and abs(real(exponent) * mp.log(abs(real(base)), 2)) > MAX_BITS:
        raise TooHard
    if is_exact(exponent) and exponent.denominator == 1:
        base = reciprocal(base) if exponent < 0 else base
        whole = abs(exponent.numerator)
        is_small = (
            is_exact(base) and ((base.numerator * base.denominator).bit_length() - 1) * whole < MAX_EXACT_BITS
        )
        return ONE if not whole else base**whole if is_small else real(base) ** whole
    if (
        base < 0
        and not is_exact(exponent)
        and mp.almosteq(exponent, mp.nint(exponent), mpf(2) ** -(mp.prec - 20))
    ):
        raise TooHard
    _require(base > 0 or (base == 0 and exponent > 0), base)
    if is_exact(base) and base in (0, 1):
        return base
    value = real(base) ** real(exponent)
    if is_exact(base) and is_exact(exponent) and exponent.denominator <= 4 and abs(exponent) < 9:
        guess = nearby_fraction(value)
        if guess is not None and guess**exponent.denominator == base**exponent.numerator:
            return guess
    return value


def nearby_fraction(number: Number, digits: int = 30) -> Fraction | None:
    """The simple fraction that a number agrees with, if there is one."""
    if is_exact(number):
        return number
    guess = Fraction(float(number)).limit_denominator(10_000) if abs(number) < 1e9 else None
    return guess if guess is not None and abs(real(guess) - number) < mpf(10) ** -digits else None


def within(number: Number, domain: Domain) -> Number:
    if is_exact(number):
        _require(number in domain, number)
    elif domain.integer:
        raise TooHard
    for end, sense in ((domain.lower, 1), (domain.upper, -1)):
        if end and not is_exact(number):
            _require((gap := sense * plus((number, -end.value))) > 0, gap)
    return number


def _circular(name: str, argument: Number) -> Number:
    """The sine of a rounded π is a rounded 0, so that nothing is divided by it."""
    if is_nil(argument):
        return Fraction(name == "cos")
    if name == "arctan":
        return mp.atan(real(argument))
    if bits(argument) > mp.prec // 4:
        raise TooHard
    value = getattr(mp, name)(real(argument))
    return value if bits(value) > bits(argument) - mp.prec + 16 else mpf(0)


def function(name: str | int, argument: Number) -> Number:
    if name == "abs":
        return abs(argument)
    if name in ("sin", "cos", "arctan"):
        return _circular(str(name), argument)
    if name not in ("exp", "erf"):
        _require(argument > 0, argument)
    if is_exact(argument):
        if (name, argument) in (("exp", 0), ("erf", 0), ("log", 1)):
            return Fraction(name == "exp")
        if name == "gamma" and argument.denominator == 1 and argument < 200:
            return Fraction(factorial(argument.numerator - 1))
    if name not in ("exp", "log", "erf") and mp.prec > MAX_GAMMA_PRECISION:
        raise TooHard
    if name != "log" and abs(argument) > {"erf": 40}.get(name, MAX_BITS * 0.69):  # type: ignore[arg-type]
        raise TooHard
    return _rounded_value(name, real(argument), mp.prec)


@lru_cache(maxsize=8192)
def _rounded_value(name: str | int, argument: Any, precision: int) -> Number:
    """A derivative, and the steps of one setting, meet the same arguments many times."""
    return getattr(mp, name)(argument) if isinstance(name, str) else mp.psi(name, argument)


def entries(value: Value) -> list[Number]:
    return [entry for row in value for entry in row] if isinstance(value, list) else [value]


def entrywise(operation: Callable[..., Number], *values: Value) -> Value:
    if not isinstance(values[0], list):
        return operation(*values)
    return [[operation(*cell) for cell in zip(*rows, strict=True)] for rows in zip(*values, strict=True)]


def minus(first: Value, second: Value) -> Value:
    return entrywise(lambda a, b: a if is_nil(b) else plus((a, -b)), first, second)


def transpose(matrix: Value) -> Value:
    return [list(column) for column in zip(*matrix, strict=True)]


def elimination_cost(matrix: Value) -> int:
    return len(matrix) * sum(map(bool, entries(matrix)))


def eliminate(rows: Value, columns: int) -> tuple[Value, list[int], Number]:
    """Gauss–Jordan on the first columns: the reduced rows, the pivot columns, and the pivots' product."""
    rows, pivots, scale = [list(row) for row in rows], list[int](), ONE
    noise = mpf(2) ** (-mp.prec // 2) * max(
        (abs(real(entry)) for row in rows for entry in row[:columns] if entry), default=0
    )
    for column in range(columns):
        top = len(pivots)
        usable = (row for row in range(top, len(rows)) if rows[row][column])
        best = max(usable, key=lambda row: abs(real(rows[row][column])), default=None)
        pivot = rows[best][column] if best is not None else ZERO
        if best is None or not pivot or (not is_exact(pivot) and abs(pivot) <= noise):
            scale = times(scale, ZERO if all(is_exact(row[column]) for row in rows[top:]) else mpf(0))
            continue
        scale = times(scale, pivot if best == top else -pivot)
        factor = 1 / pivot
        rows[best], rows[top] = rows[top], [times(entry, factor) for entry in rows[best]]
        for row in range(len(rows)):
            if row != top and (factor := rows[row][column]):
                rows[row] = [
                    own if is_nil(other) else plus((own, -times(factor, other)))
                    for own, other in zip(rows[row], rows[top], strict=True)
                ]
        pivots.append(column)
    return rows, pivots, scale


def determinant(matrix: Value) -> Number:
    return eliminate(matrix, len(matrix))[2]


def inverse(matrix: Value) -> Value:
    size = len(matrix)
    rows, _, scale = eliminate(
        [[*row, *(Fraction(j == k) for k in range(size))] for j, row in enumerate(matrix)], size
    )
    reciprocal(scale)
    return [row[size:] for row in rows]
