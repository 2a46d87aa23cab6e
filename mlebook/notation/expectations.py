"""Expectations, variances and covariances. Each carries the laws that it averages over."""

from dataclasses import replace

from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.latex.syntax import Syntax
from mlebook.notation import shapes
from mlebook.notation.distributions import Distribution
from mlebook.notation.guesses import Revised
from mlebook.notation.indices import Env
from mlebook.notation.laws import averaging, law_of
from mlebook.notation.lookup import Names, unknown
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.statements import Statement
from mlebook.notation.tree import Node, Variable, variables_in
from mlebook.notation.vocabulary import arguments


def expectation(names: Names, syntax: Syntax, env: Env) -> Node:
    function, signature, _ = syntax.value
    count = 2 if function == "Cov" and signature.startswith(".,") else 1
    if signature.split("|")[0].split(";")[0] != ",".join("." * count) or set(signature) - set(".,;|"):
        raise Unreadable(f"{function} takes {('one argument', 'two arguments')[count - 1]}, and no event")
    inside = averaging(names, env)
    nodes = [names.read(operand, inside) for operand in syntax.children]
    laws = _named_in_label(names, syntax, inside) or _laws(
        names, syntax, nodes[:count], nodes[count:], inside
    )
    if _is_conditional(names, nodes[count:], laws):
        raise Unreadable("the checker cannot condition on a random variable")

    def mean(node: Node) -> Node:
        return Node("expectation", node, *laws, shape=node.shape)

    if function == "E":
        return mean(nodes[0])
    first, second = (shapes.subtract(node, mean(node)) for node in (nodes[0], nodes[count - 1]))
    if not (first.shape[1].is_one and second.shape[1].is_one):
        raise Misfit(f"{function} needs a scalar or a column")
    return mean(shapes.multiply(first, shapes.transpose(second)))


def _is_conditional(names: Names, given: list[Node], laws: list[Node]) -> bool:
    drawn = {law.data[0] for law in laws}
    return any(each in drawn or each.name in names.setting.distributions for each in variables_in(*given))


def _named_in_label(names: Names, syntax: Syntax, env: Env) -> list[Node]:
    """The laws that a subscript such as q, f(y | η) or z ~ q names. Nothing else is then averaged over."""
    if not syntax.scripts:
        return []
    *subjects, named = parse(syntax.scripts[0].source).sides()[0]
    found = []
    for name, each in names.setting.distributions.items():
        own = each.statement.right
        if not named.children or (subjects and not _is_written_as(subjects[0], each)) or each.law == "random":
            continue
        is_its_density = each.law == "regular" and named.children[0] == own.children[0]
        written = arguments(named.children[1])[0] if is_its_density and len(named.children) == 2 else ()
        if written and _is_written_as(written[0], each):
            found.append(law_of(names, names.variables[name], replace(each, parameters=(named,)), env))
        elif name in names.variables and (named == own or (is_its_density and not named.children[1:])):
            found.append(law_of(names, names.variables[name], each, env))
    return found


def _is_written_as(side: Syntax, distribution: Distribution) -> bool:
    subject = distribution.statement.left.only()
    return side.only() in (subject, subject.but(scripts=()))


def _laws(names: Names, syntax: Syntax, nodes: list[Node], given: list[Node], env: Env) -> list[Node]:
    labels = [names.read(each, env) for each in syntax.scripts]
    used = _averaged(names, syntax, nodes, labels)
    if given and variables_in(*given) & _random(names, nodes):
        raise Unreadable("the checker cannot condition on a random variable")
    names.sure |= {
        each.name for node in nodes if len(own := variables_in(node) & set(used)) == 1 for each in own
    }
    stated = _under(names, syntax.scripts[0], labels[0], used, env) if labels else _stated(names, used, env)
    depends = list(given)  # whatever a distribution that is not stated is said to depend on
    if stated is None:
        depends.append(labels[0] if syntax.scripts[0].kind == "name" else _without(labels[0], set(used)))
    laws = {law.data[0]: law for law in stated or () if law.data[2] != "random" or not depends}
    if sum(law.data[2] != "random" for law in laws.values()) > 1:
        names.notes["independent"] = "the random variables are taken to be independent of each other"
    return [laws.get(each) or _any_law(names, each, syntax, depends, env) for each in used]


def _averaged(names: Names, syntax: Syntax, nodes: list[Node], labels: list[Node]) -> list[Variable]:
    """With θ or its estimate as the subscript, and that estimate inside, θ itself is not random."""
    used = variables_in(*labels[1:]) or _of_density(syntax, nodes) or _random(names, nodes)
    if labels and syntax.scripts[0].kind == "name":
        plain = syntax.scripts[0].value.plain
        is_estimated = any(each.name == plain._replace(accents=(r"\hat",)) for each in used)
        used -= {Variable(plain)} if is_estimated and plain not in names.setting.distributions else set()
    return sorted(used, key=lambda each: each.key)


def _stated(names: Names, used: list[Variable], env: Env) -> list[Node]:
    found = ((each, names.setting.distributions.get(each.name)) for each in used)
    return [
        law_of(names, each, own, env) for each, own in found if own and (own.law != "random" or own.company)
    ]


def _without(label: Node, used: set[Variable]) -> Node:
    return unknown(label.data[0], (each for each in label.args if not each.free & used))


