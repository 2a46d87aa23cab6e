"""The theory of cases and maxima."""

from mlebook.proof.symbolic.context import Theory

THEORY = Theory()
