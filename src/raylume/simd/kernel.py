"""Kernels: the compiled functions that Python calls."""

import ctypes
import os
import pickle
import threading
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from raylume.simd.cache import cached
from raylume.simd.language import Function
from raylume.simd.machine import CHECKED, Machine, this_machine
from raylume.simd.packing import Layout, Packed
from raylume.simd.subjects import announce

_loading = threading.RLock()
if hasattr(os, "register_at_fork"):  # A child must not inherit a half-loaded kernel.
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )

Entries = dict[str, tuple[Any, list[Layout]]]
"""Functions and the layouts of their arguments, under the names that an object file exports."""

loaded: list[Entries] = []
"""What this process has run. Layouts suit all targets, so `machine_code` can build it for any."""


class Kernel(Function):
    """A function that runs as machine code, without the GIL.

    It allocates nothing, raises nothing, and returns nothing or an integer that is not negative.
    Arguments are what `Packed` takes; pack those that many calls share.
    """

    def __init__(self, source: Callable[..., Any], checked: bool = CHECKED) -> None:
        super().__init__(source, inlined=False)
        self.checked = checked
        self._variants: dict[tuple[int, ...], Any] = {}

    def __call__(self, *args: Any) -> int:
        packed = [arg if type(arg) is Packed else Packed(arg) for arg in args]
        entry = self._variants.get(tuple([arg.variant for arg in packed])) or self.load(*packed)
        result: int = entry(*[arg.address for arg in packed])
        if result < 0:
            raise _failure(-result)
        return result

    def load(self, *args: Packed) -> Any:
        """Make the variant for arguments like these ready, compiling it if no cache holds it."""
        key = tuple(arg.variant for arg in args)
        if key not in self._variants:
            entries: Entries = {"entry": (self, [arg.layout for arg in args])}
            objects = machine_code(entries, this_machine(), self.checked)
            with _loading:
                if key not in self._variants:
                    self._variants[key] = _link(objects, len(args))
                    loaded.append(entries)
        return self._variants[key]

    def assembly(self, *args: Any, machine: Machine | None = None) -> str:
        """The instructions that these arguments would run, for reading."""
        from raylume.simd.backend import optimised_module

        entries = {"entry": (self, [Packed(arg).layout for arg in args])}
        machine = machine or this_machine()
        with _loading:
            module = optimised_module(entries, machine, self.checked)
            return machine.code_generator().emit_assembly(module)


def kernel(source: Callable[..., Any]) -> Kernel:
    """Mark a function as a `Kernel`."""
    return Kernel(source)


def machine_code(entries: Entries, machine: Machine, checked: bool) -> list[bytes]:
    """Object files that export each function, for arguments so laid out, under its name."""

    def build() -> bytes:
        announce(entries.values(), machine)
        from raylume.simd.backend import linked_objects

        return pickle.dumps(linked_objects(entries, machine, checked, is_users=False), 4)

    objects: list[bytes] = pickle.loads(cached((list(entries.items()), machine, checked), build))
    return objects


def _link(objects: list[bytes], argument_count: int) -> Any:
    generator = this_machine().code_generator()
    # llvmlite's memory manager keeps code and constants together, as short addresses need.
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), generator, use_lmm=True)
    for code in objects:
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * argument_count)
    entry: Any = prototype(engine.get_function_address("entry"))
    entry.engine = engine  # It owns the code's memory.
    return entry


def _failure(address: int) -> Exception:
    """The exception of a failed check. Numba keeps it pickled, behind a pointer and a length."""
    text = ctypes.c_void_p.from_address(address).value or 0
    length = ctypes.c_int32.from_address(address + 8).value
    kind, args, _ = pickle.loads(ctypes.string_at(text, length))
    return kind(*args)
