"""Nested syntax to the shape-checked tree."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise

from mlebook.latex.errors import NotationError
from mlebook.latex.names import Name
from mlebook.latex.parser import parse
from mlebook.latex.syntax import Syntax
from mlebook.notation import binders, derivatives, optima, shapes
from mlebook.notation.calls import is_function, resolve
from mlebook.notation.declarations import Declarations
from mlebook.notation.expectations import expectation
from mlebook.notation.guesses import MATRIX, VECTOR, Guesses
from mlebook.notation.indices import Env
from mlebook.notation.library import FORMULAS, LAWS
from mlebook.notation.lookup import Names, unknown
from mlebook.notation.relations import compared
from mlebook.notation.shapes import Misfit, Unreadable
from mlebook.notation.statements import COMPARISONS, Statement
from mlebook.notation.tree import ONE, Index, Node, Nudge, Size, number

MAX_READS = 50_000
MAX_WEIGHT = 2_000_000
MAX_DEPTH = 150
_T = Name("T")


class Reader(Names):
    reads = 0

    def read(self, syntax: Syntax, env: Env) -> Node:
        self.reads += 1
        try:
            if simple := _SIMPLE.get(syntax.kind):
                node = simple(*self.operands(syntax, env))
            else:
                node = _RULES[syntax.kind](self, syntax, env)
        except Misfit as misfit:
            if not (self.setting.is_open and isinstance(misfit, Unreadable) and syntax.text):
                raise syntax.error(str(misfit)) from None
            node = self.opaque(syntax, env)
        if self.reads > MAX_READS or node.weight > MAX_WEIGHT or node.depth > MAX_DEPTH:
            raise syntax.error(
                "with its definitions written out, this formula is too large or too deeply nested"
            )
        node.written = node.written or syntax
        return node

    def operands(self, syntax: Syntax, env: Env) -> list[Node]:
        return [self.read(child, env) for child in syntax.children]

    def opaque(self, syntax: Syntax, env: Env, is_number: bool = False) -> Node:
        """Equal only to itself, and a function of each name in it and of the claim's variables."""
        inputs, self.guesses.is_consulted = [], True
        found = {
            part.value: part
            for part in syntax.walk()
            if part.kind == "name" and not is_function(self, part, env)
        }
        indices = [each for name in found for each in name.labels if each in env.indices]
        unwritten = [each for each in self.guesses.variables if each not in found]
        found |= {each: syntax.but(kind="name", value=each, children=()) for each in (*indices, *unwritten)}
        for name, part in found.items():
            is_known = any(
                name in each for each in (env.values, env.indices, self.variables, self.setting.definitions)
            )
            if is_known or name.is_lower_case or env.is_averaged or part.children:
                inputs += self._input(part, env)
        label = "".join(syntax.source.split())
        self.doubts[label] = f"${syntax.source}$ is not read, and is taken as it stands"
        name = Name(rf"\{'x' if is_number else 'X'}{label}")  # as a capital does, it may stand for a matrix
        node = unknown(f"{label}.", inputs, self.outputs.setdefault(name, self.guessed_shape(name)))
        self.origins[node] = name
        return node

    def _input(self, part: Syntax, env: Env) -> list[Node]:
        """What a name in an opaque term stands for. An index that the term itself binds is no input."""
        is_bound = all(leaf.kind != "name" or leaf.value in env.indices for leaf in part.children)
        known = (env.indices, self.free, env.values, self.variables)
        if part.value in self.scope.letters and not any(part.value in each for each in known):
            return []
        try:
            if part.children and is_bound:
                return [self.name(part, env)]
            if part.children and (self.is_array(part.value.whole) or part.value.whole in env.values):
                part = part.but(value=part.value.whole)
            return [self.whole(part.but(children=()), env)]
        except (Misfit, NotationError):
            if part.value in self.setting.definitions or part.value in env.changes:
                raise part.error(f"{part.source} cannot be read here") from None
            return []

    def named(self, syntax: Syntax, env: Env) -> Node:
        """Messages call a defined quantity by its name, and an argument by what was passed."""
        if syntax.kind == "name" and not is_function(self, syntax, env):
            node = self.name(syntax, env)
        elif syntax.scripts and not any(
            each.head.signature == syntax.value and each.body
            for each in self.setting.functions.get(syntax.children[0].value, ())
        ):
            node = self.opaque(syntax.scripts[0], env, True)  # the probability of an event
        else:
            call = resolve(self, syntax, env)
            node = call.body(call.env)
        if syntax.value not in env.values or syntax.children:
            node.written = syntax
        return node

    def product(self, syntax: Syntax, env: Env) -> Node:
        for head, bracket in pairwise(syntax.children):
            if bracket.kind != "bracket" or bracket.children[0].kind not in ("name", "number"):
                continue
            names = [part for part in head.walk() if part.kind in ("name", "call")]
            if head.kind == "bracket" and names and all(is_function(self, part, env) for part in names):
                raise Unreadable("call each function on its own")
            definition = self.setting.definitions.get(head.value) if head.kind == "name" else None
            if definition and definition.statement and head.value not in env.values:
                raise Unreadable(
                    f"{head.source} is defined without arguments; drop the brackets, or give it some"
                )
        return self.multiplied(self.operands(syntax, env), env)

    def _is_capital(self, node: Node) -> bool:
        return self.origins.get(node, Name("")).is_capital

    def multiplied(self, factors: list[Node], env: Env) -> Node:
        """By habit scalars come first, and capitals beside an array or each other are matrices."""
        for left, right in pairwise(factors):
            meets_an_array = not right.shape[0].is_one or (self._is_capital(right) and not env.is_averaged)
            is_random = env.is_averaged and self.origins.get(left) in self.guesses.random
            if self._is_capital(left) and meets_an_array and not is_random:
                self.widen(left, why="habit")
            if not left.shape[1].is_one and right.op != "power":
                self.widen(right, why="habit")
        return shapes.multiply(*factors)

    def dot(self, syntax: Syntax, env: Env) -> Node:
        left, right = factors = self.operands(syntax, env)
        if any(
            self.origins.get(part) in self.guesses.general
            for each in factors
            if not each.is_scalar
            for part in each.walk()
        ):
            self.widen(*factors[left.is_scalar :], rank=VECTOR, why="place")
        are_columns = all(each.shape[1].is_one and not each.is_scalar for each in factors)
        return shapes.inner(left, right) if are_columns else shapes.multiply(left, right)

    def vectors(self, syntax: Syntax, env: Env) -> list[Node]:
        """The operands of a norm or an inner product."""
        self.widen(*(nodes := self.operands(syntax, env)), why="place")
        return nodes

    def bars(self, syntax: Syntax, env: Env) -> Node:
        (operand,) = syntax.children
        if operand.kind == "name" and operand.value in self.setting.survey.sets:
            index = self.new_index(operand.value)
            return Node("sum", binders.membership(self, operand.value, index), data=(index, ()))
        node = self.read(operand, env)
        if self._is_capital(node) and not env.is_averaged:
            self.widen(node, why="habit")
        return shapes.bars(node)

    def raised(self, syntax: Syntax, env: Env) -> Node:
        written, *above = syntax.children
        order, function = 1, written
        while function.kind == "prime":
            order, function = order + 1, function.children[0]
        if syntax.kind == "prime" and is_function(self, function, env):
            return derivatives.primed(self, function, order, env)
        base = self.read(written, env)
        is_inverted = bool(above) and above[0].kind == "negative"
        is_transposed = not above or self._is_t(above[0].children[0] if is_inverted else above[0], base, env)
        has_two_indices = written.kind == "name" and len(written.children) == 2
        if has_two_indices and base.op == "component" and all(base.data) and (is_transposed or is_inverted):
            raise Unreadable(r"is this of the matrix or of its entry? Write (A^{-1})_{ij} or 1/A_{ij}")
        if is_transposed and written.kind == "tuple" and not is_inverted:
            return base  # (a, b)ᵀ is how a column is written on one line
        if is_transposed:
            return self._transposed(base, syntax.kind, is_inverted)
        return self._power(base, above[0], env)

    def _is_t(self, letter: Syntax, base: Node, env: Env) -> bool:
        """Whether it is the T of a transpose, and not a number that a scalar is raised to."""
        return letter.value == _T and not (base.is_scalar and (_T in env.values or self.scope.knows(_T)))

    def _power(self, base: Node, above: Syntax, env: Env) -> Node:
        if above.kind == "negative" and above.children[0].value == "1":
            capitals = [part for part in base.walk() if self._is_capital(part)]
            self.widen(*(capitals[:1] if base.is_scalar else ()), why="habit")
        exponent = self.read(above, env)
        # 2^x of a vector is taken by component. x^2 of a vector is written for too many things to be read.
        if base.is_scalar and base.op != "constant":
            return shapes.by_component(shapes.power, base, exponent)
        return shapes.power(base, exponent)

    def _transposed(self, base: Node, kind: str, is_inverted: bool) -> Node:
        if kind != "prime" or not self.setting.is_open:
            self.widen(base, rank=MATRIX if is_inverted else 0)
        if base.is_scalar and (kind == "prime" or is_inverted):
            raise Unreadable(
                "a prime or an inverse transpose is read only on a function, a vector or a matrix"
            )
        if kind == "power" and (
            base.op in ("power", "function") or all(node.is_scalar for node in base.walk())
        ):
            raise Misfit("T is not declared, and a scalar has no need of a transpose")
        return shapes.transpose(shapes.power(base, number(-1)) if is_inverted else base)

    def applied(self, syntax: Syntax, env: Env) -> Node:
        function, signature, primes = syntax.value
        if function in ("E", "Var", "Cov") and not primes:
            return expectation(self, syntax, env)
        arguments = self.operands(syntax, env)
        if function.endswith(" density"):
            return self._density(function.removesuffix(" density"), arguments)
        key = function, len(arguments)
        if (
            (key not in shapes.FUNCTIONS and key not in FORMULAS)
            or set(signature) - set(".,")
            or (primes and function in ("det", "tr", "diag", "max", "min"))
        ):
            raise Unreadable(f"{function} cannot be read with these arguments")
        if function in ("det", "tr", "diag"):
            self.widen(*arguments, rank=MATRIX if function != "diag" else 0, why="habit")
        nudges = [Nudge() for _ in range(primes)]
        if nudges:
            arguments[0] = shapes.add(arguments[0], *(Node("nudge", data=nudge) for nudge in nudges))
        node = (
            shapes.FUNCTIONS[key](*arguments)
            if key in shapes.FUNCTIONS
            else shapes.by_component(lambda *each: _formula(FORMULAS[key], "xy", each), *arguments)
        )
        for nudge in nudges:
            node = Node("derivative", node, data=nudge)
        for base in syntax.scripts:
            node = shapes.divide(node, shapes.function("log", self.read(base, env)))
        return node

    def _density(self, name: str, arguments: list[Node]) -> Node:
        if len(arguments) != len(LAWS[name].parameters) + 1:
            raise Unreadable(f"this distribution takes {len(LAWS[name].parameters)} parameters")
        if name == "normal":
            if self._is_capital(arguments[2]):
                self.widen(arguments[2], why="habit")
            name = name if all(each.is_scalar for each in arguments) else "multivariate normal"
        law = LAWS[name]
        if law.convention:
            self.notes[name] = f"the {name} distribution {law.convention}"
        if law.is_of_vector:
            self.widen(*arguments[:2], rank=VECTOR)
            self.widen(*arguments[2:], rank=MATRIX)
            arguments[:2] = shapes.alike(arguments[:2], "the value and the parameter")
        else:
            arguments = [shapes.scalar(each, "each argument of this density") for each in arguments]
        domains = (law.support, *law.parameters)
        return _formula(
            law.density, "xab", [shapes.within(*pair) for pair in zip(arguments, domains, strict=True)]
        )

    def mean(self, syntax: Syntax, env: Env) -> Node:
        """The mean of a family or a vector."""
        index, letter = self.new_index(Name("i")), Name(r"\iota")
        member = self.name(
            syntax.but(kind="name", children=(syntax.but(kind="name", value=letter),)),
            env.running(letter, index),
        )
        total, count = (Node("sum", each, data=(index, ()), shape=each.shape) for each in (member, number(1)))
        return shapes.divide(total, count)

    def listing(self, syntax: Syntax, env: Env) -> Node:
        """x_1, ..., x_n as an argument: a vector, or a matrix with a row for each."""
        general, low, high = syntax.children
        if low.value != "1" or high.kind not in ("name", "number") or high.children:
            raise Unreadable("a list must run from 1 to a size")
        index = self.new_index(
            syntax.value, Size(str(high.value)) if high.kind == "name" else Size("", int(high.value))
        )
        member = self.read(general, env.running(syntax.value, index))
        if not member.shape[1].is_one:
            raise Unreadable("the checker does not read a list of matrices")
        inner = None if member.is_scalar else Index("", member.shape[0])
        return Node(
            "table",
            shapes.component(member, inner, None),
            data=(index, inner),
            shape=(index.dim, inner.dim if inner else ONE),
        )

    def cases(self, syntax: Syntax, env: Env) -> Node:
        if any(first.kind != "test" != second.kind for first, second in pairwise(syntax.children)):
            raise Misfit('only the last case can be "otherwise"')
        values = iter(
            shapes.alike(
                [self.read(each, env) for each in syntax.children if each.kind != "test"], "the cases"
            )
        )
        parts = [self._test(each, env) if each.kind == "test" else next(values) for each in syntax.children]
        if (
            syntax.children[0].value == "1"
            and [each.op for each in parts] == ["number", "delta", "number"]
            and parts[2].data == 0
        ):
            return parts[1]
        return Node(
            "cases",
            *(
                _holds("=", each, number(1)) if each.op == "delta" and at % 2 else each
                for at, each in enumerate(parts)
            ),
            shape=parts[0].shape,
        )

    def _test(self, syntax: Syntax, env: Env) -> Node:
        """A comparison of two indices is a delta, and a chain of comparisons is a product."""
        signs = [COMPARISONS[sign] for sign in syntax.value]
        is_index = [
            each.kind == "name"
            and (
                each.value in env.indices
                or (each.value in self.scope.letters and each.value not in {*self.variables, *env.values})
            )
            for each in syntax.children
        ]
        if signs in (["="], ["!="]) and all(is_index):
            first, second = self.indices(syntax.children, env)
            self.fit(first, second.dim)
            return (
                shapes.delta(first, second)
                if signs == ["="]
                else _holds("=", shapes.delta(first, second), number(0))
            )
        pairs = (
            compared(self, sign, list(pair))
            for sign, pair in zip(signs, pairwise(self.operands(syntax, env)), strict=True)
        )
        tests = [
            _holds(sign, *(shapes.scalar(each, "each side of a condition") for each in pair))
            for sign, pair in pairs
        ]
        return (
            tests[0]
            if len(tests) == 1
            else _holds(
                "=",
                shapes.multiply(*(Node("cases", number(1), each, number(0)) for each in tests)),
                number(1),
            )
        )


