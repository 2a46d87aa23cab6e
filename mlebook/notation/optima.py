"""Maxima and minima, and the second copy of a variable that they and proportionality range over."""

from dataclasses import replace
from itertools import pairwise, takewhile

from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax, row
from mlebook.notation import shapes
from mlebook.notation.binders import fresh, is_subscript
from mlebook.notation.calls import bare
from mlebook.notation.chains import chains_in
from mlebook.notation.domains import NONNEGATIVE, POSITIVE, REAL, Domain
from mlebook.notation.indices import Env
from mlebook.notation.lookup import Names
from mlebook.notation.relations import holds
from mlebook.notation.sets import bound, constant, counted, interval, is_infinite, read_set, size_of
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.statements import Assume, Declare, Statement, paired, statements_of
from mlebook.notation.tree import Index, Node, Optimum, Variable, number


def copy_of(
    names: Names, written: Syntax, env: Env, domain: Domain | None = None
) -> tuple[Variable, Env, Variable]:
    """A variable that stands for this one in the Env that is returned; and then the original."""
    name = bare(written).value
    if bare(written).children and written.kind == "name":
        return _copy_of_member(names, written, env, domain)
    is_letter = name in names.scope.letters and name not in {*names.variables, *env.values}
    env = env.running(name, number(0)) if is_letter else env  # here it is a number, and no index
    node = names.whole(bare(written).but(children=()), env)
    name = name.members if name not in env.values and names.is_stacked(name) else name
    if (
        (bare(written).children and written.kind != "listing")
        or name in names.setting.definitions
        or name in names.setting.sizes
    ):
        raise Unreadable(f"{written.source} must be a whole variable that is free to vary")
    own = names.variables.get(name) or Variable(name, node.shape)
    if written.kind != "power":
        copy = fresh(names, name, own.shape, own.axes, domain or own.domain)

        def member(_: Node, indices: tuple[Index, ...]) -> Node:
            names.note_members(copy.name, indices)
            return Node("variable", data=(copy, indices), shape=copy.shape)

        return copy, env.bind({name: member(node, ())}) if is_letter else env.replacing(name, member), own
    if (
        written.children[1].value != "2"
        or own.domain not in (REAL, NONNEGATIVE, POSITIVE)
        or not node.is_scalar
    ):
        raise Unreadable("only a name, or the square of a scalar with no other bound than 0, can vary")
    copy = fresh(
        names,
        name._replace(upper=("2",)),
        own.shape,
        0,
        (domain or own.domain).meet(NONNEGATIVE) or NONNEGATIVE,
    )
    return copy, env.bind({name: shapes.root(Node("variable", data=(copy, ())))}), own


def _copy_of_member(
    names: Names, written: Syntax, env: Env, domain: Domain | None
) -> tuple[Variable, Env, Variable]:
    """One member of a family varies, and the others stay."""
    node = names.read(written, env)
    if node.op != "variable" or constraints(names, {node.data[0]}, env):
        raise Unreadable(f"{written.source} must be a variable, or a family's member, that is free to vary")
    own, place = node.data
    copy = fresh(names, own.name.whole, own.shape, 0, domain or own.domain)
    varying = Node("variable", data=(copy, ()), shape=copy.shape)

    def member(old: Node, indices: tuple[Index, ...]) -> Node:
        meeting = shapes.multiply(*map(shapes.delta, indices, place))
        mixed = shapes.add(old, shapes.multiply(meeting, shapes.subtract(varying, old)))
        return varying if indices == place else mixed

    return (
        copy,
        replace(env, changes={**env.changes, own.name: (*env.changes.get(own.name, ()), member)}),
        own,
    )


def constraints(names: Names, originals: set[Variable], env: Env) -> list[Statement]:
    """The hypotheses that bear on these variables."""
    probe = replace(env, indices={}, is_probing=True)
    return [each for each in names.setting.hypotheses if holds(names, each, probe).free & originals]


