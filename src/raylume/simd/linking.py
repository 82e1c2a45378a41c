"""Functions that are compiled apart from the kernels that call them.

A kernel knows a `Link` only by the layouts of its arguments, so one copy of the kernel's machine
code serves whatever function is linked. That is how a game's rules are called.
"""

import copy
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import string_at
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from raylume.errors import RaylumeError
from raylume.simd.cache import cached
from raylume.simd.kernel import Entries, _loading
from raylume.simd.machine import CHECKED, Machine, this_machine
from raylume.simd.packing import ANY_RECORD, Layout, Link, Packed
from raylume.simd.records import Record, i64
from raylume.simd.script import Script
from raylume.simd.subjects import say_compiling

NUMBERS, FAULT = "raylume.numbers", "raylume.fault"
"""The symbols of the two arrays that linked code names."""

linked: list["Linked"] = []
"""One of each program that this process has run. `objects` can build it for any machine."""
_digests: set[int] = set()


class Fault(Record):
    """Why a user's code stopped. All is zero until it does."""

    site: i64  # the line, as its `Script` numbers them
    text: i64  # the address of a message in UTF-8, with a # for each of the numbers
    length: i64
    first: i64
    second: i64


UNKNOWN_CAUSE = "an index is out of range"
"""Numba's own checks, of tuples and constant arrays, leave no message."""


class Linked:
    """Some functions that are compiled together. A user's code among them is checked."""

    def __init__(self) -> None:
        self.script, self.fault = Script(), Fault.zeros()
        self.entries: Entries = {}
        self._engine: Any = None

    def add(self, function: Any, bound: Packed, *examples: Any) -> Link:
        """A link that calls `function(bound, ...)`, with more arguments like the examples.

        A user's functions in `bound` are those that `script.adopt` gave.
        """
        given = [value if isinstance(value, Packed) else Packed(value) for value in examples]
        name, layouts = f"link.{len(self.entries)}", [example.layout for example in given]
        self.entries[name] = function, [bound.layout, *layouts]
        return Link(self, name, bound, tuple(map(_as_passed, layouts)))

    def data(self) -> dict[str, np.ndarray]:
        """The arrays that the code names, by their symbols."""
        return {NUMBERS: np.frombuffer(self.script.numbers + bytes(8), np.int64), FAULT: self.fault}

    def objects(self, machine: Machine) -> list[bytes]:
        """The object file of the functions, and then one for each routine that they call."""
        is_users = bool(self.script)

        def build() -> bytes:
            say_compiling("the game's rules", machine)
            from raylume.simd.backend import linked_objects

            return pickle.dumps(linked_objects(self.entries, machine, CHECKED, is_users), 4)

        ingredients = "linked", list(self.entries.items()), machine, CHECKED or is_users
        try:
            objects: list[bytes] = pickle.loads(cached(ingredients, build))
        except RaylumeError as error:  # The compiler's own calls would bury the message.
            raise error.with_traceback(None) from None
        return objects

    def collect_routines(self, machine: Machine) -> None:
        """Give whoever is `collecting` the routines that a user's code calls, one by one."""
        if self.script:
            from raylume.simd.backend import linked_objects

            linked_objects(self.entries, machine, CHECKED, is_users=True)

    def load(self) -> None:
        """Make the code ready to run here, compiling it if no cache holds it."""
        objects = [] if self._engine else self.objects(this_machine())
        with _loading:
            if self._engine is None:
                if (digest := hash(tuple(objects))) not in _digests:
                    _digests.add(digest)
                    linked.append(copy.copy(self))  # The copy has no machine code to keep alive.
                self._data = self.data()
                self._engine = _engine_for(objects, self._data)

    def address_of(self, name: str) -> int:
        self.load()
        return int(self._engine.get_function_address(name))

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Make a kernel's error name the user's line, if that is where it stopped."""
        try:
            yield
        except Exception as error:
            site, address, length, *numbers = self.fault.item()
            if not (site or length):
                raise
            self.fault[...] = 0
            unknown = UNKNOWN_CAUSE if isinstance(error, IndexError) else str(error)
            cause = string_at(address, length).decode() if length else unknown
            for number in numbers:
                cause = cause.replace("#", str(number), 1)
            if not site:
                raise RaylumeError(cause) from None
            raise self.script.sites[site - 1].mistake(cause) from None


def _as_passed(layout: Layout) -> Layout:
    """A record is passed as its address, so the caller need not know all of its fields."""
    is_record = layout.form == "array" and layout.detail[0].names and layout.detail[1] == 0
    return ANY_RECORD if is_record else layout


def _engine_for(objects: list[bytes], data: dict[str, np.ndarray]) -> Any:
    module = llvm.parse_assembly("".join(f'@"{name}" = external global i64\n' for name in data))
    engine = llvm.create_mcjit_compiler(module, this_machine().code_generator(), use_lmm=True)
    for name, array in data.items():
        engine.add_global_mapping(module.get_global_variable(name), array.ctypes.data)
    for code in objects:
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine
