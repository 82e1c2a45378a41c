"""A user's functions, made ready to compile.

Each is copied with its numbers moved out to a table, so that its machine code, and the key under
which that is cached, stay the same when a number changes. Each line gets a number too, by which
the code says where it failed.
"""

import builtins
import dis
import struct
from collections.abc import Mapping
from itertools import takewhile
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from raylume.simd import language
from raylume.simd.language import Function, Tunable, Vec3
from raylume.simd.mistakes import Site, suggestion
from raylume.simd.packing import Packed
from raylume.simd.subset import check_code, check_value, is_namespace, is_users, line_of

_NEED_CONSTANTS = {word.__name__ for word in (language.local, language.ramp, language.splat)}
_NEED_CONSTANTS |= {language.load.__name__}
_QUICKER_WITH_CONSTANTS = {"**", "//", "%", "**=", "//=", "%="}
_LOADS_CONSTANT = {*dis.hasconst, dis.opmap.get("LOAD_SMALL_INT")}
_LOADS_NAME = {"LOAD_GLOBAL", "LOAD_DEREF"}
_LOADS_ATTRIBUTE = {"LOAD_ATTR", "LOAD_METHOD"}
_MOST_CONSTANTS = 255  # that an instruction can name in its one byte


class Script:
    """All the functions of a user's that one program calls."""

    def __init__(self) -> None:
        self.numbers = bytearray()  # 64 bits each
        self.sites: list[Site] = []  # The first is number 1.
        self._adopted: dict[Any, Function | None] = {}  # None while it is being copied

    def __bool__(self) -> bool:
        """Whether there is any."""
        return bool(self._adopted)

    def adopt(self, value: Any) -> Any:
        """A kernel's argument, with a copy in place of each function of the user's in it."""
        if is_users(value):
            return self._function(value)
        if isinstance(value, Packed):
            inner = self.adopt(value.value)
            return value if inner is value.value else Packed(inner)
        if isinstance(value, tuple) and hasattr(value, "_make"):
            fields = [self.adopt(field) for field in value]
            is_same = all(new is old for new, old in zip(fields, value, strict=True))
            return value if is_same else value._make(fields)
        return value

    def _function(self, function: Any) -> Function:
        if function not in self._adopted:
            self._adopted[function] = None
            is_marked = isinstance(function, Function)
            copy = _Copier(self, function.source if is_marked else function).copy()
            self._adopted[function] = Function(copy, is_marked and function.inlined)
        copied = self._adopted[function]
        assert copied is not None
        return copied

    def constant(self, name: str, value: Any, site: Site, is_tunable: bool) -> Any:
        """What the copy of a function holds in place of a value that the function names."""
        if is_users(value):
            if self._adopted.get(value, True) is None:
                raise site.mistake(f"`{name}` would call itself, which rules cannot. Use a loop")
            return self._function(value)
        if type(value) in (list, set, frozenset):
            value = tuple(value)
        if is_tunable and (form := _form_of(value)):
            slot = len(self.numbers) // 8
            self.numbers += _as_bytes(value)
            return Tunable(slot, form)
        if isinstance(value, tuple):
            items = [self.constant(f"{name}[{n}]", v, site, False) for n, v in enumerate(value)]
            return getattr(value, "_make", tuple)(items)
        check_value(name, value, site)
        return value


def _form_of(value: Any) -> Any:
    """As `Tunable.form`, or None if the value is not made of plain numbers."""
    if type(value) is tuple:
        forms = tuple(map(_form_of, value))
        return forms if forms and all(forms) else None
    if type(value) is int:
        return "int" if abs(value) < 2**63 else None
    return {float: "float", Vec3: "vec3"}.get(type(value))


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, tuple):
        return b"".join(map(_as_bytes, value))
    if isinstance(value, Vec3):
        return struct.pack("<3d", value.x, value.y, value.z)
    return struct.pack("<q" if isinstance(value, int) else "<d", value)


