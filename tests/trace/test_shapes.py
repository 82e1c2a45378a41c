"""Shapes under any transform, and large things beside small ones."""

import numpy as np
import pytest
import trimesh
from support import GEOMETRY, noise_texture, share_within
from trace_oracle import agree, ball, camera_rays, nearest, random_shapes, unit

import raylume as rl
from raylume.query.shapes import BOTH, meet_shape
from raylume.simd import Vec3, kernel, row_of, select
from raylume.world.data import BOX, CAPSULE, CYLINDER, SPHERE
from raylume.world.placed import Placed, set_frame


@pytest.mark.parametrize("seed", range(10))
def test_hits_equal_a_search_along_each_ray(seed):
    random = np.random.default_rng(seed)
    shapes = random_shapes(seed, 1 if seed < 4 else 9)
    middles = np.array([shape.matrix[:, 3] for shape in shapes])
    targets = random.choice(middles, 1003) + random.normal(size=(1003, 3)) * 0.5
    origins = targets + random.normal(size=(1003, 3)) * 1.5
    found = rl.cast_rays(rl.Scene(shapes), origins, targets - origins)
    assert np.isfinite(found.distance).mean() > 0.1
    assert agree(found[:3], nearest(shapes, origins, targets - origins))

    camera, size = (
        rl.Camera(middles[0] + random.normal(size=3), middles[-1] + 0.1, fov=90),
        (50, 40),
    )
    frame = rl.render(rl.Scene(shapes), camera, size=size, outputs=GEOMETRY)
    rays = camera_rays(camera, size)
    distance = frame.depth.ravel() * np.linalg.norm(rays, axis=1)
    assert agree((distance, frame.ids, frame.normals), nearest(shapes, camera.eye, rays))


@kernel
def _one_ray_at_a_time(placed, kind, directions, distances):
    placed.kind = kind
    x, y, z = Vec3(0, 2, 0), Vec3(-1, 0, 0), Vec3(0, 0, 1)
    set_frame(placed, x, y, z, Vec3(0, 0, -5), Vec3(1, 1, 2 if kind == CAPSULE else 1))
    for ray in range(len(directions)):
        is_hit, distance, _ = meet_shape(placed, Vec3(0, 0, 0), row_of(directions, ray), 99.0, BOTH)
        distances[ray] = select(is_hit, distance, np.inf)


def test_scalars_take_the_same_routines_and_rays_along_an_axis_hit():
    directions = unit(np.random.default_rng(0).normal((0, 0, -4), 1, (200, 3)))
    directions[0] = 0, 0, -1
    ends = (0, 0, -6), (0, 0, -4)
    for kind, shape in {
        SPHERE: rl.Sphere((0, 0, -5), 1),
        BOX: rl.Box((-1, -1, -6), (1, 1, -4)),
        CYLINDER: rl.Cylinder(*ends, 1),
        CAPSULE: rl.Capsule(*ends, 1),
    }.items():
        shape.scale, distances = (1, 2, 1), np.zeros(200)
        _one_ray_at_a_time(Placed.zeros(), kind, directions, distances)
        np.testing.assert_allclose(distances, nearest([shape], (0, 0, 0), directions)[0], 1e-4)
        packets = rl.render(
            rl.Scene([shape]), rl.Camera((0, 0, 0), (0, 0, -1)), size=(1, 1), outputs="depth"
        )
        assert packets.depth[0, 0] == pytest.approx(distances[0])


def test_a_flat_box_shows_however_it_is_turned():
    card = rl.Box((-1, -1, 0), (1, 1, 0), rotation=(0, 60, 0))
    hit = rl.cast_rays(rl.Scene([card]), [(0.49, 0, 5), (0.51, 0, 5)], (0, 0, -1))
    np.testing.assert_allclose(hit.distance, [5 + 0.49 * 3**0.5, np.inf], 1e-5)


def textured_shapes(material):
    return [
        rl.Sphere((0, 0, 0), 1, material),
        rl.Box((-1, -0.7, -0.5), (1, 0.7, 0.5), material),
        rl.Plane((0, 0, 0), (0, 0.3, 1), material),
        rl.Cylinder((0, -0.5, -0.5), (0, 0.5, 0.5), 0.8, material),
        rl.Capsule((-0.5, 0, 0), (0.5, 0, 0), 0.7, material),
    ]


@pytest.mark.parametrize("number", range(5))
def test_textures_turn_with_their_shapes(number):
    shape = textured_shapes(rl.Material(texture=noise_texture(3, 8, 8), unlit=True))[number]
    scene = rl.Scene([shape], [], sky="black")
    still = rl.render(scene, rl.Camera((0, 0, 4), (0, 0, 0)), size=(96, 96)).rgb
    shape.transform = matrix = trimesh.transformations.euler_matrix(0.5, 1.1, 2) * [3, 3, 3, 1]
    camera = rl.Camera(matrix[:3, 2] * 4, (0, 0, 0), up=matrix[:3, 1])
    assert share_within(rl.render(scene, camera, size=(96, 96)).rgb, still, 3) > 0.995
    assert len(np.unique(still.reshape(-1, 3), axis=0)) > 100


