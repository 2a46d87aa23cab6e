"""The checker in the page."""

import pytest
from playwright.sync_api import expect

import mlebook
from booktools import browser
from tests.browser.student import CODE, FORMULA, SLIP, open_exercise, send, submit, verdict

FOR_EVER = "while True: pass"


def test_a_right_a_wrong_and_an_unreadable_answer(page, site):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    exercise = FORMULA
    right = exercise.model_answer
    form = open_exercise(page, site, exercise)
    form.get_by_role("textbox").fill(right)
    expect(form.locator(".mle-preview mjx-container")).to_be_visible()
    assert not any("/checker/" in address for address in requests)

    assert submit(form, right) == "Right"
    assert any("/checker/" in address for address in requests)
    wrong = rf"3 \left( {right} \right)"
    assert submit(form, wrong) == "Wrong"
    expect(form).to_contain_text(exercise.check(wrong).message.partition("$")[0])
    assert submit(form, r"\frac{1}{") == "Unreadable"

    page.reload()
    expect(form.get_by_role("textbox")).to_have_value(r"\frac{1}{")


def test_finding_the_error(page, site):
    exercise = SLIP
    form = open_exercise(page, site, exercise)
    for number in map(str, range(1, len(exercise.attempt) + 1)):
        assert submit(form, number).lower() == exercise.check(number).outcome


def test_the_free_form_page_can_be_stopped_and_started_again(page, site):
    browser.visit(page, f"{site}docs/try.html")
    form = page.locator("article form")
    form.get_by_role("button", name="Check").press("Enter")
    expect(form.get_by_role("status")).to_contain_text("the checker")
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


def test_each_box_shows_what_to_type_and_no_verdict(page, site):
    open_exercise(page, site, FORMULA)
    for exercise, example in [
        (FORMULA, r"\frac"),
        (SLIP, f"1 to {len(SLIP.attempt)}"),
        (CODE, CODE.signature),
    ]:
        assert example in page.locator(f"#{exercise.id} textarea").get_attribute("placeholder")
    assert page.locator(".mle-feedback").count() == 0


def test_a_verdict_never_stands_beside_other_text(page, site):
    form = open_exercise(page, site, FORMULA)
    send(form, FORMULA.model_answer)
    form.get_by_role("textbox").fill("0")  # while the checker is loading
    expect(form.get_by_role("status")).to_have_text("The text has changed. Check it again.")
    expect(form.locator(".mle-feedback")).to_have_count(0)
    assert submit(form, FORMULA.model_answer) == "Right"
    form.get_by_role("textbox").press("2")
    expect(form.locator(".mle-feedback")).to_have_count(0)
    expect(form.get_by_role("status")).to_be_empty()


def test_boxes_wait_their_turn_and_stop_ends_only_its_own_check(page, site):
    formula = open_exercise(page, site, FORMULA)
    slip, code = (page.locator(f"#{exercise.id} form") for exercise in (SLIP, CODE))
    send(formula, FORMULA.model_answer)
    send(code, FOR_EVER)
    send(slip, SLIP.right_answers[0])
    assert verdict(formula) == "Right"
    expect(code.get_by_role("status")).to_have_text("Checking…")
    expect(slip.get_by_role("status")).to_contain_text("Waiting")
    send(formula, "0")
    formula.get_by_role("button", name="Stop").click()
    expect(formula.get_by_role("status")).to_have_text("Stopped.")
    expect(code.get_by_role("button", name="Stop")).to_be_visible()
    code.get_by_role("button", name="Stop").click()
    assert verdict(slip) == "Right"
    assert submit(code, CODE.code) == "Right"


def test_a_changed_answer_replaces_its_own_check(page, site):
    code = open_exercise(page, site, CODE)
    send(code, FOR_EVER)  # and, while the checker is still loading:
    assert submit(code, CODE.code) == "Right"
    send(code, FOR_EVER)
    expect(code.get_by_role("status")).to_have_text("Checking…")
    assert submit(code, CODE.code) == "Right"


def test_numpy_is_loaded_by_the_first_code_and_the_box_indents(page, site):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    assert submit(open_exercise(page, site, FORMULA), FORMULA.model_answer) == "Right"
    assert not any("numpy" in address for address in requests)
    code = page.locator(f"#{CODE.id} form")
    code.get_by_role("textbox").fill("")
    page.keyboard.type(
        f"def {CODE.signature}:\nfactors = theta**y * (1 - theta)**(1 - y)\nreturn factors.prod()"
    )
    page.keyboard.press("Control+Enter")
    assert verdict(code) == "Right"
    assert any("numpy" in address for address in requests)
    page.keyboard.press("Tab")
    expect(code.get_by_role("button", name="Check")).to_be_focused()
    for source, outcome in [("print('<img src=x>')", "Unreadable"), ("import pandas", "Undecided")]:
        assert submit(code, source) == outcome
        assert code.locator("img").count() == 0


@pytest.mark.parametrize("kind", ["derivation", "code"])
def test_the_browser_marks_every_exercise_as_python_does(page, site, kind):
    """Pyodide has another Python and NumPy, 32-bit sizes, and no library but the checker's own."""
    cases = [
        ({"exercise": exercise.id, "kind": kind, "answer": answer}, outcome)
        for exercise in mlebook.exercises()
        if exercise.kind == kind
        for answers, outcome in [
            (
                [exercise.code, *exercise.right_answers] if exercise.code else exercise.right_answers[:1],
                "Right",
            ),
            (exercise.wrong_answers if exercise.code else [], "Wrong"),
        ]
        for answer in answers
    ]
    browser.visit(page, f"{site}index.html")
    replies = page.evaluate(
        """requests => Promise.all(requests.map(request => new Promise(
          done => bookChecker.ask(request, news => news.progress || done(news.html ?? news.failure))
        )))""",
        [request for request, _ in cases],
    )
    pairs = zip(cases, replies, strict=True)
    assert cases and [(case, reply) for case, reply in pairs if f"{case[1]}<" not in reply] == []
