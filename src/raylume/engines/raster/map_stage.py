"""Packs a QuakeMap for the rasteriser."""

from typing import Any, ClassVar

import numpy as np

from raylume.engines.raster import world
from raylume.engines.raster.band import REFUSALS, WIDTH, count_parts
from raylume.engines.raster.batch import mesh_scratch
from raylume.engines.raster.data import (
    FULLBRIGHT_ALPHA,
    ROW_PADDING,
    TILE,
    Cached,
    Face,
    MapWorld,
    Mover,
    Node,
    Picture,
    Pieces,
    Polygon,
    Scratch,
    State,
)
from raylume.engines.stage import Stage, nothing_to_update
from raylume.scenes.quake.lumps import LUXEL, Lumps, first_corners, style_counts
from raylume.scenes.quake.map import STEPS, QuakeMap
from raylume.scenes.quake.pictures import (
    CLEAR,
    FENCE,
    FIRST_FULLBRIGHT,
    MIP_LEVELS,
    SKY,
    MapTexture,
    animation_of,
    opaque_colors,
)
from raylume.scenes.quake.props import prop_scene
from raylume.scenes.quake.styles import style_table
from raylume.simd import Vec3
from raylume.world.packing import SolidsPacker

_SMALLEST_CACHE, _CACHE_PER_PIXEL, _LARGEST_CACHE = 2 << 20, 20, 12 << 20
"""In texels. The largest face fits at its smallest mip level, and a few turns of the view fit."""


class MapStage(Stage):
    refusals: ClassVar = REFUSALS
    pixels_per_thread = 250_000

    def __init__(self, source: QuakeMap) -> None:
        self._switches, self._is_steady = list(source.switches.values()), source.steady
        super().__init__(self._switches)
        lumps, props = source.lumps, prop_scene(source)
        movers = Mover.zeros(len(source.brushes))
        models = lumps.models[[brush.model for brush in source.brushes]]
        movers["origin"] = np.reshape([brush.origin for brush in source.brushes], (-1, 3))
        for name in ("low", "high", "first_face", "faces"):
            movers[name] = models[name]
        lighting = np.zeros((len(lumps.lighting), 4), np.uint8)
        lighting[:, :3] = lumps.lighting
        nodes, leaves = _tree(lumps)
        pictures, frames, texels = _pictures(source)
        self._world = MapWorld(
            faces=_faces(source),
            corners=lumps.corners,
            vertices=lumps.vertices,
            nodes=nodes,
            leaves=leaves,
            marks=lumps.marks,
            visibility=lumps.visibility,
            root=int(lumps.models[0]["node"]),
            visible_leaves=min(int(lumps.models[0]["leaves"]), len(leaves) - 1),
            movers=movers,
            pictures=pictures,
            frames=frames,
            texels=texels,
            lighting=lighting.view(np.int32).ravel(),
            styles=None,
            step=STEPS[source.step],
            props=SolidsPacker(props).pack(
                [thing.state for thing in (*props.objects, *props.lights)]
            ),
            up=Vec3(*source.up),
            update=nothing_to_update,
            count_parts=count_parts,
            prepare=world.prepare,
            draw=world.draw,
        )

    def pack(self, states: list[dict[str, Any]]) -> MapWorld:
        return self._world._replace(
            styles=style_table(self._switches, self._is_steady), movers=self._world.movers.copy()
        )

    def scratch(self, width: int, height: int) -> Scratch:
        faces = self._world.faces
        lit = faces[(faces["layers"] > 0) | (faces["kind"] <= FENCE)]
        return Scratch(
            State.of(cache_head=1),
            Polygon.zeros(),
            Pieces.zeros(),
            node_seen=np.zeros(len(self._world.nodes), np.uint8),
            leaf_seen=np.zeros(len(self._world.leaves), np.uint8),
            face_stamps=np.zeros(len(faces), np.int64),
            fences=np.zeros(len(faces), np.int32),
            outline=np.zeros((2 * faces["corners"].max() + 2, 3)),
            edges=np.zeros((2, height + 2 * WIDTH), np.int32),
            open_ends=np.zeros((2, height + 2 * WIDTH), np.int32),
            gaps=np.zeros((width + 4, height), np.uint16),
            cached=Cached.zeros(len(faces), MIP_LEVELS),
            cache=_touched(
                np.clip(_CACHE_PER_PIXEL * width * height, _SMALLEST_CACHE, _LARGEST_CACHE)
            ),
            tiles=np.zeros((MIP_LEVELS + 1, TILE * (TILE + ROW_PADDING) + WIDTH), np.int32),
            luxels=np.zeros(
                ((lit["width"] + 2) * (lit["height"] + 3)).max(initial=0) + 4 * WIDTH, np.int32
            ),
            nearness=np.zeros(width * height + WIDTH, np.float32),
            props=mesh_scratch(self._world.props),
        )


