"""The text of a log-likelihood as people write it, and the ways in which it may not be one."""

import re
from collections.abc import Sequence

from mlebook.latex.errors import NotationError
from mlebook.latex.syntax import Syntax
from mlebook.modelling.logs import is_density
from mlebook.modelling.quantities import plain_key
from mlebook.modelling.signs import Signs
from mlebook.modelling.terms import Term
from mlebook.notation import Link, Setting
from mlebook.notation.setting import undeclared
from mlebook.notation.statements import sound_chains
from mlebook.notation.tree import Problem, in_words, variables_in

_CONSTANT = re.compile(r"\+\s*\\(text|mathrm)\s*\{\s*const(ant|\.)?\s*\}[\s.]*$")


def right_side(text: str) -> Syntax:
    r"""Without any "\ell(\theta) =" before it, or "+ const" after."""
    text = _CONSTANT.sub("", text)
    chain, *others = sound_chains(rf"\ell = {text}" if "cases" in text else text)  # or they would be rows
    if others or chain.beside or {sign.value for sign in chain.signs} - {"=", ":="}:
        raise chain.whole.error(
            "expected one expression for the log-likelihood; conditions belong in `given`"
        )
    return chain.sides[-1]


def declared_factors(problem: Problem, parameters: Sequence[str]) -> list[str]:
    """The reader takes an undeclared b(x - a) for a call. A parameter is no function, and nor is a y_i."""
    calls = (node.written for node in problem.claim.left.walk() if node.op == "unknown")
    heads = [each.children[0] for each in calls if isinstance(each, Syntax) and each.kind == "call"]
    listed = {plain_key(each) for each in parameters}
    numbers = (each.source for each in heads if each.children or plain_key(each.source) in listed)
    return [rf"{each} \in \mathbb{{R}}" for each in dict.fromkeys(numbers)]


def check_reading(link: Link, setting: Setting) -> None:
    """It must be one number, and no shape in it may be a guess."""
    claim, side = link.problem.claim, link.claim.left
    if not claim.left.is_scalar:
        raise side.error(f"a log-likelihood must be a scalar, but this is {in_words(claim.left.shape)}")
    for index in claim.indices:
        raise side.error(
            rf"nothing sums over {index.letter}; put the terms under \sum_{{{index.letter}=1}}^n"
        )
    for each in sorted(variables_in(claim.left), key=lambda each: each.key):
        if each.lengths and each.name in link.undeclared:
            raise undeclared(link.undeclared[each.name])
        if each.name not in link.undeclared and each.name not in setting.declared.variables and each.axes:
            raise side.error(r"a model cannot sum over a set; sum over all rows, times a c_i \in \{0, 1\}")


def check_it_is_a_log(formula: Term, signs: Signs, text: str) -> None:
    """A likelihood has the same maximum as its log, but would give wrong standard errors."""
    term = formula.opened
    while term.op == "sum":
        term = term.args[0].opened
    is_product = any(base.opened.op == "prod" for base in term.factors)
    if is_product or (any(map(is_density, term.terms)) and signs.is_nonnegative(term)):
        raise NotationError(r"this looks like a likelihood; `model` takes its log, so write \log", text)
