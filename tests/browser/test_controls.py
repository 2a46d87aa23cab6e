"""Permalinks, citing and stepping, with the site under a sub-path."""

import re

import pytest
from playwright.sync_api import expect

import mlebook
from booktools import ROOT, browser, notebooks
from tests.browser.student import home

RESULT = mlebook.derivation("logistic-gradient")
STEP = RESULT.written[-1].label


@pytest.mark.parametrize("anchor", [STEP, f"{RESULT.id}:{STEP}"])
def test_a_permalink_leads_to_the_step_and_on_to_its_chapter(page, site, anchor):
    page.set_viewport_size({"width": 390, "height": 500})
    browser.visit(page, f"{site}results/{RESULT.id}.html#{anchor}")
    expect(page.locator(f"[id='{RESULT.id}:{STEP}']")).to_be_in_viewport()
    page.locator("article a[href*='chapters/']").last.click()
    page.wait_for_url(f"**/chapters/*#{RESULT.id}")
    page.wait_for_selector("html[data-maths=done]", state="attached")
    expect(page.locator(f"#{RESULT.id} > .mle-head")).to_be_in_viewport()


@pytest.mark.parametrize("id", [RESULT.id, f"{RESULT.id}:{STEP}"])
def test_each_form_of_a_result_or_a_step_is_copied_as_the_package_gives_it(page, site, id):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    browser.visit(page, site + home(RESULT.id))
    page.get_by_label(re.compile(f"Cite {id}$")).press("Enter")
    forms = {"BibTeX": "bibtex", "Citation": "plain", "LaTeX": "latex"}
    expected = {name: mlebook.cite(id, form) for name, form in forms.items()}
    for name, text in {**expected, "Link": site + mlebook.cite(id, "link")}.items():
        page.get_by_role("button", name=name, exact=True).press("Enter")
        expect(page.locator(f"#{RESULT.id} [role=status]")).to_have_text(f"{name} copied")
        assert page.evaluate("navigator.clipboard.readText()") == text


def test_a_reload_keeps_the_readers_place_and_not_an_old_anchor(page, site):
    browser.visit(page, f"{site}{home(RESULT.id)}#{RESULT.id}")
    page.mouse.click(700, 5)
    heading = page.locator("article h2").last
    heading.evaluate("heading => scrollBy(0, heading.getBoundingClientRect().top - 200)")
    page.reload()
    page.wait_for_selector("html[data-maths=done]", state="attached")
    assert heading.bounding_box()["y"] == pytest.approx(200, abs=3)


def test_a_phones_menu_opens_at_the_chapter_and_scrolls_without_moving_the_page(chromium, site):
    with browser.tab(chromium, site, "phone") as (page, _):
        browser.visit(page, f"{site}index.html")  # the theme remembers how far its menu was scrolled
        browser.visit(page, f"{site}chapters/{notebooks.chapters()[-3].stem}.html")
        page.evaluate("scrollTo(0, 600)")
        page.mouse.click(24, 28)  # the menu's button
        expect(page.locator(".bd-docs-nav a.current")).to_be_focused()
        expect(page.locator(".bd-docs-nav a.current")).to_be_in_viewport()
        for x in (100, 100, 100, 380):  # past the menu's end, then beside it
            page.mouse.move(x, 400)
            page.mouse.wheel(0, 2000)
            page.wait_for_timeout(600)
        expect(page.locator(".bd-docs-nav a").last).to_be_in_viewport()
        assert page.evaluate("scrollY") == 600


def test_a_figure_is_stepped_through_by_keyboard(page, site):
    chapter = next(
        file for file in sorted(ROOT.glob("_build/site/chapters/*")) if "mle-frame" in file.read_text()
    )
    browser.visit(page, f"{site}chapters/{chapter.name}")
    figure = page.locator(".mle-stepping").first
    frames = figure.locator("img").evaluate_all("images => images.map(image => image.alt)")
    shown = figure.locator("img:visible")
    expect(shown).to_have_attribute("alt", frames[0])
    figure.get_by_role("button", name="Next").press("Enter")
    expect(shown).to_have_attribute("alt", frames[1])
    figure.get_by_role("slider").press("End")
    figure.get_by_role("button", name="Next").press("Enter")
    expect(shown).to_have_attribute("alt", frames[-1])
    figure.get_by_role("slider").press("ArrowLeft")
    expect(shown).to_have_attribute("alt", frames[-2])
