"""Every small change that could be made to a written formula: to a sign, factor, power, name or term."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any

from mlebook.latex.syntax import Syntax
from mlebook.notation import shapes
from mlebook.notation.tree import Index, Node, Nudge, Relation, Variable, number

MAX_PIECE = 40  # characters of a factor or a term that a change may bring in
MAX_PIECES = 30
_PRODUCTS = ("scale", "divide", "negative", "matmul")
_WRAPPERS = ("expectation", "sum", "function")
Change = Callable[[Node], Node]
Scope = frozenset[Any]  # the indices, variables and nudges that are bound round a place


@dataclass(eq=False)
class Site:
    """One stretch of the text, which may have been read more than once."""

    side: str
    span: tuple[int, int]
    above: tuple[Node, ...]  # from the root of the side down
    scope: Scope
    nodes: list[Node] = field(default_factory=list)
    ancestors: set[Node] = field(default_factory=set)

    @property
    def node(self) -> Node:
        return self.nodes[0]


@dataclass(frozen=True)
class Edit:
    site: Site
    advice: str
    change: Change
    role: str = ""  # "term" or "factor" if it adds or removes one, and "name" if it exchanges two
    piece: Node | None = None  # what it adds or removes

    @property
    def text(self) -> str:
        return f"on the {self.site.side}, {self.advice}"

    def made(self, claim: Relation) -> Relation:
        done = {node: self.change(node) for node in self.site.nodes}
        done = {old: shapes.with_shape(new, old.shape, "the two") for old, new in done.items()}

        def rebuilt(node: Node) -> Node:
            if node not in done and node in self.site.ancestors:
                done[node] = _copy(node, *map(rebuilt, node.args), data=node.data)
            return done.get(node, node)

        return replace(claim, left=rebuilt(claim.left), right=rebuilt(claim.right))


def edits(claim: Relation, places: Sequence[Syntax]) -> Iterator[Edit]:
    """The changes within these rows of the text, the commonest kinds first."""
    sites = _sites(claim, places)
    for site in sites:
        yield from (*_rescaled(site), *_shortened(site), *_wrapped(site))
    pieces = _pieces(claim)
    bound = frozenset().union(*map(_binds, claim.nodes()))
    for site in (each for each in sites if not any(isinstance(item, Nudge) for item in each.scope)):
        moved = (_moved(piece, site.scope, bound) for piece in pieces)
        for piece in {each.source: each for each in moved if each}.values():
            yield from _with_piece(site, piece)


def _copy(node: Node, *args: Node, data: Any) -> Node:
    copy = Node(node.op, *args, data=data, shape=node.shape)
    copy.written = node.written
    return copy


def _binds(node: Node) -> Scope:
    return frozenset().union(*(arg.free for arg in node.args)) - node.free


def _sites(claim: Relation, places: Sequence[Syntax]) -> list[Site]:
    found: dict[tuple[int, int], Site] = {}
    seen: set[Node] = set()
    holding: dict[Node, list[Site]] = {}

    def visit(node: Node, side: str, above: tuple[Node, ...], scope: Scope) -> list[Site]:
        """Return the sites at or below the node."""
        if node in seen:
            return holding[node]
        seen.add(node)
        inner = scope | _binds(node)
        below = [site for arg in node.args for site in visit(arg, side, (*above, node), inner)]
        for site in below:
            site.ancestors.add(node)
        span = _span(node, places)
        if span and not any(_span(each, places) == span for each in above):
            below.append(found.setdefault(span, Site(side, span, above, scope)))
            below[-1].nodes.append(node)
        holding[node] = list(dict.fromkeys(below))
        return holding[node]

    for side, root in (("right", claim.right), ("left", claim.left)):
        visit(root, side, (), frozenset(claim.indices))
    return sorted(found.values(), key=lambda site: (site.side == "left", site.span[0] - site.span[1]))


def _span(node: Node, places: Sequence[Syntax]) -> tuple[int, int] | None:
    own = node.written
    if not isinstance(own, Syntax):
        return None
    is_within = any(own.text == each.text and each.start <= own.start < each.end for each in places)
    return (own.start, own.end) if is_within else None


def _pieces(claim: Relation) -> list[Node]:
    """The short parts of either side, and of their definitions; and the count of each sum."""
    written = [node for node in claim.nodes() if 0 < len("".join(node.source.split())) <= MAX_PIECE]
    for size in {node.data[0].dim.size: node.data[0] for node in claim.nodes() if node.op == "sum"}.items():
        written.append(Node("sum", number(1), data=(Index("", size[1].dim), ())))
        written[-1].written = str(size[0])
    short = sorted({node.source for node in written}, key=lambda text: (len(text.split()), len(text), text))
    return [node for text in short[:MAX_PIECES] for node in written if node.source == text]


def _moved(piece: Node, scope: Scope, bound: Scope) -> Node | None:
    """The piece with its indices and bound variables as they are called at another place."""
    letters = {_letter(item): item for item in scope if _letter(item)}
    strangers = {item for item in piece.free & bound - scope if not isinstance(item, Nudge)}
    if not all(_letter(item) in letters for item in strangers):
        return None
    renamed = {item: letters[_letter(item)] for item in strangers}

    def data(item: Any) -> Any:
        if type(item) is tuple:
            return tuple(map(data, item))
        return renamed.get(item, item) if isinstance(item, Index | Variable) else item

    def moved(node: Node) -> Node:
        if node.op == "nudge" and node.data in piece.free:
            return number(0)
        is_kept = not node.free & bound & piece.free
        return node if is_kept else _copy(node, *map(moved, node.args), data=data(node.data))

    return moved(piece)


def _letter(item: Any) -> Any:
    if isinstance(item, Index):
        return item.letter and (item.letter, item.dim.size)
    return item.name.plain if isinstance(item, Variable) else None


def _is_whole_product(site: Site) -> bool:
    return not site.above or site.above[-1].op not in _PRODUCTS


def _rescaled(site: Site) -> Iterator[Edit]:
    node, text = site.node, f"${site.node.source.lstrip('+ ')}$"
    if _is_whole_product(site):
        yield Edit(site, f"change the sign of {text}", shapes.negative)
        for count in (2, 3, 4):
            yield Edit(site, f"multiply {text} by {count}", partial(shapes.multiply, number(count)))
            yield Edit(
                site, f"divide {text} by {count}", partial(shapes.multiply, number(Fraction(1, count)))
            )
    if node.is_scalar and node.op != "negative":
        yield Edit(site, f"write 1 less than {text}", partial(shapes.add, number(-1)))
        yield Edit(site, f"write 1 more than {text}", partial(shapes.add, number(1)))
        yield Edit(site, f"write 1 minus {text} in its place", partial(shapes.subtract, number(1)))
    if node.op == "scale":
        yield Edit(site, f"subtract the two parts of {text}", lambda own: shapes.subtract(*own.args))
        yield Edit(site, f"add the two parts of {text}", lambda own: shapes.add(*own.args))
    if node.op == "add" and len(node.args) == 2:
        yield Edit(site, f"multiply the two parts of {text}", lambda own: shapes.multiply(*own.args))
    if node.op in ("sum", "prod") and node.is_scalar and node.data[0].letter:
        other, word = ("prod", "product") if node.op == "sum" else ("sum", "sum")
        yield Edit(site, f"make {text} a {word}", lambda own: Node(other, *own.args, data=own.data))


def _shortened(site: Site) -> Iterator[Edit]:
    node, parent = site.node, site.above[-1] if site.above else None
    if parent and parent.op == "add":
        zero = partial(shapes.multiply, number(0))
        yield Edit(site, f"leave out the term ${node.source.lstrip('+- ')}$", zero, "term", node)
    elif parent and parent.op in _PRODUCTS and node.shape[0].size == node.shape[1].size:
        one = number(1) if node.is_scalar else shapes.identity(node.shape[0])
        yield Edit(site, f"leave out the factor ${node.source}$", lambda _: one, "factor", node)
    if node.op in ("power", "function", "inverse", "transpose") and node.args[0].source:
        yield Edit(site, f"write ${node.args[0].source}$ for ${node.source}$", lambda own: own.args[0])


def _raised(exponent: Node, base: Node) -> Node:
    return shapes.power(base, exponent)


def _wrapped(site: Site) -> Iterator[Edit]:
    node, text = site.node, f"${site.node.source}$"
    if node.op == "negative":
        return
    for verb, exponent in (("square", 2), ("invert", -1), ("take the square root of", Fraction(1, 2))):
        yield Edit(site, f"{verb} {text}", partial(_raised, number(exponent)))
    if not node.is_scalar:
        yield Edit(site, f"transpose {text}", shapes.transpose)
        return
    yield Edit(site, f"take the logarithm of {text}", partial(shapes.function, "log"))
    yield Edit(site, f"take the exponential of {text}", partial(shapes.function, "exp"))
    inner = node.args[0].op if node.args else ""
    if (node.op == "power" and inner in _WRAPPERS) or (node.op in _WRAPPERS and inner == "power"):
        where = "inside" if node.op == "power" else "outside"
        yield Edit(site, f"move the power in {text} {where}", _exchanged)


def _exchanged(outer: Node) -> Node:
    inner, *rest = outer.args
    return _copy(inner, _copy(outer, inner.args[0], *rest, data=outer.data), *inner.args[1:], data=inner.data)


def is_atom(node: Node) -> bool:
    return isinstance(node.written, Syntax) and node.written.kind in ("name", "number", "call")


def _with_piece(site: Site, piece: Node) -> Iterator[Edit]:
    node, text, new = site.node, f"${site.node.source.lstrip('+ ')}$", f"${piece.source}$"
    if piece.op == "negative":
        return
    if _is_whole_product(site) and piece.is_scalar:
        yield Edit(site, f"multiply {text} by {new}", partial(shapes.multiply, piece), "factor", piece)
        yield Edit(site, f"divide {text} by {new}", lambda own: shapes.divide(own, piece), "factor", piece)
    is_sum = not site.above or site.above[-1].op != "add"
    if is_sum and (node.op == "add" or is_atom(node) or _is_whole_product(site)):
        yield Edit(site, f"add {new} to {text}", partial(shapes.add, piece), "term", piece)
        yield Edit(
            site, f"subtract {new} from {text}", lambda own: shapes.subtract(own, piece), "term", piece
        )
    if is_atom(node) and (is_atom(piece) or piece.op == "sum" and not piece.free):
        yield Edit(site, f"write {new} for {text}", lambda _: piece, "name", piece)
    if node.is_scalar and node.op != "negative" and piece.op == "sum" and not piece.free:
        yield Edit(site, f"raise {text} to the power {new}", partial(_raised, piece))
