"""New claims made from a step and an earlier equation: one put into the other, or one implying the other."""

from dataclasses import replace

from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.latex.syntax import Syntax, join
from mlebook.notation.claims import Claim, implication
from mlebook.notation.statements import Assume, Statement

_DIFFERENTIALS = (Name("d"), r"\partial")


def substituted(claim: Claim, old: Syntax, new: Syntax) -> Claim:
    """With `new` wherever the row `old` stands as a side, a term or a factor."""
    if claim.left == old or claim.right == old:
        left, right = (new if side == old else side for side in (claim.left, claim.right))
    else:
        left, right = (_within(side, old.children, new) for side in (claim.left, claim.right))
    return claim if (left, right) == (claim.left, claim.right) else replace(claim, left=left, right=right)


def _within(node: Syntax, old: tuple[Syntax, ...], new: Syntax) -> Syntax:
    items, found, at = node.children, [], 0
    while at < len(items):
        after = at + len(old)
        if node.kind in ("row", "group") and items[at:after] == old and _stands_alone(items, at, after):
            found.append(
                Syntax(
                    "group", ("(", ")"), new.children, (), node.text, items[at].start, items[after - 1].end
                )
            )
        else:
            after = at + 1
            found.append(_within(items[at], old, new))
        at = after
    return node.but(children=tuple(found))


def _stands_alone(items: tuple[Syntax, ...], start: int, stop: int) -> bool:
    """Whether nothing beside these items reaches into them, and they reach into nothing."""
    kinds = {item.kind for item in items[start:stop]}
    before, after = items[start - 1] if start else None, items[stop] if items[stop:] else None
    if "sign" in kinds:
        return not before and not after
    ends = not after or after.kind == "sign" or (items[stop - 1].kind == "group" and "operator" not in kinds)
    return ends and (not before or (before.kind != "function" and before.value not in (*_DIFFERENTIALS, "/")))


def is_derivative(side: Syntax) -> bool:
    first = side.children[0]
    mark = first.children[1].children[0] if first.kind == "frac" else first
    return mark.value in (*_DIFFERENTIALS, r"\nabla") or (
        first.script("'") is not None and len(side.children) == 2
    )


def variable_of(side: Syntax) -> Syntax | None:
    """The name by which a side is a first derivative, if it is one."""
    first, *rest = side.children
    if first.kind == "frac":
        mark, *below = first.children[1].children
        is_first = mark.value in _DIFFERENTIALS and first.children[0].children[0].is_just(mark.value)
        return below[0] if is_first and len(below) == 1 and below[0].kind == "name" else None
    if first.value in (r"\nabla", r"\partial") and [each.kind for each in first.scripts] == ["_"]:
        inside = first.scripts[0].only()
    elif rest and rest[0].kind == "group" and [each.kind for each in first.scripts] == ["'"]:
        inside = rest[0].parts()[0].only()
    else:
        return None
    return inside if inside.kind == "name" else None


def set_to_zero(side: Syntax, variable: Syntax | None = None) -> Statement:
    """The side equals 0; or its derivative does."""
    if variable:
        slope = parse(rf"\frac{{\partial}}{{\partial {variable.source}}}")
        text = f"{slope.text} {side.source}"
        side = Syntax("row", None, (*slope.children, *side.children), (), text, 0, len(text))
    return Assume(side, "=", parse("0"))


def implied_by(premise: Statement, claim: Claim, variable: Syntax | None = None) -> Claim:
    """A solution wears a hat, a star or a label that the equation's own unknown lacks, so these come off."""
    names = {node.value for side in premise.rows() for node in side.walk() if node.kind == "name"}

    def plain(node: Syntax) -> Syntax:
        if node.kind == "name" and node.value not in names and node.value.accents[-1:] == (r"\hat",):
            bare = node.value._replace(accents=node.value.accents[:-1])
            node = node.but(value=bare) if bare in names else node
        children, scripts = (tuple(map(plain, each)) for each in (node.children, node.scripts))
        return node.but(children=children, scripts=scripts)

    left, right = plain(claim.left), plain(claim.right)
    if variable and (item := left.only()).kind == "name" and item.value == variable.value:
        kept = tuple(each for each in item.scripts if not _is_label(each))
        left = left.but(children=(item.but(scripts=kept),))
    before, after = (
        Assume(premise.left, "=", premise.right, premise.limits),
        Assume(left, "=", right, claim.limits),
    )
    arrow = left.but(kind="arrow", value=r"\implies", children=(), end=left.start)
    rows = (join("row", *each.left.children, *each.right.children) for each in (before, after))
    return implication(next(rows), (before,), arrow, next(rows), (after,), claim.conditions)


def _is_label(script: Syntax) -> bool:
    """The star of θ*, or the MLE of θ_MLE."""
    items = script.children
    is_word = len(items) > 1 and all(each.kind == "name" and each.value.is_capital for each in items)
    return (
        script.is_just("*")
        or is_word
        or (items and items[0].kind == "name" and items[0].value.is_word) is True
    )
