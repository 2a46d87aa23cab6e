"""Points and values as plain numbers."""

from itertools import product

from mpmath import mp

from mlebook.proof.numeric import arithmetic as a
from mlebook.proof.numeric.arithmetic import Number, Value
from mlebook.proof.numeric.points import Point

DIGITS = 6


def number_text(number: Number, digits: int = DIGITS) -> str:
    if a.is_exact(number) and 10**6 % number.denominator and number.denominator < 1000 and abs(number) < 1000:
        return str(number)
    with mp.workdps(digits + 10):
        if a.is_exact(number) and not 10**6 % number.denominator and abs(number) < 10**9:
            digits = max(digits, 15)
        return mp.nstr(a.real(number), digits).removesuffix(".0")


def value_text(value: Value, digits: int = DIGITS) -> str:
    if not isinstance(value, list):
        return number_text(value, digits)
    rows = [", ".join(number_text(entry, digits) for entry in row) for row in value]
    if len(value[0]) == 1:
        return f"({', '.join(rows)})" if len(value) > 1 else rows[0]
    return f"[{'; '.join(rows)}]"


def sides_text(left: Value, right: Value) -> tuple[str, str]:
    """With enough digits to show that they differ."""
    largest = max(abs(a.real(entry)) for entry in a.entries(left) + a.entries(right))
    with mp.workprec(4 * a.MAX_BITS):
        noise = largest * mp.mpf(2) ** -140
        left, right = (
            a.entrywise(lambda x: x if a.is_exact(x) or abs(x) > noise else a.ZERO, side)
            for side in (left, right)
        )
    for digits in (DIGITS, 16, 50):
        texts = value_text(left, digits), value_text(right, digits)
        if texts[0] != texts[1]:
            return texts
    return value_text(left), value_text(right)


def point_text(point: Point, used: set[str]) -> dict[str, str]:
    """Each size that is used, then each variable. A family lists its members."""
    shown = {name: str(size) for name, size in sorted(point.sizes.items()) if name in used}
    members = {(variable, place[: variable.axes]) for variable, place in point.entries}
    for variable, member in sorted(members, key=lambda each: (each[0].key.lstrip("\\"), each[1])):
        lengths = [
            point.sizes.get(dim.size.name, 0) + dim.size.offset
            for dim in variable.shape
            if dim.size and not dim.is_one
        ]
        cells = [
            point.entry(variable, member + cell)
            for cell in product(*(range(1, length + 1) for length in lengths))
        ]
        width = 1 if variable.shape[1].is_one else lengths[-1]
        name = variable.name.at(",".join(map(str, member)))
        shown[name] = value_text([cells[start : start + width] for start in range(0, len(cells), width)])
    for name, count in point.functions:
        letter = name[: name.index(".")] if "." in name else name
        shown[f"{letter}({', '.join(f'u_{{{k}}}' for k in range(1, count + 1)) if count > 1 else 'u'})"] = (
            point.formula(name, count)
        )
    return shown | point.remarks
