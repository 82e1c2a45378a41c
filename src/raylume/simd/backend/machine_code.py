"""LLVM links a kernel's functions, optimises them and turns them into object files.

Each module has an LLVM context of its own, so threads can work on several at once.
"""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import llvmlite.binding as llvm
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

from raylume.errors import RaylumeError
from raylume.simd.backend.splitting import parts_of
from raylume.simd.machine import SYSTEMS, WASM, Machine

_FEWEST_LINES_TO_SPLIT = 15_000
_BEFORE_SPLITTING = (  # They tell each function what it may assume of its callers and callees.
    *("sroa", "simplify_cfg", "always_inliner", "global_dead_code_eliminate", "sroa"),
    *("ipsccp", "global_opt", "dead_arg_elimination", "simplify_cfg", "instruction_combine"),
    *("sroa", "post_order_function_attributes", "rpo_function_attrs"),
)


def object_files(texts: list[str], exported: list[str], machine: Machine) -> list[bytes]:
    """Machine code, from the IR of some functions and of all that they call."""
    parts = _parts(tuple(dict.fromkeys(texts)), tuple(exported), _generic(machine))
    if len(parts) == 1:
        return [_object_file(parts[0], machine)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(partial(_object_file, machine=machine), parts))


def optimised(texts: list[str], exported: list[str], machine: Machine) -> Any:
    """The same code as one module, for reading."""
    parts = _parts(tuple(dict.fromkeys(texts)), tuple(exported), _generic(machine))
    context = llvm.create_context()
    whole, *others = [llvm.parse_bitcode(_optimised(p, _generic(machine)), context) for p in parts]
    for module in others:
        whole.link_in(module)
    return _aimed(whole, machine)


def _generic(machine: Machine) -> Machine:
    """Operating systems differ only in the last step, so a release does the rest once for all."""
    is_usual = machine.system in SYSTEMS.values()
    return machine._replace(system=SYSTEMS["linux"]) if is_usual else machine


# Each step remembers its results, as variants of a kernel often come to the same code.
@lru_cache(maxsize=64)
def _parts(texts: tuple[str, ...], exported: tuple[str, ...], machine: Machine) -> list[str]:
    with global_compiler_lock:  # Each of these many short calls would wait for Numba's thread.
        module = _aimed(_linked(texts, llvm.create_context()), machine)
        for symbol in (*module.functions, *module.global_variables):
            if not symbol.is_declaration and symbol.name not in exported:
                symbol.linkage = "internal"
        is_large = sum(text.count("\n") for text in texts) >= _FEWEST_LINES_TO_SPLIT
        splits = is_large and machine != WASM
        passes = llvm.create_new_module_pass_manager()
        for name in _BEFORE_SPLITTING if splits else ["global_dead_code_eliminate"]:
            getattr(passes, f"add_{name}_pass")()
    _unlocked("RunNewModulePassManager")(passes, module, _pass_builder(machine))
    return parts_of(str(module)) if splits else [str(module)]


@lru_cache(maxsize=256)
def _optimised(part: str, machine: Machine) -> bytes:
    module, passes = llvm.parse_assembly(part, llvm.create_context()), _pass_builder(machine)
    _unlocked("RunNewModulePassManager")(passes.getModulePassManager(), module, passes)
    _refuse_host_symbols(module)
    return module.as_bitcode()


@lru_cache(maxsize=256)
def _object_file(part: str, machine: Machine) -> bytes:
    bitcode = _optimised(part, _generic(machine))
    module = _aimed(llvm.parse_bitcode(bitcode, llvm.create_context()), machine)
    with ffi.OutputString() as error:
        buffer = _unlocked("TargetMachineEmitToMemory")(machine.code_generator(), module, 1, error)
        if not buffer:
            raise RuntimeError(str(error))
    start, size = ffi.lib.LLVMPY_GetBufferStart(buffer), ffi.lib.LLVMPY_GetBufferSize(buffer)
    code = ctypes.string_at(start, size)
    ffi.lib.LLVMPY_DisposeMemoryBuffer(buffer)
    return code


def _pass_builder(machine: Machine) -> Any:
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = options.slp_vectorization = False  # Kernels say what is a packet.
    return llvm.create_pass_builder(machine.code_generator(), options)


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
    supplied = "llvm.", "raylume."  # The second are in other parts, or `Linked` supplies them.
    needed = [s.name for s in symbols if s.is_declaration and not s.name.startswith(supplied)]
    if needed:
        raise RaylumeError(f"a kernel allocates or calls outside itself: {', '.join(needed)}")


def _unlocked(name: str) -> Any:
    """One of llvmlite's C functions, without the lock that guards LLVM's shared context."""
    return getattr(ffi.lib, f"LLVMPY_{name}")._cfn
