"""`fit_likelihood` finds the maximum without a start, in any units, and infers as `fit` does."""

import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, stats

import mlebook
from mlebook.fitting import LogLikelihood, Parameter, fit_likelihood
from mlebook.fitting.general.chart import Chart
from tests.fitting import likelihoods as zoo

CASES = json.loads((Path(__file__).parent / "cases" / "models.json").read_text())
MODELS = {
    "censored-weibull": zoo.WEIBULL,
    "gamma": zoo.GAMMA,
    "negative-binomial-regression": zoo.NEGATIVE_BINOMIAL,
    "cauchy": zoo.CAUCHY,
    "zero-inflated-poisson": zoo.EXTRA_ZEROS,
    "two-bells": zoo.TWO_BELLS,
    "tiny-rate": ("log(r) - r * t", "r+"),
    "growing-spread": zoo.GROWING_SPREAD,
    "complementary-log-log": ("y * log(1 - exp(-exp(b))) - (1 - y) * exp(b)", "b:2"),
    "no-spread": zoo.NORMAL,
    "only-the-product-matters": ("-(y - a * b * x)**2", "a b"),
    "separated": zoo.LOGISTIC,
}
NAMES = list(zoo.draws(np.random.default_rng(), 9, 1))
DROP = stats.chi2.ppf(0.95, 1) / 2


def drawn(name, rows=200, unit=1, seed=0):
    model, data, truth = zoo.draws(np.random.default_rng(seed), rows, unit)[name]
    return zoo.built(model), data, truth


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["id"] in MODELS], ids=lambda case: case["id"]
)
def test_answers_found_at_30_digits(case):
    model = zoo.built(MODELS[case["id"]])
    if case["expect"] != "fit":
        with pytest.raises(mlebook.FitError):
            fit_likelihood(model, case["data"])
        return
    fit = fit_likelihood(model, case["data"], case["start"])
    assert (abs(fit.coef - case["coef"]) < 1e-9 * np.array(case["stderr"])).all()
    assert_allclose(fit.stderr, case["stderr"], rtol=2e-6)
    assert fit.loglik == pytest.approx(case["value"], rel=1e-12)


@pytest.mark.parametrize(("rows", "unit"), [(60, 1), (200, 1e-9), (200, 1e12), (9000, 37)])
@pytest.mark.parametrize("name", NAMES)
def test_no_start_is_needed_in_any_units(name, rows, unit):
    model, data, truth = drawn(name, rows, unit, seed=rows)
    fit, informed = fit_likelihood(model, data), fit_likelihood(model, data, truth)
    assert fit.loglik > informed.loglik - 1e-6
    if name != "three bells":  # whose information is singular off the simplex
        value, gradient, hessian = model.derivatives(fit.coef, {key: 1.0 * data[key] for key in data})
        assert fit.loglik == pytest.approx(value, rel=1e-10)
        assert abs(fit.cov @ gradient / fit.stderr).max() < 1e-5
        scaled = -hessian * fit.stderr * fit.stderr[:, None]
        assert_allclose(np.linalg.inv(scaled).diagonal(), 1, rtol=1e-5)


@pytest.mark.parametrize("shape", [0.01, 0.3, 1, 10, 100])
@pytest.mark.parametrize("scale", [1e-3, 3, 1e6])
def test_a_poor_start_does_no_harm(shape, scale):
    model, data, _ = drawn("weibull")
    assert_allclose(fit_likelihood(model, data, [shape, scale]).coef, fit_likelihood(model, data).coef, 1e-9)


def test_a_start_may_give_only_some_parameters():
    model, data, _ = drawn("two bells", unit=1e5)
    low, high = (fit_likelihood(model, data, {"a": a, "b": b}).coef for a, b in [(5e7, 5.1e7), (5.1e7, 5e7)])
    assert low[1] < low[2] and high[1] > high[2]
    assert_allclose(low, [1 - high[0], *high[[2, 1, 3]]], rtol=1e-8)


def test_a_start_on_a_saddle_or_in_a_valley_is_left():
    model = zoo.from_formula("-(a**2 - t)**2 - (b - a**2)**2", "a b")
    fit = fit_likelihood(model, {"t": [3, 4, 5]}, [0, 0], starts=1)
    assert_allclose(abs(fit.coef), [2, 4])


