"""How far each operator that binds a variable reaches: sums, derivatives, integrals, maxima and cases."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from mlebook.latex.names import Name, written
from mlebook.latex.rows import cells
from mlebook.latex.syntax import Syntax, join, row
from mlebook.notation.chains import chains_in, is_letter
from mlebook.notation.sets import BRACES, counted, is_infinite, labelled
from mlebook.notation.statements import COMPARISONS
from mlebook.notation.vocabulary import places

Items = deque[Syntax]
Terms = list[tuple[Syntax, frozenset[Name]]]  # later terms, last first, each with its free letters
_D, _PARTIAL, _NABLA, _BAR = Name("d"), r"\partial", r"\nabla", "|"


class Nester(Protocol):
    """What these rules ask of the scope that calls them."""

    def expression(self, side: Syntax) -> Syntax: ...
    def term(self, items: Items, later: Terms, before: Syntax) -> Syntax: ...
    def factor(self, items: Items, later: Terms, before: Syntax) -> Syntax: ...
    def postfix(self, base: Syntax, scripts: Iterable[Syntax]) -> Syntax: ...
    def awaits_operand(self, item: Syntax) -> bool: ...
    def is_operator(self, item: Syntax) -> bool: ...


def rule_for(item: Syntax) -> Callable[[Nester, Syntax, Items, Terms], Syntax] | None:
    if item.kind == "operator":
        return {r"\sum": _big_operator, r"\prod": _big_operator, _NABLA: _nabla, _PARTIAL: _nabla}.get(
            item.value
        )
    if item.kind == "function" and item.value.endswith(("max", "min")):
        return _optimum if item.script("_") or item.value.startswith("arg") else None
    return _fraction if is_derivative(item) else {"integral": _integral, "grid": _grid}.get(item.kind)


def added(terms: list[Syntax]) -> Syntax:
    return join("add", *terms) if len(terms) > 1 else terms[0]


def free_letters(node: Syntax) -> frozenset[Name]:
    inner = frozenset[Name]().union(*map(free_letters, node.children + node.scripts))
    if node.kind == "name":
        return inner | {node.value.whole, *node.value.labels}
    if node.kind == "optimum":
        return inner - {each.value for each in node.value[1].children[:1] if each.kind == "name"}
    if node.kind == "integral":
        return inner - {node.children[1].value}
    return inner - {node.value} if node.kind in ("sum", "prod") else inner


def _with_later(term: Syntax, later: Terms, letters: set[Name], noun: str) -> Syntax:
    """The term, and each one straight after it in which a letter is free."""
    terms = [term]
    while noun != "product" and later and later[-1][1] & letters:
        terms.append(later.pop()[0])
    if stray := next((each for each, free in reversed(later) if free & letters), None):
        raise stray.error(f"is this term inside the {noun}? Add brackets")
    return added(terms)


def _big_operator(scope: Nester, item: Syntax, items: Items, later: Terms) -> Syntax:
    lower, upper = item.script("_") or _only_index(item, items), item.script("^")
    if lower is None or len(item.scripts) > 1 + bool(upper):
        raise item.error(r"say which index runs, as in \sum_{i=1}^n")
    letters, limits = _limits(scope, lower, upper)
    is_sum = item.value == r"\sum"
    cut = len(items) if is_sum else _end_of_product(scope, list(items), set(letters))
    term = scope.term(deque(items.popleft() for _ in range(cut)), later, item)
    last = term.children[-1] if term.kind in ("product", "divide") else term
    is_aside = (last.kind == "call" and last is not term) or "/" in item.text[last.start - 2 : last.start]
    if (
        not is_sum
        and is_aside
        and free_letters(term) & set(letters)
        and not free_letters(last) & set(letters)
    ):
        raise last.error("is this inside the product? Add brackets")
    body = _with_later(term, later, set(letters), "sum" if is_sum else "product")
    for letter in reversed(letters):
        body = join(item.value[1:], body, value=letter, over=(item,)).but(scripts=limits)
    return body


def _only_index(operator: Syntax, items: Items) -> Syntax | None:
    """A bare sum runs over the only index letter in its term."""
    scripts = [node for part in items for node in part.walk() if node.kind in ("_", "^")]
    holders = (
        each if each.kind == "_" else each.only()
        for each in scripts
        if each.kind == "_" or each.only().value == ("(", ")")
    )
    found = {leaf.value: leaf for holder in holders for leaf in places(holder) or () if leaf.kind == "name"}
    return row(list(found.values())) if len(found) == 1 and not operator.scripts else None


def _end_of_product(scope: Nester, items: list[Syntax], letters: set[Name]) -> int:
    """Later products that do not use this one's index stand beside it, not inside."""
    cut = end = len(items)
    for start in reversed(range(1, len(items))):
        if items[start].value == r"\prod" and not scope.is_operator(items[start - 1]):
            used = {node.value for item in items[start:end] for node in item.walk() if node.kind == "name"}
            lower = items[start].script("_")
            own = {part.children[0].value for part in lower.parts() if part.children} if lower else set()
            if used - own & letters:
                break
            cut, end = start - (items[start - 1].kind == "times"), start
    return cut


