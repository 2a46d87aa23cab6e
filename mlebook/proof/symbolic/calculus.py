"""The theory of integrals and series."""

from mlebook.proof.symbolic.context import Theory

THEORY = Theory()
