"""A digest of everything that goes into a kernel, which is the same on every host."""

import hashlib
import os
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache
from opcode import opmap
from pathlib import Path
from types import CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import llvmlite
import numpy as np

from raylume.simd import language
from raylume.simd.handles import Handle, members_of
from raylume.simd.language import Function, Tunable, Vec3
from raylume.simd.records import RecordClass
from raylume.simd.widths import Width

_LITERALS = {bool, int, float, complex, str, bytes, slice, range, NoneType, EllipsisType}


class _Opaque(Exception):
    """We cannot tell whether this value has changed since the last run."""


def fingerprint(ingredients: object, trusts_library: bool = False) -> str | None:
    """A digest of values and functions, and of all the helpers and constants that those name.

    None if any of them is of a kind that cannot be described in full. With `trusts_library`,
    raylume's own functions and compiler count only by name.
    """
    description = _Description(trusts_library)
    try:
        description.add(ingredients)
    except _Opaque:
        return None
    text = "\n".join(["" if trusts_library else _compiler_digest(), *description.lines])
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class _Description:
    """Values as lines of text, such that different values never give the same lines."""

    def __init__(self, trusts_library: bool) -> None:
        self._trusts_library = trusts_library
        self.lines: list[str] = []
        self._seen: dict[object, int] = {}

    def add(self, value: Any, names: tuple[str, ...] = ()) -> None:
        """`names` are the attributes that may be read from any module in the value."""
        if type(value) in _LITERALS:
            self.lines.append(ascii(value))
            return
        kind, *parts = self._parts(value, names)
        self.lines.append(f"<{kind} {len(parts)}>")
        if kind == "function":
            names = names_in(value.source.__code__)
        for part in parts:
            self.add(part, names)

    def _parts(self, value: Any, names: tuple[str, ...]) -> list[Any]:
        """The kind of a value, and then all that it is made of."""
        if isinstance(value, Function | ModuleType | type | np.dtype):
            key = (value, names) if isinstance(value, ModuleType) else (type(value), value)
            if key in self._seen:
                return ["again", self._seen[key]]
            self._seen[key] = len(self._seen)
        match value:
            case Function(source=FunctionType() as source):
                cells = [cell.cell_contents for cell in source.__closure__ or ()]
                if self._trusts_library and (module := _our_module_of(source)):
                    name = module, source.__qualname__, source.__code__.co_firstlineno
                    return ["ours", value.inlined, name, cells, source.__defaults__]
                read = {name: source.__globals__.get(name) for name in _globals_in(source.__code__)}
                return [
                    "function",
                    value.inlined,
                    source.__code__,
                    source.__defaults__,
                    cells,
                    read,
                ]
            case CodeType():
                variables = value.co_names, value.co_varnames, value.co_freevars
                return ["code", value.co_argcount, value.co_code, value.co_consts, ascii(variables)]
            case ModuleType() if _is_library(value.__name__):
                found = [vars(value).get(name) for name in names]
                return ["library", value.__name__, *[v for v in found if type(v) in _LITERALS]]
            case ModuleType():
                return ["module", *[getattr(value, name, None) for name in names]]
            case Tunable():
                return ["tunable", value.slot, value.form]
            case Width():
                return ["width", *value.values]
            case Enum():
                return ["member", type(value), value.value]
            case Vec3():
                return ["vec3", value.x, value.y, value.z]
            case np.dtype() if not value.hasobject:
                return ["dtype", repr(value)]
            case np.ndarray() | np.generic():
                return ["array", np.isscalar(value), value.dtype, value.shape, value.tobytes()]
            case np.ufunc(__name__=name) if vars(np).get(name) is value:
                return ["ufunc", name]
            case tuple() if hasattr(value, "_fields"):
                return ["named", type(value), *value]
            case tuple() | list():
                return [type(value).__name__, *value]
            case frozenset() | set() if all(type(item) in _LITERALS for item in value):
                return ["set", *sorted(value, key=ascii)]
            case dict():
                return ["dict", *value, *value.values()]
            case RecordClass():
                return ["record class", getattr(value, "dtype", None)]
            case type() if issubclass(value, Handle):
                return ["handle class", value.fields, members_of(value)]
            case type() if issubclass(value, Enum):
                members = {name: member.value for name, member in value.__members__.items()}
                return ["enum class", issubclass(value, int), members]
            case type() if hasattr(value, "_fields"):
                return ["tuple class", value._fields, vars(value).get("_field_defaults")]
            case _ if callable(value) and _is_in_library(value):
                return ["word", value.__module__, value.__qualname__]
        raise _Opaque


def _our_module_of(source: FunctionType) -> str | None:
    name = source.__globals__.get("__name__", "")
    is_original = getattr(sys.modules.get(name), "__dict__", None) is source.__globals__
    return name if is_original and name.startswith("raylume.") else None


def _is_library(module: str) -> bool:
    """Whether the compiler gives this module's functions their meaning, so that names suffice."""
    package = module.partition(".")[0]
    return module == language.__name__ or package == "numpy" or package in sys.stdlib_module_names


def _is_in_library(value: Any) -> bool:
    module = getattr(value, "__module__", None) or ""
    found = getattr(sys.modules.get(module), getattr(value, "__qualname__", ""), None)
    return found is value and _is_library(module)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that some code, or code within it, names."""
    return tuple(name for inner in _nested(code) for name in inner.co_names)


def _globals_in(code: CodeType) -> Iterator[str]:
    """The names that are read as globals. Asking `dis` would slow every start by far."""
    for inner in _nested(code):
        if len(inner.co_names) > 128:  # An index no longer fits in the instruction's one byte.
            yield from inner.co_names
            continue
        operations, arguments = inner.co_code[::2], inner.co_code[1::2]
        at = -1
        while (at := operations.find(opmap["LOAD_GLOBAL"], at + 1)) >= 0:
            yield inner.co_names[arguments[at] >> 1]


@cache
def _compiler_digest() -> str:
    return llvmlite.__version__ + digest_of_sources(Path(__file__).parent)


def digest_of_sources(package: Path) -> str:
    """Of the Python files under a folder, whichever system holds them."""
    digests = [
        hashlib.sha256(Path(folder, name).read_bytes().replace(b"\r\n", b"\n")).digest()
        for folder, _, names in os.walk(package)
        for name in names
        if name.endswith(".py")
    ]
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
