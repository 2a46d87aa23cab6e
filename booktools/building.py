"""Running Jupyter Book, on the whole book or on a few pages."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import nbformat
import yaml

from booktools import ROOT, notebooks


def build(source: Path, *options: str) -> subprocess.CompletedProcess[str]:
    """Build into source/_build, quietly, keeping what it prints."""
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(source)]
    command += ["--nitpick", "--quiet", *options]
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)]))
    environment = {**os.environ, "PYTHONPATH": path, "NO_COLOR": "1"}
    return subprocess.run(
        command, cwd=source, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def small_book(folder: Path, pages: Sequence[Path]) -> None:
    """Lay out in `folder` a book of only these pages, in this order, with the real book's settings."""
    names = []
    for page in [*pages, ROOT / "docs" / "references.md"]:
        copy = folder / page.parent.name / page.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(page, copy)
        if page.parent.name == "chapters":
            nbformat.write(notebooks.read(page), copy.with_suffix(".ipynb"))
        names.append({"file": f"{page.parent.name}/{page.stem}"})
    parts = [{"caption": "Chapters", "numbered": 1, "chapters": names[:-1]}, {"chapters": names[-1:]}]
    toc = {"format": "jb-book", "root": "index", "parts": parts}
    (folder / "_toc.yml").write_text(yaml.safe_dump(toc), encoding="utf-8")
    (folder / "index.md").write_text("# Part of the book\n", encoding="utf-8")
    for name in ("_config.yml", "references.bib"):
        shutil.copyfile(ROOT / name, folder / name)
