import numpy as np
import pytest
from support import GEOMETRY

import raylume as rl


@pytest.mark.parametrize("example", ["dungeon", "whitted", "keep"])
def test_a_batch_equals_single_renders(example):
    scene = rl.load(f"example:{example}")
    eyes = scene.camera.eye + np.random.default_rng(0).uniform(-0.1, 0.1, (90, 3))
    cameras = [rl.Camera(eye, scene.camera.target, fov=70) for eye in eyes]
    options = {"size": (83, 61), "outputs": GEOMETRY}
    for given in cameras, rl.Cameras(eyes, scene.camera.target, fov=70):
        batch = rl.render_batch(scene, given, threads=2, **options)
        for number, camera in enumerate(cameras):
            single = rl.render(scene, camera, **options)
            for name in "rgba", "depth", "ids", "normals":
                assert np.array_equal(getattr(batch, name)[number], getattr(single, name))


def test_an_empty_batch_is_empty():
    assert rl.render_batch(rl.load("example:dungeon"), [], size=(4, 3)).rgb.shape == (0, 3, 4, 3)


@pytest.mark.parametrize(
    "arguments",
    [
        (np.zeros((4, 2)), (1, 0, 0)),
        (np.zeros((4, 3)), np.ones((5, 3))),
        (np.zeros((4, 3)), (0, 0, 0)),
        ((np.nan, 0, 0), (1, 0, 0)),
        ((0, 0, 0), (1, 0, 0), None, [60, 200]),
        (None, (1, 0, 0)),
    ],
)
def test_bad_arrays_are_refused(arguments):
    with pytest.raises(rl.RaylumeError):
        rl.Cameras(*arguments)


def posed_things(pictures):
    things = [rl.Sphere((0, 0, 0), 0.5, "red"), rl.Group([rl.Box((0, 0, 0), (1, 1, 1))], id=7)]
    transforms = np.tile(np.eye(4), (pictures, 2, 1, 1))
    transforms[..., :3, 3] = np.random.default_rng(0).uniform(-1, 1, (pictures, 2, 3))
    return rl.Scene([*things, rl.Plane((0, -2, 0), (0, 1, 0))]), things, transforms


@pytest.mark.parametrize("engine", ["trace", "raster"])
@pytest.mark.parametrize("threads", [1, 3])
def test_each_picture_has_its_own_poses(engine, threads):
    scene, things, transforms = posed_things(40)
    cameras, done = rl.Cameras.orbit(scene, 40), []
    options = {"size": (40, 30), "outputs": GEOMETRY, "engine": engine}
    before = rl.render(scene, **options)
    batch = rl.render_batch(
        scene,
        cameras,
        things=things,
        transforms=transforms,
        threads=threads,
        progress=done.append,
        **options,
    )
    assert np.array_equal(rl.render(scene, **options).rgba, before.rgba)
    assert things[0].transform is None and done[-1] == 1
    still = rl.render_batch(scene, cameras[-1], things=things, transforms=transforms, **options)
    for frame, camera, matrices in zip(batch, cameras, transforms, strict=True):
        scene.set_transforms(things, matrices)
        single = rl.render(scene, camera, **options)
        for name in "rgba", "depth", "ids":
            assert np.array_equal(getattr(frame, name), getattr(single, name))
    assert np.array_equal(still[-1].rgba, single.rgba)


def test_bad_poses_are_refused():
    scene, things, transforms = posed_things(3)
    for cameras, poses, cause in [
        ([scene.camera] * 2, {"things": things, "transforms": transforms}, "2 cameras"),
        (scene.camera, {"things": things}, "go together"),
        (scene.camera, {"things": things, "transforms": transforms[0]}, "pictures, things"),
        (scene.camera, {"things": things[:1], "transforms": transforms}, "shape"),
        (scene.camera, {"things": things, "transforms": transforms * np.nan}, "finite"),
        (scene.camera, {"things": posed_things(1)[1], "transforms": transforms}, "not a part"),
    ]:
        with pytest.raises(rl.RaylumeError, match=cause):
            rl.render_batch(scene, cameras, size=(4, 4), **poses)


def test_a_batch_is_indexed_as_a_list_is():
    scene = posed_things(1)[0]
    batch = rl.render_batch(scene, rl.Cameras.orbit(scene, 5), size=(8, 6), outputs=GEOMETRY)
    assert len(batch) == 5 and len(batch[1:-1]) == 3 and len(batch[4:2]) == 0
    assert np.array_equal(batch[1:][-2].normals, batch.normals[3])
    assert np.shares_memory(batch[2].depth, batch.depth) and batch[2].size == (8, 6)
    with pytest.raises(IndexError):
        batch[5]
    assert batch[0] and not np.iterable(batch[0])
