"""Every way of writing a derivative, as one kind of node.

Add t to one entry of the variable, and differentiate by t at 0; a gradient is the table of those. So a
derivative passes through definitions, and no hypothesis about the variable is used before it is taken.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax, join
from mlebook.notation import shapes
from mlebook.notation.calls import Call, bare, is_function, overload, resolve
from mlebook.notation.indices import Env
from mlebook.notation.lookup import Names, unknown
from mlebook.notation.shapes import Unreadable
from mlebook.notation.tree import SCALAR, Index, Node, Nudge, Shape, in_words, number, variables_in

Body = Callable[[Env], Node]
_T = Name("T")
_CALLS = ("call", "apply")


@dataclass(frozen=True)
class _Target:
    """What a derivative is taken by."""

    name: Name
    whole: Node
    member: tuple[Index, ...]  # which member of a family
    entry: tuple[Index | None, ...]  # which entry of that member
    sides: tuple[Index | None, ...]  # the indices that a gradient runs over
    is_squared: bool
    nudge: Nudge = field(default_factory=Nudge)
    uses: set[Node] = field(default_factory=set)  # where it has been nudged

    @property
    def shape(self) -> Shape:
        return self.whole.shape if any(self.sides) else SCALAR

    def nudged(self, node: Node, member: tuple[Index, ...]) -> Node:
        amount = Node("nudge", data=self.nudge)

        def entry(*place: Index | None) -> Node:
            pairs = [*zip(member, self.member, strict=True), *zip(place, self.entry, strict=True)]
            step = shapes.multiply(amount, *(shapes.delta(*pair) for pair in pairs if pair[0]))
            return _with_square_raised(shapes.component(node, *place), step) if self.is_squared else step

        changed = shapes.table(node.shape, entry)
        changed = changed if self.is_squared else shapes.add(node, changed)
        changed.written = node.written
        self.uses.add(changed)
        return changed

    def applied(self, env: Env) -> Env:
        return replace(
            env, changes={**env.changes, self.name: (*env.changes.get(self.name, ()), self.nudged)}
        )


def _with_square_raised(value: Node, step: Node) -> Node:
    """The σ whose square is larger by `step`, and whose sign is the same."""
    if value.data == "root":
        return shapes.root(shapes.add(value.args[0], step))
    ratio = shapes.add(number(1), shapes.divide(step, shapes.power(value, number(2))))
    return shapes.multiply(value, shapes.power(ratio, number(Fraction(1, 2))))


def _target(names: Names, variable: Syntax, env: Env, style: str = "") -> _Target:
    written = bare(variable)
    if not _is_real_variable(names, written, env):
        raise Unreadable(f"{written.source} is not a real variable, so nothing can be differentiated by it")
    name, members, components = names.locate(written, env)
    member = names.indices(members, env, names.axes(name) or 0)
    whole = names.member(written.but(value=name), member, env)
    is_squared = _is_square(variable)
    if not is_squared and not components and (variable.kind != "name" or (style == "nabla" and not members)):
        names.widen(whole, why="place")
    sides = tuple(None if dim.is_one or components else Index("", dim) for dim in whole.shape)
    if variable.kind == "prime" and not any(sides):
        raise variable.error(f"{variable.source} is not declared")
    if is_squared and any(sides):
        raise variable.error(f"{written.source} is {in_words(whole.shape)}, which has no square")
    entry = tuple(names.place(whole, components, env)) if components else sides
    if name not in env.values and names.is_stacked(name) and any(sides):  # by p means by each p_i
        name, member, entry = name.members, tuple(filter(None, sides)), (None, None)
    return _Target(name, whole, member, entry, sides, is_squared)


def _is_real_variable(names: Names, written: Syntax, env: Env) -> bool:
    is_index = written.value in env.indices and written.value not in env.changes
    return not (is_index or written.value in names.setting.sizes or is_function(names, written, env))


def _is_square(variable: Syntax) -> bool:
    if variable.kind != "power" or variable.children[1].value == _T:
        return False
    if variable.children[1].value != "2" or variable.children[0].kind != "name":
        raise Unreadable("a derivative is taken by a name or by its square")
    return True


def _differentiate(
    names: Names,
    body: Body,
    variables: list[Syntax],
    env: Env,
    style: str = "",
    seen: list[tuple[_Target, Node]] | None = None,
) -> Node:
    """The derivative of `body` by each variable, the last one first. `seen` gathers their operands."""
    if not variables:
        return body(env)
    variable, others = _unbracketed(variables[0]), variables[1:]
    target = _target(names, variable, env, style)
    inner = _differentiate(names, body, others, target.applied(env), style, seen)
    if seen is not None:
        seen.append((target, inner))
    rate = Node("derivative", inner, data=target.nudge, shape=inner.shape)
    if target.name not in env.values:
        is_following = target.name in names.guesses.follows and style == "total"
        if is_following or target.name in names.setting.definitions:
            operand = partial(_differentiate, names, body, others, style=style)
            rate = _through_sources(names, operand, variable, target, rate, env)
        _check_independence(names, variable, inner, target.nudge not in inner.free, env)
    if not any(target.sides):
        return rate
    is_leibniz = style not in ("", "nabla", "subscript") and not others
    return _laid_out(names, rate, target, variable.kind != "name", is_leibniz)


def _unbracketed(syntax: Syntax) -> Syntax:
    while syntax.kind == "bracket":
        syntax = syntax.children[0]
    return syntax


def _through_sources(
    names: Names, body: Body, variable: Syntax, target: _Target, rate: Node, env: Env
) -> Node:
    """Given μ := e^η, η is a function of μ. With one such source, its slope is 1 over that of μ."""
    sources = variables_in(target.whole)
    if not sources & {node.data[0] for node in _outside(rate, target.uses) if node.op == "variable"}:
        if not target.uses and target.name in names.setting.definitions:
            raise variable.error(
                f"this does not mention {variable.source}, which is defined and not free to vary"
            )
        return rate
    source, *others = sorted(sources, key=lambda each: each.key)
    if not (others or source.axes or source.lengths or env.values or any(target.sides)):
        by = [variable.but(kind="name", value=source.name, children=())]
        return shapes.divide(
            _differentiate(names, body, by, env),
            _differentiate(names, lambda inside: names.read(variable, inside), by, env),
        )
    names.doubts[target.name] = (
        f"the names in the definition of ${variable.source}$ are taken to be functions of it"
    )
    operand = body(env)
    free = (each for each in operand.free if isinstance(each, Index))
    places = [Node("index", data=each) for each in (*target.member, *target.entry, *free) if each]
    return unknown(f"slope {id(target)}", [*places, operand, target.whole], rate.shape)


def _outside(root: Node, closed: Container[Node]) -> Iterator[Node]:
    """The nodes that can be reached without entering these."""
    seen, pending = set(), [root]
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            yield node
            pending += node.args if node not in closed else ()


def _laid_out(names: Names, rate: Node, target: _Target, is_transposed: bool, is_leibniz: bool) -> Node:
    """Gradients are columns. A column's derivative by a row is its Jacobian, and by custom so is ∂f/∂x."""
    if rate.is_scalar:
        gradient = Node("table", rate, data=target.sides, shape=target.shape)
        return shapes.transpose(gradient) if is_transposed else gradient
    by, lengths = list(filter(None, target.sides)), [dim for dim in rate.shape if not dim.is_one]
    if len(by) > 1 or len(lengths) > 1:
        raise Unreadable(
            f"the derivative of {in_words(rate.shape)} by {in_words(target.shape)} is not a matrix"
        )
    own = Index("", lengths[0])
    entry = shapes.component(rate, *(None if dim.is_one else own for dim in rate.shape))
    is_by_row = is_transposed == bool(target.sides[0])
    if rate.shape[1].is_one and is_leibniz and not is_by_row:
        names.notes["layout"] = "a vector's derivative by a vector has one row for each of its components"
    row, column = (own, by[0]) if rate.shape[1].is_one and (is_by_row or is_leibniz) else (by[0], own)
    return Node("table", entry, data=(row, column), shape=(row.dim, column.dim))


