"""Answers as students type them. The files in answers/ hold the cases; first.txt explains their labels."""

import random
import re
from pathlib import Path

import pytest

import mlebook
from mlebook.book import exercises
from mlebook.latex.parser import parse
from mlebook.latex.spellings import SYMBOLS
from mlebook.proof import evaluate

ASKS = ["undecided", "unreadable", "restated"]
OUTCOMES = {"+": ["right"], "!": ["right"], "-": ["wrong"], "?": ASKS, "~": ["right", *ASKS]}
FORMULAS = [each for each in exercises.exercises() if each.kind == "derivation"]
UNKNOWNS = [
    each for each in FORMULAS if any(line.startswith(f"{each.asked} :=") for line in each.solution.given)
]
NUMERICAL = ["squared-loss-steepest", "probit-matching-slopes"]
GREEK = {name.letter: text for text, (kind, name) in SYMBOLS.items() if kind == "name" and "α" <= text <= "ω"}


def over(chosen):
    return pytest.mark.parametrize("exercise", chosen, ids=lambda each: each.id)


def cases():
    for file in sorted(Path(__file__).with_name("answers").glob("*.txt")):
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            if line.startswith("["):
                id = line.strip("[]")
            elif line[:1] in OUTCOMES:
                yield pytest.param(id, line[0], line[2:].replace("⏎", "\n"), id=f"{id}:{file.stem}:{number}")


@pytest.mark.parametrize(("id", "label", "answer"), list(cases()))
def test_an_answer_gets_its_proper_mark(id, label, answer):
    feedback = mlebook.exercise(id).check(answer)
    assert feedback.outcome in OUTCOMES[label], feedback
    assert label not in "+!" or ("does not follow" in feedback.message) == (label == "!")
    assert not re.search("(?i)declar|setting", str(feedback))


def plain(node, rng):
    """A formula's tree as a student might type it, with no backslash and nothing left open to doubt."""
    inner = [plain(child, rng) for child in node.children]
    if node.kind == "name":
        letter = node.value.letter
        text = rng.choice([letter[1:], GREEK[letter]]) if letter in GREEK else letter
        text += rng.choice(["bar", "_bar", "\u0304"]) if node.value.accents else ""
    elif node.kind == "frac":
        text = f"(({inner[0]}){rng.choice(['/', ' / ', ' ÷ '])}({inner[1]}))"
    elif node.kind == "sqrt":
        text = f"{rng.choice(['sqrt', '√'])}({inner[0]})"
    elif node.kind in ("group", "row", "^", "_"):
        text = f"({' '.join(inner)})" if node.kind == "group" else " ".join(inner)
    else:
        options = {"-": "-−", "log": ["log", "ln"], r"\sum": "Σ∑", r"\top": "T"}
        text = rng.choice(options.get(node.value, [node.value]))
    for script in node.scripts:
        text += scripted(script.kind, plain(script, rng), rng, is_limit=node.kind == "operator")
    return text


def scripted(mark, body, rng, is_limit):
    usual = {
        "^T": ["'", "^T", "ᵀ", ".T"],
        "^2": ["^2", "**2", "²"],
        "_i": ["_i", "ᵢ"],
        "_0": ["_0", "₀", "0"],
    }
    if is_limit:
        return f"{mark}{{{body}}}"
    return rng.choice(usual.get(mark + body, [f"{mark}({body})" if mark == "^" else f"_{body}"]))


def dressed(latex, rng):
    forms = ["{}", "Answer: {}", "so we get {}.", "= {}", "My working is on paper.\n{}"]
    return rng.choice(forms).format(plain(parse(latex), rng))


@over(FORMULAS)
def test_its_own_answer_in_plain_text_is_accepted(exercise):
    rng = random.Random(exercise.id)
    for _ in range(4):
        answer = dressed(exercise.model_answer, rng)
        feedback = exercise.check(answer)
        assert "\\" not in answer and feedback.correct, (answer, feedback)
        assert exercise.check(feedback.reading).reading.replace(" ", "") == feedback.reading.replace(" ", "")


@over(FORMULAS)
def test_a_mutant_in_plain_text_is_called_wrong(exercise):
    rng, model = random.Random(exercise.id), exercise.model_answer
    for latex in (f"-({model})", f"{rng.randint(2, 9)} ({model})", *exercise.wrong_answers):
        answer = dressed(latex, rng)
        assert exercise.check(answer).outcome == "wrong", answer


