"""Calls: which definition is meant, and what its parameters stand for."""

from contextlib import suppress
from dataclasses import dataclass, replace

from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation import shapes
from mlebook.notation.functions import DENSITIES, Definition, letters_of
from mlebook.notation.indices import Env
from mlebook.notation.lookup import Names, unknown
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.tree import SCALAR, Index, Node
from mlebook.notation.vocabulary import Head


def bare(variable: Syntax) -> Syntax:
    """The name inside any brackets, transpose or power."""
    while variable.kind in ("bracket", "transpose", "power", "prime", "listing"):
        variable = variable.children[0]
    if variable.kind != "name":
        raise Unreadable("expected a name here")
    return variable


def is_function(names: Names, name: Syntax, env: Env) -> bool:
    """In a document, the p of p(y | p) is a number wherever it stands alone."""
    if name.kind != "name":
        return False
    if names.setting.is_open and name.value.stem in DENSITIES:
        overloads = names.setting.functions.get(name.value, ())
        if not all(each.body and set(each.head.signature) <= set(".,") for each in overloads):
            return False
    is_value = any(
        each in known
        for each in (name.value, name.value.whole)
        for known in (env.values, env.indices, names.scope.values)
    )
    return not is_value and names.scope.function(name.value) is not None


@dataclass(frozen=True)
class Call:
    names: Names
    syntax: Syntax  # the function's name, as it was written
    definition: Definition
    own: list[Syntax]  # the parameters as the definition names them; a subscript, as in h_θ(x), comes first
    slots: list[Syntax]  # what the arguments are bound to: the same, unless the function is unspecified
    indices: dict[Name, Index]
    env: Env
    label: str = ""
    is_on_a_name: bool = False

    @property
    def bracketed(self) -> list[Syntax]:
        return self.slots[bool(self.definition.head.subscript) :]

    def body(self, env: Env) -> Node:
        if not self.definition.body:
            return self._unspecified(env)
        own = frozenset(bare(each).value for each in self.own)
        vectors = [
            name
            for name in own
            if name in env.values and not env.values[name].is_scalar and not self.names.is_array(name)
        ]
        try:
            return self.names.expand(self.definition, self.indices, env, own)
        except NotationError:
            if len(vectors) != 1 or len(self.own) > 1:
                raise
        argument = self.names.read(self.own[0], env)  # a function of one scalar is taken by component
        return shapes.by_component(
            lambda each: self.names.expand(self.definition, self.indices, env.bind({vectors[0]: each}), own),
            argument,
        )

    def _unspecified(self, env: Env) -> Node:
        names, definition, name = self.names, self.definition, self.definition.head.name
        arguments = [names.read(slot, env) for slot in self.slots]
        is_of_a_scalar = len(arguments) == 1 and definition.takes == SCALAR
        if (takes := definition.takes) and not is_of_a_scalar:
            if not takes[0].is_one:
                names.widen(*arguments, rank=sum(not dim.is_one for dim in takes))
            arguments = [shapes.with_shape(each, takes, "the argument and the domain") for each in arguments]
            arguments = [shapes.matrix([[each] for each in arguments])] if arguments[1:] else arguments
        members = [Node("index", data=index) for index in self.indices.values()]
        labels = (
            each for each in name.labels if not (each.is_word or each.is_capital) and each not in env.indices
        )
        inputs = [
            *(names.whole(self.syntax.but(value=each, children=()), env) for each in labels),
            *names.inputs(self.syntax.but(value=name), env),
        ]
        shape = definition.gives
        if not definition.statement:
            shape = names.outputs.setdefault(name, names.guessed_shape(name))
            self._note_undeclared(name)

        def value(*given: Node) -> Node:
            return unknown(self.label, [*members, *inputs, *given], shape, definition.values)

        node = shapes.by_component(value, *arguments) if is_of_a_scalar else value(*arguments)
        if not definition.statement:
            names.origins[node] = name
        return node

    def _note_undeclared(self, name: Name) -> None:
        names, source = self.names, self.syntax.source
        marks = self.definition.head.signature.replace("|", r" \mid ").split(".")
        own = [each.source for each in self.own] or list("uvwxyz")
        names.undeclared.setdefault(name, self.syntax)
        names.calls.setdefault(name, f"{source}({''.join(map(str.__add__, marks[:-1], own))})")
        names.doubts[name] = f"${source}$ is taken to be a function"
        if len(self.slots) > 1 or self.is_on_a_name:
            names.sure.add(name)


def resolve(names: Names, syntax: Syntax, env: Env) -> Call:
    """A function's name alone, such as ℓ for ℓ(θ), is a call on its own parameters."""
    name, *written = syntax.children if syntax.kind == "call" else (syntax,)
    definition = overload(names, name, written, syntax.value if syntax.kind == "call" else None, env)
    head, leaves = definition.head, name.children
    own = [names.setting.scoped(side) for side in (*filter(None, [head.subscript]), *(head.parameters or ()))]
    if head.subscript and len(leaves) <= 1:
        written, leaves = [*(leaves or own[:1]), *written], ()
    if len(leaves) != len(head.indices):
        raise Misfit(f"write this as {definition.left}")
    letters = head.indices if definition.statement else [Name(str(at)) for at in range(len(leaves))]
    indices = dict(zip(letters, names.indices(leaves, env), strict=True))
    if definition.body:
        call = Call(names, name, definition, own, own, indices, env)
        return replace(call, env=env.bind(_with_shaped_zeros(call, _bound(call, written))))
    if syntax.kind != "call":
        if not own:
            raise Misfit(f"write this as {definition.left}(x)")
        written += own[len(written) :]
    slots = [name.but(value=Name(rf"\square{at}"), children=()) for at in range(len(written))]
    is_on_a_name = not written or written[0].kind in ("name", "number", "negative")
    label = _label(names, definition, written)
    call = Call(names, name, definition, own, slots, indices, env, label, is_on_a_name)
    values = {slot.value: names.read(each, env) for slot, each in zip(slots, written, strict=True)}
    return replace(call, env=env.bind(_with_shaped_zeros(call, values)))


