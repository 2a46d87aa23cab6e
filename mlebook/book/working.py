"""An answer's chains of equalities: their readings, the names that they define, and the first false link."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from mlebook.book.comparing import unfamiliar
from mlebook.book.question import Question, is_constant, names_of
from mlebook.book.typed.atoms import atoms
from mlebook.book.typed.lines import Formula, formulas
from mlebook.book.typed.respelling import Readings, readings
from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.notation import NotationError, Setting, forms
from mlebook.proof import Step, check, evaluate
from mlebook.proof.numeric.arithmetic import PRECISION_LOCK
from mlebook.proof.numeric.search import Search

MAX_LENGTH = 5_000
MAX_LINKS = 40
POINTS = 4
_ASIDE = re.compile(
    r"\b(?:since|because|where|with|for|if|when|whenever|at|as|than|about|approximately|roughly|never|not|no"
    r"|but|while|whereas|unless|provided|assuming|using|let|e\.g|of|from|by|near|nor|cannot)\b|n't\b"
)
_RESUMING = re.compile(r".*(?:[.,:;)]|\b(?:so|is|are|get|gives|hence|thus|therefore|then)\b|\\implies)")


@dataclass(eq=False)
class Chain:
    """A formula as far as its first sign that is not an equality."""

    formula: Formula
    sides: list[Readings]  # without the first, if words stand for that

    @property
    def is_labelled(self) -> bool:
        return not self.formula.sides[0]

    @property
    def words(self) -> str:
        """Those since the last stop or comma, or the last word such as `so`."""
        return _RESUMING.sub("", self.formula.lead)

    @property
    def is_aside(self) -> bool:
        return self.formula.is_bracketed or (bool(_ASIDE.search(self.words)) and not self.is_labelled)

    @property
    def is_cut(self) -> bool:
        return len(self.sides) + self.is_labelled < len(self.formula.sides)


class Working:
    def __init__(self, answer: str, question: Question, joins_minus: bool = False) -> None:
        if len(answer) > MAX_LENGTH:
            raise NotationError(f"an answer may have at most {MAX_LENGTH:,} characters")
        found = formulas(atoms(answer, question.names), joins_minus)
        if sum(max(len(each.signs), 1) for each in found) > MAX_LINKS:
            raise NotationError(f"an answer may have at most {MAX_LINKS} steps")
        if found and found[-1].signs and not found[-1].sides[-1] and not found[-1].tail:
            raise NotationError(f"something is missing after ${found[-1].signs[-1]}$")
        self.question = question
        self.chains = [chain for chain in map(self._chain, found) if chain.sides]
        self.is_one_line = len({line for each in found for line in each.lines}) == 1

    def _chain(self, formula: Formula) -> Chain:
        sides: list[Readings] = []
        for at, (sign, side) in enumerate(zip(["=", *formula.signs], formula.sides, strict=True)):
            is_estimate = sign == r"\approx" and at == 1 and not (sides and _is_number(sides[0]))
            if (sign != "=" and not (is_estimate and len(formula.sides[0]) <= 3)) or (at and not side):
                break
            sides += [readings(side, self.question.names)] if side else []
        return Chain(formula, sides)

    @cached_property
    def _own_names(self) -> dict[Name, str]:
        """What the answer defines for itself, as in `where p = g(θ)`: each name, to its definition."""
        found = {}
        for chain in (each for each in self.chains if each.sides[1:] and not each.is_labelled):
            (left, *_), (right, *others) = chain.sides[0].reasonable, chain.sides[-1].reasonable
            with suppress(NotationError):
                head = forms.name_of(parse(left))
                is_new = head and head.name.letter not in self.question.names.letters and not head.name.primes
                if head and is_new and not others and not _uses(right, head.name.letter):
                    found[head.name] = f"{left} := {right}"
        return found

    def definitions(self, *formulas: str) -> list[str]:
        """The answer's own definitions that these rest on."""
        found: dict[str, None] = {}
        pending = list(formulas)
        while pending:
            text = pending.pop()
            new = [
                line
                for name, line in self._own_names.items()
                if line not in found and _uses(text, name.letter)
            ]
            found |= dict.fromkeys(new)
            pending += new
        return list(found)

    def first_slip(self, result: Chain, skip_label: bool) -> tuple[str, Step] | None:
        """Where the first link is that is false however it is read, and its refutation."""
        for number, (chain, at) in enumerate(self._links(result), 1):
            if skip_label and chain is result and at == 0:
                continue
            left, right = (each.reasonable + each.remote for each in chain.sides[at : at + 2])
            steps = []
            for pair in product(left, right):
                steps.append(self.refutation(*pair, is_result=chain is result))
                if not steps[-1]:
                    break
            if steps[0] and all(steps):
                line = chain.formula.lines[at + 1 + chain.is_labelled]
                return f"Step {number}" if self.is_one_line else f"Line {line}", steps[0]
        return None

    def _links(self, last: Chain) -> Iterator[tuple[Chain, int]]:
        for chain in self.chains[: self.chains.index(last) + 1]:
            yield from ((chain, at) for at in range(len(chain.sides) - 1) if not chain.is_aside)

    def refutation(self, left: str, right: str, is_result: bool = False) -> Step | None:
        """None if it holds, if it cannot be read, or if it may be an equation that is being solved."""
        lines = self.definitions(left, right)
        if is_rounding(left, right) or not (is_result or self._is_claim(left, right)):
            return None
        try:
            for extra in [[], self._at_solution][: 1 + bool(self._at_solution)]:
                setting = self.question.setting_for([left, right], [*lines, *extra])
                if any(setting.side(parse(each)).undeclared for each in (left, right) if each != "0"):
                    return None
                if not _fails_somewhere(f"{left} = {right}", setting):
                    return None
            step = check(f"{left} = {right}", setting).steps[0]
        except NotationError:
            return None
        if not step.counterexample:
            return None
        if self.question.is_numerical:  # a side may well be the answer
            return replace(step, counterexample=None, message="", reading="", assumed=())
        return replace(step, reading="", assumed=())

    @cached_property
    def _at_solution(self) -> list[str]:
        """Working that sets a derivative to zero is true at the solution, though nowhere else."""
        return [f"{name} = {name.plain}" for name in self.question.hidden if name.accents]

    def _is_claim(self, left: str, right: str) -> bool:
        question, both = self.question, f"{left} {right}"
        if not question.unknown:
            is_assigned = parse(left).only().value in question.setting.declared.variables
            return not (is_assigned or is_constant(left) != is_constant(right))
        solved = {name.letter for name in question.hidden}
        solved |= {node.value.letter for node in names_of(question.model)}
        variables = {name.letter for name in question.setting.declared.variables}
        return not any(_uses(both, letter) for letter in variables - solved)

    def is_special_case(self, chain: Chain) -> bool:
        """As in `with p = 1/2, T = ...` and `T = ... when p = 1/2`."""
        line = chain.formula.lines[0]
        beside = (each for each in self.chains if line in each.formula.lines)
        return any(each.is_aside and each.sides[1:] and _is_number(each.sides[-1]) for each in beside)

    def is_label(self, side: Readings) -> bool:
        """Whether it has names that neither the question nor the checker knows."""
        return bool(parse(side.reasonable[0]).fault() or unfamiliar(side.reasonable[0], self.question))


def _fails_somewhere(claim: str, setting: Setting) -> bool:
    """A quick look: working needs no proof, since only the result is marked."""
    with PRECISION_LOCK:
        return any(Search(problem).run(POINTS) for problem in setting.links(claim)[0].problems)


def is_rounding(exact: str, decimal: str) -> bool:
    """As in 8/27 = 0.296."""
    if not (found := re.fullmatch(r"(?:- )?\d*\.(\d+)(?: \\dots)?", decimal)) or not is_constant(exact):
        return False
    with suppress(NotationError, ValueError, ArithmeticError):
        value = float(decimal.removesuffix(r"\dots").replace(" ", ""))
        return abs(float(evaluate(exact, [], {})) - value) < 10 ** -len(found[1])
    return False


def _is_number(side: Readings) -> bool:
    return is_constant(side.reasonable[0])


def _uses(latex: str, letter: str) -> bool:
    return any(node.value.letter == letter for node in names_of(latex))


def texts(chains: Sequence[Chain]) -> list[list[Readings]]:
    return [chain.sides for chain in chains]
