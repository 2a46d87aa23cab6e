"""`mlebook.model`: a log-likelihood with its proved derivatives, ready to be fitted."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from mlebook.book.display import Displayed
from mlebook.book.display.blocks import Block
from mlebook.fitting import FitError, LogLikelihood, ModelFit, fit_likelihood
from mlebook.fitting.tables import MAX_COEFFICIENTS, Column
from mlebook.latex.errors import NotationError
from mlebook.modelling import parameters as free
from mlebook.modelling.constraints import Constraints
from mlebook.modelling.data import Data, refuse
from mlebook.modelling.objective import Code, Objective
from mlebook.modelling.program import Program
from mlebook.modelling.proving import ModelDerivation, prove
from mlebook.modelling.statement import Condition, Statement
from mlebook.modelling.working import Working

_COMPARE = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "!=": np.not_equal}


def model(loglik: str, given: Iterable[str] = (), parameters: Iterable[str] = ()) -> "Model":
    r"""Derive and prove the gradient and Hessian of a log-likelihood, written in LaTeX.

    `given` is a setting, as in `check`. `parameters` names what is to be estimated; every other name is data.

    >>> waiting = model(r"n \log r - r \sum_{i=1}^n t_i", given=["r, t_i > 0"], parameters=["r"])
    >>> waiting.fit({"t": [1, 2, 6]}).coef.round(3)
    array([0.333])
    """
    lines, names = ([each] if isinstance(each, str) else list(each) for each in (given, parameters))
    if not all(isinstance(each, str) for each in (loglik, *lines, *names)):
        raise TypeError(
            "the log-likelihood, each line of the setting and each parameter must be a string of LaTeX"
        )
    if isinstance(parameters, set | frozenset):
        raise TypeError("parameters must be a list, since `coef` follows their order")
    try:
        return Model(loglik, lines, names)
    except NotationError as error:  # the fault is in the formula, so our own frames would only hide it
        raise error.with_traceback(None) from None


class Model(Displayed):
    """`parameters` and `data` list its keys. It displays as its `derivation`."""

    def __init__(self, loglik: str, given: Sequence[str], parameters: Sequence[str]) -> None:
        self._arguments = loglik, given, parameters
        statement = Statement(loglik, given, parameters)
        self._statement, self._constraints = statement, Constraints(statement)
        self.parameters = tuple(each.key for each in statement.parameters)
        self.data = tuple(sorted(each.key for each in statement.data))
        self.derivation: ModelDerivation
        self.derivation, entries = prove(Working(statement))
        self._code = Code(statement, entries, self._constraints.fence)

    def __reduce__(self) -> tuple:
        return Model, self._arguments

    def lay_out(self) -> Block:
        return self.derivation.lay_out()

    def __repr__(self) -> str:
        data = f" for data {', '.join(self.data)}" * bool(self.data)
        return f"<Model of {', '.join(self.parameters)}{data}: {self.derivation.verdict}>"

    def fit(
        self,
        data: Any,
        start: Any = None,
        *,
        starts: int | None = None,
        errors: str | None = None,
        clusters: Any = None,
        allow_unproved: bool = False,
    ) -> ModelFit:
        """Maximise the log-likelihood, or raise a FitError that names the parameters or the rows at fault.

        `data` is a mapping or a frame. `start` gives some or all of the parameters by key, and `starts` is
        how many climbs to make. `errors` and `clusters` are as in `mlebook.fit`.
        """
        self._insist_on_proof(allow_unproved)
        likelihood, columns, start = self._prepared(data, start)
        return fit_likelihood(likelihood, columns, start, starts=starts, errors=errors, clusters=clusters)

    def _insist_on_proof(self, allow_unproved: bool) -> None:
        for step in self.derivation.steps:
            if step.verdict == "refuted" or (step.verdict != "proved" and not allow_unproved):
                remedy = "To fit from lines that are not proved, pass allow_unproved=True."
                raise FitError(
                    f"The line for ${step.left}$ is {step.verdict}, so nothing was fitted. {step.message} "
                    + (
                        "That is a fault in mlebook; please report it."
                        if step.verdict == "refuted"
                        else remedy
                    )
                )

    @np.errstate(all="ignore")
    def _prepared(self, source: Any, start: Any) -> tuple[LogLikelihood, dict[str, Column], Any]:
        statement, code = self._statement, self._code
        data = Data(source, statement.data)
        self._settle_sizes(data, start)
        objective = Objective(code, [column.values for column in data.columns.values()], data.sizes)
        results = self._evaluated(objective, data)
        for condition in self._constraints.on_data:
            _check(condition, next(results), data)
        bounds = {
            each.symbol: free.range_of(each, each.symbol in statement.rooted) for each in statement.parameters
        }
        for limit, (values,) in zip(self._constraints.limits, results, strict=True):
            low, high = bounds[limit.symbol]
            bounds[limit.symbol] = (
                (max(low, values.max()), high) if limit.is_lower else (low, min(high, values.min()))
            )
        likelihood = LogLikelihood(
            list(free.spread(statement.parameters, bounds, self._constraints.simplexes, data)),
            objective.value,
            objective.derivatives,
            objective.scores if code.scores else None,
            additive=bool(code.columns),
            temporaries=code.derivatives.temporaries(data.sizes) + 4,
        )
        columns = {each.key: data.columns[each] for each in code.columns} or _observations(code, data)
        return likelihood, columns, free.renamed(start, statement.parameters, data)

    def _settle_sizes(self, data: Data, start: Any) -> None:
        statement = self._statement
        for name in (each for each in sorted(statement.sizes) if each not in self.data):
            data.note_stated(name)
        free.note_sizes(start, statement.parameters, data)
        for name in (each for each in sorted(statement.needed_sizes) if each not in data.sizes):
            raise FitError(
                f"Nothing says how large {name} is. Add it to the data, as in {{..., {name!r}: 2}}."
            )
        for name, domain in statement.sizes.items():
            if name in data.sizes and Fraction(data.sizes[name]) not in domain:
                raise FitError(f"The data make {name} = {data.sizes[name]}, which is outside the setting.")
        for each in statement.fixed_places:
            if not 1 <= data.length(each[0]) <= data.length(each[1]):
                raise FitError(f"The formula uses place {each[0]}, but {each[1]} is {data.length(each[1])}.")
        count = sum(math.prod(map(data.length, each.sizes)) for each in statement.parameters)
        if count > MAX_COEFFICIENTS:
            raise FitError(f"The model has {count:,} parameters, and the limit is {MAX_COEFFICIENTS:,}.")

    @cached_property
    def _checks(self) -> list[Program]:
        """For the two sides of each hypothesis about the data, and then for each bound that they give."""
        groups = [each.holds.args for each in self._constraints.on_data]
        groups += [(each.value,) for each in self._constraints.limits]
        rows = self._code.rows
        orders = (
            sorted(
                {index for term in group for index in term.free}, key=lambda each: (each.size != rows, each)
            )
            for group in groups
        )
        return [
            self._code.program([(term, tuple(axes)) for term in group])
            for group, axes in zip(groups, orders, strict=True)
        ]

    def _evaluated(self, objective: Objective, data: Data) -> Iterator[tuple]:
        for program in self._checks:
            block = {each.key: np.asarray(data.columns[each].values, float) for each in self._code.columns}
            yield objective.bound(program, block)(())


def _check(condition: Condition, sides: tuple, data: Data) -> None:
    """An equation need hold only to rounding."""
    compare: Any = _COMPARE.get(condition.holds.data, lambda a, b: np.isclose(a, b, rtol=1e-9, atol=0))
    if (wrong := np.asarray(~compare(*sides))).any():
        own = [each for each in data.columns if each.symbol in condition.holds.symbols]
        keys = [each.key for each in own]
        runs = {index.size for index in condition.holds.free if index.skips == (0, 0)}
        for each in own:
            if (
                each.sizes
                and each.sizes[0] in runs
                and wrong.shape[:1] == data.columns[each].values.shape[:1]
            ):
                remedy = f"The setting says {condition.source}."
                refuse(data.columns[each], wrong, "values outside the setting", remedy, keys)
        raise FitError(f"The data do not satisfy {condition.source}, which the setting says.", columns=keys)


def _observations(code: Code, data: Data) -> dict[str, Column]:
    """Where rows are not simply added, the optimiser sees them only to count them and to guess a start."""
    samples: Sequence[dict[str, Column]] = [
        {each.key: column for each, column in data.columns.items() if each.sizes[:1] == (size,)}
        for size in code.samples
    ]
    if len(samples) < 2:
        return samples[0] if samples else {}
    firsts = [next(iter(each.values())).values for each in samples]
    return {
        "data": Column(np.concatenate([each.reshape(len(each), -1)[:, 0] for each in firsts]), "the data")
    }
