"""A claim as the problems that the prover and the evaluator are set, with all that its reading rests on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, islice, product

from mlebook.latex.names import BOLD, UNKNOWN, Name
from mlebook.latex.syntax import Syntax, row
from mlebook.notation import optima, regular, shapes
from mlebook.notation.calls import is_function, overload
from mlebook.notation.claims import Claim
from mlebook.notation.indefinite import with_limits
from mlebook.notation.indices import Env
from mlebook.notation.reader import Reader
from mlebook.notation.reading import bracketed
from mlebook.notation.relations import relation
from mlebook.notation.shapes import Misfit
from mlebook.notation.statements import COMPARISONS, Statement
from mlebook.notation.tree import Dim, Index, Node, Problem, Relation, Shape, Size, number

MAX_COPIES = 8
AS_A_NUMBER = " is not declared, and is taken to be a real number"
_CONSTANTS = [Name(word) for word in ("const", "const.", "constant", "constants", "Const", "Const.", "cst")]
Goal = tuple[Relation, tuple[Relation, ...], str]  # a claim, its premises, and what its sides are


@dataclass(frozen=True)
class Link:
    """One step, as it was written and as it was read."""

    claim: Claim
    reading: str
    problems: tuple[Problem, ...]  # it holds if all of these do
    rivals: tuple[Problem, ...]  # another reading, which a refutation must break too
    assumed: tuple[str, ...]
    doubts: tuple[str, ...]  # why a counterexample would be none to what the writer meant
    proposed: dict[Name, str]  # declarations without which it cannot be read
    narrower: dict[Name, str]  # declarations that would replace a general reading
    undeclared: dict[Name, Syntax]

    @property
    def problem(self) -> Problem:
        return self.problems[0]


def read_link(reader: Reader, claim: Claim) -> Link:
    for side in claim.earlier:
        reader.integrated = next((row([item]).only() for item in _differentials(side)), reader.integrated)
    goals, rivals = _goals(reader, claim)
    relations = [each for goal, premises, _ in (*goals, *rivals) for each in (goal, *premises)]
    _settle_ranges(reader)
    hypotheses = _hypotheses(reader, relations)
    _settle_ranges(reader)
    _settle_sizes(reader, [node for each in (*relations, *hypotheses) for node in each.nodes()])
    problems, others = (
        tuple(Problem(goal, hypotheses, reader.sizes, premises, about) for goal, premises, about in each)
        for each in (goals, rivals)
    )
    sides = [] if claim.after else [_without_constant(side) or side for side in (claim.left, claim.right)]
    reading = [
        bracketed(reader.setting.scoped(side), whole.start, whole.end)
        for side, whole in zip(sides, (claim.left, claim.right), strict=False)
    ]
    notes, proposed, narrower = _undeclared(reader)
    doubts = list(reader.doubts.values())
    if claim.is_hedged:
        doubts.append("a condition beside it is in words")
    assumed = (*reader.notes.values(), *notes, *reader.doubts.values())
    text = f" {claim.sign} ".join(reading) or claim.latex
    return Link(claim, text, problems, others, assumed, tuple(doubts), proposed, narrower, reader.undeclared)


def _differentials(side: Syntax) -> Iterator[Syntax]:
    for node in side.walk():
        is_inside = False
        for item, following in zip(node.children, node.children[1:], strict=False):
            is_inside |= item.value == r"\int"
            if is_inside and item.is_just(Name("d")) and following.kind == "name":
                yield following


def _goals(reader: Reader, claim: Claim) -> tuple[list[Goal], list[Goal]]:
    if claim.after:
        return _implications(reader, claim)
    sides = [_without_constant(side) for side in (claim.left, claim.right)]
    if claim.relation == r"\propto" or (claim.relation == "=" and any(sides)):
        plain = replace(claim, left=sides[0] or claim.left, right=sides[1] or claim.right)
        first, *others = (_up_to_a_constant(reader, plain, varying) for varying in _arguments(reader, plain))
        return first, others[0] if others else []
    if claim.relation not in COMPARISONS:
        is_setting = claim.relation in (":=", "=:", r"\in", r"\sim")
        raise claim.right.error(
            "a definition or declaration belongs in the setting"
            if is_setting
            else "the checker cannot prove this kind of relation"
        )
    goal, about = with_limits(reader, relation(reader, claim, Env()))
    return [(goal, (), about)], []


def _implications(reader: Reader, claim: Claim) -> tuple[list[Goal], list[Goal]]:
    forward, backward = (claim.before, claim.after), (claim.after, claim.before)
    directions = {r"\implies": [forward], r"\impliedby": [backward]}.get(claim.relation, [forward, backward])
    found = [_implied(reader, before, each) for before, after in directions for each in after]
    has_rivals = any(rival for _, rival in found)
    return [goal for goal, _ in found], [rival or goal for goal, rival in found] if has_rivals else []


def _implied(reader: Reader, before: tuple[Statement, ...], after: Statement) -> tuple[Goal, Goal | None]:
    """A premise may be meant for the conclusion's own index, which is what is proved, or for every index."""
    conclusion = relation(reader, after, Env())
    shared = dict(reader.free)
    premises = tuple(relation(reader, each, Env(), shared=shared) for each in before)
    if not any(set(each.indices) & set(conclusion.indices) for each in premises):
        return (conclusion, premises, ""), None
    for_every_index = tuple(relation(reader, each, Env()) for each in before)
    return (conclusion, premises, ""), (conclusion, for_every_index, "")


