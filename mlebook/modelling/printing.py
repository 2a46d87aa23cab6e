"""Terms as LaTeX in the user's symbols, with vectors and matrices wherever the indices allow."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import NamedTuple

from mlebook.latex.errors import NotationError
from mlebook.latex.names import written
from mlebook.modelling.terms import FIXED, HALF, ONE, Ix, Number, Symbol, Term
from mlebook.notation.tree import Size

Letters = Mapping[Ix, str]  # of the indices that are in force
_RELATIONS = {"!=": r"\ne", "<=": r"\le", ">=": r"\ge"}
_FUNCTIONS = {"gamma": r"\Gamma", "Phi": r"\Phi", "sin": r"\sin", "cos": r"\cos", "arctan": r"\arctan"}
_TALL = (r"\frac", r"\sum", r"\prod", r"\begin")
_LONG = 90  # characters of LaTeX
_ORDER = ["pi", "size", "variable", "index", "delta", "named", "add", "mul", "power", "exp"]


class Sides(NamedTuple):
    """The indices that are not written, since they run down and across a vector or a matrix."""

    row: Ix | None = None
    column: Ix | None = None

    def of(self, term: Term) -> "Sides":
        return Sides(*(each if each in term.free else None for each in self))


SCALAR = Sides()


class NoArray(Exception):
    """The term cannot be written without its indices."""


class Printer:
    def __init__(
        self, letters: Mapping[Size, Collection[str]], spare: list[str], own: Collection[str], bell: str
    ) -> None:
        """`letters` are the user's for each range, `own` their other symbols, and `bell` names φ."""
        self.letters, self.spare, self.own, self.bell = letters, spare, own, bell

    def lettered(self, indices: Collection[Ix], letters: Letters | None = None) -> dict[Ix, str]:
        found = dict(letters or {})
        for index in indices:
            others = [each for size, used in self.letters.items() if size != index.size for each in used]
            options = [
                *self.letters.get(index.size, ()),
                *(each for each in self.spare if each not in others),
            ]
            letter = next((each for each in (*options, *others) if each not in found.values()), None)
            if not letter:
                raise NotationError("too few of the letters i, j, k, l, m, n and t are left for indices")
            found[index] = letter
        return found

    def text(self, term: Term, letters: Letters, sides: Sides = SCALAR) -> str:
        if term.is_sum:
            terms = term.terms
            if len(terms) == 2 and terms[0].scaled[0] < 0 < terms[1].scaled[0] and terms[1].weight < 5:
                terms.reverse()
            return " + ".join(self.text(each, letters, sides) for each in terms).replace("+ -", "- ")
        if sides.of(term) != sides:
            if term.number != 0:
                raise NoArray
            return "0"
        if term.number is not None:
            return _number(term.number)
        scale, rest = term.scaled
        if rest.op != "mul" and scale == 1:
            return self._atom(rest, letters, sides)
        return "-" * (scale < 0) + self._product(Fraction(abs(scale)), term.factors, letters, sides)

    def _product(
        self, scale: Fraction, factors: Mapping[Term, Number], letters: Letters, sides: Sides
    ) -> str:
        """A fraction, then what is too tall or too long to go in it, then any vectors."""
        arrays, factors = _arrays(factors, sides), _with_exponentials_above(factors)
        scalars = sorted((each for each in factors if each not in arrays), key=_rank)
        above = {each: self._raised(each, factors[each], letters) for each in scalars if factors[each] > 0}
        below = {each: self._raised(each, -factors[each], letters) for each in scalars if factors[each] < 0}
        last = [(each, self._factor(each, letters, sides.of(each))) for each in arrays]
        if not below and scale.denominator == 1:
            return _joined(str(scale) * (scale != 1), [*above.items(), *last])
        beside = [(each, above.pop(each)) for each in _beside_a_fraction(above, bool(below))]
        top = self._line(scale.numerator, above, factors, letters)
        bottom = self._line(scale.denominator, below, factors, letters)
        return _joined(rf"\frac{{{top}}}{{{bottom}}}", [*beside, *last])

    def _line(
        self, scale: int, texts: dict[Term, str], factors: Mapping[Term, Number], letters: Letters
    ) -> str:
        """Above or below a fraction's bar, where a lone sum needs no brackets."""
        if scale == 1 and len(texts) == 1 and abs(factors[only := next(iter(texts))]) == 1:
            return self.text(only, letters)
        return _joined(str(scale) * (scale != 1 or not texts), list(texts.items()))

    def _factor(self, term: Term, letters: Letters, sides: Sides = SCALAR) -> str:
        text = self.text(term, letters, sides)
        return bracketed(text) if term.op in ("add", "mul") else text

    def _raised(self, base: Term, exponent: Number, letters: Letters) -> str:
        if exponent == 1:
            return self._factor(base, letters)
        if exponent == HALF:
            return rf"\sqrt{{{self.text(base, letters)}}}"
        if base.op == "exp":
            return self.text(Term("exp", base.args[0] * exponent), letters)
        return self._with_exponent(base, str(exponent), letters)

    def _with_exponent(self, base: Term, exponent: str, letters: Letters) -> str:
        text = self.text(base, letters)
        is_plain = base.op in ("variable", "size", "pi", "index", "named") and not text.endswith(")")
        is_plain = (is_plain and "^" not in text and "'" not in text) or text.isdigit()
        return f"{text if is_plain else bracketed(text)}^{_braced(exponent)}"

    def _atom(self, term: Term, letters: Letters, sides: Sides) -> str:
        if term.op == "variable":
            return self.variable(term.data, term.indices, letters, sides)
        if term.op in ("sum", "prod", "greatest"):
            return self._binder(term, letters, sides)
        if term.op == "when":
            return self._cases(term, letters, sides)
        if term.op == "delta" and set(term.indices) == set(sides) and "I" not in self.own:
            return f"I_{_braced(str(term.indices[0].size))}"
        if any(sides):
            raise NoArray
        return (
            self._function(term, letters) if term.op != "named" and term.args else self._leaf(term, letters)
        )

    def _leaf(self, term: Term, letters: Letters) -> str:
        places = [_place(each, letters) for each in term.indices]
        match term.op:
            case "named":
                text = "".join(each if isinstance(each, str) else places[each] for each in term.data.pieces)
                return text.replace(f"_{{{places[0]}}}", f"_{_braced(places[0])}") if places else text
            case "delta" if r"\delta" in self.own:
                return rf"\mathbb{{1}}[{places[0]} = {places[1]}]"
            case "delta":
                return rf"\delta_{{{_script(places)}}}"
            case "pi":
                return r"(4 \arctan 1)" if r"\pi" in self.own else r"\pi"
        return term.data if term.op == "size" else places[0]

    def _function(self, term: Term, letters: Letters) -> str:
        first = term.args[0]
        inner = self.text(first, letters)
        match term.op:
            case "power":
                return self._with_exponent(first, self.text(term.args[1], letters), letters)
            case "exp" if "e" not in self.own and not _is_tall(inner) and "e^" not in inner:
                return f"e^{_braced(inner)}"
            case "exp":
                return rf"\exp{bracketed(inner)}"
            case "log":
                is_bare = first.op in ("variable", "named", "gamma", "Phi", "pi", "size") or inner.isdigit()
                is_bare &= not inner.endswith(")!")
                is_bare |= inner.startswith(r"\frac") and _closes_at_end(inner)
                return rf"\log {inner}" if is_bare else rf"\log{bracketed(inner)}"
            case "abs":
                return rf"\left| {inner} \right|"
            case "gamma" if first.is_sum and self._is_count(first - 1):
                return f"{self._factor(first - 1, letters)}!"
            case "holds":
                return f"{inner} {_RELATIONS.get(term.data, term.data)} {self.text(term.args[1], letters)}"
        digamma = r"\operatorname{digamma}" if r"\psi" in self.own else r"\psi"
        name = digamma + "'" * term.data if term.op == "polygamma" else _FUNCTIONS.get(term.op, self.bell)
        return name + bracketed(inner)

    @staticmethod
    def _is_count(term: Term) -> bool:
        return all(each.variable.domain.integer for each in term.symbols) and all(
            each.op in ("variable", "size") for each in (term.args if term.is_sum else [term])
        )

    def _cases(self, term: Term, letters: Letters, sides: Sides) -> str:
        condition, value, otherwise = term.args
        if any(sides.of(condition)):
            raise NoArray
        test = self.text(condition, letters)
        if (value.number, otherwise.number) == (1, 0):
            return rf"\mathbb{{1}}[{test}]"
        first, second = (self.text(each, letters, sides) for each in (value, otherwise))
        return (
            rf"\begin{{cases}} {first} & \text{{if }} {test} \\ {second} & \text{{otherwise}} \end{{cases}}"
        )

    def _binder(self, term: Term, letters: Letters, sides: Sides) -> str:
        (index,), (body,) = term.indices, term.args
        if term.op == "sum" and index.skips == (0, 0):
            try:
                return self._matrix_product(body, index, letters, sides)
            except NoArray:
                pass
        elif term.op != "sum" and any(sides):
            raise NoArray
        others = {each: letter for each, letter in letters.items() if each != index}
        inside = {**others, index: self.lettered([spare := index._replace(number=-2)], letters)[spare]}
        text = self.text(body, inside, sides)
        if body.is_sum or text.startswith("-"):
            text = bracketed(text, "[]" if "(" in text or _is_tall(text) else "()")
        if term.op == "greatest":
            return rf"\max_{inside[index]} {text}"
        last = Size(index.size.name, index.size.offset - index.skips[1])
        return rf"\{term.op}_{{{inside[index]}={1 + index.skips[0]}}}^{_braced(str(last))} {text}"

    def _matrix_product(self, body: Term, index: Ix, letters: Letters, sides: Sides) -> str:
        if body.is_sum or body.scaled[0] != 1 or any(index not in each.free for each in body.factors):
            raise NoArray
        if list(body.factors.values()) == [2] and not any(sides):
            return rf"\| {self.text(body.args[0], letters, Sides(index))} \|^2"
        if list(body.factors.values()) != [1, 1]:
            raise NoArray
        left, right = sorted(
            body.factors, key=lambda each: (sides.row not in each.free, sides.column in each.free)
        )
        if sides.row in right.free or sides.column in left.free:
            raise NoArray
        if sides.row:
            first = self._factor(left, letters, Sides(sides.row, index))
        else:
            first = _transposed(self._factor(left, letters, Sides(index)))
        return f"{first} {self._factor(right, letters, Sides(index, sides.column))}"

    def variable(
        self, symbol: Symbol, indices: tuple[Ix, ...], letters: Letters, sides: Sides = SCALAR
    ) -> str:
        variable, live = symbol.variable, iter(indices)
        every = [Ix(Size("", place), FIXED) if place else next(live) for place in symbol.places]
        members, components = every[: variable.axes], every[variable.axes :]
        if any(each.base in sides for each in members):
            raise NoArray
        name, script = variable.name, [_place(each, letters) for each in members]
        is_transposed = False
        if any(sides):
            own = iter(components)
            shape = Sides(*(None if dim.is_one else next(own) for dim in variable.shape))
            if sides not in (shape, shape[::-1]):
                raise NoArray
            is_transposed, components = sides != shape, []
        inner = [_place(each, letters) for each in components]
        if name.family == "^" or not name.lower:
            upper = (
                f"^{{({_script(script)})}}"
                if name.family == "^"
                else f"^{{{written(name.upper)}}}" * bool(name.upper)
            )
            lower = written(name.lower) + _script(inner if name.family == "^" else script + inner)
            text = (
                str(name._replace(lower=(), upper=(), family="")) + f"_{_braced(lower)}" * bool(lower) + upper
            )
        else:
            text = name.at(_script(script))
            text = f"({text})_{_braced(_script(inner))}" if inner else text
        return _transposed(text) if is_transposed else text


