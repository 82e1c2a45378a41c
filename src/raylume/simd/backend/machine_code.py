"""LLVM links a kernel's functions, optimises them as a whole and turns them into an object file.

Each module has an LLVM context of its own, so threads can work on several at once.
"""

import ctypes
import hashlib
from functools import lru_cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

from raylume.errors import RaylumeError
from raylume.simd.machine import SYSTEMS, Machine

_objects: dict[tuple[bytes, Machine], bytes] = {}
"""Variants of a kernel often come to the same code."""


def optimised(texts: list[str], exported: list[str], machine: Machine) -> Any:
    """One self-contained module, from the IR of some functions and of all that they call."""
    is_usual = machine.system in SYSTEMS.values()
    like = machine._replace(system=SYSTEMS["linux"]) if is_usual else machine
    bitcode = _optimised_bitcode(tuple(dict.fromkeys(texts)), tuple(exported), like)
    return _aimed(llvm.parse_bitcode(bitcode, llvm.create_context()), machine)


@lru_cache(maxsize=256)
def _optimised_bitcode(
    texts: tuple[str, ...], exported: tuple[str, ...], machine: Machine
) -> bytes:
    """Operating systems differ only in the last step, so a release does this one once for all."""
    with global_compiler_lock:  # Each of these many short calls would wait for Numba's thread.
        module = _aimed(_linked(texts, llvm.create_context()), machine)
        for symbol in (*module.functions, *module.global_variables):
            if not symbol.is_declaration and symbol.name not in exported:
                symbol.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = False  # Kernels say what is a packet.
    passes = llvm.create_pass_builder(machine.code_generator(), options)
    _unlocked("RunNewModulePassManager")(passes.getModulePassManager(), module, passes)
    _refuse_host_symbols(module)
    return module.as_bitcode()


def _linked(texts: tuple[str, ...], context: Any) -> Any:
    """By halves, as LLVM reads the whole of a module again for each one that it takes in."""
    if len(texts) == 1:
        return llvm.parse_assembly(texts[0], context)
    module = _linked(texts[: len(texts) // 2], context)
    module.link_in(_linked(texts[len(texts) // 2 :], context))
    return module


def _aimed(module: Any, machine: Machine) -> Any:
    module.triple, module.data_layout = machine.triple, str(machine.code_generator().target_data)
    return module


def _refuse_host_symbols(module: Any) -> None:
    """Neither a cached object nor a browser could supply them."""
    symbols = (*module.functions, *module.global_variables)
    supplied = "llvm.", "raylume."  # The second are those that `Linked` supplies.
    needed = [s.name for s in symbols if s.is_declaration and not s.name.startswith(supplied)]
    if needed:
        raise RaylumeError(f"a kernel allocates or calls outside itself: {', '.join(needed)}")


def object_file(module: Any, machine: Machine) -> bytes:
    """The machine code for a module that `optimised` gave."""
    key = hashlib.sha256(module.as_bitcode()).digest(), machine
    if key not in _objects:
        _objects[key] = _emitted(module, machine)
    return _objects[key]


def _emitted(module: Any, machine: Machine) -> bytes:
    with ffi.OutputString() as error:
        buffer = _unlocked("TargetMachineEmitToMemory")(machine.code_generator(), module, 1, error)
        if not buffer:
            raise RuntimeError(str(error))
    start, size = ffi.lib.LLVMPY_GetBufferStart(buffer), ffi.lib.LLVMPY_GetBufferSize(buffer)
    code = ctypes.string_at(start, size)
    ffi.lib.LLVMPY_DisposeMemoryBuffer(buffer)
    return code


def _unlocked(name: str) -> Any:
    """One of llvmlite's C functions, without the lock that guards LLVM's shared context."""
    return getattr(ffi.lib, f"LLVMPY_{name}")._cfn