def _without_constant(side: Syntax) -> Syntax | None:
    """The side less its "+ const", if it has one."""
    for at, item in enumerate(items := side.children):
        if item.is_just(*_CONSTANTS) and all(
            each.kind == "sign" for each in (*items[:at][-1:], *items[at + 1 : at + 2])
        ):
            rest = (*items[: max(at - 1, 0)], *items[at + 1 :])
            return row(rest or [item.but(kind="number", value="0")])
    return None


def _arguments(reader: Reader, claim: Claim) -> list[list[Syntax]]:
    """What the constant is free of: the function's arguments before any bar, or else those after."""
    for side in (*claim.earlier[:1], claim.left):
        parts = list(reader.setting.scoped(_without_constant(side) or side).walk())
        calls = [(part.value, part.children[1:]) for part in parts if part.kind == "call"]
        if not calls and (name := next((part for part in parts if is_function(reader, part, Env())), None)):
            head = overload(reader, name, [], None, Env()).head
            calls = [(head.signature, tuple(map(reader.setting.scoped, head.parameters or ())))]
        if len(set(calls)) == 1 and calls[0][1]:
            (signature, arguments), *_ = calls
            own = signature.replace(";", "|").partition("|")[0].count(".")
            return [list(each) for each in (arguments[:own], arguments[own:]) if each]
    raise claim.left.error(r"which variable is this a function of? Name it on the left, as in L(\theta)")


def _up_to_a_constant(reader: Reader, claim: Claim, varying: list[Syntax]) -> list[Goal]:
    """The ratio, or the difference, is the same at two values of the arguments."""
    reader.free, elsewhere, originals = {}, Env(), set()
    for written in varying:
        _, elsewhere, original = optima.copy_of(reader, written, elsewhere)
        originals.add(original)
    is_ratio = claim.relation == r"\propto"
    sides = [reader.setting.scoped(side) for side in (claim.left, claim.right)]
    pairs = (
        [shapes.scalar(reader.read(side, env), "each side") for side in sides] for env in (Env(), elsewhere)
    )
    here, there = (Node("ratio", *pair) if is_ratio else shapes.subtract(*pair) for pair in pairs)
    limits = tuple(relation(reader, each, elsewhere) for each in optima.constraints(reader, originals, Env()))
    noun, at = "ratio" if is_ratio else "difference", ", ".join(f"${each.source}$" for each in varying)
    about = (
        f"The {noun} of the sides changes with {at}; below, it is compared with that at the primed values."
    )
    same = Relation(here, "=", there, claim.latex), limits, about
    if not is_ratio:
        return [same]
    positive = Relation(here, ">", number(0), claim.latex)
    return [same, (positive, (), "The ratio of the sides, on the left below, is not positive.")]


def _hypotheses(reader: Reader, relations: list[Relation]) -> tuple[Relation, ...]:
    """One about every member of a family is read once for each range that the step uses it over."""
    reader.last_places = reader.setting.stated_sizes
    averaged = {node.data[0] for each in relations for node in each.nodes() if node.op == "law"}
    found = []
    for statement in reader.setting.hypotheses:
        first = relation(reader, statement, Env())
        found += regular.beside(reader, statement, first, averaged)
        choices = {
            letter: sizes
            for letter, index in reader.free.items()
            if index.dim.size is None and (sizes := reader.ranges.covering(index.dim))
        }
        for letter, sizes in choices.items():
            reader.free[letter].dim.unify(Dim(sizes[0]))
        others = islice(product(*choices.values()), 1, MAX_COPIES)
        found += [
            first,
            *(relation(reader, statement, Env(), dict(zip(choices, sizes, strict=True))) for sizes in others),
        ]
    return tuple(found)


def _settle_ranges(reader: Reader) -> None:
    """Give every index a range."""
    if clash := sorted(reader.letters & reader.undeclared.keys(), key=str):
        raise Misfit(f"{clash[0]} is used both as a number and as an index")
    reader.ranges.settle(lambda letter: _usual_size(reader, letter))


