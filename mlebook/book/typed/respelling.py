"""A side's atoms as LaTeX. Plain text leaves open how far a slash, a power or a function reaches.

Each such place is a choice. The reasonable choices are those that a careful reader might make; the remote
ones, such as 1/(t + 1) for `1/t+1`, only a hasty writer might mean. What the LaTeX means is the reader's job.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count, islice, takewhile
from typing import NamedTuple, TypeVar

from mlebook.book.typed.atoms import Atom
from mlebook.book.typed.glossary import Glossary
from mlebook.latex.errors import NotationError
from mlebook.latex.spellings import FUNCTIONS, SYMBOLS

MAX_READINGS = 16
MAX_REMOTE = 8
MAX_WORK = 30_000  # symbols spelt, in all readings
_FORMS = {
    ("sqrt", 1): r"\sqrt{#1}",
    ("abs", 1): r"\left| #1 \right|",
    ("norm", 1): r"\left\| #1 \right\|",
    ("inv", 1): "(#1)^{-1}",
    ("solve", 1): "(#1)^{-1}",
    ("solve", 2): "(#1)^{-1} (#2)",
    ("transpose", 1): r"(#1)^\top",
    ("dot", 2): r"(#1) \cdot (#2)",
    ("outer", 2): r"(#1) (#2)^\top",
    ("pow", 2): "(#1)^{#2}",
    ("log", 2): r"\log_{#2}(#1)",
}
_FACTORS = ("name", "number", "group", "value")
T = TypeVar("T")
Atoms = deque[Atom]


class Readings(NamedTuple):
    reasonable: tuple[str, ...]
    remote: tuple[str, ...]

    @property
    def first(self) -> str:
        return self.reasonable[0]

    @property
    def all(self) -> tuple[str, ...]:
        return self.reasonable + self.remote


def readings(side: Sequence[Atom], names: Glossary) -> Readings:
    found: dict[bool, dict[str, None]] = {True: {}, False: {}}
    pending: deque[tuple[tuple[int, ...], bool]] = deque([((), True)])
    work = count()
    while pending:
        choices, is_reasonable = pending.popleft()
        if not is_reasonable and len(found[False]) >= MAX_REMOTE:
            continue
        speller = _Speller(names, choices, work)
        found[is_reasonable][speller.row(side)] = None
        if len(found[True]) > MAX_READINGS:
            raise NotationError("it can be meant in too many ways; add brackets")
        for at, (near, options) in list(enumerate(speller.forks))[len(choices) :]:
            made = choices + (0,) * (at - len(choices))
            pending += [((*made, each), is_reasonable and each < near) for each in range(1, options)]
    return Readings(tuple(found[True]), tuple(each for each in found[False] if each not in found[True]))


class _Speller:
    """One reading. It makes the `choices` in turn, then the first at every later fork."""

    def __init__(self, names: Glossary, choices: tuple[int, ...], work: Iterator[int]) -> None:
        self.names, self.choices, self.work = names, choices, work
        self.forks: list[tuple[int, int]] = []  # how many options each had that were reasonable, and in all

    def choose(self, reasonable: Sequence[T], remote: Sequence[T] = ()) -> T:
        options, at = list(dict.fromkeys([*reasonable, *remote])), len(self.forks)
        self.forks.append((len(set(reasonable)), len(options)))
        return options[self.choices[at] if at < len(self.choices) else 0]

    def row(self, atoms: Sequence[Atom]) -> str:
        pending, items = deque(self._broadcast(atoms)), deque[Atom]()
        while pending:
            items.append(self.factor(pending))
        done: list[Atom] = []
        while items:
            item = items.popleft()
            done.append(self._fraction(done, item, items) if item.kind == "slash" else item)
        return _joined(done)

    def _broadcast(self, atoms: Sequence[Atom]) -> list[Atom]:
        """In y - 1/2, the half is taken from every entry."""
        terms: list[list[Atom]] = [[]]
        for atom in atoms:
            terms += [[]] * (atom.kind == "sign" and bool(terms[-1]))
            terms[-1] = [*terms[-1], atom]
        leaves = [[each for atom in term for each in atom.walk() if not _is_numeric(each)] for term in terms]
        rest = [each for term in leaves for each in term]
        if len(terms) != 2 or len(rest) != 1 or rest[0].text not in self.names.vectors:
            return list(atoms)
        ones = Atom("other", r"\mathbf{1}", True)
        return [each for term, own in zip(terms, leaves, strict=True) for each in term + [ones] * (not own)]

    def factor(self, atoms: Atoms, in_power: bool = False) -> Atom:
        """The next symbol, with its arguments and scripts."""
        if next(self.work) > MAX_WORK:
            raise NotationError("it is too intricate; add brackets, or use fewer powers")
        atom = atoms.popleft()
        rules = {
            "name": self._name,
            "group": self._group,
            "function": self._function,
            "command": self._command,
            "sum": self._sum,
            **dict.fromkeys(["font", "accent", "suffix"], self._styled),
        }
        item = rules[atom.kind](atom, atoms)._replace(gap=atom.gap) if atom.kind in rules else atom
        if item.kind == "word":
            item = item._replace(kind="value", text=_upright(item.text))
        if item.kind == "times" and (not atoms or atoms[0].kind == "sign" and item.gap < atoms[0].gap):
            return item._replace(kind="other", text="^*", gap=False)
        if in_power and item.kind == "number" or item.kind in ("sign", "times", "slash"):
            return item
        scripts = self._scripts(item, atoms)
        kind = "value" if scripts and item.kind in _FACTORS else item.kind
        return item._replace(kind=kind, text=item.text + scripts)

    def _scripts(self, base: Atom, atoms: Atoms, marks: str = "^_'!") -> str:
        text = ""
        while atoms and atoms[0].kind == "script" and atoms[0].text in marks:
            mark = atoms.popleft().text
            if mark in "'!" or not atoms:
                text += mark
            elif mark == "_":
                text += f"_{{{self._argument(atoms, is_label=True)}}}"
            else:
                text += self._power(base, atoms)
        return text

    def _argument(self, atoms: Atoms, is_label: bool = False) -> str:
        if not atoms:
            return ""
        atom = atoms.popleft()
        if atom.kind == "group" and atom.text in "{(":
            is_plain = is_label and all(each.kind in ("name", "number") for each in atom.inner)
            return " ".join(_upright(each.text) for each in atom.inner) if is_plain else self.row(atom.inner)
        if atom.kind in ("font", "accent", "command"):
            atoms.appendleft(atom)
            rule = self._command if atom.kind == "command" else self._styled
            return rule(atoms.popleft(), atoms).text
        return _upright(atom.text) if is_label else self.row([atom])

    def _power(self, base: Atom, atoms: Atoms) -> str:
        first = atoms[0]
        if first.kind == "group" or first.text in ("*", "T", r"\top", r"\prime") or base.kind == "sum":
            power = self._argument(atoms, is_label=first.kind != "group")
        else:
            ahead = deque([first, *takewhile(lambda atom: not atom.gap, islice(atoms, 1, None))])
            end = self._end_of_power(base, ahead)
            power = self.row([atoms.popleft() for _ in range(end)])
        is_array = base.text.partition("_")[0] in self.names.arrays
        if (power == "T" or (power == "t" and is_array)) and not self.names.knows(power):
            power = r"\top"
        if (index := self.names.indexed.get(base.text)) and power == f"({index})":
            return f"_{{{index}}}"
        return f"^{{{power}}}"

    def _end_of_power(self, base: Atom, ahead: Atoms) -> int:
        """How many of the atoms up to the next space it takes."""
        size, probe, is_exponential = len(ahead), _Speller(self.names, (), self.work), base.text == "e"
        is_signed = ahead[0].kind == "sign" and bool(ahead.popleft())
        if not ahead:
            return size
        first = probe.factor(ahead, in_power=True)
        short, is_open = size - len(ahead), is_signed or first.kind == "number"
        while ahead and ahead[0].kind in (*_FACTORS, "function", "command"):
            probe.factor(ahead)
        run, is_summed = size - len(ahead), len(ahead) > 1 and ahead[0].kind == "sign"
        whole = [size] * (not ahead or ahead[-1].kind not in ("sign", "times", "slash"))
        if is_exponential and first.text.endswith(("'", r"\top}")):
            return self.choose([run], whole)
        if is_exponential and is_open:
            return self.choose([short, run, *whole * (is_signed and is_summed)], whole)
        return self.choose([short], [run, *whole] if first.kind != "number" else [])

    def _name(self, atom: Atom, atoms: Atoms) -> Atom:
        letter = atom.text
        text = self.names.letters.get(letter, _upright(letter))
        lower = self._scripts(atom, atoms, "_")
        while atoms and atoms[0].kind == "suffix":
            text = rf"\{atoms.popleft().text}{{{text}}}"
        text += "" if lower == "_{n}" and text.startswith(r"\bar") else lower
        if letter == "t" and not self.names.knows("t") and _is_call(atoms):
            return self._function(atom._replace(text="transpose"), atoms)
        if letter not in self.names.functions or lower:
            return atom._replace(text=text)
        primes, power = self._scripts(atom, atoms, "'"), self._scripts(atom, atoms, "^")
        if _is_call(atoms, may_stand_apart=True) and not _holds_bare(letter, atoms[0].inner):
            return Atom("value", f"{text}{primes}({self.row(atoms.popleft().inner)}){power}")
        usual = self.names.functions[letter]
        return Atom("value", text + primes + f"({usual})" * bool(usual) + power)

    def _group(self, atom: Atom, atoms: Atoms) -> Atom:
        """Braces that belong to no command are brackets, unless they could make no difference."""
        inside = self.row(atom.inner)
        if atom.text != "{":
            return atom._replace(text=_bracketed(inside, atom.text, atom.close))
        is_needed = any(each.kind == "sign" for each in atom.inner) or (atoms and atoms[0].kind == "script")
        is_needed = is_needed and len(atom.inner) > 1
        return atom._replace(text=_bracketed(inside) if is_needed else f"{{{inside}}}")

    def _styled(self, atom: Atom, atoms: Atoms) -> Atom:
        command = "\\" + atom.text.lstrip("\\")
        inner = (atoms[0].inner or (atoms[0],)) if atoms else ()
        letters = [each.text for each in inner if each.kind == "name"]
        is_data = bool(letters) and all(each in self.names.indexed or each in "ijk" for each in letters)
        if command == r"\bar" and is_data and len(inner) > 1:
            return self._mean(atoms.popleft().inner)
        if (atom.kind == "font" or command == r"\vec") and letters and self.names.knows(letters[0]):
            atoms.popleft()
            atoms.extendleft(reversed(inner))
            return self.factor(atoms)
        text, lower = f"{command}{{{self._argument(atoms)}}}", self._scripts(atom, atoms, "_")
        return Atom("value", text + ("" if (command, lower) == (r"\bar", "_{n}") else lower))

    def _command(self, atom: Atom, atoms: Atoms) -> Atom:
        if atom.text == r"\sqrt" and atoms and atoms[0].text not in ("{", "["):
            return self._function(atom._replace(text="sqrt"), atoms)
        order = f"[{self.row(atoms.popleft().inner)}]" if atoms and atoms[0].text == "[" else ""
        arity = 1 if atom.text in (r"\sqrt", r"\underbrace", r"\overbrace") else 2
        return Atom(
            "value", atom.text + order + "".join(f"{{{self._argument(atoms)}}}" for _ in range(arity))
        )

    def _function(self, atom: Atom, atoms: Atoms) -> Atom:
        name, scripts = atom.text, self._scripts(atom, atoms)
        if name == "log" and atoms and atoms[0].text in ("2", "10") and not atoms[0].gap:
            is_base = _is_call(deque(islice(atoms, 1, 2))) and not scripts
            scripts += f"_{{{atoms.popleft().text}}}" if is_base else ""
        is_call = bool(atoms) and atoms[0].kind == "group" and atoms[0].text in "([{"
        inner = atoms.popleft().inner if is_call else self._operand(name, atoms)
        if name in ("mean", "avg"):
            return self._mean(inner)
        if name == "diag" and len(inner) > 1:
            inner = self._with_indices(inner)
        parts = [self.row(part) for part in _parts(inner)]
        if form := _FORMS.get((name, len(parts))):
            return Atom("value", re.sub("#(.)", lambda mark: parts[int(mark[1]) - 1], form))
        command = (
            f"\\{name}" if name in FUNCTIONS and name[:3] in ("log", "exp") else rf"\operatorname{{{name}}}"
        )
        call = command + scripts + _bracketed(", ".join(parts))
        is_raised = bool(atoms) and atoms[0].text == "^"
        return Atom("value", _bracketed(call) if is_raised and name != "exp" else call)

    def _operand(self, name: str, atoms: Atoms) -> Sequence[Atom]:
        """Of a function that has no brackets."""
        ahead, probe, size = deque(atoms), _Speller(self.names, (), self.work), len(atoms)
        if ahead and ahead[0].kind == "sign":
            ahead.popleft()
        if not ahead:
            return ()
        first = probe.factor(ahead)
        short = size - len(ahead)
        while ahead and (
            ahead[0].kind in (*_FACTORS, "accent", "command", "font") or first.kind == "operator"
        ):
            probe.factor(ahead)
        run = size - len(ahead)
        is_divided = len(ahead) > 1 and ahead[0].kind == "slash" and not ahead[0].gap
        if is_divided and ahead[1].kind != "function":
            ahead.popleft()
            probe.factor(ahead)
        is_apart = run > short and atoms[short].gap and not atoms[0].gap
        ends = [short] if is_apart else [run, *[short] * (first.kind == "number"), size - len(ahead)]
        reasonable = [end for end in ends if end <= run or (name != "sqrt" and first.kind != "number")]
        return [atoms.popleft() for _ in range(self.choose(reasonable, [short, run, *ends]))]

    def _sum(self, atom: Atom, atoms: Atoms) -> Atom:
        r"""sum(...) ends with its bracket, unless an index runs on beyond it. A \sum is the reader's."""
        limits = self._scripts(atom._replace(kind="sum"), atoms)
        term = list(takewhile(lambda each: each.kind != "sign", atoms))
        term = list(takewhile(lambda each: each.kind != "sum", term))
        is_call = atom.text == "sum" and _is_call(atoms, may_stand_apart=True)
        if is_call and not _has_index(term[1:]):
            is_raised = bool(term[1:]) and term[1].text == "^"
            if not is_raised or self.choose([False] if limits else [True, False], [True]):
                body = self.row(self._with_indices(atoms.popleft().inner))
                return Atom("group", _bracketed(rf"\sum{limits} {_guarded(body)}"), close="sum")
        for _ in term:
            atoms.popleft()
        atoms.extendleft(reversed(self._with_indices(term)))
        return Atom("sum", rf"\sum{limits}")

    def _mean(self, inner: Sequence[Atom]) -> Atom:
        indexed = self._with_indices(inner)
        letters = [each.text for atom in inner for each in atom.walk() if each.text in self.names.indexed]
        if len(inner) == 1 or not letters:
            return Atom("value", rf"\bar{{{self.row(inner)}}}")
        index = self.names.indexed[letters[0]]
        size = "n" if index == "i" else index.upper()
        return Atom("group", _bracketed(rf"\frac{{1}}{{{size}}} \sum {_guarded(self.row(indexed))}"))

    def _with_indices(self, atoms: Sequence[Atom]) -> tuple[Atom, ...]:
        """Under a sum, w*a is w_i a_i."""
        if _has_index(atoms):
            return tuple(atoms)
        found: list[Atom] = []
        for at, atom in enumerate(atoms):
            is_marked = any(each.text == "_" or each.kind == "suffix" for each in atoms[at + 1 : at + 2])
            is_marked |= any(each.kind == "accent" or each.text in ("mean", "_") for each in atoms[:at][-1:])
            is_marked |= [each.text for each in atoms[at + 1 : at + 3]] == ["^", "{"] and _has_sample(
                atoms[at + 2]
            )
            found.append(atom if is_marked else atom._replace(inner=self._with_indices(atom.inner)))
            if atom.kind == "name" and atom.text in self.names.indexed and not is_marked:
                found += [Atom("script", "_"), Atom("name", self.names.indexed[atom.text])]
        return tuple(found)

    def _fraction(self, done: list[Atom], slash: Atom, items: Atoms) -> Atom:
        term = list(takewhile(lambda item: item.kind in (*_FACTORS, "times", "sum", "operator"), done[::-1]))
        if not term or not items:
            return slash
        below = [items.popleft() for _ in range(self._end_of_denominator(term, list(items)))]
        if r"\sum" not in _joined(below):
            term = list(takewhile(lambda item: item.kind != "sum", term))
        above = [done.pop() for _ in term][::-1]
        if any(item.kind == "slash" for item in below):
            return Atom("value", rf"\frac{{{_bare(above)}}}{{{_joined(below)}}}")
        return Atom("value", rf"\frac{{{_bare(above)}}}{{{_bare(below)}}}", bool(above) and above[0].gap)

    def _end_of_denominator(self, above: list[Atom], items: list[Atom]) -> int:
        short = 1 + (items[0].kind == "sign" and len(items) > 1)
        first = items[short - 1]
        inside = (*_FACTORS, "times", "sum", "operator")
        run = short + len(list(takewhile(lambda item: item.kind in inside, items[short:])))
        if first.kind == "sum":
            return run
        if first.text in ("d", r"\partial") and above[-1].text.partition("^")[0] == first.text:
            return min(short + 1, run)
        tight = short + len(
            list(takewhile(lambda item: not item.gap and item.kind != "slash", items[short:]))
        )
        remote = [run, min(run, tight), *[tight] * (items[tight - 1].kind in _FACTORS)]
        if run == short or _ends_at_once(above, first, items[short:run]):
            return self.choose([short], remote)
        if first.gap and tight >= run and not any(item.kind == "times" for item in items[short:run]):
            return self.choose([run], [short, *remote])
        return self.choose([short, run if first.gap or tight >= run else tight], remote)


