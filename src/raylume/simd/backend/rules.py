"""One way to give a function or an operator a meaning in kernels."""

from collections.abc import Callable
from contextvars import ContextVar, copy_context
from enum import IntEnum
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import signature, templates

from raylume.simd.machine import Target

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
POINTER = I8.as_pointer()
T = TypeVar("T")

Meaning = tuple[Any, Callable[..., Any]] | None
"""The result's type and `emit(context, builder, *values)`; None if the types are not for us."""


class Checks(IntEnum):
    """How a function is compiled. Each way includes the one before it."""

    NONE = 0
    RAISED = 1  # A bad index raises IndexError.
    REPORTED = 2  # Any failure fills in a `Fault`.
    LINKED = 3  # The library's routines are compiled apart, as for a user's code.


settings: ContextVar[tuple[Target, Checks]] = ContextVar("settings")
"""What is being compiled for, and how."""

Question = Callable[[Target], Any]
answers: ContextVar[dict[Question, Any]] = ContextVar("answers")
"""What the function being translated, or a helper of it, has asked about its target."""


def ask(question: Question) -> Any:
    """Rules learn of the target only so, as targets that answer alike share a function's IR."""
    answer = answers.get({})[question] = question(settings.get()[0])
    return answer


memories: list[Callable[[], None]] = []
"""Each forgets what the compiler has learnt. After an error, a user may mend what it has read."""


def shared_between_targets(work: Callable[..., T]) -> Callable[..., T]:
    """Like `functools.cache`, but a result serves only the targets that answer as its own did."""
    results: dict[Any, list[tuple[dict[Question, Any], T]]] = {}

    def remembered(*args: Any) -> T:
        target, known = settings.get()[0], results.setdefault(args, [])
        for asked, result in known:
            if all(question(target) == answer for question, answer in asked.items()):
                answers.get({}).update(asked)
                return result
        context, asked = copy_context(), {}
        context.run(answers.set, asked)
        known.append((asked, context.run(work, *args)))
        answers.get({}).update(asked)
        return known[-1][1]

    memories.append(results.clear)
    return remembered


def _architecture(target: Target) -> str:
    return target.architecture


def is_neon() -> bool:
    return bool(ask(_architecture) == "aarch64")


def is_wasm() -> bool:
    return bool(ask(_architecture) == "wasm32")


def rule(*functions: Any) -> Callable[[Callable[..., Meaning]], Callable[..., Meaning]]:
    """Register `meaning(*argument_types)` for these functions."""

    def register(meaning: Callable[..., Meaning]) -> Callable[..., Meaning]:
        for function in functions:
            templates.builtin_registry.register_global(function, function_type(function, meaning))
        return meaning

    return register


def function_type(function: Any, meaning: Callable[..., Meaning]) -> Any:
    """Numba's type for a function that is lowered straight to LLVM, which compiles quickly."""

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        found = meaning(*call.args)
        assert found is not None
        result = found[1](context, builder, *values)
        return context.get_dummy_value() if found[0] == types.none else result

    class Template(templates.AbstractTemplate):
        key = function
        prefer_literal = True

        def generic(self, args: Any, keywords: Any) -> Any:
            found = None if keywords else meaning(*args)
            return found and signature(found[0], *args)

        def get_impl_key(self, call: Any) -> Any:
            return lower

    imputils.lower_builtin(lower, types.VarArg(types.Any))(lower)
    return types.Function(Template)


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call an LLVM intrinsic. LLVM completes the name from the types."""
    kind = ir.FunctionType(result, [value.type for value in values])
    suffix = "".join(c for c in f"{result}{values[0].type}" if c.isalnum())
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, values)
