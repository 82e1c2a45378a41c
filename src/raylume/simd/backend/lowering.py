"""Numba's lowering of a typed function to LLVM IR, less all that only Python's objects need.

Kernels count no references and seldom fail. So a variable needs no place in memory, and most calls
need no check of their outcome. Both would make up most of the IR, which LLVM must then undo.
"""

import hashlib
import operator
import re
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import (
    callconv,
    cgutils,
    codegen,
    debuginfo,
    errors,
    funcdesc,
    lowering,
    registry,
    types,
    typing,
)
from numba.core import ir as python_ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.base import _wrap_missing_loc

from raylume.simd.backend.faults import note_cause, note_site
from raylume.simd.backend.inference import Typing, typing_context
from raylume.simd.backend.loops import STEPS, make_range, step_of_loop

_UNNAMED = "raylume.unnamed"
_PURE = {ir.InsertValue, ir.ExtractValue, ir.CastInstr, ir.GEPInstr, ir.LoadInstr}
_SUCCESSES = callconv.RETCODE_OK, callconv.RETCODE_NONE


class Library(codegen.JITCodeLibrary):
    """Keeps a function's IR as text, untouched."""

    def __init__(self, name: str) -> None:
        super().__init__(registry.cpu_target.target_context.codegen(), name)
        self.texts: list[str] = []
        self.piece: Any = None  # if it has an object file of its own

    def finalize(self) -> None:
        self._finalized = True


class Translation(NamedTuple):
    """A function in LLVM's IR, for arguments of certain types."""

    fndesc: Any
    library: Library
    prototype: Any
    can_fail: bool

    @property
    def signature(self) -> Any:
        return typing.signature(self.fndesc.restype, *self.fndesc.argtypes)


class _Builder(ir.IRBuilder):
    can_fail = False
    location: Any = None  # of the Python statement that is being lowered
    sites: dict[int, int] | None = None  # the number of each line, in a user's function

    def ret(self, status: Any) -> Any:
        if not any(status is success for success in _SUCCESSES):
            self.can_fail = True
            if self.sites and self.location.line in self.sites:
                note_site(self, self.sites[self.location.line])
        return super().ret(status)

    def extract_value(self, whole: Any, index: Any, name: str = "") -> Any:
        """Most tuples and vectors are taken apart as soon as they are made."""
        place, made = list(index) if isinstance(index, tuple | list) else [index], whole
        while isinstance(made, ir.InsertValue) and len(made.indices) == len(place) == 1:
            if made.indices[0] == place[0]:
                return made.value
            made = made.aggregate
        return super().extract_value(whole, index, name)

    def slot(self, kind: Any) -> Any:
        with self.goto_entry_block():
            return self.alloca(kind)


def _drop_unused(function: Any) -> None:
    """Most of the tuples that `_Builder` took apart are never needed whole."""
    waiting = [i for block in function.blocks for i in block.instructions if type(i) not in _PURE]
    used = set(map(id, waiting))
    while waiting:
        user = waiting.pop()
        merged = [value for value, _ in user.incomings] if type(user) is ir.PhiInstr else ()
        for value in (*user.operands, *merged):
            if type(value) in _PURE and id(value) not in used:
                used.add(id(value))
                waiting.append(value)
    for block in function.blocks:
        block.instructions = [i for i in block.instructions if id(i) in used]


def call(context: Any, builder: Any, callee: Translation, values: list[Any]) -> Any:
    """Call a function, and fail if it does."""
    fndesc, module = callee.fndesc, builder.module
    context.add_linking_libs([callee.library])
    if isinstance(fndesc.restype, types.Optional) or not isinstance(builder, _Builder):
        return context.call_internal(builder, fndesc, callee.signature, values)
    name = fndesc.mangled_name
    function = cgutils.get_or_insert_function(module, callee.prototype, name)
    function.attributes.add("nounwind")
    result, exception = builder.slot(callee.prototype.args[0].pointee), builder.function.args[1]
    words = _packer(fndesc.argtypes).as_arguments(builder, values)
    status = builder.call(function, [result, exception, *words])
    if callee.can_fail:
        with builder.if_then(builder.icmp_signed("!=", status, status.type(0)), likely=False):
            builder.ret(status)
    if fndesc.restype == types.none:
        return context.get_dummy_value()
    return context.get_returned_value(builder, fndesc.restype, builder.load(result))


