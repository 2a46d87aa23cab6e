"""A stated distribution as a node of the tree, with its parameters as they are at this place."""

from dataclasses import replace

from mlebook.notation import shapes
from mlebook.notation.distributions import Distribution
from mlebook.notation.indices import Env
from mlebook.notation.library import LAWS
from mlebook.notation.lookup import Names
from mlebook.notation.tree import Index, Node, Variable, number, variables_in

REGULAR = (
    "${}$ is a regular model: it is positive on a support that is free of its parameters, it integrates "
    "to 1, and the integrals here are finite and may be differentiated under the integral sign"
)
STATED = "~"  # the group of all variables that have a stated law


def averaging(names: Names, env: Env) -> Env:
    """Inside an expectation, a random variable is not its observed value."""
    stated = names.setting.distributions
    if any(name in stated or name.members in stated for name in env.values):
        raise shapes.Unreadable(
            "a random variable has been given a value here, so it cannot be averaged over"
        )
    changes = {name: each for name, each in env.changes.items() if name not in stated}
    return replace(env, changes=changes, is_averaged=True)


def law_of(names: Names, variable: Variable, distribution: Distribution, env: Env) -> Node:
    statement, letters, law = distribution.statement, distribution.head.indices, distribution.law
    if id(statement) in env.expanding:
        raise statement.error("this distribution is given in terms of itself")
    if law in LAWS and variable.domain != LAWS[law].support:
        raise statement.error("the setting confines this variable to less than its distribution's range")
    indices = tuple(map(names.new_index, letters))
    names.note_members(variable.name, indices[: variable.axes])
    for index, dim in zip(indices[variable.axes :], variable.lengths, strict=False):
        names.fit(index, dim)
    parameters = parameters_of(names, distribution, indices, env)
    others = variables_in(*parameters) - ({variable} if law == "regular" else set())
    if any(each.name in names.setting.distributions for each in others):
        raise statement.error("the checker cannot average over a distribution whose parameter is random")
    is_whole = bool(variable.lengths) and len(indices) == variable.axes
    if law == "regular":
        names.notes["regular", statement.right.source] = REGULAR.format(statement.right.source)
    elif law in ("normal", "multivariate normal", "moments") and is_whole:
        names.guesses.general |= {variable.name} & names.undeclared.keys()  # its covariance says what it is
        indices, law, parameters = _of_vector(names, variable, indices, law, *parameters)
    elif law in LAWS and LAWS[law].is_of_vector:
        parameters = [_shaped(names, parameters[0], variable)]
    elif law in LAWS and len(indices) < variable.axes + len(variable.lengths):
        raise statement.error(
            r"give the distribution of each component, as in y_i \sim \mathrm{Poisson}(\lambda_i)"
        )
    else:
        parameters = [shapes.scalar(each, "a parameter") for each in parameters]
    if law in LAWS and LAWS[law].convention:
        names.notes[law] = f"the {law} distribution {LAWS[law].convention}"
    return Node("law", *parameters, data=(variable, indices, law, _groups(names, distribution)))


def parameters_of(
    names: Names, distribution: Distribution, indices: tuple[Index, ...], env: Env
) -> list[Node]:
    """For the member at these indices. The y of a sample's f(y | θ) is that member."""
    head, sides = distribution.head, [names.setting.scoped(each) for each in distribution.parameters]
    inside = env.entering(id(distribution.statement), dict(zip(head.indices, indices, strict=True)))
    if distribution.law == "regular":
        call, subject = sides[0], names.setting.scoped(distribution.statement.left)
        sides = [call.but(children=(call.children[0], subject, *call.children[2:]))]
    return [names.read(side, inside) for side in sides]


def _groups(names: Names, distribution: Distribution) -> tuple[tuple[str, ...], ...]:
    """Each set of variables, with this one among them, that are independent of each other."""
    stated = names.setting.distributions.items()
    lines = (
        tuple(str(name) for name, each in stated if line in each.company) for line in distribution.company
    )
    return (*[(STATED,)] * (distribution.law != "random"), *lines)


def _shaped(names: Names, parameter: Node, variable: Variable) -> Node:
    if len(variable.lengths) != 1:
        raise shapes.Misfit(f"this distribution is of a vector, so declare {variable.name.at('i')} as one")
    names.widen(parameter, rank=1)
    return shapes.with_shape(parameter, variable.shape, "the parameter and the variable")


def _of_vector(
    names: Names, variable: Variable, indices: tuple[Index, ...], law: str, mean: Node, spread: Node
) -> tuple[tuple[Index, ...], str, list[Node]]:
    """With the covariance σ²I, normal components are independent, and each has a law of its own."""
    length, mean = variable.shape[0], _shaped(names, mean, variable)
    names.widen(spread, rank=2)
    spread = shapes.with_shape(spread, (length, length), "the covariance and its variable's")
    scale, core = spread.args if spread.op == "scale" else (number(1), spread)
    if law != "moments" and core.op == "table" and core.args[0].op == "delta":
        own = Index("", length)
        return (*indices, own), "normal", [shapes.component(mean, own, None), scale]
    return indices, f"multivariate {law.split()[-1]}", [mean, spread]
