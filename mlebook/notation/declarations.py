"""A setting's statements, sorted into variables, definitions, distributions and hypotheses."""

from collections.abc import Sequence
from dataclasses import replace

from mlebook.latex.names import BOLD, Name
from mlebook.latex.syntax import Syntax, row
from mlebook.notation import domains, forms
from mlebook.notation.chains import INDEX_LETTERS
from mlebook.notation.distributions import Distribution, distribute
from mlebook.notation.domains import Domain
from mlebook.notation.functions import Definition, Functions, is_expectation
from mlebook.notation.ranges import Use
from mlebook.notation.scope import Scope
from mlebook.notation.sets import BRACES, bound, constant, counted, interval, is_infinite, read_set, size_of
from mlebook.notation.statements import Assume, Declare, Define, Distribute, Statement
from mlebook.notation.survey import survey
from mlebook.notation.tree import SCALAR, Shape, Size, Variable, in_words
from mlebook.notation.vocabulary import Head, Vocabulary, twins


class Declarations:
    """What each name is. The `claims` add nothing, but show which letters are indices or functions."""

    def __init__(
        self, statements: Sequence[Statement], claims: Sequence[Statement] = (), is_open: bool = False
    ) -> None:
        self.survey, self.is_open = survey((*statements, *claims)), is_open
        self.variables: dict[Name, Variable] = {}
        self.typed: set[Name] = set()  # declared with \in, so not free to turn out to be a size
        self.definitions: dict[Name, Definition] = {}
        self.functions = Functions()
        self.distributions: dict[Name, Distribution] = {}
        self.hypotheses: list[Statement] = []
        self.supports: list[Statement] = []  # the hypotheses that a distribution itself implies
        self.distinct: list[tuple[Name, Name]] = []
        self.spans: dict[Use, Size] = {}  # families that were given "for i = 1, ..., n"
        self.index_sizes: dict[Name, Size] = {}
        self.dimensions: set[Size] = set()
        self._scoped: dict[int, tuple[Syntax, Syntax]] = {}

        self.vocabulary = self._first_vocabulary(statements, claims)
        self._define_means(statements)
        for statement in sorted(self._as_meant(statements), key=self._turn):
            if statement.limits.distinct and not isinstance(statement, Assume):
                raise statement.error("only a hypothesis can be limited to indices that differ")
            match statement:
                case Define():
                    self._define(statement)
                case Declare():
                    self._declare(statement)
                case Distribute():
                    distribute(self, self._head(statement), statement)
                case _:
                    self._assume(statement)
        self.sizes = self.survey.sizes | (self.survey.counts - self.typed - self.definitions.keys())
        values = frozenset({*self.variables, *self.definitions, *self.sizes, *self._labelled_parameters()})
        known = replace(self.vocabulary, values=values, functions=self.functions.signatures())
        self.functions.add_undeclared(
            [side for each in (*statements, *claims) for side in each.rows()], known, is_open
        )
        self.scope = Scope(
            known.letters,
            known.sizes,
            known.arrays,
            known.words,
            values,
            self.functions.signatures(),
            is_open,
        )

    def scoped(self, side: Syntax) -> Syntax:
        """A flat row, nested."""
        if id(side) not in self._scoped:
            self._scoped[id(side)] = side, self.scope.expression(side)
        return self._scoped[id(side)][1]

    def _first_vocabulary(self, statements: Sequence[Statement], claims: Sequence[Statement]) -> Vocabulary:
        """The n of x_n > 0 is an index unless the setting itself counts with it."""
        found, stated = self.survey, survey(statements)
        self.stated_sizes = stated.sizes | stated.counts
        rows = (side for each in (*statements, *claims) for side in (each.left, each.right) if self.is_open)
        numbers = set[Name]().union(*map(forms.letters, rows))  # as is the n of α_n = α_0 + n
        letters = INDEX_LETTERS - self.stated_sizes - numbers | found.running
        first = Vocabulary(
            letters,
            frozenset(found.sizes | found.counts),
            frozenset(found.families(letters)),
            frozenset(found.words),
        )
        shaped = filter(_is_shaped, statements)
        vectors = {
            head.name.members
            for each in shaped
            if (head := first.head(each.left)) and not head.indices and head.parameters is None
        }
        self.vectors = {name.whole for name in vectors}
        return replace(first, arrays=first.arrays | vectors)

    def head(self, side: Syntax) -> Head | None:
        """A w_j beside a bold w is that vector's component."""
        head = self.vocabulary.head(side)
        if head and head.name.family == "_" and len(head.indices) == 1 and head.parameters is None:
            whole = next((each for each in twins(head.name.whole) if each in self.vectors), head.name)
            return replace(head, name=whole.members)
        return head

    def _labelled_parameters(self) -> set[Name]:
        """The x_1 of f(x_1, x_2) is a name of its own."""
        heads = (self.head(side) for each in self.functions.all() for side in each.head.parameters or ())
        return {
            head.name
            for head in heads
            if head and not head.indices and (head.name.lower or head.name.upper or head.name.primes)
        }

    def _as_meant(self, statements: Sequence[Statement]) -> list[Statement]:
        """y = x² defines y if nothing else does, and z_K := 0 is a hypothesis about z."""
        found = []
        for each in statements:
            is_entry = (
                each.left.only().kind == "name" and each.left.only().script("_") and not self.head(each.left)
            )
            found.append(
                Assume(each.left, "=", each.right, each.limits)
                if isinstance(each, Define) and is_entry
                else each
            )
        for at, each in enumerate(found):
            if (
                isinstance(each, Assume)
                and each.relation in ("=", r"\equiv")
                and not is_expectation(each.left)
                and self._would_define(each, found)
            ):
                found[at] = Define(each.left, ":=", each.right, each.limits)
        return found

    def _would_define(self, equation: Statement, others: list[Statement]) -> bool:
        head = self.head(equation.left)
        if not head or head.squared or head.name.primes or head.name in self.survey.sizes | INDEX_LETTERS:
            return False
        heads = [
            (other, each)
            for each in others
            if not isinstance(each, Assume) and (other := self.head(each.left))
        ]
        if head.name in self.definitions or any(other.name.whole == head.name.whole for other, _ in heads):
            return False
        pending, reached = [equation.right], set[Name]()
        while pending:  # a definition must not go in a circle
            names = {node.value for node in pending.pop().walk() if node.kind == "name"} - reached
            reached |= names
            pending += [
                each.right for other, each in heads if isinstance(each, Define) and other.name.stem in names
            ]
        return head.name.stem not in reached and equation.limits.distinct == ()

    def _turn(self, statement: Statement) -> int:
        """Definitions and whole arrays come first, so that the order of the lines does not matter."""
        if isinstance(statement, Declare) and statement.relation != ":":
            head = self.head(statement.left)
            return 3 if not head or head.indices else 2
        return {Define: 0, Declare: 1, Distribute: 4}.get(type(statement), 5)

    def _define_means(self, statements: Sequence[Statement]) -> None:
        """Unless it is defined, the bar over a family or a vector is its mean."""
        heads = [(self.head(each.left), each) for each in statements]
        taken = {
            head.name.whole
            for head, each in heads
            if head
            and (
                isinstance(each, Define)
                or each.relation == "="
                or (_is_shaped(each) and head.name.plain in self.vectors)
            )
        }
        families = self.vocabulary.arrays | {head.name for head, _ in heads if head and head.indices}
        for family in sorted((each for each in families if each.family), key=lambda each: each.family):
            name = family.whole._replace(accents=(*family.accents, r"\bar"))
            if name not in taken and name.members not in families:
                self.definitions[name] = Definition(Head(name, ()), None, Syntax("mean", family))

    def _head(self, statement: Statement) -> Head:
        if head := self.head(statement.left):
            return head
        raise statement.error("the left side must be a name, or a function of names")

    def _define(self, statement: Define) -> None:
        definition = Definition(head := self._head(statement), statement, statement.right)
        if head.name in self.survey.sizes:
            raise statement.error(f"{head.name} is a size, and a size cannot be defined")
        if head.parameters is not None:
            self.functions.add(definition)
        elif self.definitions.setdefault(head.name, definition).body != definition.body:
            raise statement.error(f"{statement.left.source} is defined twice")
        self._note_spans(head, statement)

    def is_defined(self, head: Head) -> bool:
        relative = head.name.whole if head.indices else head.name.members
        return head.name in self.definitions or (relative in self.definitions and head.name.family != "^")

    def _declare(self, statement: Declare) -> None:
        if statement.relation == ":":
            (_, takes), (values, gives) = (self._space(side) for side in statement.right.sides()[0])
            return self.functions.add_typed(self._head(statement), statement, takes, values, gives)
        space, head = statement.right, self.head(statement.left)
        span = (
            counted(space.only().parts())
            if space.only().value == BRACES and not space.only().scripts
            else None
        )
        if head and span and span[0] == 1 and head.name in self.survey.running:  # j ∈ {1, ..., d}
            self.index_sizes[head.name] = size_of(span[1])
            return None
        self._assume_ends(statement, span[1] if span else None)
        domain, shape = self._space(space)
        if head and head.parameters is not None and not self.functions.defines(head):
            return self.functions.add(Definition(head, statement, None, domain, gives=shape))
        if (
            head
            and head.parameters is None
            and not head.squared
            and not self.is_defined(head)
            and not _starts_late(statement)
        ):
            self.typed.add(self.confine(head, statement, domain, shape).name)
            return None
        return self._declare_derived(head, statement, domain, shape)

    def _assume_ends(self, statement: Declare, last: Syntax | None) -> None:
        """An end of a range that is no plain number is a hypothesis. A counted set ends at `last`."""
        subject, space = statement.left, statement.right
        ends = interval(space) or (
            [(r"\le", row([space.only().children[0]])), (r"\le", last)] if last else []
        )
        for side, (relation, end) in enumerate(ends):
            if constant(end) is None and not is_infinite(end):
                low, high = (subject, end) if side else (end, subject)
                self.hypotheses.append(Assume(low, relation, high, statement.limits))

    def _declare_derived(self, head: Head | None, statement: Declare, domain: Domain, shape: Shape) -> None:
        """The shape of something that is defined is checked, and its range is a hypothesis."""
        if head and head.parameters is None and not head.squared and not head.indices:
            self.variables[head.name] = Variable(head.name, shape)
        elif _is_shaped(statement) and (not head or (head.indices and head.name not in self.definitions)):
            raise statement.error(f"{statement.left.source} is a member or a component; declare the whole")
        if domain.integer or domain.values:
            raise statement.right.error(
                "only a name that has no definition can be confined to whole numbers or a list"
            )
        for end, relations in ((domain.lower, (r"\ge", ">")), (domain.upper, (r"\le", "<"))):
            if end:
                limit = row([statement.right.but(kind="number", value=str(end.value), children=())])
                self.hypotheses.append(Assume(statement.left, relations[end.strict], limit, statement.limits))

    def confine(self, head: Head, statement: Statement, domain: Domain, shape: Shape | None) -> Variable:
        """Declare a variable, or narrow one. `x_i > 0` narrows the vector x if there is one."""
        is_component = (
            head.name.family == "_" and head.name not in self.variables and not (shape and _has_length(shape))
        )
        array = (
            self.variables.get(head.name.whole) if is_component and head.name.whole in self.vectors else None
        )
        variable = (
            array or self.variables.get(head.name) or Variable(head.name, shape or SCALAR, len(head.indices))
        )
        if len(head.indices) not in (variable.axes, variable.axes + len(variable.lengths)):
            raise statement.error(f"{statement.left.source} has the wrong number of indices")
        is_whole = not array and len(head.indices) == variable.axes
        if shape and is_whole and [dim.size for dim in shape] != [dim.size for dim in variable.shape]:
            raise statement.error(f"this is already declared as {in_words(variable.shape)}")
        if not (both := variable.domain.meet(domain)):
            raise statement.error("the setting contradicts itself: no value fits this line and the others")
        self.variables[variable.name] = replace(variable, domain=both)
        self._note_spans(head, statement, variable)
        return variable

    def _note_spans(self, head: Head, statement: Statement, variable: Variable | None = None) -> None:
        for letter, first, last in statement.limits.ranges:
            if letter not in head.indices:
                continue
            axis, size = head.indices.index(letter), size_of(last)
            if first != 1:
                raise statement.error(
                    "a family is numbered from 1; give its other members lines of their own"
                )
            is_member = not variable or axis < variable.axes
            length = (
                self.spans.setdefault((head.name, axis), size)
                if not variable or is_member
                else variable.lengths[axis - variable.axes].size
            )
            if length != size:
                raise statement.error(f"{letter} runs to {size} here, but to {length} elsewhere")

    def _assume(self, statement: Statement) -> None:
        pair = [
            side.only().value
            for side in (statement.left, statement.right)
            if side.is_just(*self.vocabulary.letters - {Name("t")})
        ]
        if statement.relation == r"\ne" and pair[1:] and not self.variables.keys() & pair:
            return self.distinct.append((pair[0], pair[1]))
        subject, domain = bound(statement.left, statement.relation, statement.right) or (None, domains.REAL)
        head = (
            self.head(subject)
            if subject and not statement.limits.distinct and not _starts_late(statement)
            else None
        )
        if not head or head.squared or self.is_defined(head):
            self.hypotheses.append(statement)
        elif head.parameters is None and self._is_plain(head, statement):
            self.confine(head, statement, domain, None)
        elif head.parameters is not None and self._is_new_function(head, subject or statement.left):
            self.functions.add(Definition(head, statement, None, domain))
        else:
            self.hypotheses.append(statement)
        return None

    def _is_plain(self, head: Head, statement: Statement) -> bool:
        """Whether a bound on it is just a range: not so for a matrix, or for a part of a vector."""
        if (
            vector := self.variables.get(head.name.whole)
            if head.name.whole in self.vectors and head.name not in self.variables
            else None
        ):
            return all(
                size_of(last) in [dim.size for dim in vector.lengths]
                for _, _, last in statement.limits.ranges
            )
        if known := self.variables.get(head.name):
            return known.shape[1].is_one or len(head.indices) > known.axes
        return (
            head.name not in self.functions and head.name not in self.index_sizes and head.name.font != BOLD
        )

    def _is_new_function(self, head: Head, written: Syntax) -> bool:
        if is_expectation(written):
            return False
        is_product = head.signature == "." and (head.name in self.variables or head.name in self.definitions)
        others = [each for each in self.functions.get(head.name, []) if each.head.signature == head.signature]
        is_bounded_only = all(isinstance(each.statement, Assume) for each in others)
        return not is_product and not head.name.primes and "=" not in head.signature and is_bounded_only

    def _space(self, side: Syntax) -> tuple[Domain, Shape]:
        domain, shape = read_set(side)
        self.dimensions |= {dim.size for dim in shape if dim.size}
        return domain, shape


def _has_length(shape: Shape) -> bool:
    return not all(dim.is_one for dim in shape)


def _is_shaped(statement: Statement) -> bool:
    return statement.relation == r"\in" and _has_length(read_set(statement.right)[1])


def _starts_late(statement: Statement) -> bool:
    return any(first == 2 for _, first, _ in statement.limits.ranges)
