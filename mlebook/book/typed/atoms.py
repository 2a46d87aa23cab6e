"""Tidied text to atoms: brackets matched, and each run of letters taken as names or as a word of prose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mlebook.book.typed.characters import GRID, tidied
from mlebook.book.typed.glossary import Glossary
from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name
from mlebook.latex.spellings import FUNCTIONS, SYMBOLS
from mlebook.latex.tokens import MAX_NESTING


class Atom(NamedTuple):
    kind: str  # that of a token; or "group", "word", "letters", "sum", "slash", "suffix" or "newline"
    text: str  # LaTeX, or the word
    gap: bool = False  # whether a space comes before it
    inner: tuple["Atom", ...] = ()
    close: str = ""

    def walk(self) -> Iterator["Atom"]:
        yield self
        for atom in self.inner:
            yield from atom.walk()


_LEXEME = re.compile(
    rf"(?P<space>[^\S\n]+)|(?P<newline>\n)|(?P<other>{GRID}|\d+(?:\.\d+)?[eE][+-]?\d+)"
    r"|(?P<number>\d+(?:\.\d+)?|(?<![\w.)}])\.\d+)|(?P<word>i\.e\.?|e\.g\.?|w\.r\.t\.?|s\.t\.)"
    r"|(?P<suffix>_\{(?:hat|bar|tilde)\}|[_-](?:hat|bar|tilde))"
    r"|(?P<letters>[A-Za-z]+(?:'(?:s|t|re|ll|ve)\b|-(?!hat|bar|tilde)[a-z]{3,})?)"
    r"|(?P<symbol>\\[a-zA-Z]+|\\."
    r"|<=+>|=+>|-+>|[:<>!=]=|\|\||\.\.\.|.)"
)
_SYMBOLS = {
    **dict.fromkeys(["=>", "==>", "<=>", "<==>"], ("arrow", r"\implies")),
    **dict.fromkeys(["->", "-->", "→", r"\to", r"\rightarrow", r"\longrightarrow"], ("arrow", r"\to")),
    **dict.fromkeys(["==", ":=", "≔", r"\coloneqq", r"\equiv", "≡"], ("relation", "=")),
    **dict.fromkeys(["/", r"\div"], ("slash", "/")),
    **dict.fromkeys([r"\sum", "∑"], ("sum", r"\sum")),
    **dict.fromkeys([r"\quad", r"\qquad"], ("separator", r"\quad")),
    **dict.fromkeys(["?", "✓", "∎"], ("stop", ".")),
    "!=": ("relation", r"\ne"),
    r"\because": ("word", "because"),
    r"\mid": ("other", r"\mid"),
}
_GREEK = {
    text[1:]: text for text, (_, name) in SYMBOLS.items() if isinstance(name, Name) and name.letter == text
}
_CALLS = ["sqrt", "abs", "norm", "inv", "solve", "transpose", "dot", "outer", "pow", "mean", "avg", "logit"]
_KEYWORDS = {
    **{word: ("name", letter) for word, letter in _GREEK.items()},
    **{word: ("function", name) for word, name in FUNCTIONS.items()},
    **{word: ("function", word) for word in _CALLS},
    **{word: ("suffix", word) for word in ("hat", "bar", "tilde")},
    **dict.fromkeys(("lam", "lamda"), ("name", r"\lambda")),
    **dict.fromkeys(("nabla", "grad"), ("operator", r"\nabla")),
    "const": ("name", "const"),
    "sum": ("sum", "sum"),
    "prod": ("operator", r"\prod"),
}
_SPOKEN = {
    "plus": ("sign", "+"),
    "minus": ("sign", "-"),
    "times": ("times", "*"),
    "equals": ("relation", "="),
}
# English that can also be spelt from a question's letters, or that names a function.
_ENGLISH = re.compile(
    r"(?i)a|i|a[mnst]|[bhmw]e|by|my|i[nst]|and|add|[bc]ut|can|[gl]et|[su]se|the|has|sum|mean|log|norm|max|min"
    r"|solve|transpose|dot|bar|hat|logistic|sigmoid|logit|trace|var"
)
_TRANSPOSE = re.compile(r"'|\^T|\^\\top")
_OPERATORS = ("sign", "times", "slash", "script")
_CLOSERS = {"(": ")]", "[": "])", "{": "}", r"\{": (r"\}",), r"\langle": (r"\rangle",)}


def atoms(text: str, names: Glossary) -> list[Atom]:
    text = tidied(text)
    own = {letter: letter for letter in re.findall(r"(?<![\w\\^{])([a-hm-zA-HJ-Z]) ?=", text)}
    names = replace(names, letters=own | names.letters)  # the answer may define letters of its own
    flat = list(_lexed(text, names))
    found: list[Atom] = []
    for at, atom in enumerate(flat):
        if atom.kind == "letters":
            found += _resolved(atom, found[-2:], flat[at + 1 : at + 3], names)
        elif atom.kind == "number" and not atom.gap and found and found[-1].kind == "name":
            found[-1:] = _numbered(found[-1], atom, found[-2:-1], names)
        else:
            found.append(atom)
    return _grouped(_with_ones(found))


def _lexed(text: str, names: Glossary) -> Iterator[Atom]:
    gap = False
    for found in _LEXEME.finditer(text):
        kind, lexeme = found.lastgroup or "", found[0]
        if kind == "symbol":
            yield Atom(*_symbol(lexeme, names), gap)
        elif (
            kind == "letters" and not lexeme.isalpha() and _split(first := re.split("['-]", lexeme)[0], names)
        ):
            rest = lexeme[len(first) :]  # c-alpha and X't are formulas; log-odds is not
            is_formula = _split(rest[1:], names)
            yield from (
                [Atom(kind, first, gap), *_lexed(rest, names)] if is_formula else [Atom("word", lexeme, gap)]
            )
        elif kind != "space":
            yield Atom(kind, lexeme.strip("_-{}") if kind == "suffix" else lexeme, gap)
        gap = kind == "space"


def _symbol(lexeme: str, names: Glossary) -> tuple[str, str]:
    if lexeme in ("Σ", r"\Sigma") and not names.knows(r"\Sigma"):
        return "sum", r"\sum"
    if lexeme in _SYMBOLS:
        return _SYMBOLS[lexeme]
    kind, value = SYMBOLS.get(lexeme, ("letters" if lexeme.isalpha() else "other", lexeme))
    if isinstance(value, Name):
        return ("other", str(value)) if value.font else (kind, names.letter(value.letter))
    if kind == "words":
        return "word", value
    return ("other", lexeme) if kind in ("unread", "infix") else (kind, value)


def _split(run: str, names: Glossary) -> list[tuple[str, str]]:
    """The keywords and the question's letters that spell it, longest first; none if it cannot be spelt."""
    ways: dict[int, list[tuple[str, str]]] = {len(run): []}
    for start in reversed(range(len(run)) if len(run) <= 40 else ()):
        for end in sorted(ways, reverse=True):
            if piece := _piece(run, start, end, names):
                ways[start] = piece + ways[end]
                break
    return ways.get(0, [])


