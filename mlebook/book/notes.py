"""Check a reader's own notes, in a setting from their files or from the book."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from mlebook.book import library, shelf
from mlebook.book.display.blocks import Block, Fold, Panel, Words
from mlebook.documents.checking import Checker, File, Progress
from mlebook.documents.findings import OTHER_KINDS
from mlebook.documents.maths import DocumentError
from mlebook.documents.report import Report

Files = File | Iterable[File]


def check_files(files: Files, given: Files = (), progress: Progress | None = None) -> Report:
    """Check each displayed step of these Markdown, LaTeX, text or notebook files, or folders of them.

    `given` names files that hold a setting, or derivations of the book whose assumptions to use.
    """
    return _checker(given).check_files(_several(files), progress)


def check_text(text: str, format: str = "markdown", given: Files = ()) -> Report:
    """The same for a text in memory. `format` is "markdown", "tex", "text" or "notebook"."""
    return _checker(given).check_text(text, format)


def laid_out(text: str, given: Iterable[str]) -> Panel:
    """The report on a pasted note, for a page."""
    checker = Checker()
    checker.assume_lines(given, "given")
    report = checker.check_text(
        text, "tex" if re.search(r"\\(?:documentclass|(?:sub)*section)\b", text) else "markdown"
    )

    def listed(*kinds: str) -> list[Block]:
        heading = "Line {0.line}, {0.kind}: ${0.claim}$"
        lines = (line for each in report.of_kind(*kinds) for line in (heading.format(each), each.message))
        return [Words(line.replace("<text>:", "line "), plain=True) for line in lines if line]

    body = [*listed("refuted"), Words(report.summary().replace("<text>:", "line "), plain=True)]
    for lines in report.provisos().values():
        body.append(Words(f"Provisos: {', '.join(f'${line}$' for line in lines)}", plain=True))
    folds = {"Undecided": ["undecided"], "Not read": ["error"], "Proved": ["proved"], "Setting": OTHER_KINDS}
    body += [Fold(title, blocks) for title, kinds in folds.items() if (blocks := listed(*kinds))]
    verdict = "refuted" if report.of_kind("refuted") else "proved" if report.passed else "undecided"
    return Panel("check", "Note", body, verdict=verdict, status=verdict.title())


def _checker(given: Files) -> Checker:
    checker = Checker()
    for source in _several(given):
        if Path(source).is_file() or not shelf.ID.fullmatch(str(source)):
            checker.assume_file(source)
            continue
        try:
            checker.assume_lines(library.derivation(str(source)).given, str(source))
        except shelf.UnknownIdError as error:
            raise DocumentError(f"{source}: No such file. {error}") from None
    return checker


def _several(files: Files) -> list[File]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)
