import pytest

from booktools import ROOT, browser, notebooks

PAGES = ["index", "results/index", "results/logistic-gradient", "docs/try", "docs/progress", "search"]
PAGES += [f"chapters/{chapter.stem}" for chapter in notebooks.chapters("04", "07", "11")]


@pytest.mark.parametrize("view", ["phone", "dark"])
@pytest.mark.parametrize("name", PAGES)
def test_axe_finds_nothing_serious(chromium, site, name, view):
    with browser.tab(chromium, site, view) as (page, _):
        browser.visit(page, f"{site}{name}.html?q=gradient")
        toggles = page.locator(".mle-cite-toggle, .mle-result .mle-step:first-child .mle-mark")
        toggles.evaluate_all("toggles => toggles.forEach(toggle => toggle.click())")
        assert browser.layout_faults(page) == []
        page.add_script_tag(path=ROOT / "node_modules" / "axe-core" / "axe.min.js")
        # The drawn glyphs are hidden from screen readers, which get the MathML beside them.
        found = page.evaluate(
            "axe.run({ include: 'article', exclude: 'mjx-math' }, { resultTypes: ['violations'] })"
        )
    serious = [
        (violation["id"], node["html"][:120], node["failureSummary"])
        for violation in found["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
    assert serious == []


def test_screen_readers_get_the_maths(page, site):
    browser.visit(page, f"{site}results/logistic-gradient.html")
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    exposed = [node for node in tree if not node["ignored"] and node["role"]["value"] == "MathMLMath"]
    assert len(exposed) == page.locator("article .math").count() > 0
