"""Teaches Numba the words of `language` and turns kernels into LLVM modules."""

from raylume.simd.backend import arithmetic, lanes, links, methods, transfers  # noqa: F401 (for their rules)
from raylume.simd.backend.compiler import linked_objects, optimised_module

__all__ = ["linked_objects", "optimised_module"]
