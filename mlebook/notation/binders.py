"""Sums, products, series and integrals: the operators that give a letter a meaning of their own."""

from fractions import Fraction

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation import shapes
from mlebook.notation.chains import INDEX_LETTERS
from mlebook.notation.domains import COUNTS, Domain
from mlebook.notation.indices import Env
from mlebook.notation.lookup import Names
from mlebook.notation.regular import over_support
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.tree import ONE, Dim, Index, Node, Size, Variable, number

MAX_WRITTEN_OUT = 20


def big_operator(names: Names, syntax: Syntax, env: Env) -> Node:
    if node := over_support(names, syntax, env):
        return node
    limits = {limit.kind: limit for limit in syntax.scripts}
    first, last = (
        _limit(names, limits[end].children[0], env) if end in limits else None for end in ("from", "to")
    )
    if first and not last:
        raise Unreadable("the upper limit is missing")
    if listed := _listed(names, syntax, limits, first, last, env):
        terms = [names.read(syntax.children[0], env.running(syntax.value, value)) for value in listed]
        return _combined(syntax, terms)
    if "over" in limits or (not last and syntax.value._replace(primes=0) not in INDEX_LETTERS):
        return _over_a_set(names, syntax, limits, env)
    for reading in (_triangular, _ranged):
        if node := reading(names, syntax, limits, first, last, env):
            return node
    if not (first and last) or syntax.kind == "prod" or "except" in limits or is_subscript(names, syntax):
        raise Unreadable("an index must start at 0, 1 or 2, and end at a size such as n or K - 1")
    return _bound(names, "series", syntax.value, syntax.children[0], [first, last], env)


def _ranged(
    names: Names, syntax: Syntax, limits: dict[str, Syntax], first: Node | None, last: Node | None, env: Env
) -> Node | None:
    """Over an index, up to a size. A term that holds x_0 stands apart, since a family starts at 1."""
    low, size = _as_size(names, first) if first else Size("", 1), _as_size(names, last) if last else None
    if not low or low.name or (last and not (size and (size.name or size.offset > 0))):
        return None
    is_apart = {
        0: syntax.kind == "prod" or is_subscript(names, syntax),
        1: _looks_back(syntax) and "except" not in limits,
    }
    if is_apart.get(low.offset):
        opening = names.read(syntax.children[0], env.running(syntax.value, number(low.offset)))
        return _combined(syntax, [opening, _indexed(names, syntax, limits, low.offset + 1, size, env)])
    return _indexed(names, syntax, limits, low.offset, size, env) if low.offset in (1, 2) else None


def _triangular(
    names: Names, syntax: Syntax, limits: dict[str, Syntax], first: Node | None, last: Node | None, env: Env
) -> Node | None:
    """From 1 up to another index, or from there up to its size: the whole range, with some terms left out."""
    if not (first and last) or syntax.kind != "sum" or "except" in limits or not is_subscript(names, syntax):
        return None
    for end, other, signs in ((last, first, {0: "<=", -1: "<"}), (first, last, {0: ">=", 1: ">"})):
        outer, *steps = end.args if end.op == "add" else (end,)
        step = _as_size(names, shapes.add(*steps)) if steps else Size("")
        if outer.op != "index" or not step or step.name or step.offset not in signs:
            continue
        if (size := outer.data.dim.size) and _as_size(names, other) == (Size("", 1) if end is last else size):
            index = names.new_index(syntax.value, size)
            body = names.read(syntax.children[0], env.running(syntax.value, index))
            test = Node("holds", Node("index", data=index), outer, data=(signs[step.offset], ()))
            nothing = number(0) if body.is_scalar else shapes.filled(body.shape, 0)
            return _over(syntax, index, (), Node("cases", body, test, nothing, shape=body.shape))
    return None


