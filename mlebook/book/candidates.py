"""Which of an answer's formulas is offered as its result."""

import re
from enum import IntEnum
from typing import NamedTuple

from mlebook.book.question import is_constant, names_of, spelled
from mlebook.book.typed.respelling import Readings
from mlebook.book.working import Chain, Working, is_rounding
from mlebook.latex.parser import parse

# Other words may change the value, as in "twice 1/t" and "1/t squared", so no verdict ignores them.
_BEFORE = re.compile(
    r"(?:^|[.,:;()]|\\[a-z]+|\b(?:is|are|be|was|it's|that's|equals?|to|get|got|gives?|giving|yields|obtain"
    r"|have|becomes|so|hence|thus|therefore|then|and|or|i\.e|namely|answer|ans|result|mle|estimate|think"
    r"|(?:moves|changes) by"
    r"|function|mean|average|proportion|slope|gradient|derivative|statistic|step|variance|information|value))"
    r"(?: (?:just|simply|exactly|also|finally|given by))?$"
)
_AFTER = re.compile(
    r"|which|so|since|because|for|where|with|as|and|but|if|when|is|i\.e\.?|by|at|in|or|provided|assuming"
    r"|hence|thus|therefore|the|this|it|from|using|after|always|everywhere|nats|no|yes|never|i|qed"
)
_CONCLUDING = re.compile(r"(?:\W|\\[a-z]+|so|hence|thus|therefore|i\.e|or)*")
_ANNOUNCING = ("answer", "ans", "result", "mle", "estimate", "estimator")


class Rank(IntEnum):
    """How plainly a chain is offered as the answer."""

    REMARK = 0
    WORKING = 1  # about something else
    LABELLED = 2  # with a name of the student's own
    OFFERED = 3  # an expression alone
    NAMED = 4  # said to be what is asked


class Candidate(NamedTuple):
    rank: Rank
    chain: Chain
    sides: list[Readings]  # less the name of what is asked, at either end, and a rounded value

    @property
    def result(self) -> str:
        return self.sides[-1].first

    @property
    def is_alone(self) -> bool:
        return len(self.chain.sides) == 1 and not self.chain.is_labelled

    @property
    def is_qualified(self) -> bool:
        """Whether words beside it may change what it says."""
        formula = self.chain.formula
        is_denied = bool(re.search(r"\bnot\b|n't\b", self.chain.words))
        return (
            is_denied
            or (self.is_alone and not _BEFORE.search(formula.lead))
            or not _AFTER.fullmatch(self.chain.tail)
        )


def candidates(working: Working) -> list[Candidate]:
    return [_candidate(chain, working) for chain in working.chains]


def plainest(found: list[Candidate], is_numerical: bool) -> Candidate:
    """The last of those. A number beside a formula answers some other part of the question."""

    def plainness(each: Candidate) -> tuple[bool, int]:
        is_fit = "." not in each.result if is_numerical else not is_constant(each.result)
        return is_fit and each.rank > Rank.WORKING, min(each.rank, Rank.OFFERED)

    return max(reversed(found), key=plainness)


def _candidate(chain: Chain, working: Working) -> Candidate:
    sides = list(chain.sides)
    if sides[1:] and is_rounding(sides[-2].first, sides[-1].first):
        sides.pop()
    unnamed = _without_name(sides, working)
    if chain.formula.is_bracketed:
        rank = Rank.REMARK
    elif unnamed != sides or _is_announced(chain, working):
        rank = Rank.LABELLED if chain.is_aside else Rank.NAMED
    elif chain.is_labelled or (sides[1:] and chain.formula.lead.endswith(" of")):
        rank = Rank.LABELLED
    elif sides[1:]:
        rank = _rank_by_left(sides[0], working)
        rank = Rank.REMARK if chain.is_aside and rank > Rank.WORKING else rank
    else:
        rank = _rank_alone(chain, working)
    return Candidate(rank, chain, unnamed)


def _without_name(sides: list[Readings], working: Working) -> list[Readings]:
    if sides[1:] and _names_it(sides[0], working):
        return sides[1:]
    return sides[:-1] if sides[1:] and _names_it(sides[-1], working) else sides


def _rank_alone(chain: Chain, working: Working) -> Rank:
    lead, tail = chain.formula.lead, chain.tail
    is_worded = not _BEFORE.search(lead) or tail == "is" or not _AFTER.fullmatch(tail)
    if chain.is_aside or chain.cut or lead.endswith(r"\to") or is_worded:
        return Rank.REMARK
    return Rank.OFFERED if _CONCLUDING.fullmatch(lead) or not working.chains[1:] else Rank.LABELLED


def _rank_by_left(left: Readings, working: Working) -> Rank:
    if working.question.has_unknown(left.first):
        return Rank.WORKING
    if feedback := working.mark(left):
        return Rank.OFFERED
    return Rank.LABELLED if working.is_label(left) or feedback.outcome == "unreadable" else Rank.WORKING


def _is_announced(chain: Chain, working: Working) -> bool:
    words = re.sub(r"(?: (?:is|:|equals|be))+$", "", chain.formula.lead).replace("-", " ")
    called = (each.lower().replace("-", " ") for each in working.question.called if len(each) > 3)
    return any(f" {words}".endswith(f" {each}") for each in (*_ANNOUNCING, *called))


def _names_it(side: Readings, working: Working) -> bool:
    """Whether it is the quantity asked for, by any of its names."""
    latex, question = side.first, working.question
    if spelled(latex) in map(spelled, (question.asked, *question.called)):
        return True
    first, *rest = parse(latex).children or [parse(latex)]
    if first.kind == "name" and question.is_unknown(first.value):
        power = first.script("^")
        is_power = power and re.fullmatch(r"[-\d]+", "".join(map(str, power.spelled())))
        is_of_data = [[part.kind for part in each.children] for each in rest] == [["name"]] and rest[
            0
        ].kind == "group"
        return not is_power and (
            is_of_data or all(each.kind == "name" and each.value.is_word for each in rest)
        )
    hides = question.has_unknown(latex) or any(node.value in question.hidden for node in names_of(latex))
    return not hides and not working.is_label(side) and working.mark(side).outcome == "restated"
