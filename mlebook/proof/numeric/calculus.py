"""Integrals by quadrature, series by partial sums, and the values at the ends of a range by going near them.

Each gives a number good to the working precision, or raises TooHard. Only a rough evaluator, whose failures
another confirms, is given fewer digits; `blur` then tells it how small a gap means nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count, pairwise
from math import comb, factorial
from typing import Any

from mpmath import mp, mpf

from mlebook.notation.tree import Index, Node, Size, Variable
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, TooHard, Undefined, Value
from mlebook.proof.numeric.curves import FAILURES, Curve, bound
from mlebook.proof.numeric.evaluation import Env, Evaluation
from mlebook.proof.numeric.integration import Piece

GUARD = 24  # extra bits to work with
SPARED = 116  # the bits that a rough evaluator goes without, which lets floats serve at the usual precision
MAX_PRECISION = 1300  # past this, one integral takes many seconds
MAX_TERMS = 6000
Rule = Callable[[Evaluation, Node, Env], Number]


def _wanted(evaluator: Evaluation) -> int:
    if mp.prec > MAX_PRECISION:
        raise TooHard
    return max(mp.prec - SPARED, 30) if evaluator.rough else mp.prec


def _settled(evaluator: Evaluation, value: Any, size: Any) -> Number:
    error = mpf(size) * mpf(2) ** (8 - _wanted(evaluator))
    if evaluator.rough:
        evaluator.blur = max(evaluator.blur, mpf(size) * mpf(2) ** -30)
    return mpf(value) if abs(value) > error else mpf(0)


def _limits(evaluator: Evaluation, node: Node, env: Env) -> list[Any]:
    """Numbers, or mpmath's infinities."""

    def limit(end: Node) -> Any:
        if end.op == "negative":
            return -limit(end.args[0])
        return mp.inf if end.op == "infinity" else evaluator.value(end, env)

    if len(node.args) < 3:
        raise TooHard
    return [limit(end) for end in node.args[1:]]


def _is_endless(end: Any) -> bool:
    return not a.is_exact(end) and mp.isinf(end)


def _at(evaluator: Evaluation, node: Node, env: Env, x: Number, part: Node | None = None) -> Number:
    return evaluator.value(part or node.args[0], bound(env, node.data[0], x))


def _degree(node: Node, x: Variable) -> float:
    """As a polynomial in x; infinite if it is none."""
    if x not in node.free or node.op == "variable":
        return x in node.free
    degrees = [_degree(arg, x) for arg in node.args]
    if node.op in ("add", "negative") or (node.op == "divide" and not degrees[1]):
        return max(degrees)
    return sum(degrees) if node.op == "scale" else float("inf")


def _is_a_test(node: Node, x: Variable) -> bool:
    """Whether it depends on x only through conditions."""
    return (
        x not in node.free
        or node.op == "holds"
        or (bool(node.args) and all(_is_a_test(arg, x) for arg in node.args))
    )


def _kinks(evaluator: Evaluation, node: Node, env: Env) -> Iterator[Number]:
    """Where the body may jump or kink. Quadrature could miss such a place, so each must be found exactly."""
    x = node.data[0]
    for part in node.args[0].walk():
        if x not in part.free or not (part.op in ("holds", "greatest", "optimum") or part.data == "abs"):
            continue
        if part.op == "holds" and all(_is_a_test(arg, x) for arg in part.args):
            continue  # it joins other tests, each of which is met in turn
        if part.op not in ("holds", "function") or any(_degree(arg, x) > 1 for arg in part.args):
            raise TooHard
        if any(inner.op in RULES and inner.data[0] in part.free for inner in node.args[0].walk()):
            raise TooHard
        try:
            sides = [[_at(evaluator, node, env, at, arg) for arg in part.args] for at in (a.ZERO, a.ONE)]
        except KeyError:  # it moves with an inner index
            raise TooHard from None
        start, end = (a.minus(*each) if each[1:] else each[0] for each in sides)
        if rise := a.minus(end, start):
            yield a.times(-start, a.reciprocal(rise))


