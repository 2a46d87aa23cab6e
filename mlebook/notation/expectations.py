"""Expectations, variances and covariances. Each carries the laws that it averages over."""

from dataclasses import replace

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation import shapes
from mlebook.notation.distributions import Distribution
from mlebook.notation.guesses import Revised
from mlebook.notation.indices import Env
from mlebook.notation.library import LAWS
from mlebook.notation.lookup import Names, unknown
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.tree import Index, Node, Variable, number, variables_in


def expectation(names: Names, syntax: Syntax, env: Env) -> Node:
    function, signature, _ = syntax.value
    count = 2 if function == "Cov" and signature.startswith(".,") else 1
    if signature.split("|")[0].split(";")[0] != ",".join("." * count) or set(signature) - set(".,;|"):
        raise Unreadable(f"{function} takes {('one argument', 'two arguments')[count - 1]}, and no event")
    stated = names.setting.distributions
    if any(name in stated or name.members in stated for name in env.values):
        raise Unreadable("a random variable has been given a value here, so it cannot be averaged over")
    changes = {name: each for name, each in env.changes.items() if name not in stated}
    inside = replace(env, changes=changes, is_averaged=True)
    nodes = [names.read(operand, inside) for operand in syntax.children]
    label, *drawn = [names.read(each, inside) for each in syntax.scripts] or [None]
    used = variables_in(*filter(None, drawn)) or _random(names, nodes[:count])
    if variables_in(*nodes[count:]) & _random(names, nodes[:count]) or any(
        each.name in stated for each in variables_in(*nodes[count:])
    ):
        raise Unreadable("the checker cannot condition on a random variable")
    names.sure |= {
        each.name for node in nodes[:count] if len(own := variables_in(node) & used) == 1 for each in own
    }
    laws = _laws(names, sorted(used, key=lambda each: each.key), syntax, label, nodes[count:], inside)

    def mean(node: Node) -> Node:
        return Node("expectation", node, *laws, shape=node.shape)

    if function == "E":
        return mean(nodes[0])
    first, second = (shapes.subtract(node, mean(node)) for node in (nodes[0], nodes[count - 1]))
    if not (first.shape[1].is_one and second.shape[1].is_one):
        raise Misfit(f"{function} needs a scalar or a column")
    return mean(shapes.multiply(first, shapes.transpose(second)))


def _random(names: Names, nodes: list[Node]) -> set[Variable]:
    """Those with a distribution; and any that is undeclared or wears a hat, and is no parameter of one."""
    guesses, stated = names.guesses, names.setting.distributions
    guesses.is_consulted = True
    free = {
        each
        for each in variables_in(*nodes)
        if each.name in names.variables and each.key not in names.size_names
    }
    varying = {
        names.origins[part]
        for node in nodes
        for part in node.walk()
        if part.op != "variable" and part in names.origins
    }
    others = {each.name for each in free if each.name not in stated} - set(guesses.variables)
    fixed = _parameters(names) if others or varying else set()
    possible = {name for name in others - fixed if name in names.undeclared or r"\hat" in name.accents}
    if names.setting.is_open and not possible and not any(each.name in stated for each in free):
        possible = others - fixed  # a document's x ∈ R says nothing of chance
    late = (varying - fixed - set(guesses.variables)) & names.variables.keys() - guesses.random
    guesses.random |= possible | late
    if late:  # it was read as a function of something else, and its distribution is what varies
        raise Revised
    return {each for each in free if each.name in stated or each.name in guesses.random}


