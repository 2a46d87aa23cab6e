"""What the English round a formula says about it.

Only the phrases below state an assumption. Any other word can only make a verdict more cautious.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mlebook.documents.maths import Maths

_FORMULA = "§"  # stands for an earlier formula of the sentence
_DIRECTIVE = re.compile(r"(?:%|<!--)\s*mlebook:\s*(\w*)")
_RESULTS = "theorem|thm|lemma|proposition|prop|corollary|claim|fact|result|conjecture"
_BLOCKS = f"{_RESULTS}|example|exercise|problem|solution|remark|proof|case"
_BOUNDARY = re.compile(
    r"(?P<heading>^[ \t]*#{1,6} *(?P<title>[A-Za-z0-9].*)|\\(?:chapter|(?:sub)*section|paragraph"
    r"|frametitle)\*?\{(?P<name>[^{}]*)\}?)"
    rf"|(?P<label>(?:\\begin\{{|\{{prf:|\[!|\{{[#.]|(?:^|(?<=\. ))[ \t>]*(?:\*\*?|__?|\\text(?:bf"
    rf"|it)\{{|\\emph\{{))(?P<block>{_BLOCKS})\b[^\s]*"
    rf"|^[ \t]*(?P<plain>{_BLOCKS})(?: [\w.]+)?[.:])"
    r"|(?P<end>\\end\{(?:example|exercise|problem|solution|remark|proof|itemize|enumerate)\*?\}|∎|□|\\qed\b)"
    rf"|(?P<stated>\\end\{{(?:{_RESULTS})\*?\}})"
    r"|(?P<item>\\item\b|^[ \t>]*(?:[-*+]|\d+[.)]|\([a-z]\)) )"
    r"|(?P<paragraph>\n[ \t]*\n)"
    r"|(?P<stop>(?<!i\.e)(?<!e\.g)(?<!i\.d)(?<!r\.t)(?<!\bcf)(?<!\beq)[.!?][*_)]*(?=\s|$))",
    re.MULTILINE | re.IGNORECASE,
)
_MARKUP = re.compile(
    r"\]\([^()\s]*\)|<[^<>]*>|\\(?:label|(?:eq|auto|[cC])?ref|cite\w*|begin|end)\{[^{}]*\}"
    r"|\\[a-zA-Z]+|[*_~{}\[\]`]"
)
_OPENERS = "and|now|next|first|also|then|so|finally|further(?:more)?|moreover|here|throughout|we|us"
_LEAD = rf"(?:^|[,;:(]|\b(?:{_OPENERS}))\s*"
_VERBS = "is|are|was|were|be|has|have|that|which|we|it|then|so|can|may|and|but|gives|shows|holds|us|of which"
_NOUNS = rf"(?:\s+(?!(?:{_VERBS})\b)(?:[\w-]+|{_FORMULA}))"
_END = r"\s*[:,]?\s*$"
PHRASES = {
    "if": r"\b(?:if|when|whenever|in case|at)(?: we (?:assume|suppose|let|take|set)(?: that)?)?"
    rf"{_NOUNS}{{0,3}}{_END}",
    "assume": rf"{_LEAD}(?:assum(?:e|ing)|suppos(?:e|ing))(?: (?:first|now|next|also|further"
    rf"|throughout))?(?: that)?{_NOUNS}{{0,4}}{_END}",
    "define": rf"{_LEAD}(?:(?:re)?define{_NOUNS}{{0,5}}(?: to be)?|let|put){_END}",
    "let": rf"{_LEAD}(?:let|take|fix|consider|observe|given|set|setting|write|writing|denote)"
    rf"{_NOUNS}{{0,4}}{_END}",
    "where": rf"\b(?:where{_NOUNS}{{0,4}}|^here){_END}",
    "with": rf"\bwith{_NOUNS}{{0,4}}{_END}",
    "for": rf"(?:\bfor{_NOUNS}{{0,4}}|(?:^|[,§]\s*)provided(?: that)?){_END}",
}
_NAMING = re.compile(
    rf"(?:\bdefined (?:as|by|to be)|\b(?:denote|call|abbreviate)[^,;]*|{_LEAD}(?:introduce|write|set)){_END}"
)
_GOES_ON = re.compile(rf"(?:(?: be)?{_NOUNS}{{0,6}}\s*(?:,|,? and))?{_NOUNS}{{0,3}}\s*")
_NEGATION = re.compile(
    r"\b(?:not|never|no|without|nor|neither|cannot|unless|instead|rather than|false|wrong\w*"
    r"|mistake\w*|tempt\w*|except)\b|n['’]t\b"
)
_DENIED = re.compile(
    r"\s*,?\s*(?:or|fails)\b|\s*(?:\w+ ){0,2}(?:not|never|no longer|false|wrong|unnecessary)\b|\s*\w+n['’]t\b"
)
_CONCLUSION = re.compile(
    r"\b(?:so(?! far|-called)|hence|thus|therefore|consequently|follows?(?! an?\b)|conclu\w+"
    r"|show[ns]?|impl(?:y|ies)|prov(?:e[sdn]?|ing)|claim\w*"
    r"|obtain\w*|gets?|finds?|found|gives?|yields?|leaves|leads|becomes?|(?:simplif|reduc|evaluat)\w+"
    r"|equals|turns? out|arrive\w*"
    r"|see that|deduce\w*|solv\w+|answer|result(?:s|ing)?|derive[sd]?|comput(?:e|ing|ation)|calculat\w+"
    r"|substitut\w+|plugging|differentiating)\b"
)
_SOLVING = re.compile(r"\b(?:solv(?:e|ing)|equat(?:e|ing)|set(?:ting)?\b.{0,80}\b(?:to|equal) (?:zero|0|§))")
_OPTIMISING = re.compile(r"\b(?:maximi[sz]|minimi[sz]|maximum|minimum|optimal|mles?\b|stationary|solution)")
_UPDATING = re.compile(r"\b(?:updat|iterat|repeat)\w*|\b(?:steps?|rule|method|algorithm|descent|ascent)\b")
_CASE = re.compile(
    r"\b(?:first|cases?|for now|moment|temporar\w+|example|instance|special\w*|exercise|under|null)\b"
)
_RELEASE = re.compile(
    r"\b(?:in general|general case|otherwise|other|remaining|opposite|conversely|cases?|arbitrary"
    r"|regardless|always|whatever|alternative\w*|un(?:restricted|constrained)|free)\b"
)
_LIFTING = re.compile(
    r"\b(?:drop|lift|relax|remov|abandon|forget)\w*(?: \w+){0,3} (?:assum|restrict|condition|hypothes"
    r"|constraint|requirement)"
    r"|\bno longer\b|\b(?:any|every|all|arbitrary) real\b|\bnegative (?:number|value|one)s?\b|\b"
    r"(?:any|either) sign\b"
)


@dataclass(frozen=True)
class Cued:
    maths: Maths
    phrase: str = ""  # a key of PHRASES; or "alone", for a formula with no words round it
    until: str = ""  # the scope of what it assumes; by default, to the end of the document
    ends: frozenset[str] = frozenset()  # the scopes that close before it
    directive: str | None = None  # the word after "mlebook:"
    is_denied: bool = False
    is_named: bool = False  # whether the words before it give something a name
    is_concluded: bool = False
    in_theorem: bool = False
    is_solved: bool = False
    is_optimum: bool = False  # whether its sentence speaks of a maximum or an estimate
    is_repeated: bool = False  # whether its sentence speaks of an iteration
    sentence: str = ""


def with_cues(formulas: list[Maths]) -> Iterator[Cued]:
    """The formulas in the order in which they apply: a closing "where ..." comes before its display."""
    prose = _Prose()
    cued = list(map(prose.cue, formulas))
    at = 0
    while at < len(cued):
        last = _last_trailer(cued, at)
        ends = cued[at].ends
        for each in [*cued[at + 1 : last + 1], cued[at]]:
            yield replace(each, ends=ends)
            ends = frozenset()
        if last > at and cued[last + 1 :]:
            cued[last + 1] = replace(
                cued[last + 1],
                ends=cued[last + 1].ends.union(*(each.ends for each in cued[at + 1 : last + 1])),
            )
        at = last + 1


def _last_trailer(cued: list[Cued], at: int) -> int:
    """The last of the inline formulas that follow a display and qualify it."""
    first = cued[at + 1] if cued[at].maths.display and cued[at + 1 :] else None
    opening = first and re.match(
        r"[\s,;.*_(]*(?:\\noindent\s*)?(?:([Ww]here|Here|with)|for|if|when|whenever|provided|assuming)\b",
        first.maths.before,
    )
    last = at
    while opening and cued[last + 1 :] and not cued[last + 1].maths.display:
        if "sentence" in cued[last + 1].ends and not (last == at and opening[1]):
            break
        last += 1
    following = cued[last + 1] if cued[last + 1 :] else None
    leads_on = following and "sentence" not in following.ends and following.maths.before.strip()
    return at if opening and not opening[1] and leads_on else last  # "if x > 0 then" opens the next display


def _words(prose: str) -> str:
    return " ".join(_MARKUP.sub(" ", prose[-2000:].replace(_FORMULA, " ")).lower().split())


def _phrase(words: str) -> str:
    return next((name for name, pattern in PHRASES.items() if re.search(pattern, words[-200:])), "")


class _Prose:
    """Where the text has got to: in which sentence, list, block and section."""

    def __init__(self) -> None:
        self.sentence = self.heading = self.block = self.phrase = self.list_phrase = ""
        self.in_item = False
        self.previous: Maths | None = None

    def cue(self, maths: Maths) -> Cued:
        ends, tail, opens_item = self._advance(maths)
        before = self.sentence[-400:]
        self.sentence = sentence = f"{before} {tail}".strip()
        ahead = _words(_BOUNDARY.split(maths.after[:200], 1)[0])
        is_listed = opens_item and not tail
        is_inline_run = self.previous and not (self.previous.display or maths.display) and before
        phrase = (
            _phrase(sentence)
            or (self._continued(tail, ahead) if is_inline_run else "")
            or (self.list_phrase if is_listed else "")
            or ("" if re.search(r"[a-z]", sentence + ahead) else "alone")
        )
        directive = _DIRECTIVE.search(maths.latex) or _DIRECTIVE.search(maths.before)
        cued = Cued(
            maths,
            phrase,
            self._scope(phrase),
            frozenset(ends),
            directive[1] if directive else "assume" if is_listed and phrase == "given" else None,
            is_denied=bool(
                _NEGATION.search(sentence) or _DENIED.match(ahead) or sentence.endswith(f"{_FORMULA} or")
            ),
            is_named=bool(_NAMING.search(sentence[-200:])),
            is_concluded=bool(_CONCLUSION.search(sentence)) or "?" in maths.latex,
            in_theorem=self._is_in_theorem(),
            is_solved=maths.display and bool(_SOLVING.search(sentence)),
            is_optimum=bool(_OPTIMISING.search(sentence)),
            is_repeated=bool(_UPDATING.search(sentence)),
            sentence=f"{sentence} {_FORMULA} {ahead}",
        )
        self.sentence, self.phrase, self.previous = f"{sentence} {_FORMULA}", phrase, maths
        return cued

    def _continued(self, tail: str, ahead: str) -> str:
        """The phrase of the formula before, if this is the next of its list."""
        if not _GOES_ON.fullmatch(f" {tail}".replace(" ,", ",").rstrip()) or _CONCLUSION.search(tail):
            return ""
        is_listed = re.search(r"\band\b", tail) or ahead[:1] in (",", "a")  # else "if a, b" concludes b
        return self.phrase if self.phrase not in ("if", "for") or is_listed else ""

    def _is_in_theorem(self) -> bool:
        is_headed = re.match(rf"(?:main |key )?(?:{_RESULTS}|conclusion)", self.heading)
        return bool(re.fullmatch(_RESULTS, self.block) or (is_headed and self.block != "proof"))

    def _scope(self, phrase: str) -> str:
        if phrase in ("if", "for"):
            return "sentence"
        is_case = self.block == "case" or _CASE.search(self.sentence.partition(_FORMULA)[0])
        if is_case and phrase in ("assume", "define", "let", "with"):
            return "case"
        is_inside = (
            self.in_item
            or self.block
            or _CASE.search(self.heading)
            or re.search("positive|negative", self.heading)
        )
        return "block" if is_inside else "section" if phrase == "assume" else ""

    def _advance(self, maths: Maths) -> tuple[set[str], str, bool]:
        """The scopes that end before a formula, the words left over, and whether they open an item."""
        ends, start, opens_item, text, previous = set[str](), 0, False, maths.before, self.previous
        has_stopped = previous and (
            previous.place.cell != maths.place.cell
            or re.search(r"(?<!\\right)(?<!\.)\.(?:[\s\\]|\\end\{\w+\*?\})*$", previous.latex[-60:])
            or (previous.display and re.match(r"[\s*]*[A-Z]", text))
        )
        if has_stopped:
            ends.add("sentence")
            self.sentence = ""
        for found in _BOUNDARY.finditer(text):
            words, start = f"{self.sentence} {_words(text[start : found.start()])}".strip(), found.end()
            is_finished = not words or found.lastgroup != "paragraph"
            if found.lastgroup == "paragraph" and text[start : start + 1].isalpha():  # any list has ended
                ends |= {"block"} if self.in_item and not self.block else set()
                self.in_item, self.list_phrase = False, ""
            ends |= self._boundary(found, words) if is_finished else set()
            self.sentence, opens_item = (
                "" if is_finished else words,
                found.lastgroup == "item" or (opens_item and not words),
            )
        prose = _words(text)
        ends |= {"case", "section"} if _RELEASE.search(prose) else set()
        ends |= {"case", "section", "block", "ranges"} if _LIFTING.search(prose) else set()
        return ends, _words(text[start:]), opens_item

    def _boundary(self, found: re.Match[str], words: str) -> set[str]:
        match found.lastgroup:
            case "heading":
                self.heading = _words(found["title"] or found["name"] or "")
                self.block, self.in_item = "", False
                self.list_phrase = "given" if self.heading in ("given", "assumptions") else ""
                return {"sentence", "case", "block", "section"}
            case "label":
                self.block, self.list_phrase = (found["block"] or found["plain"]).lower(), ""
                return {"sentence", "case"} | (
                    {"block"} if self.block not in ("proof", "solution") else set()
                )
            case "end" | "stated":
                self.block, self.in_item, self.list_phrase = (
                    "proof" * (found.lastgroup == "stated"),
                    False,
                    "",
                )
                return {"sentence", "case"} | ({"block"} if found.lastgroup == "end" else set())
            case "item":
                if not self.in_item and words:  # its introduction
                    self.list_phrase = "" if _NEGATION.search(words) else _phrase(words)
                was_in_item, self.in_item = self.in_item, True
                return {"sentence", "case"} | ({"block"} if was_in_item and not self.block else set())
        return {"sentence", "case"} if found.lastgroup == "paragraph" else {"sentence"}
