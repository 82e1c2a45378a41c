"""TOML files, which hold a level or a scene."""

from pathlib import Path

from raylume.formats.toml_file import TomlFile
from raylume.formats.toml_level import build_level
from raylume.formats.toml_scene import build_scene
from raylume.reading import once
from raylume.scenes.grid import GridLevel
from raylume.scenes.scene import Scene


def read(path: Path) -> GridLevel | Scene:
    file = once(TomlFile, path)
    return build_level(file) if file.is_level else build_scene(file)
