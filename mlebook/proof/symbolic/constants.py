"""The sign of an expression with no variable in it, by interval arithmetic."""

from collections.abc import Iterator
from functools import reduce
from itertools import count
from operator import add, mul
from typing import Any

from mpmath.ctx_iv import MPIntervalContext
from sympy import Expr

from mlebook.proof.symbolic.context import NEGATIVE, POSITIVE, Context, Signs
from mlebook.proof.symbolic.terms import Atom, GiveUp, all_atoms

LARGEST = {"exp": 1000, "erf": 8, "log": float("inf")}  # of an argument
_INTERVALS = MPIntervalContext()
_INTERVALS.prec = 256


def by_intervals(ctx: Context, polynomial: Expr, depth: int, strict: bool) -> Iterator[Signs]:
    if all(each.head in (*LARGEST, "pi") for each in all_atoms(polynomial)):
        ctx.spend(50)
        if 0 not in (bounds := _enclosure(polynomial)):
            yield POSITIVE if bounds.a > 0 else NEGATIVE


def _enclosure(expr: Expr) -> Any:
    if expr.is_Rational:
        return _INTERVALS.mpf(expr.p) / expr.q
    if expr.is_Add or expr.is_Mul:
        return reduce(add if expr.is_Add else mul, map(_enclosure, expr.args))
    if not isinstance(expr, Atom):
        base = _enclosure(expr.base)
        if expr.exp.is_Integer:
            return base ** int(expr.exp)
        if not base.a > 0:
            raise GiveUp("a root of what may be negative")
        return _INTERVALS.exp(_INTERVALS.log(base) * _enclosure(expr.exp))
    if expr.head == "pi":
        return +_INTERVALS.pi
    argument = _enclosure(expr.operands[0])
    if not abs(argument).b < LARGEST[expr.head] or (expr.head == "log" and 0 in argument):
        raise GiveUp("an argument is out of range")
    return {"exp": _INTERVALS.exp, "erf": _erf, "log": lambda x: _INTERVALS.log(abs(x))}[expr.head](argument)


def _erf(x: Any) -> Any:
    """Its series alternates, and shrinks past k = x²; so the rest is smaller than the last term."""
    total = term = x
    for k in count(1):
        term *= -(x**2) / k
        total += term / (2 * k + 1)
        if k > (x**2).b and abs(term).b < 2.0**-120:
            break
    return (total + abs(term) * _INTERVALS.mpf([-1, 1])) * 2 / _INTERVALS.sqrt(_INTERVALS.pi)