def _arrays(factors: Mapping[Term, Number], sides: Sides) -> list[Term]:
    """The one factor that runs down, and then the one that runs across."""
    found = [each for each in factors if any(sides.of(each))]
    runs = [index for each in found for index in sides.of(each) if index]
    if len(runs) > len(set(runs)) or any(factors[each] != 1 for each in found):
        raise NoArray
    return sorted(found, key=lambda each: not sides.of(each).row)


def _with_exponentials_above(factors: Mapping[Term, Number]) -> dict[Term, Number]:
    found: dict[Term, Number] = {}
    for base, power in factors.items():
        if base.op == "exp" and power < 0:
            base, power = Term("exp", base.args[0] * power), 1
        found[base] = found.get(base, 0) + power
    return found


def _beside_a_fraction(above: Mapping[Term, str], has_bottom: bool) -> list[Term]:
    if has_bottom and len(above) == 1 and next(iter(above)).op in ("exp", "power", "Phi", "phi"):
        return []  # or the top would be a bare 1
    return [each for each, text in above.items() if _is_tall(text) or each.op == "log"]


def _rank(term: Term) -> tuple[int, ...]:
    """Constants come first, and 1 - p follows p. Operators are last, so that none takes in what follows."""
    if term.is_sum and term.weight == 1:
        return (*_rank(max(term.args, key=lambda each: each != ONE)), 1)
    if term.op in _ORDER:
        return 0, bool(term.free), _ORDER.index(term.op) if term.number is None else -1
    return (3,) if term.op in ("sum", "prod", "greatest") else (2,) if term.op == "log" else (1,)


