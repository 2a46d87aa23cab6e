"""What is printed, and that nothing runs unless it was proved."""

import numpy as np
import pytest

import mlebook
from mlebook.modelling import calculus, printing
from mlebook.modelling.terms import Term
from tests.modelling.zoo import SUM, ZOO, built


@pytest.mark.parametrize(
    "name, line",
    [
        ("ridge", r"\nabla_{\beta} \ell = \sum_{i=1}^n (y_i - p_i) x_i - \lambda \beta"),
        ("ridge", r"\nabla^2_{\beta} \ell = -\sum_{i=1}^n p_i (1 - p_i) x_i x_i^\top - \lambda I_d"),
        ("logistic", r"\nabla_{\theta} \ell = \sum_{i=1}^m (y^{(i)} - h_\theta(x^{(i)})) x^{(i)}"),
        ("least-squares", r"\nabla_{\beta} \ell = \frac{1}{\sigma^2} X^\top (y - X \beta)"),
        ("negative-binomial", r"\nabla_{\beta} \mu_i = \mu_i x_i"),
        ("negative-binomial", r"\nabla_{\beta} \ell = r \sum_{i=1}^n \frac{y_i - \mu_i}{r + \mu_i} x_i"),
        ("variance", r"\frac{\partial \ell}{\partial \mu} = \frac{1}{\sigma^2} \sum_{i=1}^n (x_i - \mu)"),
        ("many-bells", r"\frac{\partial \ell}{\partial \pi_k} = \frac{1}{\pi_k} \sum_{i=1}^n w_{ik}"),
        ("softmax", r"\nabla_{\beta_k} \ell = \sum_{i=1}^n (y_{ik} - w_{ik}) x_i"),
    ],
)
def test_lines_are_as_a_lecturer_writes_them(name, line):
    assert line in [step.claim for step in built(name).derivation.steps]


def test_it_displays_and_its_export_can_be_checked(tmp_path):
    model = built("negative-binomial")
    assert model._repr_mimebundle_()["text/html"] == model.derivation._repr_mimebundle_()["text/html"]
    assert repr(model) == "<Model of beta, r for data x, y: proved>"
    (handout := tmp_path / "handout.tex").write_text(model.derivation.latex(), encoding="utf-8")
    report = mlebook.check_files([handout])
    assert report and sum(each.step is not None for each in report.findings) == len(model.derivation.steps)


def test_a_slip_in_a_derivative_is_caught_and_never_fitted(monkeypatch):
    monkeypatch.setitem(calculus._SLOPES, "Phi", lambda _, x: Term("phi", x) * 2)
    model = mlebook.model(*ZOO["probit"][:3])
    assert model.derivation.verdict == "refuted"
    with pytest.raises(mlebook.FitError, match="is refuted, so nothing was fitted"):
        model.fit(ZOO["probit"].draw(np.random.default_rng(0), 50), allow_unproved=True)


def test_the_code_comes_from_the_printed_line(monkeypatch):
    """With the checker overruled, a misprint must reach the numbers."""
    monkeypatch.setitem(printing._FUNCTIONS, "cos", r"\sin")
    likelihood, *_ = mlebook.model(r"\sin a", parameters=["a"])._prepared({}, None)
    assert likelihood.derivatives(np.array([0.3]), {})[1] == pytest.approx([np.sin(0.3)])


def test_a_line_that_is_not_proved_stops_the_fit_unless_allowed(monkeypatch):
    monkeypatch.setattr("mlebook.proof.findings.WORK", 0)
    model, data = mlebook.model(SUM + "-(x_i - m)^2", parameters=["m"]), {"x": [1, 2, 6]}
    assert model.derivation.verdict == "undecided"
    with pytest.raises(mlebook.FitError, match="is undecided, so nothing was fitted.*allow_unproved"):
        model.fit(data)
    assert model.fit(data, allow_unproved=True).coef == pytest.approx([3])


def test_no_text_of_the_users_is_in_the_code():
    model = mlebook.model(r"-(\mathrm{exit} - \mathrm{quit})^2", parameters=[r"\mathrm{exit}"])
    assert model.fit({"quit": 4}).coef == pytest.approx([4])
    assert "it" not in model._code.derivatives.source


def random_formula(rng, depth):
    """A positive function of a, b and x_i, in LaTeX and in NumPy."""
    if not depth:
        return [
            ("a", lambda a, b, x: a + 0 * x),
            ("b", lambda a, b, x: b + 0 * x),
            ("x_i", lambda a, b, x: x),
        ][rng.integers(3)]
    (s, f), (t, g) = random_formula(rng, depth - 1), random_formula(rng, rng.integers(depth))
    return [
        (f"({s} + 2 {t})", lambda *v: f(*v) + 2 * g(*v)),
        (rf"({s} \cdot {t})", lambda *v: f(*v) * g(*v)),
        (rf"\frac{{{s}}}{{{t}}}", lambda *v: f(*v) / g(*v)),
        (f"(({s})^{{{t}}})", lambda *v: f(*v) ** g(*v)),
        (rf"\exp({s} - {t})", lambda *v: np.exp(f(*v) - g(*v))),
        (rf"\log(1 + {s})", lambda *v: np.log1p(f(*v))),
        (rf"\sqrt{{{s}}}", lambda *v: np.sqrt(f(*v))),
        (f"(1 - e^{{-{s}}})", lambda *v: 1 - np.exp(-f(*v))),
        (f"(1 + ({s} - {t})^2)", lambda *v: 1 + (f(*v) - g(*v)) ** 2),
    ][rng.integers(9)]


@pytest.mark.parametrize("seed", range(12))
def test_random_formulas_agree_with_complex_steps(seed):
    rng = np.random.default_rng(seed)
    (top, f), (rest, g) = random_formula(rng, 2), random_formula(rng, 2)
    loglik = SUM + rf"[\log({top}) - {rest} - 7 a b x_i^3]"
    model = mlebook.model(loglik, ["a, b, x_i > 0"], ["a", "b"])
    assert model.derivation.verdict != "refuted"
    x, theta = rng.uniform(0.5, 2, 9), rng.uniform(0.5, 2, 2)
    likelihood, *_ = model._prepared({"x": x}, None)

    def value(at):
        return (np.log(f(*at, x)) - g(*at, x) - 7 * at.prod() * x**3).sum()

    def gradient(at):
        return np.array([value(at + 1e-20j * step).imag * 1e20 for step in np.eye(2)])

    found = likelihood.derivatives(theta, {"x": x})
    hessian = [(gradient(theta + step) - gradient(theta - step)) / 2e-6 for step in 1e-6 * np.eye(2)]
    assert found[0] == pytest.approx(value(theta), rel=1e-12)
    np.testing.assert_allclose(found[1], gradient(theta), rtol=1e-10)
    np.testing.assert_allclose(found[2], hessian, rtol=1e-5, atol=1e-6)
