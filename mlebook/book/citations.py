"""Cite a result or one of its steps. Nothing here runs a proof."""

from dataclasses import replace
from typing import Any

from mlebook import __version__
from mlebook.book import address, latex_export
from mlebook.book.library import Derivation, derivations, look_up

AUTHOR = "The mlebook developers"
BOOK = "Maximum Likelihood, Step by Step"
YEAR = 2027
FORMATS = ("bibtex", "plain", "latex", "link")


def cite(id: str, format: str = "bibtex") -> str:
    """Cite a result, `logistic-gradient`, or a step, `logistic-gradient:chain-rule`.

    `format` is "bibtex", "plain", "latex" (the assumptions, steps and reasons, for slides) or "link".
    """
    if format not in FORMATS:
        raise ValueError(f"unknown format {format!r}; use {', '.join(FORMATS)}")
    result, label = look_up(id)
    url = address.on_site(permalink(id))
    edition = (
        f"{'Step' if label else 'Result'} {id}, version {result.version}, fingerprint {result.fingerprint}"
    )
    source = f"In {BOOK}, mlebook {__version__}"
    if format == "link":
        return url or permalink(id)
    if format == "plain":
        return f'{AUTHOR} ({YEAR}). "{result.title}". {source}. {edition}. {url}'.rstrip()
    if format == "latex":
        steps = tuple(replace(step, continues=False) for step in result.written if step.label == label)
        return latex_export.derivation(
            replace(result, written=steps) if label else result, f"{edition}. {url}".rstrip()
        )
    fields = {
        "author": f"{{{AUTHOR}}}",
        "title": f"{{{latex_export.text(result.title)}}}",
        "howpublished": source,
        "year": str(YEAR),
        "note": edition,
        "url": url,
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{mlebook:{id},\n{lines}}}"


def permalink(id: str) -> str:
    """The place of a result or a step, from the top of the site."""
    result, _, label = id.partition(":")
    return f"results/{result}.html" + f"#{label}" * bool(label)


def index() -> list[dict[str, Any]]:
    """Every result with its statement and its steps, ready to be written as JSON."""
    return [_record(result) for result in derivations()]


def _record(result: Derivation) -> dict[str, Any]:
    ids = [f"{result.id}:{step.label}" for step in result.written]
    return {
        "id": result.id,
        "title": result.title,
        "version": result.version,
        "fingerprint": result.fingerprint,
        "link": cite(result.id, "link"),
        "given": list(result.given),
        "steps": [
            {"id": id, "claim": step.claim, "reason": step.reason, "link": cite(id, "link")}
            for id, step in zip(ids, result.written, strict=True)
        ],
    }
