"""Maximum likelihood on one optimiser, for five families or any smooth model: right, or refused with why."""

from mlebook.fitting.errors import CollinearityError, ConvergenceError, FitError, SeparationError
from mlebook.fitting.estimates import lr_test
from mlebook.fitting.general import LogLikelihood, ModelFit, Parameter, fit_likelihood, read_columns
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
    "LogLikelihood",
    "ModelFit",
    "Parameter",
    "SeparationError",
    "fit",
    "fit_likelihood",
    "gradient_ascent",
    "lr_test",
    "newton",
    "objective",
    "read_columns",
]
