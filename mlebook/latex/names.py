"""A name is a value: two spellings of one symbol are equal, and font, accent and label all count."""

from typing import NamedTuple

BOLD, UNKNOWN = r"\mathbf", "unknown"  # the second is the font of a command that nobody defined
Label = tuple["Name | str", ...]


class Name(NamedTuple):
    letter: str  # x, \theta, or a word such as RSS
    font: str = ""
    accents: tuple[str, ...] = ()
    lower: Label = ()
    upper: Label = ()
    primes: int = 0
    family: str = ""  # the script that holds its index: "_" for x_i, and "^" for x^{(i)}

    @property
    def stem(self) -> "Name":
        """Without its scripts."""
        return Name(self.letter, self.font, self.accents)

    @property
    def plain(self) -> "Name":
        """Without its scripts and accents."""
        return Name(self.letter, self.font)

    @property
    def whole(self) -> "Name":
        """The x of x_i."""
        return self._replace(family="") if self.family else self

    @property
    def members(self) -> "Name":
        """The x_i of x."""
        return self._replace(family="_")

    @property
    def is_word(self) -> bool:
        return len(self.letter) > 1 and self.letter[0] != "\\" and "_" not in self.letter

    @property
    def is_capital(self) -> bool:
        return not self.is_word and self.letter.lstrip("\\")[:1].isupper()

    @property
    def is_lower_case(self) -> bool:
        return not (self.font or self.is_word) and self.letter.lstrip("\\")[:1].islower()

    @property
    def labels(self) -> "list[Name]":
        """The names that are fixed into it, such as the r of w_r."""
        return [part for part in (*self.lower, *self.upper) if isinstance(part, Name)]

    def at(self, index: str) -> str:
        """In LaTeX, with this index if it is a family."""
        text = rf"\mathrm{{{self.letter}}}" if self.is_word else self.letter
        font = r"\boldsymbol" if self.font == BOLD and text[0] == "\\" else self.font
        for command in (font, *self.accents):
            text = f"{command}{{{text}}}" if command not in ("", UNKNOWN) else text
        lower = written((*self.lower, index) if self.family == "_" else self.lower)
        upper = f"({index})" if self.family == "^" else written(self.upper)
        scripts = (f"{mark}{{{script}}}" for mark, script in (("_", lower), ("^", upper)) if script)
        return text + "'" * self.primes + "".join(scripts)

    def __str__(self) -> str:
        return self.at(r"\cdot")


def written(label: Label) -> str:
    text = ""
    for part in map(str, label):
        runs_on = text[-1:].isalnum() and part[:1].isalnum() and ("\\" in text or text[-1].isdigit())
        text += f" {part}" if runs_on else part
    return text
