"""The library's routines that a user's code calls are compiled and cached one by one."""

import pickle
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba.core import registry, types

from raylume.simd.backend.fields import PackedType
from raylume.simd.backend.lowering import Library, Translation
from raylume.simd.backend.memory import ArrayType, RecordType
from raylume.simd.backend.methods import HandleType, SequenceType
from raylume.simd.backend.outlines import OutlinedType
from raylume.simd.backend.values import PacketType, Vec3Type
from raylume.simd.cache import cached
from raylume.simd.fingerprint import fingerprint
from raylume.simd.language import Function
from raylume.simd.machine import Machine
from raylume.simd.subset import is_library

_PLAIN = {str(kind): kind for kind in (types.none, types.boolean, *types.number_domain)}
_PLAIN["text"] = types.unicode_type
_MAKERS = {
    "array": ArrayType,
    "record": RecordType,
    "packed": PackedType,
    "packet": PacketType,
    "outlined": OutlinedType,
}


class CompiledRoutine(Library):
    """It has object files in place of IR."""

    def __init__(self, symbol: str, code: list[bytes], entry: tuple[object, bytes]) -> None:
        super().__init__(symbol)
        self.code, self.entry = code, entry  # The second is as the cache has it.


class _Indescribable(Exception):
    """Another process could not tell this type from others."""


def _described(kind: Any) -> tuple[Any, ...]:
    """A type as values that can be a part of a key, and be stored."""
    match kind:
        case ArrayType():
            return "array", kind.item, kind.ndim
        case RecordType():
            return "record", kind.item, kind.width
        case PackedType():
            return "packed", kind.layout
        case OutlinedType():
            return "outlined", kind.outline
        case PacketType():
            return "packet", kind.element, kind.width
        case Vec3Type():
            return "vec3", _described(kind.component)
        case HandleType():
            members = [_described(member) for _, member in kind.members]
            return "handle", kind.kind, isinstance(kind, SequenceType), *members
        case types.BaseTuple():
            return "tuple", getattr(kind, "instance_class", None), *map(_described, kind)
        case types.Function(typing_key=Function(source=source)) if is_library(source):
            return "function", kind.typing_key
    for name, plain in _PLAIN.items():
        if kind == plain:
            return "plain", name
    raise _Indescribable


def _rebuilt(description: tuple[Any, ...]) -> Any:
    match description:
        case "vec3", component:
            return Vec3Type(_rebuilt(component))
        case "handle", kind, is_sequence, *members:
            return (SequenceType if is_sequence else HandleType)(
                kind, tuple(map(_rebuilt, members))
            )
        case "tuple", kind, *members:
            return types.BaseTuple.from_types(list(map(_rebuilt, members)), kind)
        case "plain", name:
            return _PLAIN[name]
    form, *details = description
    return _MAKERS[form](*details)


def compiled_routine(
    function: Function,
    kinds: tuple[Any, ...],
    machine: Machine,
    compile_as: Callable[[str], tuple[Any, list[bytes]]],
) -> Translation | None:
    """None if it cannot stand alone. `compile_as(symbol)` gives the result's type and the code."""

    def build() -> bytes:
        symbol = f"raylume.routine.{fingerprint(ingredients) or id(ingredients)}"
        result, code = compile_as(symbol)
        try:
            return pickle.dumps((symbol, _described(result), code), 4)
        except (_Indescribable, pickle.PicklingError, AttributeError):
            return pickle.dumps(None, 4)

    try:
        ingredients = "routine", function, tuple(map(_described, kinds)), machine
    except _Indescribable:
        return None
    stored = cached(ingredients, build)
    if (found := pickle.loads(stored)) is None:
        return None
    symbol, result = found[0], _rebuilt(found[1])
    prototype = registry.cpu_target.target_context.call_conv.get_function_type(result, kinds)
    fndesc = SimpleNamespace(mangled_name=symbol, restype=result, argtypes=kinds)
    library = CompiledRoutine(symbol, found[2], (ingredients, stored))
    return Translation(fndesc, library, prototype, can_fail=True)
