"""Geometry, into pools that all models share."""

from functools import partial
from typing import Any

import numpy as np

from raylume import limits
from raylume.scenes.geometry import Geometry
from raylume.world.data import NONE, Meshes, Model
from raylume.world.packing.pools import Pool, Shared, row

_COLUMNS: dict[str, tuple[Any, ...]] = {
    "faces": (np.int32, 3),
    "points": (np.float32, 3),
    "normals": (np.float32, 3),
    "uvs": (np.float32, 2),
    "second_uvs": (np.float32, 2),
    "tangents": (np.float32, 4),
    "colors": (np.int32,),
    "lightmap_uvs": (np.float32, 2),
    "face_materials": (np.int32,),
    "face_ids": (np.int32,),
}
"""The arrays of a `Geometry` and of `Meshes`: their type, and the shape of a row."""
_SPARED = 2


def _zeros(column: tuple[Any, ...], count: int) -> np.ndarray:
    return np.zeros((count, *column[1:]), column[0])


def _column(geometry: Geometry, name: str) -> Any:
    array = getattr(geometry, name)
    return array.view(np.int32).ravel() if name == "colors" and array is not None else array


class MeshPacker:
    """`geometries` are those held, by their rows of `models`; followers hear which rows change."""

    def __init__(self) -> None:
        self._models = Pool(Model.zeros)
        self._pools = {name: Pool(partial(_zeros, column)) for name, column in _COLUMNS.items()}
        self._shared = Shared(self._make, self._free, _SPARED)
        self._most_points = self._triangles = 0
        self.geometries: dict[int, Geometry] = {}
        self.followers: list[set[int]] = []

    @property
    def is_any_used(self) -> bool:
        return bool(self._shared.users)

    def meshes(self) -> Meshes:
        arrays = {name: pool.array for name, pool in self._pools.items()}
        return Meshes(self._models.array, **arrays, most_points=self._most_points)

    def swap(self, old: Geometry | None, new: Geometry | None) -> int:
        """Trade one use of a geometry for one of another, and return the new one's row."""
        shared = self._shared
        if old and new and shared.users[old] == 1 and new not in shared.values:
            same = (name for name in _COLUMNS if name not in ("points", "normals"))
            is_bent = all(getattr(old, name) is getattr(new, name) for name in same)
            if is_bent and (old.normals is None) == (new.normals is None):
                shared.rename(old, new)
                return self._bend(shared.values[new], new)
        number = NONE if new is None else shared.acquire(new)
        if old is not None:
            shared.release(old)
        return number

    def _bend(self, number: int, geometry: Geometry) -> int:
        model = self._models.array[number]
        for name in ("points", "normals"):
            if (rows := getattr(geometry, name)) is not None:
                self._pools[name].array[model[name] :][: len(rows)] = rows
        model["half_size"], model["bends"] = geometry.half_size, 0
        model["thickness"], model["radius"] = geometry.thickness / geometry.radius, geometry.radius
        self._note(number, geometry)
        return number

    def _make(self, geometry: Geometry) -> int:
        if self._triangles + len(geometry.faces) > limits.TRIANGLES:
            self._shared.free_unused()
        self._triangles += len(geometry.faces)
        limits.enforce(self._triangles, limits.TRIANGLES, "triangles")
        starts = {
            name: NONE if (rows := _column(geometry, name)) is None else pool.put(rows)
            for name, pool in self._pools.items()
        }
        number = self._models.take(1)
        self._models.array[number] = row(
            Model,
            half_size=geometry.half_size,
            thickness=geometry.thickness / geometry.radius,
            radius=geometry.radius,
            face_count=len(geometry.faces),
            point_count=len(geometry.points),
            **starts,
        )
        self._most_points = max(self._most_points, len(geometry.points))
        self._note(number, geometry)
        return number

    def _free(self, geometry: Geometry, number: int) -> None:
        for name, pool in self._pools.items():
            if (rows := getattr(geometry, name)) is not None:
                pool.give_back(int(self._models.array[number][name]), len(rows))
        self._models.give_back(number, 1)
        self._triangles -= len(geometry.faces)
        self._note(number, None)

    def _note(self, number: int, geometry: Geometry | None) -> None:
        if geometry is None:
            del self.geometries[number]
        else:
            self.geometries[number] = geometry
        for changed in self.followers:
            changed.add(number)
