"""A page's memory and files as one compressed text. unpack.js does the reverse."""

import base64
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_BLOCK = 4096
_WIDEST_ROW = 256
_SAMPLE = 1 << 16
_AS_IT_IS, _PLANES, _DIFFERENCES = range(3)
_SURROGATES = 0xD800 >> 11
_UNSAFE_IN_A_SCRIPT = [ord(character) for character in "\0\r<"]


class Span(NamedTuple):
    """A stretch of memory that is not zeros."""

    address: int
    data: bytes
    stride: int = 1  # bytes in a row
    form: int = _AS_IT_IS


def spans_of(address: int, array: np.ndarray) -> Iterator[Span]:
    """An array's contents without its long stretches of zeros, each in the form that packs best."""
    data = array.reshape(-1).view(np.uint8)
    if len(data) < 2 * _BLOCK:
        if used := data.tobytes().rstrip(b"\0"):
            yield Span(address, used)
        return
    rows = len(data) // len(array) if array.ndim else len(data), array.itemsize, 1
    stride = next(size for size in rows if size <= _WIDEST_ROW)
    block = _BLOCK // stride * stride
    is_used = np.maximum.reduceat(data, np.arange(0, len(data), block)) > 0
    edges = np.flatnonzero(np.diff(is_used, prepend=False, append=False)) * block
    for start, stop in edges.reshape(-1, 2).tolist():
        table = data[start:stop].reshape(-1, stride)
        sample = table[len(table) // 3 :][: _SAMPLE // stride]
        form = min(range(3), key=lambda form: len(zlib.compress(_in_form(sample, form), 1)))
        yield Span(address + start, _in_form(table, form), stride, form)


def _in_form(table: np.ndarray, form: int) -> bytes:
    """The same byte of neighbouring rows tends to be alike, as in the exponents of floats."""
    if form == _DIFFERENCES:
        table = np.diff(table, axis=0, prepend=np.uint8(0))
    return (table if form == _AS_IT_IS else table.T).tobytes()


def as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def as_utf16(data: bytes) -> str:
    """Two bytes to a character, so that a file in UTF-16 is 3% larger than they are, and not 33%.

    A character that HTML would change is moved up by 0x10000.
    """
    units = np.frombuffer(data + bytes(len(data) % 2), "<u2").astype("<u4")
    units[(units >> 11 == _SURROGATES) | np.isin(units, _UNSAFE_IN_A_SCRIPT)] += 0x10000
    return units.tobytes().decode("utf-32-le")
