"""A log-likelihood in LaTeX, to its proved derivatives, to a fit.

statement (what is a parameter, and what is data) -> calculus and tidying (the derivatives, as terms)
-> printing and working (the lines of a derivation) -> the checker proves the lines, and reads them back
-> stable and program (NumPy code from those trees) -> data (the setting enforced) -> fitting

Nothing before the checker is trusted: a slip there gives a line that is not proved, and no fit.
"""

from mlebook.modelling.model import Model, model

__all__ = ["Model", "model"]
