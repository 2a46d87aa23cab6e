"""The range of an index that nothing fixes: one that only ever chooses members of families.

A "use" is an index letter alone, or a family with the number of one of its indices.
"""

from collections.abc import Callable, Mapping

from mlebook.latex.names import Name
from mlebook.notation.shapes import Misfit
from mlebook.notation.tree import Dim, Size

Use = tuple[Name, int | None]


class Ranges:
    def __init__(self, known: Mapping[Use, Size]) -> None:
        self.known = known  # from the setting, and from earlier links of the chain
        self.uses: list[tuple[Use, Dim]] = []
        self.guessed: list[tuple[Use, Dim]] = []  # the uses that nothing in the step gave a range
        self.places: dict[Use, int] = {}  # the last numbered member of each family, as in x_2

    def seen(self) -> dict[Use, Size]:
        return {use: dim.size for use, dim in reversed(self.uses) if dim.size}

    def options(self, dim: Dim) -> list[Size]:
        """What its families run over elsewhere; failing that, what its letter does."""
        own = self._uses_of(dim)
        for uses in ({use for use in own if use[1] is not None}, own):
            sizes = {other.size for use, other in self.uses if use in uses and other.size and other.size.name}
            if sizes := sizes | {self.known[use] for use in uses if use in self.known}:
                return sorted(sizes)
        return []

    def covering(self, dim: Dim) -> list[Size]:
        """Ranges that between them hold every member that the step reads."""
        last = max(self.places.values(), default=0)
        return [*self.options(dim), Size("", last)] if last > 1 else self.options(dim)

    def _uses_of(self, dim: Dim) -> set[Use]:
        return {use for use, other in self.uses if other.root() is dim.root()}

    def settle(self, usual: Callable[[Name], str]) -> None:
        """Give each such index the range used elsewhere, or else the usual one for its letter."""
        self.guessed = self.guessed or [(use, dim) for use, dim in self.uses if dim.size is None]
        for may_invent in (False, True):
            for use, dim in sorted(
                self.uses, key=lambda each: (each[0][0] != Name("i"), each[0][1] is not None)
            ):
                options = self.options(dim) if dim.size is None else []
                if len(options) > 1:
                    raise Misfit(f"does this index run to {options[0]} or to {options[1]}? Write its limits")
                if options or (may_invent and dim.size is None):
                    dim.unify(Dim(options[0] if options else Size(usual(use[0].plain))))
