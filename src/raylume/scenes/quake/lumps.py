"""A map's arrays, the same whichever kind of file they came from, and the checks on them."""

from typing import Any, NamedTuple

import numpy as np

from raylume.errors import RaylumeError

EMPTY, SOLID, WATER, SLIME, LAVA = -1, -2, -3, -4, -5
TREE_DEPTH = 1024
LUXEL = 16
"""Texels from one lightmap sample to the next."""
NO_STYLE = 255
LARGEST_FACE = 8192
_FAR = 1e7

PLANE = np.dtype([("normal", "<f4", 3), ("distance", "<f4")])
TEXINFO = np.dtype([("axes", "<f4", (2, 4)), ("texture", "<i4"), ("flags", "<i4")])
FACE = np.dtype(
    [
        ("plane", "<i4"),
        ("side", "<i4"),
        ("corners", "<i4"),
        ("texinfo", "<i4"),
        ("styles", "u1", 4),
        ("light", "<i4"),
    ]
)
NODE = np.dtype(
    [
        ("plane", "<i4"),
        ("children", "<i4", 2),
        ("low", "<f4", 3),
        ("high", "<f4", 3),
        ("first_face", "<i4"),
        ("faces", "<i4"),
    ]
)
LEAF = np.dtype(
    [
        ("contents", "<i4"),
        ("visibility", "<i4"),
        ("low", "<f4", 3),
        ("high", "<f4", 3),
        ("first_mark", "<i4"),
        ("marks", "<i4"),
    ]
)
CLIPNODE = np.dtype([("plane", "<i4"), ("children", "<i4", 2)])
MODEL = np.dtype(
    [
        ("low", "<f4", 3),
        ("high", "<f4", 3),
        ("node", "<i4"),
        ("clipnode", "<i4"),
        ("leaves", "<i4"),
        ("first_face", "<i4"),
        ("faces", "<i4"),
    ]
)


class Lumps(NamedTuple):
    planes: np.ndarray
    vertices: np.ndarray  # float32 (N, 3)
    corners: np.ndarray  # int32 vertex numbers, face after face, clockwise from the front
    texinfo: np.ndarray
    faces: np.ndarray
    nodes: np.ndarray  # a negative child is ~leaf
    leaves: np.ndarray
    marks: np.ndarray  # int32 face numbers, which leaves have ranges of
    clipnodes: np.ndarray  # a negative child is the contents there
    models: np.ndarray
    visibility: np.ndarray  # uint8: a bit a leaf, where a zero byte is followed by how many
    lighting: np.ndarray  # uint8 (N, 1) or (N, 3)


def require(is_right: Any, lump: str, cause: str) -> None:
    if not np.all(is_right):
        row = np.unravel_index(np.argmin(is_right), np.shape(is_right))[:1]
        raise RaylumeError(
            f"the {lump} lump is damaged: {f'entry {row[0]}: ' if row else ''}{cause}"
        )


def require_indices(indices: np.ndarray, count: int, lump: str, what: str, least: int = 0) -> None:
    require((indices >= least) & (indices < count), lump, f"its {what} is out of range")


def require_ranges(first: np.ndarray, counts: np.ndarray, total: int, lump: str, what: str) -> None:
    counts = counts.astype(np.int64)
    require(
        (counts == 0) | ((counts > 0) & (first >= 0) & (first + counts <= total)),
        lump,
        f"its {what} are out of range",
    )
    require(counts.sum() <= 8 * total, lump, f"its {what} overlap without end")


