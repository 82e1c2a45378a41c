"""Boxes, albedo, texture coordinates, and outputs as files."""

import numpy as np
import OpenEXR
import pytest
from PIL import Image
from support import GEOMETRY, noise_texture, room

import raylume as rl


@pytest.fixture(scope="module")
def frame():
    things = [rl.Sphere((x, 0, 0), 1, color) for x, color in enumerate(["#3080c0", "red", "tan"])]
    return rl.render(rl.Scene(things), size=(61, 47), outputs=(*GEOMETRY, "albedo", "linear"))


def test_boxes_hold_each_id_exactly():
    frame = rl.Frame((9, 13), ("ids",))
    for seed in range(20):
        frame.ids[:] = np.random.default_rng(seed).integers(-1, 3 * seed + 1, (9, 13))
        places = {
            id: np.argwhere(frame.ids == id)[:, ::-1] for id in np.unique(frame.ids) if id >= 0
        }
        assert frame.boxes() == {id: (*at.min(0), *at.max(0) + 1) for id, at in places.items()}


def test_pngs_hold_what_the_manual_says(frame, tmp_path):
    def saved(output, **options):
        frame.save(tmp_path / "a.png", output, **options)
        with Image.open(tmp_path / "a.png") as image:
            return np.array(image), image.info

    is_hit = frame.ids >= 0
    for options, scale in ({}, 1000), ({"depth_scale": 5000}, 5000):
        levels, notes = saved("depth", **options)
        assert levels.dtype == np.uint16 and float(notes["depth_scale"]) == scale
        np.testing.assert_allclose(
            levels / scale, np.where(is_hit, frame.depth, 0), atol=0.501 / scale
        )
    np.testing.assert_array_equal(saved("ids")[0], frame.ids + 1)
    normals = saved("normals")[0]
    np.testing.assert_allclose(normals[is_hit] / 127.5 - 1, frame.normals[is_hit], atol=0.004)
    assert not normals[~is_hit].any()
    assert (saved("albedo")[0][frame.ids == 0] == (0x30, 0x80, 0xC0)).all()


@pytest.mark.parametrize("output", ["depth", "ids", "normals", "albedo", "linear"])
def test_npy_and_exr_are_exact(frame, output, tmp_path):
    for name in "a.npy", "a.EXR":
        frame.save(tmp_path / name, output=output)
    [channel] = OpenEXR.File(str(tmp_path / "a.EXR")).channels().values()
    np.testing.assert_array_equal(channel.pixels, getattr(frame, output))
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), getattr(frame, output), strict=True)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.png", {"output": "depth", "depth_scale": 1e5}, "do not fit"),
        ("a.png", {"output": "depth", "depth_scale": 0.01}, "do not fit"),
        ("a.jpg", {"output": "depth"}, "'png', 'npy', 'exr'"),
        ("a.png", {"output": "linear"}, "'npy', 'exr'"),
        ("a.npy", {"output": "uv"}, "no uv"),
        ("a.png", {"output": "dpeth"}, "'depth'"),
    ],
)
def test_what_does_not_fit_is_refused(frame, name, options, cause, tmp_path):
    with pytest.raises(rl.RaylumeError, match=cause):
        frame.save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_large_ids_are_refused_by_a_png(tmp_path):
    frame = rl.render(rl.load("example:dungeon"), size=(32, 24), outputs="ids")
    with pytest.raises(rl.RaylumeError, match="npy"):
        frame.save(tmp_path / "a.png", "ids")


def test_the_casters_albedo_lines_up_when_it_is_pitched():
    level = rl.GridLevel(room(7, 7), {1: "red"}, floor="blue", ceiling="lime")
    camera = rl.Camera.from_angles((2.2, 3.1, 0.5), 20, pitch=25)
    frame = rl.render(level, camera, size=(80, 60), outputs=("ids", "albedo"))
    assert ((frame.albedo[..., 0] > 0.1) == (frame.ids == 1)).mean() > 0.998


@pytest.mark.thorough
@pytest.mark.parametrize("engine", ["trace", "raster", "path"])
def test_uv_finds_the_texel_that_albedo_shows(engine):
    texture = noise_texture(0, 4, 4)
    look = rl.Material(texture=texture, pixelated=True)
    quad = np.array([(0, 0, 0), (2, 0, 0), (2, 2, 0), (0, 2, 0)]), [(0, 1, 2), (0, 2, 3)]
    things = [
        rl.Mesh(*quad, look, uvs=quad[0][:, :2] / 2),
        rl.Sphere((-1, 1, 0), 1, look),
        rl.Box((2, 0, 0), (4, 2, 2), look),
        rl.Cylinder((5, 0, 0), (5, 2, 0), 1, look),
        rl.Mesh(*quad, position=(0, 2, 0)),
    ]
    scene = rl.Scene(things, encoding="linear")
    frame = rl.render(scene, size=(403, 301), engine=engine, outputs=("uv", "albedo", "ids"))
    assert (np.isnan(frame.uv[..., 0]) == np.isin(frame.ids, (-1, 4))).mean() > 0.999
    for id in range(4):
        where = (frame.ids == id) & np.isfinite(frame.uv[..., 0])
        columns, rows = (frame.uv[where] * 4).astype(int).clip(0, 3).T
        errors = np.abs(texture[3 - rows, columns] / 255 - frame.albedo[where]).max(axis=1)
        assert (errors < 0.01).mean() > 0.97


@pytest.mark.thorough
@pytest.mark.parametrize("example", ["dungeon", "keep"])
def test_levels_and_maps_have_uv(example):
    frame = rl.render(rl.load(f"example:{example}"), size=(80, 60), outputs=("uv", "depth"))
    assert (np.isfinite(frame.uv[..., 0]) >= np.isfinite(frame.depth)).mean() > 0.99
