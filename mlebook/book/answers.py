"""Judge an answer as a student writes it: find its final result, mark that, and look over the working."""

import re
from dataclasses import replace
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from mlebook.book.comparing import mark
from mlebook.book.feedback import Feedback
from mlebook.book.question import Question, is_constant, names_of, spelled
from mlebook.book.typed.lines import Side
from mlebook.book.typed.respelling import Readings
from mlebook.book.working import Chain, Working, is_rounding, texts
from mlebook.latex.parser import parse
from mlebook.notation import NotationError

# Other words may change the value, as in "twice 1/t" and "1/t squared", so no verdict ignores them.
_BEFORE = re.compile(
    r"(?:^|[.,:;()]|\\[a-z]+|\b(?:is|are|be|was|it's|that's|equals?|to|get|got|gives?|giving|yields|obtain|have"
    r"|becomes|so|hence|thus|therefore|then|and|or|i\.e|namely|answer|ans|result|mle|estimate|think"
    r"|function|mean|average|proportion|slope|gradient|derivative|statistic|step|variance|information|value))"
    r"(?: (?:just|simply|exactly|also|finally|given by))?$"
)
_AFTER = re.compile(
    r"|which|so|since|because|for|where|with|as|and|but|if|when|is|i\.e\.?|by|at|in|or|provided|assuming|hence"
    r"|thus|therefore|the|this|it|from|using|after|always|everywhere|nats|no|yes|never|i|qed"
)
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
    sides: list[Readings]  # less a label at either end, and a rounded value


def judge(answer: str, question: Question) -> Feedback:
    try:
        working = Working(answer, question)
        feedback = _Marker(working).feedback()
        if feedback.outcome == "wrong":
            joined = Working(answer, question, joins_minus=True)
            if texts(joined.chains) != texts(working.chains) and _Marker(joined).feedback():
                return _ask(
                    "Does the line that begins with a minus sign go on from the one above? Join them."
                )
        return feedback
    except NotationError as error:
        return Feedback("unreadable", f"This cannot be read: {error.message}.")
    except RecursionError:
        return Feedback("unreadable", "This cannot be read: it is too deeply nested.")


def _ask(message: str, reading: str = "") -> Feedback:
    return Feedback("undecided", message, reading=reading)


