"""Shading, against answers worked out by hand."""

import numpy as np
import pytest
from PIL import Image
from support import noise_texture, share_within
from trace_oracle import ball

import raylume as rl

DOWN = rl.Camera((0, 1, 0), (0, 0, 0))
OVERHEAD = [rl.Sun((0, -1, 0))]


def floor(material, height=0):
    return rl.Plane((0, height, 0), (0, 1, 0), material)


def light_at_centre(objects, lights=OVERHEAD, camera=DOWN, **settings):
    scene = rl.Scene(
        objects, lights, **{"ambient": 0, "sky": "black", "encoding": "linear"} | settings
    )
    return pytest.approx(rl.render(scene, camera, size=(1, 1)).rgb[0, 0] / 255, abs=0.006)


def test_lamberts_law_ambient_emission_and_falloff():
    grey = [floor((0.8, 0.4, 0.2))]
    assert light_at_centre(grey, [rl.Sun((3**0.5, -1, 0))], ambient=0.25) == [0.6, 0.3, 0.15]
    assert light_at_centre(grey, [rl.PointLight((0, 4, 0), falloff=2)]) == [0.16, 0.08, 0.04]
    assert light_at_centre([floor(rl.Material("black", emission=(0.1, 0.2, 0.3)))], []) == [
        0.1,
        0.2,
        0.3,
    ]


def test_a_highlight_lies_in_the_mirror_direction():
    glossy, camera = [floor(rl.Material("black", highlight=0.5))], rl.Camera((-1, 1, 0), (0, 0, 0))
    assert light_at_centre(glossy, [rl.Sun((-1, -1, 0))], camera) == [0.5] * 3
    assert light_at_centre(glossy, [rl.Sun((1, -1, 0))], camera) == [0] * 3


def test_shadows():
    blocker, lamp = rl.Sphere((2, 2, 0), 0.5), [rl.PointLight((4, 4, 0))]
    unlit = floor(rl.Material("white", unlit=True))
    assert light_at_centre([floor("white"), blocker], lamp) == [0] * 3
    assert light_at_centre([unlit, blocker], lamp, shadow_strength=0.8) == [0.2] * 3
    assert light_at_centre([unlit, blocker], [rl.PointLight((1, 1, 0))]) == [1] * 3


def test_mirrors_mix_or_add_and_stop_at_the_depth_limit():
    mirror = rl.Material((0.4, 0, 0), mirror=0.5, unlit=True)
    assert light_at_centre([floor(mirror)], [], sky="blue") == [0.2, 0, 0.5]
    assert light_at_centre([floor(mirror.replace(mirror_adds=True))], [], sky="blue") == [
        0.4,
        0,
        0.5,
    ]
    assert light_at_centre([floor(mirror), floor(mirror, 2)], [], sky="blue", max_depth=2) == [
        0.3,
        0,
        0.25,
    ]


def test_glass_bends_by_snells_law_and_reflects_by_fresnels():
    slab = rl.Box((-9, -1, -9), (9, 0, 9), rl.Material(glass=1, ior=1.5))
    landing = np.tan(np.arcsin(0.5**0.5 / 1.5)) + 1
    spot = rl.Sphere((landing, -2, 0), 0.03, rl.Material("white", unlit=True))
    through = light_at_centre([slab, spot], [], rl.Camera((-1, 1, 0), (0, 0, 0)))
    assert through == [(1 - 0.042) ** 2] * 3


@pytest.mark.parametrize("encoding", ["srgb", "gamma2", "linear"])
def test_levels_come_out_as_they_went_in(encoding):
    ramp = np.uint8(np.arange(256)[None, :, None].repeat(3, 2))
    card = rl.Box((0, 0, 0), (256, 1, 1), rl.Material(texture=ramp, unlit=True, pixelated=True))
    camera = rl.Camera.orthographic((128, 0.5, 5), (128, 0.5, 0), 1)
    scene = rl.Scene([card], [], encoding=encoding)
    assert share_within(rl.render(scene, camera, size=(256, 1)).rgb, ramp, 0) == 1
    grey = rl.render(rl.Scene([], sky=(0.32,) * 3, encoding=encoding), size=(1, 1)).rgb[0, 0, 0]
    assert grey == {"srgb": 153, "gamma2": 144, "linear": 82}[encoding]


def square(material, **settings):
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    return rl.Mesh(corners, [(0, 1, 2), (0, 2, 3)], material, uvs=corners[:, :2], **settings)


FRONT = rl.Camera.orthographic((0.5, 0.5, 5), (0.5, 0.5, 0), 1)


def test_textures_are_upright_mipmapped_and_have_holes_in_depth_and_shadow():
    texture = np.dstack([noise_texture(1, 4, 4), np.full((4, 4), 255, np.uint8)])
    texture[0, 1, 3] = 0
    material = rl.Material(texture=texture, unlit=True, pixelated=True)
    wall = rl.Plane((0, 0, -1), (0, 0, 1), "white")
    scene = rl.Scene([square(material), wall], [rl.Sun((0, 0, -1))], ambient=0)
    frame = rl.render(scene, FRONT, size=(4, 4), outputs=("color", "depth"))
    texture[0, 1] = 255
    assert share_within(frame.rgba, texture, 1) == 1
    assert np.argwhere(frame.depth > 5.5).tolist() == [[0, 1]]
    checks = np.uint8(np.indices((256, 256)).sum(axis=0) % 2 * 255)
    assert (
        np.ptp(
            rl.render(rl.Scene([square(rl.Material(texture=checks))]), FRONT, size=(23, 23)).rgb,
            axis=(0, 1),
        ).max()
        <= 2
    )


