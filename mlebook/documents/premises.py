"""Which statements a document puts in force, and for how long. When in doubt, one is only a hint."""

import re
from dataclasses import dataclass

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
        if head.parameters is None:
            whole = (
                self.context.about(head.name.stem)
                if head.name.lower and not any(each.is_word for each in head.name.labels)
                else []
            )
            is_part = any(
                forms.is_array(each.statement) or (each.head and each.head.indices) for each in whole
            )
            is_other = all(
                each.head
                and each.head.name != head.name
                and not forms.is_array(each.statement)
                and each.kind != "definition"
                and head.name.family
                for each in known
            )
            return (
                (not known or is_other)
                and not is_part
                and head.name not in self.used
                and not self.context.is_size(head.name)
            )
        if head.name.stem not in DENSITIES:
            return not known and head.name not in self.used
        general = re.sub(r"[^,;|]*=[^,;|]*", ".", head.signature)  # P(y = 1 | x) is a case of P(y | x)
        functions = [each.head for each in known if each.head and each.head.parameters is not None]
        return not any(
            is_same_function(each, head) or (each.signature == general != head.signature)
            for each in functions
        )

    def definable(self, left: Syntax, right: Syntax, phrase: str = "") -> Head | None:
        """The name that `left = right` introduces, or that this phrase gives a new meaning."""
        head = forms.new_name(left, right)
        if not head:
            return None
        is_circular = head.name.stem in self.context.behind(
            forms.letters(right)
        ) and head.name.whole in forms.mentions(Statement(right, "", right))
        if (
            is_circular
            and not (head.name.stem in DENSITIES and head.parameters)
            and not (head.name.family and head.parameters is not None)
        ):
            return None
        others = forms.letters(right) - {head.name.stem}
        if head.name.stem not in DENSITIES and head.name.stem in self.context.behind(others):
            return None
        definitions = [
            each
            for each in self.context.about(head.name, "definition")
            if head.name.stem not in DENSITIES or is_same_function(each.head, head)
        ]
        has_moved_on = definitions and all(is_another_model(each.head, head) for each in definitions)
        if (
            phrase == "define"
            or has_moved_on
            or (phrase in ("where", "with", "if", "let", "assume") and not definitions)
        ):
            return (
                None if any(each.is_given or each.age == self.context.age for each in definitions) else head
            )
        return head if self.is_new(head) else None

    def add(self, statement: Statement, source: Source, written: str = "", afresh: bool = False) -> bool:
        """Put it in force and report it; or, if it does not fit, report that of a display."""
        is_lasting = forms.is_shape(statement) or (
            isinstance(statement, Define) and source.until in ("block", "section")
        )
        entry = Entry(statement, source.place, "" if is_lasting else source.until, self.is_given)
        replaced = self.context.add(entry, afresh)
        if not self.is_given and (error := self.context.fault(entry)):
            self.context.remove(entry) if isinstance(
                statement, Define
            ) and not entry.until else self.context.withdraw(entry)
            self.used |= {entry.head.name} if entry.head else set()
            self.items += (
                []
                if source.is_inline
                else [Finding(source.place, written or statement.latex, "error", str(error))]
            )
            return not source.is_inline
        if entry.head and entry.head.parameters and isinstance(statement, Define):
            self.varied |= {
                name.plain: entry for each in entry.head.parameters for name in forms.letters(each)
            }
        changed = [old for old in replaced if old.statement.right != statement.right]
        notes = " ".join(f"Replaces ${old.statement.latex}$ ({old.place})." for old in changed[:3])
        message = f"Holds to the end of the {_SCOPES[entry.until]}." if entry.until in _SCOPES else notes
        kind = "definition" if isinstance(statement, Define) else "assumption"
        self.items.append(Finding(source.place, written or statement.latex, kind, message))
        return True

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
        phrase, is_concluded = (
            source.phrase,
            bool(cued and cued.is_concluded and source.phrase in ("", "alone")),
        )
        if (
            cued
            and cued.is_denied
            and not isinstance(statement, Define)
            and not (forms.is_shape(statement) and phrase)
        ):
            return False
        if isinstance(statement, Define) or (
            statement.relation in ("=", r"\equiv") and not forms.is_condition(statement)
        ):
            return self._adopt_equation(statement, source, is_concluded)
        head = forms.subject(statement)
        names = forms.letters(statement.left) | forms.letters(statement.right)
        is_free = not any(
            self.context.about(name, "definition") for name in ([head.name] if head else names)
        ) and not (head and forms.is_reserved(head))
        is_typed = forms.is_shape(statement) and head is not None and not is_concluded
        if (
            phrase in ("assume", "if")
            or (phrase and is_free and (head or isinstance(statement, Assume)))
            or (
                phrase in _INTRODUCING and isinstance(statement, Declare) and head and head.parameters is None
            )
        ) and not (is_concluded or (phrase in ("alone", "with") and not head and not _is_usual(statement))):
            return self.assume(statement, source)
        if is_typed:
            return self.add(statement, source)
        if is_free and not is_concluded and (head or _is_usual(statement)):
            self.hint(statement, source.place)
        return False

    def _adopt_equation(self, statement: Statement, source: Source, is_concluded: bool) -> bool:
        left, right, phrase = statement.left, statement.right, source.phrase
        is_explicit = isinstance(statement, Define)
        head = forms.subject(statement) if is_explicit else self.definable(left, right, phrase)
        if not head or (is_concluded and not is_explicit):
            return phrase in ("assume", "if") and not is_explicit and self.add(statement, source)
        # y = 1 and k = j pick a case; they do not say what a letter means from now on.
        is_case = (
            not is_explicit
            and head.parameters is None
            and (forms.is_number(right) or right.only().is_just(*forms.letters(right)))
        )
        if is_case and (
            phrase in ("", "alone") or head.name.letter in ("i", "j") or right.is_just(*map(Name, "ijkl"))
        ):
            return False
        is_substitution = phrase == "with" and not self.is_new(head)
        until = (
            "sentence"
            if is_substitution or (is_case and phrase in ("for", "with"))
            else source.until
            if is_case or phrase == "if"
            else ""
        )
        until = (
            "case"
            if is_case and until in ("", "block", "section") and self.context.about(head.name)
            else until
        )
        own = Source(source.place, phrase, until, source.is_inline)
        return self.add(Define(left, ":=", right, statement.limits), own, statement.latex, afresh=True)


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
