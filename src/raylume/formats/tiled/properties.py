"""Custom properties and colours, as Python's values."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from raylume.errors import RaylumeError
from raylume.formats.tiled.document import Property
from raylume.reading import beside
from raylume.scenes.grid_objects import Properties

Tint = tuple[float, ...]
"""Red, green, blue and alpha, from 0 to 1."""
NO_TINT: Tint = 1.0, 1.0, 1.0, 1.0


def values_of(properties: Iterable[Property], file: Path) -> Properties:
    """By name. `file` is the one that holds them, where their paths start."""
    return {item.name: _value(item, file) for item in properties}


def _value(item: Property, file: Path) -> Any:
    """One that does not fit its type is kept as it was written."""
    with suppress(ValueError, TypeError, OverflowError, RaylumeError, msgspec.ValidationError):
        match item.type:
            case "int" | "object":
                return int(item.value or 0)
            case "float":
                return float(item.value or 0)
            case "bool":
                return is_true(item.value)
            case "color":
                return alpha_last(str(item.value)) or None
            case "file":
                return beside(file, str(item.value)) if item.value else None
            case "class" if item.members is not None:
                return values_of(item.members, file)
            case "list":
                items = item.members or msgspec.convert(item.value or (), tuple[Property, ...])
                return [_value(member, file) for member in items]
    return item.value


def setting(properties: Properties, name: str, default: Any = None) -> Any:
    """The property of this name, in any case. One that is left empty counts as not given."""
    found = (value for key, value in reversed(properties.items()) if key.lower() == name)
    value = next(found, None)
    return default if value is None or value == "" else value


def number(properties: Properties, name: str, default: float) -> float:
    value = setting(properties, name, default)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise RaylumeError(f"the property {name} must be a number, not {value!r}") from None


def paint(properties: Iterable[Property], name: str) -> str | None:
    """A colour or a file's name, which a mapper may have typed as a plain string."""
    written = setting({item.name: item.value for item in properties}, name)
    return None if written is None else alpha_last(str(written))


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "1")


def alpha_last(color: str) -> str:
    """Tiled writes "#aarrggbb". Everywhere else it is "#rrggbbaa", or "#rrggbb" if opaque."""
    if not (color.startswith("#") and len(color) == 9):
        return color
    return "#" + color[3:] + ("" if color[1:3].lower() == "ff" else color[1:3])


def tint_of(color: str) -> Tint:
    if not color:
        return NO_TINT
    if not re.fullmatch("#?([0-9a-fA-F]{2}){3,4}", color):
        raise RaylumeError(f'a colour must be "#rrggbb" or "#aarrggbb", not {color!r}')
    alpha, *rgb = bytes.fromhex(color.lstrip("#").rjust(8, "f"))
    return tuple(level / 255 for level in (*rgb, alpha))
