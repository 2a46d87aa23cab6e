"""Residuals, intervals for predictions and tests between fits, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import special, stats

import mlebook

GLMS = {
    "logistic": sm.families.Binomial(),
    "probit": sm.families.Binomial(sm.families.links.Probit()),
    "poisson": sm.families.Poisson(),
    "gaussian": sm.families.Gaussian(),
}
OFFSET, NEW = np.linspace(-1, 1, 80), np.array([[0.0, 0], [2, -3], [-1, 0.5], [9, 9]])


@pytest.mark.parametrize("family", GLMS)
def test_residuals_and_dispersion(family, simulate):
    X, y = simulate(family)
    fit = mlebook.fit(X, y, family, offset=OFFSET)
    theirs = sm.GLM(y, sm.add_constant(X), GLMS[family], offset=OFFSET).fit(method="newton", tol=1e-13)
    for kind in ("deviance", "pearson", "response"):
        assert_allclose(fit.residuals(kind), getattr(theirs, f"resid_{kind}"), atol=1e-7)
    assert_allclose(fit.dispersion, theirs.pearson_chi2 / theirs.df_resid, rtol=1e-8)


@pytest.mark.parametrize("rows", [80, 40_000])
def test_squared_residuals_add_up_to_their_statistics(family, rows, simulate):
    X, y = simulate(family, rows)
    fit = mlebook.fit(X, y, family, weights=np.arange(rows) % 3)
    freedom = 2 * fit.nobs - 6 if family == "softmax" else fit.df_resid
    assert len(fit.residuals()) == rows and not fit.residuals()[::3].any()
    assert_allclose(np.sum(fit.residuals() ** 2), fit.deviance, rtol=1e-9)
    assert_allclose(np.sum(fit.residuals("pearson") ** 2), fit.dispersion * freedom, rtol=1e-9)


def test_softmax_residuals(simulate):
    X, y = simulate("softmax")
    fit, model = mlebook.fit(X, y, "softmax"), sm.MNLogit(y, sm.add_constant(X))
    p = model.fit(disp=False, tol=1e-12).predict()
    assert_allclose(fit.residuals("response"), model.wendog - p, atol=1e-9)
    assert_allclose(fit.residuals("pearson"), (model.wendog - p) / np.sqrt(p), atol=1e-8)


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_residuals_notice_edited_data_in_any_units(scale, shift, simulate):
    X, y = simulate("gaussian")
    moved = y * scale + shift
    fit = mlebook.fit(X, moved, "gaussian")
    assert_allclose(fit.residuals() / scale, mlebook.fit(X, y, "gaussian").residuals(), atol=1e-6)
    moved[0] += scale
    with pytest.raises(mlebook.FitError, match="changed"):
        fit.residuals()


@pytest.mark.parametrize("family", ["logistic", "probit", "poisson"])
@pytest.mark.parametrize(("errors", "cov_type"), [("model", "nonrobust"), ("sandwich", "HC0")])
def test_intervals_for_the_mean(family, errors, cov_type, simulate):
    X, y = simulate(family)
    fit = mlebook.fit(X, y, family, offset=OFFSET, errors=errors)
    model = sm.GLM(y, sm.add_constant(X), GLMS[family], offset=OFFSET)
    theirs = model.fit(method="newton", cov_type=cov_type).get_prediction(sm.add_constant(NEW), offset=0.5)
    assert_allclose(fit.predict_interval(NEW, level=0.9, offset=0.5), theirs.conf_int(alpha=0.1), rtol=1e-5)
    linear = fit.predict_interval(NEW, "linear", level=0.9, offset=0.5)
    assert_allclose(linear, theirs.linpred.conf_int(alpha=0.1), atol=1e-5)


@pytest.mark.parametrize("weights", [None, np.linspace(0.3, 2, 80)])
def test_gaussian_intervals_for_the_mean_and_for_a_new_observation(weights, simulate):
    X, y = simulate("gaussian")
    fit, new = (
        mlebook.fit(X, y, "gaussian", weights=weights),
        None if weights is None else np.r_[1, 2, 0.1, 5],
    )
    result = sm.WLS(y, sm.add_constant(X), 1 if weights is None else weights).fit()
    theirs = result.get_prediction(sm.add_constant(NEW), weights=new)
    assert_allclose(fit.predict_interval(NEW), theirs.conf_int(), rtol=1e-8)
    assert_allclose(fit.predict_interval(NEW, "observation", weights=new), theirs.conf_int(obs=True), 1e-8)
    if weights is not None:
        with pytest.raises(mlebook.FitError, match="Pass weights"):
            fit.predict_interval(NEW, "observation")


def test_softmax_intervals_are_the_delta_method_on_the_log_odds(simulate):
    X, y = simulate("softmax")
    fit, theirs = mlebook.fit(X, y, "softmax"), sm.MNLogit(y, sm.add_constant(X)).fit(disp=False)

    def log_odds(theta):
        return special.logit(theirs.model.predict(theta.reshape(2, 3).T, sm.add_constant(NEW))).ravel()

    theta = theirs.params.T.ravel()
    slopes = sm.tools.numdiff.approx_fprime(theta, log_odds, centered=True)
    reach = stats.norm.ppf(0.975) * np.sqrt(np.diag(slopes @ theirs.cov_params() @ slopes.T))
    expected = special.expit(log_odds(theta)[:, None] + reach[:, None] * [-1, 1])
    assert_allclose(fit.predict_interval(NEW), expected.reshape(4, 3, 2), rtol=1e-5)
    assert_allclose(fit.predict_interval([0, 0], "linear")[0], fit.interval()[:, 0])


@pytest.mark.parametrize("rows", [80, 40_000])
def test_the_likelihood_ratio_between_two_fits(family, rows, simulate):
    X, y = simulate(family, rows, 3)
    merged = 1e6 * (X[:, 0] + X[:, 1] + 50)  # nested, though it shares no column
    smaller, larger = mlebook.fit(merged, y, family), mlebook.fit(X, y, family)
    model = {"gaussian": sm.OLS, "logistic": sm.Logit, "probit": sm.Probit, "poisson": sm.Poisson}
    theirs = [
        model.get(family, sm.MNLogit)(y, sm.add_constant(Z)).fit(
            **{} if family == "gaussian" else {"disp": 0}
        )
        for Z in (X[:, 0] + X[:, 1], X)
    ]
    ratio, df = 2 * (theirs[1].llf - theirs[0].llf), theirs[1].df_model - theirs[0].df_model
    assert_allclose(mlebook.lr_test(smaller, larger), [ratio, df, stats.chi2.sf(ratio, df)], rtol=1e-6)
    assert mlebook.lr_test(larger, smaller) == mlebook.lr_test(smaller, larger)


def test_an_offset_is_a_column_with_a_fixed_coefficient(simulate):
    X, y = simulate("poisson")
    larger, smaller = mlebook.fit(X, y, "poisson"), mlebook.fit(X[:, 0], y, "poisson", offset=X[:, 1])
    assert_allclose(mlebook.lr_test(smaller, larger), larger.lr_test("x2", 1), rtol=1e-7)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda X, y: mlebook.fit(X[:, 0] ** 3, y), "not nested"),
        (lambda X, y: mlebook.fit(X[:, 0], y, offset=OFFSET), "not nested"),
        (lambda X, y: mlebook.fit(X[:, 0], y, "probit"), "no special case"),
        (lambda X, y: mlebook.fit(X[:, 0], y[::-1]), "different responses"),
        (lambda X, y: mlebook.fit(X[1:, 0], y[1:]), "79 and 80"),
        (lambda X, y: mlebook.fit(X**3, y), "equally many"),
        (lambda X, y: mlebook.fit(X[:, 0], y, penalty=1), "penalty=0"),
        (lambda X, y: mlebook.fit(X[:, 0], y, errors="sandwich"), "wald_test"),
        (lambda X, y: "x1", "two fits"),
    ],
)
def test_fits_that_cannot_be_compared(other, message, simulate):
    X, y = simulate("logistic")
    with pytest.raises(mlebook.FitError, match=message):
        mlebook.lr_test(other(X, y), mlebook.fit(X, y))


@pytest.mark.parametrize("constant", ["ones", "sevens", "indicators", "shares"])
def test_the_overall_test_leaves_out_the_users_constant(family, constant, simulate):
    X, y = simulate(family)
    share = special.expit(X[:, 1])
    parts = {
        "ones": np.ones((80, 1)),
        "sevens": np.full((80, 1), 7e-9),
        "indicators": np.eye(3)[np.arange(80) % 3],
        "shares": np.c_[share, 100 * (1 - share)],
    }[constant]
    own = mlebook.fit(np.c_[X[:, 0], parts], y, family, intercept=False)
    usual = mlebook.fit(np.c_[X[:, 0], parts[:, 1:]], y, family)
    for test in ("wald_test", "lr_test", "score_test"):
        assert_allclose(getattr(own, test)(), getattr(usual, test)(), rtol=1e-4)


def test_without_a_constant_the_overall_test_takes_every_column(simulate):
    X, y = simulate("gaussian")
    fit = mlebook.fit(X + 1000, y, "gaussian", intercept=False)
    assert_allclose(fit.wald_test().pvalue, sm.OLS(y, X + 1000).fit().f_pvalue, rtol=1e-6)


def test_editing_what_a_fit_hands_out_does_not_change_it(family, simulate):
    fit = mlebook.fit(*simulate(family), family)
    before = str(fit), fit.cov.tolist()
    fit.names.reverse()
    for array in (fit.coef, fit.stderr, fit.cov, *[fit.classes] * (fit.classes is not None)):
        array[0] = 9
    assert (str(fit), fit.cov.tolist()) == before
