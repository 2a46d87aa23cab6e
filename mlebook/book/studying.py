"""What the chapters' notebooks call, beside the code that the pages show."""

from typing import Any

from IPython import get_ipython
from IPython.display import display

from mlebook.book.display.notebook import Stylesheet
from mlebook.book.exercises import exercise
from mlebook.book.feedback import Feedback
from mlebook.book.programs import UNWRITTEN
from mlebook.book.shelf import UnknownIdError
from mlebook.documents.maths import DocumentError
from mlebook.notation import NotationError


def prepare_notebook() -> None:
    """Style all the results of this notebook at once, and report a typing slip without a traceback."""
    display({"text/html": Stylesheet.share()}, raw=True)
    if shell := get_ipython():
        shell.set_custom_exc((NotationError, DocumentError, UnknownIdError), _show_message)


def _show_message(shell: Any, *error: Any, **_: Any) -> None:
    shell.showtraceback(error, exception_only=True)


def mark_answer(id: str, answer: object) -> Feedback | None:
    """`exercise(id).check(answer)`, except that an answer not yet begun gets no verdict."""
    if answer is ... or (isinstance(answer, str) and not answer.strip()):
        return None
    feedback = exercise(id).check(answer)
    return None if feedback is UNWRITTEN else feedback
