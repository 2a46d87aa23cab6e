"""Dots: x_1 + ... + x_n is a sum, u_1 ... u_n a product, and x_1, ..., x_n a "listing" of a family."""

from collections.abc import Sequence
from string import ascii_lowercase

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax, join, row
from mlebook.notation.sets import DOTS, shifted

_ENDS = ("sign", "separator", "relation", "arrow", "words", "gap", "break")
Items = Sequence[Syntax]


def without_dots(node: Syntax) -> Syntax:
    """Dots whose terms fit no one pattern are left as they are, and cannot be read."""
    if not any(mark in node.text[node.start : node.end] for mark in ("dots", "...", "…")):
        return node
    items, at = [without_dots(child) for child in node.children], 0
    while at < len(items):
        if items[at].value == DOTS and (found := _run(items, at)):
            at, end, item = found
            items[at:end] = [item]
        at += 1
    return node.but(children=tuple(items), scripts=tuple(map(without_dots, node.scripts)))


def _run(items: Items, dots: int) -> tuple[int, int, Syntax] | None:
    """Where the run round these dots starts and ends, and the item that stands for it."""
    joint = [
        item for item in items[max(dots - 1, 0) : dots] if item.kind in ("sign", "times") or item.value == ","
    ]
    after = dots + 1 + (bool(joint) and list(items[dots + 1 : dots + 2]) == joint)
    longest = next((k for k, item in enumerate(items[after:]) if item.kind in _ENDS), len(items) - after)
    is_product = not joint or joint[0].kind == "times"
    used = {node.value for item in items for node in item.walk() if node.kind == "name"}
    letter = next(each for each in map(Name, "ijk" + ascii_lowercase + "IJK") if each not in used)
    for length in range(longest, 0 if is_product else longest - 1, -1):
        last, found, start = items[after : after + length], list[tuple[Syntax, Syntax, Syntax]](), dots
        while (
            length
            and start >= (step := length + len(joint))
            and list(items[start - len(joint) : start]) == joint
        ):
            ends: set[tuple[Syntax, Syntax]] = set()
            general = _general(row(items[start - step : start - len(joint)]), row(last), letter, ends)
            if not general or len(ends) != 1:
                break
            found, start = [(general, *ends.pop()), *found], start - step
        if found and _is_run(found, items[max(start - 1, 0) : start], joint):
            whole = row(items[start : after + length])
            return (
                start,
                after + length,
                _item(*found[0], letter, joint).but(start=whole.start, end=whole.end),
            )
    return None


def _is_run(found: list[tuple[Syntax, Syntax, Syntax]], before: Items, joint: Items) -> bool:
    numbers = [int(low.children[0].value) for _, low, _ in found]
    if numbers != list(range(numbers[0], numbers[0] + len(numbers))) or numbers[0] > 2:
        return False
    if any((general, high) != (found[0][0], found[0][2]) for general, _, high in found):
        return False
    is_whole = all(item.kind in _ENDS for item in before)
    if joint and joint[0].kind == "sign":  # the first term must be whole, and have the sign of the others
        opening = before[0].value if before and before[0].kind == "sign" else "+"
        return is_whole and opening == joint[0].value
    if joint and joint[0].value == ",":  # 1, ..., n is a range, and no family
        return is_whole and bool(
            found[0][0].children[1:] or found[0][0].children[0].scripts or found[0][0].children[0].children
        )
    return not joint or joint[0].value in (r"\cdot", r"\times")


def _general(first: Syntax, last: Syntax, letter: Name, ends: set[tuple[Syntax, Syntax]]) -> Syntax | None:
    """The first term with a letter wherever it differs from the last. `ends` gathers those differences."""
    if first == last:
        return first
    number = first.children[0] if len(first.children) == 1 and not first.scripts else first
    is_whole = number.kind == "number" and number.value.isdigit() and number.scripts == ()
    if (
        is_whole
        and (first.kind, first.value) == (last.kind, last.value)
        and not last.scripts
        and shifted(last)
    ):
        ends.add((row([number]), row(last.children)))
        return first.but(children=(number.but(kind="name", value=letter),))
    if (
        first.kind == "number"
        and first.value.isdigit()
        and last.kind in ("name", "number")
        and first.scripts == last.scripts
    ):
        ends.add((row([first.but(scripts=())]), row([last.but(scripts=())])))
        return first.but(kind="name", value=letter)
    if (first.kind, first.value, len(first.children), len(first.scripts)) != (
        last.kind,
        last.value,
        len(last.children),
        len(last.scripts),
    ):
        return None
    pairs = zip(first.children + first.scripts, last.children + last.scripts, strict=True)
    parts = [part for pair in pairs if (part := _general(*pair, letter, ends))]
    if len(parts) < len(first.children + first.scripts):
        return None
    return first.but(
        children=tuple(parts[: len(first.children)]), scripts=tuple(parts[len(first.children) :])
    )


def _item(general: Syntax, low: Syntax, high: Syntax, letter: Name, joint: Items) -> Syntax:
    if joint and joint[0].value == ",":
        return join("listing", general, low, high, value=letter)
    place = low.children[0]
    start = join("_", place.but(kind="name", value=letter), place.but(kind="relation", value="="), place)
    kind = r"\sum" if joint and joint[0].kind == "sign" else r"\prod"
    operator = place.but(kind="operator", value=kind, scripts=(start, high.but(kind="^")))
    return join("group", operator, general.but(kind="group", value=("[", "]")), value=("(", ")"))