@over(UNKNOWNS)
def test_no_disguise_of_the_unknown_passes(exercise):
    name = exercise.asked
    disguises = ["@^{(1)}", "@^*", "@_{MLE}", "@_1", "@'", r"\mathbf{@}", "(@)", "2 @ - @", "@^{(i)}", "@^1"]
    disguises += ["@ = @^{(1)}", "q = @\nq", "q, where q = @", f"@ - @ + {exercise.model_answer}", "@(1)"]
    for answer in (*(each.replace("@", name) for each in disguises), plain(parse(name), random.Random(0))):
        assert not exercise.check(answer).correct, answer


@pytest.mark.parametrize("id", NUMERICAL)
def test_no_feedback_gives_a_numerical_answer_away(id):
    exercise, rng = mlebook.exercise(id), random.Random(id)
    digits = f"{float(evaluate(exercise.model_answer)):.6f}"[:5]
    probes = ["S'(\\log 2) = 1", "g'(0) = 2", "4/27", "-8/27", "2/sqrt(2 pi)", "0", "m + 1 = 0", "2c = 1"]
    for probe in probes + [f"{rng.randint(1, 7)}/{rng.randint(1, 20)}" for _ in range(10)]:
        for answer in (probe, f"{probe}\n{exercise.asked} = 5"):
            feedback = exercise.check(answer)
            shown = re.sub(r"- \\+frac\{8\}\{27\}|-8/27", "", f"{feedback} {feedback!r}")  # their own words
            assert not re.search(rf"{digits}|8/27|\{{8\}}\{{27\}}|factor|a sign|constant", shown), feedback


def test_feedback_compares_your_value_with_the_correct_one():
    shown = str(mlebook.exercise("likelihood-first-success").check("2/t"))
    assert all(words in shown for words in ("Your value", "The correct value", "a factor of 2"))
    assert "side" not in shown


@pytest.mark.parametrize(
    ("id", "answer", "outcome"),
    [
        ("information-of-a-variance", "n/2t^2", "undecided"),
        ("information-of-a-variance", "n/3t^2", "wrong"),  # both readings are
        ("information-of-a-variance", "n/(2t^2)", "right"),
        ("information-of-a-variance", "n/2*t^-2", "undecided"),
        ("information-of-a-variance", "n/2 * t^-2", "right"),
        ("separation-newton-stride", "e^-theta+1", "undecided"),
        ("separation-newton-stride", "e^-theta + 1", "right"),
        ("separation-newton-stride", "e^-theta+2", "wrong"),
        ("tests-score-interval", "c/n+c", "undecided"),
    ],
)
def test_a_verdict_needs_the_readings_to_agree(id, answer, outcome):
    feedback = mlebook.exercise(id).check(answer)
    assert feedback.outcome == outcome
    assert feedback.message.startswith("Do you mean") == (outcome == "undecided")


@pytest.mark.parametrize(
    ("working", "line"),
    [
        ("sum(y_i)/theta - n = 0\nsum(y_i) = theta\ntheta = sum(y_i)", 2),
        ("l'(theta) = sum(y_i)/theta + n\n\ntheta = -ybar", 1),
        ("Set the slope to zero.\nsum(y_i)/theta = n\ntheta = n/sum(y_i)\n= 1/ybar", 3),
    ],
)
def test_the_first_line_that_does_not_follow_is_named(working, line):
    feedback = mlebook.exercise("log-poisson-mle").check(working)
    assert feedback.outcome == "wrong"
    assert f"Line {line} is the first" in feedback.message


def test_a_new_line_does_not_multiply():
    assert not mlebook.exercise("ascent-parabola").check("(1 - alpha c)\n(theta - m)")


def test_the_reading_is_the_final_result_in_latex():
    assert (
        mlebook.exercise("softplus-derivative").check("s' = 1/(1+e^-z)").reading == r"\frac{1}{1 + e^{- z}}"
    )


def test_damaged_answers_get_feedback():
    rng, pieces = random.Random(0), [*"^_'()[]{}/*|=,.-\n$\\²√Σ\u0302", r"\frac", r"\hat", "sum", "log"]
    for case in rng.sample([each for each in cases() if len(each.values[2]) < 40], 150):
        id, _, answer = case.values
        at = rng.randrange(len(answer) + 1)
        assert mlebook.exercise(id).check(answer[:at] + rng.choice(pieces) + answer[at + 1 :]).message


@pytest.mark.parametrize(
    "answer", ["e^" * 200 + "z", "(" * 3000, "1/2z+" * 900 + "1", "z=" * 50 + "z", "z" * 6000]
)
def test_an_answer_past_a_limit_is_refused(answer):
    assert mlebook.exercise("softplus-derivative").check(answer).outcome == "unreadable"
