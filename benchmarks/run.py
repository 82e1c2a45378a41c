"""Time raylume beside each peer that is here. docs/benchmarks.md describes the workloads."""

import argparse
import tempfile
from pathlib import Path

import corners  # noqa: F401
import edits  # noqa: F401
import grid  # noqa: F401
import hosts  # noqa: F401
import interfaces  # noqa: F401
import models  # noqa: F401
import pages  # noqa: F401
import path  # noqa: F401
import rasteriser  # noqa: F401
import rays  # noqa: F401
import shading  # noqa: F401
import simulators  # noqa: F401
import tracer  # noqa: F401
import walkers  # noqa: F401
from harness import WORKLOADS, Bench, Missing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(WORKLOADS)}; by default all")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(unknown)}")

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            dict(peer.split("=", 1) for peer in arguments.peer), arguments.data, Path(folder)
        )
        for name in arguments.names or WORKLOADS:
            try:
                WORKLOADS[name](bench)
            except Missing as missing:
                print(f"{name:<44}skipped: no {missing} under {arguments.data}")


if __name__ == "__main__":
    main()
