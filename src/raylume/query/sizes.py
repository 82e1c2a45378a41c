"""How large a walker is in each kind of scene."""

from collections.abc import Mapping
from typing import Any

from raylume import checks
from raylume.checks import Point
from raylume.errors import RaylumeError
from raylume.query.space import PLAYER_HEIGHT, PLAYER_RADIUS, Walker
from raylume.scenes.base import BaseScene
from raylume.scenes.grid import EYE_HEIGHT, GridLevel
from raylume.scenes.quake.map import QuakeMap

SIZES = "radius", "height", "eye_height", "step_height", "gravity", "jump_speed"
_IN_CELLS = 0.25, 0.6, EYE_HEIGHT, 0.2, 8.0, 2.2
_IN_QUAKE = PLAYER_RADIUS, PLAYER_HEIGHT, 46.0, 18.0, 800.0, 270.0
_IN_METRES = 0.3, 1.8, 1.65, 0.35, 9.8, 4.0
_WIDEST_IN_CELLS = 16


def checked_size(name: str, value: Any) -> float:
    is_extent = name in ("radius", "height")
    return checks.positive(value, name) if is_extent else checks.number(value, name, 0)


def sizes_for(scene: BaseScene, given: Mapping[str, float | None]) -> dict[str, float]:
    """Those that are missing suit the scene, in proportion to the height."""
    is_level = isinstance(scene, GridLevel)
    usual = _IN_CELLS if is_level else _IN_QUAKE if isinstance(scene, QuakeMap) else _IN_METRES
    for name in given:
        checks.one_of(name, "each size", SIZES)
    chosen = {name: checked_size(name, size) for name, size in given.items() if size is not None}
    scale = chosen.get("height", usual[1]) / usual[1]
    sizes = {name: size * scale for name, size in zip(SIZES, usual, strict=True)} | chosen
    if sizes["eye_height"] > sizes["height"]:
        raise RaylumeError("a walker's eye_height cannot be more than its height")
    if is_level:
        checks.number(sizes["radius"], "a walker's radius in cells", 0, _WIDEST_IN_CELLS)
    return sizes


def eye_at(scene: BaseScene, position: Any, eye_height: float) -> Point:
    """Three numbers or, in a grid level, two."""
    if isinstance(scene, GridLevel) and hasattr(position, "__len__") and len(position) == 2:
        x, y = checks.numbers(position, "a position", 2)
        return x, y, eye_height
    return checks.numbers(position, "a position")


def new_walker(scene: BaseScene, position: Any, **sizes: float) -> Any:
    """A `Walker` record for a game, with the sizes that `raylume.Walker` would have."""
    sizes = sizes_for(scene, sizes)
    eye = eye_at(scene, position, sizes["eye_height"])
    return Walker.of(position=eye, is_solid=True, is_player=True, **sizes)
