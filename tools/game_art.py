"""Draws the maze game's sprites. Run it as `python tools/game_art.py`."""

from pathlib import Path

import numpy as np
from paint import X, Y, cut_out, door, grain, lit, mix, over, rgb, save, turned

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
        "ghoul4": layered(
            blob(32, 61, 25, 2.5, "#601418"),
            blob(34, 57, 15, 5, "#567a40"),
            blob(16, 56, 7, 6, "#6f9a52"),
        ),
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
