"""Judge an answer as a student writes it: find its final result, mark that, and look over the working."""

import re
from dataclasses import replace

from mlebook.book.candidates import Candidate, Rank, candidates, plainest
from mlebook.book.feedback import Feedback
from mlebook.book.question import Question, names_of
from mlebook.book.slips import first_slip, refutation
from mlebook.book.working import Working
from mlebook.notation import NotationError


def judge(answer: str, question: Question) -> Feedback:
    try:
        working = Working(answer, question)
        feedback = _judged(working)
        if feedback.outcome != "wrong":
            return feedback
        joined = Working(answer, question, joins_minus=True)
        if len(joined.chains) < len(working.chains) and _judged(joined).correct:
            return _ask("Does the line that begins with a minus sign go on from the one above? Join them.")
        return feedback
    except NotationError as error:
        return Feedback("unreadable", f"This cannot be read: {error.message}.")
    except RecursionError:
        return Feedback("unreadable", "This cannot be read: it is too deeply nested.")


def _judged(working: Working) -> Feedback:
    if not (found := candidates(working)):
        raise NotationError("write the result as a formula")
    final = plainest(found, working.question.is_numerical)
    feedback = _verdict(final, working)
    if feedback.correct:
        rival = _alternative(final, found, working)
        return _which(working, rival, final) if rival else _with_slip(feedback, final, working)
    # In `ℓ' = a = 0` and `T = a = b when p = 1/2`, the last side may be no part of the result.
    shorter = [final._replace(sides=final.sides[:-1])] * (
        bool(final.sides[1:]) and (final.result == "0" or bool(final.chain.tail))
    )
    for other in (*shorter, *(each for each in reversed(found) if each is not final)):
        if (
            other.rank != Rank.WORKING
            and _may_be_meant(other, final, feedback, working)
            and _result(other, working)
        ):
            is_meant = _is_meant(other, final, feedback, working)
            return _verdict(other, working) if is_meant else _which(working, final, other)
    if feedback.outcome == "wrong" and final.rank == Rank.REMARK and found[1:]:
        return _which(working, *found[-3:])
    return _with_slip(feedback, final, working) if feedback.outcome == "wrong" else feedback


def _may_be_meant(other: Candidate, final: Candidate, feedback: Feedback, working: Working) -> bool:
    """Not if the student has plainly gone on from it."""
    is_corrected = final.rank == other.rank == Rank.NAMED and feedback.outcome == "wrong"
    return not is_corrected or final.result == "0" or working.is_conditional(final.chain)


def _is_meant(other: Candidate, final: Candidate, feedback: Feedback, working: Working) -> bool:
    """Whether the `final` one is a mere remark or a start, or the two differ by a value put in."""
    if final.rank == Rank.REMARK and feedback.outcome != "wrong":
        return True
    if working.chains.index(other.chain) > working.chains.index(final.chain):
        return feedback.outcome == "restated" or working.is_substituted(
            final.result, other.result, other.chain
        )
    return working.is_substituted(other.result, final.result, final.chain)


def _ask(message: str, reading: str = "") -> Feedback:
    return Feedback("undecided", message, reading=reading)


def _which(working: Working, *options: Candidate) -> Feedback:
    results = " or ".join(f"${each.result}$" for each in options)
    return _ask(f"Which is your answer: {results}? End with a line that begins ${working.question.asked} =$.")


def _alternative(final: Candidate, found: list[Candidate], working: Working) -> Candidate | None:
    """In `a or b` and `a, b` both must be right, unless a later line settles it."""
    for first, second in zip(found, found[1:], strict=False):
        lead = second.chain.formula.lead
        is_listed = lead in (",", ";") and first.is_alone and second.is_alone and first.rank == second.rank
        if final not in (first, second) or not (is_listed or re.search(r"\bor\b", lead)):
            continue
        other = second if final is first else first
        feedback = _result(other, working)
        is_settled = found[-1] is not second and _result(found[-1], working).correct
        is_rounded = "rounded" in feedback.message
        if other.rank != Rank.WORKING and feedback.outcome == "wrong" and not (is_settled or is_rounded):
            return other
    return None


def _verdict(final: Candidate, working: Working) -> Feedback:
    feedback, chain = _result(final, working), final.chain
    if feedback.outcome not in ("right", "wrong"):
        return feedback
    is_signed = feedback.correct and [atom.text for atom in chain.formula.sides[-1]] == ["0"]
    if final.is_alone and chain.cut and not is_signed:
        raise NotationError(f"an answer is an expression or an equation, and has no ${chain.cut}$")
    if final.is_qualified:
        message = "The checker does not read the words beside your result. Put it on a line of its own."
        return _ask(message, feedback.reading)
    if final.rank == Rank.WORKING and _is_about_another(final, feedback, working):
        message = (
            f"This gives ${final.sides[0].first}$, but the question asks for ${working.question.asked}$."
        )
        return _ask(message, feedback.reading)
    return feedback


def _is_about_another(final: Candidate, feedback: Feedback, working: Working) -> bool:
    """A right value under another quantity's name, or true working that stops short."""
    left, question = final.sides[0].first, working.question
    names, functions = names_of(left), question.names.functions
    is_derived = r"\nabla" in left or any(
        each.value.letter in functions and each.script("'") for each in names
    )
    is_named = is_derived or question.has_unknown(left)
    if feedback.correct:
        defined = {*functions, *(name.letter for name in question.setting.declared.definitions)}
        return is_named or len(names) == 1 or any(each.value.letter in defined for each in names)
    return is_named and not refutation(left, final.result, working)


def _result(candidate: Candidate, working: Working) -> Feedback:
    """Of the last side, unless that only names the one before it, as in `... = X'WX`."""
    *earlier, last = candidate.sides
    feedback, question = working.mark(last), working.question
    names = (node.value for node in names_of(last.first))
    is_name = feedback.outcome == "unreadable" and any(
        (name.is_capital or name.is_word) and name.letter not in question.names.letters for name in names
    )
    is_equal = feedback.outcome == "restated" and not question.has_unknown(last.first)
    if earlier and (is_equal or is_name) and (before := _result(candidate._replace(sides=earlier), working)):
        return before
    return feedback


def _with_slip(feedback: Feedback, final: Candidate, working: Working) -> Feedback:
    """A chain that is only `name = result` has been marked already."""
    is_marked = not final.sides[1:] and len(final.chain.sides) == 2
    chains = working.chains[: working.chains.index(final.chain) + (not is_marked)]
    if not (slip := first_slip(chains, final.chain, working)):
        return feedback
    place, step = slip
    opening = "Your result is right, but not all of the working." if feedback.correct else feedback.message
    message = f"{opening} {place} is the first that does not follow."
    return replace(feedback, message=message, steps=(step, *feedback.steps))
