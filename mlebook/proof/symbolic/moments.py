"""The normal form of an expectation: by linearity, then by independence, then from the law of one draw.

What is left is a "moment". It stands for a number, since the claim takes it to be finite or it is seen to be.
"""

from collections.abc import Sequence
from functools import cache, partial
from itertools import combinations

from sympy import Add, Expr, Mul

from mlebook.notation.library import LAWS
from mlebook.proof.symbolic.context import NONNEGATIVE, NONPOSITIVE, Context
from mlebook.proof.symbolic.laws import MAX_DEGREE, TOTALS, closed_form
from mlebook.proof.symbolic.outcomes import Drawn, Kind, Law, Member, closed, is_random
from mlebook.proof.symbolic.rational import partial_fractions, rational
from mlebook.proof.symbolic.sums import linear_in_choices, merged, total
from mlebook.proof.symbolic.terms import (
    ONE,
    ZERO,
    Atom,
    GiveUp,
    all_atoms,
    atom,
    atoms,
    count,
    delta,
    free,
    is_a,
    ordered,
    raised,
    rename,
    substitute,
)

Laws = Sequence[Law]


def expectation(ctx: Context, body: Expr, laws: Laws) -> Expr:
    varies = partial(is_random, laws=laws)
    terms = partial_fractions(ctx, ctx.normal(body), varies)
    return rational(ctx, Add(*(_of_term(ctx, term, laws) for term in terms)))


def _of_term(ctx: Context, term: Expr, laws: Laws) -> Expr:
    varies = partial(is_random, laws=laws)
    if simpler := _through_a_total(ctx, term, laws):
        return expectation(ctx, *simpler)
    indices, term = merged(ctx, term, varies)
    is_regular = any(law.name in ("regular", "support") for law in laws)  # its density must stay whole
    other = _without_squared_bars(term)
    if other != term or (not is_regular and (other := linear_in_choices(ctx, term, varies)) is not None):
        return total(ctx, indices, expectation(ctx, other, laws))
    product = Mul(*filter(varies, Mul.make_args(term)))
    if (question := ("mean", product, *laws)) not in ctx.memo:
        ctx.memo[question] = ctx.normal(_of_product(ctx, product, laws))
    constant = Mul(*(each for each in Mul.make_args(term) if not varies(each)))
    return total(ctx, indices, ctx.normal(constant * ctx.memo[question]))


def _without_squared_bars(term: Expr) -> Expr:
    powers = (each.as_base_exp() for each in Mul.make_args(term))
    return Mul(
        *(
            raised(base.operands[0], power - power % 2) * base ** (power % 2)
            if is_a(base, "abs") and power.is_Integer and power > 1
            else base**power
            for base, power in powers
        )
    )


def _through_a_total(ctx: Context, term: Expr, laws: Laws) -> tuple[Expr, Laws] | None:
    """A function of the sum of a sample, such as 1/ȳ, is a function of one draw from the law of that sum."""
    others = Mul(*(each for each in Mul.make_args(term) if not _is_power_of_a_sum(each)))
    for law in (each for each in laws if each.name in TOTALS and len(each.indices) == 1):
        for each in ordered(each for each in all_atoms(others) if each.head == "sum"):
            if each.operands[0] != law.entry(*each.bound) or not law.is_identical:
                continue
            name, *parameters = TOTALS[law.name](count(each.bound[0].size), *law.parameters)
            drawn = Drawn(f"{law.kind.drawn} summed to {each.bound[0].size}")
            ctx.domains[drawn] = LAWS[name].support
            new = Law(Kind(drawn, name, law.kind.groups), (), tuple(parameters))
            if not law.entries(changed := substitute(term, {each: new.entry()})):
                return changed, [new if other is law else other for other in laws]
    return None


def _is_power_of_a_sum(factor: Expr) -> bool:
    base, power = factor.as_base_exp()
    return is_a(base, "sum") and power.is_Integer and power > 0


def _of_product(ctx: Context, product: Expr, laws: Laws) -> Expr:
    if laws and laws[0].name == "support":
        return _integral(ctx, product, laws[0])
    own = [law for law in laws if law.entries(product)]
    if len(own) <= 1:
        return _of_one_variable(ctx, product, own[0]) if own else ONE
    if set(own[0].kind.groups).intersection(*(law.kind.groups for law in own)):
        for law in own:
            part = Mul(*filter(law.entries, Mul.make_args(product)))
            if not is_random(part, (other for other in own if other is not law)):
                return _of_one_variable(ctx, part, law) * _of_product(ctx, product / part, own)
    return _moment(ctx, product, own)


def _of_one_variable(ctx: Context, product: Expr, law: Law) -> Expr:
    parts: dict[Member, Expr] = {}
    for factor in Mul.make_args(product):
        member, *others = law.members(factor)
        if others or not set(member) <= free(factor):
            return _of_all_members(ctx, product, law)
        parts[member] = parts.get(member, ONE) * factor
    if len(parts) > 1:
        return _across_members(ctx, sorted(parts.items(), key=lambda pair: str(pair[0])), law)
    if law.name == "regular":
        (density,) = law.at(member)
        support = _support(ctx, law, density)
        return expectation(ctx, law.moved(product * density, (), support), [support])
    value = closed_form(ctx, product, law, member)
    return _moment(ctx, product, [law]) if value is None else value


