"""Tell an answer from the question restated.

The tests look at the checker's tree, in which definitions are written out and spellings are gone.
One that the model answer itself fails is not held against a reader.
"""

from collections import Counter
from collections.abc import Hashable, Iterator

from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.latex.tokens import tokenize
from mlebook.notation import Setting, forms
from mlebook.notation.tree import Node

_TO_WORK_OUT = {"derivative": "a derivative", "expectation": "an expectation or a variance"}
_TO_REMOVE = {"prod": "a product", "log": "a logarithm"}
Form = tuple[Hashable, frozenset[tuple["Form", int]] | tuple["Form", ...]]


def objection(answer: str, model: str, asked: str, setting: Setting) -> str:
    """Why `answer` would not do even if it were equal to `asked`; "" if it would."""
    excused = set(_objections(model, asked, setting))
    return next((text for text in _objections(answer, asked, setting) if text not in excused), "")


def _objections(answer: str, asked: str, setting: Setting) -> Iterator[str]:
    question, reply = (setting.expression(latex).claim.left for latex in (asked, answer))
    before, after = _operations(question), _operations(reply)
    for operation, noun in _TO_WORK_OUT.items():
        if operation in after:
            yield f"This still holds {noun}, written out or inside a name. Work it out."
    if _holds(reply, question):
        yield f"This restates the question: it still holds ${asked}$, or its definition."
    if not before & _TO_WORK_OUT.keys():
        for operation, noun in _TO_REMOVE.items():
            if operation in before & after:
                yield f"This still holds {noun}, written out or inside a name. Simplify further."
    head = forms.name_of(parse(asked))
    if head and head.name in names_in(answer, setting):
        yield f"This uses ${asked}$, which is what you are asked to find."


def ruled_out(answer: str, without: tuple[str, ...]) -> str:
    written = _symbols(answer)
    return next((f"Write the answer without ${each}$." for each in without if _symbols(each) in written), "")


def names_in(latex: str, setting: Setting) -> set[Name]:
    return {setting.declared.scope.name(node)[0].value for node in parse(latex).walk() if node.kind == "name"}


def _symbols(latex: str) -> str:
    return "".join(f" {token.value} " for token in tokenize(latex) if token.value not in ("{", "}"))


def _operations(root: Node) -> set[str]:
    return {
        node.data if node.op == "function" else node.op for node in root.walk() if not _is_irreducible(node)
    }


def _is_irreducible(node: Node) -> bool:
    """Whether it is a derivative such as b'(x), of an unspecified function by its own argument."""
    nudges: set[Hashable] = set()
    while node.op == "derivative" or (nudges and node.op in ("table", "component")):
        nudges |= {node.data} if node.op == "derivative" else set()
        node = node.args[0]
    arguments = [argument for argument in node.args if argument.free & nudges]
    if node.op != "unknown" or not arguments:
        return False
    for argument in arguments:
        while argument.op == "add" and len(argument.args) == 2 and _is_nudge(argument.args[1]):
            argument = argument.args[0]
        if argument.free & nudges:
            return False
    return True


def _is_nudge(node: Node) -> bool:
    return {"nudge"} <= {part.op for part in node.walk()} <= {"nudge", "scale", "table", "delta", "number"}


def _holds(reply: Node, question: Node) -> bool:
    """Whether the question is part of the reply, up to the order of terms, a sign or a numerical factor."""
    while question.op in ("negative", "scale") and (
        len(question.args) == 1 or question.args[0].op == "number"
    ):
        question = question.args[-1]
    known: dict[int, Form] = {}
    label, parts = wanted = _form(question, known)
    for node in reply.walk():
        found = _form(node, known)
        if found == wanted or (label == found[0] and isinstance(parts, frozenset) and parts <= set(found[1])):
            return True
    return False


def _form(node: Node, known: dict[int, Form]) -> Form:
    """The node without the names of its indices, and with the terms of a sum or product in no order."""
    if id(node) not in known:
        if node.op in ("add", "scale"):
            terms = Counter(_form(term, known) for term in _terms(node))
            known[id(node)] = (node.op, frozenset(terms.items()))
        else:
            data = node.data[0] if node.op in ("variable", "unknown") else None
            data = node.data if node.op in ("number", "constant", "function") else data
            known[id(node)] = ((node.op, data), tuple(_form(part, known) for part in node.args))
    return known[id(node)]


def _terms(node: Node) -> Iterator[Node]:
    for part in node.args:
        yield from _terms(part) if part.op == node.op else [part]
