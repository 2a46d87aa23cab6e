"""The book's exercises: read from their files, and able to check an answer."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mlebook.book import answers, shelf
from mlebook.book.display import Displayed, layout
from mlebook.book.display.blocks import Answer, Block, Code, Fold, Panel, Words
from mlebook.book.feedback import Feedback
from mlebook.book.library import Derivation, WrittenStep, read_given, read_steps
from mlebook.book.question import Question
from mlebook.documents.markdown import Section
from mlebook.documents.maths import DocumentError
from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.notation import Setting, forms
from mlebook.notation.statements import Define, read_line
from mlebook.proof import Step, Verdict, check

FOLDER = Path(__file__).parent.parent / "exercises"
LEVELS = ("routine", "moderate", "hard")

_SECTIONS = ["Question", "Hint", "Solution", "Right answer", "Wrong answer"]
_OPTIONAL = ["Given", "Let", "Notation", "Discussion"]
_SECTIONS_OF_KIND = {"derivation": ["Find"], "find-the-error": ["Attempt"], "code": ["Find", "Cases", "Code"]}
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_LINE_NUMBER = re.compile(
    r"\b(?:lines?|steps?|rows?)\s*[#(]?([0-9]{1,4})\b|^[#(]?([0-9]{1,4})(?:\)?\.?$|[:,.)] +[a-z]{2})"
    rf"|\b({'|'.join(_ORDINALS)})(?: (?:line|step|row|one)\b|\.?$)"
)
_LINE_IN_DOUBT = re.compile(
    r"[0-9]\s*(?:or|and|to|[,-])\s*[0-9]|\b(?:not|after|before) line|\bis (?:right|fine|ok|correct)"
)


@dataclass(frozen=True, repr=False, eq=False)
class Exercise(Displayed):
    id: str
    title: str
    kind: str  # "derivation", "find-the-error" or "code"
    level: str
    question: str
    hint: str
    given: tuple[str, ...]
    glosses: tuple[str, ...]
    solution: Derivation
    discussion: str
    asked: str  # the quantity to find
    without: tuple[str, ...]  # symbols that an answer must not use
    called: tuple[str, ...]  # other symbols and words for the quantity to find
    notation: tuple[str, ...]  # definitions, not shown, that an answer may use
    attempt: tuple[WrittenStep, ...]  # the working in which to find the error
    signature: str
    cases: tuple[dict[str, Any], ...]
    code: str
    right_answers: tuple[str, ...]  # with the wrong ones, what the tests try
    wrong_answers: tuple[str, ...]

    def check(self, answer: object) -> Feedback:
        """Judge a formula, the number of the first wrong line, or a function, as the exercise asks."""
        if self.kind == "code":
            from mlebook.book import programs

            return programs.judge(answer, self.signature, self.model_answer, self.solution.given, self.cases)
        if self.kind == "find-the-error":
            return self._judge_line(answer)
        if not isinstance(answer, str | int | float):
            return Feedback("unreadable", 'Give the answer as a string, such as "1/n" or r"\\frac{1}{n}".')
        if re.search(r"[\a\b\f\v]|\t(?:heta|op|imes|ext|au|ilde|anh)|\r(?:ight|ho)|\nabla", str(answer)):
            return Feedback("unreadable", 'Python has eaten a backslash. Put an r before the quotes: r"...".')
        return answers.judge(str(answer), self._question)

    @cached_property
    def _question(self) -> Question:
        let = self.solution.given[len(self.given) :]
        return Question(
            self.asked,
            self.model_answer,
            self.given,
            let,
            self._hidden,
            self.without,
            self.called,
            self.notation,
        )

    @cached_property
    def _hidden(self) -> dict[Name, str]:
        """The names that only the solution defines, each with its definition."""
        statements = (each for line in self.solution.given[len(self.given) :] for each in read_line(line))
        return {
            head.name: each.right.source
            for each in statements
            if isinstance(each, Define) and (head := forms.subject(each))
        }

    @cached_property
    def model_answer(self) -> str:
        """The solution's definition of the quantity asked for or, if it gives none, its last line."""
        head = forms.name_of(parse(self.asked))
        return self._hidden.get(head.name if head else Name(""), self.solution.written[-1].right)

    @cached_property
    def attempt_steps(self) -> tuple[Step, ...]:
        setting = Setting(self.given)
        return tuple(check(line.claim, setting).steps[0] for line in self.attempt)

    def _judge_line(self, answer: object) -> Feedback:
        number = _line_number(str(answer).strip().lower())
        if not 1 <= number <= len(self.attempt):
            return Feedback(
                "unreadable", f"Give the number of the first wrong line, from 1 to {len(self.attempt)}."
            )
        step, earlier = self.attempt_steps[number - 1], self.attempt_steps[: number - 1]
        if step.verdict == Verdict.PROVED:
            return Feedback("wrong", f"Line {number} does follow: the checker proves it.", (step,))
        if any(each.verdict != Verdict.PROVED for each in earlier):
            return Feedback("wrong", f"Something has already gone wrong before line {number}.")
        return Feedback("right", f"Yes: line {number} is the first that does not follow.", (step,))

    def lay_out(self) -> Panel:
        body = [*layout.given(self.given, self.glosses), Words(self.question), *layout.unjudged(self.attempt)]
        if self.signature:
            body.append(Words(f"**Write** `{self.signature}`, which returns ${self.asked}$."))
        elif self.asked:
            body.append(Words(f"**Find** ${self.asked}$."))
        body.append(Answer(self.id, self.kind, self.signature))
        body += [Fold("Hint", [Words(self.hint)]), Fold("Solution", self._worked())]
        return Panel("exercise", "Exercise", body, Words(self.title), self.id, status=self.level.title())

    def _worked(self) -> list[Block]:
        solution, known = self.solution, len(self.given)
        worked = layout.given(solution.given[known:], solution.glosses[known:], "Let")
        worked += layout.proof(solution.steps, solution.continues, self.id)
        worked += [Code(self.code)] if self.code else []
        return worked + ([Words(self.discussion)] if self.discussion else [])

    def __repr__(self) -> str:
        return f"<Exercise {self.id}: {self.title}>"