@pytest.mark.parametrize("number", range(5))
def test_holes_in_a_shapes_texture_show_its_inside_and_let_light_through(number):
    texture = np.full((32, 32, 4), 255, np.uint8)
    texture[..., 3] *= np.random.default_rng(1).random((32, 32)) < 0.5
    holed = textured_shapes(rl.Material("black", texture=texture, pixelated=True))[number]
    whole = textured_shapes("black")[number]
    wall, camera = rl.Plane((0, 0, -3), (0, 0, 1), "white"), rl.Camera((0, 0, 5), (0, 0, 0), fov=12)
    full, seen = (
        rl.render(
            rl.Scene([shape, wall], [rl.PointLight(camera.eye)], ambient=0),
            camera,
            size=(64, 64),
            outputs=("color", "depth", "ids"),
        )
        for shape in (whole, holed)
    )
    assert (full.ids == 0).all()
    assert 0.2 < np.isclose(seen.depth, full.depth).mean() < 0.8
    assert (seen.rgb[seen.ids == 1] > 240).mean() > 0.99
    is_inside = (seen.ids == 0) & (seen.depth > full.depth + 0.1)
    assert is_inside.any() != isinstance(holed, rl.Plane)


def quad(half, x=0):
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * half + (x, 0, 0)
    return corners, np.array([(0, 1, 2), (0, 2, 3)])


def model_on(ground, half):
    shape = trimesh.creation.icosphere(3)
    vertices, faces = shape.vertices + np.array([0, 1, 0]), shape.faces
    if ground == "the same mesh":
        corners, two = quad(half, half / 3)
        return [rl.Mesh(np.vstack([vertices, corners]), np.vstack([faces, two + len(vertices)]))]
    if ground == "an unused vertex":
        return [rl.Mesh(np.vstack([vertices, (half, half, half)]), faces), rl.Mesh(*quad(1e3))]
    grounds = {
        "plane": rl.Plane((0, 0, 0), (0, 1, 0)),
        "quad": rl.Mesh(*quad(half)),
        "quad aside": rl.Mesh(*quad(half, half / 3), rotation=(0, 30, 0)),
        "box": rl.Box((-half, -2 * half, -half), (half, 0, half)),
        "turned box": rl.Box((-half, -2 * half, -half), (half, 0, half), rotation=(0, 30, 0)),
        "sphere": rl.Sphere((0, -half, 0), half),
        "ellipsoid": rl.Sphere((0, -half / 2, 0), half, scale=(1, 0.5, 1)),
        "disc": rl.Cylinder((9, -1, 9), (9, 0, 9), half),
        "log": rl.Capsule((-half, -half, 0), (half, -half, 0), half),
    }
    return [rl.Mesh(vertices, faces), grounds[ground]]


@pytest.mark.parametrize("half", [1e5, 1e6])
@pytest.mark.parametrize(
    "ground",
    [
        *("quad", "quad aside", "the same mesh", "an unused vertex", "box", "turned box"),
        *("sphere", "ellipsoid", "disc", "log"),
    ],
)
def test_a_small_model_on_a_vast_ground_has_the_right_shadow(ground, half):
    def picture(ground, bystanders):
        things = [*model_on(ground, half), *(ball(position=(n, 9, 9)) for n in range(bystanders))]
        scene = rl.Scene(things, [rl.Sun((1, -1, -0.3))])
        camera = rl.Camera((0.3, 4, 5), (0.5, 0.5, 0), fov=50)
        return rl.render(scene, camera, size=(160, 120), outputs=("color", "depth"))

    for bystanders in 0, 6:
        found, expected = picture(ground, bystanders), picture("plane", bystanders)
        assert share_within(found.rgb, expected.rgb, 2) > 0.999
        assert np.isclose(found.depth, expected.depth, 1e-3).mean() > 0.999


@pytest.mark.parametrize("seed", range(8))
def test_no_shape_shadows_itself(seed):
    (shape,) = random_shapes(seed, 1)
    middle = shape.matrix[:, 3]
    for offset in (0, 1, 40), (0, 1, 4):
        camera = rl.Camera(middle + offset, middle, fov=200 / offset[2])
        lit, unshadowed = (
            rl.render(
                rl.Scene([shape], [rl.Sun((1, -2, -1), shadows=shadows)]), camera, size=(99, 99)
            ).rgb
            for shadows in (True, False)
        )
        assert share_within(lit, unshadowed, 1) > 0.9995
