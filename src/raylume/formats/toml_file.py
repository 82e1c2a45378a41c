"""What TOML levels and scenes share: parsing, validation, and the places that messages name."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from raylume.errors import RaylumeError, located
from raylume.reading import beside, read_text
from raylume.scenes.textures import Texture, as_texture, is_color

T = TypeVar("T")
Paint = str | list[float]
"""A colour, or the name of an image file."""


class Table(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A table in which a misspelt key is an error."""

    def given(self, *skipped: str) -> dict[str, Any]:
        """The keys that are present, so that defaults have one home, in the classes they build."""
        values = msgspec.structs.asdict(self)
        return {k: v for k, v in values.items() if v is not None and k not in skipped}


class FogTable(Table):
    color: Paint | None = None
    start: float | None = None
    end: float | None = None


class TomlFile:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, read_text(path)
        self._textures: dict[str, Texture] = {}
        try:
            self.tables = tomllib.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise RaylumeError(f"{path}: not valid TOML: {error}") from None

    @property
    def is_level(self) -> bool:
        return "map" in self.tables or "legend" in self.tables

    def validated(self, value: Any, kind: type[T], *keys: str | int) -> T:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            cause, _, where = str(error).partition(" - at `$")
            inner = [int(k) if k.isdigit() else k for k in re.findall(r"\w+", where)]
            unknown = re.findall(r"unknown field `(.*)`", cause)
            with self.at(*keys, *inner, *unknown):
                cause = cause.replace("Object missing required field", "the table lacks the key")
                cause = cause.replace("Object", "the table").replace(" | null", "")
                raise RaylumeError(cause) from None

    @contextmanager
    def at(self, *keys: str | int) -> Iterator[None]:
        """Name the file, the line and the key in any error."""
        try:
            yield
        except RaylumeError:
            name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
            place = f": line {self.line_of(*keys)}: {name[1:]}" if keys else ""
            with located(f"{self.path}{place}"):
                raise

    @contextmanager
    def at_whichever(self, keys: Iterable[str]) -> Iterator[None]:
        """As `at`, for the one of these keys that the error begins by naming."""
        try:
            yield
        except RaylumeError as error:
            with self.at(*[key for key in keys if key in str(error).split()[:2]]):
                raise

    def line_of(self, *keys: str | int) -> int:
        """tomllib keeps no positions, so look for each key in turn, after the one before."""
        position, pattern = 0, None
        for key in keys:
            if isinstance(key, str):
                pattern = re.compile(
                    rf"""(?m)(?:^|(?<=[\s\[.{{,]))["']?{re.escape(key)}["']?\s*[=.\]]"""
                )
            for _ in range(key if isinstance(key, int) else 1):
                found = pattern and pattern.search(self.text, position + isinstance(key, int) * 2)
                position = found.start() if found else position
        return self.text.count("\n", 0, position) + 1

    def texture(self, paint: Paint) -> Texture:
        if not isinstance(paint, str) or is_color(paint):
            return as_texture(paint)
        if paint not in self._textures:  # Thousands of sprites may name it, and a search is slow.
            self._textures[paint] = as_texture(beside(self.path, paint))
        return self._textures[paint]
