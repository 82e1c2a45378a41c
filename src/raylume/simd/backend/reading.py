"""A function's bytecode as Numba's IR, in single-assignment form, before it has any types."""

from types import SimpleNamespace
from typing import Any

from numba.core import bytecode, errors, interpreter, ir, rewrites, ssa, transforms
from numba.core.ir_utils import build_definitions
from numba.extending import typeof_impl

from raylume.simd.backend.rules import ask, shared_between_targets
from raylume.simd.backend.sugar import Rewriter
from raylume.simd.language import Function
from raylume.simd.widths import Width


class _Interpreter(interpreter.Interpreter):
    def post_process(self, peepholes: list[Any], code: Any) -> Any:
        """Kernels have no `with` and no dictionaries, and looking for them is slow."""
        needless = (
            interpreter.peep_hole_delete_with_exit,
            interpreter.peep_hole_fuse_dict_add_updates,
        )
        return super().post_process([one for one in peepholes if one not in needless], code)


class _ThriftlessInterpreter(_Interpreter):
    def _remove_unused_temporaries(self) -> None:
        """Numba would drop the one that `if x := f():` tests."""


def _interpreted(source: Any) -> Any:
    identity = bytecode.FunctionIdentity.from_function(source)
    steps = bytecode.ByteCode(identity)
    has_walrus = "COPY STORE_FAST" in " ".join(step.opname for step in steps)
    kind = _ThriftlessInterpreter if has_walrus else _Interpreter
    return kind(identity).interpret(steps)


@shared_between_targets
def read(function: Function) -> Any:
    """Later steps leave the result as it is, so it serves arguments of any types."""
    code = _interpreted(function.source)
    if code.is_generator:
        raise errors.UnsupportedError("a kernel cannot yield", loc=code.loc)
    _resolve_widths(code)
    rewriter = Rewriter(code, read)
    rewriter.rewrite()
    code.color_parameters = rewriter.color_parameters
    code.blocks = transforms.canonicalize_cfg(code.blocks)
    _find_constant_operands(code)
    ssa.reconstruct_ssa(code)
    code._definitions = build_definitions(code.blocks)
    return code


def _resolve_widths(code: Any) -> None:
    for block in code.blocks.values():
        for statement in block.find_insts(ir.Assign):
            named = statement.value
            if isinstance(named, ir.Global | ir.FreeVar) and isinstance(named.value, Width):
                named.value = ask(named.value.on)


@typeof_impl.register(Width)
def _refuse_unresolved(width: Width, context: Any) -> Any:
    raise errors.TypingError("name a packet width directly, not through a module or a tuple")


def _find_constant_operands(code: Any) -> None:
    """Numba's rewrites mark the indices, exponents and exceptions that are constants."""
    for kind in rewrites.rewrite_registry.rewrites["before-inference"]:
        rewrite = kind(SimpleNamespace(func_ir=code))
        for label in code.blocks:
            while rewrite.match(code, code.blocks[label], None, None):
                code.blocks[label] = rewrite.apply()