def _holds(sign: str, left: Node, right: Node) -> Node:
    return Node("holds", left, right, data=(sign, ()))


@cache
def _library(text: str, letters: str) -> tuple[Declarations, Syntax]:
    formula = parse(text)
    bare = [parse(letter) for letter in letters]
    setting = Declarations((), [Statement(each, "=", formula) for each in bare])
    return setting, setting.scoped(formula)


def _formula(text: str, letters: str, arguments: Sequence[Node]) -> Node:
    """A formula of the library, read apart from the setting, whose names it must not see."""
    setting, formula = _library(text, letters)
    try:
        node = Reader(setting, {}, Guesses()).read(
            formula, Env(values=dict(zip(map(Name, letters), arguments, strict=False)))
        )
    except NotationError as error:
        raise Misfit(error.message) from None
    for part in node.walk():  # its own letters would mean nothing in a message
        part.written = (
            None if isinstance(part.written, Syntax) and part.written.text == text else part.written
        )
    return node


_SIMPLE: dict[str, Callable[..., Node]] = {
    "negative": shapes.negative,
    "divide": shapes.divide,
    "odot": shapes.elementwise,
    "factorial": shapes.factorial,
    "binom": shapes.binomial,
    "bracket": lambda node: node,
    "sqrt": lambda node: shapes.by_component(shapes.power, node, number(Fraction(1, 2))),
    "root": lambda order, node: shapes.power(node, shapes.divide(number(1), order)),
    "tuple": lambda *entries: shapes.matrix([[entry] for entry in entries]),
}
_RULES: dict[str, Callable[[Reader, Syntax, Env], Node]] = {
    "number": lambda _, syntax, __: number(Fraction(syntax.value)),
    "add": lambda reader, syntax, env: shapes.add(*reader.matched(reader.operands(syntax, env))),
    "inner": lambda reader, syntax, env: shapes.inner(*reader.vectors(syntax, env)),
    "norm": lambda reader, syntax, env: shapes.norm(reader.vectors(syntax, env)[0], syntax.value),
    "matrix": lambda reader, syntax, env: shapes.matrix(
        [reader.operands(line, env) for line in syntax.children]
    ),
    "component": lambda reader, syntax, env: reader.pick(
        reader.read(syntax.children[0], env), syntax.children[1:], env
    ),
    "primed": lambda reader, syntax, env: derivatives.primed(reader, syntax.children[0], syntax.value, env),
    **dict.fromkeys(["name", "call"], Reader.named),
    **dict.fromkeys(["power", "transpose", "prime"], Reader.raised),
    **dict.fromkeys(["sum", "prod"], binders.big_operator),
    "product": Reader.product,
    "dot": Reader.dot,
    "abs": Reader.bars,
    "apply": Reader.applied,
    "mean": Reader.mean,
    "listing": Reader.listing,
    "cases": Reader.cases,
    "opaque": Reader.opaque,
    "derivative": derivatives.derivative,
    "gradient": derivatives.gradient,
    "at": derivatives.at,
    "point": derivatives.at_point,
    "integral": binders.integral,
    "ends": binders.ends,
    "optimum": optima.optimum,
}
