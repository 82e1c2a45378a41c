"""Meshes through the rasteriser, and one-bit pictures."""

import numpy as np
import pytest
from support import GEOMETRY, noise_texture, share_within
from trace_oracle import ball, camera_rays, nearest, random_objects

import raylume as rl


@pytest.mark.parametrize("seed", range(12))
def test_depth_ids_and_normals_equal_brute_force(seed):
    random, objects = np.random.default_rng(seed), random_objects(seed, 9, "m")
    camera = rl.Camera(
        random.uniform(-3, 3, 3), random.uniform(-1, 1, 3), fov=random.uniform(30, 140)
    )
    size = [(97, 61), (1, 1), (13, 120)][seed % 3]
    frame = rl.render(rl.Scene(objects), camera, size=size, outputs=GEOMETRY, engine="raster")
    rays = camera_rays(camera, size)
    distance, ids, normals = nearest(objects, camera.eye, rays)
    is_right = np.isclose(frame.depth.ravel() * np.linalg.norm(rays, axis=1), distance, 1e-3) & (
        frame.ids.ravel() == ids
    )
    assert (
        is_right & np.isclose(frame.normals.reshape(-1, 3), normals, atol=0.01).all(axis=1)
    ).mean() > 0.995


@pytest.mark.parametrize("subdivisions", [0, 3, 6])
def test_no_cracks_from_inside_a_closed_mesh(subdivisions):
    camera = rl.Camera((0.2, 0.1, 0.3), (1, 2, 3), fov=150)
    assert (
        rl.render(
            rl.Scene([ball(subdivisions)]), camera, size=(900, 700), outputs="ids", engine="raster"
        ).ids.min()
        == 0
    )


def test_it_looks_like_the_tracer_without_shadows():
    corners = np.array([(-3, -1, 3), (3, -1, 3), (3, -1, -3), (-3, -1, -3)])
    floor = rl.Mesh(
        corners, [(0, 1, 2), (0, 2, 3)], noise_texture(1, 4, 4), uvs=corners[:, ::2] / 3
    )
    objects = [
        floor,
        ball(4, material=rl.Material("orange", one_sided=True), smooth=True),
        ball(1, position=(2, 0, 0), scale=(-0.5, 1, 1)),
    ]
    scene = rl.Scene(objects, shadow_strength=0, fog=rl.Fog("grey", 6, 60))
    ours, traced = (
        rl.render(scene, size=(600, 400), engine=engine) for engine in ("raster", "trace")
    )
    assert share_within(ours, traced, 10) > 0.97


@pytest.mark.parametrize("dither", ["ordered", "blue"])
def test_dither_keeps_each_grey_is_fixed_to_the_screen_and_lifts_the_dark(dither):
    def bits(level, size=(128, 64), **options):
        return rl.one_bit(
            rl.render(rl.Scene([], sky=(level,) * 3), size=size), dither, **options
        ).bits

    for level in (0, 64, 128, 200, 255):
        assert bits(level, auto_levels=False).mean() == pytest.approx(level / 255, abs=0.015)
    np.testing.assert_array_equal(
        bits(90, (77, 50), auto_levels=False), bits(90, auto_levels=False)[:50, :77]
    )
    frame = rl.render(rl.load("example:keep"), size=(400, 240))
    frame.rgb[:] //= 6
    assert 0.25 < rl.one_bit(frame, dither).bits.mean() < 0.6
