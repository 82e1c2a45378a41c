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