class _Copier:
    """Copies one function."""

    def __init__(self, script: Script, source: FunctionType) -> None:
        self._script, self._source, self._code = script, source, source.__code__
        self._steps = [s for s in dis.get_instructions(source) if s.opname != "EXTENDED_ARG"]
        self._has_fixed_sizes = bool(_NEED_CONSTANTS & set(self._code.co_names))

    def copy(self) -> FunctionType:
        source, code = self._source, self._code
        check_code(code, self._steps)
        cells = zip(code.co_freevars, source.__closure__ or (), strict=True)
        enclosed = {name: cell.cell_contents for name, cell in cells}
        named = self._named_values({**vars(builtins), **source.__globals__, **enclosed})
        lines = sorted({line for step in self._steps if (line := line_of(step))})
        sites = {line: len(self._script.sites) + n for n, line in enumerate(lines, 1)}
        self._script.sites += [Site.at(code, line) for line in lines]
        copy = FunctionType(
            self._with_tunables(sites),
            {"__name__": source.__module__, **named},
            source.__name__,
            source.__defaults__,
            tuple(CellType(named.get(name)) for name in code.co_freevars),
        )
        vars(copy)["sites"] = sites
        return copy

    def _site(self, step: dis.Instruction) -> Site:
        return Site.at(self._code, line_of(step))

    def _is_tunable(self, value: Any, following: list[dis.Instruction]) -> bool:
        """A whole number is left in the code where the compiler may need to know it."""
        if self._has_fixed_sizes and isinstance(value, int):
            return False
        if any("SLICE" in step.opname for step in following[:2]):
            return False
        operator = following[0].argrepr if following else ""
        is_index = any("SUBSCR" in step.opname for step in following[:1]) or operator == "[]"
        return not (is_index or (isinstance(value, int) and operator in _QUICKER_WITH_CONSTANTS))

    def _named_values(self, known: Mapping[str, Any]) -> dict[str, Any]:
        """The copy's globals. A module becomes one that has only what is read from it."""
        uses: dict[tuple[str, ...], tuple[Any, Site, bool]] = {}
        for at, step in enumerate(self._steps):
            if step.opname not in _LOADS_NAME:
                continue
            site, after = self._site(step), self._steps[at + 1 : at + 9]
            path: tuple[str, ...] = (step.argval,)
            value = self._look_up(step.argval, known, site)
            for reading in takewhile(lambda s: s.opname in _LOADS_ATTRIBUTE, after):
                if not is_namespace(value):
                    break
                path += (reading.argval,)
                value = _attribute(value, path, site)
            _, site, was_tunable = uses.get(path, (value, site, True))
            uses[path] = (
                value,
                site,
                was_tunable and self._is_tunable(value, after[len(path) - 1 :]),
            )
        named: dict[str, Any] = {}
        for path, use in uses.items():
            space = named
            for name in path[:-1]:
                space = vars(space.setdefault(name, ModuleType("constants")))
            space[path[-1]] = self._script.constant(".".join(path), *use)
        return named

    def _look_up(self, name: str, known: Mapping[str, Any], site: Site) -> Any:
        if name not in known:
            hint = suggestion(name, [*known, *self._code.co_varnames])
            raise site.mistake(f"`{name}` is not defined.{hint or ' Is an import missing?'}")
        return known[name]

    def _with_tunables(self, sites: dict[int, int]) -> CodeType:
        """Each use of a constant gets one of its own, as equal numbers may come to differ."""
        loads = [(at, s) for at, s in enumerate(self._steps) if s.opcode in _LOADS_CONSTANT]
        operations, constants = bytearray(self._code.co_code), list(self._code.co_consts)
        if max(len(loads), len(constants)) <= _MOST_CONSTANTS:
            constants = []
            for at, step in loads:
                is_small = step.opcode not in dis.hasconst
                value = step.argval if is_small else self._code.co_consts[step.arg or 0]
                if _form_of(value) or isinstance(value, frozenset):
                    is_tunable = self._is_tunable(value, self._steps[at + 1 : at + 3])
                    value = self._script.constant("", value, self._site(step), is_tunable)
                operations[step.offset] = dis.opmap["LOAD_CONST"] if is_small else step.opcode
                operations[step.offset + 1] = len(constants)
                constants.append(value)
        # No instruction reads this. It is here to be a part of the cache's key.
        constants.append(tuple(sites.get(line_of(step) or 0) for step in self._steps))
        return self._code.replace(co_code=bytes(operations), co_consts=tuple(constants))


def _attribute(space: Any, path: tuple[str, ...], site: Site) -> Any:
    if not hasattr(space, path[-1]):
        raise site.mistake(f"`{'.'.join(path)}` is not defined.{suggestion(path[-1], dir(space))}")
    return getattr(space, path[-1])
