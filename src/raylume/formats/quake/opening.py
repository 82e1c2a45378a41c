"""Gathers a map and what it needs from the files around it."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from raylume.errors import RaylumeError, located, warn
from raylume.formats.quake.archives import GameFolder, Pak, parse_wad
from raylume.formats.quake.bsp import parse_bsp
from raylume.formats.quake.figures import parse_figure
from raylume.formats.quake.lighting import greyed, lit_lumps
from raylume.formats.quake.packed import MAGIC, MapParts, unpack
from raylume.formats.quake.palette import STANDARD_PALETTE
from raylume.formats.quake.skyboxes import read_skybox
from raylume.reading import read_bytes
from raylume.scenes.quake import QuakeMap
from raylume.scenes.quake.air import settings_of, skybox_name
from raylume.scenes.quake.entities import Entity, parse_entities, spawned
from raylume.scenes.quake.figures import Figure
from raylume.scenes.quake.pictures import MapTexture
from raylume.scenes.quake.roles import role_of

File = str | os.PathLike[str] | None


def read(
    path: Path,
    *,
    map: str | None = None,
    palette: File = None,
    wad: File = None,
    entities: bool = True,
    grey: bool = False,
    steady: bool = False,
    step: Any = "auto",
    brightness: float = 1.0,
    fog: bool = True,
) -> QuakeMap:
    pak = Pak(path) if read_bytes(path, first=4) == b"PACK" else None
    if map is not None and not pak:
        raise RaylumeError(f"{path}: the option 'map' applies only to a PAK archive")
    name = _map_in(pak, map) if pak else f"maps/{path.name}"
    content = (pak.get(name) or b"") if pak else read_bytes(path)
    game = GameFolder(path, pak)
    with located(f"{path}: {name}" if pak else path):
        if content.startswith(MAGIC):
            parts = unpack(content)
        else:
            parts = _gather(content, name, game, wad, entities, grey)
        if palette is not None:
            parts = parts._replace(palette=palette_of(game, palette))
        if grey:
            parts = parts._replace(
                lumps=parts.lumps._replace(lighting=greyed(parts.lumps.lighting))
            )
        world = QuakeMap(
            *parts, world_only=not entities, steady=steady, step=step, brightness=brightness
        )
    if not fog:
        world.fog = None
    if missing := world.missing_textures:
        warn(f"{path}: missing textures: {', '.join(missing[:12])}{'...' * (len(missing) > 12)}")
    return world


def _map_in(pak: Pak, wanted: str | None) -> str:
    maps = {Path(name).stem: name for name in pak.places if name.endswith(".bsp")}
    levels = [stem for stem in maps if not stem.startswith("b_")]
    stem = Path(str(wanted).lower()).stem if wanted else levels[0] if len(levels) == 1 else None
    if stem not in maps:
        raise RaylumeError(
            f"{pak.path}: choose a map, with --map or map=, from: {', '.join(levels) or 'none'}"
        )
    return maps[stem]


def _gather(
    content: bytes, name: str, game: GameFolder, wad: File, has_entities: bool, is_grey: bool
) -> MapParts:
    bsp, lit_name = parse_bsp(content), name.rpartition(".")[0] + ".lit"
    entities = parse_entities(bsp.entities)
    if is_grey and len(bsp.lumps.lighting):
        extras = {name: lump for name, lump in bsp.extras.items() if "LIGHTING" not in name}
        lumps = lit_lumps(bsp._replace(extras=extras), None, "")
    else:
        lumps = lit_lumps(bsp, game.get(lit_name.lower(), from_id1=False), lit_name)
    textures = _with_wads(bsp.textures, entities[0].get("wad", "") if entities else "", game, wad)
    figures = _figures(entities, game) if has_entities else {}
    skybox = read_skybox(skybox_name(settings_of(entities)), game)
    return MapParts(lumps, textures, palette_of(game, None), entities, figures, skybox)


def palette_of(game: GameFolder, given: File) -> np.ndarray:
    name = given or "gfx/palette.lmp"
    content = read_bytes(Path(given)) if given else game.get(str(name)) or STANDARD_PALETTE
    if len(content) != 768:
        raise RaylumeError(f"{name}: a palette is 768 bytes, and this is {len(content):,}")
    return np.frombuffer(content, np.uint8).reshape(256, 3)


def _with_wads(
    textures: list[MapTexture], listed: str, game: GameFolder, given: File
) -> list[MapTexture]:
    """A map lists its WADs by paths on the mapper's machine, so only their names are of use."""
    wanted = {texture.name for texture in textures if not texture.levels}
    found: dict[str, MapTexture] = {}
    names = [
        path.replace("\\", "/").rpartition("/")[2] for path in listed.split(";")[:64] if wanted
    ]
    wads = [
        (name, game.get(name) or game.get(f"gfx/{name}"))
        for name in names
        if name.lower().endswith(".wad")
    ]
    for name, content in wads + ([(str(given), read_bytes(Path(given)))] if given else []):
        with located(name):
            found |= parse_wad(content, wanted) if content else {}
    return [texture if texture.levels else found.get(texture.name, texture) for texture in textures]


def _figures(entities: list[Entity], game: GameFolder) -> dict[str, Figure]:
    figures, roles = {}, (role_of(entity, entities[0]) for entity in spawned(entities))
    for file in sorted({role.file for role in roles if role}):
        if content := game.get(f"{'maps' if file.endswith('.bsp') else 'progs'}/{file}"):
            with located(file):
                figures[file] = parse_figure(content)
    return figures