def _label(names: Names, definition: Definition, written: list[Syntax]) -> str:
    """What tells one unspecified function from another: p(x) and p(y) may be different densities."""
    name = definition.head.name
    label = f"{name}{'.' if definition.takes else definition.head.signature}"
    if name.stem in DENSITIES and (not definition.statement or len(names.setting.functions[name]) > 1):
        label += " ".join(map(str, letters_of(written)))
    return label


def _bound(call: Call, written: list[Syntax]) -> dict[Name, Node]:
    """The value of each parameter that is not passed as itself. A member's index is noted in the call."""
    names, env = call.names, call.env
    values: dict[Name, Node] = {}
    for parameter, argument in zip(call.own, written, strict=False):
        slot = bare(parameter)
        if parameter.kind == "listing":
            is_same = argument.kind == "listing" and (bare(argument).value, argument.children[1:]) == (
                slot.value,
                parameter.children[1:],
            )
            values |= {} if is_same else {slot.value.whole: names.read(argument, env)}
        elif slot.children:  # p(y_i | x_i) := ... is defined for the members of a family
            _match_member(call, slot, argument)
        elif argument != parameter or slot.value in env.indices:
            value = names.read(argument, env)
            values[slot.value] = shapes.root(value) if parameter.kind == "power" else value
    for leaf in (leaf for each in call.own if each.kind != "listing" for leaf in bare(each).children):
        call.indices[leaf.value] = call.indices.get(leaf.value) or names.index(leaf, env)
    return values


def _match_member(call: Call, slot: Syntax, argument: Syntax) -> None:
    if (argument.kind, argument.value, len(argument.children)) != ("name", slot.value, len(slot.children)):
        raise Unreadable(f"this argument must have the form {slot.source}")
    for letter, index in zip(slot.children, call.names.indices(argument.children, call.env), strict=True):
        is_moved = letter.kind == "number" and letter.value != index.letter
        if is_moved or call.indices.setdefault(letter.value, index) is not index:
            raise Unreadable(f"write this as {call.definition.left}")


def overload(
    names: Names, name: Syntax, written: list[Syntax], signature: str | None, env: Env
) -> Definition:
    """p(y | x) and p(x | y) may both be defined; the letters of the arguments then choose."""
    function = names.scope.function(name.value)
    if not function:
        raise Misfit(f"{name.source} is not defined as a function; define it with :=, or drop the brackets")
    overloads = names.setting.functions[function]
    is_density = function.stem in DENSITIES
    fitting = _by_signature(overloads, signature, is_density)
    is_told_by_letters = is_density and names.setting.is_open and not _is_at_a_point(names, written)
    if signature and (len(fitting) > 1 or is_told_by_letters):
        fitting = _by_letters([each for each in fitting if id(each.statement) not in env.expanding], written)
    if len(fitting) == 1 or (fitting and not any(each.body for each in fitting)):
        return fitting[0]
    if signature and (names.setting.is_open or not overloads[0].statement):
        head = Head(function, tuple(Name("") for _ in name.children), False, (), signature)
        return Definition(head, None, None)
    forms = (f"{each.left}(x)" if each.takes else each.left for each in overloads)
    raise Misfit("write this as " + " or ".join(forms))


def _is_at_a_point(names: Names, written: list[Syntax]) -> bool:
    return any(each.kind == "name" and each.value in names.setting.definitions for each in written)


def _by_signature(overloads: list[Definition], signature: str | None, is_density: bool) -> list[Definition]:
    """Failing an exact match, ℓ(θ) is short for ℓ(θ; x); but p(y) is not short for p(y | x)."""
    stated = [each for each in overloads if each.statement] or overloads
    fitting = [each for each in stated if signature in (each.head.signature, None)]
    if fitting or not signature or is_density:
        return fitting
    longer = (signature + ";", signature + "|")
    return [each for each in stated if each.body and each.head.signature.startswith(longer)]


def _by_letters(fitting: list[Definition], written: list[Syntax]) -> list[Definition]:
    """p(y_i) is a case of p(y), if there is nothing closer; but p(y) is no case of p(y_i)."""
    are_members = [each.kind == "name" and bool(each.children) for each in written]
    same = [each for each in fitting if each.letters == letters_of(written) or not each.head.parameters]
    kinds = [[_is_member(side.only()) for side in each.head.parameters or ()] for each in same]
    exact = [each for each, own in zip(same, kinds, strict=True) if own == are_members]
    return exact or [
        each
        for each, own in zip(same, kinds, strict=True)
        if all(given or not wanted for wanted, given in zip(own, are_members, strict=False))
    ]


def _is_member(item: Syntax) -> bool:
    return item.kind == "name" and any(
        node.kind == "name" for script in item.scripts for node in script.walk()
    )


def _with_shaped_zeros(call: Call, values: dict[Name, Node]) -> dict[Name, Node]:
    """As in ℓ(0), a plain 0 takes the parameter's declared shape, if the body can be read that way."""
    names, takes = call.names, call.definition.takes
    for name, value in values.items():
        shape = takes or (
            names.variables[name].shape if name in names.variables and names.is_array(name) else None
        )
        if value.op == "number" and value.data == 0 and shape:
            with suppress(NotationError, Misfit):
                call.body(call.env.bind({**values, name: shapes.filled(shape, 0)}))
                values[name] = shapes.filled(shape, 0)
    return values
