"""Text grids and TOML levels."""

import pytest
from support import noise_texture, png

import raylume as rl


@pytest.mark.parametrize(
    "text",
    [
        "121\n103\n",
        "1,2,1\n1,0,3",
        "1 2 1\n1 . 3\n",
        "\ufeff1;2;1;\r\n\r\n1;0;3;\r\n;;;\r\n",
        '"1"\t"2"\t"1"\n  1, 0,  3  \n\n',
        "121\r1.3\r",
        "sep=;\r\n1;2;1\r\n1;0;3",
        "1.0 2.0 1.000e+00\n1 0.0 3",
    ],
)
def test_a_grid_as_people_type_it(text, write):
    assert rl.load(write("a level.CSV", text)).cells.tolist() == [[1, 2, 1], [1, 0, 3]]


LEVEL = '''
map = """
#####
#.D2#
#b..#
"""
floor = 'Art\\Floor.PNG'
[start]
position = [2.5, 0.5]
yaw = 90
[legend]
"#" = { wall = [9, 8, 7], height = 2 }
D = { door = "brown", open = 0.25 }
b = { sprite = { texture = "art/floor.png" }, ceiling = false }
[[sprites]]
texture = "red"
position = [1, 1]
[[sprites]]
texture = ["red", "blue"]
position = [3, 1]
[fog]
end = 9
'''


def test_a_toml_level(write):
    write("art/floor.png", png(noise_texture(1)))
    level = rl.load(write("level.toml", LEVEL.replace("\n", "\r\n")))
    assert level.cells.tolist() == [[1] * 5, [1, 0, 0, 2, 1], [1, 0, 0, 0, 1]]
    assert level.walls[1] == rl.Wall((9, 8, 7), 2)
    assert [(door.cell, door.open) for door in level.doors] == [((2, 1), 0.25)]
    assert [sprite.position for sprite in level.sprites] == [(1.5, 0.5), (1, 1), (3, 1)]
    assert (level.ceiling.cells == 0).sum() == 1
    assert (level.camera.eye, level.camera.target, level.fog.end) == (
        (2.5, 0.5, 0.5),
        (2.5, 1.5, 0.5),
        9,
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("#.D2#", "#.D#", "line 4: this row has 4 cells and the first has 5"),
        ("#b..#", "#b.?#", r"line 5: cell 4: unknown symbol '\?'"),
        ('"art/floor.png"', '"gone.png"', "line 14: legend.b: .*gone.png: cannot read"),
        ("[2.5, 0.5]", "[0.5, 1.5]", r"line 8: start: .*inside a wall: cell \(0, 1\)"),
        ("yaw = 90", "yew = 90", "line 10: start.yew: .*unknown field"),
        ("position = [3, 1]", 'position = "here"', r"line 20: sprites\[1\].position: Expected"),
        ("open = 0.25", "open = 3", "line 13: legend.D: open must be a number from 0 to 1"),
        ("end = 9", "end = ", "not valid TOML.*line 22"),
        ("#####\n#.D2#\n#b..#", "", "line 3: the map has no cells"),
        ('"brown"', '"//host/share/a.png"', "network address"),
    ],
)
def test_a_bad_level_names_the_file_the_line_and_the_cause(old, new, message, write):
    write("art/floor.png", png(noise_texture(1)))
    with pytest.raises(rl.RaylumeError, match=f"level.toml: .*{message}"):
        rl.load(write("level.toml", LEVEL.replace(old, new)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("1,1,1\n1,,1", "line 2: cell 2: nothing is written"),
        ("####\n#  #", "line 1: .*write . for an empty one"),
        ("11\n11".encode("utf-16"), "save the file as UTF-8"),
        ("1" * 5000, "past the limit"),
    ],
)
def test_a_bad_grid_names_the_cause(content, message, write):
    with pytest.raises(rl.RaylumeError, match=f"grid.txt: .*{message}"):
        rl.load(write("grid.txt", content))


@pytest.mark.parametrize(
    "cells", [[], [[]], [1, 2], [[1, 2], [3]], [[-1]], [[0.5]], [["a"]], [[1 << 20]]]
)
def test_bad_cells_are_refused(cells):
    with pytest.raises(rl.RaylumeError, match="cells"):
        rl.GridLevel(cells)


def test_a_level_can_have_lights_and_walls_that_slide_or_animate(write):
    text = """map = "####\\n#.dS\\n#W##"
ambient = 0.5
lights = [{ position = [1.5, 1.5, 0.5], falloff = 2, name = "torch" }]
[legend]
W = { wall = ["red", "blue"], fps = 4 }
S = { wall = [10, 20, 30], slides = [0, -1] }
d = { light = 0.25 }"""
    level = rl.load(write("level.toml", text))
    (secret,), flicker = level.sliding_walls, level.walls[level.wall_at(1, 0)].texture
    assert (secret.cell, secret.direction, level.wall_at(3, 1)) == ((3, 1), (0, -1), 0)
    assert (len(flicker.frames), flicker.fps, level["torch"].falloff) == (2, 4, 2)
    assert level.light_levels[1].tolist() == [1, 1, 0.25, 1] and level.ambient.rgb == (0.5,) * 3
    with pytest.raises(rl.RaylumeError, match=r"legend.*needs `fps`"):
        rl.load(write("level.toml", text.replace(", fps = 4", "")))
