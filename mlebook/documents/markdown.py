"""Markdown and MyST: which parts are prose, and how a file divides into sections."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin

from mlebook.documents.maths import DocumentError, Maths, Place, find_maths

# Only blocks are parsed here: the dollar plugins miss displays that touch a paragraph or run into a list.
# Indented code is off, as in MyST, since notes indent their displays freely.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .use(front_matter_plugin)
    .use(colon_fence_plugin)
    .use(myst_block_plugin)
    .disable(["code", "lheading", "reference", "inline"])
)
_FENCE_INFO = re.compile(r"\s*(\{?[^\s}]*\}?)(.*)")
_CODE_DIRECTIVES = re.compile(
    r"\{(code.*|sourcecode|literalinclude|raw|mermaid|=.*|(r|python|julia|bash|sh|sql|stan|ojs|dot|rcpp)(,.*)?)\}?$",
    re.I,
)
_OPTION = re.compile(r"\s*:[\w-]+:")
_KEPT_COMMENT = re.compile(r"\s*%(?:%| *mlebook:)")  # Obsidian's %% can end in mid-line; ours instruct
_MAX_DIRECTIVE_DEPTH = 20


def markdown_prose(text: str) -> str:
    """The same lines with code, comments and quote marks blanked, and maths fences turned into displays."""
    return "\n".join(_prose(text.split("\n")))


def _prose(lines: list[str], depth: int = 0) -> list[str]:
    if depth > _MAX_DIRECTIVE_DEPTH:
        raise DocumentError(f"directives are nested more than {_MAX_DIRECTIVE_DEPTH} deep")
    for token in _PARSER.parse("\n".join(lines)):
        first, last = token.map or (0, 0)
        if token.type == "blockquote_open":
            # A lone `>` inside a display is a relation, not a quotation.
            if "\n".join(lines[max(first - 50, 0) : first]).rpartition("\n\n")[2].count("$$") % 2 == 0:
                lines[first:last] = [re.sub(r"^([\s*+-]*)>", r"\1 ", line) for line in lines[first:last]]
        elif token.type == "front_matter" and "$$" not in token.content:
            lines[first:last] = [""] * (last - first)
        elif token.type == "myst_line_comment":
            lines[first:last] = [line if _KEPT_COMMENT.match(line) else "~" for line in lines[first:last]]
        elif token.type in ("fence", "colon_fence"):
            lines[first:last] = (_fence(token, depth) + [""] * (last - first))[: last - first]
    return lines


def _fence(token: Token, depth: int) -> list[str]:
    name, argument = _FENCE_INFO.findall(token.info)[0]
    body = ["" if _OPTION.match(line) else line for line in token.content.removesuffix("\n").split("\n")]
    if name in ("{=latex}", "{=tex}", "{=html}") or (name, argument.strip()) == ("{raw}", "latex"):
        return ["", *body]
    if name in ("math", "{math}"):
        rows = [rf"\begin{{displaymath}}{argument}", *(line if line.strip() else r"\\" for line in body)]
        rows[-1] += r" \end{displaymath}"
        return rows
    is_directive = (
        name.startswith(("{", "ad-")) and not name.startswith("{.") and not _CODE_DIRECTIVES.match(name)
    )
    if is_directive or token.type == "colon_fence" and not _CODE_DIRECTIVES.match(name):
        return _prose([f"{name} {argument}", *body], depth + 1)
    is_closed = token.map and token.map[1] - token.map[0] > len(body) + 1
    return [] if is_closed or not token.content else ["", *body]  # a fence left open must not hide the rest


@dataclass(frozen=True)
class Section:
    text: str
    line: int  # of the file, where `text` starts

    def formulas(self) -> list[Maths]:
        return list(find_maths(self.text, Place(line=self.line), markdown=True))

    def items(self) -> list[str]:
        """The entries of the section's bulleted list, which must be all that it holds."""
        tokens = _PARSER.parse(self.text)
        for token in tokens:
            if token.level == 0 and token.map and token.type != "bullet_list_open":
                raise DocumentError(f"line {self.line + token.map[0]}: expected a list item, '- $...$'")
        return [token.content for token in tokens if token.type == "inline"]

    def fences(self) -> list[str]:
        return [token.content.rstrip() for token in _PARSER.parse(self.text) if token.type == "fence"]


def read_sections(text: str) -> tuple[dict[str, str], dict[str, Section]]:
    """The `key: value` lines of the front matter, and the text under each `##` heading."""
    tokens, lines = _PARSER.parse(text), text.split("\n")
    if not tokens or tokens[0].type != "front_matter":
        raise DocumentError("the file must begin with 'key: value' lines between two lines of ---")
    pairs = (line.partition(":") for line in tokens[0].content.split("\n") if line.strip())
    fields = {key.strip(): re.sub(r"^(['\"])(.*)\1$", r"\2", value.strip()) for key, _, value in pairs}
    headings = [
        (title.content, token.map[0])
        for token, title in zip(tokens, tokens[1:], strict=False)
        if token.type == "heading_open" and token.tag == "h2" and token.map
    ]
    if len(tokens) > 1 and tokens[1].tag != "h2":
        raise DocumentError("there is text before the first ## heading")
    sections: dict[str, Section] = {}
    for (title, first), (_, last) in zip(headings, [*headings[1:], ("", len(lines))], strict=False):
        if title in sections:
            raise DocumentError(f"line {first + 1}: a second section called {title!r}")
        sections[title] = Section("\n".join(lines[first + 1 : last]), first + 2)
    return fields, sections
