"""Searching the plain book, opened from disk."""

import pytest
from playwright.sync_api import expect

import mlebook
from booktools import ROOT, browser

BOOK = (ROOT / "_build" / "html").as_uri()


@pytest.fixture
def search(chromium):
    with browser.tab(chromium, BOOK) as (page, faults):
        browser.visit(page, f"{BOOK}/search.html")
        yield page
    assert faults == []


def best(page, query, count=1):
    return page.evaluate(
        "([query, count]) => bookRanking.rank(query).entries.slice(0, count)", [query, count]
    )


def test_a_topic_leads_to_its_result_with_the_maths_whole(search):
    browser.visit(search, f"{BOOK}/index.html")
    search.keyboard.press("Control+k")
    search.keyboard.type("logistic Hessian\n")
    first = search.locator(".mle-hits li").first
    expect(first).to_contain_text("Result · logistic-hessian")
    expect(first.locator(".mle-formula mjx-container").first).to_be_visible()
    expect(search.locator(".math:not(:has(mjx-container))")).to_have_count(0)
    assert browser.layout_faults(search) == []
    assert "\\" not in search.locator(".mle-hits").inner_text()
    first.get_by_role("link").click()
    search.wait_for_url("**/chapters/*#logistic-hessian")
    search.wait_for_selector("html[data-maths=done]", state="attached")
    expect(search.locator("#logistic-hessian > .mle-head")).to_be_in_viewport()
    assert browser.layout_faults(search) == [] and search.locator(".highlighted").count() == 0


def test_queries_as_students_type_them(search):
    queries = {
        "the Hessian of logistic regression": "#logistic-hessian",
        "LOGISTIC hesian": "#logistic-hessian",
        "softmax jacob": "#softmax-jacobian",
        "normal equation": "#normal-equations",
        "logistic-gradient:chain-rule": "#logistic-gradient:chain-rule",
        "Wilks's theorem": "wilks",
        "generalized linear models": "glm.html",
    }
    found = {query: best(search, query)[0]["address"] for query in queries}
    assert {query: address for query, address in found.items() if queries[query] not in address} == {}


def test_every_result_and_exercise_is_found_by_its_title(search):
    items = [*mlebook.derivations(), *mlebook.exercises()]
    ids = {item.id: [entry["id"] for entry in best(search, item.title, 5)] for item in items}
    assert {id: found for id, found in ids.items() if id not in found} == {}


def test_all_that_can_be_shown_is_typeset_and_leads_somewhere(search):
    entries = search.evaluate("bookEntries")
    assert [
        text for entry in entries for text in [entry["title"], *entry["text"]] if text.count("$") % 2
    ] == []
    pages = {entry["address"].partition("#")[0] for entry in entries}
    html = {page: (ROOT / "_build" / "html" / page).read_text(encoding="utf-8") for page in pages}
    places = [entry["address"].split("#") for entry in entries if "#" in entry["address"]]
    assert [anchor for page, anchor in places if f'id="{anchor}"' not in html[page]] == []


def test_odd_queries_do_no_harm(search):
    for query in ["<img src=x onerror=f()>", "$", r"\frac{(", "the", "constructor __proto__", "zzzz " * 40]:
        search.get_by_role("searchbox", name="Search the book").fill(query)
        search.keyboard.press("Enter")
        expect(search.locator(".mle-found")).to_contain_text("found")
        assert search.locator("article img").count() == 0
