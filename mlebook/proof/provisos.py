"""The lines that a setting lacks. They are only proposed here: a step holds if it is then proved."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from mlebook.notation import Link, NotationError, Setting
from mlebook.notation.claims import Claim
from mlebook.notation.domains import POSITIVE, Domain
from mlebook.notation.statements import Statement
from mlebook.notation.tree import Node, Problem, variables_in
from mlebook.proof.findings import Findings, examine_all

ROUNDS = 3
MAX_WEIGHT = 80  # nodes; a condition on more is no proviso that a reader could judge
QUICK = 8  # samples for a trial, whose failure says nothing
Line = str | Statement


@dataclass(frozen=True)
class Trial:
    lines: tuple[Line, ...]
    link: Link
    findings: Findings

    @property
    def holds(self) -> bool:
        return self.findings.attempt.proved and not self.link.proposed

    @property
    def provided(self) -> list[str]:
        lines = [line if isinstance(line, str) else line.latex for line in self.lines]
        return [line for line in lines if line.replace(r"\ne 0", "> 0") not in set(lines) - {line}]


@dataclass
class Allowance:
    """The work left for one step's trials. It is counted, not timed, so every machine agrees."""

    units: float = 2_000

    @property
    def is_spent(self) -> bool:
        return self.units <= 0

    def charge(self, findings: Findings) -> None:
        nodes = findings.problem.nodes()
        size = len(nodes) + 15 * sum(node.op in ("inverse", "det") for node in nodes)
        self.units -= size / 4 if findings.is_ordinary_failure else size


@dataclass(frozen=True)
class Provisos:
    """The search for what one claim lacks. `hints` are lines that the prose suggests."""

    claim: Claim
    setting: Setting
    hints: Sequence[Line] = ()
    mend: Callable[[Problem], Problem | None] = lambda problem: problem  # a repair, made in each reading
    allowance: Allowance = field(default_factory=Allowance)

    def attempt(self, *lines: Line) -> Trial | None:
        if self.allowance.is_spent:
            return None
        with suppress(NotationError):
            (link,) = self.setting.including(lines).read([self.claim])
            if link.proposed and not set(link.proposed.values()) & set(lines):
                return self.attempt(*lines, *link.proposed.values())
            problems = tuple(filter(None, map(self.mend, link.problems)))
            if len(problems) == len(link.problems) and (
                findings := examine_all(problems, QUICK, self.setting.is_open)
            ):
                self.allowance.charge(findings)
                return Trial(tuple(dict.fromkeys(lines)), link, findings)
        return None

    def best(self, first: Trial) -> Trial:
        """A trial that holds; or else one in which the step is declared and defined as far as it can be."""
        declared = self.attempt(*first.lines, *first.link.proposed.values()) if first.link.proposed else None
        best = self._completed(declared or first)
        if not best.holds and (lines := _with_own_dimension(best)) and (sized := self.attempt(*lines)):
            best = self._completed(sized)
        for extra in () if best.holds or _is_a_range(best) else _options(best, self.setting, self.hints):
            if (trial := self.attempt(*extra)) and (trial := self._completed(trial)).holds:
                return self._pruned(trial, [line for line in extra if line not in best.lines])
        return best

    def narrowings(self, trial: Trial) -> Iterator[Trial]:
        """The trial; and the same with what may vary held constant."""
        yield trial
        if trial.link.narrower and (narrowest := self.attempt(*trial.lines, *trial.link.narrower.values())):
            yield narrowest

    def _completed(self, trial: Trial) -> Trial:
        for is_plain in (True,) * ROUNDS + (False,):
            if trial.holds or not trial.findings.attempt.needs:
                break
            new = [line for line in _conditions(trial, is_plain) if line not in trial.lines]
            trial = (self.attempt(*trial.lines, *new) if new else None) or trial
        return trial

    def _pruned(self, trial: Trial, lines: list[Line]) -> Trial:
        for line in lines if lines[1:] else ():
            fewer = self.attempt(*(each for each in trial.lines if each is not line))
            trial = fewer if fewer and fewer.holds else trial
        return trial


