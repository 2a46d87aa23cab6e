"""Sums whose ranges nearly agree, and sums over neighbouring places."""

from collections.abc import Iterator, Sequence

from sympy import Expr, Mul

from mlebook.notation.tree import Size
from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.rational import coefficients
from mlebook.proof.symbolic.running import (
    COUNT,
    at,
    is_nonnegative,
    is_smooth,
    linear,
    opened,
    over,
    runner,
    varies,
)
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    Index,
    all_atoms,
    atom,
    atoms,
    count,
    delta,
    factors_of,
    free,
    is_a,
    last_place,
    ordered,
    place,
    reachable,
    rename,
    substitute,
)

MAX_PEELED = 4
Run = tuple[Expr, Atom, Expr | None]  # a term, its counter from 0, and the counter's last value


def neighbours(first: Index, second: Index) -> Expr:
    """1 if the second place is just after the first, and otherwise 0."""
    is_last = first.is_fixed and first.size and first.size == second.size
    if first == second or second.number == 1 or is_last:
        return ZERO
    return delta(second, place(first.number + 1)) if first.number else atom("next", indices=(first, second))


def over_neighbours(indices: Sequence[Index], term: Expr) -> tuple[list[Index], Expr] | None:
    """Every place but the last has one neighbour after it, and every place but the first has one before."""
    for link in (each for each in factors_of(term) if is_a(each, "next")):
        first, second = link.indices
        rest = Mul(*(each for each in factors_of(term) if each != link))
        if link * rest != term:
            return list(indices), link * rest
        if first.size != second.size or not first.size:
            continue
        for own, other, end in ((first, second, place(1)), (second, first, last_place(first.size))):
            if own in indices and own not in free(rest):
                return [index for index in indices if index != own], rest * (1 - delta(other, end))
        if (number := atom("index", indices=(first,))) in all_atoms(rest):
            return list(indices), link * substitute(rest, {number: atom("index", indices=(second,)) - 1})
    return None


def as_a_formula(ctx: Context, body: Expr, index: Index) -> Run | None:
    """A sum's term in a counter from 0, if the index is only ever used as a number."""
    j = runner(ctx, COUNT)
    term = substitute(body, {atom("index", indices=(index,)): j + 1})
    return None if index in free(term) else (ctx.normal(term), j, count(index.size) - 1)


def realigned(ctx: Context, polynomial: Expr) -> Iterator[list[Expr]]:
    """The polynomial again, with terms split off its sums so that they can cancel."""
    sums = reachable(polynomial, "sum")
    sizes = {index.size for each in sums for index in each.bound}
    longer = [
        (each, at)
        for each in sums
        for at, index in enumerate(each.bound)
        if index.size
        and index.size.name
        and any(size and size.name == index.size.name and size.offset < index.size.offset for size in sizes)
    ]
    if longer:
        yield [substitute(polynomial, {each: _without_last(ctx, each, at) for each, at in longer})]
    runs = {each: run for each in ordered(atoms(polynomial)) if (run := _run(ctx, each))}
    if len(runs) > 1:
        yield from _trimmed(ctx, polynomial, runs)
    for each, run in runs.items():
        yield from _geometric(ctx, polynomial, each, *run)


def _without_last(ctx: Context, whole: Atom, position: int) -> Expr:
    indices, body = ctx.opened(whole)
    own, others = indices[position], indices[:position] + indices[position + 1 :]
    assert own.size
    shorter = ctx.fresh(Size(own.size.name, own.size.offset - 1))
    parts = atom("sum", rename(body, {own: shorter}), bound=(shorter,)) + rename(
        body, {own: last_place(own.size)}
    )
    return atom("sum", parts, bound=others) if others else parts


def _run(ctx: Context, each: Atom) -> Run | None:
    if each.head == "tally":
        return *opened(ctx, each), each.operands[1] if each.operands[1:] else None
    if each.head == "sum" and len(each.bound) == 1 and any(part.head == "index" for part in all_atoms(each)):
        (index,), body = ctx.opened(each)
        return as_a_formula(ctx, body, index)
    return None


def _phase(ctx: Context, term: Expr, j: Atom) -> int:
    """A guess at how far along its formula a sum starts: 2 for f(j + 2)."""
    bases = [each.base for each in Mul.make_args(term) if each.is_Pow and each.base.is_Add]
    arguments = [each.operands[-1] for each in reachable(term, "unknown", "log", "abs", "sin", "cos")]
    lines = (linear(ctx, each, j) for each in arguments + bases if varies(each, j))
    return min((int(over(ctx, *line).as_coeff_Add()[0] // 1) for line in lines if line), default=0)


def _trimmed(ctx: Context, polynomial: Expr, runs: dict[Atom, Run]) -> Iterator[list[Expr]]:
    """Split terms off the ends of each sum, until all start and stop together."""
    phases = {each: _phase(ctx, term, j) for each, (term, j, _) in runs.items()}
    start, values = max(phases.values()), {}
    stops = {each: last + phases[each] for each, (_, _, last) in runs.items() if last is not None}
    for each, (term, j, last) in runs.items():
        gaps = (ctx.normal(stops[each] - other) for other in stops.values() if each in stops)
        head, tail = start - phases[each], max((int(gap) for gap in gaps if gap.is_Integer), default=0)
        left = None if last is None else last - head - tail
        if head + tail > MAX_PEELED or (left is not None and not is_nonnegative(ctx, left + 1)):
            continue
        places = [ONE * step for step in range(head)] + [
            last - step for step in range(tail) if last is not None
        ]
        rest = atom(
            "tally",
            substitute(term, {j: j + head}),
            *([] if left is None else [left]),
            data=COUNT,
            bound=j.indices,
        )
        values[each] = sum((at(ctx, term, j, value) for value in places), rest)
    if (changed := ctx.normal(substitute(polynomial, values))) != polynomial:
        yield [changed]


def _geometric(
    ctx: Context, polynomial: Expr, whole: Atom, term: Expr, j: Atom, last: Expr | None
) -> Iterator[list[Expr]]:
    """(r - 1) times a geometric sum telescopes, even if r may be 1."""
    parts = coefficients(polynomial, whole)
    if last is None or not parts or len(parts) != 2 or not is_a(term.as_base_exp()[0], "exp", "power"):
        return
    ratio = over(ctx, at(ctx, term, j, j + 1), term)
    if varies(ratio, j) or ratio == 1 or not is_smooth(ctx, ratio, j):
        return
    if is_smooth(ctx, share := over(ctx, parts[1], ratio - 1), j):
        yield [parts[0] + share * (at(ctx, term, j, last + 1) - at(ctx, term, j, ZERO))]
