"""The only place where a step becomes proved.

A step is proved when every condition for its two sides to be defined is proved, and then the relation is.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from sympy import Expr

from mlebook.notation.shapes import subtract
from mlebook.notation.tree import Problem
from mlebook.proof.symbolic import bounds, calculus, chance, choices, inequalities, matrices, normal
from mlebook.proof.symbolic.context import NONNEGATIVE, NONZERO, POSITIVE, Context, OutOfWork, Signs
from mlebook.proof.symbolic.convexity import convex_bounds
from mlebook.proof.symbolic.extrema import by_extrema
from mlebook.proof.symbolic.hypotheses import SIGNS, apply_definiteness, assume
from mlebook.proof.symbolic.lowering import Condition, Lowering
from mlebook.proof.symbolic.terms import Atom, GiveUp, all_atoms, atom, is_a, key

WORK = 80_000
DEPTHS = (1, 2, 4)
THEORY = calculus.THEORY | chance.THEORY | choices.THEORY
_NEEDS = {
    "positive": "${} > 0$",
    "nonnegative": r"${} \ge 0$",
    "nonzero": r"${} \ne 0$",
    "within": "${}$ to lie in its range",
    "invertible": "${}$ to be invertible",
    "whole": "${}$ to be a whole number",
    "constant": "${}$ not to vary",
    **dict.fromkeys(["power", "varying base", "varying exponent"], "${} > 0$"),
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


class _Prover(Context):
    def __init__(self, problem: Problem, work: int, unroll: bool) -> None:
        super().__init__(THEORY, work, unroll)
        self.problem = problem
        self.sides: list[Expr] = []
        self.domains |= {name: size.domain for name, size in problem.sizes.items()}

    def normal(self, expr: Expr) -> Expr:
        return normal.normal(self, expr)

    def signs(self, expr: Expr, depth: int = 2, strict: bool = True) -> Signs:
        return inequalities.signs(self, expr, depth, strict)

    def is_zero(self, expr: Expr) -> bool:
        return normal.is_zero(self, expr)

    def attempt(self) -> Attempt:
        needs: dict[str, str] = {}
        try:
            if self.problem.premises:
                raise GiveUp("the checker does not yet prove implications")
            lowering = Lowering(self)
            claim = self.problem.claim
            indices = {index: self.fresh(index.dim.size) for index in claim.indices}
            difference = lowering.whole(subtract(claim.left, claim.right), indices)
            if claim.left.is_scalar:
                self.sides = [lowering.whole(side, indices) for side in (claim.left, claim.right)]
            assume(self, self.problem, self.is_met)
            for condition in dict.fromkeys(lowering.conditions):  # inner ones first
                need = _NEEDS.get(condition.kind, "${}$ to be " + condition.kind).format(
                    condition.source or r"\text{an argument}"
                )
                if need in needs:
                    continue
                needs[need] = condition.source
                if self.is_met(condition):
                    del needs[need]
            holds = not needs and self.holds(difference, self.problem.claim.relation)
        except (GiveUp, OutOfWork, RecursionError) as error:
            obstacle = (
                str(error) if isinstance(error, GiveUp) else "the limit on work for one step was reached"
            )
            return Attempt(False, tuple(filter(None, needs)), obstacle, frozenset(needs.values()))
        return Attempt(holds, tuple(needs), "", frozenset(needs.values()))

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

    def holds(self, difference: Expr, relation: str) -> bool:
        is_array = is_a(difference, "table")
        if relation == "=":
            return self.vanishes(self.normal(self.opened(difference)[1] if is_array else difference))
        allowed = SIGNS[relation]
        if is_array and relation == "!=":
            return self.has_sign(matrices.squared_length(self, difference), POSITIVE)
        if is_array and not matrices.is_symmetric(self, difference):
            return False
        for depth in DEPTHS:
            if depth == DEPTHS[1]:
                apply_definiteness(self, self.problem.claim)
            for argument in self.arguments(difference, depth, strict=0 not in allowed):
                with self.rationed(WORK // 4):
                    if any(self.is_within(found, allowed) for found in argument):
                        return True
        return 0 in allowed and not is_array and self.is_zero(difference)

    def arguments(self, difference: Expr, depth: int, strict: bool) -> Iterator[Iterator[Signs]]:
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
            left, right = self.sides
            if self.signs(left, 1) == self.signs(right, 1) == POSITIVE:
                yield by_extrema(self, atom("log", left) - atom("log", right), depth)
            yield by_extrema(self, difference, depth)

    def vanishes(self, entry: Expr) -> bool:
        """R = 0 follows from MR = 0 for an invertible M, and the product may have one inverse fewer."""
        if not any(each.head == "inverse" for each in all_atoms(entry)):
            return self.is_zero(entry)
        forms = [entry]
        for _ in range(3):
            if any(normal.is_zero(self, form, 1) for form in forms):
                return True
            forms = sorted({each for form in forms for each in matrices.multiples(self, form)}, key=_size)[:3]
        return any(form == 0 for form in forms) or self.is_zero(entry)


def _size(expr: Expr) -> tuple[int, str]:
    return len(key(expr)), key(expr)
