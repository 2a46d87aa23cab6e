"""Runs the code that a student has typed, in their own page's worker, and judges its function."""

import io
import math
import traceback
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from textwrap import dedent
from types import FunctionType
from typing import Any

import numpy as np

from mlebook.book.exercises import Exercise
from mlebook.book.feedback import Feedback

FILE = "<your code>"
LONGEST_PRINT = 2000  # characters
# What a phone's keyboard or a web page puts in place of plain characters.
_TYPOGRAPHY = str.maketrans("\u00a0\u2212\u2018\u2019\u201c\u201d", " -''\"\"", "\ufeff\u200b")


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: LONGEST_PRINT - self.tell()])
        return len(text)


def judge(source: str, exercise: Exercise) -> Feedback:
    printed = _Printed()
    with redirect_stdout(printed), redirect_stderr(printed):
        feedback = _run(dedent(source.translate(_TYPOGRAPHY).expandtabs(4)), exercise)
    if not printed.tell():
        return feedback
    return replace(feedback, detail=f"{feedback.detail}\n\nYour code printed:\n{printed.getvalue()}".strip())


def _run(source: str, exercise: Exercise) -> Feedback:
    names: dict[str, Any] = {"np": np, "math": math, "__name__": "answer"}
    try:
        exec(compile(source, FILE, "exec"), names)
    except SyntaxError as error:
        excerpt = f"{(error.text or '').rstrip()}\n{'^':>{max(1, error.offset or 1)}}" if error.text else ""
        return Feedback("unreadable", f"Python cannot read line {error.lineno}: {error.msg}.", detail=excerpt)
    except ImportError as error:
        return _lacking(error)
    except (Exception, SystemExit) as error:
        return Feedback("unreadable", f"Your code stopped{_line(error)}.", detail=_name(error))
    wanted = exercise.signature.partition("(")[0]
    own = [each for each in names.values() if isinstance(each, FunctionType) and each.__globals__ is names]
    function = names.get(wanted, own[0] if len(own) == 1 else None)
    if not callable(function):
        return Feedback(
            "unreadable", "Define a function that starts with this line.", detail=f"def {exercise.signature}:"
        )
    return _call(function, exercise)


def _call(function: Any, exercise: Exercise) -> Feedback:
    raised: list[BaseException] = []

    def watched(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except SystemExit as error:
            raise RuntimeError("the function called exit()") from error
        except Exception as error:
            raised.append(error)
            raise

    feedback = exercise.check(watched)
    if not raised:
        return feedback
    if isinstance(raised[-1], ImportError):
        return _lacking(raised[-1])
    return replace(feedback, message=f"Your function raised an error{_line(raised[-1])}.")


def _lacking(error: ImportError) -> Feedback:
    """Code may be right although it uses a library that the page does not have."""
    advice = (
        "The page has NumPy and a few functions of scipy.special. Use those, or check this in the notebook."
    )
    return Feedback("undecided", advice, detail=_name(error))


def _line(error: BaseException) -> str:
    lines = [
        line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE
    ]
    return f" in line {lines[-1]}" if lines else ""


def _name(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:LONGEST_PRINT]