@cache
def _packer(kinds: tuple[Any, ...]) -> Any:
    return registry.cpu_target.target_context.get_arg_packer(kinds)


_implementations: dict[tuple[Any, ...], Any] = {}


class _Lowering(lowering.Lower):
    def __init__(self, context: Any, fndesc: Any, code: Any) -> None:
        self.context, self.fndesc, self.func_ir = context, fndesc, code
        self.generator_info, self.loc, self._loc_notify_registry = None, code.loc, ()
        self.debuginfo = debuginfo.DummyDIBuilder(None, None, None, False)
        self.module = context.create_module(fndesc.unique_name)
        prototype = context.call_conv.get_function_type(fndesc.restype, fndesc.argtypes)
        self.function = ir.Function(self.module, prototype, fndesc.mangled_name)
        self.function.attributes.add("nounwind")
        if fndesc.inline:
            self.function.attributes.add("alwaysinline")
        else:  # Inlining would turn these attributes into notes on every load and store.
            context.call_conv.decorate_function(self.function, fndesc.args, fndesc.argtypes)
        self.builder = _Builder(self.function.append_basic_block("entry"))
        self.builder.sites = getattr(code.func_id.func, "sites", None)
        self.blkmap = {label: self.function.append_basic_block() for label in sorted(code.blocks)}
        self._values: dict[str, Any] = {}
        self._merged: dict[str, Any] = {}
        self._leaving: dict[int, list[tuple[str, Any]]] = defaultdict(list)

    def lower(self) -> None:
        builder, blocks = self.builder, self.func_ir.blocks
        words = self.function.args[2:]
        self.fnargs = _packer(self.fndesc.argtypes).from_arguments(builder, words)
        builder.branch(self.blkmap[min(blocks)])
        self._find_merges()
        for label in compute_cfg_from_blocks(blocks).topo_order() if len(blocks) > 1 else blocks:
            builder.position_at_end(self.blkmap[label])
            *body, last = blocks[label].body
            for statement in body:
                self._lower_statement(statement)
            self._leave(label)
            self._lower_statement(last)

    def _find_merges(self) -> None:
        """A value that several paths give does go through memory, as LLVM splits it best so."""
        for block in self.func_ir.blocks.values():
            for statement in block.find_insts(python_ir.Assign):
                merge, name = statement.value, statement.target.name
                if isinstance(merge, python_ir.Expr) and merge.op == "phi":
                    kind = self.context.get_value_type(self.typeof(name))
                    self._merged[name] = self.builder.slot(kind)
                    paths = zip(merge.incoming_blocks, merge.incoming_values, strict=True)
                    for label, source in paths:
                        self._leaving[label].append((name, source))

    def _leave(self, label: int) -> None:
        for name, source in self._leaving[label]:
            if source is python_ir.UNDEFINED:
                value = self.context.get_constant_null(self.typeof(name))
            else:
                value = self._cast_var(source, self.typeof(name))
            self.builder.store(value, self._merged[name])

    def _lower_statement(self, statement: Any) -> None:
        self.loc = self.builder.location = statement.loc
        if isinstance(statement, python_ir.StaticRaise) and statement.exc_args:
            note_cause(self.context, self.builder, str(statement.exc_args[0]))
        if not isinstance(statement, python_ir.Assign):
            self.lower_inst(statement)
        elif (name := statement.target.name) in self._merged:
            self._values[name] = self.builder.load(self._merged[name])
        else:
            self._values[name] = self.lower_assign(self.typeof(name), statement)

    def lower_expr(self, result: Any, expr: Any) -> Any:
        if expr.op in STEPS and (emit := step_of_loop(expr.op, self.typeof(expr.value.name))):
            return emit(self.context, self.builder, self.loadvar(expr.value.name))
        return super().lower_expr(result, expr)

    def loadvar(self, name: str) -> Any:
        return self._values.get(name) or self.context.get_constant_null(self.typeof(name))

    def _apply(self, function: Any, signature: Any, values: list[Any]) -> Any:
        key = function._code, *[kind._code for kind in signature.args]
        if key not in _implementations:
            found = self.context.get_function(function, signature)._callable.func
            _implementations[key] = _wrap_missing_loc(found)(), function, signature
        implementation = _implementations[key][0]
        self.context.add_linking_libs(getattr(implementation, "libs", ()))
        return implementation(self.context, self.builder, signature, values, loc=self.loc)

    def _operate(self, function: Any, signature: Any, *operands: Any) -> Any:
        context = typing_context()
        kind = context.operator_type(function)
        values = [self._cast_var(*pair) for pair in zip(operands, signature.args, strict=True)]
        return self._apply(kind, context.resolve_function_type(kind, signature.args, {}), values)

    def lower_binop(self, result: Any, expr: Any, function: Any) -> Any:
        if function in (operator.pow, operator.ipow):  # Numba makes use of a constant exponent.
            return super().lower_binop(result, expr, function)
        signature = self.fndesc.calltypes[expr]
        value = self._operate(function, signature, expr.lhs, expr.rhs)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_getitem(self, result: Any, expr: Any, whole: Any, index: Any, signature: Any) -> Any:
        value = self._operate(operator.getitem, signature, whole, index)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_setitem(self, whole: Any, index: Any, value: Any, signature: Any) -> Any:
        return self._operate(operator.setitem, signature, whole, index, value)

    def _lower_call_normal(self, function: Any, expr: Any, signature: Any) -> Any:
        if signature.recvr:
            return super()._lower_call_normal(function, expr, signature)
        values = self.fold_call_args(function, signature, expr.args, expr.vararg, expr.kws)
        if signature.return_type == types.range_state64_type and function.typing_key is range:
            return make_range(self.builder, values)
        return self._apply(function, signature, values)