def primed(names: Names, function: Syntax, order: int, env: Env) -> Node:
    call = resolve(names, function, env)
    if len(call.bracketed) != 1 or not names.read(call.bracketed[0], call.env).is_scalar:
        raise Unreadable(r"a prime is read only on a function of one scalar; use \nabla or \partial")
    return _differentiate(names, call.body, call.bracketed * order, call.env)


def gradient(names: Names, syntax: Syntax, env: Env) -> Node:
    """∇f(x), whose value is the order. Several scalar arguments count as one vector."""
    (operand,), order = syntax.children, syntax.value
    if not (operand.kind == "call" or is_function(names, operand, env)) or order > 2:
        raise Unreadable(r"say what the gradient is taken by, as in \nabla_\theta")
    call = resolve(names, operand, env)
    if len(call.slots) == 1:
        return _differentiate(names, call.body, call.slots * order, call.env, "nabla")
    if (
        set(call.definition.head.signature) - set(".,")
        or call.definition.head.subscript
        or not call.slots
        or not all(names.read(each, call.env).is_scalar for each in call.slots)
    ):
        raise Unreadable(r"say which argument the gradient is taken by, as in \nabla_\theta")
    pairs = ([[first, second] for second in call.slots] if order == 2 else [[first]] for first in call.slots)
    return shapes.matrix([[_differentiate(names, call.body, by, call.env) for by in line] for line in pairs])


