"""Maximum likelihood for five families on one optimiser: right, or refused with the reason."""

from mlebook.fitting.errors import CollinearityError, ConvergenceError, FitError, SeparationError
from mlebook.fitting.estimates import lr_test
from mlebook.fitting.model import fit, objective
from mlebook.fitting.optimisers import History, Iterate, gradient_ascent, newton
from mlebook.fitting.result import Fit

__all__ = [
    "CollinearityError",
    "ConvergenceError",
    "Fit",
    "FitError",
    "History",
    "Iterate",
    "SeparationError",
    "fit",
    "gradient_ascent",
    "lr_test",
    "newton",
    "objective",
]