def _of_density(syntax: Syntax, nodes: list[Node]) -> set[Variable]:
    """Under a subscript such as p(x | θ), only x is random."""
    items = parse(syntax.scripts[0].source).children if syntax.scripts else ()
    if len(items) != 2 or items[1].value != ("(", ")"):
        return set()
    written, signature = arguments(items[1])
    own = {each.only().value for each in written[: signature.replace(";", "|").partition("|")[0].count(".")]}
    return {each for each in variables_in(*nodes) if each.name.whole in own}


def _under(names: Names, written: Syntax, label: Node, used: list[Variable], env: Env) -> list[Node] | None:
    """The stated laws, if the subscript is their variable, their parameter, or a value of that parameter."""
    stated = _stated(names, used, env)
    named = [law for law in stated if law.data[2] != "random"]
    if written.kind == "name":
        mentioned, parameters = variables_in(label), variables_in(*named) - set(used)
        if mentioned == set(used) or (named and mentioned <= parameters):
            return stated
        if mentioned & set(used):
            raise Unreadable("is this averaged over all that is random, or only over the subscript?")
        if meant := _parameter_for(names, written.value, parameters, named):
            value = shapes.with_shape(label, meant.shape, "the subscript and the parameter")
            names.notes[written.source] = f"the subscript ${written.source}$ is the value of ${meant.name}$"
            return _stated(names, used, env.bind({meant.name: value}))
    if named and not names.setting.is_open:
        raise written.error("this must be the random variable, or a parameter of its distribution")
    return None


def _parameter_for(names: Names, label: Name, parameters: set[Variable], laws: list[Node]) -> Variable | None:
    """θ_0 is a value of θ. So is another Greek letter, if θ is the one parameter of a regular model."""
    options = [each for each in parameters if each.key not in names.size_names]
    alike = [each for each in options if each.name.plain == label.plain]
    is_greek = label.letter[0] == "\\" and [law.data[2] for law in laws] == ["regular"]
    meant = alike or options * is_greek
    return meant[0] if len(meant) == 1 and not meant[0].axes else None


def _any_law(names: Names, variable: Variable, syntax: Syntax, depends: list[Node], env: Env) -> Node:
    """Nothing says that the distribution of an estimate, or of an undeclared name, stays as it is."""
    is_stated = variable.name in names.setting.distributions
    if not is_stated:
        names.doubts[variable.name] = f"${variable.name.at('i')}$ is taken to be random"
    varied = names.guesses.follows.get(variable.name, ()) if is_stated else names.guesses.variables
    follows = [names.whole(syntax.but(kind="name", value=name, children=()), env) for name in varied]
    return Node("law", *depends, *follows, data=(variable, (), "random", ()))


def _random(names: Names, nodes: list[Node]) -> set[Variable]:
    """Those with a distribution; and any that is undeclared or wears a hat, and is no parameter of one."""
    guesses, stated = names.guesses, names.setting.distributions
    guesses.is_consulted = True
    free = {
        each
        for each in variables_in(*nodes)
        if each.name in names.variables and each.key not in names.size_names
    }
    varying = _varying(names, nodes)
    others = {each.name for each in free} - stated.keys() - set(guesses.variables)
    fixed = _parameters(names) if others or varying else set()
    possible = {name for name in others - fixed if name in names.undeclared or r"\hat" in name.accents}
    if names.setting.is_open and not possible and not any(each.name in stated for each in free):
        possible = others - fixed  # a document's x ∈ R says nothing of chance
    late = (varying - fixed - set(guesses.variables)) & names.variables.keys() - guesses.random
    guesses.random |= possible | late
    if late:  # it was read as a function of something else, and its distribution is what varies
        raise Revised
    return {each for each in free if each.name in stated or each.name in guesses.random}


def _varying(names: Names, nodes: list[Node]) -> set[Name]:
    parts = (part for node in nodes for part in node.walk())
    return {names.origins[part] for part in parts if part.op != "variable" and part in names.origins}


def _parameters(names: Names) -> set[Name]:
    """The names that the stated distributions are given in terms of, and small letters compared with them."""
    stated = names.setting.distributions.values()
    found, pending = (
        set[Name](),
        [side for each in stated for side in (*each.parameters, *each.statement.given)],
    )
    while pending:
        for name in {
            part.value for part in names.setting.scoped(pending.pop()).walk() if part.kind == "name"
        } - found:
            found |= {name, name.whole, name.members}
            behind = [
                *names.setting.functions.get(name, ()),
                *filter(None, map(names.setting.definitions.get, {name, name.whole, name.members})),
            ]
            pending += [each.body for each in behind if each.body and each.statement]
    return found.union(*(_compared(names, each, found) for each in names.setting.hypotheses))


def _compared(names: Names, hypothesis: Statement, parameters: set[Name]) -> set[Name]:
    """The t of t < λ, or of t < 1/2."""
    parts = [
        part for side in (hypothesis.left, hypothesis.right) for part in names.setting.scoped(side).walk()
    ]
    if any(part.kind == "apply" and part.value[0] in ("E", "Var", "Cov") for part in parts):
        return set()
    own = {part.value for part in parts if part.kind == "name"}
    is_bounded = len(own) == 1 or own & parameters
    return {name for name in own if name.is_lower_case and not name.accents} if is_bounded else set()