def _integral(evaluator: Evaluation, node: Node, env: Env) -> Number:
    limits = _limits(evaluator, node, env)
    low, high = sorted(limits, key=a.real)
    if a.real(low) == a.real(high):
        if _is_endless(low):
            raise TooHard
        return a.ZERO if a.is_exact(low) and a.is_exact(high) else mpf(0)
    cuts = sorted(
        {cut for cut in _kinks(evaluator, node, env) if a.real(low) < a.real(cut) < a.real(high)}, key=a.real
    )
    cuts = cuts or [a.ZERO] * (_is_endless(low) and _is_endless(high))
    if a.is_exact(low) and a.is_exact(high) and not cuts:
        _at(evaluator, node, env, (low + high) / 2)  # to say so if it is undefined there
    bits = _wanted(evaluator)
    for in_floats in (True, False)[bits > 46 :]:
        with suppress(*FAILURES), mp.workprec(_working(node, bits)):
            curve = Curve(evaluator, node, env, in_floats)
            parts = [
                _piece(curve, start, end, bits).integral() for start, end in pairwise([low, *cuts, high])
            ]
            total, size = (sum(each) for each in zip(*parts, strict=True))
            break
    else:
        raise TooHard
    return _settled(evaluator, total if limits[0] is low else -total, size)


def _working(node: Node, bits: int) -> int:
    """The precision to work at. An inner integral goes by it, so it is then not lowered."""
    is_nested = any(part.op in RULES for part in node.args[0].walk())
    return max(bits + GUARD, mp.prec * is_nested)


def _piece(curve: Curve, start: Any, end: Any, bits: int) -> Piece:
    if _is_endless(start):
        return Piece(curve, curve.number(end), None, -1, bits)
    return Piece(curve, curve.number(start), None if _is_endless(end) else curve.number(end), 1, bits)


def _series(evaluator: Evaluation, node: Node, env: Env) -> Number:
    low, high = _limits(evaluator, node, env)
    if not a.is_exact(low) or not (a.is_exact(high) or high == mp.inf):
        raise TooHard
    if low.denominator != 1 or (a.is_exact(high) and high.denominator != 1):
        raise Undefined
    if a.is_exact(high):
        if not -1 <= high - low <= MAX_TERMS:
            raise TooHard  # books differ over a sum that runs backwards
        return a.plus([_at(evaluator, node, env, low + step) for step in range(int(high - low) + 1)])
    _at(evaluator, node, env, low)  # to say so if it is undefined there
    bits = _wanted(evaluator)
    for in_floats in (True, False)[bits > 46 :]:
        with suppress(*FAILURES), mp.workprec(_working(node, bits)):
            curve = Curve(evaluator, node, env, in_floats)
            if _is_rational(node.args[0], node.data[0]):
                total, size = _extrapolated(evaluator, node, env, int(low), bits)
            else:
                total, size = _partial_sums(curve, int(low), bits)
            break
    else:
        raise TooHard
    return _settled(evaluator, total, size)


def _partial_sums(curve: Curve, first: int, bits: int) -> tuple[Any, Any]:
    """Until the terms are negligible, and as far out as they can be followed keep falling."""
    total = size = curve.number(a.ZERO)
    quiet, tolerance = 0, curve.number(mpf(2) ** -(bits + 10))
    for k in count(first):
        term = curve(curve.number(Fraction(k)))
        total, size = total + term, size + abs(term)
        quiet = quiet + 1 if abs(term) <= tolerance * size else 0
        if quiet > (3 if size else 40):
            break
        if k - first > MAX_TERMS // (1 if size < 1e60 else 20):
            raise TooHard
    with mp.workprec(80):
        places = [] if curve.evaluator.rough else [k + int(1.2**step) for step in range(8, 90)]
        later = [abs(curve(mpf(place))) * place**2 for place in places]
    if any(after > max(before, 0) for before, after in pairwise(later) if before) or any(
        each > tolerance * size * k**2 * 16 for each in later
    ):
        raise TooHard
    return total, size


