"""Every page of the plain book, opened from disk."""

from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

import mlebook
from booktools import ROOT, browser, notebooks

BOOK = ROOT / "_build" / "html"
PAGES = [*BOOK.glob("index.html"), *sorted(BOOK.glob("[!_]*/*.html"))]


@cache
def parsed(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(file):
    return {element["id"] for element in parsed(file).select("[id]")}


def test_every_chapter_and_result_has_its_page():
    expected = [f"chapters/{chapter.stem}.html" for chapter in notebooks.chapters()]
    expected += [f"results/{result.id}.html" for result in mlebook.derivations()]
    assert {BOOK / name for name in expected} <= set(PAGES)


@pytest.mark.parametrize("file", PAGES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_no_maths_error_overflow_external_request_or_dead_control(chromium, file):
    with browser.tab(chromium, BOOK.as_uri(), "phone") as (page, noticed):
        browser.visit(page, file.as_uri())
        faults = browser.layout_faults(page)
        page.set_viewport_size(browser.VIEWS["desktop"]["viewport"])
        assert faults + browser.layout_faults(page) + noticed == []
        assert page.locator("article form, a[href$='mlebook.pdf']").count() == 0


def test_the_search_for_faults_finds_them(chromium):
    with browser.tab(chromium, BOOK.as_uri(), "phone") as (page, noticed):
        browser.visit(page, (BOOK / "index.html").as_uri())
        wide = "x" * 90
        planted = (
            rf'<span class="math">\(\oops\)</span><p class="mle-formula"><span class="math">\({wide}\)</p>'
        )
        page.locator("article").evaluate("(article, html) => article.innerHTML += html", planted)
        page.evaluate("bookMaths.typeset(document.body)")
        page.evaluate("fetch('http://127.0.0.1/not-the-site').catch(() => {})")  # refused inside the browser
        faults = " ".join(browser.layout_faults(page) + noticed)
    assert all(kind in faults for kind in ("maths error", "too wide", "external request"))


def test_every_link_within_the_book_arrives():
    broken = []
    for file in PAGES:
        for link in parsed(file).select("main a[href]"):
            address = urlsplit(link["href"])
            target = (file.parent / unquote(address.path)).resolve() if address.path else file
            arrives = target.exists() and (
                not address.fragment or unquote(address.fragment) in anchors(target)
            )
            if not address.scheme and not arrives:
                broken.append(f"{file.name}: {link['href']}")
    assert broken == []


def test_the_front_page_counts_what_the_package_holds():
    results = mlebook.derivations()
    cited = sum(len(parsed(file).select(".mle-cited")) for file in PAGES)
    text = " ".join(parsed(BOOK / "index.html").article.text.split())
    assert f"{len(results)} results in {sum(len(result.written) for result in results)} proved steps" in text
    assert f"{len(mlebook.exercises())} exercises" in text
    assert f"{cited} theorems" in text


def test_a_fits_summary_is_whole_on_a_phone(chromium):
    with browser.tab(chromium, BOOK.as_uri(), "phone") as (page, _):
        browser.visit(page, (BOOK / "chapters" / "c-other-software.html").as_uri())
        table = page.locator(".text_html table").first.bounding_box()
    assert table["x"] + table["width"] <= browser.VIEWS["phone"]["viewport"]["width"] - table["x"] + 1
