"""Tokens to a tree of brackets and scripts. A fault becomes a leaf, and spoils only the side it is in."""

from functools import lru_cache
from itertools import takewhile

from mlebook.latex.errors import NotationError
from mlebook.latex.names import UNKNOWN, Name, written
from mlebook.latex.syntax import Syntax, join, row
from mlebook.latex.tokens import MAX_NESTING, Token, tokenize

MAX_LENGTH = 10_000
# An interval may open with one kind of bracket and close with the other.
_CLOSERS = {"(": ")]", "[": "])", "{": "}", r"\{": (r"\}",), r"\langle": (r"\rangle",)}
_DEFINING = {"def", "def.", r"\Delta", r"\triangle"}  # over an equals sign
_LAYOUT = ("gap", "break")
_BETWEEN_SIDES = ("relation", "arrow", "separator", "words", *_LAYOUT)


@lru_cache(maxsize=4096)
def parse(text: str, limit: int = MAX_LENGTH) -> Syntax:
    """A formula as one row, with its relations, line breaks and remarks among the items."""
    if len(text) > limit:
        raise NotationError(f"the formula has {len(text):,} characters; the limit is {limit:,}")
    items = _Parser(text).items(0, keep_layout=True)
    return Syntax("row", None, tuple(items), (), text, 0, len(text))


