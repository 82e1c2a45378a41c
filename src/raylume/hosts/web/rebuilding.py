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
from raylume.query.fitting import fit_leaves
from raylume.query.forest import Forest
from raylume.query.mesh_trees import TO_CORNER
from raylume.query.ray_scene import RayScene
from raylume.query.refitting import refit
from raylume.query.widening import BODY, CHILDREN_AT, LEAF, LEAF_WORDS
from raylume.scenes.textures import Texture, file_of
from raylume.simd import Array, Packed, Record, f64, kernel, load, store
from raylume.world.atlas import LEVELS, OPAQUE, Mip
from raylume.world.data import Meshes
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


@kernel
def fit_trees(meshes: Meshes, forest: Forest) -> None:
    for number in range(len(meshes.models)):
        model, tree = meshes.models[number], forest.trees[number]
        if model.face_count:
            leaves = forest.leaves[tree.leaves :][: tree.leaf_count]
            points, faces = meshes.points[model.points :], meshes.faces[model.faces :]
            fit_leaves(leaves, forest.boxes, points, faces, model.thickness * TO_CORNER)
            nodes = forest.nodes[tree.nodes :][: tree.node_count]
            refit(nodes, forest.boxes, forest.top.leaves[:0])


@kernel
def copy_leaves(links: Array, leaves: Array, copies: Array) -> None:
    """A row of `copies` is a place in the wide trees, and the number of the leaf for it."""
    for row in range(len(copies)):
        store(links, copies[row, 0], load(leaves, copies[row, 1] * LEAF_WORDS, LEAF_WORDS))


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
            self._take_trees(session.live.world.meshes, forest)
            if rays := next(_found_in(session.stage, RayScene), None):
                self._take_wide_leaves(rays, forest)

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

    def _take_trees(self, meshes: Meshes, forest: Forest) -> None:
        """Which faces share a leaf is kept, as that is small and slow to find."""
        nodes, leaves = forest.nodes.copy(), forest.leaves.copy()
        for model, tree in zip(meshes.models, forest.trees, strict=False):
            if model["face_count"]:
                own = leaves[tree["leaves"] :][: tree["leaf_count"]]
                own["corners"] = own["slack"] = 0
                planes = nodes[tree["nodes"] :][: tree["node_count"]]["planes"]
                planes[np.isfinite(planes)] = 0  # The others mark vacant places.
        self.remains |= {id(forest.nodes): nodes, id(forest.leaves): leaves}
        self.remains[id(forest.boxes)] = forest.boxes[:0]
        self.calls["fit_trees"] = fit_trees, [meshes, forest]

    def _take_wide_leaves(self, rays: RayScene, forest: Forest) -> None:
        copies = [np.zeros((0, 2), np.int32)]
        for root, tree in zip(rays.roots, forest.trees, strict=False):
            if root:  # A leaf is known by its first face.
                places = _wide_leaves(rays.links, root)
                own = forest.leaves[tree["leaves"] :][: tree["leaf_count"]]["faces"][:, 0]
                order = np.argsort(own)
                wide = rays.links[places[:, None] + np.arange(LEAF_WORDS)].view(forest.leaves.dtype)
                numbers = order[np.searchsorted(own, wide["faces"][:, 0, 0], sorter=order)]
                copies.append(np.column_stack([places, numbers + tree["leaves"]]).astype(np.int32))
        table, left = np.concatenate(copies), rays.links.copy()
        left[table[:, :1] + np.arange(LEAF_WORDS)] = 0
        self.remains |= {id(rays.words): left, id(rays.links): left}
        self.calls["copy_leaves"] = copy_leaves, [rays.links, forest.leaves.view(np.int32), table]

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


def _wide_leaves(links: np.ndarray, root: int) -> np.ndarray:
    """The first word of each leaf of a wide tree."""
    nodes, found = np.array([root]), []
    while len(nodes):
        children = links[nodes[:, None] + CHILDREN_AT + np.arange(8)].ravel()
        found.append(children[children & BODY == LEAF] - LEAF)
        nodes = children[(children & BODY == 0) & (children > 0)]
    return np.sort(np.concatenate(found))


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
