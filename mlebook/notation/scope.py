"""Flat rows to nested expressions: how far each logarithm, call and power reaches."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from mlebook.latex.errors import NotationError
from mlebook.latex.names import BOLD, Name, written
from mlebook.latex.syntax import Syntax, join, row
from mlebook.notation import reach
from mlebook.notation.library import CALLED, LAW_NAMES
from mlebook.notation.reach import Items, Terms, added, free_letters, is_derivative
from mlebook.notation.survey import BIG, ENCLOSING
from mlebook.notation.vocabulary import Vocabulary, arguments, places, separated

_INDICATORS = ("1", Name("1", r"\mathbb"), Name("1", BOLD), Name("I", r"\mathbb"), Name("I"))
_SIGNED = {"-": "negative"}
_PRODUCTS = {"/": "divide", r"\odot": "odot", r"\cdot": "dot"}


@dataclass(frozen=True)
class Scope(Vocabulary):
    is_open: bool = False  # in a document, where a part that cannot be read is an opaque term

    def expression(self, side: Syntax) -> Syntax:
        if not side.children:
            raise side.error("something is missing here")
        try:
            return self._terms(reach.with_integrals(self.joined(side.children)))
        except NotationError:
            if not self.is_open or side.children[-1].kind in ("sign", "times") or side.fault(lenient=True):
                raise
            return self.opaque(side.children)

    def opaque(self, items: Sequence[Syntax]) -> Syntax:
        """A term that is known only by its text, and by the names in it."""
        flat = (node for item in items for node in item.walk() if node.kind == "name")
        return join("opaque", *(self.name(node)[0] for node in flat), over=tuple(items))

    def _terms(self, items: Sequence[Syntax]) -> Syntax:
        terms: list[list[Syntax]] = [[]]
        for item in items:
            if item.kind in ("separator", "relation", "arrow", "words", "stop", "unread"):
                raise item.error(item.value if item.kind == "unread" else f"{item.source} cannot stand here")
            if item.kind == "sign" and terms[-1] and not self.awaits_operand(terms[-1][-1]):
                terms.append([])
            terms[-1].append(item)
        if len(terms) == 1 and items[1:] and items[-1].value == "|" and items[-1].script("^"):
            return reach.ends(self, self.expression(row(items[:-1])), items[-1])
        later: Terms = []
        for own in reversed(terms):
            term = self._term_or_opaque(own, later)
            later.append((term, free_letters(term) if len(terms) > 1 else frozenset()))
        return added([term for term, _ in reversed(later)])

    def _term_or_opaque(self, items: list[Syntax], later: Terms) -> Syntax:
        try:
            return self.term(deque(items), later, items[-1])
        except NotationError:
            is_bounded = not any(
                item.kind == "operator" or (item.kind == "function" and item.scripts) for item in items
            )
            is_unfinished = items[-1].kind in ("sign", "times")
            if not self.is_open or not is_bounded or is_unfinished or row(items).fault(lenient=True):
                raise
            opaque = self.opaque(items[items[0].kind == "sign" :])
            return join("negative", opaque, over=(items[0],)) if items[0].value == "-" else opaque

    def awaits_operand(self, item: Syntax) -> bool:
        return item.kind in ("sign", "times") or self.is_operator(item)

    def is_operator(self, item: Syntax) -> bool:
        if item.kind == "frac":
            return is_derivative(item) and len(item.children[0].children) == 1
        return item.kind == "function" or (
            item.kind == "operator" and item.value in (*BIG, r"\nabla", r"\partial")
        )

    def term(self, items: Items, later: Terms, before: Syntax) -> Syntax:
        """Everything up to the next + or -, and the later terms that a sum in it takes."""
        if items and items[0].kind == "sign":
            sign = items.popleft()
            return join(_SIGNED.get(sign.value, "bracket"), self.term(items, later, sign), over=(sign,))
        term = self._run(items, later, before)
        while items:
            operator = items.popleft()
            right = self._run(items, later, operator)
            if operator.value == "/" and right.kind == "product":
                raise right.error(r"is all of this below the line? Use \frac or brackets")
            term = join(_PRODUCTS.get(operator.value, "product"), term, right)
        return term

    def _run(self, items: Items, later: Terms, before: Syntax) -> Syntax:
        """Adjacent factors."""
        factors = [self.factor(items, later, before)]
        while items and items[0].kind != "times":
            if items[0].kind == "number" == factors[-1].kind:
                raise items[0].error("two numbers in a row; is an operator missing?")
            factors.append(self.factor(items, later, before))
        return _multiplied(factors)

    def factor(self, items: Items, later: Terms, before: Syntax) -> Syntax:
        if not items:
            raise before.error(f"something must follow {before.source}")
        item = items.popleft()
        if item.kind == "sign":
            return join(_SIGNED.get(item.value, "bracket"), self.factor(items, later, item), over=(item,))
        if item.is_just(*_INDICATORS) and items and items[0].kind == "group" and items[0].sides()[1]:
            return self.postfix(reach.indicator(self, item, items[0]), items.popleft().scripts)
        if rule := reach.rule_for(item):
            return rule(self, item, items, later)
        if item.kind == "function" or item.value == Name("E", r"\mathbb"):
            return self._application(item, item.value if item.kind == "function" else "E", items, later)
        if item.kind == "name":
            return self._name_or_call(item, items, later)
        if item.value == ("[", "]") and reach.has_ends(item):
            return reach.ends(self, self.expression(item), item)
        if item.value == (r"\langle", r"\rangle") and not item.parts()[1:]:
            mean = join("apply", self.expression(item), value=("E", ".", 0), over=(item,))
            return self._finished(mean, item.script("_"), [each for each in item.scripts if each.kind != "_"])
        return self.postfix(self._enclosed(item), item.scripts)

    def _enclosed(self, item: Syntax) -> Syntax:
        if item.kind == "number":
            return item.but(scripts=()) if item.scripts else item
        if item.kind == "frac" and _has_stray_d(*(side.children for side in item.children)):
            raise item.error(r"is this a derivative? Write it as \frac{df}{dx}, or give d another name")
        if item.kind in ("frac", "binom", "sqrt", "root", "listing"):
            kind = "divide" if item.kind == "frac" else item.kind
            letter = item.value if kind == "listing" else None
            return join(kind, *map(self.expression, item.children), value=letter, over=(item,))
        if item.kind != "group":
            raise item.error(item.value if item.kind == "broken" else f"{item.source} cannot stand here")
        parts = item.split(lambda each: each.is_just(","))[0]
        kinds = {("|", "|"): "abs", (r"\|", r"\|"): "norm", **dict.fromkeys(ENCLOSING, "bracket")}
        if parts[1:]:
            kinds = {("(", ")"): "tuple", **({(r"\langle", r"\rangle"): "inner"} if not parts[2:] else {})}
        if item.value not in kinds or not item.children:
            raise item.error("these brackets do not match" if item.children else "these brackets are empty")
        inside = join(kinds[item.value], *map(self.expression, parts), over=(item,))
        return inside.but(end=item.scripts[0].start) if item.scripts else inside

    def postfix(self, base: Syntax, scripts: Iterable[Syntax]) -> Syntax:
        for script in sorted(separated(scripts), key=lambda each: base.kind != "norm" or each.kind != "_"):
            if script.kind in ("'", "!"):
                base = join("prime" if script.kind == "'" else "factorial", base, over=(script,))
            elif script.kind == "_" and base.kind == "norm" and base.value is None:
                base = base.but(value=written(script.spelled()), end=script.end)
            elif script.kind == "_":
                if not (indices := places(script)):
                    raise script.error("expected indices here")
                base = join("component", base, *indices, over=(script,))
            elif script.is_just(r"\top"):
                base = join("transpose", base, over=(script,))
            else:
                base = join("power", base, self.expression(script), over=(script,))
        return base

    def _name_or_call(self, item: Syntax, items: Items, later: Terms) -> Syntax:
        name, scripts = self.name(item)
        if any(each.kind == "row" for each in name.children):
            name = name.but(children=tuple(map(self.expression, name.children)))
        bracket = items[0] if _is_bracket_next(items) else None
        if not bracket or not bracket.children:
            return self.postfix(name, scripts)
        found, signature = arguments(bracket)
        if usual := self._usual(item, signature):
            return self._application(item, usual, items, later)
        if signature == "." and self._is_coefficient(item, name, bracket):
            return self.postfix(name, scripts)
        items.popleft()
        call = join("call", name, *map(self.expression, found), value=signature, over=(bracket,))
        powers = [script for script in scripts if script.kind != "'"]
        if not all(written(script.spelled()).isdigit() for script in powers):
            raise item.error("put this script after the function's arguments")
        if "=" in signature or set(signature) - set(".,;|"):  # its events depend on their names too
            call = call.but(scripts=(self.opaque([item, bracket.but(scripts=())]),))
        call = call.but(end=bracket.scripts[0].start) if bracket.scripts else call
        call = join("primed", call, value=len(scripts) - len(powers)) if len(powers) < len(scripts) else call
        return self.postfix(call, (*powers, *bracket.scripts))

    def _is_coefficient(self, item: Syntax, name: Syntax, bracket: Syntax) -> bool:
        """Whether the name multiplies the one expression in the bracket, and is not called on it."""
        function = self.function(name.value)
        is_value = name.value in self.values or name.value.whole in self.values
        if function and not is_value:
            return _holds_bare(item, bracket)  # σ(1 - σ)
        if function and "." in self.functions[function]:
            return False
        first, *rest = bracket.children
        is_lone_name = first.kind == "name" and not rest and not first.script("^")
        if is_lone_name and not (is_value or self._is_bound(name.value)):
            raise item.error(f"is {name.source} a function or a number? Declare it, or drop the brackets")
        return True

    def _is_bound(self, name: Name) -> bool:
        return name in self.letters or name.whole.members in self.arrays

    def _usual(self, item: Syntax, signature: str) -> str | None:
        """The conventional function or density that a name is, unless the setting has its own."""
        is_own = signature in self.functions.get(item.value, ())
        if item.value in LAW_NAMES and signature[1:2] in ("|", ";") and not is_own:
            return f"{LAW_NAMES[item.value]} density"
        if self.knows(item.value) or self.knows(item.value.members) or item.value not in CALLED:
            return None
        function = CALLED[item.value]
        fits = function in ("E", "Var") or (
            not item.script("_") and signature == (".,." if function == "B" else ".")
        )
        return function if fits else None

    def _application(self, item: Syntax, function: str, items: Items, later: Terms) -> Syntax:
        scripts = [script for script in item.scripts if script.kind != "_"]
        if not all(script.kind == "'" or written(script.spelled()).isdigit() for script in scripts):
            raise item.error("put this script after the function's argument")
        bracket = items.popleft() if _is_bracket_next(items) else None
        if bracket:
            _check_bracket(function, bracket, items)
            found, signature = arguments(bracket)
            operands = [self.expression(operand) for operand in found]
        else:
            operands, signature = [self._unbracketed(item, items, later)], "."
        primes = sum(script.kind == "'" for script in scripts)
        applied = join("apply", *operands, value=(function, signature, primes), over=(item, bracket or item))
        applied = applied.but(end=bracket.scripts[0].start) if bracket and bracket.scripts else applied
        powers = [script for script in scripts if script.kind == "^"]
        return self._finished(applied, item.script("_"), [*powers, *(bracket.scripts if bracket else ())])

    def _finished(self, applied: Syntax, lower: Syntax | None, scripts: list[Syntax]) -> Syntax:
        function = applied.value[0]
        if lower and function not in ("log", "E", "Var", "Cov"):
            raise lower.error(f"the checker does not read {function} with a subscript")
        if lower:
            is_plain = function == "log" or lower.only().kind == "name"
            label = self.expression(lower) if is_plain else self.opaque(lower.children)
            sides, signs = lower.sides()
            drawn = sides[0].parts() if [sign.value for sign in signs] == [r"\sim"] else []
            applied = applied.but(scripts=(label, *map(self.expression, drawn)))
        return self.postfix(applied, scripts)

    def _unbracketed(self, function: Syntax, items: Items, later: Terms) -> Syntax:
        """The adjacent factors, up to the next operator or function."""
        factors = [self.factor(items, later, function)]
        while items and items[0].kind not in ("times", "integral") and not self.is_operator(items[0]):
            if items[0].value in ("|", Name("E", r"\mathbb")) or is_derivative(items[0]):
                break
            factors.append(self.factor(items, later, function))
            if factors[-1].kind in ("call", "primed", "apply"):
                raise factors[-1].error(f"is this inside {function.source}? Add brackets")
        if factors[0].kind == "prod" and any(rest.value == r"\prod" for rest in items):
            raise items[0].error(f"is this inside {function.source}? Add brackets")
        return _multiplied(factors)


def _is_bracket_next(items: Items) -> bool:
    return bool(items) and items[0].kind == "group" and items[0].value in ENCLOSING


def _check_bracket(function: str, bracket: Syntax, items: Items) -> None:
    """log(x)² and E(y - μ)² are each read in two ways. Nobody writes E(y)² for E(y²)."""
    is_loose = (
        function == "E"
        and bracket.value == ("(", ")")
        and any(each.kind == "sign" for each in bracket.children)
    )
    is_inverted = function == "tr" and "-" in (bracket.script("^") or bracket.but(children=())).spelled()
    if bracket.scripts and (function == "log" or is_loose or is_inverted):
        raise bracket.scripts[0].error("does this apply to the argument or to the result? Add brackets")
    if is_loose and items and items[0].value == ("(", ")"):
        raise items[0].error("is this inside the expectation? Use square brackets for it")


def _holds_bare(function: Syntax, bracket: Syntax) -> bool:
    """Whether the bracket holds the function's own name with no argument."""
    pairs = pairwise((*bracket.children, function))
    is_held = any(part.is_just(function.value) and after.kind != "group" for part, after in pairs)
    return is_held and len(bracket.children) > 1


def _has_stray_d(top: Sequence[Syntax], bottom: Sequence[Syntax]) -> bool:
    d = Name("d")
    is_below = len(bottom) > 1 and bottom[0].is_just(d) and bottom[1].kind not in ("sign", "times")
    return is_below and any(item.is_just(d) and after.kind != "sign" for item, after in pairwise(top))


def _multiplied(factors: list[Syntax]) -> Syntax:
    return join("product", *factors) if len(factors) > 1 else factors[0]
