"""What a map's entities mean for a picture, as the game stands when it starts on normal skill."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from raylume.scenes.camera import Camera
from raylume.scenes.quake.lumps import require

Entity = dict[str, str]
_NOT_ON_NORMAL = 512
_EYE_HEIGHT = 22
_FOV = 90
_VIEWPOINTS = (
    "info_intermission",
    "info_player_start",
    "info_player_deathmatch",
    "info_player_coop",
)

_FIGURES = {
    "item_armor1": "armor.mdl 0",
    "item_armor2": "armor.mdl 1",
    "item_armorInv": "armor.mdl 2",
    "item_artifact_envirosuit": "suit.mdl",
    "item_artifact_invisibility": "invisibl.mdl",
    "item_artifact_invulnerability": "invulner.mdl",
    "item_artifact_super_damage": "quaddama.mdl",
    "item_key1": "w_s_key.mdl",
    "item_key2": "w_g_key.mdl",
    "item_sigil": "end1.mdl",
    "weapon_supershotgun": "g_shot.mdl",
    "weapon_nailgun": "g_nail.mdl",
    "weapon_supernailgun": "g_nail2.mdl",
    "weapon_grenadelauncher": "g_rock.mdl",
    "weapon_rocketlauncher": "g_rock2.mdl",
    "weapon_lightning": "g_light.mdl",
    "monster_army": "soldier.mdl",
    "monster_dog": "dog.mdl",
    "monster_ogre": "ogre.mdl",
    "monster_knight": "knight.mdl",
    "monster_hell_knight": "hknight.mdl",
    "monster_zombie": "zombie.mdl",
    "monster_wizard": "wizard.mdl",
    "monster_demon1": "demon.mdl",
    "monster_shambler": "shambler.mdl",
    "monster_enforcer": "enforcer.mdl",
    "monster_shalrath": "shalrath.mdl",
    "monster_tarbaby": "tarbaby.mdl",
    "monster_fish": "fish.mdl",
    "monster_oldone": "oldone.mdl",
    "light_torch_small_walltorch": "flame.mdl",
    "light_flame_small_yellow": "flame2.mdl",
    "light_flame_small_white": "flame2.mdl",
    "light_flame_large_yellow": "flame2.mdl 0 1",
    "light_globe": "s_light.spr",
    "misc_explobox": "b_explob.bsp",
    "misc_explobox2": "b_exbox2.bsp",
}
"""The file, and then its skin and its frame if those are not the first."""
_BOXES = {
    "item_health": ("b_bh25", "b_bh10", "b_bh100"),
    "item_shells": ("b_shell0", "b_shell1"),
    "item_spikes": ("b_nail0", "b_nail1"),
    "item_rockets": ("b_rock0", "b_rock1"),
    "item_cells": ("b_batt0", "b_batt1"),
}


def parse_entities(text: str) -> list[Entity]:
    entities: list[Entity] = []
    key = None
    for quoted, brace in re.findall(r'"([^"]*)"|([{}])|//[^\n]*', text):
        if brace == "{":
            entities.append({})
        if brace or not entities:
            key = None
        elif key is None:
            key = quoted or None
        else:
            entities[-1][key], key = quoted, None
    return entities


def vector(entity: Entity, key: str) -> np.ndarray:
    """Three numbers. As in the game, whatever is not a number counts as 0."""
    words = [*entity.get(key, "").split(), "", "", ""][:3]
    found = (re.match(r"[-+]?(\d+\.?\d*|\.\d+)", word) for word in words)
    return np.clip([float(match[0]) if match else 0.0 for match in found], -1e7, 1e7)


def number(entity: Entity, key: str, default: float = 0) -> float:
    return float(vector(entity, key)[0]) or default


def flags(entity: Entity) -> int:
    return int(number(entity, "spawnflags")) if "spawnflags" in entity else 0


def spawned(entities: Iterable[Entity]) -> list[Entity]:
    return [entity for entity in entities if not flags(entity) & _NOT_ON_NORMAL]


def viewpoints(entities: list[Entity]) -> dict[str, Camera]:
    """The best first, named as "intermission1" or "start1"."""
    cameras = {}
    for kind in _VIEWPOINTS:
        for count, entity in enumerate((e for e in entities if e.get("classname") == kind), 1):
            eye, (pitch, yaw, _) = vector(entity, "origin"), vector(entity, "mangle")
            eye[2] += 0 if kind == "info_intermission" else _EYE_HEIGHT
            yaw = yaw if "mangle" in entity else number(entity, "angle")
            pitch = np.clip((180 - pitch) % 360 - 180, -90, 90)  # The game's is positive downward.
            cameras[f"{kind.rpartition('_')[2]}{count}"] = Camera.from_angles(
                eye, yaw, pitch, fov=_FOV
            )
    return cameras


class Brush(NamedTuple):
    """A brush entity: one of the map's models, where it stands, and how it moves if it does."""

    model: int
    origin: np.ndarray
    travel: np.ndarray
    speed: float
    is_solid: bool
    is_lift: bool


def brushes(entities: list[Entity], models: np.ndarray) -> list[Brush]:
    corners = {
        e.get("targetname"): e for e in reversed(entities) if e.get("classname") == "path_corner"
    }
    found = []
    for entity in entities:
        kind = entity.get("classname", "")
        model = re.fullmatch(r"\*([1-9]\d{0,8})", entity.get("model", ""))
        if not model or kind.startswith("trigger_") or kind == "func_episodegate":
            continue
        require(int(model[1]) < len(models), "entities", f"the model {model[0]} is out of range")
        low, high = (models[int(model[1])][side].astype(float) for side in ("low", "high"))
        origin, travel, size = vector(entity, "origin"), np.zeros(3), high - low + 2
        if kind in ("func_door", "func_door_secret"):
            way = _direction(number(entity, "angle"))
            travel = way * (abs(way @ size) - number(entity, "lip", 8))
            if kind == "func_door" and flags(entity) & 1:  # It starts open.
                origin, travel = origin + travel, np.zeros(3)
        elif kind == "func_plat":
            travel[2] = -number(entity, "height", size[2] - 8)
            if "targetname" not in entity:  # It waits at the bottom.
                origin, travel = origin + travel, -travel
        elif kind == "func_train" and entity.get("target") in corners:
            origin = vector(corners[entity["target"]], "origin") - low + 1
        speed = abs(number(entity, "speed", 150 if kind == "func_plat" else 100))
        found.append(
            Brush(
                int(model[1]),
                origin,
                travel,
                speed,
                kind != "func_illusionary",
                kind == "func_plat",
            )
        )
    return found


def _direction(angle: float) -> np.ndarray:
    if angle in (-1, -2):
        return np.array([0, 0, 1.0 if angle == -1 else -1.0])
    return np.round([math.cos(math.radians(angle)), math.sin(math.radians(angle)), 0], 12)


def figure_name(entity: Entity) -> str | None:
    kind = entity.get("classname", "")
    if kind in _BOXES:
        return f"{_BOXES[kind][min(flags(entity) & 3, len(_BOXES[kind]) - 1)]}.bsp"
    return _FIGURES.get(kind)
