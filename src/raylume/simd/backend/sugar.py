"""Everyday Python, rewritten into the words that the compiler has, before there are any types."""

import inspect
import operator
from collections.abc import Callable, Iterator
from functools import reduce
from types import FunctionType, ModuleType
from typing import Any

from numba.core import ir
from numba.core.ir_utils import build_definitions

from raylume.errors import RaylumeError
from raylume.simd import language, python_maths
from raylume.simd.backend import dispatch
from raylume.simd.colors import is_for_color, named_color
from raylume.simd.handles import Handle
from raylume.simd.language import Function, Tunable, Vec3
from raylume.simd.mistakes import Site
from raylume.simd.subset import NO_NEW_TEXT, is_users

_IN_PLACE = {operator.imod: operator.mod, operator.ipow: operator.pow}
_IN_PLACE[operator.ifloordiv] = operator.floordiv
_MAKE_TEXT = operator.add, operator.iadd, operator.mul, operator.mod
_NAMED = ir.Global | ir.FreeVar | ir.Const
_MAKES_A_VALUE = {"call", "binop", "inplace_binop", "unary"}


class Rewriter:
    """Of one function. `read` gives the IR of another, with its `color_parameters`."""

    def __init__(self, code: Any, read: Callable[[Function], Any]) -> None:
        self._code, self._read = code, read
        self._definitions = build_definitions(code.blocks)
        self._is_users = is_users(code.func_id.func)
        self._body: list[Any] = []
        self.color_parameters: set[str] = set()

    def rewrite(self) -> None:
        for _, block in sorted(self._code.blocks.items()):
            self._body, self._scope = [], block.scope
            for statement in block.body:
                self._loc = statement.loc
                if isinstance(statement, ir.Assign):
                    statement.value = self._value(statement.value, statement.target)
                    self._body.append(statement)
                elif isinstance(statement, ir.SetAttr):
                    self._set_attribute(statement)
                else:
                    self._body.append(statement)
            block.body = self._body
        self._code._definitions = build_definitions(self._code.blocks)

    def _mistake(self, cause: str) -> RaylumeError:
        return Site.at(self._code.func_id.code, self._loc.line).mistake(cause)

    def _variable(self, value: Any) -> Any:
        """One that holds an expression or a constant. A variable stands for itself."""
        if isinstance(value, ir.Var):
            return value
        if not isinstance(value, ir.Expr):
            value = ir.Global(getattr(value, "__name__", "constant"), value, self._loc)
        target = self._scope.make_temp(self._loc)
        self._body.append(ir.Assign(value, target, self._loc))
        self._definitions[target.name] = [value]
        return target

    def _call(self, function: Any, *args: Any) -> Any:
        return ir.Expr.call(self._variable(function), [*map(self._variable, args)], (), self._loc)

    def _sources(self, variable: Any, seen: frozenset[str] = frozenset()) -> Iterator[Any]:
        """Each expression whose value a variable may hold."""
        for source in self._definitions[variable.name]:
            if not isinstance(source, ir.Var):
                yield source
            elif source.name not in seen:
                yield from self._sources(source, seen | {variable.name})

    def _origin(self, variable: Any) -> Any:
        """The expression or the named variable behind a temporary, or None if there are several.

        What was computed before `a if b else c` is passed along both of its branches.
        """
        if not variable.is_temp:
            return variable
        sources = self._definitions[variable.name]
        if len(sources) == 1 and not isinstance(sources[0], ir.Var):
            return sources[0]
        if not sources or not all(isinstance(source, ir.Var) for source in sources):
            return None
        first, *others = [
            self._origin(source) for source in sources if source.name != variable.name
        ]
        return first if all(other is first for other in others) else None

    def _constant(self, variable: Any) -> Any:
        sources = list(self._sources(variable))
        is_one = sources and all(source is sources[0] for source in sources)
        return sources[0].value if is_one and isinstance(sources[0], _NAMED) else None

    def _value(self, value: Any, target: Any) -> Any:
        if isinstance(value, ir.Expr) and value.op == "getattr":
            module = self._constant(value.value)
            if not (isinstance(module, ModuleType) and hasattr(module, value.attr)):
                return value
            sources = self._definitions[target.name]
            named = ir.Global(value.attr, getattr(module, value.attr), self._loc)
            sources[:] = [named if source is value else source for source in sources]
            value = named
        if isinstance(value, _NAMED) and isinstance(value.value, Tunable):
            return self._call(value.value)
        if not isinstance(value, ir.Expr):
            return value
        if value.op == "call" and not value.vararg:
            return self._rewritten_call(value)
        if self._is_users and value.op in ("binop", "inplace_binop"):
            return self._operation(value)
        return value

    def _operation(self, operation: Any) -> Any:
        sources = [*self._sources(operation.lhs), *self._sources(operation.rhs)]
        has_text = any(isinstance(s, _NAMED) and isinstance(s.value, str) for s in sources)
        if has_text and operation.fn in _MAKE_TEXT:
            raise self._mistake(NO_NEW_TEXT)
        function = _IN_PLACE.get(operation.fn, operation.fn)
        has_whole_exponent = function is operator.pow and type(self._constant(operation.rhs)) is int
        if function not in dispatch.OPERATORS or has_whole_exponent:
            return operation
        return self._call(dispatch.OPERATORS[function], operation.lhs, operation.rhs)

    def _rewritten_call(self, call: Any) -> Any:
        function, args = self._constant(call.func), call.args
        for name, argument in call.kws:
            if is_for_color(name):
                self._name_colors(argument)
        if function is None:
            self._name_colors_for_method(call)
        if not callable(function) or function is language.call_link:
            return call
        if function in dispatch.EXTREMES and len(args) > 1 and not call.kws:
            return reduce(lambda a, b: self._call(dispatch.EXTREMES[function], a, b), args)
        if function is pow and len(args) == 2:
            return self._call(dispatch.OPERATORS[operator.pow], *args)
        if function is divmod and len(args) == 2:
            words = dispatch.OPERATORS[operator.floordiv], dispatch.OPERATORS[operator.mod]
            parts = [self._variable(self._call(word, *args)) for word in words]
            return ir.Expr.build_tuple(parts, self._loc)
        if function is round and len(args) == 2:
            return self._call(python_maths.rounded, self._call(float, args[0]), args[1])
        if replacement := python_maths.REPLACEMENTS.get(function):
            next(self._sources(call.func)).value = replacement
            given = self._arguments(replacement, function.__name__, call)
            return self._call(replacement, *[self._call(float, argument) for argument in given])
        call.args = self._arguments(function, None, call)
        return call

    def _arguments(self, function: Any, shown: str | None, call: Any) -> list[Any]:
        """All of a call's arguments by position, with defaults and the colours of names."""
        source = function.source if isinstance(function, Function) else function
        if isinstance(function, Function) or getattr(source, "__module__", "") == language.__name__:
            names = _parameters_of(source)
        elif isinstance(source, type) and hasattr(source, "_fields"):
            names = source._fields
        else:
            return list(call.args)
        given = list(call.args)
        if call.kws or len(given) != len(names):
            try:
                bound = inspect.signature(source).bind(*given, **dict(call.kws))
            except TypeError as error:
                usage = f"{shown or source.__name__}({', '.join(names)})"
                raise self._mistake(f"{error}, in this call of `{usage}`") from None
            bound.apply_defaults()
            given, call.kws = [*map(self._variable, bound.args)], ()
        inferred = self._read(function).color_parameters if is_users(function) else ()
        for name, argument in zip(names, given, strict=True):
            if is_for_color(name) or name in inferred:
                self._name_colors(argument)
        return given

    def _name_colors_for_method(self, call: Any) -> None:
        """Its handle's type is not known yet, so any method of that name will do."""
        read = [source for source in self._sources(call.func) if _is(source, "getattr")]
        methods = [vars(kind).get(one.attr) for one in read for kind in Handle.__subclasses__()]
        for method in methods:
            names = _parameters_of(method.source)[1:] if isinstance(method, Function) else ()
            for name, argument in zip(names, call.args, strict=False):
                if is_for_color(name):
                    self._name_colors(argument)

    def _name_colors(self, variable: Any, depth: int = 0, item: int | None = None) -> None:
        """Turn each name that a variable may hold, or one item of it, into its colour."""
        for source in self._sources(variable) if depth < 6 else ():
            if isinstance(source, ir.Arg):
                self.color_parameters.add(source.name)
            elif isinstance(source, _NAMED):
                source.value = self._colors_in(source.value)
            elif source.op in ("getitem", "exhaust_iter"):
                self._name_colors(source.value, depth + 1, item)
            elif source.op == "static_getitem":  # of a tuple that is being unpacked
                self._name_colors(source.value, depth + 1, source.index)
            elif source.op == "build_tuple":
                for part in source.items if item is None else source.items[item : item + 1]:
                    self._name_colors(part, depth + 1)

    def _colors_in(self, value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(self._colors_in, value))
        try:
            return named_color(value) if isinstance(value, str) else value
        except RaylumeError as error:
            raise self._mistake(str(error)) from None

    def _set_attribute(self, statement: Any) -> None:
        """A `Vec3` is a value, so setting its x is putting a new one where it came from."""
        target = statement.target
        origin: Any = self._origin(target) if statement.attr in ("x", "y", "z") else None
        if is_for_color(statement.attr):
            self._name_colors(statement.value)
        place = origin.op if isinstance(origin, ir.Expr) else None
        if place not in ("getattr", "getitem") and not self._is_own_copy(origin):
            self._body.append(statement)
            return
        changed = self._call(dispatch.with_axis, target, statement.attr, statement.value)
        if place == "getattr":
            owner, name = origin.value, origin.attr
            self._variable(self._call(dispatch.put_back_field, owner, name, changed))
        elif place == "getitem":
            array, index = origin.value, origin.index
            self._variable(self._call(dispatch.put_back_item, array, index, changed))
        else:
            self._body.append(ir.Assign(changed, origin, self._loc))

    def _is_own_copy(self, variable: Any) -> bool:
        """Whether Python too would change nothing else by setting its x."""
        return isinstance(variable, ir.Var) and all(
            isinstance(source, _NAMED) or getattr(source, "op", None) in _MAKES_A_VALUE
            for source in self._sources(variable)
        )


def _is(source: Any, operation: str) -> bool:
    return isinstance(source, ir.Expr) and source.op == operation


def _parameters_of(source: Any) -> tuple[str, ...]:
    if source is Vec3:
        return "x", "y", "z"
    assert isinstance(source, FunctionType)
    return source.__code__.co_varnames[: source.__code__.co_argcount]
