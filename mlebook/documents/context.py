"""The statements that are in force at one point of a document, and the part of them that a step needs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from mlebook.documents.maths import DocumentError, Place
from mlebook.latex.names import Name
from mlebook.notation import NotationError, Setting, forms
from mlebook.notation.functions import DENSITIES, letters_of
from mlebook.notation.statements import Assume, Define, Distribute, Statement, read_line
from mlebook.notation.survey import survey
from mlebook.notation.vocabulary import Head

MAX_NEEDED = 100  # lines of the setting behind one step
MAX_ABOUT = 90  # lines of the setting about one name at one time
MAX_HINTS = 6  # about one name; the latest are kept


@dataclass(eq=False)
class Entry:
    """One statement of the setting."""

    statement: Statement
    place: Place
    until: str = ""  # the scope with which it ends
    is_given: bool = False  # from outside the document
    is_hint: bool = False  # not in force, but fit to be a proviso
    age: int = 0  # how many steps came before it
    hidden: list["Entry"] = field(default_factory=list)  # those that it replaces for as long as it lasts
    keys: frozenset[Name] = frozenset()  # the names that it is filed under

    @cached_property
    def head(self) -> Head | None:
        return forms.subject(self.statement)

    @cached_property
    def kind(self) -> str:
        statement = self.statement
        if isinstance(statement, Assume):
            return "bound" if self.head else "hypothesis"
        return (
            "definition"
            if isinstance(statement, Define)
            else "distribution"
            if isinstance(statement, Distribute)
            else "shape"
            if forms.is_shape(statement)
            else "range"
        )

    @cached_property
    def mentions(self) -> frozenset[Name]:
        return forms.mentions(self.statement)

    @cached_property
    def depends_on(self) -> set[Name]:
        """The letters that a definition is in terms of."""
        own = set[Name]().union(*map(forms.letters, (self.head.parameters or ()) if self.head else ()))
        return forms.letters(self.statement.right) - own if self.kind == "definition" else set()

    def redefines(self, old: "Entry") -> bool:
        is_same = self.head and old.head and self.head.name == old.head.name
        return bool(self.head and is_same and old.kind != "shape" and is_same_function(old.head, self.head))


def setting_of(entries: Iterable[Entry]) -> Setting:
    statements = [entry.statement for entry in entries]
    if len(statements) > MAX_NEEDED:
        raise NotationError(f"this rests on more than {MAX_NEEDED} definitions and assumptions")
    return Setting(statements, is_open=True)


class Context:
    def __init__(self, given: Iterable[Entry] = ()) -> None:
        self._about: dict[Name, list[Entry]] = defaultdict(list)
        self._ending: dict[str, list[Entry]] = defaultdict(list)
        self._live: dict[Entry, None] = {}
        self._sizes: dict[Name, Place] = {}
        self.age = 0
        for entry in given:
            self._insert(entry)

    def entries(self) -> list[Entry]:
        return list(self._live)

    def about(self, name: Name, *kinds: str) -> list[Entry]:
        """What is in force of a name, of its vector, or of its components."""
        found = (each for each in self._about.get(name.whole, ()) if not each.is_hint)
        return [
            each
            for each in found
            if (not kinds or each.kind in kinds) and (each.head is None or each.head.name.whole == name.whole)
        ]

    def has(self, entry: Entry) -> bool:
        """Whether it is still in force. One that was never filed only says that a size is whole."""
        return entry in self._live or not entry.keys

    def is_size(self, name: Name) -> bool:
        return name in self._sizes

    def behind(self, letters: Iterable[Name]) -> set[Name]:
        """These letters, and those that their definitions are in terms of."""
        found, pending = set[Name](), list(letters)
        while pending and len(found) <= MAX_NEEDED:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += [each for entry in self.about(name, "definition") for each in entry.depends_on]
        return found

    def needed(self, *statements: Statement) -> tuple[list[Entry], list[Entry]]:
        """The entries that these statements rest on, and the hints that bear on them."""
        mentions = frozenset().union(*map(forms.mentions, statements))
        found = list(self._reach(mentions))
        names = mentions.union(*(entry.mentions for entry in found))
        hints = dict.fromkeys(
            each for name in names & self._about.keys() for each in self._about[name] if each.is_hint
        )
        counted = survey([*statements, *(entry.statement for entry in found)]).sizes
        for name in sorted(names & self._sizes.keys() - counted, key=str) if len(found) <= MAX_NEEDED else ():
            if not self.about(name):  # it counts something elsewhere, so it is a whole number here too
                found.append(Entry(read_line(rf"{name} \in \mathbb{{N}}")[0], self._sizes[name]))
        return sorted(found, key=_order), sorted(hints, key=_order)

    def _reach(self, names: frozenset[Name]) -> Iterator[Entry]:
        waiting, seen, found = list(names & self._about.keys()), set[Name](), set[Entry]()
        while waiting and len(found) <= MAX_NEEDED:
            if (name := waiting.pop()) in seen:
                continue
            seen.add(name)
            for entry in (each for each in self._about[name] if each not in found and not each.is_hint):
                found.add(entry)
                waiting += entry.mentions & self._about.keys()
                yield entry

    def fault(self, entry: Entry) -> NotationError | None:
        """Why an entry does not fit with those in force, if it does not."""
        try:
            setting_of(dict.fromkeys([*self.needed(entry.statement)[0], entry]))
        except NotationError as error:
            return error
        return None

    def add(self, entry: Entry, afresh: bool = False) -> list[Entry]:
        """Add an entry, and return those that it replaces. `afresh` starts a defined name's life again."""
        entry.age, head = self.age, entry.head
        is_own = head is not None and (entry.kind != "bound" or not self.about(head.name, "definition"))
        entry.keys = frozenset([head.name.whole] if head and is_own else self._spoken_of(entry))
        others = list(self._about.get(head.name.whole, ())) if head and is_own else []
        replaced = [
            old for old in others if (old.is_hint or not entry.is_hint) and _replaces(entry, old, afresh)
        ]
        self.remove(*replaced)
        self._insert(entry)
        if not (entry.is_given or entry.is_hint):
            replaced += self._make_room(entry, [old for old in others if old in self._live])
        entry.hidden = replaced
        self._ending[entry.until].append(entry)
        self._ending["ranges"] += [entry] * (entry.kind in ("bound", "range", "hypothesis"))
        return [each for each in replaced if not each.is_hint]

    def _spoken_of(self, entry: Entry) -> set[Name]:
        names = forms.letters(entry.statement.left) | forms.letters(entry.statement.right)
        return self.behind(names) | {
            each for each in entry.mentions if each in self._about and each.stem in names
        }

    def _make_room(self, entry: Entry, others: list[Entry]) -> list[Entry]:
        """Remove the earlier lines about its name, if the entry fits without them and not with them."""
        rivals = [old for old in others if old.head and old.kind != "definition" and not old.is_hint]
        if not (rivals and self.fault(entry)):
            return []
        self.remove(*rivals)
        if not self.fault(entry):
            return rivals
        self._insert(*rivals)
        return []

    def end(self, scopes: Iterable[str]) -> None:
        """Close scopes. A case of a declared name is forgotten, and any other condition is left as a hint."""
        for scope in sorted(scopes):
            entries = self._ending.pop(scope, [])
            is_due = [scope in ("sentence", "ranges") or each.age < self.age for each in entries]
            self._ending[scope] = [each for each, due in zip(entries, is_due, strict=True) if not due]
            for entry in reversed(
                [
                    each
                    for each, due in zip(entries, is_due, strict=True)
                    if due and each in self._live and not each.is_hint
                ]
            ):
                if entry.age < self.age or scope != "ranges":
                    self.withdraw(entry)
                    if entry.kind != "definition" and not (entry.head and self.about(entry.head.name)):
                        self._insert(replace(entry, is_hint=True))

    def withdraw(self, entry: Entry) -> None:
        self.remove(entry)
        self._insert(*(old for old in entry.hidden if not old.until or old in self._ending[old.until]))

    def remove(self, *entries: Entry) -> None:
        for entry in (each for each in entries if each in self._live):
            del self._live[entry]
            for key in entry.keys:
                self._about[key].remove(entry)

    def _insert(self, *entries: Entry) -> None:
        for entry in (each for each in entries if each not in self._live):
            self._live[entry] = None
            for key in entry.keys:
                self._about[key].append(entry)
                hints = [each for each in self._about[key] if each.is_hint]
                self.remove(*hints[:-MAX_HINTS])
                if len(self._about[key]) > MAX_ABOUT:
                    raise DocumentError(f"{entry.place}: over {MAX_ABOUT} assumptions hold of {key} at once")
            if not entry.is_hint:
                self._sizes |= dict.fromkeys(survey([entry.statement]).sizes, entry.place)


