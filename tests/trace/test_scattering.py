"""The ways that spare rays work give the picture that the plain way does."""

import numpy as np
import pytest
from support import share_within
from trace_oracle import ball

import raylume as rl
from raylume.engines.trace import stage

CAMERA = rl.Camera((0, 1, 4), (0, 0, 0), fov=50)
HOLED = rl.Material(texture=np.uint8([[(200, 0, 0, 0), (200, 0, 0, 255)]]), pixelated=True)


def drawn(things, lights=None):
    scene = rl.Scene(things, lights, max_depth=4) if isinstance(things, list) else things
    return rl.render(scene, CAMERA, size=(96, 72), engine="trace").rgb


def rough_ball(materials, seed=0):
    """Its 5,120 facets send neighbouring rays far apart."""
    smooth, random = ball(4), np.random.default_rng(seed)
    vertices = smooth.vertices * random.uniform(0.97, 1.03, (len(smooth.vertices), 1))
    numbers = random.integers(len(materials), size=len(smooth.faces))
    parts = {"face_materials": numbers} if len(materials) > 1 else {}
    return rl.Mesh(vertices, smooth.faces, materials, uvs=vertices[:, :2] * 3, **parts)


@pytest.mark.parametrize(
    "materials",
    [
        [rl.Material("orange", glass=0.8)],
        [rl.Material(mirror=0.7), rl.Material(glass=0.9), HOLED, rl.Material(one_sided=True)],
    ],
)
def test_rays_in_flight_find_what_they_find_alone(materials, monkeypatch):
    def things(mesh):
        beside = mesh.instance(position=(1.5, 0, -1), scale=(-0.5, 0.8, 0.5))
        return [mesh, beside, rl.Plane((0, -1.1, 0), (0, 1, 0))]

    mesh, bent = rough_ball(materials), rough_ball(materials, seed=1).vertices
    scene = rl.Scene(things(mesh), max_depth=4)
    before = drawn(scene)
    mesh.vertices = bent
    after = drawn(scene)

    monkeypatch.setattr(stage, "_FEWEST_FACES", 10**9)
    mesh = rough_ball(materials)
    scene = rl.Scene(things(mesh), max_depth=4)
    assert share_within(before, drawn(scene), 2) > 0.995
    mesh.vertices = bent
    assert share_within(after, drawn(scene), 2) > 0.995 > share_within(after, before, 2)


@pytest.mark.parametrize("count", [40, 300])
@pytest.mark.parametrize("additive", [False, True])
def test_particles_in_one_cloud_look_as_they_do_each_in_its_own(count, additive):
    random = np.random.default_rng(count)
    xyz = random.normal(0, 0.3, (count, 3))
    colors = np.uint8(random.integers((0, 0, 0, 3), (60, 60, 60, 25), (count, 4)))
    others = [rl.Sphere((0.5, 0, 0), 0.3), rl.Sphere((-0.3, 0, 0), 0.3, rl.Material(opacity=0.3))]
    look = {"size": 0.8, "texture": np.full((2, 2, 4), 255, np.uint8), "additive": additive}
    apart = [rl.Points(xyz[n : n + 1], colors[n : n + 1], **look) for n in range(count)]
    together = drawn([rl.Points(xyz, colors, **look), *others], [])
    assert share_within(together, drawn([*apart, *others], []), 2) > 0.995
    assert share_within(together, drawn(others, []), 2) < 0.95