def derivative(names: Names, syntax: Syntax, env: Env) -> Node:
    (operand, *variables), style = syntax.children, syntax.value
    if style == "nabla" and (node := _of_first_factor(names, syntax, env)):
        return node
    if is_function(names, operand, env) and overload(names, operand, [], None, env).head.parameters == ():
        arguments = list(dict.fromkeys(map(bare, variables)))  # df/dx is the slope of f(x)
        operand = join("call", operand, *arguments, value=",".join("." * len(arguments)))
    if (
        operand.kind == "call"
        and not operand.scripts
        and (by := _evaluated_at(call := resolve(names, operand, env), operand, variables, style, env))
    ):
        return _differentiate(names, call.body, by, call.env, style)
    for variable in variables:
        twins = [part for part in operand.walk() if _is_a_value_of(part, bare(variable))]
        if twins and twins[0] is not operand and not _varies(names, operand, variable, env):
            raise Unreadable(r"to evaluate a derivative here, differentiate first and add \Big|_{x = ...}")
    seen: list[tuple[_Target, Node]] = []
    node = _differentiate(names, lambda inside: names.read(operand, inside), variables, env, style, seen)
    if not env.is_probing:
        _note_what_varies(names, operand, seen, style == "total", env)
    return node


def _note_what_varies(
    names: Names, operand: Syntax, seen: list[tuple[_Target, Node]], is_total: bool, env: Env
) -> None:
    """A name that is differentiated alone varies. So do those of an operand that lacks the variable."""
    alone = _free_name(names, _unbracketed(operand), env)
    varying = {node for node, name in names.origins.items() if name in names.guesses.follows}
    parts = list(_outside(seen[0][1], varying))
    nudges = {target.nudge for target, _ in seen}
    is_mentioned = any(node.op == "nudge" and node.data in nudges for node in parts)
    unknowns = set() if is_mentioned else _unknown_names(names, parts)
    labelled = {node.data[0].name for node in parts if node.op == "variable"}
    for target, _ in seen:
        names.guesses.differentiate_by(target.name)
        own = {name for name in labelled if target.name in name.labels} | unknowns
        own |= {alone} if alone else set()
        own -= {each.name for each in variables_in(target.whole)}  # it is defined in terms of these
        others = (name for name in own if (name.stem, name.upper) != (target.name.stem, target.name.upper))
        names.guesses.follow(sorted(others, key=str), target.name, is_total)


