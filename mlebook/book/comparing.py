"""Mark one expression, in LaTeX, as the result that a question asks for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from mlebook.book.feedback import Feedback, Outcome
from mlebook.book.question import Question, names_of
from mlebook.book.restating import names_in, objection, ruled_out
from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.notation import NotationError, Setting
from mlebook.notation.chains import INDEX_LETTERS
from mlebook.notation.library import CALLED
from mlebook.notation.tree import in_words
from mlebook.proof import Counterexample, Step, Verdict, check

_USUAL = {*INDEX_LETTERS - set(map(Name, "mnt")), *CALLED, Name("e"), Name(r"\pi"), Name("I"), Name("d")}
_DECIMAL = re.compile(r"[0-9]*\.([0-9]+)")
_FOR_AUTHORS = re.compile(r"(?i)declare|setting|give a distribution")
_SPARE = r"\check{v}"


def mark(result: str, question: Question, definitions: Sequence[str] = ()) -> Feedback:
    """`definitions` are the answer's own, of names that the result uses."""
    try:
        feedback = _marked(result, question, definitions)
    except NotationError as error:
        feedback = _unreadable(error, result, question, definitions)
    return replace(feedback, reading="" if parse(result).fault() else result)


def _marked(result: str, question: Question, definitions: Sequence[str]) -> Feedback:
    if fault := parse(result).fault():
        raise fault
    bodies = [result, *(line.partition(":=")[2] for line in definitions)]
    if any(map(question.has_unknown, bodies)):
        return Feedback("restated", f"This uses ${question.asked}$, which is what you are asked to find.")
    formula, lines = _with_diagonal(result, definitions)
    setting = question.setting_for([formula], lines)
    if any(names_in(text, setting) & question.hidden.keys() for text in bodies):
        return Feedback("restated", "Write the answer in the quantities that the question gives.")
    if (misfit := _misfit(formula, question, setting)) is not None:
        return misfit
    step = _compared(formula, question, setting)
    if step.verdict != Verdict.PROVED and (stranger := _stranger(formula, question, setting)):
        return _no_such_name(stranger)
    shown = replace(step, left=question.asked, right=result, reading="", assumed=(), message="", needs=())
    if step.counterexample:
        return _wrong(shown, step.counterexample, question)
    reason = objection(formula, question.model, question.asked, setting)
    if reason := reason or ruled_out(" ".join(bodies), question.without):
        return Feedback("restated", reason)
    if step.verdict != Verdict.PROVED:
        message = "The checker can neither prove this nor refute it. Try it in a simpler form."
        return Feedback("undecided", message)
    proviso = f", wherever {' and '.join(step.needs)}" if step.needs else ""
    return Feedback("right", f"That is right{proviso}.", (shown,), compares_result=True)


def _with_diagonal(result: str, definitions: Sequence[str]) -> tuple[str, list[str]]:
    """diag(w_i) is the diagonal matrix of the vector that has those entries."""
    texts = [result, *definitions]
    for at, text in enumerate(texts):
        items = parse(text).children
        for name, entry in zip(items, items[1:], strict=False):
            if name.value == "diag" and any(node.is_just(Name("i")) for node in entry.walk()):
                texts[at] = f"{text[: entry.start]}({_SPARE}){text[entry.end :]}"
                vector = [rf"{_SPARE} \in \mathbb{{R}}^n", f"{_SPARE}_i := {entry.source}"]
                return texts[0], texts[1:] + vector
    return result, texts[1:]


def _misfit(formula: str, question: Question, setting: Setting) -> Feedback | None:
    try:
        own, wanted = (
            in_words(setting.expression(each).claim.left.shape) for each in (formula, question.asked)
        )
    except NotationError:
        return None  # an I or a 0 takes its shape from the other side
    if own == wanted or formula == "0" or _stranger(formula, question, setting):
        return None
    message = f"Your answer is {own}, but the correct one is {wanted}."
    is_row = own.startswith("a row") and wanted.startswith("a vector")
    if is_row and not _compared(rf"\left( {formula} \right)^\top", question, setting).counterexample:
        return Feedback("undecided", f"{message} The book writes vectors as columns: transpose yours.")
    return Feedback("wrong", message)


