"""Where a map's items and monsters come to rest."""

from typing import TYPE_CHECKING

import numpy as np

from raylume.scenes.quake.lumps import first_corners, spread
from raylume.scenes.quake.pictures import FENCE

if TYPE_CHECKING:
    from raylume.scenes.quake.map import QuakeMap

_LONGEST_DROP = 256
_LIFT = 6
"""The game raises an item this much before it drops it."""
_HALF_WIDTH = 15.9


class Floors:
    """The faces that something could stand on, those of lifts and the like included."""

    def __init__(self, world: "QuakeMap") -> None:
        lumps, (normals, distances) = world.lumps, world.face_planes
        solid = [brush for brush in world.brushes if brush.is_solid]
        models = lumps.models[[0, *(brush.model for brush in solid)]]
        faces = spread(models["first_face"], models["faces"])
        origins = np.repeat([np.zeros(3), *(b.origin for b in solid)], models["faces"], axis=0)
        is_floor = (normals[faces, 2] > 0.5) & (world.face_kinds[faces] <= FENCE)
        faces, origins = faces[is_floor], origins[is_floor]
        points, starts = lumps.vertices[lumps.corners], first_corners(lumps.faces)
        self._low = (np.minimum.reduceat(points, starts)[faces] + origins).T.copy()
        self._high = (np.maximum.reduceat(points, starts)[faces] + origins).T.copy()
        self._normals = normals[faces]
        self._distances = distances[faces] + (self._normals * origins).sum(axis=1)

    def rest(self, middle: np.ndarray, feet: float) -> float:
        """The height that an origin drops to. Any part of the box about it may catch on a ledge."""
        x, y, z = middle
        low, high = self._low, self._high
        is_near = (low[0] < x + _HALF_WIDTH) & (high[0] > x - _HALF_WIDTH)
        near = np.flatnonzero(is_near & (low[1] < y + _HALF_WIDTH) & (high[1] > y - _HALF_WIDTH))
        normals, spots = self._normals[near].T, middle[:2, None].clip(low[:2, near], high[:2, near])
        heights = (self._distances[near] - (normals[:2] * spots).sum(axis=0)) / normals[2]
        heights = heights.clip(low[2, near], high[2, near])
        is_under_middle = (spots == middle[:2, None]).all(axis=0)
        holds = heights <= z + _LIFT - feet * ~is_under_middle
        height = heights[holds].max(initial=-np.inf) + feet
        return float(height if z - height < _LONGEST_DROP else z)
