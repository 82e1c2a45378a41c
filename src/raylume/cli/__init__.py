"""The `raylume` command."""

import sys

from raylume.cli.commands import app
from raylume.errors import RaylumeError


def main() -> None:
    try:
        app(prog_name="raylume")
    except RaylumeError as error:
        print(f"raylume: {error}", file=sys.stderr)
        sys.exit(2)
