"""Draws the maze game's sprites. Run it as `python tools/game_art.py`."""

from pathlib import Path

import numpy as np
from paint import X, Y, cut_out, door, grain, lit, mix, noise, over, rgb, save, turned
from PIL import Image

FOLDER = Path(__file__).parents[1] / "src/raylume/arcade/art"


def blob(x, y, across, down, color):
    """A shaded ellipsoid."""
    u, v = (X - x) / across, (Y - y) / down
    light = 1.05 - 0.3 * np.hypot(u + 0.35, v + 0.45) + grain(3, coarsest=8, octaves=4) * 0.1
    return cut_out(rgb(color) * light[..., None], u * u + v * v < 1)


def limb(start, end, radius, color):
    return layered(*(blob(*point, radius, radius, color) for point in np.linspace(start, end, 12)))


def layered(*parts):
    image = np.zeros((64, 64, 4))
    for part in parts:
        image = over(part, image)
    return image


def outlined(image):
    near = np.maximum.reduce(
        [np.roll(image[..., 3], step, axis) for step in (1, -1) for axis in (0, 1)]
    )
    return over(image, cut_out(rgb("#14100c"), (near > 0) & (Y > 0)))


def ghoul(stride=0, hands=44, skin="#6f9a52", mouth=2):
    return layered(
        *(
            limb((32 + 5 * s, 42), (32 + 8 * s, 58 - 4 * (stride == s)), 4, "#4a3a52")
            for s in (-1, 1)
        ),
        blob(32, 33, 12, 14, skin),
        blob(32, 43, 11, 5, "#5a3a2a"),
        *(
            limb((32 + 11 * s, 25), (32 + 20 * s, hands + 3 * stride * s), 3.4, skin)
            for s in (-1, 1)
        ),
        *(limb((32 + 6 * s, 10), (32 + 11 * s, 3), 1.6, "#e0d8b8") for s in (-1, 1)),
        blob(32, 16, 9, 9, skin),
        *(blob(32 + 4 * s, 14, 2.3, 1.7, "#ffe020") for s in (-1, 1)),
        blob(32, 21, 5, mouth, "#400c10"),
        *(blob(32 + 2.5 * s, 20, 0.9, 1.8, "#ffffff") for s in (-1, 1)),
    )


def ogre(stride=0, hands=46, skin="#b0804c", mouth=2):
    fists = [(32 + 23 * s, hands + 3 * stride * s) for s in (-1, 1)]
    return layered(
        *(limb((32 + 8 * s, 46), (32 + 10 * s, 57 - 3 * (stride == s)), 6, skin) for s in (-1, 1)),
        blob(32, 33, 18, 17, skin),
        blob(32, 47, 15, 5, "#3a2a22"),
        *(limb((32 + 16 * s, 22), fists[s > 0], 5, skin) for s in (-1, 1)),
        *(blob(*fist, 7, 7, "#6a6e78") for fist in fists),
        blob(32, 13, 9, 9, skin),
        blob(32, 10, 4, 3, "#ffffff"),
        blob(32, 10, 1.8, 2, "#c01010"),
        blob(32, 18, 6, mouth, "#400c10"),
        *(blob(32 + 5 * s, 16, 1.2, 3, "#f0e8c8") for s in (-1, 1)),
    )


def bat(tips=14, fur="#7a5a9a", mouth=1.5):
    ribs = [((32 + 5 * s, 30), (32 + x * s, y)) for s in (-1, 1) for x, y in wing(tips)]
    return layered(
        *(limb(*rib, 3.6, "#5a3a6a") for rib in ribs),
        blob(32, 35, 7, 10, fur),
        *(limb((32 + 3 * s, 22), (32 + 6 * s, 14), 2, fur) for s in (-1, 1)),
        blob(32, 25, 7, 6, fur),
        *(blob(32 + 3 * s, 24, 1.8, 1.5, "#ff5030") for s in (-1, 1)),
        blob(32, 29, 3.5, mouth, "#300810"),
        *(blob(32 + 2 * s, 30, 0.9, 2, "#ffffff") for s in (-1, 1)),
    )


def wing(tip):
    return zip((27, 25, 20, 14), np.linspace(tip, 40, 4), strict=True)


def warlock(sway=0, hands=38, robe="#3a4cb0", fire=0):
    outline = np.interp(Y, [1, 2, 12, 20, 24, 61, 62], [0, 1, 8, 8, 10, 15 + sway, 0])
    palms = [(32 + 17 * s, hands + 2 * sway * s) for s in (-1, 1)]
    return layered(
        turned(rgb(robe), outline),
        blob(32, 38, 11, 1.6, "#d8b04a"),
        *(limb((32 + 8 * s, 25), palms[s > 0], 3.2, robe) for s in (-1, 1)),
        *(blob(*palm, 2.5 + fire, 2.5 + fire, "#90ff60" if fire else "#c8c0a8") for palm in palms),
        blob(32, 16, 5.5, 6, "#100818"),
        *(blob(32 + 2.5 * s, 15, 1.5, 1.2, "#90ff60") for s in (-1, 1)),
    )