def _compared(formula: str, question: Question, setting: Setting) -> Step:
    """With the model answer, which the solution proves. `needs` are denominators that must not be zero."""
    step = check(f"{question.model} = {formula}", setting).steps[0]
    if step.verdict != Verdict.UNDECIDED:
        return replace(step, needs=())
    needs = step.needs if all(need.endswith(r"\ne 0$") for need in step.needs) else ()
    with suppress(NotationError):
        narrower = setting.including(need.strip("$") for need in needs)
        second = check(f"{question.model if needs else question.asked} = {formula}", narrower).steps[0]
        if second.verdict == Verdict.PROVED:
            return replace(second, needs=needs)
    return step


def _wrong(step: Step, example: Counterexample, question: Question) -> Feedback:
    decimal = _DECIMAL.search(step.right)
    if decimal and _is_rounded(decimal, step.right, example):
        outcome: Outcome = "wrong" if question.is_numerical else "undecided"
        return Feedback(outcome, f"${step.right}$ is close, but it is rounded. Give the exact value.")
    if question.is_numerical:  # even "a factor of 2" would give it away
        example, message = Counterexample({}, "", example.right), "Your value is not the correct value."
    else:
        diagnosis = "" if example.diagnosis.endswith("on the left") else example.diagnosis
        diagnosis = diagnosis.replace("the sides", "your value and the correct value")
        diagnosis = diagnosis.removesuffix(" on the right").replace("one side", "one")
        example = replace(example, diagnosis=diagnosis)
        message = "Your value differs from the correct value at the point below."
    shown = replace(step, counterexample=example)
    return Feedback("wrong", f"This is not right. {message}", (shown,), compares_result=True)


def _is_rounded(decimal: re.Match[str], result: str, example: Counterexample) -> bool:
    with suppress(ValueError):  # the sides may be vectors
        exact, own, digit = (
            float(Fraction(example.left)),
            float(Fraction(example.right)),
            10 ** -len(decimal[1]),
        )
        if decimal[0] == result.lstrip("- "):
            return not example.values and abs(own - exact) <= max(digit / 2, 1e-5 * abs(exact))
        return digit < 0.1 and abs(own - exact) * float(decimal[0]) <= max(digit / 2, 1e-5) * abs(exact)
    return False


def _stranger(formula: str, question: Question, setting: Setting) -> str:
    """A name that the question never gave."""
    own, *known = (setting.side(parse(each)).undeclared for each in (formula, question.asked, question.model))
    return next((each.source for name, each in own.items() if not any(name in other for other in known)), "")


def unfamiliar(latex: str, question: Question) -> list[Name]:
    """Its names whose very letters the question lacks. This needs no reading of the formula."""
    names = (node.value for node in names_of(latex))
    return [name for name in names if name.letter not in question.names.letters and name.plain not in _USUAL]


def _no_such_name(latex: str) -> Feedback:
    return Feedback("unreadable", f"The question has no ${latex}$. Write it out in the given quantities.")


def _unreadable(
    error: NotationError, result: str, question: Question, definitions: Sequence[str]
) -> Feedback:
    if not parse(result).fault():
        defined = {names_of(line)[0].value.letter for line in definitions} | {"1"}
        if strangers := [name for name in unfamiliar(result, question) if name.letter not in defined]:
            return _no_such_name(str(strangers[0]))
    if named := re.match(r"(.+?) is not declared", error.message):
        return _no_such_name(named[1])
    message = error.message
    if _FOR_AUTHORS.search(message) or error.text.strip() in (*question.given, *question.let):
        return Feedback(
            "unreadable", "This cannot be read. Use the question's names as it does, with * for times."
        )
    place = str(error).partition("\n")[2] if error.text == result else ""
    return Feedback("unreadable", f"This cannot be read: {message}.", detail=place)