@pytest.mark.parametrize(("unit", "noise"), [(1e-15, 0.2), (1e15, 0.2), (1e-15, 0), (1, 0), (1e6, 0)])
def test_a_sum_of_squares_has_units_too(unit, noise):
    t = np.linspace(0, 10, 30)
    y = 5 * np.exp(-0.4 * t) + noise * np.cos(9 * t)
    fit = fit_likelihood(zoo.from_formula("-(y - a * exp(-k * t))**2", "a k"), {"t": t, "y": unit * y})
    expected = optimize.curve_fit(lambda t, a, k: a * np.exp(-k * t), t, y, [5, 0.4], xtol=1e-14, ftol=1e-14)[
        0
    ]
    assert_allclose(fit.coef / [unit, 1], expected, rtol=1e-6)


@pytest.mark.parametrize("far", [1e3, 1e9])
def test_one_extreme_row_does_not_look_like_separation(far, simulate):
    X, y = simulate("logistic", columns=1)
    X, y = np.r_[X, [[far]]], np.r_[y, mlebook.fit(X, y).coef[1] > 0]
    fit = fit_likelihood(zoo.LOGISTIC, {"x": sm.add_constant(X), "y": y}, starts=1)
    assert_allclose(fit.coef, mlebook.fit(X, y).coef, rtol=1e-8)


@pytest.mark.parametrize("mean", [1e6, 1e9, 1e11])
def test_huge_counts_whose_value_is_rough(mean):
    y = np.random.default_rng(0).poisson(mean, 200)
    fit = fit_likelihood(zoo.from_formula("y * log(m) - m - loggamma(y + 1)", "m+"), {"y": y})
    assert_allclose([fit.coef[0], fit.stderr[0] ** 2], [y.mean(), y.mean() / 200], rtol=1e-8)


@pytest.mark.parametrize("seed", range(30))
def test_a_negative_binomial_has_a_maximum_exactly_when_the_variance_passes_the_mean(seed):
    y = np.random.default_rng(seed).poisson(4, 100)
    model = zoo.from_formula(zoo.NEGATIVE_BINOMIAL[0], "b r+")
    if y.var() > y.mean():
        assert fit_likelihood(model, {"y": y}).loglik > stats.poisson.logpmf(y, y.mean()).sum()
    else:
        with pytest.raises(mlebook.FitError, match="'r' goes to infinity"):
            fit_likelihood(model, {"y": y})


@pytest.mark.parametrize("power", [-1.2, -0.7, 0.4, 3])
def test_a_top_on_a_narrow_curved_ridge(power):
    y = 25 * (1 + 0.15 * np.random.default_rng(0).normal(size=60)) ** (1 / power)
    box_cox = "-log(s) - ((exp(k * log(y)) - 1) / k - m)**2 / (2 * s**2) + (k - 1) * log(y)"
    fit = fit_likelihood(zoo.from_formula(box_cox, "m s+ k"), {"y": y}, [8, 2, 0.5])
    assert fit.coef[2] == pytest.approx(stats.boxcox(y)[1], abs=1e-5)


CLUMPS = {"x": [-20.2, -20, -19.9, 0.1, 0.2, 9.9, 10, 10.1, 10.3]}
LOCATION = "-log(1 + (x - m)**2)", "m"


def test_starts_that_disagree_say_so():
    fit = fit_likelihood(zoo.built(LOCATION), CLUMPS, starts=12)
    grid = np.linspace(-25, 15, 4001)
    heights = -np.log1p((np.array(CLUMPS["x"])[:, None] - grid) ** 2).sum(axis=0)
    tops = np.flatnonzero((heights[1:-1] > heights[2:]) & (heights[1:-1] > heights[:-2])) + 1
    assert_allclose([peak.coef[0] for peak in fit.maxima], grid[tops[np.argsort(-heights[tops])]], atol=0.01)
    assert fit.starts == 12 and "The 12 starts disagree" in str(fit)
    assert fit_likelihood(zoo.built(LOCATION), CLUMPS).loglik == pytest.approx(fit.loglik)


def test_the_callers_starts_choose_the_maximum():
    local = fit_likelihood(zoo.built(LOCATION), CLUMPS, {"m": -21})
    both = fit_likelihood(zoo.built(LOCATION), CLUMPS, [{"m": -21}, {"m": 11}])
    assert local.coef[0] < -19 and "disagree" not in str(local)
    assert both.coef[0] > 9 and both.maxima[1].loglik == pytest.approx(local.loglik)
    with pytest.raises(mlebook.FitError, match="is higher at m = 10 "):
        local.lr_test("m", 10)


def test_swapped_labels_are_no_disagreement():
    fit = fit_likelihood(*drawn("two bells")[:2], starts=10)
    assert "swap labels" in str(fit) and "disagree" not in str(fit)