def exercise(id: str) -> Exercise:
    """The exercise with this id. Its `check` method judges an answer."""
    return shelf.load(FOLDER, id, "exercise", _build)


def exercises() -> list[Exercise]:
    """All of the book's exercises, in the order of their ids."""
    return [exercise(id) for id in shelf.ids(FOLDER)]


def _build(fields: dict[str, str], sections: dict[str, Section]) -> Exercise:
    kind = fields.get("kind", "")
    if kind not in _SECTIONS_OF_KIND or fields.get("level") not in LEVELS:
        raise DocumentError(
            f"the kind must be one of {', '.join(_SECTIONS_OF_KIND)}; the level one of {', '.join(LEVELS)}"
        )
    required = ["id", "title", "kind", "level", *["signature"] * (kind == "code")]
    shelf.expect("field", fields, required, ["without", "called"] * (kind == "derivation"))
    shelf.expect("section", sections, _SECTIONS + _SECTIONS_OF_KIND[kind], _OPTIONAL)
    given, glosses = read_given(sections.get("Given"))
    let, let_glosses = read_given(sections.get("Let"))
    text = {name: section.text.strip() for name, section in sections.items()}
    return Exercise(
        id=fields["id"],
        title=fields["title"],
        kind=kind,
        level=fields["level"],
        question=text["Question"],
        hint=text["Hint"],
        given=given,
        glosses=glosses,
        solution=Derivation(
            fields["id"],
            fields["title"],
            1,
            given + let,
            glosses + let_glosses,
            read_steps(sections["Solution"]),
        ),
        discussion=text.get("Discussion", ""),
        asked=_read_asked(sections["Find"]) if "Find" in sections else "",
        without=_read_list(fields.get("without", "")),
        called=_read_list(fields.get("called", "")),
        notation=read_given(sections.get("Notation"))[0],
        attempt=read_steps(sections["Attempt"], bare=True) if "Attempt" in sections else (),
        signature=fields.get("signature", ""),
        cases=_read_cases(sections["Cases"]) if "Cases" in sections else (),
        code="\n\n".join(sections["Code"].fences()) if "Code" in sections else "",
        right_answers=_read_answers(sections["Right answer"], kind),
        wrong_answers=_read_answers(sections["Wrong answer"], kind),
    )


def _line_number(answer: str) -> int:
    """The one line that it names, as in "line 3, since ..." or "the third"; 0 if it names none or several."""
    named = {"".join(each) for each in _LINE_NUMBER.findall(answer)}
    numbers = {int(each) if each.isdigit() else _ORDINALS.index(each) + 1 for each in named}
    return numbers.pop() if len(numbers) == 1 and not _LINE_IN_DOUBT.search(answer) else 0


def _read_list(field: str) -> tuple[str, ...]:
    return tuple(filter(None, (item.strip("$ ") for item in field.split(","))))


def _read_asked(section: Section) -> str:
    formulas = section.formulas()
    if len(formulas) != 1 or formulas[0].problem:
        raise DocumentError(f"line {section.line}: Find must hold one formula, the quantity asked for")
    return " ".join(formulas[0].latex.split())


def _read_answers(section: Section, kind: str) -> tuple[str, ...]:
    if kind == "code":
        found = section.fences()
    else:
        found = (
            [maths.latex.strip() for maths in section.formulas()]
            if kind == "derivation"
            else [section.text.strip()]
        )
    if not any(found):
        raise DocumentError(f"line {section.line}: no sample answer is here")
    return tuple(found)


def _read_cases(section: Section) -> tuple[dict[str, Any], ...]:
    r"""Each list item gives the arguments in order: `$\theta$ = [1, 2]; $y$ = 0`."""
    cases = []
    for item in section.items():
        pairs = [re.fullmatch(r"\s*\$(.+?)\$\s*=(.*)", part, re.DOTALL) for part in item.split(";")]
        try:
            cases.append({pair[1]: json.loads(pair[2]) for pair in pairs if pair})
        except json.JSONDecodeError:
            pairs = [None]
        if not all(pairs) or list(cases[-1]) != list(cases[0]):
            raise DocumentError(
                f"each case must give the same names, as in '$x$ = [1, 0.5]; $y$ = 0': {item!r}"
            )
    if len(cases) < 2:
        raise DocumentError(f"line {section.line}: give at least two cases")
    return tuple(cases)
