"""Whether a log-likelihood adds up over rows of data, so that it can be worked in blocks and on samples."""

from collections.abc import Callable, Collection

from mlebook.modelling.terms import BINDERS, FIXED, Ix, Symbol, Term, bind, rename
from mlebook.notation.tree import Size

BLOCK_SHARE = Term("share")  # the rows in hand, over all the rows


class NotAdditive(Exception):
    """The rows meet in some other way than by being added."""


class RowSums:
    def __init__(self, size: Size, columns: Collection[Symbol]) -> None:
        self.size, self.columns = size, set(columns)

    def of_a_block(self, term: Term) -> Term:
        """A term outside the sum, such as n log λ or a penalty, is shared among the rows."""
        return self._linear(term, lambda total: total, BLOCK_SHARE)

    def of_a_row(self, term: Term, row: Ix, count: Term) -> Term:
        return self._linear(term, lambda total: rename(total.args[0], {total.indices[0]: row}), count**-1)

    def _linear(self, term: Term, change: Callable[[Term], Term], share: Term) -> Term:
        def linear(part: Term) -> Term:
            return self._linear(part, change, share)

        if not self._has_rows(term):
            return term * share
        if term.op in ("add", "named"):
            return term.map(linear)
        if term.op == "sum" and term.indices[0].size != self.size:
            return bind("sum", term.indices[0], linear(term.args[0]))
        if term.op == "sum" and self._is_of_one_row(term):
            return change(term)
        varying = [base for base in term.parts if self._has_rows(base)]
        if [term.parts[base] for base in varying] != [1]:
            raise NotAdditive
        return term / varying[0] * linear(varying[0])

    def _has_rows(self, term: Term) -> bool:
        return not self.columns.isdisjoint(term.symbols) or any(
            index.size.name == self.size.name for part in term.walk() for index in part.indices
        )

    def _is_of_one_row(self, total: Term) -> bool:
        row = total.indices[0]
        for part in total.args[0].walk():
            own = [index for index in part.indices if index.size.name == self.size.name]
            if own and (part.op in (*BINDERS, "index", "delta") or own != [row]):
                return False
            if part.op == "variable" and part.data in self.columns and part.indices[0].number == FIXED:
                return False
        return row.skips == (0, 0)
