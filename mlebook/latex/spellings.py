"""Every spelling that the checker knows, and the one token that each stands for."""

import unicodedata

from mlebook.latex.names import BOLD, Name


def _table(entries: dict[str, str]) -> dict[str, str]:
    """From each spelling to the standard one, which is a spelling too."""
    return {each: standard for standard, others in entries.items() for each in (standard, *others.split())}


_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon
phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
FUNCTIONS = _table(
    dict.fromkeys(["exp", "tanh", "sinh", "cosh", "sin", "cos", "tan", "arctan", "erf", "erfc", "det"], "")
    | {"log": "ln", "tr": "Tr trace", "diag": "Diag", "Var": "var", "Cov": "cov"}
    | dict.fromkeys(["max", "min", "argmax", "argmin"], "")
)
FONTS = _table(
    {
        BOLD: r"\boldsymbol \bm \pmb \textbf \bold \bf",
        r"\mathcal": r"\cal",
        r"\mathbb": r"\mathds \mathbbm",
        r"\mathscr": "",
        r"\mathfrak": "",
    }
)
ACCENTS = _table(
    {r"\hat": r"\widehat", r"\bar": r"\overline", r"\tilde": r"\widetilde", r"\vec": "", r"\check": ""}
)
_SYMBOLS = {
    "relation": {
        "=": "",
        r"\ne": r"\neq \not= ≠",
        "<": r"\lt",
        ">": r"\gt",
        r"\le": r"\leq \leqslant <= ≤",
        r"\ge": r"\geq \geqslant >= ≥",
        r"\prec": "≺",
        r"\succ": "≻",
        r"\preceq": r"\preccurlyeq ⪯",
        r"\succeq": r"\succcurlyeq ⪰",
        ":=": r"\coloneqq \coloneq \triangleq ≔",
        "=:": r"\eqqcolon",
        r"\in": "∈",
        r"\sim": "∼",
        r"\to": r"\rightarrow \longrightarrow →",
        r"\equiv": "≡",
        r"\approx": r"\simeq \approxeq \cong \doteq ≈",
        r"\propto": "∝",
        r"\gets": r"\leftarrow \longleftarrow ←",
        **dict.fromkeys([r"\notin", r"\subset", r"\subseteq", r"\ll", r"\gg", r"\perp", r"\mapsto"], ""),
    },
    "arrow": {
        r"\implies": r"\Rightarrow \Longrightarrow \therefore ⇒ ⟹ ∴",
        r"\impliedby": r"\Leftarrow \Longleftarrow ⇐ ⟸",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow ⇔ ⟺",
    },
    "sign": {"+": "", "-": "− –"},
    "times": {"*": r"\ast \star ∗", r"\cdot": "· ⋅", r"\times": "×", "/": r"\div", r"\odot": r"\circ ⊙"},
    "separator": {",": "", ";": "", "|": r"\mid ∣", ":": r"\colon"},
    "open": {"(": "", "[": r"\lbrack", "{": "", r"\{": r"\lbrace", r"\langle": "⟨"},
    "close": {")": "", "]": r"\rbrack", "}": "", r"\}": r"\rbrace", r"\rangle": "⟩"},
    "bar": {"|": r"\vert \lvert \rvert", r"\|": r"|| \Vert \lVert \rVert ‖ \parallel"},
    "command": {
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac",
        r"\binom": r"\dbinom \tbinom",
        r"\sqrt": "√",
        r"\overset": r"\stackrel",
        **dict.fromkeys([r"\underset", r"\underbrace", r"\overbrace"], ""),
    },
    "infix": {r"\over": "", r"\choose": ""},
    "script": dict.fromkeys(["^", "_", "!"], "") | {"'": "′ ’"},
    "operator": {
        r"\sum": "∑",
        r"\prod": "∏",
        r"\int": "∫",
        r"\partial": "∂",
        r"\nabla": "∇",
        r"\top": r"\intercal ⊤",
        r"\prime": "",
        r"\infty": "∞",
        r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm ... …",
    },
}
_NOT_READ = r"""\iint \oint \lim \limsup \liminf \arg \sup \inf \pm \mp \cup \cap \setminus \oplus \otimes
\bigcup \bigcap \vdots \ddots \lfloor \rfloor \lceil \rceil \bmod \mod \not \neg \land \lor \wedge \vee
\exists \dot \ddot \arcsin \arccos"""


def _greek_character(letter: str) -> str:
    case = "CAPITAL" if letter[0].isupper() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {letter.upper().replace('LAMBDA', 'LAMDA')}")


_LETTERS = _table(
    {f"\\{name}": _greek_character(name) for name in _GREEK.split()}
    | {rf"\var{name}": "" for name in ("epsilon", "theta", "phi", "rho")}
    | {r"\ell": "ℓ"}
) | {"µ": r"\mu", "ϵ": r"\epsilon", "ϕ": r"\phi"}
_BLACKBOARD = {"R": r"ℝ \R \Reals", "N": "ℕ", "Z": "ℤ", "E": r"𝔼 \E", "P": r"ℙ \Pr"}

SYMBOLS: dict[str, tuple[str, Name | str]] = {
    **{each: (kind, value) for kind, table in _SYMBOLS.items() for each, value in _table(table).items()},
    **{each: ("name", Name(letter)) for each, letter in _LETTERS.items()},
    **{each: ("name", Name(key, r"\mathbb")) for key, all_ in _BLACKBOARD.items() for each in all_.split()},
    **{f"\\{word}": ("function", name) for word, name in FUNCTIONS.items()},
    **{each: ("font", font) for each, font in FONTS.items()},
    **{each: ("accent", accent) for each, accent in ACCENTS.items()},
    **{each: ("unread", f"the checker does not read {each}") for each in _NOT_READ.split()},
    **dict.fromkeys([r"\forall", "∀"], ("words", "for all")),
    r"\because": ("words", "because"),
    ".": ("stop", "."),
}
