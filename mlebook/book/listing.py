"""Printing a function of the package in a chapter, so that the code on the page is the code that runs."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from mlebook.book.display import Displayed
from mlebook.book.display.blocks import Code


@dataclass(frozen=True)
class Listing(Displayed):
    code: str

    def lay_out(self) -> Code:
        return Code(self.code)


def source(*objects: Callable[..., Any]) -> Listing:
    """The source of these functions or classes, as installed."""
    return Listing("\n\n".join(dedent(inspect.getsource(item)) for item in objects))
