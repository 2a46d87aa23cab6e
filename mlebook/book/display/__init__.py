"""How results, exercises and feedback look. Each lays itself out in blocks, and this package draws them."""

import os
from abc import ABC, abstractmethod
from typing import Any

from mlebook.book.display import blocks, markdown, notebook, text

# Set while the book is built. Cells then hand over their blocks, and the build draws them for page or PDF.
BUILDING = "MLEBOOK_BUILDING"


class Displayed(ABC):
    """Makes an object display itself in a notebook and in the book."""

    @abstractmethod
    def lay_out(self) -> blocks.Block:
        """What is shown, and in what order."""

    def __str__(self) -> str:
        return text.render(self.lay_out())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        block = self.lay_out()
        if os.environ.get(BUILDING):
            return {"text/markdown": blocks.as_directive(block)}
        forms = {"text/plain": str(self), "text/markdown": markdown.render(block)}
        # A notebook colours code in Markdown only, and Colab typesets maths only there.
        if not isinstance(block, blocks.Code) and not notebook.on_colab():
            forms["text/html"] = notebook.Stylesheet.if_needed() + notebook.NotebookHtml().render(block)
        return forms
