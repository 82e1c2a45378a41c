"""Helpers for generated pixel art. Images are float arrays, (H, W, 3) or (H, W, 4), 0 to 1."""

import numpy as np
from PIL import Image, ImageColor

SIZE = 64
Y, X = np.indices((SIZE, SIZE))


def rgb(color):
    return np.array(ImageColor.getrgb(color)) / 255


def noise(seed, cells, shape=(SIZE, SIZE)):
    """Smooth values around zero that tile; `cells` is (down, across) or one number for both."""
    down, across = np.broadcast_to(cells, 2)
    lattice = np.random.default_rng(seed).uniform(-1, 1, (down, across)).astype(np.float32)
    height, width = shape
    tiled = Image.fromarray(np.tile(lattice, (3, 3)))
    smooth = np.asarray(tiled.resize((3 * width, 3 * height), Image.Resampling.BICUBIC))
    return smooth[height : 2 * height, width : 2 * width]


def grain(seed, shape=(SIZE, SIZE), coarsest=4, octaves=5):
    layers = [noise(seed + n, coarsest << n, shape) * 0.7**n for n in range(octaves)]
    return sum(layers) / 2


def mix(start, end, amount):
    return start + (end - start) * np.clip(amount, 0, 1)[..., None]


def lit(color, relief, strength=1.0):
    """Shade a height field, as if from the top left."""
    slope = relief - np.roll(relief, (1, 1), (0, 1))
    return color * (1 + strength * slope)[..., None]


def masonry(seed, color, mortar, width=32, height=16):
    row = Y // height
    along = (X + row % 2 * width // 2) % SIZE
    edge = np.minimum(
        np.minimum(along % width, width - along % width),
        np.minimum(Y % height, height - Y % height),
    )
    edge = edge + grain(seed + 9) * 1.2
    tints = np.random.default_rng(seed).normal(1, 0.09, (SIZE, SIZE))[row, along // width]
    stone = rgb(color) * (tints + grain(seed) * 0.2)[..., None]
    relief = np.clip(edge / 3, 0, 1) + grain(seed + 3) * 0.35
    return lit(mix(rgb(mortar), stone, edge - 0.3), relief, 0.6)


def cobbles(seed, color, gaps, count=14):
    random = np.random.default_rng(seed)
    offsets = np.stack([X, Y], -1)[:, :, None] - random.uniform(0, SIZE, (count, 2))
    distances = np.linalg.norm((offsets + SIZE / 2) % SIZE - SIZE / 2, axis=-1)
    nearest = np.sort(distances)
    edge = nearest[..., 1] - nearest[..., 0]
    tints = random.normal(1, 0.1, count)[distances.argmin(-1)] + grain(seed) * 0.18
    stone = mix(rgb(gaps), rgb(color) * tints[..., None], edge / 1.5 - 0.4)
    return lit(stone, np.clip(edge / 5, 0, 1), 0.6)


def planks(seed, color, width=16):
    tints = np.random.default_rng(seed).normal(1, 0.08, SIZE)[X // width]
    streaks = noise(seed, (3, 48)) * 0.13 + noise(seed + 1, (8, 64)) * 0.07
    wood = rgb(color) * (tints + streaks)[..., None]
    return lit(wood * np.where(X % width, 1, 0.45)[..., None], np.minimum(X % width, 1.0), 0.25)


def riveted(image, where, color="#4a4e57"):
    """Lay iron over part of an image."""
    iron = lit(rgb(color) * (1 + grain(5) * 0.2)[..., None], where * 1.0, 0.6)
    iron[(X % 8 == 4) & (Y % 4 == 2) & np.roll(where, 1, 0) & np.roll(where, -1, 0)] *= 1.6
    return np.where(where[..., None], iron, image)


def door(color="#7a5230", iron="#4a4e57"):
    bands = (abs(Y - 14) < 3) | (abs(Y - 50) < 3) | (X < 2) | (X > 61) | (Y < 2)
    image = riveted(planks(7, color, 8), bands, iron)
    image[abs(np.hypot(X - 11, Y - 34) - 4) < 1.1] = rgb("#d8b04a")
    return image


def cut_out(image, where):
    return np.dstack([np.broadcast_to(image, (*where.shape, 3)), where])


def turned(color, radii, tint=1.0):
    """A round thing seen from the side, from its radius in each row."""
    across = (X - SIZE / 2 + 0.5) / np.maximum(radii, 1e-6)
    light = 0.45 + 0.65 * np.clip(1 - (across + 0.3) ** 2 / 1.7, 0, 1)
    return cut_out(color * (light * tint)[..., None], abs(across) < 1)


def over(top, bottom):
    return np.where(top[..., 3:] > 0.5, top, bottom)


def flame(phase, base=30, height=26, width=9):
    """One frame of a loop; `phase` runs from 0 to 1."""
    rise = (base - Y) / height
    flicker = np.roll(grain(11), -int(phase * SIZE), 0)
    sway = np.sin(rise * 5 - phase * 2 * np.pi) * 2.5 * rise
    heat = 1 - abs(X - 31.5 - sway) / width - rise * 0.85 + flicker * 0.45
    color = mix(mix(rgb("#d03010"), rgb("#ffa020"), heat * 3), rgb("#fff6c0"), heat * 2.5 - 1.1)
    return cut_out(color, (heat > 0.05) & (rise >= 0))


def brazier(phase):
    radii = np.interp(Y, [29, 30, 36, 40, 57, 61, 63], [0, 12, 9, 2, 2, 8, 9])
    return over(turned(rgb("#6c6a72"), radii), flame(phase))


def barrel():
    radii = 19 + 5 * np.sin(np.pi * Y / 63)
    staves = np.arcsin(np.clip((X - 31.5) / radii, -1, 1)) * 3 % 1 < 0.14
    is_hoop = np.isin(Y // 4, (1, 5, 10, 14))
    color = np.where(is_hoop[..., None], rgb("#5a5e66"), planks(3, "#93622f", 64))
    return turned(color, radii, np.where(staves & ~is_hoop, 0.6, 1))


def save(image, path, colors=48):
    """With a small palette, which suits the style and keeps files tiny."""
    pixels = np.uint8(np.clip(image, 0, 1) * 255)
    if pixels.shape[2] == 3:
        Image.fromarray(pixels).quantize(colors, dither=Image.Dither.NONE).save(path, optimize=True)
    else:
        Image.fromarray(pixels * (pixels[..., 3:] > 127)).save(path, optimize=True)
