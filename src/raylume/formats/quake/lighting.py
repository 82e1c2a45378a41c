"""Where a map's light comes from: a .lit file, BSPX lumps or the map's own grey lightmaps."""

import numpy as np

from raylume import limits
from raylume.errors import warn
from raylume.formats.quake.bsp import BspFile, rows_of
from raylume.scenes.quake.lumps import (
    LUXEL,
    Lumps,
    check,
    lightmap_frames,
    require,
    spread,
    style_counts,
)

_DECOUPLED = np.dtype([("size", "<u2", 2), ("light", "<i4"), ("axes", "<f4", (2, 4))])
_MOST_LUXELS = 1 << 25
_USUAL_SHIFT = 4


def lit_lumps(bsp: BspFile, lit: bytes | None, lit_name: str) -> Lumps:
    lumps, lighting = bsp.lumps, bsp.lumps.lighting
    if "RGBLIGHTING" in bsp.extras:
        lighting = rows_of(bsp.extras["RGBLIGHTING"], ("u1", 3), "RGBLIGHTING").copy()
    elif "LIGHTING_E5BGR9" in bsp.extras:
        words = rows_of(bsp.extras["LIGHTING_E5BGR9"], "<u4", "LIGHTING_E5BGR9")
        words = words.astype(np.int64)[:, None]
        lighting = np.minimum(
            (words >> (0, 9, 18) & 511) * 2.0 ** ((words >> 27) - 17), 255
        ).astype(np.uint8)
    if lit is not None:
        if lit[:8] == b"QLIT\1\0\0\0" and len(lit) == 8 + 3 * len(lighting):
            lighting = np.frombuffer(lit, np.uint8, offset=8).reshape(-1, 3)
        else:
            warn(f"{lit_name} does not fit the map, so the map's own light is used")
    lumps = lumps._replace(lighting=lighting)
    if "DECOUPLED_LM" in bsp.extras and len(lighting):
        check(lumps, len(bsp.textures))
        return _resampled(lumps, rows_of(bsp.extras["DECOUPLED_LM"], _DECOUPLED, "DECOUPLED_LM"))
    if any(shift != _USUAL_SHIFT for shift in bsp.extras.get("LMSHIFT", b"")) and len(lighting):
        warn(f"its lightmaps have a scale of their own (LMSHIFT), and are drawn at {LUXEL} texels")
        check(lumps, len(bsp.textures))
        return _rescaled(lumps, bsp.extras)
    return lumps


def greyed(lighting: np.ndarray) -> np.ndarray:
    return lighting.mean(axis=1, keepdims=True).astype(np.uint8)


def _rescaled(lumps: Lumps, extras: dict[str, memoryview]) -> Lumps:
    """Lightmaps of another scale, put onto the usual grid. If they do not fit, they are on it."""
    faces, shifts = lumps.faces.copy(), np.frombuffer(extras["LMSHIFT"], np.uint8)
    require(len(shifts) == len(faces), "LMSHIFT", "it needs one entry a face")
    for lump, field in (("LMOFFSET", "light"), ("LMSTYLE", "styles")):
        if len(extras.get(lump, b"")) == faces[field].nbytes:
            faces[field] = np.frombuffer(extras[lump], faces.dtype[field])
    spacing = 2.0 ** shifts.clip(0, 8)
    starts, extents = lightmap_frames(lumps, spacing.repeat(faces["corners"]))
    sizes, layers = extents + 1.0, style_counts(faces)
    ends = (faces["light"] + layers * sizes.prod(axis=1)) * (layers > 0)
    if ends.max() > len(lumps.lighting):
        return lumps
    own = np.zeros(len(faces), _DECOUPLED)
    own["size"], own["light"] = sizes.clip(0, 65_535), faces["light"]
    own["axes"] = lumps.texinfo["axes"][faces["texinfo"]] / spacing[:, None, None]
    own["axes"][..., 3] -= starts
    return _resampled(lumps._replace(faces=faces), own)


def _resampled(lumps: Lumps, own: np.ndarray) -> Lumps:
    """Lightmaps with axes of their own, put onto the usual grid along each face's texture."""
    faces = lumps.faces.copy()
    require(len(own) == len(faces), "DECOUPLED_LM", "it needs one entry a face")
    require(np.abs(own["axes"]) < 1e7, "DECOUPLED_LM", "a number is not finite")
    faces["light"] = np.where(own["size"].all(axis=1), own["light"], -1)
    sizes = own["size"].astype(np.int64)
    layers, (starts, extents) = style_counts(faces), lightmap_frames(lumps)
    ends = faces["light"] + layers * sizes.prod(axis=1)
    require(
        (layers == 0) | (ends <= len(lumps.lighting)),
        "DECOUPLED_LM",
        "a lightmap runs past the end",
    )
    areas = (extents + 1.0).prod(axis=1)
    limits.enforce((areas * layers).sum(), _MOST_LUXELS, "lightmap samples")
    areas = np.where(layers, areas, 0).astype(np.int64)

    # A face's plane and its texture's two axes fix a point; its lightmap's axes then place it.
    planes = lumps.planes[faces["plane"]].view(("<f4", 4)) * (1, 1, 1, -1)
    last_rows = np.broadcast_to((0, 0, 0, 1.0), (len(faces), 1, 4))
    texels_from_world = np.hstack(
        [lumps.texinfo["axes"][faces["texinfo"]], planes[:, None], last_rows]
    )
    own_from_texels = own["axes"] @ np.linalg.pinv(texels_from_world)
    face = np.arange(len(faces)).repeat(areas * layers)
    layer, luxel = np.divmod(spread(np.zeros(len(faces), int), areas * layers), areas[face])
    texels = (np.transpose(np.divmod(luxel, extents[face, 0] + 1)[::-1]) + starts[face]) * LUXEL
    place = (own_from_texels[face, :, :2] @ texels[..., None])[..., 0] + own_from_texels[face, :, 3]
    place = np.nan_to_num(place).clip(0, sizes[face] - 1)

    first, light = faces["light"][face] + layer * sizes[face].prod(axis=1), 0
    for corner in np.ndindex(2, 2):
        x, y = np.minimum(place.astype(int) + corner, sizes[face] - 1).T
        weight = np.where(corner, place % 1, 1 - place % 1).prod(axis=1, keepdims=True)
        light += lumps.lighting[first + y * sizes[face, 0] + x] * weight
    faces["light"] = np.where(layers, np.cumsum(areas * layers) - areas * layers, -1)
    return lumps._replace(faces=faces, lighting=np.rint(light).astype(np.uint8))