def _options(best: Trial, setting: Setting, hints: Sequence[Line]) -> Iterator[tuple[Line, ...]]:
    """Narrower readings, what the prose suggests, and in a document signs for roots and integrals."""
    narrower = list(best.link.narrower.values())
    if hints:
        yield tuple(hints)
    if narrower:
        yield (*hints, *narrower)
    for line in narrower[:4] if narrower[1:] else ():
        yield (*hints, line)
    problem = best.findings.problem
    nodes = [node for each in (problem.claim, *problem.premises) for node in each.nodes()]
    may_need_signs = best.findings.failure or any(map(_may_need_a_sign, nodes))
    if setting.is_open and may_need_signs and not best.findings.is_ordinary_failure:
        bound = {node.data[0] for node in nodes if node.op in ("series", "integral", "ends")}
        names = (node for node in nodes if node.op == "variable" and node.is_scalar)
        free = (node for node in names if node.data[0] not in bound and node.data[0].key not in problem.sizes)
        signs = [line for node in free for line in _signs(node, "positive", best.link)]
        if signs := [line for line in signs if line not in best.lines]:
            yield (*best.lines, *dict.fromkeys(signs))


def _is_a_range(trial: Trial) -> bool:
    """Whether it bounds a name by a number, so that a proviso could only say it again."""
    claim = trial.findings.problem.claim
    sides = (claim.left, claim.right)
    return any(each.op == "number" for each in sides) and any(_subject(each, trial.link) for each in sides)


def _with_own_dimension(trial: Trial) -> list[Line]:
    """The lines, with a square matrix's made-up size named after the p or d of a factor (2π)^p."""
    nodes = trial.findings.problem.claim.nodes()
    letters = {node.data[0].key for node in nodes if node.op == "variable" and node.is_scalar}
    written = " ".join(line for line in trial.lines if isinstance(line, str))
    made_up = {*re.findall(r"\{(\w) \\times \1\}", written)} - letters
    named = letters & set("pdDkqmn") - trial.findings.problem.sizes.keys()
    if len(made_up) != 1 or len(named) != 1 or not any(node.data == "pi" for node in nodes):
        return []
    rename = partial(re.sub, rf"(?<=\^\{{){min(made_up)}\b|(?<=\\times ){min(made_up)}\b", min(named))
    return [rename(line) if isinstance(line, str) else line for line in trial.lines]


def _may_need_a_sign(node: Node) -> bool:
    is_root = node.op == "power" and node.args[1].op == "number" and node.args[1].data.denominator > 1
    return is_root or node.op in ("series", "integral", "ends", "optimum")


def _conditions(trial: Trial, is_plain: bool) -> list[str]:
    """A line for each condition that was not proved: on single names if `is_plain`, or else as it stands."""
    unmet, problem = trial.findings.attempt.unmet, trial.findings.problem
    lines = []
    for node in (node for each in (problem.claim, *problem.premises) for node in each.nodes()):
        for operand, kind in _needs(node):
            if operand.source in unmet and operand.weight <= MAX_WEIGHT:
                plain = list(_signs(operand, kind, trial.link, is_whole=True)) if is_plain else []
                lines += plain or _as_written(operand, kind)
        if node.op == "within" and node.args[0].source in unmet:
            lines += _in_domain(node.args[0], node.data, trial.link)
        if node.op == "law" and node.data[2].startswith("multivariate") and node.args[1].source in unmet:
            lines.append(rf"{node.args[1].source} \succ 0")
    return list(dict.fromkeys(lines))


def _needs(node: Node) -> Iterator[tuple[Node, str]]:
    """What an operation asks of an operand."""
    if node.op == "divide":
        yield node.args[1], "nonzero"
    elif node.op in ("inverse", "det"):
        yield node.args[0], "invertible"
    elif node.op == "function" and node.data not in ("exp", "erf", "sin", "cos", "arctan"):
        yield node.args[0], "nonzero" if node.data == "abs" else "positive"
    elif node.op == "power":
        is_whole = node.args[1].op == "number" and node.args[1].data.denominator == 1
        yield node.args[0], "nonzero" if is_whole else "positive"
    elif node.op in ("prod", "law"):
        yield from ((each, "positive") for each in node.args if each.is_scalar)


