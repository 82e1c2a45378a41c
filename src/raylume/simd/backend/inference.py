"""Numba's type inference, which here remembers each answer and makes no needless pass."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

from numba.core import errors, registry, typeinfer

from raylume.errors import RaylumeError
from raylume.simd.backend.rules import memories, settings


class Typing(NamedTuple):
    arguments: tuple[Any, ...]
    variables: dict[str, Any]
    result: Any
    calls: dict[Any, Any]  # the signature of each call and operator


class _Remembering:
    """Numba's typing context, which would try every template again for each `+`."""

    def __init__(self) -> None:
        self._context = registry.cpu_target.typing_context
        self._signatures: dict[tuple[Any, ...], Any] = {}
        self.resolve_getattr = cache(self._context.resolve_getattr)
        self.unify_pairs = cache(self._context.unify_pairs)
        self.operator_type = cache(self._context.resolve_value_type)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        # Each type has a number, which is much quicker to hash.
        key = getattr(function, "_code", function), *[a._code for a in args], *keywords.items()
        if key not in self._signatures:
            try:
                found = self._context.resolve_function_type(function, args, keywords)
            except RaylumeError as error:
                found = error
            self._signatures[key] = found, function, args  # While types live, so do their numbers.
        if isinstance(found := self._signatures[key][0], RaylumeError):
            raise found
        return found


@cache
def _context_for(*_: object) -> _Remembering:
    return _Remembering()


memories.append(_context_for.cache_clear)


def typing_context() -> Any:
    """A function may return wider packets on another target, so each has its own."""
    return _context_for(*settings.get())


class _Inferer(typeinfer.TypeInferer):
    def resolve_value_type(self, inst: Any, value: Any) -> Any:
        if inst is None:
            return self.context.operator_type(value)
        return super().resolve_value_type(inst, value)

    def solve(self) -> None:
        """Apply every constraint until no type changes. Without a loop, once is enough."""
        has_loop = any(
            successor <= label
            for label, block in self.blocks.items()
            for successor in block.terminator.get_targets()
        )
        while True:
            before = self._types()
            failures = [*filter(None, map(self._failure_of, self.constraints.constraints))]
            if not (has_loop or failures) or before == self._types():
                break
        if failures:
            raise failures[0]

    def _types(self) -> list[Any]:
        return [variable.type for variable in self.typevars.values()]

    def _failure_of(self, constraint: Any) -> Exception | None:
        try:
            constraint(self)
        except RaylumeError as error:  # A helper may yet accept the types that a later pass finds.
            return error
        except errors.TypingError as error:
            return errors.TypingError(str(error), loc=constraint.loc, highlighting=False)
        return None


@contextmanager
def _inferring(code: Any, arguments: tuple[Any, ...]) -> Iterator[_Inferer]:
    context, machine = typing_context(), registry.cpu_target.target_context.target
    inferer = _Inferer(context, code, None)
    with context.callstack.register(machine, inferer, code.func_id, arguments):
        for index, (name, kind) in enumerate(zip(code.arg_names, arguments, strict=True)):
            inferer.seed_argument(name, index, kind)
        inferer.build_constraint()
        yield inferer


def infer(code: Any, arguments: tuple[Any, ...]) -> Typing:
    """The types in a function that `read` gave, for arguments of these types."""
    with _inferring(code, arguments) as inferer:
        inferer.solve()
        return Typing(arguments, *inferer.unify())


def types_so_far(code: Any, arguments: tuple[Any, ...]) -> dict[str, Any]:
    """The types of as many variables as have one, in a function that may not compile."""
    with _inferring(code, arguments) as inferer, suppress(RaylumeError, errors.NumbaError):
        inferer.solve()
    return {name: variable.type for name, variable in inferer.typevars.items()}
