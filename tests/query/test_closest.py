"""`closest_points`, against brute force."""

import numpy as np
import pytest
import trimesh
from support import room
from trace_oracle import ball, random_objects, triangles_of, unit

import raylume as rl

SKEW = np.array([(1, 0.6, 0, 0.5), (0, 0.3, 0.2, -1), (0.1, 0, 2, 0), (0, 0, 0, 1)])


def distances_to(triangles, points):
    """(points, triangles), by trimesh."""
    pairs = np.tile(triangles, (len(points), 1, 1)), points.repeat(len(triangles), axis=0)
    gaps = trimesh.triangles.closest_point(*pairs) - pairs[1]
    return np.linalg.norm(gaps, axis=1).reshape(len(points), -1)


@pytest.mark.parametrize("seed", range(4))
def test_meshes_equal_brute_force(seed):
    random = np.random.default_rng(seed)
    meshes = [*random_objects(seed, 4 * seed, "m"), ball(2, transform=SKEW)]
    points = random.normal(size=(60, 3)) * random.choice([0.3, 3, 100], (60, 1))
    each = [distances_to(triangles_of(mesh), points) for mesh in meshes]
    found = rl.closest_points(rl.Scene(meshes), points)
    np.testing.assert_allclose(found.distance, np.hstack(each).min(axis=1), 1e-9)
    np.testing.assert_allclose(np.linalg.norm(found.points - points, axis=1), found.distance)
    for number, (id, face) in enumerate(zip(found.ids, found.faces, strict=True)):
        on_it = triangles_of(meshes[id])[[face]], found.points[[number]]
        assert distances_to(*on_it) < 1e-9


@pytest.mark.parametrize("transform", [np.eye(4), SKEW])
@pytest.mark.parametrize("kind", ["sphere", "box", "cylinder", "capsule"])
def test_shapes_equal_fine_meshes_of_them(kind, transform):
    ends = (0, 0, -1), (0, 0, 1)
    shape, fine = {
        "sphere": (rl.Sphere((0, 0, 0), 1), trimesh.creation.icosphere(5)),
        "box": (rl.Box((-1, -2, -0.5), (1, 2, 0.5)), trimesh.creation.box((2, 4, 1))),
        "cylinder": (rl.Cylinder(*ends, 0.7), trimesh.creation.cylinder(0.7, 2, 200)),
        "capsule": (rl.Capsule(*ends, 0.7), trimesh.creation.capsule(2, 0.7, (100, 100))),
    }[kind]
    points = np.random.default_rng(1).normal(size=(300, 3)) * np.tile([[0.3], [2]], (150, 1))
    points = np.vstack([points, (0, 0, 0)]) + transform[:3, 3]
    meshed = rl.Scene([rl.Mesh(fine.vertices, fine.faces, transform=transform)])
    found = rl.closest_points(rl.Scene([rl.Group([shape], transform=transform)]), points)
    np.testing.assert_allclose(
        found.distance, rl.closest_points(meshed, points).distance, atol=2e-3
    )
    assert rl.closest_points(meshed, found.points).distance.max() < 2e-3
    assert (found.faces == -1).all()


def test_planes_clouds_ranges_and_edits():
    cloud = rl.Points([(0, 5, 0), (4, 5, 0)], size=0.1)
    lines = rl.Lines([[(9, 0, 0), (9, 9, 0)]])
    scene = rl.Scene([rl.Plane((7, 0, 7), (0, 2, 0)), cloud, lines])
    points = [(1, 1, 1), (3, 5, 0), (8, 7, 0), (0, 50, 0)]
    found = rl.closest_points(scene, points, 10)
    np.testing.assert_allclose(found.points, [(1, 0, 1), (4, 5, 0), (9, 7, 0), [np.nan] * 3])
    assert found.distance.tolist() == [1, 1, 1, np.inf]
    assert (found.ids.tolist(), found.faces.tolist()) == ([0, 1, 2, -1], [-1, 1, 0, -1])
    cloud.position = 0, 44, 0
    assert rl.closest_points(scene, points[3]).distance == 1
    assert rl.closest_points(rl.Scene([]), np.zeros((2, 4, 3))).ids.tolist() == [[-1] * 4] * 2


def test_levels_and_their_sprites():
    sprite = rl.Sprite(np.full((4, 4, 3), 200, np.uint8), (4.5, 4.5), height=0.8)
    level = rl.GridLevel(room(9, 9), {1: "grey"}, sprites=[sprite])
    found = rl.closest_points(level, [(1.25, 4.5, 0.5), (4.5, 4.7, 0.5), (3, 3, 0.1)])
    np.testing.assert_allclose(found.points, [(1, 4.5, 0.5), (4.5, 4.5, 0.5), (3, 3, 0)], atol=1e-6)
    assert found.ids[1] == level.id_of(sprite) and (found.faces == -1).all()


def test_a_vast_ground_far_away_and_many_threads():
    ground = np.array([(-1, -0.25, -1), (1, 0.25, -1), (1, 0.25, 1), (-1, -0.25, 1)]) * 2**20
    scene = rl.Scene([rl.Mesh(ground, [(0, 1, 2), (0, 2, 3)], position=(1e7, 0, 0))])
    offsets = np.random.default_rng(1).normal(size=(5000, 3))
    found = rl.closest_points(scene, offsets + np.array([1e7, 0, 0]), threads=3)
    np.testing.assert_allclose(
        found.distance, abs(offsets @ unit(np.array([-0.25, 1, 0]))), atol=1e-7
    )


@pytest.mark.parametrize("arguments", [[(0, 0)], [(0, np.nan, 0)], [(0, 0, 0), -1], ["here"]])
def test_bad_points_are_refused(arguments):
    with pytest.raises(rl.RaylumeError):
        rl.closest_points(rl.Scene([]), *arguments)