def _settle_sizes(reader: Reader, nodes: list[Node]) -> None:
    """Give every array a size, and make each size that is in use a variable."""
    variables = (reader.variables[name] for name in reader.undeclared if name in reader.variables)
    guessed = list(chain(*(each.shape for each in variables), *reader.outputs.values()))
    for dim in guessed:
        if dim.size is None:
            dim.unify(Dim(Size(_new_size(reader, *map(Name, "dmpqr")))))
    _check_determined(reader, nodes)
    indices = (each for node in nodes for each in node.free if isinstance(each, Index))
    places = {size for each in indices for size in (each.position, each.dim.size)}
    ranges = (dim.size for _, dim in reader.ranges.uses)
    for size in {*ranges, *(dim.size for dim in guessed), *places, *reader.setting.dimensions}:
        if size and size.name:
            reader.size(size.name)


def _check_determined(reader: Reader, nodes: list[Node]) -> None:
    """Refuse an array of no size, an expectation over nothing, and a root of either sign."""
    if any(dim.size is None for node in nodes for dim in node.shape):
        raise Misfit("nothing here fixes the size of I or 1; write it as I_d")
    has_chance = reader.setting.distributions or reader.guesses.random
    if not has_chance and any(node.op == "expectation" for node in nodes):
        raise Misfit(r"nothing here is random; give a distribution, or write X \text{ random}")
    signed = {
        each.left.source
        for each in reader.setting.hypotheses
        if each.relation in (">", r"\ge") and each.right.is_just("0")
    }
    if root := next((node for node in nodes if node in reader.roots and node.source not in signed), None):
        raise Misfit(rf"only the square of {root.source} is defined; add {root.source} \ge 0 to the setting")


def _usual_size(reader: Reader, letter: Name) -> str:
    """i counts to n, and k to K if there is one. Other letters have ranges of their own."""
    is_i = letter == Name("i")
    for usual in ("n", "N") if is_i else (letter.letter.upper(),):
        if usual in reader.size_names:
            return usual
    if is_i and Name("n") in reader.undeclared:
        reader.doubts["count"] = "nothing says whether $i$ runs up to $n$"
    own = Name("n", lower=(letter,))
    return _new_size(reader, Name("n"), own) if is_i else _new_size(reader, own)


def _new_size(reader: Reader, *wanted: Name) -> str:
    taken = {
        *reader.variables,
        *reader.letters,
        *reader.setting.definitions,
        *reader.setting.functions,
        *reader.size_names.values(),
    }
    numbered = (Name("d", lower=(str(each),)) for each in count(1))
    name = next(each for options in (wanted, numbered) for each in options if each not in taken)
    reader.size_names[str(name)] = name
    return str(name)


def _undeclared(reader: Reader) -> tuple[list[str], dict[Name, str], dict[Name, str]]:
    """A note on each plain scalar; the declarations that the reading needs, and narrower ones."""
    notes, proposed, narrower, guesses = [], {}, {}, reader.guesses
    for name, written in reader.undeclared.items():
        is_function = name in reader.outputs
        shape = reader.outputs[name] if is_function else reader.variables[name].shape
        axes = len(written.children) if is_function else reader.variables[name].axes
        subject = name.at("".join("ijkl"[:axes]))
        is_general = is_function or name in guesses.random or name in guesses.follows or name in reader.doubts
        if name in guesses.general:
            reader.doubts[name] = f"${subject}$ is taken to be a vector"
        elif _needs_declaring(reader, name, shape) or not (name.is_lower_case or is_general):
            proposed[name] = rf"{reader.calls.get(name, subject)} \in {_space(shape)}"
        elif not is_general:
            notes.append(f"${subject}${AS_A_NUMBER}")
        if is_general and name not in proposed and (line := _narrower(reader, name, subject, shape)):
            narrower[name] = line
    return notes, proposed, narrower


def _needs_declaring(reader: Reader, name: Name, shape: Shape) -> bool:
    """Whether its shape rests on a guess, or its font suggests that it is no plain number."""
    is_guessed = name in reader.guesses.scalars or name in reader.guesses.ranks
    is_array = not all(dim.is_one for dim in shape)
    return is_guessed or name.font in (UNKNOWN, BOLD) or (is_array and name not in reader.doubts)


def _narrower(reader: Reader, name: Name, subject: str, shape: Shape) -> str:
    """A line that makes it a constant, unless it is surely a function or surely random."""
    if name in reader.sure:
        is_random = name in reader.guesses.random and reader.guesses.variables
        return rf"{subject} \text{{ random}}" if is_random else ""
    return "" if name in reader.outputs and name.letter in "fghFGHL" else rf"{subject} \in {_space(shape)}"


def _space(shape: Shape) -> str:
    if all(dim.is_one for dim in shape):
        return r"\mathbb{R}"
    lengths = r" \times ".join(str(dim.size) for dim in (shape[:1] if shape[1].is_one else shape))
    return rf"\mathbb{{R}}^{{{lengths}}}"