def _touched(count: int) -> np.ndarray:
    """Written to now, so that no later frame waits for the system to find the memory."""
    return np.full(count, 0, np.int32)


def _tree(lumps: Lumps) -> tuple[np.ndarray, np.ndarray]:
    nodes, leaves = Node.zeros(len(lumps.nodes)), Node.zeros(len(lumps.leaves))
    for name in ("normal", "distance"):
        nodes[name] = lumps.planes[name][lumps.nodes["plane"]]
    for rows, source in ((nodes, lumps.nodes), (leaves, lumps.leaves)):
        rows["low"], rows["high"], rows["parent"] = source["low"] - 1, source["high"] + 1, -1
    children = nodes["children"] = lumps.nodes["children"]
    nodes["first"] = lumps.nodes["first_face"] * (lumps.nodes["faces"] > 0)
    nodes["count"] = lumps.nodes["faces"]
    leaves["first"] = lumps.leaves["first_mark"] * (lumps.leaves["marks"] > 0)
    leaves["count"] = lumps.leaves["marks"]
    leaves["visibility"] = lumps.leaves["visibility"] if len(lumps.visibility) else -1
    leaves["visibility"][0], leaves["count"][0] = -1, 0  # Leaf 0 stands for all that is solid.
    nodes["parent"][children[children >= 0]] = np.nonzero(children >= 0)[0]
    leaves["parent"][~children[children < 0]] = np.nonzero(children < 0)[0]
    return nodes, leaves


def _faces(source: QuakeMap) -> np.ndarray:
    given = source.lumps.faces
    faces, axes = Face.zeros(len(given)), source.lumps.texinfo["axes"][given["texinfo"]]
    starts = source.lightmap_starts.astype(np.int64) * LUXEL
    faces["normal"], faces["distance"] = source.face_planes
    faces["s_axis"], faces["t_axis"] = axes[:, 0, :3], axes[:, 1, :3]
    faces["s_offset"], faces["t_offset"] = (axes[..., 3] - starts).T
    faces["s_start"], faces["t_start"] = starts.T
    faces["width"], faces["height"] = np.maximum(source.lightmap_extents, 0).T
    faces["first_corner"], faces["corners"] = first_corners(given), given["corners"]
    faces["kind"], faces["texture"] = source.face_kinds, source.face_textures
    faces["light"], faces["styles"] = given["light"], given["styles"]
    faces["layers"] = (
        style_counts(given) * (len(source.lumps.lighting) > 0) * (source.face_kinds != SKY)
    )
    return faces


def _pictures(source: QuakeMap) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The textures' records, their frames and their texels."""
    pictures, loops = Picture.zeros(len(source.textures)), animation_of(list(source.textures))
    pictures["frame_count"] = [len(loop) for loop in loops]
    pictures["first_frame"] = np.cumsum(pictures["frame_count"]) - pictures["frame_count"]
    parts, start = [], 0
    for picture, texture in zip(pictures, source.textures, strict=True):
        colors = opaque_colors(source.palette)
        if texture.kind <= FENCE:
            colors[FIRST_FULLBRIGHT:, 3] = FULLBRIGHT_ALPHA
        if texture.kind in (FENCE, SKY):
            colors[CLEAR if texture.kind == FENCE else 0, 3] = 0
        levels = _levels(texture)
        picture["height"], picture["width"] = levels[0].shape
        for number, level in enumerate(levels):
            rows = level.take(np.arange(level.shape[1] + ROW_PADDING), axis=1, mode="wrap")
            parts.append(colors.view(np.int32).take(rows.ravel()))
            picture["starts"][number], start = start, start + rows.size
    return pictures, np.concatenate(loops).astype(np.int32), np.concatenate(parts)


def _levels(texture: MapTexture) -> tuple[np.ndarray, ...]:
    levels = texture.levels_or_placeholder()
    if texture.kind == SKY:  # Two layers of 128 by 128, side by side.
        height, width = levels[0].shape
        return (levels[0][np.ix_(np.arange(128) * height // 128, np.arange(256) * width // 256)],)
    if texture.kind == FENCE:  # Old tools averaged the holes away in the smaller levels.
        holes = levels[0] == CLEAR
        return tuple(
            np.where(holes[:: 1 << n, :: 1 << n][: len(level), : level.shape[1]], CLEAR, level)
            if n and not (level == CLEAR).any()
            else level
            for n, level in enumerate(levels)
        )
    return levels
