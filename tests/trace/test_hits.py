"""Where the tracer's rays land."""

import numpy as np
import pytest
import trimesh
from grid_oracle import random_level, random_view
from support import GEOMETRY, share_within
from trace_oracle import agree, ball, camera_rays, nearest, random_objects, unit

import raylume as rl


@pytest.mark.parametrize("seed", range(24))
def test_hits_equal_brute_force(seed):
    random = np.random.default_rng(seed)
    objects = random_objects(seed, [1, 5, 10, 40][seed % 4])
    scene = rl.Scene(objects)
    origins, directions = random.uniform(-4, 4, (1003, 3)), random.normal(size=(1003, 3))
    assert agree(rl.cast_rays(scene, origins, directions), nearest(objects, origins, directions))

    camera = rl.Camera(
        random.uniform(-5, 5, 3), random.uniform(-1, 1, 3), fov=random.uniform(10, 140)
    )
    size = [(67, 45), (1, 1), (130, 19)][seed % 3]
    frame, rays = rl.render(scene, camera, size=size, outputs=GEOMETRY), camera_rays(camera, size)
    distance = frame.depth.ravel() * np.linalg.norm(rays, axis=1)
    assert agree((distance, frame.ids, frame.normals), nearest(objects, camera.eye, rays))
    np.testing.assert_array_equal(
        rl.render(scene, camera, size=size, outputs="depth").depth, frame.depth
    )


@pytest.mark.parametrize("seed", range(12))
def test_mirror_paths_equal_brute_force(seed):
    """Every object adds its own number to the colour, halved at each bounce."""
    random = np.random.default_rng(seed)
    objects = random_objects(seed * 3, seed % 5, "sbp")
    colors = random.uniform(0, 0.5, (len(objects), 3))
    for shape, color in zip(objects, colors, strict=True):
        shape.material = rl.Material(color, mirror=0.5, mirror_adds=True, unlit=True)
    camera = rl.Camera(random.uniform(-2, 5, 3), (0, 0, 0), fov=50)
    frame = rl.render(
        rl.Scene(objects, [], sky="black", max_depth=3, encoding="linear"), camera, size=(200, 150)
    )
    origins, directions = np.array(camera.eye), unit(camera_rays(camera, (200, 150)))
    expected, weight = 0, np.ones((len(directions), 1))
    for _ in range(3):
        distance, ids, normals = nearest(objects, origins, directions)
        weight[ids < 0] = distance[ids < 0] = 0
        expected, weight = expected + colors[ids] * weight, weight / 2
        origins = origins + directions * distance[:, None] + normals * 1e-9
        directions = directions - 2 * normals * (directions * normals).sum(1, keepdims=True)
    assert share_within(frame.rgb.reshape(-1, 3), np.rint(expected * 255), 1) > 0.998


@pytest.mark.parametrize("place", [(0, 0, 0), (1e6, -2e6, 3e6)])
def test_no_ray_gets_through_a_closed_mesh(place):
    shape = trimesh.creation.icosphere(3)
    targets = np.vstack([shape.vertices, shape.vertices[shape.edges_unique].mean(axis=1)])
    scene = rl.Scene([rl.Mesh(shape.vertices + place, shape.faces)])
    for inside in ((0, 0, 0), (0.3, -0.2, 0.5)):
        for rays in (targets, targets.repeat(16, axis=0)):  # one by one, and as packets
            assert (rl.cast_rays(scene, np.add(place, inside), rays - inside).ids == 0).all()

    cube = trimesh.creation.box((4, 4, 4)).subdivide().subdivide()
    scene = rl.Scene([rl.Mesh(cube.vertices + place, cube.faces)])
    points = np.indices((3, 3, 3)).reshape(3, -1).T - 1.0
    for direction in np.vstack([np.eye(3), -np.eye(3)]):
        distance = rl.cast_rays(scene, points + place, direction).distance
        np.testing.assert_allclose(distance, 2 - points @ direction, atol=1e-5)


