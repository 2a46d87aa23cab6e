"""Builds of a two-page book, with the real settings and a private copy of the package."""

import json
import shutil

import pytest
from bs4 import BeautifulSoup

from booktools import ROOT, building

DERIVATION = """---
id: {id}
title: A square
version: 1
---

## Given

- $a, b \\in \\mathbb{{R}}$

## Steps

$$ (a - b)^2 = a^2 - 2ab + b^2 $$ (expand)
Multiply out, as in [the first](#first:expand).
"""
CHAPTER = """# {id}

See [this](#first) and [that](#second:expand).

```{{code-cell}} ipython3
import mlebook

mlebook.derivation("{id}")
```
"""


@pytest.fixture
def book(tmp_path, monkeypatch):
    package = tmp_path / "package" / "mlebook"
    shutil.copytree(ROOT / "mlebook", package, ignore=shutil.ignore_patterns("*.md", "*.csv"))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    (tmp_path / "chapters").mkdir()
    for id in ("first", "second"):
        (package / "derivations" / f"{id}.md").write_text(DERIVATION.format(id=id))
        (tmp_path / "chapters" / f"{id}-page.md").write_text(CHAPTER.format(id=id))
    arrange(tmp_path, "first", "second")
    return tmp_path


def arrange(book, *ids):
    building.small_book(book / "book", [book / "chapters" / f"{id}-page.md" for id in ids])


def build(book):
    built = building.build(book / "book", "--warningiserror")
    assert built.returncode == 0, built.stdout


def page(book, name):
    return BeautifulSoup((book / "book/_build/html" / name).read_text(encoding="utf-8"), "html.parser")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_a_wrong_sign_fails_the_build_straight_after_a_good_one(book):
    build(book)
    edit(book / "package/mlebook/derivations/second.md", "- 2ab", "+ 2ab")
    built = building.build(book / "book")  # with no flag to make it strict or to clear its cache
    assert built.returncode != 0
    assert "second:expand is refuted" in built.stdout
    assert "first:expand" not in built.stdout


def test_an_undecided_step_and_an_unreadable_one_fail_the_build_too(book):
    derivation = book / "package/mlebook/derivations/first.md"
    edit(derivation, "+ b^2", r"+ \frac{b^3}{b}")
    built = building.build(book / "book")
    assert built.returncode != 0 and "first:expand is undecided" in built.stdout
    edit(derivation, r"\frac{b^3}{b}", "B")
    built = building.build(book / "book")
    assert built.returncode != 0 and "first:expand" in built.stdout


def test_reordering_chapters_changes_no_id_permalink_or_citation(book):
    def published():
        build(book)
        names = [
            f"{form}.html".format(id)
            for id in ("first", "second")
            for form in ("results/{}", "chapters/{}-page")
        ]
        index = json.loads((book / "book/_build/html/results/index.json").read_text())
        return [str(page(book, name).select_one(".mle")) for name in names], index

    before, heading = published(), page(book, "chapters/first-page.html").article.h1.text
    arrange(book, "second", "first")
    assert published() == before
    assert heading.startswith("1.") and page(book, "chapters/first-page.html").article.h1.text.startswith(
        "2."
    )
    assert [entry["page"] for entry in before[1]] == [
        f"chapters/{id}-page.html#{id}" for id in ("first", "second")
    ]
    assert all(f'id="{anchor}"' in before[0][0] for anchor in ("first", "first:expand", "expand"))
    assert len(page(book, "chapters/first-page.html").select("#first")) == 1  # the heading has the same name
    assert not page(book, "chapters/first-page.html").select("a[href*=colab], a[href*=mybinder]")


def test_setting_the_addresses_adds_launch_buttons_and_links(book):
    edit(book / "book/_config.yml", 'url: ""', 'url: "https://github.com/example/book"')
    edit(book / "package/mlebook/book/address.py", 'SITE_URL = ""', 'SITE_URL = "https://example.org/book/"')
    build(book)
    chapter = page(book, "chapters/first-page.html")
    assert chapter.select_one("a[href*=colab]")["href"].endswith(
        "example/book/blob/main/chapters/first-page.ipynb"
    )
    assert "gh/example/book/main" in chapter.select_one("a[href*=mybinder]")["href"]
    assert "https://example.org/book/results/first.html" in chapter.select_one("[data-cite]")["data-cite"]
    notebook = (book / "book/_build/html/_sources/chapters/first-page.ipynb").read_text()
    assert (
        "[this](#cell-id=first) and [that](https://example.org/book/chapters/second-page.html#second:expand)"
        in notebook
    )
