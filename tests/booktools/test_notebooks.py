import shutil
import subprocess
import sys

from booktools import ROOT, finishing, notebooks, rules

CHAPTER = """# A claim

```{code-cell} ipython3
import mlebook

mlebook.check( '(a + b)^2 = a^2 + 2ab + b^2' )
```
"""


def nbval(notebook):
    options = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", ROOT / "tests" / "nbval.cfg"]
    command = [sys.executable, "-m", "pytest", *options, notebook]
    return subprocess.run(command, cwd=notebook.parent, capture_output=True, text=True)


def test_a_synced_chapter_passes_nbval_until_a_verdict_changes(tmp_path):
    for name in ("_config.yml", "references.bib"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "chapters").mkdir()
    chapter, notebook = tmp_path / "chapters/claim.md", tmp_path / "chapters/claim.ipynb"
    chapter.write_text(CHAPTER)
    notebooks.tidy(chapter)
    assert chapter.read_text().startswith("---\njupytext:") and 'check("(a' in chapter.read_text()
    finishing.sync(chapter)
    assert rules.faults(finishing.as_written(chapter)) == []
    assert nbval(notebook).returncode == 0
    saved = notebook.read_text(encoding="utf-8")
    notebook.write_text(saved.replace("mle-is-proved mathjax", "mle-is-refuted mathjax"), encoding="utf-8")
    assert "1 failed" in nbval(notebook).stdout


def test_headings_and_results_name_their_cells(tmp_path):
    prose = "# Top\n\nWords.\n\n## Newton's way\n\n```sh\n# no heading\n```\n\n## Top\n\n"
    (tmp_path / "a.md").write_text(prose + '```{code-cell} ipython3\nmlebook.derivation("a-b")\n```\n')
    cells = notebooks.read(tmp_path / "a.md").cells
    assert [cell.id for cell in cells] == ["section-top", "section-newtons-way", "cell-2", "a-b"]
    assert "\n\n".join(cell.source for cell in cells[:3]) == prose.strip()
