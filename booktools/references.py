"""Citations as a notebook can show them: spelt out, and listed at its end."""

import re
from collections.abc import Mapping

import nbformat
from nbformat import NotebookNode
from pybtex.database import Entry
from pybtex.richtext import Text
from pybtex.style.formatting.plain import Style

_CITATION = re.compile(r"\{cite(?::(\w+))?\}`(?:\{([^{}]*)\}(?=\w))?([^`{]+)(?:\{([^{}]*)\})?`")


def spell_out(notebook: NotebookNode, bibliography: Mapping[str, Entry]) -> None:
    cited: dict[str, Entry] = {}

    def citation(match: re.Match[str]) -> str:
        style, before, keys, after = match.groups()
        entries = {key: bibliography[key] for key in re.split(r"\s*,\s*", keys.strip())}
        cited.update(entries)
        form = "{} ({})" if style == "t" else "{}, {}"
        names = "; ".join(form.format(_authors(entry), entry.fields["year"]) for entry in entries.values())
        text = ", ".join(filter(None, [f"{before or ''} {names}".strip(), after]))
        return text if style == "t" else f"({text})"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _CITATION.sub(citation, cell.source)
    if cited:
        entries = [
            f"- {entry.text.render_as('markdown')}" for entry in Style().format_entries(cited.values())
        ]
        listing = "\n".join(["## References", "", *entries])
        notebook.cells.append(nbformat.v4.new_markdown_cell(listing, id="added-references"))


def _authors(entry: Entry) -> str:
    people = entry.persons.get("author") or entry.persons["editor"]
    names = [str(Text.from_latex(" ".join(person.prelast_names + person.last_names))) for person in people]
    return " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
