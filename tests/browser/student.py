"""What a student does on a page, for the tests to share."""

import mlebook
from booktools import ROOT, browser

SITE = ROOT / "_build" / "site"


def home(id):
    """The page that shows a result or an exercise."""
    pages = sorted(SITE.glob("chapters/*.html"))
    return next(f"chapters/{page.name}" for page in pages if f'ignore" id="{id}"' in page.read_text("utf-8"))


def open_exercise(page, site, exercise):
    browser.visit(page, site + home(exercise.id))
    return page.locator(f"#{exercise.id} form")


def send(form, answer):
    form.get_by_role("textbox").last.fill(answer)
    form.get_by_role("textbox").last.press("Control+Enter")


def verdict(form):
    return form.locator(".mle-output .mle-status").inner_text().split()[-1]


def submit(form, answer):
    send(form, answer)
    return verdict(form)


FORMULA = mlebook.exercise("likelihood-first-success")
SLIP = mlebook.exercise("likelihood-waiting-slip")
CODE = mlebook.exercise("likelihood-code")  # all three are on one page
