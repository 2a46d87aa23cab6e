"""Categorical columns and responses, and designs made by formulaic."""

import formulaic
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import mlebook

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "plan": RANDOM.choice(["free", "shared", "capped"], 120),
        "age": RANDOM.uniform(20, 70, 120),
        "site": RANDOM.choice(["north", "south"], 120),
    }
)
Y = RANDOM.poisson(np.exp(0.02 * FRAME["age"] + (FRAME["plan"] == "free")))
ORDER = ["shared", "unused", "free", "capped"]


def peer(formula, frame=FRAME):
    return smf.poisson(formula, frame.assign(y=Y)).fit(disp=False, tol=1e-12)


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.astype({"plan": "category", "site": object}),
        FRAME.to_dict("list"),
        FRAME.to_dict("records"),
        pl.DataFrame(FRAME.to_dict("list")),
        pl.DataFrame(FRAME.to_dict("list")).cast({"plan": pl.Categorical}),
    ],
)
def test_each_level_after_the_first_gets_a_column(table):
    fit, theirs = mlebook.fit(table, Y, "poisson"), peer("y ~ plan + age + site")
    assert fit.names == ["intercept", "plan[free]", "plan[shared]", "age", "site[south]"]
    assert_allclose([fit.coef, fit.stderr], np.array([theirs.params, theirs.bse])[:, [0, 1, 2, 4, 3]], 1e-6)
    assert_allclose(fit.predict(table), theirs.predict(), rtol=1e-9)
    assert_allclose(fit.lr_test("plan")[:2], [2 * (theirs.llf - peer("y ~ age + site").llf), 2], rtol=1e-8)
    assert "Each level of plan is compared with capped" in str(fit)


@pytest.mark.parametrize(
    "plan",
    [
        pd.Series(pd.Categorical(FRAME["plan"], ORDER), name="plan"),
        pl.Series("plan", FRAME["plan"].tolist(), pl.Enum(ORDER)),
    ],
)
def test_declared_levels_keep_their_order(plan):
    assert mlebook.fit(plan, Y, "poisson").names == ["intercept", "plan[free]", "plan[capped]"]


def test_numbers_can_be_declared_categories():
    band = (FRAME["age"] // 20).astype(int).astype("category")
    fit = mlebook.fit(band, Y, "poisson")
    assert_allclose(fit.predict([3, 1.0]), [Y[band == 3].mean(), Y[band == 1].mean()])


def test_without_an_intercept_the_first_column_has_every_level():
    fit = mlebook.fit(FRAME, Y, "poisson", intercept=False)
    assert fit.names == ["plan[capped]", "plan[free]", "plan[shared]", "age", "site[south]"]
    assert_allclose(fit.lr_test()[:2], [peer("y ~ plan + age + site").llr, 4], rtol=1e-6)


def test_new_rows_are_coded_as_the_old_ones_were():
    fit = mlebook.fit(FRAME, Y, "poisson")
    expected, row = fit.predict(FRAME)[7:8], FRAME.iloc[7]
    recoded = FRAME[7:8].astype({"plan": pd.CategoricalDtype(ORDER)})
    for new in (row, row.to_dict(), row.tolist(), [row.tolist()], recoded, FRAME[7:8].iloc[:, ::-1]):
        assert_allclose(fit.predict(new), expected)
    with pytest.raises(mlebook.FitError, match=r"new level 'gold' in row 0.*'capped', 'free' and 'shared'"):
        fit.predict({**row, "plan": "gold"})


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["1,5", "2,5"] * 60, "has text"),
        (["$1,200", "n/a"] * 60, "has text"),
        (["2020-01-31", "2021-01-31"] * 60, "has text"),
        (["a", "a ", "b"] * 40, "only by spaces"),
        (["a", "", "b"] * 40, "missing values in rows 1, 4"),
        (pd.Categorical(["a", None, "b"] * 40), "missing values in rows 1, 4"),
        (["a"] * 120, "only the level 'a'"),
    ],
)
def test_text_that_is_not_plainly_a_category_is_refused(column, message):
    with pytest.raises(mlebook.FitError, match=message):
        mlebook.fit(FRAME.assign(site=column), Y, "poisson")


def test_a_column_of_identifiers_is_refused_before_it_is_expanded():
    with pytest.raises(mlebook.FitError, match="100,000 levels"):
        mlebook.fit({"id": [f"person {k}" for k in range(100_000)]}, np.arange(100_000) % 2)


@pytest.mark.parametrize("levels", [["low", "high"], [2, 1], [True, False], ["low", "medium", "high"]])
def test_an_ordered_response_keeps_its_order(levels):
    codes, family = Y % len(levels), "logistic" if len(levels) == 2 else "softmax"
    labels, clean = [levels[code] for code in codes], mlebook.fit(FRAME, codes, family)
    ordered = pd.Categorical(labels, levels, ordered=True)
    forms = [ordered, pd.Series(ordered), pd.DataFrame({"y": ordered})]
    if isinstance(levels[0], str):
        forms.append(pl.Series(labels, dtype=pl.Enum(["unused", *levels])))
    for y in forms:
        fit = mlebook.fit(FRAME, y, family)
        assert_allclose(fit.coef, clean.coef)
        assert list(fit.predict(FRAME, "class")) == [levels[code] for code in clean.predict(FRAME, "class")]


def test_formulaic_feeds_fit():
    formula = "y ~ plan * age + np.log(age)"
    y, X = formulaic.model_matrix(formula, FRAME.assign(y=Y))
    fit, theirs = mlebook.fit(X, y, "poisson", intercept=False), peer(formula)
    assert_allclose(fit.coef, theirs.params[fit.names], rtol=1e-7)
    assert_allclose(fit.lr_test()[:2], [theirs.llr, theirs.df_model], rtol=1e-6)
    assert_allclose(fit.predict(X.model_spec.get_model_matrix(FRAME[:5])), theirs.predict()[:5], rtol=1e-8)
