"""The targets that kernels are compiled for, and which of them this computer runs."""

import os
import sys
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm

from raylume.errors import RaylumeError


class Target(NamedTuple):
    """An instruction set. Every CPU that has it runs the same code."""

    name: str
    architecture: str
    register_lanes: int  # the 32-bit lanes in one vector register
    cpu: str  # LLVM's name
    features: tuple[str, ...] = ()  # what a CPU must have, in LLVM's names


_V2 = ("cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3")
_V3 = (*_V2, "avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")
_V4 = (*_V3, "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl")
_WASM = ("bulk-memory", "nontrapping-fptoint", "sign-ext", "simd128")

TARGETS = {
    target.name: target
    for target in (  # For each architecture, the best comes first.
        Target("x86-64-v4", "x86_64", 16, "x86-64-v4", _V4),
        Target("x86-64-v3", "x86_64", 8, "x86-64-v3", _V3),
        Target("x86-64-v2", "x86_64", 4, "x86-64-v2", _V2),
        Target("x86-64", "x86_64", 4, "x86-64"),
        Target("neon", "aarch64", 4, "generic"),
        Target("wasm", "wasm32", 4, "", _WASM),
    )
}

# A host's own triple names its vendor and version too, which would make each host's code differ.
SYSTEMS = {
    "linux": "unknown-linux-gnu",
    "darwin": "apple-macosx11.0",
    "win32": "pc-windows-msvc-elf",  # LLVM's loader needs ELF objects, even there.
}


class Machine(NamedTuple):
    """A target under an operating system: all that an object file depends on."""

    target: Target
    system: str  # LLVM's triple, less the architecture

    @classmethod
    def named(cls, target: str, platform: str) -> "Machine":
        """One of `TARGETS`, on a platform as `sys.platform` names it."""
        return cls(TARGETS[target], SYSTEMS[platform])

    @property
    def triple(self) -> str:
        return f"{self.target.architecture}-{self.system}"

    def code_generator(self) -> Any:
        """LLVM's code generator for this machine."""
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        if self == WASM:
            reloc, codemodel = "static", "default"
        elif self.triple.startswith("aarch64-unknown-linux"):
            # A constant is then one instruction away, not four. On x86, the loader would abort.
            reloc, codemodel = "pic", "small"
        else:  # Numba's settings, as objects are loaded by the same JIT linker.
            reloc = "static" if self.target.architecture == "x86_64" else "default"
            codemodel = "large"
        features = ",".join(f"+{feature}" for feature in self.target.features)
        return llvm.Target.from_triple(self.triple).create_target_machine(
            self.target.cpu, features, opt=3, reloc=reloc, codemodel=codemodel
        )


WASM = Machine(TARGETS["wasm"], "unknown-unknown")

CHECKED = os.environ.get("RAYLUME_CHECKED", "0") != "0"
"""Whether kernels check every index, load, store and gather, and raise IndexError."""


def runnable_targets(architecture: str, features: Collection[str]) -> list[Target]:
    """The targets that such a CPU runs, best first. One that we do not know gets LLVM's default."""
    return [
        target
        for target in TARGETS.values()
        if target.architecture == architecture and set(target.features) <= set(features)
    ] or [Target(architecture, architecture, 4, "")]


@cache
def this_machine() -> Machine:
    """The best target that this CPU runs, or the one that RAYLUME_TARGET names."""
    architecture, _, system = llvm.get_process_triple().replace("arm64", "aarch64").partition("-")
    targets = {target.name: target for target in runnable_targets(architecture, _cpu_features())}
    name = os.environ.get("RAYLUME_TARGET") or next(iter(targets))
    if name not in targets:
        raise RaylumeError(f"RAYLUME_TARGET is {name!r}, but this CPU runs {', '.join(targets)}")
    return Machine(targets[name], SYSTEMS.get(sys.platform, system) if name in TARGETS else system)


def machines_like(machine: Machine) -> list[Machine]:
    """Those that a program for this one's system may meet. NumPy itself needs x86-64-v2."""
    architecture = machine.target.architecture
    alike = [one for one in TARGETS.values() if one.architecture == architecture]
    return [
        machine._replace(target=one) for one in alike or [machine.target] if one.name != "x86-64"
    ]


def _cpu_features() -> list[str]:
    """LLVM leaves out AVX and AVX-512 where the operating system does not save their registers."""
    try:
        return [name for name, is_there in llvm.get_host_cpu_features().items() if is_there]
    except RuntimeError:  # LLVM cannot list them on every system.
        return []
