"""What the tracer skips must not change the picture."""

import numpy as np
import pytest
import trimesh
from support import share_within
from trace_oracle import ball

import raylume as rl


def random_scene(random, is_lit):
    def material(**more):
        size = random.uniform(0.5, 3)
        color = rl.Checker(*random.random((2, 3)), size) if random.random() < 0.5 else "orange"
        mirror = rl.Checker(0, 0.6, size) if random.random() < 0.6 else random.choice([0, 0.4])
        return rl.Material(color, mirror=mirror, unlit=not is_lit, **more)

    spots = random.uniform(-3, 3, (5, 3))
    objects = [
        rl.Box((-5, -4, -6), (5, 4, 6), [material() for _ in range(6)]),
        rl.Plane((0, -3.5, 0), random.choice([(0, 1, 0), (0.1, 1, 0.2)]), material()),
        rl.Sphere(spots[0], 0.7, material()),
        rl.Box(spots[1], spots[1] + 0.8, material()),
        ball(material=material(), position=spots[2], scale=0.6),
    ][random.integers(2) :]
    lights = [rl.PointLight(spots[3] * random.choice([1, 3])), rl.Sun(spots[4])][: 2 * is_lit]
    eye = random.uniform(-3, 3, 3)
    height = 4 if random.random() < 0.25 else None
    return rl.Scene(objects, lights, camera=rl.Camera(eye, spots[0], fov=70, height=height))


def without_shortcuts(thing):
    """Turned by a hair, a box is no wall along an axis, and seals no room."""
    return thing.instance(rotation=(1e-7, 1e-7, 1e-7)) if isinstance(thing, rl.Box) else thing


@pytest.mark.parametrize("is_lit", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_shortcuts_and_bystanders_change_nothing(seed, is_lit):
    random = np.random.default_rng(seed)
    scene = random_scene(random, is_lit)
    specks = [rl.Sphere(place, 1e-5) for place in random.uniform(-9, 9, (40, 3))]
    crowded = scene.replace(objects=[*scene.objects, *specks])
    plain = scene.replace(objects=list(map(without_shortcuts, scene.objects)))
    few, *others = (
        rl.render(s, size=(333, 201), samples=1 + seed % 2).rgb for s in (scene, crowded, plain)
    )
    for other in others:
        assert share_within(few, other, 2) > 0.998


@pytest.mark.parametrize(
    "window", [rl.Material(opacity=0), rl.Material(texture=np.zeros((1, 1, 4), np.uint8))]
)
def test_what_is_outside_a_room_shows_through_a_window(window):
    room = rl.Box((-2, -2, -2), (2, 2, 2), ["white"] * 4 + [window, "white"])
    outside = rl.Sphere((0, 0, -9), 1, rl.Material("red", unlit=True))
    frame = rl.render(rl.Scene([room, outside], []), rl.Camera((0, 0, 0), (0, 0, -1)), size=(9, 9))
    assert frame.rgb[4, 4].tolist() == [255, 0, 0]


def test_what_is_outside_a_room_casts_its_shadow_if_the_room_does_not():
    room = rl.Box((-2, -2, -2), (2, 2, 2), rl.Material("white", casts_shadow=False))
    scene = rl.Scene([room, rl.Sphere((0, 9, 0), 1)], [rl.Sun((0, -1, 0))], ambient=0)
    rgb = rl.render(scene, rl.Camera((0, 1, 0), (0, 0, 0), fov=60), size=(9, 9)).rgb
    assert (rgb[4, 4, 0], rgb[0, 0, 0]) == (0, 255)


def test_scattered_shadow_rays_take_the_most_opaque_thing_on_their_way():
    """A lamp just above the floor spreads each packet's rays too far to go together."""
    vertices, faces = (sphere := trimesh.creation.icosphere(1)).vertices, sphere.faces
    shells = np.vstack([vertices * 0.2, vertices * 0.3]), np.vstack([faces, faces + len(vertices)])

    def floor_light(inner, outer):
        materials = [rl.Material(opacity=inner), rl.Material(opacity=outer)]
        which = np.repeat([0, 1], len(faces))
        shade = rl.Mesh(*shells, materials, face_materials=which, position=(0, 0.5, 0))
        floor = rl.Plane((0, 0, 0), (0, 1, 0), "white")
        scene = rl.Scene([floor, shade], [rl.PointLight((0, 0.5, 0))], ambient=0, encoding="linear")
        camera = rl.Camera.orthographic((0, 0.1, 0), (0, 0, 0), 2)
        return rl.render(scene, camera, size=(8, 8)).rgb

    clear = floor_light(0, 0)
    assert clear.min() > 50
    for inner, outer in (0.25, 0.5), (0.5, 0.25), (1, 0.25), (0.25, 1):
        assert share_within(floor_light(inner, outer), clear * (1 - max(inner, outer)), 1) == 1


@pytest.mark.parametrize("count", [5, 16, 41])
def test_rays_hit_alike_in_either_precision(count):
    random, scene = np.random.default_rng(count), rl.Scene([ball(scale=9)])
    rays = np.float32(random.normal(size=(2, count, 3)))
    single, double = rl.cast_rays(scene, *rays), rl.cast_rays(scene, *rays.astype(float))
    assert np.isfinite(single.distance).all()
    np.testing.assert_allclose(single.distance, double.distance, 1e-5)


@pytest.mark.parametrize("seed", range(16))
def test_a_block_of_pixels_meets_what_single_rays_meet(seed):
    """From inside and outside meshes that are mirrored, one-sided, or far finer than a pixel."""
    random = np.random.default_rng(seed)
    soup = random.uniform(-4, 4, (30, 1, 3)) + random.normal(0, 1.5, (30, 3, 3))
    fine = trimesh.creation.icosphere(5 if seed % 8 == 1 else 2)
    material = rl.Material(one_sided=seed % 4 < 2)
    scene = rl.Scene(
        [
            rl.Mesh(
                soup.reshape(-1, 3), np.arange(90).reshape(-1, 3), material, scale=(-1, 1, 0.7)
            ),
            rl.Mesh(fine.vertices, fine.faces, material, scale=0.2),
            rl.Plane((0, -3, 0), (0, 1, 0)),
            rl.Sphere(random.uniform(-2, 2, 3), 0.6),
        ]
    )
    camera = rl.Camera(
        random.uniform((-5, -2, -5), 5), (0, 0, 0), fov=80, height=7 if seed % 3 == 2 else None
    )
    options = {"size": (163, 121), "outputs": ("color", "depth", "ids"), "engine": "trace"}
    # With more samples than one, each square walks the trees alone.
    block, square = (rl.render(scene, camera, samples=n, **options) for n in (1, 2))
    assert len(np.unique(block.ids)) > 1
    assert (block.ids == square.ids).mean() > 0.999
    assert np.isclose(block.depth, square.depth, 1e-4, 1e-4).mean() > 0.999
