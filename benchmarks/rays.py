"""Rays given as arrays, beside Embree.

The peer's `mode` is "nearest", "any", "coherent" or "build". Its files are raw float32: nine
numbers a triangle; an origin, a direction and a length a ray; and a 3x4 matrix for each instance,
if any. It prints how many rays hit, and then milliseconds.
"""

import numpy as np
from harness import best_ms, workload
from tracer import BUNNY_VIEW, ROOM_VIEW, SIZE, bunny, triangles_of

import raylume as rl

LIFT = 1e-4


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def seen_by(camera, size):
    """A picture's rays, row by row."""
    width, height = size
    forward = unit(np.subtract(camera.target, camera.eye))
    right = unit(np.cross(forward, (0, 1, 0)))
    fov, side = (camera.fov_y, height) if camera.fov_y else (camera.fov, width)
    row, column = np.indices((height, width)).reshape(2, -1, 1) + 0.5
    aside = right * (column - width / 2) + np.cross(right, forward) * (height / 2 - row)
    directions = unit(forward + aside * np.tan(np.radians(fov / 2)) / (side / 2))
    return np.broadcast_to(camera.eye, directions.shape), directions


class Target:
    """One mesh, or many instances of it, and the files that tell the peer of them."""

    def __init__(self, bench, name, vertices, faces, transforms=()):
        self.bench, self.name, self.random = bench, name, np.random.default_rng(1)
        mesh = rl.Mesh(np.float32(vertices), faces)
        self.scene = rl.Scene([mesh.instance(transform=each) for each in transforms] or [mesh])
        self.files = {name: bench.folder / name for name in ("triangles", "rays", "placements")}
        np.float32(vertices)[faces].tofile(self.files["triangles"])
        np.float32(transforms).tofile(self.files["placements"])

    def landings(self, origins, directions):
        hits = rl.cast_rays(self.scene, origins, directions)
        return (hits.points + hits.normals * LIFT)[hits.ids >= 0], hits.normals[hits.ids >= 0]

    def scattered(self, count):
        return unit(self.random.normal(size=(count, 3)))

    def diffuse(self, points, normals):
        """By the cosine law."""
        return points, unit(normals + self.scattered(len(points)) * 0.9999)

    def shadow(self, points, lamp):
        """To a level square of side 0.6."""
        toward = lamp + self.random.uniform(-0.3, 0.3, points.shape) * (1, 0, 1) - points
        return points, unit(toward), np.linalg.norm(toward, axis=1)

    def compare(self, name, origins, directions, limits=None, mode="nearest", target=2):
        cast, mode = (rl.cast_rays, mode) if limits is None else (rl.occluded, "any")
        limits = np.full(len(origins), np.inf) if limits is None else limits
        rays = [np.array(part, np.float32, order="C") for part in (origins, directions, limits)]
        np.column_stack(rays).tofile(self.files["rays"])
        found = cast(self.scene, *rays)
        hits = np.count_nonzero(found if mode == "any" else found.ids >= 0)

        def check(theirs):
            assert abs(theirs - hits) <= 10 + len(origins) // 10_000, (theirs, hits)

        def ours():
            return best_ms(lambda: cast(self.scene, *rays, threads=1))

        peer = self.bench.command("embree", check, mode=mode, **self.files)
        self.bench.report(f"{self.name}: {name}", ours, "Embree", peer, target)

    def compare_bounces(self, camera, size, lamp):
        points, normals = self.landings(*seen_by(camera, size))
        self.compare("diffuse rays", *self.diffuse(points, normals))
        self.compare("shadow rays", *self.shadow(points, lamp))
        return points, normals


@workload
def rays(bench):
    vertices, faces = bunny(bench)
    model = Target(bench, "bunny", vertices, faces)
    model.compare("a picture's rays", *seen_by(BUNNY_VIEW, SIZE), mode="coherent", target=None)
    model.compare_bounces(BUNNY_VIEW, SIZE, (1, 2, 1.5))

    def build():
        assert rl.cast_rays(rl.Scene([rl.Mesh(vertices, faces)]), (0, 0, 2), (0, 0, -1)).ids == 0

    peer = bench.command("embree", mode="build", **model.files)
    bench.report("bunny: its tree, and one ray", lambda: best_ms(build), "Embree", peer, 2)

    def one_by_one():
        for _ in range(1000):
            rl.cast_rays(model.scene, (0, 0, 2), (0, 0, -1))

    bench.report("bunny: one ray", lambda: best_ms(one_by_one) / 1000)

    room = Target(bench, "room", *triangles_of(bench.data("meshes/living_room/living_room.obj")))
    lamp = 0.5, 2.4, 5
    first = room.compare_bounces(ROOM_VIEW, (672, 378), lamp)
    second, _ = room.landings(*room.diffuse(*first))
    room.compare("shadow rays after a bounce", *room.shadow(second, lamp))
    origins = room.random.uniform((-1.5, 0.5, 2), (2, 2.5, 7), (300_000, 3))
    room.compare("random rays", origins, room.scattered(len(origins)))


@workload
def large_rays(bench):
    side = 708
    z, x = np.indices((side, side)).reshape(2, -1) / side
    height = np.sin(20 * x) * np.cos(17 * z) / 12 + np.sin(190 * x + 9 * z) * np.sin(170 * z) / 150
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (corner + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)
    hills = Target(bench, "a million triangles", np.transpose([x, height, z]), faces)
    hills.compare_bounces(rl.Camera((0.5, 0.6, 1.1), (0.5, 0, 0.5), fov=60), (672, 378), (3, 1, 1))
    origins = hills.random.uniform((0, -0.1, 0), (1, 0.1, 1), (250_000, 3))
    hills.compare("random rays", origins, hills.scattered(len(origins)))

    random, (vertices, faces) = np.random.default_rng(2), bunny(bench)
    turns = np.linalg.qr(random.normal(size=(1000, 3, 3)))[0]
    turns *= random.uniform(0.7, 1.5, (1000, 1, 1))
    transforms = np.dstack([turns, random.uniform(-7, 7, (1000, 3))])
    crowd = Target(bench, "1,000 bunnies", vertices, faces, transforms)
    crowd.compare_bounces(rl.Camera((3, 4, 18), (0, 0, 0), fov=50), (800, 450), (5, 20, 10))
    origins = random.uniform(-7, 7, (250_000, 3))
    crowd.compare("random rays", origins, crowd.scattered(len(origins)))

    ground = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * 1e6 - (0, 1, 0)
    faces = np.vstack([[(0, 1, 2), (0, 2, 3)], faces + 4])
    field = Target(bench, "a bunny on a vast ground", np.vstack([ground, vertices * 2]), faces)
    origins = random.uniform(-0.99, 1, (250_000, 3))
    field.compare("random rays", origins, field.scattered(len(origins)))