def _free_name(names: Names, operand: Syntax, env: Env) -> Name | None:
    """The variable that the operand consists of, unless something else fixes its value."""
    if operand.kind != "name" or is_function(names, operand, env):
        return None
    name = names.locate(operand, env)[0]
    if name not in names.variables or name in env.values or name in names.setting.sizes:
        return None
    return None if names.is_stacked(name) or name in names.setting.definitions else name


def _unknown_names(names: Names, parts: list[Node]) -> set[Name]:
    """Those that are undeclared, or random with no stated distribution."""
    undeclared = {names.origins[node] for node in parts if names.origins.get(node) in names.undeclared}
    return undeclared | {node.data[0].name for node in parts if node.op == "law" and node.data[2] == "random"}


def _of_first_factor(names: Names, syntax: Syntax, env: Env) -> Node | None:
    """For a scalar f, ∇f(x)ᵀv and ∇²f(x) v can only mean that the derivative comes first."""
    operand, *variables = syntax.children
    first, *rest = operand.children if operand.kind == "product" else (operand,)
    first = _with_transpose_outside(first)
    is_marked = first.kind in ("transpose", "power", "prime") and first.children[0].kind in _CALLS
    function = first.children[0] if is_marked else first
    is_transposed = is_marked and (first.kind != "power" or first.children[1].value == _T)
    if is_marked and not is_transposed and len(variables) == 2 and first.children[1].kind == "negative":
        raise first.error("does the power apply to the function or to its Hessian? Add brackets")
    if not (is_transposed or (rest and len(variables) == 2 and not is_marked)):
        return None
    factors = [names.read(factor, env) for factor in rest]
    if not names.read(function, env).is_scalar or not (is_transposed or not factors[0].shape[0].is_one):
        return None
    node = derivative(names, syntax.but(children=(function, *variables)), env)
    return shapes.multiply(shapes.transpose(node) if is_transposed else node, *factors)


def _with_transpose_outside(factor: Syntax) -> Syntax:
    """In ∇ log f(x)ᵀ the transpose is not meant for the scalar f."""
    inner = factor.children[0] if factor.kind == "apply" and factor.value[0] == "log" else factor
    is_transposed = inner.kind == "transpose" or (inner.kind == "power" and inner.children[1].value == _T)
    if inner is factor or not is_transposed or inner.children[0].kind != "call":
        return factor
    return inner.but(children=(factor.but(children=inner.children[:1]), *inner.children[1:]))


def _check_independence(names: Names, variable: Syntax, inner: Node, is_constant: bool, env: Env) -> None:
    """Given y = x² for a declared y, the partial derivative of y² by x is 0, which is never meant."""
    if env.is_probing:
        return
    for equation in (each for each in names.setting.hypotheses if each.relation == "="):
        sides = [names.setting.scoped(side) for side in (equation.left, equation.right)]
        inside = Env(_new_indices(names, sides) | dict(env.indices), is_probing=True)
        for own, other in zip(sides, sides[::-1], strict=True):
            is_solved_for = own.kind == "name" and (own.children or own.value != bare(variable).value.whole)
            shared = variables_in(names.read(own, inside)) & variables_in(inner)
            if shared and (is_solved_for or is_constant) and _varies(names, other, variable, inside):
                raise equation.error(
                    f"if {own.source} is to vary with {variable.source}, give a definition with :="
                )


def _new_indices(names: Names, sides: list[Syntax]) -> dict[Name, Index]:
    """One for each index letter that is written in them."""
    written = (part for side in sides for part in side.walk() if part.kind == "name")
    letters = dict.fromkeys(leaf.value for part in written for leaf in part.children if leaf.kind == "name")
    return {letter: names.new_index(letter) for letter in letters if letter not in names.setting.sizes}


