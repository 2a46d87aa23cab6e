"""How a letter's scripts divide into label, index and power, and what a left side introduces."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from mlebook.latex.names import BOLD, Name, written
from mlebook.latex.syntax import Syntax, join, row
from mlebook.notation.chains import is_letter
from mlebook.notation.sets import labelled, shifted
from mlebook.notation.survey import ENCLOSING, word_at

_COUNTERS = {*map(Name, "ijklmnrstKLNT"), Name(r"\tau"), Name(r"\ell")}


@dataclass(frozen=True)
class Head:
    """The left side of a declaration or a definition."""

    name: Name
    indices: tuple[Name, ...]
    squared: bool = False
    parameters: tuple[Syntax, ...] | None = None  # None unless it is a function
    signature: str = ""
    subscript: Syntax | None = None  # the θ of h_θ(x)


@dataclass(frozen=True)
class Vocabulary:
    letters: frozenset[Name]  # the index letters
    sizes: frozenset[Name] = frozenset()
    arrays: frozenset[Name] = frozenset()  # the families, and the x_i of each vector x
    words: frozenset[Name] = frozenset()
    values: frozenset[Name] = frozenset()
    functions: Mapping[Name, frozenset[str]] = field(default_factory=dict)  # each with its signatures

    def knows(self, name: Name) -> bool:
        return name in self.values or name in self.functions

    @cached_property
    def _marked(self) -> set[tuple[Name, object]]:
        """The superscripts and primes that are part of some name."""
        known = (*self.values, *self.functions, *self.letters)
        return {(name.stem, mark) for name in known for mark in (name.upper, name.primes) if mark}

    def function(self, name: Name) -> Name | None:
        """The function that a written name is: h(x) may be short for h_θ(x)."""
        options = [name] if name.family or self.knows(name) else [name, name.members]
        return next((each for each in options if each in self.functions), None)

    def joined(self, items: Sequence[Syntax]) -> list[Syntax]:
        """With the letters of each defined word, such as RSS, made one name."""
        found, at = [], 0
        while at < len(items):
            run = word_at(items[at : at + 12]) if self.words else None
            fitting = [word for word in self.words if run and run.letter.startswith(word.letter)]
            word = max(fitting, key=lambda each: len(each.letter), default=None)
            last = at + (len(word.letter) if word else 1) - 1
            found.append(items[last].but(value=word, start=items[at].start) if word else items[at])
            at = last + 1
        return found

    def name(self, item: Syntax, is_head: bool = False) -> tuple[Syntax, list[Syntax]]:
        """The name with its labels, its indices as children, and the powers and marks left over."""
        if not item.scripts:
            return item, []
        scripts, name = list(separated(item.scripts)), item.value
        lower, upper = (next((each for each in scripts if each.kind == mark), None) for mark in "_^")
        rest = [each for each in scripts if each is not lower]
        indices: tuple[Syntax, ...] = ()
        if upper and (found := self._superscript(name, upper)):
            name, indices = found
            rest.remove(upper)
        primes = sum(each.kind == "'" for each in rest)
        if primes and rest[0].kind == "'" and (is_head or (item.value, primes) in self._marked):
            name, rest = name._replace(primes=primes), [each for each in rest if each.kind != "'"]
        if lower:
            name, below = self._subscript(name, lower, is_head)
            indices += below
        absorbed = (each.end for each in scripts if each not in rest)
        end = max(absorbed, default=scripts[0].start) if rest else item.end
        return item.but(value=name, children=indices, scripts=(), end=end), rest

    def _superscript(self, name: Name, upper: Syntax) -> tuple[Name, tuple[Syntax, ...]] | None:
        """A star or a word is a label. In brackets, so is a count of iterations, unless it is an index."""
        item, label = upper.only(), name._replace(upper=upper.spelled())
        if (name, label.upper) in self._marked or upper.is_just("*"):
            return label, ()
        if name == Name("e") and not self.knows(name) and name._replace(family="^") not in self.values:
            return None
        if item.value != ("(", ")") or item.scripts:
            is_word = item.kind == "name" and item.value.is_word and not item.scripts
            return (label, ()) if is_word and not self.knows(item.value) else None
        found, family = places(item), name._replace(family="^")
        if found and family in self.arrays and not found[0].is_just("0"):
            return family, found
        return (label, ()) if _marks_an_iterate(item) else None

    def _subscript(self, name: Name, lower: Syntax, is_head: bool) -> tuple[Name, tuple[Syntax, ...]]:
        label, family = name._replace(lower=lower.spelled()), name if name.family else name.members
        if self.knows(label):
            return label, ()
        found = places(lower) or ()
        if family in self.functions and not found:
            return family, (row(lower.children),)  # an argument, as in h_{2θ}(x)
        is_array = name.family or any(each in self.arrays or each in self.functions for each in twins(family))
        if is_array and found and not found[0].is_just("0") and all(map(self._is_place, found)):
            return family, found
        indices = tuple(each for each in found if self._is_index(each, is_head))
        if not indices:
            return label, ()
        rest = tuple(symbol for each in found if each not in indices for symbol in each.spelled())
        return family._replace(lower=rest), indices

    def _is_place(self, place: Syntax) -> bool:
        return place.kind != "name" or place.value.is_lower_case or place.value in self.sizes | self.letters

    def _is_index(self, place: Syntax, is_head: bool) -> bool:
        """Of a name that is no known array. x_1 is a name of its own only if the setting has it."""
        if place.kind == "number":
            return not is_head and place.value != "0"
        return (place.children[0] if place.kind == "shift" else place).value in self.letters

    def head(self, side: Syntax) -> Head | None:
        """The side as something to declare or define; None for any other form, such as x_1 of a vector x."""
        item, *rest = self.joined(side.children) or [side]
        if item.kind != "name" or rest[1:]:
            return None
        name, scripts = self.name(item, is_head=True)
        squared = [each.spelled() for each in scripts] == [("2",)] and scripts[0].kind == "^"
        sizes = self.sizes - self.letters
        indices = tuple(
            leaf.value for leaf in name.children if leaf.kind == "name" and leaf.value not in sizes
        )
        if (scripts and not squared) or len(set(indices)) < len(name.children):
            return None
        if not rest:
            return Head(name.value, indices, squared)
        return None if squared else _function_head(name.value, indices, item.script("_"), rest[0])


def _function_head(name: Name, indices: tuple[Name, ...], lower: Syntax | None, group: Syntax) -> Head | None:
    if group.value not in ENCLOSING[:2] or group.scripts:
        return None
    parameters, signature = arguments(group)
    if not all(each.only().kind in ("name", "listing") for each in parameters):
        return None
    if lower and not indices and _is_parameter(lower.only()):
        return Head(name._replace(lower=()).members, (), False, parameters, signature, row(lower.children))
    return Head(name, indices, False, parameters, signature)


def _marks_an_iterate(bracket: Syntax) -> bool:
    """Whether a superscript is like (old), (*) or (t + 1), and so is no power."""
    kinds = [item.kind for item in bracket.children]
    if kinds in (["name"], ["words"], ["times"]):
        return True
    is_count = all(node.value in _COUNTERS for node in bracket.walk() if node.kind == "name")
    return is_count and set(kinds) <= {"name", "number", "sign"} and kinds[:1] in (["name"], ["number"])


def _is_parameter(item: Syntax) -> bool:
    """Whether a function's subscript is an argument, as a Greek or bold letter is, and not a label."""
    name = item.value if item.kind == "name" else Name("")
    return name.letter[:1] == "\\" or name.font == BOLD or name.letter in ("u", "v", "w")


