"""The book's derivations: read from their files, and proved on first use."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from mlebook.book import shelf
from mlebook.book.display import Displayed, layout
from mlebook.book.display.blocks import Panel, Words
from mlebook.documents.markdown import Section
from mlebook.documents.maths import DocumentError, Place, find_maths
from mlebook.notation import Link, NotationError, Setting
from mlebook.notation.statements import sound_chains
from mlebook.proof import Step, Verdict

FOLDER = Path(__file__).parent.parent / "derivations"

_LABEL_AND_REASON = re.compile(rf"[ \t]*\(({shelf.ID.pattern})\)\s*(\S.*)", re.DOTALL)
_SYMBOL = re.compile(r"\\[A-Za-z]+|\\.|\S")
_LAYOUT = {r"\,", r"\;", r"\:", r"\!", "\\ ", r"\quad", r"\qquad", r"\left", r"\right", r"\\", "&", "~"}


@dataclass(frozen=True)
class WrittenStep:
    """A step as its file states it, before any proof."""

    label: str
    left: str
    relation: str
    right: str
    reason: str
    continues: bool
    condition: str = ""  # what is written beside it, such as \quad \text{if } z > 0

    @property
    def claim(self) -> str:
        return f"{self.left} {self.relation} {self.right} {self.condition}".rstrip()


@dataclass(frozen=True, repr=False)
class Derivation(Displayed):
    id: str
    title: str
    version: int
    given: tuple[str, ...]
    glosses: tuple[str, ...]
    written: tuple[WrittenStep, ...]

    def links(self, setting: Setting) -> Iterator[tuple[WrittenStep, Link]]:
        """Each step as it is read. One that continues a chain knows the sides before it."""
        link = None
        for step in self.written:
            text = f"{step.relation} {step.right} {step.condition}" if step.continues and link else step.claim
            with _naming(f"{self.id}:{step.label}"):
                (link,) = setting.links(text, link.claim if link else None)
            yield step, link

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        from mlebook.proof.checker import judge  # not above: listing and citing need not wait for SymPy

        with _naming(self.id):
            setting = Setting(self.given)
        judged = []
        for step, link in self.links(setting):
            with _naming(f"{self.id}:{step.label}"):
                found = judge(link, setting)
            judged.append(replace(found, label=step.label, reason=step.reason, condition=step.condition))
        return tuple(judged)

    @property
    def continues(self) -> tuple[bool, ...]:
        """For each step, whether its left side is the right side of the step before."""
        return tuple(step.continues for step in self.written)

    @property
    def verdict(self) -> Verdict:
        return Verdict.worst([step.verdict for step in self.steps])

    @property
    def fingerprint(self) -> str:
        """A digest of the assumptions and the labelled claims. Wording and spacing do not enter it."""
        lines = sorted(map(_symbols, self.given))
        lines += [f"{step.label}: {_symbols(step.claim)}" for step in self.written]
        return sha256("\n".join(lines).encode()).hexdigest()[:12]

    def lay_out(self) -> Panel:
        body = layout.given(self.given, self.glosses) + layout.proof(self.steps, self.continues, self.id)
        verdict = str(self.verdict)
        return Panel("result", "Result", body, Words(self.title), self.id, verdict, verdict.title())

    def __repr__(self) -> str:
        return f"<Derivation {self.id}: {self.title}>"


def derivation(id: str) -> Derivation:
    """The derivation with this id. It proves itself when its steps or verdict are first asked for."""
    return shelf.load(FOLDER, id, "derivation", _build)


def derivations() -> list[Derivation]:
    """All of the book's derivations, in the order of their ids."""
    return [derivation(id) for id in shelf.ids(FOLDER)]


def look_up(id: str) -> tuple[Derivation, str]:
    """The derivation that the id of a result or of a step points to, and the step's label or ""."""
    name, colon, label = id.partition(":")
    result = derivation(name)
    if colon and label not in [step.label for step in result.written]:
        raise shelf.UnknownIdError("step", id, [f"{name}:{step.label}" for step in result.written])
    return result, label


def _build(fields: dict[str, str], sections: dict[str, Section]) -> Derivation:
    shelf.expect("field", fields, ["id", "title", "version"])
    shelf.expect("section", sections, ["Steps"], ["Given"])
    if not re.fullmatch("[1-9][0-9]*", fields["version"]):
        raise DocumentError("the version must be a positive whole number")
    given, glosses = read_given(sections.get("Given"))
    steps = read_steps(sections["Steps"])
    return Derivation(fields["id"], fields["title"], int(fields["version"]), given, glosses, steps)


def read_given(section: Section | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The formula that opens each list item, and the words that follow it."""
    given, glosses = [], []
    for item in section.items() if section else ():
        formula = next(find_maths(item, Place(), markdown=True), None)
        if formula is None or formula.start or formula.problem:
            raise DocumentError(f"an assumption must begin with its $formula$: {item!r}")
        given.append(_one_line(formula.latex))
        glosses.append(_one_line(item[formula.end :]))
    return tuple(given), tuple(glosses)


def read_steps(section: Section, *, bare: bool = False) -> tuple[WrittenStep, ...]:
    """Each display, with the (label) and the reason that follow it. `bare` steps need neither."""
    displays = [maths for maths in section.formulas() if maths.display]
    if not displays or section.text[: displays[0].start].strip():
        raise DocumentError(f"line {section.line}: the steps must begin with a $$ display $$")
    steps: list[WrittenStep] = []
    ends = [display.start for display in displays[1:]] + [len(section.text)]
    for display, end in zip(displays, ends, strict=True):
        try:
            if display.problem:
                raise DocumentError(display.problem)
            following = section.text[display.end : end]
            words = (f"line-{len(steps) + 1}", following) if bare else _label_and_reason(following)
            steps.append(_read_step(_one_line(display.latex), *words, steps))
        except DocumentError as error:
            raise DocumentError(f"line {display.place.line}: {error}") from None
    return tuple(steps)


def _label_and_reason(following: str) -> tuple[str, str]:
    words = _LABEL_AND_REASON.fullmatch(following)
    if not words:
        raise DocumentError("a display must be followed by its (lower-case-label), then its reason")
    return words[1], words[2]


def _read_step(latex: str, label: str, reason: str, earlier: list[WrittenStep]) -> WrittenStep:
    if any(step.label == label for step in earlier):
        raise DocumentError(f"the label {label!r} is used twice")
    try:
        chains = sound_chains(latex)
    except NotationError as error:
        raise DocumentError(str(error)) from None
    found = [chain.clause.arrow for chain in chains if chain.clause.arrow] or [
        sign for chain in chains for sign in chain.signs
    ]
    if len(found) != 1:
        raise DocumentError(f"a display must hold one relation outside brackets, but this has {len(found)}")
    start, end = found[0].start, found[0].end
    stop = chains[-1].whole.end if any(each.clause.words for each in chains[-1].beside) else len(latex)
    left, relation, right = latex[:start].strip(), latex[start:end], latex[end:stop].strip()
    if not left and not earlier:
        raise DocumentError("the first step has no left side")
    return WrittenStep(
        label, left or earlier[-1].right, relation, right, _one_line(reason), not left, latex[stop:].strip()
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _symbols(latex: str) -> str:
    # Not the checker's tokens: a published fingerprint must outlive changes to the checker.
    return " ".join(symbol for symbol in _SYMBOL.findall(latex) if symbol not in _LAYOUT)


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except NotationError as error:
        raise NotationError(f"{place}: {error.message}", error.text, error.position) from None
