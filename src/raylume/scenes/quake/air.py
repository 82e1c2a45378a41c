"""What a map's first entity asks of the air and the water, as QuakeSpasm reads it."""

import numpy as np

from raylume.scenes.materials import Fog
from raylume.scenes.quake import entities as meaning
from raylume.scenes.quake.entities import Entity
from raylume.scenes.quake.lumps import EMPTY, LAVA, SLIME, WATER, Lumps
from raylume.scenes.quake.pictures import LIQUID, MapTexture

_FOG_UNIT = 64
_FOG_GREY = 0.3
_LIQUIDS = {"lava": LAVA, "slime": SLIME, "tele": WATER}
_LEAVES_TRIED = 64


def settings_of(entities: list[Entity]) -> Entity:
    """The first entity's keys. A leading underscore only hides one from the game's own code."""
    return {key.removeprefix("_"): value for key, value in entities[0].items()} if entities else {}


def fog_of(settings: Entity) -> Fog | None:
    given = meaning.numbers(settings.get("fog", ""))
    density, *color = [*given, *[0.0, _FOG_GREY, _FOG_GREY, _FOG_GREY][len(given) :]][:4]
    if density < 1e-9:
        return None
    return Fog(tuple(np.clip(color, 0.0, 1.0).tolist()), density=density / _FOG_UNIT)


def sky_fog_of(settings: Entity) -> float:
    return min(max(meaning.number(settings, "skyfog"), 0), 1) if "skyfog" in settings else 0.5


def skybox_name(settings: Entity) -> str:
    return settings.get("sky") or settings.get("skyname") or settings.get("qlsky", "")


def texture_alphas(
    settings: Entity, textures: list[MapTexture], lumps: Lumps
) -> tuple[np.ndarray, np.ndarray]:
    """Each texture's alpha on a brush entity, and in the world, where visibility may forbid it."""
    water = meaning.number(settings, "wateralpha") if "wateralpha" in settings else 1.0
    asked, allowed = np.ones((2, len(textures)), np.float32)
    is_open: dict[int, bool] = {}
    for number, texture in enumerate(textures):
        if texture.kind != LIQUID:
            continue
        liquid = next((name for name in _LIQUIDS if texture.name[1:].startswith(name)), "water")
        own, contents = meaning.number(settings, f"{liquid}alpha"), _LIQUIDS.get(liquid, WATER)
        asked[number] = min(max(own if own > 0 else water, 0), 1)
        if asked[number] < 1 and contents not in is_open:
            is_open[contents] = _sees_out_of(lumps, contents)
        allowed[number] = asked[number] if is_open.get(contents) else 1
    return asked, allowed


def _sees_out_of(lumps: Lumps, contents: int) -> bool:
    """Whether the map was compiled for this liquid to be seen through."""
    leaves = lumps.leaves[1 : 1 + int(lumps.models[0]["leaves"])]
    starts = leaves["visibility"][leaves["contents"] == contents]
    if not len(starts) or not len(lumps.visibility) or starts.min() < 0:
        return True
    is_air, size = np.packbits(leaves["contents"] == EMPTY, bitorder="little"), len(leaves) // 8 + 1
    for start in starts[:: len(starts) // _LEAVES_TRIED + 1]:
        seen = _unpacked(lumps.visibility[start : start + 2 * size])[: len(is_air)]
        if (seen & is_air[: len(seen)]).any():
            return True
    return False


def _unpacked(row: np.ndarray) -> np.ndarray:
    """A zero is followed by how many it stands for, which is never zero itself."""
    is_count = np.append(False, row[:-1] == 0)
    return np.where(is_count, 0, row).repeat(np.where(is_count, row, row != 0))
