"""The six pictures of a skybox."""

import numpy as np
from PIL import Image

from raylume.errors import RaylumeError, warn
from raylume.formats.quake.archives import GameFolder
from raylume.scenes.quake.pictures import LARGEST_SKYBOX, NO_SKYBOX
from raylume.scenes.textures import as_texture

_SIDES = "rt", "lf", "bk", "ft", "up", "dn"
"""Toward +x, -x, +y, -y, +z and -z."""
_SUFFIXES = "tga", "png", "jpg", "pcx"


def read_skybox(name: str, game: GameFolder) -> np.ndarray:
    """(6, side, side, 3). One that is missing or damaged is named, and the map's own sky shows."""
    if not name:
        return NO_SKYBOX
    try:
        sides = [_side(f"gfx/env/{name.lower()}{side}", game) for side in _SIDES]
    except RaylumeError as error:
        warn(f"{game.file}: drawn without its skybox: {error}")
        return NO_SKYBOX
    size = min(max(max(side.size) for side in sides), LARGEST_SKYBOX)
    return np.array([side.resize((size, size)) for side in sides])


def _side(stem: str, game: GameFolder) -> Image.Image:
    for suffix in _SUFFIXES:
        if content := game.get(f"{stem}.{suffix}"):
            return Image.fromarray(as_texture(content, exif=False).pixels).convert("RGB")
    raise RaylumeError(f"{stem}.tga is missing")
