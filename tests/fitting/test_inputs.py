import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import mlebook

A, B = [1, 2, 3, 4, 5, 6, 7, 8], [0, 1, 1, 0, 0, 1, 0, 1]
Y = np.array([0, 0, 1, 1, 0, 0, 1, 1])
X = np.array([A, B], dtype=float).T
FRAME = pd.DataFrame({"a": A, "b": B}, index=list("stuvwxyz"))


def with_value(values, value, dtype=object):
    values = np.array(values, dtype=dtype)
    values[2] = value
    return values


@pytest.mark.parametrize(
    "table",
    [
        X.tolist(),
        X.astype(np.uint8),
        X.astype(np.float32),
        X.astype(object),
        X.astype(">f8"),
        np.asfortranarray(X),
        np.ma.array(X),
        np.rec.fromarrays([A, B], names="a,b"),
        {"a": [Decimal(a) for a in A], "b": B},
        FRAME,
        FRAME.astype({"a": float, "b": bool}),
        FRAME.astype({"a": "Int64", "b": "boolean"}),
        FRAME.astype({"a": "Float32", "b": object}),
        pd.DataFrame(X),
        pl.DataFrame({"a": A, "b": [bool(b) for b in B]}),
    ],
)
def test_every_kind_of_table_gives_the_same_fit(table):
    fit, clean = mlebook.fit(table, Y), mlebook.fit(X, Y)
    assert_allclose(fit.coef, clean.coef, rtol=1e-12)
    assert_allclose(fit.predict(table), clean.predict(X), rtol=1e-12)


WORDS = np.where(Y, "yes", "no")


@pytest.mark.parametrize(
    ("y", "positive"),
    [
        (Y.tolist(), 1),
        (Y[:, None], 1),
        (2.0 * Y - 1, 1),
        (Y + 1, 2),
        (Y == 1, True),
        (WORDS, "yes"),
        (WORDS.tolist(), "yes"),
        (pd.Series(WORDS), "yes"),
        (pd.Series(pd.Categorical(WORDS, ["yes", "no", "unused"])), "yes"),
        (pd.Series(Y == 1, dtype="boolean"), True),
        (pd.DataFrame({"y": Y}), 1),
        (pl.Series(WORDS), "yes"),
        (pl.Series(WORDS).cast(pl.Categorical), "yes"),
        (pl.DataFrame({"y": Y}), 1),
    ],
)
def test_every_kind_of_label_gives_the_same_fit(y, positive):
    fit = mlebook.fit(X, y)
    assert_allclose(fit.coef, mlebook.fit(X, Y).coef, rtol=1e-12)
    assert f"The positive class is {positive}" in str(fit)
    assert (fit.predict(X, "class") == positive).tolist() == (fit.predict(X) > 0.5).tolist()


@pytest.mark.parametrize("x", [A, range(1, 9), FRAME["a"], pl.Series("a", A)])
def test_one_dimension_is_one_column(x):
    assert_allclose(mlebook.fit(x, Y).coef, mlebook.fit(X[:, :1], Y).coef)


def test_small_integer_types_do_not_overflow():
    x, y = np.array([200, 250, 100, 30], np.uint8), np.array([255, 254, 90, 7], np.uint8)
    for family in ("poisson", "gaussian"):
        fit, clean = (
            mlebook.fit(x, y, family, weights=y),
            mlebook.fit(1.0 * x, 1.0 * y, family, weights=1.0 * y),
        )
        assert_allclose([*fit.coef, fit.loglik], [*clean.coef, clean.loglik])


def test_inputs_are_never_written_to(family, simulate):
    X, y = simulate(family)
    arrays = X + 100, y.astype(float), np.ones(80), np.zeros((80, 2) if family == "softmax" else 80)
    for array in arrays:
        array.flags.writeable = False
    fit = mlebook.fit(*arrays[:2], family, weights=arrays[2], offset=arrays[3])
    assert_allclose(fit.predict(arrays[0], offset=arrays[3]), mlebook.fit(X, y, family).predict(X), rtol=1e-9)


