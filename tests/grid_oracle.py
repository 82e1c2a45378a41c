"""A level's depth and ids by brute force: every pixel's ray against every surface, in float64."""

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
        if not (number := level.wall_at(x, y)) or z > level.walls[number].height:
            return (
                (x, y, z),
                random.uniform(0, 360),
                random.uniform(-44, 44),
                random.uniform(20, 150),
            )


def depth_and_ids(level, eye, yaw, pitch, fov, size):
    (width, height), eye = size, np.array(eye, float)
    focal = width / 2 / np.tan(np.radians(fov) / 2)
    forward = np.array([np.cos(np.radians(yaw)), np.sin(np.radians(yaw)), 0]).round(15)
    right = np.array([forward[1], -forward[0], 0])
    row, column = np.indices((height, width)) + 0.5
    rays = forward + right * ((column - width / 2) / focal)[..., None]
    rays[..., 2] = (height / 2 - row) / focal + np.tan(np.radians(pitch))
    depth, ids = np.full((height, width), np.inf), np.full((height, width), -1)

    def meet(distance, where, id):
        nearer = where & (distance > 0) & (distance < depth)
        depth[nearer], ids[nearer] = np.broadcast_to(distance, depth.shape)[nearer], id

    def box(low, high, id):
        a, b = (np.array(low) - eye) / rays, (np.array(high) - eye) / rays
        enter, leave = np.fmin(a, b).max(axis=-1), np.fmax(a, b).min(axis=-1)
        meet(enter, enter <= leave, id)

    rows = len(level.cells)
    with np.errstate(all="ignore"):
        for (r, x), number in np.ndenumerate(level.cells):
            y, top = rows - 1 - r, level.ceiling_height
            if number:
                box((x, y, 0), (x + 1, y + 1, level.walls[number].height), number)
            box((x, y, 0), (x + 1, y + 1, 0), level.FLOOR_ID)
            if level.ceiling.cells[r, x] and eye[2] < top:
                box((x, y, top), (x + 1, y + 1, top), level.CEILING_ID)
        for index, door in enumerate(level.doors):
            x, y = door.cell
            if level.runs_along_x(door):
                box((x + door.open, y + 0.5, 0), (x + 1, y + 0.5, 1), level.DOOR_ID + index)
            else:
                box((x + 0.5, y + door.open, 0), (x + 0.5, y + 1, 1), level.DOOR_ID + index)
        for index, sprite in enumerate(level.sprites):
            offset = np.array([*sprite.position, 0]) - eye
            local = rays * (offset @ forward) - offset
            is_inside = (abs(local @ right) < sprite.height * 3 / 8) & (
                abs(local[..., 2] / sprite.height - 0.5) < 0.5
            )
            meet(offset @ forward, is_inside, level.SPRITE_ID + index)
    return depth, ids
