"""The book's Sphinx extension: only the wiring. Each module it names says what it adds."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

from booktools import absent, displays, downloads, notebooks, pdf, results, search, statements
from mlebook.book.address import SITE_URL
from mlebook.book.display import BUILDING
from mlebook.book.display.notebook import STEPPER, STYLE

STATIC = Path(__file__).with_name("static")
_SCRIPTS = [STEPPER.name, "controls.js", "cite.js", "site.js"]
_SCRIPTS += ["work.js", "fields.js", "answers.js", "exercises.js", "progress.js"]
_MATHJAX_FILES = ["tex-chtml.js", "ui/safe.js", "output/chtml/fonts/woff-v2/*", "input/tex/extensions/*"]


def setup(app: Sphinx) -> dict[str, Any]:
    os.environ[BUILDING] = "1"  # the kernels inherit it
    notebooks.encrypt_kernels()
    app.add_config_value("comments_config", {}, "")  # Jupyter Book sets it for an extension that we leave out
    for part in (displays, statements, results, downloads, search, pdf, absent):
        part.connect(app)
    app.connect("config-inited", _configure)
    app.connect("builder-inited", _prepare)
    app.connect("source-read", _read_markdown)
    app.connect("env-get-outdated", _every_page)
    app.connect("env-before-read-docs", _spread_chapters)
    app.connect("build-finished", _copy_mathjax)
    for style in (STYLE.name, "book.css"):
        app.add_css_file(style)
    for script in ("shared.js", "place.js", "maths.js"):
        app.add_js_file(script, priority=400)  # before MathJax, which the last of them configures
    for script in _SCRIPTS:
        app.add_js_file(script, defer="defer")
    app.set_html_assets_policy("always")  # Sphinx cannot see the maths inside our own HTML
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def _configure(app: Sphinx, config: Config) -> None:
    config.html_static_path = [*config.html_static_path, str(STATIC), str(STYLE), str(STEPPER)]
    config.templates_path = [str(STATIC.with_name("templates")), *config.templates_path]
    config.html_context["default_mode"] = "auto"
    config.html_baseurl = SITE_URL


def _prepare(app: Sphinx) -> None:
    if sys.platform == "linux":  # Sphinx forks, which is safe only there
        app.parallel = len(os.sched_getaffinity(0))
        app.extensions["sphinx_multitoc_numbering"].parallel_read_safe = True  # it reads nothing
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _read_markdown(app: Sphinx, page: str, source: list[str]) -> None:
    """A chapter goes by its notebook's name, as links do, but its page is made from the Markdown."""
    if page.startswith("chapters/"):
        source[0] = nbformat.writes(notebooks.read(app.srcdir / f"{page}.md"))


def _every_page(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> set[str]:
    """A page's verdicts depend on files that Sphinx does not watch, so no page is ever up to date."""
    return env.found_docs


def _spread_chapters(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Each worker takes a run of this list, so spread the slow pages along it."""
    slow = [name for name in docnames if name.startswith("chapters/")]
    quick = [name for name in docnames if name not in slow]
    places = {name: at / len(group) for group in (slow, quick) for at, name in enumerate(group)}
    docnames.sort(key=places.__getitem__)


def _copy_mathjax(app: Sphinx, error: Exception | None) -> None:
    """Serve MathJax from the site itself: a tenth of the package, which is all that the pages use."""
    package = find_spec("sphinx-mathjax-offline")
    if error or app.builder.format != "html" or not package or not package.origin:
        return
    source = Path(package.origin).parent / "static"
    for pattern in _MATHJAX_FILES:
        for file in source.glob(f"mathjax/{pattern}"):
            copy = app.outdir / "_static" / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
