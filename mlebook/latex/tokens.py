"""LaTeX to tokens: one token for each meaning, whatever its spelling. What is not known becomes "unread"."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mlebook.latex.names import UNKNOWN, Name
from mlebook.latex.spellings import FUNCTIONS, SYMBOLS

MAX_DIGITS = 100
MAX_NESTING = 40

_END = r"(?![a-zA-Z])"
_BRACED = r"\{(?:[^{}\\]++|\\.|" * 8 + r"(?!)" + r")*+\}" * 8  # a group, with up to seven levels inside
_GRIDS = r"[pbBvV]?(?:small)?matrix\*?|[dr]?cases\*?|array"
_COUNTED = r"(?:x*alignat|alignedat|IEEEeqnarray|empheq|(?:sub)?numcases)\*?"  # these take an argument
LAYOUT = (
    rf"%[^\n]*|\\(?:label|tag\*?|vspace\*?|[hv]?phantom|color|textcolor|eqref|ref)\s*{_BRACED}"
    rf"|\\begin\s*\{{{_COUNTED}\}}(?:\[[^\]]*\])?\s*\{{\w*\}}"
    rf"|\\(?:begin|end)\s*\{{(?!(?:{_GRIDS})\}})[a-zA-Z]+\*?\}}(?:\[[tbc]\])?"
    rf"|\\(?:nonumber|notag|qedhere|qed|blacksquare|checkmark|displaybreak|MoveEqLeft|pause|hline){_END}"
)
BREAK = rf"\\\\\*?(?:\[-?[\d.]{{1,6}}[a-z]{{2}}\])?|\\(?:newline|cr){_END}"
_LOOK = (
    r"q?thinspace|enspace|(?:display|text|script|scriptscript)style|(?:no)?limits|mathop|mathrel|A?boxed"
    r"|lefteqn|displaylines|[bx]?cancel|substack|smash|tiny|small|footnotesize|scriptsize|[lL]arge|hfill"
)
_COMMAND_WORDS = [name[1:] for name in SYMBOLS if re.fullmatch(r"\\[a-zA-Z]{3,}", name)]
_OTHER_WORDS = ["abs", "sign", "sgn", "rank", "logit", "probit", "sigmoid", "softmax", "const"]
_LEXEME = re.compile(
    rf"(?P<skip>{LAYOUT}|[\s~\ufeff\u200b$]+|\\[\s,;:!>]|\\(?:{_LOOK}){_END}|\\alert(?:<[^<>]*>)?)"
    r"|(?P<blank>\\(?:left|right|[bB]igg?[lr]?)\s*\.(?!\.))"
    rf"|(?P<break>{BREAK})|(?P<gap>&|\\q?quad{_END}|\\hspace\*?\{{[^{{}}]*\}})"
    rf"|(?P<begin>(?P<brace>\\left\s*\\(?:\{{|lbrace)\s*(?!\\begin\s*\{{[a-zV]matrix))?"
    rf"\\begin\s*\{{(?P<grid>{_GRIDS})\}}"
    r"(?:(?<=array\})\s*\{[^{}]*\})?)"
    rf"|(?P<end>\\end\s*\{{(?:{_GRIDS})\}})"
    r"|(?P<upright>\\(?P<style>text(?:rm|it|sf|tt|up|normal)?|math(?:rm|sf|it|tt)|operatorname\*?|[mh]box"
    rf"|(?:short)?intertext){_END}\s*(?P<inside>{_BRACED}|[a-zA-Z])|\\rm{_END}\s*(?P<roman>[a-zA-Z]+))"
    r"|(?P<number>(?:[0-9]+(?:\.[0-9]+)?|(?<!\.)\.[0-9]+)(?P<exponent>[eE][+-]?[0-9])?)"
    r"|(?P<function>\\arg(?:\s|\\[,;!])*\\m(?:ax|in)(?![a-zA-Z])|log(?!it)|exp|tanh|ln(?![\s,]*\})"
    r"|(?:erf|det|diag|tr|Tr|Var|Cov|sin|cos)(?=\s*(?:\(|\[|\\left|\\[bB]ig)))"
    rf"|(?P<word>(?<![a-zA-Z])(?:{'|'.join(_COMMAND_WORDS + _OTHER_WORDS)}){_END})"
    r"|(?P<raised>[²³ᵀ])"
    rf"|(?P<symbol>(?:\\(?P<size>left|right|middle|[bB]igg?[lrm]?){_END}\s*)?"
    r"(?P<spelling>\\not\s*=|\\[a-zA-Z]+|\\.|:=|=:|<=|>=|\|\||\.\.\.|.))",
    re.DOTALL,
)
_SPACING = re.compile(r"\\[\s,;:!]|~")
JOINING_WORDS = re.compile(
    r"(?i)and|or|so|hence|thus|then|therefore|but|while|i\.e\.|if|for|when|whenever|where|with|here|given"
    r"|provided|assuming|unless|otherwise|else|since|because|as|by|s\.t\.|random|independent"
)


class Token(NamedTuple):
    kind: str
    value: Any
    start: int
    end: int


def tokenize(text: str, start: int = 0, end: int | None = None, depth: int = 0) -> list[Token]:
    tokens: list[Token] = []
    opened = None  # where a \left. stands, which belongs to the source of the next token
    for found in _LEXEME.finditer(text, start, len(text) if end is None else end):
        if found["blank"] and found[0].startswith(r"\left"):
            opened = found.start()
        elif found["blank"] and tokens:
            tokens[-1] = tokens[-1]._replace(end=found.end())
        elif found.lastgroup not in ("skip", "blank"):
            new = list(_tokens(found, depth))
            if new and opened is not None:
                new[0], opened = new[0]._replace(start=opened), None
            tokens += new
    return tokens


def _tokens(found: re.Match[str], depth: int) -> Iterator[Token]:
    kind, lexeme, span = found.lastgroup or "", found[0], found.span()
    match kind:
        case "symbol":
            yield Token(*_symbol("".join(found["spelling"].split()), found["size"] or ""), *span)
        case "upright":
            yield from _upright(found, depth)
        case "begin":
            yield Token("open", "cases" if found["brace"] or "cases" in lexeme else found["grid"], *span)
        case "end":
            yield Token("close", r"\end", *span)
        case "number" if found["exponent"]:
            yield Token("broken", r"write a power of ten as 10^{-8}, or 2 \cdot e - 1", *span)
        case "number" if len(lexeme) > MAX_DIGITS:
            yield Token("broken", f"a number may have at most {MAX_DIGITS} digits", *span)
        case "function":
            yield Token(kind, FUNCTIONS[re.sub("[^a-zA-Z]", "", lexeme)], *span)
        case "word":
            hint = "write it with a backslash" if rf"\{lexeme}" in SYMBOLS else r"write it in \operatorname"
            yield Token("broken", f"{lexeme} is a word, not a product of letters; {hint}", *span)
        case "raised":
            yield Token("script", "^", span[0], span[0])
            yield Token(
                *{"ᵀ": ("operator", r"\top"), "²": ("number", "2"), "³": ("number", "3")}[lexeme], *span
            )
        case _:
            yield Token(kind, lexeme, *span)


def _symbol(spelling: str, size: str) -> tuple[str, Any]:
    """A bar's value says too which side it stands on, if its spelling shows that."""
    spelling = {"<": r"\langle", ">": r"\rangle"}.get(spelling, spelling) if size else spelling
    kind, value = SYMBOLS.get(spelling, ("", ""))
    if size and kind not in ("open", "close", "bar", "separator", "unread") and value != "/":
        return "broken", "a bracket must follow this command"
    if kind == "bar":
        side = (
            spelling[1]
            if spelling[2:].lower() == "vert"
            else {"left": "l", "right": "r"}.get(size, size[-1:])
        )
        return ("separator", value) if size == "middle" else (kind, (value, side if side in "lr" else ""))
    if kind:
        return kind, value
    if spelling.isascii() and spelling.lstrip("\\").isalpha():
        return "name", Name(spelling, UNKNOWN if spelling[0] == "\\" else "")
    return "unread", f"unknown {'command' if spelling[0] == chr(92) else 'symbol'} {spelling}"


