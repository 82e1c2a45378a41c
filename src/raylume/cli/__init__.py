"""The `raylume` command."""

import atexit
import gc
import io
import sys
import warnings
from typing import Any

from raylume.errors import RaylumeError, printable

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    # Looking for garbage among the imports, above all at exit, takes a fifth of a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from raylume.cli.commands import app

    # Typer would build the options of every command.
    named = [one for one in app.registered_commands if [_name_of(one)] == sys.argv[1:2]]
    app.registered_commands = named or app.registered_commands
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe a code page, which lacks most of the world's letters.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"raylume: {printable(message)}\n"
    try:
        app(prog_name="raylume")
    except RaylumeError as error:
        print(f"raylume: {error}", file=sys.stderr)
        sys.exit(2)


def _name_of(command: Any) -> str:
    return str(command.name or command.callback.__name__)
