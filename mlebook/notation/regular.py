"""What is read in its own way in a regular model: an integral over the support, and unbiasedness."""

from dataclasses import replace
from fractions import Fraction

from mlebook.latex.syntax import Syntax, join
from mlebook.notation import shapes
from mlebook.notation.distributions import Density, Distribution
from mlebook.notation.indices import Env
from mlebook.notation.laws import averaging, law_of, parameters_of
from mlebook.notation.lookup import Names
from mlebook.notation.shapes import Unreadable
from mlebook.notation.statements import Statement
from mlebook.notation.tree import Index, Node, Relation, Size, Variable, variables_in

_SPACES = (r"\mathcal", r"\mathbb", r"\Omega")  # how the name of a whole sample space begins


def over_support(names: Names, syntax: Syntax, env: Env) -> Node | None:
    """The integral or sum of g over the support is E[g / f]. None if this is any other integral or sum."""
    if syntax.kind == "prod":
        return None
    body, *rest = syntax.children
    written = rest[0] if rest else syntax.but(kind="name", children=(), scripts=())
    if not (found := _model_of(names, written, body)) or not _is_whole(syntax, found[0]):
        return None
    variable, distribution = found
    if variable in variables_in(*env.values.values()):
        raise Unreadable(f"{written.source} is passed to a function that also integrates over it")
    outside = averaging(names, env)
    inside = replace(outside, indices={key: at for key, at in env.indices.items() if key != written.value})
    member = names.indices(written.children, env) or (Index("1", position=Size("", 1)),) * variable.axes
    own = Node("variable", data=(variable, member), shape=variable.shape)
    is_dummy = written.value != variable.name  # another letter, or the y that stands for any y_i
    node = names.read(body, inside.bind({written.value: own}) if is_dummy else inside)
    if any(each is not own if is_dummy else each.data[1] != member for each in _uses(node, variable)):
        return None
    if (rest[1:] or names.setting.is_open) and not any(map(_is_density, node.walk())):
        return None  # it may be an ordinary integral that happens to use the same letter
    (density,) = parameters_of(names, distribution, member, outside)
    law = law_of(names, variable, distribution, outside)
    return Node("expectation", shapes.divide(node, density), law, shape=node.shape)


def _is_density(node: Node) -> bool:
    return node.op == "unknown" and isinstance(node.data[1], Density)


def _uses(node: Node, variable: Variable) -> list[Node]:
    """Where it stands free."""
    if variable not in node.free:
        return []
    return [node] if node.op == "variable" else [use for each in node.args for use in _uses(each, variable)]


def _is_whole(syntax: Syntax, variable: Variable) -> bool:
    """Whether it has no limits, or limits that take in the variable's whole range."""
    if syntax.kind != "integral":
        return not syntax.scripts
    if not syntax.children[2:]:
        return not syntax.value or syntax.value.startswith(_SPACES)
    ends = zip(syntax.children[2:], (variable.domain.lower, variable.domain.upper), (-1, 1), strict=True)
    return all(
        (limit.kind, limit.value) == ("infinity", side)
        or (limit.kind == "number" and end and side * (Fraction(limit.value) - end.value) >= 0)
        for limit, end, side in ends
    )


def _model_of(names: Names, written: Syntax, body: Syntax) -> tuple[Variable, Distribution] | None:
    """The model whose variable this is, or else the one whose density is called on it."""
    if written.kind != "name":
        return None
    models = {name: each for name, each in names.setting.distributions.items() if each.law == "regular"}
    calls = (part for part in body.walk() if part.kind == "call" and part.children[1:]) if models else ()
    called = {each.children[0].value.stem for each in calls if each.children[1] == written}
    own = [name for name in models if name in (written.value, written.value.members)]
    for name in own or [
        key for key, each in models.items() if each.statement.right.children[0].value in called
    ]:
        axes = names.variables[name].axes
        if len(models[name].head.indices) == axes and len(written.children) in (0, axes * bool(own)):
            return names.variables[name], models[name]
    return None


def beside(names: Names, statement: Statement, read: Relation, averaged: set[Variable]) -> list[Relation]:
    """What else a hypothesis says, in a step that averages over these. E[T(y)] = θ is meant for every θ."""
    is_known = _is_density(read.left) and read.relation in (">", ">=") and statement.right.is_just("0")
    if averaged & variables_in(read.left, read.right) and not (
        is_known or statement in names.setting.supports
    ):
        raise statement.error(
            "an expectation cannot be taken over a variable that this hypothesis constrains"
        )
    found, sides = [], [names.setting.scoped(side) for side in (statement.left, statement.right)]
    for variable in _identically_in(names, read):
        by = statement.left.but(kind="name", value=variable.name, children=())
        left, right = (
            names.read(join("derivative", side, by, value=""), Env(is_probing=True)) for side in sides
        )
        found.append(Relation(left, "=", right, statement.latex))
        names.notes[statement.latex, variable] = f"${statement.latex}$ holds for every ${variable.name}$"
    return found


def _identically_in(names: Names, read: Relation) -> list[Variable]:
    """The parameters, if this equates a statistic's mean in a regular model to a function of them alone."""
    mean, other = (read.left, read.right) if read.left.op == "expectation" else (read.right, read.left)
    if read.relation != "=" or mean.op != "expectation" or not mean.shape[1].is_one:
        return []
    body, *laws = mean.args
    used = {each for each in variables_in(other) if each.key not in names.size_names}
    parameters = variables_in(*(law for law in laws if law.data[2] == "regular")) & variables_in(mean)
    if variables_in(body) & parameters or any(each.op == "expectation" for each in other.walk()):
        return []
    is_plain = all(each in parameters and not each.axes and each.shape[1].is_one for each in used)
    return sorted(used, key=lambda each: each.key) if is_plain else []
