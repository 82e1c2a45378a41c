"""The nearest hit by brute force, in float64."""

import numpy as np
import trimesh

import raylume as rl


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def ball(subdivisions=2, **settings):
    shape = trimesh.creation.icosphere(subdivisions)
    return rl.Mesh(shape.vertices, shape.faces, **settings)


def triangles_of(mesh):
    geometry = mesh.geometry
    vertices = geometry.points.astype(float) * geometry.radius + geometry.center
    return (vertices @ mesh.matrix[:, :3].T + mesh.matrix[:, 3])[geometry.faces]


def random_objects(seed, count, kinds="sbmp"):
    random = np.random.default_rng(seed)
    soup = rl.Mesh(
        random.normal(size=(30, 1, 3)).repeat(3, 1).reshape(-1, 3) * 0.5
        + random.normal(size=(90, 3)) * 0.4,
        np.arange(90).reshape(-1, 3),
    )
    objects = []
    for kind in random.choice(list(kinds.replace("p", "")), count):
        center, size = random.uniform(-3, 3, 3), random.uniform(0.2, 1, 3)
        if kind == "s":
            objects.append(rl.Sphere(center, size[0]))
        elif kind == "b":
            objects.append(rl.Box(center - size, center + size))
        else:
            scale = size * random.choice([-1, 1], 3)
            objects.append(
                soup.instance(position=center, rotation=random.uniform(0, 360, 3), scale=scale)
            )
    if "p" in kinds:
        objects.append(rl.Plane((0, -3, 0), (0, 1, 0) if seed % 2 else random.normal(size=3)))
    if "b" in kinds and seed % 3 == 0:
        objects.append(rl.Box((-9, -8, -9), (9, 8, 9)))
    return objects


def random_shapes(seed, count):
    """Of every kind, turned, stretched, mirrored and sheared."""
    random, shapes = np.random.default_rng(seed), []
    for number in range(seed, seed + count):
        center, size = random.uniform(-3, 3, 3), random.uniform(0.3, 1, 3)
        shear = np.eye(4)
        shear[:3, :3] += random.uniform(-0.3, 0.3, (3, 3))
        placing = {
            "rotation": random.uniform(0, 360, 3),
            "scale": random.uniform(0.5, 1.6, 3) * random.choice([-1, 1], 3),
            "transform": shear,
        }
        placing = placing if random.random() < 0.8 else {}
        if number % 4 == 0:
            shapes.append(rl.Sphere(center, size[0], **placing))
        elif number % 4 == 1:
            shapes.append(rl.Box(center - size, center + size, **placing))
        else:
            kind = rl.Cylinder if number % 4 == 2 else rl.Capsule
            shapes.append(kind(center, center + random.normal(size=3), size[0], **placing))
    return shapes


def _height(shape, own):
    """A convex function of a place about the shape's middle, which is negative just inside it."""
    if isinstance(shape, rl.Sphere):
        return np.linalg.norm(own, axis=-1) - shape.radius
    if isinstance(shape, rl.Box):
        return (abs(own) - np.subtract(shape.high, shape.low) / 2).max(-1)
    axis = unit(np.subtract(shape.end, shape.start))
    along = own @ axis
    aside = np.linalg.norm(own - along[:, None] * axis, axis=-1)
    beyond = abs(along) - shape.length / 2
    if isinstance(shape, rl.Cylinder):
        return np.maximum(aside - shape.radius, beyond)
    return np.hypot(aside, beyond.clip(0)) - shape.radius


def _search(shape, origins, directions, far=40.0):
    """Find each ray's deepest point by thirds, and from there the surface by halves."""
    middle, inverse = shape.matrix[:, 3], np.linalg.inv(shape.matrix[:, :3]).T

    def height(distance, aside=0):
        return _height(shape, (origins + directions * distance[:, None] + aside - middle) @ inverse)

    low, high = np.zeros(len(origins)), np.full(len(origins), far)
    for _ in range(30):
        first, second = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = np.where(height(first) < height(second), (low, second), (first, high))
    starts_inside, is_hit = height(low * 0) < 0, height(low) < 0
    inside, outside = low, np.where(starts_inside, far, 0)
    for _ in range(28):
        half = (inside + outside) / 2
        inside, outside = np.where(height(half) < 0, (half, outside), (inside, half))
    slopes = [height(inside, step) - height(inside, -step) for step in np.eye(3) * 1e-6]
    is_hit &= ~(starts_inside & isinstance(shape, rl.Sphere))
    return np.where(is_hit, inside, np.inf), np.transpose(slopes)


