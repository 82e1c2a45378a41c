"""A map of the cells around a walker, north up, in the top right corner."""

from typing import Any

from raylume.games.hud import BLACK, GOLD, Screen, box, fade
from raylume.games.walking import heading
from raylume.query.space import Walker
from raylume.simd import floor_int, inline

_REACH = 8
_CELL = 3
_SIDE = (2 * _REACH + 1) * _CELL
UNMAPPED = -1


@inline
def draw_minimap(screen: Screen, walker: Walker, color_of: Any, world: Any) -> None:
    """`color_of(world, x, y)` gives a cell's colour, or UNMAPPED."""
    left, top = screen.width - _SIDE - 4, 4
    fade(screen, left - 1, top - 1, _SIDE + 2, _SIDE + 2, BLACK, 0.6)
    west, north = floor_int(walker.position.x) - _REACH, floor_int(walker.position.y) + _REACH
    for row in range(2 * _REACH + 1):
        for column in range(2 * _REACH + 1):
            color = color_of(world, west + column, north - row)
            if color != UNMAPPED:
                box(screen, left + column * _CELL, top + row * _CELL, _CELL, _CELL, color)
    for dot in range(4):
        point, size = walker.position + heading(walker.yaw) * (dot * 0.4), 1.0 if dot else 2.4
        x, y = left + (point.x - west) * _CELL, top + (north + 1 - point.y) * _CELL
        box(screen, x - size / 2, y - size / 2, size, size, GOLD)