def _joined(front: str, factors: list[tuple[Term, str]]) -> str:
    texts = [front] * bool(front)
    for at, (term, text) in enumerate(factors, 1):
        is_open = term.op in ("sum", "prod", "greatest", "log") and text.startswith(
            ("\\sum", "\\prod", "\\max", "\\log")
        )
        is_inner = term.op == "sum" and r"^\top" in text and not is_open
        texts.append(bracketed(text) if (is_open or is_inner) and at < len(factors) else text)
        if texts[-2:-1] and text[0].isdigit():
            texts.insert(-1, r"\cdot")
    return " ".join(texts)


def _is_tall(text: str) -> bool:
    return any(each in text for each in _TALL)


def _closes_at_end(fraction: str) -> bool:
    """Whether the fraction that opens this text is all of it."""
    depth, closed = 0, 0
    for at, character in enumerate(fraction, 1):
        depth += (character == "{") - (character == "}")
        closed += character == "}" and not depth
        if closed == 2:
            return at == len(fraction)
    return False


def bracketed(text: str, pair: str = "()") -> str:
    r"""A long one has a fixed size, since no line can break between \left and \right."""
    if not _is_tall(text):
        return f"{pair[0]}{text}{pair[1]}"
    size = r"\Bigg" if r"\left" in text or r"\bigg" in text else r"\bigg"
    left, right = (size + "l", size + "r") if len(text) > _LONG else (r"\left", r"\right")
    return f"{left}{pair[0]} {text} {right}{pair[1]}"


def _transposed(text: str) -> str:
    return rf"({text})^\top" if "^" in text and not text.endswith(")") else rf"{text}^\top"


def _braced(text: str) -> str:
    return text if len(text) == 1 else f"{{{text}}}"


def _number(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    return "-" * (value < 0) + rf"\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"


def _place(index: Ix, letters: Letters) -> str:
    if index.number == FIXED:
        return str(index.size)
    return letters[index.base] + f"{index.shift:+}" * bool(index.shift)


def _script(places: list[str]) -> str:
    return ("" if all(len(each) == 1 for each in places) else ",").join(places)