def _limits(scope: Nester, lower: Syntax, upper: Syntax | None) -> tuple[list[Name], tuple[Syntax, ...]]:
    """The running letters, and nodes of kind "from", "to", "except", "among" and "over"."""
    letters: list[Syntax] = []
    limits = [join("to", _limit(scope, upper))] if upper else []
    for part in lower.parts():
        (first, *rest), signs = part.sides()
        letters += first.children
        limits += _lower_limit(scope, [sign.value for sign in signs], rest[0]) if rest else []
    names = list(dict.fromkeys(labelled(letter) for letter in letters if letter.kind == "name"))
    is_plain = all(
        letter.kind == "name" and not (letter.script("_") or letter.script("^")) for letter in letters
    )
    if not names or not is_plain or len({limit.kind for limit in limits}) < len(limits):
        raise lower.error(r"write the limits as in \sum_{i=1}^n")
    if len(names) > 1 and any(limit.kind == "except" for limit in limits):
        raise lower.error("write one sum for each index")
    return names, tuple(limits)


def _lower_limit(scope: Nester, signs: list[str], bound: Syntax) -> list[Syntax]:
    space = bound.only()
    if signs in (["="], [r"\ne"]):
        return [join("from" if signs == ["="] else "except", scope.expression(bound))]
    if signs == [r"\ge"]:
        return [
            join("from", scope.expression(bound)),
            join("to", bound.but(kind="infinity", value=1, children=())),
        ]
    if signs == [r"\in"] and space.value == BRACES and (span := counted(space.parts())):
        return [join("from", space.children[0]), join("to", scope.expression(span[1]))]
    if signs == [r"\in"] and space.value == BRACES:
        return [join("among", *map(scope.expression, space.parts()))]
    if signs == [r"\in"] and space.kind == "name" and space.value.font != r"\mathbb":
        return [space.but(kind="over", value=labelled(space), scripts=())]
    raise bound.error(r"write the limits as in \sum_{i=1}^n")


def _limit(scope: Nester, side: Syntax) -> Syntax:
    side = side.sides()[0][-1]  # x = 1
    sign = is_infinite(side)
    return side.but(kind="infinity", value=sign, children=()) if sign else scope.expression(side)


def with_integrals(items: list[Syntax]) -> list[Syntax]:
    """Make one item of each integral, from its sign to its differential, which may span several terms."""
    for start in reversed(
        [at for at, item in enumerate(items) if item.kind == "operator" and item.value == r"\int"]
    ):
        items[start + 1 : start + 2] = [
            each for item in items[start + 1 : start + 2] for each in _unfolded(item)
        ]
        marks = (
            at
            for at in range(start + 1, len(items) - 1)
            if items[at].is_just(_D) and items[at + 1].kind == "name"
        )
        if (end := next(marks, None)) is None:
            raise items[start].error("this integral needs its dx at the end")
        body = items[start + 1 : end] or [items[end].but(kind="number", value="1", end=items[end].start)]
        if end == start + 1 and items[end + 2 : end + 3] and items[end + 2].kind not in ("sign", "times"):
            raise items[end].error("put the dx after what is integrated")
        whole = join("integral", row(body), row([items[end + 1]]), over=(items[start],))
        items[start : end + 2] = [whole.but(scripts=items[start].scripts)]
    return items


def _unfolded(item: Syntax) -> list[Syntax]:
    """The dx of dx/(1 + x), moved out to the end."""
    top = item.children[0].children if item.kind == "frac" and not is_derivative(item) else ()
    if len(top) < 2 or not top[-2].is_just(_D) or top[-1].kind != "name":
        return [item]
    rest = row(top[:-2] or [top[0].but(kind="number", value="1", end=top[0].start)])
    return [item.but(children=(rest, item.children[1])), top[-2], top[-1]]


def _integral(scope: Nester, item: Syntax, items: Items, later: Terms) -> Syntax:
    lower, upper = item.script("_"), item.script("^")
    if upper and not lower:
        raise item.error("the lower limit is missing")
    limits = [_limit(scope, lower), _limit(scope, upper)] if lower and upper else []
    if lower and not upper and lower.is_just(Name("R", r"\mathbb")):
        limits = [lower.but(kind="infinity", value=sign, children=()) for sign in (-1, 1)]
    region = written(lower.spelled()) if lower and not limits else ""
    return join("integral", *map(scope.expression, item.children), *limits, value=region, over=(item,))


