"""The equations that a document has displayed so far, and the ways in which a step may follow from them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from mlebook.documents.context import Context, Entry
from mlebook.documents.cues import Cued
from mlebook.documents.tasks import Equation, Route, Task
from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.latex.tokens import labels, references
from mlebook.notation import forms, rewriting
from mlebook.notation.claims import Claim
from mlebook.notation.statements import Assume, Define, Statement

KEPT = 3  # equations with one left side
MAX_USED = 4
_COUNTS = {Name("n"), Name("N")}


class Argument:
    def __init__(self, context: Context, varied: Mapping[Name, Entry]) -> None:
        self._context, self._varied = context, varied
        self._by_name: dict[Name, dict[Syntax, list[Equation]]] = defaultdict(dict)  # and then by left side
        self._scores: dict[Name, tuple[Syntax, Equation]] = {}  # by the variable of the derivative
        self._chain: tuple[Task, ...] = ()
        self._last: Equation | None = None
        self.part = 0  # counts the sections and examples, in which a letter may start afresh

    def note(self, task: Task, cued: Cued) -> None:
        """A theorem's statement is left out, or it would prove itself."""
        claim = task.claim
        first = claim.earlier[0] if claim.earlier else claim.left
        goes_on = claim.earlier and self._chain and self._chain[-1].claim.right == claim.left
        self._chain = (*(self._chain if goes_on else ()), task)
        if (
            any(each.claim.relation != "=" for each in self._chain)
            or cued.is_denied
            or (cued.in_theorem and cued.phrase not in ("let", "assume", "define", "where", "with"))
        ):
            self._last = None
            return
        whole = Equation(
            Assume(first, "=", claim.right, claim.limits),
            self._chain,
            self.part,
            task.place,
            self._context.age,
            labels(cued.maths.latex),
        )
        self._last = replace(
            whole, statement=Assume(claim.left, "=", claim.right, claim.limits), tasks=(task,)
        )
        if forms.is_zero(claim.right):
            return
        if variable := rewriting.variable_of(first):
            self._scores[variable.value.plain] = (
                variable,
                replace(whole, statement=rewriting.set_to_zero(claim.right)),
            )
        for name in sorted(forms.letters(first), key=str)[:1]:
            known = self._by_name[name].pop(first, [])
            self._by_name[name][first] = [
                *(each for each in known if each.tasks[0] is not self._chain[0]),
                whole,
            ][-KEPT:]
            for stale in list(self._by_name[name])[: -4 * KEPT]:
                del self._by_name[name][stale]

    def routes(self, claim: Claim, cued: Cued) -> tuple[Route, ...]:
        if claim.relation not in ("=", r"\propto"):
            return ()
        cited = references(cued.maths.before + cued.maths.latex)
        return (*self._substitutions(claim, cited), *self._implications(claim, cued))

    def _is_usable(self, equation: Equation, claim: Claim) -> bool:
        is_own = claim.earlier and self._chain and self._chain[0] in equation.tasks
        entries = (entry for task in equation.tasks for entry in task.entries)
        return not is_own and all(map(self._context.has, entries))

    def _substitutions(self, claim: Claim, cited: frozenset[str]) -> Iterator[Route]:
        """Each equation that bears on it, a cited one first; then the latest of them together."""
        names = self._context.behind(forms.letters(claim.left) | forms.letters(claim.right))
        groups = [
            [each for each in reversed(known) if self._is_usable(each, claim) and self._bears_on(each, claim)]
            for name in sorted(names & self._by_name.keys(), key=str)
            for known in self._by_name[name].values()
        ]
        groups = [sorted(group, key=lambda each: not each.labels & cited) for group in groups if group]
        ranked = sorted(
            (each for group in groups for each in group),
            key=lambda each: (not each.labels & cited, each.statement.left != claim.left, -each.age),
        )
        together = [each for each in ranked if any(each is group[0] for group in groups)][:MAX_USED]
        for used in [[each] for each in ranked[:MAX_USED]] + [together] * (len(together) > 1):
            if route := self._substituted(claim, used):
                yield route

    def _bears_on(self, equation: Equation, claim: Claim) -> bool:
        left, right = equation.statement.left, equation.statement.right
        return bool(forms.new_name(left, right)) or rewriting.substituted(claim, left, right) is not claim

    def _substituted(self, claim: Claim, used: list[Equation]) -> Route | None:
        definitions, new = [], claim
        for equation in used:
            left, right = equation.statement.left, equation.statement.right
            if left in (claim.left, claim.right) and right in (claim.left, claim.right):
                return None  # it is the claim itself
            if left not in (claim.left, claim.right) and forms.new_name(left, right):
                definitions.append(
                    Entry(Define(left, ":=", right, equation.statement.limits), equation.place)
                )
            else:
                new = rewriting.substituted(new, left, right)
        entries, hints = self._context.needed(new, *new.conditions, *(each.statement for each in definitions))
        kept = [old for old in entries if not any(each.redefines(old) for each in definitions)]
        start = used[0].statement.left
        is_unbroken = used[0].tasks[0].claim.left == start  # a link such as ≈ is no task, and leaves a gap
        is_exact = len(used) == 1 and start in (claim.left, claim.right) and is_unbroken
        may_refute = all(each.part == self.part for each in used)
        return Route(new, (*kept, *definitions), tuple(hints), tuple(used), is_exact, may_refute)

    def _implications(self, claim: Claim, cued: Cued) -> Iterator[Route]:
        """From the row before, or from a derivative that is set to zero."""
        if claim.relation != "=" or (
            claim.earlier and not forms.is_zero(claim.left) and not forms.is_zero(claim.right)
        ):
            return
        own = _plain(forms.letters(claim.left) | forms.letters(claim.right))
        subject = _plain(forms.letters(claim.left))
        scores = [
            self._scores[name]
            for name in sorted(own & self._scores.keys(), key=lambda each: (each not in subject, str(each)))
        ]
        scores = scores if subject & self._scores.keys() else [*self._stationary(claim, cued), *scores]
        last = [(scores[0][0] if scores else None, self._last)] if self._last else []
        for variable, equation in (*last, *scores[:2]):
            premise = equation.statement
            known = _plain(self._context.behind(forms.letters(premise.left) | forms.letters(premise.right)))
            is_same = {premise.left, premise.right} == {claim.left, claim.right}
            unknown = {name for name in own - known - _COUNTS if not self._context.about(name, "definition")}
            if not unknown and not is_same and self._is_usable(equation, claim):
                new = rewriting.implied_by(premise, claim, variable)
                entries, hints = self._context.needed(new, *new.conditions)
                is_next = equation.age + 1 == self._context.age
                may_refute = equation.part == self.part and (is_next or cued.is_solved or cued.is_optimum)
                may_refute &= _is_being_solved(premise) and _is_next_row(claim, premise)
                yield Route(new, tuple(entries), tuple(hints), (equation,), False, may_refute)

    def _stationary(self, claim: Claim, cued: Cued) -> Iterator[tuple[Syntax, Equation]]:
        """The score equation that nobody displayed: of the latest function of what the claim estimates."""
        item = claim.left.only()
        entry = self._varied.get(item.value.plain) if item.kind == "name" else None
        if entry and entry.head and self._context.has(entry) and (cued.is_solved or cued.is_optimum):
            for variable in (each.only() for each in entry.head.parameters or ()):
                if variable.kind == "name" and variable.value.plain == item.value.plain:
                    score = rewriting.set_to_zero(entry.statement.left, variable)
                    yield variable, Equation(score, (), self.part, entry.place, entry.age)


def _is_being_solved(equation: Statement) -> bool:
    """Whether it is a condition on its names, and not the formula of a name or a derivative."""
    if rewriting.is_derivative(equation.left) and forms.has_terms(equation.left):
        return False  # the derivative may be meant for all of them
    is_formula = forms.name_of(equation.left) or rewriting.is_derivative(equation.left)
    return forms.is_zero(equation.right) or not is_formula


def _is_next_row(claim: Claim, premise: Statement) -> bool:
    """Not so a derivative that is being set, nor another case of one quantity."""
    is_another_case = claim.left == premise.left and forms.is_number(claim.right)
    return not (is_another_case or rewriting.is_derivative(claim.left))


def _plain(names: set[Name]) -> set[Name]:
    return {name.plain for name in names}
