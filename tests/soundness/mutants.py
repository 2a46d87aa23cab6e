"""Small, plausible corruptions of true steps."""

import re
from typing import NamedTuple

import mlebook
from mlebook.latex.tokens import tokenize


class Mutant(NamedTuple):
    kind: str
    claim: str
    given: tuple


FLIPPED = {"<": ">", r"\le": r"\ge", r"\prec": r"\succ", r"\preceq": r"\succeq"}
FLIPPED |= {right: left for left, right in FLIPPED.items()}
STRICT = {r"\le": "<", r"\ge": ">", r"\preceq": r"\prec", r"\succeq": r"\succ"}
OTHER_INDEX = {"i": "j", "j": "k", "k": "j", "l": "k"}
WIDENED = [
    (r"\s*(>|\\ge)\s*0$", r" \\in \\mathbb{R}"),
    (r"\(0, 1\)|\(0, \\infty\)|\\\{(0|-1), 1\\\}|\\mathbb\{N\}_0", r"\\mathbb{R}"),
    (r"\\(succ|prec) ", r"\\\1eq "),
]


def book_steps():
    derivations = [*mlebook.derivations(), *(exercise.solution for exercise in mlebook.exercises())]
    return [(step, tuple(derivation.given)) for derivation in derivations for step in derivation.written]


def mutants_of(step, given):
    left, relation, right = step.left, step.relation, step.right
    for kind, factor in (("sign", "-"), ("factor", "2"), ("one part in 1e12", "(1 + 10^{-12})")):
        if right.strip() != "0":
            yield Mutant(kind, rf"{left} {relation} {factor} \left( {right} \right)", given)
    yield Mutant("transpose", rf"{left} {relation} \left( {right} \right)^\top", given)
    for kind, claim in _edits(step.claim):
        yield Mutant(kind, claim, given)
    for position, line in enumerate(given):
        before, after = given[:position], given[position + 1 :]
        if not re.search(r":=|\\in\b|\\sim|\\to", line):
            yield Mutant("hypothesis", step.claim, before + after)
        for pattern, wider in WIDENED:
            if ":=" not in line and re.search(pattern, line):
                yield Mutant("hypothesis", step.claim, (*before, re.sub(pattern, wider, line), *after))


def _edits(text):
    tokens = [token._replace(value=str(token.value)) for token in tokenize(text)]
    for position, token in enumerate(tokens):
        before = [each.value for each in tokens[max(0, position - 4) : position]]

        def put(new, start=token.start, end=token.end):
            return f"{text[:start]}{new} {text[end:]}"

        if token.kind == "sign":
            yield "sign", put("+" if token.value == "-" else "-")
            yield "dropped term", put("", end=_end_of_term(tokens, position))
        elif token.kind == "number" and token.value.isdigit():
            is_limit = before[-1:] == ["="] and "_" in before
            yield "limit" if is_limit else "factor", put(f"{{{int(token.value) + 1}}}")
        elif token.value in OTHER_INDEX and "_" in before[-3:]:
            yield "index", put(OTHER_INDEX[token.value])
        elif token.value in ("n", "d", "K") and before[-1:] == ["^"]:
            yield "limit", put(f"{{{token.value} - 1}}")
        elif token.value == r"\top" and before[-1:] == ["^"]:
            yield "transpose", put("", start=tokens[position - 1].start)
        elif token.kind == "relation":
            yield from (
                ("relation", put(table[token.value])) for table in (FLIPPED, STRICT) if token.value in table
            )


def _end_of_term(tokens, sign):
    level, end = 0, tokens[sign].end
    for token in tokens[sign + 1 :]:
        level += (token.kind == "open") - (token.kind == "close")
        if level < 0 or (level == 0 and token.kind in ("sign", "relation")):
            break
        end = token.end
    return end
