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
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FAR = 1e7


def parse_entities(text: str) -> list[Entity]:
    entities: list[Entity] = []
    key = None
    for quoted, brace in re.findall(r'"([^"]*)"|([{}])|//[^\n]*', text):
        if brace == "{":
            entities.append({})
        if brace or not entities:
            key = None
        elif key is None:
            key = quoted.rstrip(" ") or None
        else:
            entities[-1][key], key = quoted, None
    return entities


def numbers(text: str) -> list[float]:
    """Up to four. As in the game, whatever is not a number counts as 0."""
    found = map(_NUMBER.match, text.split(maxsplit=4)[:4])
    return [min(max(float(match[0]), -_FAR), _FAR) if match else 0.0 for match in found]


def vector(entity: Entity, key: str) -> np.ndarray:
    return np.array([*numbers(entity.get(key, "")), 0.0, 0.0, 0.0][:3])


def number(entity: Entity, key: str, default: float = 0) -> float:
    return float([*numbers(entity.get(key, "")), 0][0] or default)


def angles(entity: Entity) -> np.ndarray:
    """Pitch, yaw and roll. "angle" is short for a yaw alone, and the later of the two keys wins."""
    key = next((key for key in reversed(list(entity)) if key in ("angle", "angles")), "angle")
    return vector(entity, key) if key == "angles" else np.array([0, number(entity, key), 0])


def alpha(entity: Entity) -> float:
    """0, which a missing key also gives, stands for opaque."""
    return min(max(number(entity, "alpha", 1), 0.0), 1.0)


def flags(entity: Entity) -> int:
    return int(number(entity, "spawnflags")) if "spawnflags" in entity else 0


def is_spawned(entity: Entity) -> bool:
    return not flags(entity) & _NOT_ON_NORMAL


def spawned(entities: Iterable[Entity]) -> list[Entity]:
    return list(filter(is_spawned, entities))


def viewpoints(entities: list[Entity]) -> dict[str, Camera]:
    """The best first, named as "intermission1" or "start1"."""
    cameras = {}
    for kind in _VIEWPOINTS:
        for count, entity in enumerate((e for e in entities if e.get("classname") == kind), 1):
            eye = vector(entity, "origin")
            eye[2] += 0 if kind == "info_intermission" else _EYE_HEIGHT
            pitch, yaw, _ = vector(entity, "mangle") if "mangle" in entity else angles(entity)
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
    entity: Entity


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
            way = direction(entity)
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
                entity,
            )
        )
    return found


def direction(entity: Entity) -> np.ndarray:
    """The way that a door or a button moves. A yaw of -1 is up, and -2 down."""
    pitch, yaw, roll = angles(entity)
    if yaw in (-1, -2) and not pitch and not roll:
        return np.array([0, 0, 1.0 if yaw == -1 else -1.0])
    pitch, yaw = math.radians(pitch), math.radians(yaw)
    level = math.cos(pitch)
    return np.round([level * math.cos(yaw), level * math.sin(yaw), -math.sin(pitch)], 12)
