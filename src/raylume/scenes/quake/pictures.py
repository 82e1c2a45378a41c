"""Quake's pictures, whose pixels are indices into a palette."""

from typing import NamedTuple

import numpy as np

MIP_LEVELS = 4
FIRST_FULLBRIGHT = 224
CLEAR = 255
ORDINARY, FENCE, LIQUID, SKY = range(4)


class MapTexture(NamedTuple):
    """`levels` is empty if the map lacks its pixels."""

    name: str
    levels: tuple[np.ndarray, ...] = ()

    @property
    def kind(self) -> int:
        if self.name.startswith("sky"):
            return SKY
        return {"{": FENCE, "*": LIQUID}.get(self.name[:1], ORDINARY)

    def levels_or_placeholder(self) -> tuple[np.ndarray, ...]:
        """The placeholder is squares of the two greys that every Quake palette begins with."""
        squares = np.indices((32, 32)) // 16
        placeholder = (squares.sum(axis=0) % 2 * 4 + 6).astype(np.uint8)
        return self.levels or tuple(placeholder[:: 1 << n, :: 1 << n] for n in range(MIP_LEVELS))


class Figure(NamedTuple):
    """A model or a sprite. A sprite has no faces, and its `pictures` are its frames."""

    pictures: tuple[np.ndarray, ...]
    poses: np.ndarray  # float32 (frames, vertices, 3), played at ten a second; a sprite's corner
    uvs: np.ndarray  # float32 (vertices, 2), in texels
    faces: np.ndarray  # int32 (N, 4): three vertices, anticlockwise, and the picture


def opaque_colors(palette: np.ndarray) -> np.ndarray:
    """A new RGBA table."""
    return np.pad(palette, ((0, 0), (0, 1)), constant_values=255)


def colored(indices: np.ndarray, palette: np.ndarray, has_holes: bool) -> np.ndarray:
    """RGBA."""
    colors = opaque_colors(palette)
    if has_holes:
        colors[CLEAR] = 0
    return colors.view(np.int32).take(indices)[..., None].view(np.uint8)


def animation_of(textures: list[MapTexture]) -> list[list[int]]:
    """For each texture, its frames in order. +0name to +9name are one loop, +aname on another."""
    loops: dict[tuple[str, bool], list[int]] = {}
    for number, texture in sorted(enumerate(textures), key=lambda pair: pair[1].name):
        if texture.name.startswith("+"):
            loops.setdefault((texture.name[2:], texture.name[1:2].isdigit()), []).append(number)
    frames = {number: loop for loop in loops.values() for number in loop}
    return [frames.get(number, [number]) for number in range(len(textures))]
