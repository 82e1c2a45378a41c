"""Meshes, shapes, points, lines and sprites with materials, standing in a level."""

import numpy as np
import pytest
from grid_oracle import rays_of
from support import GEOMETRY, room, share_within

import raylume as rl
from raylume.games.session import Session
from raylume.viewers import viewer

EYE = 1.5, 3.5, 0.5


def draw(level, yaw=0, pitch=0, size=(200, 120), outputs=GEOMETRY, **options):
    camera = rl.Camera.from_angles(EYE, yaw, pitch, fov=80)
    return rl.render(level, camera, size=size, outputs=outputs, **options)


def furnished():
    """Things before and behind a fence, a low wall and a half-open door."""
    cells, fence = room(7, 9), np.full((8, 8, 4), 200, np.uint8)
    cells[1:6, 4] = 1, 2, 0, 1, 3
    fence[:, ::2, 3] = 0
    walls = {1: "tan", 2: fence, 3: rl.Wall("teal", 0.3)}
    level = rl.GridLevel(
        cells, walls, doors=[rl.Door("blue", (4, 3), 0.5)], fog=rl.Fog("grey", 1, 12)
    )
    corners = [(3, 2.2, 0.1), (3, 2.9, 0.1), (3.3, 2.5, 0.7)]
    for thing in (
        rl.Sphere((5.5, 3.5, 0.4), 0.4, "red"),
        rl.Sphere((5.6, 4.9, 0.5), 0.45, "yellow"),
        rl.Box((5.5, 1.1, 0.1), (6.1, 1.7, 0.7), "lime"),
        rl.Mesh(corners, [(0, 1, 2)], "orange"),
        rl.Sprite("white", (3.2, 4.4), height=0.4, material="purple"),
        rl.Sprite("cyan", (2.6, 2.8), height=0.3),
    ):
        level.add(thing)
    return level


@pytest.mark.parametrize("size", [(200, 120), (1330, 90)])
def test_things_are_where_the_tracer_puts_them(size):
    level = furnished()
    cast, traced = (draw(level, size=size, engine=name) for name in (None, "trace"))
    same = cast.ids == traced.ids
    assert same.mean() > 0.995 and set(cast.ids.flat) == set(traced.ids.flat)
    assert (cast.ids >= level.SPRITE_ID).mean() > 0.03
    assert np.isclose(cast.depth, traced.depth, rtol=1e-3)[same].mean() > 0.998
    assert np.isclose(cast.normals, traced.normals, atol=0.02)[same].mean() > 0.998
    assert (np.abs(cast.rgb.astype(int) - traced.rgb)[same] <= 3).mean() > 0.99
    np.testing.assert_array_equal(draw(level, size=size, outputs=("color",)).rgb, cast.rgb)


@pytest.mark.parametrize("pitch", [-25, 20])
def test_things_slide_with_the_pitch_as_walls_do(pitch):
    level, middle = rl.GridLevel(room(7, 9)), np.array([3.5, 3.8, 0.5])
    ball = level.add(rl.Sphere(middle, 0.4))
    frame = draw(level, 0, pitch)
    shows = frame.ids == level.id_of(ball)
    points = EYE + rays_of(0, pitch, 80, (200, 120))[2][shows] * frame.depth[shows, None]
    assert shows.sum() > 1000
    np.testing.assert_allclose(np.linalg.norm(points - middle, axis=-1), 0.4, atol=1e-3)


def test_points_and_lines_show_unless_a_wall_hides_them():
    level = rl.GridLevel(room(7, 6))
    near, far = (
        [
            level.id_of(level.add(rl.Points([(x, 3.8, 0.5)], size=0.2))),
            level.id_of(level.add(rl.Lines([[(x, 3, 0.2), (x, 3.2, 0.8)]], width=0.1))),
        ]
        for x in (4, 5.5)
    )
    seen = set(draw(level).ids.flat)
    assert seen >= set(near) and not seen & set(far)


def test_plain_sprites_show_before_and_through_what_is_see_through():
    level = rl.GridLevel(room(7, 9))
    level.add(
        rl.Sprite("white", (4, 3.5), material=rl.Material("red", opacity=0.5, shadeless=True))
    )
    sprite = level.add(rl.Sprite("blue", (3, 3.5)))
    assert draw(level).rgb[60, 100].tolist() == [0, 0, 255]
    sprite.position = 5, 3.5
    np.testing.assert_allclose(draw(level).rgb[60, 100], (128, 0, 128), atol=2)


def test_a_thing_changes_only_its_own_pixels_and_leaves_no_trace():
    level = rl.GridLevel(room(7, 9))
    before = draw(level)
    ball = level.add(rl.Sphere((4, 3.5, 0.5), 0.3))
    frame = draw(level)
    others = frame.ids != level.id_of(ball)
    assert not others.all()
    for name in ("rgba", "depth", "ids", "normals"):
        np.testing.assert_array_equal(getattr(frame, name)[others], getattr(before, name)[others])
    level.remove(ball)
    np.testing.assert_array_equal(draw(level).rgba, before.rgba)


def test_a_wall_keeps_a_lamp_off_a_thing():
    level = rl.GridLevel(room(7, 9), ambient=0)
    level.add(rl.Sphere((4, 3.5, 0.5), 0.3, "white"))
    level.add(rl.PointLight((2.5, 5.5, 0.5)))
    assert draw(level).rgb[60, 100].min() > 80
    for x in range(1, 8):
        level.set_wall(x, 4, 1)
    assert not draw(level).rgb.any()


def test_a_session_draws_things_and_lights():
    level = furnished()
    level.add(rl.PointLight((3, 3.5, 0.8), falloff=1))
    level.camera = rl.Camera.from_angles(EYE, 0, fov=80)
    session = Session(viewer(level), (200, 120))
    session.devices["seconds"] = 0.02
    shown, wanted = session.frame()[30:90], draw(level).rgba[30:90]
    assert share_within(shown[:, :150], wanted[:, :150], 1) > 0.98


def test_threads_batches_samples_and_linear_light():
    level, size = furnished(), (1300, 400)
    one, two = (draw(level, size=size, threads=threads) for threads in (1, 2))
    np.testing.assert_array_equal(one.rgba, two.rgba)
    np.testing.assert_array_equal(one.depth, two.depth)

    cameras = [rl.Camera.from_angles(EYE, yaw, fov=80) for yaw in (20, 0)]
    batch, frame = rl.render_batch(level, cameras, size=(200, 120), outputs=GEOMETRY), draw(level)
    np.testing.assert_array_equal(batch.rgba[1], frame.rgba)
    np.testing.assert_array_equal(batch.depth[1], frame.depth)

    smooth = draw(level, samples=4, outputs=("color", "linear"))
    assert 0 < np.abs(smooth.rgb.astype(int) - frame.rgb).mean() < 4
    np.testing.assert_allclose(
        smooth.linear, ((smooth.rgb / 255 + 0.055) / 1.055) ** 2.4, atol=0.01
    )
