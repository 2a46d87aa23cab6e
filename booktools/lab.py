"""A student's own copies of the notebooks, and JupyterLab on them."""

import json
from hashlib import sha256
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary

from booktools import ROOT

_RECORD = ".copied.json"  # the digest of each notebook as it was handed out


def hand_out(chapters: Path, folder: Path) -> list[str]:
    """Copy each notebook, unless the student has changed theirs. Name those that are left out of date."""
    folder.mkdir(exist_ok=True)
    record = folder / _RECORD
    handed_out = json.loads(record.read_text(encoding="utf-8")) if record.exists() else {}
    behind = []
    with NotebookNotary() as notary:
        for original in sorted(chapters.glob("*.ipynb")):
            copy, newest = folder / original.name, _digest(original)
            if not copy.exists() or _digest(copy) in (newest, handed_out.get(copy.name)):
                copy.write_bytes(original.read_bytes())
                handed_out[copy.name] = newest
                notary.sign(
                    nbformat.read(copy, as_version=4)
                )  # or its saved outputs lose their style and controls
            elif handed_out.get(copy.name) != newest:
                behind.append(copy.name)
    record.write_text(json.dumps(handed_out, indent=1), encoding="utf-8")
    return behind


def _digest(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest()


def start(book: Path, options: list[str]) -> None:
    from jupyterlab.labapp import main  # the book's own build does not install it

    folder = book / "notebooks"
    for name in hand_out(book / "chapters", folder):
        print(f"The book has a newer {name}. Yours is kept; rename it, and `make lab` adds the new one.")
    main(
        argv=[
            f"--ServerApp.root_dir={book}",  # so that links to the manual arrive
            f"--FileContentsManager.preferred_dir={folder.name}",
            f"--LabApp.app_settings_dir={ROOT / '.binder'}",  # its overrides.json opens the manual typeset
            *options,
        ]
    )
