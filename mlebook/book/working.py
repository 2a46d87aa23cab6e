"""An answer as chains of equalities, with the names that it defines and the mark that each side would get."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from mlebook.book.comparing import mark, unfamiliar
from mlebook.book.feedback import Feedback
from mlebook.book.question import Question, is_constant, letters_of
from mlebook.book.typed.atoms import atoms
from mlebook.book.typed.lines import Formula, formulas
from mlebook.book.typed.respelling import Readings, readings
from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.notation import NotationError, forms
from mlebook.proof import evaluate

MAX_LENGTH = 5_000
MAX_LINKS = 40
_ASIDE = re.compile(
    r"\b(?:since|because|where|with|for|if|when|whenever|at|as|than|about|approximately|roughly|never|not|no"
    r"|but|while|whereas|unless|provided|assuming|using|let|e\.g|of|from|by|near|nor|cannot)\b|n't\b"
)
_RESUMING = re.compile(r".*(?:[.,:;)]|\b(?:so|is|are|get|gives|hence|thus|therefore|then)\b|\\implies)")
_CONDITION = re.compile(r"\b(?:for|when|if|at|with|as|large|small|limit|e\.g)\b")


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
    def tail(self) -> str:
        """The word that follows its last side directly."""
        return self.formula.tail if len(self.sides) + self.is_labelled == len(self.formula.sides) else ""

    @property
    def cut(self) -> str:
        """The inequality that ends it, if one does."""
        rest = self.formula.signs[len(self.sides) + self.is_labelled - 1 :]
        return rest[0] if rest and rest[0] not in ("=", r"\approx") else ""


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
        self._mark = cache(lambda latex: mark(latex, question, self.definitions(latex)))

    def _chain(self, formula: Formula) -> Chain:
        sides: list[Readings] = []
        for at, (sign, side) in enumerate(zip(["=", *formula.signs], formula.sides, strict=True)):
            is_estimate = sign == r"\approx" and at == 1 and (not sides or self._is_name(sides[0]))
            if (sign != "=" and not is_estimate) or (at and not side):
                break
            sides += [readings(side, self.question.names)] if side else []
        return Chain(formula, sides)

    def _is_name(self, side: Readings) -> bool:
        name = parse(side.first).only()
        return name.kind == "name" and self.question.is_unknown(name.value)

    def mark(self, side: Readings) -> Feedback:
        """A verdict needs the reasonable readings to agree. `wrong` needs the remote ones too."""
        marks = [self._mark(latex) for latex in side.reasonable]
        first, *others = [each for each in marks if each.outcome != "unreadable"] or marks[:1]
        rival = next((each for each in others if each.outcome != first.outcome), None)
        if rival is None and first.outcome == "wrong":
            rival = next((each for each in map(self._mark, side.remote) if each.correct), None)
        if rival is None:
            return first
        message = f"Do you mean ${first.reading}$ or ${rival.reading}$? Add brackets."
        return Feedback("undecided", message, reading=first.reading)

    @cached_property
    def _own_names(self) -> dict[Name, str]:
        """What the answer defines for itself, as in `where p = g(θ)`."""
        found = {}
        for chain in (each for each in self.chains if each.sides[1:] and not each.is_labelled):
            left, (right, *others) = chain.sides[0].first, chain.sides[-1].reasonable
            if matrix := re.fullmatch(r"([A-Z])_\{(?:ii|i i|\\mathrm\{ii\})\}", left):
                left, right = matrix[1], rf"\operatorname{{diag}}({right})"
            with suppress(NotationError):
                head = None if parse(left).fault() else forms.name_of(parse(left))
                taken = self.question.given_letters | letters_of(right)
                if head and head.name.letter not in taken and not (head.name.primes or others):
                    found[head.name] = f"{left} := {right}"
        return found

    def definitions(self, *formulas: str) -> list[str]:
        """The answer's own definitions that these rest on."""
        found: list[str] = []
        pending = list(formulas)
        while pending:
            used = letters_of(pending.pop())
            new = [
                line for name, line in self._own_names.items() if line not in found and name.letter in used
            ]
            found += new
            pending += new
        return found

    def _beside(self, chain: Chain) -> list[Chain]:
        return [each for each in self.chains if chain.formula.lines[-1] in each.formula.lines]

    def is_conditional(self, chain: Chain) -> bool:
        """As in `for large c, b = u/c`."""
        return any(
            _CONDITION.search(f"{each.formula.lead} {each.formula.tail}") for each in self._beside(chain)
        )

    def is_substituted(self, general: str, special: str, chain: Chain) -> bool:
        """Whether the chain's line says `when p = 1/2`, and p has gone between the one and the other."""
        gone = letters_of(general) - letters_of(special)
        conditions = (each.sides for each in self._beside(chain) if each.is_aside and len(each.sides) == 2)
        return any(letters_of(name.first) & gone and is_constant(value.first) for name, value in conditions)

    def is_label(self, side: Readings) -> bool:
        """Whether it has names that neither the question nor the checker knows."""
        return bool(parse(side.first).fault() or unfamiliar(side.first, self.question))


def is_rounding(exact: str, decimal: str) -> bool:
    """As in 8/27 = 0.296."""
    if not (found := re.fullmatch(r"(?:- )?\d*\.(\d+)(?: \\dots)?", decimal)) or not is_constant(exact):
        return False
    with suppress(ValueError, ArithmeticError):
        value = float(decimal.removesuffix(r"\dots").replace(" ", ""))
        return abs(float(evaluate(exact)) - value) < 10 ** -len(found[1])
    return False
