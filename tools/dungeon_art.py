"""Draws the textures of example:dungeon. Run it as `python tools/dungeon_art.py`."""

from pathlib import Path

import numpy as np
from paint import (
    X,
    Y,
    barrel,
    brazier,
    cobbles,
    cut_out,
    door,
    grain,
    lit,
    masonry,
    mix,
    noise,
    over,
    planks,
    rgb,
    riveted,
    save,
    turned,
)

FOLDER = Path(__file__).parents[1] / "src/raylume/examples/dungeon"


def mossy(stone):
    return mix(stone, stone * rgb("#8fd060") * 1.1, (grain(21) + Y / 64 - 0.55) * 3)


def banner(stone):
    cloth = (abs(X - 31.5) < 14) & (Y > 5) & (46 + abs(X - 31.5) * 0.8 > Y)
    folds = 1 + 0.13 * np.sin(X * 0.8) + grain(4) * 0.08
    color = np.where((abs(X - 31.5) > 11)[..., None], rgb("#d8b04a"), rgb("#9c1f28"))
    color[abs(abs(X - 31.5) + abs(Y - 25) * 0.7 - 6) < 1.6] = rgb("#e8c860")
    image = np.where(np.roll(cloth, (2, 2), (0, 1))[..., None], stone * 0.6, stone)
    image = np.where(cloth[..., None], color * folds[..., None], image)
    return riveted(image, (abs(X - 31.5) < 18) & (abs(Y - 5) < 1.5))


def bars():
    where = (abs(X % 16 - 7.5) < 1.6) | (abs(Y - 8) < 2) | (abs(Y - 54) < 2)
    return cut_out(riveted(np.zeros((64, 64, 3)), where, "#5c6068"), where)


def tree():
    trunk = turned(planks(2, "#6b4a2a", 64), np.where(Y > 30, 2.5 + np.maximum(Y - 58, 0) * 0.5, 0))
    leaves = grain(8, coarsest=8, octaves=4)
    crown = 1 - np.hypot((X - 32) / 25, (Y - 22) / 20) + leaves * 0.3
    green = mix(rgb("#1f4a24"), rgb("#79b04a"), 0.95 - Y / 55 - X / 200 + leaves * 0.6)
    return over(cut_out(lit(green, leaves, 0.5), crown > 0), trunk)


def sky():
    shape = (192, 1024)
    height = 1 - np.indices(shape)[0] / shape[0]
    image = mix(
        mix(rgb("#f6c88e"), rgb("#7fa6d6"), height * 3.2), rgb("#2f5298"), height * 1.5 - 0.4
    )
    clouds = sum(noise(30 + n, (8 << n, 12 << n), shape) * 0.55**n for n in range(5))
    image = mix(image, rgb("#fff0e0"), (clouds - 0.25) * 1.4 * np.sin(height * np.pi))
    ridge = 0.1 + 0.06 * sum(noise(40 + n, (1, 14 << n), shape) * 0.5**n for n in range(5))
    return np.where(
        (height < ridge)[..., None], mix(rgb("#8b86a6"), rgb("#5d628c"), height * 6), image
    )


def textures():
    stone = masonry(1, "#8c8a88", "#34312f")
    beams = planks(4, "#5c4228").swapaxes(0, 1)
    return {
        "stone": stone,
        "moss": mossy(masonry(2, "#8c8a88", "#34312f")),
        "banner": banner(stone),
        "brick": masonry(3, "#a8593c", "#5e5348", 16, 8),
        "cobbles": cobbles(5, "#80786c", "#2c2824"),
        "beams": np.where((X < 10)[..., None], planks(6, "#3e2b1a", 10), beams),
        "grass": mix(rgb("#3c6a2c"), rgb("#7aa246"), 0.5 + grain(12, coarsest=8, octaves=4)),
        "carpet": mix(rgb("#7c1a22"), rgb("#c09a40"), abs(abs(X - 31.5) + abs(Y - 31.5) - 22) < 2)
        * (1 + grain(13, coarsest=16, octaves=3) * 0.2)[..., None],
        "door": door(),
        "bars": bars(),
        "barrel": barrel(),
        "tree": tree(),
        "sky": sky(),
        **{f"brazier{frame}": brazier(frame / 4) for frame in range(4)},
    }


if __name__ == "__main__":
    for name, image in textures().items():
        save(image, FOLDER / f"{name}.png", 128 if name == "sky" else 48)
