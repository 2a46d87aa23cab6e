"""The small repair that makes a refuted step true: suggested by the numbers, confirmed by the prover."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from mpmath import mp

from mlebook.notation import shapes
from mlebook.notation.tree import Node, Problem, Relation, number
from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.evaluation import Budget, OutOfSteps
from mlebook.proof.numeric.search import PRECISION, STEPS, Failure, seems_to_hold
from mlebook.proof.symbolic.kernel import WORK, prove

MAX_REPAIRS = 40
MAX_PROOFS = 3
REVERSED = {"<": ">", "<=": ">=", "prec": "succ", "preceq": "succeq"}
REVERSED |= {right: left for left, right in REVERSED.items()}


def diagnose(problem: Problem, failure: Failure) -> str:
    budget, proofs = Budget(STEPS // 4), 0
    with suppress(OutOfSteps):
        for claim, text in islice(_repairs(problem, failure), MAX_REPAIRS):
            with suppress(a.Undefined, a.TooHard):
                if proofs < MAX_PROOFS and seems_to_hold(claim, failure.point.copy(), budget):
                    proofs += 1
                    if prove(replace(problem, claim=claim), WORK // 8).proved:
                        return text
    return ""


def _repairs(problem: Problem, failure: Failure) -> Iterator[tuple[Relation, str]]:
    claim = problem.claim
    if claim.relation in REVERSED:
        if claim.relation in ("<", ">", "prec", "succ"):
            yield (
                replace(claim, relation=claim.relation + ("=" if len(claim.relation) == 1 else "eq")),
                "it holds if equality is allowed",
            )
        yield replace(claim, relation=REVERSED[claim.relation]), "the inequality holds the other way round"
    if claim.relation != "=":
        return
    with mp.workprec(PRECISION):
        left, right = max(
            zip(a.entries(failure.left), a.entries(failure.right), strict=True),
            key=lambda pair: abs(a.real(a.minus(*pair))),
        )
        ratio = a.nearby_fraction(a.times(left, 1 / right)) if right else None
        gap = a.nearby_fraction(a.minus(left, right))
    if ratio and ratio != 1 and min(abs(ratio.numerator), ratio.denominator) <= 12:
        size = max(abs(ratio), 1 / abs(ratio))
        how = ["a sign"] * (ratio < 0) + [f"a factor of {size}"] * (size != 1)
        yield (
            replace(claim, right=shapes.multiply(number(ratio), claim.right)),
            f"the sides differ by {' and '.join(how)}",
        )
    for name, variable in problem.sizes.items():
        if ratio and failure.point.sizes[name] in (ratio, 1 / ratio):
            scale = Node("variable", data=(variable, ()))
            scaled = shapes.multiply(scale, claim.right) if ratio > 1 else shapes.divide(claim.right, scale)
            yield replace(claim, right=scaled), f"the sides differ by a factor of ${name}$"
    if not claim.right.is_scalar and claim.right.shape[0].size == claim.right.shape[1].size:
        yield replace(claim, right=shapes.transpose(claim.right)), "one side is the transpose of the other"
    yield from _term_repairs(claim)
    if gap and claim.left.is_scalar and gap.denominator <= 12:
        yield (
            replace(claim, right=shapes.add(claim.right, number(gap))),
            f"the sides differ by the constant {abs(gap)}",
        )


def _term_repairs(claim: Relation) -> Iterator[tuple[Relation, str]]:
    for side, root in (("right", claim.right), ("left", claim.left)):
        written = (
            node for node in root.walk() if node.op == "add" and node.source and node.source in claim.source
        )
        for parent, term in ((node, arg) for node in written for arg in node.args if arg.source):
            text = term.source.lstrip("+- ")
            without = "the sides differ by the term" if parent is root else "it holds without the term"
            for scale, how in ((0, f"{without} ${text}$"), (-1, f"the term ${text}$ has the wrong sign")):
                terms = (
                    shapes.multiply(number(scale), each) if each is term else each for each in parent.args
                )
                new = _replaced(root, {parent: shapes.add(*terms)})
                yield (
                    replace(claim, right=new) if side == "right" else replace(claim, left=new),
                    f"{how} on the {side}",
                )


def _replaced(node: Node, done: dict[Node, Node]) -> Node:
    if node not in done:
        done[node] = Node(
            node.op, *(_replaced(arg, done) for arg in node.args), data=node.data, shape=node.shape
        )
    return done[node]
