"""Names for the parts of a formula: the user's own, and new ones where a lecturer would bring one in."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

from mlebook.latex.errors import NotationError
from mlebook.latex.syntax import Syntax, without_layout
from mlebook.modelling.lowering import Lowering
from mlebook.modelling.terms import Ix, Term, rename, renumbered, without_names
from mlebook.notation import Setting

_LETTERS = ["z", "u", "v", "w", "q", "r", "s", "h", "a", "b", "c", "g", r"\eta", r"\xi", r"\zeta", r"\omega"]


class Label(NamedTuple):
    """How a name is written: text, with a number in each place where one of its indices goes."""

    pieces: tuple[str | int, ...] = ()
    is_call: bool = False


class Names:
    def __init__(self, setting: Setting, texts: Iterable[str], order: list) -> None:
        self.setting, self.order = setting, order  # the sizes, in the order that their indices are written
        plain = re.sub(r"\\(math(bb|rm|cal)|text|operatorname)\s*\{[^{}]*\}", "", " ".join(texts))
        self.taken = set(re.findall(r"\\[A-Za-z]+|[A-Za-z]", plain))
        self.invented: dict[Term, tuple[Term, str]] = {}  # by body, the name and what it means
        self._read: dict[str, tuple[Term, dict[str, Ix]] | None] = {}

    def spare(self, *wanted: str) -> str:
        """A symbol that is not in use."""
        numbered = (rf"\mathrm{{{first}{second}}}" for first in "UVW" for second in "abcdefghijklmnop")
        letter = next(
            each for options in (wanted, _LETTERS, numbered) for each in options if each not in self.taken
        )
        self.taken.add(letter)
        return letter

    def invent(self, body: Term, meaning: str, *wanted: str) -> Term:
        general, back = renumbered(body)
        if general not in self.invented:
            indices = tuple(sorted(general.free, key=lambda each: (self.order.index(each.size), each)))
            script = ("_{", *range(len(indices)), "}") if indices else ()
            label = Label((self.spare(*wanted), *script))
            self.invented[general] = Term("named", general, data=label, indices=indices), meaning
        return rename(self.invented[general][0], back)

    def keep(self, written: Syntax, body: Term, plain: Lowering) -> Term:
        """The body under the name that it was written by, if that name means the same outside its place."""
        is_density = written.kind == "apply" and written.value[0].endswith(" density")
        if (written.kind == "apply" and not is_density) or not (alone := self._alone(written.source, plain)):
            return body
        general, letters = alone
        target = without_names(body)
        places = {index for part in target.walk() for index in part.indices if index.base in target.free}
        for indices in permutations(sorted(places | target.free), len(letters)):
            if rename(general, dict(zip(letters.values(), indices, strict=True))) == target:
                label = Label(_pieces(written, list(letters)), written.kind != "name")
                return Term("named", body, data=label, indices=indices)
        return body

    def _alone(self, source: str, plain: Lowering) -> tuple[Term, dict[str, Ix]] | None:
        if source not in self._read:
            self._read[source] = None
            with suppress(NotationError):
                (term,), env, place = plain.open(self.setting.expression(source).claim.left)
                if not any(place) and len(env) <= 3:
                    self._read[source] = term, {index.letter: at for index, at in env.items()}
        return self._read[source]


def _pieces(written: Syntax, letters: list[str]) -> tuple[str | int, ...]:
    gaps = sorted(
        (leaf.start, leaf.end, letters.index(str(leaf.value)))
        for leaf in written.walk()
        if leaf.kind == "name" and str(leaf.value) in letters and not leaf.children
    )
    text = written.text
    for start, end, at in reversed(gaps):
        text = f"{text[:start]}§{at}{text[end:]}"
    grown = len(text) - len(written.text)
    marked = without_layout(written.but(text=text, end=written.end + grown).source)
    marked = re.sub(r"_\s*(§\d)", r"_{\1}", marked)
    return tuple(int(each) if at % 2 else each for at, each in enumerate(re.split(r"§(\d)", marked)))