def test_vertex_colours_and_smooth_normals():
    painted = square(
        rl.Material("white", unlit=True),
        colors=[(0, 0, 0), (200, 0, 0), (200, 100, 0), (0, 100, 0)],
    )
    assert rl.render(rl.Scene([painted], []), FRONT, size=(2, 2)).rgb.tolist() == [
        [[50, 75, 0], [150, 75, 0]],
        [[50, 25, 0], [150, 25, 0]],
    ]
    camera, sun = rl.Camera((0, 0, 9), (0, 0, 0), fov=8), [rl.Sun((1, -1, -0.3))]
    coarse, true = (
        rl.render(rl.Scene([shape], sun, encoding="linear"), camera, size=(64, 64))
        for shape in (ball(smooth=True), rl.Sphere((0, 0, 0), 1))
    )
    assert share_within(coarse, true, 6) > 0.99


def test_the_checker_is_fixed_in_the_world_and_even_at_the_origin():
    scene = rl.Scene([floor(rl.Material(rl.Checker("white", "black", 2), unlit=True))], [])
    for x in (0, 2, 1e7):
        camera = rl.Camera.orthographic((x, 5, 0), (x, 0, 0), 8)
        squares = rl.render(scene, camera, size=(64, 64)).rgb[8::16, 8::16, 0]
        np.testing.assert_array_equal(
            squares, (np.indices((4, 4)).sum(axis=0) + x // 2 + 1) % 2 * 255
        )


@pytest.mark.parametrize("size", [(64, 48), (333, 200), (1280, 720)])
def test_the_horizon_has_no_moire(size):
    scene = rl.Scene(
        [floor(rl.Material(rl.Checker("white", "black"), unlit=True))], [], encoding="linear"
    )
    frame = rl.render(
        scene, rl.Camera((0.3, 1, 0), (3, 1, -9), fov=60), size=size, outputs=("color", "depth")
    )
    squares_a_pixel = frame.depth**2 / (size[0] / 2 / np.tan(np.radians(30)))
    assert np.ptp(frame.rgb[np.isfinite(frame.depth) & (squares_a_pixel > 2)]) <= 1
    assert np.ptp(frame.rgb[-1]) == 255


@pytest.mark.parametrize(("unit", "place"), [(1, 0), (1e-6, 0), (1e8, 0), (1, 1e7), (1e-3, -1e5)])
def test_no_speckle_and_no_detached_shadows_in_any_units(unit, place):
    def picture(unit, place):
        def at(*point):
            return np.array(point) * unit + place

        ground = square("white", position=at(-20, 0, 20), rotation=(-90, 0, 0), scale=40 * unit)
        things = [
            ball(position=at(-1.2, 1, 0), scale=unit),
            rl.Sphere(at(1, 0.7, 0), 0.7 * unit),
            rl.Box(at(0, 0, 1), at(0.5, 0.02, 2)),
        ]
        wall = rl.Plane(at(0, 0, -3), (0.2, 0.1, 1))
        scene = rl.Scene([ground, wall, *things], [rl.PointLight(at(4, 3, 5))], ambient=0)
        return rl.render(scene, rl.Camera(at(0, 3, 6), at(0, 0.5, 0)), size=(200, 150)).rgb

    rgb = picture(unit, place)
    assert share_within(rgb, picture(1, 0), 2) > 0.999
    dark = rgb[..., 0] == 0
    lonely = dark[1:-1, 1:-1] & ~(
        dark[:-2, 1:-1] | dark[2:, 1:-1] | dark[1:-1, :-2] | dark[1:-1, 2:]
    )
    assert dark.any()
    assert lonely.sum() < 12


def test_samples_adaptive_samples_and_a_transparent_background():
    scene = rl.Scene(
        [rl.Sphere((0, 0, 0), 1, rl.Material("red", unlit=True))], [], transparent=True
    )
    camera = rl.Camera.orthographic((0, 0, 5), (0, 0, 0), 2.5)
    even, adaptive = (
        rl.render(scene, camera, size=(150, 100), samples=16, adaptive=a).rgba
        for a in (False, True)
    )
    assert even[..., 3].sum() / 255 == pytest.approx(np.pi * 40**2, rel=0.001)
    assert (even[even[..., 3] > 0, :3] == (255, 0, 0)).all()
    assert len(np.unique(even[..., 3])) > 12
    assert share_within(even, adaptive, 0) > 0.999


def test_the_mirror_room_looks_like_the_original(data):
    frame = rl.render(rl.load("example:mirror-room"), size=(1600, 900), samples=2)
    assert share_within(frame, Image.open(data / "mirror-room.png").convert("RGB"), 3) > 0.85
