"""Inverses, determinants and quadratic forms of a matrix given by its entries."""

from collections.abc import Iterator
from itertools import combinations, product

from sympy import Add, Expr, Matrix, Mul

from mlebook.notation.tree import Size
from mlebook.proof.symbolic import functions
from mlebook.proof.symbolic.context import ANY, NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE, Context, Signs
from mlebook.proof.symbolic.rational import factorise, rational
from mlebook.proof.symbolic.rules import solve
from mlebook.proof.symbolic.sums import total
from mlebook.proof.symbolic.terms import (
    ONE,
    Atom,
    Index,
    all_atoms,
    atom,
    bind,
    count,
    delta,
    free,
    is_a,
    key,
    ordered,
    place,
    raised,
    rename,
)

MAX_WRITTEN_OUT = 4


def _transposed(ctx: Context, entry: Expr, row: Index, column: Index) -> Expr:
    return ctx.normal(rename(entry, {row: column, column: row}))


def _split(ctx: Context, table: Atom) -> tuple[Index, Index, Expr, Expr]:
    """The matrix as a scalar times a core: the core's indices, the scalar, and the core's entry."""
    (row, column), entry = ctx.opened(table)
    constant, factors = factorise(ctx, ctx.normal(entry))
    scale = Mul(
        constant, *(raised(factor, power) for factor, power in factors if not {row, column} & free(factor))
    )
    return (
        row,
        column,
        scale,
        rational(
            ctx, Mul(*(raised(factor, power) for factor, power in factors if {row, column} & free(factor)))
        ),
    )


def _diagonal(ctx: Context, core: Expr, row: Index, column: Index) -> Expr | None:
    is_diagonal = any(factor == delta(row, column) for factor, _ in factorise(ctx, core)[1])
    return ctx.normal(rename(core, {column: row})) if is_diagonal else None


def _written_out(ctx: Context, table: Atom) -> Matrix | None:
    places = ctx.places(table.bound[0].size)
    if not places or len(places) > MAX_WRITTEN_OUT:
        return None
    return Matrix(
        [
            [ctx.normal(ctx.opened(table, (place(row), place(column)))[1]) for column in places]
            for row in places
        ]
    )


def _expansion(matrix: Matrix) -> Expr:
    if matrix.rows == 1:
        return matrix[0, 0]
    return Add(
        *((-1) ** k * matrix[0, k] * _expansion(matrix.minor_submatrix(0, k)) for k in range(matrix.cols))
    )


def inverse(ctx: Context, table: Atom, first: Index, second: Index) -> Expr:
    if (matrix := _written_out(ctx, table)) is not None:
        cells = [(row, column) for row in range(matrix.rows) for column in range(matrix.cols)]
        cofactors = (
            (-1) ** (j + k)
            * _expansion(matrix.minor_submatrix(k, j))
            * delta(first, place(j + 1))
            * delta(second, place(k + 1))
            for j, k in cells
        )
        return rational(ctx, Add(*cofactors) * raised(_expansion(matrix), -1))
    if ("inverse", table) not in ctx.memo:
        ctx.memo["inverse", table] = _general_inverse(ctx, table)
    row, column, entry = ctx.memo["inverse", table]
    value = rename(entry, {row: first, column: second})
    is_settled = is_a(value, "inverse") and not {first, second} & (free(entry) - {row, column})
    return value if is_settled else _with_deltas(ctx, value)


def _with_deltas(ctx: Context, value: Expr) -> Expr:
    """Renaming can make two indices equal; normalise all but the inverse itself, which is normal already."""
    parts = (factor if is_a(factor, "inverse") else ctx.normal(factor) for factor in Mul.make_args(value))
    return rational(ctx, Mul(*parts))


def _general_inverse(ctx: Context, table: Atom) -> tuple[Index, Index, Expr]:
    row, column, scale, core = _split(ctx, table)
    if (diagonal := _diagonal(ctx, core, row, column)) is not None:
        return row, column, delta(row, column) * raised(scale * diagonal, -1)
    if (
        is_a(core, "inverse")
        and set(core.indices) == {row, column}
        and not {row, column} & free(core.operands[0])
    ):
        return row, column, ctx.opened(core.operands[0], core.indices)[1] * raised(scale, -1)
    other = _transposed(ctx, core, row, column)
    tables = [bind("table", (row, column), entry) for entry in (core, other)]
    chosen = min(tables, key=key)
    is_symmetric = ctx.is_zero(core - other)
    if chosen not in ctx.inverses:
        ctx.inverses.add(chosen)
        middle = ctx.fresh(row.size)
        for own, theirs in (((row, middle), (middle, column)), ((middle, column), (row, middle)))[
            : 2 - is_symmetric
        ]:
            body = (
                atom("inverse", chosen, indices=own, symmetric=is_symmetric) * ctx.opened(chosen, theirs)[1]
            )
            solve(ctx, total(ctx, [middle], rational(ctx, body)) - delta(row, column), "inverse")
    indices = (row, column) if chosen == tables[0] else (column, row)
    return row, column, atom("inverse", chosen, indices=indices, symmetric=is_symmetric) * raised(scale, -1)


