"""How a formula was read, for a reader who meant something else."""

from mlebook.latex.syntax import Syntax, without_layout


def bracketed(node: Syntax, start: int, end: int) -> str:
    """The source with brackets round everything whose reach was left to convention."""
    marks = []
    for part in node.walk():
        if part.kind in ("sum", "prod", "derivative", "apply") and part.children[0].kind in (
            "add",
            "product",
            "dot",
            "negative",
        ):
            body = part.children[0]
            if part.kind != "apply" or body.end == part.end:
                marks += [(body.start, r"\Bigl["), (body.end, r"\Bigr]")]
    pieces, position = [], start
    for place, mark in sorted(marks):
        pieces += [node.text[position:place], mark]
        position = place
    return without_layout(" ".join([*pieces, node.text[position:end]]))
