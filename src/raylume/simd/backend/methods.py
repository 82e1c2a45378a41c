"""Handles as a Numba type: making one, its properties and methods, operators and loops."""

import inspect
import operator
from functools import cache
from typing import Any, get_type_hints

from numba.core import cgutils, errors, imputils, registry, types
from numba.core.typing import signature, templates
from numba.extending import lower_builtin, lower_cast, register_model, typeof_impl

from raylume.simd.backend.memory import MembersModel
from raylume.simd.backend.rules import I64, Meaning, function_type, rule
from raylume.simd.backend.values import SCALAR_VEC3, Vec3Type, convert, element_of, join
from raylume.simd.handles import Handle
from raylume.simd.language import Function, Vec3


class HandleType(types.Type):
    def __init__(self, kind: type[Handle], fields: tuple[Any, ...]) -> None:
        self.kind, self.members = kind, list(zip(kind.fields, fields, strict=True))
        super().__init__(kind.__name__)

    @property
    def key(self) -> Any:
        return self.kind, tuple(self.members)

    def member(self, name: str) -> Any:
        return getattr(self.kind, name, None)


class SequenceType(HandleType, types.IterableType):
    @property
    def iterator_type(self) -> Any:
        return HandleIterator(self)


class HandleIterator(types.SimpleIteratorType):
    def __init__(self, handle: SequenceType) -> None:
        self.handle = handle
        self.members = [("handle", handle), ("index", types.EphemeralPointer(types.int64))]
        super().__init__(f"iter({handle})", _result(handle.member("item"), handle, types.int64))

    @property
    def key(self) -> Any:
        return self.handle


for _model in HandleType, SequenceType, HandleIterator:
    register_model(_model)(MembersModel)


def _resolved(function: Function, kinds: tuple[Any, ...]) -> tuple[Any, Any]:
    callee = typeof_impl(function, None)
    return callee, callee.get_call_type(registry.cpu_target.typing_context, kinds, {})


def _result(function: Function, *kinds: Any) -> Any:
    return _resolved(function, kinds)[1].return_type


def _call(context: Any, builder: Any, function: Function, kinds: Any, values: Any) -> Any:
    return context.get_function(*_resolved(function, tuple(kinds)))(builder, values)


@cache
def _constructor(kind: Any) -> Any:
    def meaning(*given: Any) -> Meaning:
        if len(given) != len(kind.fields):
            return None
        kinds = tuple(map(types.unliteral, given))

        def emit(context: Any, builder: Any, *values: Any) -> Any:
            plain = [context.cast(builder, *t) for t in zip(values, given, kinds, strict=True)]
            return join(builder, plain)

        return (SequenceType if "first_from" in vars(kind) else HandleType)(kind, kinds), emit

    return function_type(kind, meaning)


_typeof_class = typeof_impl.dispatch(type)


@typeof_impl.register(type)
def _typeof(kind: Any, context: Any) -> Any:
    return _constructor(kind) if Handle in kind.__mro__ else _typeof_class(kind, context)


def _converted(given: Any, hint: Any) -> Any:
    """The type that an argument has once it is converted as its annotation asks."""
    given = types.unliteral(given)
    is_number = not isinstance(given, Vec3Type) and element_of(given)
    if hint is Vec3:
        is_point = isinstance(given, HandleType) and given.member("as_point")
        if is_point or isinstance(given, Vec3Type) or _is_three_numbers(given):
            return SCALAR_VEC3
        raise errors.TypingError("a point is a Vec3 or three numbers")
    if is_number and hint in (float, bool):
        return types.float64 if hint is float else types.boolean
    if isinstance(hint, type) and "of" in vars(hint) and not isinstance(given, HandleType):
        return _result(vars(hint)["of"].__func__, given)
    return given


def _is_three_numbers(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple) and len(kind) == 3 and all(map(element_of, kind))


