"""TOML scenes and the Amiga tracer's files."""

import numpy as np
import pytest
from PIL import Image
from support import raylume, share_within

import raylume as rl

SCENE = """
[materials]
gold = { color = "gold", mirror = 0.5 }
[[objects]]
type = "sphere"
center = [0, 0, 0]
radius = 1
material = "gold"
[[objects]]
type = "mesh"
file = "part.obj"
position = [5, 0, 0]
scale = 2
[[lights]]
type = "sun"
direction = [0, -1, 0]
"""


@pytest.fixture
def load(write):
    write("part.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    return lambda text: rl.load(write("scene.toml", text))


def test_a_scene_with_an_included_mesh(load):
    scene = load(SCENE)
    assert scene.objects[0].materials == (rl.Material("gold", mirror=0.5),)
    assert scene.bounds.tolist() == [[-1, -1, -1], [7, 2, 1]]
    assert scene.lights[0].direction == (0, -1, 0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("radius = 1", "radius = -1", r"line 4: objects\[0\]: radius must be"),
        ("scale = 2", "scal = 2", r"line 13: objects\[1\].scal: .*unknown"),
        ('"sphere"', '"cone"', r"line 5: objects\[0\].type"),
        ("mirror = 0.5", "mirror = 5", "line 3: materials.gold: mirror must be"),
        ('material = "gold"', 'material = "gould"', r"line 8: objects\[0\].material: .*gould"),
        ("[0, -1, 0]", "[0, 0, 0]", r"lights\[0\]: direction"),
        ("part.obj", "lost.obj", "lost.obj: cannot read"),
        ("part.obj", "scene.toml", "included in one another"),
        ("[materials]", "max_depth = 99\n[materials]", "line 2: max_depth"),
    ],
)
def test_a_bad_scene_names_the_key(old, new, message, load):
    with pytest.raises(rl.RaylumeError, match=f"scene.toml: .*{message}"):
        load(SCENE.replace(old, new))


SQUARE = "3DG1\n7\n0 0 0  0 4 0  4 4 0  4 0 0  1 1 0  1 3 0  3 1 0\n"


@pytest.mark.parametrize(
    ("polygons", "colors"),
    [
        ("4 0 1 2 3 28", {(255, 0, 0)}),
        ("4 0 1 2 3 0xff8000", {(0, 128, 255)}),
        ("4 0 1 2 3 -12\n1\n3 4 5 6 10", {(255, 0, 0), (0, 255, 0)}),
        ("3 0 1 2 -12\n3 0 2 3 9\n2 0 1 15", {(255, 0, 0), (0, 0, 255)}),
    ],
)
def test_videoscape_colours_and_details(polygons, colors, write):
    scene = rl.load(write("object", SQUARE + polygons)).replace(lights=[], ambient=1)
    frame = rl.render(scene, size=(40, 40), outputs=("color", "ids"))
    assert set(map(tuple, frame.rgb[frame.ids == 0].tolist())) == colors


@pytest.mark.parametrize(
    ("text", "view", "message"),
    [
        ("GOUR\n3 1", None, "GOUR"),
        ("3DG2\n1", None, "3DG2"),
        (SQUARE + "3 0 1 7 1", None, "polygon 1: an index is out of range"),
        (SQUARE + "3 0 1", None, "cut short"),
        (SQUARE[:20], None, "vertices"),
        (SQUARE + "3 0 1 2 1", "1 2 3", "view: .*14"),
    ],
)
def test_amiga_refusals(text, view, message, write):
    with pytest.raises(rl.RaylumeError, match=message):
        rl.load(write("object", text), view=view and write("view", view))


@pytest.mark.parametrize(
    "pair",
    [
        "scenes/colours front",
        "scenes/colours pitched",
        "scenes/colours half",
        "scenes/teapot front",
        "videoscape/pyramid unit",
    ],
)
def test_amiga_pictures_match_the_references(pair, data, tmp_path):
    (name, view), folder = pair.split(), data / "amiga"
    raylume(
        "render",
        folder / f"{name}.geo",
        "--view",
        folder / f"scenes/{view}.view",
        "-o",
        tmp_path / "a.png",
    )
    ours = np.asarray(Image.open(tmp_path / "a.png"))
    assert ours.shape[:2] == ((200, 320) if view == "half" else (400, 640))
    reference = np.asarray(
        Image.open(folder / f"reference/{name.split('/')[1]}_{view}.png").convert("RGB")
    )
    assert share_within(ours, reference[: len(ours), : ours.shape[1]], 2) > 0.99


def test_any_object_can_be_named_and_turned(write):
    text = """objects = [
{ type = "capsule", start = [0, 0, 0], end = [0, 2, 0], radius = 1, name = "arm", rotation = [0, 0, 90] },
{ type = "cylinder", start = [0, 0, 0], end = [0, 1, 0], radius = 9, visible = false },
]"""
    scene = rl.load(write("scene.toml", text))
    assert [type(shape) for shape in scene.objects] == [rl.Capsule, rl.Cylinder]
    assert scene["arm"] is scene.objects[0]
    assert np.allclose(scene.bounds, [(-2, 0, -1), (2, 2, 1)])