def _ends_at_once(above: list[Atom], first: Atom, rest: list[Atom]) -> bool:
    """Whether spacing, brackets or idiom show that the `rest` is not below the line."""
    if rest[0].gap and not first.gap:
        return True
    following = rest[1] if rest[0].kind == "times" and rest[1:] else rest[0]
    if following.kind == "sum" or following.close == "sum":
        return r"\sum" not in _joined(above)
    is_number = first.kind == "number" and [item.kind for item in above] == ["number"]
    return rest[0].kind == "times" and (first.kind == "group" or is_number)


def _joined(items: Sequence[Atom]) -> str:
    return " ".join(r"\cdot" if item.text == "*" else item.text for item in items).replace(" ^*", "^*")


def _bare(items: Sequence[Atom]) -> str:
    """Above or below a line, a lone bracket is not needed."""
    if len(items) == 1 and items[0].kind == "group" and items[0].text.removeprefix(r"\left")[0] in "([":
        return re.sub(r"^(?:\\left)?[(\[]\s*|\s*(?:\\right)?[)\]]$", "", items[0].text)
    return _joined(items)


def _bracketed(inside: str, opener: str = "(", closer: str = ")") -> str:
    if re.search(r"\\(?:frac|sum)", inside) or opener not in "([":
        return rf"\left{opener} {inside} \right{closer}"
    return f"{opener}{inside}{closer}"