def _as_written(operand: Node, kind: str) -> list[str]:
    forms = {"positive": "{} > 0", "nonzero": r"{} \ne 0", "invertible": r"\det({}) \ne 0"}
    is_bound = any(each.name.primes for each in variables_in(operand))
    return [forms[kind].format(operand.source)] if operand.source and not is_bound else []


def _unnudged(node: Node) -> Node:
    while (
        node.op == "add"
        and len(node.args) == 2
        and any(part.op == "nudge" for part in node.args[1].walk())
        and not node.args[1].source
    ):
        node = node.args[0]
    return node


def _subject(node: Node, link: Link) -> str:
    """The name to put a range on, if the node is one."""
    node = _unnudged(node.args[0]) if node.op == "component" and not any(node.data[1:]) else node
    if node.op == "variable":
        name = node.data[0].name
        is_a_copy = name.primes and name not in link.undeclared  # made by an integral, a maximum or ∝
        return "" if is_a_copy else name.at("ijkl"[: node.data[0].axes])
    return (
        node.source
        if node.op == "unknown"
        and node.data[0].rstrip(".") != "".join(node.source.split())
        or node.op == "unknown"
        and "(" in node.source
        else ""
    )


def _signs(node: Node, kind: str, link: Link, is_whole: bool = False) -> Iterator[str]:
    """Signs for single names that would give the node its own. A sum is positive if each term is."""
    node = _unnudged(node)
    if kind == "invertible":
        is_gram = (
            node.op == "matmul"
            and node.args[0].op == "transpose"
            and node.args[0].args[0].source == node.args[1].source
        )
        if node.op in ("scale", "divide"):
            yield from (
                line
                for part in node.args
                for line in _signs(part, "positive" if part.is_scalar else kind, link)
            )
        else:
            yield from (
                [rf"{node.source} \succ 0"]
                if is_gram or (node.op == "variable" and node.data[0].name.letter in (r"\Sigma", r"\Lambda"))
                else _as_written(node, kind)
            )
    elif subject := _subject(node, link):
        domain = (
            node.data[1]
            if node.op == "unknown"
            else node.data[0].domain
            if node.op == "variable"
            else Domain()
        )
        if domain.meet(POSITIVE) != domain:
            yield (
                rf"{subject} \ne 0"
                if kind == "nonzero" and is_whole and node.op == "variable"
                else f"{subject} > 0"
            )
    elif node.op == "det":
        matrix = _unnudged(node.args[0])
        parts = matrix.args if matrix.op == "scale" else (matrix,)
        yield from (
            line
            for part in parts
            for line in (
                _signs(part, kind, link)
                if part.is_scalar
                else [rf"{part.source} \succ 0"] * bool(part.source)
            )
        )
    elif node.op == "add" and any(
        part.op == "negative" or (part.op == "number" and part.data < 0) for part in node.args
    ):
        one, rest = node.args[0], node.args[-1]
        subject = (
            _subject(_unnudged(rest.args[0]), link)
            if len(node.args) == 2 and rest.op == "negative" and one.op == "number"
            else ""
        )
        yield from [f"{subject} < {one.data}"] if subject else _as_written(node, kind)
    elif node.op == "sum" and node.args[0].op == "power":
        yield from _as_written(node, "positive")
    elif node.op in ("scale", "divide", "add", "sum", "prod", "within", "power"):
        for part in node.args[: 1 if node.op == "power" else None]:
            yield from _signs(part, "positive", link)
    elif node.op != "number" and node.data not in ("exp", "gamma", "pi", "e"):
        yield from _as_written(node, kind)


def _in_domain(node: Node, domain: Domain, link: Link) -> Iterator[str]:
    subject = _subject(_unnudged(node), link)
    if subject and domain.integer:
        yield rf"{subject} \in " + (r"\{0, 1\}" if domain.values else r"\mathbb{N}" + "_0" * (0 in domain))  # type: ignore[operator]
    elif subject and domain.upper:
        yield rf"{subject} \in (0, 1)"
    else:
        yield from _signs(node, "positive", link)
