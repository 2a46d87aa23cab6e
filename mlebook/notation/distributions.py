"""What a line with a distribution in it says of its variable and of its parameters."""

from dataclasses import dataclass, replace
from typing import Protocol

from mlebook.latex.names import BOLD, Name
from mlebook.latex.syntax import Syntax, join, row
from mlebook.notation import domains
from mlebook.notation.domains import Domain
from mlebook.notation.functions import Definition, Functions
from mlebook.notation.library import LAW_NAMES, LAWS
from mlebook.notation.statements import Assume, Distribute, Statement, read_line
from mlebook.notation.survey import Survey
from mlebook.notation.tree import ONE, Dim, Shape, Variable
from mlebook.notation.vocabulary import Head, Vocabulary, arguments

_IDENTITIES = (Name("I"), Name("I", BOLD))
_TRANSPOSES = (r"\top", Name("T"))


@dataclass(frozen=True)
class Distribution:
    head: Head
    statement: Distribute
    law: str  # one of LAWS; or "random", "moments" for (μ, σ²), or "regular" for f(y | θ)
    parameters: tuple[Syntax, ...]
    company: tuple[tuple[str, int], ...] = ()  # the place of each line that calls it independent


@dataclass(frozen=True)
class Density(Domain):
    """The values of a regular model's density: positive, and with an integral of 1 over the support."""

    support: Domain = domains.REAL
    place: int = -1  # of its variable among its arguments, from the end
    is_discrete: bool = False


class Declared(Protocol):
    """The part of a setting's declarations that a distribution reads and adds to."""

    is_open: bool
    survey: Survey
    vocabulary: Vocabulary
    vectors: set[Name]
    variables: dict[Name, Variable]
    functions: Functions
    distributions: dict[Name, Distribution]
    hypotheses: list[Statement]
    supports: list[Statement]

    def head(self, side: Syntax) -> Head | None: ...

    def is_defined(self, head: Head) -> bool: ...

    def confine(self, head: Head, statement: Statement, domain: Domain, shape: Shape | None) -> Variable: ...


def distribute(declared: Declared, head: Head, statement: Distribute) -> None:
    law, parameters = _law(statement)
    if fault := _fault(law, parameters):
        if not declared.is_open:
            raise statement.right.error(fault)
        law, parameters = "random", ()
    if head.parameters is not None or head.squared or declared.is_defined(head):
        raise statement.error("only a whole name that has no definition can be given a distribution")
    company = ((statement.right.text, statement.right.start),) * (law == "independent")
    distribution = Distribution(head, statement, "random" if company else law, parameters, company)
    variable = _declare(declared, distribution)
    declared.distributions[variable.name] = _merged(declared.distributions.get(variable.name), distribution)
    if law == "regular":
        _add_density(declared, distribution, variable)
    if law == "binomial":
        declared.supports.append(Assume(statement.left, r"\le", parameters[0], statement.limits))
        declared.hypotheses.append(declared.supports[-1])
    if variable.lengths and not head.indices[variable.axes :]:
        _constrain_arrays(declared, distribution)
    else:
        for parameter, domain in zip(parameters, parameter_ranges(law, variable), strict=False):
            _confine_parameter(declared, parameter, domain, statement)


def parameter_ranges(law: str, variable: Variable) -> tuple[Domain, ...]:
    if law == "moments":
        return Domain(variable.domain.lower, variable.domain.upper), domains.NONNEGATIVE
    return LAWS[law].parameters if law in LAWS else ()


def _merged(earlier: Distribution | None, later: Distribution) -> Distribution:
    """A name may be called random or independent on some lines, and have its law on another."""
    if not earlier:
        return later
    if "random" not in (earlier.law, later.law) and earlier.statement.right != later.statement.right:
        raise later.statement.error(f"{later.statement.left.source} has two distributions")
    fuller = max(
        earlier, later, key=lambda each: (each.law != "random", bool(each.company), len(each.head.indices))
    )
    return replace(fuller, company=earlier.company + later.company)


def _add_density(declared: Declared, distribution: Distribution, variable: Variable) -> None:
    statement = distribution.statement
    head = declared.vocabulary.head(statement.right)
    if not head or not head.parameters or any(each.body for each in declared.functions.get(head.name, [])):
        raise statement.right.error("a regular model's density must be unspecified, and its arguments names")
    is_discrete = variable.domain.integer or variable.name.whole in declared.survey.running
    values = Density(
        domains.POSITIVE.lower, support=variable.domain, place=-len(head.parameters), is_discrete=is_discrete
    )
    others = [
        each.values for each in declared.functions.get(head.name, []) if each.head.signature == head.signature
    ]
    if any(isinstance(each, Density) and each != values for each in others):
        raise statement.error("variables with one density must have one range")
    if not any(each.head.parameters == head.parameters for each in declared.functions.get(head.name, [])):
        declared.functions.add(Definition(head, statement, None, values))


