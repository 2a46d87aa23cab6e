"""These tests read what `make site` built."""

import pytest
from playwright.sync_api import expect

from booktools import ROOT, browser

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def chromium():
    with browser.chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def site():
    assert (ROOT / "_build" / "site").is_dir(), "run `make site` first"
    with browser.serve(ROOT / "_build" / "site") as address:
        yield address


@pytest.fixture
def page(chromium, site):
    """A tab with the network refused. A test fails if anything goes wrong in it."""
    with browser.tab(chromium, site) as (tab, faults):
        yield tab
    assert faults == []
