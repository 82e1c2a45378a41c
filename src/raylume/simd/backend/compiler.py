"""Numba turns each function into LLVM IR; we link a kernel's functions and optimise them once.

Numba's own dispatcher would optimise and assemble every helper on its own, several times the work.
"""

import gc
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import codegen, compiler, errors, registry, typed_passes, types, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.extending import typeof_impl

from raylume.errors import RaylumeError
from raylume.simd.backend.fields import type_of_layout, unpack
from raylume.simd.backend.rules import (
    I64,
    POINTER,
    Meaning,
    Question,
    answers,
    function_type,
    is_wasm,
    settings,
)
from raylume.simd.backend.widths import ResolveWidths
from raylume.simd.language import Function
from raylume.simd.machine import Machine
from raylume.simd.packing import Layout


class Library(codegen.JITCodeLibrary):
    """Keeps a function's IR as text, untouched."""

    def __init__(self, name: str) -> None:
        super().__init__(registry.cpu_target.target_context.codegen(), name)
        self.texts: list[str] = []

    def add_ir_module(self, module: Any) -> None:
        self.texts.append(str(module))

    def finalize(self) -> None:
        self._finalized = True


class Pipeline(compiler.CompilerBase):
    """Numba's passes, less those for NumPy expressions, closures and containers."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for step in (
            untyped_passes.TranslateByteCode,
            ResolveWidths,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            typed_passes.IRLegalization,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(step)
        manager.finalize()
        return [manager]


_translations: dict[tuple[Any, ...], list[tuple[dict[Question, Any], Any]]] = {}
"""For a function, its arguments' types and the mode: what it asked of a target, and the result."""


def _compile(function: Function, kinds: tuple[Any, ...]) -> Any:
    target, checked = settings.get()
    known = _translations.setdefault((function, kinds, checked), [])
    for asked, compiled in known:
        if all(question(target) == answer for question, answer in asked.items()):
            answers.get({}).update(asked)
            return compiled
    context = copy_context()
    context.run(answers.set, {})
    compiled = context.run(_translate, function, kinds, checked)
    known.append((context[answers], compiled))
    answers.get({}).update(context[answers])
    return compiled


def _translate(function: Function, kinds: tuple[Any, ...], checked: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.forceinline = function.inlined
    flags.boundscheck = checked
    flags.error_model = "numpy"
    flags.nrt = False
    contexts = registry.cpu_target.typing_context, registry.cpu_target.target_context
    pipeline = Pipeline(*contexts, Library(repr(function)), kinds, None, flags, {})
    return pipeline.compile_extra(function.source)


@cache
def _type_of_function(function: Function) -> Any:
    def meaning(*given: Any) -> Meaning:
        kinds = tuple(map(types.unliteral, given))
        if len(kinds) != function.source.__code__.co_argcount:
            raise errors.TypingError(f"{function!r} is given {len(kinds)} arguments")
        compiled = _compile(function, kinds)

        def emit(context: Any, builder: Any, *values: Any) -> Any:
            context.add_linking_libs([compiled.library])
            plain = [context.cast(builder, *t) for t in zip(values, given, kinds, strict=True)]
            return context.call_internal(builder, compiled.fndesc, compiled.signature, plain)

        return compiled.signature.return_type, emit

    return function_type(function, meaning)


typeof_impl.register(Function)(lambda function, _: _type_of_function(function))


def _entry(name: str, function: Function, layouts: list[Layout]) -> tuple[str, Any]:
    """A C function of one address an argument. It returns the result, or minus an exception's."""
    compiled = _compile(function, tuple(map(type_of_layout, layouts)))
    context, call = compiled.target_context, compiled.signature
    module = context.create_module(name)
    entry = ir.Function(module, ir.FunctionType(I64, [POINTER] * len(layouts)), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    values = [unpack(builder, *pair) for pair in zip(layouts, entry.args, strict=True)]
    status, result = context.call_internal_no_propagate(builder, compiled.fndesc, call, values)
    with builder.if_then(status.is_error, likely=False):
        builder.ret(builder.neg(builder.ptrtoint(status.excinfoptr, I64)))
    is_void = call.return_type == types.none
    builder.ret(I64(0) if is_void else context.cast(builder, result, call.return_type, types.int64))
    head, opening, body = str(module).partition("\n{")
    export = f' "wasm-export-name"="{name}"' if is_wasm() else ""
    return head + export + opening + body, compiled.library


def _texts(library: Any, seen: set[Any]) -> Iterator[str]:
    if library in seen:
        return
    seen.add(library)
    if isinstance(library, Library):
        yield from library.texts
        for needed in library._linking_libraries:
            yield from _texts(needed, seen)
    else:  # One of Numba's own functions, already linked with what it needs.
        yield str(library._get_module_for_linking())


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Numba repeats an error for each caller up to the kernel; the innermost names the line."""
    try:
        yield
    except errors.NumbaError as error:
        innermost = str(error).rpartition("Failed in kernel mode pipeline (step: )")[2]
        cause = textwrap.dedent(innermost.partition("During: Pass")[0]).strip()
        raise RaylumeError(f"this code cannot run in a kernel:\n{cause}") from None


@contextmanager
def _no_collection() -> Iterator[None]:
    """Numba makes millions of objects that all stay alive, and the collector keeps rescanning."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def optimised_module(
    entries: dict[str, tuple[Any, list[Layout]]], machine: Machine, checked: bool
) -> Any:
    """One self-contained LLVM module that exports each function under its name."""
    generator = machine.code_generator()
    settings.set((machine.target, checked))
    texts: list[str] = []
    seen: set[Any] = set()
    with global_compiler_lock, _plain_errors(), _no_collection():
        for name, (function, layouts) in entries.items():
            text, library = _entry(name, function, layouts)
            texts += [text, *_texts(library, seen)]

    module = llvm.parse_assembly(texts[0])
    for text in texts[1:]:
        module.link_in(llvm.parse_assembly(text))
    module.triple, module.data_layout = machine.triple, str(generator.target_data)
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name not in entries:
            symbol.linkage = "internal"

    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = False  # Kernels say what is a packet.
    passes = llvm.create_pass_builder(generator, options)
    passes.getModulePassManager().run(module, passes)
    _refuse_host_symbols(module)
    return module


def _refuse_host_symbols(module: Any) -> None:
    """Neither a cached object nor a browser could supply them."""
    symbols = (*module.functions, *module.global_variables)
    needed = [s.name for s in symbols if s.is_declaration and not s.name.startswith("llvm.")]
    if needed:
        raise RaylumeError(f"a kernel allocates or calls outside itself: {', '.join(needed)}")
