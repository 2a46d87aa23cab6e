"""Check every displayed step of a document."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from mlebook.documents.context import Context, Entry
from mlebook.documents.files import Reader, notes_in
from mlebook.documents.findings import STEP_KINDS, Finding
from mlebook.documents.judging import Judge
from mlebook.documents.maths import DocumentError, Maths, Place
from mlebook.documents.outline import Outline
from mlebook.documents.report import Report
from mlebook.documents.tasks import Task

File = str | os.PathLike[str]
Progress = Callable[[str, int, int], None]  # the file, the steps done and the steps in it


class Checker:
    """Checks documents, each on its own, in a setting that they share."""

    def __init__(self) -> None:
        self._reader = Reader()
        self._given: list[Maths] = []

    def assume_file(self, path: File) -> None:
        known = len(self._reader.macros.known)
        formulas = self._reader.file(Path(path))
        if not formulas and len(self._reader.macros.known) == known:
            raise DocumentError(f"{path}: found no $formula$ or macro to take as given")
        self._given += formulas

    def assume_lines(self, lines: Iterable[str], source: str) -> None:
        self._given += [Maths(line, Place(source, at), display=True) for at, line in enumerate(lines, 1)]

    def check_files(self, paths: Iterable[File], progress: Progress | None = None) -> Report:
        documents, folders = [], dict[str, set[str]]()
        for path in map(Path, paths):
            files = notes_in(path) if path.is_dir() else []
            folders |= {str(path): set(map(str, files))} if path.is_dir() else {}
            read = [(str(file), self._read_or_report(file)) for file in files]
            included = {
                each.place.file for name, formulas in read for each in formulas if each.place.file != name
            }
            documents += [each for each in read if each[0] not in included]
            documents += [] if path.is_dir() else [(str(path), Reader(self._reader.macros).file(path))]
        report = self._check(documents, progress)
        # A folder may well hold a file with no steps, such as a preamble.
        inside, checked = (
            set[str]().union(*folders.values()),
            {each.file for each in report.of_kind(*STEP_KINDS)},
        )
        empty = [
            *(name for name in report.empty if name not in inside),
            *(name for name, files in folders.items() if not files & checked),
        ]
        return replace(report, empty=tuple(empty))

    def _read_or_report(self, file: Path) -> list[Maths]:
        """One file that cannot be used does not stop the others of its folder."""
        try:
            return Reader(self._reader.macros).file(file)
        except DocumentError as error:
            return [Maths(file.name, Place(str(file)), display=True, problem=str(error))]

    def check_text(self, text: str, format: str) -> Report:
        return self._check([("<text>", Reader(self._reader.macros).text(text, format, "<text>"))], None)

    def _check(self, documents: list[tuple[str, list[Maths]]], progress: Progress | None) -> Report:
        given, findings, unchecked, empty = self._setting(), [], [], []
        for name, formulas in documents:
            outline = Outline(formulas, Context(given))
            total, done = sum(isinstance(item, Task) for item in outline.items), 0
            found, judge = list[Finding](), Judge()
            for item in outline.items:
                found.append(judge.finding(item) if isinstance(item, Task) else item)
                done += isinstance(item, Task)
                if progress and isinstance(item, Task):
                    progress(name, done, total)
            for _, part in groupby(found, lambda finding: (finding.file, finding.place.cell)):
                findings += sorted(part, key=lambda finding: finding.line)
            unchecked += outline.unchecked
            empty += [] if any(finding.kind in STEP_KINDS for finding in found) else [name]
        return Report(tuple(findings), tuple(unchecked), tuple(empty))

    def _setting(self) -> list[Entry]:
        context = Context()
        for item in Outline(self._given, context, is_given=True).items:
            if isinstance(item, Finding) and item.kind == "error":
                raise DocumentError(f"{item.place}: {item.message}")
        for entry in context.entries():
            if fault := context.fault(entry):
                raise DocumentError(f"{entry.place}: {fault}")
        return context.entries()
