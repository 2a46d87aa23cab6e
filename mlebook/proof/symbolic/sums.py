"""Sums over symbolic ranges, in a form where equal sums look the same.

A sum becomes a polynomial in atoms, each the sum of a single product that cannot be split into two sums.
"""

from collections.abc import Callable, Sequence
from itertools import groupby, permutations, product
from math import factorial, prod

from sympy import Add, Expr, Mul, Rational

from mlebook.notation.tree import Size
from mlebook.proof.symbolic.context import NONNEGATIVE, Context
from mlebook.proof.symbolic.rational import numerator, partial_fractions, rational
from mlebook.proof.symbolic.reindexing import as_a_formula, in_order, over_neighbours, reversed_order
from mlebook.proof.symbolic.rules import rewrites
from mlebook.proof.symbolic.series import closed_form
from mlebook.proof.symbolic.terms import (
    Atom,
    Index,
    all_atoms,
    atom,
    atoms,
    bind,
    count,
    factors_of,
    free,
    is_a,
    key,
    ordered,
    place,
    reachable,
    rename,
    substitute,
    terms_of,
)

MAX_LABELLINGS = 720


def total(ctx: Context, indices: Sequence[Index], body: Expr) -> Expr:
    """The sum of a body in normal form."""
    for index in indices:
        if places := ctx.places(index.size):
            written_out = ctx.normal(Add(*(rename(body, {index: place(number)}) for number in places)))
            return total(ctx, [other for other in indices if other != index], written_out)
    if not indices:
        return body
    terms = partial_fractions(ctx, body, lambda denominator: not free(denominator).isdisjoint(indices))
    return rational(ctx, Add(*(_sum_of_product(ctx, indices, term) for term in terms)))


def merged(ctx: Context, term: Expr, chosen: Callable[[Atom], bool]) -> tuple[list[Index], Expr]:
    """Write a product with sums in it as one sum: its indices, and its body."""
    indices: list[Index] = []
    factors = []
    for factor in factors_of(term):
        if is_a(factor, "sum") and chosen(factor):
            new, factor = ctx.opened(factor)
            indices += new
        factors.append(factor)
    return indices, Mul(*factors) if indices else term


def _sum_of_product(ctx: Context, outer: Sequence[Index], term: Expr) -> Expr:
    inner, term = merged(ctx, term, lambda each: not each.loose.isdisjoint(outer))
    indices, factors = [*outer, *inner], list(factors_of(term))
    ctx.spend(4 + 2 * len(factors))
    if (
        simpler := _over_a_delta(ctx, indices, term)
        or over_neighbours(indices, term)
        or in_order(indices, term)
    ):
        return total(ctx, simpler[0], ctx.normal(simpler[1]))
    if (linear := linear_in_choices(ctx, term, lambda each: not each.loose.isdisjoint(indices))) is not None:
        return total(ctx, indices, ctx.normal(linear))
    values = (total(ctx, left, ctx.normal(body)) for left, body in rewrites(ctx, indices, factors))
    if (value := next(values, None)) is None:
        return _separated(ctx, indices, term)
    if all(is_a(factor, "variable") or factor.is_Rational for factor in factors):
        # Two hypotheses may rewrite one sum differently; then the results are equal.
        gaps = (numerator(ctx, value - other) for other in values)
        ctx.equations += [gap for gap in gaps if gap != 0 and gap not in ctx.equations]
    return value


def _over_a_delta(ctx: Context, indices: list[Index], term: Expr) -> tuple[list[Index], Expr] | None:
    for factor in factors_of(term):
        for own, other in permutations(factor.indices) if is_a(factor, "delta") else ():
            if own in indices and _covers(ctx, own.size, other):
                return [index for index in indices if index != own], rename(term, {own: other})
    return None


def _separated(ctx: Context, indices: list[Index], term: Expr) -> Expr:
    """As a product of sums, each over indices that its factors tie together."""
    for index in (index for index in indices if atom("index", indices=(index,)) in all_atoms(term)):
        run = as_a_formula(ctx, term, index)
        if run and (value := closed_form(ctx, *run)) is not None:
            return total(ctx, [other for other in indices if other != index], ctx.normal(value))
    groups: list[tuple[set[Index], list[Expr]]] = [({index}, []) for index in indices]
    outside = []
    for factor in Mul.make_args(term):
        joined = [group for group in groups if group[0] & free(factor)]
        groups = [group for group in groups if not group[0] & free(factor)]
        if joined:
            tied = set[Index]().union(*(own for own, _ in joined))
            groups.append((tied, [factor, *(each for _, held in joined for each in held)]))
        else:
            outside.append(factor)
    return Mul(*outside, *(_connected_sum(ctx, sorted(own, key=str), held) for own, held in groups))


def _covers(ctx: Context, size: Size | None, index: Index) -> bool:
    return index.lies_in(size) or bool(
        index.number and ctx.signs(count(size) - index.number, 1, False) <= NONNEGATIVE
    )


