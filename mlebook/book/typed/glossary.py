"""The names that a question uses. They decide whether `an` is a word or a product, and what `m1` is."""

from collections.abc import Sequence
from dataclasses import dataclass

from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.notation import Setting
from mlebook.notation.chains import INDEX_LETTERS

_LOGISTIC = parse(r"\frac{1}{1 + e^{-z}}").spelled()


@dataclass(frozen=True)
class Glossary:
    letters: dict[str, str]  # each letter, to its LaTeX in the question's font
    labelled: frozenset[str]  # such as m_0
    functions: dict[str, str]  # each, to the argument that it has when it is written bare, if one is plain
    indexed: dict[str, str]  # each family, and each vector of observations, to its index
    vectors: frozenset[str]
    arrays: frozenset[str]  # whatever can be transposed
    aliases: dict[str, str]  # what is typed, to the question's letter

    def letter(self, typed: str) -> str:
        return self.aliases.get(typed, typed)

    def knows(self, typed: str) -> bool:
        return self.letter(typed) in self.letters


def glossary(setting: Setting, formulas: Sequence[str]) -> Glossary:
    """Of the setting, and of the `formulas` that are written in it."""
    nodes = [node for text in (*setting.lines, *formulas) for node in parse(text).walk()]
    names = [node for node in nodes if node.kind == "name" and node.value.font != r"\mathbb"]
    letters = {node.value.letter: str(node.value.plain) for node in names}
    below = [(node.value.letter, lower.only()) for node in names if (lower := node.script("_"))]
    arrays, vectors = _arrays(setting)
    indexed = {letter: "i" for letter, length in vectors.items() if length == "n"}
    indexed |= {letter: lower.value.letter for letter, lower in below if lower.is_just(*INDEX_LETTERS)}
    if "X" in arrays or "x" in arrays & indexed.keys():  # the rows, and the matrix of them
        letters, arrays, indexed = {"X": "X", "x": "x"} | letters, arrays | {"X", "x"}, {"x": "i"} | indexed
    labelled = frozenset(f"{letter}_{lower.value}" for letter, lower in below if lower.kind == "number")
    aliases = _aliases(setting, letters)
    return Glossary(letters, labelled, _functions(setting), indexed, frozenset(vectors), arrays, aliases)


def _arrays(setting: Setting) -> tuple[frozenset[str], dict[str, str]]:
    """All of them, and the length of each plain vector."""
    shaped = {name: each.lengths for name, each in setting.declared.variables.items() if each.lengths}
    vectors = {
        name.letter: str(each[0].size) for name, each in shaped.items() if not (each[1:] or name.family)
    }
    return frozenset(name.letter for name in shaped), vectors


def _aliases(setting: Setting, letters: dict[str, str]) -> dict[str, str]:
    aliases = {"l": r"\ell", "Y": "y"} | {rf"\var{name}": f"\\{name}" for name in ("phi", "theta", "epsilon")}
    for each in setting.declared.functions.all():
        if each.body and each.body.spelled() == _LOGISTIC:
            aliases |= dict.fromkeys([r"\sigma", "sigmoid", "expit", "logistic"], each.head.name.letter)
    return {typed: own for typed, own in aliases.items() if typed not in letters and own in letters}


def _functions(setting: Setting) -> dict[str, str]:
    """In a question about one number θ, a bare g is g(θ), though g was defined with a z."""
    variables = setting.declared.variables
    taken: dict[str, set[Name]] = {
        each.head.name.letter: {part.only().value for part in each.head.parameters or ()} & variables.keys()
        for each in setting.declared.functions.all()
    }
    first, *others = set[Name]().union(*taken.values()) or [None]
    usual = str(first) if first and not others and not variables[first].lengths else ""
    return {letter: "" if own else usual for letter, own in taken.items()}
