"""The processors that kernels are compiled for."""

import os
from typing import Any, NamedTuple

import llvmlite.binding as llvm


class Machine(NamedTuple):
    triple: str
    cpu: str
    features: str

    @property
    def register_lanes(self) -> int:
        """How many 32-bit lanes one vector register holds."""
        features = self.features.split(",")
        return 16 if "+avx512f" in features else 8 if "+avx2" in features else 4

    @property
    def is_wasm(self) -> bool:
        return self.triple.startswith("wasm")

    def target(self) -> Any:
        """LLVM's code generator for this machine."""
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        if self.is_wasm:
            settings = {"reloc": "static", "codemodel": "default"}
        elif self.triple.startswith("aarch64") and "linux" in self.triple:
            # A constant is then one instruction away, not four. On x86, the loader would abort.
            settings = {"reloc": "pic", "codemodel": "small"}
        else:  # Numba's settings, as objects are loaded by the same JIT linker.
            is_x86 = self.triple.startswith("x86")
            settings = {"reloc": "static" if is_x86 else "default", "codemodel": "jitdefault"}
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(self.cpu, self.features, opt=3, **settings)


def _host_features() -> str:
    try:
        return str(llvm.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot list them on every system; the CPU's name then decides.
        return ""


HOST = Machine(llvm.get_process_triple(), llvm.get_host_cpu_name(), _host_features())
WASM = Machine("wasm32-unknown-unknown", "", "+simd128,+nontrapping-fptoint,+bulk-memory,+sign-ext")

CHECKED = os.environ.get("RAYLUME_CHECKED", "0") != "0"
"""Whether kernels check every index, load, store and gather, and raise IndexError."""


def packet_width(registers: int) -> int:
    """The lanes in a packet that fills this many registers, up to 16.

    Two to four registers a value keep the CPU's vector units busy.
    """
    return min(16, registers * HOST.register_lanes)