@pytest.mark.parametrize(
    ("table", "y", "options", "message"),
    [
        (with_value(X, [1, np.nan], float), Y, {}, "'x2' of X has missing or infinite values in row 2"),
        (with_value(X, np.inf, float), Y, {"family": "gaussian"}, "'x1' .* row 2.*Also check column 'x2'"),
        (with_value(X, np.inf, float), Y, {"penalty": 1}, "infinite values in row 2"),
        (with_value(X, np.nan, float), Y, {"weights": with_value([1] * 8, 0)}, "row 2"),
        (with_value(X, [None, 1]).tolist(), Y, {}, "'x1' of X has missing values in row 2"),
        (with_value(A, 10**400).tolist(), Y, {}, "too large for a float in row 2"),
        (np.ma.masked_equal(X, 3), Y, {}, "'x1' of X has missing values in row 2"),
        (FRAME.assign(b=with_value(B, np.nan, float)), Y, {}, "'b' .* row 'u'"),
        (FRAME.assign(b=pd.array(with_value(B, None), "Int64")), Y, {}, "'b' of X has missing.* row 'u'"),
        (FRAME.assign(b=pd.array(with_value(Y == 1, None), "boolean")), Y, {}, "'b' of X has missing"),
        (pl.DataFrame({"a": [None, *A[1:]]}), Y, {}, "'a' of X has missing.* row 0"),
        (FRAME.assign(a=with_value(A, "n/a")), Y, {}, "'a' of X has text in row 'u'"),
        (X.astype(str), Y, {}, "text"),
        (FRAME.assign(a=pd.to_datetime(A)), Y, {}, "'a' of X holds dates"),
        (FRAME.assign(a=pd.to_datetime(A, utc=True)), Y, {}, "'a' of X holds dates"),
        ({"a": [datetime.date(2020, 1, day) for day in A]}, Y, {}, "'a' of X holds dates"),
        (X + 1j, Y, {}, "complex"),
        (FRAME.set_axis(["a", "a"], axis=1), Y, {}, "repeats the name 'a'"),
        (FRAME.assign(intercept=1), Y, {}, "intercept=False"),
        ({"a": A, "b": B[1:]}, Y, {}, "'b' of X has 7 rows"),
        ({"a": FRAME["a"], "b": FRAME["b"][::-1]}, Y, {}, "different index"),
        ([[1, 2], [3]], [0, 1], {}, "differ in length"),
        (sparse.csr_array(X), Y, {}, "toarray"),
        (np.zeros((8, 2, 2)), Y, {}, "3 dimensions"),
        ("data.csv", Y, {}, "type str"),
        (np.empty((0, 2)), [], {}, "no rows"),
        (np.zeros((8, 5000)), Y, {"penalty": 1}, "5,001 coefficients"),
        (X, Y[1:], {}, "X has 8 rows but y has 7"),
        (X, np.c_[Y, 1 - Y], {}, "single column"),
        (FRAME, pd.Series(Y, index=list("tsuvwxyz")), {}, "X and y differ at positions 0 and 1"),
        (X, pd.Series(Y), {"weights": FRAME["a"]}, "indexes of y and weights"),
        (FRAME, Y, {"offset": pd.Series(A)}, "indexes of X and offset"),
        (X, with_value(WORDS, np.nan).tolist(), {}, "y has missing values in row 2"),
        (X, with_value(WORDS, ""), {}, "y has missing values in row 2"),
        (X, np.ma.masked_equal(A, 3), {"family": "gaussian"}, "y has missing values in row 2"),
        (X, with_value(WORDS, "yes "), {"family": "softmax"}, "differ only by spaces"),
        (X, with_value(WORDS, 1), {}, "'int' and 'str'"),
        (X, with_value(Y, 2), {}, "classes 0, 1 and 2.*softmax"),
        (X, np.ones(8), {}, "only the class 1"),
        (X, Y, {"weights": Y}, "only the class 1"),
        (X, Y / 2, {}, "fractions in rows 2, 3, 6 and 7.*weights"),
        (X, 1.5 * Y, {"weights": A}, r"outside \[0, 1\]"),
        (X, Y + 0.5, {"family": "softmax"}, "fractions"),
        (np.arange(101), np.arange(101), {"family": "softmax"}, "101 classes"),
        (X, with_value(A, -1), {"family": "poisson"}, "negative values in row 2"),
        (X, with_value(A, 0.5), {"family": "poisson"}, "fractions in row 2.*offset"),
        (X, 0 * Y, {"family": "poisson"}, "Every count"),
        (X, WORDS, {"family": "gaussian"}, "y has text"),
        (X, 1e-200 * Y, {"family": "gaussian"}, "units"),
        (X, 1e200 * Y, {"family": "gaussian"}, "units"),
        (X[:3], A[:3], {"family": "gaussian"}, "nothing to estimate the variance"),
        (
            X,
            Y,
            {"family": "gaussian", "weights": [1 / 8] * 8, "weighting": "counts"},
            "as many times as its weight",
        ),
        (X, Y, {"weights": with_value(A, -1)}, "weights has negative values in row 2"),
        (X, Y, {"weights": 0 * Y}, "Every weight is 0"),
        (X, Y, {"offset": with_value(A, -np.inf, float)}, "offset has missing or infinite values in row 2"),
        (X, np.arange(8) % 3, {"family": "softmax", "offset": A}, r"has \(8, 2\)"),
        (X, Y, {"family": "binomial"}, "'logistic'"),
        (X, Y, {"penalty": -1}, "0 or more"),
        (X, Y, {"penalty": "l2"}, "0 or more"),
        (X, Y, {"penalty": np.nan}, "0 or more"),
    ],
)
def test_bad_input_is_refused_with_its_reason(table, y, options, message):
    with pytest.raises(mlebook.FitError, match=message) as caught:
        mlebook.fit(table, y, **options)
    assert type(caught.value) is mlebook.FitError