def _piece(run: str, start: int, end: int, names: Glossary) -> list[tuple[str, str]]:
    text = run[start:end]
    stem = names.letter(_GREEK.get(text[:-1], text[:-1]))
    if names.indexed.get(stem) == text[-1]:  # xi is x_i
        return [("name", stem), ("script", "_"), ("name", text[-1])]
    if text[-1] == "T" and stem in names.arrays and not names.knows("T"):
        return [("name", stem), ("script", "^"), ("name", "T")]
    if names.knows(text) or text == "e" or (text == "d" and start == 0):
        return [("name", names.letter(text))]
    kind, value = _KEYWORDS.get(text) or _KEYWORDS.get(text.lower() if len(text) > 1 else "", ("", ""))
    if kind == "name" and text[0].isupper() and not names.knows(value) and names.knows(value.lower()):
        value = value.lower()  # a phone has put a capital at the start of the line
    return [(kind, names.letter(value) if kind == "name" else value)] if kind else []


def _resolved(atom: Atom, before: Sequence[Atom], after: Sequence[Atom], names: Glossary) -> list[Atom]:
    run, last = atom.text, before[-1] if before else Atom("newline", "")
    pieces = _split(run, names)
    if last.kind == "script" and last.text != "'" and not atom.gap:
        pieces = _in_script(run, last.text, pieces, names)
    elif run in _SPOKEN and after and not _is_prose(after[0], names) and after[0].kind != "separator":
        pieces = [_SPOKEN[run]]
    elif _is_word(atom, pieces, last, after[0] if after else Atom("newline", ""), names):
        return [atom._replace(kind="word")]
    elif not pieces:
        is_product = (
            len(run) <= 2
            or last.text == "'"
            or (len(run) == 3 and run.islower() and not re.search("[aeiou]", run))
        )
        pieces = [("name", each) for each in (run if is_product else [run])]
    return [Atom(kind, text, atom.gap and not at) for at, (kind, text) in enumerate(pieces)]


def _in_script(run: str, mark: str, pieces: list[tuple[str, str]], names: Glossary) -> list[tuple[str, str]]:
    """In X^TWy and x_iy_i the script is one letter; in θ_new it is the word."""
    rest = _split(run[1:], names)
    if run[0] in ("T" if mark == "^" else "ijkl") and rest and run not in _KEYWORDS:
        return [("name", run[0]), *rest]
    if mark == "_" and len(pieces) != 1:
        return [("name", run)]
    return pieces or [("name", each) for each in run]