def _order(entry: Entry) -> tuple[int, int, int, int, str]:
    return (
        not entry.is_given,
        entry.place.cell,
        entry.place.line,
        entry.statement.left.start,
        entry.statement.latex,
    )


def _replaces(new: Entry, old: Entry, afresh: bool) -> bool:
    """A new line adds to those written beside it, and replaces like ones from before the last step."""
    assert new.head
    is_same_name = old.head is not None and old.head.name == new.head.name
    is_stale = old.age < new.age and not old.is_given
    ours, theirs = ((each.left, each.relation, each.right) for each in (new.statement, old.statement))
    if ours == theirs or new.is_given:
        return ours == theirs and not old.is_given
    if old.kind == new.kind == "definition" and is_same_name:
        return is_same_function(old.head, new.head) or (is_stale and is_another_model(old.head, new.head))
    if old.kind == "definition":
        return afresh and (is_stale if new.kind == "definition" else not old.is_given)
    if new.kind == "definition":  # a range on a defined name would be a claim that nobody checks
        is_range = old.kind != "shape" and not old.is_given
        return is_range and (is_stale or is_same_name) and is_same_function(old.head, new.head)
    return is_stale and _is_alike(new, old, is_same_name)


def _is_alike(new: Entry, old: Entry, is_same_name: bool) -> bool:
    if new.kind == "bound":
        return is_same_name and old.kind == "bound"
    if new.head and old.head and not is_same_name:  # x and x_i speak of one thing only if x is a vector
        whole, part = (old, new) if new.head.indices else (new, old)
        return forms.is_array(whole.statement) and not forms.is_array(part.statement) and old.kind != "shape"
    return not (new.kind == "distribution" and old.kind in ("shape", "hypothesis"))


def is_another_model(old: Head | None, new: Head) -> bool:
    """Whether a letter has moved on, as from l(λ) to l(μ, σ²): its arguments differ in name and number."""
    if not old or not old.parameters or not new.parameters or new.name.stem in DENSITIES:
        return False
    before, after = (set(letters_of(each)) for each in (old.parameters, new.parameters))
    return len(old.parameters) != len(new.parameters) and not before & after


def is_same_function(old: Head | None, new: Head) -> bool:
    """Densities share a letter: p(y | x) and p(x | y) are two functions, but g(z) and g(t) are one."""
    if old is None or old.parameters is None or new.parameters is None:
        return True
    return old.signature == new.signature and (
        new.name.stem not in DENSITIES or old.parameters == new.parameters
    )
