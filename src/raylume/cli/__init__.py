"""The `raylume` command."""

import sys
import warnings

from raylume.cli.commands import app
from raylume.cli.describe import printable
from raylume.errors import RaylumeError


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"raylume: {printable(message)}\n"
    try:
        app(prog_name="raylume")
    except RaylumeError as error:
        print(f"raylume: {printable(error)}", file=sys.stderr)
        sys.exit(2)