def lower(code: Any, typed: Typing, is_inlined: bool, checked: bool) -> Translation:
    """The IR of a function that `read` gave, with the types that `infer` found."""
    name, base = code.func_id.func_qualname, registry.cpu_target.target_context
    fndesc = funcdesc.PythonFunctionDescriptor(
        *(True, code.func_id.modname, name, name, "", typed.variables, typed.result, typed.calls),
        args=tuple(code.arg_names),
        kws=(),
        mangler=lambda *_, **__: _UNNAMED,
        argtypes=typed.arguments,
        inline=is_inlined,
    )
    context = base.subtarget(
        enable_boundscheck=checked,
        enable_nrt=False,
        error_model=callconv.create_error_model("numpy", base),
        fndesc=fndesc,
    )
    context.typing_context = typing_context()
    library, work = Library(name), _Lowering(context, fndesc, code)
    with context.push_code_library(library):
        try:
            work.lower()
        except (NotImplementedError, errors.NumbaError) as error:
            raise errors.LoweringError(str(error), work.loc) from None
    _drop_unused(work.function)
    # Named by its code, a function is the same for arguments that differ only in unused fields.
    text, label = str(work.module), re.sub(r"[^A-Za-z0-9_]", "", code.func_id.func_name)
    fndesc.mangled_name = f"raylume.{label}.{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    library.texts.append(text.replace(f'@"{_UNNAMED}"', f'@"{fndesc.mangled_name}"'))
    return Translation(fndesc, library, work.function.ftype, work.builder.can_fail)
