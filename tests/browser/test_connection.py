"""The checker loading over a bad connection, from a server on this machine that misbehaves on purpose."""

import socket
import time
from threading import Event

import pytest
from playwright.sync_api import expect

from booktools import browser
from tests.browser.student import CODE, FORMULA, SITE, open_exercise, send, submit, verdict


@pytest.fixture
def troubled(chromium):
    """A page, its site's address, and a dictionary from a file's name to what goes wrong with it."""
    troubles, over = {}, Event()

    class Handler(browser.Files):
        def trouble(self):
            return troubles.get(self.path.partition("?")[0].rpartition("/")[2])

        def do_GET(self):
            if self.trouble() == "missing":
                self.send_error(404)
            elif self.trouble() == "silent":
                over.wait()
            else:
                super().do_GET()

        def send_header(self, name, value):
            if (name, self.trouble()) != ("Content-Length", "cut unannounced"):
                super().send_header(name, value)

        def copyfile(self, source, output):
            content, trouble = source.read(), self.trouble()
            if trouble == "slow":  # for longer in all than the page would wait in silence
                for start in range(0, len(content), size := len(content) // 11):
                    time.sleep(2)
                    output.write(content[start : start + size])
                return
            output.write(content[: len(content) // 2] if trouble else content)
            if trouble == "stalled":
                over.wait()
            elif trouble:
                self.connection.shutdown(socket.SHUT_RDWR)

    with browser.serve(SITE, Handler) as site, browser.tab(chromium, site) as (page, _):
        yield page, site, troubles
        over.set()


@pytest.mark.parametrize(
    ("file", "trouble", "message"),
    [
        ("worker.js", "cut", "The connection was lost"),
        ("pyodide.asm.mjs", "cut", "The connection was lost"),
        ("python_stdlib.zip", "cut", "The connection was lost"),
        ("pyodide.asm.wasm", "cut unannounced", "The connection was lost"),
        ("numpy.zip", "cut", "The connection was lost"),
        ("libraries.zip", "missing", "libraries.zip could not be loaded (404)"),
        ("pyodide.asm.wasm", "stalled", "Nothing has arrived for 20 seconds"),
        ("worker.js", "silent", "Nothing has arrived for 20 seconds"),
    ],
)
def test_a_failed_download_is_explained_and_can_be_tried_again(troubled, file, trouble, message):
    page, site, troubles = troubled
    troubles[file] = trouble
    form = open_exercise(page, site, CODE)
    send(form, CODE.code)
    expect(form.get_by_role("status")).to_contain_text(message)
    expect(form.get_by_role("button", name="Stop")).to_be_hidden()
    troubles.clear()
    form.get_by_role("button", name="Check").click()
    assert verdict(form) == "Right"


def test_a_slow_download_shows_its_progress_and_is_waited_for(troubled):
    page, site, troubles = troubled
    troubles["libraries.zip"] = "slow"
    form = open_exercise(page, site, FORMULA)
    send(form, FORMULA.model_answer)
    page.wait_for_function("document.querySelector('progress:not([hidden])')?.value > 0.8")
    assert verdict(form) == "Right"
    assert submit(form, "0") == "Wrong"
