"""A glTF file's binary data: buffers, views and accessors, compressed or not."""

import base64
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError, extra, located
from raylume.formats.gltf import schema
from raylume.formats.gltf.document import item
from raylume.reading import find_beside, once, read_raw

_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}


def inline_data(uri: str) -> bytes | None:
    """What a `data:` URI holds."""
    if uri[:5].lower() != "data:":
        return None
    kind, _, text = uri.partition(",")
    try:
        data = unquote_to_bytes(text)
        return base64.b64decode(data + b"==") if kind.endswith(";base64") else data
    except ValueError as error:
        raise RaylumeError(f"a damaged data URI ({error})") from None


def _normalised(rows: np.ndarray, accessor: schema.Accessor) -> np.ndarray:
    dtype = np.dtype(_DTYPES[accessor.component_type])
    if accessor.normalized and dtype.kind != "f" and rows.dtype.kind != "f":
        return np.maximum(rows.astype(np.float32) / np.iinfo(dtype).max, -1)
    return rows


class Buffers:
    """Reads and decompresses each part when it is first asked for."""

    def __init__(self, path: Path, document: schema.Document, binary: memoryview | None) -> None:
        self._path, self._document, self._binary = path, document, binary
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._rows: dict[int, np.ndarray] = {}
        self._unpacked = 0

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = item(self._document.buffer_views, index, "buffer view")
            packed = view.extensions.meshopt or view.extensions.newer_meshopt
            with located(f"buffer view {index}"):
                self._views[index] = self._meshopt(packed) if packed else self._span(view)
        return self._views[index]

    def rows(self, index: int, *widths: int, decoded: np.ndarray | None = None) -> np.ndarray:
        """An accessor's values, of one of these widths. Draco may have `decoded` them already."""
        accessor = item(self._document.accessors, index, "accessor")
        with located(f"accessor {index}"):
            if decoded is None and index not in self._rows:
                self._rows[index] = _normalised(self._stored(accessor), accessor)
            rows = self._rows[index] if decoded is None else _normalised(decoded, accessor)
            if rows.shape[1] not in widths:
                raise RaylumeError(f"its rows must have {widths[0]} numbers, not {rows.shape[1]}")
        return rows

    def draco(self, packed: schema.Draco) -> tuple[dict[str, np.ndarray], np.ndarray | None]:
        """A compressed primitive's attributes, and the corners of its triangles."""
        library, data = extra("DracoPy", "models"), bytes(self.view(packed.buffer_view))
        try:
            mesh = library.decode(data)
            by_id = {each["unique_id"]: each["data"] for each in mesh.attributes}
            attributes = {
                name: by_id[id].reshape(len(by_id[id]), -1)
                for name, id in packed.attributes.items()
            }
        except Exception as error:  # The decoder raises several kinds of its own.
            raise RaylumeError(f"damaged Draco data ({error!r:.200})") from error
        return attributes, np.ravel(mesh.faces) if hasattr(mesh, "faces") else None

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = item(self._document.buffers, index, "buffer").uri
            data = self._binary if uri is None else inline_data(uri)
            if uri is not None and data is None:
                data = once(read_raw, find_beside(self._path, unquote(uri)), self._path.parent)
            if data is None:
                raise RaylumeError(f"buffer {index} has no data; is the file cut short?")
            self._buffers[index] = memoryview(data)
        return self._buffers[index]

    def _span(self, span: schema.Span) -> memoryview:
        data = self._buffer(span.buffer)[span.byte_offset :][: span.byte_length]
        if len(data) < span.byte_length:
            raise RaylumeError(f"it runs past the end of buffer {span.buffer}, which is cut short")
        return data

    def _set_aside(self, size: int) -> None:
        """Count memory that the file's own size does not account for."""
        self._unpacked += size
        limits.enforce(self._unpacked, limits.UNPACKED_BYTES, "bytes of buffers, unpacked")

    def _meshopt(self, packed: schema.Meshopt) -> memoryview:
        import meshopt

        self._set_aside(packed.count * packed.byte_stride)
        data, size = bytes(self._span(packed)), packed.byte_stride
        try:
            rows = meshopt.decode_gltf_buffer(data, packed.count, size, packed.mode, packed.filter)
        except (ValueError, RuntimeError) as error:
            raise RaylumeError(f"damaged meshopt data ({error})") from error
        return rows.ravel().view(np.uint8).data

    def _stored(self, accessor: schema.Accessor) -> np.ndarray:
        dtype, width = _DTYPES[accessor.component_type], _WIDTHS[accessor.type]
        rows = self._array(accessor, dtype, accessor.count, width)
        if sparse := accessor.sparse:
            limits.enforce(sparse.count, accessor.count, "sparse values")
            places = self._array(
                sparse.indices, _DTYPES[sparse.indices.component_type], sparse.count, 1
            )
            places = checks.index_array(places[:, 0], "sparse indices", accessor.count - 1)
            rows = rows.copy()
            rows[places] = self._array(sparse.values, dtype, sparse.count, width)
        return rows

    def _array(self, stored: schema.Stored, dtype: str, count: int, width: int) -> np.ndarray:
        size = np.dtype(dtype).itemsize
        if stored.buffer_view is None or not count:
            self._set_aside(count * width * size)
            return np.zeros((count, width), dtype)
        data = self.view(stored.buffer_view)
        stride = self._document.buffer_views[stored.buffer_view].byte_stride or width * size
        if stored.byte_offset + stride * (count - 1) + width * size > len(data):
            raise RaylumeError(f"it runs past the end of buffer view {stored.buffer_view}")
        return np.ndarray((count, width), dtype, data, stored.byte_offset, (stride, size))
