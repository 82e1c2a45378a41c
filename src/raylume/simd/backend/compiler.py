"""Numba turns each function into LLVM IR; we link a kernel's functions and optimise them once.

Numba's own dispatcher would optimise and assemble every helper on its own, several times the work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any

from llvmlite import ir
from numba.core import compiler, errors, registry, targetconfig, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import typeof_impl

from raylume.errors import RaylumeError
from raylume.importing import no_collection
from raylume.simd.backend.diagnosis import check_whole_fields, explained
from raylume.simd.backend.fields import type_of_layout, unpack
from raylume.simd.backend.inference import infer
from raylume.simd.backend.lowering import Library, Translation, call, lower
from raylume.simd.backend.machine_code import object_files, optimised
from raylume.simd.backend.reading import read
from raylume.simd.backend.routines import CompiledRoutine, compiled_routine
from raylume.simd.backend.rules import (
    I64,
    POINTER,
    Checks,
    Meaning,
    answers,
    ask,
    function_type,
    memories,
    settings,
    shared_between_targets,
)
from raylume.simd.language import Function
from raylume.simd.machine import Machine
from raylume.simd.packing import Layout
from raylume.simd.shipping import collect
from raylume.simd.subset import is_library

_machine: ContextVar[Machine] = ContextVar("machine")


@shared_between_targets
def _translate(function: Function, kinds: tuple[Any, ...], checks: Checks) -> Translation:
    if checks == Checks.LINKED and not function.inlined and is_library(function.source):
        machine = ask(_current_machine)
        compile_as = partial(
            copy_context().run, partial(_compile_routine, function, kinds, machine)
        )
        if routine := compiled_routine(function, kinds, machine, compile_as):
            return routine
    with _plain_errors():
        with explained(function):
            code = read(function)
        with explained(function, code, kinds):
            typed = infer(code, kinds)
            translation = lower(code, typed, function.inlined, bool(checks))
        check_whole_fields(code, typed)
        return translation


def _current_machine(_: object) -> Machine:
    return _machine.get()


def _compile_routine(
    function: Function, kinds: tuple[Any, ...], machine: Machine, symbol: str
) -> tuple[Any, list[bytes]]:
    """The type of its result, and object files in which it has this name."""
    answers.set({})
    settings.set((machine.target, Checks.REPORTED))
    compiled = _compile(function, kinds)
    own, new = f'@"{compiled.fndesc.mangled_name}"', f'@"{symbol}"'
    texts = [text.replace(own, new) for text in _texts(compiled.library, set())]
    return compiled.fndesc.restype, object_files(texts, [symbol], machine)


def _compile(function: Function, kinds: tuple[Any, ...]) -> Translation:
    return _translate(function, kinds, settings.get()[1])


@cache
def _type_of_function(function: Function) -> Any:
    def meaning(*given: Any) -> Meaning:
        kinds = tuple(map(types.unliteral, given))
        if len(kinds) != function.source.__code__.co_argcount:
            raise errors.TypingError(f"{function!r} is given {len(kinds)} arguments")
        compiled = _compile(function, kinds)

        def emit(context: Any, builder: Any, *values: Any) -> Any:
            plain = [context.cast(builder, *t) for t in zip(values, given, kinds, strict=True)]
            return call(context, builder, compiled, plain)

        return compiled.fndesc.restype, emit

    return function_type(function, meaning)


typeof_impl.register(Function)(lambda function, _: _type_of_function(function))


def _entry(name: str, function: Function, layouts: list[Layout]) -> tuple[str, Any]:
    """A C function of one address an argument. It returns the result, or minus an exception's."""
    compiled = _compile(function, tuple(map(type_of_layout, layouts)))
    context, returned = registry.cpu_target.target_context, compiled.fndesc.restype
    module = context.create_module(name)
    entry = ir.Function(module, ir.FunctionType(I64, [POINTER] * len(layouts)), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    values = [unpack(builder, *pair) for pair in zip(layouts, entry.args, strict=True)]
    status, result = context.call_internal_no_propagate(
        builder, compiled.fndesc, compiled.signature, values
    )
    with builder.if_then(status.is_error, likely=False):
        builder.ret(builder.neg(builder.ptrtoint(status.excinfoptr, I64)))
    is_void = returned == types.none
    builder.ret(I64(0) if is_void else context.cast(builder, result, returned, types.int64))
    return str(module), compiled.library


def _texts(library: Any, seen: set[Any]) -> Iterator[str]:
    if library in seen:
        return
    seen.add(library)
    if isinstance(library, Library):
        yield from library.texts
        for needed in library._linking_libraries:
            yield from _texts(needed, seen)
    else:  # One of Numba's own functions, already linked with what it needs.
        # LLVM would drop it while linking a part of the kernel that does not call it.
        yield str(library._get_module_for_linking()).replace("linkonce_odr", "weak_odr")


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Numba would catch its own kind of error, try again, and repeat it for each caller."""
    try:
        yield
    except errors.NumbaError as error:
        raise RaylumeError(f"this code cannot run in a kernel:\n{str(error).strip()}") from None


@contextmanager
def _fresh_after_errors() -> Iterator[None]:
    try:
        yield
    except BaseException:
        for forget in memories:
            forget()
        raise


def _numba_settings(checked: bool) -> Any:
    """Some of Numba's own functions are compiled as they are needed, and follow these."""
    registry.cpu_target.typing_context.refresh()
    registry.cpu_target.target_context.refresh()
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.boundscheck, flags.error_model, flags.nrt = checked, "numpy", False
    return targetconfig.ConfigStack().enter(flags)


def optimised_module(
    entries: dict[str, tuple[Any, list[Layout]]], machine: Machine, checked: bool
) -> Any:
    """One self-contained LLVM module that exports each function under its name."""
    return optimised(_texts_of(entries, machine, Checks(checked), set()), list(entries), machine)


def linked_objects(
    entries: dict[str, tuple[Any, list[Layout]]], machine: Machine, checked: bool, is_users: bool
) -> list[bytes]:
    """Object files that export each function. A user's are followed by those of its routines."""
    seen: set[Any] = set()
    texts = _texts_of(entries, machine, Checks.LINKED if is_users else Checks(checked), seen)
    routines = {found.name: found for found in seen if isinstance(found, CompiledRoutine)}
    for routine in routines.values():  # It may have been found before a wheel's collecting began.
        collect(*routine.entry)
    own = object_files(texts, list(entries), machine)
    return own + [code for name in sorted(routines) for code in routines[name].code]


def _texts_of(
    entries: dict[str, tuple[Any, list[Layout]]], machine: Machine, checks: Checks, seen: set[Any]
) -> list[str]:
    """Each library that it needs is added to `seen`."""
    settings.set((machine.target, checks))
    _machine.set(machine)
    texts: list[str] = []
    with (
        global_compiler_lock,
        _numba_settings(bool(checks)),
        no_collection(),
        _fresh_after_errors(),
    ):
        for name, (function, layouts) in entries.items():
            text, library = _entry(name, function, layouts)
            texts += [text, *_texts(library, seen)]
    return texts