def has_ends(bracket: Syntax) -> bool:
    """Whether it is [F]_a^b, and not a power of the component [A]_{ij}."""
    lower, upper = bracket.script("_"), bracket.script("^")
    if not (lower and upper):
        return False
    is_indexed = all(
        is_letter(each) and each.value.letter in "ijkl" for each in lower.children if each.value != ","
    )
    return not is_indexed and not upper.is_just(r"\top")


def ends(scope: Nester, body: Syntax, mark: Syntax) -> Syntax:
    lower, upper = mark.script("_"), mark.script("^")
    if not (lower and upper):
        raise mark.error("give both limits")
    variable = map(scope.expression, lower.sides()[0][:-1])
    return join("ends", body, _limit(scope, lower), _limit(scope, upper), *variable, over=(mark,))


def _optimum(scope: Nester, item: Syntax, items: Items, later: Terms) -> Syntax:
    """Its subscript stays flat, as a script, since that holds statements."""
    lower = item.script("_")
    if not lower or len(item.scripts) > 1:
        raise item.error(r"say what varies, as in \arg\max_\theta")
    terms = [scope.term(items, later, item)]
    while (
        item.value.startswith("arg")
        and later
        and not any(each.kind == "optimum" for each in later[-1][0].walk())
    ):
        terms.append(later.pop()[0])
    letters = {node.value for node in lower.children if node.kind == "name"}
    body = (
        added(terms)
        if item.value.startswith("arg")
        else _with_later(terms[0], later, letters, item.value + "imum")
    )
    return join("optimum", body, value=(item.value, lower), over=(item,))


def _grid(scope: Nester, item: Syntax, items: Items, later: Terms) -> Syntax:
    lines = cells(item)
    if not lines:
        raise item.error("this is empty")
    if item.value == "cases":
        return join("cases", *(part for line in lines for part in _case(scope, line)), over=(item,))
    rows = (join("line", *map(scope.expression, line)) for line in lines)
    matrix = join("matrix", *rows, over=(item,))
    bars = {"vm": "abs", "Vm": "norm"}.get(item.value[:2])
    return scope.postfix(join(bars, matrix) if bars else matrix, item.scripts)


def _case(scope: Nester, line: list[Syntax]) -> list[Syntax]:
    items = [item for cell in line[1:] for item in cell.children]
    words = " ".join(item.value.lower().strip(" ,.") for item in items if item.kind == "words")
    value = [
        item for item in line[0].children if item is not line[0].children[-1] or not item.is_just(",", ";")
    ]
    test = [item for item in items if item.kind not in ("words", "stop")]
    test = [item for at, item in enumerate(test) if not (item.is_just(",", ";") and at in (0, len(test) - 1))]
    if words in ("otherwise", "else") and not test:
        return [scope.expression(row(value, line[0]))]
    if words not in ("", "if", "for", "when") or not test:
        raise line[-1].error(r'write each case as "value & \text{if } condition"')
    return [scope.expression(row(value, line[0])), _test(scope, row(test))]


def _test(scope: Nester, condition: Syntax) -> Syntax:
    """A chain of comparisons, such as 0 < x < 1."""
    found = chains_in(condition)
    if (
        len(found) != 1
        or found[0].beside
        or not found[0].signs
        or any(sign.value not in COMPARISONS for sign in found[0].signs)
    ):
        raise condition.error("a condition must be an equation or an inequality")
    return join(
        "test", *map(scope.expression, found[0].sides), value=tuple(sign.value for sign in found[0].signs)
    )


def indicator(scope: Nester, item: Syntax, bracket: Syntax) -> Syntax:
    one, zero = (item.but(kind="number", value=digit) for digit in "10")
    return join("cases", one, _test(scope, row(bracket.children)), zero, over=(bracket.but(scripts=()),))


def is_derivative(item: Syntax) -> bool:
    if item.kind != "frac":
        return False
    top, bottom = (side.children for side in item.children)
    if top[0].value == bottom[0].value == _D:
        return (
            len(bottom) > 1
            and bottom[1].kind in ("name", "group")
            and not (top[0].script("_") or bottom[0].scripts)
        )
    return top[0].value == bottom[0].value == _PARTIAL


def _fraction(scope: Nester, item: Syntax, items: Items, later: Terms) -> Syntax:
    top, bottom = item.children
    return _leibniz(scope, item, top.children, bottom.children, items, later)


