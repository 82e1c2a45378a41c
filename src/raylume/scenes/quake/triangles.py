"""A map as triangles, for the engines that draw those.

Their colours and their light come from the map's own arrays. A material only says whether a face
is sky, is blended or has holes.
"""

import numpy as np

from raylume.scenes.grid_meshes import Terrain
from raylume.scenes.materials import Alpha, Material
from raylume.scenes.meshes import fans
from raylume.scenes.quake.lumps import LUXEL, first_corners, spread, texel_coordinates
from raylume.scenes.quake.map import QuakeMap
from raylume.scenes.quake.pictures import FENCE, SKY, colored

_SOLID, _BLENDED, _SKY = -1, -2, -3
"""What a face needs, if it is not the number of a texture with holes."""


class MapMesher:
    def __init__(self, world: QuakeMap) -> None:
        lumps, kinds, counts = world.lumps, world.face_kinds, world.lumps.faces["corners"]
        self._world, self._first_corners = world, first_corners(lumps.faces)
        self._needs = np.select(
            [kinds == FENCE, kinds == SKY, world.face_alphas < 1],
            [world.face_textures, _SKY, _BLENDED],
            _SOLID,
        )
        places = texel_coordinates(lumps).T
        shapes = np.array([texture.levels_or_placeholder()[0].shape for texture in world.textures])
        self._uvs = places / (shapes[:, ::-1] * (1, -1))[world.face_textures.repeat(counts)]
        self._luxels = places / LUXEL - world.lightmap_starts.repeat(counts, axis=0)
        self._luxels[:, 1] = 1 - self._luxels[:, 1]  # As any mesh's v, it runs upward.

    def mesh(self, model: int) -> Terrain | None:
        """One of the map's models, with materials of its own. None if nothing of it shows."""
        lumps, alphas = self._world.lumps, self._world.face_alphas
        first, count = lumps.models[["first_face", "faces"]][model].item()
        faces = first + np.flatnonzero(alphas[first : first + count] > 0)
        counts = lumps.faces["corners"][faces]
        corners, (triangles, owner) = spread(self._first_corners[faces], counts), fans(counts)
        if not len(triangles):
            return None
        needs, materials = np.unique(self._needs[faces], return_inverse=True)
        return Terrain(
            lumps.vertices[lumps.corners[corners]],
            triangles[:, ::-1],
            list(map(self._material, needs)),
            uvs=self._uvs[corners],
            face_materials=materials[owner],
            face_ids=faces[owner],
            lightmap_uvs=self._luxels[corners],
        )

    def _material(self, need: int) -> Material:
        if need >= 0:
            indices = self._world.textures[need].levels_or_placeholder()[0]
            holes = colored(indices, np.full((256, 3), 255, np.uint8), True)
            return Material(texture=holes, pixelated=True, one_sided=True)
        alpha: Alpha = "blend" if need == _BLENDED else "ignore"
        is_sky = need == _SKY
        return Material(
            (1, 1, 1), one_sided=True, alpha=alpha, is_sky=is_sky, casts_shadow=not is_sky
        )
