"""Kernels and their arguments as a WebAssembly module and an image of its memory."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, copy_context
from typing import Any, NamedTuple

import numpy as np

from raylume import limits
from raylume.simd.kernel import Entries, machine_code
from raylume.simd.machine import WASM
from raylume.simd.packing import Link, Packed
from raylume.simd.wasm_linker import link

STACK_TOP = 2 << 20
"""The module's constants lie from address 0, and the stack grows down toward them from here."""
_MOST_CONSTANTS = STACK_TOP // 2


class Program(NamedTuple):
    """The module imports `env.__linear_memory` and `env.__stack_pointer`, and nothing else."""

    code: bytes
    arguments: dict[str, list[int]]  # for each exported function, the addresses to pass
    segments: list[tuple[int, np.ndarray]]  # what to copy where; the rest of memory starts as zeros
    memory_bytes: int
    addresses: dict[int, int]

    def address_of(self, array: np.ndarray) -> int:
        """Where an array that was among the arguments lies in the module's memory."""
        return self.addresses[id(array)]


def to_wasm(calls: dict[str, tuple[Any, list[Any]]]) -> Program:
    """Export each function, with its arguments, under its name. Shared arrays stay shared."""
    addresses: dict[int, int] = {}
    segments: list[tuple[int, np.ndarray]] = []
    end = STACK_TOP
    links: list[Link] = []
    views: dict[tuple[int, int], np.ndarray] = {}

    def place(block: np.ndarray | Packed | Link) -> int:
        nonlocal end
        if isinstance(block, Link):  # Its address is its place in the module's table, from 1.
            links.append(block)
            return len(links)
        if isinstance(block, np.ndarray) and block.size:  # Views of the same bytes share them.
            first = views.setdefault((block.ctypes.data, block.nbytes), block)
            if first is not block:
                addresses[id(block)] = addresses[id(first)]
        if id(block) not in addresses:
            data = np.frombuffer(block.to_bytes(place)) if isinstance(block, Packed) else block
            addresses[id(block)] = end
            segments.append((end, data))
            end += (data.nbytes + 63) & -64
        return addresses[id(block)]

    packed = {
        name: [arg if isinstance(arg, Packed) else Packed(arg) for arg in args]
        for name, (_, args) in calls.items()
    }
    entries = {name: (calls[name][0], [a.layout for a in args]) for name, args in packed.items()}
    arguments = {name: [place(arg) for arg in args] for name, args in packed.items()}
    owners = dict.fromkeys(each.owner for each in links)
    # A user's code comes first, so that a mistake in it is told without a wait.
    linked = [code for owner in owners for code in owner.objects(WASM)]
    objects = _objects_of(entries)
    data = {name: array for owner in owners for name, array in owner.data().items()}
    module = link(
        objects + linked,
        exports=list(entries),
        table=[each.name for each in links],
        data={name: place(array) for name, array in data.items()},
    )
    limits.enforce(module.constants_end, _MOST_CONSTANTS, "bytes of constants in a page's code")
    return Program(module.code, arguments, segments, end, addresses)


def _objects_of(entries: Entries) -> list[bytes]:
    """Each by itself, so that all the pages that an engine draws share its code."""

    def compiled(context: Context, name: str) -> list[bytes]:
        return context.run(machine_code, {name: entries[name]}, WASM, False)

    with ThreadPoolExecutor(2) as pool:  # LLVM works on one while Numba translates the next.
        each = pool.map(compiled, [copy_context() for _ in entries], entries)
        return [code for objects in each for code in objects]
