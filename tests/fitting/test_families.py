"""Each family's code against the formulas that its derivation proves, read from that derivation."""

import math

import mpmath
import numpy as np
import pytest

import mlebook
from mlebook.fitting.families import FAMILIES
from mlebook.notation import Setting
from mlebook.proof import evaluate

FAR = [0.0, 1e-9, 0.3, 1.0, 5.0, 20.0, 30.0, 37.0, 100.0, 700.0]
PREDICTORS = sorted({sign * size for size in FAR for sign in (1, -1)})
RESPONSES = {"logistic": [0, 0.25, 1], "probit": [0, 0.25, 1], "gaussian": [-2.5, 40], "poisson": [0, 1, 17]}
PARTS = ["log-likelihood", "score", "curvature"]


def points(family):
    if family == "softmax":
        pairs = [[a, b] for a in (-700.0, -30.0, 0.0, 0.4, 36.0, 700.0) for b in (-300.0, -1.0, 35.0, 300.0)]
        pairs += [[700.0, 699.0], [-700.0, -700.0]]
        return [(y, eta) for y in ([0, 0], [1, 0], [0, 1]) for eta in pairs]
    return [(y, eta) for y in RESPONSES.get(family, [1, 2]) for eta in PREDICTORS]


def shipped(family, part, y, eta):
    family, y, eta = FAMILIES[family], np.array([y], dtype=float), np.array([eta])
    value = getattr(family, part.replace("-", "_"))(y, eta)
    return (value + family.constant(y) if part == "log-likelihood" and family.constant else value)[0]


def proved(family, part):
    derivation = mlebook.derivation(f"{family}-family")
    (step,) = [step for step in derivation.steps if step.label == part]
    assert step.verdict == "proved"
    return step.right, Setting(derivation.given)


def in_the_tails(node, values):
    """The checker's own tree, with 1 + erf(x) read as erfc(-x): its evaluator stops at erf(40)."""
    if node.op == "add" and node.args[-1].data == "erf":
        one, erf = node.args
        assert one.data == 1
        return mpmath.erfc(-in_the_tails(erf.args[0], values))
    args = [in_the_tails(arg, values) for arg in node.args]
    return {
        "number": lambda: mpmath.mpf(node.data.numerator) / node.data.denominator,
        "constant": lambda: +getattr(mpmath, node.data),
        "variable": lambda: mpmath.mpf(values[node.data[0].key]),
        "function": lambda: getattr(mpmath, node.data)(*args),
        "add": lambda: sum(args),
        "negative": lambda: -args[0],
        "scale": lambda: math.prod(args),
        "divide": lambda: args[0] / args[1],
        "power": lambda: args[0] ** args[1],
    }[node.op]()


@pytest.mark.parametrize("part", PARTS)
def test_the_code_computes_the_proved_formula(family, part):
    formula, setting = proved(family, part)
    for y, eta in points(family):
        values = {"y": y, r"\eta": eta}
        if family == "probit" and abs(eta) > 30:
            with mpmath.workdps(400):
                expected = in_the_tails(setting.expression(formula).claim.left, values)
        else:
            expected = evaluate(formula, setting, values)
        # The probit curvature subtracts numbers that differ by 1 / eta^2 of their size.
        rtol = 1e-13 + 1e-15 * eta**2 if family == "probit" else 1e-13
        atol = 1e-15 if np.size(eta) == 1 and abs(eta) < 1e-6 else 1e-305  # a score crosses 0 there
        actual = shipped(family, part, y, eta)
        np.testing.assert_allclose(actual, np.array(expected, dtype=float), rtol, atol, err_msg=str(values))


@pytest.mark.parametrize("part", PARTS)
def test_the_tail_evaluator_agrees_with_the_checkers(part):
    formula, setting = proved("probit", part)
    values = {"y": 0.25, r"\eta": -12.0}
    with mpmath.workdps(60):
        ours = in_the_tails(setting.expression(formula).claim.left, values)
        assert abs(ours / evaluate(formula, setting, values) - 1) < 1e-40


def test_the_proved_formulas_are_the_derivatives_of_the_log_likelihood(family):
    lefts = [step.left.replace(" ", "") for step in mlebook.derivation(f"{family}-family").steps[:3]]
    scalar = [r"\ell(\eta)", r"\ell'(\eta)", r"-\ell''(\eta)"]
    assert lefts in (scalar, [r"\ell(\eta)", r"\nabla\ell(\eta)", r"-\nabla^2\ell(\eta)"])


@pytest.mark.parametrize("label", [0, 1])
def test_computing_the_three_together_changes_nothing(family, label):
    chosen, eta = FAMILIES[family], np.r_[PREDICTORS, -1e6, np.linspace(-9, 9, 181)]
    y = np.full(len(eta), float(label))
    if family == "softmax":
        y, eta = np.c_[y, 0 * y], np.c_[eta, -eta]
    for part, ours in zip(PARTS, chosen.terms(y, eta, True), strict=True):
        np.testing.assert_allclose(ours, getattr(chosen, part.replace("-", "_"))(y, eta), 3e-13, 1e-305)


def test_the_link_inverts_the_mean(family):
    eta = np.array([[0.3, -1.2]]) if family == "softmax" else np.array([0.3])
    mean = FAMILIES[family].mean(eta)[0]
    np.testing.assert_allclose(FAMILIES[family].link(mean[1:] if family == "softmax" else mean), eta[0])