def check(lumps: Lumps, texture_count: int) -> None:
    """Everything that a kernel will trust."""
    planes, vertices, corners, texinfo, faces, nodes, leaves, marks, clipnodes, models = lumps[:10]
    for lump, values in {
        "planes": planes.view(("<f4", 4)),
        "vertices": vertices,
        "texinfo": texinfo["axes"],
        "nodes": np.hstack([nodes["low"], nodes["high"]]),
        "leaves": np.hstack([leaves["low"], leaves["high"]]),
        "models": np.hstack([models["low"], models["high"]]),
    }.items():
        require(np.abs(values) < _FAR, lump, "a number is not finite, or is too large")
    for lump, rows in (("faces", faces), ("nodes", nodes), ("clipnodes", clipnodes)):
        require_indices(rows["plane"], len(planes), lump, "plane")
    for lump, rows in (("models", models), ("leaves", leaves), ("faces", faces)):
        require(len(rows) > 0, lump, "it is empty")
    require_indices(corners, len(vertices), "edges", "vertex")
    require(
        (faces["corners"] > 0) & (faces["corners"].sum(dtype=np.int64) == len(corners)),
        "faces",
        "its count of edges is wrong",
    )
    require_indices(faces["texinfo"], len(texinfo), "faces", "texinfo")
    require_indices(texinfo["texture"], texture_count, "texinfo", "texture")
    require_indices(marks, len(faces), "marksurfaces", "face")
    require_ranges(leaves["first_mark"], leaves["marks"], len(marks), "leaves", "marked faces")
    require_ranges(nodes["first_face"], nodes["faces"], len(faces), "nodes", "faces")
    require_ranges(models["first_face"], models["faces"], len(faces), "models", "faces")
    require_indices(nodes["children"], len(nodes), "nodes", "child", -len(leaves))
    require_indices(clipnodes["children"], len(clipnodes), "clipnodes", "child", -(1 << 31))
    require_indices(models["node"], len(nodes), "models", "node", -len(leaves))
    require_indices(models["clipnode"], len(clipnodes), "models", "clipnode", -(1 << 31))
    require_indices(models["leaves"][:1], len(leaves) + 1, "models", "count of leaves")
    if len(lumps.visibility):
        require_indices(leaves["visibility"], len(lumps.visibility), "leaves", "visibility", -1)
    children = nodes["children"].ravel()
    require(
        np.bincount(children[children >= 0]) <= 1, "nodes", "it has two parents, or is in a cycle"
    )
    _check_depth(nodes["children"], models["node"], "nodes")
    _check_depth(clipnodes["children"], models["clipnode"], "clipnodes")


def _check_depth(children: np.ndarray, level: np.ndarray, lump: str) -> None:
    for _ in range(TREE_DEPTH):
        level = np.unique(level[level >= 0])
        if not len(level):
            return
        level = children[level].ravel()
    require(False, lump, f"it has a cycle, or is more than {TREE_DEPTH} deep")


def first_corners(faces: np.ndarray) -> np.ndarray:
    return np.cumsum(faces["corners"], dtype=np.int64) - faces["corners"]


def texel_coordinates(lumps: Lumps) -> np.ndarray:
    """(2, corners). Map compilers work in float64 and round to float32, and sizes depend on it."""
    axes = lumps.texinfo["axes"].astype(float).transpose(1, 2, 0).copy()
    which = lumps.faces["texinfo"].repeat(lumps.faces["corners"])
    x, y, z = lumps.vertices.T.astype(float).take(lumps.corners, axis=1)
    return np.array(
        [
            x * a.take(which) + y * b.take(which) + z * c.take(which) + d.take(which)
            for a, b, c, d in axes
        ],
        np.float32,
    )


def lightmap_frames(lumps: Lumps, spacing: Any = LUXEL) -> tuple[np.ndarray, np.ndarray]:
    """For each face, in luxels: where its lightmap begins in texture space, and its extent."""
    places = texel_coordinates(lumps).clip(-1e9, 1e9) / spacing
    starts = first_corners(lumps.faces)
    low = np.floor(np.minimum.reduceat(places, starts, axis=1)).T
    high = np.ceil(np.maximum.reduceat(places, starts, axis=1)).T
    return low.astype(np.int32), (high - low).astype(np.int32)


def style_counts(faces: np.ndarray) -> np.ndarray:
    """How many lightmaps each face has."""
    return np.cumprod(faces["styles"] != NO_STYLE, axis=1).sum(axis=1) * (faces["light"] >= 0)


def check_lighting(lumps: Lumps, extents: np.ndarray, is_ordinary: np.ndarray) -> None:
    counts = style_counts(lumps.faces) * (len(lumps.lighting) > 0)
    is_small = (extents * LUXEL <= LARGEST_FACE).all(axis=1)
    require(
        is_small | ~(is_ordinary | (counts > 0)),
        "faces",
        f"it is over {LARGEST_FACE} texels across",
    )
    sizes = counts * (extents + 1).prod(axis=1, dtype=np.int64)
    require(
        (counts == 0) | (lumps.faces["light"] + sizes <= len(lumps.lighting)),
        "lighting",
        "a face's lightmap runs past its end",
    )


def spread(first: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """All of the ranges that begin at `first`, end to end."""
    counts = counts.astype(np.int64)
    return np.arange(counts.sum()) + (first - np.cumsum(counts) + counts).repeat(counts)