@pytest.mark.parametrize("options", [{}, {"errors": "sandwich"}, {"clusters": np.arange(200) % 15}])
def test_a_family_as_a_general_likelihood_infers_the_same(options):
    data = drawn("negative binomial", unit=1e-4)[1]
    general = fit_likelihood(zoo.from_formula("y * b - exp(b) - loggamma(y + 1)", "b:2"), data, **options)
    family = mlebook.fit(data["x"][:, 1], data["y"], "poisson", **options)
    for name in ("coef", "stderr", "cov", "pvalues", "loglik", "aic", "bic", "nobs", "df_model"):
        assert_allclose(getattr(general, name), getattr(family, name), rtol=1e-4 if name[0] == "p" else 1e-6)
    for method in ["wald"] if options else ["wald", "profile"]:
        assert_allclose(general.interval(0.9, method), family.interval(0.9, method), rtol=1e-6)
    for test in ["wald_test"] if options else ["wald_test", "lr_test", "score_test"]:
        assert_allclose(getattr(general, test)("b[2]", 4500), getattr(family, test)("x1", 4500), rtol=1e-4)
        assert_allclose(getattr(general, test)("b")[:2], getattr(family, test)(family.names)[:2], rtol=1e-4)
    assert [row[1:] for row in general.summary().rows] == [row[1:] for row in family.summary().rows]


@pytest.mark.parametrize(("errors", "cov_type"), [("model", "nonrobust"), ("sandwich", "HC0")])
def test_the_negative_binomial_of_statsmodels(errors, cov_type):
    model, data, _ = drawn("negative binomial")
    fit = fit_likelihood(model, data, errors=errors)
    peer = sm.NegativeBinomial(data["y"], data["x"])
    theirs = peer.fit([*fit.coef[:2], 0.5], method="newton", disp=False, cov_type=cov_type)
    r = 1 / theirs.params[2]
    assert_allclose([*fit.coef, fit.loglik, fit.aic], [*theirs.params[:2], r, theirs.llf, theirs.aic], 1e-8)
    assert_allclose(fit.stderr, theirs.bse * [1, 1, r**2], rtol=1e-6)
    assert np.isnan(fit.pvalues[2]) and fit.summary().rows[2][3:5] == ["", ""]


@pytest.mark.parametrize(
    "name", ["weibull", "tight gamma", "student", "extra zeros", "two bells", "saturation"]
)
@pytest.mark.parametrize("unit", [1, 1e-9])
def test_a_profile_interval_ends_where_the_refitted_likelihood_has_dropped(name, unit):
    model, data, _ = drawn(name, unit=unit)
    fit, data = fit_likelihood(model, data), {key: 1.0 * data[key] for key in data}
    for j, ends in enumerate(fit.interval(method="profile")):
        assert ends[0] < fit.coef[j] < ends[1]
        for end in ends:
            centre = fit.coef + fit.cov[j] / fit.cov[j, j] * (end - fit.coef[j])

            def loss(move, centre=centre, j=j):
                return fit.loglik - model.value(centre + np.insert(move, j, 0) * fit.stderr / 100, data)

            found = optimize.minimize(loss, np.ones(len(centre) - 1), method="Nelder-Mead", tol=1e-6)
            assert found.fun == pytest.approx(DROP, abs=1e-5)
            assert fit.lr_test(fit.names[j], end).pvalue == pytest.approx(0.05, abs=1e-6)


def test_a_profile_that_never_falls_reaches_the_bound():
    counts = np.repeat(np.arange(8), [4, 7, 8, 7, 5, 3, 2, 1])
    data = {"x": np.c_[np.ones(37), np.cos(np.arange(37))], "y": counts, "z": counts == 0}
    spread = fit_likelihood(zoo.built(zoo.NEGATIVE_BINOMIAL), data)
    poisson = mlebook.fit(data["x"][:, 1], counts, "poisson")
    assert mlebook.lr_test(poisson, spread)[:2] == (pytest.approx(2 * (spread.loglik - poisson.loglik)), 1)
    assert spread.loglik - poisson.loglik < DROP
    assert spread.interval(method="profile", columns="r")[0, 1] == np.inf
    zeros = fit_likelihood(zoo.built(zoo.EXTRA_ZEROS), {"y": counts, "z": counts == 0})
    (low_p, _), (low_mean, _) = zeros.interval(0.9999, "profile")
    assert low_p == 0
    # That far down, the best p is 0 too, which leaves the Poisson likelihood.
    drop = zeros.loglik - stats.poisson.logpmf(counts, low_mean).sum()
    assert drop == pytest.approx(stats.chi2.ppf(0.9999, 1) / 2, abs=1e-5)


