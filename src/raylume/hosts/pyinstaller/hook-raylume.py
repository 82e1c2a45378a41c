"""Tells PyInstaller what a program that uses raylume needs. Its kernels stand in for Numba."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, logger

from raylume.hosts.freezing import makes_kernels, plays_game
from raylume.simd.shipping import PACKAGE

_UNUSED = "raylume.cli", "raylume.__main__", "raylume.hosts.freezing", "raylume.hosts.pyinstaller"

_sources = [path.relative_to(PACKAGE.parent).with_suffix("") for path in PACKAGE.rglob("*.py")]
_modules = [".".join(source.parts).removesuffix(".__init__") for source in _sources]
hiddenimports = [name for name in _modules if not name.startswith(_UNUSED)]
hiddenimports += ["isal.igzip_lib", "Imath", *collect_submodules("msgspec")]  # C code imports them.
datas = collect_data_files("raylume", excludes=["kernels", "**/*.pyi"])
module_collection_mode = {"raylume.simd": "pyz+py"}  # The cache's keys cover this source.
# A program that imports one of these itself still gets it.
excludedimports = ["numba", "gymnasium", "distributed", "dask", "av", "IPython", "typer", "rich"]

hiddenimports += [name for name in ("DracoPy", "collada", "lxml", "networkx") if find_spec(name)]
if not find_spec("lxml"):  # Without the `models` extra, trimesh reads nothing for us.
    excludedimports.append("trimesh")


def hook(api: Any) -> None:
    games = [path for path in api.analysis.inputs if plays_game(Path(path))]
    folder = Path(CONF["workpath"], "raylume-kernels")
    logger.info("raylume: gathering machine code; without a release's wheel, this takes minutes")
    subprocess.run([sys.executable, "-m", "raylume.hosts.freezing", folder, *games], check=True)
    api.add_datas([(str(folder), "raylume/kernels")])

    users = {
        name: code
        for part in ("raylume.simd", "raylume.games")
        for name, code in api.module_graph.get_code_using(part).items()
        if name.partition(".")[0] != "raylume"
    }
    if any(makes_kernels(code, has_played=bool(games)) for code in users.values()):
        logger.warning("raylume: Numba stays in, for kernels that `rl.play` does not reach")
        api.add_imports("numba")
