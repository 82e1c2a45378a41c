"""Points, lines, particles and sprites, and all else that a ray goes straight through."""

import numpy as np
import pytest
from support import GEOMETRY

import raylume as rl

FRONT = rl.Camera((0, 0, 10), (0, 0, 0), fov=90)
FLAT = rl.Camera.orthographic((0, 0, 10), (0, 0, 0), 20)
WHITE = np.full((2, 2, 4), 255, np.uint8)


def drawn(things, camera=FRONT, size=(100, 100), **settings):
    scene = rl.Scene(things, [], **{"sky": "black", "encoding": "linear"} | settings)
    return rl.render(scene, camera, size=size, engine="trace", outputs=("color", *GEOMETRY))


@pytest.mark.parametrize("camera", [FRONT, FLAT])
def test_a_point_is_a_disc_and_a_line_a_band_of_the_given_size(camera):
    frame = drawn([rl.Points([(4, 2, 0)], "red", size=4)], camera)
    rows, columns = np.nonzero(frame.ids == 0)
    assert (rows.mean(), columns.mean()) == pytest.approx((39.5, 69.5))
    assert len(rows) == pytest.approx(np.pi * 10**2, rel=0.02)
    np.testing.assert_allclose(frame.depth[rows, columns], 10, 1e-5)
    assert (frame.rgb[rows, columns] == (255, 0, 0)).all()

    ends = [[(0, 0, 0), (200, 0, 0)]]
    frame = drawn([rl.Lines([[(-5, 0, 0), (5, 0, 0)]], np.uint8(ends), width=1.2)], camera)
    assert np.flatnonzero(frame.ids[:, 50] == 0).tolist() == [47, 48, 49, 50, 51, 52]
    np.testing.assert_allclose(frame.rgb[50, 25:75, 0], np.arange(2, 200, 4), atol=1.5)


def test_scaling_a_cloud_scales_its_points_and_keeps_them_round():
    points = rl.Points([(2, 1, 0), (-9, -9, 7)], size=2, scale=(2, 2, 1e-3))
    assert (drawn([points]).ids[:70] == 0).sum() == pytest.approx(np.pi * 10**2, rel=0.02)


