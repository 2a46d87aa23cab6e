"""The body of an integral or a series as a plain function, quick enough to call thousands of times."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import partial
from typing import Any

from mpmath import mp, mpf

from mlebook.notation.tree import Node, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined
from mlebook.proof.numeric.choices import SIGNS
from mlebook.proof.numeric.evaluation import Draw, Env, Evaluation

Function = Callable[[Any], Any]
FAILURES = (
    ArithmeticError,
    ValueError,
    Undefined,
)  # from a number out of range, which may be due to rounding
QUICK = (
    "variable",
    "unknown",
    "add",
    "negative",
    "scale",
    "divide",
    "power",
    "function",
    "within",
    "holds",
    "cases",
)
EFFORTS = {**dict.fromkeys(["abs", "log", "exp", "sin", "cos", "arctan"], 0.8), "gamma": 2, "erf": 8}
MAX_EXPONENT_BITS = 2100
_FLOAT_FUNCTIONS: dict[Any, Function] = {
    **{name: getattr(math, name) for name in ("log", "exp", "erf", "gamma", "sin", "cos")},
    "abs": abs,
    "arctan": math.atan,
}


def bound(env: Env, variable: Variable, value: Number) -> Env:
    draw = Draw()
    draw.values[()] = value
    return {**env, variable: draw}


def _exp(exponent: Any) -> Any:
    if exponent and mp.mag(exponent) > MAX_EXPONENT_BITS:
        if exponent > 0:
            raise OverflowError
        return mpf(0)
    return mp.exp(exponent)


def _precise(name: str | int) -> Function:
    def checked(argument: Any) -> Any:
        if name not in ("erf", "sin", "cos", "arctan") and argument <= 0:
            raise ValueError
        if name not in ("log", "arctan") and argument and mp.mag(argument) > MAX_EXPONENT_BITS:
            raise OverflowError
        return (
            mp.psi(name, argument)
            if isinstance(name, int)
            else getattr(mp, name.replace("arc", "a"))(argument)
        )

    return _exp if name == "exp" else abs if name == "abs" else checked


def _power(base: Any, exponent: Any) -> Any:
    if exponent == int(exponent) if abs(exponent) < 2**40 else False:
        return base ** int(exponent)
    if base <= 0:
        if base < 0 or exponent < 0:
            raise ValueError
        return base
    return base**exponent if type(base) is float else _exp(exponent * mp.log(base))


class Curve:
    """In floats, or at mpmath's precision. What has no quick rule is handed back to the evaluator."""

    def __init__(
        self, evaluator: Evaluation, node: Node, env: Env, in_floats: bool, is_wary: bool = False
    ) -> None:
        self.evaluator, self.in_floats = evaluator, in_floats
        self.is_wary = is_wary  # of a sum that cancels to nothing but rounding
        self.variable: Variable = node.data[0]
        self.may_jump = False
        self.cost = 0.05 if in_floats else 0.5 + (mp.prec / 400) ** 2  # of one call, in the evaluator's steps
        self.exponents: list[Function] = []  # where one has a narrow peak, so may the body
        self.function = self.built(node.args[0], env)

    def __call__(self, x: Any) -> Any:
        self.evaluator.budget.spend(self.cost)  # type: ignore[arg-type]
        value = self.function(x)
        if self.in_floats and not math.isfinite(value):
            raise OverflowError
        return value

    def number(self, value: Number) -> Any:
        return float(value) if self.in_floats else a.real(value)

    def built(self, node: Node, env: Env) -> Function:
        if self.variable not in node.free:
            constant = self.number(self.evaluator.value(node, env))
            return lambda _: constant
        self.may_jump |= node.op == "holds"
        effort = EFFORTS.get(node.data, 100) if node.op == "function" else 0.7 if node.op == "power" else 0.2
        self.cost += 0.06 if self.in_floats else effort * (1 + (mp.prec / 600) ** 2)
        if not all(arg.is_scalar for arg in node.args):
            return self.handed_back(node, env)
        if node.op in ("sum", "prod") and not node.data[1]:
            places = range(1, self.evaluator.length(node.data[0].dim) + 1)
            parts = [self.built(node.args[0], {**env, node.data[0]: place}) for place in places]
            return lambda x: (self.total if node.op == "sum" else math.prod)([part(x) for part in parts])
        if node.op == "derivative":
            return self.differenced(node, env)
        if node.op not in QUICK:
            return self.handed_back(node, env)
        return self.combined(node, [self.built(arg, env) for arg in node.args])

    def combined(self, node: Node, parts: list[Function]) -> Function:
        first, second = (*parts, abs, abs)[:2]
        match node.op:
            case "add":
                return lambda x: self.total([part(x) for part in parts])
            case "negative":  # with no rounding, so that 1 - x is accurate right up to 1
                return (lambda x: -first(x)) if self.in_floats else lambda x: mp.fneg(first(x), exact=True)
            case "scale":
                return lambda x: first(x) * second(x)
            case "divide":
                divisor = _of_one_sign(second)
                return lambda x: first(x) / divisor(x)
            case "power":
                self.exponents += [lambda x: second(x) * mp.log(abs(first(x)) or 1)] * (
                    self.variable in node.args[1].free
                )
                return lambda x: _power(first(x), second(x))
            case "unknown":
                self.cost += 4
                called = partial(self.evaluator.point.function, node.data[0], node.data[1])
                return lambda x: self.number(called([mp.convert(part(x)) for part in parts]))
            case "holds":
                return lambda x: (first(x) > second(x)) - (first(x) < second(x)) in SIGNS[node.data[0]]
            case "cases":
                return lambda x: _chosen(parts, x)
            case "within":
                return lambda x: _confined(first(x), node)
            case "function":
                self.exponents += {"exp": [first], "erf": [lambda x: -(first(x) ** 2)]}.get(node.data, [])
                if self.in_floats and node.data not in _FLOAT_FUNCTIONS:
                    raise OverflowError
                function = _FLOAT_FUNCTIONS[node.data] if self.in_floats else _precise(node.data)
                if node.data == "gamma" and self.in_floats:
                    return lambda x: function(max(first(x), 0))
                return lambda x: function(first(x))
        return lambda x: x

    def differenced(self, node: Node, env: Env) -> Function:
        half = (60 if self.in_floats else mp.prec) // 2
        precision, step = 3 * half + 30, mpf(2) ** -half
        with mp.workprec(precision):
            above, below = sides = [copy(self), copy(self)]
            for side, nudge in zip(sides, (step, -step), strict=True):
                side.in_floats, side.cost, side.exponents = False, 0, []
                side.function = side.built(node.args[0], {**env, node.data: nudge})
        self.cost += above.cost + below.cost
        self.exponents += above.exponents

        def slope(x: Any) -> Any:
            with mp.workprec(precision):
                x = mp.convert(x)
                return self.number((above.function(x) - below.function(x)) / (2 * step))

        return slope

    def total(self, terms: Iterable[Any]) -> Any:
        if self.in_floats:
            return math.fsum(terms)
        total = mp.fsum(terms)
        if self.is_wary and abs(total) < max(map(abs, terms)) * mpf(2) ** -(mp.prec // 2):
            raise TooHard
        return total

    def handed_back(self, node: Node, env: Env) -> Function:
        evaluator = self.evaluator
        if self.is_wary:
            raise TooHard
        for part in () if evaluator.rough else node.args:  # only to find their exponents
            with suppress(KeyError):
                if part.is_scalar:
                    self.built(part, env)

        def value(x: Any) -> Any:
            spread, evaluator.nudged = (
                evaluator.spread,
                evaluator.nudged + 1,
            )  # the far tails set no precision
            evaluator.spread = a.MAX_BITS  # nor does a steep slope there show that a derivative is undefined
            try:
                exact = Fraction(int(x)) if self.variable.domain.integer else mp.convert(x)
                return self.number(evaluator.value(node, bound(env, self.variable, exact)))
            except TooHard:
                raise OverflowError from None
            finally:
                evaluator.spread, evaluator.nudged = spread, evaluator.nudged - 1

        return value


def _of_one_sign(divisor: Function) -> Function:
    """Where a divisor changes sign there may be a pole, and the two sides of it may cancel."""
    seen = set()

    def checked(x: Any) -> Any:
        seen.add((value := divisor(x)) < 0)
        if len(seen) > 1:
            raise TooHard
        return value

    return checked


def _chosen(parts: list[Function], x: Any) -> Any:
    values = [value(x) for value, test in zip(parts[::2], parts[1::2], strict=False) if test(x)]
    if len(set(values)) > 1 or not (values or len(parts) % 2):
        raise ValueError
    return values[0] if values else parts[-1](x)


def _confined(value: Any, node: Node) -> Any:
    lower, upper = node.data.lower, node.data.upper
    if (lower and value < float(lower.value)) or (upper and value > float(upper.value)):
        raise ValueError
    if node.data.integer and value != int(value):
        raise ValueError
    return value
