"""The site in Firefox, driven by Mozilla's own Marionette."""

import json
import os
import shutil

import pytest
from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from booktools import ROOT, browser
from tests.browser.student import CODE, FORMULA, SLIP, home


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def visit(self, address):
        self.driver.navigate(address)
        self.find("html[data-maths=done]")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def run(self, script):
        return self.driver.execute_script(f"return {script}", sandbox=None)

    def until(self, condition):
        return Wait(self.driver, timeout=60).until(lambda _: condition())

    def click(self, selector):
        self.run(f'document.querySelector({json.dumps(selector)}).scrollIntoView({{block: "center"}})')
        self.find(selector).click()

    def send(self, exercise, answer):
        self.run(f"document.querySelector('#{exercise.id} textarea').value = {json.dumps(answer)}")
        self.find(f"#{exercise.id} textarea").send_keys(" ", Keys.CONTROL, Keys.ENTER)

    def verdict(self, exercise):
        return self.find(f"#{exercise.id} .mle-output .mle-status").text.split()[-1]

    def downloaded(self, name):
        file = self.downloads / name
        self.until(lambda: file.exists() and file.stat().st_size)
        return file


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """The Firefox named by $FIREFOX, or found on the PATH."""
    path = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "these tests need Firefox"
    folder = tmp_path_factory.mktemp("firefox")
    preferences = {
        "network.dns.disabled": True,  # it has nothing to look up: the site is on 127.0.0.1
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
    }
    driver = Marionette(bin=path, port=0, headless=True, prefs=preferences, gecko_log=str(folder / "log"))
    try:
        driver.start_session()
        driver.timeout.implicit = 120
        driver.set_window_rect(width=1280, height=900)
        yield Firefox(driver, folder)
    finally:
        driver.quit(in_app=False, clean=True)
        driver.cleanup()


def test_each_kind_of_exercise_is_marked_stopped_remembered_and_saved(firefox, site):
    firefox.visit(site + home(FORMULA.id))
    firefox.send(FORMULA, FORMULA.model_answer)
    firefox.send(SLIP, SLIP.wrong_answers[0])
    firefox.send(CODE, "while True: pass")
    assert [firefox.verdict(FORMULA), firefox.verdict(SLIP)] == ["Right", "Wrong"]
    firefox.until(lambda: firefox.find(f"#{CODE.id} [role=status]").text == "Checking…")
    firefox.click(f"#{CODE.id} button[type=button]")
    assert firefox.find(f"#{CODE.id} [role=status]").text == "Stopped."
    box = firefox.find(f"#{CODE.id} textarea")
    box.clear()
    box.send_keys(f"def {CODE.signature}:", Keys.ENTER, "return np.prod(theta**y * (1 - theta)**(1 - y))")
    box.send_keys(Keys.CONTROL, Keys.ENTER)
    assert firefox.verdict(CODE) == "Right"
    firefox.driver.refresh()
    assert firefox.find(".mle-tally").text.startswith("2 of")
    firefox.visit(f"{site}docs/progress.html")
    firefox.click(".mle-progress button")
    saved = json.loads(firefox.downloaded("mlebook-answers.json").read_text(encoding="utf-8"))
    assert set(saved["solved"]) == {FORMULA.id, CODE.id}


def test_a_chapter_is_typeset_stepped_cited_and_reloaded_in_place(firefox, site):
    firefox.visit(f"{site}{home('bernoulli-mle')}#bernoulli-mle")
    assert 0 <= firefox.run("document.querySelector('#bernoulli-mle').getBoundingClientRect().top") < 200
    assert firefox.run(f"({browser.FIND_FAULTS})()") == []
    firefox.click("#bernoulli-mle a.mle-mark")
    firefox.click("#bernoulli-mle .mle-step button")
    assert (
        firefox.find(".mle-cite textarea")
        .get_property("value")
        .startswith(f"{site}results/bernoulli-mle.html#")
    )
    firefox.click(".mle-stepper button:last-of-type")
    assert firefox.find(".mle-stepper span").text.startswith("2 /")
    place = "document.querySelector('#exercises').getBoundingClientRect().top"
    firefox.run(f"scrollBy(0, {place} - 100)")
    firefox.driver.refresh()
    firefox.find("html[data-maths=done]")
    assert firefox.run(place) == pytest.approx(100, abs=3)


def test_from_disk_search_leads_to_a_chapter_whose_notebook_downloads(firefox):
    firefox.visit((ROOT / "_build" / "html" / "search.html").as_uri() + "?q=logistic+Hessian")
    firefox.find(".mle-hits mjx-container")
    firefox.click(".mle-hits a")
    firefox.find("html[data-maths=done] #logistic-hessian:target")
    firefox.find(".dropdown-download-buttons button").click()
    firefox.find(".btn-download-source-button").click()
    name = home("logistic-hessian").removeprefix("chapters/").replace(".html", ".ipynb")
    assert json.loads(firefox.downloaded(name).read_text(encoding="utf-8"))["cells"]