def test_predict_matches_columns_by_name():
    fit = mlebook.fit(FRAME, Y)
    expected = fit.predict(X)
    for table in (
        FRAME[["b", "a"]],
        FRAME.assign(note=WORDS),
        pl.DataFrame({"b": B, "a": A}),
        {"b": B, "a": A},
    ):
        assert_allclose(fit.predict(table), expected)
    for row in (FRAME[["b", "a"]].iloc[2], X[2], {"b": B[2], "a": A[2]}):
        assert_allclose(fit.predict(row), expected[2:3])
    assert fit.predict(FRAME[:0]).shape == (0,)


def test_labelled_rows_are_matched_by_name():
    fit, swapped = mlebook.fit(FRAME, Y), FRAME[["b", "a"]]
    series = [swapped.iloc[0], *(row for _, row in FRAME[1:].iterrows())]
    for rows in (series, swapped.to_dict("records"), list(swapped.itertuples()), list(swapped.to_records())):
        assert_allclose(fit.predict(rows), fit.predict(X))
        assert_allclose(fit.predict(rows[2]), fit.predict(X)[2:3])
    assert_allclose(mlebook.fit(series, Y).coef, fit.coef[[0, 2, 1]])
    with pytest.raises(mlebook.FitError, match="Some rows of X have labels"):
        fit.predict([[1, 0], swapped.iloc[0]])


def test_a_series_is_a_row_or_a_column_as_its_labels_say():
    fit = mlebook.fit(FRAME[["a"]], Y)
    assert_allclose(fit.predict(FRAME.iloc[2]), fit.predict(A)[2:3])
    assert_allclose(fit.predict(FRAME["a"]), fit.predict(A))


def test_one_offset_serves_every_row(family, simulate):
    X, y = simulate(family)
    fit, plain = mlebook.fit(X, y, family, offset=0.5), mlebook.fit(X, y, family)
    assert_allclose(fit.predict(X, offset=0.5), plain.predict(X), atol=1e-9)
    lone = [0.5, 0.5] if family == "softmax" else np.float64(0.5)
    assert_allclose(fit.predict(X[0], offset=lone), plain.predict(X[:1]), atol=1e-9)


def test_one_column_is_predicted_at_a_number():
    fit = mlebook.fit(A, Y)
    assert_allclose(fit.predict(3), fit.predict(A)[2:3])


@pytest.mark.parametrize(
    ("fitted", "options", "new", "message"),
    [
        (FRAME, {}, FRAME[["a"]], "lacks the column 'b'"),
        (FRAME["a"], {}, FRAME["b"], "the column 'b'"),
        (X, {}, X[:, :1], "1 columns"),
        (X, {}, [[1, np.nan]], "missing"),
        (X, {"offset": B}, X, "Pass the offset"),
    ],
)
def test_predict_refuses(fitted, options, new, message):
    with pytest.raises(mlebook.FitError, match=message):
        mlebook.fit(fitted, Y, **options).predict(new)
