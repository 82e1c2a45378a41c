"""A Quake map, into its arrays."""

import numpy as np

from raylume.scenes.quake import entities as meaning
from raylume.scenes.quake.lumps import LUXEL, Lumps, first_corners, style_counts
from raylume.scenes.quake.map import STEPS, QuakeMap
from raylume.scenes.quake.pictures import (
    CLEAR,
    FENCE,
    FIRST_FULLBRIGHT,
    FULLBRIGHT_ALPHA,
    SKY,
    MapTexture,
    alternates_of,
    animation_of,
    brightened,
    opaque_colors,
)
from raylume.scenes.quake.styles import style_table
from raylume.world.bsp import ROW_PADDING, Bsp, BspSettings, Face, Mover, Node, Picture
from raylume.world.data import NONE

_NO_INTS = np.zeros(0, np.int32)
NO_BSP = Bsp(
    faces=Face.zeros(0),
    corners=_NO_INTS,
    vertices=np.zeros((0, 3), np.float32),
    nodes=Node.zeros(0),
    leaves=Node.zeros(0),
    marks=_NO_INTS,
    visibility=np.zeros(0, np.uint8),
    movers=Mover.zeros(0),
    pictures=Picture.zeros(0),
    frames=_NO_INTS,
    texels=_NO_INTS,
    lighting=_NO_INTS,
    styles=np.zeros((0, 0), np.int32),
    settings=BspSettings.zeros(),
)


def packed_bsp(source: QuakeMap) -> Bsp:
    lumps, movers = source.lumps, Mover.zeros(len(source.brushes))
    models = lumps.models[[brush.model for brush in source.brushes]]
    movers["origin"] = np.reshape([brush.origin for brush in source.brushes], (-1, 3))
    movers["alpha"] = [meaning.alpha(brush.entity) for brush in source.brushes]
    movers["shows_alternate"] = [meaning.number(b.entity, "frame") != 0 for b in source.brushes]
    for name in ("low", "high", "first_face", "faces"):
        movers[name] = models[name]
    lighting = np.zeros((len(lumps.lighting), 4), np.uint8)
    lighting[:, :3] = lumps.lighting
    nodes, leaves = _tree(lumps)
    pictures, frames, texels = _pictures(source)
    skies = source.face_textures[source.face_kinds == SKY]
    return Bsp(
        faces=_faces(source),
        corners=lumps.corners,
        vertices=lumps.vertices,
        nodes=nodes,
        leaves=leaves,
        marks=lumps.marks,
        visibility=lumps.visibility,
        movers=movers,
        pictures=pictures,
        frames=frames,
        texels=texels,
        lighting=lighting.view(np.int32).ravel(),
        styles=style_table(source.switches.values(), source.steady),
        settings=BspSettings.of(
            root=lumps.models[0]["node"],
            visible_leaves=min(int(lumps.models[0]["leaves"]), len(leaves) - 1),
            step=STEPS[source.step],
            sky=np.bincount(skies).argmax() if len(skies) else NONE,
            skybox=len(texels) - source.skybox.size // 3,
            skybox_side=source.skybox.shape[1],
            sky_fog=source.sky_fog,
            gamma=1 / source.brightness,
        ),
    )


def relight(bsp: Bsp, source: QuakeMap) -> None:
    """Take in the map's switches and settings."""
    bsp.styles[:] = style_table(source.switches.values(), source.steady)
    bsp.settings["step"] = STEPS[source.step]
    if bsp.settings["gamma"] != 1 / source.brightness:
        bsp.settings["gamma"], bsp.texels[:] = 1 / source.brightness, _pictures(source)[2]


def move_brushes(bsp: Bsp, source: QuakeMap) -> None:
    """Take in the map's machinery."""
    if source.works.is_wired:
        machines = source.works.machinery.machines[: len(bsp.movers)]
        for name in ("origin", "is_hidden", "shows_alternate"):
            bsp.movers[name] = machines[name]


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
    points = np.take(source.lumps.vertices.T, source.lumps.corners, axis=1)
    low, high = (f.reduceat(points, faces["first_corner"], 1).T for f in (np.minimum, np.maximum))
    faces["center"], faces["radius"] = (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2
    faces["alpha"] = source.face_alphas
    faces["kind"], faces["texture"] = source.face_kinds, source.face_textures
    faces["light"], faces["styles"] = given["light"], given["styles"]
    faces["layers"] = (
        style_counts(given) * (len(source.lumps.lighting) > 0) * (source.face_kinds != SKY)
    )
    return faces


def _pictures(source: QuakeMap) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The textures' records, their frames, and their texels followed by the skybox's."""
    pictures, loops = Picture.zeros(len(source.textures)), animation_of(list(source.textures))
    pictures["frame_count"] = [len(loop) for loop in loops]
    pictures["first_frame"] = np.cumsum(pictures["frame_count"]) - pictures["frame_count"]
    pictures["alternate"] = alternates_of(list(source.textures))
    parts, start, palette = [], 0, brightened(source.palette, source.brightness)
    for picture, texture in zip(pictures, source.textures, strict=True):
        colors = opaque_colors(palette)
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
    skybox = brightened(source.skybox, source.brightness).reshape(-1, 3)
    parts.append(np.ascontiguousarray(opaque_colors(skybox)).view(np.int32).ravel())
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
