"""A student's work: drafts, solved marks, and the file that carries them."""

import json

import pytest
from playwright.sync_api import expect

import mlebook
from booktools import browser
from tests.browser.student import CODE, FORMULA, SLIP, open_exercise, submit

# As version 0.1.0 left them in a browser's local storage.
FIRST_EDITION = {
    "mlebook:likelihood-first-success": '\\hat\\theta = \\frac{1}{t}\n= t^{-1} θ "{}"',
    "mlebook:likelihood-waiting-slip": "3",
    "mlebook:free:given": "a > 0\nb > 0",
    "mlebook:free:claim": "",
}


def store(page, site, items):
    browser.visit(page, f"{site}docs/progress.html")
    page.evaluate("items => Object.assign(localStorage, items) && null", items)


def stored(page):
    return {key: text for key, text in page.evaluate("({...localStorage})").items() if "mlebook" in key}


def save(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save my answers").click()
    return download.value.path().read_bytes()


def load(page, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load answers").click()
    chooser.value.set_files({"name": "work.json", "mimeType": "application/json", "buffer": content})
    return page.locator("article").get_by_role("status")


def test_the_first_editions_drafts_are_in_their_boxes_and_in_the_saved_file(page, site):
    store(page, site, FIRST_EDITION)
    expected = {key.removeprefix("mlebook:"): text for key, text in FIRST_EDITION.items()}
    for exercise in (FORMULA, SLIP):
        expect(open_exercise(page, site, exercise).get_by_role("textbox")).to_have_value(
            expected[exercise.id]
        )
    browser.visit(page, f"{site}docs/try.html")
    expect(page.get_by_label("Given")).to_have_value(expected["free:given"])
    expect(page.get_by_label("Claim")).to_have_value("")
    browser.visit(page, f"{site}docs/progress.html")
    assert json.loads(save(page))["drafts"] == expected
    assert stored(page) == FIRST_EDITION


def test_a_right_answer_is_remembered_counted_and_carried_to_another_browser(page, site, chromium):
    form = open_exercise(page, site, FORMULA)
    assert submit(page.locator(f"#{CODE.id} form"), CODE.wrong_answers[0]) == "Wrong"
    assert submit(form, FORMULA.model_answer) == "Right"
    form.get_by_role("textbox").fill("a later thought")
    page.reload()
    count = f"1 of {page.locator('.mle-exercise').count()}"
    expect(page.locator(".mle-solved:visible")).to_have_text(["✓ Solved"])
    expect(page.locator(".mle-tally")).to_contain_text(count)
    expect(page.locator(".bd-docs-nav .mle-count:visible")).to_have_text([count])
    page.locator(".mle-tally a").click()
    total = f"1 of {len(mlebook.exercises())} exercises solved"
    expect(page.get_by_text(total)).to_be_visible()
    with browser.tab(chromium, site) as (other, faults):
        browser.visit(other, page.url)
        expect(load(other, b"\xef\xbb\xbf" + save(page).replace(b"\n", b"\r\n"))).to_have_text(
            "Loaded 2 answers."
        )
        expect(other.get_by_text(total)).to_be_visible()
        assert stored(other) == stored(page) and faults == []


@pytest.mark.parametrize(("reply", "kept"), [("accept", "the file's"), ("dismiss", "the browser's")])
def test_loading_asks_before_it_replaces_text(page, site, reply, kept):
    store(page, site, {"mlebook:a": "the browser's", "mlebook:b": "only here"})
    page.once("dialog", lambda dialog: getattr(dialog, reply)())
    drafts = {"a": "the file's", "b": "", "c": "only there"}
    content = json.dumps({"format": "mlebook-answers", "version": 1, "drafts": drafts, "solved": {}})
    expect(load(page, content.encode())).to_contain_text("Loaded")
    assert stored(page) == {"mlebook:a": kept, "mlebook:b": "only here", "mlebook:c": "only there"}


def test_a_wrong_file_is_refused_and_changes_nothing(page, site):
    store(page, site, FIRST_EDITION)
    ours = b'{"format": "mlebook-answers", "version": %d, "drafts": {"new": "1"}, "solved": %s}'
    for content in [b"", b"\x89PNG", b"null", b"[]", ours[:50], ours % (1, b'{"a": 1}'), ours % (1, b'"a"')]:
        page.reload()
        expect(load(page, content)).to_have_text("work.json is not a file of answers saved from this book.")
    expect(load(page, ours % (2, b"{}"))).to_contain_text("later edition")
    assert stored(page) == FIRST_EDITION


def test_a_second_tab_follows_the_first(page, site):
    first, second = open_exercise(page, site, FORMULA), open_exercise(page.context.new_page(), site, FORMULA)
    first.get_by_role("textbox").fill("newer")
    expect(second.get_by_role("textbox")).to_have_value("newer")


def test_a_full_store_is_reported_and_the_box_still_works(page, site):
    form = open_exercise(page, site, FORMULA)
    page.evaluate("""() => {
      for (let size = 1 << 23; size; size >>= 1) try { localStorage[size] = "x".repeat(size) } catch {}
    }""")
    assert submit(form, FORMULA.model_answer) == "Right"
    expect(form).to_contain_text("not keeping what you type")
