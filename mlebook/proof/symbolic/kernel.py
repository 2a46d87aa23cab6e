"""The only place where a step becomes proved.

A step is proved when every condition for its two sides to be defined is proved, and then the relation is.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from sympy import Expr

from mlebook.notation.shapes import subtract
from mlebook.notation.tree import Problem
from mlebook.proof.symbolic import (
    bounds,
    calculus,
    chance,
    choices,
    implications,
    inequalities,
    matrices,
    normal,
    optima,
    splitting,
    summits,
)
from mlebook.proof.symbolic.context import NONNEGATIVE, NONZERO, POSITIVE, OutOfWork, Signs
from mlebook.proof.symbolic.convexity import convex_bounds
from mlebook.proof.symbolic.extrema import by_extrema
from mlebook.proof.symbolic.hypotheses import SIGNS, Hypothesis, apply_definiteness, assume, lowered
from mlebook.proof.symbolic.lowering import Condition, Env, Lowering
from mlebook.proof.symbolic.suppositions import (
    Prover,
    tried,
)
from mlebook.proof.symbolic.terms import Atom, GiveUp, all_atoms, atom, is_a

WORK = 80_000
DEPTHS = (1, 2, 4)
CHOICES = ("cases", "greatest", "optimum", "ratio")
THEORY = calculus.THEORY | chance.THEORY | choices.THEORY
_NEEDS = choices.NEEDS | {
    "positive": "${} > 0$",
    "nonnegative": r"${} \ge 0$",
    "nonzero": r"${} \ne 0$",
    "within": "${}$ to lie in its range",
    "invertible": "${}$ to be invertible",
    "whole": "${}$ to be a whole number",
    "convergent": "${}$ to converge absolutely",
    "constant": "${}$ not to vary",
    **dict.fromkeys(["power", "whole power", "varying base", "varying exponent"], "${} > 0$"),
}


@dataclass(frozen=True)
class Attempt:
    proved: bool = False
    needs: tuple[str, ...] = ()  # conditions that could not be proved
    obstacle: str = ""
    unmet: frozenset[str] = frozenset()  # what those conditions are on, as it was written


def prove(problem: Problem, work: int = WORK) -> Attempt:
    """Try with every size symbolic; then, if some are plain numbers, with their ranges written out."""
    attempt = _Prover(problem, work, unroll=False).attempt()
    if not attempt.proved and any(not size.name for size in problem.ranges()):
        second = _Prover(problem, work, unroll=True).attempt()
        return second if second.proved else attempt
    return attempt


class _Prover(Prover):
    def __init__(self, problem: Problem, work: int, unroll: bool) -> None:
        super().__init__(THEORY, work, unroll)
        self.problem = problem
        self.winners = {}
        self.needs: Mapping[str, str] = {}
        self.domains |= {name: size.domain for name, size in problem.sizes.items()}

    def normal(self, expr: Expr) -> Expr:
        return normal.normal(self, expr)

    def signs(self, expr: Expr, depth: int = 2, strict: bool = True) -> Signs:
        return inequalities.signs(self, expr, depth, strict)

    def is_zero(self, expr: Expr) -> bool:
        return normal.is_zero(self, expr)

    def attempt(self) -> Attempt:
        try:
            holds = self.argue()
        except (GiveUp, OutOfWork, RecursionError) as error:
            obstacle = (
                str(error) if isinstance(error, GiveUp) else "the limit on work for one step was reached"
            )
            return Attempt(False, tuple(filter(None, self.needs)), obstacle, frozenset(self.needs.values()))
        return (
            Attempt(True)
            if holds
            else Attempt(False, tuple(filter(None, self.needs)), "", frozenset(self.needs.values()))
        )

    def argue(self) -> bool:
        problem = self.problem
        env = {index: self.fresh(index.dim.size) for index in problem.claim.indices}
        if not problem.premises and not any(node.op in CHOICES for node in problem.claim.nodes()):
            claim = self.lowered(env)  # first, since it may bring the supports of its random variables
            assume(self, problem, self.is_met)
            return self.concludes(*claim, [])
        assume(self, problem, self.is_met)
        outer = splitting.singled_out(self, env)
        tests, kinks = splitting.splits(self, outer)
        if kinks and tried(self, WORK // 3, splitting.in_all_cases, self, tests, outer, self.follows):
            return True
        return splitting.in_all_cases(self, [*kinks, *tests], outer, self.follows)

    def follows(self, env: Env) -> bool:
        """Premises are supposed only once they are all proved to be defined without each other."""
        claim, written = self.problem.claim, self.problem.premises
        premises = [lowered(self, self.problem, each, env) for each in written]
        if not self.are_met([each for premise in premises for each in premise.conditions], []):
            return False
        if len(written) == 1 and written[0].left.is_scalar and claim.left.is_scalar:
            if tried(self, WORK // 4, self.is_lower_elsewhere, premises[0], env):
                return True
            premises = [tried(self, WORK // 20, self.simplified, premises[0], env) or premises[0]]
        if not all(implications.suppose_signs(self, each) for each in premises):
            return True  # they fail in this case; that they hold somewhere is the evaluator's to show
        if tried(self, WORK // 3, optima.have_same_maximisers, self, claim, env):
            return True
        return self.concludes(
            *self.lowered(env), [each.difference for each in premises if each.relation == "="]
        )

    def simplified(self, premise: Hypothesis, env: Env) -> Hypothesis | None:
        return implications.about_a_root(self, premise, self.lowered(env)[0])

    def is_lower_elsewhere(self, premise: Hypothesis, env: Env) -> bool:
        """x ≠ a implies f(x) < f(a), if a is the one maximiser."""
        relation = self.problem.claim.relation
        if premise.relation != "!=" or relation not in ("<", ">"):
            return False
        difference, _, conditions = self.lowered(env)
        height = difference if relation == "<" else -difference
        return all(map(self.is_met, conditions)) and any(
            self.is_zero(x.put(self, height, root))
            and tried(self, WORK, summits.by_slopes, self, height, x, root, True)
            for x, root in implications.crossings(self, premise.difference, premise.difference)
        )

    def lowered(self, env: Env) -> tuple[Expr, list[Expr], list[Condition]]:
        """The claim's difference, its sides if they are scalars, and what they need to be defined."""
        lowering, claim = Lowering(self), self.problem.claim
        difference = lowering.whole(subtract(claim.left, claim.right), env)
        sides = [lowering.whole(side, env) for side in (claim.left, claim.right) if claim.left.is_scalar]
        return difference, sides, lowering.conditions

    def concludes(
        self, difference: Expr, sides: list[Expr], conditions: list[Condition], zeros: list[Expr]
    ) -> bool:
        if not self.are_met(conditions, zeros):
            return False
        relation = self.problem.claim.relation
        if self.problem.premises and implications.given(
            self, zeros, partial(implications.concludes, self, difference, relation)
        ):
            return True
        if zeros and relation == "=":
            return False
        return implications.given(self, zeros, partial(self.holds, difference, relation, sides)) or (
            implications.in_each_piece(self, difference, relation)
        )

    def are_met(self, conditions: list[Condition], zeros: list[Expr]) -> bool:
        """Each that is not is noted in `needs`."""
        unmet: dict[str, str] = {}
        self.needs = unmet
        for condition in dict.fromkeys(conditions):  # inner ones first
            need = _NEEDS.get(condition.kind, "${}$ to be " + condition.kind).format(
                condition.source or r"\text{an argument}"
            )
            if need in unmet:
                continue
            unmet[need] = condition.source
            if self.is_met(condition) or (
                zeros and implications.given(self, zeros, partial(self.is_met, condition))
            ):
                del unmet[need]
        return not unmet

    def has_sign(self, expr: Expr, allowed: Signs) -> bool:
        return any(self.is_within(self.signs(expr, depth, 0 not in allowed), allowed) for depth in DEPTHS)

    @staticmethod
    def is_within(found: Signs, allowed: Signs) -> bool:
        return (
            bool(found) and found <= allowed
        )  # no sign at all would mean that the expression is nowhere defined

    def is_met(self, condition: Condition) -> bool:
        if rule := self.theory.conditions.get(condition.kind):
            return rule(self, condition)
        first = condition.operands[0]
        match condition.kind:
            case "kink" | "determinant":  # these matter only under a derivative
                return True
            case "invertible":
                return matrices.is_invertible(self, first)
            case "within":
                return self.has_sign(first, POSITIVE if condition.operands[1] else NONNEGATIVE)
            case "whole":
                return self.is_whole(first)
            case "positive" | "varying exponent":
                return self.has_sign(first, POSITIVE)
            case "nonnegative" | "nonzero":
                return self.has_sign(first, NONNEGATIVE if condition.kind == "nonnegative" else NONZERO)
            case "power" | "varying base":
                exponent, is_still = condition.operands[1], condition.kind == "power"
                if self.has_sign(first, POSITIVE):
                    return True
                if self.is_whole(exponent):
                    return self.has_sign(exponent, NONNEGATIVE if is_still else POSITIVE) or self.has_sign(
                        first, NONZERO
                    )
                return is_still and self.has_sign(first, NONNEGATIVE) and self.has_sign(exponent, POSITIVE)
        return False

    def is_whole(self, expr: Expr) -> bool:
        if isinstance(expr, Atom):
            if expr.head == "variable":
                return self.domains[expr.data].integer
            return expr.head in ("delta", "index") or (expr.head == "sum" and self.is_whole(expr.operands[0]))
        if expr.is_Rational or (expr.is_Pow and expr.exp < 0):
            return bool(expr.is_Integer)
        return all(map(self.is_whole, expr.args))

    def holds(self, difference: Expr, relation: str, sides: list[Expr] | None = None) -> bool:
        """`sides` are given if the relation is the claim itself."""
        is_array = is_a(difference, "table")
        if relation == "=":
            return self.vanishes(self.normal(self.opened(difference)[1] if is_array else difference))
        allowed = SIGNS[relation]
        if is_array and relation == "!=":
            return self.has_sign(matrices.squared_length(self, difference), POSITIVE)
        if is_array and not matrices.is_symmetric(self, difference):
            return False
        for depth in DEPTHS:
            if depth == DEPTHS[1] and sides is not None:
                apply_definiteness(self, self.problem.claim)
            for argument in self.arguments(difference, sides or [], depth, strict=0 not in allowed):
                with self.rationed(WORK // 4):
                    if any(self.is_within(found, allowed) for found in argument):
                        return True
        return 0 in allowed and not is_array and self.is_zero(difference)

    def arguments(
        self, difference: Expr, sides: list[Expr], depth: int, strict: bool
    ) -> Iterator[Iterator[Signs]]:
        """Each argument yields signs that the left side minus the right is certain to lie within."""
        if is_a(difference, "table"):
            yield (matrices.definiteness(self, table, depth, strict) for table in [difference])
            return
        if depth == DEPTHS[0]:
            yield bounds.as_written(self, difference, depth, strict)
        yield (self.signs(form, depth, strict) for form in [difference])
        if depth == DEPTHS[0]:
            yield (self.signs(form, DEPTHS[1], strict) for form in convex_bounds(self, difference))
            yield from (bound(self, difference, DEPTHS[1], strict) for bound in self.theory.bounds)
        if depth == DEPTHS[1]:
            yield bounds.as_written(self, difference, depth, strict)
            yield (self.signs(form, depth, strict) for form in bounds.tangent_bounds(self, difference))
            if sides and all(self.signs(side, 1) == POSITIVE for side in sides):
                yield by_extrema(self, atom("log", sides[0]) - atom("log", sides[1]), depth)
            yield by_extrema(self, difference, depth)

    def vanishes(self, entry: Expr) -> bool:
        """R = 0 follows from MR = 0 for an invertible M, and the product may have one inverse fewer."""
        if not any(each.head == "inverse" for each in all_atoms(entry)):
            return self.is_zero(entry)
        forms = [entry]
        for _ in range(3):
            if any(normal.is_zero(self, form, 1) for form in forms):
                return True
            forms = sorted(
                {each for form in forms for each in matrices.multiples(self, form)}, key=matrices.bulk
            )[:3]
        return any(form == 0 for form in forms) or self.is_zero(entry)