def _connected_sum(ctx: Context, indices: list[Index], factors: list[Expr]) -> Expr:
    if not factors:
        return count(indices[0].size)
    whole = _labelled(ctx, indices, factors)
    if pair := reversed_order(indices, Mul(*factors)):  # of the two halves of a square, only one is kept
        other = _labelled(ctx, indices, list(Mul.make_args(pair[0])))
        if key(other) <= key(whole):
            both = total(ctx, indices, ctx.normal(pair[1]))
            return both / 2 if other == whole else both - other
    return whole


def _labelled(ctx: Context, indices: list[Index], factors: list[Expr]) -> Atom:
    """Bind the indices in an order that depends on the roles they play, and not on their names."""
    colours = {index: str(index.size) for index in indices}
    while len(set(colours.values())) < len(indices):
        ctx.spend(len(indices) * 2)
        roles = {
            index: (
                colours[index],
                sorted(key(each, {**colours, index: "*"}) for each in factors if index in free(each)),
            )
            for index in indices
        }
        ranks = sorted(roles.values())
        refined = {index: f"{index.size}/{ranks.index(roles[index]):03}" for index in indices}
        colours, is_stable = refined, len(set(refined.values())) == len(set(colours.values()))
        if is_stable:
            break
    ties = [list(same) for _, same in groupby(sorted(indices, key=colours.__getitem__), colours.__getitem__)]
    labellings = prod(factorial(len(same)) for same in ties)
    body, best = Mul(*factors), [index for same in ties for index in same]
    if 1 < labellings <= MAX_LABELLINGS:
        ctx.spend(labellings * len(factors))
        orders = (
            [index for same in choice for index in same] for choice in product(*map(permutations, ties))
        )
        best = min(
            orders, key=lambda order: key(body, {index: f"*{number}" for number, index in enumerate(order)})
        )
    return bind("sum", best, body)


def linear_in_choices(ctx: Context, term: Expr, chosen: Callable[[Atom], bool]) -> Expr | None:
    """If y takes only two values, any f(y) is linear in y: f(y) = (1 - y) f(0) + y f(1)."""
    for choice in reachable(term, "variable"):
        values = ctx.domains[choice.data].values or ()
        if len(values) != 2 or not chosen(choice):
            continue
        part = Mul(*(factor for factor in Mul.make_args(term) if choice in all_atoms(factor)))
        # Both f(0) and f(1) must exist, whichever y is. They do if nothing else in f is tied to y.
        is_alone = not any(
            each.head == "variable" and each.data == choice.data and each != choice
            for each in all_atoms(part)
        )
        if part != choice and is_alone and (choice.data not in ctx.constrained or _is_total(part, choice)):
            low, high = map(Rational, values)
            at_low, at_high = (substitute(part, {choice: value}) for value in (low, high))
            return term / part * ((high - choice) * at_low + (choice - low) * at_high) / (high - low)
    return None


def _is_total(expr: Expr, variable: Atom) -> bool:
    """Whether it is defined for every real value of the variable."""
    if expr == variable or variable not in all_atoms(expr):
        return True
    if isinstance(expr, Atom):
        return expr.head in ("exp", "erf", "abs") and _is_total(expr.operands[0], variable)
    if expr.is_Pow and not (is_a(expr.base, "exp") or (expr.exp.is_Integer and expr.exp > 0)):
        return False
    return all(_is_total(arg, variable) for arg in expr.args)


def summed_ranges(polynomial: Expr) -> list[Size]:
    return sorted(
        {
            index.size
            for each in ordered(atoms(polynomial))
            if each.head == "sum"
            for index in each.bound
            if index.size
        }
    )


def summand(ctx: Context, polynomial: Expr, index: Index) -> Expr:
    """A b(i) whose sum over i is the polynomial.

    Each term is taken as a sum over the same number of indices of this range, with constants padded
    as c = Σ c/n, and b averages over which of them is i. So b does not depend on how they were named.
    """
    opened = [
        merged(ctx, term, lambda each: any(own.size == index.size for own in each.bound))
        for term in terms_of(polynomial)
    ]
    degree = max(sum(own.size == index.size for own in indices) for indices, _ in opened)
    if not degree:
        return rational(ctx, polynomial / count(index.size))
    parts = []
    for term, (indices, body) in zip(terms_of(polynomial), opened, strict=True):
        candidates = [own for own in indices if own.size == index.size]
        parts.append((degree - len(candidates)) * term / count(index.size))
        for own in candidates:
            parts.append(total(ctx, [other for other in indices if other != own], rename(body, {own: index})))
    return rational(ctx, Add(*parts) / degree)


def central_summand(ctx: Context, term: Expr, index: Index) -> Expr:
    """A b(i) whose sum over i is the term, taking as i the index that cuts it into the smallest pieces."""
    indices, body = merged(ctx, term, lambda each: any(own.size == index.size for own in each.bound))
    choices = (
        total(ctx, [other for other in indices if other != own], rename(body, {own: index}))
        for own in indices
        if own.size == index.size
    )
    return min(
        choices,
        key=lambda choice: max((len(each.bound) for each in atoms(choice)), default=0),
        default=term / count(index.size),
    )
