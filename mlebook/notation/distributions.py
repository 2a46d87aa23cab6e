"""What a line with a distribution in it says of its variable and of its parameters."""

from dataclasses import dataclass, replace
from typing import Protocol

from mlebook.latex.names import BOLD, Name
from mlebook.latex.syntax import Syntax, join, row
from mlebook.notation import domains
from mlebook.notation.domains import Domain
from mlebook.notation.functions import Functions
from mlebook.notation.library import LAW_NAMES, LAWS
from mlebook.notation.statements import Assume, Distribute, Statement
from mlebook.notation.survey import Survey
from mlebook.notation.tree import ONE, Dim, Shape, Variable
from mlebook.notation.vocabulary import Head, Vocabulary, arguments

_IDENTITIES = (Name("I"), Name("I", BOLD))
_TRANSPOSES = (r"\top", Name("T"))


@dataclass(frozen=True)
class Distribution:
    head: Head
    statement: Distribute
    law: str  # one of LAWS; or "random", "independent", "moments" for (μ, σ²), or "regular" for f(y | θ)
    parameters: tuple[Syntax, ...]


class Declared(Protocol):
    """The part of a setting's declarations that a distribution reads and adds to."""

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
    if head.parameters is not None or head.squared or declared.is_defined(head):
        raise statement.error("only a whole name that has no definition can be given a distribution")
    if law in LAWS and len(parameters) != len(LAWS[law].parameters):
        raise statement.right.error(f"this distribution takes {len(LAWS[law].parameters)} parameters")
    distribution = Distribution(head, statement, law, parameters)
    variable = _declare(declared, distribution)
    if declared.distributions.setdefault(variable.name, distribution).statement.right != statement.right:
        raise statement.error(f"{statement.left.source} has two distributions")
    if law == "regular":
        declared.functions.add_density(declared.vocabulary.head(statement.right), statement)
    if law == "binomial":
        declared.supports.append(Assume(statement.left, r"\le", parameters[0], statement.limits))
        declared.hypotheses.append(declared.supports[-1])
    if not variable.lengths or head.indices[variable.axes :]:
        for parameter, domain in zip(parameters, _ranges(law), strict=False):
            _confine_parameter(declared, parameter, domain, statement)


def _ranges(law: str) -> tuple[Domain, ...]:
    return LAWS[law].parameters if law in LAWS else (domains.REAL, domains.NONNEGATIVE) * (law == "moments")


def _declare(declared: Declared, distribution: Distribution) -> Variable:
    """A name that has no declaration is a vector if its mean is one, or if its covariance is a matrix."""
    head, statement, law = distribution.head, distribution.statement, distribution.law
    support = LAWS[law].support if law in LAWS else domains.REAL
    is_new = head.name not in declared.variables and head.name.whole not in declared.vectors
    if not is_new or law not in ("normal", "multivariate normal", "moments"):
        return declared.confine(head, statement, support, None)
    length = next(filter(None, (_rows(declared, each) for each in distribution.parameters)), ONE)
    variable = declared.confine(head, statement, support, (length, ONE))
    if not length.is_one and not head.indices:
        declared.vectors.add(head.name)
        arrays = declared.vocabulary.arrays | {head.name.members}
        declared.vocabulary = replace(declared.vocabulary, arrays=arrays)
    elif length.is_one and any(node.value in _IDENTITIES for node in distribution.parameters[1].walk()):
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


def _law(statement: Distribute) -> tuple[str, tuple[Syntax, ...]]:
    *named, last = statement.right.children
    if last.kind == "words":
        return last.value, ()
    parameters, signature = (
        arguments(last) if last.value in (("(", ")"), ("[", "]")) and not last.scripts else ((), "")
    )
    if not named and signature == ".,.":
        return "moments", parameters
    is_own = signature[1:2] in ("|", ";") and parameters[0] == statement.left.but(start=0)
    if len(named) == 1 and parameters and named[0].is_just(*LAW_NAMES):
        return LAW_NAMES[named[0].value], parameters[is_own:]
    if len(named) == 1 and is_own and named[0].kind == "name" and not named[0].value.is_word:
        return "regular", (join("row", *statement.right.children),)
    raise statement.right.error(
        r"expected a distribution such as \mathrm{Poisson}(\lambda), (\mu, \sigma^2) or f(y \mid \theta)"
    )