def _guarded(body: str) -> str:
    return _bracketed(body) if re.search(r" [-+] ", body) else body


def _upright(text: str) -> str:
    is_word = len(text) > 1 and text[0].isalpha() and text not in SYMBOLS
    return rf"\mathrm{{{text}}}" if is_word else text


def _parts(atoms: Sequence[Atom]) -> list[list[Atom]]:
    parts: list[list[Atom]] = [[]]
    for atom in atoms:
        parts[-1:] = [parts[-1], []] if atom.text == "," else [[*parts[-1], atom]]
    return parts


def _is_call(atoms: Atoms, may_stand_apart: bool = False) -> bool:
    return (
        bool(atoms) and atoms[0].kind == "group" and atoms[0].text in "([" and atoms[0].gap <= may_stand_apart
    )


def _holds_bare(letter: str, inner: Sequence[Atom]) -> bool:
    """g(1 - g) is a product."""
    return any(atom.text == letter and not _is_call(deque(inner[at + 1 :])) for at, atom in enumerate(inner))


def _has_index(atoms: Sequence[Atom]) -> bool:
    """Whether one is free: not so in sum(y_i)/sum(t_i), nor in sum(y_i)/(sum(t_i))."""
    for at, atom in enumerate(atoms):
        if atom.kind == "sum" or atom.text in ("mean", "avg"):
            break
        is_index = at and atoms[at - 1].text == "_" and next(iter(atom.inner), atom).text in tuple("ijkl")
        if is_index or _has_index(atom.inner):
            return True
    return False


def _has_sample(power: Atom) -> bool:
    return [each.text for each in power.walk()][1:] in (["(", "i"], ["(", "k"])


def _is_numeric(atom: Atom) -> bool:
    return atom.kind in ("number", "sign", "times", "slash", "group") or atom.text == r"\frac"