def _matched(tokens: list[Token]) -> list[Token]:
    """Mark the brackets that have no partner. None stays open into a row that begins with a relation."""
    opened: list[int] = []
    is_row_start = False

    def abandon(depth: int) -> None:
        while len(opened) > depth:
            at = opened.pop()
            tokens[at] = tokens[at]._replace(kind="broken", value="this bracket is never closed")

    for at, token in enumerate(tokens):
        if token.kind == "relation" and is_row_start and all(tokens[k].value in _CLOSERS for k in opened):
            abandon(0)
        elif token.kind == "open":
            opened.append(at)
        elif token.kind == "close":
            reach = opened[-MAX_NESTING:] if token.value in ("}", r"\end") else opened[-1:]
            fitting = [k for k in reach if token.value in _CLOSERS.get(tokens[k].value, (r"\end",))]
            if fitting:
                abandon(len(opened) - reach[::-1].index(fitting[-1]))
                opened.pop()
            else:
                tokens[at] = token._replace(kind="broken", value="this bracket closes nothing")
        is_row_start = token.kind == "break" or (is_row_start and token.kind == "gap")
    abandon(0)
    return tokens


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, _matched(tokenize(text))[::-1]

    def leaf(self, token: Token) -> Syntax:
        return Syntax(token.kind, token.value, (), (), self.text, token.start, token.end)

    def comes(self, kind: str, *values: str) -> bool:
        if not self.tokens or self.tokens[-1].kind != kind:
            return False
        return not values or self.tokens[-1].value in values

    def items(self, depth: int, keep_layout: bool = False) -> list[Syntax]:
        found: list[Syntax] = []
        while self.tokens and not self.comes("close"):
            others = self.primary(depth)
            last = others.pop() if others else None
            scripts = self.scripts(depth)
            if last is None and scripts:
                last = found.pop() if found else _broken(scripts[0], "these braces do not hold an expression")
            found += others + ([_scripted(last, scripts)] if last else [])
        found = _fraction(_with_bars(found))
        return found if keep_layout else [item for item in found if item.kind not in _LAYOUT]

    def scripts(self, depth: int) -> list[Syntax]:
        found: list[Syntax] = []
        while self.comes("script"):
            mark = self.leaf(self.tokens.pop())
            script = mark.but(kind=mark.value)
            if mark.value in "^_":
                argument = self.argument(mark, depth)
                script = join(mark.value, *argument.children, over=(mark, argument))
            if mark.value != "'" and any(earlier.kind == mark.value for earlier in found):
                twice = f"{mark.value} twice on one symbol is ambiguous; add brackets"
                script = script.but(children=(_broken(mark, twice),))
            found.append(script)
        return found

    def argument(self, command: Syntax, depth: int) -> Syntax:
        r"""Without braces TeX takes one symbol: \frac12 is a half, and x^10 is not x^{10}."""
        if not self.tokens or self.tokens[-1].kind in ("close", "script", *_LAYOUT):
            return row([_broken(command, "this command's argument is missing or never closed")])
        token = self.tokens[-1]
        if token.kind == "number" and len(token.value) > 1:
            if command.value != r"\frac" or len(token.value) > 2 or not token.value.isdigit():
                advice = f"put braces round {token.value}: TeX takes one digit"
                return row([_broken(self.primary(depth)[0], advice)])
            self.tokens[-1:] = [
                Token("number", token.value[k], token.start + k, token.start + k + 1) for k in (1, 0)
            ]
        is_braced = self.comes("open", "{")
        items = self.primary(depth + 1, whole=True)
        if token.kind == "open" and not is_braced:
            advice = "TeX takes only this bracket as the argument; put braces { } round all of it"
            return row([_broken(items[0], advice)])
        argument = items[0].but(kind="row", value=None) if is_braced else row(items, command)
        return argument if argument.children else row([_broken(argument, "these braces are empty")])

    def braced_arguments(self, command: Syntax, depth: int) -> list[Syntax]:
        """Those of a command that nobody defined, as a function's would be written."""
        items: list[Syntax] = []
        while self.comes("open", "{"):
            (braces,) = self.primary(depth + 1, whole=True)
            if items and braces.children:
                items.append(command.but(kind="separator", value=","))
            items += braces.children
        return [join("group", *items, value=("(", ")"), over=(braces,))] if items else []

    def primary(self, depth: int, whole: bool = False) -> list[Syntax]:
        """The next symbol or bracket. Braces do not show on the page, so unless `whole` they do not group."""
        item = self.leaf(self.tokens.pop())
        if depth > MAX_NESTING:
            raise item.error(f"nested more than {MAX_NESTING} deep")
        match item.kind:
            case "open":
                return self.bracket(item, depth + 1, whole)
            case "font" | "accent":
                argument = self.argument(item, depth)
                style = _in_font if item.kind == "font" else _with_accent
                return _spanning(style(item.value, argument), item, argument)
            case "command":
                return self.command(item, depth)
            case "name" if item.value.font == UNKNOWN and not whole and self.comes("open", "{"):
                return [item, *self.braced_arguments(item, depth)]
            case "script":
                return [_broken(item, f"something is missing before {item.source}")]
        return [item]

    def bracket(self, opener: Syntax, depth: int, whole: bool) -> list[Syntax]:
        is_grid = opener.value not in _CLOSERS
        items = self.items(depth, keep_layout=is_grid or (opener.value == "{" and not whole))
        closer = self.leaf(self.tokens.pop())
        group = join("group", *items, value=(opener.value, closer.value), over=(opener, closer))
        if is_grid:
            return [group.but(kind="grid", value=opener.value)]
        return [group] if whole or opener.value != "{" else _spanning(items, opener, closer)

    def command(self, item: Syntax, depth: int) -> list[Syntax]:
        if item.value == r"\sqrt" and self.comes("open", "["):
            order = self.primary(depth + 1)[0].but(kind="row", value=None)
            return [join("root", order, self.argument(item, depth), value=r"\sqrt", over=(item,))]
        first = self.argument(item, depth)
        if item.value == r"\sqrt":
            return [join("sqrt", first, value=item.value, over=(item,))]
        if item.value.endswith("brace"):  # its script is an annotation
            return _spanning(list(first.children), item, [first, *self.scripts(depth)][-1])
        second = self.argument(item, depth)
        if item.value in (r"\frac", r"\binom"):
            return [join(item.value[1:], first, second, value=item.value, over=(item,))]
        base = second.only().but(start=item.start, end=second.end)
        if base.kind in ("function", "operator"):
            return [_scripted(base, [first.but(kind="_" if item.value == r"\underset" else "^")])]
        if base.kind not in ("relation", "arrow"):
            return [base.but(kind="unread", value=f"{item.value} is read only on a relation or an operator")]
        notes = {getattr(part, "letter", part) for part in first.spelled()}
        is_definition = notes & _DEFINING or written(first.spelled()).startswith("def")
        return [base.but(value=":=") if is_definition and base.value == "=" else base]


def _broken(place: Syntax, message: str) -> Syntax:
    return place.but(kind="broken", value=message, children=(), scripts=())


def _scripted(item: Syntax, scripts: list[Syntax]) -> Syntax:
    if not scripts:
        return item
    if item.kind in ("sign", "times", *_BETWEEN_SIDES) and item.kind != "words":
        item = _broken(scripts[0], f"something is missing before {scripts[0].source}")
    return item.but(scripts=(*item.scripts, *scripts), end=max(item.end, scripts[-1].end))


