"""From a file of any supported format to its formulas, in reading order."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from mlebook.documents.markdown import markdown_prose
from mlebook.documents.maths import DocumentError, Maths, Place, find_maths
from mlebook.documents.tex import inclusions, tex_prose
from mlebook.latex.errors import NotationError
from mlebook.latex.macros import Macros

MAX_BYTES = 50_000_000  # a notebook's pictures count here, but not below
MAX_CHARACTERS = 2_000_000
MAX_LINES = 50_000
MAX_FORMULAS = 30_000
MAX_INLINE = 200_000  # characters of inline maths, which is all read in case it sets something up
MAX_INCLUDED = 500
FORMATS = {
    **dict.fromkeys([".md", ".markdown", ".myst", ".mdx", ".rmd", ".qmd"], "markdown"),
    **dict.fromkeys([".tex", ".ltx", ".latex", ".sty"], "tex"),
    **dict.fromkeys([".txt", ".text", ""], "text"),
    ".ipynb": "notebook",
}
_RELATION = re.compile(r"[=<>≤≥≠∈≻⪰∼]|\\(?:in|sim|to|[lgn]eq?|succ|prec)(?:eq)?(?![a-z])")


def notes_in(folder: Path) -> list[Path]:
    """The Markdown, LaTeX and notebook files at any depth, less the hidden ones and any that were built."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if each[0] != "." and each not in ("_build", "node_modules")]
        files = (Path(parent, name) for name in names if name[0] != ".")
        found += [
            each for each in files if each.suffix.lower() in FORMATS.keys() - {".sty", ".txt", ".text", ""}
        ]
    return sorted(found)


class Reader:
    """Reads one document, with the files that it includes, and remembers its macros."""

    def __init__(self, macros: Macros | None = None) -> None:
        self.macros = Macros(macros)
        self._characters = self._lines = self._included = 0

    def file(self, path: Path, format: str = "", within: tuple[Path, ...] = ()) -> list[Maths]:
        format = format or FORMATS.get(path.suffix.lower(), "")
        try:
            if path.is_dir():
                raise DocumentError("this is a folder; name the files in it")
            if not format:
                raise DocumentError(f"cannot read {path.suffix} files, only .md, .tex, .txt and .ipynb")
            with path.open(encoding="utf-8-sig") as stream:
                text = stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise DocumentError(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise DocumentError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
        except DocumentError as error:
            raise DocumentError(f"{path}: {error}") from None
        return self.text(text, format, str(path), (*within, path))

    def text(self, text: str, format: str, name: str, within: tuple[Path, ...] = ()) -> list[Maths]:
        try:
            if len(text) > MAX_BYTES:
                raise DocumentError(f"the file is larger than {MAX_BYTES // 10**6} MB")
            if "\0" in text:
                raise DocumentError("this is not UTF-8 text; save it as UTF-8")
            parts = _markdown_cells(text) if format == "notebook" else [(0, text)]
            inner = "markdown" if format == "notebook" else format
            found = (self._formulas(source, inner, Place(name, cell=cell), within) for cell, source in parts)
            formulas = list(islice(chain.from_iterable(found), MAX_FORMULAS + 1))
            if len(formulas) > MAX_FORMULAS:
                raise DocumentError(f"there are over {MAX_FORMULAS:,} formulas; split the file")
            if sum(len(maths.latex) for maths in formulas if not maths.display) > MAX_INLINE:
                raise DocumentError(f"there are over {MAX_INLINE:,} characters of inline maths; split it")
            return formulas
        except (DocumentError, NotationError) as error:
            raise DocumentError(f"{name}: {error}") from None

    def _formulas(
        self, text: str, format: str, place: Place, within: tuple[Path, ...] = ()
    ) -> Iterator[Maths]:
        text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", text))
        self._characters += len(text)
        self._lines += text.count("\n") + 1
        if self._characters > MAX_CHARACTERS or self._lines > MAX_LINES:
            raise DocumentError(
                f"the text has over {MAX_CHARACTERS:,} characters or {MAX_LINES:,} lines; split it"
            )
        if format == "markdown":
            yield from find_maths(
                self.macros.expand(markdown_prose(text)), place, markdown=True, thorough=True
            )
        elif format == "text":
            yield from _plain_formulas(self.macros.expand(text), place)
        elif format == "tex":
            for part, included in inclusions(tex_prose(text)):
                yield from find_maths(self.macros.expand(part), place, thorough=True)
                place = place.down(part.count("\n"))
                for name in included:
                    yield from self._include(name, place, within)
        else:
            raise DocumentError(f"unknown format {format!r}; use markdown, tex, text or notebook")

    def _include(self, name: str, place: Place, within: tuple[Path, ...]) -> list[Maths]:
        """TeX looks for every included file from the folder of the first."""
        path = within[0].parent / name if within else None
        path = path if path is None or path.suffix.lower() in FORMATS.keys() - {""} else Path(f"{path}.tex")
        if path is None or not os.path.isfile(path):
            problem = f"cannot find the included file {name}"
            return [] if name.endswith(".sty") else [Maths(name, place, display=True, problem=problem)]
        self._included += 1
        if path in within or self._included > MAX_INCLUDED or len(within) > 20:
            raise DocumentError(f"{name} includes itself, or more than {MAX_INCLUDED} files are included")
        return self.file(path, "tex", within)


def _plain_formulas(text: str, place: Place) -> list[Maths]:
    """Delimited formulas or, in a text that has no delimiter, each line that holds a relation."""
    lines = enumerate(text.split("\n"))
    return list(islice(find_maths(text, place), MAX_FORMULAS + 1)) or [
        Maths(line, place.down(at), display=True)
        for at, line in lines
        if _RELATION.search(line.partition("%")[0])
    ]


def _markdown_cells(text: str) -> list[tuple[int, str]]:
    try:
        cells = enumerate(json.loads(text)["cells"], 1)
        return [(at, "".join(cell["source"])) for at, cell in cells if cell["cell_type"] == "markdown"]
    except json.JSONDecodeError as error:
        raise DocumentError(f"this is not a notebook: {error}") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise DocumentError("this is not a notebook in format 4: it has no list of cells") from None
