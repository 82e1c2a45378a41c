"""Why a user's function does not compile, in the user's terms."""

import inspect
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import errors, ir, types, utils

from raylume.errors import RaylumeError
from raylume.simd.backend import dispatch
from raylume.simd.backend.fields import PackedType
from raylume.simd.backend.inference import Typing, types_so_far, typing_context
from raylume.simd.backend.memory import ArrayType, RecordClassType, RecordType, value_type
from raylume.simd.backend.methods import HandleType
from raylume.simd.backend.values import Vec3Type
from raylume.simd.colors import is_for_color
from raylume.simd.language import Function, Vec3
from raylume.simd.mistakes import Mistake, Site, suggestion
from raylume.simd.records import is_plain
from raylume.simd.subset import is_users

_NOUNS = {
    types.Boolean: "True or False",
    types.Integer: "a whole number",
    types.Float: "a float",
    types.UnicodeType: "text",
    types.NoneType: "None",
    types.SliceType: "a slice",
    Vec3Type: "a Vec3",
    RecordType: "a record",
    PackedType: "a record",
    ArrayType | types.Array: "an array",
    types.Function | types.BoundFunction: "a function",
}
_NUMBERS = types.Number | types.Boolean
_HINTS = {
    str: ("text", types.UnicodeType),
    int: ("a whole number", types.Integer | types.Boolean),
    float: ("a number", _NUMBERS),
    Vec3: ("a Vec3", Vec3Type),
}


def _noun(kind: Any) -> str:
    kind = types.unliteral(kind)
    if isinstance(kind, types.Optional):
        return f"{_noun(kind.type)} or None"
    if isinstance(kind, types.BaseTuple):
        return f"a {getattr(kind, 'instance_class', tuple).__name__}"
    return next((noun for family, noun in _NOUNS.items() if isinstance(kind, family)), f"a {kind}")


def _fields_of(kind: Any) -> list[str]:
    match kind:
        case RecordType():
            return list(kind.item.names)
        case PackedType():
            return list(kind.layout.detail)
        case HandleType():
            return [name for name in dir(kind.kind) if not name.startswith("_")]
        case Vec3Type():
            return ["x", "y", "z"]
    return list(getattr(kind, "fields", ()))


def _no_field(kind: Any, name: str) -> str:
    if isinstance(kind, Vec3Type) and name in ("length", "unit", "dot", "cross"):
        return f"a Vec3 has no methods. Import `{name}` from raylume.simd"
    if hint := suggestion(name, _fields_of(kind)):
        return f"there is no field `{name}` here.{hint}"
    if isinstance(kind, RecordType):
        fields = ", ".join(field for field in _fields_of(kind) if not field.startswith("_"))
        return (
            f"there is no field `{name}` here, only {fields}. A class declares one as `{name}: int`"
        )
    return f"{_noun(kind)} has no `{name}` in rules"


def _wrong_argument(function: Any, kinds: list[Any]) -> str | None:
    """The first that does not suit its parameter's annotation."""
    parameters = inspect.signature(function).parameters.values()
    for parameter, kind in zip(parameters, map(types.unliteral, kinds), strict=False):
        hint, name = parameter.annotation, parameter.name
        wanted, family = _HINTS.get(hint, (None, None)) if isinstance(hint, type) else (None, None)
        if hint is int and is_for_color(name):
            wanted = 'a name, such as "red", or a number, 0xRRGGBB'
        if isinstance(hint, type) and (hasattr(hint, "_fields") or hasattr(hint, "dtype")):
            wanted, family = f"a {hint.__name__}", types.BaseNamedTuple | PackedType | RecordType
        if family and not isinstance(kind, family):
            return f"the `{name}` of `{function.__name__}` must be {wanted}, not {_noun(kind)}"
        inner = getattr(kind, "instance_class", None)
        if inner and (cause := _wrong_argument(inner, list(kind))):
            return cause
    return None


