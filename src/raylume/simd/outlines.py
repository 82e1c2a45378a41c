"""Records whose arrays differ in size from scene to scene, seen as one type.

The sizes of a record's arrays are a part of its dtype, so code that takes the record would be
compiled again for each scene. Through an outline, the code reads them from a table instead.
"""

from typing import NamedTuple

import numpy as np

from raylume.simd.records import is_declared


class Field(NamedTuple):
    """What compiled code knows of one field."""

    name: str
    row: int  # of the table, which has its offset and then its shape
    item: "np.dtype | tuple[Field, ...]"  # what it holds, or the fields of an inner record
    dimensions: int


class Outline:
    """Of one field of a dtype. In a kernel, `outlined(outline, record)` gives that field."""

    def __init__(self, dtype: np.dtype, name: str) -> None:
        self._numbers: list[int] = []
        self.fields = self._field(dtype, name, 0).item
        self.table = np.array(self._numbers, np.int64)

    def _field(self, record: np.dtype, name: str, start: int) -> Field:
        assert record.fields is not None
        dtype, start = record[name], start + record.fields[name][1]
        if dtype.names and not is_declared(dtype):
            return Field(name, 0, tuple(self._field(dtype, n, start) for n in dtype.names), 0)
        is_vector = dtype.shape == (3,) and dtype.base.kind == "f"
        item, shape = (dtype, ()) if is_vector else (dtype.base, dtype.shape)
        self._numbers += [start, *shape]
        return Field(name, len(self._numbers) - 1 - len(shape), item, len(shape))
