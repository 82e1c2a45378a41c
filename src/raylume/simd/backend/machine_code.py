"""LLVM links a kernel's functions, optimises them and turns them into object files.

Each module has an LLVM context of its own, so threads can work on several at once.
"""

import ctypes
import re
import threading
from functools import lru_cache
from typing import Any

import llvmlite.binding as llvm
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

from raylume.errors import RaylumeError
from raylume.simd.backend.pieces import Piece
from raylume.simd.machine import SYSTEMS, WASM, Machine

_FIRST_PASSES = (  # They shrink the IR, and tell each function what it may assume of the others.
    *("sroa", "simplify_cfg", "always_inliner", "global_dead_code_eliminate", "sroa"),
    *("ipsccp", "global_opt", "dead_arg_elimination", "simplify_cfg", "instruction_combine"),
    *("sroa", "post_order_function_attributes", "rpo_function_attrs"),
)
_SYMBOL_FROM_OUTSIDE = re.compile(r'^(?:declare [^@]*@"?([^("]+)|@"?([^" ]+)"? = external)', re.M)


class ObjectFile:
    """A piece's machine code. The first thread to ask for it makes it."""

    def __init__(self, piece: Piece, machine: Machine) -> None:
        self._bitcode, self._machine = _bitcode(piece, _generic(machine)), machine
        self._lock, self._code = threading.Lock(), b""

    def code(self) -> bytes:
        with self._lock:
            self._code = self._code or _emitted(self._bitcode, self._machine)
            return self._code


object_file = lru_cache(maxsize=256)(ObjectFile)


def optimised(pieces: list[Piece], machine: Machine) -> Any:
    """The same code as one module, for reading."""
    context, generic = llvm.create_context(), _generic(machine)
    codes = [_optimised(_bitcode(piece, generic), generic) for piece in pieces]
    whole, *others = [llvm.parse_bitcode(code, context) for code in codes]
    for module in others:
        whole.link_in(module)
    return _aimed(whole, machine)


def _generic(machine: Machine) -> Machine:
    """Operating systems differ only in the last step, so a release does the rest once for all."""
    is_usual = machine.system in SYSTEMS.values()
    return machine._replace(system=SYSTEMS["linux"]) if is_usual else machine


# Each step remembers its results, as variants of a kernel often come to the same code.
@lru_cache(maxsize=256)
def _bitcode(piece: Piece, machine: Machine) -> bytes:
    with global_compiler_lock:  # Each of these many short calls would wait for Numba's thread.
        module = _aimed(_linked(piece.texts, llvm.create_context()), machine)
        for symbol in (*module.functions, *module.global_variables):
            if not symbol.is_declaration and symbol.name not in piece.exported:
                symbol.linkage = "internal"
        return module.as_bitcode()


@lru_cache(maxsize=256)
def _optimised(bitcode: bytes, machine: Machine) -> bytes:
    module, builder = llvm.parse_bitcode(bitcode, llvm.create_context()), _pass_builder(machine)
    first = llvm.create_new_module_pass_manager()
    for name in ["global_dead_code_eliminate"] if machine == WASM else _FIRST_PASSES:
        getattr(first, f"add_{name}_pass")()
    _unlocked("RunNewModulePassManager")(first, module, _pass_builder(machine))
    _unlocked("RunNewModulePassManager")(builder.getModulePassManager(), module, builder)
    _refuse_host_symbols(module)
    return module.as_bitcode()


def _emitted(bitcode: bytes, machine: Machine) -> bytes:
    bitcode = _optimised(bitcode, _generic(machine))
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
    names = map("".join, _SYMBOL_FROM_OUTSIDE.findall(str(module)))
    supplied = "llvm.", "raylume."  # The second are in other pieces, or `Linked` supplies them.
    needed = [name for name in names if not name.startswith(supplied)]
    if needed:
        raise RaylumeError(f"a kernel allocates or calls outside itself: {', '.join(needed)}")


def _unlocked(name: str) -> Any:
    """One of llvmlite's C functions, without the lock that guards LLVM's shared context."""
    return getattr(ffi.lib, f"LLVMPY_{name}")._cfn
