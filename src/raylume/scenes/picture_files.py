"""Pictures on disk, in the format that a name ends with."""

import io
import os
import struct
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib
from PIL import Image

from raylume import limits
from raylume.errors import RaylumeError
from raylume.output import replacing

_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {},
    "JPEG": {"quality": 92},
    "WEBP": {"quality": 92},
    "BMP": {},
    "GIF": {},
    "PPM": {},
    "TGA": {},
    "TIFF": {},
}
_PNG_DEPTH_AND_TYPE = {"1": (1, 0), "I;16": (16, 0), "RGB": (8, 2), "RGBA": (8, 6)}


def image_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix[1:].upper()
    kind = {"JPG": "JPEG", "TIF": "TIFF"}.get(suffix, suffix)
    if kind not in _OPTIONS:
        known = ", ".join(f".{name.lower()}" for name in _OPTIONS)
        raise RaylumeError(f"{path}: unknown kind of picture; end the name with one of {known}")
    return kind


def image_of(rgba: np.ndarray) -> Image.Image:
    """A copy, with alpha only if some pixel is not opaque."""
    image = Image.fromarray(rgba)
    return image.convert("RGB") if rgba.view(np.uint32).min() >= 0xFF000000 else image.copy()


def save_image(image: Image.Image, path: str | os.PathLike[str]) -> None:
    kind = image_format(path)
    if image.mode == "RGBA" and kind in ("JPEG", "PPM", "BMP"):
        raise RaylumeError(f"{path}: {kind} cannot hold a transparent background; use .png")
    if kind == "WEBP":
        limits.enforce(max(image.size), limits.WEBP_SIDE, "pixels along a side of a WebP")
    with replacing(path) as draft:
        draft.write_bytes(
            png_of(image) if kind == "PNG" else encoded(image, kind, **_OPTIONS[kind])
        )


def encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    """A file's content. Writing to disk itself, Pillow would overlook that the disk is full."""
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def png_of(image: Image.Image) -> bytes:
    """Pillow tries every filter on every row, which takes several times as long as drawing."""
    rows = np.frombuffer(image.tobytes(), np.uint8).reshape(image.height, -1)
    return png_of_rows(rows, image.width, image.mode, {})


def png_of_rows(rows: np.ndarray, width: int, mode: str, notes: dict[str, str]) -> bytes:
    """From the bytes of each row, in the layout that Pillow calls `mode`."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", isal_zlib.crc32(body))

    header = struct.pack(">IIBB3x", width, len(rows), *_PNG_DEPTH_AND_TYPE[mode])
    texts = [f"tEXt{name}\0{text}".encode() for name, text in notes.items()]
    data = isal_zlib.compress(np.pad(rows, ((0, 0), (1, 0))).data, 1)  # A leading 0: no filter.
    chunks = b"IHDR" + header, *texts, b"IDAT" + data, b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
