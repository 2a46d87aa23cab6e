"""What the setting's hypotheses ask: of the data, or of the parameters as a bound, simplex or region."""

from typing import NamedTuple

from mlebook.latex.errors import NotationError
from mlebook.modelling.statement import Condition, Quantity, Statement, is_sign_of
from mlebook.modelling.terms import ONE, ZERO, Symbol, Term, add, bind, when

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Limit(NamedTuple):
    """A bound that the data give, as in θ > x_i."""

    symbol: Symbol
    is_lower: bool
    value: Term


class Constraints:
    def __init__(self, statement: Statement) -> None:
        self.parameters = {each.symbol: each for each in statement.parameters}
        self.on_data: list[Condition] = []
        self.limits: list[Limit] = []
        self.simplexes: list[list[Quantity]] = []  # one vector, or several scalars
        self.regions: list[Condition] = []
        for each in statement.conditions:
            if self.parameters.keys().isdisjoint(each.holds.symbols):
                self.on_data.append(each)
            elif each.holds.data == "=":
                self.simplexes.append(self._simplex(each))
            elif limit := self._limit(each.holds):
                self.limits.append(limit)
            elif not any(is_sign_of(each, root) for root in statement.rooted):
                self.regions.append(each)

    @property
    def fence(self) -> Term:
        """0 where the parameters are in their region, and undefined elsewhere."""
        parts = []
        for each in self.regions:
            part = when(each.holds, ZERO, Term("undefined"))
            for index in sorted(part.free):
                part = bind("sum", index, part)
            parts.append(part)
        return add(*parts)

    def _limit(self, holds: Term) -> Limit | None:
        for (own, other), sign in ((holds.args, holds.data), (holds.args[::-1], _MIRRORED.get(holds.data))):
            parameter = next((self.parameters[each] for each in own.symbols if each in self.parameters), None)
            if not parameter or parameter.sizes or sign not in _MIRRORED:
                continue
            alone = Term("variable", data=parameter.symbol) ** (1 + parameter.is_squared)
            if own == alone and self.parameters.keys().isdisjoint(other.symbols):
                return Limit(parameter.symbol, sign[0] == ">", other)
        return None

    def _simplex(self, condition: Condition) -> list[Quantity]:
        total = next((side for side in condition.holds.args if side != ONE), ONE)
        members = [each for symbol, each in self.parameters.items() if symbol in total.symbols]
        entries = [Term("variable", data=each.symbol, indices=each.indices()) for each in members]
        if len(entries) == 1 and entries[0].indices and total.op == "sum":
            summed = total.args[0]
            is_whole = summed.op == "variable" and summed.indices[-1:] == total.indices
            is_total = (
                is_whole and total.indices[0].skips == (0, 0) and len(summed.free) == len(summed.indices)
            )
        else:
            at = [list(self.parameters.values()).index(each) for each in members]
            is_total = (
                total == add(*entries)
                and not total.free
                and len(at) == max(at, default=0) - min(at, default=0) + 1 > 1
            )
        ranges = (each.symbol.variable.domain for each in members)
        are_shares = all(
            each.lower and each.lower.value == 0 and (not each.upper or each.upper.value >= 1)
            for each in ranges
        )
        is_free = not any(
            each.is_squared or any(each in group for group in self.simplexes) for each in members
        )
        if not (ONE in condition.holds.args and is_total and are_shares and is_free):
            raise NotationError(
                f"a model cannot keep {condition.source} while it climbs. It can keep positive parameters, "
                "listed side by side, adding up to 1. Otherwise define one of them from the others with :="
            )
        return members
