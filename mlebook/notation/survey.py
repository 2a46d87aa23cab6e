"""What flat rows show about their letters, before anything is known of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from mlebook.latex.names import Name
from mlebook.latex.syntax import Syntax
from mlebook.notation.chains import INDEX_LETTERS, is_letter
from mlebook.notation.sets import BRACES, counted, is_infinite, labelled, shifted
from mlebook.notation.statements import Declare, Define, Statement

BIG = (r"\sum", r"\prod")
ENCLOSING = (("(", ")"), ("[", "]"), BRACES)


@dataclass
class Survey:
    sizes: set[Name] = field(default_factory=set)  # dimensions, and the upper limits of indices
    counts: set[Name] = field(default_factory=set)  # the upper limits of sums from 0
    running: set[Name] = field(default_factory=set)  # the letters that sums run over as indices
    sets: set[Name] = field(default_factory=set)  # the D of a sum over x ∈ D
    words: set[Name] = field(default_factory=set)  # runs of plain letters that are defined as one name
    # The letters in each name's subscripts, and in its bracketed superscripts.
    subscripts: dict[Name, set[Name]] = field(default_factory=lambda: defaultdict(set))
    superscripts: dict[Name, set[Name]] = field(default_factory=lambda: defaultdict(set))

    def families(self, letters: frozenset[Name]) -> set[Name]:
        """The names that are written with one of these index letters."""
        above = letters - ({Name("t")} - self.running)  # θ^{(t)} is an iterate
        return {stem.members for stem, used in self.subscripts.items() if used & letters} | {
            stem._replace(family="^") for stem, used in self.superscripts.items() if used & above
        }

    def add(self, other: "Survey") -> None:
        for name, value in vars(other).items():
            if isinstance(value, set):
                getattr(self, name).update(value)
            else:
                for stem, letters in value.items():
                    getattr(self, name)[stem] |= letters


def survey(statements: Iterable[Statement]) -> Survey:
    found = Survey()
    for statement in statements:
        found.add(_survey(statement))
    return found


@lru_cache(maxsize=4096)
def _survey(statement: Statement) -> Survey:
    found = Survey()
    nodes = [node for side in statement.rows() for node in side.walk()]
    for node in nodes:
        if node.kind == "name":
            _note_scripts(found, node)
        elif node.kind == "listing":
            found.running.add(node.value)
            found.sizes |= _named(node.children[2])
        elif node.kind == "operator" and node.value in BIG:
            _note_limits(found, node)
    found.sizes -= found.running
    if any(map(_has_no_end, nodes)):
        plain = {node.value for node in nodes if node.kind == "name" and node.is_just(Name("n"), Name("N"))}
        found.sizes |= plain - found.running  # the n of "1/n Σ" counts the terms
    for letter, _, last in statement.limits.ranges:
        found.running.add(letter)
        found.sizes |= _named(last)
    if isinstance(statement, Declare):
        _note_dimensions(found, statement)
    if isinstance(statement, Define):
        _note_definition(found, statement)
    return found


def _has_no_end(node: Syntax) -> bool:
    """Whether it is a mean, or a sum that does not say how many terms it has."""
    if node.kind == "name":
        return r"\bar" in node.value.accents
    return node.kind == "operator" and node.value in BIG and not node.script("^")


def _named(limit: Syntax) -> set[Name]:
    name, _ = shifted(limit) or (None, 0)
    return {labelled(name)} if name else set()


def _letters(script: Syntax) -> set[Name]:
    return {labelled(item) for item in script.children if is_letter(item)}


def _note_scripts(found: Survey, name: Syntax) -> None:
    if lower := name.script("_"):
        found.subscripts[name.value] |= _letters(lower)
    if (upper := name.script("^")) and upper.children and upper.children[0].value == ("(", ")"):
        found.superscripts[name.value] |= _letters(upper.children[0])


def _note_limits(found: Survey, operator: Syntax) -> None:
    lower, upper = operator.script("_"), operator.script("^")
    for part in lower.parts() if lower else ():
        first, *rest = part.sides()[0]
        is_braced = bool(rest) and rest[0].only().value == BRACES
        span = counted(rest[0].only().parts()) if is_braced else None
        is_endless = is_infinite(upper) if upper else r"\ge" in part.spelled()
        is_series = bool(rest) and (is_endless or (upper is not None and rest[0].is_just("0")))
        letters = set() if is_braced and not span else _letters(first)
        found.running |= letters & INDEX_LETTERS if is_series else letters
        if not upper and r"\in" in part.spelled():
            found.sets |= {labelled(each.only()) for each in rest if each.only().kind == "name"}
        last = span[1] if span else upper
        (found.counts if is_series else found.sizes).update(_named(last) if last else ())


def _note_dimensions(found: Survey, statement: Declare) -> None:
    for space in statement.right.children:
        upper = space.script("^")
        for length in upper.split(lambda item: item.value == r"\times")[0] if upper else ():
            found.sizes |= _named(length)
        if space.value == BRACES and (span := counted(space.parts())) and span[0] == 1:
            found.sizes |= _named(span[1])
            found.running |= {
                item.value for item in statement.left.children if is_letter(item) and _named(span[1])
            }


def _note_definition(found: Survey, statement: Define) -> None:
    """The c of p_c := e^{z_c} is an index, since it is a subscript on both sides and nothing else."""
    if word := word_at(statement.left.children):
        found.words.add(word)
    lower = statement.left.children[0].script("_") if statement.left.children else None
    if lower and is_letter(letter := lower.only()) and letter.value.is_lower_case:
        nodes = list(statement.right.walk())
        below = sum(item == letter for node in nodes if node.kind == "_" for item in node.children)
        if 0 < below == sum(node.value == letter.value for node in nodes):
            found.running |= {letter.value} - found.sizes


def word_at(items: Iterable[Syntax]) -> Name | None:
    """The plain letters with no space between them that begin these items, as one name."""
    run: list[Syntax] = []
    for item in items:
        is_plain = item.kind == "name" and item.text[item.start : item.start + 1] == item.value.letter
        if not is_plain or (run and (run[-1].scripts or run[-1].end != item.start)):
            break
        run.append(item)
    return Name("".join(item.value.letter for item in run)) if run[1:] else None