def _limit(names: Names, syntax: Syntax, env: Env) -> Node:
    if syntax.kind != "infinity":
        return shapes.scalar(names.read(syntax, env), "a limit")
    return Node("infinity") if syntax.value > 0 else Node("negative", Node("infinity"))


def _as_size(names: Names, limit: Node) -> Size | None:
    terms = limit.args if limit.op == "add" else (limit,)
    offset = sum((term.data for term in terms if term.op == "number"), Fraction(0))
    named = [term.data[0].key if term.op == "variable" else "" for term in terms if term.op != "number"]
    is_size = offset.denominator == 1 and len(named) <= 1 and all(key in names.size_names for key in named)
    return Size("".join(named), int(offset)) if is_size else None


def is_subscript(names: Names, syntax: Syntax) -> bool:
    """Whether its letter chooses from something that has no formula."""
    holders = (
        part
        for part in syntax.children[0].walk()
        if part.kind == "component" or (part.kind == "name" and part.value not in names.setting.definitions)
    )
    return any(
        syntax.value in (leaf.value, *(each.value for each in leaf.children if leaf.kind == "shift"))
        for part in holders
        for leaf in part.children[part.kind == "component" :]
    )


def _looks_back(syntax: Syntax) -> bool:
    parts = syntax.children[0].walk()
    return any(
        part.kind == "shift" and (part.children[0].value, part.value) == (syntax.value, -1) for part in parts
    )


def _listed(
    names: Names, syntax: Syntax, limits: dict[str, Syntax], first: Node | None, last: Node | None, env: Env
) -> list[Node]:
    """The values that the letter takes, if they are few and known."""
    declared = names.setting.variables.get(syntax.value)
    listed = _members(names, limits["among"], env) if "among" in limits else []
    listed = _few(first, last) or listed
    if not limits and declared:
        listed = [number(value) for value in declared.domain.values or ()]
    if listed and declared and not all(value.data in declared.domain for value in listed):
        raise Misfit(f"{syntax.value} is declared with another range; sum over a different letter")
    if listed and ("except" in limits or ("among" in limits and last)):
        raise Unreadable("these limits cannot be combined")
    return listed


def _few(first: Node | None, last: Node | None) -> list[Node]:
    ends = [
        int(end.data) for end in (first, last) if end and end.op == "number" and end.data.denominator == 1
    ]
    is_short = ends[1:] and ends[0] not in (1, 2) and 0 <= ends[1] - ends[0] <= MAX_WRITTEN_OUT
    return [number(value) for value in range(ends[0], ends[1] + 1)] if is_short else []


def _members(names: Names, written: Syntax, env: Env) -> list[Node]:
    listed = [names.read(value, env) for value in written.children]
    if any(value.op != "number" for value in listed) or len({value.data for value in listed}) < len(listed):
        raise Unreadable("the set must list different numbers")
    return listed


def _combined(syntax: Syntax, terms: list[Node]) -> Node:
    return (
        shapes.add(*terms)
        if syntax.kind == "sum"
        else shapes.multiply(*(shapes.scalar(term, "each factor") for term in terms))
    )


def _indexed(
    names: Names, syntax: Syntax, limits: dict[str, Syntax], low: int, last: Size | None, env: Env
) -> Node:
    letter = syntax.value
    skipped = [Index("1", position=Size("", 1))] * (low - 1)
    if (
        last
        and last.name
        and last.offset < 0
        and last not in {*names.setting.dimensions, *names.setting.spans.values()}
    ):
        if last.offset < -1:
            raise Unreadable(
                f"the upper limit may be {last.name} or {last.name} - 1, or a declared dimension"
            )
        last = Size(last.name)
        skipped.append(Index(last.name, position=last))
    index = names.new_index(letter, last or names.setting.index_sizes.get(letter))
    skipped += [names.index(leaf, env) for leaf in limits["except"].children] if "except" in limits else []
    for other in skipped:
        names.fit(other, index.dim)
    return _over(syntax, index, tuple(skipped), names.read(syntax.children[0], env.running(letter, index)))


