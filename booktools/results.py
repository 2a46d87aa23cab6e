"""What is gathered from all the chapters: the counts, the indexes and the permalinks."""

import json
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective, SphinxRole
from sphinx.util.nodes import make_refnode

from booktools.displays import html, panels, shown
from mlebook.book import citations
from mlebook.book.display.blocks import Words, links
from mlebook.book.exercises import exercise, exercises
from mlebook.book.library import derivation, derivations

INDEX = "results/index"


class gathered(nodes.Inline, nodes.Element):
    """Stands for something that is known only once every page has been read."""


def connect(app: Sphinx) -> None:
    app.add_role("count", _Count())
    app.add_directive("index-of", _IndexOf)
    app.connect("env-check-consistency", _insist_on_each_once)
    app.connect("doctree-resolved", _fill_in)
    app.connect("html-collect-pages", _permalinks)
    app.connect("build-finished", _list_exercises)


def counts(env: BuildEnvironment) -> Counter[str]:
    """How many of each thing this build has put on its pages."""
    found = Counter({"cited": sum(len(env.metadata[page].get("cited", ())) for page in env.found_docs)})
    for _, panel in panels(env):
        found[f"{panel.kind}s"] += 1
        found[f"{panel.kind} steps"] += sum(link.verdict == "proved" for link in links(panel))
    return found


class _Count(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        if self.text not in ("results", "result steps", "exercises", "exercise steps", "cited"):
            raise ValueError(f"the build does not count {self.text!r}")
        return [gathered(count=self.text)], []


class _IndexOf(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        return [gathered(index=self.arguments[0], page=self.env.docname)]


def _insist_on_each_once(app: Sphinx, env: BuildEnvironment) -> None:
    """A result is proved where it is shown, so one that no page shows would go unproved."""
    times = Counter(panel.anchor for _, panel in panels(env))
    expected = list(times)
    if INDEX in env.found_docs:  # the whole book, and not a preview of one page
        expected = [result.id for result in derivations()] + [each.id for each in exercises()]
    for id in expected:
        if times[id] != 1:
            logging.getLogger(__name__).warning("%s is shown %d times; it must be shown once", id, times[id])


def _fill_in(app: Sphinx, tree: nodes.document, _: str) -> None:
    for node in list(tree.findall(gathered)):
        if "count" in node:
            node.replace_self(nodes.Text(str(counts(app.env)[node["count"]])))
        else:
            index = {"results": _index_of_results, "cited": _index_of_cited}[node["index"]]
            node.replace_self(list(index(app, node["page"])))


def _index_of_results(app: Sphinx, here: str) -> Iterator[nodes.Node]:
    results = [(page, panel) for page, panel in panels(app.env) if panel.kind == "result"]
    for page, group in groupby(results, key=lambda entry: entry[0]):
        yield nodes.rubric(text=chapter_title(app.env, page))
        for _, panel in group:
            result = derivation(panel.anchor)
            steps = f"{len(result.written)} step{'s' * (len(result.written) > 1)}"
            about = f"`{result.id}`, {steps}, version {result.version}, fingerprint `{result.fingerprint}`"
            entry = Words(f"[{result.title}](#{result.id})\\\n{about}")
            page_number = nodes.raw("", rf"\mlepage{{{page}:{result.id}}}", format="latex")
            yield nodes.container("", page_number, shown(block=entry), classes=["mle-entry"])


def _index_of_cited(app: Sphinx, here: str) -> Iterator[nodes.Node]:
    for page in app.env.collect_relations():
        for anchor, name in app.env.metadata[page].get("cited", ()):
            link = make_refnode(app.builder, here, page, anchor, nodes.Text(name[0].upper() + name[1:]))
            yield nodes.paragraph("", "", link, nodes.Text(f" ({chapter_title(app.env, page)})"))


def chapter_title(env: BuildEnvironment, page: str) -> str:
    number = env.toc_secnumbers.get(page, {}).get("") or ()
    return "".join(f"{part}. " for part in number) + env.titles[page].astext()


def _permalinks(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """results/ID.html for each result. Its name and anchors owe nothing to the order of the chapters."""
    homes = {}
    for page, panel in panels(app.env):
        if panel.kind != "result":
            continue
        result, here = derivation(panel.anchor), f"results/{panel.anchor}"
        homes[result.id] = f"{app.builder.get_target_uri(page)}#{result.id}"
        body = html(app, here, panel)
        for step in result.written:  # a step answers to #LABEL here, as well as to #ID:LABEL
            opening = f' id="{result.id}:{step.label}">'
            body = body.replace(opening, f'{opening}<span class="mle-alias" id="{step.label}"></span>')
        title = escape(result.title.replace("$", ""))
        chapter = escape(chapter_title(app.env, page))
        body = (
            f"<h1>Result <code>{result.id}</code></h1>{body}"
            f"<p>Version {result.version}, fingerprint <code>{result.fingerprint}</code>. "
            f'Read it in its chapter: <a href="../{homes[result.id]}">{chapter}</a>.</p>'
            f"<p>To prove it again on your own machine, run <code>mlebook verify {result.id}</code>.</p>"
        )
        yield here, {"title": title, "body": body}, "page.html"
    index = [{**entry, "page": homes[entry["id"]]} for entry in citations.index() if entry["id"] in homes]
    (app.outdir / "results").mkdir(exist_ok=True)
    (app.outdir / f"{INDEX}.json").write_text(json.dumps(index, indent=1) + "\n", encoding="utf-8")


def _list_exercises(app: Sphinx, error: Exception | None) -> None:
    """For progress.js, which counts the solved ones of every chapter."""
    if error or app.builder.format != "html":
        return
    shown = [(page, panel) for page, panel in panels(app.env) if panel.kind == "exercise"]
    chapters = [
        {
            "page": app.builder.get_target_uri(page),
            "title": chapter_title(app.env, page),
            "exercises": [{"id": panel.anchor, "title": exercise(panel.anchor).title} for _, panel in group],
        }
        for page, group in groupby(shown, key=lambda entry: entry[0])
    ]
    script = f"const bookExercises = {json.dumps(chapters)};\n"
    (app.outdir / "_static" / "exercises.js").write_text(script, encoding="utf-8")
