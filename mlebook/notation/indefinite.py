"""Integrals with no limits: antiderivatives if their variable outlives them, or else over all its range."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from mlebook.notation import shapes
from mlebook.notation.lookup import Names
from mlebook.notation.tree import Node, Nudge, Relation, Variable, number, variables_in

ABOUT = "the derivatives of the two sides"


def with_limits(names: Names, claim: Relation) -> tuple[Relation, str]:
    """The claim to prove in its place, and what its sides are if they are not those written."""
    bare = [node for node in claim.nodes() if _is_bare(node)]
    if not bare:
        return claim, ""
    letters = {node.data[0].name._replace(primes=0) for node in bare}
    x = next((each for each in variables_in(claim.left, claim.right) if {each.name} == letters), None)
    if x and claim.relation == "=" and not x.lengths:
        sides = [list(_terms(side, x)) for side in (claim.left, claim.right)]
        is_linear = not any(_is_bare(part) for side in sides for term in side for part in term.walk()[1:])
        if is_linear and any(all(map(_is_bare, side)) for side in sides):
            names.notes[ABOUT] = "an integral with no limits is an antiderivative, so a constant may be added"
            return replace(claim, left=_slope(claim.left, x), right=_slope(claim.right, x)), ABOUT
    left, right = (_changed(side, lambda node: _whole(names, node)) for side in (claim.left, claim.right))
    return replace(claim, left=left, right=right), ""


def _is_bare(node: Node) -> bool:
    return node.op == "integral" and len(node.args) == 1 and not (node.data[1] or node.data[0].lengths)


def _terms(node: Node, x: Variable) -> Iterator[Node]:
    """What is added up, without the constant factors."""
    varying = [arg for arg in node.args if x in arg.free or any(map(_is_bare, arg.walk()))]
    is_scaled = len(varying) == 1 and (
        node.op == "scale" or (node.op == "divide" and varying[0] is node.args[0])
    )
    if is_scaled or node.op in ("add", "negative"):
        yield from (term for arg in (varying if is_scaled else node.args) for term in _terms(arg, x))
    else:
        yield node


def _changed(node: Node, change: Callable[[Node], Node]) -> Node:
    """Rebuilt from the leaves up."""
    done: dict[Node, Node] = {}
    for old in sorted(node.walk(), key=lambda each: each.depth):
        new = old
        if any(done[arg] is not arg for arg in old.args):
            new = Node(old.op, *(done[arg] for arg in old.args), data=old.data, shape=old.shape)
            new.written = old.written
        done[old] = change(new)
    return done[node]


def _slope(side: Node, x: Variable) -> Node:
    here, nudge = Node("variable", data=(x, ())), Node("nudge", data=Nudge())

    def put(old: Variable, new: Node) -> Callable[[Node], Node]:
        return lambda node: new if node.op == "variable" and node.data[0] == old else node

    def grown(node: Node) -> Node:
        if _is_bare(node):  # over the nudge, it grows by the nudge times its body
            return shapes.multiply(nudge, _changed(node.args[0], put(node.data[0], here)))
        return node

    moved = _changed(_changed(side, put(x, shapes.add(here, nudge))), grown)
    slope = Node("derivative", moved, data=nudge.data, shape=side.shape)
    slope.written = side.written
    return slope


def _whole(names: Names, node: Node) -> Node:
    """Over the declared range of the variable, within the support of any named density of it."""
    if not _is_bare(node):
        return node
    x, letter = node.data[0], node.data[0].name._replace(primes=0)
    domain = names.setting.variables.get(letter, Variable(letter)).domain
    for part in (part for part in node.walk() if part.op == "within" and part.args[0].data == (x, ())):
        domain = domain.meet(part.data) or domain
    if domain.integer or domain.values:
        return node
    low = number(domain.lower.value) if domain.lower else Node("negative", Node("infinity"))
    high = number(domain.upper.value) if domain.upper else Node("infinity")
    ends = (domain.lower.value if domain.lower else "−∞", domain.upper.value if domain.upper else "∞")
    names.doubts[x] = f"the integral over ${letter}$ has no limits, and is taken from {ends[0]} to {ends[1]}"
    whole = Node("integral", node.args[0], low, high, data=node.data, shape=node.shape)
    whole.written = node.written
    return whole
