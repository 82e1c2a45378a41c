"""What a map's entities mean for a picture, as the game stands when it starts on normal skill."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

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
    """A brush entity: one of the map's models, and where it stands at first."""

    model: int
    origin: np.ndarray
    travel: np.ndarray  # of a door or a button, when it is first fired
    is_solid: bool
    entity: Entity


def model_of(entity: Entity) -> int:
    """The number of the map's model that it is made of; 0 if it has none."""
    found = re.fullmatch(r"\*([1-9]\d{0,8})", entity.get("model", ""))
    return int(found[1]) if found else 0


def box_of(model: Any) -> tuple[np.ndarray, np.ndarray]:
    """Map compilers store it one unit too small all round."""
    return model["low"].astype(float) - 1, model["high"].astype(float) + 1


def brushes(entities: list[Entity], models: np.ndarray) -> list[Brush]:
    corners = {e.get("targetname"): e for e in reversed(entities) if e.get("targetname")}
    found = []
    for entity in entities:
        kind, model = entity.get("classname", ""), model_of(entity)
        if not model or kind.startswith(("trigger_", "info_")) or kind == "func_episodegate":
            continue
        require(model < len(models), "entities", f"the model *{model} is out of range")
        low, high = box_of(models[model])
        origin, travel, size = vector(entity, "origin"), np.zeros(3), high - low
        if kind in ("func_door", "func_button"):
            way = direction(entity)
            travel = way * (
                abs(way @ size) - number(entity, "lip", 8 if kind == "func_door" else 4)
            )
            if kind == "func_door" and flags(entity) & 1:  # It starts open.
                origin, travel = origin + travel, -travel
        elif kind == "func_plat" and not entity.get("targetname"):  # It waits at the bottom.
            origin[2] -= number(entity, "height", size[2] - 8)
        elif kind == "func_train" and entity.get("target") in corners:
            origin = vector(corners[entity["target"]], "origin") - low
        found.append(Brush(model, origin, travel, kind != "func_illusionary", entity))
    return found


def direction(entity: Entity) -> np.ndarray:
    """The way that a door or a button moves. A yaw of -1 is up, and -2 down."""
    pitch, yaw, roll = angles(entity)
    if yaw in (-1, -2) and not pitch and not roll:
        return np.array([0, 0, 1.0 if yaw == -1 else -1.0])
    return forward_right_up(entity)[0]


def forward_right_up(entity: Entity) -> np.ndarray:
    """Three rows, for its pitch and yaw."""
    pitch, yaw, _ = np.radians(angles(entity))
    level, right = np.array([math.cos(yaw), math.sin(yaw), 0]), (math.sin(yaw), -math.cos(yaw), 0)
    forward = level * math.cos(pitch) - (0, 0, math.sin(pitch))
    return np.round([forward, right, np.cross(right, forward)], 12)