def determinant(ctx: Context, table: Atom) -> Expr:
    if (matrix := _written_out(ctx, table)) is not None:
        return rational(ctx, _expansion(matrix))
    row, column, scale, core = _split(ctx, table)
    if (diagonal := _diagonal(ctx, core, row, column)) is not None:
        return functions.product(ctx, row, rational(ctx, scale * diagonal))
    if ctx.signs(scale) == NEGATIVE:
        scale, core = -scale, rational(ctx, -core)
    sign, plain = (-1, -core) if is_a(-core, "inverse") else (1, core)
    if (
        is_a(plain, "inverse")
        and set(plain.indices) == {row, column}
        and not {row, column} & free(plain.operands[0])
    ):
        original = plain.operands[0]
        value = raised(determinant(ctx, original.rebuilt([sign * original.operands[0]])), -1)
    else:
        value = atom(
            "det",
            min(
                (
                    bind("table", (row, column), entry)
                    for entry in (core, _transposed(ctx, core, row, column))
                ),
                key=key,
            ),
        )
    return rational(ctx, functions.power(ctx, scale, count(row.size)) * value)


def multiples(ctx: Context, entry: Expr) -> Iterator[Expr]:
    """The entry of MR and of RM, for each matrix M whose inverse is in this entry of R."""
    tables = ordered({each.operands[0] for each in all_atoms(entry) if each.head == "inverse"})
    indices = sorted((index for index in free(entry) if not index.is_fixed), key=str)
    for table, index in product(tables, indices):
        if not free(table) and index.size == table.bound[0].size:
            inner = ctx.fresh(index.size)
            for pair in ((index, inner), (inner, index)):
                body = ctx.opened(table, pair)[1] * rename(entry, {index: inner})
                yield ctx.normal(atom("sum", body, bound=(inner,)))


def bulk(expr: Expr) -> tuple[int, str]:
    """Orders expressions from the simplest."""
    return len(key(expr)), key(expr)


def probe(index: Index) -> Atom:
    """An entry of a vector about which nothing is known, except that it is not zero."""
    return atom("probe", data=index.size, indices=(index,))


def quadratic_form(ctx: Context, table: Atom, vector: Atom | None = None) -> Expr:
    """vᵀMv, for a vector given as a table, or else for the probe."""
    indices, entry = ctx.opened(table)
    left, right = (ctx.opened(vector, [index])[1] if vector else probe(index) for index in indices)
    return atom("sum", left * entry * right, bound=indices)


def squared_length(ctx: Context, table: Atom) -> Expr:
    indices, entry = ctx.opened(table)
    return atom("sum", entry**2, bound=indices)


def probe_length(ctx: Context, size: Size | None) -> Expr:
    index = ctx.fresh(size)
    return ctx.normal(atom("sum", probe(index) ** 2, bound=(index,)))


def is_symmetric(ctx: Context, table: Atom) -> bool:
    (row, column), entry = ctx.opened(table)
    return ctx.is_zero(entry - rename(entry, {row: column, column: row}))


def _minors(matrix: Matrix, is_leading: bool) -> Iterator[Expr]:
    """The principal minors of the symmetric part."""
    matrix = (matrix + matrix.T) / 2
    for order in range(1, matrix.rows + 1):
        for kept in combinations(range(order if is_leading else matrix.rows), order):
            yield _expansion(matrix.extract(list(kept), list(kept)))


def _by_minors(ctx: Context, matrix: Matrix, depth: int) -> Signs | None:
    """Sylvester's criterion: the leading minors of a definite matrix, and all those of a semidefinite one."""
    for sign in (1, -1):
        if all(ctx.signs(each, depth) == POSITIVE for each in _minors(sign * matrix, True)):
            return frozenset({sign})
    for sign in (1, -1):
        if all(ctx.signs(each, depth, False) <= NONNEGATIVE for each in _minors(sign * matrix, False)):
            return frozenset({sign, 0})
    return None


def known_minors(ctx: Context, table: Atom, known: Signs) -> Iterator[tuple[Expr, Signs]]:
    """The signs of a small definite matrix's minors."""
    matrix = _written_out(ctx, table)
    for minor in _minors((1 if 1 in known else -1) * matrix, False) if matrix is not None else ():
        yield minor, frozenset(map(abs, known))


def definiteness(ctx: Context, table: Atom, depth: int, strict: bool = True) -> Signs:
    """The signs of vᵀMv over all v other than 0."""
    if (matrix := _written_out(ctx, table)) is not None and (found := _by_minors(ctx, matrix, depth)):
        return found
    length = (probe_length(ctx, table.bound[0].size), POSITIVE)
    if length not in ctx.facts:
        ctx.facts.append(length)
    return ctx.signs(quadratic_form(ctx, table), depth, strict)


def determinant_signs(ctx: Context, table: Atom, depth: int) -> Signs:
    signs = definiteness(ctx, table, depth)
    if signs in (
        POSITIVE,
        NEGATIVE,
    ):  # true of unsymmetric matrices too: no real eigenvalue has the other sign
        return POSITIVE if signs == POSITIVE else NONZERO
    return signs | POSITIVE if -1 not in signs else ANY


def is_invertible(ctx: Context, table: Atom) -> bool:
    row, column, scale, core = _split(ctx, table)
    if 0 in ctx.signs(scale):
        return False
    tables = [atom("table", sign * core, bound=(row, column)) for sign in (ONE, -ONE)]
    return any(0 not in ctx.signs(determinant(ctx, each), depth) for depth in (2, 4) for each in tables)
