"""The checker in the page."""

import json

import pytest
from playwright.sync_api import expect

import mlebook
from booktools import ROOT, browser


def open_exercise(page, site, exercise):
    chapter = next(
        file for file in ROOT.glob("_build/site/chapters/*") if f'id="{exercise.id}"' in file.read_text()
    )
    browser.visit(page, f"{site}chapters/{chapter.name}")
    return page.locator(f"#{exercise.id} form")


def submit(form, answer):
    form.get_by_role("textbox").last.fill(answer)
    form.get_by_role("textbox").last.press("Control+Enter")
    return form.locator(".mle-output .mle-status").inner_text().split()[-1]


def first(kind):
    return next(exercise for exercise in mlebook.exercises() if exercise.kind == kind)


def test_a_right_a_wrong_and_an_unreadable_answer(page, site):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    exercise = first("derivation")
    right = exercise.model_answer
    form = open_exercise(page, site, exercise)
    form.get_by_role("textbox").fill(right)
    expect(form.locator(".mle-preview mjx-container")).to_be_visible()
    assert not any("/checker/" in address for address in requests)

    assert submit(form, right) == "Right"
    assert any("/checker/" in address for address in requests)
    wrong = rf"3 \left( {right} \right)"
    assert submit(form, wrong) == "Wrong"
    expect(form).to_contain_text(mlebook.exercise(exercise.id).check(wrong).steps[0].counterexample.left)
    assert submit(form, r"\frac{1}{") == "Unreadable"

    page.reload()
    expect(form.get_by_role("textbox")).to_have_value(r"\frac{1}{")


def test_finding_the_error(page, site):
    exercise = first("find-the-error")
    form = open_exercise(page, site, exercise)
    for number in map(str, range(1, len(exercise.attempt) + 1)):
        assert submit(form, number).lower() == exercise.check(number).outcome


def test_the_free_form_page_can_be_stopped_and_started_again(page, site):
    browser.visit(page, f"{site}docs/try.html")
    form = page.locator("article form")
    form.get_by_role("button", name="Check").press("Enter")
    expect(form.get_by_role("status")).to_contain_text("of 3")
    form.get_by_role("button", name="Stop").press("Enter")
    expect(form.get_by_role("status")).to_have_text("Stopped.")
    expect(form.get_by_role("button", name="Check")).to_be_focused()
    assert submit(form, "g'(z) = g(z) g(-z)") == "Proved"
    assert submit(form, "g'(z) = g(z)^2") == "Refuted"
    assert submit(form, r"\frac{z}{z} = 1") == "Undecided"


def test_typed_text_never_becomes_markup(page, site):
    browser.visit(page, f"{site}docs/try.html")
    form = page.locator("article form")
    for text in [
        "<img src=x onerror=alert(1)> = 1",
        r"\text{<img src=x>} = 1",
        r"\href{javascript:alert(1)}{z} = z",
        r"\mmlToken{mi}[href='javascript:alert(1)']{z} = z",
        r"z \) <a href=x>z</a> \( = z",
    ]:
        assert submit(form, text) != "Proved"
        expect(form.locator("[aria-busy=true]")).to_have_count(0)
        assert form.locator("img, a[href], script").count() == 0


@pytest.mark.parametrize("missing", ["worker.js", "libraries.zip", "pyodide.asm.wasm"])
def test_a_checker_that_cannot_load_says_so(chromium, site, missing):
    with browser.tab(chromium, site) as (page, _):
        page.context.route(f"**/{missing}", lambda route: route.fulfill(status=404))
        browser.visit(page, f"{site}docs/try.html")
        page.get_by_role("button", name="Check", exact=True).click()
        expect(page.locator("article form").get_by_role("status")).to_contain_text("The checker failed")


def test_the_browser_accepts_a_right_answer_to_every_exercise(page, site):
    """Pyodide has another Python and 32-bit sizes, and lacks every library but the checker's own."""
    answers = [
        {"exercise": exercise.id, "answer": exercise.right_answers[0]}
        for exercise in mlebook.exercises()
        if exercise.kind == "derivation"
    ]
    browser.visit(page, f"{site}index.html")
    replies = page.evaluate(
        """async (requests) => {
          const worker = new Worker("checker/worker.js", { type: "module" }), replies = [];
          for (const request of requests) {
            worker.postMessage(request);
            const listen = (done) => (worker.onmessage = ({ data }) => data.progress || done(data));
            replies.push(await new Promise(listen));
          }
          return replies;
        }""",
        answers,
    )
    refused = [
        answer for answer, reply in zip(answers, replies, strict=True) if "Right<" not in json.dumps(reply)
    ]
    assert answers and refused == []
