r"""Expand a document's own \newcommand macros, leaving every formula on the line where it was."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream

from mlebook.latex.errors import NotationError

MAX_DEPTH = 30
MAX_ARGUMENT = 10_000  # characters; a macro with a longer or unclosed argument is left as it is
MAX_WORK = 5_000_000  # characters written in one file; one read as an argument costs _READING
_READING = 8

_COMMAND = re.compile(r"\\(?:begin|end)\{[A-Za-z*]+\}|\\[A-Za-z@]+|\\.")
_PARAMETER = re.compile(r"(?<![\\#])#([1-9])")
_DEFINER = re.compile(
    r"\\(?:(?:re)?new(?:command|environment)|providecommand|g?def|let"
    r"|Declare(?:RobustCommand|MathOperator|PairedDelimiter))"
)


@dataclass(frozen=True)
class Macro:
    body: str
    arity: int = 0
    default: str | None = None  # of the first argument, which is then optional
    sized: bool = False  # a paired delimiter, which a * or a [size] may follow
    final: bool = False  # an alias made by \let, which later definitions do not change


class _Incomplete(Exception):
    """An argument is missing or never closed."""


class _Arguments:
    """Reads arguments token by token. The tree parser would reject a body such as \\begin{align}."""

    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0
        self._walker = LatexWalker(text)

    def take(self, pattern: str) -> str:
        found = re.compile(rf"\s*({pattern})").match(self.text, self.position)
        self.position = found.end() if found else self.position
        return found[1] if found else ""

    def required(self) -> str:
        if self.take(r"\{"):
            return self._until("}")
        if single := self.take(r"\\[A-Za-z@]+|\\.|[^\s}$]"):
            return single
        raise _Incomplete

    def optional(self) -> str | None:
        return self._until("]") if self.take(r"\[") else None

    def _until(self, closer: str) -> str:
        start, depth = self.position, 0
        with suppress(LatexWalkerEndOfStream):
            while self.position < start + MAX_ARGUMENT:
                token = self._walker.get_token(self.position, environments=False)
                self.position = token.pos + token.len
                if token.tok != "macro" and token.arg == closer and not depth:
                    return self.text[start : token.pos]
                depth += (token.tok == "brace_open") - (token.tok == "brace_close")
        raise _Incomplete


class Macros:
    def __init__(self, inherited: "Macros | None" = None) -> None:
        builtin = {r"\ensuremath": Macro("#1", 1), r"\xspace": Macro("")}
        self.known: dict[str, Macro] = dict(inherited.known) if inherited else builtin
        self._work = 0

    def expand(self, text: str, depth: int = 0) -> str:
        """Learn each definition and blank it; replace each use."""
        pieces, copied, position = [], 0, 0
        arguments = None
        while command := _COMMAND.search(text, position):
            name, position = command[0], command.end()
            if name not in self.known and not _DEFINER.fullmatch(name):
                continue
            arguments = arguments or _Arguments(text)
            arguments.position = position
            replacement = ""
            with suppress(_Incomplete):
                if name in self.known:
                    replacement = self._use(name, arguments, depth)
                else:
                    self._define(name, arguments)
                    self._forget_internal()
                # The ~ keeps a line that has been emptied from ending its paragraph.
                lost = text.count("\n", position, arguments.position) - replacement.count("\n")
                pieces += [text[copied : command.start()], replacement, "~\n" * lost]
                copied = arguments.position
            self._work += _READING * (arguments.position - position + 1) + len(replacement)
            if self._work > MAX_WORK:
                raise NotationError(f"the macros expand to more than the limit allows, at {name}")
            position = max(position, copied)
        return _joined([*pieces, text[copied:]])

    def _forget_internal(self) -> None:
        """A macro that rests on TeX's internals cannot be expanded here, so it stays an unknown command."""
        for name in islice(reversed(self.known), 1):
            if re.search(r"\\[A-Za-z]*@|\\(?:csname|expandafter|if[a-z]*x)\b", self.known[name].body):
                del self.known[name]
                return

    def _use(self, name: str, arguments: _Arguments, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise NotationError(f"the macro {name} calls itself, or is nested more than {MAX_DEPTH} deep")
        macro, values = self.known[name], []
        if macro.sized and not arguments.take(r"\*"):
            arguments.optional()
        if macro.default is not None:
            values.append(macro.default if (value := arguments.optional()) is None else value)
        values += [arguments.required() for _ in range(macro.arity - len(values))]
        if len(_PARAMETER.findall(macro.body)) * max(map(len, values), default=0) > MAX_WORK:
            raise NotationError(f"the macros expand to more than the limit allows, at {name}")

        pieces = _PARAMETER.split(macro.body)
        for slot in range(1, len(pieces), 2):
            at = int(pieces[slot]) - 1
            if at < len(values):  # an argument's line breaks go with its first use
                pieces[slot], values[at] = values[at], values[at].replace("\n", " ")
            else:
                pieces[slot] = f"#{at + 1}"
        body = _joined(pieces)
        return body if macro.final else self.expand(body, depth + 1)

    def _define(self, definer: str, arguments: _Arguments) -> None:
        def body() -> str:
            return " ".join(arguments.required().split())

        arguments.take(r"\*")
        name = body()
        if definer == r"\let":
            arguments.take("=")
            other = body()
            if other == r"\relax":
                self.known.pop(name, None)
            else:
                self.known[name] = self.known.get(other, Macro(other, final=True))
        elif definer in (r"\def", r"\gdef"):
            arity = len(arguments.take("(?:#[1-9])+")) // 2
            self.known[name] = Macro(body(), arity)
        elif definer == r"\DeclareMathOperator":
            self.known[name] = Macro(rf"\operatorname{{{body()}}}")
        elif definer == r"\DeclarePairedDelimiter":
            self.known[name] = Macro(rf"\left{body()} #1 \right{body()}", 1, sized=True)
        else:
            count = arguments.take(r"\[\s*[0-9]\s*\]")
            default = arguments.optional()
            macro = Macro(body(), int(count[1:-1] or 0), default and default.replace("\n", " "))
            if definer.endswith("environment"):
                self.known |= {rf"\begin{{{name}}}": macro, rf"\end{{{name}}}": Macro(body())}
            elif definer != r"\providecommand" or name not in self.known:
                self.known[name] = macro


def _joined(pieces: list[str]) -> str:
    r"""Join pieces of TeX without letting \alpha and x become \alphax, or two $ become $$."""
    joined = [""]
    for piece in filter(None, pieces):
        ends_in_command = piece[0].isalpha() and re.search(r"\\[A-Za-z]+$", joined[-1][-40:])
        joined.append(" " + piece if ends_in_command or joined[-1][-1:] == piece[0] == "$" else piece)
    return "".join(joined)
