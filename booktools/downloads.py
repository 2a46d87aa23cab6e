"""What a reader takes away from a page: the chapter's notebook, and the package that it needs."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat
from sphinx.application import Sphinx
from sphinx.config import Config

from booktools import ROOT, finishing

_PROJECT_FILES = ["pyproject.toml", "LICENSE", "LICENSE-TEXT"]


def connect(app: Sphinx) -> None:
    app.connect("config-inited", _offer_launch_buttons)
    app.connect("html-page-context", _offer_the_package, priority=900)  # once the theme has made its menu
    app.connect("build-finished", _write_downloads)


def _offer_launch_buttons(app: Sphinx, config: Config) -> None:
    if config.html_theme_options.get("repository_url"):
        config.html_theme_options["launch_buttons"] = {
            "colab_url": "https://colab.research.google.com",
            "binderhub_url": "https://mybinder.org",
            "notebook_interface": "jupyterlab",
        }


def _offer_the_package(app: Sphinx, page: str, template: str, context: dict[str, Any], _: object) -> None:
    menus = [menu for menu in context["header_buttons"] if menu["label"] == "download-buttons"]
    for menu in menus:
        source, printing = menu["buttons"]
        if page.startswith("chapters/"):
            source.update(text="This notebook (.ipynb)", tooltip="Download this chapter as a notebook")
        package = {
            **source,
            "url": context["pathto"](finishing.PACKAGE, True),
            "text": "The package (.zip)",
            "tooltip": "Download the package that the notebooks need",
            "icon": "fas fa-box",
            "label": "download-package-button",
        }
        printing.update(text="Print this page", tooltip="Print this page", icon="fas fa-print")
        menu["buttons"] = [*[source] * page.startswith("chapters/"), package, printing]


def _write_downloads(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    write_package(app.outdir / finishing.PACKAGE)
    for download in app.outdir.glob("_sources/chapters/*.ipynb"):
        text = nbformat.writes(finishing.alone(app.srcdir / "chapters" / f"{download.stem}.md")) + "\n"
        download.write_text(text, encoding="utf-8")
        # From disk, a page can load a script, but can neither fetch a file nor have the browser save one.
        script = f"bookFiles.save({json.dumps(download.name)}, {json.dumps(text)});\n"
        download.with_suffix(".ipynb.js").write_text(script, encoding="utf-8")


def write_package(path: Path) -> None:
    """The package's source, which pip installs as it stands."""
    files = [file for file in sorted(ROOT.glob("mlebook/**/*.*")) if "__pycache__" not in file.parts]
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for file in [*(ROOT / name for name in _PROJECT_FILES), *files]:
            archive.write(file, "mlebook" / file.relative_to(ROOT))
