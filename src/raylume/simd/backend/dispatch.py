"""Words that `sugar` writes, which choose what to do by the types of their arguments."""

import operator
from collections.abc import Callable
from typing import Any

from numba.core import errors, types

from raylume.simd import language, python_maths
from raylume.simd.backend.inference import typing_context
from raylume.simd.backend.rules import Meaning, rule
from raylume.simd.backend.values import Vec3Type, common_type, convert


def _as_call(function: Any, *kinds: Any) -> Meaning:
    """The meaning that a call of another function has."""
    callee = typing_context().resolve_value_type(function)
    call = typing_context().resolve_function_type(callee, kinds, {})

    def emit(context: Any, builder: Any, *values: Any) -> Any:
        given = [context.cast(builder, *t) for t in zip(values, kinds, call.args, strict=True)]
        return context.get_function(callee, call)(builder, given)

    return call and (call.return_type, emit)


def _word(name: str, meaning: Callable[..., Meaning]) -> Any:
    def word(*_: Any) -> None: ...

    word.__name__ = word.__qualname__ = name
    rule(word)(meaning)
    return word


def _extreme(ours: Any, pythons: Any) -> Any:
    return _word(
        pythons.__name__,
        lambda a, b: _as_call(ours if common_type(a, b, types.int64) else pythons, a, b),
    )


def _without_c_library(pythons: Any, ours: Any, symbol: str) -> Any:
    """For floats, Numba's operator calls the C library, which a page lacks."""

    def meaning(a: Any, b: Any) -> Meaning:
        are_numbers = all(isinstance(kind, types.Number | types.Boolean) for kind in (a, b))
        has_float = isinstance(b, types.Float) or (isinstance(a, types.Float) and symbol != "**")
        if not (are_numbers and has_float):
            return _as_call(pythons, a, b)
        found = _as_call(ours, types.float64, types.float64)
        assert found is not None
        return types.float64, lambda c, builder, x, y: found[1](
            c, builder, c.cast(builder, x, a, types.float64), c.cast(builder, y, b, types.float64)
        )

    return _word(symbol, meaning)


EXTREMES = {min: _extreme(language.minimum, min), max: _extreme(language.maximum, max)}
OPERATORS = {
    operator.mod: _without_c_library(operator.mod, python_maths.modulo, "%"),
    operator.floordiv: _without_c_library(operator.floordiv, python_maths.floor_divide, "//"),
    operator.pow: _without_c_library(operator.pow, python_maths.power, "**"),
}


def _setter(owner: Any, name: str, kind: Any) -> Any:
    """What emits `owner.name = value`."""
    call = typing_context().resolve_setattr(owner, name, kind)
    if call is None:
        raise errors.TypingError(f"`{name}` cannot be set here")

    def emit(context: Any, builder: Any, target: Any, value: Any) -> None:
        given = context.cast(builder, value, kind, call.args[1])
        context.get_setattr(name, call)(builder, [target, given])

    return emit


def _with_axis(whole: Any, axis: Any, kind: Any) -> Meaning:
    """A `Vec3` with a new x, y or z. Anything else is changed in place, and returned."""
    if not isinstance(axis, types.StringLiteral):
        return None
    if isinstance(whole, Vec3Type) and common_type(kind, whole.component) != whole.component:
        return None
    set_field = None if isinstance(whole, Vec3Type) else _setter(whole, axis.literal_value, kind)

    def emit(context: Any, builder: Any, target: Any, _: Any, value: Any) -> Any:
        if set_field:
            set_field(context, builder, target, value)
            return target
        part = convert(context, builder, value, kind, whole.component)
        return builder.insert_value(target, part, "xyz".index(axis.literal_value))

    return whole, emit


def _put_back_field(owner: Any, name: Any, kind: Any) -> Meaning:
    if not isinstance(name, types.StringLiteral):
        return None
    if not isinstance(kind, Vec3Type):
        return types.none, lambda *_: None
    if isinstance(owner, types.BaseTuple):
        raise errors.TypingError("the fields of a tuple cannot be changed")
    set_field = _setter(owner, name.literal_value, kind)
    return types.none, lambda c, b, target, _, value: set_field(c, b, target, value)


def _put_back_item(array: Any, index: Any, kind: Any) -> Meaning:
    if isinstance(kind, Vec3Type):
        return _as_call(operator.setitem, array, index, kind)
    return types.none, lambda *_: None


with_axis = _word("with_axis", _with_axis)
put_back_field = _word("put_back_field", _put_back_field)
put_back_item = _word("put_back_item", _put_back_item)
