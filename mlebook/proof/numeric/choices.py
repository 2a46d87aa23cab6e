"""Cases and maxima."""

from mlebook.notation.tree import Node
from mlebook.proof.numeric.arithmetic import TooHard, Value
from mlebook.proof.numeric.evaluation import Env, Evaluation


def _too_hard(evaluator: Evaluation, node: Node, env: Env) -> Value:
    raise TooHard


RULES = dict.fromkeys(["holds", "cases", "greatest", "optimum"], _too_hard)