@pytest.mark.parametrize("size", [12, 100])
@pytest.mark.parametrize("camera", [FRONT, FLAT])
@pytest.mark.parametrize("is_one_cloud", [True, False])
def test_the_smallest_points_do_not_vanish(camera, size, is_one_cloud):
    random = np.random.default_rng(size)
    cells = np.indices((size // 4,) * 2).reshape(2, -1).T * 4 + 2
    spots = (cells + random.uniform(-0.5, 0.5, cells.shape)) / size * 20 - 10
    depth = random.uniform(1, 100, (len(spots), 1))
    xyz = np.hstack([spots * (depth / 10 if camera is FRONT else 1), 10 - depth])
    clouds = [rl.Points(some, size=1e-6) for some in ([xyz] if is_one_cloud else xyz[:, None])]
    is_hit = drawn(clouds, camera, (size, size)).ids >= 0
    counts = is_hit.reshape(size // 4, 4, -1, 4).sum(axis=(1, 3))
    assert counts.min() >= 1
    assert counts.max() <= 4


@pytest.mark.parametrize("seed", range(6))
def test_the_thinnest_line_has_no_gaps(seed):
    left, right = np.random.default_rng(seed).uniform((-0.9, 2), (0.9, 50), (2, 2))
    segment = [
        (side * depth, y * depth, 10 - depth) for side, (y, depth) in ((-1, left), (1, right))
    ]
    counts = (drawn([rl.Lines([segment], width=1e-6)]).ids == 0).sum(axis=0)
    assert counts.min() >= 1
    assert counts.max() <= 4


@pytest.mark.parametrize("gap", [0, 0.1])
def test_any_number_of_particles_add_or_blend(gap):
    xyz = np.arange(20)[:, None] * (0, 0, gap)
    sparks = rl.Points(xyz, np.uint8([(10, 5, 0)] * 20), size=2, texture=WHITE, additive=True)
    assert drawn([sparks], sky=(0, 0, 0.2)).rgb[50, 50].tolist() == [200, 100, 51]
    behind = rl.Camera((0, 0, 5), (0, 0, 9))
    mirror = rl.Plane((0, 0, 9), (0, 0, 1), rl.Material("black", mirror=1))
    assert drawn([sparks, mirror], behind).rgb[50, 50].tolist() == [200, 100, 0]
    smoke = rl.Points(xyz, np.uint8([(255, 0, 0, 13)] * 20), size=2, texture=WHITE)
    left = (1 - 13 / 255) ** 20
    np.testing.assert_allclose(
        drawn([smoke], sky="blue").rgb[50, 50], [255 * (1 - left), 0, 255 * left], atol=1
    )


def test_a_particle_is_upright_and_its_clear_parts_are_not_there():
    texture = np.uint8([[(255, 0, 0, 255), (0, 0, 0, 0)], [(0, 255, 0, 255), (0, 0, 255, 255)]])
    material = rl.Material("white", texture=texture, alpha="blend", pixelated=True, shadeless=True)
    frame = drawn([rl.Points([(0, 0, 0)], size=20, material=material)], size=(2, 2))
    np.testing.assert_array_equal(frame.rgb, texture[..., :3])
    assert frame.ids.tolist() == [[0, -1], [0, 0]]


def test_points_and_lines_show_in_mirrors_and_when_lit_do_not_shadow_themselves():
    mirror = rl.Plane((0, 0, 0), (1, 0, 1), rl.Material("black", mirror=1))
    for cloud in (
        rl.Points([(20, 0, 0)], size=9, material="white"),
        rl.Lines([[(20, -9, 0), (20, 9, 0)]], width=9, material="white"),
    ):
        scene = rl.Scene([mirror, cloud], [rl.PointLight((10, 0, 10))], ambient=0, sky="black")
        assert rl.render(scene, FRONT, size=(100, 100)).rgb[47:53, 47:53].min() > 150


def card(z, material):
    return rl.Box((-2, -2, z), (2, 2, z), material)


def test_an_additive_material_adds_and_casts_no_shadow():
    glow = rl.Material((0.2, 0.4, 0), additive=True, shadeless=True, opacity=0.5)
    scene = rl.Scene(
        [card(5, glow), card(0, (0.5, 0.2, 0.2))],
        [rl.Sun((0, 0, -1))],
        ambient=0,
        encoding="linear",
    )
    assert rl.render(scene, FRONT, size=(1, 1)).rgb[0, 0].tolist() == [153, 102, 51]


def test_a_shadeless_material_takes_no_shadow():
    things = [card(0, rl.Material("white", shadeless=True)), rl.Sphere((3, 0, 3), 1)]
    scene = rl.Scene(things, [rl.Sun((-1, 0, -1))], ambient=0)
    assert rl.render(scene, FRONT, size=(1, 1)).rgb.min() == 255


def test_each_layer_has_its_own_fog_and_the_sky_none():
    veil = card(8, rl.Material("red", unlit=True, opacity=0.5))
    wall, fog = card(2, rl.Material("lime", unlit=True)), rl.Fog("blue", 0, 10)
    seen = drawn([veil, wall], size=(1, 1), fog=fog).rgb[0, 0] / 255
    assert seen == pytest.approx([0.4, 0.1, 0.1 + 0.4], abs=0.005)
    seen = drawn([veil], size=(1, 1), fog=fog, sky="lime").rgb[0, 0] / 255
    assert seen == pytest.approx([0.4, 0.5, 0.1], abs=0.005)


def test_a_see_through_thing_is_so_on_a_transparent_background():
    veil = card(8, rl.Material("red", unlit=True, opacity=0.4))
    frame = drawn([veil], size=(1, 1), sky="blue", transparent=True)
    assert frame.rgba[0, 0].tolist() == [255, 0, 0, 102]


def test_a_sprite_in_a_scene_faces_the_camera_from_any_side():
    sprite = rl.Sprite(WHITE, (0, -2, 0), height=4)
    for eye in (0, 0, 10), (10, 0, 0), (-6, 0, -8):
        frame = drawn([sprite], rl.Camera(eye, (0, 0, 0), fov=90))
        assert (frame.ids == 0).sum() == 400
        assert (frame.rgb[frame.ids == 0] == 255).all()
