"""A glTF or GLB file, opened and checked against what we can draw."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from raylume import limits
from raylume.errors import RaylumeError, warn
from raylume.formats.gltf.schema import Document, Header

T = TypeVar("T")

_MATERIAL_EXTENSIONS = (
    "clearcoat emissive_strength ior pbrSpecularGlossiness sheen specular transmission unlit "
    "variants volume"
)
_KNOWN = {
    *(f"KHR_materials_{name}" for name in _MATERIAL_EXTENSIONS.split()),
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_texture_transform",
}
_UNSEEN = (
    *("KHR_xmp", "KHR_audio", "KHR_physics", "KHR_implicit_shapes", "OMI_", "MSFT_audio"),
    *("EXT_mesh_features", "EXT_instance_features", "EXT_structural_metadata", "EXT_mesh_manifold"),
    *("KHR_texture_basisu", "EXT_texture_avif", "MSFT_texture_dds", "MSFT_lod", "MSFT_packing"),
)
"""How the names begin of extensions that change no picture, or only stand in for a core part."""


def open_document(path: Path, data: bytes) -> tuple[Document, memoryview | None]:
    """The document, and a GLB's binary chunk."""
    text, binary = _chunks(data) if data.startswith(b"glTF") else (data, None)
    header = _decoded(text, Header)
    if header.asset.version.partition(".")[0] != "2":
        raise RaylumeError(f"this is glTF {header.asset.version:.20}; export it as glTF 2.0")
    if lacking := sorted(set(header.extensions_required) - _KNOWN):
        raise RaylumeError(f"it needs {', '.join(lacking):.300}, which raylume cannot read")
    unknown = sorted(set(header.extensions_used) - _KNOWN)
    if seen := [name for name in unknown if not name.startswith(_UNSEEN)]:
        warn(f"{path}: drawn without {', '.join(seen):.300}")
    document = _decoded(text, Document)
    rows = sum(accessor.count for accessor in document.accessors)
    limits.enforce(rows, 6 * limits.TRIANGLES, "rows in all accessors")
    return document, binary


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    version = int.from_bytes(data[4:8], "little")
    if version == 1:
        raise RaylumeError("this is glTF 1.0; export it as glTF 2.0")
    chunks: dict[bytes, memoryview] = {}
    at, end = 12, int.from_bytes(data[8:12], "little")
    while at + 8 <= min(end, len(data)) and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, at)
        chunks[kind] = memoryview(data)[at + 8 : at + 8 + size]
        at += 8 + size
    if at > len(data) or b"JSON" not in chunks:
        raise RaylumeError("a damaged or cut-off GLB file")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")


def _decoded(text: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind, strict=False)  # JSON may write 4 as 4.0.
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RaylumeError(f"a damaged or cut-off glTF file ({error})") from None


def item(items: Sequence[T], index: int, what: str) -> T:
    """What an index in the document refers to."""
    if index >= len(items):
        raise RaylumeError(f"there is no {what} {index}: the file has {len(items)}")
    return items[index]
