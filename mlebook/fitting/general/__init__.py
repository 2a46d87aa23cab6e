"""Maximum likelihood for any smooth log-likelihood, given its derivatives."""

from mlebook.fitting.general.entry import fit_likelihood
from mlebook.fitting.general.model import LogLikelihood, Parameter
from mlebook.fitting.general.result import ModelFit
from mlebook.fitting.general.rows import read_columns

__all__ = ["LogLikelihood", "ModelFit", "Parameter", "fit_likelihood", "read_columns"]