def twins(name: Name) -> list[Name]:
    """The name, and the same in bold and with an arrow: their components are often written plain."""
    if name.font:
        return [name]
    return [name, name._replace(font=BOLD), name._replace(accents=(r"\vec", *name.accents))]


def places(script: Syntax) -> tuple[Syntax, ...] | None:
    """The letters and numbers of a script such as `ij`, `i,j`, `i1` or `i+1`; None for anything else."""
    found: list[Syntax] = []
    for part in script.split(lambda item: item.is_just(","))[0]:
        name, offset = shifted(part) or (None, 0)
        if name and offset and is_letter(name):
            found.append(join("shift", name, value=offset, over=(part,)))
        elif part.children and all(
            is_letter(item) or (item.kind == "number" and item.value.isdigit() and not item.scripts)
            for item in part.children
        ):
            found += [
                item.but(value=labelled(item), scripts=()) if item.scripts else item for item in part.children
            ]
        else:
            return None
    return tuple(found)


def arguments(group: Syntax) -> tuple[tuple[Syntax, ...], str]:
    r"""A call's arguments, and its signature: `p(y \mid x; \theta)` and `p(x)` are different functions."""
    parts, marks = group.split(lambda item: item.kind == "separator")
    found, signature = list[Syntax](), ""
    for part, mark in zip(parts, [*(each.value for each in marks), ""], strict=True):
        inner, (sides, signs) = part.only(), part.sides()
        if inner.value == ("(", ")") and inner.parts()[1:] and not inner.scripts:
            more, own = arguments(inner)
            found += more
        elif [sign.value for sign in signs] == ["="] and sides[1].only().kind == "name":
            found.append(sides[1])  # P(Y = y) is a function of y
            own = f"{written(sides[0].spelled())}=."
        elif signs:
            own = written(part.spelled())  # P(y = 1 | x) is a function of x alone
        else:
            found.append(part)
            own = "."
        signature += own + mark
    return tuple(found), signature


def separated(scripts: Iterable[Syntax]) -> Iterator[Syntax]:
    r"""Write x^{(i)\top}, A^{-\top} and g^{\prime} as the separate marks that they stand for."""
    for script in scripts:
        *front, last = script.children if script.kind == "^" and script.children else (script,)
        if all(item.value == r"\prime" for item in (*front, last)):
            yield from [script.but(kind="'", value="'", children=())] * (len(front) + 1)
        elif len(front) == 1 and (
            last.value == r"\top" or (last.value == Name("T") and front[0].value in ("*", ("(", ")")))
        ):
            one = [last.but(kind="number", value="1")] if front[0].value == "-" else []
            yield script.but(children=(*front, *one))
            yield script.but(children=(last,))
        else:
            yield script
