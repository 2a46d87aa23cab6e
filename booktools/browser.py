"""Opening built pages in Chromium, and finding what is wrong with them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from playwright.sync_api import Browser, Page, Route, sync_playwright

VIEWS: dict[str, dict[str, Any]] = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 390, "height": 844}},
    "dark": {"viewport": {"width": 1280, "height": 900}, "color_scheme": "dark"},
}
_SUB_PATH = "/courses/mle"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

FIND_FAULTS = """() => {
  const faults = [], article = document.querySelector("article");
  const start = (element) => element.textContent.trim().replace(/\\s+/g, " ").slice(0, 60);
  const all = (selector) => [...article.querySelectorAll(selector)];
  for (const error of all("mjx-merror")) faults.push(`maths error: ${error.dataset.mjxError}`);
  for (const maths of all(".math:not(:has(mjx-container))")) faults.push(`not typeset: ${start(maths)}`);
  for (const maths of all("mjx-container:not(:has(math))")) faults.push("maths hidden from screen readers");
  for (const image of all("img")) {
    if (!image.naturalWidth || !image.alt) faults.push(`image missing or without alt text: ${image.src}`);
  }
  const ids = all("[id]").map((element) => element.id);
  for (const id of ids.filter((id, at) => ids.indexOf(id) < at)) faults.push(`id used twice: ${id}`);
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  const spills = (box) => box.scrollWidth > box.clientWidth + 2;
  if (spills(article.closest(".bd-article-container"))) faults.push("the article scrolls sideways");
  for (const box of all(".mle-formula, p:has(.math)").filter(spills)) {
    const where = box.closest(".mle-step[id]")?.id ?? box.closest("[id]")?.id;
    faults.push(`formula too wide (${box.scrollWidth} px in ${box.clientWidth}) in ${where}: ${start(box)}`);
  }
  for (const output of all(".cell_output pre:not(.mle pre)").filter(spills)) {
    faults.push(`output too wide (${output.scrollWidth} px in ${output.clientWidth}): ${start(output)}`);
  }
  return faults;
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium named by $CHROMIUM, or found on the PATH, or installed by Playwright."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@contextmanager
def tab(browser: Browser, site: str, view: str = "desktop") -> Iterator[tuple[Page, list[str]]]:
    """A tab that can reach only addresses under `site`, and the list of what has gone wrong in it."""
    faults: list[str] = []

    def refuse(route: Route) -> None:
        faults.append(f"external request: {route.request.url}")
        route.abort()

    with browser.new_context(**VIEWS[view]) as context:
        context.set_default_timeout(120_000)
        context.route(lambda address: not address.startswith(site), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"script error: {error.message}"))
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        yield page, faults


def visit(page: Page, address: str) -> None:
    page.goto(address)
    page.wait_for_selector("html[data-maths=done]", state="attached")


def layout_faults(page: Page) -> list[str]:
    """Open every hint and solution, then look for bad maths and for anything wider than its place."""
    page.evaluate("""async () => {
      for (const fold of document.querySelectorAll(".mle-fold")) fold.open = true;
      await new Promise(requestAnimationFrame);
      await document.fonts.ready;
      bookMaths.fit();
    }""")
    return page.evaluate(FIND_FAULTS)


class Files(SimpleHTTPRequestHandler):
    """Serves a folder under a sub-path, as a project's pages are."""

    def translate_path(self, path: str) -> str:
        return super().translate_path(path.removeprefix(_SUB_PATH)) if path.startswith(_SUB_PATH) else ""

    def handle(self) -> None:
        with suppress(ConnectionError):  # Stop ends a download
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serve(folder: Path, handler: type[Files] = Files) -> Iterator[str]:
    """Serve the folder on localhost, and give its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=str(folder))) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{_SUB_PATH}/"
        finally:
            server.shutdown()