def _upright(found: re.Match[str], depth: int) -> Iterator[Token]:
    r"""\mathrm and \text hold a function, a name, a formula in another font, or words about the formula."""
    raw = found["roman"] or found["inside"]
    inside, span, style = raw[1:-1] if raw[0] == "{" else raw, found.span(), found["style"] or "math"
    start = span[1] - len(raw) + (raw[0] == "{")
    words = " ".join(_SPACING.sub(" ", inside).split())
    is_text = not style.startswith(("math", "operator"))
    if function := FUNCTIONS.get(words.replace(" ", "")):
        yield Token("function", function, *span)
    elif words == "T":
        yield Token("operator", r"\top", *span)
    elif "intertext" in style:
        yield Token("words", "", *span)
        yield Token("break", "", *span)
    elif re.fullmatch(r"[A-Za-z][A-Za-z0-9.-]*", words) and not JOINING_WORDS.fullmatch(words):
        yield Token("name", Name(words), *span)
    elif depth >= MAX_NESTING:
        yield Token("broken", f"nested more than {MAX_NESTING} deep", *span)
    elif not is_text and not re.search(r"(?<![\\a-zA-Z])[a-zA-Z]{2}", words):
        yield Token("open", "{", span[0], start)
        yield from tokenize(found.string, start, start + len(inside), depth + 1)
        yield Token("close", "}", span[1] - 1, span[1])
    else:
        for at, piece in enumerate(re.split(r"(\$|\\[()])", inside)):
            if at % 4 == 2:
                yield from tokenize(found.string, start, start + len(piece), depth + 1)
            elif at % 4 == 0 and piece.strip(" \n~.,"):
                yield Token("words", " ".join(_SPACING.sub(" ", piece).split()), *span)
            start += len(piece)


def labels(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\\label\{([^{}]*)\}", text))


def references(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"(?:\\(?:eq|auto|[cC])?ref\{|\{eq\}`)([^{}`]*)", text))
