"""Which statements a document puts in force, and for how long. When in doubt, one is only a hint."""

import re
from dataclasses import dataclass, replace

from mlebook.documents.context import Context, Entry, is_another_model, is_same_function
from mlebook.documents.cues import Cued
from mlebook.documents.findings import Finding
from mlebook.documents.maths import Place
from mlebook.documents.tasks import Task
from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation import forms
from mlebook.notation.functions import DENSITIES
from mlebook.notation.statements import Assume, Declare, Define, Statement
from mlebook.notation.vocabulary import Head

_INTRODUCING = ("assume", "define", "let")
_SCOPES = {"sentence": "sentence", "case": "paragraph"}


@dataclass(frozen=True)
class Source:
    """Where a statement stands, and how it was put."""

    place: Place
    phrase: str = ""
    until: str = ""
    is_inline: bool = False  # in the prose, where a formula that does not fit is left aside


class Premises:
    def __init__(self, context: Context, is_given: bool) -> None:
        self.context, self.is_given = context, is_given
        self.items: list[Task | Finding] = []
        self.used: set[Name] = set()  # the names that a step has had, or that the prose has spoken of
        self.varied: dict[Name, Entry] = {}  # the parameters of functions, each with the latest of those

    def is_new(self, head: Head) -> bool:
        """Whether nothing so far has given the name a meaning."""
        known = [each for each in self.context.about(head.name) if each.statement.relation != ":"]
        if head.parameters is not None and head.name.stem in DENSITIES:
            general = re.sub(r"[^,;|]*=[^,;|]*", ".", head.signature)  # P(y = 1 | x) is a case of P(y | x)
            functions = [each.head for each in known if each.head and each.head.parameters is not None]
            return not any(
                is_same_function(each, head) or (each.signature == general != head.signature)
                for each in functions
            )
        if head.name in self.used or head.parameters is not None:
            return not known and head.name not in self.used
        are_others = all(head.name.family and _is_another_scalar(each, head) for each in known)
        return are_others and not self._is_part(head.name) and not self.context.is_size(head.name)

    def _is_part(self, name: Name) -> bool:
        """Whether it is a component of a vector, or a member of a family."""
        is_placed = name.lower and not any(each.is_word for each in name.labels)
        whole = self.context.about(name.stem) if is_placed else []
        return any(forms.is_array(each.statement) or (each.head and each.head.indices) for each in whole)

    def definable(self, left: Syntax, right: Syntax, phrase: str = "") -> Head | None:
        """The name that `left = right` introduces, or that this phrase gives a new meaning."""
        head = forms.new_name(left, right)
        if not head or self._is_circular(head, right):
            return None
        definitions = [
            each
            for each in self.context.about(head.name, "definition")
            if head.name.stem not in DENSITIES or is_same_function(each.head, head)
        ]
        has_moved_on = definitions and all(is_another_model(each.head, head) for each in definitions)
        is_named = phrase in ("where", "with", "if", "let", "assume") and not definitions
        if phrase == "define" or has_moved_on or is_named:
            is_fixed = any(each.is_given or each.age == self.context.age for each in definitions)
            return None if is_fixed else head
        return head if self.is_new(head) else None

    def _is_circular(self, head: Head, right: Syntax) -> bool:
        letter, letters = head.name.stem, forms.letters(right)
        if letter not in DENSITIES and letter in self.context.behind(letters - {letter}):
            return True
        may_call_its_letter = (letter in DENSITIES and head.parameters) or (
            head.name.family and head.parameters is not None
        )
        is_mentioned = head.name.whole in forms.mentions(Statement(right, "", right))
        return is_mentioned and letter in self.context.behind(letters) and not may_call_its_letter

    def add(self, statement: Statement, source: Source, written: str = "", afresh: bool = False) -> bool:
        """Put it in force and report it; or, if it does not fit, report that of a display."""
        is_definition, written = isinstance(statement, Define), written or statement.latex
        is_lasting = forms.is_shape(statement) or (is_definition and source.until in ("block", "section"))
        entry = Entry(statement, source.place, "" if is_lasting else source.until, self.is_given)
        replaced = self.context.add(entry, afresh)
        if not self.is_given and (error := self.context.fault(entry)):
            self._take_back(entry)
            if not source.is_inline:
                self.items.append(Finding(source.place, written, "error", str(error)))
            return not source.is_inline
        if entry.head and entry.head.parameters and is_definition:
            self.varied |= {
                name.plain: entry for each in entry.head.parameters for name in forms.letters(each)
            }
        kind = "definition" if is_definition else "assumption"
        self.items.append(Finding(source.place, written, kind, _remark(entry, replaced)))
        return True

    def _take_back(self, entry: Entry) -> None:
        """What a faulty definition was to replace stays replaced, since its writer has moved on."""
        if entry.kind == "definition" and not entry.until:
            self.context.remove(entry)
        else:
            self.context.withdraw(entry)
        if entry.head:
            self.used.add(entry.head.name)

    def hint(self, statement: Statement, place: Place) -> None:
        self.context.add(Entry(statement, place, is_hint=True))

    def assume(self, statement: Statement, source: Source) -> bool:
        """A statement that its author says is part of the setting."""
        if (
            isinstance(statement, Assume)
            and statement.relation in ("=", r"\equiv")
            and (head := self.definable(statement.left, statement.right, "assume"))
        ):
            is_declared = any(
                each.kind != "bound"
                for each in self.context.about(head.name)
                if each.head and each.head.name == head.name and not self.is_given
            )
            if not is_declared or not forms.is_number(statement.right):
                return self.add(
                    Define(statement.left, ":=", statement.right, statement.limits),
                    source,
                    statement.latex,
                    True,
                )
        head = forms.subject(statement)
        afresh = isinstance(statement, Define) or (
            isinstance(statement, Declare)
            and head is not None
            and head.parameters is None
            and all(each.age < self.context.age for each in self.context.about(head.name, "definition"))
        )
        return self.add(statement, source, afresh=afresh)

    def adopt(self, statement: Statement, source: Source, cued: Cued | None = None) -> bool:
        """Take a remark into the setting, if its phrase and its form are those of an assumption."""
        is_concluded = bool(cued and cued.is_concluded and source.phrase in ("", "alone"))
        is_shape, is_explicit = forms.is_shape(statement), isinstance(statement, Define)
        if cued and cued.is_denied and not is_explicit and not (is_shape and source.phrase):
            return False
        if is_explicit or (statement.relation in ("=", r"\equiv") and not forms.is_condition(statement)):
            return self._adopt_equation(statement, source, is_concluded)
        if is_concluded:
            return False
        head = forms.subject(statement)
        if self._is_assumed(statement, head, source.phrase):
            return self.assume(statement, source)
        if is_shape and head:
            return self.add(statement, source)
        if self._is_free(statement, head) and (head or _is_usual(statement)):
            self.hint(statement, source.place)
        return False

    def _is_free(self, statement: Statement, head: Head | None) -> bool:
        """Whether its names have no formula, so that it claims nothing of them."""
        if head:
            return not self.context.about(head.name, "definition") and not forms.is_reserved(head)
        names = forms.letters(statement.left) | forms.letters(statement.right)
        return not any(self.context.about(name, "definition") for name in names)

    def _is_assumed(self, statement: Statement, head: Head | None, phrase: str) -> bool:
        if not phrase or (phrase in ("alone", "with") and not head and not _is_usual(statement)):
            return False
        is_declared_anew = isinstance(statement, Declare) and head and head.parameters is None
        if phrase in ("assume", "if") or (phrase in _INTRODUCING and is_declared_anew):
            return True
        return self._is_free(statement, head) and bool(head or isinstance(statement, Assume))

    def _adopt_equation(self, statement: Statement, source: Source, is_concluded: bool) -> bool:
        left, right, phrase = statement.left, statement.right, source.phrase
        is_explicit = isinstance(statement, Define)
        head = forms.subject(statement) if is_explicit else self.definable(left, right, phrase)
        if not head or (is_concluded and not is_explicit):
            return phrase in ("assume", "if") and not is_explicit and self.add(statement, source)
        # y = 1 and k = j pick a case; they do not say what a letter means from now on.
        is_value = forms.is_number(right) or right.only().is_just(*forms.letters(right))
        is_case = is_value and not is_explicit and head.parameters is None
        is_index = head.name.letter in ("i", "j") or right.is_just(*map(Name, "ijkl"))
        if is_case and (phrase in ("", "alone") or is_index):
            return False
        own = replace(source, until=self._span(head, source, is_case))
        return self.add(Define(left, ":=", right, statement.limits), own, statement.latex, afresh=True)

    def _span(self, head: Head, source: Source, is_case: bool) -> str:
        """The scope of an equation in the prose."""
        is_substitution = source.phrase == "with" and not self.is_new(head)
        if is_substitution or (is_case and source.phrase in ("for", "with")):
            return "sentence"
        if is_case and source.until in ("", "block", "section") and self.context.about(head.name):
            return "case"
        return source.until if is_case or source.phrase == "if" else ""


def _is_another_scalar(entry: Entry, head: Head) -> bool:
    """As a scalar y is, beside the y_i."""
    is_other = entry.head is not None and entry.head.name != head.name
    return is_other and not forms.is_array(entry.statement) and entry.kind != "definition"


def _remark(entry: Entry, replaced: list[Entry]) -> str:
    if entry.until in _SCOPES:
        return f"Holds to the end of the {_SCOPES[entry.until]}."
    changed = [old for old in replaced if old.statement.right != entry.statement.right]
    return " ".join(f"Replaces ${old.statement.latex}$ ({old.place})." for old in changed[:3])


def _is_usual(statement: Statement) -> bool:
    """Whether it bounds names by names, or states definiteness, invertibility, symmetry or a sum of one."""
    sides = (statement.left, statement.right)
    is_plain = all(side.only().kind == "name" or forms.is_number(side) for side in sides)
    is_of_matrix = (
        statement.relation.startswith((r"\succ", r"\prec")) or statement.left.children[0].value == "det"
    )
    return (
        isinstance(statement, Assume)
        and forms.is_condition(statement)
        and (is_plain or is_of_matrix or statement.relation == "=")
    )
