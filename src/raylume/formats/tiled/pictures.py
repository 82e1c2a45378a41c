"""Tiles as Tiled shows them: cut out, flipped, tinted, laid over one another and animated."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from raylume import limits
from raylume.formats.tiled.document import Frame
from raylume.formats.tiled.properties import NO_TINT, Tint, tint_of
from raylume.formats.tiled.tiles import Cutting, PlacedTile
from raylume.scenes.sprites import Flipbook
from raylume.scenes.textures import Texture, as_texture

_FLIP_ACROSS, _FLIP_DOWN, _FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
_MOST_STEPS = 1024
"""In one loop of an animation, whose frames are repeated to give each its duration."""


def _hard_light(under: np.ndarray, over: np.ndarray) -> np.ndarray:
    return np.where(over <= 0.5, 2 * under * over, 1 - 2 * (1 - under) * (1 - over))


def _soft_light(under: np.ndarray, over: np.ndarray) -> np.ndarray:
    lighter = np.where(under <= 0.25, ((16 * under - 12) * under + 4) * under, np.sqrt(under))
    return under + (2 * over - 1) * np.where(over <= 0.5, under * (1 - under), lighter - under)


BLEND_MODES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "normal": lambda under, over: over,
    "add": np.add,
    "multiply": np.multiply,
    "screen": lambda under, over: under + over - under * over,
    "overlay": lambda under, over: _hard_light(over, under),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color-dodge": lambda under, over: np.minimum(1, under / np.maximum(1 - over, 1e-6)),
    "color-burn": lambda under, over: 1 - np.minimum(1, (1 - under) / np.maximum(over, 1e-6)),
    "hard-light": _hard_light,
    "soft-light": _soft_light,
    "difference": lambda under, over: np.abs(under - over),
    "exclusion": lambda under, over: under + over - 2 * under * over,
}


class Style(NamedTuple):
    """How a layer draws a tile. The tint's alpha includes the layer's opacity."""

    tint: Tint = NO_TINT
    mode: str = "normal"
    shift: tuple[float, float] = (0.0, 0.0)  # right and down, in cells; what leaves is cut off


Pile = tuple[tuple[PlacedTile, Style], ...]
"""What one cell or object shows, from the bottom up."""
_Still = tuple[tuple[Cutting, int, Style], ...]


class Pictures:
    """Makes each distinct picture of a map once."""

    def __init__(self) -> None:
        self._piles: dict[tuple[Pile, Texture | None], Texture] = {}
        self._stills: dict[tuple[_Still, Texture | None], Texture] = {}
        self._texels = 0

    def of(self, pile: Pile, ground: Texture | None = None) -> Texture:
        """A `Flipbook` if any tile is animated. `ground` is a colour that lies under them all."""
        if (pile, ground) not in self._piles:
            moments, fps = _timeline([tile.frames for tile, _ in pile])
            stills = {ids: self._still(pile, ids, ground) for ids in dict.fromkeys(moments)}
            frames = [stills[ids] for ids in moments]
            self._piles[pile, ground] = Flipbook(frames, fps) if len(stills) > 1 else frames[0]
        return self._piles[pile, ground]

    def _still(self, pile: Pile, ids: tuple[int, ...], ground: Texture | None) -> Texture:
        parts = tuple(
            (tile.tileset.cutting(id), tile.flips, style)
            for (tile, style), id in zip(pile, ids, strict=True)
        )
        if (parts, ground) not in self._stills:
            texture = self._stills[parts, ground] = as_texture(_overlaid(parts, ground))
            self._texels += texture.width * texture.height
            limits.enforce(self._texels, limits.SCENE_TEXELS, "texels")
        return self._stills[parts, ground]


def _timeline(animations: Sequence[tuple[Frame, ...]]) -> tuple[list[tuple[int, ...]], float]:
    """The tile that each animation shows at each even step of a common loop, and steps a second."""
    durations = [[frame.duration for frame in frames] for frames in animations if len(frames) > 1]
    if not durations:
        return [tuple(frames[0].tileid for frames in animations)], 0
    step = math.gcd(*(duration for own in durations for duration in own))
    loop = math.lcm(*map(sum, durations))
    if loop > step * _MOST_STEPS:  # They would take too long to meet again.
        loop = max(map(sum, durations))
    count = min(loop // step, _MOST_STEPS)
    times = (np.arange(count) + 0.5) * loop / count
    shown = []
    for frames in animations:
        ends = np.cumsum([frame.duration or 1 for frame in frames])
        shown.append([frames[n].tileid for n in np.searchsorted(ends, times % ends[-1], "right")])
    return list(zip(*shown, strict=True)), 1000 * count / loop


def _overlaid(parts: _Still, ground: Texture | None) -> Image.Image:
    images = [_drawn(cutting, flips, style.tint) for cutting, flips, style in parts]
    size = max(image.width for image in images), max(image.height for image in images)
    result = Image.new("RGBA", size, tuple(ground.data) if ground else 0)
    for image, (_, _, style) in zip(images, parts, strict=True):
        left, top = (-round(part * side) for part, side in zip(style.shift, size, strict=True))
        over = image.resize(size, Image.Resampling.NEAREST)
        over = over.crop((left, top, left + size[0], top + size[1]))
        result.alpha_composite(over if style.mode == "normal" else _blended(result, over, style))
    return result


def _drawn(cutting: Cutting, flips: int, tint: Tint) -> Image.Image:
    pixels = cutting.image.pixels[cutting.top :, cutting.left :][: cutting.height, : cutting.width]
    if cutting.color_key:
        key = np.rint(np.multiply(tint_of(cutting.color_key)[:3], 255))
        pixels = pixels * (pixels[..., :3] != key).any(axis=2, keepdims=True)
    pixels = pixels.swapaxes(0, 1) if flips & _FLIP_DIAGONAL else pixels
    pixels = pixels[:: -1 if flips & _FLIP_DOWN else 1, :: -1 if flips & _FLIP_ACROSS else 1]
    image = Image.fromarray(pixels)
    if tint == NO_TINT:
        return image
    return image.point([round(level * factor) for factor in tint for level in range(256)])


def _blended(under: Image.Image, over: Image.Image, style: Style) -> Image.Image:
    """The colours that, laid on in the normal way, give the W3C's result for the mode."""
    below, above = (np.asarray(image, np.float32) / 255 for image in (under, over))
    mixed = BLEND_MODES[style.mode](below[..., :3], above[..., :3]).clip(0, 1)
    above[..., :3] += below[..., 3:] * (mixed - above[..., :3])
    return Image.fromarray(np.rint(above * 255).astype(np.uint8))
