"""What a statement is about, by its form alone. This is all that a document may know of a formula."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax, row
from mlebook.notation.chains import INDEX_LETTERS
from mlebook.notation.domains import REAL
from mlebook.notation.library import CALLED, LAW_NAMES
from mlebook.notation.sets import DOTS, bound, constant, interval, is_infinite, labelled, read_set, shifted
from mlebook.notation.statements import Assume, Declare, Define, Statement
from mlebook.notation.survey import survey, word_at
from mlebook.notation.vocabulary import Head, Vocabulary, twins

_RESERVED = {Name("e"), Name(r"\pi"), Name("I"), Name("I", r"\mathbf"), Name("1", r"\mathbf")}
_NEXT = {"new", "next"}


@lru_cache(maxsize=4096)
def subject(statement: Statement) -> Head | None:
    """The one name that it declares, defines, distributes or bounds by a number."""
    side = statement.left
    if isinstance(statement, Assume):
        if bounded := bound(statement.left, statement.relation, statement.right):
            side = bounded[0]
        elif not (statement.relation == r"\ne" and statement.right.is_just("0")):
            return None
    found = survey([statement])
    letters = INDEX_LETTERS - found.sizes | found.running
    known = Vocabulary(
        letters, frozenset(found.sizes), frozenset(found.families(letters)), frozenset(found.words)
    )
    return known.head(side)


def name_of(side: Syntax) -> Head | None:
    """The name, or the function of names, that a side consists of."""
    return subject(Define(side, ":=", side)) if side.children else None


def new_name(left: Syntax, right: Syntax) -> Head | None:
    """What `left = right` could define: RSS or σ², but no derivative g', product ab or power x²."""
    head = subject(Define(left, ":=", right)) if left.children and right.children else None
    if not head or head.name.primes:
        return None
    is_joined = head.name.is_word and left.children[0].value != head.name
    if is_joined and (len(head.name.letter) < 3 or not left.source[:3].isupper()):
        return None
    is_variance = head.name.letter in (r"\sigma", r"\tau", "s") or head.name.accents
    return None if (head.squared and not is_variance) or is_reserved(head, right) else head


def is_reserved(head: Head, right: Syntax | None = None) -> bool:
    """Whether the checker has its own meaning for the name."""
    if head.parameters is not None:
        is_usual = head.name.stem in CALLED and (
            head.name.stem != Name("E")
            or not any(
                each.only().value == Name(r"\theta") or str(each.only().value) in ("w", r"\mathbf{w}")
                for each in head.parameters
            )
        )
        return (is_usual and head.name.stem not in (Name("B"), Name(r"\Phi"), Name("logit"))) or (
            head.name in LAW_NAMES and head.name.font != ""
        )
    if head.name in (Name("e"), Name(r"\pi")):
        return right is None or letters(right) <= _RESERVED
    return head.name.whole in _RESERVED - {Name("e"), Name(r"\pi")} or (
        head.name.letter == r"\delta" and len(head.indices) == 2
    )


def letters(side: Syntax) -> set[Name]:
    """The names on the line and in powers, with their labels: not the indices, nor the limits of a sum."""
    powers = [each for each in side.scripts if each.kind == "^" and side.kind != "operator"]
    if side.kind == "name":
        powers = [each for each in powers if each.only().value != ("(", ")")]
    found = set[Name]().union(*map(letters, (*side.children, *powers)))
    if side.kind == "name":
        found.add(side.value)
    return found


def mentions(statement: Statement) -> frozenset[Name]:
    """Every name, less any mark of a family, that something written in it could turn out to be."""
    return frozenset().union(*map(_mentions, statement.rows()))


@lru_cache(maxsize=4096)
def _mentions(side: Syntax) -> frozenset[Name]:
    found = set()
    for node in side.walk():
        if node.kind == "name":
            found |= set(_readings(node))
        for at, _ in enumerate(node.children):
            if word := word_at(node.children[at : at + 12]):
                found |= {Name(word.letter[:length]) for length in range(2, len(word.letter) + 1)}
    return frozenset(found)


def _readings(item: Syntax) -> Iterator[Name]:
    name, lower, upper = item.value, item.script("_"), item.script("^")
    below = lower.spelled() if lower else ()
    for label in {(), below, tuple(each for each in below if each not in INDEX_LETTERS and each != ",")}:
        for above in {(), upper.spelled() if upper else ()}:
            yield from (
                name._replace(lower=label, upper=above, primes=primes)
                for primes in (0, labelled(item).primes)
            )
    if lower:
        yield from twins(name)
        yield from twins(name._replace(letter=name.letter.upper())) if len(below) > 1 else ()
    if r"\bar" in name.accents:
        yield name._replace(accents=name.accents[:-1])


