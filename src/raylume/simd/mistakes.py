"""Mistakes in a game's rules, told by file, line and cause."""

import difflib
import linecache
from collections.abc import Iterable
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from raylume.errors import RaylumeError


class Mistake(RaylumeError):
    """Its message names a line of the user's own."""


class Site(NamedTuple):
    """A line of a function."""

    file: str
    line: int
    function: str

    @classmethod
    def at(cls, code: CodeType, line: int | None = None) -> "Site":
        """The line is by default the function's first."""
        return cls(code.co_filename, line or code.co_firstlineno, code.co_name)

    def __str__(self) -> str:
        path = Path(self.file)
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        within = "" if self.function.startswith("<") else f", in {self.function}"
        return f"{shown}, line {self.line}{within}"

    @property
    def text(self) -> str:
        """The line as it is written, if its file can be read."""
        linecache.checkcache(self.file)
        return linecache.getline(self.file, self.line).strip()

    def mistake(self, cause: str) -> Mistake:
        return Mistake(f"{self}: {cause}\n  {self.text}".rstrip())


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name most like this one, or nothing."""
    by_lower_case = {other.lower(): other for other in known if not other.startswith("__")}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.7)
    return f" Did you mean `{by_lower_case[close[0]]}`?" if close else ""