def remains(body, head, size=1.0):
    return layered(
        blob(32, 61, 25 * size, 2.5, "#601418"),
        blob(34, 57, 15 * size, 5, body),
        blob(32 - 16 * size, 56, 7, 6, head),
    )


def fireball(phase):
    reach = np.hypot(X - 31.5, Y - 31.5) / (24 + 4 * np.sin(np.arctan2(Y - 32, X - 32) * 7 + phase))
    return cut_out(mix(rgb("#f8ffd0"), rgb("#30c020"), reach**2), reach < 1)


def cracked():
    """The plain wall, split from top to bottom, with a draught of light."""
    wall = np.asarray(Image.open(FOLDER.parents[1] / "examples/dungeon/stone.png").convert("RGB"))
    gap = abs(X - 30 - noise(4, (9, 1)) * 9)
    gap = np.minimum(gap, np.where(Y > 26, abs(X - 8 - Y * 0.8 - noise(6, (12, 1)) * 4), 9))
    split = np.where((gap < 0.5)[..., None], rgb("#d8a848"), rgb("#0c0a08"))
    return np.where((gap < 1.5)[..., None], split, wall / 255)


def portal():
    reach, angle = np.hypot((X - 31.5) / 24, (Y - 32) / 30), np.arctan2(Y - 32, X - 31.5)
    swirl = mix(
        rgb("#3018a0"), rgb("#90f0ff"), 0.5 + 0.5 * np.sin(angle * 3 + reach * 11) + 0.5 - reach
    )
    rim = lit(rgb("#8c8a88") * (1 + grain(2) * 0.3)[..., None], np.sin(angle * 14), 0.3)
    return cut_out(np.where((reach > 0.84)[..., None], rim, swirl), reach < 1)


def sprites():
    gold, ring = "#ffd040", blob(17, 32, 12, 12, "#ffd040")
    ring[np.hypot(X - 17, Y - 32) < 6] = 0
    flask = np.interp(Y, [9, 10, 26, 36, 50, 61, 62], [0, 6, 6, 17, 19, 11, 0])
    return {
        "ghoul0": ghoul(-1),
        "ghoul1": ghoul(1),
        "ghoul2": ghoul(hands=8, mouth=4),
        "ghoul3": ghoul(hands=26, skin="#d8584a", mouth=4),
        "ghoul4": remains("#567a40", "#6f9a52"),
        "ogre0": ogre(-1),
        "ogre1": ogre(1),
        "ogre2": ogre(hands=8, mouth=4),
        "ogre3": ogre(hands=34, skin="#d8584a", mouth=4),
        "ogre4": remains("#8a6238", "#b0804c", 1.2),
        "bat0": bat(10),
        "bat1": bat(50),
        "bat2": bat(4, mouth=4),
        "bat3": bat(28, fur="#d8584a", mouth=4),
        "bat4": remains("#5a3a6a", "#7a5a9a", 0.8),
        "warlock0": warlock(-1),
        "warlock1": warlock(1),
        "warlock2": warlock(hands=12, fire=4),
        "warlock3": warlock(hands=26, robe="#d8584a"),
        "warlock4": remains("#3a4cb0", "#2a3880"),
        "fireball0": fireball(0),
        "fireball1": fireball(np.pi),
        "key": layered(
            limb((28, 32), (58, 32), 3, gold),
            *(limb((x, 33), (x, 43), 2.5, gold) for x in (47, 56)),
            ring,
        ),
        "exit": portal(),
        "potion": turned(
            np.where(
                (Y > 30)[..., None],
                rgb("#e02838"),
                np.where((Y > 16)[..., None], rgb("#b8d8e8"), rgb("#93622f")),
            ),
            flask,
        ),
        "bolts": layered(
            *(limb((32 + s * 2, 50), (32 + s * 7, 10), 1.8, "#d8c890") for s in (-2, -1, 0, 1, 2)),
            *(blob(32 + s * 7, 9, 3, 6, "#c03030") for s in (-2, -1, 0, 1, 2)),
            turned(rgb("#6c4626"), np.where((Y > 32) & (Y < 62), 13, 0)),
        ),
        "treasure": over(
            blob(32, 22, 4, 4, "#30c0f0"),
            turned(rgb(gold), np.interp(Y, [9, 10, 26, 38, 54, 61, 62], [0, 18, 15, 3, 3, 14, 0])),
        ),
    }


if __name__ == "__main__":
    for name, image in sprites().items():
        save(outlined(image), FOLDER / f"{name}.png")
    save(door("#5a2a22", "#d8b04a"), FOLDER / "gold_door.png")
    save(cracked(), FOLDER / "cracked.png")
