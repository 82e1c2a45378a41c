"""Records: rows of NumPy structured arrays, whose fields kernels read and write by name."""

import math
from typing import Annotated, Any, ClassVar, TypeAlias, get_args, get_type_hints

import numpy as np

from raylume.simd.language import Vec3
from raylume.simd.widths import Width

f32: TypeAlias = Annotated[Any, np.float32]
f64: TypeAlias = Annotated[Any, np.float64]
i32: TypeAlias = Annotated[Any, np.int32]
i64: TypeAlias = Annotated[Any, np.int64]
Vec3d: TypeAlias = Annotated[Vec3, (np.float64, (3,))]


_CACHE_LINE = 64
PACKET = "lanes"
"""The only field of a packet's dtype."""


class RecordClass(type):
    """Lets the compiler know a record's class when it sees one."""


class Record(metaclass=RecordClass):
    """Declares a structured dtype by annotation.

    A field is a number, a `Vec3` (three float32), a `Vec3d`, another record, or an array:
    `Annotated[Array, np.uint8, 24, 24]`. Kernels see any three floats as a `Vec3`.
    """

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        fields = [(name, _field_dtype(hint)) for name, hint in hints.items() if name != "dtype"]
        cls.dtype = np.dtype(fields, align=True)

    @classmethod
    def zeros(cls, *shape: int) -> Any:
        """An array of these records; with no shape, a single one. It begins a cache line."""
        size = math.prod(shape) * cls.dtype.itemsize
        memory = np.zeros(size + _CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % _CACHE_LINE
        return memory[start : start + size].view(cls.dtype).reshape(shape)

    @classmethod
    def of(cls, **fields: Any) -> Any:
        """A single record. Fields that are not given are zero."""
        record = cls.zeros()
        for name, value in fields.items():
            record[name] = value
        return record


def packet_field(element: Any, width: int, vector: bool = False) -> Any:
    """The dtype of a field that kernels read and write as one packet, or as a Vec3 of them."""
    if isinstance(width, Width) and len(set(width.values)) > 1:
        raise TypeError("records are the same on every target, so a packet field has a fixed width")
    return np.dtype([(PACKET, element, (3, width) if vector else (width,))])


def _field_dtype(hint: Any) -> np.dtype:
    if hint is Vec3:
        return np.dtype((np.float32, (3,)))
    if hasattr(hint, "dtype"):
        return hint.dtype
    _, element, *shape = get_args(hint)
    return np.dtype((element, tuple(shape))) if shape else np.dtype(element)
