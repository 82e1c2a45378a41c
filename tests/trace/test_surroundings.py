"""The light of a level's cells and of a map's lightmaps, on the terrain and on things."""

import bsp_builder
import numpy as np
import pytest
from support import room, share_within

import raylume as rl

GREY = np.full((2, 2, 3), 200, np.uint8)


def seen(scene, eye, target, **options):
    camera = rl.Camera(eye, target)
    return int(rl.render(scene, camera, size=(1, 1), engine="trace", **options).rgb[0, 0, 0])


@pytest.fixture
def level():
    level = rl.GridLevel(room(7, 7), {1: GREY}, floor=GREY, ceiling=GREY, side_shade=0.7)
    level.set_light(5, 3, 0.5)
    level.set_light(3, 5, 0.25)
    return level


def test_terrain_has_the_light_of_the_cell_in_front_of_it(level):
    eye = 3.5, 3.5, 0.5
    assert seen(level, eye, (6, 3.5, 0.5)) == 100
    assert seen(level, eye, (1, 3.5, 0.5)) == 200
    assert seen(level, eye, (3.5, 6, 0.5)) == 35
    assert seen(level, eye, (5.5, 3.5, 0)) == seen(level, eye, (5.5, 3.5, 1)) == 100
    level.ambient = 0.5
    assert seen(level, eye, (6, 3.5, 0.5)) == 50
    level.add(rl.PointLight((4, 3.5, 0.5), intensity=0.5))
    assert seen(level, eye, (6, 3.5, 0.5)) == 150


def test_things_match_the_walls_and_sprites_have_their_cells_light(level):
    box = level.add(rl.Box((5.2, 3.2, 0.2), (5.8, 3.8, 0.8), rl.Material(texture=GREY)))
    middle = 5.5, 3.5, 0.5
    assert seen(level, (3, 3.5, 0.5), middle) == 100
    assert seen(level, (5.5, 2, 0.5), middle) == 70
    assert seen(level, (5.5, 3.5, 0.9), middle) > 100 > seen(level, (5.5, 3.5, 0.1), middle)
    level.remove(box)
    level.add(rl.Sprite(GREY, (5.1, 3.5)))
    assert seen(level, (5, 2, 0.5), (4.8, 3.5, 0.5)) == 100


def test_things_in_a_map_take_the_light_of_the_floor_and_lamps_add(tmp_path):
    def lit(light, style=0, **options):
        (tmp_path / "room.bsp").write_bytes(bsp_builder.room(light=light, style=style))
        world = rl.load(tmp_path / "room.bsp")
        world.add(rl.Box((20, -9, -9), (30, 9, 9), rl.Material(texture=GREY)))
        return world, seen(world, (0, 0, 0), (1, 0, 0), **options)

    assert lit(64)[1] == pytest.approx(200 * 0.5 * 264 / 256, abs=1)
    assert lit(32)[1] == pytest.approx(200 * 0.25 * 264 / 256, abs=1)
    assert lit(64, style=4, time=0.05)[1] == lit(64)[1]
    assert lit(64, style=4, time=0.15)[1] == 20

    dark, wall = lit(0)[0], ((0, 0, 0), (-1, 0, 0))
    assert seen(dark, *wall) == 0
    dark.add(rl.PointLight((0, 0, 0)))
    assert seen(dark, *wall) == pytest.approx(seen(lit(124)[0], *wall), abs=2)
    assert seen(dark, *wall) > 0


def test_a_thing_follows_the_light_as_it_moves_through_a_real_map():
    world = rl.load("example:keep")
    white = rl.Material(texture=np.full((1, 1, 3), 100, np.uint8))
    thing, lights = world.add(rl.Sphere((0, 0, 0), 4, white)), set()
    for camera in world.viewpoints.values():
        thing.center = camera.eye
        lights.add(seen(world, np.add(camera.eye, (6, 0, 0)), camera.eye))
    assert len(lights) > 1


@pytest.mark.parametrize("time", [0, 0.75])
def test_a_map_is_lit_as_the_rasteriser_lights_it(time):
    world = rl.load("example:keep")
    traced, drawn = (
        rl.render(world, size=(320, 200), time=time, engine=engine, outputs=("color", "depth"))
        for engine in ("trace", "raster")
    )
    is_solid = np.isfinite(traced.depth)
    assert share_within(traced.rgb[is_solid], drawn.rgb[is_solid], 16) > 0.8
    assert traced.rgb[is_solid].mean() == pytest.approx(drawn.rgb[is_solid].mean(), rel=0.04)