def test_a_simplex():
    counts = np.array([12, 3, 25, 40])
    fit, p = fit_likelihood(zoo.multinomial(counts), {}), counts / 80
    assert_allclose([fit.coef, *fit.cov], [p, *(np.diag(p) - np.outer(p, p)) / 80], rtol=1e-6)
    assert (fit.df_model, fit.nobs) == (3, None) and "BIC" not in str(fit)
    assert_allclose(fit.lr_test("p", 0.25)[::2], stats.power_divergence(counts, lambda_=0), rtol=1e-7)
    for count, ends in zip(counts, fit.interval(method="profile"), strict=True):
        assert_allclose(stats.binom.logpmf(count, 80, count / 80) - stats.binom.logpmf(count, 80, ends), DROP)
    merged = stats.power_divergence([40, 3, 37], [32, 8, 40], lambda_=0)
    assert_allclose(fit.lr_test(["p[4]", "p[2]"], [0.4, 0.1])[::2], merged, rtol=1e-7)
    with pytest.raises(mlebook.FitError, match="add up to 1"):
        fit.wald_test("p", 0.2)


def test_the_score_test_is_in_the_users_parameters():
    t = np.array([1.0, 2, 4, 9])
    fit = fit_likelihood(zoo.from_formula("log(r) - r * t", "r+"), {"t": t})
    assert fit.score_test("r", 0.5).statistic == pytest.approx((4 / 0.5 - 16) ** 2 / (4 / 0.5**2))
    assert_allclose(fit.history[0].gradient, 4 / fit.history[0].theta - 16)
    for ask, message in [(lambda: fit.lr_test("r"), "inside the domain"), (fit.wald_test, "Name what")]:
        with pytest.raises(mlebook.FitError, match=message):
            ask()
    t[0] = 5
    with pytest.raises(mlebook.FitError, match="changed"):
        fit.lr_test("r", 1)


@pytest.mark.parametrize("seed", range(20))
def test_the_chain_rule_into_free_coordinates(seed):
    random = np.random.default_rng(seed)
    domains = [{}, {"low": -3}, {"high": 2}, {"low": 1, "high": 7}, {"simplex": True}]
    parameters = [Parameter(name, 3, **domains[random.integers(5)]) for name in "abc"]
    chart, slope, bend = Chart(parameters, random.choice(9, 2).tolist()), *random.normal(size=(2, 9))
    z = random.normal(size=len(chart.entries))
    assert_allclose(chart.free(chart.user(z)), z, atol=1e-12)

    def value(z):
        return slope @ chart.user(z) + (bend @ chart.user(z)) ** 2 / 2

    gradient, hessian = chart.pull_back(z, slope + bend * (bend @ chart.user(z)), np.outer(bend, bend))
    assert_allclose(gradient, sm.tools.numdiff.approx_fprime(z, value, centered=True), atol=1e-6, rtol=1e-6)
    assert_allclose(hessian, sm.tools.numdiff.approx_hess3(z, value), atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("rows", [30_000, 100_000])
def test_a_large_mixture_takes_few_passes_and_little_memory(rows):
    model, data, _ = drawn("two bells", rows)
    whole, visited = fit_likelihood(replace(model, additive=False), data), []

    def counted(theta, block):
        visited.append(len(block["x"]))
        return model.derivatives(theta, block)

    tracemalloc.start()
    fit = fit_likelihood(replace(model, derivatives=counted), data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * data["x"].nbytes and sum(visited) < 4 * rows + 100_000
    assert_allclose([*np.sort(fit.stderr), fit.loglik], [*np.sort(whole.stderr), whole.loglik], rtol=1e-6)


def test_a_sample_without_a_maximum_does_not_decide_for_the_whole():
    rare = np.isin(np.arange(50_000), [1, 2, 3])
    y = np.arange(50_000) % 2
    fit = fit_likelihood(zoo.LOGISTIC, {"x": np.c_[np.ones(50_000), rare], "y": y})
    assert_allclose(fit.coef, mlebook.fit(rare, y).coef, atol=1e-10)


def test_a_likelihood_that_is_not_a_sum_sees_all_its_rows():
    def derivatives(m, rows):
        n, total, squares = len(rows["x"]), (rows["x"] - m).sum(), ((rows["x"] - m) ** 2).sum()
        bend = 2 * n * total**2 / squares**2 - n**2 / squares
        return -n / 2 * np.log(squares), [n * total / squares], [[bend]]

    model = LogLikelihood(
        [Parameter("m")], lambda *given: derivatives(*given)[0], derivatives, additive=False
    )
    x = np.random.default_rng(0).normal(5, 2, 40_000)
    fit = fit_likelihood(model, {"x": x})
    assert_allclose([fit.coef[0], fit.stderr[0]], [x.mean(), x.std() / 200], rtol=1e-7)