def test_awkward_meshes_build():
    triangle = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], float)
    piled = rl.Mesh(triangle, np.tile([0, 1, 2], (5000, 1)))
    nested = rl.Mesh(
        (triangle * 0.5 ** np.arange(100)[:, None, None]).reshape(-1, 3),
        np.arange(300).reshape(-1, 3),
    )
    flat = rl.Mesh(triangle, [(0, 0, 1)])
    distances = [
        rl.cast_rays(rl.Scene([mesh]), (0.1, 0.1, 2), (0, 0, -5)).distance
        for mesh in (piled, nested, flat)
    ]
    assert distances == [2, 2, np.inf]


@pytest.mark.parametrize("count", [2, 30])
def test_objects_move_between_frames(count):
    mesh, spheres = ball(position=(0, 0, -5)), [rl.Sphere((9 + n, 0, 0), 0.5) for n in range(count)]
    scene = rl.Scene([mesh, *spheres])

    def ahead():
        distance, ids, _ = rl.cast_rays(scene, (0, 0, 0), (0, 0, -1))
        return round(float(distance), 3), ids

    assert ahead() == (4, 0)
    mesh.scale = 2
    assert ahead() == (3, 0)
    spheres[1].center = (0, 0, -2)
    assert ahead() == (1.5, 2)


def test_orthographic_and_intrinsic_cameras():
    scene = rl.Scene([rl.Box((1, 1, 9), (2, 3, 10))])
    flat = rl.render(
        scene, rl.Camera.orthographic((0, 0, 20), (0, 0, 0), 8), size=(16, 8), outputs="depth"
    ).depth
    assert np.argwhere(flat == 10).tolist() == [[1, 9], [2, 9]]
    K = [[90, 0, 10], [0, 45, 5], [0, 0, 1]]
    camera = rl.Camera.from_intrinsics(K, np.eye(4), (40, 30))
    rows, columns = np.nonzero(
        rl.render(scene, camera.replace(shift=(0.25, 0.25)), size=(40, 30), outputs="depth").depth
        < 9.001
    )
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (21, 30, 11, 20)


def test_near_and_the_inside_of_things():
    scene = rl.Scene(
        [
            rl.Sphere((0, 0, 0), 3),
            rl.Plane((0, 0, -1), (0, 0, -1), rl.Material(one_sided=True)),
            rl.Box((-5, -5, -5), (5, 5, 5)),
            rl.Plane((0, 0, -7), (0, 0, 1)),
        ]
    )
    for near, depth in ((0, 5), (6, 7)):
        camera = rl.Camera((0, 0, 0), (0, 0, -1), near=near)
        assert rl.render(scene, camera, size=(1, 1), outputs="depth").depth[0, 0] == pytest.approx(
            depth
        )


@pytest.mark.parametrize("seed", range(20))
def test_a_grid_level_has_the_ray_casters_depth_and_ids(seed):
    level = random_level(seed)
    eye, yaw, _, fov = random_view(level, seed)
    camera = rl.Camera.from_angles(eye, yaw, fov=fov)
    cast, traced = (
        rl.render(level, camera, size=(80, 60), outputs=GEOMETRY, engine=e)
        for e in ("cast", "trace")
    )
    assert np.isclose(cast.depth, traced.depth, 1e-3).mean() > 0.998
    assert (cast.ids == traced.ids).mean() > 0.99


def test_the_dungeon_looks_the_same_in_both():
    level = rl.load("example:dungeon")
    level.doors[1].open = 0.4
    for camera in (level.camera, rl.Camera.from_angles((7.2, 8.5, 0.5), 80, fov=90)):
        cast, traced = (
            rl.render(level, camera, size=(640, 400), time=0.3, engine=e) for e in ("cast", "trace")
        )
        assert share_within(cast, traced, 12) > 0.85
