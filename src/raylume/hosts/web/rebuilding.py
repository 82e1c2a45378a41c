"""What a page works out as it starts, so that it need not be stored: mipmaps, and trees' boxes."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps

from raylume.games.session import Session
from raylume.hosts.web.trees import fit_trees, stripped_trees
from raylume.query.forest import Forest
from raylume.query.wide_trees import NO_WIDE_FOREST, WideForest
from raylume.scenes.textures import Texture, file_of
from raylume.simd import Array, Packed, Record, f64, kernel
from raylume.world.atlas import LEVELS, OPAQUE, Mip
from raylume.world.packing.mipmaps import fill_levels, mip_layout
from raylume.world.packing.textures import AtlasPacker

T = TypeVar("T")
_WORTH_REBUILDING = 1 << 19
"""With fewer bytes than this, an array is simply stored."""
_FEWEST_PIXELS = 32 * 32
_WIDEST_WEBP = 16383
_PLAIN_MODES = "1", "L", "P", "RGB", "RGBA"
_ARITHMETIC_JPEG = re.compile(rb"\xff[\xc9\xca]\x00[\x0b\x11]\x08")
"""The frame header of a kind of JPEG that Pillow reads and browsers do not."""


class Chain(Record):
    """Where a texture's levels go, and how. The page writes this before each call."""

    start: f64
    length: f64
    has_alpha: f64
    has_stored_alpha: f64  # holes are cut to suit each level, so its alpha comes from the file
    brightness: f64


class Bench(NamedTuple):
    """Working memory for one texture at a time."""

    chain: Any
    mips: Array
    pixels: Array
    levels: Array


@kernel
def unpack_texture(texels: Array, bench: Bench) -> None:
    chain = bench.chain
    fill_levels(bench.levels, bench.pixels, bench.mips, int(chain.has_alpha))
    target = texels[int(chain.start) :]
    for at in range(int(chain.length)):
        texel = bench.levels[at]
        result = (target[at] if chain.has_stored_alpha else texel) & OPAQUE
        for shift in range(0, 24, 8):
            result |= int((texel >> shift & 255) * chain.brightness) << shift
        target[at] = result


class Rebuilding:
    """The calls that rebuild a session's arrays, and what is left of those arrays to store."""

    def __init__(self, session: Session) -> None:
        self.calls: dict[str, tuple[Any, list[Any]]] = {}
        self.remains: dict[int, np.ndarray] = {}
        """By the `id` of the array that each stands in for."""
        self._chains: dict[Texture, list[dict[str, Any]]] = defaultdict(list)
        atlases = {"scene_texture": session.live.atlas, "hud_texture": session.hud_images}
        used = [name for name, packer in atlases.items() if self._take_textures(name, packer)]
        most = max((mip_layout(t.width, t.height)[1] for t in self._chains), default=0)
        pixels, levels = np.zeros(most, np.int32), np.zeros(most, np.int32)
        self.bench = Bench(Chain.zeros(), Mip.zeros(LEVELS), pixels, levels)
        for name in used:
            self.calls[name] = unpack_texture, [atlases[name].atlas().texels, self.bench]
        forest = next(_found_in(session.stage, Forest), None)
        if forest and forest.leaves.nbytes >= _WORTH_REBUILDING:
            wide = next(_found_in(session.stage, WideForest), NO_WIDE_FOREST)
            remains, arguments = stripped_trees(session.live.world.meshes, forest, wide)
            self.remains |= remains
            self.calls["fit_trees"] = fit_trees, arguments

    def _take_textures(self, call: str, packer: AtlasPacker) -> bool:
        texels = packer.atlas().texels
        if texels.nbytes < _WORTH_REBUILDING:
            return False
        left = self.remains[id(texels)] = texels.copy()
        for look, (start, length, _) in packer.chains.items():
            texture, has_holes = look.texture, look.hole_cutoff > 0
            is_small = texture.width * texture.height < _FEWEST_PIXELS
            if is_small or max(texture.width, texture.height) > _WIDEST_WEBP:
                continue
            left[start : start + length] &= OPAQUE * has_holes
            chain = [start, length, has_holes or look.keeps_alpha, has_holes, look.brightness]
            self._chains[texture].append({"call": call, "chain": chain})
        return True

    def textures(self) -> tuple[list[dict[str, Any]], list[bytes]]:
        """What the page must know of each texture, and their image files in turn."""
        with ThreadPoolExecutor() as pool:
            files = list(pool.map(_image_files, self._chains))
        notes = [
            {
                "mips": mip_layout(texture.width, texture.height)[0].ravel().tolist(),
                "hasAlphaFile": len(own) > 1,
                "uses": uses,
            }
            for (texture, uses), own in zip(self._chains.items(), files, strict=True)
        ]
        return notes, [file for own in files for file in own]


def _found_in(value: Any, kind: type[T]) -> Iterator[T]:
    if isinstance(value, kind):
        yield value
    elif isinstance(value, Packed):
        yield from _found_in(value.value, kind)
    elif isinstance(value, tuple):
        for part in value:
            yield from _found_in(part, kind)


def _image_files(texture: Texture) -> list[bytes]:
    """Any alpha has a file of its own, as a canvas would spoil the colours under it."""
    if texture.least_alpha < 255:
        return [_lossless(texture.pixels[..., :3]), _lossless(texture.pixels[..., 3])]
    file = file_of(texture)
    if not (file and _browsers_read(file, texture)):
        return [_lossless(texture.pixels[..., :3])]
    is_png = Image.open(io.BytesIO(file)).format == "PNG"
    return [min(file, _lossless(texture.pixels[..., :3]), key=len) if is_png else file]


def _browsers_read(file: bytes, texture: Texture) -> bool:
    """Whether they all get this texture from it. They turn a JPEG upright, and maybe others."""
    image = Image.open(io.BytesIO(file))
    if image.format not in ("JPEG", "MPO", "PNG", "WEBP") or image.mode not in _PLAIN_MODES:
        return False
    if image.format in ("PNG", "WEBP") and getattr(image, "is_animated", False):
        return False
    if _ARITHMETIC_JPEG.search(file):
        return False
    if image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
        return True
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    return image.format in ("JPEG", "MPO") and upright.tobytes() == texture.data


def _lossless(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", lossless=True, method=1, quality=20)
    return file.getvalue()
