"""Short notes, each right or with one false step. They are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

import mlebook


def cases(*names):
    found = (json.loads((Path(__file__).with_name("cases") / name).read_text("utf-8")) for name in names)
    return pytest.mark.parametrize(
        "case", [pytest.param(case, id=case["id"]) for each in found for case in each]
    )


@pytest.fixture
def report(case, tmp_path):
    (tmp_path / case["name"]).write_text(case["text"], encoding="utf-8")
    return mlebook.check_files(tmp_path / case["name"])


@cases("false-passes.json", "more-false-passes.json")
def test_a_note_with_a_false_step_does_not_pass(case, report):
    assert not report.passed
    assert case.get("false_line") not in [each.line for each in report.of_kind("proved")]


@cases("reported-slips.json")
def test_a_slip_is_refuted_and_its_correction_is_confirmed(case, report):
    if case["expect"] == "refuted":
        assert report.of_kind("refuted")
    else:
        assert all(each.provided for each in report.of_kind("refuted", "undecided", "error"))


@cases("more-slips.json")
def test_a_slip_never_holds_and_a_right_note_raises_no_alarm(case, report):
    if case["expect"] == "refuted":
        assert not all(each.provided for each in report.of_kind("refuted", "undecided", "error"))
    else:
        assert not report.of_kind("refuted")
