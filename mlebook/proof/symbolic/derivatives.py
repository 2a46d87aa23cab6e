"""The chain rule, and a table of derivatives."""

from collections.abc import Callable

from sympy import Add, Expr, Mul, Rational

from mlebook.proof.symbolic.context import Context
from mlebook.proof.symbolic.terms import ZERO, Atom, GiveUp, Index, all_atoms, atom, is_a, raised

SLOPES: dict[str, Callable[[Atom, Expr], Expr]] = {
    "exp": lambda value, _: value,
    "log": lambda _, u: raised(u, -1),
    "abs": lambda value, u: value * raised(u, -1),
    "erf": lambda _, u: 2 * atom("exp", -(u**2)) * atom("power", atom("pi"), Rational(-1, 2)),
    "sin": lambda _, u: atom("cos", u),
    "cos": lambda _, u: -atom("sin", u),
    "arctan": lambda _, u: raised(1 + u**2, -1),
    "gamma": lambda value, u: value * atom("polygamma", u, data=0),
    "polygamma": lambda value, u: atom("polygamma", u, data=value.data + 1),
}


def derivative(ctx: Context, expr: Expr, by: Atom) -> Expr:
    done: dict[Expr, Expr] = {by: Rational(1)}

    def d(part: Expr) -> Expr:
        if by not in all_atoms(part):
            return ZERO
        if part not in done:
            ctx.spend(4 + len(part.args) ** 2)
            done[part] = of_atom(part) if isinstance(part, Atom) else of_arithmetic(part)
        return done[part]

    def of_arithmetic(part: Expr) -> Expr:
        args = part.args
        if part.is_Add:
            return Add(*map(d, args))
        if part.is_Mul:
            return Add(*(Mul(*args[:k], d(arg), *args[k + 1 :]) for k, arg in enumerate(args)))
        return part.exp * raised(part.base, part.exp - 1) * d(part.base)

    def summed(body: Expr, *bound: Index) -> Expr:
        return atom("sum", body, bound=bound) if bound and body != 0 else body

    def of_atom(value: Atom) -> Expr:
        first, *others = value.operands
        match value.head:
            case "sum":
                return summed(d(first), *value.bound)
            case "prod":
                return value * summed(d(first) * raised(first, -1), *value.bound)
            case "power":
                exponent = others[0]
                return exponent * atom("power", first, exponent - 1) * d(first) + value * atom(
                    "log", first
                ) * d(exponent)
            case "inverse":  # d(M⁻¹) = -M⁻¹ dM M⁻¹
                (left, right), entry = ctx.opened(first)
                row, column = value.indices
                outer = atom("inverse", first, indices=(row, left)) * atom(
                    "inverse", first, indices=(right, column)
                )
                return -summed(outer * d(entry), left, right)
            case "det":  # d(det M) = det M tr(M⁻¹ dM)
                (row, column), entry = ctx.opened(first)
                return value * summed(atom("inverse", first, indices=(column, row)) * d(entry), row, column)
            case "unknown":  # its first operand lists the partial derivatives taken so far
                parts = []
                for slot, argument in enumerate(others):
                    indices, entry = ctx.opened(argument) if is_a(argument, "table") else ((), argument)
                    partial = value.rebuilt((first * atom("slot", data=slot, indices=indices), *others))
                    parts.append(summed(partial * d(entry), *indices))
                return Add(*parts)
        if rule := ctx.theory.slopes.get(value.head):
            return rule(ctx, value, d)
        if value.head not in SLOPES:
            raise GiveUp("the checker has no rule for this derivative")
        return SLOPES[value.head](value, first) * d(first)

    return d(expr)
