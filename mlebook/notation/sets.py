"""Sets, intervals, bounds and sizes, as they are written."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import takewhile

from mlebook.latex.names import Name, written
from mlebook.latex.syntax import Syntax, row
from mlebook.notation import domains
from mlebook.notation.domains import Bound, Domain
from mlebook.notation.tree import ONE, SCALAR, Dim, Shape, Size

BRACES, DOTS, INFINITY = (r"\{", r"\}"), r"\dots", r"\infty"
MIRRORED = {"<": ">", r"\le": r"\ge", ">": "<", r"\ge": r"\le"}
_NAMED = {
    rf"\mathbb{{{spelling[0]}}}{spelling[1:]}": domain
    for domain, spellings in {
        domains.REAL: "R",
        domains.POSITIVE: "R^{+} R_{++} R_{>0}",
        domains.NONNEGATIVE: r"R_{+} R_{\ge0}",
        Domain(integer=True): "Z",
        domains.SIZES: "N N^{+} N_{+} Z^{+} Z_{>0}",
        domains.COUNTS: r"N_{0} Z_{\ge0}",
    }.items()
    for spelling in spellings.split()
}


def read_set(side: Syntax) -> tuple[Domain, Shape]:
    space, shape = side.only(), SCALAR
    if (upper := space.script("^")) and not upper.is_just("+"):
        space = space.but(scripts=tuple(script for script in space.scripts if script is not upper))
        lengths = [size_of(part) for part in upper.split(lambda item: item.value == r"\times")[0]]
        if len(lengths) > 2:
            raise upper.error("the checker reads scalars, vectors and matrices")
        rows, columns = (ONE if each == ONE.size else Dim(each) for each in (*lengths, ONE.size)[:2])
        shape = (rows, columns)
    domain = _NAMED.get(written(space.spelled()).replace(" ", ""))
    if ends := interval(side):
        low, high = (
            None if (value := constant(end)) is None else Bound(value, sign == "<") for sign, end in ends
        )
        domain = Domain(low, high).meet(domains.REAL)
        if not domain or is_infinite(ends[0][1]) == 1 or is_infinite(ends[1][1]) == -1:
            raise side.error("the setting contradicts itself: this interval is empty")
    elif space.value == BRACES:
        domain = _listed(space.parts())
    if not domain:
        raise side.error(r"expected a set such as \mathbb{R}^d, \mathbb{N}_0, (0, 1) or \{0, 1\}")
    return domain, shape


def _listed(members: list[Syntax]) -> Domain | None:
    """A list of numbers, or a run of whole numbers with dots."""
    run = [
        value
        for value in takewhile(lambda each: each is not None, map(constant, members))
        if value is not None
    ]
    if len(run) == len(members):
        return Domain.of(run)
    is_run = run and run == [int(run[0]) + step for step in range(len(run))]
    if not is_run or not members[len(run)].is_just(DOTS) or len(members) > len(run) + 2:
        return None
    last = constant(members[-1])
    return Domain(Bound(run[0], False), None if last is None else Bound(last, False), True).meet(domains.REAL)


def size_of(side: Syntax) -> Size:
    name, offset = shifted(side) or (None, 0)
    if not name and offset < 1:
        raise side.error("a dimension must look like n, 3 or d + 1")
    return Size(str(labelled(name)) if name else "", offset)


def shifted(side: Syntax) -> tuple[Syntax | None, int] | None:
    """The name and the whole number of n, 3, d + 1 or K - 1."""
    if side.only().value == ("(", ")") and not side.only().scripts:
        side = side.only()
    items = side.children
    name = items[0] if items and items[0].kind == "name" and not items[0].script("^") else None
    rest = items[bool(name) :]
    offset = constant(row(rest)) if rest else Fraction(0)
    if not items or offset is None or offset.denominator != 1 or (name and rest and rest[0].kind != "sign"):
        return None
    return name, int(offset)


def labelled(item: Syntax) -> Name:
    """A name with all of its subscript as a label, and its primes."""
    lower, primes = item.script("_"), sum(script.kind == "'" for script in item.scripts)
    return (
        item.value._replace(lower=lower.spelled() if lower else (), primes=primes)
        if item.scripts
        else item.value
    )


def counted(parts: Sequence[Syntax]) -> tuple[int, Syntax] | None:
    """The two ends of 1, 2, ..., n."""
    items = [item for part in parts for item in part.children]
    dots = next((at for at, item in enumerate(items) if item.value == DOTS), 0)
    run = [constant(item) for item in items[:dots]]
    if not run or run[0] not in (0, 1, 2) or run != [run[0] + step for step in range(dots)]:  # type: ignore[operator]
        return None
    return (int(run[0] or 0), row(items[dots + 1 :])) if items[dots + 1 :] else None


def interval(side: Syntax) -> list[tuple[str, Syntax]]:
    r"""The two ends of an interval, each with < or \le."""
    group = side.only()
    if group.kind != "group" or group.value[0] not in ("(", "[") or len(ends := group.parts()) != 2:
        return []
    return [("<" if bracket in "()" else r"\le", end) for bracket, end in zip(group.value, ends, strict=True)]


def is_infinite(side: Syntax) -> int:
    """1 for ∞, -1 for -∞, and otherwise 0."""
    return {(INFINITY,): 1, ("+", INFINITY): 1, ("-", INFINITY): -1}.get(side.spelled(), 0)  # type: ignore[arg-type]


def constant(side: Syntax) -> Fraction | None:
    """The value of a plain number or fraction, with its sign."""
    *signs, item = side.children if side.kind in ("row", "^", "_") and side.children else (side,)
    if item.scripts or any(sign.kind != "sign" for sign in signs):
        return None
    sign = (-1) ** sum(mark.value == "-" for mark in signs)
    if item.kind == "frac":
        top, bottom = map(constant, item.children)
        return sign * top / bottom if top is not None and bottom else None
    return sign * Fraction(item.value) if item.kind == "number" else None


def bound(left: Syntax, relation: str, right: Syntax) -> tuple[Syntax, Domain] | None:
    """What `x > 0` or `0 < x` bounds by a number, and the values that it leaves."""
    subject, limit, sense = left, constant(right), relation
    if limit is None:
        subject, limit, sense = right, constant(left), MIRRORED.get(relation, "")
    if limit is None or sense not in MIRRORED:
        return None
    end = Bound(limit, sense in "<>")
    return subject, Domain(lower=end) if sense in (">", r"\ge") else Domain(upper=end)
