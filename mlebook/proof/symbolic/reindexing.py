"""Sums whose ranges nearly agree, and sums over neighbouring places."""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations

from sympy import Add, Expr, Mul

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
    is_past,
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
    if first == second or second.number == 1 or is_past(first, second, 0):
        return ZERO
    if second.is_fixed and second.size and second.size.offset > 0:
        return delta(first, last_place(second.size._replace(offset=second.size.offset - 1)))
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
        if _number(first) in all_atoms(rest):
            return list(indices), link * substitute(rest, {_number(first): _number(second) - 1})
    return None


def in_order(indices: Sequence[Index], term: Expr) -> tuple[list[Index], Expr] | None:
    """Before a place there are one fewer than its number, and after it as many as are left."""
    for link, first, second in _orders(term):
        rest = Mul(*(each for each in factors_of(term) if each != link))
        if link * rest != term:
            return list(indices), link * rest
        for own, many in ((first, _number(second) - 1), (second, count(first.size) - _number(first))):
            if own in indices and own not in free(rest):
                return [index for index in indices if index != own], rest * many
    return None


def reversed_order(indices: Sequence[Index], term: Expr) -> tuple[Expr, Expr] | None:
    """The term with two summed indices in the other order, and the term for all unequal pairs."""
    for link, first, second in _orders(term):
        if first in indices and second in indices and len(list(_orders(term))) == 1:
            other = atom("step", _number(first) - _number(second))
            return term / link * other, term / link * (1 - delta(first, second))
    return None


def _number(index: Index) -> Atom:
    return atom("index", indices=(index,))


def _orders(term: Expr) -> Iterator[tuple[Atom, Index, Index]]:
    """Each factor that is 1 if one index comes before another of the same range, and otherwise 0."""
    for link in dict.fromkeys(each for each in factors_of(term) if is_a(each, "step")):
        for first, second in permutations(sorted(link.loose, key=str), 2):
            if (
                first.size
                and first.size == second.size
                and link.operands[0] == _number(second) - _number(first)
            ):
                yield link, first, second


def as_a_formula(ctx: Context, body: Expr, index: Index) -> Run | None:
    """A sum's term in a counter from 0, if the index is only ever used as a number."""
    j = runner(ctx, COUNT)
    term = substitute(body, {_number(index): j + 1})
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
        yield from (form for pick in (max, min) for form in _matched(ctx, polynomial, runs, pick))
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


def _matched(
    ctx: Context, polynomial: Expr, runs: dict[Atom, Run], pick: Callable[..., int]
) -> Iterator[list[Expr]]:
    """Make the sums start and stop together: `max` splits terms off, and `min` adds them."""
    phases = {each: _phase(ctx, term, j) for each, (term, j, _) in runs.items()}
    stops = {each: last + phases[each] for each, (_, _, last) in runs.items() if last is not None}
    values = {}
    for each, run in runs.items():
        gaps = (ctx.normal(stops[each] - other) for other in stops.values() if each in stops)
        tail = pick((int(gap) for gap in gaps if gap.is_Integer), default=0)
        if (value := _resized(ctx, *run, pick(phases.values()) - phases[each], tail)) is not None:
            values[each] = value
    if (changed := ctx.normal(substitute(polynomial, values))) != polynomial:
        yield [changed]


def _resized(ctx: Context, term: Expr, j: Atom, last: Expr | None, head: int, tail: int) -> Expr | None:
    """The same sum, with so many terms split off each end. If fewer than none, the new terms must exist."""
    moved, left = substitute(term, {j: j + head}), [] if last is None else [last - head - tail]
    if abs(head + tail) > MAX_PEELED or not all(is_nonnegative(ctx, each + 1) for each in left):
        return None
    if head + tail < 0 and not is_smooth(ctx, moved, j, may_kink=True):
        return None
    places = [ONE * step for step in range(min(head, 0), max(head, 0))]
    places += [last - step for step in range(min(tail, 0), max(tail, 0)) if last is not None]
    ends = Add(*(at(ctx, term, j, value) for value in places))
    return atom("tally", moved, *left, data=COUNT, bound=j.indices) + (ends if head + tail > 0 else -ends)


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
