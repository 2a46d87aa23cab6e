"""The book's plot style, and figures with a caption and alt text.

The colours are Okabe and Ito's, which stay distinct under the common kinds of colour blindness.
"""

import os
from base64 import b64encode
from collections.abc import Callable, Iterable
from io import BytesIO
from typing import TypeVar

import matplotlib.pyplot as plt
from IPython.display import display
from PIL import Image

from mlebook.book.display import BUILDING
from mlebook.book.display.blocks import Picture, as_directive
from mlebook.book.display.markdown import without_links
from mlebook.book.display.notebook import NotebookHtml, Stylesheet

BLUE, ORANGE, GREEN, PURPLE, SKY, GOLD = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00"
GREY = "#767676"

_PIXELS_PER_INCH = 110  # on a screen; the book's own images have twice as many
_Frame = TypeVar("_Frame")


def use_style() -> None:
    """Draw every later figure in the book's style. Its type is large enough for a phone."""
    plt.style.use(
        {
            "figure.figsize": (5.6, 3.4),
            "figure.constrained_layout.use": True,
            "figure.titlesize": "medium",
            "font.size": 11,
            "mathtext.fontset": "cm",
            "axes.prop_cycle": plt.cycler(color=[BLUE, ORANGE, GREEN, PURPLE, SKY, GOLD]),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.edgecolor": GREY,
            "axes.titlesize": "medium",
            "lines.linewidth": 2,
            "lines.markersize": 5,
            "contour.linewidth": 0.9,
            "contour.negative_linestyle": "solid",
            "legend.frameon": False,
            "legend.fontsize": 10,
            "xtick.labelsize": 10,
            "ytick.labelsize": 10,
            "image.cmap": "cividis",
        }
    )


def show(caption: str, *, alt: str) -> None:
    """Show the current figure. The caption (Markdown) makes its point; `alt` says what is drawn."""
    _publish([_capture()], [""], 0, caption, alt)


def stepper(
    draw: Callable[[_Frame], str], frames: Iterable[_Frame], caption: str, *, alt: str, still: int = -1
) -> None:
    """Show a figure that the reader steps through.

    `draw(frame)` makes a new figure and returns a short plain-text label for it. The PDF has all the
    frames, and a page that can run no script has only the one at index `still`.
    """
    images, labels = [], []
    for frame in frames:
        labels.append(draw(frame))
        plt.suptitle(labels[-1])
        images.append(_capture())
    _publish(images, labels, range(len(images))[still], caption, alt)


def _capture() -> Image.Image:
    if not plt.get_fignums():
        raise ValueError("There is no figure to show. Draw one first, and do not call plt.show().")
    png = BytesIO()
    plt.savefig(png, format="png", dpi=_PIXELS_PER_INCH * (2 if os.environ.get(BUILDING) else 1))
    plt.close()
    return Image.open(png).convert("RGB")


def _publish(images: list[Image.Image], labels: list[str], still: int, caption: str, alt: str) -> None:
    picture = Picture(list(map(_encode, images)), labels, still, images[0].width // 2, caption, alt)
    if os.environ.get(BUILDING):
        display({"text/markdown": as_directive(picture)}, raw=True)
        return
    if len(images) > 1:
        frames = Stylesheet.if_needed() + NotebookHtml().render(picture)
        display({"text/html": frames, "text/plain": alt}, raw=True)
    else:
        metadata = {"image/png": {"alt": alt}}
        display({"image/png": picture.frames[0], "text/plain": alt}, raw=True, metadata=metadata)
    display({"text/markdown": without_links(caption), "text/plain": caption}, raw=True)


def _encode(image: Image.Image) -> str:
    png = BytesIO()
    image.save(png, format="png")
    return b64encode(png.getvalue()).decode()
