"""Builds wheels that carry the library's machine code, so that their users wait for no compiler.

Compiled kernels stay in the cache, so a build that is run again or widened does only what is new.
"""

import argparse
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(PROJECT / "src"))
os.environ["RAYLUME_CHECKED"] = "0"

import raylume as rl  # noqa: E402
from raylume.cli.progress import watching  # noqa: E402
from raylume.hosts import rehearsals  # noqa: E402
from raylume.hosts.preparing import kernels_never_loaded, run_all, ship  # noqa: E402
from raylume.simd.machine import WASM, Machine, machines_like, this_machine  # noqa: E402
from raylume.simd.shipping import FOLDER, collecting  # noqa: E402

PLATFORMS = {
    "manylinux2014_x86_64": Machine.named("x86-64-v3", "linux"),
    "manylinux2014_aarch64": Machine.named("neon", "linux"),
    "macosx_11_0_arm64": Machine.named("neon", "darwin"),
    "win_amd64": Machine.named("x86-64-v3", "win32"),
}
"""Numba has no wheel for a Mac with an Intel CPU, so we have none."""


def parsed_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--all", action="store_true", help="every platform, not only this one")
    which.add_argument("--platform", nargs="+", choices=PLATFORMS, help="these platforms")
    parser.add_argument("--target", nargs="+", help="only these, wasm among them, for a trial")
    parser.add_argument("--output", type=Path, default=PROJECT / "dist", help="by default, dist")
    return parser, parser.parse_args()


def run(module, *arguments):
    subprocess.run([sys.executable, "-m", module, *arguments], check=True, stdout=subprocess.PIPE)


def unpacked_wheel(work):
    """The wheel that `pip install .` would build, as a folder."""
    run("pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", work, PROJECT)
    run("wheel", "unpack", "--dest", work / "plain", *work.glob("*.whl"))
    return next((work / "plain").iterdir())


def tagged_copy(plain, platform):
    copy = Path(shutil.copytree(plain, plain.with_name(platform)))
    (about,) = copy.glob("*.dist-info/WHEEL")
    about.write_text(about.read_text().replace("py3-none-any", f"py3-none-{platform}"))
    return copy


def main():
    parser, arguments = parsed_arguments()
    own = [name for name, one in PLATFORMS.items() if one in machines_like(this_machine())]
    platforms = list(PLATFORMS) if arguments.all else arguments.platform or own
    machines = {name: machines_like(PLATFORMS[name]) for name in platforms}
    if arguments.target:
        for name in platforms:
            machines[name] = [one for one in machines[name] if one.target.name in arguments.target]
    if not machines or not all(machines.values()):
        parser.error("name a platform, and a target that each platform has")
    logging.getLogger("raylume").setLevel(logging.ERROR)

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        plain = unpacked_wheel(work)
        with watching("listing the kernels", None) as report:
            rl.prepare(progress=report)
        if missing := kernels_never_loaded():
            sys.exit(f"no rehearsal in hosts/rehearsals.py loads {missing}")
        if not arguments.target or WASM.target.name in arguments.target:
            with collecting(plain / "raylume" / FOLDER.name), watching("for pages", None) as report:
                run_all(rehearsals.for_pages(), progress=report)
        copies = {platform: tagged_copy(plain, platform) for platform in platforms}
        folders = {
            machine: copies[platform] / "raylume" / FOLDER.name
            for platform in platforms
            for machine in machines[platform]
        }
        with watching("for each machine", None) as report:
            ship(folders, report)
        arguments.output.mkdir(parents=True, exist_ok=True)
        for copy in copies.values():
            run("wheel", "pack", "--dest-dir", work / "plain", copy)
        for wheel in (work / "plain").glob("*.whl"):
            print(shutil.copy(wheel, arguments.output))


if __name__ == "__main__":
    main()
