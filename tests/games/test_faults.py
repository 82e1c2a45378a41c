"""A wrong index in a user's rules is an error that names its line, in every host."""

from pathlib import Path

import gymnasium
import pytest
from browser import until, visit
from support import raylume

from raylume import RaylumeError
from raylume.games.session import Session
from raylume.hosts.catalogue import find_game

TUTORIAL = (Path(__file__).parents[2] / "examples/catch.py").read_text()
LINE = TUTORIAL[: TUTORIAL.index("world.bodies[2]")].count("\n") + 1
MESSAGE = (
    f"wrong.py, line {LINE}, in pose: an index is 7, but it must be at least 0 and less than 3"
)


@pytest.fixture
def wrong(write):
    return str(write("wrong.py", TUTORIAL.replace("world.bodies[2]", "world.bodies[7]")))


def first_frame(path):
    session = Session(find_game(str(path)), (64, 40))
    session.devices["seconds"] = 0.1
    return session.frame()


def test_in_a_window(wrong):
    with pytest.raises(RaylumeError, match=MESSAGE):
        first_frame(wrong)


def test_a_place_that_is_not_a_number_never_reaches_an_engine(write):
    text = TUTORIAL.replace("Vec3(state.tray, 0.1, 0)", "Vec3(state.tray, 1e999, 0)")
    with pytest.raises(RaylumeError, match="left object 2 at NaN or infinity"):
        first_frame(write("far.py", text))


@pytest.mark.thorough
def test_in_gymnasium(wrong):
    with pytest.raises(RaylumeError, match=MESSAGE):
        gymnasium.make_vec("raylume/Game-v0", 8, game=wrong).reset()


@pytest.mark.thorough
def test_in_a_page(wrong, page, tmp_path):
    assert raylume("export", wrong, "-o", tmp_path / "wrong.html").returncode == 0
    visit(page, tmp_path / "wrong.html")
    page.evaluate("void advance(2)")  # The second frame never comes.
    until(page, "document.getElementById('notice').textContent.includes('stopped')")
    assert page.text_content("#notice").endswith(f": {MESSAGE}")
    assert str(tmp_path) not in (tmp_path / "wrong.html").read_text()