def _constrain_arrays(declared: Declared, distribution: Distribution) -> None:
    """A name that stands as a covariance is semidefinite, and one that stands as chances adds up to 1."""
    last = distribution.parameters[-1] if distribution.parameters else None
    head = declared.head(last) if last and distribution.law != "regular" else None
    if not last or not head or head.parameters is not None or head.name not in declared.variables:
        return
    if distribution.law == "categorical":
        _confine_parameter(declared, last, domains.NONNEGATIVE, distribution.statement)
        declared.hypotheses += read_line(rf"\mathbf{{1}}^\top {last.source} = 1")
    elif len(declared.variables[head.name].lengths) == 2:
        declared.hypotheses += read_line(rf"{last.source} \succeq 0")


def _declare(declared: Declared, distribution: Distribution) -> Variable:
    """A name that has no declaration is a vector if its mean is one, or if its covariance is a matrix."""
    head, statement, law = distribution.head, distribution.statement, distribution.law
    support = LAWS[law].support if law in LAWS else domains.REAL
    is_new = head.name not in declared.variables and head.name.whole not in declared.vectors
    if not is_new or law not in ("normal", "multivariate normal", "moments", "categorical"):
        return declared.confine(head, statement, support, None)
    length = next(filter(None, (_rows(declared, each) for each in distribution.parameters)), ONE)
    variable = declared.confine(head, statement, support, (length, ONE))
    if not length.is_one and not head.indices:
        declared.vectors.add(head.name)
        arrays = declared.vocabulary.arrays | {head.name.members}
        declared.vocabulary = replace(declared.vocabulary, arrays=arrays)
    elif length.is_one and any(node.value in _IDENTITIES for node in distribution.parameters[-1].walk()):
        del declared.variables[variable.name]  # a vector, whose length the claim gives
    return variable


def _rows(declared: Declared, side: Syntax) -> Dim | None:
    """A product has as many rows as its first array. The reader checks this against the whole of it."""
    if any(item.kind in ("times", "function") for item in side.children):
        return None
    for item in side.children:
        upper = item.script("^")
        is_turned = bool(item.script("'") or (upper and upper.is_just(*_TRANSPOSES)))
        if item.value == ("(", ")") and (inner := _rows(declared, item)):
            return ONE if is_turned else inner
        head = declared.head(row([item.but(scripts=tuple(filter(None, [item.script("_")])))]))
        variable = declared.variables.get(head.name) if head else None
        if head and variable and variable.lengths and len(head.indices) == variable.axes:
            return variable.shape[is_turned]
    return None


def _confine_parameter(declared: Declared, parameter: Syntax, domain: Domain, statement: Statement) -> None:
    head = declared.head(parameter)
    if not head or head.parameters is not None or domain == domains.REAL or declared.is_defined(head):
        return
    is_known = head.name in declared.variables or head.name in declared.survey.sizes
    if head.squared and domain == domains.POSITIVE:
        zero = row([parameter.but(kind="number", value="0", children=())])
        declared.hypotheses.append(Assume(parameter, ">", zero))
    elif not head.squared and (is_known or not head.name.is_capital):
        declared.confine(head, Assume(parameter, "", parameter), domain, None)


def _is_subject(argument: Syntax, subject: Syntax) -> bool:
    """The y of f(y | θ) may stand for y_i, or for Y."""
    own, written = subject.only(), argument.only()
    is_small = own.kind == "name" and written.is_just(own.value._replace(letter=own.value.letter.lower()))
    return is_small or written in (own, own.but(scripts=()))


def _law(statement: Distribute) -> tuple[str, tuple[Syntax, ...]]:
    *named, last = statement.right.children
    if last.kind == "words":
        return last.value, ()
    parameters, signature = (
        arguments(last) if last.value in (("(", ")"), ("[", "]")) and not last.scripts else ((), "")
    )
    if not named and signature == ".,.":
        return "moments", parameters
    is_own = bool(parameters) and _is_subject(parameters[0], statement.left)
    if len(named) == 1 and parameters and named[0].is_just(*LAW_NAMES):
        return LAW_NAMES[named[0].value], parameters[is_own and signature[1:2] in ("|", ";") :]
    is_function = len(named) == 1 and named[0].kind == "name" and not named[0].value.is_word
    if is_function and is_own and signature[1:2] in ("", "|", ";"):
        return "regular", (join("row", *statement.right.children),)
    return "", ()


def _fault(law: str, parameters: tuple[Syntax, ...]) -> str:
    if law in LAWS and len(parameters) != len(LAWS[law].parameters):
        return f"this distribution takes {len(LAWS[law].parameters)} parameters"
    examples = r"\mathrm{Poisson}(\lambda), (\mu, \sigma^2) or f(y \mid \theta)"
    return "" if law else f"expected a distribution such as {examples}"
