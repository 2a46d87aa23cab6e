"""Judge a reader's function against a proved formula. Unlike the other exercises, this needs NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlebook.book.feedback import Feedback
from mlebook.proof import evaluate

TOLERANCE = 1e-8  # relative to the largest entry of the exact value
NEGLIGIBLE = 1e-12  # for a value that is exactly zero
UNWRITTEN = Feedback("unreadable", "Put your own code in place of the three dots.")


def judge(
    function: object, signature: str, formula: str, given: Sequence[str], cases: Sequence[dict[str, Any]]
) -> Feedback:
    if not callable(function):
        return Feedback(
            "unreadable", f"Pass the function itself, {signature.partition('(')[0]}, without calling it."
        )
    for case in cases:
        exact = np.array(evaluate(formula, given, case), dtype=float)
        try:
            with np.errstate(all="ignore"):
                returned = function(*map(_argument, case.values()))
        except Exception as error:
            returned = error
        if returned is ...:
            return UNWRITTEN
        if fault := _fault(returned, exact):
            message, detail = fault
            call = f"{signature.partition('(')[0]}({', '.join(map(str, case.values()))})"
            return Feedback(
                "wrong", message, detail=f"{call}\n  yours:    {detail}\n  expected: {exact.tolist()}"
            )
    return Feedback("right", f"That agrees with the proved formula on all {len(cases)} inputs.")


def _argument(value: Any) -> Any:
    return np.array(value, dtype=float) if isinstance(value, list) else value


def _fault(returned: Any, exact: np.ndarray) -> tuple[str, str] | None:
    if isinstance(returned, Exception):
        return "Your function raised an error.", f"{type(returned).__name__}: {returned}"
    if returned is None:
        return "Your function returned nothing.", "None"
    try:
        value = np.asarray(returned).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        return "Your function must return a real number or an array of them.", repr(returned)
    if value.shape != exact.shape:
        return f"The result has shape {value.shape}, but should have shape {exact.shape}.", str(
            value.tolist()
        )
    if not np.isfinite(value).all():
        return "The result is not finite. Does something overflow, or round to zero?", str(value.tolist())
    allowed = TOLERANCE * np.abs(exact).max() or NEGLIGIBLE
    if np.abs(value - exact).max() <= allowed:
        return None
    has_wrong_sign = np.abs(value + exact).max() <= allowed
    return "The sign is wrong." if has_wrong_sign else "The value is wrong for this input.", str(
        value.tolist()
    )
