"""Ambient light, cells' light levels, lamps and their shadows."""

import numpy as np
import pytest
from grid_oracle import light_at, random_level, random_view, rays_of
from support import GEOMETRY, noise_texture, room

import raylume as rl


def draw(level, eye, yaw, pitch=0, fov=80, size=(320, 200), **options):
    camera = rl.Camera.from_angles(eye, yaw, pitch, fov=fov)
    return rl.render(level, camera, size=size, outputs=GEOMETRY, **options)


def view_into(level, seed):
    (x, y, z), *_ = random_view(level, seed)
    to_x, to_y = np.divide(level.cells.shape[::-1], 2) - (x, y)
    return (x, y, z), np.degrees(np.arctan2(to_y, to_x)), -10 * z, 90


def errors(level, light_up, view, size):
    """In levels, for a sample of the pixels that show the level itself."""
    plain = draw(level, *view, size)
    light_up()
    frame, shows = draw(level, *view, size), (plain.ids >= 0)
    for sprite in level.sprites:
        shows &= plain.ids != level.id_of(sprite)
    np.testing.assert_array_equal(frame.rgba[plain.ids < 0], plain.rgba[plain.ids < 0])
    assert (frame.rgba[..., 3] == 255).all()
    shows &= np.random.default_rng(0).random(shows.shape) < 2000 / shows.sum()
    points = view[0] + rays_of(*view[1:], size)[2][shows] * plain.depth[shows, None]
    expected = np.minimum(plain.rgb[shows] * light_at(level, points, plain.normals[shows]), 255)
    return np.abs(frame.rgb[shows] - expected).max(axis=-1)


@pytest.mark.parametrize("seed", range(24))
def test_each_surface_has_the_ambient_times_its_cells_level(seed):
    level, random = random_level(seed), np.random.default_rng(seed)
    level.cells = (
        np.pad(level.cells[1:-1, 1:-1], 1) if min(level.cells.shape) > 2 else 0 * level.cells
    )
    for block in level.sliding_walls:
        level.remove(block)

    def light_up():
        level.ambient = (1.0, 0.6, 0.3)
        level.light_levels = random.uniform(0, 2, level.cells.shape)

    wrong = errors(level, light_up, view_into(level, seed), (131, 70)) > 2.5
    assert wrong.mean() < 0.01


@pytest.mark.parametrize("seed", range(24))
def test_lamps_and_their_shadows_are_near_those_of_brute_force(seed):
    level, random = random_level(seed), np.random.default_rng(seed)

    def light_up():
        level.ambient = 0.2
        for number in range(3):
            at = *random.uniform(0, level.cells.shape[::-1]), random.uniform(0.2, 0.9)
            color, falloff = tuple(random.uniform(0.3, 1, 3)), [None, 1, 3][number]
            level.add(rl.PointLight(at, color, 0.6, falloff=falloff, shadows=seed % 8 > 0))
        level.add(rl.Sun((*random.uniform(-1, 1, 2), -1), intensity=0.3))
        level.add(rl.PointLight((1, 1, 0.5), intensity=9, visible=False))

    error = errors(level, light_up, view_into(level, seed), [(160, 100), (701, 300)][seed % 2])
    assert np.median(error) < 2.5 and error.mean() < 5  # The edges of shadows are blurred.


def test_light_may_be_brighter_than_2():
    level = rl.GridLevel(room(7, 7), {1: (40, 30, 20)}, (30, 30, 40), (20, 40, 30))

    def light_up():
        level.ambient, level.light_levels = (2.5, 2.5, 2.5), 1.25
        level.add(rl.PointLight((4, 3.5, 0.5), intensity=3))

    assert np.percentile(errors(level, light_up, ((1.5, 3, 0.5), 10, 0, 80), (320, 200)), 95) < 7


@pytest.mark.parametrize("blocker", ["wall", "door", "sliding wall"])
@pytest.mark.parametrize("size", [(64, 48), (700, 300)])
def test_no_light_comes_through_what_is_shut(blocker, size):
    cells, random = room(7, 9), np.random.default_rng(3)
    cells[:, 4] = 1
    cells[3, 4] = blocker == "wall"
    fixtures = {
        "door": [rl.Door("white", (4, 3))],
        "sliding wall": [rl.SlidingWall("white", (4, 3))],
    }
    level = rl.GridLevel(cells, {1: "white"}, "white", "white", doors=fixtures.get(blocker, ()))
    level.ambient = 0.25
    level.add(rl.Sprite("white", (3.7, 2.5), height=0.4))
    lamp = level.add(rl.PointLight((0, 0, 0), intensity=5))
    level.add(rl.Sun((1, 0.3, -0.6)))
    for _ in range(25):
        lamp.position = random.uniform((4.55, 3.05, 0.05), (7.9, 3.95, 0.99))
        view = random.uniform((1.1, 1.1, 0.2), (3.9, 5.9, 0.8)), random.uniform(-70, 70)
        assert draw(level, *view, size=size).rgb.max() == 64
    lamp.shadows = False
    assert draw(level, (1.5, 3.5, 0.5), 0, size=size).rgb.max() > 100


def test_an_open_door_lets_light_through():
    door = rl.Door("white", (1, 3))
    level = rl.GridLevel([[1, 0, 1]] * 6, floor="white", doors=[door], ambient=0)
    level.add(rl.PointLight((1.5, 4.5, 0.9)))
    assert not draw(level, (1.5, 0.5, 0.5), 90).rgb.any()
    door.open = 1
    assert draw(level, (1.5, 0.5, 0.5), 90).rgb[150, 160].min() > 70


def test_a_spot_light_has_a_cone_and_a_lamp_a_range():
    level = rl.GridLevel(room(7, 7), {1: "white"}, "black", "black", ambient=0)
    level.add(rl.Sun((1, 0, 1)))  # The floor is in its way.
    lamp = level.add(rl.SpotLight((4, 3.5, 0.5), (1, 0, 0), angle=20, inner_angle=10))

    def wall():
        return draw(level, (4, 3.5, 0.5), 0).rgb[100, [160, 260], 0].tolist()

    assert wall() == pytest.approx([255, 0], abs=4)
    lamp.range = 2.5
    assert wall() == pytest.approx([255 * (1 - 0.8**4), 0], abs=4)


def test_it_agrees_with_the_tracer_on_sprites_fog_and_a_lamp_that_follows_the_camera():
    sprite = rl.Sprite(noise_texture(1, 2, 2), (3.5, 3.2), height=0.7)
    level = rl.GridLevel(room(7, 7), {1: "tan"}, "grey", "white", [sprite], ambient=0.4)
    level.fog = rl.Fog("navy", 1, 9)
    level.set_light(3, 3, 0.25)
    level.add(rl.PointLight((0, 0, 0), "orange", falloff=2, follows_camera=True))
    cast, traced = (draw(level, (1.5, 2.5, 0.5), 15, engine=name) for name in ("cast", "trace"))
    error = np.abs(cast.rgb.astype(int) - traced.rgb).max(axis=-1)
    assert np.percentile(error, 98) <= 4
    assert np.percentile(error[cast.ids == level.id_of(sprite)], 95) <= 4


def test_a_lit_picture_does_not_depend_on_threads_or_on_the_last_one():
    level = rl.load("example:dungeon")
    level.ambient = 0.3
    level.add(rl.PointLight(level.camera.eye, falloff=2))
    first = rl.render(level, size=(1300, 400), threads=1).rgba
    draw(level, level.camera.eye, 123, size=(1300, 400))
    np.testing.assert_array_equal(rl.render(level, size=(1300, 400), threads=2).rgba, first)
