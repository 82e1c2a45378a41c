"""What users stored with version 0.1.0 opens whole. The files in tests/released never change."""

from pathlib import Path

import numpy as np
import platformdirs
import pytest
from PIL import Image
from support import share_within

import raylume as rl
from raylume.hosts.catalogue import find_game
from raylume.hosts.scores import best_score
from raylume.scenes.textures import as_texture

pytestmark = pytest.mark.filterwarnings("error::raylume.RaylumeWarning")
RELEASED = Path(__file__).parents[1] / "released"
QUARTERS = as_texture(RELEASED / "quarters.png")


def assert_has(thing, **wanted):
    assert {name: getattr(thing, name) for name in wanted} == wanted


def test_a_packed_map_draws_as_it_did():
    wanted = np.asarray(Image.open(RELEASED / "keep-v1.png").convert("RGB"))
    frame = rl.render(rl.load(RELEASED / "keep-v1.rlm"), size=wanted.shape[1::-1])
    assert share_within(frame.rgb, wanted, 2) > 0.995


def test_a_best_score_is_found(monkeypatch):
    monkeypatch.setattr(platformdirs, "user_data_dir", {"raylume": str(RELEASED)}.get)
    assert best_score(find_game("ski").title) == 1234


def test_text_grids():
    assert rl.load(RELEASED / "excel.csv").cells.tolist() == [[1, 2, 3, 7], [1, 0, 0, 7], [1] * 4]
    assert rl.load(RELEASED / "grid.txt").cells.tolist() == [[1] * 4, [1, 0, 0, 2], [1] * 4]


def test_a_level():
    level = rl.load(RELEASED / "level.toml")
    assert level.cells[1:3].tolist() == [[1, 0, 0, 1, 0, 0, 1], [1, 0, 0, 0, 0, 0, 2]]
    assert_has(level, sky=as_texture("navy"), side_shade=0.5, ceiling_height=2)
    assert_has(level, fog=rl.Fog("navy", 1, 10))
    assert_has(level.walls[1], texture=QUARTERS, height=1)
    assert_has(level.walls[2], texture=as_texture("#102030"), height=0.5)
    assert_has(*level.doors, texture=as_texture("saddlebrown"), cell=(3, 1), open=0.25)
    floors = [level.floor.textures[number] for number in level.floor.cells[1, 1:3]]
    assert floors == [as_texture("dimgray"), as_texture("navy")]
    assert level.ceiling.textures[level.ceiling.cells[1, 1]] == QUARTERS
    assert level.ceiling.cells[1, 2] == 0
    coin, guard = level.sprites
    assert_has(coin, textures=(as_texture("gold"),), position=(2.5, 2.5), height=0.25)
    assert_has(guard, position=(5.5, 1.5), height=0.75, elevation=0.125, facing=45, fps=3)
    assert guard.directions == 2 and guard.textures[3] == QUARTERS
    assert level.camera.fov == 80 and level.camera.eye[:2] == (1.5, 1.5)
    assert level.camera.target[:2] == pytest.approx((1.5, 2.5))


def test_a_scene():
    scene = rl.load(RELEASED / "scene.toml")
    assert_has(scene, transparent=True, max_depth=3, encoding="linear", shadow_strength=0.5)
    assert_has(scene, sky=rl.Sky("#2f62c8", "#bcd6f4", "black", panorama=QUARTERS))
    assert_has(scene, fog=rl.Fog("white", 5, 50), size=(800, 450), up=(0, 1, 0))
    assert scene.ambient == rl.Scene([], ambient=0.25).ambient
    assert_has(scene.camera, eye=(0, 2, 6), target=(0, 1, 0), fov=50, fov_y=30, near=0.125)
    assert_has(scene.camera, shift=(0.5, 0), fits=False)
    sun, lamp = scene.lights
    assert_has(sun, direction=(0, -1, 0), intensity=0.5, shadows=False)
    assert_has(lamp, position=(1, 5, 2), falloff=4, follows_camera=True)

    tiles = rl.Material(
        rl.Checker("white", "navy", 2), mirror=rl.Checker(0.25, 0.0, 2), mirror_adds=True
    )
    glass = rl.Material(glass=0.75, ior=1.25, highlight=0.5, shininess=90, casts_shadow=False)
    poster = rl.Material(
        texture=QUARTERS,
        texture_size=2,
        pixelated=True,
        alpha="blend",
        opacity=0.5,
        emission="maroon",
        unlit=True,
        one_sided=True,
    )
    plane, sphere, box, triangle, quad = scene.objects
    assert_has(plane, point=(0, 0, 0), normal=(0, 1, 0), materials=(tiles,))
    assert_has(sphere, center=(0, 1, 0), radius=0.5, materials=(glass,))
    plain = rl.Material("red"), rl.Material((0.5, 0.5, 0.5)), rl.Material(texture=QUARTERS)
    assert_has(box, low=(1, 0, 0), high=(2, 1, 1))
    assert box.materials == (poster, *plain, rl.Material("gold"), tiles)
    assert len(triangle.geometry.faces) == 1 and len(quad.geometry.faces) == 2
    assert quad.materials == (poster,) and quad.geometry.normals is not None
    assert np.allclose(quad.matrix[:3], [[0, -2, 0, 0], [2, 0, 0, 0], [0, 0, 2, -3]])
    keys = [(key.time, key.subject) for key in scene.keys]
    assert keys == [(0, plane), (2, plane), (1, lamp), (0, "camera"), (2, "camera")]
