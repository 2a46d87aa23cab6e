"""One spelling for what keyboards, word processors, TeX and programming languages spell variously."""

import re
import unicodedata

from mlebook.latex.tokens import BREAK, LAYOUT

GRID = r"\\begin\s*\{(?P<grid>[pbBvV]?(?:small)?matrix\*?|[dr]?cases\*?)\}[\s\S]*?\\end\s*\{(?P=grid)\}"
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar"}
_SAME = str.maketrans(
    dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("′’´", "'")
    | dict.fromkeys("\u200b\u2060\u2061\u2062\ufeff\u20d7`", "")
    | dict.fromkeys("⁄∕÷", "/")
    | {"″": "''", "∗": "*", "∙": "*", "ˆ": "^", "〖": "{", "〗": "}", "▒": " ", "∆": "Δ"}
)
_END = r"(?![a-zA-Z])"
_INDEX = r"\s*([i-l])\s*=\s*(\d)\s*(?:to|\.{2,3}|:|,|\^)\s*(\w)\s*"
_REWRITES = [
    (r"%\*%|@", "*"),
    (rf"\r\n?|{BREAK}[ \t]*\n?", "\n"),
    (LAYOUT, " "),
    (r"(?<=[a-z])~(?= ?=)", "_tilde"),
    (r"\$|\\[][()]|&|~|\\[ ,;:>]", " "),
    (r"\\left\s*<(.*?)\\right\s*>", r"\\langle \1\\rangle "),
    (rf"\\!|\\(?:left|right|[bB]igg?[lrm]?){_END}(?:\s*\.)?", ""),
    (rf"\\(?:(?:display|text)style|(?:no)?limits|A?boxed|rm){_END}", ""),
    (r"\\hspace\*?\{[^{}]*\}", r"\\quad "),
    (r"\\(?:text(?:rm|it|sf|up|normal)?|mbox|(?:short)?intertext)\s*\{([^{}]* [^{}]*)\}", r" \1 "),
    (r"([_^])\\(?:text(?:rm|it|sf|up|normal)?|math(?:rm|sf|it))\s*\{([^{}]*)\}", r"\1{\2}"),
    (r"\\(?:text(?:rm|it|sf|up|normal)?|math(?:rm|sf|it)|mbox|operatorname\*?)\s*\{([^{}]*)\}", r" \1"),
    (rf"\\math(?:rm|sf|it){_END}", ""),
    (r"\\[dtc]?frac\s*([0-9a-zA-Z])\s*([0-9a-zA-Z])", r"\\frac{\1}{\2}"),
    (r"(?m)^[ \t]*(?:\d{1,2}[.)]|•|(?i:step) \d{1,2}[.:)])[ \t]+(?=[^-+*/=^\s])", ""),
    (r"(?m)(?:^|(?<=: ))[ \t]*\*\*([^*\n]+)\*\*", r"\1"),
    (r"\*\*", "^"),
    (r" --+ (?=[a-zA-Z]{2})", ", "),
    (r"(?m)^\^(?=\w)", r"\\hat "),
    (r"\b([A-Z]) ?\\([a-z])\b", r"inv(\1) \2"),
    (r"\.(?=[*/^])", ""),
    (r"\b(?:np|numpy|math|sp|sympy)\.(?:linalg\.)?(?=[a-z])", ""),
    (r"(?<=[\w)\]}])\.T\b", "^T "),
    (r"(?<=[\w)\]}])\.dot(?=\()", "*"),
    (r"(?<=[\w)])(?<!\bi)(?<!\b[ew])(?<!\b[rs])\.(?=[a-zA-Zα-ω]\b(?![ '][a-z])|\()", "*"),
    (r"\b([a-zA-Z]+)\.(sum|mean)\(\)", r"\2(\1)"),
    (r"(?<=[a-zA-Z])\[([i-l])\]", r"_\1 "),
    (r"\s+for [i-l] in (?:range\(\w\)|1\s*(?:\.\.|:)\s*\w)", ""),
    (rf"(sum|Sum|Σ|∑)(?:\s*_?[({{\[]{_INDEX}[)}}\]]|(?:_| from| for){_INDEX})(?:\s*of\b)?", None),
    (rf"(sum|Sum)\(((?:[^(),]|\([^()]*\))*),{_INDEX}\)", r"\1(\2)"),
    (r"\bsum over (?:all )?([i-l])(?: of)?\b", r"sum_\1"),
    (r"(?<![\w,({\[_.])0,(?=\d)", "0."),
]


def tidied(text: str) -> str:
    """A matrix keeps its own layout."""
    pieces, position = [], 0
    for found in re.finditer(GRID, text):
        pieces += [_rewritten(text[position : found.start()]), found[0]]
        position = found.end()
    return "".join([*pieces, _rewritten(text[position:])])


def _rewritten(text: str) -> str:
    text = "".join(map(_character, text.translate(_SAME))).translate(_SAME)
    for mark in "^_":  # the characters of one script were raised or lowered one at a time
        text = re.sub(
            rf"(?:\0{re.escape(mark)}.)+", lambda run: f"{run[0][1]}{{{run[0][2::3]}}}", text, flags=re.DOTALL
        )
    for pattern, new in _REWRITES:
        text = re.sub(pattern, _limits if new is None else new, text)
    return text


def _limits(found: re.Match[str]) -> str:
    index, first, last = filter(None, found.groups()[1:])
    return f"{found[1]}_{{{index}={first}}}^{{{last}}} "


def _character(character: str) -> str:
    if character.isascii() or character in "ℓℝℕℤ𝔼ℙ…":
        return character
    kind = unicodedata.decomposition(character).partition(" ")[0]
    plain = unicodedata.normalize("NFKD", character)
    if kind in ("<super>", "<sub>"):
        return f"\0{'^' if kind == '<super>' else '_'}{plain[0]}"
    if kind == "<fraction>":
        return r"\frac{" + plain.replace("⁄", "}{") + "}"
    if plain[-1] in _ACCENTS:
        return f"{plain[:-1]}_{{{_ACCENTS[plain[-1]]}}}"
    return unicodedata.normalize("NFKC", character)
