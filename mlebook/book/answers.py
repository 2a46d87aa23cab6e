"""Judge an answer in LaTeX: one expression, or a chain of equalities that ends in one."""

import re
from contextlib import suppress

from mlebook.book.feedback import Feedback
from mlebook.book.restating import names_in, objection
from mlebook.documents.maths import Maths, Place, find_maths
from mlebook.latex.names import Name, written
from mlebook.latex.parser import parse
from mlebook.notation import NotationError, Setting
from mlebook.notation.statements import sound_chains
from mlebook.proof import Step, Verdict, check

MAX_LENGTH = 20_000
MAX_LINKS = 40


def judge(
    answer: str, asked: str, model: str, setting: Setting, hidden: set[Name], without: tuple[str, ...]
) -> Feedback:
    """`hidden` are the names that only the solution defines, and `without` the symbols to be got rid of."""
    try:
        chains = _chains(answer, asked)
        final = chains[-1][-1]
        if names_in(final, setting) & hidden:
            return Feedback("restated", "Write the answer in the quantities that the question gives.")
        links = [pair for chain in chains for pair in zip(chain, chain[1:], strict=False)]
        steps: list[Step] = []
        for number, (left, right) in enumerate(links, 1):
            steps += check(f"{left} = {right}", setting).steps
            if (
                steps[-1].verdict != Verdict.PROVED
                and (remark := _misunderstanding(steps[-1], asked, model, setting)) is not None
            ):
                return remark
            if steps[-1].verdict == Verdict.REFUTED:
                where = f"Line {number} is the first that is wrong" if len(links) > 1 else "This is not right"
                return Feedback("wrong", f"{where}: its two sides differ at the values below.", tuple(steps))
        is_shown = chains[-1][0] == asked and all(step.verdict == Verdict.PROVED for step in steps)
        if not is_shown and links != [(asked, final)]:
            steps += check(f"{asked} = {final}", setting).steps
        if steps[-1].verdict == Verdict.REFUTED:
            return Feedback(
                "wrong", f"No line is refuted, but the last is not equal to ${asked}$.", tuple(steps)
            )
        if reason := objection(final, model, asked, without, setting):
            return Feedback("restated", reason)
    except NotationError as error:
        return Feedback(
            "unreadable", f"This cannot be read: {error.message}.", detail=str(error).partition("\n")[2]
        )
    if steps[-1].verdict != Verdict.PROVED:
        return Feedback("undecided", "The checker can neither prove this nor refute it.", tuple(steps))
    open_lines = [str(number) for number, step in enumerate(steps, 1) if step.verdict != Verdict.PROVED]
    if open_lines:
        return Feedback(
            "right", f"The result is right, though line {', '.join(open_lines)} is not proved.", tuple(steps)
        )
    return Feedback("right", "That is right.", tuple(steps))


def _misunderstanding(step: Step, asked: str, model: str, setting: Setting) -> Feedback | None:
    """What to say where a counterexample would mislead: the reader may well have the right idea."""
    left, right, question, solution = (
        setting.side(parse(each)).undeclared for each in (step.left, step.right, asked, model)
    )
    if strangers := [
        each for name, each in (left | right).items() if name not in question and name not in solution
    ]:
        return Feedback(
            "unreadable",
            f"The question has no ${strangers[0].source}$. Write it out in the given quantities.",
        )
    decimal = re.fullmatch(r"-?[0-9]*\.([0-9]+)", _spelled(step.right))
    if decimal and step.counterexample and not step.counterexample.values:
        with suppress(ValueError):  # the exact side may be a vector
            exact = float(step.counterexample.left)
            if abs(float(decimal[0]) - exact) <= max(10 ** -len(decimal[1]) / 2, 1e-5 * abs(exact)):
                return Feedback("wrong", f"${decimal[0]}$ is close, but it is rounded. Give the exact value.")
    return None


def _spelled(latex: str) -> str:
    return written(parse(latex).spelled())


def _chains(answer: str, asked: str) -> list[list[str]]:
    """The sides of each chain. A lone expression, or a leading =, starts from the quantity asked for."""
    if len(answer) > MAX_LENGTH:
        raise NotationError(f"an answer may have at most {MAX_LENGTH:,} characters")
    formulas = list(find_maths(answer, Place()))
    if not formulas or any(maths.problem for maths in formulas) or not _is_only_formulas(answer, formulas):
        formulas = [Maths(answer.strip("$ \n"), Place(), display=True)]
    chains: list[list[str]] = []
    for chain in (chain for maths in formulas if maths.latex for chain in sound_chains(maths.latex)):
        if other := next(
            (
                sign
                for sign in (*chain.signs, chain.clause.arrow)
                if sign and sign.value not in ("=", r"\equiv")
            ),
            None,
        ):
            raise NotationError(
                f"an answer is an expression, or expressions joined by =, not by ${other.source}$"
            )
        first, *rest = (side.source for side in chain.sides)
        if not all(rest):
            raise chain.signs[-1].error("something is missing after =")
        if not first and chains:
            chains[-1] += rest
        elif not first or not rest:
            chains.append([asked, *(rest or [first])])
        else:
            wanted = _spelled(asked)
            without_hat = re.sub(r"^\\hat\{(.*?)\}", r"\1", wanted)
            chains.append([asked if _spelled(first) in (wanted, without_hat) else first, *rest])
    if not chains:
        raise NotationError("the answer is empty")
    if sum(len(chain) - 1 for chain in chains) > MAX_LINKS:
        raise NotationError(f"an answer may have at most {MAX_LINKS} lines")
    if _spelled(chains[-1][-1]) == _spelled(asked) and chains[-1][0] != asked:
        chains[-1].reverse()  # "x = the quantity asked for"
    return chains


def _is_only_formulas(answer: str, formulas: list[Maths]) -> bool:
    r"""False for `a = b \text{ since $c$}`, whose delimiters are inside the formula."""
    outside = "".join(maths.before for maths in formulas) + answer[formulas[-1].end :]
    return "\\" not in outside and "=" not in outside
