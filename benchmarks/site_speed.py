"""The "pages" group of timings.py: the wait for the maths, for the checker in the page, and for a search."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

from playwright.sync_api import Browser, Locator, Page

import mlebook
from booktools import ROOT, browser, notebooks

SITE = ROOT / "_build" / "site"
REPEATS = 3
LOGISTIC = r"""\theta \in \mathbb{R}^d
x_i \in \mathbb{R}^d
y_i \in \{0, 1\}
g(z) := \frac{1}{1 + e^{-z}}
\ell(\theta) := \sum_{i=1}^n y_i \log g(\theta^\top x_i) + (1 - y_i) \log(1 - g(\theta^\top x_i))"""
CLAIMS = {
    "first verdict, with loading": "g'(z) = g(z) (1 - g(z))",
    "the gradient, proved": r"\nabla_\theta \ell(\theta) = \sum_{i=1}^n (y_i - g(\theta^\top x_i)) x_i",
    "a wrong gradient, refuted": r"\nabla_\theta \ell(\theta) = \sum_{i=1}^n (y_i + g(\theta^\top x_i)) x_i",
    "the Hessian, proved": r"\nabla_\theta^2 \ell(\theta) = -\sum_{i=1}^n g'(\theta^\top x_i) x_i x_i^\top",
}


def maths(chromium: Browser, address: str) -> list[float]:
    """Seconds with an empty cache until the maths on screen is typeset, and until all of it is."""
    with chromium.new_context(**browser.VIEWS["desktop"]) as context:
        page = context.new_page()
        browser.visit(page, address)
        marks = (
            "['maths-readable', 'maths-done'].map(name => performance.getEntriesByName(name)[0].startTime)"
        )
        return [milliseconds / 1000 for milliseconds in page.evaluate(marks)]


def wait_for_verdict(page: Page, box: Locator, text: str) -> float:
    box.fill(text)
    start = perf_counter()
    box.press("Control+Enter")
    page.wait_for_function("document.querySelector('.mle-output .mle-status')", timeout=120_000)
    return perf_counter() - start


def verdicts(chromium: Browser, site: str) -> list[float]:
    with chromium.new_context() as context:
        page = context.new_page()
        browser.visit(page, f"{site}docs/try.html")
        page.get_by_label("Given").fill(LOGISTIC)
        return [wait_for_verdict(page, page.get_by_label("Claim"), claim) for claim in CLAIMS.values()]


def code_verdicts(chromium: Browser, site: str) -> list[float]:
    exercise = mlebook.exercise("likelihood-code")
    with chromium.new_context() as context:
        page, seconds = context.new_page(), []
        browser.visit(page, f"{site}chapters/{notebooks.chapters()[0].stem}.html")
        for code in (exercise.wrong_answers[0], exercise.code):
            seconds.append(wait_for_verdict(page, page.locator(f"#{exercise.id} textarea"), code))
        return seconds


def search(chromium: Browser, site: str) -> float:
    """Seconds with an empty cache until the hits are listed."""
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(f"{site}search.html?q=logistic+Hessian", wait_until="commit")
        return (
            page.wait_for_function("document.querySelector('.mle-hits a') && performance.now()").json_value()
            / 1000
        )


def timings() -> Iterator[tuple[str, float]]:
    with browser.chromium() as chromium, browser.serve(SITE) as site:
        for name, *runs in zip(CLAIMS, *(verdicts(chromium, site) for _ in range(REPEATS)), strict=True):
            yield f"In the page: {name}", median(runs)
        first, later = zip(*(code_verdicts(chromium, site) for _ in range(REPEATS)), strict=True)
        yield "In the page: first verdict on code, with loading", median(first)
        yield "In the page: a later verdict on code", median(later)
        yield "A search, with loading", median(search(chromium, site) for _ in range(REPEATS))
        heaviest = max(
            SITE.glob("chapters/*.html"),
            key=lambda file: file.read_text(encoding="utf-8").count('class="math'),
        )
        runs = [maths(chromium, f"{site}chapters/{heaviest.name}") for _ in range(REPEATS)]
        readable, done = map(median, zip(*runs, strict=True))
        yield f"The heaviest page, `{heaviest.stem}`: maths on screen", readable
        yield "The same page: all its maths", done
