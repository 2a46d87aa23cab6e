from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.datasets

import mlebook
from booktools import ROOT
from mlebook.book.datasets import FOLDER

NAMES = sorted(path.stem for path in FOLDER.glob("*.csv"))


def documentation(name):
    page = (ROOT / "docs" / "data.md").read_text(encoding="utf-8")
    return " ".join(page.split(f"## {name}\n")[1].split("## ")[0].split())


@pytest.fixture(scope="module")
def full_rand_file():
    return pd.read_csv(Path(statsmodels.datasets.randhie.__file__).with_name("src") / "randhie.csv")


@pytest.mark.parametrize("name", [name for name in NAMES if name != "randhie_people"])
def test_each_set_is_statsmodels_public_domain_one(name):
    original = getattr(statsmodels.datasets, name)
    assert "public domain" in original.COPYRIGHT.lower()
    ours, theirs = mlebook.dataset(name), original.load_pandas().data
    np.testing.assert_allclose(ours[theirs.columns], theirs, rtol=1e-15)


@pytest.mark.parametrize("name", NAMES)
def test_each_column_is_documented(name):
    assert [column for column in mlebook.dataset(name) if f"`{column}`" not in documentation(name)] == []


def test_randhie_has_no_column_that_would_slip_in_as_a_feature():
    pd.testing.assert_frame_equal(
        mlebook.dataset("randhie"), statsmodels.datasets.randhie.load_pandas().data, check_dtype=False
    )


def test_the_rand_people_line_up_with_their_records(full_rand_file):
    joined = mlebook.dataset("randhie").join(mlebook.dataset("randhie_people")).drop(columns="lncoins")
    pd.testing.assert_frame_equal(joined, full_rand_file[joined.columns])


def test_what_the_manual_says_of_the_rand_records(full_rand_file):
    rows, text = full_rand_file, documentation("randhie")
    deductible, shared = rows.query("idp == 1"), rows.query("idp == 0 and coins > 0")
    for words in [
        f"{len(rows):,} person-years",
        f"{rows['zper'].nunique():,} people",
        f"${rows['mdeoff'].max():,.0f} at most",
        f"positive in {(deductible['fmde'] > 0).sum():,} of the {len(deductible):,} rows",
        f"a fraction in {(rows['physlm'] % 1 > 0).sum():,} rows",
        f"from 0 to {rows['disea'].max()}",
    ]:
        assert words in text
    assert rows.groupby("zper").size().isin([3, 5]).mean() > 0.5
    assert set(shared["coins"]) == {25, 50, 95} and set(deductible["coins"]) == {0, 100}
    np.testing.assert_allclose(np.expm1(mlebook.dataset("randhie")["lncoins"]), rows["coins"], atol=1e-3)
    bill = np.maximum(1, shared["mdeoff"] / (shared["coins"] / 100))
    np.testing.assert_allclose(shared["fmde"], np.log(bill), atol=1e-4)
    assert (rows.query("idp == 0 and coins == 0")["fmde"] == 0).all()
    children = rows.query("xage < 14")
    assert (children.groupby("site")["disea"].transform("median") == children["disea"]).mean() > 0.99


def test_what_the_manual_says_of_the_other_sets():
    assert mlebook.dataset("anes96")["income"].is_monotonic_increasing
    assert mlebook.dataset("strikes")["iprod"].nunique() == len(range(1968, 1977))


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(LookupError, match="anes96, engel"):
        mlebook.dataset("../iris")
