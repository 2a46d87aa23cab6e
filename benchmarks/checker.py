"""Time mlebook.check beside SymPy's parse_latex with simplify, on the labelled steps that both decide.

usage: python -m benchmarks.checker

SymPy gets the help that its interface allows: definitions are substituted, and positive names declared.
It counts as deciding a true step if simplify gives 0, and a false one if it gives anything else, which is
generous. Each side reads a setting once, untimed, then starts each step with its caches empty.
"""

import re
import signal
import statistics
import sys
import time
import warnings
from contextlib import suppress
from functools import cache

import sympy
from sympy.core.cache import clear_cache
from sympy.core.function import AppliedUndef
from sympy.parsing.latex import parse_latex

import mlebook
from mlebook.notation import Setting
from tests.proof.corpus import load

REPEATS = 3
CACHING = ("mlebook.latex", "mlebook.notation", "mlebook.proof")
PATIENCE = 10  # seconds
# parse_latex reads these without complaint, but as something else, so its answer would be luck.
MISREAD = re.compile(
    r"\\top|\\nabla|\^T|'|\\mathbb|\\mathbf|\\boldsymbol|\\operatorname|\\det|_\{?[ijk]|[A-Z]{2}|\^\{\("
)


@cache
def our_setting(lines):
    return Setting(lines)


@cache
def their_setting(lines):
    functions = {}
    for name, _, body in (line.partition(":=") for line in lines):
        with suppress(Exception):
            call = parse_latex(name)
            functions[call.func] = sympy.Lambda(call.args, parse_latex(body))
    positive = " ".join(line for line in lines if line.endswith(("> 0", "(0, 1)")))
    known = {
        sympy.Symbol(name): sympy.Symbol(name, positive=True) for name in re.findall("[A-Za-z]+", positive)
    }
    return functions, known | {sympy.Symbol("e"): sympy.E, sympy.Symbol("pi"): sympy.pi}


def ours(case):
    return str(mlebook.check(case.claim, our_setting(case.given)).verdict)


def theirs(case):
    functions, known = their_setting(case.given)
    left, right = map(parse_latex, case.claim.split("="))
    difference = left - right
    for call in difference.atoms(AppliedUndef):
        difference = difference.replace(call.func, functions[call.func])
    return "proved" if sympy.simplify(difference.doit().subs(known)) == 0 else "refuted"


def forget():
    clear_cache()
    for name, module in list(sys.modules.items()):
        for value in vars(module).values() if name.startswith(CACHING) else ():
            if hasattr(value, "cache_clear") and value.__name__ != "_ring":
                value.cache_clear()


def timed(tool, case):
    our_setting(case.given), their_setting(case.given)
    forget()
    signal.alarm(PATIENCE)
    start = time.process_time()
    try:
        verdict = tool(case)
    except Exception:
        verdict = "unread"
    signal.alarm(0)
    return verdict, time.process_time() - start


def give_up(*_):
    raise TimeoutError


def main():
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, give_up)
    cases = [case for name in ("steps.json", "other-models.txt", "traps.txt") for case in load(name)]
    cases = [case for case in cases if case.expect in ("proved", "refuted")]
    for tool in (ours, theirs):
        tool(cases[0])
    own, both = [], []
    for case in cases:
        is_equation = case.claim.count("=") == 1 and not MISREAD.search(case.claim)
        if is_equation and timed(theirs, case)[0] == case.expect:
            runs = [(timed(ours, case)[1], timed(theirs, case)[1]) for _ in range(REPEATS)]
            both.append((case.expect, *(min(column) for column in zip(*runs, strict=True))))
        own.append(timed(ours, case)[1])
    typical, slow = statistics.median(own), statistics.quantiles(own, n=20)[-1]
    print(f"{len(own)} steps: median {typical:.3f} s, 95% within {slow:.2f} s, worst {max(own):.2f} s\n")
    print("| Steps that both decide | Count | mlebook, ms | SymPy, ms | Median ratio | Least ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, verdicts in (("All", ("proved", "refuted")), ("True", ("proved",)), ("False", ("refuted",))):
        pairs = [(1000 * fast, 1000 * slow) for verdict, fast, slow in both if verdict in verdicts]
        ratios = [slow / fast for fast, slow in pairs]
        figures = (*map(statistics.median, zip(*pairs, strict=True)), statistics.median(ratios), min(ratios))
        print(f"| {name} | {len(pairs)} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
