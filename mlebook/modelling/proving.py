"""The printed lines, proved by the checker and read back from its own trees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mlebook.book import latex_export
from mlebook.book.library import Derivation
from mlebook.latex.errors import NotationError
from mlebook.modelling.lowering import Lowering
from mlebook.modelling.objective import Entry
from mlebook.modelling.terms import Term
from mlebook.modelling.working import Line, Working
from mlebook.notation import Link, Setting
from mlebook.proof import Step
from mlebook.proof.checker import judge
from mlebook.proof.findings import examine


@dataclass(frozen=True, repr=False)
class ModelDerivation(Derivation):
    def latex(self) -> str:
        """The setting, steps and reasons, for a handout or a slide."""
        return latex_export.derivation(
            self, f"Derived by mlebook.model; {self.verdict}; fingerprint {self.fingerprint}."
        )


def prove(working: Working) -> tuple[ModelDerivation, list[Entry]]:
    """The derivation, and the right side of each of its steps as the checker read it."""
    given, glosses = zip(*working.given, strict=True)
    written = tuple(line.step for line in working.lines)
    derivation = ModelDerivation(
        "model", "The gradient and Hessian of the log-likelihood", 1, given, glosses, written
    )
    setting = Setting(given)
    links = [link for _, link in derivation.links(setting)]
    vars(derivation)["steps"] = tuple(
        _judged(working, links, setting)
    )  # so that it does not prove them again
    statement = working.statement
    lowering = Lowering(statement.sizes, lambda _, body: Term("named", body), statement.numerals)
    return derivation, [
        _entry(line, link, lowering) for line, link in zip(working.lines, links, strict=True) if line.is_run
    ]


def _judged(working: Working, links: list[Link], setting: Setting) -> Iterator[Step]:
    for line, link in zip(working.lines, links, strict=True):
        step = judge(link, setting)
        if not line.by and step.needs and (found := examine(link.problem)) and found.search.undefined:
            lines = " and ".join(step.provided or [each.replace("$", "") for each in step.needs[:3]])
            raise NotationError(
                f"the log-likelihood is undefined in part of the setting: it needs {lines}. Say so in `given`"
            )
        yield replace(step, label=line.step.label, reason=line.step.reason)


def _entry(line: Line, link: Link, lowering: Lowering) -> Entry:
    (problem,) = link.problems
    by_letter = {letter: index for index, letter in line.letters.items()}
    env = {index: by_letter[index.letter] for index in problem.claim.indices}
    if any(index.dim.size != own.size for index, own in env.items()):
        raise NotationError(
            "the range of an index here is not clear; declare its family as a vector", line.step.left
        )
    axes = tuple(index for each in line.by for index in each.indices)
    return lowering.entry(problem.claim.right, env, line.sides), axes