class _Marker:
    def __init__(self, working: Working) -> None:
        self.working, self.question = working, working.question
        self.mark = cache(lambda latex: mark(latex, self.question, working.definitions(latex)))

    def feedback(self) -> Feedback:
        candidates = [each for chain in self.working.chains if (each := self._candidate(chain)).sides]
        if not candidates:
            raise NotationError("the answer has no formula")
        final = self._final(candidates)
        feedback = self._verdict(final)
        others = [each for each in reversed(candidates) if each is not final]
        if feedback.correct:
            hedge = self._hedged(final, others)
            return self._with_slip(feedback, final) if hedge is None else hedge
        for other in (each for each in others if each.rank != Rank.WORKING):
            is_later = candidates.index(other) > candidates.index(final)
            is_special = self.working.is_special_case(final.chain) and other.rank >= Rank.OFFERED
            is_corrected = final.rank == other.rank == Rank.NAMED and feedback.outcome == "wrong"
            if (is_special or not is_corrected) and (second := self._result(other)):
                if is_special or (is_later and feedback.outcome == "restated"):
                    return self._verdict(other)
                return self._which(feedback.reading, second.reading)
        return self._with_slip(feedback, final) if feedback.outcome == "wrong" else feedback

    def _which(self, *results: str) -> Feedback:
        options = " or ".join(f"${each}$" for each in results if each)
        return _ask(
            f"Which is your answer: {options}? End with a line that begins ${self.question.asked} =$."
        )

    def _hedged(self, final: Candidate, others: list[Candidate]) -> Feedback | None:
        """In `a or b` and `a, b`, both must be right."""
        for other in others:
            first, second = sorted((final.chain, other.chain), key=self.working.chains.index)
            is_listed = second.formula.lead in (",", ";") and not (first.sides[1:] or second.sides[1:])
            is_rival = re.search(r"\bor\b", second.formula.lead) or (is_listed and other.rank == final.rank)
            is_next = self.working.chains.index(second) == self.working.chains.index(first) + 1
            if is_rival and is_next and other.rank != Rank.WORKING and self._is_refuted(other):
                return self._which(*(each.sides[-1].reasonable[0] for each in (other, final)))
        return None

    def _is_refuted(self, candidate: Candidate) -> bool:
        feedback = self._result(candidate)
        return feedback.outcome == "wrong" and "rounded" not in feedback.message

    def _final(self, candidates: list[Candidate]) -> Candidate:
        """The last of the plainest. A number beside a formula answers some other part of the question."""

        def plainness(each: Candidate) -> tuple[bool, int]:
            last = each.sides[-1].reasonable[0]
            is_fit = "." not in last if self.question.is_numerical else not is_constant(last)
            return is_fit and each.rank > Rank.WORKING, min(each.rank, Rank.OFFERED)

        return max(reversed(candidates), key=plainness)

    def _candidate(self, chain: Chain) -> Candidate:
        sides = list(chain.sides)
        if sides[1:] and is_rounding(sides[-2].reasonable[0], sides[-1].reasonable[0]):
            sides.pop()
        is_named = self._is_announced(chain)
        if sides[1:] and self._names_it(sides[-1]) and not self._names_it(sides[0]):
            sides, is_named = sides[:-1], True
        elif sides[1:] and not chain.is_labelled and self._names_it(sides[0]):
            sides, is_named = sides[1:], True
        elif sides[1:] and not chain.is_labelled and not is_named:
            rank = self._rank_by_left(sides[0])
            return Candidate(Rank.REMARK if chain.is_aside and rank > Rank.WORKING else rank, chain, sides)
        if chain.formula.is_bracketed or (chain.is_aside and not is_named):
            return Candidate(Rank.REMARK, chain, sides)
        if is_named:
            return Candidate(Rank.LABELLED if chain.is_aside else Rank.NAMED, chain, sides)
        return Candidate(Rank.LABELLED if chain.is_labelled else self._rank_alone(chain), chain, sides)

    def _rank_alone(self, chain: Chain) -> Rank:
        lead, tail = chain.formula.lead, chain.formula.tail
        if chain.is_cut or lead.endswith(r"\to") or not _BEFORE.search(lead) or tail in ("is", "has", "was"):
            return Rank.REMARK
        is_plain = re.fullmatch(r"(?:\W|\\[a-z]+|so|hence|thus|therefore|i\.e|or)*", lead)
        is_first = chain is self.working.chains[0]
        return Rank.OFFERED if is_plain or (is_first and len(self.working.chains) == 1) else Rank.LABELLED

    def _rank_by_left(self, left: Readings) -> Rank:
        feedback = self._side(left)
        if any(self.question.is_unknown(node.value) for node in names_of(left.reasonable[0])):
            return Rank.WORKING
        if feedback.correct:
            return Rank.OFFERED
        return (
            Rank.LABELLED if self.working.is_label(left) or feedback.outcome == "unreadable" else Rank.WORKING
        )

    def _is_announced(self, chain: Chain) -> bool:
        words = re.sub(r"(?: (?:is|:|equals|be))+$", "", chain.formula.lead).replace("-", " ")
        called = (each.lower().replace("-", " ") for each in self.question.called)
        return any(f" {words}".endswith(f" {each}") for each in (*_ANNOUNCING, *called))

    def _names_it(self, side: Readings) -> bool:
        """Whether it is the quantity asked for, by any of its names."""
        latex = side.reasonable[0]
        names = [self.question.asked, *self.question.called]
        if spelled(latex) in map(spelled, names):
            return True
        first, *rest = parse(latex).children or [parse(latex)]
        if first.kind == "name" and self.question.is_unknown(first.value):
            power = first.script("^")
            is_power = power and re.fullmatch(r"[-\d]+", "".join(map(str, power.spelled())))
            return not is_power and all(each.kind == "name" and each.value.is_word for each in rest)
        hides = any(
            self.question.is_unknown(node.value) or node.value in self.question.hidden
            for node in names_of(latex)
        )
        return not hides and not self.working.is_label(side) and self._side(side).outcome == "restated"

    def _verdict(self, final: Candidate) -> Feedback:
        feedback, chain = self._result(final), final.chain
        if feedback.outcome not in ("right", "wrong"):
            return feedback
        asked, formula = self.question.asked, chain.formula
        is_alone = len(chain.sides) == 1 and not chain.is_labelled
        if is_alone and chain.is_cut and not (feedback and formula.sides[1:] and _is_zero(formula.sides[1])):
            raise NotationError(f"an answer is an expression or an equation, and has no ${formula.signs[0]}$")
        is_qualified = (is_alone and not _BEFORE.search(formula.lead)) or re.search(
            r"\bnot\b|n't\b", chain.words
        )
        if is_qualified or not _AFTER.fullmatch(formula.tail):
            message = "The checker does not read the words beside your result. Put it on a line of its own."
            return _ask(message, feedback.reading)
        if final.rank == Rank.WORKING and self._is_about_another(final, feedback):
            left = final.sides[0].reasonable[0]
            return _ask(f"This gives ${left}$, but the question asks for ${asked}$.", feedback.reading)
        return feedback

    def _is_about_another(self, final: Candidate, feedback: Feedback) -> bool:
        left, right = (side.reasonable[0] for side in (final.sides[0], final.sides[-1]))
        names, functions = names_of(left), self.question.names.functions
        is_named = r"\nabla" in left or any(
            self.question.is_unknown(node.value) or (node.value.letter in functions and node.script("'"))
            for node in names
        )
        if feedback.correct:
            defined = {*functions, *(name.letter for name in self.question.setting.declared.definitions)}
            return is_named or len(names) == 1 or any(node.value.letter in defined for node in names)
        return is_named and not self.working.refutation(left, right, is_result=True)

    def _result(self, candidate: Candidate) -> Feedback:
        """Of the last side, unless that only names the one before it."""
        *earlier, last = candidate.sides
        feedback = self._side(last)
        names = [node.value for node in names_of(last.reasonable[0])]
        is_name = self.working.is_label(last) and any(
            (name.is_capital or name.is_word) and name.letter not in self.question.names.letters
            for name in names
        )
        is_equal = feedback.outcome == "restated" and not any(map(self.question.is_unknown, names))
        if earlier and (is_equal or (is_name and feedback.outcome == "unreadable")):
            return self._result(candidate._replace(sides=earlier)) or feedback
        return feedback

    def _side(self, side: Readings) -> Feedback:
        """A verdict needs the reasonable readings to agree. `wrong` needs the remote ones too."""
        marks = [self.mark(latex) for latex in side.reasonable]
        first, *others = [each for each in marks if each.outcome != "unreadable"] or marks[:1]
        rival = next((each for each in others if each.outcome != first.outcome), None)
        if rival is None and first.outcome == "wrong":
            rival = next((each for each in map(self.mark, side.remote) if each.correct), None)
        if rival is None:
            return first
        return _ask(f"Do you mean ${first.reading}$ or ${rival.reading}$? Add brackets.", first.reading)

    def _with_slip(self, feedback: Feedback, final: Candidate) -> Feedback:
        is_label = final.sides[0] is not final.chain.sides[0]
        slip = self.working.first_slip(final.chain, skip_label=is_label and not final.sides[1:])
        if not slip:
            return feedback
        place, step = slip
        opening = "Your result is right, but not all of the working." if feedback else feedback.message
        message = f"{opening} {place} is the first that does not follow."
        return replace(feedback, message=message, steps=(step, *feedback.steps))


def _is_zero(side: Side) -> bool:
    return [atom.text for atom in side] == ["0"]
