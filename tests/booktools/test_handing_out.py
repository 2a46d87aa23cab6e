"""`make lab` copies the notebooks, and never over a student's work."""

import tempfile
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from booktools.lab import hand_out


@pytest.fixture(scope="module", autouse=True)
def own_signatures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("jupyter")))
        yield


def notebook(words):
    return nbformat.writes(nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(words, id="a")]))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["edit", "update", "delete", "lose the record"]), max_size=6))
def test_an_edited_copy_is_kept_and_an_untouched_one_follows_the_book(events):
    with tempfile.TemporaryDirectory() as name:
        original, copy = Path(name, "01.ipynb"), Path(name, "notebooks", "01.ipynb")
        original.write_text(notebook("first edition"))
        hand_out(original.parent, copy.parent)
        work, is_behind = None, False
        for number, event in enumerate(events):
            if event == "edit":
                copy.write_text(work := notebook(f"work {number}"))
            elif event == "update":
                original.write_text(notebook(f"edition {number}"))
            elif event == "delete":
                copy.unlink()
                work = None
            else:
                (copy.parent / ".copied.json").unlink()
            is_behind = bool(work) and (is_behind or event != "edit")
            assert hand_out(original.parent, copy.parent) == ["01.ipynb"] * is_behind
            assert copy.read_text() == (work or original.read_text())