def _is_word(atom: Atom, pieces: list[tuple[str, str]], last: Atom, following: Atom, names: Glossary) -> bool:
    leads_words = _is_prose(following, names) and following.gap
    is_dash = last.text == "-" and atom.gap and last.gap and leads_words and not pieces
    if _is_operand(atom, last, following) and not is_dash:
        return False
    if len(atom.text) > 1 and not pieces:
        return last.text != "{" or following.text != "}"
    return bool(_ENGLISH.fullmatch(atom.text)) and _is_english(atom, pieces, last, following, leads_words)


def _is_operand(atom: Atom, last: Atom, following: Atom) -> bool:
    touches = (*_OPERATORS, "open", "suffix", "number", "name")
    return (
        (last.kind in _OPERATORS and last.text != "'")
        or (last.kind in ("name", "number", "script") and not atom.gap)
        or following.kind in ("times", "slash")
        or (following.kind in touches and following.text != "!" and not following.gap)
    )


def _is_english(
    atom: Atom, pieces: list[tuple[str, str]], last: Atom, following: Atom, leads_words: bool
) -> bool:
    """For a word that could be mathematics too, its neighbours decide."""
    if pieces and pieces[0][0] in ("function", "sum"):
        return leads_words or following.kind in ("relation", "separator", "stop", "newline", "close")
    if len(atom.text) == 1:
        return leads_words and last.kind in ("word", "newline", "separator", "stop")
    return leads_words or last.kind == "word" or (last.kind != "relation" and atom.gap and following.gap)


def _is_prose(atom: Atom, names: Glossary) -> bool:
    is_long = atom.kind == "letters" and len(atom.text) > 1
    pieces = _split(atom.text, names) if is_long else []
    is_english = _ENGLISH.fullmatch(atom.text) and pieces and pieces[0][0] == "name"
    return atom.kind == "word" or (is_long and (not pieces or bool(is_english)))


def _numbered(name: Atom, number: Atom, before: Sequence[Atom], names: Glossary) -> list[Atom]:
    """m1 is m_1 if the question has one. Otherwise t2 is nothing that it has: a pasted t² looks so too."""
    if before and before[0].kind == "script" and before[0].text != "'":
        return [name, number]
    if f"{name.text}_{number.text}" in names.labelled:
        return [name, Atom("script", "_"), number]
    return [name._replace(text=name.text.lstrip("\\") + number.text)]


def _with_ones(flat: list[Atom]) -> list[Atom]:
    """The 1 of X'1 and 1'y is a column of ones."""
    texts = ["", "", *(atom.text for atom in flat), "", ""]
    for at, atom in enumerate(flat):
        before, after = "".join(texts[at : at + 2]), "".join(texts[at + 3 : at + 5])
        is_beside = _TRANSPOSE.match(after) or (_TRANSPOSE.fullmatch(before.lstrip("X")) and after[:1] != "/")
        if atom.text == "1" and is_beside:
            flat[at] = Atom("name", r"\mathbf{1}", atom.gap)
    return flat


def _grouped(flat: Sequence[Atom]) -> list[Atom]:
    """A bracket with no partner is left for the reader to point at."""
    levels: list[list[Atom]] = [[]]  # each but the first begins with its bracket
    for atom in flat:
        if atom.kind == "open":
            levels.append([atom])
        elif atom.kind == "close" and levels[1:] and atom.text in _CLOSERS[levels[-1][0].text]:
            opener, *inner = (each for each in levels.pop() if each.kind != "newline")
            levels[-1].append(Atom("group", opener.text, opener.gap, _with_bars(inner), atom.text))
        else:
            levels[-1].append(atom)
        if len(levels) > MAX_NESTING:
            raise NotationError(f"brackets are nested more than {MAX_NESTING} deep")
    return list(_with_bars([atom for level in levels for atom in level]))


def _with_bars(row: Sequence[Atom]) -> tuple[Atom, ...]:
    """A bar closes the last one like it. One that is left over means "given" or "evaluated at"."""
    found: list[Atom] = []
    opened: dict[str, int] = {}
    for atom in row:
        if atom.kind == "bar" and (at := opened.pop(atom.text, len(found))) < len(found) - 1:
            found[at:] = [Atom("group", atom.text, found[at].gap, tuple(found[at + 1 :]), atom.text)]
            continue
        if atom.kind in ("bar", "relation", "newline"):
            opened = opened | {atom.text: len(found)} if atom.kind == "bar" else {}
        found.append(atom)
    return tuple(found)
