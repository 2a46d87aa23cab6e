"""Decide what each formula of a document is: a step to prove, part of the setting, or neither.

When in doubt a displayed formula is a step, so that a wrong claim cannot pass as a definition.
"""

from contextlib import suppress
from dataclasses import replace

from mlebook.documents.argument import Argument
from mlebook.documents.context import Context
from mlebook.documents.cues import Cued, with_cues
from mlebook.documents.findings import Finding
from mlebook.documents.maths import Maths, Place
from mlebook.documents.premises import Premises, Source
from mlebook.documents.tasks import Task
from mlebook.latex.names import Name
from mlebook.latex.parser import MAX_LENGTH
from mlebook.latex.syntax import Syntax
from mlebook.notation import NotationError, forms
from mlebook.notation.chains import Chain, read_chains
from mlebook.notation.claims import Claim, claims_of
from mlebook.notation.statements import COMPARISONS, Define, Statement, limits_of, paired, statements_of

MAX_DISPLAY = 200_000  # characters; each step has the checker's own limit
_EQUALS = ("=", r"\equiv")
_BRIDGED = "The side before cannot be read, so this is compared with the last that can."
_IF_DEFINING = r"If this defines the name, write :=. If it updates it, write \leftarrow."


class Outline:
    """A document's tasks and findings, in order. With `is_given`, everything is taken for the setting."""

    def __init__(self, formulas: list[Maths], context: Context, is_given: bool = False) -> None:
        self._context, self._premises = context, Premises(context, is_given)
        self._argument = Argument(context, self._premises.varied)
        self.items, self.unchecked = self._premises.items, list[Place]()
        self._lead: tuple[Syntax, ...] = ()  # the sides of the last chain, which a leading relation continues
        self._spoken: set[Name] = set()  # the names that this sentence has spoken of
        self._unsettled: set[Name] = set()  # those in a relation that was not taken into the setting
        for cued in with_cues(formulas):
            context.end(cued.ends)
            self._argument.part += "block" in cued.ends
            if "sentence" in cued.ends:
                self._premises.used |= self._spoken
                self._spoken = set()
            self._cued = cued
            self._read(cued)

    def _place(self, node: Syntax) -> Place:
        return self._cued.maths.place.down(node.text.count("\n", 0, node.start))

    def _report(self, node: Syntax, latex: str, kind: str, message: str = "") -> None:
        self.items.append(Finding(self._place(node), latex, kind, message))

    def _read(self, cued: Cued) -> None:
        maths, problem = cued.maths, cued.maths.problem
        if cued.directive not in (None, "skip", "assume"):
            problem = "the word after 'mlebook:' must be skip or assume"
        try:
            chains = () if problem else read_chains(maths.latex, MAX_DISPLAY)
        except NotationError as error:
            chains, problem = (), error.message
        if problem and maths.display:
            self._lead = ()
            self.items.append(Finding(maths.place, " ".join(maths.latex[:80].split()), "error", problem))
        chains = tuple(paired(chains))
        for chain, following in zip(chains, [*chains[1:], None], strict=False):
            self.unchecked += [self._place(each.whole) for each in chain.beside if each.role == "quoted"]
            self.unchecked += [
                self._place(words) for words in chain.clause.after if set(words.value) & set("=<>")
            ]
            if cued.directive == "skip":
                self._report(chain.whole, chain.whole.source, "skipped")
                self._lead = tuple(chain.sides)
            elif self._premises.is_given or cued.directive == "assume":
                self._assume(chain)
            elif maths.display:
                self._displayed(
                    chain,
                    is_first=chain is chains[0],
                    is_implied=bool(chain.clause.arrow or (following and following.clause.arrow)),
                )
            else:
                self._inline(chain)

    def _statements(self, chain: Chain) -> list[Statement]:
        """Those of a chain that is all of one kind, and can be read."""
        with suppress(NotationError):
            return [] if chain.whole.fault(lenient=True) else statements_of(chain)
        return []

    def _assume(self, chain: Chain) -> None:
        """A formula that its author says is part of the setting."""
        for each in (chain, *_remarks(chain)):
            if not each.signs and not self._statements(each):
                continue
            try:
                if fault := each.whole.fault(lenient=True):
                    raise fault
                if len(each.signs) > 1 and each.signs[0].value in (":=", "="):
                    raise NotationError("a chain cannot be assumed; give one relation at a time")
                until = self._cued.until if not (self._cued.directive or self._premises.is_given) else ""
                for statement in statements_of(each):
                    self._premises.assume(statement, Source(self._place(each.whole), "assume", until))
            except NotationError as error:
                self._report(each.whole, each.whole.source, "error", str(error))
        self._lead = tuple(chain.sides)

    def _inline(self, chain: Chain) -> None:
        cued, place = self._cued, self._place(chain.whole)
        if not chain.signs:
            heads = (forms.name_of(part) for part in chain.sides[0].parts())
            self._spoken |= {head.name for head in heads if head}
        is_defining = bool(chain.signs) and chain.signs[0].value in (":=", "=")
        first = replace(chain, sides=chain.sides[:2], signs=chain.signs[:1]) if is_defining else chain
        statements = [each for own in (first, *_remarks(chain)) for each in self._statements(own)]
        if chain.counts:
            return
        source = Source(place, "" if chain.clause.arrow else cued.phrase, cued.until, is_inline=True)
        are_taken = [
            not self._is_update(each) and (self._premises.adopt(each, source, cued) or self._restates(each))
            for each in statements
        ]
        if chain.signs and not (are_taken and all(are_taken) and first.signs == chain.signs):
            self.unchecked.append(place)
            self._unsettled |= forms.letters(chain.whole)

    def _restates(self, statement: Statement) -> bool:
        """An inline formula for a defined function may be meant to replace it, so it is checked."""
        head = forms.new_name(statement.left, statement.right) if statement.relation == "=" else None
        if (
            not (head and head.parameters and self._context.about(head.name, "definition"))
            or self._cued.is_denied
        ):
            return False
        self._task(Claim(statement.left, "=", statement.right), statement.right, advice=_IF_DEFINING)
        return True

    def _is_update(self, statement: Statement) -> bool:
        name = statement.left.only().value if statement.left.only().kind == "name" else None
        about = self._context.about(name) if name else []
        is_vector = any(
            forms.is_array(each.statement) and r"\times" not in each.statement.right.only().spelled()
            for each in about
        )
        is_defined = any(
            each.kind == "definition"
            and (each.is_given or statement.relation == "=" or (each.head and each.head.indices))
            for each in about
        )
        is_derived = (
            (self._cued.is_concluded or self._cued.in_theorem)
            and not self._cued.is_repeated
            and statement.relation == "="
        )
        return (statement.relation == r"\gets" or not (is_defined or is_derived)) and forms.is_update(
            statement.left, statement.relation, statement.right, is_vector
        )

    def _displayed(self, chain: Chain, is_first: bool, is_implied: bool) -> None:
        if not chain.signs:
            return self._expression(chain)
        if is_first and not is_implied and _is_assumed(chain, self._cued):
            return self._assume(chain)
        chain = self._with_remarks_taken(chain)
        if not is_implied and self._declares(chain):
            return None
        lead = self._lead if not chain.sides[0].children else ()
        self._lead = (
            (*lead[:1], *lead[1:][-3:], *(side for side in chain.sides if side.children))
            if lead or chain.sides[0].children
            else ()
        )
        if not chain.sides[0].children and not lead:
            return self._report(
                chain.signs[0], chain.whole.source, "error", "nothing comes before this relation"
            )
        try:
            claims = claims_of(chain, lead)
        except NotationError as error:
            return self._report(chain.signs[0], chain.whole.source, "error", str(error))
        for at, (claim, sign) in enumerate(zip(claims, chain.signs, strict=True)):
            self._link(claim, sign, chain, is_implied, is_last=at + 1 == len(claims))
        return None

    def _with_remarks_taken(self, chain: Chain) -> Chain:
        """What follows "where", and a range beside a definition, lasts. Any other remark is a step."""
        sign, (left, right) = chain.signs[0].value, chain.sides[:2]
        defines = sign == ":=" or (sign == "=" and self._introduced(left, right))
        kept = []
        for each in chain.beside:
            if each.counts or each.distinct or (each.role == "condition" and not (defines and each.is_range)):
                kept.append(each)
            elif each.role != "quoted":
                source, statements = Source(self._place(each.whole), "where"), self._statements(each)
                are_taken = [self._premises.adopt(own, source) for own in statements]
                if not (are_taken and all(are_taken)):
                    lead = self._lead
                    self._displayed(replace(each, role="main"), False, False)
                    self._lead = lead
        return replace(chain, beside=kept)

    def _declares(self, chain: Chain) -> bool:
        """A displayed type or distribution declares a free name, and so does a range after "let"."""
        is_type = chain.counts or [sign.value for sign in chain.signs] in ([r"\in"], [r"\sim"], [r"\to"])
        statements = self._statements(chain) if is_type or chain.is_range else []
        if not all(self._may_declare(each, bool(is_type)) for each in statements):
            return False
        until = "" if self._cued.until == "sentence" else self._cued.until
        for statement in () if chain.counts else statements:
            self._premises.add(statement, Source(self._place(chain.signs[0]), until=until))
        return bool(statements)

    def _may_declare(self, statement: Statement, is_type: bool) -> bool:
        cued, head = self._cued, forms.subject(statement)
        if not head or forms.is_shape(statement):
            return head is not None
        known = self._context.about(head.name)
        if cued.is_denied or forms.is_reserved(head) or any(each.kind == "definition" for each in known):
            return False
        if cued.phrase in ("define", "let", "where"):
            return True
        if cued.is_concluded or (cued.in_theorem and "then" in cued.sentence.split()):
            return False
        if statement.relation == r"\sim":
            return all(each.kind == "shape" for each in known)
        return is_type and not known and head.name not in self._premises.used

    def _expression(self, chain: Chain) -> None:
        first, fault = chain.whole.children[0], chain.whole.fault()
        if first.value == "+" or first.kind == "times":
            fault = first.error("this seems to finish the display before; put both parts in one display")
        elif any(
            node.kind in ("relation", "arrow")
            for item in chain.whole.children
            if item.kind in ("group", "grid") and len(chain.whole.children) == 1
            for node in item.children
        ):
            fault = first.error("this relation is inside brackets, so it cannot be checked")
        self._report(
            first,
            chain.whole.source,
            *(("error", str(fault)) if fault else ("not a claim", "An expression with no relation.")),
        )
        self._spoken |= {head.name} if (head := forms.name_of(chain.whole)) else set()
        self._lead = tuple(chain.sides)

    def _introduced(self, left: Syntax, right: Syntax) -> bool:
        """Whether a displayed `left = right` gives a new name its meaning, and concludes nothing about it."""
        cued = self._cued
        phrase = cued.phrase if cued.phrase in ("define", "where") and not cued.is_denied else ""
        if not (
            head := self._premises.definable(
                left, right, phrase or "where" * cued.is_named * (not cued.is_denied)
            )
        ):
            return False
        is_estimate = (
            bool(head.name.accents or head.name.upper or any(each.is_word for each in head.name.labels))
            and head.name.plain in self._premises.varied
        )
        is_derived = (
            cued.is_concluded or cued.in_theorem or cued.is_denied or is_estimate or forms.is_number(right)
        )
        return bool(phrase) or (cued.is_named and not cued.is_denied and not cued.is_solved) or not is_derived

    def _link(self, claim: Claim, sign: Syntax, chain: Chain, is_implied: bool, is_last: bool) -> None:
        left, right, relation, is_first = claim.left, claim.right, claim.relation, not claim.earlier
        if relation in (r"\in", r"\sim", r"\to"):
            return self._membership(claim, sign)
        if (is_first or relation in (":=", r"\gets")) and self._is_update(claim):
            return self._report(sign, claim.latex, "not a claim", "An update rule.")
        if relation in (":=", "=:"):
            return self._explicit(claim, sign)
        if definition := self._definition(claim, chain, is_implied, is_last):
            self._premises.add(definition, Source(self._place(sign)), claim.latex, afresh=is_first)
            return None
        readable = [each for each in claim.earlier if not each.fault(True)]
        if relation in _EQUALS and left.fault(True) and not right.fault(True) and readable:
            return self._task(replace(claim, left=readable[-1]), sign, note=_BRIDGED)
        is_alone = is_first and is_last
        advice = _IF_DEFINING if is_first and relation == "=" and forms.new_name(left, right) else ""
        is_solved = is_implied or (self._cued.is_solved and is_alone)
        return self._task(claim, sign, advice=advice, is_solved=is_solved, is_chained=not is_alone)

    def _definition(self, claim: Claim, chain: Chain, is_implied: bool, is_last: bool) -> Define | None:
        """A chain may begin with a new name, or end with a new function."""
        left, right = claim.left, claim.right
        if not claim.earlier:
            is_plain = claim.relation in _EQUALS and not is_implied and not claim.conditions
            return (
                Define(left, ":=", right, limits_of(chain))
                if is_plain and self._introduced(left, right)
                else None
            )
        head = forms.new_name(right, left) if claim.relation == "=" and is_last else None
        return (
            Define(right, ":=", left) if head and head.parameters and self._introduced(right, left) else None
        )

    def _explicit(self, claim: Claim, sign: Syntax) -> None:
        name, body = (claim.left, claim.right) if claim.relation == ":=" else (claim.right, claim.left)
        head = forms.subject(Define(name, ":=", body))
        if not head and self._premises.definable(body, name):
            name, body = body, name
        elif (
            not head
            or (head.name.primes and self._context.about(head.name._replace(primes=0), "definition"))
            or (head.parameters and forms.is_reserved(head))
        ):
            return self._task(
                replace(claim, relation="=", written="="), sign
            )  # it is not the author's to define
        self._premises.add(
            Define(name, ":=", body, claim.limits), Source(self._place(sign)), claim.latex, afresh=True
        )
        return None

    def _membership(self, claim: Claim, sign: Syntax) -> None:
        """A range or a distribution of something that has a meaning is a claim about it."""
        subject = claim.earlier[0] if claim.earlier and claim.earlier[0].only().kind == "name" else claim.left
        statements = self._statements(
            Chain(read_chains("x")[0].clause, "main", [subject, claim.right], [sign])
        )
        if statements and all(forms.is_shape(each) and forms.subject(each) for each in statements):
            for statement in statements:
                self._premises.add(statement, Source(self._place(sign)))
        elif ends := forms.as_inequalities(claim.left, claim.right) if claim.relation == r"\in" else []:
            for left, relation, right in ends:
                self._task(replace(claim, left=left, relation=relation, right=right, written=""), sign)
        else:
            self._task(claim, sign)

    def _task(
        self,
        claim: Claim,
        sign: Syntax,
        note: str = "",
        advice: str = "",
        is_solved: bool = False,
        is_chained: bool = False,
    ) -> None:
        sides = (claim.left, claim.right)
        fault = next(filter(None, (side.fault(lenient=True) for side in sides)), None)
        if sum(side.end - side.start for side in sides) > MAX_LENGTH:
            fault = NotationError(f"this step has more than {MAX_LENGTH:,} characters")
        names = self._context.behind(forms.letters(claim.left) | forms.letters(claim.right))
        if fault:
            self._report(sign, claim.latex, "error", str(fault))
        elif claim.relation not in (*COMPARISONS, r"\propto"):
            self._report(
                sign, claim.latex, "undecided", "This is a claim of a kind that the checker cannot prove."
            )
        else:
            entries, hints = self._context.needed(claim, *claim.conditions)
            is_closed = (
                not is_solved and not names & self._unsettled and (is_chained or self._is_identity(claim))
            )
            task = Task(
                self._place(sign),
                claim,
                tuple(entries),
                tuple(hints),
                is_closed,
                is_solved,
                note,
                advice,
                self._argument.routes(claim, self._cued),
            )
            self.items.append(task)
            self._argument.note(task, self._cued)
            self._context.age += 1
        self._unsettled |= names if fault or is_solved or claim.relation not in COMPARISONS else set()
        self._premises.used |= (
            {head.name for side in sides if (head := forms.name_of(side))}
            | forms.letters(claim.left)
            | forms.letters(claim.right)
        )

    def _is_identity(self, claim: Claim) -> bool:
        """Whether it reads as true for all values, and not as a condition on them."""
        left, right = forms.letters(claim.left), forms.letters(claim.right)
        is_defined = any(self._context.about(name, "definition") for name in left)
        if forms.is_zero(claim.right) and claim.relation == "=" and left:
            return False
        return (
            is_defined
            or forms.is_worked_out(claim.left)
            and claim.relation == "="
            or (left == right and (claim.left.only().kind != "name" or claim.relation != "="))
        )


def _remarks(chain: Chain) -> list[Chain]:
    """What is said beside it, less the ranges of its indices."""
    return [each for each in chain.beside if each.role != "quoted" and not (each.counts or each.distinct)]


def _is_assumed(chain: Chain, cued: Cued) -> bool:
    """Whether "assume" leads straight to this one relation."""
    is_led = cued.phrase == "assume" and not cued.is_denied and bool(cued.sentence.partition(" § ")[0])
    return is_led and bool(chain.sides[0].children) and (len(chain.signs) == 1 or chain.is_range)
