"""Joins LLVM's WebAssembly objects into one module.

The objects' format is that of github.com/WebAssembly/tool-conventions, Linking.md. Every number
that may change is padded to five bytes there, so it is rewritten in place.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from raylume.errors import RaylumeError

T = TypeVar("T")

_CUSTOM, _TYPE, _IMPORT, _FUNCTION, _TABLE = range(5)
_EXPORT, _ELEMENT, _CODE, _DATA = 7, 9, 10, 11
_FUNCTION_SYMBOL, _DATA_SYMBOL, _GLOBAL_SYMBOL, _SECTION_SYMBOL = range(4)
_IS_LOCAL, _IS_UNDEFINED, _HAS_NAME = 0x02, 0x10, 0x40
_SYMBOL_TABLE = 8
_FUNCTION_INDEX, _ADDRESS, _SIGNED_ADDRESS, _ADDRESS_IN_DATA, _TYPE_INDEX = 0, 3, 4, 5, 6
_GLOBAL_INDEX, _TABLE_NUMBER = 7, 20
_ALIGNMENT = 64


class Module(NamedTuple):
    """It imports `env.__linear_memory` and `env.__stack_pointer`, and nothing else."""

    code: bytes
    constants_end: int  # They begin just above address 0.


class _Reader:
    def __init__(self, data: bytes | bytearray) -> None:
        self.data, self.at = data, 0

    def take(self, count: int) -> bytes:
        self.at += count
        return bytes(self.data[self.at - count : self.at])

    def number(self, is_signed: bool = False) -> int:
        """In LEB128."""
        value = shift = 0
        while True:
            byte = self.take(1)[0]
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value - (1 << shift) if is_signed and byte & 64 else value

    def block(self) -> bytes:
        return self.take(self.number())

    def items(self, read: Callable[["_Reader"], T]) -> list[T]:
        return [read(self) for _ in range(self.number())] if self.data else []

    def sections(self) -> Iterator[tuple[int, bytes]]:
        while self.at < len(self.data):
            yield self.number(), self.block()


def _padded(value: int) -> bytes:
    """LEB128 in five bytes, which below 2**31 is the same signed or unsigned."""
    return bytes([*(value >> shift & 127 | 128 for shift in (0, 7, 14, 21)), value >> 28 & 127])


def _block(data: bytes) -> bytes:
    return _padded(len(data)) + data


def _vector(items: Sequence[bytes]) -> bytes:
    return _padded(len(items)) + b"".join(items)


def _constant(value: int) -> bytes:
    return b"\x41" + _padded(value) + b"\x0b"


class _Symbol(NamedTuple):
    kind: int
    flags: int
    name: str
    number: int  # of the function, or of the segment of data
    offset: int = 0


def _read_symbol(reader: _Reader) -> _Symbol:
    kind, flags = reader.number(), reader.number()
    is_defined = not flags & _IS_UNDEFINED
    if kind == _DATA_SYMBOL:
        name = reader.block().decode()
        segment, offset, _ = [reader.number() if is_defined else 0 for _ in range(3)]
        return _Symbol(kind, flags, name, segment, offset)
    number = reader.number()
    has_name = kind != _SECTION_SYMBOL and (is_defined or flags & _HAS_NAME)
    return _Symbol(kind, flags, reader.block().decode() if has_name else "", number)


def _read_import(reader: _Reader) -> str | None:
    """The name of a function. The memory, the stack pointer and the table are always the same."""
    _, name, kind = reader.block(), reader.block(), reader.number()
    if kind == 0:
        reader.number()
        return name.decode()
    reader.take({1: 1, 2: 0, 3: 2}[kind])
    if kind != 3:
        for _limit in range(1 + (reader.number() & 1)):
            reader.number()
    return None


def _read_segment(reader: _Reader) -> tuple[int, bytes]:
    reader.take(2)  # Its flags, and `i32.const`.
    address = reader.number(is_signed=True)
    reader.take(1)
    return address, reader.block()


def _read_relocation(reader: _Reader) -> tuple[int, int, int, int]:
    kind, at, index = reader.number(), reader.number(), reader.number()
    has_addend = kind in (_ADDRESS, _SIGNED_ADDRESS, _ADDRESS_IN_DATA)
    return kind, at, index, reader.number(is_signed=True) if has_addend else 0


class _Object:
    """An object file, whose types, functions and constants follow those of the one before."""

    def __init__(self, data: bytes, before: "_Object | None") -> None:
        self.sections: dict[int | str, bytearray] = {}
        for number, content in _Reader(data[8:]).sections():
            reader = _Reader(content)
            name = reader.block().decode() if number == _CUSTOM else number
            self.sections[name] = bytearray(content[reader.at :])
        self.types = self.read(_TYPE).items(
            lambda r: r.take(1) + _block(r.block()) + _block(r.block())
        )
        self.imports = [name for name in self.read(_IMPORT).items(_read_import) if name]
        self.signatures = self.read(_FUNCTION).items(_Reader.number)
        linking = self.read("linking")
        linking.number()  # Its version.
        self.symbols = _Reader(dict(linking.sections()).get(_SYMBOL_TABLE, b"")).items(_read_symbol)
        self.first_type: int = before.first_type + len(before.types) if before else 0
        self.first_function: int = before.first_function + len(before.signatures) if before else 0
        self.base: int = before.end if before else _ALIGNMENT
        segments = self.read(_DATA).items(_read_segment)
        self._addresses = [self.base + address for address, _ in segments]
        size = max((address + len(content) for address, content in segments), default=0)
        self.end: int = self.base + (size + _ALIGNMENT - 1 & -_ALIGNMENT)

    def read(self, section: int | str) -> _Reader:
        return _Reader(self.sections.get(section, b""))

    def function(self, number: int) -> int:
        """The module's number for one of this object's own functions."""
        return self.first_function + number - len(self.imports)

    def value_of(self, symbol: _Symbol, shared: dict[str, int]) -> int:
        """A function's number or a constant's address, in the module."""
        is_function = symbol.kind == _FUNCTION_SYMBOL
        if not symbol.flags & _IS_UNDEFINED:
            if is_function:
                return self.function(symbol.number)
            return self._addresses[symbol.number] + symbol.offset
        name = self.imports[symbol.number] if is_function else symbol.name
        if name not in shared:
            raise RaylumeError(f"a kernel calls `{name}` of the C library, which a page lacks")
        return shared[name]

    def relocate(self, shared: dict[str, int]) -> None:
        for section, name in (_CODE, "reloc.CODE"), (_DATA, "reloc.DATA"):
            relocations = self.read(name)
            if relocations.data:
                relocations.number()  # The place of its section in the file.
            for kind, at, index, addend in relocations.items(_read_relocation):
                if kind in (_GLOBAL_INDEX, _TABLE_NUMBER):
                    value = 0
                elif kind == _TYPE_INDEX:
                    value = self.first_type + index
                elif kind in (_FUNCTION_INDEX, _ADDRESS, _SIGNED_ADDRESS, _ADDRESS_IN_DATA):
                    value = self.value_of(self.symbols[index], shared) + addend
                else:
                    raise NotImplementedError(f"a WebAssembly relocation of type {kind}")
                self._patch(section, at, kind, value)

    def _patch(self, section: int, at: int, kind: int, value: int) -> None:
        unsigned = value & 0xFFFFFFFF
        if kind == _ADDRESS_IN_DATA:
            self.sections[section][at : at + 4] = unsigned.to_bytes(4, "little")
        else:
            self.sections[section][at : at + 5] = _padded(value if kind != _ADDRESS else unsigned)


def link(
    objects: Sequence[bytes], exports: Sequence[str], table: Sequence[str], data: dict[str, int]
) -> Module:
    """`table` names the functions that are called by number, from 1. `data` has addresses."""
    parts: list[_Object] = []
    for code in objects:
        parts.append(_Object(code, parts[-1] if parts else None))
    shared = dict(data)
    for part in parts:
        for symbol in part.symbols:
            if symbol.kind == _FUNCTION_SYMBOL and not symbol.flags & (_IS_LOCAL | _IS_UNDEFINED):
                shared[symbol.name] = part.function(symbol.number)
    for part in parts:
        part.relocate(shared)

    def from_each(items_of: Callable[[_Object], list[Any]]) -> list[bytes]:
        return [item for part in parts for item in items_of(part)]

    def segments_of(part: _Object) -> list[bytes]:
        segments = part.read(_DATA).items(_read_segment)
        return [b"\0" + _constant(part.base + at) + _block(content) for at, content in segments]

    memory, stack = b"__linear_memory", b"__stack_pointer"
    kinds = {memory: b"\x02\x00\x01", stack: b"\x03\x7f\x01"}  # any memory; a mutable i32
    sections = {
        _TYPE: from_each(lambda part: part.types),
        _IMPORT: [_block(b"env") + _block(name) + kind for name, kind in kinds.items()],
        _FUNCTION: from_each(lambda part: [_padded(part.first_type + n) for n in part.signatures]),
        _TABLE: [b"\x70\x00" + _padded(1 + len(table))],
        _EXPORT: [_block(name.encode()) + b"\0" + _padded(shared[name]) for name in exports],
        _ELEMENT: [b"\0" + _constant(1) + _vector([_padded(shared[name]) for name in table])],
        _CODE: from_each(lambda part: part.read(_CODE).items(lambda r: _block(r.block()))),
        _DATA: from_each(segments_of),
    }
    content = [bytes([number]) + _block(_vector(items)) for number, items in sections.items()]
    return Module(b"\0asm\1\0\0\0" + b"".join(content), parts[-1].end)
