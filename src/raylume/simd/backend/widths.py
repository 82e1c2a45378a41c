"""Gives each `Width` its target's value."""

from typing import Any

from numba.core import errors, ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.extending import typeof_impl

from raylume.simd.backend.rules import ask
from raylume.simd.widths import Width


@register_pass(mutates_CFG=False, analysis_only=False)
class ResolveWidths(FunctionPass):
    _name = "resolve_widths"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.find_insts(ir.Assign):
                read = statement.value
                if isinstance(read, ir.Global | ir.FreeVar) and isinstance(read.value, Width):
                    read.value = ask(read.value.on)
        return True


@typeof_impl.register(Width)
def _refuse_unresolved(width: Width, context: Any) -> Any:
    raise errors.TypingError("name a packet width directly, not through a module or a tuple")