def _over(syntax: Syntax, index: Index, skipped: tuple[Index, ...], body: Node) -> Node:
    if syntax.kind == "prod":
        shapes.scalar(body, "each factor of a product")
    return Node(syntax.kind, body, data=(index, skipped), shape=body.shape)


def _over_a_set(names: Names, syntax: Syntax, limits: dict[str, Syntax], env: Env) -> Node:
    """x runs over values that are not known: the members of a hidden family. A set counts each of them."""
    letter = syntax.value
    index = names.new_index(letter, names.setting.index_sizes.get(letter))
    hidden = letter._replace(primes=0, upper=(r"\circ",)).members

    def value(node: Node, _: tuple[Index, ...]) -> Node:
        names.note_members(hidden, (index,))
        names.doubts[hidden] = f"nothing says which values ${letter}$ runs over"
        declared = names.variables.get(letter, Variable(letter))
        member = Node(
            "variable", data=(Variable(hidden, node.shape, 1, declared.domain), (index,)), shape=node.shape
        )
        names.origins |= {member: letter} if node in names.origins else {}
        return member

    inside = env.running(letter, index)
    body = names.read(
        syntax.children[0], inside if letter in INDEX_LETTERS else inside.replacing(letter, value)
    )
    skipped = (
        tuple(names.index(leaf, env) for leaf in limits["except"].children) if "except" in limits else ()
    )
    for other in skipped:
        names.fit(other, index.dim)
    if "over" in limits:
        times = membership(names, limits["over"].value, index)
        body = shapes.multiply(times, body) if syntax.kind == "sum" else shapes.power(body, times)
    return _over(syntax, index, skipped, body)


def membership(names: Names, collection: Name, index: Index) -> Node:
    """How many times a set holds the thing at this index."""
    names.note_members(family := Name("n", lower=(collection,)).members, (index,))
    names.doubts[collection] = f"nothing says what is in ${collection}$"
    return Node("variable", data=(Variable(family, axes=1, domain=COUNTS), (index,)))


def fresh(names: Names, name: Name, shape: tuple[Dim, Dim], axes: int, domain: Domain) -> Variable:
    """Another variable of this kind, told apart by its primes."""
    names.copies[name.stem] = names.copies.get(name.stem, 0) + 1
    while (name := name._replace(primes=names.copies[name.stem])) in names.variables:
        names.copies[name.stem] += 1
    return Variable(name, shape, axes, domain)


def _bound(
    names: Names, op: str, letter: Name, body: Syntax, limits: list[Node], env: Env, region: str = ""
) -> Node:
    shape = names.variables[letter].shape if letter in names.variables and not limits else (ONE, ONE)
    variable = fresh(names, letter, shape, 0, Domain(integer=op == "series"))
    inner = names.read(body, env.running(letter, Node("variable", data=(variable, ()), shape=shape)))
    return Node(op, inner, *limits, data=(variable, region), shape=inner.shape)


def integral(names: Names, syntax: Syntax, env: Env) -> Node:
    if node := over_support(names, syntax, env):
        return node
    body, variable, *limits = syntax.children
    if variable.kind != "name" or variable.children:
        raise Unreadable("an integral is taken over one plain variable")
    names.integrated = variable
    return _bound(
        names,
        "integral",
        variable.value,
        body,
        [_limit(names, each, env) for each in limits],
        env,
        syntax.value,
    )


def ends(names: Names, syntax: Syntax, env: Env) -> Node:
    """[F]_a^b, whose variable is that of the integral before it."""
    body, low, high, *named = syntax.children
    if not (variable := named[0] if named else names.integrated) or variable.kind != "name":
        raise Unreadable(r"say which variable takes these values, as in [F]_{x=a}^{b}")
    return _bound(
        names, "ends", variable.value, body, [_limit(names, each, env) for each in (low, high)], env
    )
