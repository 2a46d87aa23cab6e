"""Hypotheses, turned into rewrite rules and facts about signs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations

from sympy import Expr, Mul, Rational

from mlebook.notation import shapes
from mlebook.notation.tree import Node, Problem, Relation, Variable
from mlebook.proof.symbolic import matrices
from mlebook.proof.symbolic.context import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    Context,
    Rule,
    Signs,
)
from mlebook.proof.symbolic.lowering import Condition, Env, Lowering
from mlebook.proof.symbolic.rational import coefficients, factorise, numerator, rational
from mlebook.proof.symbolic.rules import solve
from mlebook.proof.symbolic.signs import by_form, domain, multiplied, powered
from mlebook.proof.symbolic.terms import (
    Atom,
    GiveUp,
    all_atoms,
    atom,
    atoms,
    free,
    is_a,
    is_general_entry,
    ordered,
    place,
    rename,
)

MAX_VECTORS = 4
WORK_PER_HYPOTHESIS = 8_000
# What each relation says of the left side minus the right.
SIGNS = {
    **dict.fromkeys([">", "succ"], POSITIVE),
    **dict.fromkeys([">=", "succeq"], NONNEGATIVE),
    **dict.fromkeys(["<", "prec"], NEGATIVE),
    **dict.fromkeys(["<=", "preceq"], NONPOSITIVE),
    "!=": NONZERO,
}
_IMPLIED = {"positive": POSITIVE, "nonnegative": NONNEGATIVE, "nonzero": NONZERO, "invertible": NONZERO}
Fact = tuple[Expr, Signs]


@dataclass(frozen=True)
class Hypothesis:
    relation: str
    difference: Expr  # the left side minus the right, with a fresh name for each free index
    conditions: list[Condition] = field(default_factory=list)
    determinant: Expr | None = None  # of a definite matrix, taken the way round that makes it positive

    @property
    def owed(self) -> list[Condition]:
        return [each for each in self.conditions if not each.is_implied]


def assume(ctx: Context, problem: Problem, is_met: Callable[[Condition], bool]) -> None:
    """A hypothesis holds, so what the user wrote is defined. Its lowered form may need more than that.

    The slope of |x|³ exists at 0, but is lowered to a quotient by x. Such a hypothesis waits until the
    others prove what it owes, and is left out if they never do.
    """
    pending: list[Hypothesis] = []
    for hypothesis in problem.hypotheses:
        mentioned = hypothesis.left.free | hypothesis.right.free
        ctx.constrained |= {item.key for item in mentioned if isinstance(item, Variable)}
        with suppress(GiveUp):
            pending.append(lowered(ctx, problem, hypothesis, {}))

    for each in (each for each in list(pending) if each.relation in ("<", ">")):
        gap = min(SIGNS[each.relation]) * each.difference
        if is_met(Condition("whole", (gap,), "")):  # a whole number above 0 is at least 1
            pending.append(Hypothesis(">=", gap - 1, each.conditions))

    def is_paid(hypothesis: Hypothesis) -> bool:
        with ctx.rationed(WORK_PER_HYPOTHESIS):
            return all(map(is_met, hypothesis.owed))
        return False

    facts = [*ctx.facts, *((room, NONNEGATIVE) for room in ctx.supports.values())]
    vectors: list[Atom] = []
    ready = [each for each in pending if not each.owed]
    while True:
        pending = [each for each in pending if each not in ready]
        _adopt(ctx, ready, facts, vectors)
        if not (ready := list(filter(is_paid, pending))):
            return
        ctx.memo.clear()


def suppose(ctx: Context, *hypotheses: Hypothesis, name: Atom | None = None) -> bool:
    """Add relations that are known to be defined. False if an equation cannot be solved for `name`."""
    mentioned = (each for one in hypotheses for each in all_atoms(one.difference))
    ctx.constrained |= {each.data for each in mentioned if each.head == "variable"}
    rules = len(ctx.rules)
    ctx.memo.clear()
    _adopt(ctx, list(hypotheses), list(ctx.facts), [], name)
    ctx.memo.clear()
    return name is None or len(ctx.rules) > rules


def _solve_for(ctx: Context, zero: Expr, name: Atom) -> tuple[Atom, Expr] | None:
    """a x + b = 0 gives x = -b/a, if a is not zero and neither holds x."""
    parts = coefficients(top := numerator(ctx, zero), name)
    if not parts or len(parts) != 2 or any(not index.is_fixed for index in free(top) - name.loose):
        return None
    if any(each.data == name.data for part in parts for each in all_atoms(part)) or 0 in ctx.signs(parts[1]):
        return None
    ctx.rules.append(Rule((), (name,), value := rational(ctx, -parts[0] / parts[1])))
    return name, value


def lowered(ctx: Context, problem: Problem, hypothesis: Relation, shared: Env) -> Hypothesis:
    wants_determinants = any(node.op in ("inverse", "det") for node in problem.claim.nodes())
    lowering, determinant = Lowering(ctx), None
    env = {index: ctx.fresh(index.dim.size) for index in hypothesis.indices} | dict(shared)
    difference = lowering.whole(shapes.subtract(hypothesis.left, hypothesis.right), env)
    if wants_determinants and hypothesis.relation in ("succ", "prec"):
        larger, smaller = (hypothesis.left, hypothesis.right)[:: 1 if hypothesis.relation == "succ" else -1]
        is_against_zero = lowering.whole(smaller, env).operands[0] == 0
        matrix = larger if is_against_zero else shapes.subtract(larger, smaller)
        determinant = lowering.whole(Node("det", matrix), env)
    return Hypothesis(hypothesis.relation, difference, list(dict.fromkeys(lowering.conditions)), determinant)


def _adopt(
    ctx: Context,
    hypotheses: list[Hypothesis],
    facts: list[Fact],
    vectors: list[Atom],
    name: Atom | None = None,
) -> None:
    """Add to the facts so far, and to the vectors known not to be zero."""
    zeros: list[Expr] = []
    for hypothesis in hypotheses:
        difference, relation = hypothesis.difference, hypothesis.relation
        facts += _implied(hypothesis)
        if relation == "=":
            zeros.append(ctx.opened(difference)[1] if is_a(difference, "table") else difference)
        elif not is_a(difference, "table"):
            facts.append((difference, SIGNS[relation]))
        elif relation == "!=":
            facts.append((matrices.squared_length(ctx, difference), POSITIVE))
            vectors += [difference] * (len(difference.bound) == 1)
        else:
            (row, column), entry = ctx.opened(difference)
            zeros.insert(0, entry - rename(entry, {row: column, column: row}))
            ctx.definite.append((difference, SIGNS[relation]))
            facts += matrices.known_minors(ctx, difference, SIGNS[relation])
    forms = [
        (matrices.quadratic_form(ctx, table, vector), known)
        for table, known in ctx.definite
        for vector in (None, *vectors)
        if not vector or vector.bound[0].size == table.bound[0].size
    ]
    zeros = [zero for zero in zeros if not _is_symmetry(ctx, zero)]
    _relearn(ctx, facts + forms)
    for zero in (each for general in zeros for each in _written_out(ctx, general)):
        with suppress(GiveUp):
            if (value := ctx.normal(zero)) == 0:
                continue
            if solved := _solve_for(ctx, value, name) if name else solve(ctx, value):
                facts += _bounds(ctx, *solved)
                ctx.memo.clear()
                _relearn(ctx, facts + forms)
            else:
                ctx.equations.append(numerator(ctx, value))
    _renew_equations(ctx)


def _renew_equations(ctx: Context) -> None:
    with suppress(GiveUp):  # a later rule may have replaced a name in an earlier equation
        rewritten = [numerator(ctx, ctx.normal(each)) for each in list(ctx.equations)]
        ctx.equations += [
            each for each in dict.fromkeys(rewritten) if each != 0 and each not in ctx.equations
        ]


def _implied(hypothesis: Hypothesis) -> Iterator[Fact]:
    """What follows from its being defined, as x > 0 does from log x = 10, or from its being definite."""
    for each in hypothesis.conditions:
        if each.is_implied and each.kind in _IMPLIED:
            operand = each.operands[0]
            yield atom("det", operand) if each.kind == "invertible" else operand, _IMPLIED[each.kind]
    if hypothesis.determinant is not None:
        yield hypothesis.determinant, POSITIVE


def apply_definiteness(ctx: Context, claim: Relation) -> None:
    """Add uᵀMu for each definite M and the claim's own vectors u.

    The claim's conditions must be proved first: these facts take it that each u is defined.
    """
    if any(node.op in ("cases", "optimum") for node in claim.nodes()):
        return  # a part of these need not be defined everywhere
    lowering = Lowering(ctx)
    columns = [node for node in claim.nodes() if node.shape[1].is_one and not node.is_scalar and node.source]
    closed = {node.source: node for node in columns if all(isinstance(each, Variable) for each in node.free)}
    for table, known in ctx.definite:
        fitting = [node for node in closed.values() if node.shape[0].size == table.bound[0].size]
        named = sorted(fitting, key=lambda node: len(node.source))[:3]
        vectors = [node for node in fitting if node.op in ("variable", "add")][:MAX_VECTORS]
        for node in (*vectors, *(shapes.subtract(*pair) for pair in combinations(named, 2))):
            _learn(ctx, matrices.quadratic_form(ctx, table, lowering.whole(node, {})), known | {0})


def _written_out(ctx: Context, expr: Expr) -> list[Expr]:
    for index in sorted(free(expr), key=str):
        if not index.is_fixed and (places := ctx.places(index.size)):
            return [
                each for number in places for each in _written_out(ctx, rename(expr, {index: place(number)}))
            ]
    return [expr]


def _is_symmetry(ctx: Context, zero: Expr) -> bool:
    """Note A_ij = A_ji, which no rule could use without looping."""
    for entry in filter(is_general_entry, ordered(atoms(zero))):
        row, column = entry.indices[-2:]
        scale = zero.coeff(entry)
        if (
            row.size == column.size
            and scale.is_Rational
            and scale
            and zero == scale * (entry - rename(entry, {row: column, column: row}))
        ):
            ctx.symmetric.append(entry)
            ctx.memo.clear()
            return True
    return False


def _bounds(ctx: Context, solved: Atom, value: Expr) -> list[Fact]:
    """What was known of an atom is now known of the value that replaces it."""
    ends = domain(ctx, solved)
    facts = [(value, by_form(ctx, solved))]
    for end, side in ((ends.lower, POSITIVE), (ends.upper, NEGATIVE)):
        if end:
            facts.append((value - Rational(end.value), side if end.strict else side | {0}))
    return facts


def _relearn(ctx: Context, facts: list[Fact]) -> None:
    ctx.facts.clear()
    for general, known in facts:
        with suppress(GiveUp):  # one fact that cannot be used does not spoil the others
            _learn(ctx, general, known)


def _learn(ctx: Context, general: Expr, signs: Signs) -> None:
    """Keep a fact as a polynomial, with the factors of known sign divided out. It must be defined."""
    for fact in _written_out(ctx, general):
        constant, factors = factorise(ctx, ctx.normal(fact))
        known, unknown, found = multiplied(signs, by_form(ctx, constant)), [], []
        for factor, power in factors:
            own = by_form(ctx, factor)
            if 0 in own and 0 not in known and power > 0:
                own -= {0}
                found.append((factor, own))
            if (own := powered(own, power)) in (POSITIVE, NEGATIVE):
                known = multiplied(known, own)
            elif power.is_Integer:
                unknown.append(factor if power.is_odd else factor**2)
            else:
                known |= {-1, 0, 1}
        if unknown and len(known) < 3:
            found.append((rational(ctx, Mul(*unknown)), known))
        ctx.facts += [each for each in dict.fromkeys(found) if each not in ctx.facts]
