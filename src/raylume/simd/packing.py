"""Lay a kernel's argument out as 64-bit words, once, so that a call only passes an address."""

import struct
import threading
from ctypes import addressof, create_string_buffer
from typing import Any, NamedTuple

import numpy as np

from raylume.simd.language import Function, Vec3
from raylume.simd.outlines import Outline


class Layout(NamedTuple):
    """All that compiled code knows of an argument. Each distinct layout is a new variant.

    | form     | words                       | detail               |
    |----------|-----------------------------|----------------------|
    | int      | the value                   |                      |
    | float    | the value                   |                      |
    | vec3     | x, y, z                     |                      |
    | array    | address, then the shape     | dtype and dimensions |
    | constant | none                        | a bool or a Function |
    | tuple    | those of each field in turn | the field names      |
    | packed   | address of other words      |                      |
    | outline  | address of its table        | its fields           |
    | link     | address of code, of words   |                      |
    """

    form: str
    detail: Any = None
    parts: tuple["Layout", ...] = ()

    @property
    def words(self) -> int:
        match self.form:
            case "array":
                return 1 + self.detail[1]
            case "tuple":
                return sum(part.words for part in self.parts)
            case _:
                return {"constant": 0, "link": 2, "vec3": 3}.get(self.form, 1)


class AsBytes(np.ndarray):
    """A row of records that kernels see as (N, size) bytes, so that its dtype is no new variant."""


ANY_RECORD = Layout("record")
"""Among a link's parts: a record of which the caller may know only the start."""


class Link:
    """A function of a `Linked`, with its first argument bound. Kernels give it to `call_link`."""

    def __init__(self, owner: Any, name: str, bound: "Packed", parts: tuple[Layout, ...]) -> None:
        self.owner, self.name, self.bound = owner, name, bound
        self.layout = Layout("link", parts=parts)

    @property
    def address(self) -> int:
        return int(self.owner.address_of(self.name))


_variant_numbers: dict[Layout, int] = {}
_laying_out = threading.Lock()


class Packed:
    """A named tuple of arrays and scalars, ready for any number of calls.

    Arrays are shared with the kernel, not copied. A `bool` is fixed at compile time, so the
    code behind a false one costs nothing.
    """

    __slots__ = ("_memory", "address", "has_links", "layout", "value", "variant", "words")

    def __init__(self, value: Any) -> None:
        self.value = value
        self.words: list[int | float | np.ndarray | Packed | Link] = []
        self.has_links = False
        self.layout = self._add(value)
        self.variant = _variant_numbers.setdefault(self.layout, id(self.layout))
        if not self.has_links:
            self._lay_out(self.to_bytes(_host_address))

    def _lay_out(self, data: bytes) -> None:
        self._memory = create_string_buffer(data)
        self.address = addressof(self._memory)

    def __getattr__(self, name: str) -> Any:
        """A link is compiled only once its address is needed, as a page has no use for that."""
        if name != "address":
            raise AttributeError(name)
        data = self.to_bytes(_host_address)
        with _laying_out:
            if not hasattr(self, "_memory"):  # Another thread may be using its address.
                self._lay_out(data)
        return self.address

    def to_bytes(self, address_of: Any) -> bytes:
        """The words, with each array and nested block at `address_of(it)`."""
        codes = "".join(["d" if type(word) is float else "q" for word in self.words])
        numbers = [word if type(word) in (int, float) else address_of(word) for word in self.words]
        return struct.pack("<" + codes, *numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return Packed, (self.value,)

    def _add(self, value: Any) -> Layout:
        match value:
            case AsBytes() if value.dtype.names and value.ndim == 1 and value.flags.c_contiguous:
                self.words += [value, len(value), value.itemsize]
                return Layout("array", (np.dtype(np.uint8), 2))
            case np.ndarray():
                if not value.flags.c_contiguous:
                    raise TypeError("kernels take C-contiguous arrays")
                self.words += [value, *value.shape]
                return Layout("array", (value.dtype, value.ndim))
            case bool() | Function():
                return Layout("constant", value)
            case int() | np.integer():
                self.words.append(int(value))
                return Layout("int")
            case float() | np.floating():
                self.words.append(float(value))
                return Layout("float")
            case Vec3():
                self.words += [float(value.x), float(value.y), float(value.z)]
                return Layout("vec3")
            case Packed():
                self.words.append(value)
                self.has_links |= value.has_links
                return Layout("packed", parts=(value.layout,))
            case Outline():
                self.words.append(value.table)
                return Layout("outline", value.fields)
            case Link():
                self.words += [value, value.bound]
                self.has_links = True
                return value.layout
            case tuple() if hasattr(value, "_fields"):
                return Layout("tuple", value._fields, tuple([self._add(field) for field in value]))
        raise TypeError(f"kernels cannot take a {type(value).__name__}")


def _host_address(block: np.ndarray | Packed | Link) -> int:
    return block.ctypes.data if isinstance(block, np.ndarray) else block.address
