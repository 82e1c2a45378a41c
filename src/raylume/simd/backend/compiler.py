"""Numba turns each function into LLVM IR; we link a kernel's functions and optimise them once.

Numba's own dispatcher would optimise and assemble every helper on its own, several times the work.
"""

import gc
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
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
from raylume.simd.backend.machine_code import object_file, optimised
from raylume.simd.backend.pieces import Piece, cut_if_long, needed_by, piece_at, piece_of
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
from raylume.simd.machine import WASM, Machine
from raylume.simd.packing import Layout
from raylume.simd.shipping import collect
from raylume.simd.subset import is_library

_machine: ContextVar[Machine] = ContextVar("machine")
_helpers: ContextVar[ThreadPoolExecutor] = ContextVar("helpers")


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
        if not function.inlined:
            cut_if_long(translation.library, translation.fndesc.mangled_name)
        if translation.library.piece and _machine.get() != WASM:
            _helpers.get().submit(object_file(translation.library.piece, _machine.get()).code)
        gc.collect(0)  # While the garbage is still in the processor's cache.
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
    *others, last = _pieces(compiled.library, [symbol], machine)
    renamed = last._replace(texts=tuple(text.replace(own, new) for text in last.texts))
    return compiled.fndesc.restype, _object_files([*others, renamed], machine)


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


# CPython maps and unmaps its stack of frames 16 KB at a time, which the deep recursion below would
# do some 70,000 times. After one large frame, there is room for them all.
_entry.__code__ = _entry.__code__.replace(co_stacksize=1 << 17)


def _pieces(library: Library, exported: list[str], machine: Machine) -> list[Piece]:
    """Its own is the last. A page's code is smaller in one piece."""
    callees = needed_by(library, stops_at_cuts=False)[:-1] if machine != WASM else []
    others = dict.fromkeys(filter(None, map(piece_at, callees)))
    return [*others, piece_of(library, exported, stops_at_cuts=machine != WASM)]


def _object_files(pieces: list[Piece], machine: Machine) -> list[bytes]:
    """The helpers work from the first on, and this thread from the last back."""
    files = [object_file(piece, machine) for piece in pieces]
    for file in files[:-1]:
        _helpers.get().submit(file.code)
    return [file.code() for file in reversed(files)]


@contextmanager
def _with_helpers() -> Iterator[None]:
    """They leave a core to the thread that translates, as all wait for that."""
    helpers = ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1), "raylume")
    _helpers.set(helpers)
    try:
        yield
    finally:
        helpers.shutdown(cancel_futures=True)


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
    with _with_helpers():
        library = _library_of(entries, machine, Checks(checked))
    return optimised(_pieces(library, list(entries), machine), machine)


def linked_objects(
    entries: dict[str, tuple[Any, list[Layout]]], machine: Machine, checked: bool, is_users: bool
) -> list[bytes]:
    """Object files that export each function. A user's are followed by those of its routines."""
    with _with_helpers():
        library = _library_of(entries, machine, Checks.LINKED if is_users else Checks(checked))
        own = _object_files(_pieces(library, list(entries), machine), machine)
    callees = needed_by(library, stops_at_cuts=False)
    routines = {found.name: found for found in callees if isinstance(found, CompiledRoutine)}
    for routine in routines.values():  # It may have been found before a wheel's collecting began.
        collect(*routine.entry)
    theirs = [code for name in sorted(routines) for code in routines[name].code]
    return list(dict.fromkeys(own + theirs))  # Routines may share a piece.


def _library_of(
    entries: dict[str, tuple[Any, list[Layout]]], machine: Machine, checks: Checks
) -> Library:
    settings.set((machine.target, checks))
    _machine.set(machine)
    with (
        global_compiler_lock,
        _numba_settings(bool(checks)),
        no_collection(),
        _fresh_after_errors(),
    ):
        library = Library("entries")
        for name, (function, layouts) in entries.items():
            text, callee = _entry(name, function, layouts)
            library.texts.append(text)
            library.add_linking_library(callee)
    return library