def _leibniz(
    scope: Nester, item: Syntax, top: Sequence[Syntax], bottom: Sequence[Syntax], items: Items, later: Terms
) -> Syntax:
    order, variables = _order(top[0]), list(bottom[1::2])
    if len(bottom) % 2 or any(not mark.is_just(bottom[0].value) for mark in bottom[::2]):
        raise bottom[0].error(f"write one name after each {bottom[0].source}")
    if len(variables) < order:  # so a power below the line counts derivatives
        variables = [bare for variable in variables for bare in _repeated(variable)]
    if len(variables) != order:
        raise item.error("the orders above and below the line differ")
    if len(top) == 1 and item.scripts:
        raise item.scripts[0].error("put brackets round the whole derivative")
    by = [scope.expression(row([variable])) for variable in variables]
    body = scope.expression(row(top[1:])) if top[1:] else _operand(scope, item, items, later)
    derivative = join(
        "derivative", body, *by, value="total" if top[0].value == _D else "partial", over=(item,)
    )
    if top[1:] and body.kind == "name" and items and items[0].value == ("(", ")") and not item.scripts:
        point = items.popleft()
        return scope.postfix(
            join("point", derivative, *map(scope.expression, point.parts()), over=(point,)), point.scripts
        )
    return _evaluated(scope, scope.postfix(derivative, item.scripts), items)


def _nabla(scope: Nester, item: Syntax, items: Items, later: Terms) -> Syntax:
    order, lower = _order(item), item.script("_")
    if item.value == _PARTIAL and not lower:
        return _slashed(scope, item, items, later)
    if order > 2:
        raise item.error("only first and second derivatives are written this way")
    if lower:
        by = [scope.expression(lower)] * order
        style = "nabla" if item.value == _NABLA else "subscript"
        return _evaluated(
            scope,
            join("derivative", _operand(scope, item, items, later), *by, value=style, over=(item,)),
            items,
        )
    while items and items[0].is_just(_NABLA):
        order += _order(items.popleft())
    body = scope.factor(items, later, item)
    if (
        body.kind in ("transpose", "power", "prime") and body.children[0].kind == "call"
    ):  # ∇f is itself a function
        return join(
            body.kind,
            join("gradient", body.children[0], value=order, over=(item,)),
            *body.children[1:],
            over=(body,),
        )
    return _evaluated(scope, join("gradient", body, value=order, over=(item,)), items)


def _slashed(scope: Nester, item: Syntax, items: Items, later: Terms) -> Syntax:
    """∂f/∂x."""
    rest = list(items)
    slash = next(
        (k for k, part in enumerate(rest[:-2]) if part.value == "/" and rest[k + 1].value == _PARTIAL), None
    )
    if slash is None:
        raise item.error(r"write a derivative as \frac{\partial f}{\partial x}")
    *top, _ = item, *(items.popleft() for _ in range(slash + 1))
    bottom: list[Syntax] = []
    while len(items) > 1 and items[0].value == _PARTIAL:
        bottom += [items.popleft(), items.popleft()]
    return _leibniz(scope, join("frac", *top, *bottom), top, bottom, items, later)


def _operand(scope: Nester, operator: Syntax, items: Items, later: Terms) -> Syntax:
    """The rest of the term, up to an evaluation bar or, after a gradient's operand, the next gradient."""
    own: Items = deque()
    while items and items[0].value != _BAR:
        is_next = operator.value == _NABLA == items[0].value and own and not scope.awaits_operand(own[-1])
        if is_next and not any(part.value == r"\sum" for part in own):
            break
        own.append(items.popleft())
    return scope.term(own, [] if items else later, operator)


def _evaluated(scope: Nester, derivative: Syntax, items: Items) -> Syntax:
    if not items or items[0].value != _BAR:
        return derivative
    bar = items.popleft()
    point = bar.script("_") or bar
    equations = [part.sides() for part in point.parts()]
    if any([sign.value for sign in signs] != ["="] for _, signs in equations):
        raise bar.error(r"write the point as in |_{\theta = 0}")
    pairs = [scope.expression(side) for sides, _ in equations for side in sides]
    return scope.postfix(
        join("at", derivative, *pairs, over=(bar,)), [each for each in bar.scripts if each is not point]
    )


def _order(operator: Syntax) -> int:
    upper = operator.script("^")
    if upper and not upper.is_just(*"1234"):
        raise upper.error("the order of a derivative must be 1, 2, 3 or 4")
    return int(upper.only().value) if upper else 1


def _repeated(variable: Syntax) -> list[Syntax]:
    power = next(
        (each for each in reversed(variable.scripts) if each.kind == "^" and each.is_just(*"234")), None
    )
    bare = variable.but(scripts=tuple(script for script in variable.scripts if script is not power))
    return [bare] * (int(power.only().value) if power else 1)