def _spanning(items: list[Syntax], first: Syntax, last: Syntax) -> list[Syntax]:
    """Let the items take in the command and braces round them, unless those hold more than one side."""
    if items and not any(item.kind in ("relation", "arrow") for item in items):
        items[0] = items[0].but(start=first.start)
        items[-1] = items[-1].but(end=last.end)
    return items


def _in_font(font: str, node: Syntax) -> list[Syntax]:
    """Restyle the names on the baseline; scripts keep their meaning."""
    if node.is_just("1"):
        return [node.only().but(kind="name", value=Name("1", font))]
    return [
        item.but(value=item.value._replace(font=item.value.font or font))
        if item.kind == "name"
        else item.but(children=tuple(_in_font(font, item)))
        for item in node.children
    ]


def _with_accent(accent: str, argument: Syntax) -> list[Syntax]:
    item = argument.only()
    if item.kind == "name" and (accent == r"\hat" or all(script.kind == "_" for script in item.scripts)):
        return [item.but(value=item.value._replace(accents=(*item.value.accents, accent)))]
    if fault := argument.fault(lenient=True):
        return [_broken(argument, fault.message)]
    # The bar over x^2 is the mean of the squares, not the square of the mean: a name of its own.
    name = Name(written(argument.spelled()), accents=(accent,))
    return [argument.but(kind="name", value=name, children=())]


def _fraction(items: list[Syntax]) -> list[Syntax]:
    r"""Plain TeX's {a \over b} and {n \choose k}."""
    marks = [item for item in items if item.kind == "infix"]
    if not marks:
        return items
    whole = row([item for item in items if item.kind not in _LAYOUT])
    halves, _ = whole.split(lambda item: item.kind == "infix")
    if len(marks) > 1 or not all(half.children for half in halves) or whole.sides()[1]:
        advice = r"put braces round the whole fraction, or use \frac"
        return [_broken(item, advice) if item in marks else item for item in items]
    kind = "frac" if marks[0].value == r"\over" else "binom"
    return [join(kind, *halves, value="\\" + kind)]


def _with_bars(items: list[Syntax]) -> list[Syntax]:
    """Decide whether each bar opens, closes, means "given" or means "evaluated at"."""
    levels: list[list[Syntax]] = [[]]  # each but the first begins with its bar
    pending = items[::-1]
    while pending:
        item = pending.pop()
        role = _role(item, levels, pending) if item.kind == "bar" else ""
        if role == "two":  # as in |a||b|
            pending += [
                item.but(value=("|", ""), start=item.start + 1),
                item.but(value=("|", ""), scripts=(), end=item.start + 1),
            ]
        elif role == "open":
            levels.append([item])
        elif role == "close":
            opener, *inside = (each for each in levels.pop() if each.kind not in _LAYOUT)
            group = join("group", *inside, value=(item.value[0],) * 2, over=(opener, item))
            levels[-1].append(group.but(scripts=item.scripts))
        else:
            levels[-1].append(item.but(kind=role, value=item.value[0]) if role else item)
    unclosed = ([_broken(bar, "this bracket is never closed"), *rest] for bar, *rest in levels[1:])
    return levels[0] + [item for level in unclosed for item in level]


def _role(item: Syntax, levels: list[list[Syntax]], pending: list[Syntax]) -> str:
    (bar, side), innermost = item.value, levels[-1][0].value[0] if levels[1:] else ""
    last = next((each for each in reversed(levels[-1]) if each.kind not in _LAYOUT), item)
    awaits = last.kind in ("sign", "times", "function", "bar", *_BETWEEN_SIDES)
    if side == "l" or (side != "r" and (awaits or last.value in (r"\sum", r"\prod", r"\nabla", r"\int"))):
        return "open"
    if innermost == bar:
        is_awaited = any(each.kind == "bar" and each.value == (bar, "r") for each in pending)
        return "open" if not side and levels[-1][0].value[1] == "l" and is_awaited else "close"
    if innermost == "|" and item.text[item.start : item.start + 2] == "||":
        return "two"
    if bar == "|" and item.script("_"):
        return "operator"
    return "open" if _bars_before_a_relation(bar, pending) % 2 else "separator"


def _bars_before_a_relation(bar: str, pending: list[Syntax]) -> int:
    side = takewhile(lambda each: each.kind != "relation", reversed(pending))
    return sum(each.kind == "bar" and each.value[0] == bar for each in side)
