"""The lines of a model's derivation: its log-likelihood, gradient and Hessian."""

import re
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

from mlebook.book.library import WrittenStep
from mlebook.modelling.calculus import By, Calculus
from mlebook.modelling.logs import with_logs_split
from mlebook.modelling.printing import SCALAR, NoArray, Printer, Sides
from mlebook.modelling.quantities import Quantity
from mlebook.modelling.statement import Statement
from mlebook.modelling.terms import ONE, ZERO, Ix, Symbol, Term, renumbered
from mlebook.modelling.tidying import Tidier
from mlebook.notation.tree import Size

_SPARE_INDICES = "jklmtin"
MOST_PARTS = 6


class Line(NamedTuple):
    """A step, and how to find each entry of a derivative in its right side."""

    step: WrittenStep
    by: tuple[By, ...]
    letters: dict[Ix, str]
    sides: Sides
    is_run: bool  # whether code is made from it


class Working:
    def __init__(self, statement: Statement) -> None:
        self.statement, names = statement, statement.names
        symbols = [each.symbol for each in statement.parameters]
        self.calculus = Calculus(symbols, statement.signs, names, Tidier(statement.samples))
        own, used = statement.symbols(), statement.naming.letters
        spare = [each for each in _SPARE_INDICES if each not in own]
        self.printer = Printer(used, spare, own, names.spare(r"\phi", r"\varphi"))
        self.calculus.note_shares(statement.formula)
        loglik = self.calculus.tidy(
            self.calculus.abbreviated(with_logs_split(statement.formula, statement.signs))
        )
        self.terms: list[Term] = []
        self.lines = [self._line(loglik, (), "log-likelihood", self._opening(loglik))]
        self.lines += self._chain_rule(loglik)
        self.lines += list(self._derivatives(loglik, len(self.lines)))
        self.given = [*((line, "") for line in statement.given), *self._additions()]

    def _opening(self, loglik: Term) -> str:
        had, has = (
            sum(each.op == "log" for each in term.walk()) for term in (self.statement.formula, loglik)
        )
        if had != has:
            return "The log of a product is a sum of logs, and a log brings down an exponent."
        return "The log-likelihood, which is defined throughout the setting."

    def _chain_rule(self, loglik: Term) -> list[Line]:
        """The slopes of the parts that have names, unless they are so many that they would bury the rest."""
        named = (part for part in loglik.walk() if part.op == "named" and not part.data.is_call)
        found = []
        for name in dict.fromkeys(renumbered(each)[0] for each in named):
            for each in self.statement.parameters if set(name.indices) == name.free else ():
                by = By(each.symbol, each.indices(name.indices), each.is_squared)
                if (slope := self.calculus.tidy(self.calculus.slope(name, by))) != ZERO:
                    found.append((name, by, slope))
        reason = "From its definition, ready for the chain rule."
        return [
            self._line(slope, (by,), f"part-{at}", reason, name)
            for at, (name, by, slope) in enumerate(found if len(found) <= MOST_PARTS else [], 1)
        ]

    def _derivatives(self, loglik: Term, before: int) -> Iterator[Line]:
        """`before` lines precede these."""
        slopes, tidy, slope = {}, self.calculus.tidy, self.calculus.slope
        for number, each in enumerate(self.statement.parameters, before + 1):
            by = By(each.symbol, each.indices(), each.is_squared)
            slopes[each] = by, (term := tidy(slope(loglik, by))), number
            reason = f"The gradient: differentiate step 1 by ${self._whole(by)}$.{self._news(term, loglik)}"
            yield self._line(term, (by,), f"gradient-{each.key}", reason)
        for first, second in combinations_with_replacement(self.statement.parameters, 2):
            earlier, term, number = slopes[first]
            by = By(second.symbol, second.indices(earlier.indices), second.is_squared)
            short = self.calculus.bend_of_a_weight(loglik, by) if first is second else None
            reason = f"The Hessian: differentiate step {number} by ${self._whole(by, earlier)}$."
            label = f"hessian-{first.key}-{second.key}"
            yield self._line(short or tidy(slope(term, by)), (earlier, by), label, reason)

    def _news(self, term: Term, loglik: Term) -> str:
        """A sentence on each kind of part that appears here for the first time."""

        def kinds(*terms: Term) -> set[str]:
            shares = {each.data for each in self.calculus.shares.values()}
            parts = (part for each in terms for part in each.walk())
            return {"share" if part.op == "named" and part.data in shares else part.op for part in parts}

        new = kinds(term) - kinds(loglik, *self.terms)
        rules = {
            "share": " The log of a sum has the mean slope of its terms' logs, weighted by their shares.",
            "polygamma": r" The slope of $\log \Gamma$ is the digamma function.",
            "phi": rf" The slope of $\Phi$ is ${self.printer.bell}$.",
        }
        return "".join(rule for kind, rule in rules.items() if kind in new)

    def _line(
        self, term: Term, by: tuple[By, ...], label: str, reason: str, part: Term | None = None
    ) -> Line:
        """With vectors whole if that can be done, and otherwise by component."""
        vectors = [each.indices[-1] for each in by if _is_vector(each)]
        indices = [*(part.indices if part else ()), *(index for each in by for index in each.indices)]
        try:
            letters, sides, right = self._written(term, indices, Sides(*vectors))
        except NoArray:
            letters, sides, right = self._written(term, indices, SCALAR)
        left = self._left(
            self.printer.text(part, letters) if part else self.statement.head, by, letters, sides
        )
        self.terms.append(term)
        label = re.sub("[^a-zA-Z0-9]+", "-", label)
        return Line(WrittenStep(label, left, "=", right, reason, False), by, letters, sides, not part)

    def _written(self, term: Term, indices: list[Ix], sides: Sides) -> tuple[dict[Ix, str], Sides, str]:
        letters = self.printer.lettered([index for index in indices if index not in sides])
        return letters, sides, self.printer.text(term, letters, sides)

    def _left(self, head: str, by: tuple[By, ...], letters: dict[Ix, str], sides: Sides) -> str:
        names = [self._name(each, letters, sides) for each in by]
        if not by:
            return head
        if any(sides) and len(set(names)) == 1:
            return rf"\nabla{'^2' * (len(by) - 1)}_{{{names[0]}}} {head}"
        if not names[1:]:
            return rf"\frac{{\partial {head}}}{{\partial {names[0]}}}"
        if names[0] == names[1]:
            return rf"\frac{{\partial^2 {head}}}{{\partial {_grouped(names[0])}^2}}"
        second = rf"{_grouped(names[1])}^\top" if sides.column else names[1]
        return rf"\frac{{\partial^2 {head}}}{{\partial {names[0]} \, \partial {second}}}"

    def _name(self, by: By, letters: dict[Ix, str], sides: Sides) -> str:
        own = Sides(by.indices[-1]) if by.indices and by.indices[-1] in sides else SCALAR
        return self.printer.variable(by.symbol, by.indices, letters, own) + "^2" * by.is_squared

    def _whole(self, by: By, *earlier: By) -> str:
        """Its name in a reason, with the letters that its step will have."""
        vectors = [each.indices[-1] for each in (*earlier, by) if _is_vector(each)]
        indices = [index for each in (*earlier, by) for index in each.indices if index not in vectors]
        return self._name(by, self.printer.lettered(indices), Sides(*vectors))

    def _additions(self) -> Iterator[tuple[str, str]]:
        """What the lines need beyond the user's setting."""
        statement, printer = self.statement, self.printer
        for each in statement.parameters:
            yield from self._interior(each)
        declared, reals = statement.setting.declared.variables, []
        for each in statement.quantities.values():
            if each.symbol in statement.rooted and not each.symbol.variable.domain.lower:
                yield f"{self._entry(each)} > 0", "the positive root"
            elif each.symbol.variable.name not in declared:
                reals.append(self._entry(each))
        if reals:
            yield rf"{', '.join(dict.fromkeys(reals))} \in \mathbb{{R}}", "as nothing else is said"
        yield statement.definition, "the log-likelihood"
        parts = {part for term in self.terms for part in term.walk()}
        if any(part.op == "phi" for part in parts):
            yield (
                rf"{printer.bell}(z) := \frac{{1}}{{\sqrt{{2 \pi}}}} \exp(-z^2 / 2)",
                "the standard normal density",
            )
        labels = {part.data for part in parts if part.op == "named"}
        for name, meaning in statement.names.invented.values():
            if name.data in labels:
                letters = printer.lettered(name.indices)
                yield f"{printer.text(name, letters)} := {printer.text(name.args[0], letters)}", meaning

    def _entry(self, quantity: Quantity) -> str:
        """Any of its entries. To declare μ_1 itself would make it a name apart from the family μ_j."""
        places, live = quantity.symbol.places, iter(quantity.indices())
        indices = tuple(Ix(Size("", 0), axis) if place else next(live) for axis, place in enumerate(places))
        symbol = Symbol(quantity.symbol.variable, (0,) * len(places))
        return self.printer.variable(symbol, indices, self.printer.lettered(indices))

    def _interior(self, parameter: Quantity) -> Iterator[tuple[str, str]]:
        domain = parameter.symbol.variable.domain
        for end, relation in ((domain.lower, ">"), (domain.upper, "<")):
            if end and not end.strict:
                limit = self.printer.text(ONE * end.value, {})
                yield (
                    f"{self._entry(parameter)} {relation} {limit}",
                    "since derivatives are taken inside the range",
                )


def _is_vector(by: By) -> bool:
    """Whether its last index runs down a column vector."""
    variable = by.symbol.variable
    is_column = variable.shape[1].is_one and not variable.shape[0].is_one
    return is_column and not by.symbol.places[-1] and not by.is_squared


def _grouped(name: str) -> str:
    return f"({name})" if "^" in name else name
