"""Where a map's items and monsters come to rest."""

from collections.abc import Sequence

import numpy as np

from raylume.scenes.quake.entities import Brush
from raylume.scenes.quake.hulls import TRUE_SIZE, Hulls, first_solid, hulls_of
from raylume.scenes.quake.lumps import Lumps
from raylume.simd import INF, Array, Vec3, inline, kernel, maximum, row_of

_LONGEST_DROP = 256
_LIFT = 6
"""The game raises an item this much before it drops it."""
_HALF_WIDTH = 15.9


@inline
def _floor_under(hulls: Hulls, origins: Array, point: Vec3) -> float:
    start, fall, highest = point + Vec3(0, 0, _LIFT), Vec3(0, 0, -_LONGEST_DROP - _LIFT), -INF
    for number in range(len(origins)):
        root, at = int(hulls.roots[number, TRUE_SIZE]), start - row_of(origins, number)
        share, normal = first_solid(hulls, root, at, fall, 0.0, 0.0)
        highest = maximum(highest, start.z + fall.z * share) if normal.z > 0 else highest
    return highest


@kernel
def _drop(hulls: Hulls, origins: Array, places: Array) -> None:
    for number in range(len(places)):
        middle, feet = row_of(places, number), places[number, 3]
        height = _floor_under(hulls, origins, middle) + feet
        for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            corner = middle + Vec3(x * _HALF_WIDTH, y * _HALF_WIDTH, -feet)
            height = maximum(height, _floor_under(hulls, origins, corner) + feet)
        places[number, 2] = height if middle.z - height < _LONGEST_DROP else middle.z


def resting_heights(lumps: Lumps, brushes: Sequence[Brush], places: list[list[float]]) -> Array:
    """The heights that origins drop to. Each place is x, y, z and how far below it the feet are.

    Any corner of a thing may catch on a ledge, or on a lift and the like.
    """
    solid, rows = [brush for brush in brushes if brush.is_solid], np.array(places, float)
    origins = np.array([np.zeros(3), *(brush.origin for brush in solid)])
    hulls = hulls_of(lumps)
    _drop(hulls._replace(roots=hulls.roots[[0, *(brush.model for brush in solid)]]), origins, rows)
    return rows[:, 2]
