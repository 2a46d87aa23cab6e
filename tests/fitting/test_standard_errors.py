"""Sandwich, clustered and dispersion errors, and the three kinds of weights, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import mlebook

MODELS = {
    "gaussian": sm.OLS,
    "logistic": sm.Logit,
    "probit": sm.Probit,
    "poisson": sm.Poisson,
    "softmax": sm.MNLogit,
}
GLMS = {"logistic": sm.families.Binomial(), "poisson": sm.families.Poisson()}
WEIGHTS = np.random.default_rng(1).uniform(0.2, 3, 80)
DOSE, TRIALS, DEAD = np.arange(1.0, 7), np.array([40, 50, 45, 60, 55, 50]), np.array([4, 22, 10, 42, 25, 46])


def peer(family, X, y, **options):
    quiet = {} if family == "gaussian" else {"disp": False, "tol": 1e-12}
    return MODELS[family](y, sm.add_constant(X)).fit(**quiet, **options)


def same_inference(fit, theirs):
    assert_allclose(fit.coef, theirs.params.T, rtol=1e-7)
    assert_allclose(fit.cov, theirs.cov_params(), rtol=1e-5, atol=1e-7 * fit.stderr.max() ** 2)
    assert_allclose(fit.pvalues, theirs.pvalues.T, rtol=1e-4, atol=1e-12)
    assert_allclose(fit.interval(), theirs.conf_int(), atol=1e-5 * fit.stderr.max())


def test_the_sandwich_is_hc0(family, simulate):
    X, y = simulate(family)
    fit = mlebook.fit(X + 50, y, family, errors="sandwich")
    same_inference(fit, peer(family, X + 50, y, cov_type="HC0", use_t=family == "gaussian"))
    assert "Sandwich standard errors" in str(fit)


@pytest.mark.parametrize(("rows", "count"), [(80, 12), (40_000, 3), (40_000, 9000)])
def test_clustered_errors(family, rows, count, simulate):
    X, y = simulate(family, rows)
    groups = np.random.default_rng(2).integers(count, size=rows)
    fit = mlebook.fit(X, y, family, clusters=pd.Series(groups).map("school {}".format))
    theirs = peer(family, X, y, cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    assert_allclose(fit.cov, theirs.cov_params(), rtol=1e-5, atol=1e-7 * fit.stderr.max() ** 2)
    assert f"for {len(set(groups)):,} clusters" in str(fit)
    if family != "softmax":
        same_inference(fit, theirs)
        assert_allclose(fit.wald_test().pvalue, theirs.f_test(np.eye(3)[1:]).pvalue, rtol=1e-3)


@pytest.mark.parametrize("options", [{"errors": "sandwich"}, {"errors": "dispersion"}, {}])
def test_a_count_repeats_a_row(family, options, simulate):
    X, y = simulate(family)
    counts, groups = np.arange(80) % 3, None if options else np.arange(80) // 4
    fit = mlebook.fit(X, y, family, weights=counts, clusters=groups, **options)
    groups = None if options else groups.repeat(counts)
    repeated = mlebook.fit(X.repeat(counts, axis=0), y.repeat(counts), family, clusters=groups, **options)
    assert_allclose(fit.interval(), repeated.interval(), rtol=1e-5)


@pytest.mark.parametrize("family", GLMS)
def test_errors_that_allow_for_dispersion(family, simulate):
    X, y = simulate(family)
    fit, plain = mlebook.fit(X, y, family, errors="dispersion"), mlebook.fit(X, y, family)
    theirs = sm.GLM(y, sm.add_constant(X), GLMS[family]).fit(scale="X2", use_t=True, tol=1e-13)
    same_inference(fit, theirs)
    assert_allclose([fit.dispersion, plain.dispersion], theirs.scale, rtol=1e-8)
    scaled = (theirs.null_deviance - theirs.deviance) / theirs.scale
    smaller = mlebook.fit(np.empty((80, 0)), y, family)
    assert_allclose([fit.lr_test().statistic, mlebook.lr_test(smaller, fit).statistic], scaled, rtol=1e-7)
    assert_allclose(fit.score_test().statistic * theirs.scale, plain.score_test().statistic, rtol=1e-7)
    for end in fit.interval(method="profile", columns="x1")[0]:
        assert fit.lr_test("x1", end).pvalue == pytest.approx(0.05, abs=1e-7)


@pytest.mark.parametrize("unit", [1e-9, 1, 100.5, 1e12, 1e20])
def test_relative_gaussian_weights_are_weighted_least_squares(unit, simulate):
    X, y = simulate("gaussian")
    fit = mlebook.fit(X, y, "gaussian", weights=unit * WEIGHTS)
    theirs = sm.WLS(y, sm.add_constant(X), unit * WEIGHTS).fit()
    same_inference(fit, theirs)
    assert_allclose([fit.loglik, fit.nobs, fit.sigma**2], [theirs.llf, 80, theirs.scale], rtol=1e-10)
    assert_allclose(fit.wald_test().pvalue, theirs.f_pvalue, rtol=1e-6)
    assert "weighted least squares" in str(fit)
    assert str(mlebook.fit(X, y, "gaussian", weights=unit * WEIGHTS, errors="dispersion")) == str(fit)
    robust = mlebook.fit(X, y, "gaussian", weights=unit * WEIGHTS, errors="sandwich")
    assert_allclose(robust.stderr, theirs.HC0_se, rtol=1e-7)


@pytest.mark.parametrize("family", GLMS)
@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_other_relative_weights_get_the_sandwich(family, simulate):
    X, y = simulate(family)
    model = sm.GLM(y, sm.add_constant(X), GLMS[family], var_weights=WEIGHTS)
    same_inference(mlebook.fit(X, y, family, weights=WEIGHTS), model.fit(cov_type="HC0", tol=1e-13))
    fit = mlebook.fit(X, y, family, weights=WEIGHTS, errors="dispersion")
    same_inference(fit, model.fit(scale="X2", use_t=True, tol=1e-13))


@pytest.mark.parametrize("unit", [1e-12, 100.5])
def test_nothing_reported_depends_on_the_units_of_relative_weights(family, unit, simulate):
    X, y = simulate(family)
    fit, other = (mlebook.fit(X, y, family, weights=w * WEIGHTS, penalty=0) for w in (1, unit))
    for name in ("coef", "stderr", "pvalues", "loglik", "aic", "bic", "nobs", "df_resid"):
        assert_allclose(getattr(fit, name), getattr(other, name), rtol=1e-6)
    assert "relative, not counts" in str(fit)


def test_the_caller_can_say_what_weights_mean(family, simulate):
    X, y = simulate(family)
    halves = np.arange(80) % 3 + 0.5
    as_counts = mlebook.fit(X, y, family, weights=halves, weighting="counts", penalty=2)
    assert as_counts.nobs == halves.sum() and "The weights are counts" in str(as_counts)
    assert_allclose(mlebook.fit(X, y, family, weights=halves, penalty=2).coef, as_counts.coef, atol=1e-10)
    whole = mlebook.fit(X, y, family, weights=2 * halves, weighting="relative")
    assert_allclose(whole.stderr, mlebook.fit(X, y, family, weights=halves).stderr, rtol=1e-6)
    assert mlebook.fit(X, y, family, weights=np.full(80, 0.1 * 3 * 10)).weighting == "counts"


@pytest.mark.parametrize("errors", ["model", "dispersion", "sandwich"])
def test_groups_of_trials_have_the_groups_degrees_of_freedom(errors):
    fit = mlebook.fit(DOSE, DEAD / TRIALS, weights=TRIALS, errors=errors)
    model = sm.GLM(np.c_[DEAD, TRIALS - DEAD], sm.add_constant(DOSE), GLMS["logistic"])
    theirs = model.fit(tol=1e-13, cov_type="HC0" if errors == "sandwich" else "nonrobust")
    dispersion = theirs.pearson_chi2 / 4
    assert_allclose([fit.deviance, fit.df_resid, fit.dispersion], [theirs.deviance, 4, dispersion])
    assert_allclose(fit.stderr**2, theirs.bse**2 * (dispersion if errors == "dispersion" else 1), rtol=1e-6)
    assert "deviance 38.77 on 4 degrees" in str(fit) and fit.nobs == 300


@pytest.mark.parametrize("options", [{"errors": "sandwich"}, {"clusters": np.arange(80) % 9}])
def test_tests_that_trust_the_likelihood_are_refused_with_the_sandwich(options, simulate):
    fit = mlebook.fit(*simulate("poisson"), "poisson", **options)
    for ask in (fit.lr_test, fit.score_test, lambda: fit.interval(method="profile")):
        with pytest.raises(mlebook.FitError, match="wald_test"):
            ask()


def test_a_test_needs_more_clusters_than_coefficients(simulate):
    fit = mlebook.fit(*simulate("logistic", columns=3), clusters=np.arange(80) % 3)
    assert fit.wald_test(["x1", "x2"]).df == 2
    with pytest.raises(mlebook.FitError, match="3 clusters are too few"):
        fit.wald_test()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": "HC3"}, "'sandwich'"),
        ({"errors": "clustered"}, "need clusters"),
        ({"errors": "model", "clusters": np.arange(80)}, "Leave one"),
        ({"errors": "model", "weights": WEIGHTS}, "'sandwich' and 'dispersion'"),
        ({"clusters": np.ones(80)}, "same cluster"),
        ({"clusters": np.arange(79)}, "clusters has 79"),
        ({"clusters": [None, *range(79)]}, "clusters has missing values in row 0"),
        ({"clusters": ["a", "a ", "b", "c"] * 20}, "only by spaces"),
        ({"weighting": "relative"}, "whether weights"),
        ({"weighting": "survey", "weights": WEIGHTS}, "'counts' or 'relative'"),
    ],
)
def test_bad_options(options, message, simulate):
    with pytest.raises(mlebook.FitError, match=message):
        mlebook.fit(*simulate("logistic"), **options)
