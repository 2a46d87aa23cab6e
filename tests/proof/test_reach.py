"""The manual's table of what the checker proves is true."""

import re
from pathlib import Path

from mlebook.proof import check

MANUAL = Path(__file__).parents[2] / "docs" / "checker.md"


def test_each_claim_in_the_manuals_table_is_proved():
    table = MANUAL.read_text("utf-8").partition("| Kind | Claim | Given |\n")[2].partition("\n\n")[0]
    rows = [re.findall("`(.*?)`", line) for line in table.splitlines()[1:]]
    assert len(rows) > 5
    assert [claim for claim, *given in rows if not check(claim, given)] == []
