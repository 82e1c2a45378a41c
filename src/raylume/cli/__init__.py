"""The `raylume` command."""

import sys
import warnings

from raylume.cli.commands import app
from raylume.errors import RaylumeError


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"raylume: {message}\n"
    try:
        app(prog_name="raylume")
    except RaylumeError as error:
        print(f"raylume: {error}", file=sys.stderr)
        sys.exit(2)
