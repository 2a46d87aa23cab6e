"""The notebook that a student gets, from a book of two small chapters."""

import pytest

from booktools import finishing
from mlebook.book import address

BOOKS = r"""@book{one, author={M{\"u}ller, Ada}, title={Counting}, publisher={Press}, year=1990}
@book{three, author={A. Ash and B. Beech and C. Cedar}, title={Trees}, publisher={Press}, year=2001}"""
SHOW = "\n\n```{{code-cell}} ipython3\n:tags: [hide-input]\nmlebook.{}\n```\n"
LINKS = "[the slope of $g[1]$](#slope:last), [Chapter\n7](07.ipynb#damping), "
LINKS += "[data](../docs/data.md#rows), [it](#own)"


@pytest.fixture
def finish(tmp_path):
    (tmp_path / "references.bib").write_text(BOOKS)
    (tmp_path / "chapters").mkdir()
    (tmp_path / "chapters/07.md").write_text("# Seven" + SHOW.format('derivation("slope")'))

    def cells(prose, shown='derivation("own")', repository="", **options):
        (tmp_path / "_config.yml").write_text(f'repository: {{url: "{repository}"}}')
        (tmp_path / "chapters/01.md").write_text(prose + SHOW.format(shown))
        return {cell.id: cell for cell in finishing.finished(tmp_path / "chapters/01.md", **options).cells}

    return cells


def test_citations_are_spelt_out_and_listed(finish):
    cells = finish("{cite:t}`one` and others {cite:p}`one, three{p. 4}`.")
    assert cells["cell-0"].source == "Müller (1990) and others (Müller, 1990; Ash et al., 2001, p. 4)."
    assert "Counting" in cells["added-references"].source and "Trees" in cells["added-references"].source


def test_links_lead_to_cells_and_to_the_manual(finish):
    assert finish(LINKS)["cell-0"].source == (
        "[the slope of $g[1]$](07.ipynb#cell-id=slope), [Chapter\n7](07.ipynb#cell-id=section-damping), "
        "[data](../docs/data.md#rows), [it](#cell-id=own)"
    )


def test_a_download_has_no_link_to_another_file(finish):
    prose = finish(LINKS, beside_the_rest=False)["cell-0"].source
    assert prose == "the slope of $g[1]$, Chapter\n7, data, [it](#cell-id=own)"


def test_once_published_every_copy_is_the_same_and_links_to_the_site(finish, monkeypatch):
    monkeypatch.setattr(address, "SITE_URL", "https://example.org/mle/")
    cells = finish(LINKS)
    assert cells == finish(LINKS, beside_the_rest=False)
    assert cells["cell-0"].source == (
        "[the slope of $g[1]$](https://example.org/mle/chapters/07.html#slope:last), "
        "[Chapter\n7](https://example.org/mle/chapters/07.html#damping), "
        "[data](https://example.org/mle/docs/data.html#rows), [it](#cell-id=own)"
    )
    assert cells["added-install"].source.endswith("%pip install --quiet https://example.org/mle/mlebook.zip")


def test_code_maths_and_outside_links_are_untouched(finish):
    prose = "`f[0](x)`, $[a](b)$ and [this](https://example.org)"
    assert finish(prose)["cell-0"].source == prose


def test_the_notebook_says_how_to_install_the_package(finish):
    cells = finish("Words.")
    assert "put `mlebook.zip` beside this notebook" in cells["added-note"].source
    assert cells["added-install"].source.endswith("./mlebook.zip")
    cells = finish("Words.", repository="https://github.com/example/book")
    assert "beside" not in cells["added-note"].source
    assert cells["added-install"].source.endswith("git+https://github.com/example/book")


def test_an_exercise_is_followed_by_a_cell_to_answer_in_and_folded_code_stays_folded(finish):
    *_, question, answer = finish("Words.", 'exercise("softplus-code")').values()
    assert question.metadata.jupyter == {"source_hidden": True}
    assert "def my_softplus(z):" in answer.source
    assert answer.source.endswith('mark_answer("softplus-code", my_softplus)')
