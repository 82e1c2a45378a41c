"""Pictures of high dynamic range: Radiance's `.hdr` and OpenEXR."""

import io
import os
import re
from pathlib import Path

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, located
from raylume.reading import read_bytes
from raylume.simd import Array, kernel

_EXR_MAGIC = b"v/1\x01"
_HEADER = re.compile(
    rb"#\?(.{0,65536}?)\r?\n\r?\n([-+])([XY]) +(\d{1,9}) +([-+])[XY] +(\d{1,9})\r?\n", re.DOTALL
)
_LONGEST_PACKED_ROW = 0x7FFF


def read_radiance(path: Path) -> np.ndarray:
    """Linear light, (H, W, 3), row 0 on top."""
    content = read_bytes(path)
    with located(path):
        if content.startswith(_EXR_MAGIC):
            return _from_exr(content)
        if content.startswith(b"#?"):
            return _from_hdr(content)
        raise RaylumeError("an environment must be a Radiance .hdr or an OpenEXR file")


def check_size(width: int, height: int) -> None:
    for side in (width, height):
        checks.whole(side, "each side of an environment", 1, limits.TEXTURE_SIDE)
    limits.enforce(width * height, limits.ENVIRONMENT_PIXELS, "pixels in an environment")


def _from_hdr(content: bytes) -> np.ndarray:
    if (header := _HEADER.match(content)) is None:
        raise RaylumeError("a damaged .hdr file: its header does not give a size")
    notes, row_sign, row_axis, rows, column_sign, columns = header.groups()
    if b"rle_xyze" in notes:
        raise RaylumeError("this .hdr file holds XYZ colours; save it as RGB")
    check_size(int(columns), int(rows))
    rgbe = np.empty((int(rows), int(columns), 4), np.uint8)
    if _unpack_rows(np.frombuffer(content, np.uint8, offset=header.end()), rgbe) < len(rgbe):
        raise RaylumeError("a damaged .hdr file: its pixels are cut short")
    powers = np.ldexp(np.arange(256) > 0, np.arange(256) - 136, dtype=np.float32)
    light = rgbe[..., :3] * powers[rgbe[..., 3:]]
    if row_axis == b"X":
        light, row_sign, column_sign = light.transpose(1, 0, 2), column_sign, row_sign
    return light[:: 1 if row_sign == b"-" else -1, :: 1 if column_sign == b"+" else -1]


@kernel
def _unpack_rows(data: Array, rgbe: Array) -> int:
    """Returns how many rows were whole. Each is plain, or holds runs of one channel at a time."""
    at, width = 0, rgbe.shape[1]
    for number in range(len(rgbe)):
        row, left = rgbe[number].flat, len(data) - at
        is_packed = left >= 4 and data[at] == 2 and data[at + 1] == 2 and data[at + 2] < 128
        if not (is_packed and 8 <= width <= _LONGEST_PACKED_ROW):
            if left < len(row):
                return number
            for place in range(len(row)):
                row[place] = data[at + place]
            at += len(row)
            continue
        at += 4
        for channel in range(4):
            x = 0
            while x < width:
                code = int(data[at]) if at < len(data) else 0
                count, step = (code - 128, 0) if code > 128 else (code, 1)
                end = at + 2 + (count - 1) * step
                if not 0 < count <= width - x or end > len(data):
                    return number
                for place in range(count):
                    row[(x + place) * 4 + channel] = data[at + 1 + place * step]
                at, x = end, x + count
    return len(rgbe)


def _from_exr(content: bytes) -> np.ndarray:
    import OpenEXR

    try:
        for part in OpenEXR.File(io.BytesIO(content), header_only=True).parts:
            low, high = part.header["dataWindow"]
            check_size(int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1)
        channels = OpenEXR.File(io.BytesIO(content), separate_channels=True).channels()
    except RaylumeError:
        raise
    except Exception as error:  # The library raises many kinds.
        raise RaylumeError(f"a damaged OpenEXR file: {error}") from error
    layers = [name[:-1] for name in sorted(channels, key=len) if name.rpartition(".")[2] == "R"]
    names = [layers[0] + letter for letter in "RGB"] if layers else ["Y"] * 3
    if not set(names) <= set(channels) or "RY" in channels:
        raise RaylumeError(f"an environment needs channels R, G and B, not {', '.join(channels)}")
    planes = [checks.numeric_array(channels[name].pixels, "each channel") for name in names]
    if len({plane.shape for plane in planes}) > 1:
        raise RaylumeError("the channels differ in size")
    return np.dstack(planes)


def is_exr(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".exr"


def exr_of(pixels: np.ndarray) -> bytes:
    """float32, as (H, W) for one channel, or with RGB or RGBA along a last axis."""
    import OpenEXR

    name = "Y" if pixels.ndim == 2 else "RGBA"[: pixels.shape[2]]
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    content = io.BytesIO()
    OpenEXR.File(header, {name: np.ascontiguousarray(pixels, np.float32)}).write(content)
    return content.getvalue()
