"""Teaches Numba the words of `language` and turns kernels into LLVM modules."""

from raylume.simd.backend import arithmetic, lanes, methods, transfers  # noqa: F401 (for their rules)
from raylume.simd.backend.compiler import optimised_module
from raylume.simd.backend.machine_code import object_file

__all__ = ["object_file", "optimised_module"]
