"""What the setting's hypotheses ask: of the data, or of the parameters as a bound, simplex or region."""

from typing import NamedTuple

from mlebook.latex.errors import NotationError
from mlebook.modelling.quantities import Quantity
from mlebook.modelling.statement import Condition, Statement, is_sign_of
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
        is_total = _sums_a_vector(total) or self._adds_neighbours(total, members)
        is_new = not any(each in group for each in members for group in self.simplexes)
        if not (ONE in condition.holds.args and is_total and is_new and all(map(_is_a_share, members))):
            raise NotationError(
                f"a model cannot keep {condition.source} while it climbs. It can keep positive parameters, "
                "listed side by side, adding up to 1. Otherwise define one of them from the others with :="
            )
        return members

    def _adds_neighbours(self, total: Term, members: list[Quantity]) -> bool:
        at = [list(self.parameters).index(each.symbol) for each in members]
        scalars = add(*(Term("variable", data=each.symbol) for each in members))
        return total == scalars and 1 < len(at) == at[-1] - at[0] + 1


def _sums_a_vector(total: Term) -> bool:
    """Whether it adds all along a variable's last index, for each value of any others."""
    if total.op != "sum" or (entry := total.args[0]).op != "variable":
        return False
    is_whole = all(each.skips == (0, 0) and not each.shift for each in entry.indices)
    return is_whole and entry.indices[-1:] == total.indices and len(entry.free) == len(entry.indices)


def _is_a_share(parameter: Quantity) -> bool:
    domain = parameter.symbol.variable.domain
    is_from_zero = domain.lower is not None and domain.lower.value == 0
    return is_from_zero and (not domain.upper or domain.upper.value >= 1) and not parameter.is_squared
