"""An answer's formulas, each with its line and the words round it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mlebook.book.typed.atoms import Atom

Side = tuple[Atom, ...]
_JOINTS = ("word", "separator", "stop", "arrow", "newline")
_AWAITING = ("relation", "sign", "times", "slash")


@dataclass(eq=False)
class Formula:
    """Sides with a relation between each two. The first is empty if words stand for it, as in `slope = 2`."""

    lead: str  # the words, stops and arrows since the formula before, or since the start of the line
    is_bracketed: bool  # in a remark
    sides: list[Side] = field(default_factory=list)
    signs: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # of each side
    tail: str = ""  # the word that follows it directly


def formulas(atoms: Sequence[Atom], joins_minus: bool = False) -> list[Formula]:
    """If `joins_minus`, a line such as `-2x` is the rest of the line above. `- 2x` always is."""
    found: list[Formula] = []
    lead: list[Atom] = []
    is_open = False
    for atom, line, is_bracketed in _placed(atoms, joins_minus):
        if atom.kind in _JOINTS:
            if is_open and atom.kind == "word":
                found[-1].tail = atom.text.lower()
            lead, is_open = [] if atom.kind == "newline" else [*lead[-12:], atom], False
            continue
        if not is_open:
            main = next((each for each in reversed(found) if not each.is_bracketed), None)
            is_labelled = bool(lead) and lead[-1].kind == "word"
            if main and atom.kind == "relation" and not is_labelled and not is_bracketed:
                found.append(found.pop(found.index(main)))
                main.tail = ""
            else:
                words = " ".join(each.text.lower() for each in lead)
                if found and words in ("and", ", and"):  # `where a = 1 and b = 2`
                    words = f"{found[-1].lead} and"
                found.append(Formula(words, is_bracketed, [()], [], [line]))
            lead, is_open = [], True
        _extend(found[-1], atom, line)
    return found


def _extend(formula: Formula, atom: Atom, line: int) -> None:
    if atom.kind == "relation":
        formula.sides.append(())
        formula.signs.append(atom.text)
        formula.lines.append(line)
    else:
        formula.sides[-1] += (atom,)


def _placed(atoms: Sequence[Atom], joins_minus: bool) -> Iterator[tuple[Atom, int, bool]]:
    """Each atom with its line, less the breaks that fall inside a formula, and with remarks opened up."""
    line, last = 1, Atom("newline", "")
    for at, atom in enumerate(atoms):
        rest = atoms[at + 1 : at + 60]
        if atom.kind == "newline" or atom.text == r"\quad":
            if not _runs_on(last, rest, joins_minus or atom.kind != "newline"):
                yield atom, line, False
            line += atom.kind == "newline"
            continue
        if _is_remark(atom, last):
            yield Atom("separator", "("), line, True
            yield from ((each, line, True) for each, _, _ in _placed(atom.inner, joins_minus))
            atom = Atom("separator", ")")
        elif atom.text == "-" and rest and rest[0].kind == "word":
            atom = Atom("separator", ",")
        elif atom.text == "!" and last.kind == "word":
            atom = Atom("stop", ".")
        if atom.text == "{" and any(each.kind == "relation" for each in atom.inner) and last.kind != "script":
            yield from ((each, line, False) for each, _, _ in _placed(atom.inner, joins_minus))  # \boxed
        else:
            yield atom, line, False
        last = atom


def _runs_on(last: Atom, rest: Sequence[Atom], joins_minus: bool) -> bool:
    if last.kind in _JOINTS or not rest:
        return False
    if last.kind in _AWAITING or rest[0].kind in ("times", "slash") or rest[0].text == "+":
        return True
    own = rest[: next((at for at, each in enumerate(rest) if each.kind in _JOINTS), len(rest))]
    if rest[0].text != "-" or not own[1:] or any(each.kind == "relation" for each in own):
        return False
    return joins_minus or own[1].gap


def _is_remark(atom: Atom, last: Atom) -> bool:
    is_worded = any(each.kind in ("word", "relation") for each in atom.inner)
    is_apart = atom.gap or last.kind in _JOINTS
    return atom.kind == "group" and atom.text in "([" and is_worded and is_apart