def optimum(names: Names, syntax: Syntax, env: Env) -> Node:
    (function, lower), body = syntax.value, syntax.children[0]
    sense, is_point = 1 if function.endswith("max") else -1, function.startswith("arg")
    letter, last = _counter(lower)
    if letter and is_subscript(names, syntax.but(value=letter)):
        if is_point:
            raise Unreadable("the checker does not read the place of the largest of a list")
        index = names.new_index(letter, size_of(last) if last else names.setting.index_sizes.get(letter))
        each = shapes.scalar(names.read(body, env.running(letter, index)), "what is compared")
        return shapes.multiply(
            number(sense), Node("greatest", shapes.multiply(number(sense), each), data=(index, ()))
        )
    ranges, conditions = _ranges(names, lower)
    copies, inherited, inside = [], set(), env
    for written, domain in ranges.items():
        copy, inside, original = copy_of(names, written, inside, domain)
        copies.append(copy)
        inherited |= set() if domain else {original}
    tests = [holds(names, each, replace(inside, indices={})) for each in constraints(names, inherited, env)]
    tests += [holds(names, each, inside) for each in conditions]
    parts = [names.read(each, inside) for each in ranges]
    point = shapes.matrix([[each] for each in parts]) if parts[1:] and is_point else parts[0]
    value = shapes.scalar(names.read(body, inside), "what is maximised or minimised")
    return Node(
        "optimum",
        value,
        point,
        *tests,
        data=Optimum(tuple(copies), sense, is_point),
        shape=point.shape if is_point else value.shape,
    )


def _counter(lower: Syntax) -> tuple[Name | None, Syntax | None]:
    r"""The letter and the last value of i, of 1 \le i \le n, of i = 1, ..., n or of i \in \{1, ..., n\}."""
    sides, signs = lower.split(lambda item: item.kind == "relation")
    ends: tuple[int, Syntax | None]
    match [sign.value for sign in signs]:
        case []:
            letter, ends = lower, (1, None)
        case [r"\le", r"\le"] if sides[0].is_just("1"):
            letter, ends = sides[1], (1, sides[2])
        case ["=" | r"\in" as sign]:
            letter, ends = (
                sides[0],
                counted((sides[1] if sign == "=" else sides[1].only()).parts()) or (0, None),
            )
        case _:
            return None, None
    return (letter.only().value, ends[1]) if letter.only().kind == "name" and ends[0] == 1 else (None, None)


def _ranges(names: Names, lower: Syntax) -> tuple[dict[Syntax, Domain | None], list[Statement]]:
    """What a subscript varies, each with any range that it gives; and its other conditions."""
    ranges: dict[Syntax, Domain | None] = {}
    conditions: list[Statement] = []
    for chain in paired(
        [each for part in _parts(lower) for main in chains_in(part) for each in (main, *main.beside)]
    ):
        listed = chain.sides[0].only() if chain.sides[0].only().value == ("(", ")") else chain.sides[0]
        ranges |= {} if chain.signs else dict.fromkeys(map(names.scope.expression, listed.parts()))
        for each in statements_of(chain) if chain.signs else ():
            subject, domain, limits = _range(each)
            if subject is None and not ranges:
                subject = chain.sides[len(chain.sides) // 3]  # the x of x > a, and of a < x < b
            conditions += limits
            if subject is None:
                continue
            written = names.scope.expression(subject)
            written = next((known for known in ranges if known.source == written.source), written)
            if not (both := (ranges.get(written) or REAL).meet(domain)):
                raise Misfit("this range is empty")
            ranges[written] = both
    return ranges, conditions


def _parts(lower: Syntax) -> list[Syntax]:
    r"""In `w : \|w\| = 1` and `w, \|w\| = 1` the variable comes first; but `a, b > 0` is one statement."""
    items = lower.children
    at = next((k for k, item in enumerate(items) if item.kind == "relation" or item.value in (":", ",")), 0)
    is_list = items[at].value == "," and all(
        item.kind == "name" != other.kind or item.value == ","
        for item, other in pairwise((*takewhile(lambda x: x.kind != "relation", items[at:]), items[at]))
    )
    is_split = at and items[at].value in (":", ",", r"\mid") and not is_list
    return [row(items[:at]), row(items[at + 1 :])] if is_split else [row(items)]


def _range(statement: Statement) -> tuple[Syntax | None, Domain, list[Statement]]:
    """What it bounds by numbers, to what values, and the relations that are left over."""
    if isinstance(statement, Declare):
        ends = zip(interval(statement.right), (-1, 1), strict=False)
        limits: list[Statement] = [
            Assume(statement.left, sign, end) if order > 0 else Assume(end, sign, statement.left)
            for (sign, end), order in ends
            if constant(end) is None and not is_infinite(end)
        ]
        try:
            return statement.left, read_set(statement.right)[0], limits
        except NotationError:
            raise Unreadable(
                f"the range {statement.right.source} is not a set that the checker reads"
            ) from None
    if not isinstance(statement, Assume):
        raise Unreadable(r"write the range as in \max_{x > 0}, or declare it")
    found = bound(statement.left, statement.relation, statement.right)
    return (*found, []) if found else (None, REAL, [statement])
