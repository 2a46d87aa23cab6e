import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup

from mlebook.book import figures
from mlebook.book.display import BUILDING, blocks


@pytest.fixture
def outputs(monkeypatch):
    shown = []
    monkeypatch.setattr(figures, "display", lambda data, **options: shown.append({**data, **options}))
    plt.switch_backend("agg")
    with plt.rc_context():
        figures.use_style()
        yield shown


def draw(slope):
    plt.plot([0, slope])
    return f"Slope {slope}"


def test_a_notebook_gets_the_image_its_alt_text_and_its_caption(outputs):
    draw(1)
    figures.show("It rises.", alt="A line")
    assert outputs[0]["metadata"] == {"image/png": {"alt": "A line"}}
    assert outputs[1]["text/markdown"] == "It rises."
    assert not plt.get_fignums()


def test_a_notebook_gets_each_of_a_steppers_frames_and_the_script_that_steps(outputs):
    figures.stepper(draw, [1, 2, 3], "Three, as [before](#slope).", alt='A "line"')
    shown = BeautifulSoup(outputs[0]["text/html"], "html.parser")
    frames = shown.select(".mle-frames img")
    assert [frame["alt"] for frame in frames] == [f'Slope {slope}. A "line"' for slope in (1, 2, 3)]
    assert len({frame["src"] for frame in frames}) == 3 and shown.script
    assert outputs[1]["text/markdown"] == "Three, as before."


def test_the_book_gets_each_frame(outputs, monkeypatch):
    monkeypatch.setenv(BUILDING, "1")
    figures.stepper(draw, [1, 2, 3], "Three.", alt="A line")
    picture = blocks.from_json(outputs[0]["text/markdown"].splitlines()[1])
    assert (picture.labels, picture.still) == (["Slope 1", "Slope 2", "Slope 3"], 2)
    assert len(set(picture.frames)) == 3


def test_showing_nothing_is_an_error(outputs):
    with pytest.raises(ValueError, match="no figure"):
        figures.show("Nothing.", alt="Nothing")