def _meet(shape, origins, directions):
    """Distances (inf for none) and normals."""
    is_turned = not np.array_equal(shape.matrix[:, :3], np.eye(3))
    if isinstance(shape, rl.Cylinder | rl.Capsule) or (
        is_turned and not isinstance(shape, rl.Mesh)
    ):
        return _search(shape, origins, directions)
    if isinstance(shape, rl.Sphere):
        offset = shape.center - origins
        closest = (offset * directions).sum(-1)
        distance = closest - np.sqrt(shape.radius**2 - (offset * offset).sum(-1) + closest**2)
        return distance, origins + directions * distance[:, None] - shape.center
    if isinstance(shape, rl.Plane):
        return (shape.point - origins) @ shape.normal / (directions @ shape.normal), np.array(
            shape.normal
        )
    if isinstance(shape, rl.Box):
        times = np.sort(
            [(shape.low - origins) / directions, (shape.high - origins) / directions], axis=0
        )
        enter, leave = times[0].max(-1), times[1].min(-1)
        axis = np.where(enter > 0, times[0].argmax(-1), times[1].argmin(-1))
        return np.where(enter <= leave, np.where(enter > 0, enter, leave), -1), np.eye(3)[axis]
    a, b, c = triangles_of(shape).transpose(1, 0, 2)
    normals, offset, rays = np.cross(b - a, c - a), origins[:, None] - a, directions[:, None]
    toward, turned = (rays * normals).sum(-1), np.cross(offset, rays)
    u, v = -(turned * (c - a)).sum(-1) / toward, (turned * (b - a)).sum(-1) / toward
    distance = -(offset * normals).sum(-1) / toward
    distance[~((u >= 0) & (v >= 0) & (u + v <= 1) & (distance > 0))] = np.inf
    return distance.min(-1), normals[distance.argmin(-1)]


def nearest(objects, origins, directions):
    origins, directions = np.broadcast_arrays(np.asarray(origins, float), unit(directions))
    best = np.full(len(origins), np.inf)
    ids = np.full(len(origins), -1)
    normals = np.zeros(origins.shape)
    with np.errstate(all="ignore"):
        for index, shape in enumerate(objects):
            distance, normal = _meet(shape, origins, directions)
            nearer = (distance > 0) & (distance < best)
            best[nearer], ids[nearer] = distance[nearer], index
            normals[nearer] = unit(np.broadcast_to(normal, origins.shape)[nearer])
    return best, ids, normals * -np.sign((normals * directions).sum(-1, keepdims=True))


def agree(found, expected):
    """All but a ray or two that graze an edge."""
    (distance, ids, normals), (true_distance, true_ids, true_normals) = found, expected
    is_right = np.isclose(distance.ravel(), true_distance, 2e-4, 1e-4) & (ids.ravel() == true_ids)
    is_right &= np.abs(normals.reshape(-1, 3) - true_normals).max(axis=1) < 0.02
    return (~is_right).sum() <= len(is_right) // 1000


def camera_rays(camera, size):
    """Directions that advance 1 along the view axis, for a y-up camera with a horizontal fov."""
    forward = unit(np.subtract(camera.target, camera.eye))
    right = unit(np.cross(forward, (0, 1, 0)))
    row, column = np.indices(size[::-1]).reshape(2, -1, 1) + 0.5
    step = np.tan(np.radians(camera.fov / 2)) / (size[0] / 2)
    return (
        forward
        + (right * (column - size[0] / 2) + np.cross(right, forward) * (size[1] / 2 - row)) * step
    )
