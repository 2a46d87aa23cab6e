"""HTML for a notebook, which must bring its own style and script, and cannot link to a chapter."""

import sys
from dataclasses import replace
from html import escape
from pathlib import Path

from mlebook.book.display.blocks import Link, Picture, Words
from mlebook.book.display.html import Html
from mlebook.book.display.markdown import without_links

STYLE = Path(__file__).with_name("style.css")
STEPPER = Path(__file__).with_name("stepper.js")


def on_colab() -> bool:
    return "google.colab" in sys.modules


class Stylesheet:
    """Each output carries the style, unless one output has been given it for the whole notebook."""

    is_shared = False

    @classmethod
    def share(cls) -> str:
        cls.is_shared = False
        style = cls.if_needed()
        cls.is_shared = not on_colab()  # which puts each output in a frame of its own
        return style

    @classmethod
    def if_needed(cls) -> str:
        return "" if cls.is_shared else f"<style>{_one_line(STYLE)}</style>\n"


class NotebookHtml(Html):
    def words(self, words: Words) -> str:
        return super().words(words if words.plain else Words(without_links(words.text)))

    def mark(self, link: Link) -> str:
        return super().mark(replace(link, anchor=""))

    def picture(self, picture: Picture) -> str:
        """Where the script may not run, the frames stay side by side."""
        frames = "".join(
            f'<img src="data:image/png;base64,{frame}" alt="{escape(f"{label}. {picture.alt}")}">'
            for frame, label in zip(picture.frames, picture.labels, strict=True)
        )
        figure = f'<div class="mle-frames" data-lm-suppress-shortcuts="true">{frames}</div>'
        return f"{figure}<script>{_one_line(STEPPER)}</script>"


def _one_line(file: Path) -> str:
    return " ".join(file.read_text(encoding="utf-8").split())
