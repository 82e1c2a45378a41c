"""The `raylume` command."""

import io
import sys
import warnings

from raylume.cli.commands import app
from raylume.errors import RaylumeError, printable


def main() -> None:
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