class _Inquest:
    """Looks for the statement at fault, knowing the types that could be found."""

    def __init__(self, code: Any, arguments: tuple[Any, ...]) -> None:
        self._code, self._types = code, types_so_far(code, arguments)
        self._statements = [s for _, block in sorted(code.blocks.items()) for s in block.body]

    def _site(self, statement: Any) -> Site:
        return Site.at(self._code.func_id.code, statement.loc.line)

    def _kind(self, variable: Any) -> Any:
        return self._types.get(variable.name) if isinstance(variable, ir.Var) else None

    def mistake(self, error: Exception) -> Mistake:
        for statement in self._statements:
            if cause := self._cause_in(statement):
                return self._site(statement).mistake(cause)
        line = getattr(getattr(error, "loc", None), "line", None)
        site = Site.at(self._code.func_id.code, line)
        for statement in self._statements:
            if statement.loc.line == line and (cause := self._unfit_value(statement)):
                return site.mistake(cause)
        return site.mistake(_gist(error))

    def _cause_in(self, statement: Any) -> str | None:
        if isinstance(statement, ir.SetAttr) and (owner := self._kind(statement.target)):
            if isinstance(owner, Vec3Type):
                name, axis = statement.target.unversioned_name, statement.attr
                if axis in "xyz":
                    return (
                        f"`{name}` is a copy of a Vec3, so this would not change the original. "
                        f"Set it where it is kept, as in `state.ball.{axis} = 3`"
                    )
            if typing_context().resolve_getattr(owner, statement.attr) is None:
                return _no_field(owner, statement.attr)
        if not (isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Expr)):
            return None
        if statement.value.op == "phi":
            return self._conflict(statement)
        operands = [self._kind(variable) for variable in statement.value.list_vars()]
        if self._kind(statement.target) or None in operands:
            return None
        return self._failure_of(statement.value)

    def _conflict(self, statement: Any) -> str | None:
        kinds = [*filter(None, map(self._kind, statement.value.incoming_values))]
        if len(kinds) < 2 or typing_context().unify_types(*kinds):
            return None
        name = "this" if statement.target.is_temp else f"`{statement.target.unversioned_name}`"
        nouns = " and sometimes ".join(dict.fromkeys(map(_noun, kinds)))
        return f"{name} is sometimes {nouns}. It must keep to one type"

    def _failure_of(self, step: Any) -> str | None:
        match step.op:
            case "getattr":
                return _no_field(self._kind(step.value), step.attr)
            case "binop" | "inplace_binop":
                symbol = utils.OPERATORS_TO_BUILTINS[step.fn]
                kinds = [self._kind(step.lhs), self._kind(step.rhs)]
                return _unfit_operands(
                    symbol, kinds[::-1] if step.fn is operator.contains else kinds
                )
            case "unary":
                symbol = utils.OPERATORS_TO_BUILTINS[step.fn]
                return _unfit_operands(symbol, [self._kind(step.value)])
            case "getitem" | "static_getitem":
                index = step.index if step.op == "getitem" else step.index_var
                return _unfit_index(self._kind(step.value), self._kind(index))
            case "getiter" if isinstance(self._kind(step.value), types.BaseTuple):
                return "a `for` loop needs a tuple whose items have one type, such as all floats"
            case "getiter":
                return f"a `for` loop cannot run over {_noun(self._kind(step.value))}"
            case "exhaust_iter":
                return f"this is {_noun(self._kind(step.value))}, not {step.count} values"
            case "call":
                return self._unfit_call(step)
        return None

    def _unfit_call(self, call: Any) -> str:
        callee, kinds = self._kind(call.func), [*map(self._kind, call.args)]
        named, detail = self._code.get_definition(call.func, lhs_only=False), None
        function = named.value if isinstance(named, ir.Global | ir.FreeVar) else None
        name = getattr(named, "attr", None) or getattr(named, "name", "this")
        try:
            keywords = {key: self._kind(variable) for key, variable in call.kws}
            typing_context().resolve_function_type(callee, tuple(kinds), keywords)
        except Mistake as inner:
            raise Mistake(f"{inner.args[0]}\ncalled from {self._site(call)}") from None
        except (RaylumeError, errors.NumbaError) as error:
            detail = _gist(error)
        if isinstance(callee, RecordClassType):
            return f"rules cannot make a new {name}. Keep an array of them, and set one's fields"
        if not isinstance(callee, types.Callable):
            return f"this is {_noun(callee)}, which cannot be called"
        if function is dispatch.with_axis:
            return f"`{kinds[1].literal_value}` cannot be set to {_noun(kinds[2])} here"
        if function in (dispatch.put_back_field, dispatch.put_back_item):
            return f"this Vec3 is a part of {_noun(kinds[0])}, and cannot be changed"
        if function in dispatch.OPERATORS.values():
            return _unfit_operands(name, kinds)
        if isinstance(function, Function) and (cause := _wrong_argument(function.source, kinds)):
            return cause
        if function is float and self._is_ours(call.func):
            return f"this needs a number, not {_noun(kinds[0])}"
        given = ", ".join(map(_noun, [*kinds, *keywords.values()])) or "no arguments"
        more = f": {detail}" if detail and isinstance(callee, types.BoundFunction) else ""
        return f"`{name}` cannot take {given}{more}"

    def _is_ours(self, variable: Any) -> bool:
        """Whether `sugar` made a variable, rather than the user's code."""
        return "load" not in variable.name

    def _unfit_value(self, statement: Any) -> str | None:
        given = self._kind(getattr(statement, "value", None))
        if isinstance(statement, ir.SetAttr) and given and (owner := self._kind(statement.target)):
            if isinstance(owner, PackedType | types.BaseTuple):
                return f"`{statement.attr}` cannot be changed"
            held = typing_context().resolve_getattr(owner, statement.attr)
            if isinstance(held, ArrayType):
                return f"`{statement.attr}` is an array. Set its items one by one"
            if not typing_context().can_convert(given, held):
                return f"`{statement.attr}` holds {_noun(held)}, not {_noun(given)}"
        if isinstance(statement, ir.SetItem | ir.StaticSetItem) and given:
            array = self._kind(statement.target)
            index = self._kind(getattr(statement, "index_var", statement.index))
            if isinstance(array, types.Array | types.BaseTuple):
                return "a constant cannot be changed. Keep this in an array of the state"
            if isinstance(array, ArrayType) and isinstance(index, types.Integer | types.BaseTuple):
                held = value_type(array.item)
                return f"each item of this array is {_noun(held)}, not {_noun(given)}"
            return _unfit_index(array, index)
        return None


