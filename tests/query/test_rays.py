"""`cast_rays` and `occluded`, one ray at a time and in waves."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from grid_oracle import random_level
from support import room
from trace_oracle import ball, nearest, random_objects, triangles_of, unit

import raylume as rl
from raylume.query.casting import cast_ray
from raylume.query.ray_scene import FEWEST_RAYS, ray_scene_of
from raylume.simd import Vec3, kernel
from raylume.world.lending import Loan

FIELDS = "distance", "ids", "normals", "points", "faces", "barycentric"
QUAD = [(0, 1, 2), (0, 2, 3)]
SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float)
UVS = SQUARE[:, :2] / 2 + 0.5
HALF_CLEAR = np.uint8([[(200, 0, 0, 0), (200, 0, 0, 255)]]).repeat(8, 0).repeat(8, 1)
"""Its left half is a hole."""


def widen(scene):
    """As if enough rays had been cast to repay wide trees."""
    with Loan(scene, True, 0.0, lambda live: ray_scene_of(live, 1 << 40)) as loan:
        assert loan.prepared.value.is_wide


def cast(scene, origins, directions, limits=np.inf, **options):
    """In waves, after checking that the rays find the very same alone, and that `occluded` agrees."""
    origins, directions = np.broadcast_arrays(np.atleast_2d(origins), np.atleast_2d(directions))
    limits, count = np.broadcast_to(limits, len(origins)), len(origins)
    widen(scene)
    repeated = np.resize(np.arange(count), max(count, 300))
    rays = origins[repeated], directions[repeated], limits[repeated]
    hits = rl.cast_rays(scene, *rays, **options)
    np.testing.assert_array_equal(rl.occluded(scene, *rays, **options), hits.distance < np.inf)
    for first in range(0, count, max(FEWEST_RAYS - 1, count // 100)):
        some = slice(first, min(first + FEWEST_RAYS - 1, count))
        few = origins[some], directions[some], limits[some]
        alone = rl.cast_rays(scene, *few, **options)
        for name in FIELDS:
            np.testing.assert_array_equal(getattr(alone, name), getattr(hits, name)[some], name)
        np.testing.assert_array_equal(rl.occluded(scene, *few, **options), alone.distance < np.inf)
    return rl.cast_rays(scene, origins, directions, limits, **options) if count < 300 else hits


def scattered(seed, count, reach=4):
    random = np.random.default_rng(seed)
    return random.uniform(-reach, reach, (count, 3)), unit(random.normal(size=(count, 3)))


def fanned(eye, target, spread, side=48):
    """Row by row, as a camera or a scanner casts them."""
    forward = unit(np.subtract(target, eye, dtype=float))
    right = unit(np.cross(forward, (0.01, 1, 0.02)))
    down, across = (np.indices((side, side)).reshape(2, -1, 1) / side - 0.5) * spread
    directions = unit(forward + right * across + np.cross(forward, right) * down)
    return np.broadcast_to(eye, directions.shape), directions


@pytest.mark.parametrize("seed", range(12))
def test_hits_equal_brute_force(seed):
    objects = random_objects(seed, [1, 4, 12, 40][seed % 4], "m" if seed > 7 else "sbmp")
    scene, random = rl.Scene(objects), np.random.default_rng(seed)
    for origins, directions in (
        scattered(seed, 2503),
        fanned(random.uniform(-6, 6, 3), (0, 0, 0), 0.5),
    ):
        limits = random.choice([0, 0.5, 3, np.inf, np.inf], len(origins))
        distance, ids, normals = nearest(objects, origins, directions)
        distance[distance >= limits], ids[distance >= limits] = np.inf, -1
        hits = cast(scene, origins, directions * 7, limits)
        is_right = np.isclose(hits.distance, distance, 2e-5, 2e-5) & (hits.ids == ids)
        is_right &= np.abs(hits.normals - normals * (ids >= 0)[:, None]).max(axis=1) < 1e-3
        assert (~is_right).sum() <= 2  # which graze an edge

        assert np.isnan(hits.points[hits.ids < 0]).all() and (hits.faces[hits.ids < 0] == -1).all()
        for id, thing in enumerate(objects):
            its = hits.ids == id
            along = origins[its] + directions[its] * hits.distance[its, None]
            np.testing.assert_allclose(hits.points[its], along, 1e-5, 1e-5)
            if isinstance(thing, rl.Mesh):
                corners = triangles_of(thing)[hits.faces[its]]
                blended = (corners * hits.barycentric[its, :, None]).sum(axis=1)
                np.testing.assert_allclose(blended, along, atol=1e-4)
            else:
                assert (hits.faces[its] == -1).all() and not hits.barycentric[its].any()


@pytest.mark.parametrize("others", [0, 9])
@pytest.mark.parametrize("place", [(0, 0, 0), (1e6, -2e6, 3e6)])
def test_no_ray_gets_through_a_closed_mesh(place, others):
    shape = trimesh.creation.icosphere(3)
    mesh = rl.Mesh(
        shape.vertices, shape.faces, position=place, rotation=(10, 20, 30), scale=(1, 3, 0.2)
    )
    beside = [mesh.instance(position=np.add(place, 9 + 4 * n)) for n in range(others)]
    scene, corners = rl.Scene([mesh, *beside]), triangles_of(mesh)
    targets = np.vstack([corners, (corners + np.roll(corners, 1, axis=1)) / 2]).reshape(-1, 3)
    for eye in np.add(place, [(0, 0, 0), (0.03, -0.1, 0.05)]):
        assert (cast(scene, eye, targets - eye).ids == 0).all()
        assert (cast(scene, eye, (targets[::9] - eye).repeat(16, axis=0)).ids == 0).all()


def test_rays_along_the_axes_and_edges_of_a_grid_are_exact():
    cube = trimesh.creation.box((4, 4, 4)).subdivide().subdivide()
    scene, points = (
        rl.Scene([rl.Mesh(cube.vertices, cube.faces)]),
        np.indices((3, 3, 3)).reshape(3, -1).T - 1.0,
    )
    for direction in np.vstack([np.eye(3), -np.eye(3)]):
        np.testing.assert_allclose(
            cast(scene, points, direction).distance, 2 - points @ direction, 1e-6
        )


@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize("dtype", [np.float32, float])
def test_no_ray_depends_on_its_neighbours(count, dtype):
    scene = rl.Scene(random_objects(5, count, "smp"))
    for rays in scattered(1, 9000), fanned((1, 2, 9), (0, 0, 0), 0.4, 96):
        origins, directions = (np.array(array, dtype) for array in rays)
        before = rl.cast_rays(scene, origins, directions, threads=1)
        origins[0] = 1e7
        order = np.random.default_rng(1).permutation(len(origins))
        after = rl.cast_rays(scene, origins, directions, threads=2)
        shuffled = rl.cast_rays(scene, origins[order], directions[order])
        assert after.points.dtype == dtype
        for name in FIELDS:
            np.testing.assert_array_equal(getattr(after, name)[1:], getattr(before, name)[1:])
            np.testing.assert_array_equal(getattr(shuffled, name), getattr(after, name)[order])


@pytest.mark.parametrize("shape", [(4, 9), (37, 53), (18, 301), (40, 12), (1, 301)])
def test_rows_of_any_length_are_all_cast(shape):
    scene, random = rl.Scene(random_objects(5, 6, "smp")), np.random.default_rng(2)
    row, column = np.indices(shape) / 60
    directions = np.dstack([np.sin(column), row - 0.2, -np.cos(column)]).reshape(-1, 3)[:-1]
    limits, order = random.uniform(5, 15, len(directions)), random.permutation(len(directions))
    hits = rl.cast_rays(scene, (1, 2, 9), directions, limits)
    shuffled = rl.cast_rays(scene, (1, 2, 9), directions[order], limits[order])
    for name in FIELDS:
        np.testing.assert_array_equal(getattr(shuffled, name), getattr(hits, name)[order])
    blocked = rl.occluded(scene, (1, 2, 9), directions, limits)
    np.testing.assert_array_equal(blocked, hits.distance < np.inf)
    directions[-7] = 0
    with pytest.raises(rl.RaylumeError, match=f"ray {len(directions) - 7} "):
        rl.cast_rays(scene, (1, 2, 9), directions)


@pytest.mark.parametrize("tilt", [0, 0.25])
def test_a_vast_ground_in_the_same_mesh_costs_no_precision(tilt):
    shape, ground = trimesh.creation.icosphere(3), SQUARE[:, [0, 0, 1]] * (1e6, 1e6 * tilt, 1e6)
    model = rl.Mesh(shape.vertices + np.array([0, 2, 0]), shape.faces)
    both = rl.Mesh(np.vstack([ground, model.vertices]), np.vstack([QUAD, shape.faces + 4]))
    origins, directions = scattered(2, 3000, 2)
    origins[:, 1] += 3
    origins[::2, 1] = origins[::2, 0] * tilt + 1e-4
    distance, _, _ = nearest([model, rl.Plane((0, 0, 0), (-tilt, 1, 0))], origins, directions)
    hits = cast(rl.Scene([both]), origins, directions)
    assert np.isclose(hits.distance, distance, 2e-4, 1e-5).mean() > 0.998


def test_floors_and_walls_of_a_few_triangles():
    random = np.random.default_rng(3)
    turns = [{"rotation": random.uniform(0, 360, 3), "scale": 3} for _ in range(3)]
    things = [
        rl.Mesh(SQUARE, QUAD, position=(0, 1, 0), **turns[0]),
        rl.Mesh(SQUARE, [*QUAD, QUAD[0], (0, 0, 1)], position=(1, 0, 0), **turns[1]),
        rl.Mesh(random.normal(size=(4, 3)), [*QUAD, (0, 1, 3), (1, 2, 3)], **turns[2]),
        rl.Mesh(SQUARE * 1e6, QUAD, position=(0, 0, -2)),
    ]
    origins, directions = scattered(5, 3000)
    distance, ids, _ = nearest(things, origins, directions)
    hits = cast(rl.Scene(things), origins, directions)
    assert (np.isclose(hits.distance, distance, 1e-4, 1e-4) & (hits.ids == ids)).mean() > 0.998
    assert set(hits.faces[hits.ids == 1].tolist()) == {0, 1}


def test_awkward_meshes():
    triangle = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], float)
    piled = rl.Mesh(triangle, np.tile([0, 1, 2], (5000, 1)))
    sizes = 0.8 ** np.arange(300)[:, None, None]
    nested = rl.Mesh((triangle * sizes).reshape(-1, 3), np.arange(900).reshape(-1, 3))
    for mesh in (piled, nested, rl.Mesh(triangle, [(0, 1, 2)])):
        hits = cast(rl.Scene([mesh]), (0.1, 0.1, 2), (0, 0, -5))
        assert (hits.distance, hits.faces) == (2, 0)
    for things in (
        [],
        [rl.Mesh(triangle, [(0, 0, 1)])],
        [rl.Mesh(triangle, [(0, 1, 2)], visible=False)],
    ):
        assert cast(rl.Scene(things), (0.1, 0, 2), (0, 0, -5)).ids == -1


@pytest.mark.parametrize("others", [0, 9])
def test_holes_backs_smooth_normals_and_face_ids(others):
    holed = rl.Material(texture=HALF_CLEAR, pixelated=True)
    bent = unit(SQUARE * 0.5 + (0, 0, 1))
    things = [
        rl.Mesh(SQUARE, QUAD, holed, uvs=UVS),
        rl.Mesh(
            SQUARE, QUAD, rl.Material(one_sided=True), rotation=(0, 180, 0), position=(0, 0, -1)
        ),
        rl.Mesh(SQUARE, QUAD, normals=bent, face_ids=[70, 71], position=(0, 0, -2)),
        rl.Box((4, -1, -1), (6, 1, 1), holed),
        *[rl.Sphere((20 + n, 0, 0), 0.1) for n in range(others)],
    ]
    origins = [(0.5, 0, 3), (-0.5, 0, 3), (0.5, 0.2, -1.5), (5.5, 0, 3), (4.5, 0, 3)]
    hits = cast(
        rl.Scene(things), origins, [(0, 0, -1), (0, 0, -1), (0, 0, 1), (0, 0, -1), (0, 0, -1)]
    )
    assert hits.ids.tolist() == [0, 71, 1, 3, 3]
    np.testing.assert_allclose(hits.distance, [3, 5, 0.5, 2, 4])
    np.testing.assert_allclose(
        hits.normals[1:3], [unit(np.array([-0.25, 0, 1])), (0, 0, -1)], atol=1e-6
    )


@pytest.mark.parametrize("count", [0, 30])
def test_rays_see_every_edit(count):
    mesh = ball(position=(0, 0, -5))
    scene = rl.Scene([mesh, *[mesh.instance(position=(9 + n, 0, 0)) for n in range(count)]])

    def ahead():
        hits = cast(scene, (0, 0, 0), (0, 0, -1))
        return round(float(hits.distance[0]), 3), hits.ids[0]

    assert ahead() == (4, 0)
    mesh.scale = 2
    assert ahead() == (3, 0)
    mesh.vertices = mesh.vertices * 1.5
    assert ahead() == (2, 0)
    square = scene.add(rl.Mesh(SQUARE, QUAD, position=(0, 0, -1), rotation=(0, 180, 0)))
    assert ahead() == (1, count + 1)
    square.material = rl.Material(one_sided=True)
    assert ahead() == (2, 0)
    mesh.visible = False
    assert ahead() == (np.inf, -1)
    scene.remove(mesh)
    scene.add(rl.Capsule((0, 0, -8), (0, 0, -9), 1))
    assert ahead() == (7, count + 2)


@pytest.mark.parametrize("others", [0, 9])
def test_points_and_lines_turn_to_each_ray(others):
    things = [
        rl.Points([(0, 0, 0), (2, 0, 0), (4, 0, 0)], size=0.5, scale=(1, 0.1, 1)),
        rl.Lines([[(0, 3, 0), (0, 4, 0)], [(0, 6, 0), (4, 6, 0)]], width=0.2),
        *[rl.Sphere((20 + n, 0, 0), 0.1) for n in range(others)],
    ]
    origins = [(2, 0.2, 3), (2.2, 0.2, 3), (3, 6.09, 3), (3, 6.11, 3), (9, 0, 0.2)]
    hits = cast(rl.Scene(things), origins, [(0, 0, -1)] * 4 + [(-1, 0, 0)])
    assert (hits.ids.tolist(), hits.faces.tolist()) == ([0, -1, 1, -1, 0], [1, -1, 1, -1, 2])
    np.testing.assert_allclose(hits.distance, [3, np.inf, 3, np.inf, 5], 1e-6)


def test_a_vast_sphere_is_exact_underfoot():
    origins, directions = scattered(3, 500, 1)
    origins[:, 1] = abs(origins[:, 1]) * 0.01 + 1e-4
    things = [rl.Sphere((0, -1e6, 0), 1e6)]
    hits = cast(rl.Scene(things), origins, directions)
    assert np.isclose(hits.distance, nearest(things, origins, directions)[0], 1e-4).mean() > 0.995


def test_wide_trees_follow_a_level_that_is_rebuilt():
    level, random = rl.GridLevel(room(40, 40), {1: "grey"}), np.random.default_rng(4)
    origins, directions = scattered(4, 600, 0.4)
    origins += (20.5, 20.5, 0.5)
    for _ in range(4):
        for x, y in random.integers(1, 20, (30, 2)) * 2 - 1:
            level.set_wall(x, y, int(random.integers(2)))
        fresh = rl.cast_rays(rl.GridLevel(level.cells, {1: "grey"}), origins, directions)
        np.testing.assert_allclose(cast(level, origins, directions).distance, fresh.distance, 1e-5)


def test_a_level_follows_its_doors_and_walls():
    cells = room(3, 9)
    level = rl.GridLevel(cells, {1: "grey"}, doors=[door := rl.Door("blue", (4, 1))])

    def ahead():
        return round(float(cast(level, (1.5, 1.5, 0.5), (1, 0, 0)).distance[0]), 4)

    assert ahead() == 3
    door.open = 1
    assert ahead() == 6.5
    level.set_wall(6, 1, 1)
    assert ahead() == 4.5


def test_a_shot_hits_a_sprite_from_any_side():
    sprite = rl.Sprite(HALF_CLEAR[:, 4:], (5.5, 5.5), height=0.8)
    level, yaws = (
        rl.GridLevel(room(11, 11), {1: "grey"}, sprites=[sprite]),
        np.radians(np.arange(0, 360, 15)),
    )
    forward = np.stack([np.cos(yaws), np.sin(yaws), 0 * yaws], axis=1)
    eyes = (5.5, 5.5, 0.4) - 3 * forward
    hits = cast(level, eyes, forward)
    assert (hits.ids == level.id_of(sprite)).all()
    np.testing.assert_allclose(hits.distance, 3, 1e-5)
    np.testing.assert_allclose(hits.normals, -forward, atol=1e-5)
    right = np.cross(forward, (0, 0, 1))
    assert (cast(level, eyes + right * 0.5, forward).ids == level.id_of(sprite)).all()
    assert (cast(level, eyes - right * 0.5, forward).ids != level.id_of(sprite)).all()


@pytest.mark.parametrize("name", ["dungeon", "keep", "cornell", 3, 7])
def test_rays_meet_what_a_picture_shows(name):
    scene = rl.load(f"example:{name}") if isinstance(name, str) else random_level(name)
    for thing in getattr(scene, "sprites", ()):  # A picture turns them to its own axis.
        thing.visible = False
    camera = scene.camera
    forward = unit(np.subtract(camera.target, camera.eye))
    right = unit(np.cross(forward, scene.up))
    row, column = (np.indices((40, 40)).reshape(2, -1, 1) + 0.5) / 20 - 1
    directions = forward + right * column + np.cross(forward, right) * row
    frame = rl.render(
        scene,
        rl.Camera(camera.eye, camera.target, fov=90),
        size=(40, 40),
        outputs=("depth", "ids"),
        engine="trace",
    )
    hits = cast(scene, camera.eye, directions)
    depth = hits.distance / np.linalg.norm(directions, axis=1)
    assert (
        np.isclose(depth, frame.depth.ravel(), 1e-4) & (hits.ids == frame.ids.ravel())
    ).mean() > 0.97


def test_shapes_broadcast_and_results_are_the_callers_own():
    scene = rl.Scene([rl.Sphere((0, 0, 0), 1)])
    for count in (4, 400):
        hits = rl.cast_rays(scene, np.tile((0, 0, 3), (count, 1, 1)), (0, 0, -1), [1, 1e300])
        assert [getattr(hits, name).shape for name in FIELDS[:3]] == [(count, 2)] * 2 + [
            (count, 2, 3)
        ]
        rl.cast_rays(scene, np.zeros((count, 2, 3)), (0, 0, 1))
        assert hits.distance.tolist() == [[np.inf, 2]] * count
    distance, ids, normals = hits = pickle.loads(
        pickle.dumps(rl.cast_rays(scene, (0, 0, 3), (0, 0, -1)))
    )
    assert (distance, ids, *normals, *hits.points, hits.faces) == (2, 0, 0, 0, 1, 0, 0, 1, -1)
    assert rl.occluded(scene, np.zeros((0, 3)), (0, 0, 1)).shape == (0,)
    assert rl.cast_rays(scene, np.zeros((0, 3)), (0, 0, 1)).points.shape == (0, 3)


@pytest.mark.parametrize("function", [rl.cast_rays, rl.occluded])
@pytest.mark.parametrize(
    ("origins", "directions", "limit"),
    [
        ((0, 0, 0), (0, 0, 0), 1),
        ((0, 0, 0), [(1, 0, 0), (np.nan, 0, 0)], 1),
        ([(0, 0, 0)] * 9000 + [(np.inf, 0, 0)], (1, 0, 0), 1),
        (np.zeros((2, 3)), np.ones((3, 3)), 1),
        ((0, 0), (1, 0), 1),
        ((0, 0, 0), (1, 0, 0), -1),
        ((0, 0, 0), (1, 0, 0), np.nan),
        ((0, 0, 0), (1, 0, 0), "far"),
        (np.zeros((2, 3)), (1, 0, 0), [1, 2, 3]),
    ],
)
def test_bad_rays_are_refused(function, origins, directions, limit):
    with pytest.raises(rl.RaylumeError):
        function(rl.Scene([ball()]), origins, directions, limit)


def test_wide_trees_wait_until_rays_repay_them_even_among_threads():
    scene, rays = rl.Scene([ball(5)]), scattered(0, 500, 1)
    first = rl.cast_rays(scene, *rays)

    def is_wide():
        with Loan(scene, True, 0.0, ray_scene_of) as loan:
            return loan.prepared.value.is_wide

    assert not is_wide()
    with ThreadPoolExecutor(4) as pool:
        for hits in pool.map(lambda _: rl.cast_rays(scene, *rays), range(40)):
            np.testing.assert_array_equal(hits.distance, first.distance)
    assert is_wide()


def test_a_kernel_casts_one_ray():
    @kernel
    def shoot(scene, origin, direction, out):
        hit = cast_ray(scene, origin, direction, np.inf, 0.0, False)
        out[0], out[1] = hit.distance, scene.world.bodies[scene.world.slots[hit.slot].body].id

    scene = rl.Scene([rl.Sphere((9, 9, 9), 1), ball(position=(1e7, 0, -5))])
    with Loan(scene, True, 0.0, ray_scene_of) as loan:
        shoot(loan.prepared, Vec3(1e7, 0, 0.25), Vec3(0, 0, -3), out := np.zeros(2))
    np.testing.assert_allclose(out, (4.25, 1), 1e-6)
