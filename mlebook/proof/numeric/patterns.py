"""Exact arrays of the kinds that settings ask for, and that random entries never are."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from math import prod
from random import Random

from mlebook.proof.numeric.arithmetic import ONE, ZERO

Block = list[list[Fraction]]
Pattern = Callable[[int, int, Random], Block]  # from the numbers of rows and columns
LARGE = 400  # entries; only sparse matrices of more than this can be multiplied in time


def _identity(rows: int, columns: int, _: Random) -> Block:
    return [[ONE if j == k else ZERO for k in range(columns)] for j in range(rows)]


def _unit_trace(rows: int, columns: int, random: Random) -> Block:
    return [[each / min(rows, columns) for each in row] for row in _identity(rows, columns, random)]


def _orthonormal(rows: int, columns: int, random: Random) -> Block:
    """Part of a Householder reflection in a few coordinates, with its rows turned round by one or not."""
    size = max(rows, columns)
    normal = {k: random.choice((1, 2, -2, 3)) for k in (0, *random.sample(range(size), min(size, 3)))}
    length, shift = sum(each**2 for each in normal.values()), random.randrange(2)
    block = _identity(size, size, random)
    for j, k in product(normal, repeat=2):
        block[j][k] -= Fraction(2 * normal[j] * normal[k], length)
    return [row[:columns] for row in (block[shift:] + block[:shift])[:rows]]


def _definite(rows: int, columns: int, random: Random) -> Block:
    """Symmetric, in 2 × 2 blocks, with eigenvalues from 1/2 to 7/2."""
    block = _identity(rows, columns, random)
    for k in range(min(rows, columns)):
        block[k][k] = Fraction(random.randint(1, 3))
        if k % 2:
            block[k][k - 1] = block[k - 1][k] = Fraction(random.choice((1, -1)), 2)
    return block


def _unit_rows(rows: int, columns: int, random: Random) -> Block:
    """Points of the sphere, by stereographic projection."""
    planes = ([random.choice((1, 2, -1, 3)) for _ in range(columns - 1)] for _ in range(rows))
    lengths = ((plane, sum(each**2 for each in plane)) for plane in planes)
    return [
        [Fraction(top, 1 + size) for top in (1 - size, *(2 * u for u in plane))] for plane, size in lengths
    ]


def _weights(rows: int, columns: int, random: Random) -> Block:
    counts = ([random.randint(1, 4) for _ in range(columns)] for _ in range(rows))
    return [[Fraction(each, total) for each in row] for row in counts for total in [sum(row)]]


def _even_weights(rows: int, columns: int, _: Random) -> Block:
    return [[Fraction(1, columns)] * columns] * rows


def _rising(rows: int, columns: int, _: Random) -> Block:
    return [[Fraction(j + k + 1) for k in range(columns)] for j in range(rows)]


def _ones(rows: int, columns: int, _: Random) -> Block:
    return [[ONE] * columns] * rows


def plainest(lengths: tuple[int, ...]) -> dict[tuple[int, ...], Fraction]:
    """1, the first unit vector, or the identity."""
    places = product(*(range(1, length + 1) for length in lengths))
    return {place: ONE if len(set((1, 1, *place)[-2:])) == 1 else ZERO for place in places}


def counted(length: int, count: int) -> dict[tuple[int, ...], Fraction]:
    """So many ones, and then zeros."""
    return {(place,): Fraction(place <= count) for place in range(1, length + 1)}


def arrays(
    lengths: tuple[int, ...], may_be_sparse: bool, random: Random
) -> Iterator[dict[tuple[int, ...], Fraction]]:
    """A value for each place. A pattern fills the last two axes, afresh for each place along the others."""
    *outer, rows, columns = (1, 1, *lengths)
    kinds: list[Pattern] = [_ones]
    if rows * columns > 1:
        sparse: list[Pattern] = [_definite, _orthonormal, _identity, _unit_trace] if rows > 1 else []
        dense: list[Pattern] = [_weights, _unit_rows, _even_weights, _ones, _rising, _identity]
        is_large = sparse and may_be_sparse and prod(lengths) > LARGE
        kinds = sparse if is_large else list(dict.fromkeys(sparse + dense))
    for kind in kinds:
        yield {
            (*member, j, k)[len(outer) + 2 - len(lengths) :]: value
            for member in product(*(range(1, length + 1) for length in outer))
            for j, row in enumerate(kind(rows, columns, random), 1)
            for k, value in enumerate(row, 1)
        }