def _unfit_operands(symbol: str, kinds: list[Any]) -> str:
    return f"`{symbol}` cannot work on {' and '.join(map(_noun, kinds))}"


def _unfit_index(whole: Any, index: Any) -> str:
    if isinstance(index, types.Float):
        return "an index must be a whole number, not a float. Use `//` or `int(...)`"
    if isinstance(whole, types.BaseTuple) and isinstance(index, types.IntegerLiteral):
        return f"the index is {index.literal_value}, but this tuple has {len(whole)} items"
    if isinstance(whole, types.BaseTuple) and isinstance(index, types.Integer):
        return "a variable can only index a tuple whose items have one type, such as all floats"
    return f"{_noun(whole)} cannot be indexed" + (f" by {_noun(index)}" if index else " so")


def _gist(error: Exception) -> str:
    """The first line of an error that is not a heading."""
    if isinstance(error, errors.NotDefinedError):
        name = error.name
        return f"`{name}` is read before it is given a value. Is it `state.{name}`?"
    if "unify return type" in str(error):
        return "each `return` of a function must give the same type"
    lines = [line.strip() for line in str(error).splitlines()]
    return next(
        (line for line in lines if line and not line.endswith(":")), "this cannot be compiled"
    )


@contextmanager
def explained(function: Function, code: Any = None, kinds: tuple[Any, ...] = ()) -> Iterator[None]:
    """Turn a failure to compile a user's function into a `Mistake`. `code` is its IR, if read."""
    try:
        yield
    except (errors.NumbaError, errors.UnsupportedBytecodeError, RaylumeError) as error:
        if not is_users(function) or (code is None and isinstance(error, Mistake)):
            raise
        if code is not None:
            raise _Inquest(code, kinds).mistake(error) from None
        line = getattr(getattr(error, "loc", None), "line", None)
        raise Site.at(function.source.__code__, line).mistake(_gist(error)) from None


def check_whole_fields(code: Any, typed: Typing) -> None:
    """Refuse to drop the fraction of a float, in a field that is declared as `int`."""
    for block in code.blocks.values():
        for statement in block.find_insts(ir.SetAttr):
            owner, name = typed.variables[statement.target.name], statement.attr
            is_float = isinstance(typed.variables[statement.value.name], types.Float)
            field = owner.item[name] if isinstance(owner, RecordType) else None
            if is_float and field is not None and field.kind == "i" and is_plain(field):
                raise Site.at(code.func_id.code, statement.loc.line).mistake(
                    f"`{name}` is an int, so it would lose this float's fraction. "
                    f"Declare `{name}: float`, or use `int(...)`"
                )
