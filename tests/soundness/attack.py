"""Set the prover against the evaluator, as the checker does, but with its full effort even on a refuted step.

usage: python -m tests.soundness.attack [--random COUNT] [--hypotheses COUNT] [--arguments COUNT] [--jobs N]
   or: make soundness
"""

import argparse
import sys
from collections import Counter
from functools import lru_cache
from multiprocessing import Pool
from random import Random

from hypothesis import HealthCheck, Phase, given, seed, settings

from mlebook.notation import NotationError, Setting
from mlebook.proof.findings import examine
from mlebook.proof.numeric.arithmetic import TooHard
from mlebook.proof.numeric.evaluation import Budget, OutOfSteps
from mlebook.proof.numeric.search import failure_at
from mlebook.proof.numeric.witness import holds_at
from mlebook.proof.symbolic.kernel import WORK
from tests.soundness.calculus import random_calculus
from tests.soundness.chance import random_expectations
from tests.soundness.choices import labelled_choices
from tests.soundness.formulas import claims, inferences
from tests.soundness.mutants import Mutant, book_steps, mutants_of

FAULTS = ("FALSE PROVED", "FALSE REFUTED", "CRASH")
_setting = lru_cache(maxsize=64)(Setting)


def outcome(claim, lines):
    try:
        (link,) = _setting(tuple(lines)).links(claim)
    except NotationError:
        return "rejected"
    findings = examine(link.problem, work_if_refuted=WORK)
    if not findings:
        return "rejected"
    if findings.attempt.proved:
        return "FALSE PROVED" if findings.is_conflict else "proved"
    if findings.failure:
        return "refuted" if _stands(findings.problem, findings.failure.point) else "FALSE REFUTED"
    return "undefined" if findings.search.undefined else "undecided"


def _stands(problem, point):
    """Whether a counterexample satisfies the setting, and is still one at a much higher precision."""
    budget = Budget(3_000_000)
    if not holds_at(problem.hypotheses, point, budget):
        return False
    try:
        return bool(point.rounded()) or failure_at(problem.claim, point, budget, 400) is not None
    except (TooHard, OutOfSteps):
        return False


def judged(case):
    try:
        return case, outcome(case.claim, case.given)
    except Exception as error:
        return case._replace(claim=f"{case.claim}  [{error!r}]"), "CRASH"


def book_mutants():
    every = (mutant for step, lines in book_steps() for mutant in mutants_of(step, lines))
    return list(dict.fromkeys(every))


def random_claims(count, start=0):
    return _generated("random claims", claims(), count, start)


def random_inferences(count, start=0, kinds=()):
    return _generated("random hypotheses", inferences(*kinds), count, start)


def _generated(kind, strategy, count, start):
    found = {}

    @seed(start)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(case):
        found[Mutant(kind, *case)] = None

    collect()
    return list(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=2500, help="how many random claims")
    parser.add_argument("--hypotheses", type=int, default=1500, help="how many with random hypotheses")
    parser.add_argument("--arguments", type=int, default=1200, help="how many of each further kind of step")
    parser.add_argument("--mutants", type=int, help="a sample of this many mutants, in place of all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--show", nargs="*", default=[], help="also print the cases with these outcomes")
    options = parser.parse_args()
    mutants = book_mutants() if options.mutants != 0 else []
    if options.mutants is not None:
        mutants = Random(options.seed).sample(mutants, options.mutants)
    cases = mutants + (random_claims(options.random, options.seed) if options.random else [])
    cases += random_inferences(options.hypotheses, options.seed) if options.hypotheses else []
    is_true = labelled_choices(options.arguments, options.seed)
    cases += [*is_true, *random_expectations(options.arguments, options.seed)]
    cases += random_calculus(options.arguments, options.seed)
    counts = {}
    with Pool(options.jobs) as pool:
        for case, result in pool.imap_unordered(judged, cases, 20):
            result = "FALSE REFUTED" if result == "refuted" and is_true.get(case) else result
            for group in (case.kind,) if case.kind.startswith("random") else (case.kind, "all mutants"):
                counts.setdefault(group, Counter())[result] += 1
            if result in (*FAULTS, *options.show):
                print(f"{result}: {case.claim}\n    given {' ;; '.join(case.given)}", flush=True)
    columns = ("proved", "refuted", "rejected", "undefined", "undecided", *FAULTS)
    print(f"| kind | cases | {' | '.join(columns)} |")
    for group, count in sorted(counts.items()):
        print(f"| {group} | {count.total()} | {' | '.join(str(count[column]) for column in columns)} |")
    every = counts.get("all mutants", Counter())
    caught = every["refuted"] + every["rejected"]
    share, wider = (caught / max(1, caught + every["undecided"] + extra) for extra in (0, every["undefined"]))
    print(f"Refuted or rejected: {share:.1%} of the false mutants, taking every undecided one to be false;")
    print(f"{wider:.1%} if those that hold wherever they are defined, but lack a condition, count too.")
    sys.exit(
        any(count[fault] for count in counts.values() for fault in FAULTS) or (bool(mutants) and share < 0.95)
    )


if __name__ == "__main__":
    main()