def _evaluated_at(call: Call, written: Syntax, variables: list[Syntax], style: str, env: Env) -> list[Syntax]:
    r"""The variables, if \nabla_w f(\hat{w}) means the gradient of f at a point, not that of a constant."""
    skipped = bool(call.definition.head.subscript)
    for at, (slot, argument) in enumerate(zip(call.bracketed, written.children[1:], strict=False), skipped):
        parameter = call.own[at] if call.own[at:] else slot
        if argument == parameter and call.definition.statement:
            continue
        for variable in variables:
            is_own = bare(variable).value.whole == bare(parameter).value and bool(call.definition.statement)
            is_squared = argument.kind == "power" and "power" in (parameter.kind, variable.kind)
            if not _is_a_value_of(argument.children[0] if is_squared else argument, bare(variable)):
                if not is_own or _varies(call.names, argument, variable, env):
                    continue
                if style != "nabla":
                    raise Unreadable(r"is the derivative evaluated here? Write f'(a), or add \Big|_{x = a}")
            if call.definition.body and is_own:
                return variables
            if not call.definition.body and all(bare(by).value == bare(variable).value for by in variables):
                return [_with_indices_of(bare(by), slot) for by in variables]
    return []


def _with_indices_of(variable: Syntax, slot: Syntax) -> Syntax:
    return slot.but(value=slot.value.members if variable.children else slot.value, children=variable.children)


def _is_a_value_of(part: Syntax, variable: Syntax) -> bool:
    r"""Whether it is written like one: \hat{w}, w^* or w_0 for w."""
    name = variable.value.whole
    return part.kind == "name" and not part.children and name == name.plain == part.value.plain != part.value


def _varies(names: Names, expression: Syntax, variable: Syntax, env: Env) -> bool:
    target = _target(names, bare(variable), env)
    return target.nudge in names.read(expression, target.applied(env)).free


def at(names: Names, syntax: Syntax, env: Env) -> Node:
    body, *pairs = syntax.children
    values = {}
    for target, point in zip(pairs[::2], pairs[1::2], strict=True):
        if bare(target).children or (target.kind != "name" and target.children[-1].value != "2"):
            raise Unreadable("expected a whole variable, or its square")
        value, own = names.read(point, env), names.read(target, env)
        names.widen(*([value] if not own.is_scalar else [own] if not value.is_scalar else []))
        value = shapes.with_shape(value, own.shape, "the value and its variable")
        values[bare(target).value] = value if target.kind == "name" else shapes.root(value)
    return names.read(body, env.bind(values))


def at_point(names: Names, syntax: Syntax, env: Env) -> Node:
    """df/dx (a) is the derivative at a."""
    rate, *point = syntax.children
    operand, *variables = rate.children
    named = (by if by.kind == "power" and by.children[1].value == "2" else bare(by) for by in variables)
    targets = list(dict.fromkeys(named))
    is_sum = any(each.kind == "add" for each in point)
    if is_function(names, operand, env):
        parameters = overload(names, operand, [], None, env).head.parameters or ()
        own = [names.setting.scoped(each) for each in parameters]
        if own and not {bare(each).value.whole for each in targets} <= {bare(each).value for each in own}:
            raise Unreadable(f"{operand.source} has no such argument")
        targets = own[: len(point)] or targets
    elif is_sum:
        raise Unreadable(r"is this bracket a factor or a point? Write \cdot before it, or use \Big|_{x = a}")
    if len(targets) != len(point):
        raise Unreadable("give one value for each variable")
    if is_sum:
        names.doubts["point"] = "the bracket after the derivative is taken to be its point, and not a factor"
    return at(
        names, join("at", rate, *(each for pair in zip(targets, point, strict=True) for each in pair)), env
    )