def is_shape(statement: Statement) -> bool:
    """Whether it gives a type and no range."""
    with suppress(NotationError):
        return isinstance(statement, Declare) and (
            statement.relation == ":"
            or (read_set(statement.right)[0] == REAL and not interval(statement.right))
        )
    return False


def is_array(statement: Statement) -> bool:
    with suppress(NotationError):
        return statement.relation == r"\in" and not read_set(statement.right)[1][0].is_one
    return False


def types_in_subscripts(statement: Statement) -> Iterator[Declare]:
    r"""The w \in \mathbb{R}^d of \arg\min_{w \in \mathbb{R}^d}."""
    for node in (node for side in statement.rows() for node in side.walk() if node.kind == "_"):
        sides, signs = node.sides()
        if [sign.value for sign in signs] == [r"\in"] and all(side.children for side in sides):
            declared = Declare(sides[0], r"\in", sides[1])
            if is_shape(declared) and is_array(declared):
                yield declared


def is_condition(statement: Statement) -> bool:
    """Whether a proviso may say it: a type, a range, a sign, definiteness or a distribution."""
    if not isinstance(statement, Assume):
        return not isinstance(statement, Define)
    if statement.relation != "=":
        return True
    left, right = statement.left.children, statement.right.children
    is_symmetry = (
        len(left) == len(right) == 1
        and left[0].value == right[0].value
        and bool((left[0].script("^") or right[0].script("^") or left[0]).is_just(r"\top", Name("T")))
    )
    return is_symmetry or (
        left[0].value == r"\sum"
        and statement.right.is_just("1")
        and not any(each.kind == "sign" for each in left)
    )


def as_inequalities(side: Syntax, space: Syntax) -> list[tuple[Syntax, str, Syntax]]:
    r"""`g(z) \in (0, 1)` as 0 < g(z) and g(z) < 1; nothing if the set is not an interval."""
    ends = interval(space) if not space.only().scripts else []
    return [
        (side, sign, end) if at else (end, sign, side)
        for at, (sign, end) in enumerate(ends)
        if not is_infinite(end)
    ]


def is_update(left: Syntax, sign: str, right: Syntax, is_vector: bool) -> bool:
    r"""Whether it has the form of θ^{(t+1)} = ... θ^{(t)} ..., or of θ = θ + α v."""
    item = left.only()
    if sign == r"\gets" or item.kind != "name" or sign not in ("=", ":="):
        return sign == r"\gets"
    others = [node for node in right.walk() if node.kind == "name" and node.value == item.value]
    is_named_next = any(getattr(each, "letter", "") in _NEXT for each in item.spelled())
    if (sign == ":=" and item in others) or (others and is_named_next):
        return True
    is_differentiated = any(node.value in (r"\nabla", r"\partial", "'") for node in right.walk())
    if any(_is_later(item, each, is_vector or is_differentiated) for each in others):
        return True
    first, *rest = right.split(lambda each: each.kind == "sign")[0]
    return first == left and len(rest) == 1 and bool(letters(rest[0]))


def _is_later(item: Syntax, other: Syntax, powers_count: bool) -> bool:
    """Whether it has the higher count of iterations. The t + 1 of x^{t+1} may be only a power."""
    return any(
        (form, letter) == earlier[:2] and offset > earlier[2] and (form != "power" or powers_count)
        for form, letter, offset in _counts(item)
        for earlier in _counts(other)
    )


def _counts(item: Syntax) -> Iterator[tuple[str, Name, int]]:
    """Each script that is a letter plus a whole number: how it is written, the letter and the number."""
    for script in item.scripts:
        group = script.only() if script.only().kind == "group" else None
        name, offset = shifted(row((group or script).children, script)) or (None, 0)
        if name:
            yield "brackets" if group else "power" if script.kind == "^" else "subscript", name.value, offset


def is_number(side: Syntax) -> bool:
    return not letters(side) - _RESERVED and not any(node.value == DOTS for node in side.walk())


def has_terms(side: Syntax) -> bool:
    return any(item.kind == "sign" for item in side.children[1:])


def is_zero(side: Syntax) -> bool:
    return constant(side) == 0


def is_worked_out(side: Syntax) -> bool:
    """Whether it holds a derivative, an expectation, a sum or an integral, which the other side evaluates."""
    return any(
        node.kind == "operator"
        and node.value != r"\top"
        or node.value in (*CALLED, "Var", "Cov", "'")
        or (node.kind == "frac" and node.children[1].children[0].value == Name("d"))
        for node in side.walk()
    )
