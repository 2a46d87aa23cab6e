"""Cut a display into clauses: its separate formulas, with their rows joined and their remarks set apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax, join, row
from mlebook.latex.tokens import JOINING_WORDS

_JOINTS = ("gap", "break", "arrow", "words", "stop")
_AWAITING = ("relation", "sign", "times", "function")


@dataclass
class Clause:
    """Sides with a sign between each two. The first side is empty if the clause continues an earlier one."""

    items: list[Syntax]
    joints: list[Syntax]  # the breaks, commas, arrows and words since the formula before
    row: int
    rows: dict[int, int] = field(default_factory=dict)  # the row of each sign, by its position in the text
    after: list[Syntax] = field(default_factory=list)  # words that follow it and lead to no other formula
    is_aside: bool = False  # in brackets beside a formula, as in (x > 0)

    @property
    def whole(self) -> Syntax:
        return row(self.items)

    @property
    def words(self) -> str:
        return " ".join(joint.value for joint in self.joints if joint.kind == "words").lower()

    @property
    def arrow(self) -> Syntax | None:
        return next((joint for joint in self.joints if joint.kind == "arrow"), None)

    @property
    def is_quoted(self) -> bool:
        r"""Whether it stands inside a \text."""
        return any(joint.kind == "words" and joint.end > self.items[0].start for joint in self.joints)

    @property
    def is_related(self) -> bool:
        return bool(self.rows)

    def follows(self, *kinds: str) -> bool:
        return any(joint.kind in kinds for joint in self.joints)


def clauses(formula: Syntax) -> list[Clause]:
    pieces = list(_pieces(list(_unwrapped(formula)), [], 0))
    found: list[Clause] = []
    main = None  # the clause that a later row continues, whatever conditions stand between
    is_left_alone = False  # whether the writer puts a left side in a row of its own
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        is_new_row = piece.follows("break")
        current = main if is_new_row else found[-1] if found else None
        leads = following is not None and _is_left_side(piece, following, is_left_alone or not found)
        if current and _continues(current, piece, leads):
            if piece.items[0].kind != "relation":
                current.items += [joint for joint in piece.joints if joint.kind == "separator"][:1]
            current.items += piece.items
            current.rows |= piece.rows
            current.after = piece.after
            continue
        found.append(piece)
        if is_new_row or not main or piece.arrow:
            main, is_left_alone = piece, bool(leads and following and following.follows("break"))
    return found


def _unwrapped(formula: Syntax) -> Iterator[Syntax]:
    """An array, or a brace, that only lays out equations is no part of them."""
    is_related = any(item.kind == "relation" for item in formula.children)
    for item in formula.children:
        is_layout = item.kind == "grid" and item.value in ("array", "cases", "matrix") and not is_related
        if is_layout and any(each.kind == "relation" for each in item.children):
            yield from _unwrapped(item)
        else:
            yield item


def _pieces(items: list[Syntax], joints: list[Syntax], number: int) -> Iterator[Clause]:
    """What stands between two joints, in row `number` and onwards."""
    last: Clause | None = None
    own: list[Syntax] = []
    for at, item in enumerate([*items, Syntax("break")]):
        before = (own or (last.items if last else []))[-1:]
        if item.kind == "words" and _is_name(item, before, own, items[at + 1 : at + 4]):
            item = item.but(kind="name", value=Name(item.value))
        if item.kind not in _JOINTS and not item.is_just(",", ";"):
            own.append(item)
            continue
        if _is_set_apart(last, joints, own, item) and (aside := _aside(own[0], joints, number)) is not None:
            yield from aside
        elif own:
            rows = {each.start: number for each in own if each.kind == "relation"}
            last = Clause(own, joints, number, rows)
            yield last
            joints = []
        own, joints = [], [*joints[-8:], item]
        number += item.kind == "break"
        if last and item.kind == "break":
            last.after += [joint for joint in joints if joint.kind == "words"]
            joints = [joint for joint in joints if joint.kind != "words"]


def _is_set_apart(last: Clause | None, joints: list[Syntax], own: list[Syntax], following: Syntax) -> bool:
    """Whether it is one item at the end of a row, with a gap between it and a finished formula."""
    is_finished = last is not None and last.items[-1].kind not in _AWAITING
    is_after_a_gap = bool(joints) and joints[-1].kind == "gap"
    return is_finished and is_after_a_gap and len(own) == 1 and following.kind != "gap"


def _is_name(words: Syntax, before: list[Syntax], own: list[Syntax], following: list[Syntax]) -> bool:
    r"""Whether \text{log odds} stands where only a quantity can."""
    if not re.fullmatch(r"[^\W\d][\w -]*", words.value):
        return False
    after = next((item for item in following if item.kind != "gap"), words)
    is_operand = bool(before) and before[0].kind in _AWAITING
    if is_operand or words.scripts or (not before and not own and after.kind == "relation"):
        return True
    are_joining = [bool(JOINING_WORDS.fullmatch(word)) for word in words.value.lower().split()]
    next_kind = following[0].kind if following else "break"
    if next_kind in ("group", "sign", "times") and not (are_joining[0] or are_joining[-1]):
        return True
    return not any(are_joining) and bool(own or next_kind not in _JOINTS)


def _aside(item: Syntax, joints: list[Syntax], number: int) -> list[Clause] | None:
    """The clauses of a note at the end of a row: none for (3.1) or a word, and one for (x > 0)."""
    if item.scripts or (item.value not in (("(", ")"), ("[", "]")) and item.kind != "name"):
        return None
    if item.kind == "name":
        return [] if item.value.is_word and item.source.startswith(r"\text") else None
    if any(each.kind == "relation" for each in item.children):
        opening = join("words", value="", over=(joints[-1],))
        inside = list(_pieces(list(item.children), [*joints, opening], number))
        for piece in inside:
            piece.is_aside = True
        return inside
    is_note = re.search(r"\\(?:text|because|eqref|ref)", item.text[item.start : item.end]) or re.fullmatch(
        r"[^\w*]*(?:[\d.*]+[a-z]?|star|ast|dagger)\W*",
        item.source.replace(r"\left", "").replace(r"\right", ""),
    )
    return [] if is_note else None


def _is_left_side(piece: Clause, following: Clause, is_left_alone: bool) -> bool:
    """Whether its relation comes in a later piece, as in `a &= b`, `a, b > 0` or a row to itself."""
    if piece.is_related or following.follows("arrow", "words"):
        return False
    if following.follows("break"):
        return following.items[0].kind == "relation" and is_left_alone and piece.items[0].kind != "sign"
    return following.items[0].kind == "relation" or following.follows("separator")


def _continues(clause: Clause, piece: Clause, leads: bool) -> bool:
    last, first = clause.items[-1], piece.items[0]
    if piece.arrow:
        return False
    if first.kind in ("relation", "times") or first.value == "+":
        return True
    if piece.follows("words"):
        return first.value == "-" and not piece.is_related
    if last.kind in _AWAITING:
        return True
    if piece.follows("separator"):  # the commas of `a, b > 0` and `i = 1, ..., n` do not end a clause
        is_counting = last.kind == "number" or last.value == r"\dots"
        is_listed = first.kind == "number" or r"\dots" in (first.value, last.value)
        return not clause.is_related or (is_counting and is_listed and not piece.is_related)
    if not (piece.is_related or leads):
        return not piece.follows("stop")
    is_indented = [joint.kind for joint in piece.joints[-2:]] == ["gap", "gap"] and piece.follows("break")
    return first.value == "-" and (is_indented or not clause.is_related)


def cells(grid: Syntax) -> list[list[Syntax]]:
    """The entries of a matrix, or of cases, line by line."""
    lines = [line for line in grid.split(lambda item: item.kind == "break")[0] if line.children]
    return [
        [
            cell.but(children=tuple(item for item in cell.children if item.kind != "gap"))
            for cell in line.split(lambda item: item.kind == "gap" and item.value == "&")[0]
        ]
        for line in lines
    ]
