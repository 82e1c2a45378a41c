"""Which parts of Python a game's rules may use, and what to say of the rest."""

import dis
import inspect
import math
import sys
from collections.abc import Callable
from enum import Enum
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

from raylume.simd import language
from raylume.simd.handles import Handle
from raylume.simd.language import Function, Vec3
from raylume.simd.mistakes import Site
from raylume.simd.python_maths import REPLACEMENTS
from raylume.simd.records import Record

_BUILTINS = abs, bool, divmod, enumerate, float, int, len, max, min, pow, range, round, zip
_VALUES = int, float, str, bytes, NoneType, Vec3, Enum, Function, np.generic, np.ndarray
_CLASSES = Enum, Handle, Record, Vec3, np.generic

_USE_ARRAYS = "Keep an array in the state, such as `array(int, 8)`, or use a tuple: (1, 2, 3)"
_USE_HUD = 'To show a number, call write_number(screen, "lives #", lives, ...) in `hud`'
NO_NEW_TEXT = f"rules cannot make text, as an f-string or `+` does. {_USE_HUD}"
_REFUSED = {
    f"rules cannot make a list. {_USE_ARRAYS}": ("BUILD_LIST",),
    "rules cannot make a dict or a set. Give the state a field for each entry": (
        *("BUILD_MAP", "BUILD_CONST_KEY_MAP", "BUILD_SET"),
    ),
    NO_NEW_TEXT: (*("FORMAT_VALUE", "FORMAT_SIMPLE", "FORMAT_WITH_SPEC", "CONVERT_VALUE"),),
    "rules cannot change a global variable. Make it a field of the state": (
        *("STORE_GLOBAL", "STORE_DEREF"),
    ),
    "rules cannot hold a comprehension, a lambda or another function. Write a `for` loop, "
    "or move the function to the top level": ("MAKE_FUNCTION", "LOAD_FAST_AND_CLEAR"),
    "rules cannot import. Move this line to the top of the file": ("IMPORT_NAME",),
    "rules cannot use `try` or `with`": ("PUSH_EXC_INFO",),
    'rules cannot use `raise` or `assert`. To stop the game, call fail("why")': ("RAISE_VARARGS",),
    "rules cannot yield": ("YIELD_VALUE",),
}
_CAUSES = {operation: cause for cause, operations in _REFUSED.items() for operation in operations}
_ADVICE = {
    "print": _USE_HUD,
    "str": _USE_HUD,
    "format": _USE_HUD,
    "list": _USE_ARRAYS,
    "random": "Call `random(state)` from raylume.games, so that games replay",
    "time": "The seconds since the game began are in `state.time`",
    "numpy": "Use `math`, and keep arrays in the state or at the top level",
}


def is_library(function: Callable[..., Any]) -> bool:
    """Whether a function is raylume's own, rather than a user's."""
    return _package_of(function) == "raylume"


def _package_of(value: Any) -> str:
    module = getattr(value, "__module__", None) or type(getattr(value, "__self__", 0)).__module__
    return module.partition(".")[0].removeprefix("_")


def is_users(value: Any) -> bool:
    """Whether this is a function, marked or not, that a user wrote."""
    if isinstance(value, Function):
        return not is_library(value.source)
    others = {"raylume", "numpy", *sys.stdlib_module_names}
    return isinstance(value, FunctionType) and _package_of(value) not in others


def check_code(code: CodeType, instructions: list[dis.Instruction]) -> None:
    """Refuse the first construct that rules cannot have."""
    if code.co_kwonlyargcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        raise Site.at(code).mistake("the parameters of rules cannot have a `*`")
    # Python builds a long tuple by way of a list.
    has_long_tuple = any("LIST_TO_TUPLE" in step.opname + step.argrepr for step in instructions)
    line = None
    for step in instructions:
        line = line_of(step) or line
        if step.opname in _CAUSES and not (has_long_tuple and step.opname == "BUILD_LIST"):
            raise Site.at(code, line).mistake(_CAUSES[step.opname])


def line_of(instruction: dis.Instruction) -> int | None:
    return instruction.positions and instruction.positions.lineno


def is_namespace(value: Any) -> bool:
    """Whether it is a module, or a class that only holds constants and functions."""
    return isinstance(value, ModuleType) or (isinstance(value, type) and not _is_usable(value))


def _is_usable(value: Any) -> bool:
    if isinstance(value, type) and (issubclass(value, _CLASSES) or hasattr(value, "_fields")):
        return True
    if isinstance(value, FunctionType):
        return value.__module__ == language.__name__
    return isinstance(value, _VALUES) or any(value is f for f in (*_BUILTINS, *REPLACEMENTS))


def check_value(name: str, value: Any, site: Site) -> None:
    """Refuse a value that rules name and cannot use."""
    if _is_usable(value):
        return
    if not callable(value):
        what = f"`{name}` is a Python {type(value).__name__}, which rules cannot use"
        advice = (
            "They can use numbers, text, Vec3, tuples and arrays, and keep changes in the state"
        )
        raise site.mistake(f"{what}. {advice}")
    package = "numpy" if isinstance(value, np.ufunc) else _package_of(value)
    package = "random" if "random." in name else package
    instead = _ADVICE.get(name) or _ADVICE.get(package)
    if package == math.__name__:
        instead = "docs/kernels.md lists the functions of `math` that they can"
    raise site.mistake(f"rules cannot call `{name}`" + (f". {instead}" if instead else ""))