@lower_cast(types.BaseTuple, Vec3Type)
def _tuple_to_point(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    if not _is_three_numbers(source):
        raise errors.TypingError("a point is a Vec3 or three numbers")
    parts = zip(cgutils.unpack_tuple(builder, value), source, strict=True)
    return join(builder, [convert(context, builder, *part, target.component) for part in parts])


@lower_cast(HandleType, Vec3Type)
def _handle_to_point(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return _call(context, builder, source.member("as_point"), [source], [value])


@lower_cast(types.StringLiteral, HandleType)
@lower_cast(types.UnicodeType, HandleType)
def _text_to_handle(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    text = context.cast(builder, value, source, types.unicode_type)
    return _call(context, builder, target.member("of"), [types.unicode_type], [text])


def _bound(method: Function, handle: HandleType, args: Any, keywords: Any) -> Any:
    """The signature of a call, with the defaults filled in and the arguments converted."""
    own = inspect.signature(method.source)
    own = own.replace(parameters=list(own.parameters.values())[1:])
    try:
        given = own.bind(*args, **keywords).arguments
    except TypeError as error:
        raise errors.TypingError(f"{method!r}: {error}") from None
    hints = get_type_hints(method.source)
    kinds = [
        _converted(given.get(name) or _type_of(parameter.default), hints.get(name))
        for name, parameter in own.parameters.items()
    ]
    return signature(_result(method, handle, *kinds), *kinds, recvr=handle).replace(pysig=own)


def _type_of(value: Any) -> Any:
    return registry.cpu_target.typing_context.resolve_value_type(value)


@cache
def _method_type(handle: HandleType, method: Function) -> Any:
    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        return _call(context, builder, method, call.args, values)

    class Template(templates.AbstractTemplate):
        key = lower

        def generic(self, args: Any, keywords: Any) -> Any:
            return _bound(method, handle, args, keywords)

    lower_builtin(lower, types.VarArg(types.Any))(lower)
    return types.BoundFunction(Template, handle)


def _record_of(handle: HandleType, name: str) -> Any:
    """The record that has a field which the handle itself lacks."""
    if handle.member(name) or not handle.member("record"):
        return None
    record = _result(handle.member("record").fget, handle)
    return record if registry.cpu_target.typing_context.resolve_getattr(record, name) else None


@templates.infer_getattr
class _Members(templates.AttributeTemplate):
    key = HandleType

    def generic_resolve(self, handle: HandleType, name: str) -> Any:
        member = handle.member(name)
        if name in handle.kind.fields:
            return dict(handle.members)[name]
        if isinstance(member, Function):
            return _method_type(handle, member)
        if isinstance(member, property):
            return _result(member.fget, handle)  # type: ignore[arg-type]
        record = _record_of(handle, name)
        return record and self.context.resolve_getattr(record, name)


@imputils.lower_getattr_generic(HandleType)
def _get(context: Any, builder: Any, handle: HandleType, value: Any, name: str) -> Any:
    if name in handle.kind.fields:
        return builder.extract_value(value, handle.kind.fields.index(name))
    if record := _record_of(handle, name):
        inner = _get(context, builder, handle, value, "record")
        return context.get_getattr(record, name)(context, builder, record, inner, name)
    return _call(context, builder, handle.member(name).fget, [handle], [value])


@imputils.lower_setattr_generic(HandleType)
def _set(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    handle, kind = call.args
    if record := _record_of(handle, name):
        inner = _get(context, builder, handle, values[0], "record")
        context.get_setattr(name, signature(types.none, record, kind))(builder, [inner, values[1]])
    elif setter := getattr(handle.member(name), "fset", None):
        _call(context, builder, setter, call.args, values)
    else:
        raise errors.TypingError(f"the {name} of a {handle} cannot be set")


def _operator(function: Any, name: str) -> None:
    @rule(function)
    def _(handle: Any = None, *given: Any) -> Meaning:
        if not (isinstance(handle, HandleType) and isinstance(handle.member(name), Function)):
            return None
        method = handle.member(name)
        call = _bound(method, handle, given, {})

        def emit(context: Any, builder: Any, own: Any, *values: Any) -> Any:
            rest = [context.cast(builder, *t) for t in zip(values, given, call.args, strict=True)]
            return _call(context, builder, method, [handle, *call.args], [own, *rest])

        return call.return_type, emit


for _function in len, bool, operator.getitem, operator.eq, operator.ne:
    _operator(_function, f"__{_function.__name__}__")


@rule(operator.not_)
def _not(handle: Any) -> Meaning:
    if not (isinstance(handle, HandleType) and handle.member("__bool__")):
        return None
    truth = handle.member("__bool__")
    return types.boolean, lambda c, b, value: b.not_(_call(c, b, truth, [handle], [value]))


@lower_builtin("getiter", SequenceType)
def _iterate(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return join(builder, [values[0], cgutils.alloca_once_value(builder, I64(0))])


@lower_builtin("iternext", HandleIterator)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next(context: Any, builder: Any, call: Any, values: Any, result: Any) -> None:
    handle = call.args[0].handle
    own, counter = cgutils.unpack_tuple(builder, values[0], 2)
    kinds = handle, types.int64
    index = _call(
        context, builder, handle.member("first_from"), kinds, [own, builder.load(counter)]
    )
    has_more = builder.icmp_signed(">=", index, I64(0))
    result.set_valid(has_more)
    with builder.if_then(has_more):
        result.yield_(_call(context, builder, handle.member("item"), kinds, [own, index]))
        builder.store(builder.add(index, I64(1)), counter)