def _parameters(names: Names) -> set[Name]:
    """The names that the stated distributions are given in terms of."""
    found, pending = (
        set[Name](),
        [
            side
            for each in names.setting.distributions.values()
            for side in (*each.parameters, *each.statement.given)
        ],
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
    return found


def _laws(
    names: Names, used: list[Variable], syntax: Syntax, label: Node | None, given: list[Node], env: Env
) -> list[Node]:
    stated = [names.setting.distributions.get(each.name) for each in used]
    named = [
        _law(names, variable, each, env)
        for variable, each in zip(used, stated, strict=True)
        if each and each.law != "random"
    ]
    mentioned = variables_in(label) if label else set()
    is_plain = bool(label) and syntax.scripts[0].kind == "name"
    is_own = not label or (is_plain and mentioned == set(used))
    if named and not is_own and not (is_plain and mentioned <= variables_in(*named)):
        if not names.setting.is_open:
            raise syntax.scripts[0].error(
                "this must be the random variable, or a parameter of its distribution"
            )
        named = []  # it is taken under some other distribution
    if is_plain and not is_own and mentioned & set(used):
        raise Unreadable("is this averaged over all that is random, or only over the subscript?")
    if len(named) > 1:
        names.notes["independent"] = "the random variables are taken to be independent of each other"
    depends = list(given)  # whatever a distribution that is not stated is said to depend on
    if label and not is_own:
        depends.append(
            label
            if is_plain
            else unknown(label.data[0], (each for each in label.args if not each.free & set(used)))
        )
    for variable, each in zip(used, stated, strict=True):
        if variable not in [law.data[0] for law in named]:
            if not each:
                names.doubts[variable.name] = f"${variable.name.at('i')}$ is taken to be random"
            # Nothing says that the distribution of an estimate, or of an undeclared name, stays as it is.
            varied = names.guesses.variables if not each else names.guesses.follows.get(variable.name, ())
            follows = [names.whole(syntax.but(kind="name", value=name, children=()), env) for name in varied]
            named.append(Node("law", *depends, *follows, data=(variable, (), "random")))
    return named


def _law(names: Names, variable: Variable, distribution: Distribution, env: Env) -> Node:
    statement, letters, law = distribution.statement, distribution.head.indices, distribution.law
    if id(distribution) in env.expanding:
        raise statement.error("this distribution is given in terms of itself")
    if law in LAWS and variable.domain != LAWS[law].support:
        raise statement.error("the setting confines this variable to less than its distribution's range")
    indices = tuple(map(names.new_index, letters))
    names.note_members(variable.name, indices[: variable.axes])
    for index, dim in zip(indices[variable.axes :], variable.lengths, strict=False):
        names.fit(index, dim)
    inside = env.entering(id(distribution), dict(zip(letters, indices, strict=True)))
    parameters = [names.read(names.setting.scoped(side), inside) for side in distribution.parameters]
    if any(
        each.name in names.setting.distributions and (law != "regular" or each != variable)
        for each in variables_in(*parameters)
    ):
        raise statement.error("the checker cannot average over a distribution whose parameter is random")
    if law in ("normal", "moments") and len(indices) == variable.axes and variable.lengths:
        return _of_vector(names, variable, indices, law, *parameters)
    if law in LAWS and len(indices) < variable.axes + len(variable.lengths):
        raise statement.error(
            r"give the distribution of each component, as in y_i \sim \mathrm{Poisson}(\lambda_i)"
        )
    return Node(
        "law", *(shapes.scalar(each, "a parameter") for each in parameters), data=(variable, indices, law)
    )


def _of_vector(
    names: Names, variable: Variable, indices: tuple[Index, ...], law: str, mean: Node, spread: Node
) -> Node:
    """With the covariance σ²I, normal components are independent, and each has a law of its own."""
    length = variable.shape[0]
    names.widen(mean, rank=1)
    names.widen(spread, rank=2)
    mean = shapes.with_shape(mean, variable.shape, "the mean and the variable")
    spread = shapes.with_shape(spread, (length, length), "the covariance and its variable's")
    scale, core = spread.args if spread.op == "scale" else (number(1), spread)
    if law == "normal" and core.op == "table" and core.args[0].op == "delta":
        own = Index("", length)
        return Node("law", shapes.component(mean, own, None), scale, data=(variable, (*indices, own), law))
    return Node("law", mean, spread, data=(variable, indices, f"multivariate {law}"))
