"""A small book built with SITE_URL set, and served at that very address, under a sub-path."""

import json
import re
import shutil
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from booktools import ROOT, browser, building, finishing, notebooks
from tests.browser.student import FORMULA, SITE, submit

STEP = "bernoulli-mle:minus-sign"
FIRST, SECOND = notebooks.chapters()[:2]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    html = folder / "book" / "_build" / "html"
    with browser.serve(html) as site, pytest.MonkeyPatch.context() as patch:
        setting = shutil.copytree(ROOT / "mlebook", folder / "package" / "mlebook") / "book" / "address.py"
        setting.write_text(re.sub('(?m)^SITE_URL = ".*?"', f'SITE_URL = "{site}"', setting.read_text()))
        patch.setenv("PYTHONPATH", str(folder / "package"))
        building.small_book(folder / "book", [FIRST, SECOND, ROOT / "docs/try.md", ROOT / "docs/progress.md"])
        built = building.build(folder / "book")
        assert built.returncode == 0, built.stdout
        shutil.copytree(SITE / "checker", html / "checker")
        shutil.copy(SITE / "_static" / "site.js", html / "_static")
        yield site, html


def test_a_steps_citation_leads_back_to_it(chromium, published):
    site, _ = published
    with browser.tab(chromium, site) as (page, faults):
        browser.visit(page, f"{site}chapters/{FIRST.stem}.html")
        page.get_by_label(f"Cite {STEP}").click()
        page.get_by_role("button", name="Citation").click()
        address = page.get_by_label("The text to copy").input_value().split()[-1]
        assert address == f"{site}results/bernoulli-mle.html#minus-sign"
        browser.visit(page, address)
        expect(page.locator(f"[id='{STEP}']")).to_be_in_viewport()
        assert page.locator("link[rel=canonical]").get_attribute("href") == address.partition("#")[0]
    assert faults == []


def test_searching_answering_and_progress_stay_under_the_path(chromium, published):
    site, _ = published
    with browser.tab(chromium, site) as (page, faults):
        browser.visit(page, f"{site}search.html?q={FORMULA.id}")
        page.locator(".mle-hits a").first.click()
        assert submit(page.locator(f"#{FORMULA.id} form"), FORMULA.model_answer) == "Right"
        page.locator(".mle-tally a").click()
        expect(page.locator(".mle-total")).to_contain_text("1 of")
    assert faults == []


def test_a_downloaded_notebook_finds_the_package_and_the_other_pages_on_the_site(published):
    site, _ = published
    notebook = json.load(urlopen(f"{site}_sources/chapters/{SECOND.stem}.ipynb"))
    source = "\n".join("".join(cell["source"]) for cell in notebook["cells"])
    assert f"%pip install --quiet {site}{finishing.PACKAGE}" in source
    assert urlopen(site + finishing.PACKAGE).read(2) == b"PK"
    links = re.findall(rf"\(({re.escape(site)}chapters/{FIRST.stem}\.html)#?([^)]*)\)", source)
    assert links and all(
        not anchor or f'id="{anchor}"' in urlopen(page).read().decode() for page, anchor in links
    )


def test_a_copy_on_disk_points_to_the_published_checker(chromium, published):
    site, html = published
    with browser.tab(chromium, html.as_uri()) as (page, _):
        browser.visit(page, (html / "docs" / "try.html").as_uri())
        expect(page.get_by_role("link", name="The published page")).to_have_attribute(
            "href", f"{site}docs/try.html"
        )
