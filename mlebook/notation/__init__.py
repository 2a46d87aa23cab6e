"""The syntax tree to typed statements, and those to the shape-checked tree that is proved.

chains -> statements (declare, define, distribute, assume, claim) -> declarations (what each name is)
-> scope (how far operators reach) -> reader (names and shapes) -> links (the problems of a step)
"""

from mlebook.latex.errors import NotationError
from mlebook.notation.links import Link
from mlebook.notation.setting import Setting

__all__ = ["Link", "NotationError", "Setting"]
