"""Quake's pictures, whose pixels are indices into a palette."""

from typing import NamedTuple

import numpy as np

MIP_LEVELS = 4
FIRST_FULLBRIGHT = 224
FULLBRIGHT_ALPHA = 254
CLEAR = 255
ORDINARY, FENCE, LIQUID, SKY = range(4)
TEXTURE_RATE = 5
"""Frames a second, in a texture's animation."""
NO_SKYBOX = np.zeros((6, 0, 0, 3), np.uint8)
LARGEST_SKYBOX = 2048


class MapTexture(NamedTuple):
    """`levels` is empty if the map lacks its pixels."""

    name: str
    levels: tuple[np.ndarray, ...] = ()

    @property
    def kind(self) -> int:
        if self.name.startswith("sky"):
            return SKY
        return {"{": FENCE, "*": LIQUID, "!": LIQUID}.get(self.name[:1], ORDINARY)

    def levels_or_placeholder(self) -> tuple[np.ndarray, ...]:
        """The placeholder is squares of the two greys that every Quake palette begins with."""
        squares = np.indices((32, 32)) // 16
        placeholder = (squares.sum(axis=0) % 2 * 4 + 6).astype(np.uint8)
        return self.levels or tuple(placeholder[:: 1 << n, :: 1 << n] for n in range(MIP_LEVELS))


def brightened(levels: np.ndarray, brightness: float) -> np.ndarray:
    """Bytes, through a gamma of 1 / brightness."""
    curve = np.rint(255 * (np.arange(256) / 255) ** (1 / brightness)).astype(np.uint8)
    return levels if brightness == 1 else curve[levels]


def opaque_colors(palette: np.ndarray) -> np.ndarray:
    """A new RGBA table."""
    return np.pad(palette, ((0, 0), (0, 1)), constant_values=255)


def colored(
    indices: np.ndarray, palette: np.ndarray, has_holes: bool, fullbright_alpha: int = 255
) -> np.ndarray:
    """RGBA."""
    colors = opaque_colors(palette)
    colors[FIRST_FULLBRIGHT:, 3] = fullbright_alpha
    if has_holes:
        colors[CLEAR] = 0
    return colors.view(np.int32).take(indices)[..., None].view(np.uint8)


def animation_of(textures: list[MapTexture]) -> list[list[int]]:
    """For each texture, its frames in order. +0name to +9name are one loop, +aname on another."""
    frames = {number: loop for loop in _loops(textures).values() for number in loop}
    return [frames.get(number, [number]) for number in range(len(textures))]


def alternates_of(textures: list[MapTexture]) -> list[int]:
    """For each texture, one of the other loop of its name, or else itself."""
    loops = _loops(textures)
    others = {
        number: loops.get((name, not is_first), loop)[0]
        for (name, is_first), loop in loops.items()
        for number in loop
    }
    return [others.get(number, number) for number in range(len(textures))]


def _loops(textures: list[MapTexture]) -> dict[tuple[str, bool], list[int]]:
    loops: dict[tuple[str, bool], list[int]] = {}
    for number, texture in sorted(enumerate(textures), key=lambda pair: pair[1].name):
        if texture.name.startswith("+"):
            loops.setdefault((texture.name[2:], texture.name[1:2].isdigit()), []).append(number)
    return loops
