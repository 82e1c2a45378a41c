"""A level's depth, ids and light by brute force: every pixel's ray against every surface, in float64."""

import numpy as np

import raylume as rl


def random_level(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 12, 2)
    cells = random.integers(1, 5, shape) * (random.random(shape) < 0.25)
    heights = random.choice([0.3, 1, 1, 1.7, 3], 4) if seed % 2 else [1] * 4
    walls = {n + 1: rl.Wall("red", height) for n, height in enumerate(heights)}
    empty = random.permutation(np.argwhere(cells == 0))
    doors = [rl.Door("blue", (c, shape[0] - 1 - r), random.random()) for r, c in empty[: seed % 3]]
    for r, c in empty[3 : 3 + seed % 7 // 3]:
        (dx, dy), slid = random.permutation([random.choice([-1, 1]), 0]), random.random()
        wall = rl.Wall("lime", random.choice([0.4, 1, 2]))
        taken = {(column, row) for row, column in empty[:6]} - {(c, r)}
        is_free = 0 <= r - dy < shape[0] and 0 <= c + dx < shape[1] and not cells[r - dy, c + dx]
        is_free = is_free and (c + dx, r - dy) not in taken and len(doors) == seed % 3
        doors.append(rl.SlidingWall(wall, (c, shape[0] - 1 - r), (dx, dy), slid * is_free))
    roof = rl.Tiles(random.integers(0, 2, shape), {1: "grey"}) if seed % 4 > 1 else None
    sprites = [
        rl.Sprite(
            np.full((4, 3, 3), 200, np.uint8),
            random.uniform(0, shape[::-1]),
            height=random.uniform(0.3, 2),
        )
        for _ in range(seed % 5)
    ]
    return rl.GridLevel(
        cells, walls, None, roof, sprites, doors=doors, ceiling_height=random.choice([1, 1.5])
    )


def random_view(level, seed):
    """An eye that is not inside a wall, but may be above one or off the map."""
    random = np.random.default_rng(seed)
    while True:
        x, y = random.uniform(-1, np.add(level.cells.shape[::-1], 1))
        z = random.choice([0.5, random.uniform(0.05, 4)])
        if not any(
            np.all((low < (x, y, z)) & ((x, y, z) < high)) for low, high, _ in blocks(level)
        ):
            return (
                (x, y, z),
                random.uniform(0, 360),
                random.uniform(-44, 44),
                random.uniform(20, 150),
            )


def blocks(level):
    """The lowest corner, the highest corner and the id of each wall and door."""
    found = []
    for (r, x), number in np.ndenumerate(level.cells):
        if number:
            y = len(level.cells) - 1 - r
            found.append(((x, y, 0), (x + 1, y + 1, level.walls[number].height), number))
    for door in level.doors:
        (x, y), id = door.cell, level.id_of(door)
        if level.runs_along_x(door):
            found.append(((x + door.open, y + 0.5, 0), (x + 1, y + 0.5, 1), id))
        else:
            found.append(((x + 0.5, y + door.open, 0), (x + 0.5, y + 1, 1), id))
    for block in level.sliding_walls:
        x, y = block.corner
        found.append(((x, y, 0), (x + 1, y + 1, block.wall.height), level.id_of(block)))
    return [(np.array(low, float), np.array(high, float), id) for low, high, id in found]


def ceiling_tiles(level):
    rows, top = len(level.cells), level.ceiling_height
    corners = [(x, rows - 1 - r, top) for r, x in np.argwhere(level.ceiling.cells)]
    return [(np.array(low), np.add(low, (1, 1, 0)), level.CEILING_ID) for low in corners]


def crossings(origins, rays, low, high):
    with np.errstate(all="ignore"):
        a, b = (low - origins) / rays, (high - origins) / rays
    return np.fmin(a, b).max(axis=-1), np.fmax(a, b).min(axis=-1)


def rays_of(yaw, pitch, fov, size):
    """The level view axis, the direction to its right, and each pixel's ray to a depth of 1."""
    width, height = size
    focal = width / 2 / np.tan(np.radians(fov) / 2)
    forward = np.array([np.cos(np.radians(yaw)), np.sin(np.radians(yaw)), 0]).round(15)
    right = np.array([forward[1], -forward[0], 0])
    row, column = np.indices((height, width)) + 0.5
    rays = forward + right * ((column - width / 2) / focal)[..., None]
    rays[..., 2] = (height / 2 - row) / focal + np.tan(np.radians(pitch))
    return forward, right, rays


def light_at(level, points, normals):
    """What surfaces get, where 1 shows a texture as it is. It leaves out sprites' own cells."""
    x, y = np.int32(points + normals * 0.003)[..., :2].T
    rows, columns = level.cells.shape
    levels = level.light_levels[::-1][y.clip(0, rows - 1), x.clip(0, columns - 1)]
    light, lifted = levels[:, None] * level.ambient.rgb, points + normals * 1e-4
    for lamp in [lamp for lamp in level.lights if lamp.visible]:
        is_sun = isinstance(lamp, rl.Sun)
        rays = np.multiply(lamp.direction, -1e4) + 0 * points if is_sun else lamp.position - lifted
        distance = np.linalg.norm(rays, axis=-1)
        share = ((rays * normals).sum(axis=-1) / distance).clip(0) * lamp.intensity
        if not is_sun and lamp.falloff:
            share /= 1 + (distance / lamp.falloff) ** 2
        for low, high, id in blocks(level) + ceiling_tiles(level) if lamp.shadows else ():
            enter, leave = crossings(lifted, rays, low, high)
            is_solid = (id != level.CEILING_ID) | (rays[:, 2] > 0)  # It has only an underside.
            share *= ~((enter <= leave) & (leave > 0) & (enter < 1) & is_solid)
        light = light + share[:, None] * lamp.color.rgb
    return light


def depth_and_ids(level, eye, yaw, pitch, fov, size):
    eye, (forward, right, rays) = np.array(eye, float), rays_of(yaw, pitch, fov, size)
    depth, ids = np.full(size[::-1], np.inf), np.full(size[::-1], -1)

    def meet(distance, where, id):
        nearer = where & (distance > 0) & (distance < depth)
        depth[nearer], ids[nearer] = np.broadcast_to(distance, depth.shape)[nearer], id

    floor = np.zeros(3), np.array([*level.cells.shape[::-1], 0]), level.FLOOR_ID
    ceiling = ceiling_tiles(level) if eye[2] < level.ceiling_height else []
    with np.errstate(all="ignore"):
        for low, high, id in [*blocks(level), floor, *ceiling]:
            enter, leave = crossings(eye, rays, low, high)
            meet(enter, enter <= leave, id)
        for index, sprite in enumerate(level.sprites):
            offset = np.array([*sprite.position, 0]) - eye
            local = rays * (offset @ forward) - offset
            is_inside = (abs(local @ right) < sprite.height * 3 / 8) & (
                abs(local[..., 2] / sprite.height - 0.5) < 0.5
            )
            meet(offset @ forward, is_inside, level.SPRITE_ID + index)
    return depth, ids