def _across_members(ctx: Context, parts: list[tuple[Member, Expr]], law: Law) -> Expr:
    """E[g(y_i) h(y_j) ...] is a sum over the ways to group the factors.

    A group gives its joint cumulant if all its indices are equal, and nothing otherwise.
    """
    if len(parts) > MAX_DEGREE:
        raise GiveUp(f"expectations are worked out only for polynomials of degree {MAX_DEGREE} or less")

    @cache
    def cumulant(factors: tuple[Expr, ...]) -> Expr:
        splits = ((group, rest) for group, rest in _splits(factors) if rest)
        lower = Add(*(cumulant(group) * expectation(ctx, Mul(*rest), [law]) for group, rest in splits))
        return rational(ctx, expectation(ctx, Mul(*factors), [law]) - lower)

    @cache
    def mean(remaining: tuple[tuple[Member, Expr], ...]) -> Expr:
        terms = []
        for group, rest in _splits(remaining):
            ctx.spend(8)
            first = group[0][0]
            same = Mul(*(delta(*pair) for member, _ in group for pair in zip(first, member, strict=True)))
            if same != 0 and (own := cumulant(tuple(law.moved(part, first) for _, part in group))) != 0:
                terms.append(same * own * (mean(rest) if rest else ONE))
        return Add(*terms)

    return mean(tuple(parts))


def _splits(items: tuple) -> list[tuple[tuple, tuple]]:
    """Each group that holds the first item, with the items that are left."""
    places = range(1, len(items))
    return [
        ((items[0], *(items[k] for k in chosen)), tuple(items[k] for k in places if k not in chosen))
        for size in range(len(items))
        for chosen in combinations(places, size)
    ]


def _of_all_members(ctx: Context, product: Expr, law: Law) -> Expr:
    """The mean of a product with a factor for each member, such as exp Σ y_i, is the product of the means."""
    binders = [each for each in all_atoms(product) if each.head in ("sum", "prod") and law.entries(each)]
    if not binders or len(law.indices) != 1:
        return _moment(ctx, product, [law])
    index, each = ctx.fresh(ordered(binders)[0].bound[0].size), ONE
    for base, power in (factor.as_base_exp() for factor in Mul.make_args(product)):
        binder = Mul(*filter(law.entries, Mul.make_args(base.operands[0]))) if is_a(base, "exp") else base
        is_fit = is_a(binder, "sum") if binder != base else is_a(base, "prod") and power.is_Integer
        if not is_fit or [own.size for own in binder.bound] != [index.size]:
            return _moment(ctx, product, [law])
        body = ctx.opened(binder, [index])[1]
        each *= raised(body if binder == base else atom("exp", base.operands[0] / binder * body), power)
    if law.members(each) != {(index,)}:
        return _moment(ctx, product, [law])
    return atom("prod", expectation(ctx, each, [law]), bound=(index,))


def _support(ctx: Context, law: Law, density: Atom) -> Law:
    """The support of a regular model, which all variables with this density and range share."""
    slot = next(at for at, each in enumerate(density.operands[1:]) if law.entries(each))
    values = ctx.domains[law.kind.drawn]
    ctx.domains[drawn := Drawn(f"{density.data[0]} {values.lower} {values.upper} {values.integer}")] = values
    return Law(Kind(drawn, "support", (), (density.data, slot)))


def _integral(ctx: Context, product: Expr, support: Law) -> Expr:
    """The density integrates to 1 whatever its parameters are, and so each slope by them integrates to 0."""
    data, slot = support.kind.density
    if is_a(product, "unknown") and product.data == data:
        slopes, *arguments = product.operands
        point = arguments.pop(slot)
        indices, entry = ctx.opened(point) if is_a(point, "table") else ((), point)
        is_by_parameters = all(each.data != slot for each in atoms(slopes))
        if entry == support.entry(*indices) and is_by_parameters and not any(map(support.entries, arguments)):
            return ONE if slopes == 1 else ZERO
    return _moment(ctx, product, [support])


def _moment(ctx: Context, product: Expr, laws: Laws) -> Expr:
    if all(law.name in LAWS for law in laws) and not _is_tame(ctx, product, laws):
        raise GiveUp("an expectation has no closed form that the checker knows, and may be infinite")
    for law in laws:
        for member in law.members(product):
            law.at(member)

    def settled(body: Expr) -> Atom:
        moment = closed(
            ctx, "moment", body, [law.normal(ctx) for law in sorted(laws, key=lambda law: str(law.kind))]
        )
        ctx.memo["settled", moment] = True
        return moment

    base, power = product.as_base_exp()
    if power == 2 and is_a(base, "variable") and base.indices:  # a hypothesis on E[x_j x_k] covers E[x_j²]
        sizes = {index.size for rule in ctx.rules for factor in rule.factors for index in free(factor)}
        for size in sorted((each for each in sizes if each and base.indices[-1].lies_in(each)), key=str):
            other = ctx.fresh(size)
            general = settled(base * base.rebuilt((), (*base.indices[:-1], other)))
            if general not in all_atoms(value := ctx.normal(general)):
                return rename(value, {other: base.indices[-1]})
    return settled(product)


def _is_tame(ctx: Context, expr: Expr, laws: Laws) -> bool:
    """Whether it grows no faster than a polynomial. Every named law has all its moments."""
    unbounded = [law for law in laws if law.name not in ("bernoulli", "binomial", "categorical")]
    if not is_random(expr, unbounded) or is_a(expr, "variable", "erf", "sin", "cos", "arctan"):
        return True
    if is_a(expr, "exp"):
        return ctx.signs(expr.operands[0], 1, False) <= NONPOSITIVE
    if expr.is_Pow and expr.exp < 0:
        return ctx.signs(expr.base**2 - 1, 1, False) <= NONNEGATIVE
    if is_a(expr, "log") and not ctx.signs(expr.operands[0] - 1, 1, False) <= NONNEGATIVE:
        return False
    if isinstance(expr, Atom):
        is_slow = expr.head in ("log", "abs", "sum")
        return is_slow and _is_tame(ctx, ctx.opened(expr)[1], laws)
    return all(_is_tame(ctx, each, laws) for each in expr.args)
