import pytest

import mlebook
from mlebook.book import library

FILE = r"""---
id: log-odds
title: "Log-odds: 100% of $g$ & more"
version: 1
---

## Given

- $z \in \mathbb{R}$
- $g(z) := \frac{1}{1 + e^{-z}}$ the logistic function

## Steps

$$ \log \frac{g(z)}{1 - g(z)} = \log \frac{1}{e^{-z}} $$ (cancel)
Multiply by $1 + e^{-z}$,
top and bottom.

$$
= z
$$ (invert)
The logarithm undoes the exponential.
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(library, "FOLDER", tmp_path)

    def load(old="", new=""):
        (tmp_path / "log-odds.md").write_text(FILE.replace(old, new), encoding="utf-8")
        return mlebook.derivation("log-odds")

    return load


def test_a_file_becomes_labelled_proved_steps(load):
    result = load()
    assert (result.title, result.glosses) == ("Log-odds: 100% of $g$ & more", ("", "the logistic function"))
    assert [(step.label, step.verdict) for step in result.steps] == [
        ("cancel", "proved"),
        ("invert", "proved"),
    ]
    assert result.steps[0].reason == "Multiply by $1 + e^{-z}$, top and bottom."
    assert result.steps[1].claim == r"\log \frac{1}{e^{-z}} = z"
    assert result.continues == (False, True)


def test_an_edited_file_is_proved_afresh(load):
    assert load().verdict == "proved"
    assert load("= z\n", "= -z\n").verdict == "refuted"


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("undoes", "inverts", True),
        ("100%", "all", True),
        ("1 - g(z)", r"1-g \left( z \right)\,", True),
        ("= z\n", "= -z\n", False),
        (r"z \in \mathbb{R}", "z > 0", False),
        ("(invert)", "(undo)", False),
    ],
)
def test_the_fingerprint_follows_the_mathematics_and_not_the_words(load, old, new, is_same):
    assert (load().fingerprint == load(old, new).fingerprint) == is_same


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("id: log-odds", "id: other", "the file's name"),
        ("version: 1", "version: one", "whole number"),
        ("version: 1", "", "'version' is missing"),
        ("## Given", "## Gven", "unknown section 'Gven'"),
        ("- $z", "$z", "line 9: expected a list item"),
        ("- $z", "- Let $z", "must begin with"),
        (" (invert)", "", "line 18: a display must be followed"),
        ("(invert)", "(cancel)", "used twice"),
        ("= z\n", "= z = z\n", "one relation"),
        ("= z\n", "= \\zed\n", "line 18: unknown command"),
        ("$$ (invert)", "(invert)", "never closed"),
    ],
)
def test_a_malformed_file_is_an_error_that_names_the_cause(load, old, new, cause):
    with pytest.raises(mlebook.DocumentError, match=f"log-odds.md: .*{cause}"):
        load(old, new)


def test_an_ill_shaped_step_is_named(load):
    with pytest.raises(mlebook.NotationError, match="log-odds:invert"):
        print(load("= z\n", "= Z\n").verdict)


@pytest.mark.parametrize("id", ["log-ods", "Log-Odds", "odds", "../log-odds", "log-odds:invret"])
def test_an_unknown_id_suggests_near_ones(load, id):
    load()
    with pytest.raises(LookupError, match="Did you mean log-odds"):
        library.look_up(id)
