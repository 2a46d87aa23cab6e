"""`mlebook.check`: the checker, with a result that displays itself in a notebook."""

from collections.abc import Iterable
from functools import wraps

from mlebook import proof
from mlebook.book.display import Displayed, layout
from mlebook.book.display.blocks import Panel
from mlebook.notation import NotationError, Setting


class Checked(proof.Result, Displayed):
    """A result of the checker that can display itself."""

    def lay_out(self) -> Panel:
        body = layout.given(self.given, [""] * len(self.given)) + layout.checked(self.steps)
        return Panel("check", "Claim", body, verdict=str(self.verdict), status=self.verdict.title())


@wraps(proof.check)
def check(claim: str, given: Iterable[str] | Setting = ()) -> Checked:
    try:
        result = proof.check(claim, given)
    except (
        NotationError
    ) as error:  # the fault is in the claim, so the checker's own frames would only hide it
        raise error.with_traceback(None) from None
    return Checked(result.given, result.steps)
