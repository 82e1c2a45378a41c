"""Where the ray caster puts things."""

import numpy as np
import pytest
from grid_oracle import depth_and_ids, random_level, random_view
from support import GEOMETRY, noise_texture, room

import raylume as rl


def draw(level, eye, yaw, pitch=0, fov=66, size=(65, 49), **options):
    camera = rl.Camera.from_angles(eye, yaw, pitch, fov=fov)
    return rl.render(level, camera, size=size, outputs=GEOMETRY, **options)


@pytest.mark.parametrize("seed", range(120))
def test_depth_and_ids_equal_brute_force(seed):
    level = random_level(seed)
    size = [(1, 1), (37, 23), (17, 40), (701, 9), (64, 48)][seed // 4 % 5]
    for view in (random_view(level, seed * 3 + n) for n in range(3)):
        frame = draw(level, *view, size)
        depth, ids = depth_and_ids(level, *view, size)
        np.testing.assert_allclose(frame.depth, depth, rtol=1e-5)
        # The top of a wall as high as the ceiling, or two equal walls, may tie.
        assert (frame.ids == ids).mean() > 0.995
        assert (frame.rgba[..., 3] == 255).all()
        only_color = rl.render(level, rl.Camera.from_angles(*view[:3], fov=view[3]), size=size)
        np.testing.assert_array_equal(only_color.rgb, frame.rgb)


@pytest.mark.parametrize("yaw", [0, 90, 180, 270])
def test_an_eye_on_grid_lines_has_exact_depth(yaw):
    frame = draw(rl.GridLevel(room(8, 8)), (4, 4, 0.5), yaw)
    assert (frame.depth[24] == 3).all()
    np.testing.assert_allclose(
        frame.normals[24, 32], [-np.cos(np.radians(yaw)), -np.sin(np.radians(yaw)), 0], atol=1e-7
    )
    assert frame.normals[[0, -1], 32].tolist() == [[0, 0, -1], [0, 0, 1]]


@pytest.mark.parametrize("x", [1.0, 1 + 1e-9, 1.001])
@pytest.mark.parametrize("yaw", [180, 140, 215])
def test_a_wall_at_the_eye_fills_the_picture_with_the_texel_before_it(x, yaw):
    texture = noise_texture(1, 5, 5)
    frame = draw(rl.GridLevel(room(5, 5), {1: texture}), (x, 2.3, 0.5), yaw)
    assert (frame.rgb == texture[2, 1]).all()


def test_no_ray_slips_between_walls_that_touch_at_a_corner():
    level = rl.GridLevel([[1, 0], [0, 1]], sky="black")
    assert draw(level, (0.5, 0.5, 0.5), 45).depth[24, 32] == pytest.approx(0.5**0.5)


def test_rays_that_leave_the_map_see_nothing():
    frame = draw(rl.GridLevel(np.zeros((3, 3))), (1.5, 1.5, 0.5), 20)
    assert np.isinf(frame.depth[24]).all()
    assert (frame.ids[24] == -1).all()
    assert not frame.normals[24].any()


def test_sprites_keep_their_height_at_the_edge_and_one_at_the_eye_is_harmless():
    sprites = [rl.Sprite("red", p, height=0.5) for p in [(5, 5), (5, 6.6), (2, 5), (2 + 1e-12, 5)]]
    level = rl.GridLevel(room(10, 10), sprites=sprites)
    ids = draw(level, (2, 5, 0.5), 0, size=(320, 200)).ids
    heights = [(ids == level.SPRITE_ID + n).sum(axis=0).max() for n in range(2)]
    assert heights == [41, 41]


def test_a_sprite_behind_a_half_open_door_is_clipped_by_the_door_alone():
    door = rl.Door("blue", (1, 2), open=0.5)
    cells = [[1, 0, 1]] * 5
    level = rl.GridLevel(cells, sprites=[rl.Sprite("red", (1.5, 3.5), height=0.6)], doors=[door])

    def shown():
        return draw(level, (1.5, 0.5, 0.5), 90, size=(64, 48)).ids == level.SPRITE_ID

    half = shown()
    door.open = 1
    whole = shown()
    assert half.any()
    np.testing.assert_array_equal(half, whole & (np.arange(64) < 32))


def test_moving_a_sprite_needs_no_new_level():
    sprite = rl.Sprite("red", (4, 2.5))
    level = rl.GridLevel(room(5, 9), sprites=[sprite])
    depths = []
    for change in ({}, {"position": (6, 2.5)}, {"visible": False}):
        for name, value in change.items():
            setattr(sprite, name, value)
        depths.append(draw(level, (2, 2.5, 0.5), 0).depth[24, 32])
    assert depths == [2, 4, 6]


def test_any_number_of_walls_with_holes_can_be_seen_through():
    def fence(row):
        texture = np.zeros((64, 1, 4), np.uint8)
        texture[row] = 255
        return texture

    level = rl.GridLevel([[0, *[1, 2] * 40, 3]], {1: fence(0), 2: fence(63)}, sky="black")
    frame = draw(level, (0.5, 0.5, 0.5), 0, fov=2)
    assert (frame.ids[24, 32], frame.depth[24, 32]) == (3, 80.5)


@pytest.mark.parametrize(
    "camera",
    [
        rl.Camera((2, 2, 0.5), (3, 2, 0.5), up=(0, 1, 1)),
        rl.Camera.orthographic((2, 2, 0.5), (3, 2, 0.5), 2),
        rl.Camera.from_angles((2, 2, 0.5), 0, 60),
        rl.Camera.from_angles((2, 2, -1), 0),
    ],
)
def test_a_camera_that_it_cannot_draw_points_to_the_tracer(camera):
    with pytest.raises(rl.RaylumeError, match='engine="trace"'):
        rl.render(rl.GridLevel(room(5, 5)), camera, size=(900, 700))
