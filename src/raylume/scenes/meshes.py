"""Triangle meshes and their instances."""

import copy
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks
from raylume.errors import RaylumeError
from raylume.scenes.deforming import posed_alone, posed_corners
from raylume.scenes.editable import POSE, WHOLE, Setting, optional
from raylume.scenes.geometry import Geometry
from raylume.scenes.materials import Material
from raylume.scenes.posable import Posable
from raylume.scenes.rigs import Rigging
from raylume.scenes.shapes import Shape, material_list
from raylume.scenes.textures import Texture, as_texture
from raylume.scenes.things import CUBE_CORNERS, NO_CORNERS, Placing
from raylume.scenes.transforms import IDENTITY, Affine, posed, stretched


class Modelled(Shape, Posable):
    """A shape that is made of vertices."""

    __slots__ = ("_geometry", "_pose", "_rigging")
    _geometry: Geometry
    _pose: bytes | None
    _rigging: Rigging | None

    def __new__(cls, *args: Any, **settings: Any) -> Self:
        modelled = super().__new__(cls)
        modelled._pose = modelled._rigging = None
        return modelled

    @property
    def rigging(self) -> Rigging | None:
        return self._rigging

    @property
    def current_pose(self) -> bytes | None:
        return self._pose

    def _set_pose(self, pose: bytes | None) -> None:
        extent, self._pose = POSE if pose and self._pose else WHOLE, pose
        self._report(self, extent)

    def _members(self) -> list[Self]:
        return [self]

    def _posed_vertices(self) -> np.ndarray:
        if self._rigging is None or self._pose is None:
            return self._geometry.vertices
        points, _, matrix = posed_alone(self._rigging, self._pose)
        points = points if self._rigging.deforms else self._geometry.vertices
        with np.errstate(all="ignore"):
            return checks.frozen(points @ matrix[:3, :3].T + matrix[:3, 3], points.dtype)

    @property
    def geometry(self) -> Geometry:
        """What it shares with its instances."""
        return self._geometry

    def _set_geometry(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._report(self)

    def slot_count(self) -> int:
        return self._geometry.material_count

    def factors(self) -> tuple[Affine, Affine, Affine]:
        radius, center = self._geometry.radius, self._geometry.center.tolist()
        own = stretched(radius, radius, radius, center)
        return posed(self.position, self.rotation, self.scale), IDENTITY, own

    def own_corners(self) -> np.ndarray:
        geometry = self._geometry
        if self._rigging is not None and self._pose is not None:
            corners = posed_corners(self._rigging, self._pose, geometry.bounds)
            return (corners - geometry.center) / geometry.radius
        low, high = (geometry.bounds - geometry.center) / geometry.radius
        return np.where(CUBE_CORNERS < 0, low, high) if len(geometry.faces) else NO_CORNERS


class _Lightmap(Setting[Texture | None]):
    def write(self, owner: Any, value: Texture | None) -> None:
        if value is not None and owner.geometry.lightmap_uvs is None:
            raise RaylumeError("lightmap and lightmap_uvs go together")
        super().write(owner, value)


class Mesh(Modelled):
    """Triangles, anticlockwise from the front.

    By vertex it may have `normals` (or `smooth=True` to work them out), `uvs` with v upward, and
    `colors`; and for its material's maps, `second_uvs` and glTF's `tangents`.
    With a list of materials, `face_materials` picks one for each face. `face_ids`
    replaces the object's id. A `lightmap` multiplies the colour by twice its own.

    The mesh goes through `transform`, a 4x4 matrix, and is then scaled, rotated (degrees about x,
    then y, then z) and moved to `position`.
    """

    __slots__ = ()
    _is_terrain = False  # If so, a map's own lightmaps stand in for `lightmap`.
    lightmap = _Lightmap(optional(lambda value, _: as_texture(value)))

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        material: Any = None,
        *,
        normals: ArrayLike | None = None,
        smooth: bool = False,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        second_uvs: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        face_materials: ArrayLike | None = None,
        face_ids: ArrayLike | None = None,
        lightmap: Any = None,
        lightmap_uvs: ArrayLike | None = None,
        **placing: Unpack[Placing],
    ) -> None:
        is_bare = material is None and colors is not None
        materials = material_list(Material("white") if is_bare else material)
        if not materials:
            raise checks.refusal("material", "at least one material", material)
        if lightmap is None and lightmap_uvs is not None and not self._is_terrain:
            raise RaylumeError("lightmap and lightmap_uvs go together")
        geometry = Geometry(
            vertices,
            faces,
            len(materials),
            normals=normals,
            uvs=uvs,
            colors=colors,
            second_uvs=second_uvs,
            tangents=tangents,
            face_materials=face_materials,
            face_ids=face_ids,
            lightmap_uvs=lightmap_uvs,
        )
        self._geometry = geometry.smoothed if smooth and normals is None else geometry
        self.material, self.lightmap = materials, lightmap
        super().__init__(**placing)

    @property
    def vertices(self) -> np.ndarray:
        """(N, 3), read-only. Assign as many new ones to bend this mesh, and not its instances.

        It then stays as you gave it, and has no animations.
        """
        return self._posed_vertices()

    @vertices.setter
    def vertices(self, vertices: ArrayLike) -> None:
        geometry = self._geometry.deformed(vertices)
        self._pose = self._rigging = None
        self._set_geometry(geometry)

    @property
    def faces(self) -> np.ndarray:
        """int32 (N, 3), read-only."""
        return self._geometry.faces

    def smoothed(self) -> Self:
        """An instance with normals worked out, if it had none."""
        other = copy.copy(self)
        if self._geometry.normals is None:
            other._geometry = self._geometry.smoothed
            if (rigging := self._rigging) and rigging.deforms:
                unposed = Geometry(rigging.arrays.points, self.faces).smoothed
                other._rigging = rigging.with_normals(unposed.normals)
        return other


def rigged(thing: Modelled, rigging: Rigging, is_hidden_at_rest: bool) -> Modelled:
    """For a reader: give a thing that is in no scene yet its animations."""
    thing._rigging = rigging
    if is_hidden_at_rest:
        thing.pose(None)
    return thing


def fans(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For polygons whose corners lie end to end: each triangle's three corners, and its polygon."""
    each = np.maximum(counts - 2, 0)
    polygon = np.repeat(np.arange(len(counts)), each)
    first = (np.cumsum(counts) - counts)[polygon]
    step = np.arange(len(polygon)) - (np.cumsum(each) - each)[polygon]
    return np.stack([first, first + step + 1, first + step + 2], axis=1), polygon
