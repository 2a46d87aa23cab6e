"""python -m booktools: the commands behind the Makefile."""

import argparse
import sys
from pathlib import Path

from nbclient.exceptions import CellExecutionError

from booktools import ROOT, finishing, lab, notebooks, rules, site


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m booktools")
    commands = parser.add_subparsers(required=True)

    sync = commands.add_parser("sync", help="run chapters, write their notebooks and apply the book's rules")
    sync.add_argument("chapters", nargs="*", help="how their names start, such as 04 (default: all)")
    sync.set_defaults(run=_sync)

    preview = commands.add_parser("preview", help="build one page alone, check it and take screenshots")
    preview.add_argument("page", help="how a chapter's name starts, or a file such as docs/site.md")
    preview.add_argument("views", nargs="*", help="any of desktop, phone and dark (default: all)")
    preview.set_defaults(run=_preview)

    study = commands.add_parser("lab", help="copy the notebooks to notebooks/ and open JupyterLab there")
    study.add_argument("options", nargs="*", help="for JupyterLab, after --")
    study.set_defaults(run=lambda arguments: lab.start(ROOT, arguments.options))

    needs = commands.add_parser("needs", help="say which programs are missing")
    needs.add_argument("tools", nargs="+", choices=site.TOOLS)
    needs.set_defaults(run=lambda arguments: site.missing(arguments.tools))

    typeset = commands.add_parser("typeset", help="turn _build/latex into the PDF")
    typeset.set_defaults(run=lambda _: site.typeset(ROOT / "_build"))

    assemble = commands.add_parser("site", help="make _build/site from the pages, the PDF and the checker")
    assemble.set_defaults(run=lambda _: site.assemble(ROOT / "_build"))

    arguments = parser.parse_args()
    try:
        faults = arguments.run(arguments)
    except (FileNotFoundError, CellExecutionError) as error:
        faults = [str(error)]
    for fault in faults or ():
        print(fault, file=sys.stderr)
    return 1 if faults else 0


def _sync(arguments: argparse.Namespace) -> list[str]:
    faults = []
    for chapter in notebooks.chapters(*arguments.chapters):
        print(f"Running {chapter.name}", flush=True)
        notebooks.tidy(chapter)
        finishing.sync(chapter)
        faults += [f"{chapter.name}: {fault}" for fault in rules.faults(finishing.as_written(chapter))]
        faults += notebooks.lint(chapter)
    return faults


def _preview(arguments: argparse.Namespace) -> list[str]:
    from booktools import browser, preview

    if unknown := set(arguments.views) - set(browser.VIEWS):
        return [f"unknown view {unknown.pop()!r}; choose from {', '.join(browser.VIEWS)}"]
    page = Path(arguments.page)
    source = page.resolve() if page.is_file() else notebooks.chapters(arguments.page)[0]
    return preview.preview(source.with_suffix(".md"), arguments.views or list(browser.VIEWS))


if __name__ == "__main__":
    sys.exit(main())