def _is_rational(node: Node, k: Variable) -> bool:
    if k not in node.free or node.op == "variable":
        return True
    is_whole_power = node.op == "power" and node.args[1].op == "number" and node.args[1].data.denominator == 1
    is_arithmetic = is_whole_power or node.op in ("add", "negative", "scale", "divide")
    return is_arithmetic and all(_is_rational(arg, k) for arg in node.args)


def _extrapolated(evaluator: Evaluation, node: Node, env: Env, first: int, bits: int) -> tuple[Any, Any]:
    """Richardson's method, since the partial sums of a rational function are a power series in 1/n."""
    length = bits + 40
    with mp.workprec(3 * length):
        curve = Curve(evaluator, node, env, in_floats=False)
        terms = [curve(mpf(first + step)) for step in range(length)]
        if abs(curve(mpf(2) ** 90)) > mpf(2) ** -135:
            raise TooHard
        sums = [mpf(0)]
        for term in terms:
            sums.append(sums[-1] + term)
        # The nearest sums, carried to n = ∞ by the polynomial in 1/n through them.
        rough, fine = (_at_infinity(sums, stop) for stop in (length - 10, length))
        size = mp.fsum(terms, absolute=True)
    if abs(rough - fine) > size * mpf(2) ** -bits:
        raise TooHard
    return fine, size


def _at_infinity(sums: list[Any], stop: int) -> Any:
    order = stop // 2
    weights = ((-1) ** step * comb(order, step) * (stop - step) ** order for step in range(order + 1))
    return mp.fsum(weight * sums[stop - step] for step, weight in enumerate(weights)) / factorial(order)


def _ends(evaluator: Evaluation, node: Node, env: Env) -> Number:
    low, high = _limits(evaluator, node, env)
    side = 1 if a.real(low) < a.real(high) else -1
    return a.minus(_end(evaluator, node, env, high, -side), _end(evaluator, node, env, low, side))


def _end(evaluator: Evaluation, node: Node, env: Env, end: Any, inward: int) -> Number:
    """The value there; or failing that, the one that it settles to on the way."""
    if not _is_endless(end):
        with suppress(Undefined):
            return _at(evaluator, node, env, end)
    bits, values = _wanted(evaluator), []
    for gap in (2**level for level in range(6, 12)):
        with suppress(*FAILURES), mp.workprec(2 * (bits + gap)):
            x = -inward * mp.e * 2**gap if _is_endless(end) else a.real(end) + inward * mpf(2) ** -gap
            values.append(Curve(evaluator, node, env, in_floats=False, is_wary=True)(x))
            if len(values) > 1 and abs(values[-1] - values[-2]) <= abs(values[-1]) * mpf(2) ** -bits:
                break
            if (
                len(values) > 2
                and abs(values[-1]) * 2**bits <= min(1, abs(values[0]))
                and abs(values[-1]) <= abs(values[-2])
            ):
                return mpf(0)
    else:
        raise TooHard
    return _settled(evaluator, values[-1], abs(values[-1]))


def _by_entry(rule: Rule) -> Callable[[Evaluation, Node, Env], Value]:
    def whole(evaluator: Evaluation, node: Node, env: Env) -> Value:
        def entry(*place: int) -> Number:
            pairs = zip(place, node.shape, strict=True)
            indices = tuple(
                None if dim.is_one else Index(str(at), position=Size("", at)) for at, dim in pairs
            )
            picked = Node(
                node.op, Node("component", node.args[0], data=indices), *node.args[1:], data=node.data
            )
            return rule(evaluator, picked, env)

        return rule(evaluator, node, env) if node.is_scalar else evaluator.grid(node, entry)

    return whole


RULES = {"integral": _by_entry(_integral), "series": _by_entry(_series), "ends": _by_entry(_ends)}
